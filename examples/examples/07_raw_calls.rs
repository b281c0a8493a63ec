//! Making a C call of your own, with the same ordering as ours.

use ascend_mem::{Device, DeviceBuffer, launch};
use ascend_rt::acl_call;

fn main() -> ascend_mem::Result<()> {
    ascend_rt::allow_simulator();
    let device = Device::new(0)?;
    let (first, second) = (device.stream()?, device.stream()?);
    let bytes = DeviceBuffer::from_slice(&first, &[1u8; 4])?;

    // SAFETY: the call queues a write of two of these bytes, on this stream, and nothing else.
    unsafe {
        launch(&second, &[bytes.writes()], || {
            acl_call!(
                device,
                aclrtMemsetAsync(bytes.as_raw(), 4, 9, 2, second.as_raw())
            )
        })?;
    }
    assert_eq!(bytes.to_vec()?, [9, 9, 1, 1]);
    println!("the raw call came after the upload, and before the read");
    Ok(())
}
