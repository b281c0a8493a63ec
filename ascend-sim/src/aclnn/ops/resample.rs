//! Pooling and upsampling: each plane of the output comes from the same plane of the input.

use std::ops::Range;

use super::convolution::{check_named_axes, cube_rounding};
use super::prelude::*;

kernels! {
    aclnnMaxPool2dWithMask = max_pool(false);
    aclnnMaxPool2dWithIndices = max_pool(true);
    aclnnAvgPool2d = avg_pool;
    aclnnAdaptiveAvgPool2d = adaptive_avg_pool;
    aclnnUpsampleNearest2d = nearest;
    aclnnUpsampleBilinear2d = bilinear;
}

/// The height and the width.
fn sides(tensor: &Tensor) -> [usize; 2] {
    [2, 1].map(|from_end| tensor.dims[tensor.dims.len() - from_end])
}

/// The shape of `tensor` with other sides.
fn with_sides(tensor: &Tensor, sides: [usize; 2]) -> Dims {
    let planes = &tensor.dims[..tensor.dims.len() - 2];
    planes.iter().copied().chain(sides).collect()
}

/// Computes each element of `out` from its row, its column and its plane of `input`.
fn planes(
    input: &View,
    out: &View,
    element: &(dyn Fn([usize; 2], &[f64]) -> f64 + Sync),
) -> Result {
    let (axes, width) = ([out.dims.len() - 2, out.dims.len() - 1], sides(out)[1]);
    rows::<f64>(
        &[input.lines(&axes)],
        &[out.lines(&axes)],
        &|_, plane, out| {
            for (row, values) in out[0].chunks_mut(width).enumerate() {
                for (column, value) in values.iter_mut().enumerate() {
                    *value = element([row, column], plane[0]);
                }
            }
        },
    )
}

/// The places in a plane of `width` columns that lie within a window.
fn places([rows, columns]: [Range<usize>; 2], width: usize) -> impl Iterator<Item = usize> {
    rows.flat_map(move |row| columns.clone().map(move |column| row * width + column))
}

/// One or two values of at least `least`, for the height and the width.
fn pair(name: &str, values: &[i64], least: i64) -> Result<[usize; 2]> {
    ensure!(
        matches!(values.len(), 1 | 2)
            && (values.iter()).all(|value| (least..=i32::MAX.into()).contains(value)),
        "{name} is {values:?}, not one or two values of at least {least}"
    );
    Ok([values[0], values[values.len() - 1]].map(|value| value as usize))
}

/// The windows of a pooling.
#[derive(Clone, Copy)]
struct Windows {
    lens: [usize; 2],
    kernel: [usize; 2],
    stride: [usize; 2],
    padding: [usize; 2],
}

impl Windows {
    fn plan(
        plan: &Plan,
        input: &Tensor,
        [kernel, stride, padding]: [&[i64]; 3],
        rounds_up: bool,
        out: &Tensor,
    ) -> Result<Self> {
        plan.check_has_kernel()?;
        plan.check(input, Dtypes::CORE_FLOATS)?;
        out.check_dtype(input.dtype)?;
        input.check_rank(3..=4)?;
        out.check_format_of(input, ACLNN_ERR_PARAM_INVALID)?;
        let windows = Self {
            lens: sides(input),
            kernel: pair("kernelSize", kernel, 1)?,
            stride: pair("stride", if stride.is_empty() { kernel } else { stride }, 1)?,
            padding: pair("padding", padding, 0)?,
        };
        let mut counts = [0; 2];
        for (axis, count) in counts.iter_mut().enumerate() {
            let [len, kernel, stride, padding] = [
                windows.lens,
                windows.kernel,
                windows.stride,
                windows.padding,
            ]
            .map(|pair| pair[axis]);
            let room = len + 2 * padding + if rounds_up { stride - 1 } else { 0 };
            ensure!(
                len > 0 && 2 * padding <= kernel && kernel <= room,
                "a window of {kernel} with a padding of {padding} does not fit a length of {len}"
            );
            // No window starts in the padding after the image.
            *count = ((room - kernel) / stride + 1).min((len + padding).div_ceil(stride));
        }
        out.check_shape(&with_sides(input, counts))?;
        Ok(windows)
    }

    /// The rows and columns of the image in one window.
    fn inside(&self, at: [usize; 2]) -> [Range<usize>; 2] {
        [0, 1].map(|axis| {
            let (start, padding) = (at[axis] * self.stride[axis], self.padding[axis]);
            start.saturating_sub(padding)..self.lens[axis].min(start + self.kernel[axis] - padding)
        })
    }

    /// How many elements of the image and of its padding are in one window.
    fn padded_count(&self, at: [usize; 2]) -> usize {
        let along = |axis: usize| {
            let left = self.lens[axis] + 2 * self.padding[axis] - at[axis] * self.stride[axis];
            self.kernel[axis].min(left)
        };
        along(0) * along(1)
    }
}

/// ops-nn's `aclnn_max_pool2d_with_indices.cpp`. The mask's layout is private to the kernels of the
/// gradient, which are not simulated, so the mask is left unwritten.
#[allow(clippy::type_complexity)]
fn max_pool(
    has_indices: bool,
) -> impl Fn(&mut Plan, In, Vec<i64>, Vec<i64>, Vec<i64>, Vec<i64>, bool, Out, Out) -> Result<Kernel>
{
    move |plan, input, size, stride, padding, dilation, rounds_up, out, indices| {
        let windows = Windows::plan(plan, &input, [&size, &stride, &padding], rounds_up, &out)?;
        ensure!(
            pair("dilation", &dilation, 1)? == [1; 2],
            "dilation is {dilation:?}, not 1"
        );
        if has_indices {
            indices.check_dtype_in(Dtypes::INDICES)?;
            indices.check_shape(&out.dims)?;
        } else {
            let ([height, width], [down, across]) = (sides(&out), windows.kernel);
            let bytes = ((height * width).div_ceil(16) + 1) * 32;
            indices.check_dtype(ACL_INT8)?;
            indices.check_shape(&with_sides(&out, [down * across, bytes]))?;
        }
        plan.never_saturate();
        let dtype = match plan.chip.ranks_f32_as_f16 {
            true => ACL_FLOAT16,
            false => input.dtype,
        };
        let best = move |at, plane: &[f64]| {
            let better = |best: usize, place: usize| match plane[place] {
                value if value > plane[best] || value.is_nan() => place,
                _ => best,
            };
            let all = places(windows.inside(at), windows.lens[1]);
            all.reduce(better).unwrap_or(0)
        };
        kernel(move |memory| {
            let input = memory.view(&input).cast(dtype);
            if has_indices {
                planes(&input, memory.view(&indices), &|at, plane| {
                    best(at, plane) as f64
                })?;
            }
            planes(&input, memory.view(&out), &|at, plane| {
                plane[best(at, plane)]
            })
        })
    }
}

/// ops-nn's `aclnn_avgpool2d.cpp`.
#[allow(clippy::too_many_arguments)]
fn avg_pool(
    plan: &mut Plan,
    input: In,
    size: Vec<i64>,
    stride: Vec<i64>,
    padding: Vec<i64>,
    rounds_up: bool,
    counts_padding: bool,
    divisor: i64,
    mode: i8,
    out: Out,
) -> Result<Kernel> {
    let windows = Windows::plan(plan, &input, [&size, &stride, &padding], rounds_up, &out)?;
    check_named_axes(&input, &[&out])?;
    let dtype = match cube_rounding(plan, input.dtype, mode)? {
        Rounding::None => input.dtype,
        Rounding::Hf32 => return Err(Error::invalid("pooling cannot use HF32")),
        Rounding::F16 | Rounding::SaturatedF16 => ACL_FLOAT16,
    };
    kernel(move |memory| {
        let (input, out) = (
            memory.view(&input).cast(dtype),
            memory.view(&out).through(dtype),
        );
        planes(&input, &out, &|at, plane| {
            let window = windows.inside(at);
            let count = match divisor {
                0 if counts_padding => windows.padded_count(at) as f64,
                0 => (window[0].len() * window[1].len()) as f64,
                _ => divisor as f64,
            };
            let sum: f64 = places(window, windows.lens[1])
                .map(|place| plane[place])
                .sum();
            sum / count
        })
    })
}

/// The checks of an operator that is told the sides of its output.
fn check_resized(
    plan: &Plan,
    input: &Tensor,
    size: &[i64],
    dtypes: Dtypes,
    out: &Tensor,
) -> Result {
    plan.check_has_kernel()?;
    plan.check(input, dtypes)?;
    out.check_dtype(input.dtype)?;
    check_named_axes(input, &[out])?;
    ensure!(
        size.len() == 2 && !input.dims[1..].contains(&0),
        "outputSize needs two values, and only the first axis of self may be empty"
    );
    out.check_shape(&with_sides(input, pair("outputSize", size, 1)?))
}

/// ops-nn's `aclnn_adaptive_avg_pool2d.cpp`.
fn adaptive_avg_pool(plan: &mut Plan, input: In, size: Vec<i64>, out: Out) -> Result<Kernel> {
    check_resized(plan, &input, &size, Dtypes::CORE_FLOATS, &out)?;
    let (from, to) = (sides(&input), sides(&out));
    kernel(move |memory| {
        planes(memory.view(&input), memory.view(&out), &|at, plane| {
            let window = [0, 1].map(|axis| {
                at[axis] * from[axis] / to[axis]..((at[axis] + 1) * from[axis]).div_ceil(to[axis])
            });
            let count = window[0].len() * window[1].len();
            places(window, from[1])
                .map(|place| plane[place])
                .sum::<f64>()
                / count as f64
        })
    })
}

/// ops-cv's `aclnn_upsample_nearest_2d.cpp` and its page.
fn nearest(plan: &mut Plan, input: In, size: Vec<i64>, out: Out) -> Result<Kernel> {
    let dtypes = Dtypes::of(&[ACL_FLOAT16, ACL_BF16, ACL_DOUBLE, ACL_UINT8]);
    input.check_rank(4..=4)?;
    check_resized(plan, &input, &size, dtypes, &out)?;
    ensure!(
        (input.dims.iter().chain(&out.dims)).all(|len| *len <= 1 << 20),
        "a length is above 2^20"
    );
    plan.never_saturate();
    plan.computes_in(input.dtype);
    let (from, to) = (sides(&input), sides(&out));
    kernel(move |memory| {
        planes(memory.view(&input), memory.view(&out), &|at, plane| {
            let [row, column] = [0, 1].map(|axis| {
                let scale = from[axis] as f32 / to[axis] as f32;
                ((at[axis] as f32 * scale) as usize).min(from[axis] - 1)
            });
            plane[row * from[1] + column]
        })
    })
}

/// ops-cv's `aclnn_upsample_bilinear_2d.cpp` and its page.
fn bilinear(
    plan: &mut Plan,
    input: In,
    size: Vec<i64>,
    aligns_corners: bool,
    scale_down: f64,
    scale_across: f64,
    out: Out,
) -> Result<Kernel> {
    input.check_rank(4..=4)?;
    check_resized(plan, &input, &size, Dtypes::CORE_FLOATS, &out)?;
    let (from, to, scales) = (sides(&input), sides(&out), [scale_down, scale_across]);
    ensure!(
        scales.iter().all(|scale| *scale >= 0.0),
        "a scale is negative"
    );
    // The two neighbours along an axis, and the weight of the second. Like PyTorch, this computes the
    // position in f32, whose rounding shows in a large image.
    let neighbours = move |axis: usize, at: usize| {
        let (len, new, at) = (from[axis] as f32, to[axis] as f32, at as f32);
        let place = match scales[axis] {
            _ if aligns_corners => at * ((len - 1.0) / (new - 1.0).max(1.0)),
            0.0 => (at + 0.5).mul_add(len / new, -0.5),
            scale => (at + 0.5).mul_add(scale.recip() as f32, -0.5),
        };
        let place = place.clamp(0.0, len - 1.0);
        let first = place as usize;
        (
            first,
            (first + 1).min(from[axis] - 1),
            f64::from(place.fract()),
        )
    };
    kernel(move |memory| {
        planes(memory.view(&input), memory.view(&out), &|at, plane| {
            let ((top, bottom, down), (left, right, across)) =
                (neighbours(0, at[0]), neighbours(1, at[1]));
            let [top, bottom] = [top, bottom].map(|row| {
                plane[row * from[1] + left] * (1.0 - across) + plane[row * from[1] + right] * across
            });
            top * (1.0 - down) + bottom * down
        })
    })
}
