//! Tells ascend-ops about every use of device memory, on any thread, while it records launches.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::RwLock;
use smallvec::SmallVec;

use crate::Stream;
use crate::launch::{BufferUse, Use};

static OBSERVERS: RwLock<Vec<Arc<dyn Observer>>> = RwLock::new(Vec::new());
static WATCHES: AtomicUsize = AtomicUsize::new(0);

/// Whether any thread observes launches or captures a graph. While none does, a launch tests only this.
#[inline(always)]
pub fn is_watched() -> bool {
    WATCHES.load(Ordering::Relaxed) > 0
}

/// Keeps [`is_watched`] true until it is dropped.
pub(crate) struct Watch(());

impl Watch {
    pub(crate) fn new() -> Self {
        WATCHES.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHES.fetch_sub(1, Ordering::Relaxed);
    }
}

/// One use of device memory, by the addresses of its bytes. No range is empty.
#[derive(Debug)]
pub struct Observation<'a> {
    /// The stream of a launch, or of a copy between device buffers. A transfer to or from the host
    /// has none, and neither has a fill.
    pub computed_on: Option<&'a Stream>,
    /// The addresses that are read.
    pub reads: SmallVec<[Range<usize>; 4]>,
    /// The addresses that are written.
    pub writes: SmallVec<[Range<usize>; 4]>,
}

/// A callback for each use of device memory.
pub trait Observer: Send + Sync {
    /// Runs on the thread that makes the use. It must not use or free device memory.
    fn observe(&self, observation: &Observation<'_>);
}

/// Keeps an observer active until it is dropped.
#[allow(missing_debug_implementations)]
pub struct Observing {
    observer: Arc<dyn Observer>,
    _watch: Watch,
}

impl Observing {
    /// Starts to call `observer`.
    pub fn new(observer: Arc<dyn Observer>) -> Self {
        OBSERVERS.write().push(Arc::clone(&observer));
        let _watch = Watch::new();
        Self { observer, _watch }
    }
}

impl Drop for Observing {
    fn drop(&mut self) {
        (OBSERVERS.write()).retain(|observer| !Arc::ptr_eq(observer, &self.observer));
    }
}

#[inline(always)]
pub(crate) fn announce(computed_on: Option<&Stream>, operands: &[BufferUse<'_>]) {
    if is_watched() {
        tell_observers(computed_on, operands);
    }
}

#[cold]
fn tell_observers(computed_on: Option<&Stream>, operands: &[BufferUse<'_>]) {
    let addresses = |is_read: bool| {
        let chosen = operands.iter().filter(|BufferUse(span, kind, ..)| {
            (*kind == Use::Read) == is_read && !span.block.is_pinned
        });
        chosen
            .map(|operand| (operand.0.address(), operand.bounds()))
            .filter(|(_, bytes)| !bytes.is_empty())
            .map(|(base, bytes)| base + bytes.start..base + bytes.end)
            .collect()
    };
    let observation = Observation {
        computed_on,
        reads: addresses(true),
        writes: addresses(false),
    };
    OBSERVERS
        .read()
        .iter()
        .for_each(|observer| observer.observe(&observation));
}
