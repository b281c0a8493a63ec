//! One buffer on both sides, of which only the stale part moves.

use ascend_mem::{Device, SyncedMemory};
use ascend_ops::Tensor;

fn main() -> anyhow::Result<()> {
    ascend_rt::allow_simulator();
    let stream = Device::new(0)?.stream()?;
    let mut memory = SyncedMemory::from_slice(&stream, &[-1f32; 1000])?;

    let tensor = Tensor::from_synced(&mut memory, [1000])?;
    tensor.abs_into(&tensor)?;
    memory.write_host(..16)?.fill(5.0); // Fetches 16 elements.
    println!("{:?}", memory.heads());

    let (largest, _) = tensor.kthvalue(1000, 0, false)?; // Uploads those 16 first.
    assert_eq!(largest.item::<f32>()?, 5.0);
    Ok(())
}
