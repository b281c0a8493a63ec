//! HCCL: collectives between the threads and the processes of one machine.
//!
//! Every call is a meeting of one rank with its *partners*, and each pair of ranks numbers its
//! meetings. A rank announces a call when the host makes it, which is when the two sides are compared.
//! The call is queued as two tasks. The first, the *offer*, sends each partner its bytes, even if
//! there are none. The second starts once every partner's offer is here, and writes the result.
//!
//! Ranks of one process exchange the same messages as ranks of different ones, only with no socket.

mod calls;
mod communicator;
mod group;
mod launch;
mod limits;
mod merge;
mod message;
mod network;
mod order;
mod plan;
mod rank_table;
mod reduce;
mod rendezvous;
mod watch;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::handle::Table;

pub(crate) const SYMBOLS: &[&[crate::entry::Symbol]] =
    &[calls::SYMBOLS, communicator::SYMBOLS, merge::SYMBOLS];

/// One rank of one group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct RankId {
    group: u64,
    rank: u32,
}

#[derive(Default)]
pub(crate) struct Collectives {
    communicators: Table<RankId>,
    groups: FxHashMap<u64, group::Group>,
    /// The root infos that this process has made, and that no communicator has used.
    unused_tokens: FxHashSet<u64>,
    /// By device.
    callers: FxHashMap<u32, watch::Caller>,
    order: order::Order,
}

impl Collectives {
    pub(crate) fn alive(&self) -> impl Iterator<Item = String> {
        (self.communicators.iter())
            .map(|(handle, id)| format!("communicator {handle} of rank {}", id.rank))
    }

    fn rank(&mut self, id: RankId) -> Option<&mut group::Rank> {
        self.groups.get_mut(&id.group)?.ranks.get_mut(&id.rank)
    }
}
