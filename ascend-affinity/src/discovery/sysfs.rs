//! What the kernel says of CPUs, NUMA nodes and PCI devices. A missing file is missing knowledge,
//! never an error: containers hide parts of sysfs, and kernels without NUMA lack others.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::{CpuSet, NodeId, NumaNode, PciAddress};

const HUAWEI: u32 = 0x19e5;
/// The device ids that Ascend's driver claims. Huawei's bridges and network cards have others.
const ASCEND: [u32; 12] = [
    0xd100, 0xd105, 0xd500, 0xd501, 0xd801, 0xd802, 0xd803, 0xd804, 0xd805, 0xd806, 0xd807, 0xd808,
];
const ASCEND_310P: [u32; 2] = [0xd500, 0xd501];
/// A 310P Duo card's subsystem id, less its last digit.
const DUO: u32 = 0x11;

/// A PCI function with Ascend chips behind it.
pub(super) struct Function {
    pub(super) node: Option<NodeId>,
    pub(super) chips: usize,
}

fn value<T: FromStr>(file: PathBuf) -> Option<T> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

fn hex(file: PathBuf) -> Option<u32> {
    u32::from_str_radix(value::<String>(file)?.trim_start_matches("0x"), 16).ok()
}

/// The entries of `folder` that are named `prefix` and then a `T`.
pub(super) fn entries<T: FromStr + Ord>(folder: &Path, prefix: &str) -> BTreeMap<T, PathBuf> {
    let key = |entry: &fs::DirEntry| {
        entry
            .file_name()
            .to_str()?
            .strip_prefix(prefix)?
            .parse()
            .ok()
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter_map(|entry| Some((key(&entry)?, entry.path())))
        .collect()
}

pub(super) fn nodes(root: &Path) -> Vec<NumaNode> {
    let folders = entries::<u32>(&root.join("devices/system/node"), "node");
    let node = |(id, folder): (&u32, &PathBuf)| {
        // One distance for each node that exists, in the order of their ids.
        let row: String = value(folder.join("distance")).unwrap_or_default();
        let row = row
            .split_whitespace()
            .map_while(|distance| distance.parse().ok());
        let distances = folders.keys().copied().map(NodeId).zip(row).collect();
        Some(NumaNode {
            id: NodeId(*id),
            cpus: value(folder.join("cpulist"))?,
            distances,
        })
    };
    folders.iter().filter_map(node).collect()
}

pub(super) fn smt_siblings(root: &Path) -> Vec<CpuSet> {
    let mut seen = BTreeSet::new();
    let mut cores = Vec::new();
    for (cpu, folder) in entries::<u32>(&root.join("devices/system/cpu"), "cpu") {
        if !seen.contains(&cpu) {
            let siblings: CpuSet =
                value(folder.join("topology/thread_siblings_list")).unwrap_or_default();
            let core: CpuSet = siblings.iter().filter(|cpu| seen.insert(*cpu)).collect();
            cores.extend((core.len() > 1).then_some(core));
        }
    }
    cores
}

/// The host's Ascend functions. The kinds at the `mounted` addresses count even if they are too new
/// for the table above.
pub(super) fn functions(root: &Path, mounted: &[PciAddress]) -> BTreeMap<PciAddress, Function> {
    let mut folders = entries::<PciAddress>(&root.join("bus/pci/devices"), "");
    folders.retain(|_, folder| hex(folder.join("vendor")) == Some(HUAWEI));
    let kinds = mounted
        .iter()
        .filter_map(|address| hex(folders.get(address)?.join("device")));
    let kinds: BTreeSet<_> = kinds.chain(ASCEND).collect();

    let function = |(address, folder): (PciAddress, PathBuf)| {
        let kind = hex(folder.join("device")).filter(|kind| kinds.contains(kind))?;
        // A virtual function is a slice of a chip that is listed already.
        if folder.join("physfn").symlink_metadata().is_ok() && !mounted.contains(&address) {
            return None;
        }
        let is_duo = ASCEND_310P.contains(&kind)
            && hex(folder.join("subsystem_device")).is_some_and(|id| id >> 4 == DUO);
        // -1, for no node, is not a `u32`.
        let node = value(folder.join("numa_node")).map(NodeId);
        Some((
            address,
            Function {
                node,
                chips: 1 + usize::from(is_duo),
            },
        ))
    };
    folders.into_iter().filter_map(function).collect()
}
