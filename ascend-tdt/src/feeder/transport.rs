//! The two ways from a filled slot to device tensors.

use std::fmt;
use std::str::FromStr;

use ascend_rt::{DType, Device, Stream};

use super::staging::Slot;
#[cfg(feature = "getnext")]
use crate::{ChannelKind, Dataset, GetNext, Sender, shape::is_plain};
use crate::{DeviceTensor, Error, Result};

/// How a [`Feeder`](crate::Feeder) moves batches to the device. As text it is `ring` or `tdt`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transport {
    /// Copies from a ring of pinned buffers, on a stream of their own. It works on every chip, with
    /// every element type.
    #[default]
    Ring,
    /// A TDT channel and [`GetNext`], which has not run on an NPU. It has no bf16, and neither the
    /// 310P nor the 310B has it.
    #[cfg(feature = "getnext")]
    Tdt,
}

impl Transport {
    /// Whether this transport can carry tensors of this type.
    pub fn carries(self, dtype: DType) -> bool {
        match (self, dtype) {
            (Self::Ring, _) => true,
            #[cfg(feature = "getnext")]
            (Self::Tdt, dtype) => is_plain(dtype),
        }
    }

    /// Whether the device's chip supports this transport.
    pub fn is_supported(self, device: &Device) -> bool {
        match (self, device) {
            (Self::Ring, _) => true,
            #[cfg(feature = "getnext")]
            (Self::Tdt, device) => ChannelKind::WithCapacity.is_supported(device),
        }
    }

    pub(super) fn check(self, dtype: DType) -> Result<()> {
        if self.carries(dtype) {
            return Ok(());
        }
        Err(Error::Unsupported(format!(
            "the {self} transport cannot carry {dtype}, which GetNext lacks: use the ring transport"
        )))
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ring => "ring",
            #[cfg(feature = "getnext")]
            Self::Tdt => "tdt",
        })
    }
}

impl FromStr for Transport {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "ring" => Ok(Self::Ring),
            #[cfg(feature = "getnext")]
            "tdt" => Ok(Self::Tdt),
            #[cfg(not(feature = "getnext"))]
            "tdt" => Err(Error::Unsupported(
                "the tdt transport needs ascend-tdt's feature `getnext`".into(),
            )),
            _ => Err(Error::InvalidArgument(format!(
                "the transport {text:?} is neither ring nor tdt"
            ))),
        }
    }
}

/// An open transport.
pub(super) struct Link {
    #[cfg(feature = "getnext")]
    channel: Option<(Sender, GetNext)>,
    stream: Stream,
}

impl Link {
    pub(super) fn open(device: &Device, transport: Transport) -> Result<Self> {
        let stream = device.stream()?;
        Ok(match transport {
            Transport::Ring => Self {
                #[cfg(feature = "getnext")]
                channel: None,
                stream,
            },
            #[cfg(feature = "getnext")]
            Transport::Tdt => Self {
                channel: Some(open_channel(&stream)?),
                stream,
            },
        })
    }

    /// Returns once the tensors are on the device. CANN reports a failed transfer only to a
    /// synchronize of its own stream, so an event could let the consumer compute on garbage.
    pub(super) fn transfer(&mut self, slot: &Slot) -> Result<Vec<DeviceTensor>> {
        let tensors = self.queue(slot)?;
        ascend_rt::internal::wait_for_work(&self.stream)?;
        Ok(tensors)
    }

    fn queue(&mut self, slot: &Slot) -> Result<Vec<DeviceTensor>> {
        #[cfg(feature = "getnext")]
        if let Some((sender, get_next)) = &mut self.channel
            && !slot.tensors.is_empty()
        {
            sender.send(&dataset_of(slot)?)?;
            return Ok(get_next.try_launch()?.unwrap_or_default());
        }
        let mut tensors = Vec::with_capacity(slot.tensors.len());
        for staged in &slot.tensors {
            // SAFETY: the upload covers it.
            let tensor =
                unsafe { DeviceTensor::uninit(&self.stream, staged.dtype, staged.shape.clone()) }?;
            if !staged.bytes.is_empty() {
                tensor.bytes().upload(
                    &slot.chunks[staged.chunk],
                    staged.bytes.start,
                    &self.stream,
                )?;
            }
            tensors.push(tensor);
        }
        Ok(tensors)
    }
}

#[cfg(feature = "getnext")]
fn open_channel(stream: &Stream) -> Result<(Sender, GetNext)> {
    use std::sync::atomic::{AtomicU64, Ordering};
    static OPENED: AtomicU64 = AtomicU64::new(0);
    let (process, number) = (std::process::id(), OPENED.fetch_add(1, Ordering::Relaxed));
    // Each batch is taken out before the next is sent, and the driver keeps one slot free.
    GetNext::channel(stream, &format!("ascend_tdt_feeder_{process}_{number}"), 2)
}

#[cfg(feature = "getnext")]
fn dataset_of(slot: &Slot) -> Result<Dataset<'_>> {
    let mut dataset = Dataset::new();
    for staged in &slot.tensors {
        let bytes = match staged.bytes.is_empty() {
            true => &[],
            false => &slot.chunks[staged.chunk].as_slice()?[staged.bytes.clone()],
        };
        dataset.push_bytes(staged.dtype, bytes, &staged.shape)?;
    }
    Ok(dataset)
}
