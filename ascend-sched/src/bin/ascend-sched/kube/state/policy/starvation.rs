//! Keeps nodes for a gang that has waited too long, so that small pods cannot starve it.
//!
//! Only as many nodes are kept as the gang needs, and only nodes on which it would fit once the pods
//! that end by themselves have ended. Even those pods may run for weeks, so the nodes are chosen again
//! in rounds, each twice as long as the one before. `--keep-share` limits the share of the nodes, and
//! `--keep-for` the time.

use std::cmp::Reverse;

use super::claims::Review;
use super::context::Context;
use super::host_view::HostView;
use super::plan::{Feasible, Planner};
use super::roster::Roster;
use crate::kube::state::ledger::Entry;
use crate::kube::state::names::{Time, some_of};
use crate::kube::state::nodes::Slot;

/// Updates the nodes that are kept for a gang. Called each time that a complete gang fails to fit.
/// `fits_since` is the time since which the gang would fit if kube-scheduler offered the nodes.
pub(super) fn guard(
    context: &mut Context,
    roster: &Roster,
    batch: &[usize],
    half_bound: bool,
    fits_since: Option<Time>,
) {
    let (key, now, timeout) = (
        &roster.key,
        context.ledger.now(),
        context.settings.gang_timeout,
    );
    let mut review = context.claims.review(key).unwrap_or(Review {
        // A half-bound gang keeps nodes at once, since it would be evicted after the timeout.
        at: if half_bound { now } else { now + timeout },
        ..Review::default()
    });
    if review.until.is_some_and(|until| until <= now) {
        let pause = context.settings.keep_for;
        context.claims.open_up(key, &mut context.ledger);
        let message = format!(
            "{key} has kept nodes for {} s, which is the limit (--keep-for)",
            pause.as_secs()
        );
        context.tell(roster.uid(batch[0]), "NodesNotKept", message);
        review = Review {
            at: now + pause,
            ..Review::default()
        };
    } else if let Some(since) = fits_since {
        // There is room, so something else holds the gang back and idle nodes will not help.
        review.at = review.at.max(now + timeout);
        if since + timeout <= now {
            context.claims.open_up(key, &mut context.ledger);
        }
    } else if review.at <= now {
        choose_again(context, roster, batch, &mut review);
    }
    context.claims.set_review(key, review);
}

fn choose_again(context: &mut Context, roster: &Roster, batch: &[usize], review: &mut Review) {
    let (key, member) = (&roster.key, roster.uid(batch[0]));
    let (now, timeout) = (context.ledger.now(), context.settings.gang_timeout);
    let before = context.claims.open_up(key, &mut context.ledger);
    let slots = soonest_free(context, roster, batch, review.round);
    let limit =
        context.ledger.nodes().managed().count() * usize::from(context.settings.keep_share) / 100;
    review.at = now + timeout;
    if slots.is_empty() {
        return;
    }
    if context
        .claims
        .keep(&slots, key, roster.seniority, limit, &mut context.ledger)
    {
        if slots != before {
            let names = some_of(slots.iter().map(|&slot| &context.ledger.nodes()[slot].name));
            let message = format!(
                "no newer pod gets chips on {names} until {key} has started; priority counts before age"
            );
            context.tell(member, "NodesKeptForGang", message);
        }
        let until = *review.until.get_or_insert(now + context.settings.keep_for);
        review.round = (review.round + 1).min(12);
        review.at = until.min(now + timeout * (1 << review.round));
    } else if !std::mem::replace(&mut review.refused, true) {
        let message = format!(
            "{key} needs {} node(s), and at most {limit} are kept for all gangs (--keep-share)",
            slots.len()
        );
        context.tell(member, "NodesNotKept", message);
    }
}

/// The hosts on which the gang would fit once their NPU pods have ended. Round 0 prefers the emptiest
/// hosts. Later rounds prefer the hosts whose oldest such pod is the newest.
fn soonest_free(context: &Context, roster: &Roster, batch: &[usize], round: u32) -> Vec<Slot> {
    let (planner, ledger) = (
        Planner::new(context, roster, batch, Feasible::Presumed),
        &context.ledger,
    );
    let ends = |Entry { pod, leaving, .. }: Entry<'_>| {
        pod.wanted > 0 && (leaving || !pod.endless) && pod.gang_key() != Some(&roster.key)
    };
    let mut hosts = planner.hosts();
    hosts.sort_by_cached_key(|&slot| {
        let ending = ledger.occupants(slot).filter(|&entry| ends(entry));
        let oldest = ending.map(|entry| entry.pod.created).min();
        (
            oldest.filter(|_| round > 0).map(Reverse),
            ledger.usage(slot).taken.len(),
        )
    });
    let drained = |count: usize| {
        let view = |&slot| HostView::without(ledger, slot, ends);
        hosts[..count].iter().filter_map(view).collect()
    };
    let assignments = planner.plan_with_fewest(hosts.len(), drained);
    let mut slots: Vec<_> = assignments
        .iter()
        .flat_map(|(_, assignments)| assignments)
        .map(|assignment| assignment.slot)
        .collect();
    slots.sort_unstable();
    slots.dedup();
    slots
}
