//! Wakes waiting pods. kube-scheduler retries a pod only after changes that it can see, so we ask for a
//! retry after changes that only the extender sees.

use std::cmp::Reverse;

use super::context::Context;
use super::gang::{Gangs, Trigger};
use super::lone::{Jobs, Scorer};
use super::preempt;
use super::roster::GangStatus;
use super::timeout::start_over;
use crate::kube::state::ledger::{Ledger, Stage};
use crate::kube::state::names::GangKey;

/// The limit on lone pods woken in one tick, since one freed chip can suit thousands of pods. The rest
/// are woken in later ticks if the chip is still free.
const WAKES_PER_TICK: usize = 32;

/// Takes over from the previous holder of the Lease, whose refusals and reservations are lost: plans
/// half-bound gangs first, then restores preemptors' reservations and wakes every waiting NPU pod.
pub(crate) fn resume(context: &mut Context, gangs: &mut Gangs) {
    gangs.catch_up(context);
    let half_bound = |key: &&GangKey| {
        let status = GangStatus::new(&context.ledger, key);
        status.started && !status.waiting.is_empty()
    };
    let keys: Vec<_> = gangs.keys().filter(half_bound).cloned().collect();
    keys.iter()
        .for_each(|key| gangs.advance(context, key, Trigger::Tick));

    let mut waiting: Vec<_> = (context.ledger.pending().map(|entry| entry.pod))
        .filter(|pod| pod.ours && pod.wanted > 0)
        .map(|pod| (Reverse(pod.seniority()), pod.name.uid.clone()))
        .collect();
    waiting.sort();
    for (_, uid) in waiting {
        preempt::resume(context, &uid);
        context.ledger.force_wake(&uid);
    }
}

pub(crate) fn expire(ledger: &mut Ledger) {
    let (mut expired, mut unconfirmed) = (Vec::new(), Vec::new());
    for entry in ledger.pending() {
        let uid = entry.uid();
        match (entry.reservation(), entry.record.unconfirmed_until) {
            (Some(r), _) if r.stage < Stage::Binding && r.until <= ledger.now() => {
                expired.push(uid.clone());
            }
            (None, Some(until)) if until <= ledger.now() => unconfirmed.push(uid.clone()),
            _ => {}
        }
    }
    for uid in unconfirmed {
        // If the pod does exist, waking it makes kube-scheduler send it again.
        ledger.wake(&uid);
        ledger.forget_pod(&uid);
    }
    for uid in expired {
        if ledger.entry(&uid).reservation().is_none() {
            continue;
        }
        match ledger.entry(&uid).pod.gang_key().cloned() {
            Some(key) => start_over(ledger, &key),
            None => {
                ledger.release(&uid);
                ledger.force_wake(&uid);
            }
        }
    }
}

/// Wakes the lone pods that would fit a host that has changed.
pub(crate) fn those_that_fit(context: &mut Context) {
    let ledger = &context.ledger;
    let hosts: Vec<_> = ledger
        .changes
        .hosts
        .iter()
        .copied()
        .filter(|&slot| {
            let cuts = ledger.nodes()[slot].chip_kind().is_some();
            let node = ledger.usage(slot).chips.as_ref();
            node.is_some_and(|node| cuts || !node.free().is_empty())
        })
        .collect();
    let mut sleepers: Vec<_> = ledger
        .pending()
        .take_while(|_| !hosts.is_empty())
        .filter(|entry| entry.progress.is_some_and(|p| p.asleep))
        .filter(|entry| entry.reservation().is_none() && entry.pod.gang.is_none())
        .map(|entry| entry.pod)
        .filter(|pod| {
            pod.ours
                && pod
                    .constraints()
                    .is_some_and(|constraints| constraints.defect.is_none())
        })
        .collect();
    sleepers.sort_by_key(|pod| Reverse(pod.seniority()));
    let fitting = sleepers.into_iter().filter(|pod| {
        let jobs = Jobs::new(context, pod);
        let scorer = Scorer::new(context, pod, &jobs);
        hosts.iter().any(|&slot| scorer.score(slot).is_some())
    });
    let woken: Vec<_> = fitting
        .take(WAKES_PER_TICK)
        .map(|pod| pod.name.uid.clone())
        .collect();
    if woken.len() < WAKES_PER_TICK {
        context.ledger.changes.hosts.clear();
    }
    woken.iter().for_each(|uid| context.ledger.wake(uid));
}
