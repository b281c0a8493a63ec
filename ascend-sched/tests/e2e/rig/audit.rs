//! Watches every change of every pod, so that even a brief fault is caught.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::Request;
use futures_util::StreamExt as _;
use kube::core::WatchEvent;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::task::JoinHandle;

use super::api::{Api, PODS, text};
use super::objects::{NPU, Node, chips_of, is_valid};

pub(crate) struct Bound {
    pub(crate) node: String,
    pub(crate) chips: Vec<u32>,
    pub(crate) at: Instant,
}

#[derive(Default)]
pub(crate) struct Record {
    pub(crate) nodes: HashMap<String, Node>,
    /// The pods that exist, by name.
    pub(crate) pods: HashMap<String, Option<Bound>>,
    stamps: HashMap<String, u64>,
    pub(crate) held_twice: Vec<String>,
    pub(crate) invalid: Vec<String>,
    pub(crate) out_of_order: Vec<String>,
    /// How often the watch could not resume, so that some changes were not seen.
    pub(crate) gaps: usize,
    /// Only times are taken, since no extender is at work.
    pub(crate) timing_only: bool,
}

impl Record {
    pub(crate) fn bound(&self) -> impl Iterator<Item = &Bound> {
        self.pods.values().flatten()
    }

    fn see(&mut self, pod: &Value, in_order: bool) {
        let (name, node) = (
            text(&pod["metadata"]["name"]),
            text(&pod["spec"]["nodeName"]),
        );
        let was_pending = match self.pods.get(name) {
            Some(Some(_)) => return,
            known => known.is_some(),
        };
        let bound = (!node.is_empty()).then(|| Bound {
            node: node.into(),
            chips: chips_of(pod),
            at: Instant::now(),
        });
        let wanted = text(&pod["spec"]["containers"][0]["resources"]["limits"][NPU])
            .parse()
            .unwrap_or(0);
        if let Some(Bound { chips, .. }) =
            bound.as_ref().filter(|_| !self.timing_only && wanted > 0)
        {
            let what = format!("{name} has {chips:?} of {node}");
            let neighbours = self.bound().filter(|other| other.node == node);
            if neighbours
                .flat_map(|other| &other.chips)
                .any(|chip| chips.contains(chip))
            {
                self.held_twice.push(what.clone());
            }
            // Pods that a test creates as bound may have any chips.
            if was_pending {
                let annotations = &pod["metadata"]["annotations"];
                let (host, distributed) =
                    (&self.nodes[node], annotations["distributed-job"] == "true");
                let usable = |id: &u32| {
                    let cut_off = distributed && host.no_network.contains(id);
                    host.ids.contains(id) && !host.unhealthy.contains(id) && !cut_off
                };
                if chips.len() != wanted
                    || !chips.iter().all(usable)
                    || !is_valid(host.kind, chips, distributed)
                {
                    self.invalid.push(what.clone());
                }
                let stamp = text(&annotations["predicate-time"]).parse().unwrap_or(0);
                if in_order && self.stamps.insert(node.into(), stamp).unwrap_or(0) >= stamp {
                    self.out_of_order.push(what);
                }
            }
        }
        self.pods.insert(name.into(), bound);
    }

    fn resume(&mut self, mut list: Value) -> String {
        let pods: Vec<Value> = serde_json::from_value(list["items"].take()).unwrap();
        self.pods
            .retain(|name, _| pods.iter().any(|pod| pod["metadata"]["name"] == **name));
        pods.iter().for_each(|pod| self.see(pod, false));
        text(&list["metadata"]["resourceVersion"]).into()
    }
}

pub(crate) struct Audit {
    record: Arc<Mutex<Record>>,
    task: JoinHandle<()>,
}

impl Audit {
    pub(crate) fn start(api: &Api) -> Self {
        let record = Arc::<Mutex<Record>>::default();
        let version = record.lock().resume(api.get(PODS));
        let task = api
            .runtime
            .spawn(follow(api.client.clone(), record.clone(), version));
        Self { record, task }
    }

    pub(crate) fn record(&self) -> MutexGuard<'_, Record> {
        assert!(!self.task.is_finished(), "the audit has stopped");
        self.record.lock()
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn follow(client: kube::Client, record: Arc<Mutex<Record>>, mut version: String) {
    let get = |url: String| Request::get(url).body(Vec::new()).unwrap();
    for _ in 0..1000 {
        let url = format!("{PODS}?watch=true&resourceVersion={version}");
        let mut expired = false;
        if let Ok(events) = client.request_events::<Value>(get(url)).await {
            let mut events = std::pin::pin!(events);
            while let Some(Ok(event)) = events.next().await {
                let pod = match event {
                    WatchEvent::Added(pod) | WatchEvent::Modified(pod) => {
                        record.lock().see(&pod, true);
                        pod
                    }
                    WatchEvent::Deleted(pod) => {
                        record.lock().pods.remove(text(&pod["metadata"]["name"]));
                        pod
                    }
                    _ => {
                        expired = true;
                        break;
                    }
                };
                version = text(&pod["metadata"]["resourceVersion"]).into();
            }
        }
        if expired && let Ok(list) = client.request(get(PODS.into())).await {
            let mut record = record.lock();
            record.gaps += 1;
            version = record.resume(list);
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}
