//! The simulated machine, as the environment describes it.

use std::ffi::CString;
use std::sync::LazyLock;

use ascend_sys::acl::ACL_ERROR_INTERNAL_ERROR;

use crate::entry::Outcome;

const MAX_DEVICES: u32 = 64;
const GIB: usize = 1 << 30;

/// The release of CANN whose symbols exist.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum CannVersion {
    /// CANN 8.1, which lacks `aclrtLaunchHostFunc` and `aclFinalizeReference`.
    V8_1,
    /// CANN 9.x.
    V9,
}

/// Which mistakes are findings, and what a finding does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Checks {
    /// Also the strictest rule of any version of CANN, and leaks.
    Strict,
    /// Only what would go wrong on a chip.
    Hardware,
    /// The same findings as `Hardware`, which fail no call.
    Warn,
}

/// The level of checks. A machine with a bad variable never starts, so its level plays no part.
pub(crate) fn checks() -> Checks {
    config().map_or(Checks::Strict, |config| config.checks)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Ascend910,
    A2,
    A3,
    Ascend310P,
    Ascend310B,
}

/// Each family's names, as a prefix and its suffixes. Plain `Ascend910B` is of the first generation.
const NAMES: [(Family, &str, &[&str]); 6] = [
    (
        Family::Ascend910,
        "Ascend910",
        &["A", "B", "ProA", "ProB", "PremiumA"],
    ),
    (Family::A2, "Ascend910B", &["1", "2", "2C", "3", "4", "4-1"]),
    (
        Family::A3,
        "Ascend910_93",
        &["62", "63", "72", "81", "82", "91", "92"],
    ),
    (
        Family::Ascend310P,
        "Ascend310P",
        &["1", "2", "3", "4", "5", "7"],
    ),
    (Family::Ascend310B, "Ascend310B", &["1", "2", "3", "4"]),
    // Only its operators are modelled. The runtime and the driver answer as an A2's do.
    (
        Family::A2,
        "Ascend950",
        &["PR_9579", "PR_9589", "PR_9599", "DT_9591"],
    ),
];

impl Family {
    fn of(soc: &str) -> Option<Self> {
        let named = |(_, prefix, suffixes): &&(_, &str, &[&str])| {
            soc.strip_prefix(prefix)
                .is_some_and(|rest| suffixes.contains(&rest))
        };
        NAMES.iter().find(named).map(|(family, ..)| *family)
    }

    pub(crate) fn max_streams(self) -> usize {
        match self {
            Self::Ascend910 => 2048,
            Self::A2 | Self::A3 => 1984,
            Self::Ascend310P => 1024,
            Self::Ascend310B => 512,
        }
    }

    pub(crate) fn max_events(self) -> usize {
        match self {
            Self::Ascend910 => 65535,
            Self::Ascend310P => 1023,
            Self::A2 | Self::A3 | Self::Ascend310B => 65536,
        }
    }

    fn memory(self) -> usize {
        match self {
            Self::Ascend910 => 32 * GIB,
            Self::A2 | Self::A3 => 64 * GIB,
            Self::Ascend310P => 24 * GIB,
            Self::Ascend310B => 8 * GIB,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Config {
    pub(crate) soc: CString,
    pub(crate) family: Family,
    /// How many devices there are, hidden ones included.
    pub(crate) devices: u32,
    /// The logic id of each device that `ASCEND_RT_VISIBLE_DEVICES` leaves, by user id.
    pub(crate) visible: Vec<u32>,
    pub(crate) cann: CannVersion,
    /// Bytes on each device.
    pub(crate) memory: usize,
    pub(crate) peer_access: bool,
    pub(crate) seed: Option<u64>,
    pub(crate) checks: Checks,
}

/// The machine, or for a bad variable the error that CANN gives when it cannot identify its chip.
pub(crate) fn config() -> Outcome<&'static Config> {
    static CONFIG: LazyLock<Result<Config, String>> = LazyLock::new(Config::from_environment);
    CONFIG
        .as_ref()
        .map_err(|message| failure!(ACL_ERROR_INTERNAL_ERROR, "{message}"))
}

pub(crate) fn variable<T>(
    name: &str,
    valid: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, String> {
    let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let parsed = value.to_str().and_then(|value| parse(value.trim()));
    parsed
        .map(Some)
        .ok_or_else(|| format!("{name} is {value:?}; it must be {valid}"))
}

impl Config {
    fn from_environment() -> Result<Self, String> {
        let names =
            NAMES.map(|(_, prefix, suffixes)| format!("{prefix}{{{}}}", suffixes.join(",")));
        let chip = |name: &str| Some((CString::new(name).ok()?, Family::of(name)?));
        let (soc, family) = variable(
            "ASCEND_SIM_SOC",
            &format!("one of {}", names.join(", ")),
            chip,
        )?
        .unwrap_or((c"Ascend910B3".into(), Family::A2));
        let count = |text: &str| text.parse().ok().filter(|count| *count <= MAX_DEVICES);
        let devices = variable(
            "ASCEND_SIM_DEVICES",
            &format!("a number from 0 to {MAX_DEVICES}"),
            count,
        )?
        .unwrap_or(2);
        let cann = variable("ASCEND_SIM_CANN", "8.1 or 9", |text| match text {
            "8.1" => Some(CannVersion::V8_1),
            _ => (text.split('.').next() == Some("9")).then_some(CannVersion::V9),
        })?;
        let peer_access = variable("ASCEND_SIM_PEER_ACCESS", "0 or 1", |text| {
            ["0", "1"].contains(&text).then_some(text == "1")
        })?;
        let checks = variable(
            "ASCEND_SIM_CHECKS",
            "hardware, strict or warn",
            |text| match text {
                "hardware" => Some(Checks::Hardware),
                "strict" => Some(Checks::Strict),
                "warn" => Some(Checks::Warn),
                _ => None,
            },
        )?;
        let list = std::env::var_os("ASCEND_RT_VISIBLE_DEVICES");
        Ok(Self {
            soc,
            family,
            devices,
            visible: list.map_or_else(
                || (0..devices).collect(),
                |list| visible(list.as_encoded_bytes(), devices),
            ),
            // A shared library's symbols are fixed when it is built.
            cann: match (
                cfg!(ascend_sim_export = "8.1"),
                cfg!(ascend_sim_export = "9"),
            ) {
                (true, _) => CannVersion::V8_1,
                (_, true) => CannVersion::V9,
                _ => cann.unwrap_or(CannVersion::V9),
            },
            memory: variable("ASCEND_SIM_MEMORY", "a number of bytes", |text| {
                text.parse().ok()
            })?
            .unwrap_or(family.memory()),
            peer_access: peer_access.unwrap_or(true) && family != Family::Ascend310B,
            checks: checks.unwrap_or(Checks::Strict),
            seed: variable("ASCEND_SIM_SEED", "a whole number", |text| {
                text.parse().ok()
            })?,
        })
    }
}

/// CANN's reading of `ASCEND_RT_VISIBLE_DEVICES`: at most 128 bytes, up to the first stray one.
fn visible(list: &[u8], devices: u32) -> Vec<u32> {
    let read = list.iter().take(128).copied().map(char::from);
    let list: String = read.take_while(|c| matches!(c, '0'..='9' | ',')).collect();
    let mut accepted = Vec::new();
    for token in list.split(',') {
        let Some(id) = token.parse().ok().filter(|id| *id < devices) else {
            break;
        };
        if accepted.last().is_some_and(|last| id <= *last) {
            return Vec::new();
        }
        accepted.push(id);
        if accepted.len() == devices as usize {
            break;
        }
    }
    accepted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_visible_list_is_read_as_cann_reads_it() {
        let cases: [(&str, u32, &[u32]); 13] = [
            ("1,2,3", 8, &[1, 2, 3]),
            ("1, 2,3", 8, &[1]),
            ("1,3,8", 8, &[1, 3]),
            ("1,0", 8, &[]),
            ("1,1", 8, &[]),
            ("0,3,4,7", 4, &[0, 3]),
            ("4,7", 4, &[]),
            ("0-3", 8, &[0]),
            ("0,1$2,3", 8, &[0, 1]),
            ("1,,2", 8, &[1]),
            ("+1", 8, &[]),
            ("", 8, &[]),
            ("0,1,0", 2, &[0, 1]),
        ];
        for (list, devices, expected) in cases {
            assert_eq!(
                visible(list.as_bytes(), devices),
                expected,
                "{list:?} of {devices}"
            );
        }
    }

    #[test]
    fn plain_910b_is_of_the_first_generation() {
        assert_eq!(Family::of("Ascend910B"), Some(Family::Ascend910));
        assert_eq!(Family::of("Ascend910B4-1"), Some(Family::A2));
        assert_eq!(Family::of("Ascend910B9"), None);
    }
}
