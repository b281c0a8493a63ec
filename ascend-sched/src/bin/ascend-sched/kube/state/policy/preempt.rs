//! Preemption. No pod is evicted unless the preemptor, and all of its gang, will then fit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use super::gang_impact::GangImpact;
use super::host_view::HostView;
use super::lone::{Jobs, Scorer};
use super::plan::{Assignment, Feasible, Planner};
use super::roster::Roster;
use super::victims::{Cost, Demand, Eviction, can_go, make_room};
use crate::kube::protocol::{PreemptReply, Victim, Victims};
use crate::kube::state::ledger::{Ledger, Reservation, Stage};
use crate::kube::state::names::{GangKey, Uid};
use crate::kube::state::nodes::{Slot, Slots};
use crate::kube::state::pods::Pod;

/// How many plans a gang tries if disruption budgets rule out one plan after another.
const ATTEMPTS: usize = 8;

/// Reserves chips for a lone pod on one of kube-scheduler's candidate nodes, and names the victims
/// there.
pub(super) fn for_lone_pod(
    context: &mut Context,
    uid: &Uid,
    candidates: &BTreeMap<Slot, &Victims>,
) -> Option<PreemptReply> {
    let entry = context.ledger.entry(uid);
    if entry.pod.constraints()?.defect.is_none() {
        // kube-scheduler preempts only for a pod that it cannot place, so a ready reservation is
        // unusable.
        if entry.stage() == Some(Stage::Ready) {
            context.ledger.release(uid);
        }
        if context.ledger.entry(uid).reservation().is_none() {
            hold_cheapest(context, uid, candidates);
        }
    }
    victims_to_name(context, uid)
}

fn victims_to_name(context: &mut Context, uid: &str) -> Option<PreemptReply> {
    let entry = context.ledger.entry(uid);
    let hold = entry.reservation().filter(|r| r.stage == Stage::Awaiting)?;
    let victims = hold
        .victims
        .iter()
        .filter_map(|uid| context.ledger.get(uid));
    let victims: Vec<_> = (victims.map(|victim| victim.pod))
        .filter(|victim| victim.leaves.is_none() && victim.priority < entry.pod.priority)
        .map(|victim| victim.name.uid.clone())
        .collect();
    let node = context.ledger.nodes()[hold.slot].name.to_string();
    // kube-scheduler evicts on one node only, so we evict the rest of each victim's gang ourselves.
    let staying = victims
        .iter()
        .map(|uid| context.ledger.entry(uid))
        .filter(|victim| !victim.leaving);
    let peers = GangImpact::new(&context.ledger).of(&Vec::from_iter(staying), entry.pod.priority);
    let message = format!(
        "evicted with the rest of its gang to make room for pod {}",
        entry.pod.name
    );
    for uid in Vec::from_iter(peers.iter().map(|entry| entry.uid().clone())) {
        context.tell(&uid, "Preempted", message.clone());
        context.evict(&uid);
    }
    victims
        .iter()
        .for_each(|uid| context.ledger.mark_evicting(uid));
    let pods: Vec<_> = victims
        .iter()
        .map(|uid| Victim {
            uid: uid.to_string(),
        })
        .collect();
    (!pods.is_empty()).then(|| PreemptReply {
        chosen: [(
            node,
            Victims {
                pods,
                budget_violations: 0,
            },
        )]
        .into(),
    })
}

fn hold_cheapest(context: &mut Context, uid: &Uid, candidates: &BTreeMap<Slot, &Victims>) {
    let entry = context.ledger.entry(uid);
    let pod = entry.pod;
    let evicting = candidates.iter().map(|(&slot, proposed)| {
        (
            slot,
            pod.priority,
            unexplained(&context.ledger, slot, pod, proposed),
        )
    });
    // A node that we refused may soon have room because pods are leaving. Then no eviction is needed.
    let refused = entry.offered().into_iter().flat_map(Slots::ones);
    let waiting = refused.filter(|&slot| pod.may_use(&context.ledger.nodes()[slot]));
    let waiting = waiting.map(|slot| (slot, i32::MIN, Vec::new()));
    let options = evicting.chain(waiting).collect();
    hold_best_of(context, uid, options);
}

/// Reserves chips for a lone pod on the host where eviction costs least. Each option is a host, the
/// priority below which pods there may be evicted, and the pods that must be evicted.
fn hold_best_of(context: &mut Context, uid: &Uid, options: Vec<(Slot, i32, Vec<Uid>)>) {
    let pod = context.ledger.entry(uid).pod;
    let jobs = Jobs::new(context, pod);
    let scorer = Scorer::new(context, pod, &jobs);
    let (impact, nobody) = (GangImpact::new(&context.ledger), BTreeSet::new());
    let evictions = options.iter().filter_map(|(slot, priority, forced)| {
        let closed = context.claims.closed_by(*slot, None, pod.seniority());
        let node = context
            .ledger
            .usage(*slot)
            .chips
            .as_ref()
            .filter(|_| closed.is_none())?;
        let demand = Demand {
            preemptors: vec![(pod, scorer.fit(node)?)],
            priority: *priority,
            forced,
            elsewhere: &nobody,
        };
        Some((*slot, make_room(context, &impact, *slot, &demand)?))
    });
    let best = evictions
        .min_by_key(|(slot, eviction)| (eviction.cost, &context.ledger.nodes()[*slot].name));
    if let Some((slot, Eviction { victims, chips, .. })) = best {
        let hold = context.ledger.hold(slot, chips[0], &victims);
        context.ledger.reserve(uid, hold);
        context.ledger.settle(uid);
    }
}

/// The chipless victims that kube-scheduler proposes although the pod's resources would fit without
/// evicting them. kube-scheduler has some reason that we cannot see, such as a volume.
fn unexplained(ledger: &Ledger, slot: Slot, pod: &Pod, proposed: &Victims) -> Vec<Uid> {
    let victims = proposed.pods.iter().filter_map(|v| ledger.get(&v.uid));
    let victims: Vec<_> = victims.map(|entry| entry.pod).collect();
    let mut room = ledger.usage(slot).room.clone();
    victims.iter().for_each(|victim| room.add(&victim.requests));
    let unexplained = victims.into_iter().filter(|victim| {
        let mut room = room.clone();
        room.subtract(&victim.requests);
        victim.wanted == 0 && room.lacks(&pod.requests).is_none()
    });
    unexplained.map(|victim| victim.name.uid.clone()).collect()
}

/// After a restart, reserves again for a lone preemptor the chips of victims that are still
/// terminating.
pub(super) fn resume(context: &mut Context, uid: &Uid) {
    let entry = context.ledger.entry(uid);
    let nominated = entry
        .progress
        .and_then(|p| context.ledger.nodes().find(&p.nominated));
    if let (Some(slot), None, None) = (nominated, &entry.pod.gang, entry.reservation()) {
        hold_best_of(context, uid, vec![(slot, i32::MIN, Vec::new())]);
    }
}

/// Reservations for members of a gang, each with its position in the roster.
pub(super) type Holds = Vec<(usize, Reservation)>;

/// Evicts enough pods for all members in `batch`, and returns their reservations. Evicts nothing and
/// returns `None` if the members cannot all fit.
pub(super) fn for_gang(context: &mut Context, roster: &Roster, batch: &[usize]) -> Option<Holds> {
    let asked = batch.iter().any(|&position| {
        let progress = context.ledger.entry(roster.uid(position)).progress;
        progress.is_some_and(|progress| progress.preemptible.is_some())
    });
    let planner = asked.then(|| Planner::new(context, roster, batch, Feasible::OrPreemptible))?;
    let (holds, victims) = plan_evictions(&planner)?;
    for uid in &victims {
        if !context.ledger.entry(uid).leaving {
            context.tell(
                uid,
                "Preempted",
                format!("evicted to make room for {}", roster.key),
            );
            context.evict(uid);
        }
    }
    Some(holds)
}

/// Allows eviction on more and more hosts, the cheapest first, until the gang fits. Returns the
/// reservations and the victims.
fn plan_evictions(planner: &Planner<'_>) -> Option<(Holds, BTreeSet<Uid>)> {
    let (context, priority) = (planner.context, planner.roster.seniority.0);
    let (hosts, impact) = (planner.hosts(), GangImpact::new(&context.ledger));
    let option = |&slot: &Slot| {
        let preemptor = planner.first_allowed(slot)?;
        let eviction = room_for(planner, &impact, slot, &[preemptor], &BTreeSet::new())?;
        let peers = eviction
            .peers
            .iter()
            .filter_map(|uid| context.ledger.entry(uid).pod.gang_key());
        Some((eviction.cost, BTreeSet::from_iter(peers), slot))
    };
    // Each host, with the gangs that evicting there would break. A broken gang leaves all its hosts.
    let mut options: Vec<_> = hosts.iter().filter_map(option).collect();
    options.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    let plan = |options: &[(Cost, BTreeSet<&GangKey>, Slot)]| {
        planner.plan_with_fewest(options.len(), |count| {
            let opened: Slots = options[..count].iter().map(|&(.., slot)| slot).collect();
            let broken: BTreeSet<_> = options[..count]
                .iter()
                .flat_map(|(_, gangs, _)| gangs)
                .collect();
            let view = |&slot: &Slot| {
                HostView::without(&context.ledger, slot, |entry| {
                    let gang = entry.pod.gang_key();
                    let exposed =
                        opened.contains(slot) || gang.is_some_and(|gang| broken.contains(&gang));
                    let evicting = exposed && gang != Some(&planner.roster.key);
                    can_go(context, entry, if evicting { priority } else { i32::MIN })
                })
            };
            hosts.iter().filter_map(view).collect()
        })
    };
    for _ in 0..ATTEMPTS {
        let (count, mut assignments) = plan(&options)?;
        if count > 1 && !options[count - 1].1.is_empty() {
            // The last host breaks a gang. Try that host first: the gang may free so much that cheaper
            // victims can stay.
            options[..count].rotate_right(1);
            (_, assignments) = plan(&options)?;
        }
        let order = options.iter().map(|&(.., slot)| slot);
        match choose_victims(planner, &impact, &assignments, order) {
            Ok(found) => return Some(found),
            Err(spoilt) => options.retain(|(.., slot)| !spoilt.contains(slot)),
        }
    }
    None
}

/// Chooses the fewest victims that a plan needs. Fails with the hosts where disruption budgets forbid
/// the evictions. The hosts in `order` are handled first, so that later hosts can use the room that
/// evicted gangs leave.
fn choose_victims<'a>(
    planner: &Planner<'a>,
    impact: &GangImpact<'a>,
    assignments: &[Assignment],
    order: impl Iterator<Item = Slot>,
) -> Result<(Holds, BTreeSet<Uid>), Vec<Slot>> {
    let mut preemptors = BTreeMap::<Slot, Vec<usize>>::new();
    assignments.iter().for_each(|assignment| {
        preemptors
            .entry(assignment.slot)
            .or_default()
            .push(assignment.position)
    });
    let first: Vec<_> = order
        .filter_map(|slot| preemptors.remove_entry(&slot))
        .collect();
    let (mut holds, mut victims, mut spoilt) = (Vec::new(), BTreeSet::new(), Vec::new());
    for (slot, mut positions) in first.into_iter().chain(preemptors) {
        positions.sort_by_key(|&position| Reverse(planner.pod(position).wanted));
        let Some(eviction) = room_for(planner, impact, slot, &positions, &victims) else {
            spoilt.push(slot);
            continue;
        };
        let hold = |&chips| planner.context.ledger.hold(slot, chips, &eviction.victims);
        holds.extend(positions.into_iter().zip(eviction.chips.iter().map(hold)));
        victims.extend(eviction.victims.into_iter().chain(eviction.peers));
    }
    if spoilt.is_empty() {
        Ok((holds, victims))
    } else {
        Err(spoilt)
    }
}

fn room_for<'a>(
    planner: &Planner<'a>,
    impact: &GangImpact<'a>,
    slot: Slot,
    positions: &[usize],
    elsewhere: &BTreeSet<Uid>,
) -> Option<Eviction> {
    let context = planner.context;
    let job = planner
        .job(context.ledger.usage(slot).chips.as_ref()?.topology())
        .ok()?;
    let fits = positions
        .iter()
        .map(|&at| context.settings.scheduler.fit(job, at).ok());
    let fits: Vec<_> = fits.collect::<Option<_>>()?;
    let demand = Demand {
        preemptors: positions
            .iter()
            .map(|&at| planner.pod(at))
            .zip(&fits)
            .collect(),
        priority: planner.roster.seniority.0,
        forced: &[],
        elsewhere,
    };
    make_room(context, impact, slot, &demand)
}
