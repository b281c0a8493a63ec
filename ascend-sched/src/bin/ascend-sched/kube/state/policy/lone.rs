//! The choice of a node for a pod that is in no gang.

use std::cmp::Reverse;

use ascend_sched::schedule::{Fit, Refusal, Score};
use ascend_sched::{ChipSet, Job, Node};

use super::board::Board;
use crate::kube::state::ledger::Usage;
use crate::kube::state::nodes::Slot;
use crate::kube::state::pods::{Pod, parse_sp_block};

/// A lone pod as a job for each topology in the cluster, or why it is not a valid one.
pub(super) struct Jobs(Vec<Result<Job, String>>);

impl Jobs {
    pub(super) fn new(board: &Board, pod: &Pod) -> Self {
        let job = |topology| {
            let mut job = Job::builder(topology).pod(pod.wanted);
            if let Some(chips) = parse_sp_block(pod.sp_block.as_deref())? {
                job = job.sp_block(chips);
            }
            job.build().map_err(|error| error.to_string())
        };
        Self(board.ledger.nodes().topologies().iter().map(job).collect())
    }
}

/// Judges hosts for a lone pod.
pub(super) struct Judge<'a> {
    board: &'a Board,
    pod: &'a Pod,
    fits: Vec<Result<Fit<'a>, String>>,
}

/// How well a node suits a pod. The greater is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Merit {
    /// The node is not sub-healthy.
    pub(super) sound: bool,
    /// The pod tolerates its soft taints.
    welcome: bool,
    /// Scores of different topologies cannot be compared, so smaller nodes come first and leave the
    /// large ones whole.
    size: Reverse<(u32, usize)>,
    score: Score,
}

impl<'a> Judge<'a> {
    pub(super) fn new(board: &'a Board, pod: &'a Pod, jobs: &'a Jobs) -> Self {
        let scheduler = &board.settings.scheduler;
        let fit = |job: &'a Result<Job, String>| {
            scheduler.fit(job.as_ref()?, 0).map_err(|e| e.to_string())
        };
        let fits = jobs.0.iter().map(fit).collect();
        Self { board, pod, fits }
    }

    fn kind(&self, node: &Node) -> usize {
        self.board.ledger.nodes().kind_of(node.topology())
    }

    pub(super) fn fit(&self, node: &Node) -> Option<&Fit<'a>> {
        self.fits[self.kind(node)].as_ref().ok()
    }

    /// What kube-scheduler cannot have checked, because it knows nothing of reservations.
    fn shortage(&self, usage: &Usage) -> Option<&'a str> {
        let checked = usage.promised.then(|| usage.room.lacks(&self.pod.requests));
        checked.flatten()
    }

    pub(super) fn merit(&self, slot: Slot) -> Option<Merit> {
        let Board { ledger, claims, .. } = self.board;
        let (host, usage) = (&ledger.nodes()[slot], ledger.usage(slot));
        let (node, machine) = (usage.chips.as_ref()?, host.machine.as_ref()?);
        let score = self.fit(node)?.score(node)?;
        let welcome = self.pod.ask()?.rules.tolerate(machine, true);
        let open = self.pod.may_use(host)
            && claims.closed_by(slot, None, self.pod.seniority()).is_none()
            && self.shortage(usage).is_none();
        let size = Reverse((node.topology().chips(), self.kind(node)));
        open.then_some(Merit {
            sound: !host.is_sub_healthy(),
            welcome,
            size,
            score,
        })
    }

    pub(super) fn pick(&self, slot: Slot) -> Result<ChipSet, String> {
        let Board { ledger, claims, .. } = self.board;
        let usage = ledger.usage(slot);
        let node = usage
            .chips
            .as_ref()
            .ok_or_else(|| ledger.absence(Some(slot)))?;
        let fit = self.fits[self.kind(node)].as_ref()?;
        let host = &ledger.nodes()[slot];
        if let Some((ask, machine)) = self.pod.ask().zip(host.machine.as_ref())
            && let Some(objection) = ask.rules.objection(&host.name, machine)
        {
            return Err(objection.into());
        }
        if let Some(gang) = claims.closed_by(slot, None, self.pod.seniority()) {
            return Err(format!("kept for {gang}, which has waited longer"));
        }
        let chips = fit.pick(node).map_err(|refusal| {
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
        })?;
        match self.shortage(usage) {
            Some(resource) => Err(format!("its {resource} is reserved for other pods")),
            None => Ok(chips),
        }
    }
}
