//! Calls between two ranks.

use std::fmt;

use ascend_mem::Elements;
use ascend_sys::hccl::{HCCL_RECV, HCCL_SEND, HcclSendRecvItem};
use smallvec::SmallVec;

use crate::chip::Collective;
use crate::error::{hccl_call, require};
use crate::queue::Route;
use crate::{Communicator, Contiguous, Result, Stream};

/// A batch of up to this many transfers needs no allocation.
const INLINE: usize = 16;

/// One item of a [batch](Communicator::batch).
#[derive(Clone, Copy)]
pub enum Transfer<'a> {
    /// Sends the data to this rank.
    Send(&'a dyn Contiguous, u32),
    /// Fills the data from this rank.
    Receive(&'a dyn Contiguous, u32),
}

impl fmt::Debug for Transfer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, data, peer) = match self {
            Self::Send(data, peer) => ("Send", data, peer),
            Self::Receive(data, peer) => ("Receive", data, peer),
        };
        let mut tuple = f.debug_tuple(name);
        tuple.field(&data.elements()).field(peer).finish()
    }
}

impl Communicator {
    #[inline]
    fn check_peer(&self, peer: u32) -> Result<()> {
        require!(
            peer != self.rank,
            InvalidArgument,
            "rank {peer} cannot be its own peer"
        );
        self.check_rank("peer", peer)
    }

    /// Sends `data` to rank `to`, which must [`receive`](Self::receive) as many elements of that dtype.
    ///
    /// Nothing is buffered: the stream waits until the peer's stream has reached its receive. So two
    /// ranks that both send first are in a deadlock, which [`batch`](Self::batch) avoids.
    pub fn send(&self, data: &dyn Contiguous, to: u32, stream: &Stream) -> Result<()> {
        self.check(Collective::Send, stream)?;
        self.check_peer(to)?;
        let (data, dtype) = self.operand(data)?;
        if data.is_empty() {
            return Ok(());
        }
        let (address, count) = (data.as_raw(), data.len() as u64);
        let route = Route::new(Collective::Send, dtype, data.len(), to);
        // SAFETY: it has `count` elements.
        unsafe {
            self.queue(
                &[route],
                &[data.reads(), self.token.writes()],
                stream,
                move |site| {
                    hccl_call!(
                        site.device,
                        HcclSend(address, count, dtype, to, site.comm, site.stream)
                    )
                },
            )
        }
    }

    /// Fills `data` with what rank `from` [sends](Self::send).
    pub fn receive(&self, data: &dyn Contiguous, from: u32, stream: &Stream) -> Result<()> {
        self.check(Collective::Receive, stream)?;
        self.check_peer(from)?;
        let (data, dtype) = self.operand(data)?;
        if data.is_empty() {
            return Ok(());
        }
        let (address, count) = (data.as_raw(), data.len() as u64);
        let route = Route::new(Collective::Receive, dtype, data.len(), from);
        // SAFETY: it has `count` elements.
        unsafe {
            self.queue(
                &[route],
                &[data.overwrites(), self.token.writes()],
                stream,
                move |site| {
                    hccl_call!(
                        site.device,
                        HcclRecv(address, count, dtype, from, site.comm, site.stream)
                    )
                },
            )
        }
    }

    /// Runs sends and receives together, in any order. Each peer must make its matching receive and
    /// send in one batch too.
    ///
    /// A batch has at most one send and one receive for each peer, and what it receives must not
    /// overlap any of its other data.
    pub fn batch(&self, transfers: &[Transfer<'_>], stream: &Stream) -> Result<()> {
        self.check(Collective::Batch, stream)?;
        let mut items = SmallVec::<[HcclSendRecvItem; INLINE]>::new();
        let mut operands = SmallVec::<[Elements<'_>; INLINE]>::new();
        let mut routes = SmallVec::<[Route; INLINE]>::new();
        for transfer in transfers {
            let (way, data, peer) = match *transfer {
                Transfer::Send(data, peer) => (HCCL_SEND, data, peer),
                Transfer::Receive(data, peer) => (HCCL_RECV, data, peer),
            };
            self.check_peer(peer)?;
            let (data, dtype) = self.operand(data)?;
            if data.is_empty() {
                continue;
            }
            for (item, other) in items.iter().zip(operands.as_slice()) {
                require!(
                    (item.sendRecvType, item.remoteRank) != (way, peer),
                    InvalidArgument,
                    "a batch has two transfers with rank {peer} in one direction"
                );
                require!(
                    (way == HCCL_SEND && item.sendRecvType == HCCL_SEND) || !data.overlaps(other),
                    InvalidArgument,
                    "in a batch, {data:?} overlaps {other:?}, and one of them is received"
                );
            }
            routes.push(Route::new(Collective::Batch, dtype, data.len(), peer));
            items.push(HcclSendRecvItem {
                sendRecvType: way,
                buf: data.as_raw(),
                count: data.len() as u64,
                dataType: dtype,
                remoteRank: peer,
            });
            operands.push(data);
        }
        if items.is_empty() {
            return Ok(());
        }
        let mut uses = SmallVec::<[_; 2 * INLINE]>::new();
        uses.push(self.token.writes());
        for (item, data) in items.iter().zip(operands.as_slice()) {
            uses.push(match item.sendRecvType {
                HCCL_SEND => data.reads(),
                _ => data.overwrites(),
            });
        }
        // SAFETY: each item is one of the operands. HCCL has read the items when it returns, which
        // torch_npu relies on too.
        unsafe {
            self.queue(&routes, &uses, stream, move |site| {
                hccl_call!(
                    site.device,
                    HcclBatchSendRecv(
                        items.as_mut_ptr(),
                        items.len() as u32,
                        site.comm,
                        site.stream
                    )
                )
            })
        }
    }
}
