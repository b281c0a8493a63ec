//! The `upstream` strategy: the scores and chips of ascend-for-volcano 6.0.0.

use super::fit::Request;
use crate::topology::{Formula, Shape};
use crate::{ChipSet, Node};

/// The score and chips of a pod that may choose from `usable`.
pub(super) fn judge(request: Request<'_>, node: &Node, usable: ChipSet) -> Option<(i64, ChipSet)> {
    let topology = node.topology();
    let formula = topology.formula();
    let Request {
        size,
        shape,
        groups,
    } = request;
    let penalty = |chips: &ChipSet| match shape {
        Shape::OneGroup => {
            let group = groups.iter().find(|group| chips.is_subset(**group));
            group_penalty(
                formula,
                size,
                group.map_or(0, |&group| (group & usable).len()),
            )
        }
        Shape::Balanced | Shape::Mirrored => {
            shape.capacity(groups, usable, groups.len() as u32) - size / groups.len() as u32
        }
        Shape::Any | Shape::WholeGroups => group_penalty(formula, size, usable.len()),
    };
    let chips = request.candidates(usable).min_by_key(penalty)?;

    let penalty = i64::from(penalty(&chips));
    let all = i64::from(topology.chips());
    let healthy = i64::from((node.chips() - node.unhealthy()).len());
    let taken = all - i64::from(usable.len());
    let score = match formula {
        Formula::Card910 | Formula::Ring => 8 * (4 * healthy - penalty),
        Formula::TwoRings => 8 * (4 * healthy - penalty) + taken,
        // Huawei scores chip 0 as a group of its own, and all higher ids as another.
        Formula::Card910B => all * (healthy - if usable.contains(0) { 0 } else { penalty }) + taken,
        Formula::Constant => 0,
        Formula::Flat => all * (healthy - penalty),
        Formula::Grouped => all * (healthy - penalty) + taken,
        Formula::FewestIdle => taken,
    };
    Some((score, chips))
}

/// The cost of taking `size` chips where `free` are.
fn group_penalty(formula: Formula, size: u32, free: u32) -> u32 {
    match (formula, free - size) {
        // In a ring of four, a pair left over is worth more than a single chip.
        (Formula::Ring | Formula::TwoRings, 1) => 2,
        (Formula::Ring | Formula::TwoRings, 2) => 1,
        (_, left) => left,
    }
}
