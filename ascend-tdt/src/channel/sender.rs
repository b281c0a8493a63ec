//! The host's end of a channel to the device.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ascend_rt::Device;
use parking_lot::FairMutex;

use super::dataset::{Message, Outgoing};
use super::handle::Channel;
#[cfg(feature = "getnext")]
use super::ledger::{Entry, Ledger};
use super::wait::Wait;
use crate::{Error, Result};

/// The host's end of a bounded channel to the device. An operator on the device reads from the channel
/// by its name.
///
/// Clones share the channel, and any thread may send. Dropping the last one destroys the channel
/// with whatever is still in it.
///
/// There is no way to read back what was sent, since CANN would return wrong bytes:
///
/// ```compile_fail,E0599
/// fn echo(sender: &ascend_tdt::Sender) {
///     sender.recv();
/// }
/// ```
#[derive(Clone)]
#[doc(alias = "acltdtCreateChannelWithCapacity")]
pub struct Sender(Arc<Shared>);

struct Shared {
    channel: Arc<Channel>,
    capacity: usize,
    /// Held across one C send and its entry in the ledger, so that no cleaning comes between.
    attempt: FairMutex<()>,
    #[cfg(feature = "getnext")]
    ledger: Option<Arc<Ledger>>,
}

#[cfg(feature = "getnext")]
impl Drop for Shared {
    fn drop(&mut self) {
        self.ledger.iter().for_each(|ledger| ledger.close());
    }
}

impl Sender {
    /// Opens a channel. The name has 1 to 127 bytes and is not open on this device already.
    ///
    /// The capacity is from 2 to 8192 datasets. The driver may leave one place unused.
    pub fn new(device: &Device, name: &str, capacity: usize) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            channel: Arc::new(Channel::open(device, name, Some(capacity))?),
            capacity,
            attempt: FairMutex::default(),
            #[cfg(feature = "getnext")]
            ledger: None,
        })))
    }

    #[cfg(feature = "getnext")]
    pub(super) fn with_ledger(channel: Arc<Channel>, capacity: usize, ledger: Arc<Ledger>) -> Self {
        Self(Arc::new(Shared {
            channel,
            capacity,
            attempt: FairMutex::default(),
            ledger: Some(ledger),
        }))
    }

    /// Sends a dataset or a marker, waiting for room until the channel is [closed](Self::close).
    #[doc(alias = "acltdtSendTensor")]
    pub fn send<'a>(&self, message: impl Into<Message<'a>>) -> Result<()> {
        self.send_within(message.into(), Wait::Forever)
    }

    /// Like [`send`](Self::send), but gives [`Error::Full`] at once if there is no room.
    pub fn try_send<'a>(&self, message: impl Into<Message<'a>>) -> Result<()> {
        self.send_within(message.into(), Wait::Never)
    }

    /// Like [`send`](Self::send), but gives [`Error::Timeout`] if there is no room within `timeout`,
    /// which is rounded up to whole milliseconds.
    pub fn send_timeout<'a>(
        &self,
        message: impl Into<Message<'a>>,
        timeout: Duration,
    ) -> Result<()> {
        self.send_within(message.into(), Wait::up_to(timeout))
    }

    fn send_within(&self, message: Message<'_>, wait: Wait) -> Result<()> {
        message.check_not_empty()?;
        #[cfg(feature = "getnext")]
        if let Some(ledger) = &self.0.ledger {
            let (entry, crossing) = Entry::new(message)?;
            let crossing = (!crossing.is_empty()).then_some(Message::from(&crossing));
            return self.transmit(crossing, wait, || ledger.record(entry));
        }
        self.transmit(Some(message), wait, || ())
    }

    /// Takes a turn, sends the message if there is one, and calls `sent` before the turn ends.
    fn transmit(
        &self,
        message: Option<Message<'_>>,
        wait: Wait,
        sent: impl FnOnce(),
    ) -> Result<()> {
        let Shared {
            channel, attempt, ..
        } = &*self.0;
        let _bound = channel.device.bind()?;
        let outgoing = message.map(|message| Outgoing::new(&channel.device, message));
        let (outgoing, mut sent) = (outgoing.transpose()?, Some(sent));
        channel.line.persist(wait, Error::Full, |timeout| {
            let _attempt = attempt.lock();
            if channel.line.is_closed() {
                return Err(Error::Closed);
            }
            let is_sent = outgoing
                .as_ref()
                .map_or(Ok(true), |outgoing| outgoing.send(channel, timeout))?;
            Ok(sent.take_if(|_| is_sent).map(|sent| sent()))
        })
    }

    /// The number of datasets in the channel.
    #[doc(alias = "acltdtQueryChannelSize")]
    pub fn len(&self) -> Result<usize> {
        self.0.channel.len()
    }

    /// Whether the device has taken all that was sent.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Discards what is in the channel. A blocked send then goes through.
    ///
    /// If a GetNext has been launched, this first waits for its stream, so that it gets its dataset.
    #[doc(alias = "acltdtCleanChannel")]
    pub fn clean(&self) -> Result<()> {
        #[cfg(feature = "getnext")]
        if let Some(ledger) = &self.0.ledger {
            let _no_launches = ledger.finish_launched()?;
            let _attempt = self.0.attempt.lock();
            return self.0.channel.clean().map(|()| ledger.clear());
        }
        self.0.channel.clean()
    }

    /// Makes every send, by any clone, return [`Error::Closed`]. A send that is waiting for room
    /// returns within 100 ms. What has been sent stays there for the device.
    #[doc(alias = "stop", alias = "acltdtStopChannel")]
    pub fn close(&self) {
        self.0.channel.line.close();
        #[cfg(feature = "getnext")]
        if let Some(ledger) = &self.0.ledger {
            // A send that is under way may yet succeed, and must then come before the end.
            let _attempt = self.0.attempt.lock();
            ledger.close();
        }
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

impl fmt::Debug for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sender").field(&self.0.channel).finish()
    }
}
