//! Convolution, and batch norm for inference.

use smallvec::SmallVec;

use super::movement::convert;
use super::output::{Output, dense};
use super::route::fuses;
use crate::chip::Chip;
use crate::dtypes::CORE_FLOATS;
use crate::error::require;
use crate::launch::{Out, aclnn, check_apart};
use crate::tensor::layout::Shape;
use crate::{DType, Precision, Result, Tensor};

methods! {
    /// Convolves `[batch, channels, length]` with a weight of `[filters, channels / groups, taps]`.
    /// See [`conv2d`](Self::conv2d).
    #[doc = example!(
        x = [1f32, 2., 4.] [1, 1, 3], weight = [-1f32, 1.] [1, 1, 2];
        x.conv1d(&weight, None, Conv::default())? => f32 [1., 2.]
    )]
    conv1d, conv1d_into(weight: &Tensor, bias: Option<&Tensor>, conv: Conv<1>) -> out, CORE_FLOATS => convolve(weight, bias, conv.any_rank());
    /// Convolves `[batch, channels, height, width]` with a weight of `[filters, channels / groups,
    /// height, width]`, and adds a bias of `[filters]`. All have one dtype. It has two [routes](crate::Route).
    #[doc = example!(
        x = [0f32; 3 * 8 * 8] [1, 3, 8, 8], weight = [0f32; 5 * 3 * 9] [5, 3, 3, 3];
        x.conv2d(&weight, None, Conv { stride: [2, 2], ..Conv::default() })? => shape [1, 5, 3, 3]
    )]
    conv2d, conv2d_into(weight: &Tensor, bias: Option<&Tensor>, conv: Conv<2>) -> out, CORE_FLOATS => convolve(weight, bias, conv.any_rank());
    /// `(x - mean) / sqrt(variance + eps) * scale + shift`, as a batch norm computes it in inference.
    /// It has two [routes](crate::Route).
    ///
    /// `mean`, `variance`, `scale` and `shift` are vectors along dimension 1, of this tensor's dtype or
    /// f32.
    #[doc = example!(
        x = [3f32, 7.] [2, 1], mean = [1f32] [1], variance = [4f32] [1];
        x.batch_norm(&mean, &variance, None, None, 0.0)? => f32 [1., 3.]
    )]
    batch_norm, batch_norm_into(mean: &Tensor, variance: &Tensor, scale: Option<&Tensor>, shift: Option<&Tensor>, eps: f64) -> out, CORE_FLOATS => batch_norm([mean, variance], [scale, shift], eps);
}

/// The settings of a convolution along `N` dimensions. The defaults are PyTorch's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Conv<const N: usize> {
    /// How far the kernel moves for each element of the output.
    pub stride: [usize; N],
    /// How many zeros go before and after the input.
    pub padding: [usize; N],
    /// How far apart the kernel's taps are.
    pub dilation: [usize; N],
    /// Into how many independent parts the channels and the filters are split.
    pub groups: usize,
    /// How f32 is multiplied.
    pub precision: Precision,
}

impl<const N: usize> Default for Conv<N> {
    fn default() -> Self {
        Self {
            stride: [1; N],
            padding: [0; N],
            dilation: [1; N],
            groups: 1,
            precision: Precision::Exact,
        }
    }
}

/// A [`Conv`] whose rank is known only at run time, so that the code is compiled once.
struct Settings<'a> {
    stride: &'a [usize],
    padding: &'a [usize],
    dilation: &'a [usize],
    groups: usize,
    precision: Precision,
}

impl<const N: usize> Conv<N> {
    fn any_rank(&self) -> Settings<'_> {
        Settings {
            stride: &self.stride,
            padding: &self.padding,
            dilation: &self.dilation,
            groups: self.groups,
            precision: self.precision,
        }
    }
}

/// Refuses a setting of a window that is below `least`, or does not fit CANN's i32.
pub(super) fn check_setting(name: &str, values: &[usize], least: usize) -> Result<()> {
    require!(
        (values.iter()).all(|value| (least..=i32::MAX as usize).contains(value)),
        Argument,
        "the {name} {values:?} is not from {least} to 2^31 - 1"
    );
    Ok(())
}

fn output_shape(x: &Tensor, weight: &Tensor, conv: &Settings) -> Result<Shape> {
    let rank = 2 + conv.stride.len();
    require!(
        x.rank() == rank && weight.rank() == rank,
        Shape,
        "the input and the weight need {rank} dimensions"
    );
    check_setting("stride", conv.stride, 1)?;
    check_setting("padding", conv.padding, 0)?;
    check_setting("dilation", conv.dilation, 1)?;
    check_setting("number of groups", &[conv.groups], 1)?;
    let (channels, filters, groups) = (x.shape()[1], weight.shape()[0], conv.groups);
    require!(
        weight.numel() > 0
            && filters.is_multiple_of(groups)
            && weight.shape()[1].checked_mul(groups) == Some(channels),
        Shape,
        "the weight is empty, or does not fit {channels} channels in {groups} groups"
    );
    let mut shape = Shape::from_slice(&[x.shape()[0], filters]);
    for axis in 0..rank - 2 {
        let (len, taps) = (x.shape()[2 + axis], weight.shape()[2 + axis]);
        let (padded, reach) = (
            len + 2 * conv.padding[axis],
            (taps - 1).saturating_mul(conv.dilation[axis]),
        );
        require!(
            len > 0 && reach < padded,
            Shape,
            "the input is empty, or with its padding still smaller than the kernel"
        );
        shape.push((padded - reach - 1) / conv.stride[axis] + 1);
    }
    Ok(shape)
}

/// The limits of `aclnnConvolution.md`.
fn suits_kernel(x: &Tensor, weight: &Tensor, out: &Tensor, conv: &Settings) -> bool {
    let within = |values: &[usize], most| values.iter().all(|value| *value <= most);
    let limits = &Chip::of(x.device()).fused;
    conv.stride.len() >= limits.least_convolution_rank
        && within(conv.stride, 63)
        && within(conv.padding, 255)
        && within(conv.dilation, 255)
        && conv.groups <= 65535
        && within(&weight.shape()[2..], 255)
        && within(&x.shape()[2..], limits.largest_image)
        && [x, weight, out]
            .iter()
            .all(|tensor| within(tensor.shape(), 1_000_000))
}

fn convolve(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    conv: Settings,
    out: &Output,
) -> Result<()> {
    let shape = output_shape(x, weight, &conv)?;
    if let Some(bias) = bias {
        require!(bias.dtype() == x.dtype(), DType, "the dtypes differ");
        require!(
            bias.shape() == [shape[1]],
            Shape,
            "the bias must have shape [{}]",
            shape[1]
        );
    }
    let (mode, out) = (
        conv.precision.mode(x, weight)?,
        out.get(&x.queue, x.dtype(), &shape)?,
    );
    let inputs: SmallVec<[_; 3]> = [x, weight].into_iter().chain(bias).collect();
    check_apart(&x.queue, &inputs, &[out])?;
    if !fuses(&aclnn::Convolution, suits_kernel(x, weight, out, &conv))? {
        return multiply_windows(x, weight, bias, &conv, mode, out);
    }
    let [stride, padding, dilation] =
        [conv.stride, conv.padding, conv.dilation].map(bytemuck::cast_slice::<_, i64>);
    let (transposed, no_padding) = (false, &[0i64; 2][..stride.len()]);
    dense(&x.queue, out, |out| {
        let arguments = (
            x,
            weight,
            bias,
            stride,
            padding,
            dilation,
            transposed,
            no_padding,
            conv.groups as i64,
            Out(out),
            mode,
        );
        aclnn::Convolution.run(&x.queue, arguments)
    })
}

/// Copies out what each tap sees, so that each group is one matrix product.
fn multiply_windows(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    conv: &Settings,
    mode: i8,
    out: &Tensor,
) -> Result<()> {
    let pads = conv
        .padding
        .iter()
        .rev()
        .flat_map(|pad| [pad.cast_signed(); 2]);
    let padded = x.pad(pads.collect::<Vec<_>>(), 0)?;
    let (batch, groups, filters) = (x.shape()[0], conv.groups, weight.shape()[0]);
    let (taps, places) = (&weight.shape()[2..], &out.shape()[2..]);
    let mut strides = Shape::from_slice(&padded.strides()[..2]);
    for (steps, lens) in [(conv.dilation, taps), (conv.stride, places)] {
        let axes = padded.strides()[2..].iter().zip(steps).zip(lens);
        strides.extend(axes.map(|((stride, step), len)| if *len > 1 { stride * step } else { 0 }));
    }
    let windows = padded.as_strided([&x.shape()[..2], taps, places].concat(), strides, 0)?;
    let (depth, places) = (weight.numel() / filters, places.iter().product());
    let columns = windows.reshape([batch, groups, depth, places])?;
    let rows = weight.reshape([groups, filters / groups, depth])?;
    // In f32, so that a 16-bit result is rounded once.
    let sums = x
        .queue
        .scratch(DType::F32, &[batch, groups, filters / groups, places])?;
    aclnn::Matmul.run(&x.queue, (&rows, &columns, Out(&*sums), mode))?;
    if let Some(bias) = bias {
        sums.add_into(&bias.reshape([groups, filters / groups, 1])?, &sums)?;
    }
    convert(&x.queue, &sums.view(out.shape())?, out)
}

fn batch_norm(
    x: &Tensor,
    [mean, variance]: [&Tensor; 2],
    [scale, shift]: [Option<&Tensor>; 2],
    eps: f64,
    out: &Output,
) -> Result<()> {
    require!(x.rank() >= 2, Shape, "it needs at least 2 dimensions");
    let inputs: SmallVec<[_; 5]> = [x, mean, variance]
        .into_iter()
        .chain(scale)
        .chain(shift)
        .collect();
    for vector in &inputs[1..] {
        require!(
            vector.shape() == [x.shape()[1]],
            Shape,
            "each vector must have shape [{}]",
            x.shape()[1]
        );
        require!(
            [x.dtype(), DType::F32].contains(&vector.dtype()),
            DType,
            "each vector must be {} or f32",
            x.dtype()
        );
    }
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    check_apart(&x.queue, &inputs, &[out])?;
    if fuses(
        &aclnn::BatchNorm,
        Chip::of(x.device()).fused.resamples_images,
    )? {
        let (training, momentum, unwanted) = (false, 0.1, None::<Out<&Tensor>>);
        let arguments = (
            x,
            scale,
            shift,
            Some(mean),
            Some(variance),
            training,
            momentum,
            eps,
            Out(out),
            unwanted,
            unwanted,
        );
        return aclnn::BatchNorm.run(&x.queue, arguments);
    }
    let mut shape = Shape::from_elem(1, x.rank() - 1);
    shape[0] = x.shape()[1];
    let wide = |vector: &Tensor| vector.to_stream(x.stream())?.cast(DType::F32)?.view(&shape);
    let values = x.cast(DType::F32)?;
    values.sub_into(&wide(mean)?, &values)?;
    values.div_into(&wide(variance)?.add(eps)?.sqrt()?, &values)?;
    if let Some(scale) = scale {
        values.mul_into(&wide(scale)?, &values)?;
    }
    if let Some(shift) = shift {
        values.add_into(&wide(shift)?, &values)?;
    }
    convert(&x.queue, &values, out)
}
