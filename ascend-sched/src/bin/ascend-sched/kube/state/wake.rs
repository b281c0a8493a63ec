//! kube-scheduler tries a pod again only on changes that it can see. This asks it to on the rest.

use std::cmp::Reverse;

use super::filter::Judge;
use super::gang::Trigger;
use super::ledger::Kind;
use super::pod::GangKey;
use super::reservation::Stage;
use super::{Action, State};

/// One freed chip can suit thousands of pods. The rest are woken in later ticks if it is still free.
const WAKES_PER_TICK: usize = 32;

impl State {
    /// Wakes the pod if we were the ones to refuse it.
    pub(super) fn wake(&mut self, uid: &str) {
        if self
            .progress(uid)
            .is_some_and(|progress| std::mem::take(&mut progress.asleep))
        {
            let name = self.pods[uid].pod.name.clone();
            self.actions.push(Action::Wake(name));
        }
    }

    /// Wakes the pod whatever we know of it.
    pub(super) fn rouse(&mut self, uid: &str) {
        if let Some(progress) = self.progress(uid) {
            progress.asleep = true;
            self.wake(uid);
        }
    }

    /// Picks up after whoever ran before us, whose refusals and reservations are lost.
    pub(super) fn resume(&mut self) {
        let half_bound = |key: &&GangKey| {
            let roll = self.roll(key);
            roll.started && !roll.waiting.is_empty()
        };
        let gangs: Vec<_> = self.gangs.keys().filter(half_bound).cloned().collect();
        gangs
            .iter()
            .for_each(|key| self.advance(key, Trigger::Tick));

        let mut waiting: Vec<_> = (self.pending.iter().map(|uid| &self.pods[uid].pod))
            .filter(|pod| pod.ours && pod.wanted > 0)
            .map(|pod| (Reverse(pod.seniority()), pod.name.uid.clone()))
            .collect();
        waiting.sort();
        for (_, uid) in waiting {
            self.resume_preemption(&uid);
            self.rouse(&uid);
        }
    }

    pub(super) fn expire(&mut self) {
        let (mut expired, mut phantoms) = (Vec::new(), Vec::new());
        for uid in &self.pending {
            let entry = &self.pods[uid];
            match (entry.reservation(), entry.unconfirmed_until) {
                (Some(r), _) if r.stage < Stage::Binding && r.until <= self.now => {
                    expired.push(uid.clone());
                }
                (None, Some(until)) if until <= self.now => phantoms.push(uid.clone()),
                _ => {}
            }
        }
        for uid in phantoms {
            // Should it exist after all, kube-scheduler will bring it again.
            self.wake(&uid);
            self.forget(Kind::Pod, &uid);
        }
        for uid in expired {
            if self.pods[&uid].reservation().is_none() {
                continue;
            }
            match self.pods[&uid].pod.gang_key().cloned() {
                Some(key) => self.start_over(&key),
                None => {
                    self.release(&uid);
                    self.rouse(&uid);
                }
            }
        }
    }

    /// Wakes the lone pods that would fit a host that has changed.
    pub(super) fn wake_those_that_fit(&mut self) {
        let hosts: Vec<_> = (self.changed.iter().map(|&slot| &self.hosts[slot]))
            .filter(|host| host.chips.as_ref().is_some_and(|n| !n.free().is_empty()))
            .collect();
        let mut sleepers: Vec<_> = (self.pending.iter().map(|uid| &self.pods[uid]))
            .take_while(|_| !hosts.is_empty())
            .filter(|entry| entry.progress.as_ref().is_some_and(|p| p.asleep))
            .filter(|entry| entry.reservation().is_none() && entry.pod.gang.is_none())
            .map(|entry| &entry.pod)
            .filter(|pod| pod.ask().is_some_and(|ask| ask.defect.is_none()))
            .collect();
        sleepers.sort_by_key(|pod| Reverse(pod.seniority()));
        let fitting = sleepers.into_iter().filter(|pod| {
            let jobs = self.jobs(pod);
            let judge = Judge::new(self, pod, &jobs);
            hosts
                .iter()
                .any(|host| judge.merit(host).is_some() && host.admits(pod))
        });
        let woken: Vec<_> = fitting
            .take(WAKES_PER_TICK)
            .map(|pod| pod.name.uid.clone())
            .collect();
        if woken.len() < WAKES_PER_TICK {
            self.changed.clear();
        }
        woken.iter().for_each(|uid| self.wake(uid));
    }
}
