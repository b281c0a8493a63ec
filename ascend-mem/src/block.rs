//! One allocation, shared by all its views.

use std::any::Any;
use std::sync::Arc;

use ascend_rt::internal::{Mark, Tracker, defer};

use crate::pool::{Lease, Pool};
use crate::{Device, Result, Stream};

/// What CANN asks of asynchronous copies, and so what every block starts on.
pub(crate) const ALIGNMENT: usize = 64;

pub(crate) struct Block {
    pub(crate) address: usize,
    /// For pinned memory, the device whose pool it is from. Any device can use it.
    pub(crate) device: Device,
    pub(crate) is_pinned: bool,
    pub(crate) tracker: Tracker,
    origin: Origin,
}

enum Origin {
    /// An empty block, whose address is never used.
    Nowhere,
    Pool(&'static Pool, Lease),
    Outside(Arc<dyn Any + Send + Sync>),
}

impl Block {
    /// Uninitialised device memory, ready for work on `stream` without a wait.
    #[inline]
    pub(crate) fn on_device(stream: &Stream, bytes: usize) -> Result<Arc<Self>> {
        Self::pooled(Pool::device(stream.device()), Some(stream), bytes)
    }

    /// Uninitialised pinned memory, which no queued work uses.
    pub(crate) fn pinned(device: &Device, bytes: usize) -> Result<Arc<Self>> {
        Self::pooled(Pool::pinned(device), None, bytes)
    }

    #[inline]
    fn pooled(pool: &'static Pool, stream: Option<&Stream>, bytes: usize) -> Result<Arc<Self>> {
        let (address, origin, earlier) = if bytes == 0 {
            (ALIGNMENT, Origin::Nowhere, None)
        } else {
            let (lease, earlier) = pool.allocate(bytes, stream)?;
            (lease.address, Origin::Pool(pool, lease), earlier)
        };
        Ok(Arc::new(Self {
            address,
            device: pool.device.clone(),
            is_pinned: pool.is_pinned,
            tracker: Tracker::after(earlier),
            origin,
        }))
    }

    pub(crate) fn adopted(
        device: &Device,
        address: usize,
        owner: Arc<dyn Any + Send + Sync>,
    ) -> Arc<Self> {
        Arc::new(Self {
            address,
            device: device.clone(),
            is_pinned: false,
            tracker: Tracker::default(),
            origin: Origin::Outside(owner),
        })
    }
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        let pending = self.tracker.take_pending();
        match &self.origin {
            Origin::Nowhere => {}
            Origin::Pool(pool, lease) => pool.free(lease, pending),
            Origin::Outside(owner) => {
                let waited = pending.iter().try_for_each(Mark::wait);
                if waited.is_err() {
                    // The work may still be running, so the memory must never be freed.
                    std::mem::forget(Arc::clone(owner));
                }
                defer(&self.device, "dropping adopted memory", waited);
            }
        }
    }
}
