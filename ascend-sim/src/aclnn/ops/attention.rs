//! The attention that training uses, which is torch_npu's `scaled_dot_product_attention`, and its
//! gradient. Only a band of the scores exists at a time, so memory does not grow with their square.

use super::heads::{Band, Heads};
use super::movement::fill_with;
use super::prelude::*;
use super::scores::{HIDDEN, Scores, add_to, product};

kernels! {
    aclnnFlashAttentionScore = attention;
    aclnnFlashAttentionScoreGrad = attention_backward;
}

/// The queries in a band.
const ROWS: usize = 128;

/// Calls `work`, on all cores, with the bands that share one head of the keys.
fn for_each_key_head(heads: &Heads, work: &(dyn Fn(&[Band]) -> Result + Sync)) -> Result {
    let group = heads.heads / heads.key_heads;
    let cost = heads
        .queries
        .saturating_mul(heads.keys)
        .saturating_mul(group);
    in_parallel(heads.batch * heads.key_heads, cost, &|mut range| {
        range.try_for_each(|at| {
            let (batch, first) = (at / heads.key_heads, at % heads.key_heads * group);
            let bands =
                |head| pieces(0..heads.queries, ROWS).map(move |rows| Band { batch, head, rows });
            work(&(first..first + group).flat_map(bands).collect::<Vec<_>>())
        })
    })
}

/// Values in row-major order as a matrix of `width` columns.
fn matrix(values: &[f32], width: usize) -> Result<View> {
    let view = View::temporary(ACL_FLOAT, &[values.len() / width, width]);
    view.store(values)?;
    Ok(view)
}

fn fill_with_zeros(outs: [Out; 3]) -> Result<Kernel> {
    kernel(move |memory| {
        let mut outs = outs.iter().filter(|out| out.count() > 0);
        outs.try_for_each(|out| fill_with(memory.view(out), Scalar::integer(0)))
    })
}

/// A query that sees no key gets the mean of the values, since all its scores are equal. It gets
/// zeros if `precision` is 2, or if the mode tells the kernel of such rows.
#[allow(clippy::too_many_arguments)]
fn attention(
    plan: &mut Plan,
    query: In,
    key: In,
    value: In,
    shift: Option<In>,
    kept: Option<In>,
    _padding: Option<In>,
    mask: Option<In>,
    prefix: Option<Vec<i64>>,
    scale: f64,
    keep: f64,
    back: i64,
    ahead: i64,
    heads: i64,
    layout: String,
    precision: i64,
    mode: i64,
    maxima: Out,
    sums: Out,
    _softmax: Option<Out>,
    out: Out,
) -> Result<Kernel> {
    if [&maxima, &sums, &out].iter().all(|out| out.count() == 0) {
        return no_kernel();
    }
    let (inputs, prefix, window) = (
        [query, key, value],
        prefix.unwrap_or_default(),
        [back, ahead],
    );
    let heads = Heads::plan(plan, &inputs, heads, &layout)?;
    heads.check_result(&out, inputs[0].dtype)?;
    heads
        .check_statistic(&maxima)
        .and(heads.check_statistic(&sums))?;
    let scores = Scores {
        heads,
        inputs,
        shift,
        kept,
        mask,
        prefix,
        scale,
        keep,
        window,
        mode,
    }
    .checked(plan)?;
    if scores.inputs.iter().any(|input| input.count() == 0) {
        return fill_with_zeros([maxima, sums, out]);
    }
    let repairs = precision == 2 || scores.has_triangle();
    kernel(move |memory| {
        let memory = &*memory;
        scores.check_triangle(memory)?;
        let attend = |band: &Band| {
            let mut weights = scores.of(memory, band)?;
            let mut statistics = [Vec::<f32>::new(), Vec::new()];
            for row in weights.chunks_mut(heads.keys) {
                let max = fold_along(row, HIDDEN, Number::larger);
                row.iter_mut()
                    .for_each(|score| *score = (*score - max).fast_exp());
                let sum = sum_of(row, |weight| weight) as f32;
                let is_blind = repairs && max == HIDDEN;
                let factor = if is_blind { 0.0 } else { sum.recip() };
                row.iter_mut().for_each(|weight| *weight *= factor);
                // From an infinite maximum, the gradient finds weights of 0 too.
                statistics[0].extend([if is_blind { f32::INFINITY } else { max }; 8]);
                statistics[1].extend([sum; 8]);
            }
            for (out, values) in [&maxima, &sums].into_iter().zip(statistics) {
                band.of(memory.view(out), &heads, 8).store(&values)?;
            }
            scores.drop_out(memory, band, &mut weights);
            multiply(
                &matrix(&weights, heads.keys)?,
                &band.of_keys(memory.view(&scores.inputs[2]), &heads, heads.value_size),
                Rounding::None,
                &band.of_queries(memory.view(&out), &heads, heads.value_size),
            )
        };
        for_each_key_head(&heads, &|bands| bands.iter().try_for_each(attend))
    })
}

/// As on hardware, the weights come from the maxima and the sums that the forward pass gave. By
/// `aclnnFlashAttentionScoreGrad.md`, the shift's gradient is not written.
#[allow(clippy::too_many_arguments)]
fn attention_backward(
    plan: &mut Plan,
    query: In,
    key: In,
    value: In,
    gradient: In,
    shift: Option<In>,
    kept: Option<In>,
    _padding: Option<In>,
    mask: Option<In>,
    maxima: Option<In>,
    sums: Option<In>,
    _softmax: Option<In>,
    result: Option<In>,
    prefix: Option<Vec<i64>>,
    scale: f64,
    keep: f64,
    back: i64,
    ahead: i64,
    heads: i64,
    layout: String,
    _precision: i64,
    mode: i64,
    of_query: Out,
    of_key: Out,
    of_value: Out,
    _of_shift: Option<Out>,
) -> Result<Kernel> {
    let (inputs, outs) = ([query, key, value], [of_query, of_key, of_value]);
    if outs.iter().all(|out| out.count() == 0) {
        return no_kernel();
    }
    let heads = Heads::plan(plan, &inputs, heads, &layout)?;
    for (out, input) in outs.iter().zip(&inputs) {
        out.check_dtype(input.dtype)
            .and(out.check_shape(&input.dims))?;
    }
    let (Some(maxima), Some(sums), Some(result)) = (maxima, sums, result) else {
        let message = "the gradient needs softmaxMax, softmaxSum and attentionIn";
        return Err(Error::with_code(ACLNN_ERR_PARAM_NULLPTR, message));
    };
    heads.check_result(&gradient, inputs[0].dtype)?;
    heads.check_result(&result, inputs[0].dtype)?;
    heads
        .check_statistic(&maxima)
        .and(heads.check_statistic(&sums))?;
    let (prefix, window) = (prefix.unwrap_or_default(), [back, ahead]);
    let scores = Scores {
        heads,
        inputs,
        shift,
        kept,
        mask,
        prefix,
        scale,
        keep,
        window,
        mode,
    }
    .checked(plan)?;
    if scores.inputs.iter().any(|input| input.count() == 0) {
        return fill_with_zeros(outs);
    }
    let saved = [gradient, result, maxima, sums];
    kernel(move |memory| {
        let memory = &*memory;
        scores.check_triangle(memory)?;
        for_each_key_head(&heads, &|bands| {
            let sizes = [heads.size, heads.value_size];
            let mut totals = sizes.map(|size| zeroed(heads.keys.saturating_mul(size)));
            for band in bands {
                let of_query = band.of_queries(memory.view(&outs[0]), &heads, heads.size);
                band_backward(memory, &scores, &saved, band, &of_query, &mut totals)?;
            }
            (0..sizes.len()).try_for_each(|at| {
                let out = bands[0].of_keys(memory.view(&outs[at + 1]), &heads, sizes[at]);
                out.store(&totals[at])
            })
        })
    })
}

/// Writes the gradient of a band's queries, and adds to those of its keys and values.
fn band_backward(
    memory: &Memory,
    scores: &Scores,
    [gradient, result, maxima, sums]: &[In; 4],
    band: &Band,
    of_query: &View,
    [of_key, of_value]: &mut [Vec<f32>; 2],
) -> Result {
    let (heads, [query, key, value]) = (
        &scores.heads,
        scores.inputs.each_ref().map(|input| memory.view(input)),
    );
    let [gradient, result] =
        [gradient, result].map(|all| band.of_queries(memory.view(all), heads, heads.value_size));
    let [maxima, sums] = [maxima, sums].map(|all| band.of(memory.view(all), heads, 8));
    let value = band.of_keys(value, heads, heads.value_size);

    let mut weights = scores.of(memory, band)?;
    let mut slopes = product(&gradient, &value.permuted(&[1, 0]))?;
    scores.drop_out(memory, band, &mut slopes);
    let [dy, y, maxima, sums] = [&gradient, &result, &maxima, &sums].map(View::load::<f32>);
    let rows = weights
        .chunks_mut(heads.keys)
        .zip(slopes.chunks_mut(heads.keys));
    for (row, (weights, slopes)) in rows.enumerate() {
        let columns = row * heads.value_size..(row + 1) * heads.value_size;
        let mean: f32 = columns.map(|at| dy[at] * y[at]).sum();
        for (weight, slope) in weights.iter_mut().zip(slopes) {
            *weight = (*weight - maxima[row * 8]).fast_exp() / sums[row * 8];
            *slope = *weight * (*slope - mean) * scores.scale as f32;
        }
    }
    scores.drop_out(memory, band, &mut weights);

    let (weights, slopes) = (matrix(&weights, heads.keys)?, matrix(&slopes, heads.keys)?);
    add_to(of_value, &product(&weights.permuted(&[1, 0]), &gradient)?);
    let query = band.of_queries(query, heads, heads.size);
    add_to(of_key, &product(&slopes.permuted(&[1, 0]), &query)?);
    multiply(
        &slopes,
        &band.of_keys(key, heads, heads.size),
        Rounding::None,
        of_query,
    )
}
