//! What the driver says of the mounted devices.
//!
//! DCMI's own affinity call is not used: it only reads sysfs, turns "no node" into node 0, and is
//! refused on most chips.

use std::ffi::CStr;

use ascend_sys::dcmi::*;
use parking_lot::Mutex;

use crate::{Health, HostDevice, Link, LogicId, PciAddress, PhysicalId, Warning};

/// A call that failed.
#[derive(Debug)]
pub(super) enum Failure {
    /// The library, or this function, is not there.
    Missing(ascend_sys::Error),
    Refused {
        call: &'static str,
        code: i32,
    },
}

impl Failure {
    /// Whether the driver simply has no such answer for this chip.
    fn is_unsupported(&self) -> bool {
        matches!(
            self,
            Self::Missing(_)
                | Self::Refused {
                    code: DCMI_ERR_CODE_NOT_SUPPORT,
                    ..
                }
        )
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (call, code) = match self {
            Self::Missing(error) => return error.fmt(f),
            Self::Refused { call, code } => (call, *code),
        };
        let meaning = match code {
            DCMI_ERR_CODE_INVALID_PARAMETER => " (invalid parameter)",
            DCMI_ERR_CODE_OPER_NOT_PERMITTED => " (not permitted)",
            DCMI_ERR_CODE_INNER_ERR => " (internal error)",
            DCMI_ERR_CODE_TIME_OUT => " (timed out)",
            DCMI_ERR_CODE_INVALID_DEVICE_ID => " (invalid device id)",
            DCMI_ERR_CODE_DEVICE_NOT_EXIST => " (no such device)",
            DCMI_ERR_CODE_IOCTL_FAIL => " (the kernel driver failed)",
            DCMI_ERR_CODE_NOT_REDAY => " (not ready)",
            DCMI_ERR_CODE_NOT_SUPPORT_IN_CONTAINER => " (not supported in a container)",
            DCMI_ERR_CODE_RESOURCE_OCCUPIED => " (busy: another container may hold the device)",
            DCMI_ERR_CODE_NOT_SUPPORT => " (not supported)",
            _ => "",
        };
        write!(f, "{call} returned {code}{meaning}")
    }
}

/// Calls a DCMI function. Every pointer passed must be to a local of the type and length that the
/// function writes.
macro_rules! call {
    ($dcmi:ident.$name:ident($($argument:expr),*)) => {
        $dcmi.$name().map_err(Failure::Missing).and_then(|function| {
            // SAFETY: as the macro requires; DCMI checks ids, and keeps no pointer.
            match unsafe { function($($argument),*) } {
                0 => Ok(()),
                code => Err(Failure::Refused { call: stringify!($name), code }),
            }
        })
    };
}

#[derive(Debug, Clone, Copy)]
enum Generation {
    First,
    Second,
}

/// The generation that started. DCMI keeps its tables in unguarded globals, which each start
/// rewrites, so we start it once and hold this lock while we ask.
static STARTED: Mutex<Option<Generation>> = Mutex::new(None);

/// A device, as DCMI's calls name it.
#[derive(Clone, Copy)]
struct Chip {
    logic_id: i32,
    /// The card and the place on it, in the first generation.
    on_card: Option<(i32, i32)>,
}

/// The mounted devices, in the order of their logic ids.
pub(super) fn devices(
    dcmi: &Dcmi,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<HostDevice>, Failure> {
    let mut started = STARTED.lock();
    let generation = started.map_or_else(|| start(dcmi), Ok)?;
    *started = Some(generation);
    let mut chips = list(dcmi, generation)?;
    chips.sort_by_key(|chip| chip.logic_id);
    Ok(chips
        .iter()
        .map(|chip| chip.describe(dcmi, &chips, warnings))
        .collect())
}

/// A driver exports both generations and refuses one, so only the return code tells which it has.
fn start(dcmi: &Dcmi) -> Result<Generation, Failure> {
    let Err(first) = call!(dcmi.dcmi_init()) else {
        return Ok(Generation::First);
    };
    match call!(dcmi.dcmiv2_init()) {
        Ok(()) => Ok(Generation::Second),
        Err(second) => Err(if second.is_unsupported() {
            first
        } else {
            second
        }),
    }
}

fn list(dcmi: &Dcmi, generation: Generation) -> Result<Vec<Chip>, Failure> {
    const CAPACITY: i32 = MAX_CARD_NUM as i32;
    let (mut ids, mut count) = ([0; CAPACITY as usize], 0);
    if let Generation::Second = generation {
        call!(dcmi.dcmiv2_get_device_list(ids.as_mut_ptr(), &mut count, CAPACITY))?;
        let ids = ids.into_iter().take(count.max(0) as usize);
        return Ok(ids
            .map(|logic_id| Chip {
                logic_id,
                on_card: None,
            })
            .collect());
    }
    call!(dcmi.dcmi_get_card_list(&mut count, ids.as_mut_ptr(), CAPACITY))?;
    let mut chips = Vec::new();
    for card in ids.into_iter().take(count.max(0) as usize) {
        let (mut places, mut logic_id) = (0, 0);
        call!(dcmi.dcmi_get_device_num_in_card(card, &mut places))?;
        for place in 0..places {
            call!(dcmi.dcmi_get_device_logic_id(&mut logic_id, card, place))?;
            chips.push(Chip {
                logic_id,
                on_card: Some((card, place)),
            });
        }
    }
    Ok(chips)
}

impl Chip {
    fn describe(self, dcmi: &Dcmi, all: &[Self], warnings: &mut Vec<Warning>) -> HostDevice {
        let peers = all.iter().filter(|peer| peer.logic_id != self.logic_id);
        let links = peers.map(|peer| Ok((LogicId(peer.logic_id as u32), self.link(dcmi, *peer)?)));
        HostDevice {
            physical_id: self.optional(self.physical_id(dcmi), warnings),
            logic_id: Some(LogicId(self.logic_id as u32)),
            numa_node: None,
            pci_address: self.optional(self.pci_address(dcmi), warnings),
            card_id: self.on_card.map(|(card, _)| card as u32),
            chip_id: self.on_card.map(|(_, place)| place as u32),
            name: self.optional(self.name(dcmi), warnings),
            health: self.optional(self.health(dcmi), warnings),
            links: links
                .filter_map(|link| self.optional(link, warnings))
                .collect(),
        }
    }

    /// A sick device must still be listed, so a failed question only leaves its answer out.
    fn optional<T>(self, answer: Result<T, Failure>, warnings: &mut Vec<Warning>) -> Option<T> {
        if let Some(failure) = answer
            .as_ref()
            .err()
            .filter(|failure| !failure.is_unsupported())
        {
            let warning = Warning::Incomplete {
                reason: format!("logic id {}: {failure}", self.logic_id),
            };
            if warnings.last() != Some(&warning) {
                warnings.push(warning);
            }
        }
        answer.ok()
    }

    fn physical_id(self, dcmi: &Dcmi) -> Result<PhysicalId, Failure> {
        let mut id = 0;
        match self.on_card {
            Some(_) => {
                call!(dcmi.dcmi_get_device_phyid_from_logicid(self.logic_id as u32, &mut id))
            }
            None => call!(dcmi.dcmiv2_get_chip_phy_id_by_dev_id(self.logic_id, &mut id)),
        }?;
        Ok(PhysicalId(id))
    }

    fn pci_address(self, dcmi: &Dcmi) -> Result<PciAddress, Failure> {
        // SAFETY: the struct holds only integers.
        let mut info: dcmi_pcie_info_all = unsafe { std::mem::zeroed() };
        match self.on_card {
            Some((card, place)) => call!(dcmi.dcmi_get_device_pcie_info_v2(card, place, &mut info)),
            None => call!(dcmi.dcmiv2_get_device_pcie_info(self.logic_id, &mut info)),
        }?;
        Ok(PciAddress([
            info.domain as u32,
            info.bdf_busid,
            info.bdf_deviceid,
            info.bdf_funcid,
        ]))
    }

    fn name(self, dcmi: &Dcmi) -> Result<String, Failure> {
        let name = if let Some((card, place)) = self.on_card {
            // SAFETY: the struct holds only integers.
            let mut info: dcmi_chip_info = unsafe { std::mem::zeroed() };
            call!(dcmi.dcmi_get_device_chip_info(card, place, &mut info))?;
            info.chip_name
        } else {
            // SAFETY: the struct holds only integers.
            let mut info: dcmi_chip_info_v2 = unsafe { std::mem::zeroed() };
            call!(dcmi.dcmiv2_get_device_chip_info(self.logic_id, &mut info))?;
            info.chip_name
        };
        let text = CStr::from_bytes_until_nul(&name).map_or(&name[..], CStr::to_bytes);
        Ok(String::from_utf8_lossy(text).into_owned())
    }

    fn health(self, dcmi: &Dcmi) -> Result<Health, Failure> {
        let mut code = 0;
        match self.on_card {
            Some((card, place)) => call!(dcmi.dcmi_get_device_health(card, place, &mut code)),
            None => call!(dcmi.dcmiv2_get_device_health(self.logic_id, &mut code)),
        }?;
        let known = [Health::Ok, Health::Warning, Health::Alarm, Health::Critical];
        Ok(known.get(code as usize).copied().unwrap_or(Health::Unknown))
    }

    fn link(self, dcmi: &Dcmi, peer: Self) -> Result<Link, Failure> {
        /// Older drivers, none of which has the second generation, use this value for "unknown".
        const UB: u32 = 8;
        let mut kind = 0;
        match self.on_card.zip(peer.on_card) {
            Some(((card, place), (peer_card, peer_place))) => {
                call!(
                    dcmi.dcmi_get_topo_info_by_device_id(
                        card, place, peer_card, peer_place, &mut kind
                    )
                )
            }
            None => call!(dcmi.dcmiv2_get_topo_info_by_device_id(
                self.logic_id,
                peer.logic_id,
                &mut kind
            )),
        }?;
        Ok(match kind as u32 {
            DCMI_TOPO_TYPE_SYS => Link::Sys,
            DCMI_TOPO_TYPE_PHB => Link::Phb,
            DCMI_TOPO_TYPE_HCCS => Link::Hccs,
            DCMI_TOPO_TYPE_PXB => Link::Pxb,
            DCMI_TOPO_TYPE_PIX => Link::Pix,
            DCMI_TOPO_TYPE_SIO => Link::Sio,
            DCMI_TOPO_TYPE_HCCS_SW => Link::HccsSw,
            UB if self.on_card.is_none() => Link::Ub,
            _ => Link::Unknown,
        })
    }
}
