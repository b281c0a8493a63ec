//! A back end whose collectives do nothing, so that only our own share of a call is left.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use ascend_hccl::Reduction::Sum;
use ascend_hccl::{Communicator, Device, DeviceBuffer, Result, RootInfo, Stream, Transfer};
use ascend_rt::Backend;
use ascend_sim::Simulator;
use ascend_sys::Source;

pub(crate) const RANKS: usize = 8;
pub(crate) const CALLS: [&str; 12] = [
    "all_reduce",
    "reduce",
    "broadcast",
    "all_gather",
    "reduce_scatter",
    "scatter",
    "all_to_all",
    "all_to_all_v",
    "send",
    "receive",
    "batch",
    "barrier",
];

static CONTEXT: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

// A C caller cleans up its own arguments, so this may ignore any that it is given.
extern "C" fn succeed() -> u32 {
    0
}

extern "C" fn rank_size(_: usize, size: &mut u32) -> u32 {
    *size = RANKS as u32;
    0
}

extern "C" fn get_context(context: &mut *mut c_void) -> i32 {
    *context = CONTEXT.load(Ordering::Relaxed);
    if context.is_null() {
        let table = ascend_sys::acl::Acl::new(Arc::new(Simulator::new()));
        // SAFETY: the pointer is from a reference.
        return unsafe { table.aclrtGetCurrentContext().unwrap()(context) };
    }
    0
}

#[derive(Debug)]
struct NoCollectives;

// SAFETY: each function can be called with the signature of its name.
unsafe impl Source for NoCollectives {
    fn symbol(&self, name: &str) -> ascend_sys::Result<NonNull<c_void>> {
        let address = match name {
            "aclrtGetCurrentContext" => get_context as *mut c_void,
            "HcclGetRankSize" => rank_size as *mut c_void,
            _ if name.starts_with("Hccl") => succeed as *mut c_void,
            _ => return Simulator::new().symbol(name),
        };
        Ok(NonNull::new(address).unwrap())
    }
}

/// Rank 0 on that back end, with its operands.
pub(crate) struct Bench {
    communicator: Communicator,
    stream: Stream,
    parts: [DeviceBuffer<f32>; 2],
    wholes: [DeviceBuffer<f32>; 2],
}

impl Bench {
    pub(crate) fn install() -> Result<Self> {
        Backend::install(Arc::new(NoCollectives))?;
        let device = Device::new(0)?;
        device.make_current()?;
        CONTEXT.store(device.raw_context(), Ordering::Relaxed);
        let (info, stream) = (RootInfo::new(&device)?, device.stream()?);
        let buffers = |len| [(); 2].map(|()| DeviceBuffer::zeroed(&stream, len).unwrap());
        Ok(Self {
            communicator: Communicator::from_root_info(&device, &info, 0, RANKS as u32)?,
            parts: buffers(64),
            wholes: buffers(64 * RANKS),
            stream,
        })
    }

    /// The call of this name.
    pub(crate) fn call(&self, name: &str) -> Box<dyn Fn() -> Result<()> + '_> {
        let (rank, stream) = (&self.communicator, &self.stream);
        let ([a, b], [all, other], counts) = (&self.parts, &self.wholes, &[64; RANKS]);
        match name {
            "all_reduce" => Box::new(move || rank.all_reduce(a, b, Sum, stream)),
            "reduce" => Box::new(move || rank.reduce(a, b, Sum, 0, stream)),
            "broadcast" => Box::new(move || rank.broadcast(a, 0, stream)),
            "all_gather" => Box::new(move || rank.all_gather(a, all, stream)),
            "reduce_scatter" => Box::new(move || rank.reduce_scatter(all, a, Sum, stream)),
            "scatter" => Box::new(move || rank.scatter(Some(all), a, 0, stream)),
            "all_to_all" => Box::new(move || rank.all_to_all(all, other, stream)),
            "all_to_all_v" => {
                Box::new(move || rank.all_to_all_v(all, counts, other, counts, stream))
            }
            "send" => Box::new(move || rank.send(a, 1, stream)),
            "receive" => Box::new(move || rank.receive(a, 1, stream)),
            "batch" => Box::new(move || {
                rank.batch(&[Transfer::Send(a, 1), Transfer::Receive(b, 7)], stream)
            }),
            "barrier" => Box::new(move || rank.barrier(stream)),
            _ => panic!("there is no call {name}"),
        }
    }
}
