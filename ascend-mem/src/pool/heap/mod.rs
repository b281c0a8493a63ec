//! Splitting and merging segments, in constant time. It knows nothing of devices.
//!
//! Each free block is in the free list of its size class, and there are 16 classes for each power of
//! two. An *arena* is one set of such lists. `IDLE` holds the blocks that anyone may take. Each later
//! arena holds blocks that one stream may still be using, each with the count of that stream's work
//! after which it is idle. `HOLES` holds reserved addresses with no page mapped.

mod holes;
mod regroup;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(super) use holes::Placement;

pub(super) type NodeId = u32;
pub(super) type ArenaId = u32;

/// This id is below `IDLE`, so that [`Heap::give`] merges a hole only with holes.
const HOLES: ArenaId = 0;
pub(super) const IDLE: ArenaId = 1;
pub(super) const FIRST_STREAM: ArenaId = 2;
const TAKEN: ArenaId = ArenaId::MAX;
const NONE: NodeId = NodeId::MAX;

/// Every size and offset is a multiple of this.
pub(super) const GRANULE: usize = 64;
const STEP_BITS: u32 = 4;
const STEPS: usize = 1 << STEP_BITS;
const LEVELS: usize = 56;
/// How many blocks of a request's own class are tried before a larger class is.
const QUICK_SEARCH: usize = 4;

/// One block or hole. Its size is padded to a power of two, so that indexing needs only a shift.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Node {
    address: usize,
    size: usize,
    /// Neighbours in the segment.
    below: NodeId,
    above: NodeId,
    /// Neighbours in the size class.
    previous: NodeId,
    next: NodeId,
    class: u32,
    arena: ArenaId,
    count: u64,
    /// In a stream's arena: the part of the block that the stream may still be using. The rest came
    /// from merging with idle blocks.
    busy: Extent,
}

/// The smallest range of addresses that covers several ranges.
#[derive(Clone, Copy, Default)]
struct Extent(usize, usize);

impl Extent {
    const EMPTY: Self = Self(usize::MAX, 0);

    #[inline]
    fn with(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }
}

/// A list for each size class, and bitmaps of those that are not empty.
struct Arena {
    levels: u64,
    steps: [u16; LEVELS],
    heads: [NodeId; LEVELS * STEPS],
}

#[derive(Default)]
pub(super) struct Heap {
    nodes: Vec<Node>,
    /// The first of the unused nodes, which are linked by `next`.
    spare: Option<NodeId>,
    arenas: Vec<Arena>,
}

pub(super) struct Taken {
    pub(super) node: NodeId,
    pub(super) address: usize,
    pub(super) arena: ArenaId,
    pub(super) count: u64,
}

#[inline]
fn class(size: usize) -> usize {
    let top = (size | (STEPS * GRANULE)).ilog2();
    (top - STEP_BITS - GRANULE.ilog2()) as usize * STEPS + (size >> (top - STEP_BITS))
}

impl Node {
    fn addresses(&self) -> Range<usize> {
        self.address..self.address + self.size
    }

    /// Whether the block must move to another free list. A large block usually stays in its class when
    /// it is split or merged.
    #[inline]
    fn is_in_wrong_list(&self, arena: ArenaId) -> bool {
        self.arena != arena || self.class as usize != class(self.size)
    }
}

impl Heap {
    #[inline]
    fn node(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    /// Makes a node for a block that is in use.
    #[inline]
    fn add(&mut self, address: usize, size: usize, below: NodeId, above: NodeId) -> NodeId {
        let id = self.spare.unwrap_or_else(|| self.new_node());
        let node = &mut self.nodes[id as usize];
        (node.address, node.size, node.below, node.above) = (address, size, below, above);
        (node.arena, self.spare) = (TAKEN, Some(node.next).filter(|next| *next != NONE));
        id
    }

    #[cold]
    fn new_node(&mut self) -> NodeId {
        self.nodes.push(Node {
            next: NONE,
            ..Node::default()
        });
        self.nodes.len() as NodeId - 1
    }

    /// Recycles the node of a block that is in no free list.
    #[inline]
    fn remove(&mut self, id: NodeId) {
        self.node(id).next = self.spare.replace(id).unwrap_or(NONE);
    }

    #[inline]
    fn move_to_list(&mut self, id: NodeId, arena: ArenaId) {
        let count = self.node(id).count;
        self.remove_from_list(id);
        self.add_to_list(id, arena, count);
    }

    #[inline(always)]
    fn add_to_list(&mut self, id: NodeId, arena: ArenaId, count: u64) {
        if self.arenas.len() <= arena as usize {
            self.add_arenas(arena);
        }
        let (class, lists) = (class(self.node(id).size), &mut self.arenas[arena as usize]);
        let next = std::mem::replace(&mut lists.heads[class], id);
        lists.levels |= 1 << (class / STEPS);
        lists.steps[class / STEPS] |= 1 << (class % STEPS);
        let node = self.node(id);
        (node.previous, node.next, node.arena, node.count) = (NONE, next, arena, count);
        node.class = class as u32;
        if let Some(next) = self.nodes.get_mut(next as usize) {
            next.previous = id;
        }
    }

    #[cold]
    fn add_arenas(&mut self, last: ArenaId) {
        self.arenas.resize_with(last as usize + 1, || Arena {
            levels: 0,
            steps: [0; LEVELS],
            heads: [NONE; LEVELS * STEPS],
        });
    }

    #[inline(always)]
    fn remove_from_list(&mut self, id: NodeId) {
        let Node {
            previous,
            next,
            class,
            arena,
            ..
        } = *self.node(id);
        self.node(id).arena = TAKEN;
        if let Some(next) = self.nodes.get_mut(next as usize) {
            next.previous = previous;
        }
        if let Some(previous) = self.nodes.get_mut(previous as usize) {
            previous.next = next;
            return;
        }
        let (class, lists) = (class as usize, &mut self.arenas[arena as usize]);
        lists.heads[class] = next;
        if next == NONE {
            lists.steps[class / STEPS] &= !(1 << (class % STEPS));
            if lists.steps[class / STEPS] == 0 {
                lists.levels &= !(1 << (class / STEPS));
            }
        }
    }

    fn list(&self, head: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        let entry = |id: NodeId| Some((id, self.nodes.get(id as usize)?));
        std::iter::successors(entry(head), move |(_, node)| entry(node.next))
    }

    /// Finds a free block of at least `size` bytes in the arena. Tries `look` blocks of the same size
    /// class first.
    #[inline(always)]
    fn find(&self, arena: ArenaId, size: usize, look: usize) -> Option<NodeId> {
        let (class, lists) = (
            class(size),
            self.arenas
                .get(arena as usize)
                .filter(|lists| lists.levels != 0)?,
        );
        if let Some((id, _)) = self
            .list(lists.heads[class])
            .take(look)
            .find(|(_, node)| node.size >= size)
        {
            return Some(id);
        }
        let (mut level, mut steps) = (
            class / STEPS,
            u32::from(lists.steps[class / STEPS]) & (!1 << (class % STEPS)),
        );
        if steps == 0 {
            level = (lists.levels & (!1 << level)).trailing_zeros() as usize;
            steps = (*lists.steps.get(level)?).into();
        }
        Some(lists.heads[level * STEPS + steps.trailing_zeros() as usize])
    }

    /// Takes `size` bytes from a free block of `arena` or of `IDLE`, whichever fitting block is
    /// smaller. Without `thorough`, it may miss a block that is only just large enough.
    #[inline(always)]
    pub(super) fn take(
        &mut self,
        size: usize,
        arena: Option<ArenaId>,
        thorough: bool,
    ) -> Option<Taken> {
        let look = if thorough { usize::MAX } else { QUICK_SEARCH };
        let id = match (
            arena.and_then(|arena| self.find(arena, size, look)),
            self.find(IDLE, size, look),
        ) {
            (Some(own), Some(idle))
                if self.nodes[idle as usize].size < self.nodes[own as usize].size =>
            {
                idle
            }
            (own, idle) => own.or(idle)?,
        };
        let Node {
            address,
            size: whole,
            below,
            arena,
            count,
            ..
        } = *self.node(id);
        let node = if whole == size {
            self.remove_from_list(id);
            id
        } else {
            let front = self.add(address, size, below, id);
            if let Some(below) = self.nodes.get_mut(below as usize) {
                below.above = front;
            }
            let rest = self.node(id);
            (rest.address, rest.size, rest.below) = (address + size, whole - size, front);
            if rest.is_in_wrong_list(arena) {
                self.move_to_list(id, arena);
            }
            front
        };
        Some(Taken {
            node,
            address,
            arena,
            count,
        })
    }

    /// Frees a block, and merges it with each free neighbour that does not belong to another stream.
    /// `passed` is the count up to which the arena's stream has finished.
    #[inline(always)]
    pub(super) fn give(&mut self, id: NodeId, mut arena: ArenaId, mut count: u64, passed: u64) {
        let Node {
            mut address,
            mut size,
            below: near_below,
            above: near_above,
            ..
        } = *self.node(id);
        let mut busy = match arena {
            IDLE => Extent::EMPTY,
            _ => Extent(address, address + size),
        };
        let mut join = |neighbour: NodeId| {
            let other = self.nodes.get(neighbour as usize).filter(|other| {
                other.arena != TAKEN && (other.arena == arena || other.arena.min(arena) == IDLE)
            })?;
            (arena, count) = (arena.max(other.arena), count.max(other.count));
            (address, size) = (address.min(other.address), size + other.size);
            if other.count > passed {
                busy = busy.with(other.busy);
            }
            Some(other)
        };
        let (far_below, far_above) = (
            join(near_below).map(|other| other.below),
            join(near_above).map(|other| other.above),
        );
        let merged = match (far_below, far_above) {
            (None, None) => {
                self.node(id).busy = busy;
                return self.add_to_list(id, arena, count);
            }
            (Some(_), None) => near_below,
            (None, Some(_)) => near_above,
            (Some(_), Some(_)) => {
                self.remove_from_list(near_below);
                self.remove(near_below);
                near_above
            }
        };
        self.remove(id);
        let (below, above) = (
            far_below.unwrap_or(near_below),
            far_above.unwrap_or(near_above),
        );
        if let Some(below) = self.nodes.get_mut(below as usize) {
            below.above = merged;
        }
        if let Some(above) = self.nodes.get_mut(above as usize) {
            above.below = merged;
        }
        let node = self.node(merged);
        (node.address, node.size, node.count) = (address, size, count);
        (node.below, node.above, node.busy) = (below, above, busy);
        if node.is_in_wrong_list(arena) {
            self.move_to_list(merged, arena);
        }
    }

    pub(super) fn add_segment(&mut self, address: usize, size: usize) {
        let id = self.add(address, size, NONE, NONE);
        self.add_to_list(id, IDLE, 0);
    }

    fn blocks(&self, arena: ArenaId) -> impl Iterator<Item = (NodeId, &Node)> {
        let lists = self
            .arenas
            .get(arena as usize)
            .filter(|lists| lists.levels != 0);
        lists
            .into_iter()
            .flat_map(|lists| &lists.heads)
            .flat_map(|head| self.list(*head))
    }

    /// Moves to `IDLE` each block of the arena whose count is at most `passed`.
    pub(super) fn reclaim(&mut self, arena: ArenaId, passed: u64) {
        let idle: Vec<_> = self
            .blocks(arena)
            .filter(|(_, node)| node.count <= passed)
            .map(|(id, _)| id)
            .collect();
        // Take all off their lists first, so that no merge removes a node that `idle` still names.
        idle.iter().for_each(|id| self.remove_from_list(*id));
        idle.into_iter().for_each(|id| self.give(id, IDLE, 0, 0));
    }

    /// Removes the segments that are wholly idle.
    pub(super) fn take_idle_segments(&mut self) -> Vec<Range<usize>> {
        self.take_whole(IDLE)
    }

    fn take_whole(&mut self, arena: ArenaId) -> Vec<Range<usize>> {
        let whole = self
            .blocks(arena)
            .filter(|(_, node)| node.below == NONE && node.above == NONE);
        let segments: Vec<_> = whole.map(|(id, node)| (id, node.addresses())).collect();
        for (id, _) in &segments {
            self.remove_from_list(*id);
            self.remove(*id);
        }
        segments.into_iter().map(|(_, segment)| segment).collect()
    }

    /// The size of the largest free block, whichever stream may still be using it.
    pub(super) fn largest_free(&self) -> usize {
        let blocks = (IDLE..self.arenas.len() as ArenaId).flat_map(|arena| self.blocks(arena));
        blocks.map(|(_, node)| node.size).max().unwrap_or(0)
    }
}
