//! Matrix products, and the precision that each chip's cube unit offers.

use super::prelude::*;

kernels! {
    aclnnMatmul = matmul(1..=6);
    aclnnBatchMatMul = matmul(3..=3);
    aclnnAddmm = addmm;
}

/// A checked product.
pub(super) struct Product {
    operands: [In; 2],
    /// The shapes of the operands as stacks of matrices, broadcast.
    stacks: [Dims; 2],
    rounding: Rounding,
    /// The dtype that the cube unit gives.
    result: aclDataType,
}

impl Product {
    /// `mode` is the `cubeMathType`. The rules are those of ops-nn's `matmul_util.cpp`.
    pub(super) fn plan(plan: &mut Plan, a: In, b: In, out: &Out, mode: i8) -> Result<Self> {
        for tensor in [&*a, &*b, &**out] {
            plan.check(tensor, Dtypes::CORE_FLOATS)?;
        }
        plan.allow_nz(&b)?;
        let (common, has_f32) = (promote(a.dtype, b.dtype)?, plan.chip.multiplies_f32);
        let rounding = match (common, mode) {
            (ACL_FLOAT, 0 | 4) if has_f32 => Rounding::None,
            (ACL_FLOAT, 1 | 3) if has_f32 => Rounding::Hf32,
            (ACL_FLOAT, 2) if has_f32 => Rounding::F16,
            (ACL_FLOAT, 1 | 2) => Rounding::SaturatedF16,
            (ACL_FLOAT16 | ACL_BF16, 0..=3) => Rounding::None,
            (ACL_FLOAT16 | ACL_BF16, 4) if has_f32 => Rounding::None,
            _ => {
                return Err(Error::invalid(format!(
                    "this chip does not support cubeMathType {mode} for {}",
                    Name(common)
                )));
            }
        };
        let (rounding, result) = match rounding {
            // A dot product does not use the cube unit.
            _ if a.dims.len() == 1 && b.dims.len() == 1 => (Rounding::None, common),
            Rounding::F16 => (rounding, ACL_FLOAT16),
            _ if out.dtype == ACL_FLOAT && !(has_f32 && mode == 2) => (rounding, ACL_FLOAT),
            Rounding::SaturatedF16 => (rounding, ACL_FLOAT16),
            _ => (rounding, common),
        };
        let (a_batch, m, k) = match *a.dims {
            [ref batch @ .., m, k] => (batch, Some(m), k),
            _ => (&[][..], None, a.count()),
        };
        let (b_batch, b_k, n) = match *b.dims {
            [ref batch @ .., k, n] => (batch, k, Some(n)),
            _ => (&[][..], b.count(), None),
        };
        ensure!(
            k == b_k,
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
        out.check_shape(&with([m, n]))?;
        plan.demand_some_workspace(out.count());
        let stacks = [
            with([m.or(Some(1)), Some(k)]),
            with([Some(k), n.or(Some(1))]),
        ];
        Ok(Self {
            operands: [a, b],
            stacks,
            rounding,
            result,
        })
    }

    /// `out` has the shape that the plan checked.
    pub(super) fn run(&self, memory: &Memory, out: &View) -> Result {
        let [a, b] = &self.operands;
        let (mut right, mut out) = (memory.view(b).unpacked(b)?, out.through(self.result));
        if b.dims.len() == 1 {
            (right, out) = (right.with_axis(1), out.with_axis(out.dims.len()));
        }
        if a.dims.len() == 1 {
            out = out.with_axis(out.dims.len() - 1);
        }
        multiply(
            &memory.view(a).stretched(&self.stacks[0]),
            &right.stretched(&self.stacks[1]),
            self.rounding,
            &out,
        )
    }
}

pub(super) fn matmul(
    ranks: std::ops::RangeInclusive<usize>,
) -> impl Fn(&mut Plan, In, In, Out, i8) -> Result<Kernel> {
    move |plan, a, b, out, mode| {
        a.check_rank(ranks.clone())?;
        b.check_rank(ranks.clone())?;
        let product = Product::plan(plan, a, b, &out, mode)?;
        kernel(move |memory| product.run(memory, memory.view(&out)))
    }
}

/// ops-nn's `aclnn_addmm.cpp`.
#[allow(clippy::too_many_arguments)]
pub(super) fn addmm(
    plan: &mut Plan,
    bias: In,
    a: In,
    b: In,
    beta: Scalar,
    alpha: Scalar,
    out: Out,
    mode: i8,
) -> Result<Kernel> {
    plan.check(&bias, Dtypes::CORE_FLOATS)?;
    bias.check_rank(0..=2)?;
    a.check_rank(2..=2)?;
    b.check_rank(2..=2)?;
    let is_near =
        |scalar: Scalar, number: f32| (scalar.to_lane::<f32>() - number).abs() <= f32::EPSILON;
    let skips_product = is_near(alpha, 0.0) || a.dims[1] == 0;
    let skips_bias = is_near(beta, 0.0);
    let mut product = Product::plan(plan, a, b, &out, mode)?;
    out.check_shape(&broadcast(&bias.dims, &out.dims)?)?;
    // Otherwise a 16-bit product is rounded, and may overflow, before alpha is applied.
    let is_fused = is_near(alpha, 1.0)
        && is_near(beta, 1.0)
        && bias.count() == out.dims[1]
        && bias.dims.last() == out.dims.last();
    let stays_wide = is_fused || (plan.chip.adds_bias_in_f32 && matches!(mode, 0 | 3 | 4));
    if stays_wide && !skips_bias && product.rounding != Rounding::F16 {
        product.result = ACL_FLOAT;
    }
    kernel(move |memory| {
        let (out, bias) = (memory.view(&out), Source::View(memory.view(&bias).clone()));
        let [alpha, beta] = [alpha, beta].map(|scalar| Source::Constant(scalar, ACL_FLOAT));
        if skips_product {
            // So a beta of 0 does not hide NaN here.
            return super::arithmetic::times().run(ACL_FLOAT, &[bias, beta], out);
        }
        let values = out.step(ACL_FLOAT, &out.dims);
        product.run(memory, &values)?;
        let values = Source::View(values);
        match skips_bias {
            true => super::arithmetic::times().run(ACL_FLOAT, &[values, alpha], out),
            false => floats!(|value, alpha, bias, beta| alpha * value + beta * bias).run(
                ACL_FLOAT,
                &[values, alpha, bias, beta],
                out,
            ),
        }
    })
}
