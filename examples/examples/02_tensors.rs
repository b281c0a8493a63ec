//! Operators are queued, views are free, and only reading a result waits.

use ascend_ops::{Device, Tensor};

fn main() -> ascend_ops::Result<()> {
    ascend_rt::allow_simulator();
    let stream = Device::new(0)?.stream()?;
    let scores = Tensor::from_slice(&stream, &[3f32, -1., -2., 9., 7., -8.], [2, 3])?;
    let (values, indices) = scores.t()?.abs()?.kthvalue(2, 0, false)?;
    println!("{values}\n{indices}");
    Ok(())
}
