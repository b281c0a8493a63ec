//! The host memory behind an allocation.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};

/// From this size on, memory is mapped, and costs nothing until it is touched.
const MAP_FROM: usize = 1 << 20;
pub(super) const CHUNK: usize = 1 << 16;
const ALIGNMENT: usize = 64;
/// NaN as f16, bf16 and f32, huge as an index, and no valid `bool`.
const GARBAGE: [u8; 2] = [0xDE, 0x7F];

pub(super) enum Backing {
    Heap(NonNull<u8>, Layout),
    Mapped(MmapRaw),
}

// SAFETY: plain bytes, which are only reached through raw pointers.
unsafe impl Send for Backing {}
// SAFETY: as above.
unsafe impl Sync for Backing {}

impl Backing {
    pub(super) fn new(len: usize) -> Option<Arc<Self>> {
        Some(Arc::new(if len < MAP_FROM {
            let layout = Layout::from_size_align(len.max(1), ALIGNMENT).ok()?;
            // SAFETY: the size is not zero.
            Self::Heap(
                NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?,
                layout,
            )
        } else {
            let map = MmapRaw::from(
                MmapOptions::new()
                    .len(len)
                    .no_reserve_swap()
                    .map_anon()
                    .ok()?,
            );
            // Only a hint, which a kernel without huge pages refuses.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            Self::Mapped(map)
        }))
    }

    pub(super) fn start(&self) -> *mut u8 {
        match self {
            Self::Heap(start, _) => start.as_ptr(),
            Self::Mapped(map) => map.as_mut_ptr(),
        }
    }

    /// Gives whole pages back to the host.
    pub(super) fn discard(&self, range: Range<usize>) {
        #[cfg(target_os = "linux")]
        if let Self::Mapped(map) = self {
            let advice = memmap2::UncheckedAdvice::DontNeed;
            // SAFETY: the bytes stay mapped, and become zeros. Only a task that races with the
            // unmapping, which is reported, can be using them.
            let _ = unsafe { map.unchecked_advise_range(advice, range.start, range.len()) };
        }
    }

    pub(super) fn region(self: &Arc<Self>, range: Range<usize>) -> Region {
        let len = match **self {
            Self::Heap(_, layout) => layout.size(),
            Self::Mapped(ref map) => map.len(),
        };
        assert!(
            range.start <= range.end && range.end <= len,
            "{range:?} is outside {len} bytes"
        );
        Region {
            start: self.start().wrapping_add(range.start),
            len: range.len(),
            _owner: Some(Arc::clone(self)),
        }
    }
}

impl Drop for Backing {
    fn drop(&mut self) {
        if let Self::Heap(start, layout) = self {
            // SAFETY: allocated in `new` with this layout.
            unsafe { alloc::dealloc(start.as_ptr(), *layout) };
        }
    }
}

/// Checked bytes that stay mapped while a task holds them, even if the program frees them.
#[derive(Clone)]
pub(crate) struct Region {
    start: *mut u8,
    len: usize,
    _owner: Option<Arc<Backing>>,
}

// SAFETY: tasks that share bytes are ordered by their streams. Where they are not, the program has
// the race that it would have on hardware, and we report it.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

impl Region {
    /// # Safety
    /// The caller's own `len` bytes at `start` outlive the result.
    pub(crate) unsafe fn pageable(start: *mut u8, len: usize) -> Self {
        Self {
            start,
            len,
            _owner: None,
        }
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn copy_from(&self, source: &Self) {
        // SAFETY: both regions are valid for their lengths, and `copy` allows overlap.
        unsafe { std::ptr::copy(source.start, self.start, self.len.min(source.len)) };
    }

    pub(crate) fn to_vec(&self) -> Vec<u8> {
        // SAFETY: the region is valid for its length, and a backing's bytes are initialised.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }.to_vec()
    }

    pub(crate) fn copy_from_slice(&self, bytes: &[u8]) {
        // SAFETY: both are valid for the shorter length.
        unsafe {
            self.start
                .copy_from(bytes.as_ptr(), self.len.min(bytes.len()))
        };
    }

    pub(crate) fn fill(&self, byte: u8) {
        // SAFETY: the region is valid for its length.
        unsafe { self.start.write_bytes(byte, self.len) };
    }

    pub(crate) fn fill_with_garbage(&self) {
        static PATTERN: [[u8; 2]; 2048] = [GARBAGE; 2048];
        let pattern = PATTERN.as_flattened();
        for at in (0..self.len).step_by(pattern.len()) {
            // SAFETY: the copy ends within both.
            unsafe {
                self.start
                    .add(at)
                    .copy_from_nonoverlapping(pattern.as_ptr(), pattern.len().min(self.len - at))
            };
        }
    }

    /// A hash of all the bytes up to 64 KiB, and of 1024 evenly spread lines of more.
    pub(crate) fn checksum(&self) -> u64 {
        use std::hash::Hasher;
        const LINE: usize = 64;
        const LINES: usize = 1024;
        // SAFETY: the region is valid, and only pinned memory is summed, which we initialised.
        let bytes = unsafe { std::slice::from_raw_parts(self.start, self.len) };
        let mut hasher = rustc_hash::FxHasher::default();
        if bytes.len() <= LINE * LINES {
            hasher.write(bytes);
        } else {
            for line in 0..LINES {
                hasher.write(&bytes[(bytes.len() - LINE) * line / (LINES - 1)..][..LINE]);
            }
        }
        hasher.finish()
    }
}
