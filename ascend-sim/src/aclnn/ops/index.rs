//! Lookups by index. Hardware returns garbage for an index out of range; here it is a finding.

use super::places::{Negative, places_in};
use super::prelude::*;

kernels! {
    aclnnEmbedding = embedding;
    aclnnEmbeddingRenorm = limit_norms;
    aclnnIndexSelect = index_select;
    aclnnGather = gather;
}

fn check(plan: &mut Plan, input: &In, index: &In, out: &Out, dtypes: Dtypes) -> Result {
    plan.check(input, dtypes)?;
    plan.check(index, Dtypes::INDICES)?;
    plan.computes_in(input.dtype);
    out.check_dtype(input.dtype).and(out.check_usual_rank())
}

fn embedding(plan: &mut Plan, weight: In, indices: In, out: Out) -> Result<Kernel> {
    check(plan, &weight, &indices, &out, Dtypes::COMMON)?;
    weight.check_rank(2..=2)?;
    out.check_shape(&[&indices.dims, &weight.dims[1..]].concat())?;
    select_along(weight, 0, indices, out)
}

fn index_select(plan: &mut Plan, input: In, dim: i64, index: In, out: Out) -> Result<Kernel> {
    check(plan, &input, &index, &out, Dtypes::ALL)?;
    let axis = input.axis(dim)?;
    index.check_rank(0..=1)?;
    let mut shape = input.dims.clone();
    match shape.get_mut(axis) {
        Some(len) => *len = index.count(),
        None => {
            ensure!(index.count() == 1, "a scalar takes one index");
        }
    }
    out.check_shape(&shape)?;
    select_along(input, axis, index, out)
}

fn select_along(input: In, axis: usize, index: In, out: Out) -> Result<Kernel> {
    kernel(move |memory| {
        let places = memory.view(&index).load::<i64>();
        let places = places
            .iter()
            .enumerate()
            .map(|(at, place)| checked(at, *place, input.len_of(axis), false));
        let places = places.collect::<Result<Vec<_>>>()?;
        let stride = input.strides.get(axis).copied().unwrap_or(0);
        let outer = Walk::new(&input.dims[..axis], &input.strides[..axis]);
        let inner = input.dims.len().saturating_sub(axis + 1);
        take(
            memory.view(&input),
            inner,
            memory.view(&out),
            &|first, starts, _| {
                let (mut row, mut at) = (first / places.len(), first % places.len());
                let mut base = outer.offset(row);
                for start in starts {
                    if at == places.len() {
                        (row, at, base) = (row + 1, 0, outer.offset(row + 1));
                    }
                    *start = base + places[at] * stride;
                    at += 1;
                }
                Ok(())
            },
        )
    })
}

/// ops-nn's `aclnn_gather.cpp`.
fn gather(plan: &mut Plan, input: In, dim: i64, index: In, out: Out) -> Result<Kernel> {
    check(plan, &input, &index, &out, Dtypes::ALL)?;
    let (axis, rank) = (input.axis(dim)?, input.dims.len().max(1));
    ensure!(
        index.dims.len().max(1) == rank
            && (0..rank).all(|other| other == axis || index.len_of(other) <= input.len_of(other))
            && (index.count() == 0 || input.len_of(axis) > 0),
        "an index of shape {:?} does not fit shape {:?} along dim {dim}",
        index.dims,
        input.dims
    );
    out.check_shape(&index.dims)?;
    kernel(move |memory| {
        let mut strides = input.strides.clone();
        strides.resize(rank, 0);
        let (stride, len) = (std::mem::take(&mut strides[axis]), input.len_of(axis));
        let (others, places) = (Walk::new(&index.dims, &strides), memory.view(&index).flat());
        take(
            memory.view(&input),
            0,
            memory.view(&out),
            &|first, starts, buffer| {
                others.offsets(first, starts);
                let block = Block {
                    lines: 0..1,
                    span: first..first + starts.len(),
                };
                let places = places.read::<i64>(&block, buffer);
                // No branch, so that the loop uses vectors. Only a wrong index is looked for again.
                let mut all_fit = true;
                vectorised(
                    #[inline(always)]
                    || {
                        for (start, place) in starts.iter_mut().zip(places) {
                            let place = place.wrapping_add((place >> 63) & len as i64) as usize;
                            all_fit &= place < len;
                            *start = start.wrapping_add(place.wrapping_mul(stride));
                        }
                    },
                );
                if !all_fit {
                    for (at, place) in (first..).zip(places) {
                        checked(at, *place, len, true)?;
                    }
                }
                Ok(())
            },
        )
    })
}

/// The place that element `at` of an index names, on an axis of length `len`.
#[inline]
pub(super) fn checked(at: usize, index: i64, len: usize, from_the_end: bool) -> Result<usize> {
    #[cold]
    fn outside(at: usize, index: i64, allowed: std::ops::Range<i64>) -> Error {
        Error::finding(
            FindingKind::Index,
            format!("element {at} of the index is {index}, outside {allowed:?}"),
        )
    }
    let len = len as i64;
    match if index < 0 && from_the_end {
        index + len
    } else {
        index
    } {
        place if (0..len).contains(&place) => Ok(place as usize),
        _ => Err(outside(
            at,
            index,
            if from_the_end { -len..len } else { 0..len },
        )),
    }
}

/// Scales each row that an index names down to the norm `limit` (ops-nn's `aclnn_embedding_renorm.cpp`).
fn limit_norms(
    plan: &mut Plan,
    table: InOut,
    indices: In,
    limit: f64,
    order: f64,
) -> Result<Kernel> {
    plan.check(&table, Dtypes::CORE_FLOATS)?;
    plan.check(&indices, Dtypes::INDICES)?;
    table.check_rank(2..=2)?;
    kernel(move |memory| {
        let mut places = places_in(memory.view(&indices), table.dims[0], Negative::Outside)?;
        places.sort_unstable();
        places.dedup();
        for place in places {
            let row = memory.view(&table).narrowed(0, place, 1);
            let mut values = row.load::<f64>().into_owned();
            let sizes = values.iter().map(|value| value.abs());
            let norm = match order {
                0.0 => sizes.filter(|size| *size != 0.0).count() as f64,
                f64::INFINITY => sizes.fold(0.0, f64::max),
                f64::NEG_INFINITY => sizes.fold(f64::INFINITY, f64::min),
                _ => sizes
                    .map(|size| size.powf(order))
                    .sum::<f64>()
                    .powf(order.recip()),
            };
            if norm > limit {
                values.iter_mut().for_each(|value| *value *= limit / norm);
                row.store(&values)?;
            }
        }
        Ok(())
    })
}
