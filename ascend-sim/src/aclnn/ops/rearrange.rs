//! Operators that put elements in another order, or repeat them. They keep the bits.

use super::places::take_flat;
use super::prelude::*;
use super::subscript::COMPLEX;

kernels! {
    aclnnFlip = flip;
    aclnnRoll = roll;
    aclnnRepeat = repeat;
    aclnnRepeatInterleave = |plan: &mut Plan, input, repeats, size, out| {
        interleave(plan, input, Repeats::Each(repeats), None, size, out)
    };
    aclnnRepeatInterleaveWithDim = |plan: &mut Plan, input, repeats, dim, size, out| {
        interleave(plan, input, Repeats::Each(repeats), Some(dim), size, out)
    };
    aclnnRepeatInterleaveInt = |plan: &mut Plan, input, repeats, size, out| {
        interleave(plan, input, Repeats::All(repeats), None, size, out)
    };
    aclnnRepeatInterleaveIntWithDim = |plan: &mut Plan, input, repeats, dim, size, out| {
        interleave(plan, input, Repeats::All(repeats), Some(dim), size, out)
    };
    aclnnRepeatInterleaveTensor = repeat_places;
    aclnnStack = stack;
    aclnnPermute = permute;
    aclnnSlice = slice;
}

/// The checks of an operator whose `out` is made of elements of `input`.
pub(super) fn check_moved(plan: &mut Plan, input: &In, out: &Out, dtypes: Dtypes) -> Result {
    plan.check(input, dtypes)?;
    plan.computes_in(input.dtype);
    plan.never_saturate();
    out.check_dtype(input.dtype)
}

/// Fills `out` from `source`, which has the same rank. Along each of the first `moved` axes, `place`
/// gives the source's coordinate from the axis and `out`'s coordinate. The other axes are the same.
pub(super) fn rearrange(
    source: &View,
    moved: usize,
    out: &View,
    place: &(dyn Fn(usize, usize) -> usize + Sync),
) -> Result {
    take(source, out.dims.len() - moved, out, &|first, starts, _| {
        for (mut line, start) in (first..).zip(starts) {
            *start = 0;
            for axis in (0..moved).rev() {
                *start += place(axis, line % out.dims[axis]) * source.strides[axis];
                line /= out.dims[axis];
            }
        }
        Ok(())
    })
}

/// ops-nn's `aclnn_flip.cpp`.
fn flip(plan: &mut Plan, input: In, dims: Vec<i64>, out: Out) -> Result<Kernel> {
    check_moved(plan, &input, &out, Dtypes::COMMON.or(COMPLEX))?;
    out.check_shape(&input.dims)?;
    let mut axes = input.axes(&dims)?;
    axes.retain(|axis| !dims.is_empty() && *axis < input.dims.len());
    let moved = axes.iter().max().map_or(0, |last| last + 1);
    kernel(move |memory| {
        let place = |axis: usize, at: usize| match axes.contains(&axis) {
            true => input.dims[axis] - 1 - at,
            false => at,
        };
        rearrange(memory.view(&input), moved, memory.view(&out), &place)
    })
}

/// ops-math's `aclnn_roll.cpp`. With no dims, the elements roll as one line.
fn roll(plan: &mut Plan, input: In, shifts: Vec<i64>, dims: Vec<i64>, out: Out) -> Result<Kernel> {
    let dtypes = Dtypes::COMMON.without(&[ACL_DOUBLE, ACL_INT16]);
    check_moved(plan, &input, &out, dtypes.and(&[ACL_UINT32]))?;
    out.check_shape(&input.dims)?;
    ensure!(
        shifts.len() == dims.len().max(1),
        "there are {} shifts for {} dims",
        shifts.len(),
        dims.len()
    );
    if input.count() == 0 {
        return no_kernel();
    }
    // How far ahead of each place its value lies.
    let ahead = |shift: i64, len: usize| (-i128::from(shift)).rem_euclid(len as i128) as usize;
    if dims.is_empty() {
        let (count, ahead) = (input.count(), ahead(shifts[0], input.count()));
        return kernel(move |memory| {
            take_flat(memory.view(&input), memory.view(&out), &|at| {
                (at + ahead) % count
            })
        });
    }
    input.check_rank(1..=8)?;
    let (mut totals, mut moved) = (Dims::from_elem(0, input.dims.len()), 0usize);
    for (shift, dim) in shifts.iter().zip(&dims) {
        let axis = input.axis(*dim)?;
        totals[axis] = (totals[axis] + ahead(*shift, input.dims[axis])) % input.dims[axis];
        moved = moved.max(axis + 1);
    }
    kernel(move |memory| {
        let place = |axis: usize, at: usize| (at + totals[axis]) % input.dims[axis];
        rearrange(memory.view(&input), moved, memory.view(&out), &place)
    })
}

fn check_count(name: &str, count: i64) -> Result<usize> {
    ensure!(count >= 0, "{name} is {count}, which is negative");
    Ok(count as usize)
}

/// ops-math's `aclnn_repeat.cpp`.
fn repeat(plan: &mut Plan, input: In, repeats: Vec<i64>, out: Out) -> Result<Kernel> {
    let dtypes = Dtypes::ALL.or(COMPLEX).without(&[ACL_UINT16]);
    check_moved(plan, &input, &out, dtypes)?;
    ensure!(
        (input.dims.len()..=8).contains(&repeats.len()),
        "there are {} repeats for shape {:?}",
        repeats.len(),
        input.dims
    );
    let mut lens = Dims::from_elem(1, repeats.len() - input.dims.len());
    lens.extend_from_slice(&input.dims);
    let mut shape = lens.clone();
    for (len, repeats) in shape.iter_mut().zip(&repeats) {
        *len = len.saturating_mul(check_count("a repeat", *repeats)?);
    }
    if shape.contains(&0) || out.count() == 0 {
        return no_kernel();
    }
    out.check_shape(&shape)?;
    let last = repeats.iter().rposition(|repeats| *repeats > 1);
    kernel(move |memory| {
        let (input, moved) = (memory.view(&input), last.map_or(0, |last| last + 1));
        let place = |axis: usize, at: usize| at % lens[axis];
        rearrange(&input.stretched(&lens), moved, memory.view(&out), &place)
    })
}

#[allow(clippy::large_enum_variant)]
enum Repeats {
    All(i64),
    /// One count for each place, or one for all.
    Each(In),
}

/// For each of the `size` places of a result, which of `len` places it repeats.
fn repeated_places(repeats: &View, len: usize, size: usize) -> Result<Vec<usize>> {
    let counts = repeats.load::<i64>();
    let counts = || counts.iter().copied().cycle().take(len);
    if let Some(count) = counts().find(|count| *count < 0) {
        let message = format!("a repeat is {count}, which is negative");
        return Err(Error::finding(FindingKind::Index, message));
    }
    let total: i128 = counts().map(i128::from).sum();
    if total != size as i128 {
        let message = format!("the repeats add up to {total}, but outputSize is {size}");
        return Err(Error::finding(FindingKind::OutOfBounds, message));
    }
    let (mut places, mut done) = (zeroed::<usize>(size), 0usize);
    for (place, count) in counts().enumerate() {
        places[done..][..count as usize].fill(place);
        done += count as usize;
    }
    Ok(places)
}

/// ops-nn's `aclnn_repeat_interleave.cpp`. With no dim, the elements count as one line.
fn interleave(
    plan: &mut Plan,
    input: In,
    repeats: Repeats,
    dim: Option<i64>,
    size: i64,
    out: Out,
) -> Result<Kernel> {
    check_moved(plan, &input, &out, Dtypes::COMMON.without(&[ACL_DOUBLE]))?;
    input.check_rank(dim.is_some().into()..=8)?;
    let axis = dim.map(|dim| input.axis(dim)).transpose()?;
    let len = axis.map_or(input.count(), |axis| input.dims[axis]);
    let mut size = check_count("outputSize", size)?;
    match &repeats {
        Repeats::All(count) => size = len.saturating_mul(check_count("repeats", *count)?),
        Repeats::Each(counts) => {
            counts.check_dtype(ACL_INT64)?;
            if counts.count() != 1 {
                counts.check_shape(&[len])?;
            }
            counts.check_rank(0..=1)?;
        }
    }
    if input.count() == 0 || size == 0 {
        return no_kernel();
    }
    match axis {
        Some(axis) => {
            out.check_shape(&[&input.dims[..axis], &[size], &input.dims[axis + 1..]].concat())?
        }
        None => out.check_shape(&[size])?,
    }
    kernel(move |memory| {
        let places = match &repeats {
            Repeats::All(_) => None,
            Repeats::Each(counts) => Some(repeated_places(memory.view(counts), len, size)?),
        };
        let place = |at: usize| {
            places
                .as_ref()
                .map_or_else(|| at / (size / len), |all| all[at])
        };
        let (input, out) = (memory.view(&input), memory.view(&out));
        match axis {
            None => take_flat(input, out, &place),
            Some(axis) => rearrange(input, axis + 1, out, &|other, at| match other == axis {
                true => place(at),
                false => at,
            }),
        }
    })
}

/// Repeats each place's own number (the same file).
fn repeat_places(plan: &mut Plan, repeats: In, size: i64, out: Out) -> Result<Kernel> {
    check_moved(plan, &repeats, &out, Dtypes::INDICES)?;
    repeats.check_rank(0..=1)?;
    if repeats.count() == 0 || out.count() == 0 {
        return no_kernel();
    }
    out.check_shape(&[check_count("outputSize", size)?])?;
    kernel(move |memory| {
        let places = repeated_places(memory.view(&repeats), repeats.count(), out.count())?;
        memory
            .view(&out)
            .store::<i64>(bytemuck::cast_slice(&places))
    })
}

/// ops-math's `aclnn_stack.cpp`.
fn stack(plan: &mut Plan, members: Vec<In>, dim: i64, out: Out) -> Result<Kernel> {
    ensure!(!members.is_empty(), "there is no tensor to stack");
    let (mut shape, mut dtype) = (members[0].dims.clone(), members[0].dtype);
    for member in &members {
        plan.check(member, Dtypes::ALL.or(COMPLEX))?;
        member.check_shape(&shape)?;
        dtype = promote(dtype, member.dtype)?;
    }
    plan.check_result(&out, Dtypes::ALL.or(COMPLEX), dtype)?;
    out.check_rank(shape.len() + 1..=shape.len() + 1)?;
    let axis = out.axis(dim)?;
    shape.insert(axis, members.len());
    out.check_shape(&shape)?;
    plan.never_saturate();
    plan.computes_in(dtype);
    plan.casts(dtype, out.dtype);
    kernel(move |memory| {
        let out = memory.view(&out).through(dtype);
        members.iter().enumerate().try_for_each(|(at, member)| {
            convert(
                &memory.view(member).with_axis(axis),
                &out.narrowed(axis, at, 1),
            )
        })
    })
}

/// ops-math's `aclnn_permute.cpp`.
fn permute(plan: &mut Plan, input: In, dims: Vec<i64>, out: Out) -> Result<Kernel> {
    check_moved(plan, &input, &out, Dtypes::ALL.or(COMPLEX))?;
    ensure!(
        dims.len() == input.dims.len(),
        "{dims:?} is not an order of the axes of shape {:?}",
        input.dims
    );
    let order = input.axes(&dims)?;
    out.check_shape(&order.iter().map(|axis| input.dims[*axis]).collect::<Dims>())?;
    kernel(move |memory| convert(&memory.view(&input).permuted(&order), memory.view(&out)))
}

/// ops-math's `aclnn_slice.cpp`. The ends are as in Python.
fn slice(
    plan: &mut Plan,
    input: In,
    dim: i64,
    start: i64,
    end: i64,
    step: i64,
    out: Out,
) -> Result<Kernel> {
    let dtypes = Dtypes::COMMON.without(&[ACL_DOUBLE, ACL_INT16]);
    check_moved(plan, &input, &out, dtypes)?;
    input.check_rank(1..=8)?;
    ensure!(step > 0, "step is {step}, which is not positive");
    let (axis, step) = (input.axis(dim)?, step as usize);
    let len = input.dims[axis] as i64;
    let [start, end] = [start, end].map(|at| if at < 0 { at + len } else { at }.clamp(0, len));
    let (mut shape, mut strides) = (input.dims.clone(), input.strides.clone());
    shape[axis] = ((end - start).max(0) as usize).div_ceil(step);
    out.check_shape(&shape)?;
    if shape[axis] > 1 {
        strides[axis] = strides[axis].saturating_mul(step);
    }
    kernel(move |memory| {
        let first = start as usize * input.strides[axis];
        convert(
            &memory.view(&input).part(first, &shape, &strides),
            memory.view(&out),
        )
    })
}
