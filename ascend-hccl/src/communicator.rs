//! One rank's communicator: waiting for its work, and destroying it.
//!
//! `HcclCommDestroy` frees buffers that queued work uses, and HCCL has no way to cancel that work. So
//! a communicator whose work cannot be shown to be over is leaked, together with its streams, whose own
//! `Drop` would wait for it.

use std::collections::BTreeSet;
use std::fmt;
use std::ptr::NonNull;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ascend_mem::internal::Participant;
use ascend_rt::Backend;
use ascend_rt::internal::{MAX_DEVICES, check_not_forked, defer, uncaptured};
use ascend_sys::Source;
use ascend_sys::hccl::{Hccl, HcclComm};
use parking_lot::{Mutex, MutexGuard};

use crate::error::hccl_call;
use crate::queue::Route;
use crate::{Device, DeviceBuffer, Error, Result, Stream};

const DROP_TIMEOUT: Duration = Duration::from_secs(60);

/// One rank's end of a group of devices that exchange data.
///
/// Every rank must make the same collectives in the same order, each from a thread of its own. They
/// are queued on the stream that you give, after the earlier work on their operands, and after this
/// communicator's earlier calls on any stream. The host does not wait, with one exception: HCCL builds
/// its links in the first call of each kind, which returns only once the peers have made it too.
///
/// Dropping a communicator waits for its queued work, for at most
/// [`set_drop_timeout`](Self::set_drop_timeout). A [`Graph`](ascend_mem::Graph) that has captured its
/// calls keeps it alive until the graph is dropped too.
pub struct Communicator {
    pub(crate) shared: Arc<Shared>,
    pub(crate) rank: u32,
    pub(crate) size: u32,
    /// Every call counts as a write of it, which keeps calls from overlapping. It also holds the
    /// barrier's element, and lends its addresses to empty operands.
    pub(crate) token: DeviceBuffer<f32>,
}

/// The part of a communicator that a graph keeps alive.
pub(crate) struct Shared {
    pub(crate) raw: Raw,
    pub(crate) device: Device,
    /// The routes that have their links. Only locked by a thread that has the device's [`turn`].
    pub(crate) routes: Mutex<BTreeSet<Route>>,
    /// Never held across a call or a wait.
    pub(crate) work: Mutex<Work>,
}

pub(crate) struct Work {
    drop_timeout: Duration,
    /// The streams that may have calls left to run.
    pub(crate) streams: Vec<Stream>,
    /// Whether a wait has timed out, with no call and no successful wait since.
    pub(crate) is_overdue: bool,
}

pub(crate) struct Raw(pub(crate) HcclComm);

// SAFETY: a communicator belongs to no thread, and the device's turn keeps its shared uses apart.
unsafe impl Send for Raw {}
// SAFETY: as above.
unsafe impl Sync for Raw {}

/// HCCL's functions.
#[inline]
pub(crate) fn table(device: &Device) -> &'static Hccl {
    #[derive(Debug)]
    struct Chosen(&'static Backend);

    // SAFETY: it passes on the back end's addresses.
    unsafe impl Source for Chosen {
        fn symbol(&self, name: &str) -> ascend_sys::Result<NonNull<std::ffi::c_void>> {
            self.0.source().symbol(name)
        }
    }

    static TABLE: OnceLock<Hccl> = OnceLock::new();
    TABLE.get_or_init(|| Hccl::new(Arc::new(Chosen(device.backend()))))
}

/// HCCL needs one device's calls to be made one at a time, across all its communicators
/// (`docs/zh/user_guide/api_comm_impl.md`). A call's peers are on other devices, so none needs this lock.
#[inline]
pub(crate) fn turn(device: &Device) -> Result<MutexGuard<'static, ()>> {
    static TURNS: [Mutex<()>; MAX_DEVICES] = [const { Mutex::new(()) }; MAX_DEVICES];
    check_not_forked()?;
    Ok(TURNS[device.ordinal() as usize].lock())
}

/// # Safety
/// `raw` is a communicator of the device, which has no queued work and is not used again.
unsafe fn destroy(device: &Device, raw: &Raw) -> Result<()> {
    let _bound = device.bind()?;
    // SAFETY: the caller's promise.
    unsafe { hccl_call!(device, HcclCommDestroy(raw.0)) }
}

impl Communicator {
    /// Takes over a new communicator. The caller has the device's turn.
    ///
    /// # Safety
    /// `raw` is a communicator of the bound device, which nothing else uses.
    pub(crate) unsafe fn adopt(device: &Device, raw: Raw, rank: u32) -> Result<Self> {
        let complete = || -> Result<_> {
            let mut size = 0;
            // SAFETY: the communicator is alive, and the pointer is to a local.
            unsafe { hccl_call!(device, HcclGetRankSize(raw.0, &mut size))? };
            // Only now, since a 310P needs its communicator before any other device memory.
            Ok((size, DeviceBuffer::zeroed(&device.stream()?, 32)?))
        };
        match complete() {
            Ok((size, token)) => Ok(Self {
                shared: Arc::new(Shared {
                    raw,
                    device: device.clone(),
                    routes: Mutex::default(),
                    work: Mutex::new(Work {
                        drop_timeout: DROP_TIMEOUT,
                        streams: Vec::new(),
                        is_overdue: false,
                    }),
                }),
                rank,
                size,
                token,
            }),
            Err(error) => {
                // SAFETY: it has queued nothing.
                let _ = unsafe { destroy(device, &raw) };
                Err(error)
            }
        }
    }

    /// This rank's number, from 0.
    #[inline]
    pub fn rank(&self) -> u32 {
        self.rank
    }

    /// The number of ranks.
    #[inline]
    pub fn size(&self) -> u32 {
        self.size
    }

    /// This rank's device.
    #[inline]
    pub fn device(&self) -> &Device {
        self.token.device()
    }

    /// Waits for the streams on which this rank has queued calls, for at most `timeout`.
    ///
    /// Reading a result waits too, but if a peer is dead, that wait lasts for `HCCL_EXEC_TIMEOUT`,
    /// which is half an hour by default. After [`Error::Timeout`] you may wait again, or drop the
    /// communicator, which then returns at once.
    pub fn wait(&self, timeout: Duration) -> Result<()> {
        let (begun, streams) = (Instant::now(), self.shared.work.lock().streams.clone());
        let mut fault = None;
        for stream in streams {
            match stream.synchronize_timeout(timeout.saturating_sub(begun.elapsed())) {
                Ok(true) => {}
                Ok(false) => {
                    self.shared.work.lock().is_overdue = true;
                    let rank = self.rank;
                    return Err(Error::Timeout { rank, timeout });
                }
                Err(error) if error.is_device_fault() => fault = Some(Error::Fault(error)),
                Err(error) => return Err(error.into()),
            }
        }
        self.shared.work.lock().is_overdue = false;
        fault.map_or(Ok(()), Err)
    }

    /// Sets how long dropping the communicator waits for queued work. The default is one minute.
    ///
    /// If the work is not over by then, the communicator and its streams are leaked, and the work
    /// stays queued.
    pub fn set_drop_timeout(&mut self, timeout: Duration) {
        self.shared.work.lock().drop_timeout = timeout;
    }
}

impl Participant for Shared {
    fn before_replay(&self, stream: &Stream) {
        self.keep(stream);
    }

    fn finish(&self) -> bool {
        let work = self.work.lock();
        let timeout = match work.is_overdue {
            true => Duration::ZERO,
            false => work.drop_timeout,
        };
        let (begun, streams) = (Instant::now(), work.streams.clone());
        drop(work);
        let finish = |stream: &Stream| {
            let left = timeout.saturating_sub(begun.elapsed());
            stream.synchronize_timeout(left).unwrap_or_else(|error| {
                // A fault stays with the device. Any other error is kept for its next synchronize.
                if !error.is_device_fault() {
                    defer(stream.device(), "dropping a communicator", Err(error));
                }
                stream.is_complete().unwrap_or(false)
            })
        };
        let is_over = uncaptured(|| streams.iter().all(finish));
        // A graph asks first, and then the communicator's own drop must not wait a second time.
        self.work.lock().is_overdue = !is_over;
        is_over
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if !self.finish() {
            tracing::warn!(
                "leaked a communicator of {:?} and its streams, since its work is not over",
                self.device
            );
            return std::mem::forget(std::mem::take(&mut self.work.get_mut().streams));
        }
        // It takes no turn, which a thread that waits for a dead peer could hold for minutes. HCCL
        // allows this call from another thread (hcomm, `HcclCommDestroy.md`).
        // SAFETY: its work is over, and nothing else refers to it.
        if let Err(error) = unsafe { destroy(&self.device, &self.raw) } {
            tracing::warn!(%error, "failed while dropping a communicator of {:?}", self.device);
        }
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rank, size, device) = (self.rank, self.size, self.device().ordinal());
        write!(f, "Communicator(rank {rank} of {size}, on device {device})")
    }
}
