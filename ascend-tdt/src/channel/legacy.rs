//! Channels without a capacity, on which every call blocks.

use std::sync::Arc;

use ascend_rt::Device;

use super::assembly::Assembly;
use super::dataset::{Message, Outgoing};
use super::handle::{Channel, checked_name};
use super::incoming::Incoming;
use super::received::Received;
use super::wait::Wait;
use crate::{Error, Result};

/// CANN takes a channel whose name starts with this for a receiving one.
const RECEIVE_PREFIX: &str = "TF_RECEIVE_";
const FOR_EVER: i32 = -1;

fn check_no_prefix(name: &str) -> Result<()> {
    checked_name(name)?;
    if name.starts_with(RECEIVE_PREFIX) {
        return Err(Error::InvalidArgument(format!(
            "the channel name {name:?} must not start with {RECEIVE_PREFIX}, which LegacyReceiver adds itself"
        )));
    }
    Ok(())
}

/// A legacy channel to the device. Huawei offers it only on the first-generation 910, in virtual
/// instances.
///
/// It has no timeout, `len` or `clean`, and nothing wakes a blocked send. Prefer
/// [`Sender`](crate::Sender).
///
/// ```compile_fail,E0599
/// fn hurry(sender: &ascend_tdt::LegacySender) {
///     sender.try_send(ascend_tdt::Marker::EndOfSequence);
/// }
/// ```
#[derive(Debug, Clone)]
#[doc(alias = "acltdtCreateChannel")]
pub struct LegacySender(Arc<Channel>);

impl LegacySender {
    /// Opens a channel. The name has 1 to 127 bytes, and must differ from that of every other legacy
    /// channel, on any device.
    pub fn new(device: &Device, name: &str) -> Result<Self> {
        check_no_prefix(name)?;
        Ok(Self(Arc::new(Channel::open(device, name, None)?)))
    }

    /// Sends a dataset or a marker, waiting for as long as it takes. bf16 is refused.
    pub fn send<'a>(&self, message: impl Into<Message<'a>>) -> Result<()> {
        let (channel, message) = (&*self.0, message.into());
        message.check_not_empty()?;
        if let Message::Dataset(dataset) = message {
            dataset.check_plain("a legacy channel")?;
        }
        let _bound = channel.device.bind()?;
        let outgoing = Outgoing::new(&channel.device, message)?;
        let _turn = channel.line.enter(Wait::Forever)?;
        outgoing.send(channel, FOR_EVER).map(drop)
    }

    /// Makes every send that has not reached CANN yet give [`Error::Closed`].
    #[doc(alias = "stop")]
    pub fn close(&self) -> Result<()> {
        close(&self.0)
    }

    /// The channel's name, which the operator on the device uses.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The channel's device.
    pub fn device(&self) -> &Device {
        &self.0.device
    }
}

/// A legacy channel from the device. Huawei offers it only on the first-generation 910, in virtual
/// instances.
///
/// It has no timeout, `len` or `clean`. Prefer [`Receiver`](crate::Receiver).
#[derive(Debug, Clone)]
pub struct LegacyReceiver(Arc<Channel>);

impl LegacyReceiver {
    /// Opens a channel by the name that the device uses, of 1 to 116 bytes: CANN's prefix
    /// `TF_RECEIVE_` is added to it.
    pub fn new(device: &Device, name: &str) -> Result<Self> {
        check_no_prefix(name)?;
        let name = format!("{RECEIVE_PREFIX}{name}");
        Ok(Self(Arc::new(Channel::open(device, &name, None)?)))
    }

    /// Receives a dataset, waiting for one until the channel is [closed](Self::close).
    pub fn recv(&self) -> Result<Received> {
        let channel = &*self.0;
        let _bound = channel.device.bind()?;
        let _turn = channel.line.enter(Wait::Forever)?;
        while !channel.line.is_closed() {
            // This kind receives only into an empty dataset, and never gets slices.
            let mut dataset = Incoming::new(&channel.device)?;
            let received = match dataset.receive(channel, FOR_EVER) {
                Err(_) if channel.line.is_closed() => break,
                received => received?,
            };
            let whole =
                received.and_then(|(name, items)| Assembly::default().accept(&name, &items));
            if let Some(whole) = whole {
                return whole;
            }
        }
        Err(Error::Closed)
    }

    /// Makes every receive, by any clone, give [`Error::Closed`], and wakes one that is waiting.
    #[doc(alias = "stop")]
    pub fn close(&self) -> Result<()> {
        close(&self.0)
    }

    /// The channel's name, which the operator on the device uses.
    pub fn name(&self) -> &str {
        &self.0.name()[RECEIVE_PREFIX.len()..]
    }

    /// The channel's device.
    pub fn device(&self) -> &Device {
        &self.0.device
    }
}

fn close(channel: &Channel) -> Result<()> {
    channel.line.close();
    Ok(channel.stop()?)
}
