//! Padding. The pads are pairs, of which the first is for the last axis; a negative one cuts.

use super::movement::fill_with;
use super::prelude::*;
use super::rearrange::{check_moved, rearrange};
use super::subscript::COMPLEX;
use crate::aclnn::tensor::contiguous_strides;

kernels! {
    aclnnConstantPadNd = constant;
    aclnnReflectionPad1d = from_edges(Edge::Reflected, 1);
    aclnnReflectionPad2d = from_edges(Edge::Reflected, 2);
    aclnnReflectionPad3d = from_edges(Edge::Reflected, 3);
    aclnnReplicationPad1d = from_edges(Edge::Repeated, 1);
    aclnnReplicationPad2d = from_edges(Edge::Repeated, 2);
    aclnnReplicationPad3d = from_edges(Edge::Repeated, 3);
    aclnnReflectionPad1dBackward = to_edges(Edge::Reflected, 1);
    aclnnReflectionPad2dBackward = to_edges(Edge::Reflected, 2);
    aclnnReflectionPad3dBackward = to_edges(Edge::Reflected, 3);
    aclnnReplicationPad1dBackward = to_edges(Edge::Repeated, 1);
    aclnnReplicationPad2dBackward = to_edges(Edge::Repeated, 2);
    aclnnReplicationPad3dBackward = to_edges(Edge::Repeated, 3);
}

/// The pads before and after each axis, once `out` is known to have the padded shape.
fn pads_by_axis(input: &Tensor, pads: &[i64], out: &Tensor) -> Result<Vec<[i128; 2]>> {
    let (pairs, rest) = pads.as_chunks::<2>();
    ensure!(
        rest.is_empty() && pairs.len() <= input.dims.len(),
        "pads {pads:?} are not pairs for the last axes of shape {:?}",
        input.dims
    );
    let mut by_axis = vec![[0; 2]; input.dims.len() - pairs.len()];
    by_axis.extend(pairs.iter().rev().map(|pair| pair.map(i128::from)));
    let padded = |(len, [before, after]): (&usize, &[i128; 2])| *len as i128 + before + after;
    let shape: Vec<_> = input.dims.iter().zip(&by_axis).map(padded).collect();
    ensure!(
        out.dims.iter().map(|len| *len as i128).eq(shape.clone()),
        "{} has shape {:?}, not {shape:?}",
        out.name,
        out.dims
    );
    Ok(by_axis)
}

/// ops-math's `aclnn_constant_pad_nd.cpp`.
fn constant(plan: &mut Plan, input: In, pads: Vec<i64>, value: Scalar, out: Out) -> Result<Kernel> {
    check_moved(plan, &input, &out, Dtypes::ALL)?;
    if input.format != ACL_FORMAT_ND {
        out.check_format_of(&input, ACLNN_ERR_PARAM_INVALID)?;
    }
    let by_axis = pads_by_axis(&input, &pads, &out)?;
    let mut kept = Dims::new();
    for (len, [before, after]) in input.dims.iter().zip(&by_axis) {
        let left = *len as i128 + before.min(&0) + after.min(&0);
        ensure!(
            left >= 0,
            "pads {pads:?} cut more than shape {:?}",
            input.dims
        );
        kept.push(left as usize);
    }
    let grows = pads.iter().any(|pad| *pad > 0);
    ensure!(
        !grows || !out.dims[out.dims.len() - pads.len() / 2..].contains(&0),
        "pads {pads:?} both add elements and leave an axis empty"
    );
    kernel(move |memory| {
        let (mut from, mut to) = (memory.view(&input).clone(), memory.view(&out).clone());
        if grows {
            fill_with(&to, value)?;
        }
        if kept.contains(&0) {
            return Ok(());
        }
        for (axis, [before, _]) in by_axis.iter().enumerate() {
            from = from.narrowed(axis, (-before).max(0) as usize, kept[axis]);
            to = to.narrowed(axis, (*before).max(0) as usize, kept[axis]);
        }
        convert(&from, &to)
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Reflected,
    Repeated,
}

impl Edge {
    /// Checks the padding of the last `axes` axes, and gives the pads of each axis. Before those
    /// axes are the channels, and perhaps a batch, which alone may be empty.
    fn check(
        self,
        axes: usize,
        input: &Tensor,
        pads: &[i64],
        padded: &Tensor,
    ) -> Result<Vec<[i128; 2]>> {
        padded.check_format_of(input, ACLNN_ERR_PARAM_INVALID)?;
        input.check_rank(axes + 1..=axes + 2)?;
        ensure!(
            pads.len() == 2 * axes,
            "there are {} pads, not {}",
            pads.len(),
            2 * axes
        );
        let by_axis = pads_by_axis(input, pads, padded)?;
        ensure!(
            !input.dims[input.dims.len() - axes - 1..].contains(&0),
            "shape {:?} has an empty axis that is not the batch",
            input.dims
        );
        let is_inside =
            |(len, pads): (&usize, &[i128; 2])| pads.iter().all(|pad| *pad < (*len).max(1) as i128);
        ensure!(
            self == Self::Repeated || input.dims.iter().zip(&by_axis).all(is_inside),
            "pads {pads:?} are not all shorter than their axes in shape {:?}",
            input.dims
        );
        Ok(by_axis)
    }

    /// The place on an axis of length `len` that the padded axis repeats at `at`.
    fn source(self, at: usize, [before, _]: [i128; 2], len: usize) -> usize {
        let (at, last) = (at as i128 - before, len as i128 - 1);
        (match self {
            Self::Reflected => last - (last - at.abs()).abs(),
            Self::Repeated => at.clamp(0, last),
        }) as usize
    }
}

/// ops-math's `aclnn_reflection_pad1d.cpp`, `aclnn_replication_pad1d.cpp` and their like.
fn from_edges(edge: Edge, axes: usize) -> impl Fn(&mut Plan, In, Vec<i64>, Out) -> Result<Kernel> {
    move |plan, input, pads, out| {
        let dtypes = match edge {
            Edge::Reflected => Dtypes::COMMON,
            Edge::Repeated => Dtypes::NUMBERS.or(COMPLEX),
        };
        check_moved(plan, &input, &out, dtypes)?;
        let by_axis = edge.check(axes, &input, &pads, &out)?;
        kernel(move |memory| {
            let place = |axis: usize, at| edge.source(at, by_axis[axis], input.dims[axis]);
            rearrange(
                memory.view(&input),
                by_axis.len(),
                memory.view(&out),
                &place,
            )
        })
    }
}

/// The gradient of [`from_edges`] (ops-math's `pad1d_backward_common.h`, `aclnn_pad2d_backward.cpp`
/// and `aclnn_pad3d_backward.cpp`).
fn to_edges(
    edge: Edge,
    axes: usize,
) -> impl Fn(&mut Plan, In, In, Vec<i64>, Out) -> Result<Kernel> {
    move |plan, gradient, input, pads, out| {
        plan.check(&input, Dtypes::FLOATS)?;
        gradient
            .check_dtype(input.dtype)
            .and(out.check_dtype(input.dtype))?;
        out.check_shape(&input.dims)?;
        out.check_format_of(&input, ACLNN_ERR_PARAM_INVALID)?;
        let by_axis = edge.check(axes, &input, &pads, &gradient)?;
        if axes == 2 && input.dtype == ACL_BF16 {
            let longest = if pads[2..] == [0, 0] { i64::MAX } else { 7 };
            ensure!(
                pads.iter().all(|pad| (0..=longest).contains(pad)),
                "in bf16 the pads must be from 0 to 7, and they are {pads:?}"
            );
        }
        plan.computes_in(input.dtype);
        kernel(move |memory| {
            let (mut sums, steps) = (zeroed::<f64>(out.count()), contiguous_strides(&out.dims));
            for (mut at, value) in memory.view(&gradient).load::<f64>().iter().enumerate() {
                let mut offset = 0;
                for (axis, len) in gradient.dims.iter().enumerate().rev() {
                    offset += edge.source(at % len, by_axis[axis], out.dims[axis]) * steps[axis];
                    at /= len;
                }
                sums[offset] += value;
            }
            memory.view(&out).store(&sums)
        })
    }
}
