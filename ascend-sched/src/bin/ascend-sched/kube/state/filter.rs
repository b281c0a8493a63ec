//! `/filter` and `/prioritize`, and the choice of a node for a pod that is in no gang.

use std::cmp::Reverse;
use std::sync::Arc;

use ascend_sched::schedule::{Fit, Refusal, Score};
use ascend_sched::{ChipSet, Job, Node, Scheduler};

use super::State;
use super::host::{Host, Slot, Slots};
use super::pod::{Pod, Uid, parse_sp_block};
use super::reservation::Stage;
use crate::kube::protocol::{Filtered, Name, Offer, Priority};

/// A lone pod as a job for each topology in the cluster, or why it is not a valid one.
pub(super) struct Jobs(Vec<Result<Job, String>>);

/// Judges hosts for a lone pod.
pub(super) struct Judge<'a> {
    state: &'a State,
    pod: &'a Pod,
    fits: Vec<Result<Fit<'a>, String>>,
}

/// The greater is the better. Scores of different topologies cannot be compared, so smaller nodes
/// come first and leave the large ones whole.
type Merit = (bool, Reverse<(u32, usize)>, Score);

impl<'a> Judge<'a> {
    pub(super) fn new(state: &'a State, pod: &'a Pod, jobs: &'a Jobs) -> Self {
        let scheduler: &Scheduler = &state.settings.scheduler;
        let fit = |job: &'a Result<Job, String>| {
            scheduler.fit(job.as_ref()?, 0).map_err(|e| e.to_string())
        };
        let fits = jobs.0.iter().map(fit).collect();
        Self { state, pod, fits }
    }

    fn kind(&self, node: &Node) -> usize {
        let mut known = self.state.topologies.iter();
        let position = known.position(|topology| topology == node.topology());
        position.expect("a node's topology is noted when the node is")
    }

    pub(super) fn fit(&self, node: &Node) -> Option<&Fit<'a>> {
        self.fits[self.kind(node)].as_ref().ok()
    }

    /// What kube-scheduler cannot have checked, because it knows nothing of reservations.
    fn shortage(&self, host: &Host) -> Option<&'a str> {
        let checked = host.promised.then(|| host.room.lacks(&self.pod.requests));
        checked.flatten()
    }

    pub(super) fn merit(&self, host: &Host) -> Option<Merit> {
        let (node, machine) = (host.chips.as_ref()?, host.machine.as_ref()?);
        let score = self.fit(node)?.score(node)?;
        let welcome = self.pod.ask()?.rules.tolerate(machine, true);
        let open = host.is_open_to(None, self.pod.seniority()) && self.shortage(host).is_none();
        open.then(|| {
            (
                welcome,
                Reverse((node.topology().chips(), self.kind(node))),
                score,
            )
        })
    }

    pub(super) fn pick(&self, host: &Host) -> Result<ChipSet, String> {
        let node = host.chips.as_ref().ok_or_else(|| host.absence())?;
        let fit = self.fits[self.kind(node)].as_ref()?;
        if let Some(claim) = &host.claim
            && !host.is_open_to(None, self.pod.seniority())
        {
            return Err(format!("kept for {}, which has waited longer", claim.gang));
        }
        let chips = fit.pick(node).map_err(|refusal| {
            let mut unlisted = node.clone();
            let fits_unlisted =
                unlisted.set_busy(host.taken).is_ok() && fit.score(&unlisted).is_some();
            match refusal {
                _ if fits_unlisted => "the device plugin does not list enough chips as free, \
                                       though no pod holds them"
                    .into(),
                Refusal::Fragmented { .. } => format!(
                    "{refusal}; kube-scheduler cannot preempt for this, since the count of chips \
                     suffices"
                ),
                Refusal::Busy { .. } if host.promised => {
                    format!("{refusal}; some are reserved for other pods")
                }
                _ => refusal.to_string(),
            }
        })?;
        match self.shortage(host) {
            Some(resource) => Err(format!("its {resource} is reserved for other pods")),
            None => Ok(chips),
        }
    }
}

/// Why a pod is refused.
pub(super) enum Refused {
    Everywhere(String),
    /// One reason for each node offered.
    Each(Vec<String>),
}

impl State {
    pub(crate) fn filter(&mut self, offer: Offer<'_>) -> Filtered {
        let names = offer.node_names;
        let uid = self.meet(offer.pod);
        let verdict = match &uid {
            Some(uid) => self.judge(uid, &names),
            None => Err(Refused::Everywhere("the pod needs no node any more".into())),
        };
        if let Some(progress) = uid.and_then(|uid| self.progress(&uid)) {
            progress.asleep = verdict.is_err();
            progress.cleared = verdict.as_ref().cloned().unwrap_or_default();
        }
        let names = names.into_iter().map(|name| name.0.into_owned());
        let mut filtered = Filtered::default();
        match verdict {
            Ok(passed) => filtered.passed = passed,
            Err(Refused::Each(reasons)) => filtered.failed.extend(names.zip(reasons)),
            Err(Refused::Everywhere(why)) => {
                filtered.failed.extend(names.map(|n| (n, why.clone())))
            }
        }
        filtered
    }

    fn judge(&mut self, uid: &Uid, names: &[Name<'_>]) -> Result<Vec<Arc<str>>, Refused> {
        let entry = &self.pods[uid];
        let everywhere = |reason: &str| Err(Refused::Everywhere(reason.into()));
        // kube-scheduler also sends us a pod whose limit is zero chips.
        if entry.pod.wanted == 0 {
            return Ok(names.iter().map(|name| name.0.as_ref().into()).collect());
        }
        if let Some(defect) = entry.pod.ask().and_then(|ask| ask.defect.as_ref()) {
            return everywhere(defect);
        }
        if entry.stage() >= Some(Stage::Binding) {
            return everywhere("an earlier bind of this pod is still being confirmed");
        }
        let offered: Vec<_> = names.iter().map(|name| self.hosts.find(&name.0)).collect();
        let mut feasible = Slots::with_capacity(self.hosts.len());
        feasible.extend(offered.iter().flatten().copied());
        if let Some(key) = entry.pod.gang_key().cloned() {
            let slot = self.filter_member(&key, uid, feasible);
            return Ok(vec![
                self.hosts[slot.map_err(Refused::Everywhere)?].name.clone(),
            ]);
        }

        if let Some(reservation) = entry.reservation() {
            let node = &self.hosts[reservation.slot].name;
            if reservation.stage == Stage::Awaiting {
                let chips = reservation.chips;
                return everywhere(&format!(
                    "waiting for chips {chips} of node {node} to be freed"
                ));
            }
            if feasible.contains(reservation.slot) {
                return Ok(vec![node.clone()]);
            }
            self.release(uid);
        }
        let chosen = self.choose(uid, &offered);
        if let Some(progress) = self.progress(uid) {
            progress.feasible = Some(feasible);
        }
        chosen
    }

    fn choose(&mut self, uid: &Uid, offered: &[Option<Slot>]) -> Result<Vec<Arc<str>>, Refused> {
        let pod = &self.pods[uid].pod;
        let jobs = self.jobs(pod);
        let judge = Judge::new(self, pod, &jobs);
        let fitting = offered.iter().flatten().filter_map(|&slot| {
            let host = &self.hosts[slot];
            Some((judge.merit(host)?, Reverse(&host.name), slot))
        });
        if pod.ask().is_some_and(|ask| ask.soft) {
            let names: Vec<_> = fitting.map(|(_, name, _)| name.0.clone()).collect();
            if !names.is_empty() {
                return Ok(names);
            }
        } else if let Some((.., slot)) = fitting.max()
            && let Ok(chips) = judge.pick(&self.hosts[slot])
        {
            self.reserve(uid, self.reservation(slot, chips));
            return Ok(vec![self.hosts[slot].name.clone()]);
        }
        let unknown = Host::default();
        let hosts = offered
            .iter()
            .map(|slot| slot.map_or(&unknown, |s| &self.hosts[s]));
        let reasons = hosts.filter_map(|host| judge.pick(host).err());
        Err(Refused::Each(reasons.collect()))
    }

    pub(super) fn jobs(&self, pod: &Pod) -> Jobs {
        let job = |topology| {
            let mut job = Job::builder(topology).pod(pod.wanted);
            if let Some(chips) = parse_sp_block(pod.sp_block.as_deref())? {
                job = job.sp_block(chips);
            }
            job.build().map_err(|error| error.to_string())
        };
        Jobs(self.topologies.iter().map(job).collect())
    }

    /// Spreads the distinct merits of the nodes evenly over the scores 1 to 10.
    pub(crate) fn prioritize(&self, offer: &Offer<'_>) -> Vec<Priority> {
        let Some(entry) = self.pods.get(offer.pod.metadata.uid.as_str()) else {
            return Vec::new();
        };
        let jobs = self.jobs(&entry.pod);
        let judge = Judge::new(self, &entry.pod, &jobs);
        let slots = offer
            .node_names
            .iter()
            .filter_map(|n| self.hosts.find(&n.0));
        let merits: Vec<_> = (slots.map(|slot| &self.hosts[slot]))
            .filter_map(|host| Some((host, judge.merit(host)?)))
            .collect();
        let mut ladder: Vec<_> = merits.iter().map(|(_, merit)| *merit).collect();
        ladder.sort_unstable();
        ladder.dedup();
        let priority = |(host, merit): (&Host, Merit)| {
            let better = ladder.len() - ladder.partition_point(|other| *other <= merit);
            Priority {
                host: host.name.clone(),
                score: 10 - (9 * better).div_ceil(ladder.len().max(2) - 1),
            }
        };
        merits.into_iter().map(priority).collect()
    }
}
