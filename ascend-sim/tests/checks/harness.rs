use std::time::Duration;

use crate::raw::*;

fn fails_with(machine: Machine, words: &str, test: impl FnOnce()) {
    if let Some(verdict) = machine.try_run(test) {
        let report = verdict.unwrap_err().to_string();
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn a_panic_a_leak_a_finding_and_a_hang_each_fail_the_test() {
    fails_with(Machine::new(), "on purpose", || panic!("on purpose"));
    fails_with(Machine::new(), "leaked allocation", || {
        start();
        device(64).into_raw();
    });
    fails_with(Machine::new(), "1 findings", || {
        start();
        write(device(1).0, &[0; 2]);
    });
    fails_with(
        Machine::new().timeout(Duration::from_millis(50)),
        "hung",
        || {
            start();
            let stream = stream();
            let _hold = control::hold(stream.0);
            control::occupy(stream.0, Duration::ZERO);
            sync(&stream);
        },
    );
}

#[test]
fn a_test_that_never_ran_fails() {
    std::thread::spawn(|| fails_with(Machine::new(), "no test ran", || ()))
        .join()
        .unwrap();
    fails_with(Machine::new(), "no test ran", || std::process::exit(0));
}
