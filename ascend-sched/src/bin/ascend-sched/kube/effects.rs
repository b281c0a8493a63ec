//! Performs the state's actions in the cluster: wakes, evictions, events and rank tables.

use std::sync::Arc;
use std::time::Duration;

use axum::http::Method;
use k8s_openapi::jiff::Timestamp;
use serde_json::json;
use tokio::sync::Semaphore;

use super::api::{namespaced_url, pod_url};
use super::objects::{ConfigMap, Owner};
use super::session::Session;
use super::state::{Action, Event, PodName, Subject, Table};

/// The delays between attempts to wake a pod. After the last, only kube-scheduler's own periodic retry
/// remains (five minutes by default).
const WAKE_RETRY_SECONDS: [u64; 7] = [1, 1, 2, 4, 8, 30, 60];
const TABLE_KEY: &str = "hccl.json";

pub(super) struct Effects {
    session: Arc<Session>,
    /// Limits concurrent wakes, evictions and table writes. Pods wait for these, so events have a
    /// separate limit and never delay them.
    urgent: Semaphore,
    events: Semaphore,
}

impl Effects {
    pub(super) fn new(session: Arc<Session>) -> Arc<Self> {
        Arc::new(Self {
            session,
            urgent: Semaphore::new(16),
            events: Semaphore::new(2),
        })
    }

    pub(super) fn perform(self: &Arc<Self>, actions: Vec<Action>) {
        actions.into_iter().for_each(|action| self.start(action));
    }

    fn start(self: &Arc<Self>, action: Action) {
        let this = self.clone();
        self.session.spawn(async move {
            match action {
                Action::Wake(pod) => this.wake(&pod).await,
                Action::Evict(pod) => this.evict(&pod, None).await,
                Action::EvictAtOnce(pod) => this.evict(&pod, Some(0)).await,
                Action::Event(event) => this.publish(event).await,
                Action::WriteTable(table) => {
                    let outcome = this.write_table(&table).await;
                    let outcome = outcome.map_err(|error| error.to_string());
                    this.session.state().end_table(&table, outcome);
                }
            }
        });
    }

    async fn wake(&self, pod: &PodName) {
        self.session.metrics.count_action("wake");
        for seconds in WAKE_RETRY_SECONDS {
            let permit = self.urgent.acquire().await;
            match self.session.api.touch(pod).await {
                Err(failure) if !failure.is_gone() => {
                    tracing::warn!("cannot wake {pod}: {failure}")
                }
                _ => return,
            }
            drop(permit);
            tokio::time::sleep(Duration::from_secs(seconds)).await;
        }
    }

    async fn evict(&self, pod: &PodName, grace_seconds: Option<u64>) {
        self.session.metrics.count_action("evict");
        let eviction = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": pod.name, "namespace": pod.namespace},
            "deleteOptions": {"preconditions": {"uid": pod.uid}, "gracePeriodSeconds": grace_seconds},
        });
        let url = format!("{}/eviction", pod_url(pod));
        let _permit = self.urgent.acquire().await;
        if let Err(failure) = self.session.api.write(Method::POST, &url, &eviction).await
            && failure.code() != Some(404)
        {
            let mut state = self.session.state();
            state.eviction_failed(&pod.uid, &failure.to_string());
        }
    }

    async fn publish(&self, event: Event) {
        self.session.metrics.count_event(event.reason);
        let (kind, namespace, name, uid) = match &event.subject {
            Subject::Pod(pod) => ("Pod", &*pod.namespace, &*pod.name, &*pod.uid),
            // kubelet gives a node's name as its UID, and `kubectl describe` looks for that.
            Subject::Node(name) => ("Node", "", &**name, &**name),
        };
        if event.warning {
            tracing::warn!("{kind} {name}: {}", event.message.escape_debug());
        }
        let now = format!("{:.0}", Timestamp::now());
        let body = json!({
            "metadata": {"generateName": "ascend-sched-"},
            "involvedObject": {
                "apiVersion": "v1", "kind": kind, "namespace": namespace, "name": name, "uid": uid,
            },
            "type": if event.warning { "Warning" } else { "Normal" },
            "reason": event.reason,
            "message": event.message,
            "source": {"component": "ascend-sched"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        let home = if namespace.is_empty() {
            "default"
        } else {
            namespace
        };
        let url = namespaced_url(home, "events", "");
        let _permit = self.events.acquire().await;
        let write = self
            .session
            .api
            .write(Method::POST, url.trim_end_matches('/'), &body);
        if let Err(failure) = write.await {
            tracing::warn!("cannot record an event for {name}: {failure}");
        }
    }

    /// Writes the rank table to the job's ConfigMap, unless an operator owns that ConfigMap. Returns
    /// false if the job has no ConfigMap yet.
    async fn write_table(&self, table: &Table) -> anyhow::Result<bool> {
        let _permit = self.urgent.acquire().await;
        for job in &table.jobs {
            let name = format!("rings-config-{job}");
            let url = namespaced_url(&table.gang.namespace, "configmaps", &name);
            let map: ConfigMap = match self.session.api.get(&url).await {
                // A gang's name may be invalid in the name of a ConfigMap, which gives 400.
                Err(failure) if matches!(failure.code(), Some(400 | 404)) => continue,
                other => other?,
            };
            if map.metadata.owner_references.iter().any(Owner::is_operator) {
                return Ok(true);
            }
            let json = table
                .json
                .as_ref()
                .map_err(|cause| anyhow::anyhow!("{cause}"))?;
            if map.data.get(TABLE_KEY) != Some(json) {
                let patch = json!({
                    "metadata": {"resourceVersion": map.metadata.resource_version},
                    "data": {TABLE_KEY: json},
                });
                self.session.api.write(Method::PATCH, &url, &patch).await?;
                self.session.metrics.count_action("rank_table");
            }
            return Ok(true);
        }
        Ok(false)
    }
}
