//! Wrapping an operator that ascend-ops lacks, simulating it, and testing it without an NPU.

use ascend_ops::raw::{Operator, Out};
use ascend_ops::{Device, Scalar, Tensor};

/// The wrapper, which is all that a program on an NPU needs.
fn softshrink(x: &Tensor, lambda: f64) -> ascend_ops::Result<Tensor> {
    static SOFTSHRINK: Operator = Operator::new("aclnnSoftshrink");
    let out = Tensor::zeros(x.stream(), x.dtype(), x.shape())?;
    // SAFETY: its parameters are (const aclTensor* self, const aclScalar* lambd, aclTensor* out),
    // and it writes only `out`, which has the shape of `self`.
    unsafe { SOFTSHRINK.launch(x.stream(), (x, Scalar::from(lambda), Out(&out)))? };
    Ok(out)
}

/// The simulator's side. Take the checks from Huawei's source, here `aclnn_softshrink.cpp` in ops-nn.
mod simulated {
    use ascend_rt::sim::kernel::{Dtypes, Error, In, Kernel, Out, Plan, Result, Scalar};

    fn softshrink(plan: &mut Plan, x: In, lambda: Scalar, out: Out) -> Result<Kernel> {
        plan.check(&x, Dtypes::CORE_FLOATS)?;
        plan.check(&out, Dtypes::CORE_FLOATS)?;
        out.check_shape(x.shape())?;
        let lambda = lambda.to_f64() as f32;
        if lambda < 0.0 {
            return Err(Error::invalid("lambd is negative"));
        }
        Ok(Kernel::new(move |memory| {
            memory.map([&x], &out, |[x]: [f32; 1]| x - x.max(-lambda).min(lambda))
        }))
    }

    /// Where CANN answers in place of the simulator, this changes nothing.
    pub(super) fn register() -> Result {
        ascend_rt::sim::operator!(aclnnSoftshrink(x: In, lambd: Scalar, out: Out) = softshrink)
            .register()
    }
}

fn main() -> anyhow::Result<()> {
    ascend_rt::allow_simulator();
    simulated::register()?;
    let stream = Device::new(0)?.stream()?;
    let x = Tensor::from_slice(&stream, &[-2f32, 0.25, -0.5, 3.0], [2, 2])?;

    // The test: a strided input, among operators that the simulator already has, and a refusal.
    let shrunk = softshrink(&x.t()?, 0.5)?.mul(2)?;
    assert_eq!(shrunk.to_vec::<f32>()?, [-3.0, 0.0, 0.0, 5.0]);
    let refusal = softshrink(&x, -1.0).expect_err("lambd must not be negative");
    println!("softshrink gives\n{shrunk}\nand refuses with: {refusal}");
    Ok(())
}
