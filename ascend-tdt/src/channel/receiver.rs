//! The host's end of a channel from the device.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ascend_rt::Device;
use parking_lot::FairMutex;

use super::assembly::Assembly;
use super::handle::Channel;
use super::incoming::Incoming;
use super::received::Received;
use super::wait::Wait;
use crate::{Error, Result};

/// The host's end of a bounded channel from the device. An operator such as OutfeedEnqueueOpV2 writes
/// to the channel by its name.
///
/// Clones share the channel, and each dataset goes to one of them. Dropping the last one destroys
/// the channel.
///
/// The host cannot send on it, since CANN would return wrong bytes:
///
/// ```compile_fail,E0599
/// fn echo(receiver: &ascend_tdt::Receiver) {
///     receiver.send(ascend_tdt::Marker::EndOfSequence);
/// }
/// ```
#[derive(Clone)]
pub struct Receiver(Arc<Shared>);

struct Shared {
    channel: Channel,
    capacity: usize,
    inbox: FairMutex<Inbox>,
}

#[derive(Default)]
struct Inbox {
    /// Kept, since it holds a pinned buffer of at least 1 MiB, but not past a named output.
    dataset: Option<Incoming>,
    assembly: Assembly,
}

impl Drop for Shared {
    fn drop(&mut self) {
        // Freeing the pinned buffer needs a context.
        let bound = self.channel.device.bind();
        self.inbox.get_mut().dataset = None;
        ascend_rt::internal::defer(&self.channel.device, "dropping a channel", bound.map(drop));
    }
}

impl Receiver {
    /// Opens a channel. The name has 1 to 127 bytes and is not open on this device already.
    ///
    /// The capacity is from 2 to 8192 datasets. The driver may leave one place unused.
    pub fn new(device: &Device, name: &str, capacity: usize) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            channel: Channel::open(device, name, Some(capacity))?,
            capacity,
            inbox: FairMutex::default(),
        })))
    }

    /// Receives a dataset, waiting for one until the channel is [closed](Self::close).
    #[doc(alias = "acltdtReceiveTensor")]
    pub fn recv(&self) -> Result<Received> {
        self.recv_within(Wait::Forever)
    }

    /// Like [`recv`](Self::recv), but gives [`Error::Empty`] at once if no whole dataset is there.
    /// Slices that have come are kept for the next call.
    pub fn try_recv(&self) -> Result<Received> {
        self.recv_within(Wait::Never)
    }

    /// Like [`recv`](Self::recv), but gives [`Error::Timeout`] if no whole dataset has come within
    /// `timeout`, which is rounded up to whole milliseconds. Slices are kept for the next call.
    pub fn recv_timeout(&self, timeout: Duration) -> Result<Received> {
        self.recv_within(Wait::up_to(timeout))
    }

    fn recv_within(&self, wait: Wait) -> Result<Received> {
        let Shared { channel, inbox, .. } = &*self.0;
        // Without a context, CANN would give this thread one that dies with the channel.
        let _bound = channel.device.bind()?;
        let once = |timeout| inbox.lock().receive(channel, timeout);
        channel.line.persist(wait, Error::Empty, once)
    }

    /// The number of datasets in the channel, where each slice of a sliced output counts as one.
    pub fn len(&self) -> Result<usize> {
        self.0.channel.len()
    }

    /// Whether the channel holds nothing.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Discards what is in the channel, and any slices that have come. Use it while the device is
    /// not sending, or the rest of a sliced output will still follow.
    pub fn clean(&self) -> Result<()> {
        let mut inbox = self.0.inbox.lock();
        let _bound = self.device().bind()?;
        self.0.channel.clean()?;
        *inbox = Inbox::default();
        Ok(())
    }

    /// Makes every receive, by any clone, return [`Error::Closed`]. A receive that is waiting returns
    /// within 100 ms.
    #[doc(alias = "stop")]
    pub fn close(&self) {
        self.0.channel.line.close();
    }

    /// Whether the channel has been closed.
    pub fn is_closed(&self) -> bool {
        self.0.channel.line.is_closed()
    }

    /// The capacity that the channel was opened with.
    pub fn capacity(&self) -> usize {
        self.0.capacity
    }

    /// The channel's name, which the operator on the device uses.
    pub fn name(&self) -> &str {
        self.0.channel.name()
    }

    /// The channel's device.
    pub fn device(&self) -> &Device {
        &self.0.channel.device
    }
}

impl fmt::Debug for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Receiver").field(&self.0.channel).finish()
    }
}

impl Inbox {
    /// Waits up to `timeout` for one of CANN's datasets, then takes those that are there already
    /// until an output is whole.
    fn receive(&mut self, channel: &Channel, mut timeout: i32) -> Result<Option<Received>> {
        if let Some(next) = self.assembly.next.take() {
            return next.map(Some);
        }
        while !channel.line.is_closed() {
            let dataset = match &mut self.dataset {
                Some(dataset) => dataset,
                none => none.insert(Incoming::new(&channel.device)?),
            };
            let Some((name, items)) = dataset.receive(channel, timeout)? else {
                return Ok(None);
            };
            let result = self.assembly.accept(&name, &items);
            if dataset.is_named() && self.assembly.is_idle() {
                self.dataset = None;
            }
            if result.is_some() {
                return result.transpose();
            }
            timeout = 0;
        }
        Err(Error::Closed)
    }
}
