//! The Lease that lets one replica at a time hand out chips.
//!
//! A holder binds only while its last renewal is fresh, and a rival waits until it has itself
//! seen the Lease unchanged for longer than that, so no two clocks are ever compared.

use std::sync::Arc;
use std::time::Duration;

use axum::http::Method;
use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::api::{Api, Failure};

const NAME: &str = "ascend-sched";
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";

/// The right to bind, for one unbroken tenure of the Lease.
#[derive(Clone, Debug)]
pub(super) struct Tenure(Arc<Mutex<Instant>>);

impl Tenure {
    pub(super) fn is_valid(&self) -> bool {
        Instant::now() < *self.0.lock()
    }
}

pub(super) struct Lease {
    api: Api,
    pod_name: String,
    /// Our name in the Lease. It differs in each process: a restarted container must not inherit the
    /// tenure.
    identity: String,
    duration: Duration,
    /// The name of the leader-election Lease of the kube-scheduler that calls us, if it uses one.
    scheduler: Option<String>,
    /// A rival's version of the Lease, and when we first saw it.
    rival: Option<(Value, Instant)>,
}

impl Lease {
    pub(super) fn new(
        api: Api,
        pod_name: &str,
        duration: Duration,
        scheduler: Option<&str>,
    ) -> Self {
        Self {
            api,
            pod_name: pod_name.into(),
            identity: format!("{pod_name}_{:016x}", fastrand::u64(..)),
            duration,
            scheduler: scheduler.map(String::from),
            rival: None,
        }
    }

    pub(super) async fn acquire(&mut self) -> Tenure {
        loop {
            match self.claim(true).await {
                Ok(Some(until)) => return Tenure(Arc::new(Mutex::new(until))),
                Ok(None) => {}
                Err(failure) => tracing::warn!("cannot take the Lease {NAME}: {failure}"),
            }
            tokio::time::sleep(self.duration / 10).await;
        }
    }

    /// Renews the Lease until another replica holds it or should hold it. While the API server is
    /// unreachable, the tenure becomes invalid. It becomes valid again if nobody else has held the
    /// Lease since.
    pub(super) async fn keep(&mut self, tenure: &Tenure) {
        loop {
            tokio::time::sleep(self.duration / 5).await;
            match self.claim(false).await {
                Ok(Some(until)) => *tenure.0.lock() = until,
                Ok(None) => return,
                Err(failure) => tracing::warn!("cannot renew the Lease {NAME}: {failure}"),
            }
        }
    }

    /// Ends the tenure and clears the Lease, so that the next holder need not wait for it to expire.
    pub(super) async fn release(&self, tenure: &Tenure) {
        *tenure.0.lock() = Instant::now();
        let release = async {
            if let Some(mut lease) = self.read(NAME).await?
                && holder(&lease) == self.identity
            {
                lease["spec"]["holderIdentity"] = Value::Null;
                let url = format!("{LEASES}/{NAME}");
                self.api.write(Method::PUT, &url, &lease).await?;
            }
            Ok::<_, Failure>(())
        };
        if !matches!(
            tokio::time::timeout(self.duration, release).await,
            Ok(Ok(()))
        ) {
            tracing::warn!("cannot release the Lease {NAME}; it will expire");
        }
    }

    async fn read(&self, name: &str) -> Result<Option<Value>, Failure> {
        match self.api.get(&format!("{LEASES}/{name}")).await {
            Err(failure) if failure.code() == Some(404) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Whether the elected kube-scheduler runs in another pod, whose sidecar then needs the Lease.
    async fn is_wanted_elsewhere(&self) -> Result<bool, Failure> {
        let Some(name) = &self.scheduler else {
            return Ok(false);
        };
        let lease = self.read(name).await?.unwrap_or_default();
        // kube-scheduler calls itself <host name>_<uuid>.
        let host = holder(&lease).rsplit_once('_').map(|(host, _)| host);
        Ok(host.is_some_and(|host| host != self.pod_name))
    }

    fn has_expired(&mut self, lease: &Value) -> bool {
        let version = &lease["metadata"]["resourceVersion"];
        self.rival.take_if(|(seen, _)| seen != version);
        let first_sight = || (version.clone(), Instant::now());
        let (_, since) = self.rival.get_or_insert_with(first_sight);
        let seconds = lease["spec"]["leaseDurationSeconds"].as_u64();
        since.elapsed() >= seconds.map_or(self.duration, Duration::from_secs)
    }

    /// Writes our identity into the Lease if that is allowed, and returns the time until which we may
    /// bind. Only with `take_over` does it take a Lease that we do not hold yet.
    async fn claim(&mut self, take_over: bool) -> Result<Option<Instant>, Failure> {
        let current = self.read(NAME).await?;
        let allowed = match &current {
            Some(lease) if holder(lease) == self.identity => true,
            Some(lease) => take_over && (holder(lease).is_empty() || self.has_expired(lease)),
            None => take_over,
        };
        if !allowed || self.is_wanted_elsewhere().await? {
            return Ok(None);
        }
        let (method, url, mut lease) = match current {
            Some(lease) => (Method::PUT, format!("{LEASES}/{NAME}"), lease),
            None => (
                Method::POST,
                LEASES.into(),
                json!({"metadata": {"name": NAME}}),
            ),
        };
        lease["spec"] = json!({
            "holderIdentity": self.identity,
            "leaseDurationSeconds": self.duration.as_secs(),
            "renewTime": format!("{:.6}", Timestamp::now()),
        });
        let sent = Instant::now();
        self.api.write(method, &url, &lease).await?;
        Ok(Some(sent + self.duration * 9 / 10))
    }
}

fn holder(lease: &Value) -> &str {
    lease["spec"]["holderIdentity"].as_str().unwrap_or_default()
}
