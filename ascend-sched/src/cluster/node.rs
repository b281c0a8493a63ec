//! One server and the state of its chips.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::counted;
use crate::job::Level;
use crate::rank_table::Addresses;
use crate::{ChipSet, Error, Result, Topology};

/// A server, and the state of its chips. A setter that fails leaves the node as it was.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Node {
    name: Arc<str>,
    topology: Topology,
    chips: ChipSet,
    /// The id that stands for the topology's chip 0.
    base: u32,
    busy: ChipSet,
    unhealthy: ChipSet,
    network_unhealthy: ChipSet,
    super_pod: Option<u32>,
    rack: Option<u32>,
    /// `None` if the node has no labels.
    labels: Option<Arc<BTreeMap<String, String>>>,
    offline: bool,
    model: Option<Arc<str>>,
    addresses: Option<Arc<Addresses>>,
}

impl Node {
    /// An idle, healthy node whose chip ids start at 0.
    pub fn new(name: impl Into<Arc<str>>, topology: &Topology) -> Self {
        Self {
            name: name.into(),
            topology: topology.of_nodes().clone(),
            chips: ChipSet::first(topology.chips()),
            base: 0,
            busy: ChipSet::EMPTY,
            unhealthy: ChipSet::EMPTY,
            network_unhealthy: ChipSet::EMPTY,
            super_pod: None,
            rack: None,
            labels: None,
            offline: false,
            model: None,
            addresses: None,
        }
    }

    /// An idle, healthy node with these chip ids. It may have fewer chips than its topology.
    ///
    /// If the topology has one group, any ids are valid. Otherwise the ids must show which group each
    /// chip is in: they must be the topology's ids plus one common offset (8-15 for 0-7).
    ///
    /// # Errors
    /// If there are too many ids, or they do not show which group each chip is in.
    pub fn with_chips(
        name: impl Into<Arc<str>>,
        topology: &Topology,
        chips: ChipSet,
    ) -> Result<Self> {
        let mut node = Self {
            chips,
            ..Self::new(name, topology)
        };
        let count = topology.chips();
        if chips.len() > count {
            let problem = format!(
                "{chips} are too many; {topology} has {}",
                counted(count as usize, "chip")
            );
            return Err(node.invalid("chips", problem));
        }
        if let (Some(lowest), [_, _, ..]) = (chips.iter().next(), topology.groups()) {
            node.base = if chips.len() == count {
                lowest
            } else {
                lowest - lowest % count
            };
            if !chips
                .shifted_down(node.base)
                .is_subset(ChipSet::first(count))
            {
                let problem = format!(
                    "{chips} do not tell the interconnect groups of {topology}; \
                     give {count} consecutive ids, or some of {}",
                    ChipSet::first(count).shifted_up(lowest - lowest % count)
                );
                return Err(node.invalid("chips", problem));
            }
        }
        Ok(node)
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The topology.
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// All chips of the node.
    pub fn chips(&self) -> ChipSet {
        self.chips
    }

    /// The chips that pods hold. They may be unhealthy too.
    pub fn busy(&self) -> ChipSet {
        self.busy
    }

    /// The chips that no pod may get.
    pub fn unhealthy(&self) -> ChipSet {
        self.unhealthy
    }

    /// The chips that only one-pod jobs may get.
    pub fn network_unhealthy(&self) -> ChipSet {
        self.network_unhealthy
    }

    /// The healthy chips that no pod holds, with network or without.
    pub fn free(&self) -> ChipSet {
        self.chips - self.busy - self.unhealthy
    }

    /// The physical super-pod that the node belongs to.
    pub fn super_pod(&self) -> Option<u32> {
        self.super_pod
    }

    /// The node's rack, numbered within its super-pod.
    pub fn rack(&self) -> Option<u32> {
        self.rack
    }

    /// The value of a label, for a job's [`Level`].
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.as_ref()?.get(key).map(String::as_str)
    }

    pub(super) fn labels(&self) -> Option<&BTreeMap<String, String>> {
        self.labels.as_deref()
    }

    /// Whether the whole node is out of service.
    pub fn is_offline(&self) -> bool {
        self.offline
    }

    /// The chip model, such as `910B3`.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// The addresses that a rank table needs.
    pub fn addresses(&self) -> Option<&Addresses> {
        self.addresses.as_deref()
    }

    /// Replaces the busy chips.
    ///
    /// # Errors
    /// If the node lacks one of the chips.
    pub fn set_busy(&mut self, chips: ChipSet) -> Result<()> {
        self.busy = self.own("busy", chips.iter().map(i64::from))?;
        Ok(())
    }

    /// Replaces the unhealthy chips.
    ///
    /// # Errors
    /// If the node lacks one of the chips.
    pub fn set_unhealthy(&mut self, chips: ChipSet) -> Result<()> {
        self.unhealthy = self.own("unhealthy", chips.iter().map(i64::from))?;
        Ok(())
    }

    /// Replaces the chips without network.
    ///
    /// # Errors
    /// If the node lacks one of the chips.
    pub fn set_network_unhealthy(&mut self, chips: ChipSet) -> Result<()> {
        self.network_unhealthy = self.own("network_unhealthy", chips.iter().map(i64::from))?;
        Ok(())
    }

    /// Sets the physical super-pod.
    pub fn set_super_pod(&mut self, super_pod: Option<u32>) {
        self.super_pod = super_pod;
    }

    /// Sets the rack.
    pub fn set_rack(&mut self, rack: Option<u32>) {
        self.rack = rack;
    }

    /// Replaces the labels. If the node has no super-pod or no rack yet, reads that id from the label
    /// [`Level::SUPER_POD`] or [`Level::RACK`].
    pub fn set_labels(&mut self, labels: impl Into<Arc<BTreeMap<String, String>>>) {
        let labels = labels.into();
        let id = |key| labels.get(key)?.parse().ok();
        self.super_pod = self.super_pod.or_else(|| id(Level::SUPER_POD));
        self.rack = self.rack.or_else(|| id(Level::RACK));
        self.labels = (!labels.is_empty()).then_some(labels);
    }

    /// Takes the node out of service, or puts it back.
    pub fn set_offline(&mut self, offline: bool) {
        self.offline = offline;
    }

    /// Sets the chip model.
    pub fn set_model(&mut self, model: Option<&str>) {
        self.model = model.map(Arc::from);
    }

    /// Sets the addresses that a rank table needs.
    pub fn set_addresses(&mut self, addresses: Option<Addresses>) {
        self.addresses = addresses.map(Arc::new);
    }

    /// Marks free chips busy.
    ///
    /// # Errors
    /// If one of the chips is not free.
    pub fn allocate(&mut self, chips: ChipSet) -> Result<()> {
        if !chips.is_subset(self.free()) {
            return Err(Error::NotFree {
                node: self.name().into(),
                chips: chips - self.free(),
            });
        }
        self.busy |= chips;
        Ok(())
    }

    /// Frees busy chips.
    ///
    /// # Errors
    /// If one of the chips is not busy.
    pub fn release(&mut self, chips: ChipSet) -> Result<()> {
        if !chips.is_subset(self.busy) {
            return Err(Error::NotBusy {
                node: self.name().into(),
                chips: chips - self.busy,
            });
        }
        self.busy -= chips;
        Ok(())
    }

    /// Whether `chips` is a valid set on this node for a pod in a job of `pods` pods. Only the
    /// topology counts: the chips may be busy or unhealthy.
    pub fn is_valid_set(&self, chips: ChipSet, pods: usize) -> bool {
        let shape = self.topology.shape(chips.len(), pods);
        chips.is_subset(self.chips)
            && shape.is_some_and(|shape| {
                shape.admits(self.topology.layout(), chips.shifted_down(self.base))
            })
    }

    pub(crate) fn base(&self) -> u32 {
        self.base
    }

    pub(crate) fn shared_name(&self) -> Arc<str> {
        Arc::clone(&self.name)
    }

    /// Sets the busy chips without validation. The caller must know that the node has these chips.
    pub(crate) fn overwrite_busy(&mut self, chips: ChipSet) {
        self.busy = chips & self.chips;
    }

    /// Converts `ids` to a set. Fails with an error about `field` if the node lacks one of the chips.
    pub(super) fn own(&self, field: &str, ids: impl IntoIterator<Item = i64>) -> Result<ChipSet> {
        ids.into_iter().try_fold(ChipSet::EMPTY, |set, id| {
            if u32::try_from(id).is_ok_and(|id| self.chips.contains(id)) {
                Ok(set | ChipSet::from_bits(1 << id))
            } else {
                Err(self.invalid(
                    field,
                    format!("chip {id} is out of range; valid ids: {}", self.chips),
                ))
            }
        })
    }

    pub(crate) fn invalid(&self, field: &str, problem: impl Into<String>) -> Error {
        Error::invalid(format!("node {:?}: {field}", self.name), problem)
    }
}
