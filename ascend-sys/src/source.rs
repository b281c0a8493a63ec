//! Where a table's functions come from.

use std::ffi::{CStr, OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::NonNull;

use crate::Result;

/// Finds C functions by name: in an install of CANN, in the simulator, or in a test's own table.
///
/// # Safety
///
/// An address must stay valid for the rest of the process, and be that of a function with the
/// signature and behaviour that Huawei gives the name.
pub unsafe trait Source: std::fmt::Debug + Send + Sync {
    /// The address of the function called `name`.
    fn symbol(&self, name: &str) -> Result<NonNull<c_void>>;
}

/// The file that the loader mapped at `address`, which shows when one library shadows another.
pub fn library_of(address: NonNull<c_void>) -> Option<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: dladdr only compares the address, and all zeros is a valid `Dl_info`.
    let info = unsafe {
        libc::dladdr(address.as_ptr(), info.as_mut_ptr());
        info.assume_init()
    };
    // SAFETY: a non-null name is a C string that the loader owns.
    let name = (!info.dli_fname.is_null()).then(|| unsafe { CStr::from_ptr(info.dli_fname) })?;
    Some(OsStr::from_bytes(name.to_bytes()).into())
}
