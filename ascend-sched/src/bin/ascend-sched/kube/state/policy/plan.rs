//! Asks the placement core where a gang's members go.

use std::collections::BTreeMap;
use std::rc::Rc;

use ascend_sched::schedule::{NoFit, PodPlacement, Refusal, Seat};
use ascend_sched::{ChipSet, Cluster, Error, Job, Node, Topology};

use super::affinity::{self, AffinityGroup};
use super::context::Context;
use super::gang_constraints::GangConstraints;
use super::host_view::HostView;
use super::roster::Roster;
use crate::kube::plugin::quote;
use crate::kube::state::ledger::Progress;
use crate::kube::state::names::some_of;
use crate::kube::state::nodes::{Slot, Slots};
use crate::kube::state::pods::Pod;

/// Where one member goes.
pub(super) struct Assignment {
    /// The member's position in the roster.
    pub(super) position: usize,
    pub(super) slot: Slot,
    pub(super) chips: ChipSet,
}

/// Plans some members of a gang, all or none.
#[derive(Clone)]
pub(super) struct Planner<'a> {
    pub(super) context: &'a Context,
    pub(super) roster: &'a Roster,
    /// By position: the hosts that the member may use, or `None` if it is not being placed.
    allowed: Vec<Option<Rc<Slots>>>,
    affinity_groups: Vec<AffinityGroup<'a>>,
    /// The gang as a job, for each topology in the cluster.
    jobs: Vec<ascend_sched::Result<Job>>,
}

/// Which hosts count as feasible for a member, among the hosts that its selectors and tolerations
/// allow.
#[derive(Clone, Copy)]
pub(super) enum Feasible {
    /// The hosts that kube-scheduler has offered, or all hosts if it has not sent us the member yet.
    Offered,
    /// The offered hosts, and those that kube-scheduler would offer after a preemption.
    OrPreemptible,
    /// All hosts, on the assumption that kube-scheduler will offer them.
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
    /// Creates a planner for the members at the roster positions `open`.
    pub(super) fn new(
        context: &'a Context,
        roster: &'a Roster,
        open: &[usize],
        feasible: Feasible,
    ) -> Self {
        let ledger = &context.ledger;
        let mut allowed = vec![None; roster.members.len()];
        // Members mostly come from one template, so reuse the previous member's hosts if the rules are
        // equal.
        let mut last = None;
        for &position in open {
            let entry = ledger.entry(roster.uid(position));
            let rules = entry
                .pod
                .constraints()
                .map(|constraints| &constraints.rules);
            last.take_if(|(known, _)| *known != rules);
            let (_, admitted) = last.get_or_insert_with(|| {
                let hosts = ledger
                    .nodes()
                    .iter()
                    .filter(|(_, host)| entry.pod.may_use(host));
                (rules, Rc::new(hosts.map(|(slot, _)| slot).collect()))
            });
            let unasked = affinity::waits_for_peer(ledger, roster, position);
            let feasible = if unasked {
                Feasible::Presumed
            } else {
                feasible
            };
            allowed[position] = Some(feasible.narrow(admitted, entry.progress));
        }
        let topologies = ledger.nodes().topologies().iter();
        let jobs = topologies
            .map(|topology| roster.job(ledger, topology))
            .collect();
        Self {
            context,
            roster,
            affinity_groups: affinity::apply(ledger, roster, &mut allowed),
            allowed,
            jobs,
        }
    }

    pub(super) fn pod(&self, position: usize) -> &'a Pod {
        self.context.ledger.entry(self.roster.uid(position)).pod
    }

    /// The first member being placed that may use the host.
    pub(super) fn first_allowed(&self, slot: Slot) -> Option<usize> {
        let mut allowed = self.allowed.iter();
        allowed.position(|slots| slots.as_ref().is_some_and(|slots| slots.contains(slot)))
    }

    /// The hosts that some member's rules allow.
    pub(super) fn admitted(&self) -> Slots {
        let mut any = Slots::new();
        self.allowed
            .iter()
            .flatten()
            .for_each(|slots| any.union_with(slots));
        any
    }

    fn is_open(&self, slot: Slot) -> bool {
        let Roster { key, seniority, .. } = self.roster;
        self.context
            .claims
            .closed_by(slot, Some(key), *seniority)
            .is_none()
    }

    /// The hosts that some member may use, in order of name.
    pub(super) fn hosts(&self) -> Vec<Slot> {
        let ledger = &self.context.ledger;
        let usable = |&slot: &Slot| ledger.usage(slot).chips.is_some() && self.is_open(slot);
        let mut hosts: Vec<_> = self.admitted().ones().filter(usable).collect();
        hosts.sort_by_key(|&slot| &ledger.nodes()[slot].name);
        hosts
    }

    /// The gang as a job for this topology.
    pub(super) fn job(&self, topology: &Topology) -> ascend_sched::Result<&Job> {
        let job = &self.jobs[self.context.ledger.nodes().kind_of(topology)];
        job.as_ref().map_err(Clone::clone)
    }

    /// The node of a member that has chips.
    fn node_of(&self, position: usize) -> Option<&'a Node> {
        let ledger = &self.context.ledger;
        let slot = ledger.slot_of(ledger.entry(self.roster.uid(position)))?;
        ledger.usage(slot).chips.as_ref()
    }

    /// Plans on the cluster in its current state. Avoids sub-healthy nodes if the gang fits without
    /// them.
    pub(super) fn plan(&self) -> Result<Vec<Assignment>, String> {
        let (ledger, hosts) = (&self.context.ledger, self.hosts());
        let plan = |slots: &[Slot]| {
            let views = slots.iter().filter_map(|&slot| HostView::new(ledger, slot));
            self.plan_on(views.collect())
        };
        let mut sound = hosts.clone();
        sound.retain(|&slot| !ledger.nodes()[slot].is_sub_healthy());
        let preferred = (sound.len() < hosts.len()).then(|| plan(&sound).ok());
        preferred.flatten().map_or_else(|| plan(&hosts), Ok)
    }

    pub(super) fn plan_on(&self, views: Vec<HostView<'_>>) -> Result<Vec<Assignment>, String> {
        let tied = (!self.affinity_groups.is_empty()).then(|| self.within_domains(views.clone()));
        let planner = tied.transpose()?;
        let plan = planner.as_ref().unwrap_or(self).plan_alike(views.iter());
        plan.map_err(|failures| self.explain(&failures))
    }

    /// Returns a planner in which each affinity group is restricted to one domain: the fullest that has
    /// room for the group after the earlier groups are placed.
    fn within_domains(&self, mut views: Vec<HostView<'_>>) -> Result<Self, String> {
        let (nodes, mut narrowed) = (self.context.ledger.nodes(), self.clone());
        let mut taken = Vec::<(&Pod, Vec<&str>)>::new();
        for group in &self.affinity_groups {
            let pods: Vec<_> = group.positions.iter().map(|&at| self.pod(at)).collect();
            let mut domains = BTreeMap::<_, Vec<_>>::new();
            for view in &views {
                if let Some(domain) = group.domain(&nodes[view.slot]) {
                    domains.entry(domain).or_default().push(view);
                }
            }
            // Groups with anti-affinity to each other need separate domains, as JobSet's exclusive jobs
            // do.
            for (_, domain) in taken
                .iter()
                .filter(|(other, _)| other.has_anti_affinity_to(pods[0]))
            {
                domains.remove(domain);
            }
            let mut domains = Vec::from_iter(domains);
            domains.sort_by_cached_key(|(_, pool)| {
                pool.iter().map(|g| g.node.free().len()).sum::<u32>()
            });
            let part = self.only(group);
            let found = domains.into_iter().find_map(|(domain, pool)| {
                let assignments = part.plan_alike(pool.iter().copied()).ok()?;
                Some((
                    domain,
                    Slots::from_iter(pool.iter().map(|g| g.slot)),
                    assignments,
                ))
            });
            let (domain, slots, assignments) = found.ok_or_else(|| {
                let (count, keys) = (pods.len(), some_of(group.keys.iter().map(|key| quote(key))));
                format!("its pod affinity needs room for {count} pod(s) on nodes with the same {keys}, and there is none")
            })?;
            for assignment in assignments {
                let view = views.iter_mut().find(|view| view.slot == assignment.slot);
                view.and_then(|view| {
                    view.take(assignment.chips, &self.pod(assignment.position).requests)
                });
            }
            group
                .positions
                .iter()
                .for_each(|&at| affinity::narrow(&mut narrowed.allowed[at], &slots));
            taken.push((pods[0], domain));
        }
        Ok(narrowed)
    }

    /// A planner that places only the members of this affinity group.
    fn only(&self, group: &AffinityGroup<'_>) -> Self {
        let mut part = self.clone();
        for (position, allowed) in part.allowed.iter_mut().enumerate() {
            allowed.take_if(|_| !group.positions.contains(&position));
        }
        part
    }

    /// Plans on hosts of one topology, and of one chip model if possible. Fails with an error for each
    /// topology.
    fn plan_alike<'g>(
        &self,
        views: impl Iterator<Item = &'g HostView<'g>>,
    ) -> Result<Vec<Assignment>, Vec<Error>> {
        let settled = (0..self.allowed.len()).find_map(|position| self.node_of(position));
        let mut pools = BTreeMap::<_, Vec<_>>::new();
        for view in views {
            let topology = view.node.topology();
            if settled.is_none_or(|other| other.topology() == topology) {
                let pool = pools.entry((topology.chips(), topology.name()));
                pool.or_default().push(view);
            }
        }
        let mut failures = Vec::new();
        for pool in pools.values() {
            let mut by_model = BTreeMap::<_, Vec<_>>::new();
            for &view in pool {
                by_model.entry(view.node.model()).or_default().push(view);
            }
            let several = by_model.len() > 1;
            by_model.retain(|model, _| several && settled.is_none_or(|n| n.model() == *model));
            let alike = by_model.values().find_map(|pool| self.solve(pool).ok());
            match alike.map_or_else(|| self.solve(pool), Ok) {
                Ok(assignments) => return Ok(assignments),
                Err(error) => failures.push(error),
            }
        }
        Err(failures)
    }

    /// Finds by binary search the smallest `n` in `0..=most` for which the gang fits on `views(n)`, and
    /// returns `n` with that plan. A larger `n` must never give less room.
    pub(super) fn plan_with_fewest<'g>(
        &self,
        most: usize,
        views: impl Fn(usize) -> Vec<HostView<'g>>,
    ) -> Option<(usize, Vec<Assignment>)> {
        let mut best = self.plan_on(views(most)).ok()?;
        let (mut low, mut high) = (0, most);
        while low < high {
            let middle = low.midpoint(high);
            match self.plan_on(views(middle)) {
                Ok(assignments) => (best, high) = (assignments, middle),
                Err(_) => low = middle + 1,
            }
        }
        Some((high, best))
    }

    /// Plans on `pool`. A block that has lost all its members leaves its super-pod only if it does not
    /// fit there.
    fn solve(&self, pool: &[&HostView<'_>]) -> ascend_sched::Result<Vec<Assignment>> {
        match self.solve_with(pool, false) {
            Err(_) if self.roster.loose && self.roster.layout.sp_block.is_some() => {
                self.solve_with(pool, true)
            }
            outcome => outcome,
        }
    }

    fn solve_with(
        &self,
        pool: &[&HostView<'_>],
        loose: bool,
    ) -> ascend_sched::Result<Vec<Assignment>> {
        let topology = pool[0].node.topology();
        let job = self.job(topology)?;
        let mut cluster = Cluster::from_nodes(pool.iter().map(|view| view.node.clone()))?;
        let homes = self.homes(job, loose);
        let mut seats = Vec::new();
        for (position, allowed) in self.allowed.iter().enumerate() {
            let home = job.block_pods().and_then(|pods| homes[position / pods]);
            seats.push(if allowed.is_some() {
                home.map_or(Seat::Open, Seat::InSuperPod)
            } else {
                // Members that are not being placed are held on placeholder nodes, since their real
                // nodes may be gone or out of service. Only the number of these members and the domains
                // of their nodes matter.
                let mut node = Node::new(format!("seat {position}"), topology);
                let chips = ChipSet::from_ids(0..job.pods()[position])?;
                let seat = PodPlacement::new(position, node.name(), chips);
                node.set_offline(true);
                let ledger = &self.context.ledger;
                if let Some(slot) = ledger.slot_of(ledger.entry(self.roster.uid(position))) {
                    ledger.nodes()[slot].locate(&mut node);
                }
                node.set_super_pod(home.or(node.super_pod()));
                cluster.add(node)?;
                Seat::Held(seat)
            });
        }
        let limits = GangConstraints {
            ledger: &self.context.ledger,
            roster: self.roster,
            allowed: &self.allowed,
            pool,
        };
        let placement = self
            .context
            .settings
            .scheduler
            .complete(&cluster, job, &seats, &limits)?;
        let placed = placement.pods().iter().filter_map(|pod| {
            let slot = pool.get(cluster.position(pod.node())?)?.slot;
            Some(Assignment {
                position: pod.rank(),
                slot,
                chips: pod.chips(),
            })
        });
        Ok(placed.collect())
    }

    /// By block: the super-pod that it must stay in.
    fn homes(&self, job: &Job, loose: bool) -> Vec<Option<u32>> {
        let Some(pods) = job.block_pods() else {
            return Vec::new();
        };
        let home = |block: usize| {
            let mut members = block * pods..(block + 1) * pods;
            let lost = members
                .clone()
                .all(|position| self.allowed[position].is_some());
            let recorded = self.roster.plan.as_ref().filter(|_| !(lost && loose));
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
        let (ledger, admitted) = (&self.context.ledger, self.admitted());
        let count =
            |test: &dyn Fn(Slot) -> bool| admitted.ones().filter(|&slot| test(slot)).count();
        reasons.push((
            count(&|slot| ledger.usage(slot).chips.is_none()),
            "out of service".into(),
        ));
        reasons.push((
            count(&|slot| !self.is_open(slot)),
            "kept for an older gang, or one of higher priority".into(),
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
