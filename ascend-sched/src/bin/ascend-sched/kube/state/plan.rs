//! Asks the placement core where a gang's members go.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use ascend_sched::schedule::{Constraints, NoFit, PodPlacement, Refusal, Seat};
use ascend_sched::{ChipSet, Cluster, Error, Job, Node, Topology};

use super::State;
use super::host::{Host, Slot, Slots};
use super::pod::{Pod, Uid};
use super::reservation::Progress;
use super::roster::Roster;
use crate::kube::resources::Resources;

/// A host as a plan is to see it: as it is, or with some tenants gone.
pub(super) struct Ground<'a> {
    pub(super) node: Node,
    pub(super) room: Cow<'a, Resources>,
}

impl Host {
    pub(super) fn ground(&self) -> Option<Ground<'_>> {
        Some(Ground {
            node: self.chips.clone()?,
            room: Cow::Borrowed(&self.room),
        })
    }
}

/// Where one member goes.
pub(super) struct Spot {
    /// In the roster.
    pub(super) position: usize,
    pub(super) slot: Slot,
    pub(super) chips: ChipSet,
}

/// Some members of a gang, to be placed all or none.
pub(super) struct Planner<'a> {
    pub(super) state: &'a State,
    pub(super) roster: &'a Roster,
    /// By position: the hosts that the member may use, or `None` if it is not being placed.
    allowed: Vec<Option<Rc<Slots>>>,
    /// For each topology in the cluster.
    jobs: Vec<ascend_sched::Result<Job>>,
    /// A block that has lost all its members may leave its super-pod.
    loose: bool,
}

/// Which hosts count as feasible for a member, of those that its own rules admit.
#[derive(Clone, Copy)]
pub(super) enum Feasible {
    /// Those that kube-scheduler has offered, or all if it has not come with the member yet.
    Offered,
    /// Those too that it would offer after a preemption.
    OrPreemptible,
    /// All.
    Presumed,
}

impl Feasible {
    fn narrow(self, admitted: &Rc<Slots>, progress: Option<&Progress>) -> Rc<Slots> {
        let offered = progress.and_then(|p| p.feasible.as_ref());
        let preemptible = progress.and_then(|p| p.preemptible.as_ref());
        let mut slots = offered.cloned().unwrap_or_default();
        match (self, preemptible) {
            (Self::Presumed, _) => return admitted.clone(),
            (Self::Offered, _) if offered.is_none() => return admitted.clone(),
            (Self::OrPreemptible, Some(more)) => slots.union_with(more),
            _ => {}
        }
        slots.intersect_with(admitted);
        Rc::new(slots)
    }
}

impl<'a> Planner<'a> {
    /// `open` are positions in the roster.
    pub(super) fn new(
        state: &'a State,
        roster: &'a Roster,
        open: &[usize],
        feasible: Feasible,
    ) -> Self {
        let mut allowed = vec![None; roster.members.len()];
        // Members mostly come from one template, so their rules are worked through once.
        let mut last = None;
        for &position in open {
            let entry = &state.pods[&roster.members[position].1];
            let rules = entry.pod.ask().map(|ask| &ask.rules);
            last.take_if(|(known, _)| *known != rules);
            let (_, admitted) = last.get_or_insert_with(|| {
                let hosts = state
                    .hosts
                    .iter()
                    .filter(|(_, host)| host.admits(&entry.pod));
                (rules, Rc::new(hosts.map(|(slot, _)| slot).collect()))
            });
            allowed[position] = Some(feasible.narrow(admitted, entry.progress.as_deref()));
        }
        let half_bound = state.gangs[&roster.key].half_bound.as_ref();
        let patience = state.settings.gang_timeout / 2;
        Self {
            state,
            roster,
            allowed,
            jobs: state
                .topologies
                .iter()
                .map(|t| state.job(roster, t))
                .collect(),
            loose: half_bound.is_some_and(|half| half.since + patience <= state.now),
        }
    }

    pub(super) fn uid(&self, position: usize) -> &'a Uid {
        &self.roster.members[position].1
    }

    pub(super) fn pod(&self, position: usize) -> &'a Pod {
        &self.state.pods[self.uid(position)].pod
    }

    /// The first member being placed that may use the host.
    pub(super) fn first_allowed(&self, slot: Slot) -> Option<usize> {
        let mut allowed = self.allowed.iter();
        allowed.position(|slots| slots.as_ref().is_some_and(|slots| slots.contains(slot)))
    }

    fn admitted(&self) -> impl Iterator<Item = (Slot, &'a Host)> + use<'a> {
        let mut any = Slots::new();
        self.allowed
            .iter()
            .flatten()
            .for_each(|slots| any.union_with(slots));
        self.state
            .hosts
            .iter()
            .filter(move |(slot, _)| any.contains(*slot))
    }

    fn is_open(&self, host: &Host) -> bool {
        host.is_open_to(Some(&self.roster.key), self.roster.seniority)
    }

    /// The hosts that some member may use, in order of name.
    pub(super) fn hosts(&self) -> Vec<(Slot, &'a Host)> {
        let usable = |(_, host): &(Slot, &Host)| host.chips.is_some() && self.is_open(host);
        let mut hosts: Vec<_> = self.admitted().filter(usable).collect();
        hosts.sort_by_key(|(_, host)| &host.name);
        hosts
    }

    /// The gang as a job for this topology.
    pub(super) fn job(&self, topology: &Topology) -> ascend_sched::Result<&Job> {
        let mut known = self.state.topologies.iter().zip(&self.jobs);
        let (_, job) = known
            .find(|(own, _)| *own == topology)
            .expect("a node's topology is noted");
        job.as_ref().map_err(Clone::clone)
    }

    /// The node of a member that has chips.
    fn node_of(&self, position: usize) -> Option<&'a Node> {
        let slot = self.state.slot_of(&self.state.pods[self.uid(position)])?;
        self.state.hosts[slot].chips.as_ref()
    }

    /// Plans on the cluster as it is.
    pub(super) fn plan(&self) -> Result<Vec<Spot>, String> {
        let hosts = self.hosts().into_iter();
        self.plan_on(
            hosts
                .filter_map(|(slot, host)| Some((slot, host.ground()?)))
                .collect(),
        )
    }

    /// A gang runs on one topology, and on one chip model if it can.
    pub(super) fn plan_on(&self, grounds: Vec<(Slot, Ground<'_>)>) -> Result<Vec<Spot>, String> {
        let settled = (0..self.allowed.len()).find_map(|position| self.node_of(position));
        let mut pools = BTreeMap::<_, Vec<_>>::new();
        for ground @ (_, Ground { node, .. }) in &grounds {
            let topology = node.topology();
            if settled.is_none_or(|other| other.topology() == topology) {
                let pool = pools.entry((topology.chips(), topology.name()));
                pool.or_default().push(ground);
            }
        }
        let mut failures = Vec::new();
        for pool in pools.values() {
            let mut by_model = BTreeMap::<_, Vec<_>>::new();
            for &ground in pool {
                by_model
                    .entry(ground.1.node.model())
                    .or_default()
                    .push(ground);
            }
            let several = by_model.len() > 1;
            by_model.retain(|model, _| several && settled.is_none_or(|n| n.model() == *model));
            let alike = by_model.values().find_map(|pool| self.solve(pool).ok());
            match alike.map_or_else(|| self.solve(pool), Ok) {
                Ok(spots) => return Ok(spots),
                Err(error) => failures.push(error),
            }
        }
        Err(self.explain(&failures))
    }

    /// Plans with the fewest of `0..=most` that `grounds` needs to give a plan, where more never hurt.
    pub(super) fn plan_with_fewest<'g>(
        &self,
        most: usize,
        grounds: impl Fn(usize) -> Vec<(Slot, Ground<'g>)>,
    ) -> Option<Vec<Spot>> {
        let mut best = self.plan_on(grounds(most)).ok()?;
        let (mut low, mut high) = (0, most);
        while low < high {
            let middle = low.midpoint(high);
            match self.plan_on(grounds(middle)) {
                Ok(spots) => (best, high) = (spots, middle),
                Err(_) => low = middle + 1,
            }
        }
        Some(best)
    }

    fn solve(&self, pool: &[&(Slot, Ground<'_>)]) -> ascend_sched::Result<Vec<Spot>> {
        let topology = pool[0].1.node.topology();
        let job = self.job(topology)?;
        let mut cluster = Cluster::from_nodes(pool.iter().map(|(_, ground)| ground.node.clone()))?;
        let homes = self.homes(job);
        let mut seats = Vec::new();
        for (position, allowed) in self.allowed.iter().enumerate() {
            let home = job.block_pods().and_then(|pods| homes[position / pods]);
            seats.push(if allowed.is_some() {
                home.map_or(Seat::Open, Seat::InSuperPod)
            } else {
                // The others sit on stand-in nodes. Their own may be gone or out of service, and
                // all that matters of them is their number and their super-pod.
                let mut node = Node::new(format!("seat {position}"), topology);
                let chips = ChipSet::from_ids(0..job.pods()[position])?;
                let seat = PodPlacement::new(position, node.name(), chips);
                node.set_offline(true);
                node.set_super_pod(home);
                cluster.add(node)?;
                Seat::Held(seat)
            });
        }
        let limits = Limits {
            planner: self,
            pool,
        };
        let placement = self
            .state
            .settings
            .scheduler
            .complete(&cluster, job, &seats, &limits)?;
        let placed = placement.pods().iter().filter_map(|pod| {
            let (slot, _) = pool.get(cluster.position(pod.node())?)?;
            Some(Spot {
                position: pod.rank(),
                slot: *slot,
                chips: pod.chips(),
            })
        });
        Ok(placed.collect())
    }

    /// By block: the super-pod that it must stay in.
    fn homes(&self, job: &Job) -> Vec<Option<u32>> {
        let Some(pods) = job.block_pods() else {
            return Vec::new();
        };
        let home = |block: usize| {
            let mut members = block * pods..(block + 1) * pods;
            let lost = members
                .clone()
                .all(|position| self.allowed[position].is_some());
            let recorded = self.roster.plan.as_ref().filter(|_| !(lost && self.loose));
            let living = members.find_map(|position| self.node_of(position)?.super_pod());
            living.or_else(|| *recorded?.super_pods.get(block)?)
        };
        (0..job.pods().len() / pods).map(home).collect()
    }

    fn explain(&self, failures: &[Error]) -> String {
        let no_fits = failures.iter().filter_map(|error| match error {
            Error::NoFit(no_fit) => Some(&**no_fit),
            _ => None,
        });
        let closest: Option<&NoFit> = no_fits.max_by_key(|no_fit| no_fit.placed());
        if let (None, Some(invalid)) = (closest, failures.first()) {
            return invalid.to_string();
        }
        let reasons = closest.into_iter().flat_map(NoFit::reasons);
        let mut reasons: Vec<_> = (reasons.filter(|(refusal, _)| *refusal != Refusal::Offline))
            .map(|(refusal, nodes)| (*nodes, refusal.to_string()))
            .collect();
        let count = |test: &dyn Fn(&Host) -> bool| self.admitted().filter(|(_, h)| test(h)).count();
        reasons.push((count(&|host| host.chips.is_none()), "out of service".into()));
        reasons.push((
            count(&|host| !self.is_open(host)),
            "kept for an older gang".into(),
        ));
        let reasons: Vec<_> = (reasons.iter().filter(|(nodes, _)| *nodes > 0).take(6))
            .map(|(nodes, reason)| format!("{nodes} node(s): {reason}"))
            .collect();
        if reasons.is_empty() {
            return "no managed node suits its pods' selectors and tolerations".into();
        }
        let open = self.allowed.iter().flatten().count();
        let others = self.allowed.len() - open;
        let placed = closest.map_or(0, |no_fit| no_fit.placed().saturating_sub(others));
        let pool = if failures.len() > 1 {
            " on nodes of one topology"
        } else {
            ""
        };
        format!(
            "there is room for {placed} of the {open} pod(s) that need chips{pool} ({})",
            reasons.join("; ")
        )
    }
}

impl State {
    pub(super) fn job(&self, roster: &Roster, topology: &Topology) -> ascend_sched::Result<Job> {
        let sizes = roster
            .members
            .iter()
            .map(|(_, uid)| self.pods[uid].pod.wanted);
        let job = sizes.fold(Job::builder(topology), |job, chips| job.pod(chips));
        roster
            .sp_block
            .into_iter()
            .fold(job, |job, chips| job.sp_block(chips))
            .build()
    }
}

/// All that is not chips, in the form that the core asks for.
struct Limits<'a> {
    planner: &'a Planner<'a>,
    pool: &'a [&'a (Slot, Ground<'a>)],
}

impl Constraints for Limits<'_> {
    fn allows(&self, rank: usize, node: usize) -> bool {
        let both = self.planner.allowed[rank].as_ref().zip(self.pool.get(node));
        both.is_some_and(|(allowed, (slot, _))| allowed.contains(*slot))
    }

    fn fit_together(&self, ranks: &[usize], node: usize) -> bool {
        let (Some((slot, ground)), Some((&last, earlier))) =
            (self.pool.get(node), ranks.split_last())
        else {
            return false;
        };
        let state = self.planner.state;
        let newcomer = self.planner.pod(last);
        let earlier = earlier.iter().map(|&position| self.planner.pod(position));
        let mut total = Cow::Borrowed(&newcomer.requests);
        earlier
            .clone()
            .for_each(|pod| total.to_mut().add(&pod.requests));
        // kube-scheduler has checked the pod against strangers, but perhaps not against its kin.
        let tenants = state.hosts[*slot]
            .tenants
            .iter()
            .map(|uid| &state.pods[uid].pod);
        let kin = tenants.filter(|pod| pod.gang_key() == newcomer.gang_key());
        ground.room.lacks(&total).is_none()
            && !kin.chain(earlier).any(|pod| pod.clashes_with(newcomer))
    }
}
