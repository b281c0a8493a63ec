//! Updates by an index along one axis. Where an index repeats, hardware keeps any one of the values
//! that replace an element; here it is the last.

use super::index::checked;
use super::movement::fill_with;
use super::places::*;
use super::prelude::*;
use super::subscript::COMPLEX;

kernels! {
    aclnnScatter = scatter::<In>;
    aclnnScatterValue = scatter::<Scalar>;
    aclnnInplaceScatter in_place_of aclnnScatter;
    aclnnInplaceScatterValue in_place_of aclnnScatterValue;
    aclnnScatterAdd = scatter_add;
    aclnnIndexAdd = index_add;
    aclnnIndexCopy = index_copy;
    aclnnInplaceIndexCopy in_place_of aclnnIndexCopy;
    aclnnIndexFillTensor = index_fill;
    aclnnInplaceIndexFillTensor in_place_of aclnnIndexFillTensor;
    aclnnEmbeddingDenseBackward = embedding_backward;
}

/// What a scatter writes.
enum Values {
    Tensor(Box<In>),
    Scalar(Scalar),
}

impl From<In> for Values {
    fn from(tensor: In) -> Self {
        Self::Tensor(tensor.into())
    }
}

impl From<Scalar> for Values {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

/// The checks of an operator whose `out` is `input` with some elements changed.
fn check_update(plan: &mut Plan, input: &In, out: &Out, dtypes: Dtypes) -> Result {
    plan.check(input, dtypes)?;
    out.check_dtype(input.dtype)?;
    plan.computes_in(input.dtype);
    plan.allow_in_place();
    out.check_shape(&input.dims)
}

/// `reduce` is 0 to replace, 1 to add and 2 to multiply (ops-nn's `aclnn_scatter.cpp`).
fn scatter<V: Into<Values>>(
    plan: &mut Plan,
    input: In,
    dim: i64,
    index: In,
    values: V,
    reduce: i64,
    out: Out,
) -> Result<Kernel> {
    let values = values.into();
    let dtypes = match (&values, reduce) {
        (Values::Tensor(_), 0) => Dtypes::COMMON.or(COMPLEX),
        _ => Dtypes::COMMON,
    };
    check_update(plan, &input, &out, dtypes)?;
    if let Values::Tensor(source) = &values {
        source.check_dtype(input.dtype)?;
    }
    ensure!(
        reduce != 5,
        "a scatter that takes the mean is not simulated"
    );
    let how = match reduce {
        1 => Update::Add,
        2 => Update::Multiply,
        3 => Update::Larger,
        4 => Update::Smaller,
        _ => Update::Replace,
    };
    plan.can_saturate &= how != Update::Replace;
    if index.count() == 0 {
        return kernel(move |memory| convert(memory.view(&input), memory.view(&out)));
    }
    plan.check(&index, Dtypes::INDICES)?;
    let axis = input.axis(dim)?;
    let rank = |tensor: &Tensor| tensor.dims.len().max(plan.chip.is_reg_base.into());
    let check_fits = |other: &Tensor, but: Option<usize>| {
        let fits = |at| Some(at) == but || index.len_of(at) <= other.len_of(at);
        ensure!(
            rank(&index) == rank(other) && (0..rank(other)).all(fits),
            "an index of shape {:?} does not fit {}, of shape {:?}",
            index.dims,
            other.name,
            other.dims
        );
        Ok(())
    };
    check_fits(&input, Some(axis))?;
    if let Values::Tensor(source) = &values {
        check_fits(source, None)?;
    }
    kernel(move |memory| {
        let values = match &values {
            Values::Tensor(source) if !source.dims.is_empty() && !index.dims.is_empty() => {
                memory.view(source).part(0, &index.dims, &source.strides)
            }
            Values::Tensor(source) => memory.view(source).part(0, &[], &[]),
            Values::Scalar(value) => constant(*value, out.dtype, &index.dims)?,
        };
        updated(memory.view(&input), memory.view(&out), how, &|out| {
            Places::along(out, axis, memory.view(&index))?.put(out, &values, how);
            Ok(())
        })
    })
}

/// `value` in every place of a shape, with the memory of one element.
pub(super) fn constant(value: Scalar, dtype: aclDataType, dims: &[usize]) -> Result<View> {
    let one = View::temporary(dtype, &[]);
    fill_with(&one, value)?;
    Ok(one.stretched(dims))
}

fn scatter_add(
    plan: &mut Plan,
    input: In,
    dim: i64,
    index: In,
    source: In,
    out: Out,
) -> Result<Kernel> {
    scatter(plan, input, dim, index, source, 1, out)
}

/// Checks that `source` has a slice along `dim` for each index, and gives the axis.
fn check_slices(plan: &Plan, input: &In, dim: i64, index: &In, source: &In) -> Result<usize> {
    plan.check(index, Dtypes::INDICES)?;
    index.check_rank(0..=1)?;
    source.check_dtype(input.dtype)?;
    let axis = input.axis(dim)?;
    let at_least_one_axis = |dims: &Dims| match dims.is_empty() {
        true => Dims::from_elem(1, 1),
        false => dims.clone(),
    };
    let mut shape = at_least_one_axis(&input.dims);
    shape[axis] = index.count();
    if at_least_one_axis(&source.dims) != shape {
        source.check_shape(&shape)?;
    }
    Ok(axis)
}

/// Updates the slices of `out` that `index` names, from those of `values`.
fn put_slices(out: &View, axis: usize, index: &View, values: &View, how: Update) -> Result {
    Places::select(out, &[(axis, index.clone())], Negative::Outside)?.put(out, values, how);
    Ok(())
}

/// ops-nn's `aclnn_index_add.cpp`. With nothing to add, it does not even copy `self` to `out`.
fn index_add(
    plan: &mut Plan,
    input: In,
    dim: i64,
    index: In,
    source: In,
    alpha: Scalar,
    out: Out,
) -> Result<Kernel> {
    check_update(plan, &input, &out, Dtypes::COMMON)?;
    let axis = check_slices(plan, &input, dim, &index, &source)?;
    if source.count() == 0 {
        return no_kernel();
    }
    kernel(move |memory| {
        updated(
            memory.view(&input),
            memory.view(&out),
            Update::Add,
            &|out| {
                let scaled = out.step(out.dtype, &source.dims);
                let factors = [
                    Source::View(memory.view(&source).clone()),
                    Source::Constant(alpha, out.dtype),
                ];
                super::arithmetic::times().run(out.dtype, &factors, &scaled)?;
                put_slices(out, axis, memory.view(&index), &scaled, Update::Add)
            },
        )
    })
}

/// ops-nn's `aclnn_index_copy.cpp`. With no index, it does not even copy `self` to `out`.
fn index_copy(
    plan: &mut Plan,
    input: In,
    dim: i64,
    index: In,
    source: In,
    out: Out,
) -> Result<Kernel> {
    check_update(plan, &input, &out, Dtypes::COMMON.or(COMPLEX))?;
    out.check_format_of(&input, ACLNN_ERR_PARAM_INVALID)?;
    let axis = check_slices(plan, &input, dim, &index, &source)?;
    if index.count() == 0 {
        return no_kernel();
    }
    plan.never_saturate();
    kernel(move |memory| {
        let (index, source, how) = (memory.view(&index), memory.view(&source), Update::Replace);
        updated(memory.view(&input), memory.view(&out), how, &|out| {
            put_slices(out, axis, index, source, how)
        })
    })
}

/// ops-nn's `aclnn_index_fill_tensor.cpp`. The indices are on the host, so phase 1 checks them.
fn index_fill(
    plan: &mut Plan,
    input: In,
    dim: i64,
    index: Vec<i64>,
    value: Scalar,
    out: Out,
) -> Result<Kernel> {
    let dtypes = Dtypes::CORE_FLOATS.or(Dtypes::INDICES).or(Dtypes::BOOL);
    check_update(plan, &input, &out, dtypes)?;
    plan.check_scalar("value", value, Dtypes::ALL)?;
    if input.count() == 0 {
        return no_kernel();
    }
    let axis = input.axis(dim)?;
    let place = |(at, index): (usize, &i64)| {
        checked(at, *index, input.len_of(axis), true)
            .map_err(|error| Error::invalid(error.to_string()))
    };
    let places: Vec<_> = index.iter().enumerate().map(place).collect::<Result<_>>()?;
    // Before the 950, the value passes through f32.
    let value = match plan.chip.is_reg_base {
        true => value,
        false => Scalar::float(value.cast(ACL_FLOAT)),
    };
    plan.never_saturate();
    kernel(move |memory| {
        let (input, out) = (memory.view(&input), memory.view(&out));
        updated(input, out, Update::Replace, &|out| {
            let out = out.with_axis(out.dims.len());
            let fill = |place: &usize| fill_with(&out.narrowed(axis, *place, 1), value);
            places.iter().try_for_each(fill)
        })
    })
}

/// ops-nn's `aclnn_embedding_dense_backward.cpp`.
fn embedding_backward(
    plan: &mut Plan,
    gradient: In,
    indices: In,
    rows: u64,
    padding: u64,
    divides_by_frequency: bool,
    out: Out,
) -> Result<Kernel> {
    plan.check(&gradient, Dtypes::CORE_FLOATS)?;
    plan.check(&indices, Dtypes::COMMON.without(&[ACL_BF16]))?;
    plan.check(&out, Dtypes::CORE_FLOATS)?;
    gradient.check_rank(1..=8)?;
    let width = gradient.len_of(gradient.dims.len() - 1);
    ensure!(
        indices.count().checked_mul(width) == Some(gradient.count()),
        "grad has shape {:?}, which is not a row for each index of shape {:?}",
        gradient.dims,
        indices.dims
    );
    out.check_shape(&[rows as usize, width])?;
    plan.demand_some_workspace(gradient.count());
    kernel(move |memory| {
        let places = places_in(memory.view(&indices), out.dims[0], Negative::Outside)?;
        let (mut sums, mut uses) = (zeroed::<f32>(out.count()), zeroed::<usize>(out.dims[0]));
        places.iter().for_each(|place| uses[*place] += 1);
        let values = memory.view(&gradient).load::<f32>();
        let lookups = places.iter().zip(values.chunks(width));
        for (place, row) in lookups.filter(|(place, _)| **place as u64 != padding) {
            let share = if divides_by_frequency {
                uses[*place]
            } else {
                1
            } as f32;
            for (sum, value) in sums[place * width..].iter_mut().zip(row) {
                *sum += value / share;
            }
        }
        memory.view(&out).store(&sums)
    })
}
