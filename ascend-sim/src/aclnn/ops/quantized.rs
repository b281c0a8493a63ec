//! Dynamic quantization, and products with quantized operands.

use super::prelude::*;

kernels! {
    aclnnWeightQuantBatchMatmulV2 = weight_only;
    aclnnDynamicQuant = dynamic_quant;
    aclnnQuantMatmulV4 = |plan, x, weight, scale, offset, token_scale, bias, swaps_x, swaps_weight, out| {
        check_absent(&[offset])?;
        integer_product(plan, [(x, swaps_x), (weight, swaps_weight)], token_scale, scale, bias, out)
    };
    aclnnQuantMatmulV5 = |plan, x, weight, token_scale, scale, y_scale, x_offset, offset, y_offset, bias, swaps_x, swaps_weight, group, out| {
        check_absent(&[y_scale, x_offset, offset, y_offset])?;
        ensure!(group == 0, "a groupSize is not simulated");
        integer_product(plan, [(x, swaps_x), (weight, swaps_weight)], token_scale, scale, bias, out)
    };
}

const HALVES: Dtypes = Dtypes::of(&[ACL_FLOAT16, ACL_BF16]);
const MAX_LEN: usize = 65535;
/// The most elements of a weight that are turned into floats at once.
const MAX_PANEL: usize = 1 << 20;

fn check_absent(tensors: &[Option<In>]) -> Result {
    match tensors.iter().flatten().find(|tensor| tensor.count() > 0) {
        Some(tensor) => Err(Error::invalid(format!("{} is not simulated", tensor.name))),
        None => Ok(()),
    }
}

/// Whether a matrix is a transposed view. It must be that, or contiguous.
fn is_transposed(matrix: &Tensor) -> Result<bool> {
    matrix.check_rank(2..=2)?;
    ensure!(
        matrix.count() > 0 && (matrix.is_contiguous() || *matrix.strides == [1, matrix.dims[0]]),
        "{} is empty, or neither contiguous nor transposed",
        matrix.name
    );
    Ok(!matrix.is_contiguous())
}

/// ops-nn's `aclnn_weight_quant_batch_matmul_v2.cpp` and its page.
#[allow(clippy::too_many_arguments)]
fn weight_only(
    plan: &mut Plan,
    x: In,
    weight: In,
    scale: In,
    offset: Option<In>,
    out_scale: Option<In>,
    out_offset: Option<In>,
    bias: Option<In>,
    group: i32,
    out: Out,
) -> Result<Kernel> {
    plan.check_has_kernel()?;
    check_absent(&[out_scale, out_offset])?;
    plan.check(&x, HALVES)?;
    weight.check_dtype_in(match plan.chip.has_full_quantization {
        true => Dtypes::of(&[ACL_INT8, ACL_INT4, ACL_INT32]),
        false => Dtypes::of(&[ACL_INT8]),
    })?;
    is_transposed(&x)?;
    let inner = usize::from(!is_transposed(&weight)?);
    // An i32 holds eight int4 along the inner axis.
    let (mut dims, is_packed) = ([weight.dims[0], weight.dims[1]], weight.dtype == ACL_INT32);
    dims[inner] *= if is_packed { 8 } else { 1 };
    let [k, n] = dims;
    x.check_shape(&[x.dims[0], k])?;
    out.check_shape(&[x.dims[0], n])?;
    out.check_dtype(x.dtype)?;
    ensure!(out.is_contiguous(), "y is not contiguous");
    ensure!(
        k.max(n) <= MAX_LEN && (weight.dtype != ACL_INT4 || dims[inner].is_multiple_of(2)),
        "the weight of shape {dims:?} has a length above {MAX_LEN}, or an odd inner axis of int4"
    );
    ensure!(
        group == 0 || (group % 32 == 0 && (32..k as i32).contains(&group)),
        "antiquantGroupSize {group} is neither 0 nor a multiple of 32 below {k}"
    );
    let group = if group == 0 { k } else { group as usize };
    for factor in [&scale].into_iter().chain(&offset) {
        factor.check_dtype(x.dtype)?;
        factor.check_shape(&scale.dims)?;
        ensure!(
            match *factor.dims {
                [len] | [1, len] if group == k => len == 1 || len == n,
                [groups, len] => [groups, len] == [k.div_ceil(group), n],
                _ => false,
            },
            "{} has shape {:?}, for {k} rows in groups of {group} and {n} columns",
            factor.name,
            factor.dims
        );
        ensure!(
            group == k
                || is_transposed(factor)? == (inner == 0)
                || (inner == 0 && !plan.chip.is_reg_base),
            "{} must be transposed only as the weight is",
            factor.name
        );
    }
    if let Some(bias) = &bias {
        bias.check_dtype(if x.dtype == ACL_BF16 {
            ACL_FLOAT
        } else {
            x.dtype
        })?;
        bias.check_shape(&[1, n][2 - bias.dims.len().clamp(1, 2)..])?;
    }
    plan.demand_some_workspace(out.count());
    kernel(move |memory| {
        let mut weight = memory.view(&weight).clone();
        if is_packed {
            let strides = if inner == 0 { [1, k] } else { [n, 1] };
            weight = weight.split_into(ACL_INT4).part(0, &dims, &strides);
        }
        for columns in pieces(0..n, (MAX_PANEL / k).max(1)) {
            let part = |view: &View, rows| {
                (view.stretched(&[rows, n])).narrowed(1, columns.start, columns.len())
            };
            let or_zero = |given: &Option<In>, rows, row| match given {
                Some(given) => Source::View(part(memory.view(given), rows).narrowed(0, row, 1)),
                None => Source::Constant(Scalar::float(0.0), ACL_FLOAT),
            };
            // The chip rounds the weight to the input's dtype before it multiplies.
            let (panel, groups) = (
                View::temporary(x.dtype, &[k, columns.len()]),
                k.div_ceil(group),
            );
            for (at, rows) in pieces(0..k, group).enumerate() {
                let sources = [
                    Source::View(part(&weight, k).narrowed(0, rows.start, rows.len())),
                    or_zero(&offset, groups, at),
                    Source::View(part(memory.view(&scale), groups).narrowed(0, at, 1)),
                ];
                let panel = panel.narrowed(0, rows.start, rows.len());
                floats!(|value, offset, scale| (value + offset) * scale)
                    .run(ACL_FLOAT, &sources, &panel)?;
            }
            let out = part(memory.view(&out), x.dims[0]);
            let sums = out.step(ACL_FLOAT, &out.dims);
            multiply(memory.view(&x), &panel, Rounding::None, &sums)?;
            let sources = [Source::View(sums), or_zero(&bias, 1, 0)];
            floats!(|sum, bias| sum + bias).run(ACL_FLOAT, &sources, &out)?;
        }
        Ok(())
    })
}

/// ops-nn's `dynamic_quant_def.cpp` and its page. That a tie goes to the even integer, and a row of
/// zeros gives zeros, is our guess.
fn dynamic_quant(
    plan: &mut Plan,
    x: In,
    smooth: Option<In>,
    out: Out,
    scale: Out,
) -> Result<Kernel> {
    plan.check_has_kernel()?;
    plan.ignore_output_strides();
    check_absent(&[smooth])?;
    plan.check(&x, HALVES)?;
    x.check_rank(2..=8)?;
    ensure!(out.dtype == ACL_INT8, "only a yOut of i8 is simulated");
    out.check_shape(&x.dims)?;
    scale.check_dtype(ACL_FLOAT)?;
    let last = x.dims.len() - 1;
    scale.check_shape(&x.dims[..last])?;
    ensure!(
        !plan.chip.needs_aligned_rows || x.dims[last].is_multiple_of(32),
        code = ACLNN_ERR_INNER_TILING_ERROR,
        "on this chip the last axis must be a multiple of 32"
    );
    kernel(move |memory| {
        let outputs = [
            memory.view(&out).lines(&[last]),
            memory.view(&scale).lines(&[]),
        ];
        rows::<f32>(
            &[memory.view(&x).lines(&[last])],
            &outputs,
            &|_, row, outputs| {
                let scale = row[0].iter().fold(0f32, |max, value| max.max(value.abs())) / 127.0;
                for (out, value) in outputs[0].iter_mut().zip(row[0]) {
                    *out = if scale == 0.0 {
                        0.0
                    } else {
                        (value / scale).round_ties_even()
                    };
                }
                outputs[1][0] = scale;
            },
        )
    })
}

/// ops-nn's `aclnnQuantMatmulV4.md`, for matrices of i8, float scales and a float result. Each
/// operand comes with whether it is given transposed.
fn integer_product(
    plan: &mut Plan,
    operands: [(In, bool); 2],
    token_scale: Option<In>,
    scale: In,
    bias: Option<In>,
    out: Out,
) -> Result<Kernel> {
    plan.check_has_kernel()?;
    ensure!(
        plan.chip.has_full_quantization,
        "this chip needs a weight in NZ format or a packed scale, which are not simulated"
    );
    for (matrix, _) in &operands {
        ensure!(
            matrix.dtype == ACL_INT8 && matrix.dims.len() == 2,
            "only matrices of i8 are simulated"
        );
        let inner = matrix.dims[usize::from(!is_transposed(matrix)?)];
        ensure!(
            inner <= MAX_LEN,
            "the inner axis of {} is above {MAX_LEN}",
            matrix.name
        );
    }
    let order = |is_swapped: bool| [usize::from(is_swapped), usize::from(!is_swapped)];
    let [[m, k], [depth, n]] = (operands.each_ref())
        .map(|(matrix, is_swapped)| order(*is_swapped).map(|axis| matrix.dims[axis]));
    ensure!(
        k == depth,
        "rows of {k} cannot be multiplied by columns of {depth}"
    );
    plan.check(&out, HALVES)?;
    out.check_shape(&[m, n])?;
    ensure!(
        out.dtype == ACL_BF16 || token_scale.is_some(),
        "with no scale for each token, f16 needs a packed scale, which is not simulated"
    );
    scale.check_dtype_in(Dtypes::of(&[ACL_FLOAT, out.dtype]).without(&[ACL_FLOAT16]))?;
    scale.check_shape(&[if scale.count() == 1 { 1 } else { n }])?;
    if let Some(token_scale) = &token_scale {
        token_scale.check_dtype(ACL_FLOAT)?;
        token_scale.check_shape(&[m])?;
    }
    if let Some(bias) = &bias {
        bias.check_dtype_in(Dtypes::of(&[ACL_INT32, ACL_FLOAT, out.dtype]))?;
        bias.check_shape(&[n])?;
    }
    plan.demand_some_workspace(out.count());
    kernel(move |memory| {
        let [left, right] = (operands.each_ref())
            .map(|(matrix, is_swapped)| memory.view(matrix).permuted(&order(*is_swapped)));
        let sums = View::temporary(ACL_FLOAT, &[m, n]);
        multiply(&left, &right, Rounding::None, &sums)?;
        let or = |view: Option<View>, default| {
            view.map_or(
                Source::Constant(Scalar::float(default), ACL_FLOAT),
                Source::View,
            )
        };
        // An integer bias is added before the scales, and a float after.
        let bias = |is_integer| {
            let bias = bias
                .as_ref()
                .filter(|bias| (bias.dtype == ACL_INT32) == is_integer);
            or(bias.map(|bias| memory.view(bias).clone()), 0.0)
        };
        let sources = [
            Source::View(sums),
            bias(true),
            Source::View(memory.view(&scale).clone()),
            or(
                token_scale
                    .as_ref()
                    .map(|scale| memory.view(scale).with_axis(1)),
                1.0,
            ),
            bias(false),
        ];
        floats!(|sum, early, scale, token, late| (sum + early) * scale * token + late).run(
            ACL_FLOAT,
            &sources,
            memory.view(&out),
        )
    })
}
