//! Running one test alone on a machine of its own.
//!
//! CANN's state belongs to the process, so the test binary is started again for just this test. The
//! child skips the test's earlier calls of [`Machine::run`], runs the one that it was started for,
//! and exits. A last line proves to the parent that it got that far.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use parking_lot::Mutex;

use crate::{CannVersion, control, engine, state};

const CHILD: &str = "ASCEND_SIM_TEST_CHILD";
const PASSED: &str = "ascend-sim ran the test to its end";

static CLEAN_UPS: Mutex<Vec<fn()>> = Mutex::new(Vec::new());

/// Registers a function that empties a library's caches, so that they do not count as leaks.
#[cfg_attr(not(ascend_api_check), doc(hidden))]
pub fn before_leak_check(clean_up: fn()) {
    CLEAN_UPS.lock().push(clean_up);
}

/// A test that panicked, hung, did not run, or left a finding or a leak. It holds the test's output.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TestFailure(String);

/// A simulated machine for one `#[test]`: by default two Ascend910B3 under CANN 9, whose streams run
/// their work only when something waits for it.
#[derive(Debug, Clone)]
#[must_use]
pub struct Machine {
    /// `None` removes the variable.
    environment: BTreeMap<OsString, Option<OsString>>,
    timeout: Duration,
}

impl Default for Machine {
    fn default() -> Self {
        Self::new()
    }
}

impl Machine {
    /// The default machine. Of the caller's simulator settings it keeps only `ASCEND_SIM_SEED`.
    pub fn new() -> Self {
        let describes_machine = |name: &OsString| {
            name.as_encoded_bytes().starts_with(b"ASCEND_SIM_")
                || name == "ASCEND_RT_VISIBLE_DEVICES"
        };
        let environment = env::vars_os()
            .map(|(name, _)| name)
            .filter(describes_machine)
            .map(|name| (name, None))
            .collect();
        let machine = Self {
            environment,
            timeout: Duration::from_secs(300),
        };
        machine.env("ASCEND_BACKEND", "sim").env(
            "ASCEND_SIM_SEED",
            env::var_os("ASCEND_SIM_SEED").unwrap_or("0".into()),
        )
    }

    /// Sets the chip, by the name that `aclrtGetSocName` gives, such as `Ascend310P3`.
    pub fn soc(self, name: &str) -> Self {
        self.env("ASCEND_SIM_SOC", name)
    }

    /// Sets the number of devices.
    pub fn devices(self, count: u32) -> Self {
        self.env("ASCEND_SIM_DEVICES", count.to_string())
    }

    /// Sets each device's memory.
    pub fn memory(self, bytes: usize) -> Self {
        self.env("ASCEND_SIM_MEMORY", bytes.to_string())
    }

    /// Sets whether devices can copy to each other.
    pub fn peer_access(self, possible: bool) -> Self {
        self.env("ASCEND_SIM_PEER_ACCESS", u8::from(possible).to_string())
    }

    /// Sets the version of CANN.
    pub fn cann(self, version: CannVersion) -> Self {
        self.env(
            "ASCEND_SIM_CANN",
            if version == CannVersion::V8_1 {
                "8.1"
            } else {
                "9"
            },
        )
    }

    /// Picks a repeatable order among runnable streams. Seed 0 runs work only when something waits for
    /// it.
    pub fn seed(self, seed: u64) -> Self {
        self.env("ASCEND_SIM_SEED", seed.to_string())
    }

    /// Runs each task as soon as it can, and streams side by side, as hardware does.
    pub fn eager(self) -> Self {
        self.env_remove("ASCEND_SIM_SEED")
    }

    /// Sets an environment variable for the test.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.insert(name.into(), Some(value.into()));
        self
    }

    /// Removes an environment variable for the test.
    pub fn env_remove(mut self, name: impl Into<OsString>) -> Self {
        self.environment.insert(name.into(), None);
        self
    }

    /// Sets how long the test may take before it counts as hung. The default is five minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Runs `test` in a child process on this machine.
    ///
    /// Call it on the thread of a `#[test]`, any number of times. The code before it runs again in
    /// each child, and nothing that `test` changes comes back. Under an emulator such as qemu-user,
    /// set `ASCEND_TEST_RUNNER` to the emulator's command, and the child is started through it.
    ///
    /// # Panics
    /// If `test` panics, hangs or never runs, or leaves a finding or anything alive.
    #[track_caller]
    pub fn run(self, test: impl FnOnce()) {
        match self.try_run(test) {
            Some(Ok(output)) => print!("{output}"),
            Some(Err(failure)) => panic!("{failure}"),
            None => {}
        }
    }

    /// Like [`run`](Self::run), but returns the result and the child's output, and does not panic.
    /// Returns `None` inside a child process that was started for a later call.
    pub fn try_run(self, test: impl FnOnce()) -> Option<Result<String, TestFailure>> {
        thread_local!(static CALLS: Cell<u64> = const { Cell::new(0) });
        let name = thread::current()
            .name()
            .unwrap_or("an unnamed thread")
            .to_owned();
        let this_call = format!("{name}#{}", CALLS.replace(CALLS.get() + 1));
        match env::var(CHILD) {
            Ok(wanted) if wanted == this_call => self.run_here(test),
            Ok(_) => None,
            Err(_) => Some(self.run_child(&name, &this_call)),
        }
    }

    fn run_child(self, name: &str, call: &str) -> Result<String, TestFailure> {
        let cannot_start = |error| TestFailure(format!("cannot start the test again: {error}"));
        // An emulator cannot start a program of its guest's architecture without help.
        let runner = env::var("ASCEND_TEST_RUNNER").unwrap_or_default();
        let mut words: Vec<_> = runner.split_whitespace().map(OsString::from).collect();
        words.push(env::current_exe().map_err(cannot_start)?.into());
        let mut child = Command::new(&words[0]);
        child
            .args(&words[1..])
            .args([
                name,
                "--exact",
                "--include-ignored",
                "--nocapture",
                "--quiet",
            ])
            .env(CHILD, call)
            .stdin(Stdio::null());
        for (name, value) in &self.environment {
            match value {
                Some(value) => child.env(name, value),
                None => child.env_remove(name),
            };
        }
        let output = child.output().map_err(cannot_start)?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let machine: Vec<_> = self
            .environment
            .iter()
            .filter_map(|(name, value)| {
                Some(format!("{}={}", name.display(), value.as_ref()?.display()))
            })
            .collect();
        match (output.status.success(), text.contains(PASSED)) {
            (true, true) => Ok(text.replace(PASSED, "")),
            (true, false) => Err(TestFailure(format!(
                "no test ran: {name} must be a #[test] that calls Machine::run on its own thread\n{text}"
            ))),
            (false, _) => Err(TestFailure(format!(
                "failed ({}) with {}\n{text}",
                output.status,
                machine.join(" ")
            ))),
        }
    }

    fn run_here(self, test: impl FnOnce()) -> ! {
        thread::spawn(move || {
            thread::sleep(self.timeout);
            eprintln!(
                "ascend-sim: the test hung: it did not end within {:?}",
                self.timeout
            );
            process::exit(1);
        });
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(test)).is_err() {
            process::exit(101);
        }
        control::stop_failing();
        let clean_ups = CLEAN_UPS.lock().clone();
        clean_ups.iter().for_each(|clean_up| clean_up());

        // Work that nobody waited for may still hold a finding.
        let mut state = state::lock();
        state.engine.demand_all();
        engine::settle(&mut state, |_| false);
        drop(state);

        let (findings, leaks) = (control::take_findings(), control::alive());
        leaks
            .iter()
            .take(100)
            .for_each(|leak| eprintln!("ascend-sim: leaked {leak}"));
        if findings.len() + leaks.len() > 0 {
            eprintln!(
                "ascend-sim: the test left {} findings and {} leaks",
                findings.len(),
                leaks.len()
            );
            process::exit(1);
        }
        println!("{PASSED}");
        process::exit(0)
    }
}
