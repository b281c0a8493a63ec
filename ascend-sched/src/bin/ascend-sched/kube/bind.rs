//! Binding: one request that gives a pod its node and its chips.

use std::hash::{BuildHasher as _, RandomState};
use std::sync::Arc;
use std::time::Duration;

use axum::http::Method;
use serde_json::json;
use tokio::sync::{Mutex, oneshot};

use super::api::{Failure, pod_url};
use super::objects::Pod;
use super::protocol::BindRequest;
use super::session::Session;
use super::state::{Outcome, PreparedBind};

/// The number of bind queues. This also limits the binds in flight, and so the connections that they
/// need.
const QUEUES: usize = 64;
/// How many times a bind is tried if the pod's resource version keeps changing.
const ATTEMPTS: usize = 4;

/// Runs the binds of each node one at a time, because the device plugin matches pods to kubelet's
/// requests by the order of their `predicate-time`.
pub(super) struct BindQueues([Mutex<()>; QUEUES], RandomState);

impl Default for BindQueues {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Mutex::new(())), RandomState::new())
    }
}

impl BindQueues {
    fn of(&self, node: &str) -> &Mutex<()> {
        &self.0[self.1.hash_one(node) as usize % QUEUES]
    }
}

pub(super) async fn bind(session: Arc<Session>, request: BindRequest) -> Result<(), String> {
    let (reply, outcome) = oneshot::channel();
    // The bind runs in its own task, because it must finish even if the caller disconnects.
    session.spawn(run(session.clone(), request, reply));
    let outcome = outcome.await;
    outcome.unwrap_or_else(|_| Err("ascend-sched lost its Lease".into()))
}

async fn run(
    session: Arc<Session>,
    request: BindRequest,
    reply: oneshot::Sender<Result<(), String>>,
) {
    let turn = session.bind_queues.of(&request.node).lock().await;
    let prepared = session.state().begin_bind(&request);
    let prepared = match prepared {
        Ok(prepared) => prepared,
        Err(reason) => return drop(reply.send(Err(reason))),
    };
    let sent = send(&session, &prepared, &request.node).await;
    let mut outcome = match &sent {
        Ok(()) => Some(Outcome::Bound),
        Err(Failure::Refused { .. }) => Some(Outcome::NotBound),
        Err(Failure::Unknown(_)) => settle(&session, &prepared).await,
    };
    if let Some(outcome) = outcome {
        session.state().end_bind(&prepared.pod.uid, outcome);
    }
    drop(turn);
    let _ = reply.send(sent.map_err(|failure| failure.to_string()));

    // The chips stay reserved until the API server can say what happened.
    while outcome.is_none() {
        tokio::time::sleep(Duration::from_secs(1)).await;
        outcome = settle(&session, &prepared).await;
        if let Some(outcome) = outcome {
            session.state().end_bind(&prepared.pod.uid, outcome);
        }
    }
}

async fn send(session: &Session, prepared: &PreparedBind, node: &str) -> Result<(), Failure> {
    let refused = |message: String| Failure::Refused { code: 409, message };
    let url = pod_url(&prepared.pod);
    let mut version = prepared.version.clone();
    if let Some(name) = &prepared.unconfirmed {
        let pod = session.api.get::<Pod>(&url).await;
        let pod = pod.map_err(|failure| refused(format!("cannot read the pod: {failure}")))?;
        if pod.spec.scheduler_name != *name {
            return Err(refused(format!("the pod's schedulerName is not {name}")));
        }
    }
    for _ in 0..ATTEMPTS {
        // Check the Lease after reading the pod's version. The next holder of the Lease changes that
        // version, so a late bind fails.
        if !session.tenure.is_valid() {
            return Err(refused("ascend-sched could not renew its Lease".into()));
        }
        let binding = json!({
            "apiVersion": "v1",
            "kind": "Binding",
            "metadata": {
                "name": prepared.pod.name,
                "uid": prepared.pod.uid,
                "resourceVersion": version,
                "annotations": prepared.annotations,
            },
            "target": {"kind": "Node", "name": node},
        });
        let target = format!("{url}/binding");
        let conflict = match session.api.write(Method::POST, &target, &binding).await {
            Err(failure) if failure.code() == Some(409) => failure,
            other => return other,
        };
        match session.api.get::<Pod>(&url).await {
            Ok(pod) if pod.metadata.resource_version != version => {
                version = pod.metadata.resource_version;
            }
            _ => return Err(conflict),
        }
    }
    Err(refused("the pod kept changing while it was bound".into()))
}

/// Finds out whether a bind that got no answer took effect. Reading the pod is not enough, since the
/// bind may still be in flight. So this changes the pod, which makes a late bind fail. Returns `None`
/// if the outcome is still unknown.
async fn settle(session: &Session, prepared: &PreparedBind) -> Option<Outcome> {
    match session.api.touch(&prepared.pod).await {
        Ok(pod) if pod.spec.node_name.is_empty() => Some(Outcome::NotBound),
        Ok(_) => Some(Outcome::Bound),
        Err(failure) if failure.is_gone() => Some(Outcome::NotBound),
        Err(_) => None,
    }
}
