//! Updates the ledger when nodes and pods are added, changed or deleted.

use std::time::Duration;

use ascend_sched::ChipSet;

use super::{Entry, Holding, Ledger, Stage, Usage};
use crate::kube::naming::ASCEND_950;
use crate::kube::noded::Health;
use crate::kube::objects;
use crate::kube::plugin::{PREDICATE_TIME, Report};
use crate::kube::state::names::{GangKey, Uid};
use crate::kube::state::nodes::{Host, Machine, Slot};
use crate::kube::state::pods::{Group, GroupApi, Phase, Pod};

/// How far the clock of an earlier replica may have been ahead of ours.
const MAX_SKEW: Duration = Duration::from_secs(3600);

impl Ledger {
    /// Decides which chips a bound NPU pod holds. `known` is the pod's entry before this update.
    fn holding(&self, pod: &Pod, known: Option<Entry<'_>>) -> Holding {
        let reserved = |stage| {
            known
                .filter(|e| e.stage() == Some(stage))
                .map(|e| e.grant().into())
        };
        let given = Holding {
            grant: pod.given,
            by_logic_id: pod.resource == ASCEND_950,
        };
        let candidates = [
            self.held.get(&pod.name.uid).copied(),
            reserved(Stage::Bound),
            Some(given),
            reserved(Stage::Binding),
            pod.real.map(Holding::from),
        ];
        let mut candidates = candidates.into_iter().flatten();
        candidates
            .find(|held| !held.grant.chips.is_empty())
            .unwrap_or_default()
    }

    fn find_or_add(&mut self, name: &str) -> Slot {
        let slot = self.nodes.find_or_add(name);
        self.usage.resize_with(self.nodes.len(), Usage::default);
        slot
    }

    /// Sets or clears a host's Node object. Returns the host's slot if the object has changed.
    pub(crate) fn set_machine(&mut self, name: &str, machine: Option<Machine>) -> Option<Slot> {
        let slot = self.find_or_add(name);
        let changed = self.nodes.set_machine(slot, machine);
        self.refresh_if(changed, slot);
        changed.then_some(slot)
    }

    /// Sets or clears the device plugin's report. Returns the host's slot if the unhealthy chips or the
    /// health of the switch have changed.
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

    /// Sets or clears NodeD's report. Returns the host's slot if the report has changed.
    pub(crate) fn set_health(
        &mut self,
        name: &str,
        health: Option<Result<Health, String>>,
    ) -> Option<Slot> {
        let slot = self.find_or_add(name);
        let changed = self.nodes.set_health(slot, health);
        self.refresh_if(changed, slot);
        changed.then_some(slot)
    }

    pub(crate) fn set_quarantine(&mut self, slot: Slot, chips: ChipSet) {
        let changed = self.nodes.set_quarantine(slot, chips);
        self.refresh_if(changed, slot);
    }

    fn refresh_if(&mut self, changed: bool, slot: Slot) {
        if changed || self.is_vacant(slot) {
            self.refresh(slot);
        }
    }

    pub(crate) fn set_group(&mut self, api: GroupApi, key: GangKey, group: Option<Group>) {
        self.changes.gangs.insert(key.clone());
        self.pods.set_group(api, key, group);
    }

    pub(crate) fn set_job(&mut self, key: &str, job: Option<objects::Job>) {
        self.changes
            .gangs
            .extend(self.pods.set_job(key, job, &self.renamed));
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

    /// Records the pod of a kube-scheduler request, which can arrive before the watch reports the pod.
    /// Returns the pod's UID if the pod is still pending.
    pub(crate) fn learn_from_request(
        &mut self,
        pod: objects::Pod,
        scheduler_name: &str,
    ) -> Option<Uid> {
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
        // This check also rejects the huge number with which the device plugin marks a used
        // `predicate-time`.
        let plausible = |&stamp: &u64| Duration::from_nanos(stamp) <= self.now + MAX_SKEW;
        let stamp = stamp.and_then(|text| text.parse().ok()).filter(plausible);
        let pod = Pod::new(object, scheduler_name, &self.renamed);
        let uid = pod.name.uid.clone();
        let known = self.get(&uid);
        if known.is_some_and(|e| *e.pod == pod && e.record.unconfirmed_until.is_none()) {
            return;
        }
        let expected = known.is_some_and(|e| e.pod.is_bound() || e.stage() >= Some(Stage::Binding));
        let regrouped = known.and_then(|entry| entry.pod.gang_key()) != pod.gang_key();
        let old_slot = known.and_then(|entry| self.slot_of(entry));
        let crashed = known.filter(|e| pod.phase == Phase::Over && e.pod.is_bound() && !e.leaving);
        let crashed = crashed.map(Entry::chips_in_use);
        let holds = pod.is_bound() && pod.wanted > 0;
        let holding = holds.then(|| self.holding(&pod, known));
        let old_chips = known
            .filter(|e| e.pod.is_bound())
            .map_or(ChipSet::EMPTY, |e| e.chips);
        let edited = |old: Entry<'_>| {
            old.pod.is_bound() && !old.pod.given.chips.is_empty() && old.pod.given != pod.given
        };
        if let Some(problem) = &pod.ignored {
            self.note_invalid(&uid, problem);
        } else if holds && known.is_some_and(edited) {
            self.note_invalid(
                &uid,
                &format!(
                    "annotation {} was changed after the pod was bound",
                    pod.resource
                ),
            );
        }
        self.held.remove(&uid);
        self.held
            .extend(holding.map(|holding| (uid.clone(), holding)));
        let (chips, _) = self.held_by(&pod);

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
                let foreign = !pod.ours || chips.is_empty() && pod.ignored.is_none();
                if pod.wanted > 0 && foreign && !expected {
                    self.changes.foreign_pods.push(uid.clone());
                }
            }
            Phase::Succeeded | Phase::Over => {}
        }
        let old = self.pods.insert(pod, (!watched).then(|| self.deadline()));
        self.changes.failed.extend(old.zip(crashed));
        self.touch_gang_of(&uid);

        let slot = self.get(&uid).and_then(|entry| self.slot_of(entry));
        if let Some(old) = old_slot {
            self.usage[old].note_release(old_chips - chips, self.now);
            self.usage[old]
                .occupants
                .retain(|occupant| *occupant != uid);
        }
        if self.pods.get(&uid).is_none() {
            self.invalid_pods.remove(&uid);
        }
        if let Some(slot) = slot {
            self.usage[slot].occupants.push(uid.clone());
            self.follow_swap(slot, &uid);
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

    /// Swaps the held chips of two pods if the device plugin gave each pod the other's chips, as it
    /// does when kubelet starts two pods of one size out of order. The annotations of both pods must
    /// show the swap, or one tenant could take over another's chips.
    fn follow_swap(&mut self, slot: Slot, uid: &Uid) {
        let one = self.entry(uid);
        let (held, used) = (one.grant(), one.grant_in_use());
        if held == used || held.chips.len() != used.chips.len() {
            return;
        }
        let partner = self.occupants(slot).find(|other| {
            (other.grant(), other.grant_in_use()) == (used, held)
                && other.pod.resource == one.pod.resource
        });
        if let Some(other) = partner.map(|other| other.uid().clone()) {
            self.held
                .extend([(uid.clone(), used.into()), (other, held.into())]);
        }
    }

    pub(crate) fn forget_pod(&mut self, uid: &str) {
        self.invalid_pods.remove(uid);
        let Some(entry) = self.get(uid) else {
            return;
        };
        let slot = self.slot_of(entry);
        let (chips, _) = self.held_by(entry.pod);
        self.held.remove(uid);
        self.touch_gang_of(uid);
        self.pending.remove(uid);
        self.pods.remove(uid);
        if let Some(slot) = slot {
            self.usage[slot].note_release(chips, self.now);
            self.vacate(slot, uid);
        }
    }
}
