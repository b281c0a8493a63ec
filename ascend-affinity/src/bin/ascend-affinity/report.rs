//! Hosts and plans, as tables and as JSON.

use ascend_affinity::{
    CpuSet, Host, HostDevice, LogicId, NodeId, PhysicalId, Plan, UserId, Visible,
};
use serde::Serialize;

/// Text from a file or the environment, with nothing left in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    let escape = |c: char| {
        if c.is_control() && c != '\n' {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    text.chars().map(escape).collect()
}

fn cell(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| {
        value.to_string().escape_debug().to_string()
    })
}

fn table(
    header: impl IntoIterator<Item = impl ToString>,
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let header: Vec<_> = header.into_iter().map(|title| title.to_string()).collect();
    let rows: Vec<_> = [header].into_iter().chain(rows).collect();
    // One very long cell must not widen every row.
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].len().min(40))
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

fn user_id(device: &HostDevice, visible: Option<&Visible>) -> Option<UserId> {
    visible?.user_id(device.logic_id?)
}

pub(crate) fn host(host: &Host, visible: Option<&Visible>) -> String {
    let device = |device: &HostDevice| {
        vec![
            cell(user_id(device, visible)),
            cell(device.logic_id),
            cell(device.physical_id),
            cell(device.card_id),
            cell(device.chip_id),
            cell(device.name.as_ref()),
            cell(device.pci_address),
            cell(device.numa_node),
            cell(device.health),
        ]
    };
    let header = [
        "USER", "LOGIC", "PHYSICAL", "CARD", "CHIP", "NAME", "PCI", "NODE", "HEALTH",
    ];
    let mut parts = vec![table(header, host.devices.iter().map(device))];

    if host.mounted().any(|device| !device.links.is_empty()) {
        let ids: Vec<_> = host
            .mounted()
            .filter_map(|device| device.logic_id)
            .collect();
        let links = |device: &HostDevice| {
            let links = ids.iter().map(|peer| cell(device.links.get(peer)));
            [cell(device.logic_id)].into_iter().chain(links).collect()
        };
        let header = ["LINKS BY LOGIC ID".into()]
            .into_iter()
            .chain(ids.iter().map(LogicId::to_string));
        parts.push(table(header, host.mounted().map(links)));
    }
    if !host.numa_nodes.is_empty() {
        let nodes = host
            .numa_nodes
            .iter()
            .map(|node| vec![node.id.to_string(), node.cpus.to_string()]);
        parts.push(table(["NODE", "CPUS"], nodes));
    }
    parts.push(format!("Allowed CPUs: {}", host.cpus_allowed));
    parts.join("\n")
}

/// The host file, with each device's user id in this process added.
pub(crate) fn host_json(host: &Host, visible: Option<&Visible>) -> serde_json::Result<String> {
    let mut json = serde_json::to_value(host)?;
    for (index, device) in host.devices.iter().enumerate() {
        json["devices"][index]["user_id"] = serde_json::to_value(user_id(device, visible))?;
    }
    serde_json::to_string_pretty(&json)
}

#[derive(Serialize)]
struct Planned<'a> {
    user_id: UserId,
    logic_id: Option<LogicId>,
    physical_id: Option<PhysicalId>,
    numa_node: Option<NodeId>,
    cpus: &'a CpuSet,
}

fn planned<'a>(plan: &'a Plan, visible: &'a Visible) -> impl Iterator<Item = Planned<'a>> {
    plan.visible(visible).map(|(user_id, placement)| Planned {
        user_id,
        logic_id: placement.logic_id,
        physical_id: placement.physical_id,
        numa_node: placement.numa_node,
        cpus: &placement.cpus,
    })
}

pub(crate) fn plan(plan: &Plan, visible: &Visible) -> String {
    let row = |device: Planned| {
        let Planned {
            user_id,
            logic_id,
            physical_id,
            numa_node,
            cpus,
        } = device;
        vec![
            user_id.to_string(),
            cell(logic_id),
            cell(physical_id),
            cell(numa_node),
            cpus.to_string(),
        ]
    };
    table(
        ["USER", "LOGIC", "PHYSICAL", "NODE", "CPUS"],
        planned(plan, visible).map(row),
    )
}

pub(crate) fn plan_json(plan: &Plan, visible: &Visible) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Output<'a> {
        devices: Vec<Planned<'a>>,
    }
    serde_json::to_string_pretty(&Output {
        devices: planned(plan, visible).collect(),
    })
}
