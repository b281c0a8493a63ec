//! The choice of a slice, or of whole chips, for a pod that asks for AI cores.

use std::cmp::Reverse;

use ascend_sched::schedule::Score;
use ascend_sched::{ChipSet, Job, Node};

use super::context::Context;
use crate::kube::naming::{CORES, Grant};
use crate::kube::state::ledger::Ledger;
use crate::kube::state::nodes::Slot;
use crate::kube::state::pods::{GANG_SIZE, Pod, Workload};
use crate::kube::vnpu::Chip;

/// How well a host suits a pod that asks for AI cores. Greater is better, and earlier fields count
/// more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SliceScore {
    /// The pod gets the template that it asks for, and not one with fewer AI CPUs.
    as_asked: bool,
    /// The free cores of the chosen chip, if the chip already has slices. Fewer is better.
    fills: Option<Reverse<u32>>,
    /// If the pod takes uncut chips: the size of the node and the score of those chips, as for any pod.
    takes: Option<(Reverse<u32>, Score)>,
}

/// Chooses the slice or the whole chips that the pod would get on a host in service, and scores the
/// choice.
pub(super) fn choose(
    context: &Context,
    pod: &Pod,
    slot: Slot,
    node: &Node,
) -> Result<(Grant, SliceScore), String> {
    let kind = context.ledger.nodes()[slot].chip_kind();
    let kind = kind.ok_or_else(|| format!("it offers no {CORES}"))?;
    let whole = |count, template, as_asked| {
        let job = Job::builder(node.topology()).pod(count).build();
        let job = job.map_err(|error| error.to_string())?;
        let fit = context
            .settings
            .scheduler
            .fit(&job, 0)
            .map_err(|error| error.to_string())?;
        let both = fit
            .pick(node)
            .and_then(|chips| Ok((chips, fit.check(node)?)));
        let (chips, score) = both.map_err(|refusal| refusal.to_string())?;
        let takes = Some((Reverse(node.topology().chips()), score));
        Ok::<_, String>((
            Grant { chips, template },
            SliceScore {
                as_asked,
                fills: None,
                takes,
            },
        ))
    };
    if pod.wanted.is_multiple_of(kind.cores) {
        return whole(pod.wanted / kind.cores, None, true);
    }

    let (cut, mut reason) = (context.ledger.cut_chips(slot, None), String::new());
    for (turn, template) in kind
        .choices(pod.wanted, &pod.labels)?
        .into_iter()
        .enumerate()
    {
        let (as_asked, name) = (turn == 0, template.name);
        let fitting = cut
            .iter()
            .filter(|(_, chip)| chip.lacks(template).is_none());
        if let Some((free, id)) = fitting.map(|(id, chip)| (chip.free_cores(), id)).min() {
            let grant = Grant {
                chips: ChipSet::from_bits(1 << id),
                template: Some(name),
            };
            return Ok((
                grant,
                SliceScore {
                    as_asked,
                    fills: Some(Reverse(free)),
                    takes: None,
                },
            ));
        }
        if let Some(what) = Chip::new(kind).lacks(template) {
            return Err(format!("even a whole chip lacks the {what} for a {name}"));
        }
        let refusal = match whole(1, Some(name), as_asked) {
            Ok(found) => return Ok(found),
            Err(refusal) => refusal,
        };
        let roomiest = cut.values().max_by_key(|chip| chip.free_cores());
        reason = match roomiest.and_then(|chip| chip.lacks(template)) {
            Some(what) => format!(
                "no chip is free to be cut, and the emptiest cut one lacks the {what} for a {name}"
            ),
            None => refusal,
        };
    }
    Err(reason)
}

/// Refuses a pod that asks for AI cores and names a gang of several pods, since such pods are placed
/// one by one.
pub(super) fn check_alone(ledger: &Ledger, pod: &Pod) -> Result<(), String> {
    let Some(member) = pod
        .constraints()
        .and_then(|constraints| constraints.unserved_gang.as_ref())
    else {
        return Ok(());
    };
    let is_alone = match (&member.size, ledger.pods().group(&member.key)) {
        (Some(size), _) => size.trim() == "1",
        (None, Some(group)) => group.size <= 1,
        (None, None) => member.workload.as_ref().and_then(Workload::size) == Some(1),
    };
    is_alone.then_some(()).ok_or_else(|| {
        format!(
            "the pod is in {}, and pods that ask for {CORES} can only be placed one by one: set its {GANG_SIZE} to 1",
            member.key
        )
    })
}
