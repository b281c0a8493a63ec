//! Operators that give places in a sorted order, and no values.

use super::places::{Negative, places_in};
use super::prelude::*;
use super::scatter::constant;
use super::sort::Ranking;

kernels! {
    aclnnArgsort = argsort;
    aclnnSearchSorted = |plan, sorted, input: In, gives_i32, right, sorter, out| {
        search_sorted(plan, sorted, input.into(), gives_i32, right, sorter, out)
    };
    aclnnSearchSorteds = |plan, sorted, value: Scalar, gives_i32, right, sorter, out| {
        search_sorted(plan, sorted, value.into(), gives_i32, right, sorter, out)
    };
}

/// ops-math's `aclnn_argsort.cpp`.
fn argsort(plan: &mut Plan, input: In, dim: i64, descending: bool, out: Out) -> Result<Kernel> {
    plan.check(&input, Dtypes::SORTABLE)?;
    out.check_dtype(ACL_INT64)?;
    out.check_shape(&input.dims)?;
    let (axis, dtype) = (input.axis(dim)?, input.dtype);
    let k = input.len_of(axis);
    ensure!(
        i32::try_from(k).is_ok(),
        "dim {dim} has length {k}, which does not fit in i32"
    );
    ensure!(
        plan.chip.is_reg_base || dtype != ACL_BF16 || input.dims.get(axis) != Some(&1),
        "this chip does not sort bf16 along an axis of length 1"
    );
    plan.computes_in(dtype);
    plan.demand_some_workspace(input.count());
    let ranking = Ranking {
        axis,
        k,
        descending,
        dtype,
    };
    kernel(move |memory| {
        let values = View::temporary(dtype, &input.dims);
        ranking.run(memory.view(&input), &values, memory.view(&out))
    })
}

/// ops-math's `aclnn_searchsorted.cpp`. A scalar passes through f32 to the sequence's dtype, so among
/// integers it loses its fraction.
fn search_sorted(
    plan: &mut Plan,
    sorted: In,
    sought: Operand,
    gives_i32: bool,
    right: bool,
    sorter: Option<In>,
    out: Out,
) -> Result<Kernel> {
    plan.check(&sorted, Dtypes::NUMBERS.without(&[ACL_BF16]))?;
    let one = Tensor::contiguous(sorted.dtype, &[1]);
    let input: &Tensor = match &sought {
        Operand::Tensor(input) => {
            out.check_shape(&input.dims)?;
            input
        }
        _ => {
            ensure!(
                out.count() == 1,
                "out has shape {:?}, and not one element",
                out.dims
            );
            &one
        }
    };
    plan.check(input, Dtypes::NUMBERS.without(&[ACL_BF16]))?;
    out.check_dtype(if gives_i32 { ACL_INT32 } else { ACL_INT64 })?;
    if let Some(sorter) = &sorter {
        sorter.check_dtype(ACL_INT64)?;
        sorter.check_shape(&sorted.dims)?;
    }
    sorted.check_rank(1..=8)?;
    let (last, dtype) = (sorted.dims.len() - 1, promote(sorted.dtype, input.dtype)?);
    ensure!(
        last == 0 || (input.dims.len() == last + 1 && input.dims[..last] == sorted.dims[..last]),
        "shapes {:?} and {:?} differ before their last axes",
        sorted.dims,
        input.dims
    );
    let len = sorted.dims[last];
    let each = if last == 0 {
        input.count()
    } else {
        input.dims[last]
    };
    plan.computes_in(dtype);
    kernel(move |memory| {
        let order = sorter
            .as_ref()
            .map(|sorter| places_in(memory.view(sorter), len, Negative::Outside));
        let order = order.transpose()?;
        let input = match &sought {
            Operand::Tensor(input) | Operand::Mask(input) => memory.view(input).cast(dtype),
            Operand::Scalar(value) | Operand::Exact(value) => {
                constant(Scalar::float(value.cast(ACL_FLOAT)), dtype, &[1])?
            }
        };
        let sorted = memory.view(&sorted).cast(dtype);
        let search = Search {
            order: order.as_deref(),
            len,
            each,
            right,
        };
        match is_float(dtype) {
            true => search.run::<f64>(&sorted.load(), &input.load(), memory.view(&out)),
            false => search.run::<i64>(&sorted.load(), &input.load(), memory.view(&out)),
        }
    })
}

struct Search<'a> {
    /// The places that sort each line, if it is not sorted as it is.
    order: Option<&'a [usize]>,
    len: usize,
    /// How many values are looked for in each line.
    each: usize,
    right: bool,
}

impl Search<'_> {
    fn run<L: Lane>(&self, sorted: &[L], values: &[L], out: &View) -> Result {
        generate(out, &|first, places: &mut [i64]| {
            for (at, place) in (first..).zip(places) {
                let (start, value) = (at / self.each * self.len, values[at]);
                let is_before =
                    |other: L| value.is_nan() || other < value || (self.right && other == value);
                let line = &sorted[start..][..self.len];
                *place = match self.order {
                    None => line.partition_point(|other| is_before(*other)),
                    Some(order) => {
                        order[start..][..self.len].partition_point(|at| is_before(line[*at]))
                    }
                } as i64;
            }
        })
    }
}
