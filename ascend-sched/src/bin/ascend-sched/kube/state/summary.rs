//! What the state tells operators about the cluster.

use ascend_sched::{Cluster, Node};

use super::host::Host;
use super::table::addresses;
use super::{State, Subject};

/// Counts by state, for the metrics.
#[derive(Debug)]
pub(crate) struct Census {
    pub(crate) nodes: Vec<(&'static str, u64)>,
    pub(crate) chips: Vec<(&'static str, u64)>,
    pub(crate) pods: Vec<(&'static str, u64)>,
    pub(crate) gangs: Vec<(&'static str, u64)>,
}

fn count(items: impl Iterator) -> u64 {
    items.count() as u64
}

impl State {
    fn managed(&self) -> impl Iterator<Item = &Host> {
        let hosts = self.hosts.iter().map(|(_, host)| host);
        hosts.filter(|host| host.machine.is_some())
    }

    pub(crate) fn census(&self) -> Census {
        let nodes = || self.managed().filter_map(|host| host.chips.as_ref());
        let chips = |set: fn(&Node) -> _| {
            nodes()
                .map(set)
                .map(ascend_sched::ChipSet::len)
                .map(u64::from)
                .sum()
        };
        let pending = || {
            let entries = self.pending.iter().map(|uid| &self.pods[uid]);
            entries.filter(|entry| entry.pod.wanted > 0 && entry.pod.ours)
        };
        let gangs = || self.gangs.values();
        Census {
            nodes: vec![
                ("in_service", count(nodes())),
                (
                    "out_of_service",
                    count(self.managed().filter(|h| h.chips.is_none())),
                ),
                (
                    "kept_for_gang",
                    count(self.managed().filter(|h| h.claim.is_some())),
                ),
            ],
            chips: vec![
                ("free", chips(Node::free)),
                ("busy", chips(|node| node.busy() - node.unhealthy())),
                ("unhealthy", chips(Node::unhealthy)),
            ],
            pods: vec![
                (
                    "waiting",
                    count(pending().filter(|e| e.reservation().is_none())),
                ),
                (
                    "reserved",
                    count(pending().filter(|e| e.reservation().is_some())),
                ),
            ],
            gangs: vec![
                (
                    "waiting",
                    count(gangs().filter(|gang| gang.reason.is_some())),
                ),
                (
                    "half_bound",
                    count(gangs().filter(|gang| gang.half_bound.is_some())),
                ),
            ],
        }
    }

    /// The cluster in order of name, and a line for each node that takes no pods.
    pub(crate) fn snapshot(&self) -> ascend_sched::Result<(Cluster, Vec<String>)> {
        let mut hosts: Vec<_> = self.managed().collect();
        hosts.sort_by_key(|host| &host.name);
        let (mut cluster, mut notes) = (Cluster::new(), Vec::new());
        for host in hosts {
            let Some(machine) = &host.machine else {
                continue;
            };
            let mut node = host.chips.clone();
            if node.is_none() {
                notes.push(match host.fault {
                    Some(_) => host.absence(),
                    None => format!("node {}: {}", host.name, host.absence()),
                });
                let topology = machine.topology.as_ref().ok();
                node = topology.map(|topology| Node::new(host.name.clone(), topology));
            }
            if let Some(mut node) = node {
                node.set_offline(host.chips.is_none() || machine.is_cordoned());
                node.set_addresses(addresses(host));
                cluster.add(node)?;
            }
        }
        Ok((cluster, notes))
    }

    /// Records an event for each node that has gone out of service, come back or been intruded on.
    pub(super) fn report_trouble(&mut self) {
        for slot in self.changed.clone() {
            let host = &mut self.hosts[slot];
            if host.reported != host.fault && (host.fault.is_some() || host.chips.is_some()) {
                host.reported.clone_from(&host.fault);
                let node = Subject::Node(host.name.clone());
                if host.fault.is_some() {
                    let message = host.absence();
                    self.record(node, true, "NPUsOutOfService", message);
                } else {
                    self.record(
                        node,
                        false,
                        "NPUsInService",
                        "it takes NPU pods again".into(),
                    );
                }
            }
        }
        for uid in std::mem::take(&mut self.intruders) {
            let entry = self.pods.get(&uid);
            let host = entry
                .and_then(|entry| self.slot_of(entry))
                .map(|s| &self.hosts[s]);
            if let (Some(entry), Some(host)) = (entry, host.filter(|h| h.machine.is_some())) {
                let message = format!(
                    "NPU pod {} was put on node {} by another scheduler, so its chips may be given \
                     out twice: set its schedulerName to {}",
                    entry.pod.name, host.name, self.settings.scheduler_name
                );
                let node = Subject::Node(host.name.clone());
                self.record(node, true, "ForeignNPUPod", message.clone());
                self.warn(&uid, "ForeignNPUPod", message);
            }
        }
    }
}
