//! Pooling and upsampling of images.
//!
//! Each of these treats the height and the width alike and apart. So the composed route gathers a few
//! neighbours for each new position along one axis, combines them, and does the same along the other.

use std::ops::Range;

use ascend_rt::DType::{F16, F32, I8, I32, U8};

use super::convolution::check_setting;
use super::movement::convert;
use super::output::{Output, dense};
use super::route::fuses;
use crate::chip::Chip;
use crate::dtypes::{CORE_FLOATS, FLOATS};
use crate::error::require;
use crate::launch::{Out, aclnn, check_apart};
use crate::{Result, Tensor};

methods! {
    /// The largest element of each window of `[batch, channels, height, width]`. It has two
    /// [routes](crate::Route).
    ///
    /// Huawei does not define the result for a window that holds NaN or minus infinity.
    #[doc = example!(x = [1f32, 2., 3., 4.] [1, 1, 2, 2]; x.max_pool2d(Pool::new([1, 2]))? => f32 [2., 4.])]
    max_pool2d, max_pool2d_into(pool: Pool) -> out, CORE_FLOATS => max_pool(pool);
    /// The mean of each window of `[batch, channels, height, width]`. With `count_padding`, which is
    /// PyTorch's default, the padding counts as zeros. It has two [routes](crate::Route).
    #[doc = example!(
        x = [1f32, 2., 3., 4.] [1, 1, 2, 2];
        x.avg_pool2d(Pool::new([1, 2]), true)? => f32 [1.5, 3.5]
    )]
    avg_pool2d, avg_pool2d_into(pool: Pool, count_padding: bool) -> out, CORE_FLOATS => avg_pool(pool, count_padding);
    /// The means of windows of `[batch, channels, height, width]` that are chosen to give this height
    /// and width. It has two [routes](crate::Route).
    #[doc = example!(x = [1f32, 2., 3., 4.] [1, 1, 2, 2]; x.adaptive_avg_pool2d([1, 1])? => f32 [2.5])]
    adaptive_avg_pool2d, adaptive_avg_pool2d_into(size: [usize; 2]) -> out, CORE_FLOATS => adaptive_avg_pool(size);
    /// `[batch, channels, height, width]` at another height and width, by repeating or dropping
    /// elements. It has two [routes](crate::Route).
    #[doc = example!(
        x = [1f32, 2., 3., 4.] [1, 1, 2, 2];
        x.upsample_nearest2d([1, 4])? => f32 [1., 1., 2., 2.]
    )]
    #[doc(alias = "interpolate")]
    upsample_nearest2d, upsample_nearest2d_into(size: [usize; 2]) -> out, FLOATS.and(&[U8]) => nearest(size);
    /// `[batch, channels, height, width]` at another height and width, by linear interpolation. With
    /// `align_corners`, the corner elements stay as they are. It has two [routes](crate::Route).
    #[doc = example!(
        x = [1f32, 2., 3., 4.] [1, 1, 2, 2];
        x.upsample_bilinear2d([1, 3], true)? => f32 [1., 1.5, 2.]
    )]
    upsample_bilinear2d, upsample_bilinear2d_into(size: [usize; 2], align_corners: bool) -> out, CORE_FLOATS => bilinear(size, align_corners);
}

/// The longest side of a result (`aclnnUpsampleNearest2d.md`). It also bounds the host's tables.
const MAX_SIDE: usize = 1 << 20;

/// The windows of a pooling, along the height and the width.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pool {
    /// The size of a window.
    pub kernel: [usize; 2],
    /// How far apart the windows start.
    pub stride: [usize; 2],
    /// How far a window may reach past each edge: at most half its size.
    pub padding: [usize; 2],
    /// Whether a last window that reaches past the padding is kept.
    pub ceil_mode: bool,
}

impl Pool {
    /// Windows of this size side by side, with no padding.
    pub const fn new(kernel: [usize; 2]) -> Self {
        Self {
            kernel,
            stride: kernel,
            padding: [0; 2],
            ceil_mode: false,
        }
    }

    /// The number of windows along the height and the width.
    fn size(&self, x: &Tensor) -> Result<[usize; 2]> {
        check_setting("kernel", &self.kernel, 1)?;
        check_setting("stride", &self.stride, 1)?;
        let mut size = sides(x)?;
        for (axis, len) in size.iter_mut().enumerate() {
            let (kernel, stride, padding) =
                (self.kernel[axis], self.stride[axis], self.padding[axis]);
            require!(
                padding <= kernel / 2,
                Argument,
                "the padding is more than half of the kernel"
            );
            let room = *len + 2 * padding + if self.ceil_mode { stride - 1 } else { 0 };
            require!(
                kernel <= room,
                Shape,
                "the kernel is larger than the padded input"
            );
            let count = (room - kernel) / stride + 1;
            // The last window must start before the image ends.
            *len = count - usize::from((count - 1) * stride >= *len + padding);
        }
        Ok(size)
    }

    /// The positions of one window among `len`, and its length with the padding.
    fn window(&self, axis: usize, at: usize, len: usize) -> (Range<usize>, usize) {
        let (start, padding) = (at * self.stride[axis], self.padding[axis]);
        let end = (start + self.kernel[axis]).min(len + 2 * padding);
        (
            start.saturating_sub(padding)..len.min(end - padding),
            end - start,
        )
    }

    fn lists(&self) -> [&[i64]; 3] {
        [&self.kernel, &self.stride, &self.padding].map(as_list)
    }
}

fn as_list(pair: &[usize; 2]) -> &[i64] {
    bytemuck::cast_slice(pair)
}

fn sides(x: &Tensor) -> Result<[usize; 2]> {
    require!(
        x.rank() == 4 && !x.shape()[1..].contains(&0) && x.shape()[2].max(x.shape()[3]) <= MAX_SIDE,
        Shape,
        "it needs 4 dimensions, of which only the first may be empty, and sides of at most {MAX_SIDE}"
    );
    Ok([x.shape()[2], x.shape()[3]])
}

fn output<'a>(x: &Tensor, size: [usize; 2], out: &'a Output) -> Result<&'a Tensor> {
    sides(x)?;
    require!(
        size.iter().all(|side| (1..=MAX_SIDE).contains(side)),
        Shape,
        "the new height and width must be from 1 to {MAX_SIDE}"
    );
    let out = out.get(&x.queue, x.dtype(), &[&x.shape()[..2], &size].concat())?;
    check_apart(&x.queue, &[x], &[out]).map(|()| out)
}

/// Whether the chip has kernels for images of this dtype. The older chips round f32 to f16 in some,
/// and refuse it in others.
fn suits_kernel(x: &Tensor) -> bool {
    let chip = Chip::of(x.device());
    chip.fused.resamples_images && (x.dtype() == F16 || !chip.multiplies_f32_as_f16)
}

fn max_pool(x: &Tensor, pool: Pool, out: &Output) -> Result<()> {
    let size = pool.size(x)?;
    let (out, chip) = (output(x, size, out)?, Chip::of(x.device()));
    let operator = match chip.fused.pools_with_mask {
        true => &aclnn::MaxPool2dWithMask,
        false => &aclnn::MaxPool2dWithIndices,
    };
    // With `ceil_mode`, the 310P refuses some strides (`aclnnMaxPool2dWithMask.md`).
    if !fuses(
        operator,
        suits_kernel(x) && !(pool.ceil_mode && chip.lacks_bf16),
    )? {
        return resample(x, Combine::Largest, out, &|axis, at, len| {
            pool.window(axis, at, len)
                .0
                .map(|place| (place, 1.0))
                .collect()
        });
    }
    // CANN always writes where each maximum was, for the gradient.
    let mask = [
        pool.kernel[0] * pool.kernel[1],
        ((size[0] * size[1]).div_ceil(16) + 1) * 32,
    ];
    let places = match chip.fused.pools_with_mask {
        true => x.queue.scratch(I8, &[&x.shape()[..2], &mask].concat())?,
        false => x.queue.scratch(I32, out.shape())?,
    };
    let ([kernel, stride, padding], dilation) = (pool.lists(), as_list(&[1; 2]));
    dense(&x.queue, out, |out| {
        let arguments = (
            x,
            kernel,
            stride,
            padding,
            dilation,
            pool.ceil_mode,
            Out(out),
            Out(&*places),
        );
        operator.run(&x.queue, arguments)
    })
}

fn avg_pool(x: &Tensor, pool: Pool, count_padding: bool, out: &Output) -> Result<()> {
    let out = output(x, pool.size(x)?, out)?;
    if !fuses(&aclnn::AvgPool2d, suits_kernel(x))? {
        return resample(x, Combine::Sum, out, &|axis, at, len| {
            let (window, padded) = pool.window(axis, at, len);
            let count = if count_padding { padded } else { window.len() };
            window.map(|place| (place, 1.0 / count as f32)).collect()
        });
    }
    let ([kernel, stride, padding], no_divisor, exact) = (pool.lists(), 0i64, 0i8);
    let arguments = (
        x,
        kernel,
        stride,
        padding,
        pool.ceil_mode,
        count_padding,
        no_divisor,
        exact,
        Out(out),
    );
    aclnn::AvgPool2d.run(&x.queue, arguments)
}

fn adaptive_avg_pool(x: &Tensor, size: [usize; 2], out: &Output) -> Result<()> {
    let out = output(x, size, out)?;
    if fuses(&aclnn::AdaptiveAvgPool2d, suits_kernel(x))? {
        return aclnn::AdaptiveAvgPool2d.run(&x.queue, (x, as_list(&size), Out(out)));
    }
    resample(x, Combine::Sum, out, &|axis, at, len| {
        let window = at * len / size[axis]..((at + 1) * len).div_ceil(size[axis]);
        let share = 1.0 / window.len() as f32;
        window.map(|place| (place, share)).collect()
    })
}

fn nearest(x: &Tensor, size: [usize; 2], out: &Output) -> Result<()> {
    let out = output(x, size, out)?;
    let suits = suits_kernel(x) && x.shape().iter().all(|len| *len <= MAX_SIDE);
    if fuses(&aclnn::UpsampleNearest2d, suits)? {
        return aclnn::UpsampleNearest2d.run(&x.queue, (x, as_list(&size), Out(out)));
    }
    resample(x, Combine::First, out, &|axis, at, len| {
        // In f32, as PyTorch and CANN do.
        let place = at as f32 * (len as f32 / size[axis] as f32);
        vec![((place as usize).min(len - 1), 1.0)]
    })
}

fn bilinear(x: &Tensor, size: [usize; 2], align_corners: bool, out: &Output) -> Result<()> {
    let out = output(x, size, out)?;
    if fuses(
        &aclnn::UpsampleBilinear2d,
        Chip::of(x.device()).fused.resamples_images,
    )? {
        let no_scale = 0.0;
        let arguments = (
            x,
            as_list(&size),
            align_corners,
            no_scale,
            no_scale,
            Out(out),
        );
        return aclnn::UpsampleBilinear2d.run(&x.queue, arguments);
    }
    resample(x, Combine::Sum, out, &|axis, at, len| {
        let (old, new, at) = (len as f64, size[axis] as f64, at as f64);
        let place = match align_corners {
            true => at * (old - 1.0) / (new - 1.0).max(1.0),
            false => ((at + 0.5) * old / new - 0.5).max(0.0),
        };
        let (first, share) = (place as usize, place.fract() as f32);
        vec![(first, 1.0 - share), ((first + 1).min(len - 1), share)]
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Combine {
    First,
    Largest,
    /// Each neighbour times its weight.
    Sum,
}

/// Gives the neighbours of a new position and their weights, from the axis (0 for the height), the
/// position, and the old length.
type Neighbours<'a> = dyn Fn(usize, usize, usize) -> Vec<(usize, f32)> + 'a;

/// The most neighbours along one axis, of all new positions together.
const MAX_NEIGHBOURS: usize = 1 << 26;

fn resample(x: &Tensor, combine: Combine, out: &Tensor, neighbours: &Neighbours) -> Result<()> {
    let mut image = match combine == Combine::Sum {
        true => x.cast(F32)?,
        false => x.clone(),
    };
    for axis in 0..2 {
        let (old, new) = (x.shape()[2 + axis], out.shape()[2 + axis]);
        let (mut lists, mut most) = (Vec::new(), 0);
        for at in 0..new {
            lists.push(neighbours(axis, at, old));
            most = most.max(lists[at].len());
            require!(
                most * new <= MAX_NEIGHBOURS,
                Argument,
                "the windows along one side hold over {MAX_NEIGHBOURS} elements"
            );
        }
        let (mut places, mut weights) = (Vec::new(), Vec::new());
        for mut list in lists {
            // The last neighbour is repeated and shares its weight. A weight of 0 would turn an
            // infinity into NaN.
            let (place, weight) = list.pop().expect("no window is empty");
            list.resize(most, (place, weight / (most - list.len()) as f32));
            places.extend(list.iter().map(|(place, _)| *place as i32));
            weights.extend(list.iter().map(|(_, weight)| weight));
        }
        let mut shape = image.shape().to_vec();
        shape.splice(2 + axis..3 + axis, [new, most]);
        let places = Tensor::from_slice(x.stream(), &places, [new * most])?;
        let (dim, among) = (2 + axis as isize, 3 + axis as isize);
        let gathered = image.index_select(dim, &places)?.view(shape)?;
        image = match combine {
            Combine::First => gathered.squeeze(among)?,
            Combine::Largest => gathered.amax(among, false)?,
            Combine::Sum => {
                let weights =
                    Tensor::from_slice::<f32>(x.stream(), &weights, &[new, most, 1][..3 - axis])?;
                gathered.mul_into(&weights, &gathered)?;
                gathered.sum(among, false)?
            }
        };
    }
    convert(&x.queue, &image, out)
}
