//! CANN's small host-side objects, destroyed when dropped.

use ascend_rt::Device;
use ascend_rt::sys::acl::ACL_ERROR_FAILURE;

use crate::{Error, Result};

/// Makes a C object with `create(arguments)`, to be destroyed with `destroy`. It needs an `unsafe`
/// block.
macro_rules! own {
    ($device:expr, $create:ident($($argument:expr),*), $destroy:ident) => {{
        let acl = $device.backend().acl();
        let create = acl.$create().map_err(ascend_rt::Error::from)?;
        acl.$destroy().map_err(ascend_rt::Error::from)?;
        let raw = $crate::owned::not_null($device, stringify!($create), create($($argument),*))?;
        // These only delete, and fail for nothing but NULL.
        $crate::owned::Owned::new($device, raw, |device, raw| {
            let _ = device.backend().acl().$destroy().map(|destroy| destroy(raw));
        })
    }};
}

pub(crate) use own;

#[derive(Debug)]
pub(crate) struct Owned<T> {
    device: Device,
    raw: *mut T,
    destroy: fn(&Device, *mut T),
}

// SAFETY: these objects belong to no thread.
unsafe impl<T> Send for Owned<T> {}

impl<T> Owned<T> {
    pub(crate) fn new(device: &Device, raw: *mut T, destroy: fn(&Device, *mut T)) -> Self {
        Self {
            device: device.clone(),
            raw,
            destroy,
        }
    }

    pub(crate) fn raw(&self) -> *mut T {
        self.raw
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        (self.destroy)(&self.device, self.raw);
    }
}

/// Checks the result of a call that this thread has just made.
pub(crate) fn not_null<T>(device: &Device, call: &'static str, raw: *mut T) -> Result<*mut T> {
    if !raw.is_null() {
        return Ok(raw);
    }
    // Any failing code makes it fetch Huawei's text.
    let message = match device.check(call, ACL_ERROR_FAILURE) {
        Err(ascend_rt::Error::Call(failure)) => failure.message.clone(),
        _ => String::new(),
    };
    Err(Error::Null {
        call,
        device: device.ordinal(),
        message,
    })
}
