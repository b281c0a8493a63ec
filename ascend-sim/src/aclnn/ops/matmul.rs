//! Matrix products, and the precision that each chip's cube unit offers.

use ascend_sys::acl::*;
use ascend_sys::aclnn::{ACLNN_ERR_PARAM_INVALID, aclScalar, aclTensor};

use crate::aclnn::descriptor::{Dims, Tensor};
use crate::aclnn::dtype::{Dtypes, promote};
use crate::aclnn::lane::Lane;
use crate::aclnn::planner::{Kernel, Planner, broadcast, kernel};
use crate::aclnn::product::{Rounding, multiply};
use crate::aclnn::view::View;
use crate::config::Family;
use crate::entry::Outcome;
use crate::handle::Handle;

type In = *const aclTensor;
type Out = *mut aclTensor;
type Scalar = *const aclScalar;

operators! {
    aclnnMatmulGetWorkspaceSize aclnnMatmul(a: In, b: In, out: Out, mode: i8) = matmul(1, 6);
    aclnnBatchMatMulGetWorkspaceSize aclnnBatchMatMul(a: In, b: In, out: Out, mode: i8) = matmul(3, 3);
    aclnnAddmmGetWorkspaceSize aclnnAddmm(bias: In, a: In, b: In, beta: Scalar, alpha: Scalar, out: Out, mode: i8) = addmm;
}

/// What `cubeMathType` means for this dtype on this chip.
fn rounding(family: Family, dtype: aclDataType, mode: i8) -> Outcome<Rounding> {
    let has_f32 = matches!(family, Family::A2 | Family::A3);
    match (dtype, mode) {
        (ACL_FLOAT, 0 | 4) if has_f32 => Ok(Rounding::None),
        (ACL_FLOAT, 1 | 3) if has_f32 => Ok(Rounding::Hf32),
        (ACL_FLOAT, 1 | 2) => Ok(Rounding::F16),
        (ACL_FLOAT16, 0..=2) | (ACL_BF16, 0 | 1) => Ok(Rounding::None),
        (ACL_FLOAT16 | ACL_BF16, 4) if has_f32 => Ok(Rounding::None),
        _ => Err(failure!(
            ACLNN_ERR_PARAM_INVALID,
            "this chip does not support cubeMathType {mode} for dtype {dtype}"
        )),
    }
}

/// A checked product.
struct Product {
    /// The shapes of the operands as stacks of matrices, broadcast.
    stacks: [Dims; 2],
    rounding: Rounding,
}

impl Product {
    fn plan(
        planner: &mut Planner,
        a: &Tensor,
        b: &Tensor,
        out: &Tensor,
        mode: i8,
    ) -> Outcome<Self> {
        for (name, tensor) in [("self", a), ("mat2", b), ("out", out)] {
            planner.check(name, tensor, Dtypes::CORE_FLOATS)?;
        }
        require!(
            (a.dtype == ACL_BF16) == (b.dtype == ACL_BF16),
            ACLNN_ERR_PARAM_INVALID,
            "bf16 is multiplied only by bf16"
        );
        let rounding = match (&*a.dims, &*b.dims) {
            // A dot product does not use the cube unit.
            ([_], [_]) => Rounding::None,
            _ => rounding(planner.family, promote(a.dtype, b.dtype)?, mode)?,
        };
        let (a_batch, m, k) = match *a.dims {
            [ref batch @ .., m, k] => (batch, Some(m), k),
            _ => (&[][..], None, a.count()),
        };
        let (b_batch, b_k, n) = match *b.dims {
            [ref batch @ .., k, n] => (batch, k, Some(n)),
            _ => (&[][..], b.count(), None),
        };
        require!(
            k == b_k,
            ACLNN_ERR_PARAM_INVALID,
            "shapes {:?} and {:?} cannot be multiplied",
            a.dims,
            b.dims
        );
        let batch = broadcast(a_batch, b_batch)?;
        let with = |last: [Option<usize>; 2]| {
            batch
                .iter()
                .copied()
                .chain(last.into_iter().flatten())
                .collect::<Dims>()
        };
        out.check_shape("out", &with([m, n]))?;
        planner.demand_workspace(out.count());
        let stacks = [
            with([m.or(Some(1)), Some(k)]),
            with([Some(k), n.or(Some(1))]),
        ];
        Ok(Self { stacks, rounding })
    }

    fn run(&self, a: &View, b: &View) -> Vec<f32> {
        let b = match *b.dims {
            [len] => b.part(0, &[len, 1], &[b.strides[0], 1]),
            _ => b.clone(),
        };
        multiply(
            &a.stretched(&self.stacks[0]),
            &b.stretched(&self.stacks[1]),
            self.rounding,
        )
    }
}

fn matmul(
    least: usize,
    most: usize,
) -> impl Fn(&mut Planner, Handle, Handle, Handle, i8) -> Outcome<Kernel> {
    move |planner, a, b, out, mode| {
        let (a, b, out) = (planner.input(a)?, planner.input(b)?, planner.output(out)?);
        a.check_rank_in("self", least..=most)?;
        b.check_rank_in("mat2", least..=most)?;
        let product = Product::plan(planner, &a, &b, &out, mode)?;
        kernel(move |inputs, outputs| {
            f32::store(&outputs[0], &product.run(&inputs[0], &inputs[1]));
            Ok(())
        })
    }
}

#[allow(clippy::too_many_arguments)]
fn addmm(
    planner: &mut Planner,
    bias: Handle,
    a: Handle,
    b: Handle,
    beta: Handle,
    alpha: Handle,
    out: Handle,
    mode: i8,
) -> Outcome<Kernel> {
    let (bias, a, b) = (planner.input(bias)?, planner.input(a)?, planner.input(b)?);
    let (beta, alpha) = (
        f32::of(planner.scalar(beta)?),
        f32::of(planner.scalar(alpha)?),
    );
    let out = planner.output(out)?;
    planner.check("self", &bias, Dtypes::CORE_FLOATS)?;
    bias.check_rank_in("self", 1..=2)?;
    a.check_rank_in("mat1", 2..=2)?;
    b.check_rank_in("mat2", 2..=2)?;
    let product = Product::plan(planner, &a, &b, &out, mode)?;
    out.check_shape("out", &broadcast(&bias.dims, &out.dims)?)?;
    kernel(move |inputs, outputs| {
        let mut values = product.run(&inputs[1], &inputs[2]);
        let bias = inputs[0].stretched(&out.dims);
        for (value, bias) in values.iter_mut().zip(&*f32::load(&bias)) {
            // A beta of 0 hides NaN in the bias.
            *value = alpha * *value + if beta == 0.0 { 0.0 } else { beta * bias };
        }
        f32::store(&outputs[0], &values);
        Ok(())
    })
}
