//! Takes in the cluster's objects as they come, change and go.

use std::collections::HashSet;

use ascend_sched::ChipSet;

use super::host::{Host, Machine, Slot};
use super::pod::{GangKey, Phase, Pod, SP_BLOCK, Uid};
use super::reservation::{Entry, Progress, Stage};
use super::{State, Time};
use crate::kube::objects::{self, Meta};
use crate::kube::plugin::{PREDICATE_TIME, REPORT_PREFIX, Report};

/// Whose definition of PodGroup an object follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum GroupApi {
    Volcano,
    Plugins,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Node,
    Pod,
    Report,
    Budget,
    Group(GroupApi),
}

pub(crate) enum Object {
    Node(Box<objects::Node>),
    Pod(Box<objects::Pod>),
    Report(objects::ConfigMap),
    Budget(objects::Budget),
    Group(GroupApi, objects::PodGroup),
}

impl Object {
    pub(crate) fn meta(&self) -> &Meta {
        match self {
            Self::Node(node) => &node.metadata,
            Self::Pod(pod) => &pod.metadata,
            Self::Report(map) => &map.metadata,
            Self::Budget(budget) => &budget.metadata,
            Self::Group(_, group) => &group.metadata,
        }
    }

    /// What tells it from others of its kind.
    pub(crate) fn key(&self) -> String {
        let meta = self.meta();
        match self {
            Self::Pod(_) => meta.uid.clone(),
            Self::Node(_) | Self::Report(_) => meta.name.clone(),
            Self::Budget(_) | Self::Group(..) => format!("{}/{}", meta.namespace, meta.name),
        }
    }
}

/// A PodGroup.
pub(super) struct Group {
    pub(super) size: i64,
    pub(super) sp_block: Option<String>,
}

impl State {
    pub(crate) fn learn(&mut self, object: Object) {
        match object {
            Object::Pod(pod) => self.learn_pod(*pod, true),
            Object::Node(node) => {
                let slot = self.hosts.find_or_add(&node.metadata.name);
                let machine = Machine::new(*node, &self.settings.topologies);
                if let Ok(topology) = &machine.topology
                    && !self.topologies.contains(topology)
                {
                    self.topologies.push(topology.clone());
                }
                self.set_machine(slot, Some(machine));
            }
            Object::Report(map) => {
                if let Some(node) = map.metadata.name.strip_prefix(REPORT_PREFIX) {
                    let slot = self.hosts.find_or_add(node);
                    self.set_report(slot, Some(Report::parse(&map.data)));
                }
            }
            Object::Budget(budget) => self.learn_budget(budget),
            Object::Group(api, objects::PodGroup { metadata, spec }) => {
                let key = gang_key(&metadata.namespace, &metadata.name);
                let sp_block = metadata.annotation(SP_BLOCK).map(String::from);
                let size = spec.min_member;
                self.touch_gang(&key);
                self.groups.insert((api, key), Group { size, sp_block });
            }
        }
    }

    pub(crate) fn forget(&mut self, kind: Kind, key: &str) {
        let (namespace, name) = key.split_once('/').unwrap_or_default();
        match kind {
            Kind::Pod => self.forget_pod(key),
            Kind::Node => {
                if let Some(slot) = self.hosts.find(key) {
                    self.set_machine(slot, None);
                }
            }
            Kind::Report => {
                let node = key.strip_prefix(REPORT_PREFIX);
                if let Some(slot) = node.and_then(|node| self.hosts.find(node)) {
                    self.set_report(slot, None);
                }
            }
            Kind::Budget => self.forget_budget(namespace, name),
            Kind::Group(api) => {
                let key = gang_key(namespace, name);
                self.touch_gang(&key);
                self.groups.remove(&(api, key));
            }
        }
    }

    /// The [`Object::key`] of everything of this kind that we know.
    pub(crate) fn keys(&self, kind: Kind) -> HashSet<String> {
        let hosts = self.hosts.iter().map(|(_, host)| host);
        match kind {
            Kind::Pod => self.pods.keys().map(|uid| uid.to_string()).collect(),
            Kind::Node => (hosts.filter(|host| host.machine.is_some()))
                .map(|host| host.name.to_string())
                .collect(),
            Kind::Report => (hosts.filter(|host| host.report.is_some()))
                .map(|host| format!("{REPORT_PREFIX}{}", host.name))
                .collect(),
            Kind::Budget => (self.budgets.iter())
                .flat_map(|(space, all)| all.keys().map(move |name| format!("{space}/{name}")))
                .collect(),
            Kind::Group(api) => (self.groups.keys().filter(|(own, _)| *own == api))
                .map(|(_, key)| format!("{}/{}", key.namespace, key.name))
                .collect(),
        }
    }

    fn set_machine(&mut self, slot: Slot, machine: Option<Machine>) {
        if self.hosts[slot].machine != machine {
            self.arrivals += u64::from(self.hosts[slot].machine.is_none());
            self.hosts[slot].machine = machine;
            self.review_claim_on(slot);
            self.refresh(slot);
        }
    }

    fn set_report(&mut self, slot: Slot, report: Option<Result<Report, String>>) {
        let health = |host: &Host| host.report().map(|r| (r.unhealthy, r.switch_failed));
        let host = &mut self.hosts[slot];
        if host.report != report {
            let before = health(host);
            host.report = report;
            if health(host) != before {
                self.review_claim_on(slot);
            }
            self.refresh(slot);
        }
    }

    /// Takes in the pod of a request, which can get here ahead of the watch. Returns its UID unless
    /// it needs no node any more.
    pub(super) fn meet(&mut self, pod: objects::Pod) -> Option<Uid> {
        let uid = Uid::from(pod.metadata.uid.as_str());
        let version = pod.metadata.resource_version.clone();
        if !self.pods.contains_key(&uid) && pod.spec.node_name.is_empty() {
            self.learn_pod(pod, false);
        }
        self.progress(&uid)?.version = version;
        Some(uid)
    }

    pub(super) fn progress(&mut self, uid: &str) -> Option<&mut Progress> {
        self.pods.get_mut(uid)?.progress.as_deref_mut()
    }

    fn learn_pod(&mut self, mut object: objects::Pod, watched: bool) {
        let nominated = std::mem::take(&mut object.status.nominated_node_name);
        let stamp = object.metadata.annotation(PREDICATE_TIME);
        // The device plugin marks a used stamp with a number that does not parse as this type.
        let stamp = stamp.and_then(|text| text.parse::<i64>().ok()?.try_into().ok());
        let pod = Pod::new(object, &self.settings.scheduler_name);
        let uid = pod.name.uid.clone();
        let known = self.pods.get(&uid);
        if known.is_some_and(|entry| entry.pod == pod && entry.unconfirmed_until.is_none()) {
            return;
        }

        let expected = known.is_some_and(|e| e.pod.is_bound() || e.stage() >= Some(Stage::Binding));
        let mut entry = Entry {
            unconfirmed_until: (!watched).then(|| self.deadline()),
            doomed_until: known.map_or(Time::ZERO, |entry| entry.doomed_until),
            spared_until: known.map_or(Time::ZERO, |entry| entry.spared_until),
            progress: None,
            pod,
        };
        let gang = entry.pod.gang_key().cloned();
        let gang = gang.filter(|_| watched && entry.pod.phase != Phase::Over);
        let old_gang = known.and_then(|entry| entry.pod.gang_key().cloned());
        let (old_slot, mut old_chips) = (known.and_then(|e| self.slot_of(e)), ChipSet::EMPTY);
        if let Some(old) = self.pods.remove(&uid) {
            old_chips = old.pod.held();
            entry.progress = old.progress;
        }
        let regrouped = old_gang.as_ref() != entry.pod.gang_key();
        self.pending.remove(&uid);
        match &entry.pod.phase {
            Phase::Pending(_) => {
                entry.progress.get_or_insert_default().nominated = nominated;
                self.pending.insert(uid.clone());
            }
            Phase::Bound(node) => {
                entry.progress = None;
                let slot = self.hosts.find_or_add(node);
                self.hosts[slot].stamp = self.hosts[slot].stamp.max(stamp.unwrap_or(0));
                let foreign = !entry.pod.ours || entry.pod.held().is_empty();
                if entry.pod.wanted > 0 && foreign && !expected {
                    self.intruders.push(uid.clone());
                }
            }
            Phase::Succeeded | Phase::Over => entry.progress = None,
        }
        let (slot, chips) = (self.slot_of(&entry), entry.pod.held());
        if gang.is_some() || slot.is_some() || entry.progress.is_some() {
            self.pods.insert(uid.clone(), entry);
        }
        if let Some(key) = &gang {
            self.join_gang(key, &uid);
        }
        if let Some(key) = old_gang.filter(|old| Some(old) != gang.as_ref()) {
            self.leave_gang(&key, &uid);
        }
        if let Some(old) = old_slot {
            self.hosts[old].note_release(old_chips - chips, self.now);
            self.hosts[old].tenants.retain(|tenant| *tenant != uid);
        }
        if let Some(slot) = slot {
            self.hosts[slot].tenants.push(uid.clone());
            self.refresh(slot);
        }
        if let Some(old) = old_slot.filter(|&old| Some(old) != slot) {
            self.refresh(old);
        }
        if regrouped {
            self.release(&uid);
        }
        self.wake(&uid);
    }

    fn forget_pod(&mut self, uid: &str) {
        let Some(entry) = self.pods.remove(uid) else {
            return;
        };
        self.pending.remove(uid);
        if let Some(key) = entry.pod.gang_key() {
            self.leave_gang(key, uid);
        }
        if let Some(slot) = self.slot_of(&entry) {
            self.hosts[slot].note_release(entry.pod.held(), self.now);
            self.vacate(slot, uid);
        }
    }
}

fn gang_key(namespace: &str, name: &str) -> GangKey {
    GangKey {
        namespace: namespace.into(),
        name: name.into(),
    }
}
