//! kube-scheduler tries a pod again only on changes that it can see. This asks it to on the rest.

use std::cmp::Reverse;

use super::board::Board;
use super::gang::{Gangs, Trigger};
use super::lone::{Jobs, Judge};
use super::preempt;
use super::roster::Roll;
use super::timeout::start_over;
use crate::kube::state::ledger::{Ledger, Stage};
use crate::kube::state::names::GangKey;

/// One freed chip can suit thousands of pods. The rest are woken in later ticks if it is still free.
const WAKES_PER_TICK: usize = 32;

/// Picks up after whoever ran before us, whose refusals and reservations are lost.
pub(crate) fn resume(board: &mut Board, gangs: &mut Gangs) {
    gangs.catch_up(board);
    let half_bound = |key: &&GangKey| {
        let roll = Roll::new(&board.ledger, key);
        roll.started && !roll.waiting.is_empty()
    };
    let keys: Vec<_> = gangs.keys().filter(half_bound).cloned().collect();
    keys.iter()
        .for_each(|key| gangs.advance(board, key, Trigger::Tick));

    let mut waiting: Vec<_> = (board.ledger.pending().map(|entry| entry.pod))
        .filter(|pod| pod.ours && pod.wanted > 0)
        .map(|pod| (Reverse(pod.seniority()), pod.name.uid.clone()))
        .collect();
    waiting.sort();
    for (_, uid) in waiting {
        preempt::resume(board, &uid);
        board.ledger.rouse(&uid);
    }
}

pub(crate) fn expire(ledger: &mut Ledger) {
    let (mut expired, mut phantoms) = (Vec::new(), Vec::new());
    for entry in ledger.pending() {
        let uid = entry.uid();
        match (entry.reservation(), entry.record.unconfirmed_until) {
            (Some(r), _) if r.stage < Stage::Binding && r.until <= ledger.now() => {
                expired.push(uid.clone());
            }
            (None, Some(until)) if until <= ledger.now() => phantoms.push(uid.clone()),
            _ => {}
        }
    }
    for uid in phantoms {
        // Should it exist after all, kube-scheduler will bring it again.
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
                ledger.rouse(&uid);
            }
        }
    }
}

/// Wakes the lone pods that would fit a host that has changed.
pub(crate) fn those_that_fit(board: &mut Board) {
    let ledger = &board.ledger;
    let hosts: Vec<_> = ledger
        .news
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
        .filter(|pod| pod.ours && pod.ask().is_some_and(|ask| ask.defect.is_none()))
        .collect();
    sleepers.sort_by_key(|pod| Reverse(pod.seniority()));
    let fitting = sleepers.into_iter().filter(|pod| {
        let jobs = Jobs::new(board, pod);
        let judge = Judge::new(board, pod, &jobs);
        hosts.iter().any(|&slot| judge.merit(slot).is_some())
    });
    let woken: Vec<_> = fitting
        .take(WAKES_PER_TICK)
        .map(|pod| pod.name.uid.clone())
        .collect();
    if woken.len() < WAKES_PER_TICK {
        board.ledger.news.hosts.clear();
    }
    woken.iter().for_each(|uid| board.ledger.wake(uid));
}
