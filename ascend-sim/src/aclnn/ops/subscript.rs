//! Reading and writing `tensor[indices]`, where the indices are tensors of integers or masks.

use super::places::*;
use super::prelude::*;

kernels! {
    aclnnIndex = index;
    aclnnIndexPutImpl = index_put;
    aclnnGatherV2 = gather_v2;
    aclnnTake = take_elements;
    aclnnInplacePut = put_elements;
    aclnnNonzero = nonzero(Dtypes::COMMON, false);
    aclnnNonzeroV2 = nonzero(Dtypes::ALL, true);
    aclnnMaskedSelect = masked_select;
    aclnnInplaceMaskedScatter = masked_scatter;
}

pub(super) const COMPLEX: Dtypes = Dtypes::of(&[ACL_COMPLEX64, ACL_COMPLEX128]);
const MASKS: Dtypes = Dtypes::of(&[ACL_BOOL, ACL_UINT8]);

/// The indices of a subscript, each with its first axis.
struct Subscript(Vec<(usize, In)>);

impl Subscript {
    /// An empty tensor stands for a whole axis, and a mask for as many axes as it has (ops-nn's
    /// `aclnn_index.cpp` and `aclnn_index_put_impl.cpp`).
    fn plan(plan: &mut Plan, tensor: &Tensor, indices: Vec<In>) -> Result<Self> {
        plan.check(tensor, Dtypes::COMMON)?;
        plan.computes_in(tensor.dtype);
        let (mut given, mut axis) = (Vec::new(), 0usize);
        for index in indices {
            if index.count() == 0 {
                axis += 1;
                continue;
            }
            plan.check(&index, Dtypes::INDICES.or(Dtypes::BOOL))?;
            let mut axes = 1;
            if index.dtype == ACL_BOOL {
                let masked = tensor.dims.get(axis..).unwrap_or_default();
                ensure!(
                    !index.dims.is_empty() && masked.starts_with(&index.dims),
                    "a mask of shape {:?} does not fit shape {:?} from dim {axis}",
                    index.dims,
                    tensor.dims
                );
                axes = index.dims.len();
                plan.uses_ai_cpu();
            }
            given.push((axis, index));
            axis += axes;
        }
        Ok(Self(given))
    }

    /// The shape of the selection, unless a mask's values decide it.
    fn shape(&self, tensor: &Tensor) -> Result<Option<Dims>> {
        if self.0.iter().any(|(_, index)| index.dtype == ACL_BOOL) {
            return Ok(None);
        }
        let shapes = self.0.iter().map(|(axis, index)| (*axis, &index.dims[..]));
        Ok(Some(selected_shape(tensor, &shapes.collect::<Vec<_>>())?.0))
    }

    fn places(&self, memory: &Memory, tensor: &View) -> Result<Places> {
        let mut indices = Vec::new();
        for (axis, index) in &self.0 {
            let index = memory.view(index);
            if index.dtype != ACL_BOOL {
                indices.push((*axis, index.clone()));
                continue;
            }
            let (found, rank) = (true_places(index), index.dims.len());
            let all = View::temporary(ACL_INT64, &[found.len(), rank]);
            store_coordinates(&found, &index.dims, &all)?;
            indices.extend((0..rank).map(|at| (axis + at, all.part(at, &[found.len()], &[rank]))));
        }
        Places::select(tensor, &indices, Negative::FromTheEnd)
    }
}

/// For a mistake in shapes that only the data shows.
pub(super) fn misfit(error: Error) -> Error {
    Error::finding(FindingKind::OutOfBounds, error.to_string())
}

/// Checks that `values` can be stretched to `shape`.
pub(super) fn check_stretches(values: &Tensor, shape: &[usize]) -> Result {
    ensure!(
        *broadcast(&values.dims, shape)? == *shape,
        "{} has shape {:?}, which does not broadcast to {shape:?}",
        values.name,
        values.dims
    );
    Ok(())
}

/// ops-nn's `aclnn_index.cpp`.
fn index(plan: &mut Plan, input: In, indices: Vec<In>, out: Out) -> Result<Kernel> {
    out.check_dtype(input.dtype)?;
    let subscript = Subscript::plan(plan, &input, indices)?;
    if input.count() == 0 || out.count() == 0 {
        return no_kernel();
    }
    out.check_usual_rank()?;
    if let Some(shape) = subscript.shape(&input)? {
        out.check_shape(&shape)?;
    }
    plan.never_saturate();
    kernel(move |memory| {
        let (input, out) = (memory.view(&input), memory.view(&out));
        let places = subscript.places(memory, input)?;
        out.check_shape(&places.shape).map_err(misfit)?;
        places.take(input, out)
    })
}

pub(super) fn add_or_replace(plan: &mut Plan, accumulate: bool) -> Update {
    plan.can_saturate &= accumulate;
    match accumulate {
        true => Update::Add,
        false => Update::Replace,
    }
}

/// ops-nn's `aclnn_index_put_impl.cpp`.
fn index_put(
    plan: &mut Plan,
    target: InOut,
    indices: Vec<In>,
    values: In,
    accumulate: bool,
    _is_unchecked: bool,
) -> Result<Kernel> {
    values.check_dtype(target.dtype)?;
    ensure!(
        indices.len() <= target.dims.len(),
        "there are too many indices for shape {:?}",
        target.dims
    );
    let subscript = Subscript::plan(plan, &target, indices)?;
    if target.count() == 0 || values.count() == 0 || subscript.0.is_empty() {
        return no_kernel();
    }
    if let Some(shape) = subscript.shape(&target)? {
        check_stretches(&values, &shape)?;
    }
    let how = add_or_replace(plan, accumulate);
    kernel(move |memory| {
        let (target, values) = (memory.view(&target), memory.view(&values));
        updated(target, target, how, &|target| {
            let places = subscript.places(memory, target)?;
            check_stretches(values, &places.shape).map_err(misfit)?;
            places.put(target, &values.stretched(&places.shape), how);
            Ok(())
        })
    })
}

/// ops-nn's `aclnn_gather_v2.cpp`, which asks its kernel to take negative indices.
fn gather_v2(plan: &mut Plan, input: In, dim: i64, index: In, out: Out) -> Result<Kernel> {
    plan.check(&input, Dtypes::COMMON.or(COMPLEX))?;
    plan.check(&index, Dtypes::INDICES)?;
    out.check_dtype(input.dtype)?;
    let axis = input.axis(dim)?;
    match (input.dims.len(), index.dims.len()) {
        (0, _) => {
            ensure!(index.count() == 1, "a self of rank 0 takes one index");
            out.check_shape(&[])?
        }
        (_, 0) => out.check_shape(&input.reduced(&[axis], true))?,
        _ => out.check_shape(&selected_shape(&input, &[(axis, &index.dims[..])])?.0)?,
    }
    plan.computes_in(input.dtype);
    plan.never_saturate();
    kernel(move |memory| {
        let (input, index) = (memory.view(&input), memory.view(&index).clone());
        Places::select(input, &[(axis, index)], Negative::FromTheEnd)?
            .take(input, memory.view(&out))
    })
}

fn check_flat_index(plan: &mut Plan, tensor: &Tensor, index: &In) -> Result {
    plan.check(index, Dtypes::INDICES)?;
    plan.computes_in(tensor.dtype);
    ensure!(
        tensor.count() > 0 || index.count() == 0,
        "{} is empty, but the index is not",
        tensor.name
    );
    Ok(())
}

/// ops-nn's `aclnn_take.cpp`, which uses the kernel of GatherV2.
fn take_elements(plan: &mut Plan, input: In, index: In, out: Out) -> Result<Kernel> {
    plan.check(&input, Dtypes::ALL.or(COMPLEX))?;
    check_flat_index(plan, &input, &index)?;
    out.check_dtype(input.dtype)?;
    out.check_shape(&index.dims)?;
    plan.never_saturate();
    kernel(move |memory| {
        let places = places_in(memory.view(&index), input.count(), Negative::FromTheEnd)?;
        take_flat(memory.view(&input), memory.view(&out), &|at| places[at])
    })
}

/// ops-nn's `aclnn_put.cpp`.
fn put_elements(
    plan: &mut Plan,
    target: InOut,
    index: In,
    source: In,
    accumulate: bool,
) -> Result<Kernel> {
    let dtypes = match accumulate {
        true => Dtypes::COMMON.without(&[ACL_BF16]),
        false => Dtypes::COMMON.or(COMPLEX),
    };
    plan.check(&target, dtypes)?;
    check_flat_index(plan, &target, &index)?;
    source.check_dtype(target.dtype)?;
    ensure!(
        index.count() == source.count(),
        "the index has {} elements, but the source has {}",
        index.count(),
        source.count()
    );
    let how = add_or_replace(plan, accumulate);
    kernel(move |memory| {
        let places = places_in(memory.view(&index), target.count(), Negative::Outside)?;
        let target = memory.view(&target);
        updated(target, target, how, &|target| {
            put_flat(target, memory.view(&source), how, &places);
            Ok(())
        })
    })
}

/// Gives a row for each element, or with `is_transposed` a column, which is how torch_npu turns a
/// mask into indices (ops-nn's `aclnn_nonzero.cpp` and `aclnn_nonzero_v2.cpp`).
fn nonzero(dtypes: Dtypes, is_transposed: bool) -> impl Fn(&mut Plan, In, Out) -> Result<Kernel> {
    move |plan, input, out| {
        plan.check(&input, dtypes)?;
        plan.check(&out, Dtypes::of(&[ACL_INT64]))?;
        ensure!(
            input.dims.iter().all(|len| i32::try_from(*len).is_ok()),
            "shape {:?} has a length that does not fit in i32",
            input.dims
        );
        if input.count() == 0 || out.count() == 0 {
            return no_kernel();
        }
        plan.shape_outputs_after_run();
        let order: [usize; 2] = if is_transposed { [1, 0] } else { [0, 1] };
        kernel(move |memory| {
            let found = true_places(memory.view(&input));
            let shape = [found.len(), input.dims.len()];
            memory.resize(&out, &order.map(|axis| shape[axis]))?;
            store_coordinates(&found, &input.dims, &memory.view(&out).permuted(&order))
        })
    }
}

/// ops-math's `aclnn_masked_select.cpp`. `out` must have room for every element.
fn masked_select(plan: &mut Plan, input: In, mask: In, out: Out) -> Result<Kernel> {
    plan.check(&input, Dtypes::COMMON)?;
    plan.check(&out, Dtypes::COMMON)?;
    plan.check(&mask, MASKS)?;
    let shape = broadcast(&input.dims, &mask.dims)?;
    out.check_shape(&[crate::aclnn::tensor::count_of(&shape)])?;
    if out.count() == 0 {
        return no_kernel();
    }
    plan.shape_outputs_after_run();
    plan.never_saturate();
    kernel(move |memory| {
        let found = true_places(&memory.view(&mask).stretched(&shape));
        let values = View::temporary(out.dtype, &shape);
        convert(memory.view(&input), &values)?;
        memory.resize(&out, &[found.len()])?;
        take_flat(&values, memory.view(&out), &|at| found[at])
    })
}

/// ops-nn's `aclnn_masked_scatter.cpp`.
fn masked_scatter(plan: &mut Plan, target: InOut, mask: In, source: In) -> Result<Kernel> {
    plan.check(&target, Dtypes::COMMON)?;
    plan.check(&mask, MASKS)?;
    source.check_dtype(target.dtype)?;
    source.check_usual_rank()?;
    check_stretches(&mask, &target.dims)?;
    plan.computes_in(target.dtype);
    plan.never_saturate();
    kernel(move |memory| {
        let found = true_places(&memory.view(&mask).stretched(&target.dims));
        let (needed, given) = (found.len(), source.count());
        if needed > given {
            let message = format!("the mask picks {needed} elements, but the source has {given}");
            return Err(Error::finding(FindingKind::OutOfBounds, message));
        }
        let values = View::temporary(source.dtype, &[needed]);
        take_flat(memory.view(&source), &values, &|at| at)?;
        put_flat(memory.view(&target), &values, Update::Replace, &found);
        Ok(())
    })
}
