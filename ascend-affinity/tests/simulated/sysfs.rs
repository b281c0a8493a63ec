//! A folder that stands for `/sys` and `/dev`.

use std::fs;

use ascend_affinity::{CpuSet, Discovery};
use ascend_sim::dcmi::Chip;
use tempfile::TempDir;

pub(crate) struct Sysfs {
    root: TempDir,
    cpus: CpuSet,
}

/// The bus and node of each device of an eight-device Kunpeng host, by physical id.
pub(crate) const KUNPENG: [(u8, i32); 8] = [
    (0xc1, 6),
    (0xc2, 6),
    (0x81, 4),
    (0x82, 4),
    (0x01, 0),
    (0x02, 0),
    (0x41, 2),
    (0x42, 2),
];

pub(crate) fn address(bus: u8) -> String {
    format!("0000:{bus:02x}:00.0")
}

/// These devices of that host, as DCMI lists them in a container.
pub(crate) fn kunpeng_chips(
    physical_ids: impl IntoIterator<Item = u32>,
) -> impl Iterator<Item = Chip> {
    physical_ids
        .into_iter()
        .map(|id| Chip::new(id, id).pci(address(KUNPENG[id as usize].0)))
}

impl Sysfs {
    pub(crate) fn new(nodes: u32, size: u32) -> Self {
        let sysfs = Self {
            root: tempfile::tempdir().unwrap(),
            cpus: (0..nodes * size).collect(),
        };
        for node in 0..nodes {
            sysfs.write(
                &format!("devices/system/node/node{node}/cpulist"),
                format!("{}-{}", node * size, (node + 1) * size - 1),
            );
        }
        sysfs
    }

    /// That host, with one of Huawei's network cards among its devices.
    pub(crate) fn kunpeng() -> Self {
        let sysfs = Self::new(8, 24);
        KUNPENG
            .iter()
            .for_each(|(bus, node)| sysfs.function(*bus, 0xd802, *node));
        sysfs.function(0x7d, 0xa222, 0);
        sysfs
    }

    pub(crate) fn write(&self, file: &str, text: impl std::fmt::Display) {
        let file = self.root.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, format!("{text}\n")).unwrap();
    }

    pub(crate) fn attribute(&self, bus: u8, name: &str, value: impl std::fmt::Display) {
        self.write(&format!("bus/pci/devices/{}/{name}", address(bus)), value);
    }

    pub(crate) fn function(&self, bus: u8, kind: u16, node: i32) {
        self.attribute(bus, "vendor", "0x19e5");
        self.attribute(bus, "device", format!("{kind:#06x}"));
        self.attribute(bus, "numa_node", node);
    }

    pub(crate) fn discovery(&self) -> Discovery {
        Discovery::new()
            .sysfs_root(self.root.path())
            .dev_root(self.root.path().join("dev"))
            .cpus_allowed(self.cpus.clone())
    }
}
