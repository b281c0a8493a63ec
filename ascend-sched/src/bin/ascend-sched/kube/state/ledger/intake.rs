//! Takes in nodes and pods as they come, change and go.

use ascend_sched::ChipSet;

use super::{Ledger, Stage, Usage};
use crate::kube::objects;
use crate::kube::plugin::{PREDICATE_TIME, Report};
use crate::kube::state::names::{GangKey, Uid};
use crate::kube::state::nodes::{Host, Machine, Slot};
use crate::kube::state::pods::{Group, GroupApi, Phase, Pod};

impl Ledger {
    fn find_or_add(&mut self, name: &str) -> Slot {
        let slot = self.nodes.find_or_add(name);
        self.usage.resize_with(self.nodes.len(), Usage::default);
        slot
    }

    /// Returns the host's slot if it has changed.
    pub(crate) fn set_machine(&mut self, name: &str, machine: Option<Machine>) -> Option<Slot> {
        let slot = self.find_or_add(name);
        let changed = self.nodes.set_machine(slot, machine);
        self.refresh_if(changed, slot);
        changed.then_some(slot)
    }

    /// Returns the host's slot if its health has changed.
    pub(crate) fn set_report(
        &mut self,
        name: &str,
        report: Option<Result<Report, String>>,
    ) -> Option<Slot> {
        let slot = self.find_or_add(name);
        let health = |host: &Host| host.report().map(|r| (r.unhealthy, r.switch_failed));
        let before = health(&self.nodes[slot]);
        let changed = self.nodes.set_report(slot, report);
        let after = health(&self.nodes[slot]);
        self.refresh_if(changed, slot);
        (before != after).then_some(slot)
    }

    fn refresh_if(&mut self, changed: bool, slot: Slot) {
        if changed || self.is_vacant(slot) {
            self.refresh(slot);
        }
    }

    pub(crate) fn set_group(&mut self, api: GroupApi, key: GangKey, group: Option<Group>) {
        self.news.gangs.insert(key.clone());
        self.pods.set_group(api, key, group);
    }

    pub(crate) fn set_budget(
        &mut self,
        namespace: &str,
        name: &str,
        budget: Option<objects::Budget>,
    ) {
        self.pods.set_budget(namespace, name, budget);
        self.epoch += 1;
    }

    /// Takes in the pod of a request, which can get here ahead of the watch. Returns its UID unless
    /// it needs no node any more.
    pub(crate) fn meet(&mut self, pod: objects::Pod, scheduler_name: &str) -> Option<Uid> {
        let uid = Uid::from(pod.metadata.uid.as_str());
        let version = pod.metadata.resource_version.clone();
        if self.pods.get(&uid).is_none() && pod.spec.node_name.is_empty() {
            self.learn_pod(pod, scheduler_name, false);
        }
        self.progress(&uid)?.version = version;
        Some(uid)
    }

    pub(crate) fn learn_pod(
        &mut self,
        mut object: objects::Pod,
        scheduler_name: &str,
        watched: bool,
    ) {
        let nominated = std::mem::take(&mut object.status.nominated_node_name);
        let stamp = object.metadata.annotation(PREDICATE_TIME);
        // The device plugin marks a used stamp with a number that does not parse as this type.
        let stamp = stamp.and_then(|text| text.parse::<i64>().ok()?.try_into().ok());
        let pod = Pod::new(object, scheduler_name);
        let uid = pod.name.uid.clone();
        let known = self.get(&uid);
        if known.is_some_and(|e| *e.pod == pod && e.record.unconfirmed_until.is_none()) {
            return;
        }
        let expected = known.is_some_and(|e| e.pod.is_bound() || e.stage() >= Some(Stage::Binding));
        let regrouped = known.and_then(|entry| entry.pod.gang_key()) != pod.gang_key();
        let old_slot = known.and_then(|entry| self.slot_of(entry));
        let old_chips = known.map_or(ChipSet::EMPTY, |entry| entry.pod.held());

        self.touch_gang_of(&uid);
        let progress = self.pending.remove(&uid);
        match &pod.phase {
            Phase::Pending(_) => {
                let mut progress = progress.unwrap_or_default();
                progress.nominated = nominated;
                self.pending.insert(uid.clone(), progress);
            }
            Phase::Bound(node) => {
                let slot = self.find_or_add(node);
                let usage = &mut self.usage[slot];
                usage.stamp = usage.stamp.max(stamp.unwrap_or(0));
                let foreign = !pod.ours || pod.held().is_empty();
                if pod.wanted > 0 && foreign && !expected {
                    self.news.intruders.push(uid.clone());
                }
            }
            Phase::Succeeded | Phase::Over => {}
        }
        let chips = pod.held();
        self.pods.insert(pod, (!watched).then(|| self.deadline()));
        self.touch_gang_of(&uid);

        let slot = self.get(&uid).and_then(|entry| self.slot_of(entry));
        if let Some(old) = old_slot {
            self.usage[old].note_release(old_chips - chips, self.now);
            self.usage[old].tenants.retain(|tenant| *tenant != uid);
        }
        if let Some(slot) = slot {
            self.usage[slot].tenants.push(uid.clone());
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

    pub(crate) fn forget_pod(&mut self, uid: &str) {
        let Some(entry) = self.get(uid) else {
            return;
        };
        let (slot, chips) = (self.slot_of(entry), entry.pod.held());
        self.touch_gang_of(uid);
        self.pending.remove(uid);
        self.pods.remove(uid);
        if let Some(slot) = slot {
            self.usage[slot].note_release(chips, self.now);
            self.vacate(slot, uid);
        }
    }
}
