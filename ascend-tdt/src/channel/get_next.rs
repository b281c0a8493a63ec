//! The GetNext operator, launched as MindSpore launches it.

use std::ffi::{CStr, c_int};
use std::ptr::null;
use std::sync::Arc;

use ascend_rt::internal::{check_not_capturing, defer};
use ascend_rt::sys::acl::*;
use ascend_rt::{DType, Device, Stream, acl_call};

use super::dataset::Marker;
use super::handle::Channel;
use super::ledger::{Entry, Ledger};
use super::sender::Sender;
use super::wait::Wait;
use crate::owned::{Owned, own};
use crate::{DeviceTensor, Error, Result};

/// The device's end of a channel: it takes each dataset into device buffers, in order with a stream.
///
/// **It has not run on an NPU.** MindSpore drives GetNext through `aclopCompileAndExecute` in this
/// way, but we have not seen that work outside a framework, and the simulator cannot prove that it
/// does. It needs CANN's operator compiler, which may compile again for each new shape.
///
/// Dropping a `GetNext` closes the channel, and waits for the stream if anything has been launched.
///
/// ```
/// use ascend_tdt::{ChannelKind, Dataset, Device, GetNext, Marker};
///
/// # fn main() -> ascend_tdt::Result<()> {
/// # ascend_tdt::rt::allow_simulator();
/// let stream = Device::new(0)?.stream()?;
/// # if !ChannelKind::WithCapacity.is_supported(stream.device()) { return Ok(()); }
/// let (sender, mut get_next) = GetNext::channel(&stream, "images", 8)?;
/// sender.send(&Dataset::of(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?)?;
/// sender.send(Marker::EndOfSequence)?;
/// while let Some(tensors) = get_next.launch()? {
///     assert_eq!(tensors[0].to_vec::<f32>()?, [1.0, 2.0, 3.0, 4.0]);
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct GetNext {
    channel: Arc<Channel>,
    ledger: Arc<Ledger>,
}

impl GetNext {
    /// Opens a channel as [`Sender::new`] does, with GetNext on `stream` as its only consumer.
    ///
    /// The returned sender refuses bf16 and text, which GetNext does not support. Markers and empty
    /// tensors reach [`launch`](Self::launch) in order, but stay on the host and take no room in the
    /// channel.
    pub fn channel(stream: &Stream, name: &str, capacity: usize) -> Result<(Sender, Self)> {
        let channel = Arc::new(Channel::open(stream.device(), name, Some(capacity))?);
        let acl = stream.device().backend().acl();
        // Now, rather than after data has been sent that nothing can take.
        acl.aclopCompileAndExecute()
            .map_err(ascend_rt::Error::from)?;
        let ledger = Arc::new(Ledger::new(stream));
        let sender = Sender::with_ledger(Arc::clone(&channel), capacity, Arc::clone(&ledger));
        Ok((sender, Self { channel, ledger }))
    }

    /// Waits until a dataset has been sent, queues GetNext for it, and gives its tensors without
    /// waiting for the device. After a failure, the next call tries the same dataset again.
    ///
    /// Returns `None` for an end-of-sequence marker, and [`Error::Abnormal`] for an abnormal marker.
    /// More datasets may follow either. Returns [`Error::Closed`] once the sender is closed or dropped
    /// and every dataset has been taken.
    pub fn launch(&mut self) -> Result<Option<Vec<DeviceTensor>>> {
        self.launch_within(Wait::Forever)
    }

    /// Like [`launch`](Self::launch), but gives [`Error::Empty`] at once if nothing has been sent.
    pub fn try_launch(&mut self) -> Result<Option<Vec<DeviceTensor>>> {
        self.launch_within(Wait::Never)
    }

    fn launch_within(&mut self, wait: Wait) -> Result<Option<Vec<DeviceTensor>>> {
        check_not_capturing("`GetNext`")?;
        // The inner result is that of an entry which has been used up.
        self.ledger.launch(wait, |entry| match entry {
            Entry::Tensors(outputs) => self.queue(outputs).map(|tensors| Ok(Some(tensors))),
            Entry::Marker(Marker::EndOfSequence) => Ok(Ok(None)),
            Entry::Marker(Marker::Abnormal) => Ok(Err(Error::Abnormal)),
        })?
    }

    fn queue(&self, outputs: Vec<(DType, Vec<usize>)>) -> Result<Vec<DeviceTensor>> {
        let stream = &self.ledger.stream;
        let tensors = outputs
            .into_iter()
            // SAFETY: they are returned only once GetNext has been queued to fill them.
            .map(|(dtype, shape)| unsafe { DeviceTensor::uninit(stream, dtype, shape) });
        let tensors = tensors.collect::<Result<Vec<_>>>()?;
        let filled = Vec::from_iter(tensors.iter().filter(|tensor| !tensor.bytes().is_empty()));
        if !filled.is_empty() {
            let operands = Vec::from_iter(filled.iter().map(|tensor| tensor.bytes().overwrites()));
            // SAFETY: GetNext writes these buffers alone, on this stream, and their dataset is next.
            unsafe {
                ascend_mem::launch(stream, &operands, || {
                    execute(stream, self.channel.c_name(), &filled)
                })
            }?;
        }
        Ok(tensors)
    }
}

impl Drop for GetNext {
    fn drop(&mut self) {
        self.channel.line.close();
        let finished = self.ledger.finish_launched().map(drop);
        // A stream that reports a fault has still come to its end.
        let is_over = || {
            self.ledger.finish_launched().is_ok()
                || self.ledger.stream.is_complete().unwrap_or(false)
        };
        if finished.is_err() && !is_over() {
            // GetNext may still be reading the channel, so it must never be destroyed.
            std::mem::forget(Arc::clone(&self.channel));
        }
        defer(&self.channel.device, "dropping GetNext", finished);
    }
}

/// # Safety
/// It runs inside a `launch` that overwrites the outputs, and a matching dataset is in the channel.
unsafe fn execute(stream: &Stream, channel: &CStr, outputs: &[&DeviceTensor]) -> Result<()> {
    let device = stream.device();
    let count = c_int::try_from(outputs.len())
        .map_err(|_| Error::InvalidArgument("a dataset has too many tensors".into()))?;
    let dims_of = |tensor: &&DeviceTensor| match tensor.shape() {
        // MindSpore never gives GetNext a rank of 0.
        [] => vec![1],
        shape => shape.iter().map(|dim| *dim as i64).collect(),
    };
    let shapes: Vec<Vec<i64>> = outputs.iter().map(dims_of).collect();
    let dtypes = Vec::from_iter(outputs.iter().map(|tensor| tensor.dtype().as_raw()));
    let attributes = attributes(device, channel, count, &dtypes, &shapes)?;

    let (mut descriptions, mut buffers) = (Vec::new(), Vec::new());
    for ((tensor, dtype), dims) in outputs.iter().zip(dtypes).zip(&shapes) {
        let (rank, bytes) = (dims.len() as c_int, tensor.bytes());
        // SAFETY: CANN copies the `rank` dimensions.
        descriptions.push(unsafe {
            own!(
                device,
                aclCreateTensorDesc(dtype, rank, dims.as_ptr(), ACL_FORMAT_ND),
                aclDestroyTensorDesc
            )
        });
        // SAFETY: it only notes the address and the length.
        buffers.push(unsafe {
            own!(
                device,
                aclCreateDataBuffer(bytes.as_raw(), bytes.len()),
                aclDestroyDataBuffer
            )
        });
    }
    let raw_descriptions =
        Vec::from_iter(descriptions.iter().map(|owned| owned.raw().cast_const()));
    let raw_buffers = Vec::from_iter(buffers.iter().map(Owned::raw));
    // SAFETY: each array has `count` live descriptors, which CANN has read when it returns.
    Ok(unsafe {
        acl_call!(
            device,
            aclopCompileAndExecute(
                c"GetNext".as_ptr(),
                0,
                null(),
                null(),
                count,
                raw_descriptions.as_ptr(),
                raw_buffers.as_ptr(),
                attributes.raw(),
                ACL_ENGINE_SYS,
                ACL_COMPILE_SYS,
                null(),
                stream.as_raw(),
            )
        )
    }?)
}

/// Both lists have `count` entries.
fn attributes(
    device: &Device,
    channel: &CStr,
    count: c_int,
    dtypes: &[aclDataType],
    shapes: &[Vec<i64>],
) -> Result<Owned<aclopAttr>> {
    let ranks = Vec::from_iter(shapes.iter().map(|dims| dims.len() as c_int));
    let shapes = Vec::from_iter(shapes.iter().map(|dims| dims.as_ptr()));
    // SAFETY: it takes nothing.
    let attributes = unsafe { own!(device, aclopCreateAttr(), aclopDestroyAttr) };
    let raw = attributes.raw();
    // SAFETY: the names are C strings, each list has the length given for it, and CANN copies all.
    unsafe {
        acl_call!(
            device,
            aclopSetAttrString(raw, c"channel_name".as_ptr(), channel.as_ptr())
        )?;
        acl_call!(
            device,
            aclopSetAttrInt(raw, c"output_num".as_ptr(), count.into())
        )?;
        acl_call!(
            device,
            aclopSetAttrListDataType(raw, c"output_types".as_ptr(), count, dtypes.as_ptr())
        )?;
        acl_call!(
            device,
            aclopSetAttrListListInt(
                raw,
                c"output_shapes".as_ptr(),
                count,
                ranks.as_ptr(),
                shapes.as_ptr()
            )
        )?;
    }
    Ok(attributes)
}
