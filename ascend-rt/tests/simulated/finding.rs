//! The search for an install of CANN, which reads the environment.

use std::ffi::c_void;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::Arc;
use std::{env, fs};

use ascend_rt::sim::{Machine, Simulator};
use ascend_rt::sys::{self, Cann, Source};
use ascend_rt::{Backend, Report, allow_simulator};

use crate::backend::without_cann;

/// Runs `test` with an empty home folder, and `variables` set to paths inside it.
fn at_home(variables: &[(&str, &str)], test: impl FnOnce(&Path)) {
    let Some(machine) = without_cann() else {
        return;
    };
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let set =
        |machine: Machine, (name, path): &(&str, &str)| machine.env(name, home.path().join(path));
    let machine = variables.iter().chain(&[("HOME", "")]).fold(machine, set);
    machine.run(move || {
        // The child made a folder too, but its variables name the parent's.
        drop(home);
        test(&PathBuf::from(env::var_os("HOME").unwrap()));
    });
}

/// Puts a library that loads at `file`: the C library, which has `getpid`.
fn install(file: &Path) {
    unsafe extern "C" {
        fn getpid() -> i32;
    }
    let library = sys::library_of(NonNull::new(getpid as *mut c_void).unwrap());
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    symlink(library.unwrap(), file).unwrap();
}

fn assert_found(folder: &Path) {
    install(&folder.join("libacl_rt.so"));
    assert_eq!(Cann::find().unwrap().folder(), Some(folder));
    allow_simulator();
    assert!(!Backend::get().unwrap().is_simulated());
}

#[test]
fn each_product_is_found_in_the_home_folder() {
    for folder in [
        "cann/lib64",
        "ascend-toolkit/latest/lib64",
        "nnrt/latest/lib64",
        "nnae/latest/lib64",
        &format!("cann/{}-linux/lib64", env::consts::ARCH),
    ] {
        at_home(&[], |home| assert_found(&home.join("Ascend").join(folder)));
    }
}

#[test]
fn an_install_is_found_where_the_installer_recorded_it() {
    at_home(&[], |home| {
        fs::create_dir(home.join("Ascend")).unwrap();
        let record = format!("Install_Path={}\n", home.join("data").display());
        fs::write(home.join("Ascend/ascend_cann_install.info"), record).unwrap();
        assert_found(&home.join("data/nnrt/latest/lib64"));
    });
}

fn assert_blamed(variable: &str) {
    allow_simulator();
    let error = Backend::get().unwrap_err().to_string();
    assert!(
        error.starts_with(variable) && error.contains("cann-8.5.0"),
        "{error}"
    );
}

#[test]
fn a_variable_that_names_a_removed_version_is_an_error_even_beside_another_install() {
    for variable in ["ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"] {
        let variables = [(variable, "cann-8.5.0"), ("LD_LIBRARY_PATH", "other")];
        at_home(&variables, |home| {
            assert_blamed(variable);
            install(&home.join("other/libacl_rt.so"));
            assert_blamed(variable);
        });
    }
}

#[test]
fn a_variable_that_names_a_folder_without_cann_never_gives_the_simulator() {
    let variables = [
        ("ASCEND_HOME_PATH", "cann-8.5.0"),
        ("LD_LIBRARY_PATH", "other"),
    ];
    at_home(&variables, |home| {
        fs::create_dir_all(home.join("cann-8.5.0/lib64")).unwrap();
        assert_blamed("ASCEND_HOME_PATH");
        assert_found(&home.join("other"));
    });
}

#[test]
fn a_stale_second_variable_does_not_matter() {
    let variables = [("ASCEND_HOME_PATH", "new"), ("ASCEND_TOOLKIT_HOME", "old")];
    at_home(&variables, |home| assert_found(&home.join("new/lib64")));
}

#[test]
fn the_operators_of_an_installed_vendor_are_searched() {
    let variables = [("ASCEND_HOME_PATH", "cann"), ("ASCEND_OPP_PATH", "opp")];
    at_home(&variables, |home| {
        let library = home.join("opp/vendors/second/op_api/lib/libcust_opapi.so");
        install(&home.join("cann/lib64/libacl_rt.so"));
        install(&library);
        let config = home.join("opp/vendors/config.ini");
        fs::write(config, "load_priority=first,second\n").unwrap();
        let error = Cann::find().unwrap().symbol("aclnnCustom").unwrap_err();
        let searched = format!("{}: no such symbol", library.display());
        assert!(error.to_string().contains(&searched), "{error}");
    });
}

#[test]
fn the_report_says_that_cann_loads_but_will_find_no_kernels() {
    /// The simulator, without the symbol that tells it from CANN.
    #[derive(Debug)]
    struct LikeCann;

    // SAFETY: the addresses are the simulator's.
    unsafe impl Source for LikeCann {
        fn symbol(&self, name: &str) -> sys::Result<NonNull<c_void>> {
            Simulator::new().symbol(&name.replace("ascendSimulator", "none"))
        }
    }

    for (kernels, problems) in [("", 1), ("/nonexistent", 1), ("/", 0)] {
        Machine::new().env("ASCEND_OPP_PATH", kernels).run(|| {
            Backend::install(Arc::new(LikeCann)).unwrap();
            let report = Report::collect();
            let advice = report.to_string().matches("set_env.sh").count();
            assert_eq!([report.problems.len(), advice], [problems; 2], "{report}");
        });
    }
}
