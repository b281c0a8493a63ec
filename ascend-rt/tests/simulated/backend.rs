use std::path::Path;
use std::sync::Arc;

use ascend_rt::sim::{Machine, Simulator, skip};
use ascend_rt::sys::Cann;
use ascend_rt::{Backend, ChipFamily, Device, Error, Report, allow_simulator};

/// A machine that chooses no back end. Where CANN is really installed, the test is skipped.
pub(crate) fn without_cann() -> Option<Machine> {
    let variables = [
        "ASCEND_BACKEND",
        "ASCEND_HOME_PATH",
        "ASCEND_TOOLKIT_HOME",
        "LD_LIBRARY_PATH",
    ];
    let places = ["/usr/local/Ascend", "/opt/Ascend", "/etc/Ascend"];
    if places.iter().any(|place| Path::new(place).exists()) {
        skip("CANN is installed");
        return None;
    }
    let machine = Machine::new().env("HOME", "/nonexistent");
    Some(variables.into_iter().fold(machine, Machine::env_remove))
}

#[test]
fn the_feature_alone_never_selects_the_simulator() {
    let Some(machine) = without_cann() else {
        return;
    };
    let output = machine.try_run(|| {
        let error = Device::new(0).unwrap_err().to_string();
        assert!(
            error.contains("ASCEND_BACKEND=sim")
                && error.contains("/usr/local/Ascend/cann/lib64/libascendcl.so"),
            "{error}"
        );
        allow_simulator();
        assert!(Device::new(0).unwrap().backend().is_simulated());
        Device::new(1).unwrap();
    });
    assert_eq!(
        output
            .unwrap()
            .unwrap()
            .matches("runs on the simulator")
            .count(),
        1
    );
}

#[test]
fn asking_for_cann_never_gives_the_simulator() {
    let Some(machine) = without_cann() else {
        return;
    };
    machine.env("ASCEND_BACKEND", "cann").run(|| {
        allow_simulator();
        assert!(matches!(Backend::get(), Err(Error::Load(_))));
    });
}

#[test]
fn a_broken_cann_is_an_error_even_where_the_simulator_is_allowed() {
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    std::fs::create_dir(home.path().join("lib64")).unwrap();
    std::fs::write(home.path().join("lib64/libascendcl.so"), "").unwrap();
    Machine::new()
        .env_remove("ASCEND_BACKEND")
        .env("ASCEND_HOME_PATH", home.path())
        .run(move || {
            drop(home);
            allow_simulator();
            assert!(Cann::find().is_err());
            assert!(
                Backend::get()
                    .unwrap_err()
                    .to_string()
                    .contains("libascendcl.so: file too short")
            );
        });
}

#[test]
fn a_misspelt_back_end_is_named() {
    Machine::new().env("ASCEND_BACKEND", "simm").run(|| {
        assert!(
            Backend::get()
                .unwrap_err()
                .to_string()
                .contains(r#""simm"; it must be `cann`, `sim`"#)
        );
        Backend::install(Arc::new(Simulator::new())).unwrap();
        assert_eq!(Device::count().unwrap(), 2);
        assert!(Backend::install(Arc::new(Simulator::new())).is_err());
    });
}

#[test]
fn no_visible_device_is_a_count_of_0_and_an_error_that_shows_the_list() {
    Machine::new()
        .env("ASCEND_RT_VISIBLE_DEVICES", "1,0")
        .run(|| {
            assert_eq!(Device::count().unwrap(), 0);
            assert!(
                Device::new(0)
                    .unwrap_err()
                    .to_string()
                    .contains(r#"ASCEND_RT_VISIBLE_DEVICES is "1,0""#)
            );
        });
}

#[test]
fn peer_access_is_enabled_only_where_it_exists() {
    for (soc, family, possible) in [
        ("Ascend910_9392", ChipFamily::A3, true),
        ("Ascend310B4", ChipFamily::Ascend310B, false),
    ] {
        Machine::new().soc(soc).run(|| {
            let (a, b) = (Device::new(0).unwrap(), Device::new(1).unwrap());
            assert_eq!(
                (
                    a.family(),
                    a.can_access_peer(&b).unwrap(),
                    a.enable_peer_access(&b).unwrap()
                ),
                (family, possible, possible)
            );
        });
    }
}

#[test]
fn the_report_says_what_it_found_and_what_to_fix() {
    Machine::new()
        .soc("Ascend310P3")
        .devices(4)
        .env("ASCEND_RT_VISIBLE_DEVICES", "0,3,4,7")
        .run(|| {
            let report = Report::collect();
            assert_eq!(
                (
                    report.devices.len(),
                    report.libraries.len(),
                    report.problems.len()
                ),
                (2, 6, 1),
                "{report}"
            );
            for line in [
                "back end: the simulator",
                "device 1: Ascend310P3 (310P)",
                "to fix: CANN took only 2 of",
            ] {
                assert!(report.to_string().contains(line), "{report}");
            }
        });
    let Some(machine) = without_cann() else {
        return;
    };
    machine.run(|| assert!(Report::collect().problems[0].contains("set_env.sh")));
}
