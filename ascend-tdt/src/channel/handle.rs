//! A channel's C handle. Every call borrows it, so it is never destroyed under one.

use std::ffi::CString;
use std::fmt;
use std::ops::RangeInclusive;

use ascend_rt::internal::defer;
use ascend_rt::sys::acl::*;
use ascend_rt::{ChipFamily, Device, acl_call};
use parking_lot::Mutex;

use super::wait::Line;
use crate::owned::not_null;
use crate::{Error, Result};

const MAX_NAME: usize = 127;
const CAPACITIES: RangeInclusive<usize> = 2..=8192;

/// The channels of this process.
static OPEN: Mutex<Vec<Identity>> = Mutex::new(Vec::new());

/// CANN's two kinds of channel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChannelKind {
    /// The kind of [`Sender`](crate::Sender) and [`Receiver`](crate::Receiver).
    WithCapacity,
    /// The kind of [`LegacySender`](crate::LegacySender) and [`LegacyReceiver`](crate::LegacyReceiver).
    Legacy,
}

impl ChannelKind {
    /// Whether Huawei lists this kind for the device's chip. True for an unknown chip, so that CANN
    /// decides.
    pub fn is_supported(self, device: &Device) -> bool {
        let family = device.family();
        match self {
            Self::WithCapacity => {
                !matches!(family, ChipFamily::Ascend310P | ChipFamily::Ascend310B)
            }
            Self::Legacy => matches!(family, ChipFamily::Ascend910 | ChipFamily::Unknown),
        }
    }

    pub(crate) fn check(self, device: &Device) -> Result<()> {
        if self.is_supported(device) {
            return Ok(());
        }
        let reason = if Self::WithCapacity.is_supported(device) {
            "has no legacy TDT channels, which only the first 910 has: use a channel with a capacity"
        } else {
            "has no TDT channels: use the feeder's ring transport, or copies from pinned memory"
        };
        Err(Error::Unsupported(format!(
            "{} {reason}",
            device.soc_name()
        )))
    }
}

#[derive(Debug, Clone, PartialEq)]
struct Identity {
    device: u32,
    kind: ChannelKind,
    name: CString,
}

impl Identity {
    /// CANN keeps its legacy channels by name alone, whatever their device.
    fn clashes_with(&self, other: &Self) -> bool {
        let both_legacy = [self.kind, other.kind] == [ChannelKind::Legacy; 2];
        self.name == other.name && (self.device == other.device || both_legacy)
    }
}

pub(super) struct Channel {
    pub(super) device: Device,
    pub(super) line: Line,
    identity: Identity,
    raw: *mut acltdtChannelHandle,
}

// SAFETY: the handle belongs to no thread.
unsafe impl Send for Channel {}
// SAFETY: CANN never changes it on a thread that has a context, and `line` keeps transfers apart.
unsafe impl Sync for Channel {}

impl Channel {
    /// With no capacity it is of the legacy kind.
    pub(super) fn open(device: &Device, name: &str, capacity: Option<usize>) -> Result<Self> {
        let kind = capacity.map_or(ChannelKind::Legacy, |_| ChannelKind::WithCapacity);
        kind.check(device)?;
        if let Some(capacity) = capacity.filter(|capacity| !CAPACITIES.contains(capacity)) {
            return Err(Error::InvalidArgument(format!(
                "a channel's capacity must be from {} to {}, not {capacity}",
                CAPACITIES.start(),
                CAPACITIES.end()
            )));
        }
        let identity = Identity {
            device: device.ordinal(),
            kind,
            name: checked_name(name)?,
        };
        let (_bound, mut open) = (device.bind()?, OPEN.lock());
        if let Some(other) = open.iter().find(|other| other.clashes_with(&identity)) {
            return Err(Error::InvalidArgument(format!(
                "a channel named {name:?} is already open on device {}",
                other.device
            )));
        }
        let raw = create(device, &identity, capacity)?;
        open.push(identity.clone());
        Ok(Self {
            device: device.clone(),
            line: Line::default(),
            identity,
            raw,
        })
    }

    pub(super) fn raw(&self) -> *mut acltdtChannelHandle {
        self.raw
    }

    pub(super) fn c_name(&self) -> &CString {
        &self.identity.name
    }

    pub(super) fn name(&self) -> &str {
        self.c_name().to_str().unwrap_or_default()
    }

    pub(super) fn len(&self) -> Result<usize> {
        let (_bound, mut len) = (self.device.bind()?, 0);
        // SAFETY: the handle is alive, and the pointer is to a local.
        unsafe { acl_call!(self.device, acltdtQueryChannelSize(self.raw, &mut len))? };
        Ok(len)
    }

    pub(super) fn clean(&self) -> Result<()> {
        let _bound = self.device.bind()?;
        // SAFETY: the handle is alive.
        Ok(unsafe { acl_call!(self.device, acltdtCleanChannel(self.raw)) }?)
    }

    pub(super) fn stop(&self) -> ascend_rt::Result<()> {
        let _bound = self.device.bind()?;
        // SAFETY: the handle is alive, and this call is made for use beside a transfer.
        unsafe { acl_call!(self.device, acltdtStopChannel(self.raw)) }
    }

    fn destroy(&mut self) -> bool {
        let destroyed = self.device.bind().and_then(|_bound| {
            // SAFETY: nobody else has the handle, and `drop` stops at the first success.
            unsafe { acl_call!(self.device, acltdtDestroyChannel(self.raw)) }
        });
        let is_gone = destroyed.is_ok();
        defer(&self.device, "dropping a channel", destroyed);
        is_gone
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        // Huawei asks for a stop before a legacy channel is destroyed.
        if self.identity.kind == ChannelKind::Legacy && !self.line.is_closed() {
            defer(&self.device, "dropping a channel", self.stop());
        }
        // A destroy that fails leaves the handle valid. A channel that stays keeps its name.
        if (0..2).any(|_| self.destroy()) {
            OPEN.lock().retain(|other| *other != self.identity);
        }
    }
}

impl fmt::Debug for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} on device {}", self.name(), self.identity.device)
    }
}

pub(super) fn checked_name(name: &str) -> Result<CString> {
    if !(1..=MAX_NAME).contains(&name.len()) {
        return Err(Error::InvalidArgument(format!(
            "a channel's name must have from 1 to {MAX_NAME} bytes, not {}",
            name.len()
        )));
    }
    CString::new(name)
        .map_err(|_| Error::InvalidArgument(format!("the channel name {name:?} has a NUL in it")))
}

fn create(
    device: &Device,
    identity: &Identity,
    capacity: Option<usize>,
) -> Result<*mut acltdtChannelHandle> {
    let (acl, name) = (device.backend().acl(), identity.name.as_ptr());
    let (call, created) = match capacity {
        Some(capacity) => (
            "acltdtCreateChannelWithCapacity",
            acl.acltdtCreateChannelWithCapacity()
                // SAFETY: the name is a C string, which CANN copies.
                .map(|create| unsafe { create(identity.device, name, capacity) }),
        ),
        None => (
            "acltdtCreateChannel",
            acl.acltdtCreateChannel()
                // SAFETY: as above.
                .map(|create| unsafe { create(identity.device, name) }),
        ),
    };
    not_null(device, call, created.map_err(ascend_rt::Error::from)?)
}
