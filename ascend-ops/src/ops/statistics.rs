//! Variances, products and tests of many elements.

use super::movement::convert;
use super::output::{Output, through, with_dtype};
use super::reduce::{axes, listed_axes, reduced, summed};
use crate::dtypes::{COMMON, CORE_FLOATS};
use crate::launch::{Launcher, Out, aclnn, check_apart, kind};
use crate::{Axes, DType, Result, Tensor};

methods! {
    /// The variance over `dims`: the sum of squared deviations, divided by the number of elements minus
    /// `correction`. PyTorch's default correction is 1, and NumPy's is 0.
    #[doc = example!(x = [1f32, 5.] [2]; x.var(.., 1, false)? => f32 [8.])]
    var, var_into(dims: impl Axes, correction: usize, keepdim: bool) -> out, CORE_FLOATS => spread(&aclnn::VarCorrection, dims.as_dims(), correction, keepdim);
    /// The square root of the [`var`](Self::var).
    #[doc = example!(x = [1f32, 5.] [2]; x.std(.., 0, false)? => f32 [2.])]
    std, std_into(dims: impl Axes, correction: usize, keepdim: bool) -> out, CORE_FLOATS => spread(&aclnn::Std, dims.as_dims(), correction, keepdim);
    /// The product of all elements. Integers and bools give i64.
    #[doc = example!(x = [1, 2, 3, 4] [2, 2]; x.prod()? => i64 [24])]
    prod, prod_into() -> out, COMMON => product();
    /// The [`prod`](Self::prod) along `dim`.
    #[doc = example!(x = [1, 2, 3, 4] [2, 2]; x.prod_dim(1, false)? => i64 [2, 12])]
    prod_dim, prod_dim_into(dim: isize, keepdim: bool) -> out, COMMON => product_along(dim, keepdim);
    /// Whether any element over `dims` is nonzero, as bools.
    #[doc = example!(x = [1, 2, 3, 4] [2, 2]; x.gt(3)?.any(1, false)? => bools [false, true])]
    any, any_into(dims: impl Axes, keepdim: bool) -> out, COMMON => truth(&aclnn::Any, dims.as_list(), keepdim);
    /// Whether every element over `dims` is nonzero, as bools.
    #[doc = example!(x = [1, 2, 3, 4] [2, 2]; x.gt(1)?.all(1, false)? => bools [false, true])]
    all, all_into(dims: impl Axes, keepdim: bool) -> out, COMMON => truth(&aclnn::All, dims.as_list(), keepdim);
}

type Spread = Launcher<(kind::In, Option<kind::Ints>, i64, bool, kind::Out)>;

fn spread(
    x: &Tensor,
    operator: &Spread,
    dims: &[isize],
    correction: usize,
    keepdim: bool,
    out: &Output,
) -> Result<()> {
    let (queue, axes) = (&x.queue, axes(x, dims)?);
    let out = out.get(queue, x.dtype(), &reduced(x, &axes, keepdim))?;
    // With no degree of freedom, CANN gives infinity even for equal elements, for which PyTorch
    // gives 0 / 0 (`aclnn_var.cpp`, `aclnn_std.cpp`).
    let divides_by_zero = correction > 1 && x.numel() <= correction.saturating_mul(out.numel());
    let correction = if divides_by_zero { 0 } else { correction };
    let run = |x: &Tensor, out: &Tensor| {
        let arguments = (x, Some(&axes[..]), correction as i64, keepdim, Out(out));
        operator.run(queue, arguments)?;
        if divides_by_zero {
            out.to_stream(&queue.stream)?.div_into(0, out)?;
        }
        Ok(())
    };
    if x.dtype() == DType::F32 {
        return run(x, out);
    }
    // Before the 950, CANN rounds the mean to the input's dtype and then subtracts it (the same files).
    check_apart(queue, &[x], &[out])?;
    with_dtype(queue, x, DType::F32, |x| {
        through(queue, DType::F32, out, &|out| run(x, out))
    })
}

fn product(x: &Tensor, out: &Output) -> Result<()> {
    let out = out.get(&x.queue, summed(x.dtype()), &[])?;
    aclnn::Prod.run(&x.queue, (x, out.dtype(), Out(out)))
}

fn product_along(x: &Tensor, dim: isize, keepdim: bool, out: &Output) -> Result<()> {
    let axis = x.axis(dim)?.0 as i64;
    let out = out.get(&x.queue, summed(x.dtype()), &reduced(x, &[axis], keepdim))?;
    aclnn::ProdDim.run(&x.queue, (x, axis, keepdim, out.dtype(), Out(out)))
}

fn truth(
    x: &Tensor,
    operator: &Launcher<(kind::In, kind::Ints, bool, kind::Out)>,
    dims: Option<&[isize]>,
    keepdim: bool,
    out: &Output,
) -> Result<()> {
    let axes = listed_axes(x, dims)?;
    let out = out.get(&x.queue, DType::Bool, &reduced(x, &axes, keepdim))?;
    if axes.is_empty() && x.rank() > 0 {
        // CANN takes an empty list for all axes (`aclnn_any.cpp`, `aclnn_all.cpp`).
        return convert(&x.queue, x, out);
    }
    operator.run(&x.queue, (x, &axes[..], keepdim, Out(out)))
}
