//! Keeps nodes for a gang that has waited too long, so that small pods cannot starve it.
//!
//! Only as many nodes are kept as the gang needs. Some of their pods may never end, so the choice
//! is made again now and then; each round lasts twice as long as the one before, so that pods
//! which do end get the time for it.

use std::cmp::Reverse;

use super::board::Board;
use super::claims::Review;
use super::ground::Ground;
use super::plan::{Feasible, Planner};
use super::roster::Roster;
use crate::kube::state::names::{Time, some_of};
use crate::kube::state::nodes::Slot;
use crate::kube::state::pods::Pod;

/// Called each time that a complete gang fails to fit. `hopeful_since` is since when it would fit
/// if kube-scheduler offered the nodes.
pub(super) fn guard(
    board: &mut Board,
    roster: &Roster,
    batch: &[usize],
    half_bound: bool,
    hopeful_since: Option<Time>,
) {
    let (key, now, timeout) = (&roster.key, board.ledger.now(), board.settings.gang_timeout);
    let mut review = board.claims.review(key).unwrap_or(Review {
        // A half-bound gang would be evicted by then.
        at: if half_bound { now } else { now + timeout },
        round: 0,
    });
    if let Some(since) = hopeful_since {
        // There is room, so something else holds the gang back and idle nodes will not help.
        review.at = review.at.max(now + timeout);
        if since + timeout <= now {
            board.claims.open_up(key, &mut board.ledger);
        }
    } else if review.at <= now {
        let before = board.claims.open_up(key, &mut board.ledger);
        let slots = soonest_free(board, roster, batch, review.round);
        for &slot in &slots {
            board
                .claims
                .keep(slot, key, roster.seniority, &board.ledger);
        }
        if !slots.is_empty() && slots != before {
            let names = some_of(slots.iter().map(|&slot| &board.ledger.nodes()[slot].name));
            let message = format!("no newer pod gets chips on {names} until {key} has started");
            board.tell(roster.uid(batch[0]), "NodesKeptForGang", message);
        }
        review.round = (review.round + u32::from(!slots.is_empty())).min(12);
        review.at = now + timeout * (1 << if slots.is_empty() { 0 } else { review.round });
    }
    board.claims.set_review(key, review);
}

/// Hosts on which the gang would fit once their NPU pods have ended: at first those that are
/// nearest to empty, and later those whose pods have changed most lately.
fn soonest_free(board: &Board, roster: &Roster, batch: &[usize], round: u32) -> Vec<Slot> {
    let (planner, ledger) = (
        Planner::new(board, roster, batch, Feasible::Presumed),
        &board.ledger,
    );
    let blocks = |pod: &Pod| pod.wanted > 0 && pod.gang_key() != Some(&roster.key);
    let mut hosts = planner.hosts();
    hosts.sort_by_cached_key(|&slot| {
        let pods = ledger.tenants(slot).map(|entry| entry.pod);
        let oldest = pods.filter(|pod| blocks(pod)).map(|pod| pod.created).min();
        (
            oldest.filter(|_| round > 0).map(Reverse),
            ledger.usage(slot).taken.len(),
        )
    });
    let drained = |count: usize| {
        let ground = |&slot| Ground::without(ledger, slot, |entry| blocks(entry.pod));
        hosts[..count].iter().filter_map(ground).collect()
    };
    let spots = planner.plan_with_fewest(hosts.len(), drained);
    let mut slots: Vec<_> = spots.iter().flatten().map(|spot| spot.slot).collect();
    slots.sort_unstable();
    slots.dedup();
    slots
}
