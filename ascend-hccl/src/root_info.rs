//! The address at which ranks find each other.

use std::fmt;

use ascend_sys::hccl::{HCCL_ROOT_INFO_BYTES, HcclRootInfo};

use crate::error::{hccl_call, require};
use crate::{Device, Result, chip};

/// What every rank needs to join one new communicator. One rank makes it, and you send its bytes to the
/// others, for [`Communicator::from_root_info`](crate::Communicator::from_root_info).
#[derive(Clone)]
pub struct RootInfo(pub(crate) Box<HcclRootInfo>);

impl RootInfo {
    /// The size in bytes.
    pub const LEN: usize = HCCL_ROOT_INFO_BYTES as usize;

    fn zeroed() -> Self {
        Self(Box::new(HcclRootInfo {
            internal: [0; Self::LEN],
        }))
    }

    /// Makes the root info, on the device of one rank. This process then listens for the other ranks.
    pub fn new(device: &Device) -> Result<Self> {
        chip::check_size(device.family(), 1, true)?;
        let (_bound, mut info) = (device.bind()?, Self::zeroed());
        // SAFETY: the pointer is to a whole structure.
        unsafe { hccl_call!(device, HcclGetRootInfo(&mut *info.0))? };
        Ok(info)
    }

    /// Its bytes, which are the same as torch_npu's or a C program's.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0.internal)
    }

    /// Reads the result of [`as_bytes`](Self::as_bytes). HCCL connects to the address in these bytes,
    /// so take them only from a rank that you trust.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        require!(
            bytes.len() == Self::LEN,
            InvalidArgument,
            "a root info has {} bytes, not {}",
            Self::LEN,
            bytes.len()
        );
        let mut info = Self::zeroed();
        (info.0.internal).copy_from_slice(bytemuck::cast_slice(bytes));
        Ok(info)
    }
}

impl fmt::Debug for RootInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RootInfo").finish_non_exhaustive()
    }
}
