//! How the host's elements are stored on the device.

use half::slice::HalfFloatSliceExt;

use crate::{Element, bf16, f16};

/// An element type that a [`SyncedMemory`](crate::SyncedMemory) can keep as `D` on the device: every
/// type as itself, and `f32` also as `f16` or `bf16`, rounded to the nearest.
pub trait StoredAs<D: Element>: Element + Convert<D> {}

impl<T: Element + Convert<D>, D: Element> StoredAs<D> for T {}

/// Not exported, which seals [`StoredAs`].
#[allow(unreachable_pub)]
pub trait Convert<D>: Sized {
    fn narrow(host: &[Self], device: &mut [D]);
    fn widen(device: &[D], host: &mut [Self]);
}

impl<T: Element> Convert<T> for T {
    fn narrow(host: &[T], device: &mut [T]) {
        device.copy_from_slice(host);
    }
    fn widen(device: &[T], host: &mut [T]) {
        host.copy_from_slice(device);
    }
}

macro_rules! half_formats {
    ($($half:ty),*) => {$(
        impl Convert<$half> for f32 {
            fn narrow(host: &[f32], device: &mut [$half]) {
                device.convert_from_f32_slice(host);
            }
            fn widen(device: &[$half], host: &mut [f32]) {
                device.convert_to_f32_slice(host);
            }
        }
    )*};
}

half_formats!(f16, bf16);

/// The conversions of [`StoredAs`] with their types erased, for the handles that know only bytes.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub(super) host_size: usize,
    pub(super) device_size: usize,
    pub(super) narrow: fn(&[u8], &mut [u8]),
    pub(super) widen: fn(&[u8], &mut [u8]),
}

impl Format {
    pub(super) fn of<T: StoredAs<D>, D: Element>() -> Self {
        Self {
            host_size: size_of::<T>(),
            device_size: size_of::<D>(),
            narrow: |host, device| {
                T::narrow(bytemuck::cast_slice(host), bytemuck::cast_slice_mut(device))
            },
            widen: |device, host| {
                T::widen(bytemuck::cast_slice(device), bytemuck::cast_slice_mut(host))
            },
        }
    }

    pub(super) fn converts(&self) -> bool {
        self.host_size != self.device_size
    }
}
