//! Child processes and a directory that go away however this process ends.

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// Runs `script` once this process has ended: statics are never dropped, nor is anything on a kill.
fn on_exit(script: &str, argument: impl AsRef<std::ffi::OsStr>) -> Child {
    Command::new("sh")
        .args([
            "-c",
            &format!("trap '' INT TERM HUP; read -r _; {script}"),
            "sh",
        ])
        .arg(argument)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("sh starts")
}

pub(crate) struct Directory {
    pub(crate) path: PathBuf,
    _cleaner: Child,
}

impl Directory {
    pub(crate) fn new() -> Self {
        let path = tempfile::tempdir().unwrap().keep();
        let _cleaner = on_exit(r#"sleep 1; rm -rf "$1""#, &path);
        Self { path, _cleaner }
    }
}

pub(crate) struct Process {
    child: Child,
    /// Dismissed before the child is reaped, so that it never signals a recycled id.
    guard: Option<Child>,
    log: PathBuf,
}

/// A command that can find no cluster but the one of `kubeconfig`.
pub(crate) fn command(program: &str, kubeconfig: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command.env("KUBECONFIG", kubeconfig).stdin(Stdio::null());
    let home = kubeconfig.parent().unwrap();
    command.env("HOME", home).current_dir(home);
    command
}

pub(crate) fn not_installed(command: &Command, error: &std::io::Error) -> ! {
    panic!(
        "cannot run {:?}: {error}. Put openssl and conda-forge's kubernetes-server, \
         kubernetes-client and etcd on PATH",
        command.get_program()
    )
}

impl Process {
    pub(crate) fn start(command: &mut Command, log: PathBuf) -> Self {
        let file = File::options()
            .create(true)
            .append(true)
            .open(&log)
            .unwrap();
        let child = command
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .spawn();
        let child = child.unwrap_or_else(|error| not_installed(command, &error));
        let guard = Some(on_exit(r#"kill -9 "$1""#, child.id().to_string()));
        Self { child, guard, log }
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.id());
        assert!(
            Command::new("sh")
                .args(["-c", &script])
                .status()
                .unwrap()
                .success()
        );
    }

    pub(crate) fn has_exited(&mut self) -> bool {
        let exited = self.child.try_wait().unwrap().is_some();
        if exited {
            self.dismiss_guard();
        }
        exited
    }

    fn dismiss_guard(&mut self) {
        if let Some(mut guard) = self.guard.take() {
            let _ = (guard.kill(), guard.wait());
        }
    }

    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap()).into()
    }
}

/// As `kill -9`.
impl Drop for Process {
    fn drop(&mut self) {
        self.dismiss_guard();
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// Below the ephemeral range, so that no client takes the port while its server restarts.
pub(crate) fn free_port() -> u16 {
    let mut ports = (0..1000).map(|_| fastrand::u16(12_000..32_000));
    let free = ports.find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok());
    free.expect("some port is free")
}
