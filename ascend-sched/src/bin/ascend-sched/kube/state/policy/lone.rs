//! The choice of a node for a *lone* pod: a pod that is in no gang.

use std::cmp::Reverse;

use ascend_sched::schedule::{Fit, Refusal, Score};
use ascend_sched::{ChipSet, Job, Node};

use super::context::Context;
use super::slices::{self, SliceScore};
use crate::kube::naming::Grant;
use crate::kube::state::ledger::Usage;
use crate::kube::state::nodes::Slot;
use crate::kube::state::pods::{Layout, Pod};

/// A lone pod as a one-pod job for each topology in the cluster, or the reason why that job is invalid.
pub(super) struct Jobs(Vec<Result<Job, String>>);

impl Jobs {
    pub(super) fn new(context: &Context, pod: &Pod) -> Self {
        let layout_annotations = |key: &str| Ok(pod.layout_annotations.get(key));
        let layout = Layout::new(
            layout_annotations,
            &pod.labels,
            &context.settings.level_labels,
        );
        let job = |topology| match layout.as_ref()? {
            _ if pod.wants_cores() => Err("the pod asks for AI cores".into()),
            layout => (layout.job(topology, [pod.wanted])).map_err(|error| error.to_string()),
        };
        Self(
            context
                .ledger
                .nodes()
                .topologies()
                .iter()
                .map(job)
                .collect(),
        )
    }
}

/// Filters and scores hosts for a lone pod.
pub(super) struct Scorer<'a> {
    context: &'a Context,
    pod: &'a Pod,
    fits: Vec<Result<Fit<'a>, String>>,
}

/// How well a node suits a pod. Greater is better, and earlier fields count more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NodeScore {
    /// The node is not sub-healthy.
    pub(super) sound: bool,
    /// The pod tolerates the node's soft taints.
    tolerated: bool,
    fill: PackingScore,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PackingScore {
    /// Scores of different topologies cannot be compared, so smaller nodes come first and leave the
    /// large ones whole.
    Chips {
        size: Reverse<(u32, usize)>,
        score: Score,
    },
    Cores(SliceScore),
}

impl<'a> Scorer<'a> {
    pub(super) fn new(context: &'a Context, pod: &'a Pod, jobs: &'a Jobs) -> Self {
        let scheduler = &context.settings.scheduler;
        let fit = |job: &'a Result<Job, String>| {
            scheduler.fit(job.as_ref()?, 0).map_err(|e| e.to_string())
        };
        let fits = jobs.0.iter().map(fit).collect();
        Self { context, pod, fits }
    }

    fn kind(&self, node: &Node) -> usize {
        self.context.ledger.nodes().kind_of(node.topology())
    }

    pub(super) fn fit(&self, node: &Node) -> Option<&Fit<'a>> {
        self.fits[self.kind(node)].as_ref().ok()
    }

    /// The resource, if any, that the host lacks for the pod once reservations are counted.
    /// kube-scheduler cannot check this, because it does not know our reservations.
    fn shortage(&self, usage: &Usage) -> Option<&'a str> {
        let checked = usage.promised.then(|| usage.room.lacks(&self.pod.requests));
        checked.flatten()
    }

    pub(super) fn score(&self, slot: Slot) -> Option<NodeScore> {
        let Context { ledger, claims, .. } = self.context;
        let (host, usage) = (&ledger.nodes()[slot], ledger.usage(slot));
        let (node, machine) = (usage.chips.as_ref()?, host.machine.as_ref()?);
        let fill = if self.pod.wants_cores() {
            host.chip_kind()?;
            PackingScore::Cores(slices::choose(self.context, self.pod, slot, node).ok()?.1)
        } else {
            PackingScore::Chips {
                score: self.fit(node)?.score(node)?,
                size: Reverse((node.topology().chips(), self.kind(node))),
            }
        };
        let tolerated = self.pod.constraints()?.rules.tolerate(machine, true);
        let open = self.pod.may_use(host)
            && claims.closed_by(slot, None, self.pod.seniority()).is_none()
            && self.shortage(usage).is_none();
        open.then_some(NodeScore {
            sound: !host.is_sub_healthy(),
            tolerated,
            fill,
        })
    }

    pub(super) fn pick(&self, slot: Slot) -> Result<Grant, String> {
        let Context { ledger, claims, .. } = self.context;
        let usage = ledger.usage(slot);
        let node = usage
            .chips
            .as_ref()
            .ok_or_else(|| ledger.why_unavailable(Some(slot)))?;
        let host = &ledger.nodes()[slot];
        if let Some((constraints, machine)) = self.pod.constraints().zip(host.machine.as_ref())
            && let Some(objection) = constraints.rules.objection(host, machine)
        {
            return Err(objection.into());
        }
        if let Some(gang) = claims.closed_by(slot, None, self.pod.seniority()) {
            return Err(format!(
                "kept for {gang}, which has waited longer or has a higher priority"
            ));
        }
        let grant = if self.pod.wants_cores() {
            slices::choose(self.context, self.pod, slot, node)?.0
        } else {
            self.whole_chips(usage, node)?.into()
        };
        match self.shortage(usage) {
            Some(resource) => Err(format!("its {resource} is reserved for other pods")),
            None => Ok(grant),
        }
    }

    fn whole_chips(&self, usage: &Usage, node: &Node) -> Result<ChipSet, String> {
        let fit = self.fits[self.kind(node)].as_ref()?;
        fit.pick(node).map_err(|refusal| {
            let mut unlisted = node.clone();
            let fits_unlisted =
                unlisted.set_busy(usage.taken).is_ok() && fit.score(&unlisted).is_some();
            match refusal {
                _ if fits_unlisted => "the device plugin does not list enough chips as free, \
                                       though no pod holds them"
                    .into(),
                Refusal::Fragmented { .. } => format!(
                    "{refusal}; kube-scheduler cannot preempt for this, since the count of chips \
                     suffices"
                ),
                Refusal::Busy { .. } if usage.promised => {
                    format!("{refusal}; some are reserved for other pods")
                }
                _ => refusal.to_string(),
            }
        })
    }
}
