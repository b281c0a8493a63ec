//! `/preempt`. Nobody is evicted unless the preemptor, and all of its gang, will then fit.
//!
//! kube-scheduler evicts for a lone pod, as we tell it to. For a gang we answer with no nodes and
//! evict ourselves, because kube-scheduler would do it for one member at a time, and a member that
//! fits no node cannot be woken to ask.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::State;
use super::filter::Judge;
use super::gang::Trigger;
use super::host::{Slot, Slots};
use super::plan::{Feasible, Planner, Spot};
use super::pod::{Pod, Uid};
use super::reservation::{Entry, Reservation, Stage};
use super::roster::Roster;
use super::victims::{Demand, Eviction};
use crate::kube::protocol::{PreemptReply, PreemptRequest, Victim, Victims};

/// How many plans a gang tries when disruption budgets spoil one after another.
const ATTEMPTS: usize = 8;

impl State {
    pub(crate) fn preempt(&mut self, request: PreemptRequest) -> PreemptReply {
        let Some(uid) = self.meet(request.pod) else {
            return PreemptReply::default();
        };
        let pod = &self.pods[&uid].pod;
        if pod.wanted == 0 {
            let chosen = request.candidates;
            return PreemptReply { chosen };
        }
        let candidates = request.candidates.iter();
        let candidates: BTreeMap<_, _> = candidates
            .filter_map(|(node, victims)| Some((self.hosts.find(node)?, victims)))
            .collect();
        if let Some(key) = pod.gang_key().cloned() {
            let slots: Slots = candidates.into_keys().collect();
            if let Some(progress) = self.progress(&uid)
                && progress.preemptible.replace(slots) != progress.preemptible
            {
                self.touch_gang(&key);
                self.advance(&key, Trigger::Request);
            }
            return PreemptReply::default();
        }
        if pod.ask().is_some_and(|ask| ask.defect.is_none()) {
            // kube-scheduler has just found that the pod cannot go where it is ready to.
            if self.pods[&uid].stage() == Some(Stage::Ready) {
                self.release(&uid);
            }
            if self.pods[&uid].reservation().is_none() {
                self.hold_cheapest(&uid, &candidates);
            }
        }
        self.victims_to_name(&uid).unwrap_or_default()
    }

    fn victims_to_name(&mut self, uid: &str) -> Option<PreemptReply> {
        let entry = &self.pods[uid];
        let hold = entry.reservation().filter(|r| r.stage == Stage::Awaiting)?;
        let victims = hold.victims.iter().filter_map(|uid| self.pods.get(uid));
        let victims: Vec<_> = (victims.map(|victim| &victim.pod))
            .filter(|victim| victim.leaves.is_none() && victim.priority < entry.pod.priority)
            .map(|victim| victim.name.uid.clone())
            .collect();
        let node = self.hosts[hold.slot].name.to_string();
        victims.iter().for_each(|uid| self.doom(uid));
        let pods: Vec<_> = victims
            .iter()
            .map(|uid| Victim {
                uid: uid.to_string(),
            })
            .collect();
        (!pods.is_empty()).then(|| PreemptReply {
            chosen: [(node, Victims { pods })].into(),
        })
    }

    fn hold_cheapest(&mut self, uid: &Uid, candidates: &BTreeMap<Slot, &Victims>) {
        let entry = &self.pods[uid];
        let pod = &entry.pod;
        let evicting = candidates
            .iter()
            .map(|(&slot, proposed)| (slot, pod.priority, self.unexplained(slot, pod, proposed)));
        // A node that we refused may be about to fit, and then no eviction is called for.
        let refused = entry
            .progress
            .iter()
            .flat_map(|p| &p.feasible)
            .flat_map(Slots::ones);
        let waiting = refused.filter(|&slot| self.hosts[slot].admits(pod));
        let waiting = waiting.map(|slot| (slot, i32::MIN, Vec::new()));
        self.hold_best_of(uid, evicting.chain(waiting).collect());
    }

    /// Holds chips for a lone pod on the cheapest of some hosts, each with the priority below
    /// which it may evict there and the victims that it must.
    fn hold_best_of(&mut self, uid: &Uid, options: Vec<(Slot, i32, Vec<Uid>)>) {
        let pod = &self.pods[uid].pod;
        let jobs = self.jobs(pod);
        let judge = Judge::new(self, pod, &jobs);
        let evictions = options.iter().filter_map(|(slot, priority, forced)| {
            let host = Some(&self.hosts[*slot]).filter(|h| h.is_open_to(None, pod.seniority()))?;
            let demand = Demand {
                guests: vec![(pod, judge.fit(host.chips.as_ref()?)?)],
                priority: *priority,
                forced,
                elsewhere: &[],
            };
            Some((*slot, self.make_room(*slot, &demand)?))
        });
        let best =
            evictions.min_by_key(|(slot, eviction)| (eviction.cost, &self.hosts[*slot].name));
        if let Some((slot, Eviction { victims, chips, .. })) = best {
            self.reserve(uid, self.hold(slot, chips[0], &victims));
            self.settle(uid);
        }
    }

    /// The chipless victims that kube-scheduler proposes though there would be room without them.
    /// It has some reason that we cannot see, such as a volume.
    fn unexplained(&self, slot: Slot, pod: &Pod, proposed: &Victims) -> Vec<Uid> {
        let victims = proposed
            .pods
            .iter()
            .filter_map(|v| self.pods.get(v.uid.as_str()));
        let victims: Vec<_> = victims.map(|entry| &entry.pod).collect();
        let mut room = self.hosts[slot].room.clone();
        victims.iter().for_each(|victim| room.add(&victim.requests));
        let unexplained = victims.into_iter().filter(|victim| {
            let mut room = room.clone();
            room.subtract(&victim.requests);
            victim.wanted == 0 && room.lacks(&pod.requests).is_none()
        });
        unexplained.map(|victim| victim.name.uid.clone()).collect()
    }

    /// After a restart, holds again the chips of victims that are still on their way out.
    pub(super) fn resume_preemption(&mut self, uid: &Uid) {
        let entry = &self.pods[uid];
        let nominated = entry
            .progress
            .as_ref()
            .and_then(|p| self.hosts.find(&p.nominated));
        if let (Some(slot), None, None) = (nominated, &entry.pod.gang, entry.reservation()) {
            self.hold_best_of(uid, vec![(slot, i32::MIN, Vec::new())]);
        }
    }

    /// Holds chips for all of `batch` and evicts for them, or does nothing. Says which.
    pub(super) fn preempt_for_gang(&mut self, roster: &Roster, batch: &[usize]) -> bool {
        let asked = batch.iter().any(|&position| {
            let progress = self.pods[&roster.members[position].1].progress.as_ref();
            progress.is_some_and(|progress| progress.preemptible.is_some())
        });
        let planner = asked.then(|| Planner::new(self, roster, batch, Feasible::OrPreemptible));
        let Some((holds, victims)) = planner.and_then(|planner| planner.plan_evictions()) else {
            return false;
        };
        for uid in &victims {
            if !self.pods[uid].is_leaving(self.now) {
                self.tell(
                    uid,
                    "Preempted",
                    format!("evicted to make room for {}", roster.key),
                );
                self.evict(uid);
            }
        }
        self.commit(roster, holds);
        true
    }
}

type Holds = Vec<(usize, Reservation)>;

impl Planner<'_> {
    /// Opens hosts to eviction, the cheapest first, until the gang fits.
    fn plan_evictions(&self) -> Option<(Holds, Vec<Uid>)> {
        let (state, priority) = (self.state, self.roster.seniority.0);
        let hosts = self.hosts();
        let mut costs: Vec<_> = (hosts.iter())
            .filter_map(|&(slot, _)| {
                let eviction = self.make_room(slot, &[self.first_allowed(slot)?], &[])?;
                Some((eviction.cost, slot))
            })
            .collect();
        costs.sort_by_key(|&(cost, _)| cost);
        for _ in 0..ATTEMPTS {
            let grounds = |count: usize| {
                let opened: Slots = costs[..count].iter().map(|&(_, slot)| slot).collect();
                let ground = |slot| {
                    state.ground_without(slot, |entry: &Entry| {
                        let stranger = entry.pod.gang_key() != Some(&self.roster.key);
                        let evicting = stranger && opened.contains(slot);
                        state.can_go(entry, if evicting { priority } else { i32::MIN })
                    })
                };
                hosts
                    .iter()
                    .filter_map(|&(slot, _)| Some((slot, ground(slot)?)))
                    .collect()
            };
            match self.choose_victims(&self.plan_with_fewest(costs.len(), grounds)?) {
                Ok(found) => return Some(found),
                Err(spoilt) => costs.retain(|(_, slot)| !spoilt.contains(slot)),
            }
        }
        None
    }

    /// The fewest victims that a plan needs, or the hosts where the budgets do not allow them.
    fn choose_victims(&self, spots: &[Spot]) -> Result<(Holds, Vec<Uid>), Vec<Slot>> {
        let mut guests = BTreeMap::<Slot, Vec<usize>>::new();
        spots
            .iter()
            .for_each(|spot| guests.entry(spot.slot).or_default().push(spot.position));
        let (mut holds, mut victims, mut spoilt) = (Vec::new(), Vec::new(), Vec::new());
        for (slot, mut positions) in guests {
            positions.sort_by_key(|&position| Reverse(self.pod(position).wanted));
            let Some(eviction) = self.make_room(slot, &positions, &victims) else {
                spoilt.push(slot);
                continue;
            };
            let hold = |&chips| self.state.hold(slot, chips, &eviction.victims);
            holds.extend(positions.into_iter().zip(eviction.chips.iter().map(hold)));
            victims.extend(eviction.victims);
        }
        if spoilt.is_empty() {
            Ok((holds, victims))
        } else {
            Err(spoilt)
        }
    }

    fn make_room(&self, slot: Slot, positions: &[usize], elsewhere: &[Uid]) -> Option<Eviction> {
        let job = self
            .job(self.state.hosts[slot].chips.as_ref()?.topology())
            .ok()?;
        let scheduler = &self.state.settings.scheduler;
        let fits = positions
            .iter()
            .map(|&position| scheduler.fit(job, position).ok());
        let fits: Vec<_> = fits.collect::<Option<_>>()?;
        let demand = Demand {
            guests: positions
                .iter()
                .map(|&position| self.pod(position))
                .zip(&fits)
                .collect(),
            priority: self.roster.seniority.0,
            forced: &[],
            elsewhere,
        };
        self.state.make_room(slot, &demand)
    }
}
