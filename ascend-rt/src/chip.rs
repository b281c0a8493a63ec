//! Chip families.

use std::fmt;

/// A generation of chips, whose members have the same features.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChipFamily {
    /// The first training series: 910A, plain 910B, 910Pro and 910Premium.
    Ascend910,
    /// Atlas A2: 910B1 to 910B4.
    A2,
    /// Atlas A3: 910_93xx.
    A3,
    /// 310P.
    Ascend310P,
    /// 310B.
    Ascend310B,
    /// 950.
    Ascend950,
    /// A chip that this release does not know.
    Unknown,
}

impl ChipFamily {
    /// The family of a name that `aclrtGetSocName` gives, such as `Ascend910B3`.
    pub fn from_soc_name(name: &str) -> Self {
        match name.strip_prefix("Ascend").unwrap_or_default().as_bytes() {
            [b'9', b'1', b'0', b'_', b'9', b'3', ..] => Self::A3,
            [b'9', b'1', b'0', b'B', b'0'..=b'9', ..] => Self::A2,
            [b'9', b'1', b'0', b'A' | b'B' | b'P', ..] | b"910" => Self::Ascend910,
            [b'3', b'1', b'0', b'P', ..] => Self::Ascend310P,
            [b'3', b'1', b'0', b'B', ..] => Self::Ascend310B,
            [b'9', b'5', b'0', ..] => Self::Ascend950,
            _ => Self::Unknown,
        }
    }

    /// Whether operators may take bf16. True for an unknown chip, so that CANN decides.
    pub fn has_bf16(self) -> bool {
        !matches!(self, Self::Ascend910 | Self::Ascend310P | Self::Ascend310B)
    }

    /// How many event ids a device has (runtime `07_event_management.md`). An unknown chip gets the
    /// smallest known number.
    pub(crate) fn event_ids(self) -> usize {
        match self {
            Self::Ascend310P | Self::Unknown => 1023,
            Self::Ascend910 => 65535,
            Self::A2 | Self::A3 | Self::Ascend310B | Self::Ascend950 => 65536,
        }
    }

    /// From `supportOverflowMode` in runtime `config/*/dev_info_reg.cc`.
    pub(crate) fn has_both_overflow_modes(self) -> bool {
        matches!(self, Self::A2 | Self::A3 | Self::Unknown)
    }
}

impl fmt::Display for ChipFamily {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ascend910 => "910",
            Self::A2 => "A2",
            Self::A3 => "A3",
            Self::Ascend310P => "310P",
            Self::Ascend310B => "310B",
            Self::Ascend950 => "950",
            Self::Unknown => "unknown",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::ChipFamily::{self, *};

    #[test]
    fn names_fall_into_huaweis_families() {
        let names = [
            "910A",
            "910B",
            "910PremiumA",
            "910B2C",
            "910B4-1",
            "910_9391",
            "310P3",
            "310B4",
            "950PR_9599",
            "960",
        ];
        let families = [
            Ascend910, Ascend910, Ascend910, A2, A2, A3, Ascend310P, Ascend310B, Ascend950, Unknown,
        ];
        assert_eq!(
            names.map(|name| ChipFamily::from_soc_name(&format!("Ascend{name}"))),
            families
        );
    }
}
