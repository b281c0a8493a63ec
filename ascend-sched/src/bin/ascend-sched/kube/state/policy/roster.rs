//! The members of a gang, whether the gang is complete, and each member's rank.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use ascend_sched::job::MAX_PODS;
use ascend_sched::{Job, Topology};

use super::context::Context;
use super::ranks::{self, fixed_rank};
use crate::kube::plugin::quote;
use crate::kube::selector::Labels;
use crate::kube::state::ledger::{Entry, Ledger, Stage};
use crate::kube::state::names::{GangKey, Seniority, Uid, first_of, some_of};
use crate::kube::state::pods::{
    GANG_SIZE, Layout, Phase, Plan, PodConstraints, Workload, WorkloadKind, number,
};

/// How long a JobSet may take to create its Jobs. Jobs that are still missing then are assumed to
/// depend on the others.
const JOBS_APPEAR: Duration = Duration::from_secs(5);

/// A gang's members, grouped by their progress. Pods that are leaving do not count, unless they
/// succeeded.
#[derive(Default)]
pub(super) struct GangStatus {
    /// Members that ask for chips and are bound.
    pub(super) bound: Vec<Uid>,
    /// Members that ask for chips and are not bound yet, with or without a reservation.
    pub(super) waiting: Vec<Uid>,
    /// Members that ask for chips and have succeeded in the current run.
    pub(super) done: Vec<Uid>,
    pub(super) chipless: Vec<Uid>,
    /// The latest plan under which a bind was sent.
    pub(super) plan: Option<Arc<Plan>>,
    /// Some member is bound or its bind has been sent, so the gang can no longer be planned from
    /// scratch.
    pub(super) started: bool,
}

/// A complete gang: its members in order of rank, and what the planner needs to place them.
#[derive(Clone)]
pub(super) struct Roster {
    pub(super) key: GangKey,
    /// The members that ask for chips, with their ranks, as [`ranks::assign`] orders them. The
    /// placement core identifies each member by its position in this list.
    pub(super) members: Vec<(usize, Uid)>,
    /// How many of `members` make the gang whole.
    pub(super) size: usize,
    /// How many of `members` must have chips before any member is bound.
    pub(super) quorum: usize,
    pub(super) layout: Layout,
    pub(super) seniority: Seniority,
    pub(super) plan: Option<Arc<Plan>>,
    /// A block that has lost all its members may leave its super-pod.
    pub(super) loose: bool,
}

/// The plan under which a member is bound, or is to be.
pub(super) fn plan_of(entry: Entry<'_>) -> Option<&Arc<Plan>> {
    let rank_and_plan = entry.reservation().and_then(|r| r.rank_and_plan.as_ref());
    rank_and_plan
        .map(|(_, plan)| plan)
        .or(entry.membership().plan.as_ref())
}

impl GangStatus {
    pub(super) fn new(ledger: &Ledger, key: &GangKey) -> Self {
        let mut status = Self::default();
        for entry in ledger.members(key) {
            let succeeded = entry.pod.phase == Phase::Succeeded;
            let list = match entry.stage() {
                _ if entry.leaving && !succeeded => continue,
                _ if entry.pod.wanted == 0 => &mut status.chipless,
                _ if succeeded => &mut status.done,
                _ if entry.pod.is_bound() => &mut status.bound,
                Some(Stage::Bound) => &mut status.bound,
                _ => &mut status.waiting,
            };
            list.push(entry.uid().clone());
        }
        let sent = |entry: &Entry<'_>| entry.stage() == Some(Stage::Binding);
        let binding = status
            .waiting
            .iter()
            .map(|uid| ledger.entry(uid))
            .filter(sent);
        let started = status
            .bound
            .iter()
            .map(|uid| ledger.entry(uid))
            .chain(binding);
        status.started = started.clone().next().is_some();
        let plans = started.filter_map(plan_of);
        status.plan = plans.max_by_key(|plan| (plan.run, plan.revision)).cloned();
        let run = status.plan.as_ref().map(|plan| plan.run);
        let of_this_run = |uid: &Uid| plan_of(ledger.entry(uid)).map(|plan| plan.run) == run;
        status.done.retain(|uid| status.started && of_this_run(uid));
        status
    }

    pub(super) fn with_chips(&self) -> impl Iterator<Item = &Uid> + Clone {
        self.bound.iter().chain(&self.waiting).chain(&self.done)
    }

    /// The value of an annotation on the members that have it. Fails if two members disagree.
    fn agreed<'a>(
        &self,
        ledger: &'a Ledger,
        annotation: &str,
        read: impl Fn(Entry<'a>) -> Option<&'a str>,
    ) -> Result<Option<&'a str>, String> {
        let members = self
            .with_chips()
            .chain(&self.chipless)
            .map(|uid| ledger.entry(uid));
        let mut values =
            members.filter_map(|entry| Some((read(entry)?.trim(), &entry.pod.name.name)));
        let Some((first, one)) = values.next() else {
            return Ok(None);
        };
        match values.find(|(value, _)| *value != first) {
            None => Ok(Some(first)),
            Some((second, other)) => Err(format!(
                "{annotation} is {} in pod {one} but {} in pod {other}",
                quote(first),
                quote(second)
            )),
        }
    }

    /// The gang's size from an annotation or a PodGroup. This size includes the chipless members.
    fn declared_size(&self, ledger: &Ledger, key: &GangKey) -> Result<Option<usize>, String> {
        let annotated = self.agreed(ledger, GANG_SIZE, |entry| {
            entry.membership().size.as_deref()
        })?;
        let size = match (annotated, ledger.pods().group(key)) {
            (Some(text), _) => number(GANG_SIZE, text, 1..=MAX_PODS),
            (None, Some(group)) => number(
                "its PodGroup's minMember",
                &group.size.max(1).to_string(),
                1..=MAX_PODS,
            ),
            (None, None) => return Ok(None),
        };
        size.map(Some)
    }

    /// How many members with chips make the gang whole.
    pub(super) fn quorum(&self, ledger: &Ledger, key: &GangKey) -> Result<usize, String> {
        let member = self
            .with_chips()
            .next()
            .map(|uid| ledger.entry(uid).membership());
        let workload = member.and_then(|member| member.workload.as_ref());
        let size = match (self.declared_size(ledger, key).transpose(), workload) {
            (Some(size), _) => size,
            (
                None,
                Some(Workload {
                    kind: WorkloadKind::JobSet { jobs },
                    ..
                }),
            ) => {
                return self.job_set_quorum(ledger, key, *jobs);
            }
            (None, _) => match workload.and_then(Workload::size) {
                Some(size) => number("the size of its workload", &size.to_string(), 1..=MAX_PODS),
                None => Err(format!(
                    "its size is unknown: annotate its pods with {GANG_SIZE}, or create its PodGroup"
                )),
            },
        };
        let now = size.map(|size| size.saturating_sub(self.chipless.len()));
        // Once the gang runs, losing a chipless member must not raise the quorum, so the plan's size is
        // the upper limit. The size may still be lowered, for a job that is scaled down.
        match &self.plan {
            Some(plan) => Ok(now.map_or(plan.pods, |now| now.min(plan.pods))),
            None => now,
        }
    }

    fn job_set_quorum(
        &self,
        ledger: &Ledger,
        key: &GangKey,
        expected: usize,
    ) -> Result<usize, String> {
        let (jobs, pods) = ledger.pods().job_sets().counts(key);
        let oldest = self
            .waiting
            .iter()
            .map(|uid| ledger.entry(uid).pod.created)
            .min();
        if jobs < expected && oldest.is_some_and(|created| ledger.now() < created + JOBS_APPEAR) {
            return Err("its JobSet is still making its Jobs".into());
        }
        let pods = if jobs == 0 {
            self.with_chips().count()
        } else {
            pods
        };
        number(
            "the number of NPU pods in its Jobs",
            &pods.to_string(),
            0..=MAX_PODS,
        )
    }

    /// Whether the only member is a LeaderWorkerSet's leader whose workers wait for it to start. The
    /// pod does not show `startupPolicy: LeaderReady`, so that policy is assumed if no worker appears
    /// within the timeout.
    fn leader_goes_first(&self, ledger: &Ledger, key: &GangKey) -> bool {
        let ([uid], false) = (&self.waiting[..], self.started) else {
            return false;
        };
        let entry = ledger.entry(uid);
        let Some(Workload {
            kind: WorkloadKind::LeaderWorkerSet { exclusive, .. },
            order: (_, 0),
        }) = entry.membership().workload
        else {
            return false;
        };
        let lonely = entry.pod.created + ledger.timeout() <= ledger.now()
            && self.declared_size(ledger, key) == Ok(None);
        self.chipless.is_empty() && (exclusive || lonely)
    }

    /// The controllers of the members with chips, where `None` stands for bare pods.
    pub(super) fn controllers<'a>(
        &self,
        ledger: &'a Ledger,
    ) -> BTreeSet<Option<&'a (String, String)>> {
        let members = self.with_chips().map(|uid| ledger.entry(uid).membership());
        members.map(|member| member.controller.as_ref()).collect()
    }

    fn missing(&self, ledger: &Ledger, quorum: usize) -> String {
        let entries = || {
            self.with_chips()
                .chain(&self.chipless)
                .map(|uid| ledger.entry(uid))
        };
        let (present, size) = (entries().count(), quorum + self.chipless.len());
        let rank = |entry: Entry<'_>| fixed_rank(entry).ok()?.or(ranks::index(entry));
        let known: BTreeSet<_> = entries().filter_map(rank).collect();
        let count = format!("only {present} of its {size} members exist");
        if known.len() < self.with_chips().count() {
            let names: BTreeSet<_> = entries().map(|entry| &entry.pod.name.name).collect();
            return format!("{count} ({})", some_of(names));
        }
        let controllers = Vec::from_iter(self.controllers(ledger));
        let absent = (0..size).filter(|rank| !known.contains(rank));
        let absent = absent.map(|rank| match controllers[..] {
            [Some((kind, name))] if kind == "StatefulSet" => {
                format!("rank {rank} (pod {name}-{rank})")
            }
            _ => format!("rank {rank}"),
        });
        format!(
            "{count}; missing: {}",
            first_of(size.saturating_sub(present), absent)
        )
    }
}

impl Roster {
    /// Builds the roster, or returns the reason why the gang cannot be planned.
    pub(super) fn new(
        context: &Context,
        key: &GangKey,
        status: &GangStatus,
    ) -> Result<Self, String> {
        let ledger = &context.ledger;
        let size = status.quorum(ledger, key)?;
        let layout_annotations = |annotation: &str| {
            let own = status.agreed(ledger, annotation, |entry| {
                entry.pod.layout_annotations.get(annotation)
            })?;
            Ok(own.or_else(|| ledger.pods().group(key)?.layout_annotations.get(annotation)))
        };
        let first = status
            .with_chips()
            .next()
            .map(|uid| &ledger.entry(uid).pod.labels);
        let level_labels = &context.settings.level_labels;
        let layout = Layout::new(
            layout_annotations,
            first.unwrap_or(&Labels::default()),
            level_labels,
        )?;
        let members = ranks::assign(status.with_chips().map(|uid| ledger.entry(uid)), size)?;
        let quorum = if status.leader_goes_first(ledger, key) {
            1
        } else {
            size
        };
        if members.len() < quorum {
            return Err(status.missing(ledger, quorum));
        }
        for pod in status.waiting.iter().map(|uid| ledger.entry(uid).pod) {
            let name = &pod.name.name;
            match pod.constraints() {
                Some(constraints) if constraints.gated => {
                    return Err(format!("pod {name} has a scheduling gate"));
                }
                Some(PodConstraints {
                    defect: Some(defect),
                    ..
                }) => {
                    return Err(format!("in pod {name}, {defect}"));
                }
                _ => {}
            }
        }
        let pods = || members.iter().map(|(_, uid)| ledger.entry(uid).pod);
        let priority = pods().map(|pod| pod.priority).min().unwrap_or(0);
        let age = pods()
            .map(|pod| pod.seniority().1)
            .max()
            .unwrap_or_default();
        Ok(Self {
            key: key.clone(),
            size,
            quorum,
            layout,
            seniority: (priority, age),
            plan: status.plan.clone(),
            members,
            loose: false,
        })
    }

    pub(super) fn uid(&self, position: usize) -> &Uid {
        &self.members[position].1
    }

    /// The positions of the members without chips, and how many of them must be placed together.
    pub(super) fn open(&self, ledger: &Ledger) -> (Vec<usize>, usize) {
        let is_open = |entry: Entry<'_>| entry.progress.is_some() && entry.reservation().is_none();
        let positions = 0..self.members.len();
        let open: Vec<_> = positions
            .filter(|&at| is_open(ledger.entry(self.uid(at))))
            .collect();
        let needed = if self.layout.has_groups() {
            open.len()
        } else {
            let with_chips = self.members.len() - open.len();
            self.quorum.saturating_sub(with_chips).max(1)
        };
        (open, needed)
    }

    /// The roster with only the newest member of each rank. `None` if those members do not make a whole
    /// gang.
    pub(super) fn latest(&self) -> Option<Self> {
        let members = Vec::from_iter(BTreeMap::from_iter(self.members.iter().cloned()));
        (members.len() >= self.size.max(1)).then(|| Self {
            members,
            ..self.clone()
        })
    }

    /// The gang as a job for this topology.
    pub(super) fn job(&self, ledger: &Ledger, topology: &Topology) -> ascend_sched::Result<Job> {
        let sizes = self
            .members
            .iter()
            .map(|(_, uid)| ledger.entry(uid).pod.wanted);
        self.layout.job(topology, sizes)
    }
}
