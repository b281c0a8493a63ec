//! How a pod's chips must lie across the interconnect groups.

use serde::{Deserialize, Serialize};

use crate::ChipSet;

/// How a pod's chips must lie across a node's interconnect groups.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// Any chips.
    #[default]
    Any,
    /// All within one group.
    OneGroup,
    /// Only whole groups.
    WholeGroups,
    /// Equally many from every group.
    Balanced,
    /// The same positions in every group.
    Mirrored,
    /// As many whole groups as the size allows, and the rest within one more group.
    Compact,
}

// In these methods, `groups` are disjoint and not empty. For the last four shapes, all groups have the
// same size, and `size` is divisible as the shape needs. `TopologySpec` has checked this.
impl Shape {
    /// How many pods of `size` chips could share `free`.
    pub(crate) fn capacity(self, groups: &[ChipSet], free: ChipSet, size: u32) -> u32 {
        let counts = groups.iter().map(|&group| (group & free).len());
        let spread = groups.len() as u32;
        match self {
            Self::Any => free.len() / size,
            Self::OneGroup => counts.map(|count| count / size).sum(),
            Self::WholeGroups => whole_groups(groups, free).len() / size,
            Self::Balanced => counts.min().unwrap_or(0) * spread / size,
            Self::Mirrored => shared_positions(groups, free).len() * spread / size,
            Self::Compact => compact_capacity(groups, free, size),
        }
    }

    /// Whether `chips` has this shape.
    pub(crate) fn admits(self, groups: &[ChipSet], chips: ChipSet) -> bool {
        self.capacity(groups, chips, chips.len()) == 1
    }

    /// The subsets of `free` that a strategy chooses from: one for each group that could supply the
    /// chips, or a single subset if the shape leaves no choice of group. Each subset takes as many
    /// chips of `first` as it can, and then the lowest ids. The result is empty only if no valid set
    /// exists.
    pub(crate) fn candidates(
        self,
        groups: &[ChipSet],
        free: ChipSet,
        size: u32,
        first: ChipSet,
    ) -> impl Iterator<Item = ChipSet> {
        let choices = if matches!(self, Self::Any | Self::OneGroup | Self::Compact) {
            groups.len()
        } else {
            1
        };
        let share = size / groups.len() as u32;
        groups[..choices].iter().filter_map(move |&group| {
            let chips = match self {
                Self::Any => {
                    let near = take(free & group, size, first);
                    near | take(free - group, size - near.len(), first)
                }
                Self::OneGroup => take(free & group, size, first),
                Self::WholeGroups => {
                    let whole = groups.iter().copied().filter(|group| group.is_subset(free));
                    let early = whole.clone().filter(|&group| !(group & first).is_empty());
                    let late = whole.filter(|&group| (group & first).is_empty());
                    union(early.chain(late).take((size / group.len()) as usize))
                }
                Self::Compact => {
                    let rest = take(free & group, size % group.len(), first);
                    let whole = groups
                        .iter()
                        .copied()
                        .filter(|group| group.is_subset(free - rest));
                    rest | union(whole.take((size / group.len()) as usize))
                }
                Self::Balanced => {
                    union(groups.iter().map(|&group| take(group & free, share, first)))
                }
                Self::Mirrored => {
                    let shared = shared_positions(groups, free);
                    let positions = take(
                        shared,
                        share,
                        shared - shared_positions(groups, free - first),
                    );
                    union(groups.iter().map(|&group| at_positions(group, positions)))
                }
            };
            (chips.len() == size).then_some(chips)
        })
    }
}

fn compact_capacity(groups: &[ChipSet], free: ChipSet, size: u32) -> u32 {
    let width = groups[0].len();
    let (groups_each, rest) = (size / width, size % width);
    let whole = whole_groups(groups, free);
    let places_for_rest = |chips: u32| chips.checked_div(rest).unwrap_or(ChipSet::CAPACITY);
    let in_partial: u32 = groups
        .iter()
        .map(|&group| places_for_rest((group & (free - whole)).len()))
        .sum();
    let fit = |pods: &u32| {
        let spare = (whole.len() / width).checked_sub(pods * groups_each);
        spare.is_some_and(|spare| in_partial + spare * places_for_rest(width) >= *pods)
    };
    (1..=free.len() / size).take_while(fit).count() as u32
}

/// Up to `size` chips of `free`, first from the groups that have the fewest free.
pub(crate) fn from_fullest_groups(groups: &[ChipSet], free: ChipSet, size: u32) -> ChipSet {
    let mut parts: Vec<_> = groups.iter().map(|&group| group & free).collect();
    parts.sort_by_key(|part| part.len());
    parts.into_iter().fold(ChipSet::EMPTY, |chips, part| {
        chips | part.lowest(size - chips.len())
    })
}

/// The free chips that no [`Shape::Mirrored`] set can use, because the chip at the same position in
/// another group is not free.
pub(crate) fn unmirrored(groups: &[ChipSet], free: ChipSet) -> ChipSet {
    let shared = shared_positions(groups, free);
    free - union(groups.iter().map(|&group| at_positions(group, shared)))
}

/// Takes up to `count` chips of `from`, and prefers the chips in `first`.
fn take(from: ChipSet, count: u32, first: ChipSet) -> ChipSet {
    let early = (from & first).lowest(count);
    early | (from - first).lowest(count - early.len())
}

fn union(sets: impl Iterator<Item = ChipSet>) -> ChipSet {
    sets.fold(ChipSet::EMPTY, |all, set| all | set)
}

fn whole_groups(groups: &[ChipSet], free: ChipSet) -> ChipSet {
    union(groups.iter().copied().filter(|group| group.is_subset(free)))
}

/// The positions (0 for a group's lowest chip) that are free in every group.
fn shared_positions(groups: &[ChipSet], free: ChipSet) -> ChipSet {
    groups.iter().fold(ChipSet::ALL, |shared, &group| {
        let start = group.bits().trailing_zeros();
        let run = group.bits() >> start;
        let is_consecutive = run & run.wrapping_add(1) == 0;
        shared
            & if is_consecutive {
                (group & free).shifted_down(start)
            } else {
                let bits = group
                    .iter()
                    .enumerate()
                    .map(|(position, id)| u64::from(free.contains(id)) << position);
                ChipSet::from_bits(bits.sum())
            }
    })
}

fn at_positions(group: ChipSet, positions: ChipSet) -> ChipSet {
    let chosen = group
        .iter()
        .zip(0..)
        .filter(|&(_, position)| positions.contains(position));
    ChipSet::from_bits(chosen.map(|(id, _)| 1 << id).sum())
}
