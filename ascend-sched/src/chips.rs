//! Sets of chips, as bit masks.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, Result};

/// A set of one node's chips, by id (the `3` of `Ascend910-3`). Ids run from 0 to 63.
///
/// `|`, `&` and `-` are union, intersection and difference. A set is stored as a list of ids, and
/// displayed as ranges: `0-3,6`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChipSet(u64);

impl ChipSet {
    /// No chips.
    pub const EMPTY: Self = Self(0);
    pub(crate) const ALL: Self = Self(u64::MAX);
    pub(crate) const CAPACITY: u32 = u64::BITS;

    /// The set of these ids.
    ///
    /// # Errors
    /// If an id is above 63.
    pub fn from_ids(ids: impl IntoIterator<Item = u32>) -> Result<Self> {
        ids.into_iter()
            .try_fold(Self::EMPTY, |set, id| match 1u64.checked_shl(id) {
                Some(bit) => Ok(Self(set.0 | bit)),
                None => Err(Error::invalid(
                    "chip id",
                    format!("{id} is out of range; valid ids: 0-63"),
                )),
            })
    }

    /// The set that has chip `i` where `bits` has bit `i`.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The mask that has bit `i` where the set has chip `i`.
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// The number of chips in the set.
    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// Whether the set has no chips.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether chip `id` is in the set.
    pub const fn contains(self, id: u32) -> bool {
        id < Self::CAPACITY && self.0 >> id & 1 == 1
    }

    /// Whether every chip is also in `other`.
    pub const fn is_subset(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    /// The ids, in ascending order.
    pub fn iter(self) -> impl Iterator<Item = u32> + Clone {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let id = (rest != 0).then(|| rest.trailing_zeros())?;
            rest &= rest - 1;
            Some(id)
        })
    }

    /// Chips `0..count`.
    pub(crate) fn first(count: u32) -> Self {
        Self(!u64::MAX.checked_shl(count).unwrap_or(0))
    }

    /// The `count` lowest chips, or all if there are fewer.
    pub(crate) fn lowest(self, count: u32) -> Self {
        let rest = (0..count).fold(self.0, |rest, _| rest & rest.wrapping_sub(1));
        Self(self.0 ^ rest)
    }

    pub(crate) fn shifted_down(self, by: u32) -> Self {
        Self(self.0 >> by)
    }

    pub(crate) fn shifted_up(self, by: u32) -> Self {
        Self(self.0 << by)
    }
}

impl BitOr for ChipSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for ChipSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for ChipSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOrAssign for ChipSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl SubAssign for ChipSet {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl fmt::Display for ChipSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut runs = Vec::new();
        let mut rest = *self;
        while let Some(start) = rest.iter().next() {
            let end = start + (rest.0 >> start).trailing_ones() - 1;
            runs.push(if end == start {
                start.to_string()
            } else {
                format!("{start}-{end}")
            });
            rest -= Self::first(end + 1);
        }
        f.pad(&if runs.is_empty() {
            "none".to_owned()
        } else {
            runs.join(",")
        })
    }
}

impl fmt::Debug for ChipSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{self}}}")
    }
}

impl Serialize for ChipSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.iter().collect::<Vec<_>>().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ChipSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_ids(Vec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
