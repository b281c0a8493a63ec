//! Binding a device's context for the length of a call.
//!
//! CANN's current context belongs to the thread, and other code in the process changes it at will. So
//! each call queries the context, and restores it afterwards.

use ascend_sys::acl::{ACL_ERROR_RT_CONTEXT_NULL, aclrtContext};

use crate::device::defer;
use crate::fork::check_not_forked;
use crate::{Backend, Device, Result, acl_call};

/// A guard that sends this thread's C calls to one device until it is dropped. See [`Device::bind`].
#[derive(Debug)]
#[must_use = "the context is only bound while this lives"]
pub struct Bound {
    device: Device,
    /// The context to restore, or null.
    previous: aclrtContext,
}

/// The thread's context, or null if it has none.
#[inline(always)]
pub(crate) fn current(backend: &Backend, device: u32) -> Result<aclrtContext> {
    let mut context = std::ptr::null_mut();
    // SAFETY: the pointer is to a local.
    match unsafe { backend.acl().aclrtGetCurrentContext()?(&mut context) } {
        0 => Ok(context),
        ACL_ERROR_RT_CONTEXT_NULL => {
            backend.take_message();
            Ok(std::ptr::null_mut())
        }
        code => Err(backend.error("aclrtGetCurrentContext", code, Some(device))),
    }
}

impl Device {
    /// Makes this device's context current for raw C calls. Dropping the guard restores the thread's
    /// previous context. A thread that had no context keeps this device's.
    #[inline(always)]
    pub fn bind(&self) -> Result<Bound> {
        check_not_forked()?;
        let mut previous = current(self.backend(), self.ordinal())?;
        if previous == self.raw_context() {
            previous = std::ptr::null_mut();
        } else {
            self.make_current()?;
        }
        Ok(Bound {
            device: self.clone(),
            previous,
        })
    }

    /// Makes this the thread's current device and leaves it so, for C++ or torch_npu code that relies
    /// on that. This project's crates do not rely on it.
    pub fn make_current(&self) -> Result<()> {
        check_not_forked()?;
        // SAFETY: we never release the reference that keeps this context alive.
        unsafe { acl_call!(self, aclrtSetCurrentContext(self.raw_context())) }
    }
}

impl Bound {
    #[cold]
    fn restore(&self) {
        // SAFETY: the thread had this context a moment ago.
        let restore = || unsafe { acl_call!(self.device, aclrtSetCurrentContext(self.previous)) };
        let restored = restore();
        // Retry, since the thread's next call, ours or another library's, needs the right context.
        let _ = restored
            .clone()
            .or_else(|_| restore())
            .or_else(|_| restore());
        defer(&self.device, "putting back the thread's context", restored);
    }
}

impl Drop for Bound {
    #[inline]
    fn drop(&mut self) {
        if !self.previous.is_null() {
            self.restore();
        }
    }
}

/// A handle of CANN's, which any thread may use once it has bound the context.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Raw(pub(crate) *mut std::ffi::c_void);

// SAFETY: contexts, streams and events belong to no thread, and we never dereference them.
unsafe impl Send for Raw {}
// SAFETY: as above; CANN locks them itself.
unsafe impl Sync for Raw {}
