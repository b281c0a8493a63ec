//! One buffer on both host and device: making it, and its length, capacity and views.

mod access;
mod device_use;
mod edit;
mod format;
mod loan;
mod runs;
mod state;

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};
use std::sync::Arc;

use ascend_rt::internal::check_not_forked;

use crate::bounds::{bytes_of, within};
use crate::{Device, Element, Error, Result, Stream};
use format::Format;
pub use format::StoredAs;
pub use loan::{HostMut, HostRef};
pub(crate) use state::Mirror;
use state::{Location, State};

/// Which side is current: Caffe's four states, and `Mixed`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "SyncedHead")]
pub enum Head {
    /// Never used. It reads as zeros.
    Uninitialized,
    /// The host is current, and the device is not.
    Host,
    /// The device is current, and the host is not.
    Device,
    /// Both are current.
    Synced,
    /// Some elements are newer on the host and others on the device.
    Mixed,
}

/// A buffer that lives on host and device, and copies only the elements that are out of date.
///
/// Each side is allocated on first use. The host sees `T`, and the device keeps `D`, which is `T`
/// unless it is made with [`zeros_half`](Self::zeros_half) or
/// [`from_slice_half`](Self::from_slice_half).
///
/// You never see stale data. A device handle brings its elements up to date at each use, however long
/// you keep it. While a host slice lives, a conflicting use is refused. Through the same `SyncedMemory`
/// value, such a use does not compile. Through a view or an older handle, it is an [`Error::InUse`]:
///
/// ```compile_fail,E0502
/// # use ascend_mem::*;
/// # fn f(mut memory: SyncedMemory<f32>, stream: Stream) -> Result<()> {
/// let values = memory.read_host(..)?;
/// memory.write_device(..)?.fill(1.0, &stream)?;
/// println!("{}", values[0]);
/// # Ok(()) }
/// ```
///
/// ```compile_fail,E0502
/// # use ascend_mem::*;
/// # fn f(mut memory: SyncedMemory<f32>, stream: Stream) -> Result<()> {
/// let mut values = memory.write_host(..)?;
/// memory.push(.., &stream)?;
/// values[0] = 1.0;
/// # Ok(()) }
/// ```
#[doc(alias = "Dispose")]
pub struct SyncedMemory<T: StoredAs<D>, D: Element = T> {
    mirror: Arc<Mirror>,
    /// The elements of the mirror that this buffer or view may reach.
    window: Range<usize>,
    len: usize,
    is_view: bool,
    stream: Stream,
    tag: Option<Box<dyn Any + Send + Sync>>,
    elements: PhantomData<(T, D)>,
}

impl<T: Element> SyncedMemory<T> {
    /// An empty buffer with room for `capacity` elements. Its own work is queued on `stream`.
    #[doc(alias = "Allocate")]
    pub fn with_capacity(stream: &Stream, capacity: usize) -> Result<Self> {
        Self::new(stream, 0, capacity)
    }

    /// `len` zeros, which take no memory until they are used.
    pub fn zeros(stream: &Stream, len: usize) -> Result<Self> {
        Self::new(stream, len, len)
    }

    /// A copy of `data`, which stays on the host until the device needs it.
    pub fn from_slice(stream: &Stream, data: &[T]) -> Result<Self> {
        Self::holding(stream, data)
    }
}

impl<D: Element> SyncedMemory<f32, D>
where
    f32: StoredAs<D>,
{
    /// Like [`zeros`](Self::zeros), with `f16` or `bf16` on the device, so that half the bytes move.
    ///
    /// The host keeps its exact values until the device writes them.
    #[doc(alias = "bUseHalfSize")]
    pub fn zeros_half(stream: &Stream, len: usize) -> Result<Self> {
        Self::new(stream, len, len)
    }

    /// Like [`from_slice`](Self::from_slice), with `f16` or `bf16` on the device.
    pub fn from_slice_half(stream: &Stream, data: &[f32]) -> Result<Self> {
        Self::holding(stream, data)
    }
}

impl<T: StoredAs<D>, D: Element> SyncedMemory<T, D> {
    fn new(stream: &Stream, len: usize, capacity: usize) -> Result<Self> {
        bytes_of::<T>(capacity)?;
        let mirror = Arc::new(Mirror::new(State::new(
            Format::of::<T, D>(),
            capacity,
            stream.device(),
        )));
        Ok(Self {
            mirror,
            window: 0..capacity,
            len,
            is_view: false,
            stream: stream.clone(),
            tag: None,
            elements: PhantomData,
        })
    }

    fn holding(stream: &Stream, data: &[T]) -> Result<Self> {
        let mut memory = Self::new(stream, data.len(), data.len())?;
        memory.write(0, data).map(|()| memory)
    }

    /// Converts a range of this buffer or view to a range of the mirror's elements.
    fn locate(&self, range: impl RangeBounds<usize>) -> Result<Range<usize>> {
        check_not_forked()?;
        within(range, self.len)
            .map(|range| self.window.start + range.start..self.window.start + range.end)
    }

    /// The number of elements.
    #[doc(alias = "Count")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The largest capacity that was asked for. The length can grow up to it without a new allocation.
    #[doc(alias = "Capacity")]
    pub fn capacity(&self) -> usize {
        self.window.len()
    }

    /// The buffer's device.
    #[doc(alias = "DeviceID")]
    pub fn device(&self) -> &Device {
        self.stream.device()
    }

    /// The stream on which it queues its own copies and fills.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Whether the device keeps its `f32` in 16 bits.
    #[doc(alias = "HalfSize")]
    pub fn is_half(&self) -> bool {
        size_of::<D>() < size_of::<T>()
    }

    /// What [`set_tag`](Self::set_tag) stored, if it is a `U`.
    #[doc(alias = "Tag")]
    pub fn tag<U: Any>(&self) -> Option<&U> {
        self.tag.as_ref()?.downcast_ref()
    }

    /// Attaches a value of your own to this buffer. Copies and views do not get the value.
    pub fn set_tag(&mut self, tag: impl Any + Send + Sync) {
        self.tag = Some(Box::new(tag));
    }

    /// Which side is current, over all its elements. Parts that were never used count for neither.
    pub fn head(&self) -> Head {
        self.heads()
            .into_iter()
            .fold(Head::Uninitialized, |all, (_, part)| match (all, part) {
                (all, Head::Uninitialized) => all,
                (Head::Uninitialized | Head::Synced, part) => part,
                (all, part) if part == all || part == Head::Synced => all,
                _ => Head::Mixed,
            })
    }

    /// Which side is current for each run of elements, in order. None of them is `Mixed`.
    pub fn heads(&self) -> Vec<(Range<usize>, Head)> {
        let (start, mut heads) = (self.window.start, Vec::<(Range<usize>, Head)>::new());
        for (run, at) in self.mirror.lock().runs.within(&(start..start + self.len)) {
            let head = match at {
                Location::Unwritten => Head::Uninitialized,
                Location::Host => Head::Host,
                Location::Device => Head::Device,
                Location::Both | Location::Staged => Head::Synced,
            };
            match heads.last_mut() {
                Some((last, same)) if *same == head => last.end = run.end - start,
                _ => heads.push((run.start - start..run.end - start, head)),
            }
        }
        heads
    }

    /// Changes the length, growing the capacity to it if need be.
    ///
    /// No element changes: an element that was cut off earlier gets its old value back, and a new
    /// element is 0.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        self.reserve_total(len)?;
        self.len = len;
        Ok(())
    }

    /// Grows the capacity to at least `capacity`, keeping the contents on the sides that have them.
    ///
    /// When the contents must move, it allocates up to 1.5 times the old capacity, so growing in small
    /// steps takes linear time. A view cannot grow, nor can a buffer while a view or a device handle of
    /// it is alive.
    pub fn reserve_total(&mut self, capacity: usize) -> Result<()> {
        if capacity > self.capacity() {
            bytes_of::<T>(capacity)?;
            let stream = self.stream.clone();
            self.exclusive("grow")?.grow(capacity, &stream)?;
            self.window = 0..capacity;
        }
        Ok(())
    }

    /// Uses `stream` for this buffer's own work from now on. If the stream is on another device, moves
    /// the device's side there, and waits for the buffer's queued pushes and pulls.
    ///
    /// The same limits hold for a move as for [growing](Self::reserve_total).
    pub fn move_to(&mut self, stream: &Stream) -> Result<()> {
        if stream.device() != self.device() {
            let state = self.exclusive("move")?;
            state.relocate(state.capacity, stream)?;
        }
        self.stream = stream.clone();
        Ok(())
    }

    fn exclusive(&mut self, verb: &str) -> Result<&mut State> {
        if self.is_view {
            return Err(Error::InvalidArgument(format!(
                "a view of {} elements cannot {verb}",
                self.capacity()
            )));
        }
        let others = Arc::strong_count(&self.mirror) - 1;
        let busy = || {
            Error::InUse(format!(
                "the buffer cannot {verb} while {others} views or device handles of it are alive"
            ))
        };
        Ok(Arc::get_mut(&mut self.mirror).ok_or_else(busy)?.get_mut())
    }

    /// A view of a part of this buffer, which keeps the buffer alive. The view and the buffer see each
    /// other's writes, on the host and on the device.
    #[doc(alias = "set_gpu_data")]
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let (window, mirror) = (self.locate(range)?, Arc::clone(&self.mirror));
        Ok(Self {
            mirror,
            len: window.len(),
            window,
            is_view: true,
            stream: self.stream.clone(),
            tag: None,
            elements: PhantomData,
        })
    }
}

impl<T: StoredAs<D>, D: Element> fmt::Debug for SyncedMemory<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "SyncedMemory([{}; {}], as {} on device {}, {:?})",
            T::DTYPE,
            self.len,
            D::DTYPE,
            self.device().ordinal(),
            self.head()
        )
    }
}
