//! `ASCEND_RT_VISIBLE_DEVICES`, read exactly as CANN reads it.

use std::ffi::OsStr;

use crate::error::range;
use crate::{Error, Host, LogicId, Result, UserId, Warning};

pub(crate) const VARIABLE: &str = "ASCEND_RT_VISIBLE_DEVICES";

/// CANN reads no more of the value than this.
const BYTES_READ: usize = 128;

/// The devices that a process can use. There is at least one.
///
/// ```
/// # use ascend_affinity::*;
/// let mut host = Host::new("0-7".parse()?);
/// host.devices.extend((0..4).map(|id| HostDevice::new(PhysicalId(id), Some(LogicId(id)), None)));
///
/// let visible = Visible::from_list("1,3,4", &host)?;
/// assert_eq!(visible.logic_ids(), [LogicId(1), LogicId(3)]);
/// assert!(visible.warning().unwrap().to_string().contains("drops \"4\""));
/// assert!(Visible::from_list("1,0", &host).is_err());
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Visible {
    logic_ids: Vec<LogicId>,
    warning: Option<Warning>,
}

impl Visible {
    /// The devices that this process's `ASCEND_RT_VISIBLE_DEVICES` leaves, or all if it is not set.
    pub fn from_env(host: &Host) -> Result<Self> {
        std::env::var_os(VARIABLE)
            .map_or_else(|| Self::all(host), |list| Self::from_list(list, host))
    }

    /// All mounted devices.
    pub fn all(host: &Host) -> Result<Self> {
        let logic_ids = (0..mounted(host)? as u32).map(LogicId).collect();
        Ok(Self {
            logic_ids,
            warning: None,
        })
    }

    /// The devices that this value of `ASCEND_RT_VISIBLE_DEVICES` would leave.
    pub fn from_list(list: impl AsRef<OsStr>, host: &Host) -> Result<Self> {
        let list = list.as_ref().to_string_lossy();
        let Reading { accepted, stop } = Reading::of(&list, mounted(host)?);
        let explain = |why: &str| format!("{VARIABLE}={list:?}: {why}. {}", advice(&list, host));
        if accepted.is_empty() {
            let why = stop.map_or("it is set, and empty".into(), |stop| stop.why);
            return Err(Error::NoDevice {
                reason: explain(&why),
            });
        }
        let warning = stop
            .filter(|stop| !stop.rest.trim_matches(',').is_empty())
            .map(|stop| Warning::Dropped {
                dropped: stop.rest.trim_start_matches(',').into(),
                reason: explain(&stop.why),
            });
        Ok(Self {
            logic_ids: accepted,
            warning,
        })
    }

    /// The logic id of each visible device, in the order of their user ids.
    pub fn logic_ids(&self) -> &[LogicId] {
        &self.logic_ids
    }

    /// The logic id of a visible device.
    pub fn logic_id(&self, device: UserId) -> Result<LogicId> {
        let count = self.logic_ids.len();
        self.logic_ids
            .get(device.0 as usize)
            .copied()
            .ok_or(Error::BadDevice { device, count })
    }

    /// The user id of a mounted device, if it is visible.
    pub fn user_id(&self, device: LogicId) -> Option<UserId> {
        self.logic_ids
            .iter()
            .position(|id| *id == device)
            .map(|index| UserId(index as u32))
    }

    /// A warning about the part of the list that CANN silently ignores, if there is such a part.
    pub fn warning(&self) -> Option<&Warning> {
        self.warning.as_ref()
    }
}

fn mounted(host: &Host) -> Result<usize> {
    let reason = match (host.mounted().count(), host.devices.len()) {
        (0, 0) => "the host has none".into(),
        (0, all) => format!("none of the host's {all} is mounted in this container"),
        (mounted, _) => return Ok(mounted),
    };
    Err(Error::NoDevice { reason })
}

/// What CANN makes of a list.
pub(crate) struct Reading<'a> {
    pub(crate) accepted: Vec<LogicId>,
    stop: Option<Stop<'a>>,
}

/// Why CANN did not read a list to its end.
struct Stop<'a> {
    rest: &'a str,
    why: String,
}

impl<'a> Reading<'a> {
    pub(crate) fn of(list: &'a str, devices: usize) -> Self {
        let read = &list[..list.floor_char_boundary(BYTES_READ)];
        let (mut accepted, mut at) = (Vec::<LogicId>::new(), 0);
        let why = loop {
            let Some(next) = list[at..].chars().next() else {
                return Self {
                    accepted,
                    stop: None,
                };
            };
            let digits = read[at..].bytes().take_while(u8::is_ascii_digit).count();
            if at == read.len() {
                break format!("it reads only the first {BYTES_READ} bytes");
            } else if next == ',' && !accepted.is_empty() && !read[..at].ends_with(',') {
                at += 1;
                continue;
            } else if next == ',' {
                break "reading stops at an empty entry".into();
            } else if digits == 0 {
                break format!(
                    "reading stops at {next:?}, since only digits and commas may appear"
                );
            } else if accepted.len() == devices {
                break "every device is listed already".into();
            }
            let token = &read[at..at + digits];
            let Some(id) = token
                .parse()
                .ok()
                .filter(|id| (*id as usize) < devices)
                .map(LogicId)
            else {
                break format!("reading stops at {token}, which is out of range");
            };
            if let Some(&last) = accepted.last().filter(|last| id <= **last) {
                accepted.clear();
                break if id == last {
                    format!("{id} is repeated, and a duplicate voids the whole list")
                } else {
                    format!(
                        "{id} comes after {last}, and a list that is not in ascending order is void"
                    )
                };
            }
            accepted.push(id);
            at += digits;
        };
        Self {
            accepted,
            stop: Some(Stop {
                rest: &list[at..],
                why,
            }),
        }
    }
}

/// The valid ids, and the list that was probably meant.
fn advice(list: &str, host: &Host) -> String {
    let written = |mut ids: Vec<u32>| {
        ids.sort_unstable();
        ids.dedup();
        ids.iter().map(u32::to_string).collect::<Vec<_>>().join(",")
    };
    let count = host.mounted().count();
    let valid = format!(
        "The variable lists logic ids, whose valid range here is {} (all devices: {})",
        range(count),
        written((0..count as u32).collect())
    );
    let numbers = list
        .split(',')
        .map(|entry| entry.trim().parse::<u32>().ok());
    let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else {
        return valid;
    };
    if numbers.iter().all(|id| (*id as usize) < count) {
        return format!("{valid}; write {}", written(numbers));
    }
    let logic_id = |number: &u32| {
        let device = host
            .mounted()
            .find(|device| device.physical_id.is_some_and(|id| id.0 == *number))?;
        Some(device.logic_id?.0)
    };
    match numbers.iter().map(logic_id).collect() {
        Some(meant) => format!(
            "{valid}; if these are physical ids, write {}",
            written(meant)
        ),
        None => valid,
    }
}
