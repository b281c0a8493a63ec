//! The `upstream` strategy: the scores and chips of ascend-for-volcano. A topology that 6.0.0 had
//! keeps the formula of that release.

use super::fit::Request;
use crate::topology::{Formula, Shape, from_fullest_groups};
use crate::{ChipSet, Topology};

/// What each healthy chip of the node adds to its score.
pub(super) fn health_weight(topology: &Topology) -> i64 {
    match topology.formula() {
        Formula::Card910 | Formula::Ring | Formula::TwoRings => 32,
        Formula::Card910B | Formula::Flat | Formula::Grouped => topology.chips().into(),
        Formula::Base => 100,
        Formula::Constant
        | Formula::FewestIdle
        | Formula::DiePairs
        | Formula::Meshes
        | Formula::DuoChips
        | Formula::DuoWholeCards
        | Formula::DuoOneCard => 0,
    }
}

/// Returns the node's score without its health term, and the chosen chips.
pub(super) fn evaluate(request: Request<'_>, usable: ChipSet) -> Option<(i64, ChipSet)> {
    let Request {
        topology,
        size,
        shape,
        groups,
        ..
    } = request;
    let formula = topology.formula();

    let spread = groups.len() as u32;
    let penalty = |chips: &ChipSet| match shape {
        Shape::OneGroup => {
            let group = groups.iter().find(|group| chips.is_subset(**group));
            group_penalty(
                formula,
                group.map_or(0, |&group| (group & usable).len() - size),
            )
        }
        Shape::Balanced | Shape::Mirrored => shape.capacity(groups, usable, spread) - size / spread,
        Shape::Any | Shape::WholeGroups => group_penalty(formula, usable.len() - size),
        Shape::Compact => {
            let touched = groups.iter().filter(|&&group| !(group & *chips).is_empty());
            touched.map(|&group| (group & usable).len()).sum::<u32>() - size
        }
    };
    let chips = request
        .candidates(usable, ChipSet::EMPTY)
        .min_by_key(penalty)?;

    let penalty = i64::from(penalty(&chips));
    let all = i64::from(topology.chips());
    let taken = all - i64::from(usable.len());
    let (free, spare) = (i64::from(usable.len()), i64::from(usable.len() - size));
    let score = match formula {
        Formula::Card910 | Formula::Ring => -8 * penalty,
        Formula::TwoRings => taken - 8 * penalty,
        // Huawei scores chip 0 as a group of its own, and all higher ids as another.
        Formula::Card910B if usable.contains(0) => taken,
        Formula::Card910B | Formula::Grouped => taken - all * penalty,
        Formula::Constant => 0,
        Formula::Flat => -all * penalty,
        Formula::FewestIdle => taken,
        Formula::Base => -free,
        // Huawei's formula assumes 16 chips, even on nodes of 8.
        Formula::DiePairs if size == 1 => 16 * (32 - spare - 16 * penalty),
        Formula::DiePairs => 16 * (32 - spare),
        Formula::Meshes if shape == Shape::Any => all * (all - spare),
        Formula::Meshes => {
            let roomy = groups
                .iter()
                .filter(|&&mesh| (mesh & usable).len() >= size.min(4));
            let spare_meshes = roomy.count() as i64 - i64::from(size.div_ceil(4));
            let weight = if all == 8 { 16 } else { 64 };
            weight * (weight - all * spare_meshes - spare)
        }
        Formula::DuoChips => return Some((0, from_fullest_groups(groups, usable, size))),
        // Huawei's tables end at 8 free chips, and all nodes with more score alike.
        Formula::DuoWholeCards if free > 8 => 0,
        Formula::DuoWholeCards if penalty == 0 && (free, size % 2) != (8, 1) => 8 * (15 - spare),
        Formula::DuoWholeCards => 8 * (7 - spare / 2),
        Formula::DuoOneCard => 8 * (2 - penalty),
    };
    Some((score, chips))
}

/// The cost of leaving this many chips free in a group.
fn group_penalty(formula: Formula, left: u32) -> u32 {
    match (formula, left) {
        // In a ring of four, a pair left over is worth more than a single chip.
        (Formula::Ring | Formula::TwoRings, 1) => 2,
        (Formula::Ring | Formula::TwoRings, 2) => 1,
        _ => left,
    }
}
