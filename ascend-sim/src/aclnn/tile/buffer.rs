//! Host memory for a kernel's temporaries. Running out of it fails the kernel, not the process.

use bytemuck::Pod;

/// `len` zeros. If the host cannot give them, the kernel ends with a fault of its stream.
pub(crate) fn zeroed<T: Pod>(len: usize) -> Vec<T> {
    bytemuck::try_zeroed_vec(len).unwrap_or_else(|()| {
        let size = size_of::<T>();
        let message = format!("the host has no memory for {len} elements of {size} bytes");
        std::panic::resume_unwind(Box::new(message))
    })
}

/// Room that is reused from tile to tile, for elements of any type.
#[derive(Default)]
pub(crate) struct Buffer(Vec<u64>);

impl Buffer {
    const ALIGNMENT: usize = 64;

    /// Room for `len` elements, whose values are unspecified.
    pub(crate) fn take<T: Pod>(&mut self, len: usize) -> &mut [T] {
        bytemuck::cast_slice_mut(self.bytes(len.saturating_mul(size_of::<T>())))
    }

    pub(super) fn bytes(&mut self, len: usize) -> &mut [u8] {
        let words = len.saturating_add(Self::ALIGNMENT).div_ceil(8);
        if self.0.len() < words {
            self.0 = zeroed(words);
        }
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.0);
        let skipped = bytes.as_ptr().addr().wrapping_neg() % Self::ALIGNMENT;
        &mut bytes[skipped..][..len]
    }
}
