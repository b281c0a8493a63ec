//! DCMI's C functions.

use std::sync::atomic::{AtomicBool, Ordering};

use ascend_sys::dcmi::*;

use super::layout::{Chip, Generation, Layout};
use crate::config::Family;
use crate::entry::{Call, Out, Outcome};

c_functions! { dcmi:
    dcmi_init() -> i32 = start;
    dcmi_get_card_list(count: *mut i32, list: *mut i32, capacity: i32) -> i32 = card_list;
    dcmi_get_device_num_in_card(card: i32, count: *mut i32) -> i32 = chips_on_card;
    dcmi_get_device_logic_id(id: *mut i32, card: i32, chip: i32) -> i32 =
        |call, id: Out<i32>, card, chip| id.set(on_card(call, card, chip)?.logic_id as i32);
    dcmi_get_device_phyid_from_logicid(id: u32, physical: *mut u32) -> i32 =
        |call, id: u32, physical: Out<u32>| physical.set(by_id(call, id as i32)?.chip.physical_id);
    dcmi_get_device_pcie_info_v2(card: i32, chip: i32, info: *mut dcmi_pcie_info_all) -> i32 =
        |call, card, chip, info| on_card(call, card, chip)?.pci(info);
    dcmi_get_device_chip_info(card: i32, chip: i32, info: *mut dcmi_chip_info) -> i32 = chip_info;
    dcmi_get_device_health(card: i32, chip: i32, health: *mut u32) -> i32 =
        |call, card, chip, health: Out<u32>| health.set(on_card(call, card, chip)?.chip.health);
    dcmi_get_topo_info_by_device_id(card: i32, chip: i32, peer_card: i32, peer_chip: i32, link: *mut i32) -> i32 =
        |call, card, chip, peer_card, peer_chip, link| on_card(call, card, chip)?.link(on_card(call, peer_card, peer_chip)?, link);

    dcmiv2_init() -> i32 = start, [After8_1];
    dcmiv2_get_device_list(list: *mut i32, count: *mut i32, capacity: i32) -> i32 = device_list, [After8_1];
    dcmiv2_get_chip_phy_id_by_dev_id(id: i32, physical: *mut u32) -> i32 =
        |call, id, physical: Out<u32>| physical.set(by_id(call, id)?.chip.physical_id), [After8_1];
    dcmiv2_get_device_pcie_info(id: i32, info: *mut dcmi_pcie_info_all) -> i32 =
        |call, id, info| by_id(call, id)?.pci(info), [After8_1];
    dcmiv2_get_device_chip_info(id: i32, info: *mut dcmi_chip_info_v2) -> i32 =
        |call, id, info: Out<dcmi_chip_info_v2>| info.set(by_id(call, id)?.info()), [After8_1];
    dcmiv2_get_device_health(id: i32, health: *mut u32) -> i32 =
        |call, id, health: Out<u32>| health.set(by_id(call, id)?.chip.health), [After8_1];
    dcmiv2_get_topo_info_by_device_id(id: i32, peer: i32, link: *mut i32) -> i32 =
        |call, id, peer, link| by_id(call, id)?.link(by_id(call, peer)?, link), [After8_1];
}

static STARTED: AtomicBool = AtomicBool::new(false);

/// The machine, if `call` is of the generation that it has.
fn supported(call: Call) -> Outcome<&'static Layout> {
    let layout = Layout::get()?;
    let asked = if call.0.starts_with("dcmiv2_") {
        Generation::Second
    } else {
        Generation::First
    };
    require!(
        asked == layout.generation,
        DCMI_ERR_CODE_NOT_SUPPORT,
        "this host lacks that generation of DCMI"
    );
    Ok(layout)
}

fn start(call: Call) -> Outcome {
    supported(call)?;
    STARTED.store(true, Ordering::Release);
    Ok(())
}

/// The driver answers a call that comes too early with `code`, which depends on the call.
fn started(call: Call, code: i32) -> Outcome<&'static Layout> {
    let layout = supported(call)?;
    require!(
        STARTED.load(Ordering::Acquire),
        code,
        "DCMI has not been initialised"
    );
    Ok(layout)
}

/// # Safety
/// A non-null `list` has room for `capacity` values.
unsafe fn fill(call: Call, ids: &[i32], list: *mut i32, capacity: i32) -> Outcome {
    if list.is_null() {
        return Err(call.null());
    }
    require!(
        capacity > 0 && ids.len() <= capacity as usize,
        DCMI_ERR_CODE_INVALID_PARAMETER,
        "a list of {capacity} cannot hold {} ids",
        ids.len()
    );
    // SAFETY: the list is not null, and has room for at least `ids`, which are ours.
    unsafe { list.copy_from_nonoverlapping(ids.as_ptr(), ids.len()) };
    Ok(())
}

/// # Safety
/// As for [`fill`].
unsafe fn card_list(call: Call, count: Out<i32>, list: *mut i32, capacity: i32) -> Outcome {
    let chips = &started(call, DCMI_ERR_CODE_INNER_ERR)?.chips;
    let mut cards: Vec<_> = chips.iter().map(|chip| chip.card as i32).collect();
    cards.sort_unstable();
    cards.dedup();
    // SAFETY: the caller's promise.
    unsafe { fill(call, &cards, list, capacity) }?;
    count.set(cards.len() as i32)
}

/// # Safety
/// As for [`fill`].
unsafe fn device_list(call: Call, list: *mut i32, count: Out<i32>, capacity: i32) -> Outcome {
    let devices = started(call, DCMI_ERR_CODE_INNER_ERR)?.chips.len() as i32;
    // SAFETY: the caller's promise.
    unsafe { fill(call, &Vec::from_iter(0..devices), list, capacity) }?;
    count.set(devices)
}

fn chips_on_card(call: Call, card: i32, count: Out<i32>) -> Outcome {
    let layout = supported(call)?;
    if !STARTED.load(Ordering::Acquire) {
        return count.set(0);
    }
    let chips = layout.on_card(card).count();
    require!(
        chips > 0,
        DCMI_ERR_CODE_INVALID_PARAMETER,
        "there is no card {card}"
    );
    count.set(chips as i32)
}

fn chip_info(call: Call, card: i32, chip: i32, info: Out<dcmi_chip_info>) -> Outcome {
    let dcmi_chip_info_v2 {
        chip_type,
        chip_name,
        chip_ver,
        aicore_cnt,
        ..
    } = on_card(call, card, chip)?.info();
    info.set(dcmi_chip_info {
        chip_type,
        chip_name,
        chip_ver,
        aicore_cnt,
    })
}

struct Device {
    layout: &'static Layout,
    chip: &'static Chip,
    logic_id: usize,
}

fn by_id(call: Call, id: i32) -> Outcome<Device> {
    let (layout, logic_id) = (started(call, DCMI_ERR_CODE_NOT_REDAY)?, id as usize);
    let chip = layout.chips.get(logic_id);
    let chip =
        chip.ok_or_else(|| failure!(DCMI_ERR_CODE_INVALID_DEVICE_ID, "there is no device {id}"))?;
    Ok(Device {
        layout,
        chip,
        logic_id,
    })
}

fn on_card(call: Call, card: i32, chip: i32) -> Outcome<Device> {
    match started(call, DCMI_ERR_CODE_NOT_REDAY)?
        .on_card(card)
        .nth(chip as usize)
    {
        Some(id) => by_id(call, id as i32),
        None => Err(failure!(
            DCMI_ERR_CODE_INVALID_PARAMETER,
            "there is no chip {chip} on card {card}"
        )),
    }
}

fn field(text: &str) -> [u8; 32] {
    std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0))
}

impl Device {
    fn pci(self, info: Out<dcmi_pcie_info_all>) -> Outcome {
        let Some([domain, bdf_busid, bdf_deviceid, bdf_funcid]) = self.chip.address() else {
            return Err(failure!(
                DCMI_ERR_CODE_NOT_SUPPORT,
                "the device is not on PCI"
            ));
        };
        info.set(dcmi_pcie_info_all {
            venderid: 0x19e5,
            subvenderid: 0,
            deviceid: match self.layout.config.family {
                Family::Ascend910 => 0xd801,
                Family::A2 => 0xd802,
                Family::A3 => 0xd803,
                Family::Ascend310P => 0xd500,
                Family::Ascend310B => 0xd105,
            },
            subdeviceid: 0,
            domain: domain as i32,
            bdf_busid,
            bdf_deviceid,
            bdf_funcid,
            reserve: [0; 32],
        })
    }

    fn info(self) -> dcmi_chip_info_v2 {
        let soc = self.layout.config.soc.to_string_lossy();
        let model = soc.trim_start_matches("Ascend");
        let (chip_name, npu_name) = match self.layout.config.family {
            Family::A3 => ("Ascend910", model.trim_start_matches("910_")),
            _ => (model, model),
        };
        dcmi_chip_info_v2 {
            chip_type: field("Ascend"),
            chip_name: field(chip_name),
            chip_ver: field("V1"),
            aicore_cnt: 0,
            npu_name: field(npu_name),
        }
    }

    fn link(self, peer: Self, link: Out<i32>) -> Outcome {
        /// UnifiedBus, in the drivers that have the second generation.
        const UB: u32 = 8;
        let (family, second) = (
            self.layout.config.family,
            self.layout.generation == Generation::Second,
        );
        require!(
            second || matches!(family, Family::A2 | Family::A3),
            DCMI_ERR_CODE_NOT_SUPPORT,
            "this chip does not report its links"
        );
        let kind = match family {
            _ if self.logic_id == peer.logic_id => DCMI_TOPO_TYPE_SELF,
            _ if second => UB,
            Family::A3 if self.chip.card == peer.chip.card => DCMI_TOPO_TYPE_SIO,
            Family::A3 => DCMI_TOPO_TYPE_HCCS_SW,
            _ if self.chip.physical_id / 8 == peer.chip.physical_id / 8 => DCMI_TOPO_TYPE_HCCS,
            _ => DCMI_TOPO_TYPE_SYS,
        };
        link.set(kind as i32)
    }
}
