//! The pods, the gangs that they name, and the related PodGroups, Jobs and disruption budgets. This
//! part knows nothing of reservations.

mod budgets;
mod constraints;
mod layout;
mod membership;
mod pod;
mod recovery;
mod workload;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::names::{GangKey, Time, Uid};
use crate::kube::objects;
use budgets::Budgets;
pub(crate) use constraints::PodConstraints;
pub(crate) use layout::{Layout, LayoutAnnotations};
pub(crate) use membership::{GANG_SIZE, Membership, PLAN, Plan, number};
pub(crate) use pod::{MAX_GRACE, Phase, Pod};
pub(crate) use recovery::{Eviction, Recovery};
use workload::JobSets;
pub(crate) use workload::{JOBSET_NAME, Workload, WorkloadKind};

/// Whose definition of PodGroup an object follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum GroupApi {
    Volcano,
    Plugins,
}

/// A PodGroup.
pub(crate) struct Group {
    pub(crate) size: i64,
    pub(crate) recovery: Recovery,
    pub(crate) layout_annotations: LayoutAnnotations,
}

impl Group {
    pub(crate) fn new(object: &objects::PodGroup) -> Self {
        Self {
            recovery: Recovery::new(&object.metadata.labels),
            size: object.spec.min_member.as_i64().unwrap_or(0),
            layout_annotations: LayoutAnnotations::new(&object.metadata),
        }
    }
}

/// A pod, and what we know of it beyond its object.
pub(crate) struct Record {
    pub(crate) pod: Pod,
    /// Set while the pod is known only from a kube-scheduler request, and so may already be deleted.
    /// The pod is forgotten after this time, unless the watch reports it or it has a reservation.
    pub(crate) unconfirmed_until: Option<Time>,
    /// We have asked for the pod's eviction, and it counts as leaving until this time.
    evicting_until: Time,
    /// The pod's eviction was refused or cancelled, and it is not chosen as a victim until this time.
    pub(crate) protected_until: Time,
}

impl Record {
    pub(crate) fn is_leaving(&self, now: Time) -> bool {
        self.pod.leaves.is_some() || now < self.evicting_until
    }
}

#[derive(Default)]
pub(crate) struct Pods {
    by_uid: HashMap<Uid, Record>,
    gangs: BTreeMap<GangKey, BTreeSet<Uid>>,
    groups: BTreeMap<(GroupApi, GangKey), Group>,
    job_sets: JobSets,
    budgets: Budgets,
}

impl Pods {
    pub(crate) fn get(&self, uid: &str) -> Option<&Record> {
        self.by_uid.get(uid)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Pod> {
        self.by_uid.values().map(|record| &record.pod)
    }

    /// Adds or updates a pod, and returns its old version. A pod that has ended is kept only if it is a
    /// gang member that succeeded.
    pub(crate) fn insert(&mut self, pod: Pod, unconfirmed_until: Option<Time>) -> Option<Pod> {
        let uid = pod.name.uid.clone();
        let old = self.remove(&uid);
        let (evicting_until, protected_until) = old
            .as_ref()
            .map(|old| (old.evicting_until, old.protected_until))
            .unwrap_or_default();
        let old = old.map(|old| old.pod);
        let counts = unconfirmed_until.is_none() && pod.phase != Phase::Over;
        if let Some(key) = pod.gang_key().filter(|_| counts) {
            self.gangs
                .entry(key.clone())
                .or_default()
                .insert(uid.clone());
        } else if matches!(pod.phase, Phase::Succeeded | Phase::Over) {
            return old;
        }

        self.by_uid.insert(
            uid,
            Record {
                pod,
                unconfirmed_until,
                evicting_until,
                protected_until,
            },
        );
        old
    }

    pub(crate) fn remove(&mut self, uid: &str) -> Option<Record> {
        let record = self.by_uid.remove(uid)?;
        if let Some(key) = record.pod.gang_key()
            && let Some(members) = self.gangs.get_mut(key)
            && members.remove(uid)
            && members.is_empty()
        {
            self.gangs.remove(key);
        }
        Some(record)
    }

    pub(crate) fn members(&self, key: &GangKey) -> impl Iterator<Item = &Uid> + use<'_> {
        self.gangs.get(key).into_iter().flatten()
    }

    pub(crate) fn group(&self, key: &GangKey) -> Option<&Group> {
        let apis = [GroupApi::Volcano, GroupApi::Plugins];
        apis.into_iter()
            .find_map(|api| self.groups.get(&(api, key.clone())))
    }

    /// The pod's settings for recovery from a fault. Its own labels override those of its PodGroup.
    pub(crate) fn recovery(&self, pod: &Pod) -> Recovery {
        let group = pod.gang_key().and_then(|key| self.group(key));
        group.map_or(pod.recovery, |group| pod.recovery.or(group.recovery))
    }

    pub(crate) fn groups(&self, api: GroupApi) -> impl Iterator<Item = &GangKey> {
        let keys = self.groups.keys();
        keys.filter_map(move |(own, key)| (*own == api).then_some(key))
    }

    pub(crate) fn set_group(&mut self, api: GroupApi, key: GangKey, group: Option<Group>) {
        match group {
            Some(group) => self.groups.insert((api, key), group),
            None => self.groups.remove(&(api, key)),
        };
    }

    pub(crate) fn job_sets(&self) -> &JobSets {
        &self.job_sets
    }

    /// Adds, updates or removes a Job of a JobSet. Returns the gangs whose size may have changed.
    pub(crate) fn set_job(
        &mut self,
        key: &str,
        job: Option<objects::Job>,
        renamed: &[String],
    ) -> impl Iterator<Item = GangKey> + use<> {
        self.job_sets.set(key, job, renamed).into_iter().flatten()
    }

    pub(crate) fn budgets(&self) -> &Budgets {
        &self.budgets
    }

    pub(crate) fn set_budget(
        &mut self,
        namespace: &str,
        name: &str,
        budget: Option<objects::Budget>,
    ) {
        let running = |uid: &Uid| self.by_uid.get(uid).is_some_and(|r| r.pod.leaves.is_none());
        match budget {
            Some(budget) => self.budgets.learn(budget, running),
            None => self.budgets.forget(namespace, name),
        }
    }

    /// Whether the disruption budgets let all these pods be evicted.
    pub(crate) fn within_budgets<'a>(
        &'a self,
        pods: impl IntoIterator<Item = &'a Pod>,
        now: Time,
    ) -> bool {
        let gone = |uid: &Uid| self.get(uid).is_none_or(|record| record.is_leaving(now));
        self.budgets.allow(pods, gone)
    }

    /// Counts the pod as leaving until `until`, and counts its eviction against its disruption budgets.
    pub(crate) fn mark_evicting(&mut self, uid: &str, until: Time) {
        if let Some(record) = self.by_uid.get_mut(uid) {
            record.evicting_until = until;
            self.budgets.spend(&record.pod);
        }
    }

    /// Counts the pod as staying, and protects it from eviction until `until`.
    pub(crate) fn protect(&mut self, uid: &str, until: Time) {
        if let Some(record) = self.by_uid.get_mut(uid) {
            (record.evicting_until, record.protected_until) = (Time::ZERO, until);
        }
    }
}
