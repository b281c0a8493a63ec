//! Cutting and joining free blocks for one stream, when the quick search has failed.
//!
//! A freed block merges with the idle blocks beside it, which puts them into its stream's arena.
//! Without this step, one stream could collect all idle memory, while the other streams make the pool
//! grow.

use std::ops::Range;

use super::{ArenaId, Extent, FIRST_STREAM, Heap, IDLE, NONE, Node, NodeId};

pub(super) fn is_usable(node: &Node, own: Option<ArenaId>) -> bool {
    node.arena == IDLE || Some(node.arena) == own
}

impl Heap {
    /// Cuts the idle ends off other streams' free blocks. Then merges all neighbouring blocks that the
    /// stream of arena `own` may use.
    pub(in crate::pool) fn regroup(&mut self, own: Option<ArenaId>) {
        let others =
            (FIRST_STREAM..self.arenas.len() as ArenaId).filter(|other| Some(*other) != own);
        let blocks = others.flat_map(|arena| self.blocks(arena));
        for (id, node) in Vec::from_iter(blocks.map(|(id, node)| (id, *node))) {
            let Range { start, end } = node.addresses();
            let low = node.busy.0.clamp(start, end);
            let high = node.busy.1.clamp(low, end);
            // The upper end first, since the lowest part keeps the id.
            for idle in [high..end, start..low] {
                if !idle.is_empty() {
                    let idle = self.cut(id, idle);
                    self.absorb(idle, own);
                }
            }
        }
        let blocks = own.into_iter().flat_map(|own| self.blocks(own));
        for id in Vec::from_iter(blocks.map(|(id, _)| id)) {
            // An earlier merge may have consumed this block.
            let Node {
                arena, count, busy, ..
            } = *self.node(id);
            if Some(arena) == own {
                self.remove_from_list(id);
                self.join(id, own, (arena, count, busy));
            }
        }
    }

    /// Frees an idle block, and merges it only with blocks that the stream of arena `own` may use.
    pub(super) fn absorb(&mut self, id: NodeId, own: Option<ArenaId>) {
        self.join(id, own, (IDLE, 0, Extent::EMPTY));
    }

    fn join(&mut self, id: NodeId, own: Option<ArenaId>, start: (ArenaId, u64, Extent)) {
        let (mut arena, mut count, mut busy) = start;
        loop {
            let Node { below, above, .. } = *self.node(id);
            let Some((other_id, other)) = [below, above]
                .into_iter()
                .filter_map(|other| Some((other, *self.nodes.get(other as usize)?)))
                .find(|(_, other)| is_usable(other, own))
            else {
                self.node(id).busy = busy;
                return self.add_to_list(id, arena, count);
            };
            if other.arena != IDLE {
                (arena, count, busy) = (other.arena, count.max(other.count), busy.with(other.busy));
            }
            self.remove_from_list(other_id);
            self.remove(other_id);
            let node = self.node(id);
            (node.address, node.size) = (node.address.min(other.address), node.size + other.size);
            match other_id == below {
                true => self.link(other.below, id),
                false => self.link(id, other.above),
            }
        }
    }

    fn link(&mut self, below: NodeId, above: NodeId) {
        if let Some(node) = self.nodes.get_mut(below as usize) {
            node.above = above;
        }
        if let Some(node) = self.nodes.get_mut(above as usize) {
            node.below = below;
        }
    }

    /// Takes `part` out of a hole or a free block. What is left on each side stays as it was.
    pub(super) fn cut(&mut self, id: NodeId, part: Range<usize>) -> NodeId {
        let whole = *self.node(id);
        self.remove_from_list(id);
        let (mut taken, end) = (id, whole.addresses().end);
        if whole.address < part.start {
            taken = self.add(part.start, 0, NONE, NONE);
            self.link(id, taken);
            self.link(taken, whole.above);
            self.node(id).size = part.start - whole.address;
            self.add_to_list(id, whole.arena, whole.count);
        }
        self.node(taken).size = part.len();
        if part.end < end {
            let rest = self.add(part.end, end - part.end, NONE, NONE);
            self.link(taken, rest);
            self.link(rest, whole.above);
            self.node(rest).busy = whole.busy;
            self.add_to_list(rest, whole.arena, whole.count);
        }
        taken
    }
}
