//! Loading the next batches while the device works on this one.

use ascend_ops::Tensor;
use ascend_tdt::{Device, Feeder};

fn main() -> anyhow::Result<()> {
    ascend_rt::allow_simulator();
    let stream = Device::new(0)?.stream()?;
    let mut feeder = Feeder::builder(&stream).producers(2).spawn(|batch| {
        let index = batch.index();
        if index >= 100 {
            return Ok(None);
        }
        batch.tensor::<f32>(&[8])?.fill(index as f32);
        Ok(Some(()))
    })?;

    let total = Tensor::from_slice(&stream, &[0f32; 8], [8])?;
    for batch in &mut feeder {
        let values = Tensor::from_buffer(&stream, &batch?.tensors[0].buffer::<f32>()?, [8])?;
        total.add_into(&values, &total)?;
    }
    assert_eq!(total.to_vec::<f32>()?, [4950.0; 8]);
    println!("{}", feeder.stats());
    Ok(())
}
