//! Convolution in one and two dimensions, and batch norm for inference.

use super::prelude::*;
use crate::aclnn::tensor::{contiguous_strides, count_of};

kernels! {
    aclnnConvolution = convolution;
    aclnnBatchNorm = batch_norm;
}

/// The most elements of the windows that are copied out at once.
const MAX_COLUMNS: usize = 1 << 21;

/// How the kernel moves along the height or the width.
#[derive(Clone, Copy)]
struct Axis {
    taps: usize,
    stride: usize,
    dilation: usize,
    before: usize,
    padded: usize,
    steps: usize,
}

impl Axis {
    /// The height of a convolution in one dimension.
    const FLAT: Self = Self {
        taps: 1,
        stride: 1,
        dilation: 1,
        before: 0,
        padded: 1,
        steps: 1,
    };

    fn new(len: usize, taps: usize, stride: i64, dilation: i64, pads: [i64; 2]) -> Result<Self> {
        ensure!(
            (1..=63).contains(&stride) && (1..=255).contains(&dilation),
            "a stride of {stride} is not from 1 to 63, or a dilation of {dilation} from 1 to 255"
        );
        ensure!(
            pads.iter().all(|pad| (0..=255).contains(pad)),
            "the padding {pads:?} is not from 0 to 255"
        );
        let (stride, dilation) = (stride as usize, dilation as usize);
        let padded = len + (pads[0] + pads[1]) as usize;
        ensure!(
            len > 0 && taps > 0 && (taps - 1) * dilation < padded,
            "a kernel of {taps} with a dilation of {dilation} does not fit a padded length of {padded}"
        );
        Ok(Self {
            taps,
            stride,
            dilation,
            before: pads[0] as usize,
            padded,
            steps: (padded - (taps - 1) * dilation - 1) / stride + 1,
        })
    }
}

/// What the cube unit does to operands of `dtype` (ops-nn's `cube_util.cpp`).
pub(super) fn cube_rounding(plan: &Plan, dtype: aclDataType, mode: i8) -> Result<Rounding> {
    Ok(match (dtype, mode, plan.chip.multiplies_f32) {
        (ACL_FLOAT16 | ACL_BF16, 0..=4, _) | (ACL_FLOAT, 0 | 4, true) => Rounding::None,
        (ACL_FLOAT, 1 | 3, true) => Rounding::Hf32,
        (ACL_FLOAT, 2, true) => Rounding::F16,
        (ACL_FLOAT, 1 | 2, false) => Rounding::SaturatedF16,
        _ => {
            let message = format!("this chip has no cubeMathType {mode} for {}", Name(dtype));
            return Err(Error::invalid(message));
        }
    })
}

/// Refuses all but `[N, C, L]` in NCL format and `[N, C, H, W]` in NCHW, as `first` is.
pub(super) fn check_named_axes(first: &Tensor, others: &[&Tensor]) -> Result {
    ensure!(
        matches!(
            (first.dims.len(), first.format),
            (3, ACL_FORMAT_NCL) | (4, ACL_FORMAT_NCHW)
        ),
        "{} has rank {} and format {}; only NCL and NCHW are simulated, and CANN refuses ND",
        first.name,
        first.dims.len(),
        first.format
    );
    others.iter().try_for_each(|other| {
        other.check_rank(first.dims.len()..=first.dims.len())?;
        other.check_format_of(first, ACLNN_ERR_PARAM_INVALID)
    })
}

/// ops-nn's `aclnn_convolution.cpp` and its page.
#[allow(clippy::too_many_arguments)]
fn convolution(
    plan: &mut Plan,
    input: In,
    weight: In,
    bias: Option<In>,
    stride: Vec<i64>,
    padding: Vec<i64>,
    dilation: Vec<i64>,
    transposed: bool,
    _output_padding: Vec<i64>,
    groups: i64,
    out: Out,
    mode: i8,
) -> Result<Kernel> {
    plan.check_has_kernel()?;
    ensure!(!transposed, "a transposed convolution is not simulated");
    for tensor in [&*input, &*weight, &*out]
        .into_iter()
        .chain(bias.as_deref())
    {
        plan.check(tensor, Dtypes::CORE_FLOATS)?;
        ensure!(
            tensor.dims.iter().all(|len| *len <= 1_000_000),
            "{} has a length above 1000000",
            tensor.name
        );
    }
    check_named_axes(&input, &[&weight, &out])?;
    let rounding = cube_rounding(plan, promote(input.dtype, weight.dtype)?, mode)?;
    let (rank, filters) = (input.dims.len() - 2, weight.dims[0]);
    ensure!(
        stride.len() == rank && dilation.len() == rank && [rank, 2 * rank].contains(&padding.len()),
        "stride and dilation need {rank} values, and padding as many or twice as many"
    );
    ensure!(
        (1..=65535).contains(&groups)
            && filters.is_multiple_of(groups as usize)
            && weight.count() > 0
            && weight.dims[1] * groups as usize == input.dims[1],
        "a weight of shape {:?} in {groups} groups does not fit {} channels",
        weight.dims,
        input.dims[1]
    );
    ensure!(
        !plan.chip.has_small_convolutions
            || (2..2 + rank).all(|axis| input.dims[axis] <= 4096 && weight.dims[axis] <= 255),
        "on this chip an image's sides are at most 4096, and a kernel's 255"
    );
    let (mut axes, mut shape) = ([Axis::FLAT; 2], Dims::from_slice(&[input.dims[0], filters]));
    for at in 0..rank {
        let pads = match padding.len() == rank {
            true => [padding[at]; 2],
            false => [padding[2 * at], padding[2 * at + 1]],
        };
        let (len, taps) = (input.dims[2 + at], weight.dims[2 + at]);
        axes[2 - rank + at] = Axis::new(len, taps, stride[at], dilation[at], pads)?;
        shape.push(axes[2 - rank + at].steps);
    }
    out.check_shape(&shape)?;
    if let Some(bias) = &bias {
        bias.check_shape(&[filters])?;
    }
    plan.demand_some_workspace(out.count());
    kernel(move |memory| {
        let [input, weight, out] = [&*input, &*weight, &*out].map(|tensor| match rank {
            1 => memory.view(tensor).with_axis(2),
            _ => memory.view(tensor).clone(),
        });
        let bias = bias.as_ref().map(|bias| memory.view(bias));
        let (groups, weight) = (groups as usize, dense(&weight)?);
        let depth = count_of(&weight.dims[1..]);
        let weight = reshaped(&weight, &[groups, filters / groups, depth]);
        let height = (MAX_COLUMNS / (groups * depth * axes[1].steps)).max(1);
        for image in 0..input.dims[0] {
            let padded = padded(&input.narrowed(0, image, 1), axes)?;
            for rows in pieces(0..axes[0].steps, height) {
                let places = rows.len() * axes[1].steps;
                let out = (out.narrowed(0, image, 1)).narrowed(2, rows.start, rows.len());
                let columns = reshaped(&windows(&padded, axes, rows)?, &[groups, depth, places]);
                let sums = out.step(ACL_FLOAT, &out.dims);
                let matrices = reshaped(&sums, &[groups, filters / groups, places]);
                multiply(&weight, &columns, rounding, &matrices)?;
                let shift = bias.map_or(Source::Constant(Scalar::float(0.0), ACL_FLOAT), |bias| {
                    Source::View(bias.with_axis(1).with_axis(2))
                });
                floats!(|sum, shift| sum + shift).run(
                    ACL_FLOAT,
                    &[Source::View(sums), shift],
                    &out,
                )?;
            }
        }
        Ok(())
    })
}

/// The view itself if it is contiguous, or else a copy that is.
fn dense(view: &View) -> Result<View> {
    if view.is_contiguous() {
        return Ok(view.clone());
    }
    let copy = View::temporary(view.dtype, &view.dims);
    convert(view, &copy).map(|()| copy)
}

/// A contiguous view with another shape.
fn reshaped(view: &View, dims: &[usize]) -> View {
    view.part(0, dims, &contiguous_strides(dims))
}

/// One image with zeros around it.
fn padded(image: &View, [down, across]: [Axis; 2]) -> Result<View> {
    let dims = [1, image.dims[1], down.padded, across.padded];
    if *image.dims == dims {
        return Ok(image.clone());
    }
    let all = View::temporary(image.dtype, &dims);
    let inside = all.narrowed(2, down.before, image.dims[2]);
    convert(image, &inside.narrowed(3, across.before, image.dims[3])).map(|()| all)
}

/// What each tap of the kernel sees for these rows of the output, as a contiguous
/// `[channels, kernel height, kernel width, rows, width]`.
fn windows(padded: &View, [down, across]: [Axis; 2], rows: std::ops::Range<usize>) -> Result<View> {
    let [channel, row, column] = [1, 2, 3].map(|axis| padded.strides[axis]);
    let dims = [
        padded.dims[1],
        down.taps,
        across.taps,
        rows.len(),
        across.steps,
    ];
    let strides = [
        channel,
        row * down.dilation,
        column * across.dilation,
        row * down.stride,
        column * across.stride,
    ];
    dense(&padded.part(rows.start * strides[3], &dims, &strides))
}

/// ops-nn's `aclnn_batch_norm.cpp`. Inference leaves the two saved statistics unwritten.
#[allow(clippy::too_many_arguments)]
fn batch_norm(
    plan: &mut Plan,
    input: In,
    weight: Option<In>,
    bias: Option<In>,
    mean: Option<In>,
    variance: Option<In>,
    training: bool,
    _momentum: f64,
    eps: f64,
    out: Out,
    _saved_mean: Option<Out>,
    _saved_variance: Option<Out>,
) -> Result<Kernel> {
    plan.check_has_kernel()?;
    ensure!(!training, "batch norm for training is not simulated");
    if input.count() == 0 {
        return no_kernel();
    }
    plan.check(&input, Dtypes::CORE_FLOATS)?;
    plan.check(&out, Dtypes::CORE_FLOATS)?;
    input.check_rank(2..=8)?;
    out.check_shape(&input.dims)?;
    out.check_format_of(&input, ACLNN_ERR_PARAM_INVALID)?;
    ensure!(
        input.dims.len() != 5 || input.format == ACL_FORMAT_NCDHW,
        "an input of rank 5 must have format NCDHW"
    );
    ensure!(
        input.format != ACL_FORMAT_NHWC,
        "batch norm in format NHWC is not simulated"
    );
    let vectors = [(mean, 0.0), (variance, 1.0), (weight, 1.0), (bias, 0.0)];
    for vector in vectors.iter().flat_map(|(given, _)| given) {
        plan.check(vector, Dtypes::CORE_FLOATS)?;
        vector.check_shape(&input.dims[1..2])?;
    }
    kernel(move |memory| {
        let constant = |value| Source::Constant(Scalar::float(value), ACL_FLOAT);
        let along_channels =
            |view: &View| (2..input.dims.len()).fold(view.clone(), |view, _| view.with_axis(1));
        let mut sources = vec![Source::View(memory.view(&input).clone()), constant(eps)];
        sources.extend(vectors.iter().map(|(given, default)| match given {
            Some(given) => Source::View(along_channels(memory.view(given))),
            None => constant(*default),
        }));
        floats!(
            |x, eps, mean, variance, scale, shift| (x - mean) / (variance + eps).sqrt() * scale
                + shift
        )
        .run(ACL_FLOAT, &sources, memory.view(&out))
    })
}
