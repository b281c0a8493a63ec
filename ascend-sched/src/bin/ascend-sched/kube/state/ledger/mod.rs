//! The record of which pod has which chips: the bound pods, and our reservations.
//!
//! The invariant: a chip is reserved only if the device plugin lists it as free and no live pod or
//! other reservation has it. A preemptor may reserve the chips of its victims, but cannot be bound
//! until those chips meet the same condition.
//!
//! Every change to a node or a pod passes through the ledger, so that the invariant holds after each
//! change. The ledger never calls a policy. It records what has changed in [`Changes`], which the
//! policies read.

mod entry;
mod intake;
mod reserve;
mod slices;
mod usage;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use ascend_sched::ChipSet;

use super::names::{GangKey, PodName, Time, Uid};
use super::nodes::{Nodes, Slot};
use super::pods::{Phase, Pod, Pods};
use crate::kube::naming::Grant;
pub(crate) use entry::{Entry, Progress, Reservation, Stage};
pub(crate) use usage::Usage;

/// The chips or the slice that a bound pod holds.
#[derive(Clone, Copy, Default)]
struct Holding {
    grant: Grant,
    /// The ids in `grant` are a 950's logic ids. They are converted to physical ids on use, because
    /// that needs the Node object, which may arrive after the pod.
    by_logic_id: bool,
}

impl From<Grant> for Holding {
    fn from(grant: Grant) -> Self {
        Self {
            grant,
            by_logic_id: false,
        }
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    now: Time,
    /// How long a reservation lasts.
    timeout: Duration,
    /// The resources that `--resource` declares to be NPUs.
    renamed: Vec<String>,
    nodes: Nodes,
    pods: Pods,
    /// The usage of each host, by slot.
    usage: Vec<Usage>,
    pending: BTreeMap<Uid, Progress>,
    /// The chips of each bound NPU pod. A pod's author can edit its annotations, so only the first
    /// valid list of chips counts.
    held: HashMap<Uid, Holding>,
    /// The pods whose invalid values have been reported, so that each pod is reported only once.
    invalid_pods: HashSet<Uid>,
    epoch: u64,
    pub(crate) changes: Changes,
}

/// The changes that the policies have not handled yet.
#[derive(Default)]
pub(crate) struct Changes {
    /// The hosts that have changed, and so may have gained room.
    pub(crate) hosts: BTreeSet<Slot>,
    /// The gangs of which some member, reservation or PodGroup has changed.
    pub(crate) gangs: BTreeSet<GangKey>,
    /// NPU pods that were bound without the extender.
    pub(crate) foreign_pods: Vec<Uid>,
    /// Pods with invalid values, which we ignore, each with a description of the problem.
    pub(crate) invalid_pods: Vec<(Uid, String)>,
    /// Bound pods that have failed, each with the chips that it used.
    pub(crate) failed: Vec<(Pod, ChipSet)>,
    /// Pods that kube-scheduler should try again.
    pub(crate) woken: Vec<PodName>,
}

impl Ledger {
    pub(crate) fn new(timeout: Duration, renamed: Vec<String>) -> Self {
        Self {
            timeout,
            renamed,
            ..Self::default()
        }
    }

    pub(crate) fn set_time(&mut self, now: Time) {
        self.now = now;
    }

    pub(crate) fn now(&self) -> Time {
        self.now
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// The time at which a reservation that is made now expires.
    pub(crate) fn deadline(&self) -> Time {
        self.now + self.timeout
    }

    /// Counts changes that may free capacity, so that a plan that failed is retried only after one.
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(crate) fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    pub(crate) fn pods(&self) -> &Pods {
        &self.pods
    }

    pub(crate) fn usage(&self, slot: Slot) -> &Usage {
        &self.usage[slot]
    }

    pub(crate) fn get(&self, uid: &str) -> Option<Entry<'_>> {
        let record = self.pods.get(uid)?;
        let pod = &record.pod;
        let progress = pod.constraints().and_then(|_| self.pending.get(uid));
        let reservation = progress.and_then(|progress| progress.reservation.as_ref());
        let (chips, template) = match reservation {
            Some(reservation) => (reservation.chips, reservation.template),
            None => self.held_by(pod),
        };
        Some(Entry {
            pod,
            record,
            leaving: record.is_leaving(self.now),
            progress,
            chips,
            template,
        })
    }

    fn held_by(&self, pod: &Pod) -> (ChipSet, Option<&'static str>) {
        let held = (pod.wanted > 0).then(|| self.held.get(&pod.name.uid));
        let Holding { grant, by_logic_id } = held.flatten().copied().unwrap_or_default();
        let machine = match &pod.phase {
            Phase::Bound(node) if by_logic_id => {
                (self.nodes.find(node)).and_then(|slot| self.nodes[slot].machine.as_ref())
            }
            _ => None,
        };
        let chips = machine.map_or(grant.chips, |machine| machine.to_physical(grant.chips));
        (chips, grant.template)
    }

    /// The entry of a pod that is known to exist.
    pub(crate) fn entry(&self, uid: &str) -> Entry<'_> {
        self.get(uid).expect("the pod is in the ledger")
    }

    /// The pods that are bound to the host or have a reservation on it. A bound pod whose annotation
    /// lists chips that the host could not have given it is returned with no chips.
    pub(crate) fn occupants(&self, slot: Slot) -> impl Iterator<Item = Entry<'_>> + Clone {
        let host = &self.nodes[slot];
        self.usage[slot].occupants.iter().map(move |uid| {
            let mut entry = self.entry(uid);
            let pod = entry.pod;
            if pod.is_bound() && !host.could_grant(entry.grant(), &pod.resource, pod.wanted) {
                (entry.chips, entry.template) = (ChipSet::EMPTY, None);
            }
            entry
        })
    }

    pub(crate) fn pending(&self) -> impl Iterator<Item = Entry<'_>> {
        self.pending.keys().map(|uid| self.entry(uid))
    }

    pub(crate) fn members(&self, key: &GangKey) -> impl Iterator<Item = Entry<'_>> + use<'_> {
        self.pods.members(key).map(|uid| self.entry(uid))
    }

    /// The host on which the pod is bound, or has a reservation.
    pub(crate) fn slot_of(&self, entry: Entry<'_>) -> Option<Slot> {
        match &entry.pod.phase {
            Phase::Bound(node) => self.nodes.find(node),
            _ => entry.reservation().map(|reservation| reservation.slot),
        }
    }

    /// Explains why a host takes no pods. Call it only if the host's usage has no
    /// [`chips`](Usage::chips).
    pub(crate) fn why_unavailable(&self, slot: Option<Slot>) -> String {
        let Some(slot) = slot.filter(|&slot| self.nodes[slot].machine.is_some()) else {
            return "not managed by ascend-sched: its labels do not match --node-selector".into();
        };
        match &self.usage[slot].fault {
            None => "no report from the Ascend device plugin yet".into(),
            Some(fault) => format!("node {} is out of service: {fault}", self.nodes[slot].name),
        }
    }

    /// The scheduling state of a pending pod, for changing it.
    pub(crate) fn progress(&mut self, uid: &str) -> Option<&mut Progress> {
        self.pending.get_mut(uid)
    }

    /// Records that the host may have gained room, so that waiting pods and gangs are tried again.
    pub(crate) fn note_room(&mut self, slot: Slot) {
        self.epoch += 1;
        self.changes.hosts.insert(slot);
    }

    pub(crate) fn note_invalid(&mut self, uid: &Uid, problem: &str) {
        if self.invalid_pods.insert(uid.clone()) {
            self.changes
                .invalid_pods
                .push((uid.clone(), problem.into()));
        }
    }

    pub(crate) fn touch_gang_of(&mut self, uid: &str) {
        let key = self.pods.get(uid).and_then(|record| record.pod.gang_key());
        self.changes.gangs.extend(key.cloned());
    }

    /// Asks kube-scheduler to retry the pod, if our last `/filter` refused it.
    pub(crate) fn wake(&mut self, uid: &str) {
        if self
            .progress(uid)
            .is_some_and(|progress| std::mem::take(&mut progress.asleep))
        {
            let name = self.entry(uid).pod.name.clone();
            self.changes.woken.push(name);
        }
    }

    /// Asks kube-scheduler to retry a pending pod, even if we have no record of refusing it.
    pub(crate) fn force_wake(&mut self, uid: &str) {
        if let Some(progress) = self.progress(uid) {
            progress.asleep = true;
            self.wake(uid);
        }
    }

    /// Records that the pod's eviction was requested: it counts as leaving, and against its disruption
    /// budgets.
    pub(crate) fn mark_evicting(&mut self, uid: &str) {
        self.pods.mark_evicting(uid, self.deadline());
        self.touch_gang_of(uid);
    }

    /// Protects the pod from eviction for a while, and ends the reservations that waited for it to
    /// leave.
    pub(crate) fn protect(&mut self, uid: &Uid) {
        self.pods.protect(uid, self.deadline());
        self.touch_gang_of(uid);
        let neighbours = self
            .slot_of(self.entry(uid))
            .into_iter()
            .flat_map(|slot| self.occupants(slot));
        let waiting =
            neighbours.filter(|other| other.reservation().is_some_and(|r| r.victims.contains(uid)));
        for other in Vec::from_iter(waiting.map(|other| other.uid().clone())) {
            self.release(&other);
            self.wake(&other);
        }
    }
}
