//! Reserved addresses that have no memory: where to map pages, and which can be unmapped.
//!
//! Pages change one at a time, so that a call that fails leaves the heap consistent. The pages of one
//! node are listed from the highest down, since a node that is cut keeps its id for its lowest part.

use std::ops::Range;

use super::regroup::is_usable;
use super::{ArenaId, HOLES, Heap, IDLE, NONE, Node, NodeId};

/// Where a block can lie once some pages are mapped.
pub(in crate::pool) struct Placement {
    pub(in crate::pool) addresses: Range<usize>,
    /// Each page to map, with its hole.
    pub(in crate::pool) missing: Vec<(NodeId, usize)>,
}

/// The pages of a hole that overlap `addresses`.
fn pages_within(hole: &Node, addresses: &Range<usize>, page: usize) -> Range<usize> {
    let Range { start, end } = hole.addresses();
    start.max(addresses.start) / page..end.min(addresses.end).div_ceil(page)
}

impl Heap {
    pub(in crate::pool) fn add_reservation(&mut self, addresses: Range<usize>) {
        let id = self.add(addresses.start, addresses.len(), NONE, NONE);
        self.add_to_list(id, HOLES, 0);
    }

    /// Removes the reservations in which nothing is mapped.
    pub(in crate::pool) fn take_empty_reservations(&mut self) -> Vec<Range<usize>> {
        self.take_whole(HOLES)
    }

    /// The holes and usable free blocks that follow each other from `first` on, up or down.
    fn run_from(
        &self,
        first: NodeId,
        is_upward: bool,
        own: Option<ArenaId>,
    ) -> impl Iterator<Item = (NodeId, &Node)> {
        let entry = |id: NodeId| Some((id, self.nodes.get(id as usize)?));
        std::iter::successors(entry(first), move |(_, node)| {
            entry(if is_upward { node.above } else { node.below })
        })
        .take_while(move |(_, node)| node.arena == HOLES || is_usable(node, own))
    }

    /// Finds the place for `size` bytes that needs the fewest new pages, and among those the lowest.
    /// Each place that is tried begins or ends with a hole, or with the free block beside one.
    pub(in crate::pool) fn place(
        &self,
        size: usize,
        own: Option<ArenaId>,
        page: usize,
    ) -> Option<Placement> {
        let try_from = |(id, hole): (NodeId, &Node), is_upward: bool| {
            let beside = if is_upward { hole.below } else { hole.above };
            let free = (self.nodes.get(beside as usize)).filter(|node| is_usable(node, own));
            let edge = free.unwrap_or(hole).addresses();
            let addresses = match is_upward {
                true => edge.start..edge.start.checked_add(size)?,
                false => edge.end.checked_sub(size)?..edge.end,
            };
            let (mut covered, mut missing) = (free.map_or(0, |free| free.size), 0);
            for (_, node) in self.run_from(id, is_upward, own) {
                if node.arena == HOLES {
                    missing += pages_within(node, &addresses, page).len();
                }
                covered += node.size;
                if covered >= size {
                    return Some((missing, addresses.start, id, is_upward));
                }
            }
            None
        };
        let (_, start, first, is_upward) = self
            .blocks(HOLES)
            .flat_map(|hole| [try_from(hole, true), try_from(hole, false)])
            .flatten()
            .min()?;
        let addresses = start..start + size;
        let missing = self
            .run_from(first, is_upward, own)
            .take_while(|(_, node)| crate::bounds::overlap(&node.addresses(), &addresses))
            .filter(|(_, node)| node.arena == HOLES)
            .flat_map(|(id, hole)| {
                let pages = pages_within(hole, &addresses, page).rev();
                pages.map(move |index| (id, index * page))
            })
            .collect();
        Some(Placement { addresses, missing })
    }

    /// Every page that is wholly idle, with its block. The pages of small blocks come first, so that
    /// large blocks stay whole.
    pub(in crate::pool) fn idle_pages(&self, page: usize) -> Vec<(NodeId, usize)> {
        let pages_of = |(id, node): (NodeId, &Node)| {
            let pages = node.address.div_ceil(page)..node.addresses().end / page;
            pages.rev().map(move |index| (id, index * page))
        };
        self.blocks(IDLE).flat_map(pages_of).collect()
    }

    /// Notes that a page of an idle block is no longer mapped.
    pub(in crate::pool) fn note_unmapped(&mut self, block: NodeId, page: Range<usize>) {
        let id = self.cut(block, page);
        self.give(id, HOLES, 0, 0);
    }

    /// Notes that a page of a hole is mapped. Unlike a freed block, the page must not become part of
    /// another stream's block.
    pub(in crate::pool) fn note_mapped(
        &mut self,
        hole: NodeId,
        page: Range<usize>,
        own: Option<ArenaId>,
    ) {
        let id = self.cut(hole, page);
        self.absorb(id, own);
    }
}
