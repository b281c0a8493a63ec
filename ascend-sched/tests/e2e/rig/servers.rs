//! Starts etcd and kube-apiserver.

use std::path::Path;
use std::process::Output;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::api::Api;
use super::process::{Process, command, free_port, not_installed};

/// Far more than anything takes, even on a machine that is busy with other things.
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Ports {
    pub(super) etcd: u16,
    pub(super) apiserver: u16,
    pub(super) extender: u16,
}

pub(super) fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        if let Some(value) = poll() {
            return Some(value);
        }
        std::thread::sleep(
            (started.elapsed() / 8).clamp(Duration::from_millis(10), Duration::from_millis(250)),
        );
    }
    None
}

pub(super) fn write_kubeconfig(directory: &Path, user: &str, port: u16, token: &str) {
    let cluster = json!({
        "server": format!("https://127.0.0.1:{port}"),
        "certificate-authority": directory.join("apiserver.crt"),
    });
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": user, "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
        "current-context": "test",
    });
    std::fs::write(directory.join(user), config.to_string()).unwrap();
}

pub(super) fn run(program: &str, kubeconfig: &Path, args: &[&str]) -> Output {
    let mut command = command(program, kubeconfig);
    let output = command.args(args).output();
    output.unwrap_or_else(|error| not_installed(&command, &error))
}

pub(crate) fn stdout(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

pub(super) fn start_apiserver(directory: &Path, ports: &Ports) -> (Process, Api) {
    let admin = directory.join("admin");
    let mut process = Process::start(
        command("kube-apiserver", &admin)
            .arg(format!("--etcd-servers=http://127.0.0.1:{}", ports.etcd))
            .arg(format!("--secure-port={}", ports.apiserver))
            .args([
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--cert-dir=.",
                "--service-account-key-file=accounts.key",
                "--service-account-signing-key-file=accounts.key",
                "--service-account-issuer=https://127.0.0.1",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--service-cluster-ip-range=10.96.0.0/24",
                "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
                "--delete-collection-workers=8",
            ]),
        directory.join("apiserver.log"),
    );
    let api = wait_for(|| {
        assert!(
            !process.has_exited(),
            "kube-apiserver ended:\n{}",
            process.log()
        );
        // The certificate is written in one piece with its issuer's, and the key after it.
        let api = directory
            .join("apiserver.key")
            .exists()
            .then(|| Api::new(&admin))??;
        api.call("GET", "/readyz", &Value::Null).ok()?;
        api.call("GET", "/api/v1/namespaces/default", &Value::Null)
            .ok()?;
        Some(api)
    });
    let api = api.unwrap_or_else(|| panic!("kube-apiserver is not ready:\n{}", process.log()));
    (process, api)
}

pub(super) fn start_etcd(path: &Path, ports: &Ports) -> Process {
    let admin = path.join("admin");
    let [client, peer] = [ports.etcd, free_port()].map(|port| format!("http://127.0.0.1:{port}"));
    Process::start(
        command("etcd", &admin)
            .arg("--data-dir=etcd")
            .args([
                "--listen-client-urls",
                &client,
                "--advertise-client-urls",
                &client,
            ])
            .args([
                "--listen-peer-urls",
                &peer,
                "--initial-advertise-peer-urls",
                &peer,
            ])
            .arg(format!("--initial-cluster=default={peer}")),
        path.join("etcd.log"),
    )
}
