//! Buffers order their own uses, so two streams need no event of yours.

use ascend_mem::{Device, DeviceBuffer};

fn main() -> ascend_mem::Result<()> {
    ascend_rt::allow_simulator();
    let device = Device::new(0)?;
    let (producer, consumer) = (device.stream()?, device.stream()?);

    let batch = DeviceBuffer::from_slice(&producer, &[1, 2, 3])?;
    let taken = batch.to_device(&consumer)?; // The consumer waits for the upload.
    batch.fill(0, &producer)?; // The producer waits for the consumer's read.
    drop(batch); // The memory is not reused until both are done.

    assert_eq!(taken.to_vec()?, [1, 2, 3]);
    println!("the consumer got the first batch");
    Ok(())
}
