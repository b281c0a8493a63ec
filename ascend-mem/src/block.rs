//! One allocation, shared by all its views.

use std::any::Any;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;

use ascend_rt::internal::{Mark, Tracker, defer, is_capturing};

use crate::graph::{Holder, capture};
use crate::pool::{Lease, Pool};
use crate::{Device, Result, Stream};

/// The alignment that CANN requires for asynchronous copies. Every block starts on it.
pub(crate) const ALIGNMENT: usize = 64;

const MAX_SPARES: usize = 256;

thread_local! {
    /// Released records, which nothing else refers to. Reusing them saves a `malloc` for each
    /// allocation.
    static SPARES: RefCell<Vec<Arc<Record>>> = const { RefCell::new(Vec::new()) };
}

/// A shared handle to one allocation. Dropping the last handle frees the memory.
#[derive(Clone)]
pub(crate) struct Block(ManuallyDrop<Arc<Record>>);

pub(crate) struct Record {
    pub(crate) address: usize,
    /// For pinned memory, the device whose pool it is from. Any device can use it.
    pub(crate) device: Device,
    pub(crate) is_pinned: bool,
    pub(crate) tracker: Tracker,
    /// A block has a `lease` from a pool, or an outside `owner`. An empty or released block has
    /// neither, and its address is never used.
    lease: Option<(&'static Pool, Lease)>,
    owner: Option<Arc<dyn Any + Send + Sync>>,
}

impl Block {
    /// Uninitialised device memory, ready for work on `stream` without a wait.
    #[inline]
    pub(crate) fn on_device(stream: &Stream, bytes: usize) -> Result<Self> {
        if is_capturing() {
            return capture::allocate(stream, Holder::User, bytes);
        }
        Self::pooled(Pool::device(stream.device()), Some(stream), bytes)
    }

    /// Uninitialised pinned memory, which no queued work uses.
    pub(crate) fn pinned(device: &Device, bytes: usize) -> Result<Self> {
        Self::pooled(Pool::pinned(device), None, bytes)
    }

    /// Like [`pinned`](Self::pinned), to stage an upload. Waits only for earlier uploads on `stream`.
    pub(crate) fn staging(stream: &Stream, bytes: usize) -> Result<Self> {
        let stage = Self::pooled(Pool::pinned(stream.device()), Some(stream), bytes)?;
        if is_capturing() {
            capture::add_stage(&stage);
        }
        Ok(stage)
    }

    #[inline]
    fn pooled(pool: &'static Pool, stream: Option<&Stream>, bytes: usize) -> Result<Self> {
        let new = (bytes > 0)
            .then(|| pool.allocate(bytes, stream))
            .transpose()?;
        Ok(Self::new(&pool.device, pool.is_pinned, |record| {
            if let Some(new) = new {
                (record.address, record.lease) = (new.address, Some((pool, new.lease)));
                record.tracker.start_after(new.earlier);
            }
        }))
    }

    pub(crate) fn adopted(
        device: &Device,
        address: usize,
        owner: Arc<dyn Any + Send + Sync>,
    ) -> Self {
        Self::new(device, false, |record| {
            (record.address, record.owner) = (address, Some(owner))
        })
    }

    /// An empty block, unless `fill` gives it memory.
    #[inline(always)]
    fn new(device: &Device, is_pinned: bool, fill: impl FnOnce(&mut Record)) -> Self {
        let spare = SPARES.try_with(|spares| spares.borrow_mut().pop());
        let mut shared = spare
            .ok()
            .flatten()
            .unwrap_or_else(|| Record::blank(device));
        let record = Arc::get_mut(&mut shared).expect("a spare has no other handle");
        (record.device, record.is_pinned, record.address) = (device.clone(), is_pinned, ALIGNMENT);
        fill(record);
        Self(ManuallyDrop::new(shared))
    }

    /// How many handles the memory has, including this one.
    pub(crate) fn handles(&self) -> usize {
        Arc::strong_count(&self.0)
    }

    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Deref for Block {
    type Target = Record;

    #[inline]
    fn deref(&self) -> &Record {
        &self.0
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        let mut shared = unsafe { ManuallyDrop::take(&mut self.0) };
        // If two threads drop the last two handles at once, both may see a count of 2. Then the
        // record's `Drop` frees the memory.
        if Arc::strong_count(&shared) == 1
            && let Some(record) = Arc::get_mut(&mut shared)
        {
            record.release();
            let _ = SPARES.try_with(|spares| {
                let mut spares = spares.borrow_mut();
                if spares.len() < MAX_SPARES {
                    spares.push(shared);
                }
            });
        }
    }
}

impl Record {
    #[cold]
    fn blank(device: &Device) -> Arc<Self> {
        Arc::new(Self {
            address: ALIGNMENT,
            device: device.clone(),
            is_pinned: false,
            tracker: Tracker::default(),
            lease: None,
            owner: None,
        })
    }

    #[inline(always)]
    fn release(&mut self) {
        if let Some((pool, lease)) = self.lease.take() {
            pool.free(&lease, self.tracker.pending());
        } else if let Some(owner) = self.owner.take() {
            self.return_to(owner);
        }
        self.tracker.clear();
    }

    #[cold]
    fn return_to(&mut self, owner: Arc<dyn Any + Send + Sync>) {
        let waited = self.tracker.pending().try_for_each(Mark::wait);
        if waited.is_err() {
            // The work may still be running, so the memory must never be freed.
            std::mem::forget(owner);
        }
        defer(&self.device, "dropping adopted memory", waited);
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        self.release();
    }
}
