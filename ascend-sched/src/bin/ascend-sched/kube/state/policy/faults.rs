//! Evicts pods from failed chips and nodes, if the pods' labels ask for it, so that their controllers
//! restart them elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use ascend_sched::ChipSet;

use super::context::Context;
use super::outages::{Component, Outages, failing};
use crate::kube::state::ledger::{Entry, Stage};
use crate::kube::state::names::{GangKey, PodName, Time, Uid};
use crate::kube::state::nodes::{Host, Slot};
use crate::kube::state::outbox::{Action, Outbox, Subject};
use crate::kube::state::pods::{Eviction, MAX_GRACE, Phase, Pod};

/// How often the hosts with faults are checked.
const CHECK_INTERVAL: Duration = Duration::from_millis(200);
/// If more nodes than this are not ready, and they are most of the cluster, no pod is evicted from
/// them: the likelier fault is in the control plane's network. Kubernetes slows its own evictions for
/// the same reason.
const FEW_NODES: usize = 3;

/// How long after a pod has failed a fault of its chips may still be confirmed as the cause.
const CAUSE_WINDOW: Duration = Duration::from_secs(30);

/// A pod that failed without being evicted. That can happen before the hardware fault is reported.
struct FailedPod {
    pod: Pod,
    chips: ChipSet,
    at: Time,
}

/// A host that has a fault, or has had one.
#[derive(Default)]
struct FaultyHost {
    outages: Outages,
    /// The pods that got an event about a fault, and were not evicted.
    told: BTreeSet<Uid>,
    /// The pods that were terminating and have been forced out.
    forced: BTreeSet<Uid>,
}

/// The pending eviction of a gang member, because a fault affected another member, `hit`.
struct PeerEviction {
    hit: Uid,
    eviction: Eviction,
    /// The text of the event. It is taken when the eviction is first requested.
    message: Option<String>,
    /// The time at which we stop retrying, if a disruption budget keeps refusing the eviction.
    until: Time,
}

#[derive(Default)]
pub(crate) struct Faults {
    faulty_hosts: BTreeMap<Arc<str>, FaultyHost>,
    peer_evictions: BTreeMap<Uid, PeerEviction>,
    failed_pods: Vec<FailedPod>,
    next_look: Time,
}

fn action(eviction: Eviction) -> fn(PodName) -> Action {
    if eviction == Eviction::AtOnce {
        Action::EvictAtOnce
    } else {
        Action::Evict
    }
}

fn describe(component: Component, host: &Host) -> String {
    match (component, host.failure()) {
        (Component::Chip(id), _) => format!("chip {id} of node {} has failed", host.name),
        (Component::Node, why) => {
            format!("node {} has failed: {}", host.name, why.unwrap_or_default())
        }
    }
}

impl Faults {
    pub(crate) fn look(&mut self, context: &mut Context) {
        let failed = std::mem::take(&mut context.ledger.changes.failed);
        let (now, nodes) = (context.ledger.now(), context.ledger.nodes());
        let asks = |pod: &Pod| {
            pod.ours
                && pod.owned
                && context.ledger.pods().recovery(pod).eviction() != Eviction::Never
        };
        let failed = failed.into_iter().filter(|(pod, _)| asks(pod));
        self.failed_pods
            .extend(failed.map(|(pod, chips)| FailedPod {
                pod,
                chips,
                at: now,
            }));
        let quarantine = context.settings.quarantine;
        for host in context
            .ledger
            .changes
            .hosts
            .iter()
            .map(|&slot| &nodes[slot])
        {
            if failing(host).next().is_some() || self.faulty_hosts.contains_key(&host.name) {
                let faulty = self.faulty_hosts.entry(host.name.clone()).or_default();
                faulty.outages.observe(host, now, quarantine);
            }
        }
        if now >= self.next_look {
            self.next_look = now + CHECK_INTERVAL;
            self.failed_pods
                .retain(|failed_pod| now < failed_pod.at + CAUSE_WINDOW);
            self.look_at_hosts(context);
        }
        self.peer_evictions
            .retain(|uid, peer| peer.advance(context, uid));
    }

    fn look_at_hosts(&mut self, context: &mut Context) {
        let (now, nodes) = (context.ledger.now(), context.ledger.nodes());
        let silent = |host: &Host| host.machine.as_ref().is_some_and(|machine| !machine.ready);
        let hosts = self.faulty_hosts.keys().filter_map(|name| nodes.find(name));
        let count = hosts.filter(|&slot| silent(&nodes[slot])).count();
        let partitioned = count > FEW_NODES && 2 * count > nodes.managed().count();
        self.faulty_hosts.retain(|name, faulty| {
            let Some(slot) = context.ledger.nodes().find(name) else {
                return false;
            };
            let host = &context.ledger.nodes()[slot];
            faulty
                .outages
                .observe(host, now, context.settings.quarantine);
            if !(partitioned && silent(host)) {
                faulty.evict_affected(context, slot, &mut self.peer_evictions);
                self.failed_pods.retain(|failed_pod| {
                    !faulty.explains(context, slot, failed_pod, &mut self.peer_evictions)
                });
            }
            context
                .ledger
                .set_quarantine(slot, faulty.outages.closed_chips());
            !faulty.outages.is_empty()
        });
    }
}

impl FaultyHost {
    fn close(&mut self, component: Component, host: &Host, outbox: &mut Outbox) {
        if self.outages.close(component) {
            let message = format!(
                "{}, and stays closed for a while after it recovers",
                describe(component, host)
            );
            outbox.record(
                Subject::Node(host.name.clone()),
                true,
                "NPUsQuarantined",
                message,
            );
        }
    }

    /// Returns whether a confirmed fault of this host explains why the pod failed. If so, quarantines
    /// the component and treats the pod's gang as if we had evicted the pod.
    fn explains(
        &mut self,
        context: &mut Context,
        slot: Slot,
        failed_pod: &FailedPod,
        peer_evictions: &mut BTreeMap<Uid, PeerEviction>,
    ) -> bool {
        let (FailedPod { pod, chips, at }, host) = (failed_pod, &context.ledger.nodes()[slot]);
        let here = matches!(&pod.phase, Phase::Bound(node) if **node == *host.name);
        let components = here.then(|| self.outages.confirmed(context.ledger.now()));
        let Some(component) = components
            .into_iter()
            .flatten()
            .find(|component| component.hits(*chips))
        else {
            return false;
        };
        self.close(component, host, &mut context.outbox);
        let (recovery, fault) = (
            context.ledger.pods().recovery(pod),
            describe(component, host),
        );
        if let Some(gang) = pod.gang_key().filter(|_| !recovery.spares_gang()) {
            queue_peer_evictions(
                context,
                (&pod.name, gang, *at),
                recovery.eviction(),
                &fault,
                peer_evictions,
            );
        }
        true
    }

    fn evict_affected(
        &mut self,
        context: &mut Context,
        slot: Slot,
        peer_evictions: &mut BTreeMap<Uid, PeerEviction>,
    ) {
        let (now, ledger) = (context.ledger.now(), &context.ledger);
        for pods in [&mut self.told, &mut self.forced] {
            pods.retain(|uid| ledger.pods().get(uid).is_some());
        }
        let components = self.outages.confirmed(now);
        let hit = |entry: Entry<'_>| {
            let component = components
                .iter()
                .find(|component| component.hits(entry.chips_in_use()));
            Some((entry.uid().clone(), *component?))
        };
        let occupants = ledger
            .occupants(slot)
            .take_while(|_| !components.is_empty());
        let hits: Vec<_> = occupants
            .filter(|e| e.pod.ours && e.pod.is_bound())
            .filter_map(hit)
            .collect();

        for (uid, component) in hits {
            let (entry, host) = (context.ledger.entry(&uid), &context.ledger.nodes()[slot]);
            let (pod, recovery) = (entry.pod, context.ledger.pods().recovery(entry.pod));
            let eviction = recovery.eviction();
            if eviction == Eviction::Never || !pod.owned {
                if pod.wanted > 0 && !entry.leaving && self.told.insert(uid.clone()) {
                    let advice = match eviction {
                        Eviction::Never => "label fault-scheduling is not grace or force",
                        _ => "no controller would replace it",
                    };
                    let message = format!(
                        "{}. This pod is not evicted, since {advice}",
                        describe(component, host)
                    );
                    context.warn(&uid, "NPUFailed", message);
                }
                continue;
            }
            self.close(component, host, &mut context.outbox);
            if let Some(due) = pod.leaves {
                // A dead node never confirms that its pods have stopped, and a StatefulSet waits for
                // that confirmation. So force the pod out after `MAX_GRACE`, which is Huawei's default
                // `grace-over-time`.
                let overdue = due.saturating_sub(pod.grace) + MAX_GRACE <= now;
                if (overdue || eviction == Eviction::AtOnce) && self.forced.insert(uid.clone()) {
                    context.evict_by(&uid, Action::EvictAtOnce);
                }
            } else if !entry.leaving && entry.record.protected_until <= now {
                let fault = describe(component, host);
                if !recovery.spares_gang() {
                    let (hit, gang) = (pod.name.clone(), pod.gang_key().cloned());
                    if let Some(gang) = gang {
                        queue_peer_evictions(
                            context,
                            (&hit, &gang, Time::MAX),
                            eviction,
                            &fault,
                            peer_evictions,
                        );
                    }
                }
                context.warn(&uid, "FaultEviction", format!("{fault}. Evicting this pod"));
                context.evict_by(&uid, action(eviction));
            }
        }
    }
}

/// Queues the eviction of the other members of the gang of pod `hit`, if they were created before `at`.
/// They count as leaving from now on, so that no replacement joins them.
fn queue_peer_evictions(
    context: &mut Context,
    (hit, gang, at): (&PodName, &GangKey, Time),
    eviction: Eviction,
    fault: &str,
    peer_evictions: &mut BTreeMap<Uid, PeerEviction>,
) {
    let message = format!("{fault}, under pod {} of the same gang", hit.name);
    let (ledger, hit) = (&context.ledger, &hit.uid);
    let placed = |entry: &Entry<'_>| entry.pod.is_bound() || entry.stage() >= Some(Stage::Binding);
    let others = ledger
        .members(gang)
        .filter(placed)
        .filter(|e| e.pod.ours && !e.leaving && e.uid() != hit && e.pod.created < at);
    let until = ledger.now() + MAX_GRACE;
    for (uid, owned) in Vec::from_iter(others.map(|e| (e.uid().clone(), e.pod.owned))) {
        if owned {
            context.ledger.mark_evicting(&uid);
            let (hit, message) = (
                hit.clone(),
                Some(format!("{message}. Evicting this pod too")),
            );
            peer_evictions.insert(
                uid,
                PeerEviction {
                    hit,
                    eviction,
                    message,
                    until,
                },
            );
        } else {
            let advice = "This pod is not evicted, since no controller would replace it";
            context.warn(&uid, "NPUFailed", format!("{message}. {advice}"));
        }
    }
}

impl PeerEviction {
    /// Evicts the member `uid` once the member `hit` is terminating or gone, so that a disruption
    /// budget is not spent on the healthy members first. Returns whether this must be called again.
    fn advance(&mut self, context: &mut Context, uid: &Uid) -> bool {
        let now = context.ledger.now();
        let staying = |entry: &Entry<'_>| {
            entry.pod.leaves.is_none() && context.ledger.slot_of(*entry).is_some()
        };
        let Some(entry) = context.ledger.get(uid).filter(staying) else {
            return false;
        };
        match context.ledger.get(&self.hit).filter(staying) {
            Some(hit) if hit.leaving => {}
            Some(_) => {
                context.ledger.protect(uid);
                return false;
            }
            None => {
                let again = !entry.leaving && entry.record.protected_until <= now;
                if let Some(message) = self.message.take() {
                    context.warn(uid, "FaultEviction", message);
                } else if !again {
                    return now < self.until;
                }
                context.evict_by(uid, action(self.eviction));
            }
        }
        true
    }
}
