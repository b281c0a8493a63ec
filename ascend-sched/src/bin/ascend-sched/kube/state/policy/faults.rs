//! Evicts pods from chips and nodes that have failed, if they ask for it, so that their controllers
//! start them again elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use ascend_sched::ChipSet;

use super::board::Board;
use super::outages::{Outages, Part, failing};
use crate::kube::state::ledger::{Entry, Stage};
use crate::kube::state::names::{GangKey, PodName, Time, Uid};
use crate::kube::state::nodes::{Host, Slot};
use crate::kube::state::outbox::{Action, Outbox, Subject};
use crate::kube::state::pods::{Eviction, MAX_GRACE, Phase, Pod};

/// How often the hosts with faults are looked at.
const LOOK: Duration = Duration::from_millis(200);
/// When more nodes than this are not ready, and they are most of the cluster, the likelier fault is
/// in the control plane's network. Kubernetes slows its own evictions for the same reason.
const FEW_NODES: usize = 3;

/// How long after a pod has failed a fault of its chips may still be confirmed as the cause.
const BLAME: Duration = Duration::from_secs(30);

/// A pod that failed by itself, as one may before the fault under it is even reported.
struct Casualty {
    pod: Pod,
    chips: ChipSet,
    at: Time,
}

/// A host that has a fault, or has had one.
#[derive(Default)]
struct Patient {
    outages: Outages,
    /// The pods that have been told of a fault and left where they are.
    told: BTreeSet<Uid>,
    /// The pods that were terminating and have been forced out.
    forced: BTreeSet<Uid>,
}

/// A member that goes because another member of its gang was hit.
struct Follower {
    hit: Uid,
    eviction: Eviction,
    /// Why, until its eviction is first asked for.
    message: Option<String>,
    /// When we stop asking, if a disruption budget keeps refusing.
    until: Time,
}

#[derive(Default)]
pub(crate) struct Faults {
    patients: BTreeMap<Arc<str>, Patient>,
    followers: BTreeMap<Uid, Follower>,
    casualties: Vec<Casualty>,
    next_look: Time,
}

fn action(eviction: Eviction) -> fn(PodName) -> Action {
    if eviction == Eviction::AtOnce {
        Action::EvictAtOnce
    } else {
        Action::Evict
    }
}

fn describe(part: Part, host: &Host) -> String {
    match (part, host.failure()) {
        (Part::Chip(id), _) => format!("chip {id} of node {} has failed", host.name),
        (Part::Node, why) => format!("node {} has failed: {}", host.name, why.unwrap_or_default()),
    }
}

impl Faults {
    pub(crate) fn look(&mut self, board: &mut Board) {
        let failed = std::mem::take(&mut board.ledger.news.failed);
        let (now, nodes) = (board.ledger.now(), board.ledger.nodes());
        let asks = |pod: &Pod| {
            pod.ours && pod.owned && board.ledger.pods().recovery(pod).eviction() != Eviction::Never
        };
        let failed = failed.into_iter().filter(|(pod, _)| asks(pod));
        self.casualties.extend(failed.map(|(pod, chips)| Casualty {
            pod,
            chips,
            at: now,
        }));
        let quarantine = board.settings.quarantine;
        for host in board.ledger.news.hosts.iter().map(|&slot| &nodes[slot]) {
            if failing(host).next().is_some() || self.patients.contains_key(&host.name) {
                let patient = self.patients.entry(host.name.clone()).or_default();
                patient.outages.observe(host, now, quarantine);
            }
        }
        if now >= self.next_look {
            self.next_look = now + LOOK;
            self.casualties.retain(|casualty| now < casualty.at + BLAME);
            self.look_at_hosts(board);
        }
        self.followers
            .retain(|uid, follower| follower.pursue(board, uid));
    }

    fn look_at_hosts(&mut self, board: &mut Board) {
        let (now, nodes) = (board.ledger.now(), board.ledger.nodes());
        let silent = |host: &Host| host.machine.as_ref().is_some_and(|machine| !machine.ready);
        let hosts = self.patients.keys().filter_map(|name| nodes.find(name));
        let count = hosts.filter(|&slot| silent(&nodes[slot])).count();
        let partitioned = count > FEW_NODES && 2 * count > nodes.managed().count();
        self.patients.retain(|name, patient| {
            let Some(slot) = board.ledger.nodes().find(name) else {
                return false;
            };
            let host = &board.ledger.nodes()[slot];
            patient
                .outages
                .observe(host, now, board.settings.quarantine);
            if !(partitioned && silent(host)) {
                patient.treat(board, slot, &mut self.followers);
                self.casualties.retain(|casualty| {
                    !patient.explains(board, slot, casualty, &mut self.followers)
                });
            }
            board
                .ledger
                .set_quarantine(slot, patient.outages.closed_chips());
            !patient.outages.is_empty()
        });
    }
}

impl Patient {
    fn close(&mut self, part: Part, host: &Host, outbox: &mut Outbox) {
        if self.outages.close(part) {
            let message = format!(
                "{}, and stays closed for a while after it recovers",
                describe(part, host)
            );
            outbox.record(
                Subject::Node(host.name.clone()),
                true,
                "NPUsQuarantined",
                message,
            );
        }
    }

    /// Whether a fault of this host is why the pod failed. If so, its gang goes as if we had evicted it.
    fn explains(
        &mut self,
        board: &mut Board,
        slot: Slot,
        casualty: &Casualty,
        followers: &mut BTreeMap<Uid, Follower>,
    ) -> bool {
        let (Casualty { pod, chips, at }, host) = (casualty, &board.ledger.nodes()[slot]);
        let here = matches!(&pod.phase, Phase::Bound(node) if **node == *host.name);
        let parts = here.then(|| self.outages.confirmed(board.ledger.now()));
        let Some(part) = parts.into_iter().flatten().find(|part| part.hits(*chips)) else {
            return false;
        };
        self.close(part, host, &mut board.outbox);
        let (recovery, fault) = (board.ledger.pods().recovery(pod), describe(part, host));
        if let Some(gang) = pod.gang_key().filter(|_| !recovery.spares_gang()) {
            enlist(
                board,
                (&pod.name, gang, *at),
                recovery.eviction(),
                &fault,
                followers,
            );
        }
        true
    }

    fn treat(&mut self, board: &mut Board, slot: Slot, followers: &mut BTreeMap<Uid, Follower>) {
        let (now, ledger) = (board.ledger.now(), &board.ledger);
        for pods in [&mut self.told, &mut self.forced] {
            pods.retain(|uid| ledger.pods().get(uid).is_some());
        }
        let parts = self.outages.confirmed(now);
        let hit = |entry: Entry<'_>| {
            let part = parts.iter().find(|part| part.hits(entry.chips_in_use()));
            Some((entry.uid().clone(), *part?))
        };
        let tenants = ledger.tenants(slot).take_while(|_| !parts.is_empty());
        let hits: Vec<_> = tenants
            .filter(|e| e.pod.ours && e.pod.is_bound())
            .filter_map(hit)
            .collect();

        for (uid, part) in hits {
            let (entry, host) = (board.ledger.entry(&uid), &board.ledger.nodes()[slot]);
            let (pod, recovery) = (entry.pod, board.ledger.pods().recovery(entry.pod));
            let eviction = recovery.eviction();
            if eviction == Eviction::Never || !pod.owned {
                if pod.wanted > 0 && !entry.leaving && self.told.insert(uid.clone()) {
                    let advice = match eviction {
                        Eviction::Never => "label fault-scheduling is not grace or force",
                        _ => "no controller would replace it",
                    };
                    let message = format!(
                        "{}. This pod is not evicted, since {advice}",
                        describe(part, host)
                    );
                    board.warn(&uid, "NPUFailed", message);
                }
                continue;
            }
            self.close(part, host, &mut board.outbox);
            if let Some(due) = pod.leaves {
                // A dead node never confirms that its pods have stopped, and a StatefulSet waits
                // for that. The limit is Huawei's default `grace-over-time`.
                let overdue = due.saturating_sub(pod.grace) + MAX_GRACE <= now;
                if (overdue || eviction == Eviction::AtOnce) && self.forced.insert(uid.clone()) {
                    board.evict_by(&uid, Action::EvictAtOnce);
                }
            } else if !entry.leaving && entry.record.spared_until <= now {
                let fault = describe(part, host);
                if !recovery.spares_gang() {
                    let (hit, gang) = (pod.name.clone(), pod.gang_key().cloned());
                    if let Some(gang) = gang {
                        enlist(board, (&hit, &gang, Time::MAX), eviction, &fault, followers);
                    }
                }
                board.warn(&uid, "FaultEviction", format!("{fault}. Evicting this pod"));
                board.evict_by(&uid, action(eviction));
            }
        }
    }
}

/// Has the members that were made before the hit follow the one that was hit. They count as leaving
/// from now on, so that no replacement joins them.
fn enlist(
    board: &mut Board,
    (hit, gang, at): (&PodName, &GangKey, Time),
    eviction: Eviction,
    fault: &str,
    followers: &mut BTreeMap<Uid, Follower>,
) {
    let message = format!("{fault}, under pod {} of the same gang", hit.name);
    let (ledger, hit) = (&board.ledger, &hit.uid);
    let placed = |entry: &Entry<'_>| entry.pod.is_bound() || entry.stage() >= Some(Stage::Binding);
    let others = ledger
        .members(gang)
        .filter(placed)
        .filter(|e| e.pod.ours && !e.leaving && e.uid() != hit && e.pod.created < at);
    let until = ledger.now() + MAX_GRACE;
    for (uid, owned) in Vec::from_iter(others.map(|e| (e.uid().clone(), e.pod.owned))) {
        if owned {
            board.ledger.doom(&uid);
            let (hit, message) = (
                hit.clone(),
                Some(format!("{message}. Evicting this pod too")),
            );
            followers.insert(
                uid,
                Follower {
                    hit,
                    eviction,
                    message,
                    until,
                },
            );
        } else {
            let advice = "This pod is not evicted, since no controller would replace it";
            board.warn(&uid, "NPUFailed", format!("{message}. {advice}"));
        }
    }
}

impl Follower {
    /// Evicts the follower once the member that was hit has really gone, since a disruption budget
    /// must not be spent on the healthy members first. Returns whether there is more to do.
    fn pursue(&mut self, board: &mut Board, uid: &Uid) -> bool {
        let now = board.ledger.now();
        let staying = |entry: &Entry<'_>| {
            entry.pod.leaves.is_none() && board.ledger.slot_of(*entry).is_some()
        };
        let Some(entry) = board.ledger.get(uid).filter(staying) else {
            return false;
        };
        match board.ledger.get(&self.hit).filter(staying) {
            Some(hit) if hit.leaving => {}
            Some(_) => {
                board.ledger.spare(uid);
                return false;
            }
            None => {
                let again = !entry.leaving && entry.record.spared_until <= now;
                if let Some(message) = self.message.take() {
                    board.warn(uid, "FaultEviction", message);
                } else if !again {
                    return now < self.until;
                }
                board.evict_by(uid, action(self.eviction));
            }
        }
        true
    }
}
