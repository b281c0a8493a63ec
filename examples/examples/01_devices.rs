//! Finding the devices, and what answers for them.

use ascend_rt::Device;

fn main() -> ascend_rt::Result<()> {
    ascend_rt::allow_simulator();
    for ordinal in 0..Device::count()? {
        let device = Device::new(ordinal)?;
        println!(
            "{device:?}: {} GiB free, through {}",
            device.memory()?.free >> 30,
            device.backend()
        );
    }
    Ok(())
}
