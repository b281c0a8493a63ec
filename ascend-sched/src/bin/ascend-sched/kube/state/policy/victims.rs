//! Which pods must leave a node so that others get valid chip sets on it.

use std::cmp::Reverse;

use ascend_sched::ChipSet;
use ascend_sched::schedule::Fit;

use super::board::Board;
use super::ground::Ground;
use crate::kube::state::ledger::Entry;
use crate::kube::state::names::Uid;
use crate::kube::state::nodes::Slot;
use crate::kube::state::pods::{MAX_GRACE, Pod};

/// Who wants room on one host.
pub(super) struct Demand<'a> {
    pub(super) guests: Vec<(&'a Pod, &'a Fit<'a>)>,
    /// Victims must have a lower one.
    pub(super) priority: i32,
    /// Victims whatever their chips.
    pub(super) forced: &'a [Uid],
    /// The victims on other hosts, who draw on the same budgets.
    pub(super) elsewhere: &'a [Uid],
}

/// The highest priority among the victims, how many are in gangs, how many there are, and their
/// chips. Pods that are leaving anyway cost nothing.
pub(super) type Cost = (Option<i32>, usize, usize, u32);

pub(super) struct Eviction {
    pub(super) cost: Cost,
    /// Those that are leaving anyway are among them.
    pub(super) victims: Vec<Uid>,
    /// For each guest.
    pub(super) chips: Vec<ChipSet>,
}

/// Whether the pod will make way, by itself or by eviction.
pub(super) fn can_go(board: &Board, entry: Entry<'_>, priority: i32) -> bool {
    let (pod, now) = (entry.pod, board.ledger.now());
    pod.is_bound()
        && match pod.leaves {
            // One that is long overdue is stuck, and deleting it again will not help. One
            // with a very long grace period must not keep a preemptor from other nodes.
            Some(due) => now < due + board.settings.gang_timeout && due <= now + MAX_GRACE,
            None if entry.leaving => true,
            None => {
                pod.priority < priority
                    && entry.record.spared_until <= now
                    && board.ledger.pods().within_budgets([pod], now)
            }
        }
}

/// The cheapest way found to make room, in which every victim is needed.
pub(super) fn make_room(board: &Board, slot: Slot, demand: &Demand<'_>) -> Option<Eviction> {
    let ledger = &board.ledger;
    let (mut forced, mut optional) = (Vec::new(), Vec::new());
    for entry in ledger.tenants(slot) {
        let must = demand.forced.contains(&entry.pod.name.uid)
            || demand
                .guests
                .iter()
                .any(|(guest, _)| guest.clashes_with(entry.pod));
        let kin = entry.pod.gang.is_some() && entry.pod.gang_key() == demand.guests[0].0.gang_key();
        let can = can_go(board, entry, if kin { i32::MIN } else { demand.priority });
        match (must, can) {
            (true, true) => forced.push(entry),
            (true, false) => return None,
            (false, true) => optional.push(entry),
            (false, false) => {}
        }
    }
    let listed = |list: &[Entry<'_>], entry: Entry<'_>| list.iter().any(|e| e.uid() == entry.uid());
    let empty = Ground::without(ledger, slot, |e| listed(&forced, e) || listed(&optional, e))?;
    seat_guests(&empty, demand)?;

    // Take all away, then let back in whoever leaves room. Who gets back depends on the order,
    // so try the dearest first, and also each run of chips first.
    optional.sort_by_cached_key(|entry| {
        let (pod, guarded) = (entry.pod, ledger.pods().budgets().guard(entry.pod));
        Reverse((
            !entry.leaving,
            guarded,
            pod.priority,
            pod.gang.is_some(),
            pod.seniority(),
        ))
    });
    let (mut holders, rest): (Vec<Entry<'_>>, Vec<_>) = optional
        .iter()
        .partition(|entry| !entry.chips.is_empty() && !entry.leaving);
    holders.sort_by_key(|entry| entry.chips);
    let rotations = (0..holders.len()).map(|start| {
        let (late, early) = holders.split_at(start);
        [early, late, &rest].concat()
    });
    let evictions = std::iter::once(optional.clone())
        .chain(rotations)
        .filter_map(|order| {
            let (mut victims, mut ground) = (forced.clone(), empty.clone());
            for entry in order {
                let mut fuller = ground.clone();
                fuller.take(entry.chips, &entry.pod.requests)?;
                match seat_guests(&fuller, demand) {
                    Some(_) => ground = fuller,
                    None => victims.push(entry),
                }
            }
            let evicted: Vec<_> = victims
                .iter()
                .filter(|e| !e.leaving)
                .map(|e| e.pod)
                .collect();
            let elsewhere = demand.elsewhere.iter().map(|uid| ledger.entry(uid));
            let elsewhere = elsewhere.filter(|e| !e.leaving).map(|e| e.pod);
            let all = evicted.iter().copied().chain(elsewhere);
            ledger
                .pods()
                .within_budgets(all, ledger.now())
                .then_some(())?;
            Some(Eviction {
                cost: (
                    evicted.iter().map(|pod| pod.priority).max(),
                    evicted.iter().filter(|pod| pod.gang.is_some()).count(),
                    evicted.len(),
                    evicted.iter().map(|pod| pod.wanted.min(u64::BITS)).sum(),
                ),
                victims: victims.iter().map(|e| e.pod.name.uid.clone()).collect(),
                chips: seat_guests(&ground, demand)?,
            })
        });
    evictions.min_by_key(|eviction| eviction.cost)
}

/// Each guest's chips, if all fit.
fn seat_guests(ground: &Ground<'_>, demand: &Demand<'_>) -> Option<Vec<ChipSet>> {
    let mut ground = ground.clone();
    let seat = |(pod, fit): &(&Pod, &Fit<'_>)| {
        let chips = fit.pick(&ground.node).ok();
        let chips = chips.filter(|_| ground.room.lacks(&pod.requests).is_none())?;
        ground.take(chips, &pod.requests)?;
        Some(chips)
    };
    demand.guests.iter().map(seat).collect()
}
