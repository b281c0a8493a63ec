//! What operators give for a result that is infinite or NaN.

use ascend_sys::acl::{ACL_RT_OVERFLOW_MODE_INFNAN, ACL_RT_OVERFLOW_MODE_SATURATION};

use crate::device::OPENING;
use crate::fork::check_not_forked;
use crate::{Device, Error, Result, acl_call};

/// What operators give for a floating-point result that is infinite or NaN.
///
/// | Chip | Default | Can be changed |
/// |---|---|---|
/// | 910, 310P, 310B | `Saturate` | No |
/// | A2, A3 | `InfNan` | Yes |
/// | 950 | `InfNan` | No |
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum OverflowMode {
    /// Infinity becomes the largest number, and NaN becomes 0. So no result shows an overflow.
    Saturate,
    /// Infinity and NaN, as in IEEE 754.
    InfNan,
}

impl Device {
    /// What this device's operators give for a result that is infinite or NaN.
    ///
    /// CANN reports the mode that was last set in this process. If other code sets it, a stream that
    /// is older than that keeps its earlier mode.
    pub fn overflow_mode(&self) -> Result<OverflowMode> {
        check_not_forked()?;
        let mut mode = ACL_RT_OVERFLOW_MODE_INFNAN;
        // SAFETY: the pointer is to a local.
        unsafe { acl_call!(self, aclrtGetDeviceSatMode(&mut mode))? };
        Ok(match mode {
            ACL_RT_OVERFLOW_MODE_SATURATION => OverflowMode::Saturate,
            _ => OverflowMode::InfNan,
        })
    }

    /// Sets the mode of **every** device of this process, since CANN passes it on between them.
    ///
    /// CANN fixes a stream's mode when the stream is created, so a change is refused while a
    /// [`Stream`](crate::Stream) is alive. A mode that the chip does not have is refused too.
    ///
    /// ```
    /// use ascend_rt::{Device, OverflowMode};
    ///
    /// # fn main() -> ascend_rt::Result<()> {
    /// # ascend_rt::allow_simulator();
    /// let device = Device::new(0)?;
    /// if device.set_overflow_mode(OverflowMode::InfNan).is_err() {
    ///     assert_eq!(device.overflow_mode()?, OverflowMode::Saturate);
    /// }
    /// # Ok(())
    /// # }
    /// ```
    pub fn set_overflow_mode(&self, mode: OverflowMode) -> Result<()> {
        check_not_forked()?;
        // A device that is opened later takes the mode of the process (runtime `api_impl.cc:3465`).
        let _opening = OPENING.lock();
        let earlier = self.overflow_mode()?;
        if mode == earlier {
            return Ok(());
        }
        if !self.family().has_both_overflow_modes() {
            return Err(Error::InvalidArgument(format!(
                "the overflow mode of {} is always {earlier:?}",
                self.soc_name()
            )));
        }
        if let Some(device) = Self::opened().find(|device| !device.timelines().is_empty()) {
            return Err(Error::InUse(format!(
                "device {} has a stream, which would keep the overflow mode {earlier:?}: set the mode before making streams",
                device.ordinal()
            )));
        }
        set_on_all_devices(mode).inspect_err(|_| drop(set_on_all_devices(earlier)))
    }
}

fn set_on_all_devices(mode: OverflowMode) -> Result<()> {
    let mode = match mode {
        OverflowMode::Saturate => ACL_RT_OVERFLOW_MODE_SATURATION,
        OverflowMode::InfNan => ACL_RT_OVERFLOW_MODE_INFNAN,
    };
    Device::opened().try_for_each(|device| {
        let _bound = device.bind()?;
        // SAFETY: it takes a number.
        unsafe { acl_call!(device, aclrtSetDeviceSatMode(mode)) }
    })
}
