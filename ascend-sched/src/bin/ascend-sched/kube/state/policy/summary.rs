//! What the state tells operators about the cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use ascend_sched::{ChipSet, Cluster, Node};

use super::context::Context;
use super::gang::Gangs;
use crate::kube::state::ledger::Ledger;
use crate::kube::state::outbox::Subject;

/// Counts by state, for the metrics.
#[derive(Debug)]
pub(crate) struct Counts {
    pub(crate) nodes: Vec<(&'static str, usize)>,
    pub(crate) chips: Vec<(&'static str, usize)>,
    pub(crate) pods: Vec<(&'static str, usize)>,
    pub(crate) gangs: Vec<(&'static str, usize)>,
}

pub(crate) fn counts(context: &Context, gangs: &Gangs) -> Counts {
    let ledger = &context.ledger;
    let managed = || {
        ledger
            .nodes()
            .managed()
            .map(|(slot, _)| &ledger.usage(slot).chips)
    };
    let chips = |set: fn(&Node) -> ChipSet| {
        managed()
            .flatten()
            .map(|node| set(node).len() as usize)
            .sum()
    };
    let pods = |reserved| {
        let ours = ledger.pending().filter(|e| e.pod.wanted > 0 && e.pod.ours);
        ours.filter(|e| e.reservation().is_some() == reserved)
            .count()
    };
    let (waiting, half_bound) = gangs.counts();
    Counts {
        nodes: vec![
            ("in_service", managed().flatten().count()),
            ("out_of_service", managed().filter(|n| n.is_none()).count()),
            (
                "sub_healthy",
                ledger
                    .nodes()
                    .managed()
                    .filter(|(_, host)| host.is_sub_healthy())
                    .count(),
            ),
            ("kept_for_gang", context.claims.count()),
        ],
        chips: vec![
            ("free", chips(Node::free)),
            ("busy", chips(|node| node.busy() - node.unhealthy())),
            ("unhealthy", chips(Node::unhealthy)),
        ],
        pods: vec![("waiting", pods(false)), ("reserved", pods(true))],
        gangs: vec![("waiting", waiting), ("half_bound", half_bound)],
    }
}

/// Returns the cluster with its nodes in order of name, and a note for each node that takes no pods.
pub(crate) fn snapshot(ledger: &Ledger) -> ascend_sched::Result<(Cluster, Vec<String>)> {
    let mut hosts: Vec<_> = ledger.nodes().managed().collect();
    hosts.sort_by_key(|(_, host)| &host.name);
    let (mut cluster, mut notes) = (Cluster::new(), Vec::new());
    for (slot, host) in hosts {
        let Some(machine) = &host.machine else {
            continue;
        };
        let usage = ledger.usage(slot);
        let mut node = usage.chips.clone();
        if node.is_none() {
            notes.push(match usage.fault {
                Some(_) => ledger.why_unavailable(Some(slot)),
                None => format!("node {}: {}", host.name, ledger.why_unavailable(Some(slot))),
            });
            let ids = machine.devices.iter().flatten().map(|device| device.id);
            let ids = Some(ChipSet::from_ids(ids)?).filter(|ids| !ids.is_empty());
            node = machine.topology.as_ref().ok().map(|topology| {
                let own =
                    ids.and_then(|ids| Node::with_chips(host.name.clone(), topology, ids).ok());
                own.unwrap_or_else(|| Node::new(host.name.clone(), topology))
            });
        }
        if let Some(mut node) = node {
            node.set_offline(usage.chips.is_none() || machine.is_cordoned());
            node.set_addresses(host.addresses(true));
            cluster.add(node)?;
        }
    }
    Ok((cluster, notes))
}

/// A line for each chip that is cut into virtual NPUs, in order of node.
pub(crate) fn slices(ledger: &Ledger) -> Vec<String> {
    let mut hosts: Vec<_> = ledger.nodes().managed().collect();
    hosts.sort_by_key(|(_, host)| &host.name);
    let mut lines = Vec::new();
    for (slot, host) in hosts {
        let mut add = |id, what: String| lines.push(format!("{}  chip {id}: {what}", host.name));
        for (id, chip) in ledger.cut_chips(slot, None) {
            add(id, chip.to_string());
        }
        let fixed = host.machine.iter().filter(|_| host.chip_kind().is_none());
        let devices = fixed.flat_map(|machine| machine.devices.iter().flatten());
        for device in devices.filter(|device| !device.slices.is_empty()) {
            add(
                device.id,
                format!("{} (static)", device.slices.join(", ").escape_debug()),
            );
        }
    }
    lines
}

/// For each node that is out of service, the fault that its last event reported.
#[derive(Default)]
pub(crate) struct Notices(BTreeMap<Arc<str>, String>);

impl Notices {
    /// Records an event for each node that has gone out of service or come back, for each NPU pod that
    /// another scheduler bound, and for each pod with invalid values.
    pub(crate) fn report(&mut self, context: &mut Context) {
        let Context { ledger, outbox, .. } = context;
        self.0.retain(|name, _| ledger.nodes().find(name).is_some());
        for &slot in &ledger.changes.hosts {
            let (name, usage) = (&ledger.nodes()[slot].name, ledger.usage(slot));
            let node = || Subject::Node(name.clone());
            if let Some(fault) = &usage.fault {
                if self.0.insert(name.clone(), fault.clone()).as_ref() != Some(fault) {
                    outbox.record(
                        node(),
                        true,
                        "NPUsOutOfService",
                        ledger.why_unavailable(Some(slot)),
                    );
                }
            } else if usage.chips.is_some() && self.0.remove(name).is_some() {
                let message = "it takes NPU pods again".into();
                outbox.record(node(), false, "NPUsInService", message);
            }
        }
        report_invalid_pods(context);
        for uid in std::mem::take(&mut context.ledger.changes.foreign_pods) {
            let entry = context.ledger.get(&uid);
            let host = entry
                .and_then(|entry| context.ledger.slot_of(entry))
                .map(|s| &context.ledger.nodes()[s]);
            if let (Some(entry), Some(host)) = (entry, host.filter(|h| h.machine.is_some())) {
                let message = format!(
                    "NPU pod {} was put on node {} by another scheduler, so its chips may be given \
                     out twice: set its schedulerName to {}",
                    entry.pod.name, host.name, context.settings.scheduler_name
                );
                let node = Subject::Node(host.name.clone());
                context
                    .outbox
                    .record(node, true, "ForeignNPUPod", message.clone());
                context.warn(&uid, "ForeignNPUPod", message);
            }
        }
    }
}

/// Records an `AnnotationIgnored` event for each pod with invalid values.
fn report_invalid_pods(context: &mut Context) {
    let ledger = &context.ledger;
    let mut strays = Vec::new();
    for &slot in &ledger.changes.hosts {
        let usage = ledger.usage(slot);
        if let Some(node) = usage
            .chips
            .as_ref()
            .filter(|node| !usage.taken.is_subset(node.chips()))
        {
            let occupants = ledger
                .occupants(slot)
                .filter(|e| !e.chips.is_subset(node.chips()));
            strays.extend(occupants.map(|entry| entry.uid().clone()));
        }
    }
    for uid in strays {
        context
            .ledger
            .note_invalid(&uid, "it lists chips that its node does not have");
    }
    for (uid, problem) in std::mem::take(&mut context.ledger.changes.invalid_pods) {
        let ledger = &context.ledger;
        let managed = |slot| ledger.nodes()[slot].machine.is_some();
        let entry = ledger
            .get(&uid)
            .filter(|&e| e.pod.ours || ledger.slot_of(e).is_some_and(managed));
        if let Some(entry) = entry {
            let message = format!("ignored in pod {}: {problem}", entry.pod.name);
            context.warn(&uid, "AnnotationIgnored", message);
        }
    }
}
