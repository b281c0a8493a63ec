//! A running `ascend-sched serve`, and plain HTTP requests to it.

use std::io::{Read as _, Write as _};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use serde_json::Value;

use super::process::Process;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_ascend-sched");

pub(crate) struct Extender {
    pub(crate) process: Process,
    pub(crate) port: u16,
    pub(crate) metrics_port: u16,
}

/// Sends a request whose head ends with `rest`, and gives the status and the body. The status is 0
/// if nobody answers.
pub(crate) fn http(port: u16, method: &str, path: &str, rest: &str) -> (u16, String) {
    let exchange = || {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()?;
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .ok()?;
        let request =
            format!("{method} {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{rest}");
        stream.write_all(request.as_bytes()).ok()?;
        let mut reply = String::new();
        stream.read_to_string(&mut reply).ok()?;
        let (head, body) = reply.split_once("\r\n\r\n")?;
        Some((head.split(' ').nth(1)?.parse().ok()?, body.into()))
    };
    exchange().unwrap_or_default()
}

impl Extender {
    pub(crate) fn get(&self, path: &str) -> (u16, String) {
        http(self.port, "GET", path, "\r\n")
    }

    pub(crate) fn post(&self, path: &str, body: impl ToString) -> (u16, String) {
        let body = body.to_string();
        http(
            self.port,
            "POST",
            path,
            &format!("Content-Length: {}\r\n\r\n{body}", body.len()),
        )
    }

    pub(crate) fn ask(&self, path: &str, body: Value) -> Value {
        let (status, reply) = self.post(path, body);
        assert_eq!(status, 200, "{reply}");
        serde_json::from_str(&reply).unwrap()
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.get("/readyz").0 == 200
    }

    /// The sample with this name and these labels, or 0.
    pub(crate) fn metric(&self, series: &str) -> f64 {
        let (_, page) = http(self.metrics_port, "GET", "/metrics", "\r\n");
        let value = page
            .lines()
            .find_map(|line| line.strip_prefix("ascend_sched_")?.strip_prefix(series));
        value.map_or(0.0, |value| value.trim().parse().unwrap())
    }
}
