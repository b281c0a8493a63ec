//! `/bind`: whether a pod may be bound, and what is written on it.

use std::collections::BTreeMap;

use super::State;
use super::filter::Judge;
use super::gang::Trigger;
use super::pod::{PLAN, PodName, Uid};
use super::reservation::{Entry, Stage};
use crate::kube::plugin;
use crate::kube::protocol::BindRequest;

/// A bind to be sent. Report how it went to [`State::end_bind`].
#[derive(Debug)]
pub(crate) struct Order {
    pub(crate) pod: PodName,
    pub(crate) version: String,
    pub(crate) annotations: BTreeMap<&'static str, String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Outcome {
    Bound,
    /// And no request that was sent can still bind it.
    NotBound,
}

impl State {
    /// The caller must finish each bind of a node before it begins the next.
    pub(crate) fn begin_bind(&mut self, request: &BindRequest) -> Result<Order, String> {
        let cleared = self.pods.get(request.pod_uid.as_str()).and_then(|entry| {
            let (pod, progress) = (&entry.pod.name, entry.progress.as_ref()?);
            let matches = *pod.name == request.pod_name
                && *pod.namespace == request.pod_namespace
                && progress.cleared.iter().any(|node| **node == request.node);
            matches.then(|| (pod.clone(), progress.version.clone()))
        });
        let (pod, version) =
            cleared.ok_or("ascend-sched has not cleared this pod for this node")?;
        let mut annotations = BTreeMap::new();
        if self.pods[&pod.uid].pod.wanted > 0 {
            self.secure_chips(&pod.uid, &request.node)?;
            annotations = self.annotations(&pod.uid).ok_or("the node is gone")?;
        }
        self.set_stage(&pod.uid, Stage::Binding);
        if let Some(progress) = self.progress(&pod.uid) {
            progress.cleared = Vec::new();
        }
        Ok(Order {
            pod,
            version,
            annotations,
        })
    }

    pub(crate) fn end_bind(&mut self, uid: &Uid, outcome: Outcome) {
        if self.pods.get(uid).and_then(Entry::stage) != Some(Stage::Binding) {
            return;
        }
        match outcome {
            Outcome::Bound => self.set_stage(uid, Stage::Bound),
            Outcome::NotBound => {
                self.set_stage(uid, Stage::Ready);
                // A member keeps its place in the plan for kube-scheduler's next attempt.
                match self.pods[uid].pod.gang {
                    Some(_) => self.settle(uid),
                    None => self.release(uid),
                }
                self.wake(uid);
            }
        }
    }

    fn set_stage(&mut self, uid: &str, stage: Stage) {
        if let Some(reservation) = self.pods.get_mut(uid).and_then(Entry::reservation_mut) {
            reservation.stage = stage;
            self.touch_gang_of(uid);
        }
    }

    /// Makes sure that the pod has a reservation on the node, and may use it now.
    fn secure_chips(&mut self, uid: &Uid, node: &str) -> Result<(), String> {
        let slot = self.hosts.find(node).ok_or("the node is gone")?;
        let entry = &self.pods[uid];
        if let Some(key) = entry.pod.gang_key().cloned() {
            self.advance(&key, Trigger::Request);
            self.may_go(&key)?;
        } else if entry.reservation().is_none() {
            let jobs = self.jobs(&entry.pod);
            let chips = Judge::new(self, &entry.pod, &jobs).pick(&self.hosts[slot]);
            let chips =
                chips.map_err(|why| format!("the pod no longer fits node {node}: {why}"))?;
            self.reserve(uid, self.reservation(slot, chips));
        }
        match self.pods[uid].reservation() {
            Some(held) if held.slot == slot && held.stage == Stage::Ready => Ok(()),
            _ => Err(format!(
                "the pod's chips on node {node} are no longer to be had"
            )),
        }
    }

    fn annotations(&mut self, uid: &str) -> Option<BTreeMap<&'static str, String>> {
        let entry = &self.pods[uid];
        let reservation = entry.reservation()?;
        let host = &mut self.hosts[reservation.slot];
        let now = self.now.as_nanos().try_into().unwrap_or(0);
        host.stamp = host.stamp.saturating_add(1).max(now);

        let (machine, chips) = (host.machine.as_ref()?, reservation.chips);
        let names = plugin::chip_names(chips);
        let distributed = reservation
            .seat
            .as_ref()
            .is_some_and(|(_, plan)| plan.distributed);
        let mut annotations = BTreeMap::from([
            (plugin::RESOURCE, names.clone()),
            (plugin::PREDICATE_TIME, host.stamp.to_string()),
            (plugin::DISTRIBUTED, distributed.to_string()),
        ]);
        if let Some((rank, plan)) = &reservation.seat {
            annotations.insert(plugin::RANK, rank.to_string());
            annotations.insert(PLAN, serde_json::to_string(plan).ok()?);
        }
        // The device plugin does not match a request for all chips to its pod, and so may never
        // write these two.
        let whole = chips.len() == machine.allocatable.chips();
        // A pod made from a copy of a running one brings along that one's chips.
        let copied = !matches!(entry.pod.annotated, Ok((_, real)) if real.is_empty());
        if whole || copied {
            let (devices, super_pod) = (machine.devices.as_ref().ok()?, host.report()?.super_pod);
            let name = &entry.pod.name.name;
            let value = plugin::configuration(name, &machine.address, super_pod, devices, chips);
            annotations.extend(value.map(|value| (plugin::CONFIGURATION, value)));
            annotations.insert(plugin::REAL, names);
        }
        Some(annotations)
    }
}
