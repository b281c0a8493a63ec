//! Which pods must leave a node so that others get valid chip sets on it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ascend_sched::ChipSet;
use ascend_sched::schedule::Fit;

use super::context::Context;
use super::gang_impact::GangImpact;
use super::host_view::HostView;
use crate::kube::state::ledger::{Entry, Ledger};
use crate::kube::state::names::Uid;
use crate::kube::state::nodes::Slot;
use crate::kube::state::pods::{MAX_GRACE, Pod};

/// A request for room on one host, for one or more preemptors.
pub(super) struct Demand<'a> {
    pub(super) preemptors: Vec<(&'a Pod, &'a Fit<'a>)>,
    /// Victims must have a lower priority than this.
    pub(super) priority: i32,
    /// Pods that must be evicted, whatever chips they hold.
    pub(super) forced: &'a [Uid],
    /// The victims already chosen for other hosts. They add no cost, but count against the disruption
    /// budgets.
    pub(super) elsewhere: &'a BTreeSet<Uid>,
}

/// The cost of an eviction, compared in order: the highest priority among the victims, the number of
/// victims in gangs, the number of victims, and their number of chips. The rest of each broken gang
/// counts too. Pods that are leaving anyway cost nothing.
pub(super) type Cost = (Option<i32>, usize, usize, u32);

pub(super) struct Eviction {
    pub(super) cost: Cost,
    /// The pods that must leave the host, including those that are leaving anyway.
    pub(super) victims: Vec<Uid>,
    /// The other members of the gangs that the victims break.
    pub(super) peers: Vec<Uid>,
    /// The chips of each preemptor, in the order of `Demand::preemptors`.
    pub(super) chips: Vec<ChipSet>,
}

/// Whether the pod is leaving soon, or may be evicted by a preemptor of this priority.
pub(super) fn can_go(context: &Context, entry: Entry<'_>, priority: i32) -> bool {
    let (pod, now) = (entry.pod, context.ledger.now());
    pod.is_bound()
        && match pod.leaves {
            // A pod that is long overdue is stuck, and deleting it again will not help. A pod with a
            // very long grace period must not make a preemptor wait here instead of using other nodes.
            Some(due) => now < due + context.settings.gang_timeout && due <= now + MAX_GRACE,
            None if entry.leaving => true,
            None => {
                pod.priority < priority
                    && entry.record.protected_until <= now
                    && context.ledger.pods().within_budgets([pod], now)
            }
        }
}

/// Finds victims on one host for `demand`. Returns the cheapest set found, in which every victim is
/// needed.
pub(super) fn make_room<'a>(
    context: &'a Context,
    impact: &GangImpact<'a>,
    slot: Slot,
    demand: &Demand<'_>,
) -> Option<Eviction> {
    let ledger = &context.ledger;
    let going = |entry: &Entry<'_>| entry.leaving || demand.elsewhere.contains(entry.uid());
    let (mut forced, mut optional) = (Vec::new(), Vec::new());
    for entry in ledger.occupants(slot) {
        let must = demand.forced.contains(&entry.pod.name.uid)
            || demand
                .preemptors
                .iter()
                .any(|(preemptor, _)| preemptor.clashes_with(entry.pod));
        let peers =
            entry.pod.gang.is_some() && entry.pod.gang_key() == demand.preemptors[0].0.gang_key();
        let can = can_go(
            context,
            entry,
            if peers { i32::MIN } else { demand.priority },
        );
        match (must, can) {
            (true, true) => forced.push(entry),
            (true, false) => return None,
            (false, true) => optional.push(entry),
            (false, false) => {}
        }
    }
    let listed = |list: &[Entry<'_>], entry: Entry<'_>| list.iter().any(|e| e.uid() == entry.uid());
    let empty = HostView::without(ledger, slot, |e| listed(&forced, e) || listed(&optional, e))?;
    fit_preemptors(&empty, demand)?;

    // Remove all possible victims, then put back each one that still leaves room for the preemptors.
    // The result depends on the order. So try the most costly pods first, and also each rotation of the
    // pods in order of chip id.
    optional.sort_by_cached_key(|entry| {
        let (pod, gang) = (entry.pod, impact.fragile(*entry));
        let guarded = ledger.pods().budgets().guard(pod);
        Reverse((
            !going(entry),
            guarded,
            pod.priority,
            gang,
            pod.gang.is_some(),
            pod.seniority(),
        ))
    });
    // Members of one gang stay or go together.
    let together = |a: &Entry<'a>, b: &Entry<'a>| {
        !going(b)
            && impact
                .fragile(*a)
                .is_some_and(|gang| Some(gang) == impact.fragile(*b))
    };
    let units: Vec<_> = optional.chunk_by(together).collect();
    let (mut holders, rest): (Vec<&[Entry<'a>]>, Vec<_>) = units
        .iter()
        .partition(|unit| !unit[0].chips.is_empty() && !going(&unit[0]));
    holders.sort_by_key(|unit| unit[0].chips);
    let rotations = (0..holders.len()).map(|start| {
        let (late, early) = holders.split_at(start);
        [early, late, &rest].concat()
    });
    let evictions = std::iter::once(units).chain(rotations).filter_map(|order| {
        let (mut victims, mut view) = (forced.clone(), empty.clone());
        for unit in order {
            let mut fuller = view.clone();
            unit.iter()
                .try_for_each(|e| fuller.take(e.chips, &e.pod.requests))?;
            match fit_preemptors(&fuller, demand) {
                Some(_) => view = fuller,
                None => victims.extend(unit),
            }
        }
        let evicted: Vec<_> = victims.iter().copied().filter(|e| !going(e)).collect();
        let (cost, peers) = price(ledger, impact, &evicted, demand)?;
        Some(Eviction {
            cost,
            victims: victims.iter().map(|e| e.uid().clone()).collect(),
            peers,
            chips: fit_preemptors(&view, demand)?,
        })
    });
    evictions.min_by_key(|eviction| eviction.cost)
}

/// Returns the cost of evicting these pods, and the other gang members that must then go too. `None` if
/// the disruption budgets do not allow all these evictions.
fn price<'a>(
    ledger: &'a Ledger,
    impact: &GangImpact<'a>,
    evicted: &[Entry<'a>],
    demand: &Demand<'_>,
) -> Option<(Cost, Vec<Uid>)> {
    let elsewhere = demand.elsewhere.iter().map(|uid| ledger.entry(uid));
    let all: Vec<_> = elsewhere
        .filter(|e| !e.leaving)
        .chain(evicted.iter().copied())
        .collect();
    let peers = impact.of(&all, demand.priority);
    let drawn = all.iter().chain(&peers).map(|entry| entry.pod);
    ledger
        .pods()
        .within_budgets(drawn, ledger.now())
        .then_some(())?;
    let pods = || evicted.iter().chain(&peers).map(|entry| entry.pod);
    let cost = (
        pods().map(|pod| pod.priority).max(),
        pods().filter(|pod| pod.gang.is_some()).count(),
        pods().count(),
        pods().map(|pod| pod.wanted.min(u64::BITS)).sum(),
    );
    Some((
        cost,
        peers.iter().map(|entry| entry.uid().clone()).collect(),
    ))
}

/// The chips of each preemptor, if all preemptors fit on the host.
fn fit_preemptors(view: &HostView<'_>, demand: &Demand<'_>) -> Option<Vec<ChipSet>> {
    let mut view = view.clone();
    let seat = |(pod, fit): &(&Pod, &Fit<'_>)| {
        let chips = fit.pick(&view.node).ok();
        let chips = chips.filter(|_| view.room.lacks(&pod.requests).is_none())?;
        view.take(chips, &pod.requests)?;
        Some(chips)
    };
    demand.preemptors.iter().map(seat).collect()
}
