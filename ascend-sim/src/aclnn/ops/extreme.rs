//! The largest or smallest element along axes, and its place. A NaN beats every number.

use super::prelude::*;

kernels! {
    aclnnAmax = extreme(End::Largest);
    aclnnAmin = extreme(End::Smallest);
    aclnnMaxDim = extreme_and_place(End::Largest);
    aclnnMinDim = extreme_and_place(End::Smallest);
    aclnnArgMax = place(End::Largest);
    aclnnArgMin = place(End::Smallest);
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Largest,
    Smallest,
}

impl End {
    fn fold<L: Lane>(self) -> Fold<L> {
        match self {
            Self::Largest => fold!(L, L::LOWEST, |a, b| a.larger(b)),
            Self::Smallest => fold!(L, L::HIGHEST, |a, b| a.smaller(b)),
        }
    }

    /// Finds the first extreme of each line along `axis`. Each output has an element for each line.
    pub(super) fn find(
        self,
        input: &View,
        axis: usize,
        values: Option<&View>,
        places: &View,
    ) -> Result {
        if input.len_of(axis) == 0 {
            let message = "an extreme of no elements leaves the output unwritten";
            return Err(Error::finding(FindingKind::Undefined, message));
        }
        let (lines, values, places) = (input.lines(&[axis]), values.map(View::flat), places.flat());
        in_lane!(input.through.unwrap_or(input.dtype), L => self.find_in::<L>(&lines, values.as_ref(), &places))
    }

    fn find_in<L: Lane>(self, input: &Lines, values: Option<&Lines>, places: &Lines) -> Result {
        let along = self.fold::<L>().along;
        let beats = |value: L, best: L| {
            !best.is_nan()
                && (value.is_nan()
                    || if self == Self::Largest {
                        value > best
                    } else {
                        value < best
                    })
        };
        input.in_groups(&|lines, [read, kept, found, written, ..]| {
            let results = Block {
                lines: 0..1,
                span: lines.clone(),
            };
            let (best, mut places) = (
                kept.take::<L>(lines.len()),
                places.write::<i64>(&results, found),
            );
            for span in pieces(0..input.len(), input.tile()[1]) {
                let (first, width) = (span.start, span.len());
                let stretches = input
                    .read::<L>(
                        &Block {
                            lines: lines.clone(),
                            span,
                        },
                        read,
                    )
                    .chunks(width);
                for ((stretch, best), place) in stretches.zip(&mut *best).zip(&mut *places) {
                    let extreme = along(stretch);
                    if first == 0 || beats(extreme, *best) {
                        let at = stretch
                            .iter()
                            .position(|value| *value == extreme || value.is_nan())
                            .unwrap_or(0);
                        (*best, *place) = (stretch[at], (first + at) as i64);
                    }
                }
            }
            values.inspect(|values| values.write(&results, written).copy_from_slice(best));
            Ok(())
        })
    }
}

/// ops-math's `aclnn_amax.cpp`.
pub(super) fn extreme(end: End) -> impl Fn(&mut Plan, In, Vec<i64>, bool, Out) -> Result<Kernel> {
    move |plan, input, dims, keep, out| {
        let axes = input.axes(&dims)?;
        plan.check(&input, Dtypes::COMMON)?;
        out.check_dtype(input.dtype)?;
        ensure!(
            axes.iter().all(|axis| input.len_of(*axis) > 0),
            "a reduced axis is empty"
        );
        out.check_shape(&input.reduced(&axes, keep))?;
        match input.dims.len() {
            0 => plan.copies(&input, &out),
            _ => plan.computes_in(input.dtype),
        }
        kernel(
            move |memory| in_lane!(input.dtype, L => reduce(memory.view(&input), &axes, memory.view(&out), &end.fold::<L>().into())),
        )
    }
}

/// ops-math's `aclnn_max_dim.cpp`.
fn extreme_and_place(end: End) -> impl Fn(&mut Plan, In, i64, bool, Out, Out) -> Result<Kernel> {
    move |plan, input, dim, keep, out, indices| {
        plan.check(&input, Dtypes::CORE_FLOATS.and(&[ACL_INT64, ACL_BOOL]))?;
        out.check_dtype(input.dtype)?;
        indices.check_dtype_in(Dtypes::INDICES)?;
        let axis = input.axis(dim)?;
        out.check_shape(&input.reduced(&[axis], keep))?;
        indices.check_shape(&out.dims)?;
        let dtype = match input.dtype {
            ACL_INT64 if plan.chip.compares_i64_as_f32 => ACL_FLOAT,
            dtype => dtype,
        };
        plan.casts(input.dtype, dtype);
        kernel(move |memory| {
            end.find(
                &memory.view(&input).cast(dtype),
                axis,
                Some(memory.view(&out)),
                memory.view(&indices),
            )
        })
    }
}

/// ops-math's `aclnn_argmax.cpp` and `aclnn_argmin.cpp`.
fn place(end: End) -> impl Fn(&mut Plan, In, i64, bool, Out) -> Result<Kernel> {
    move |plan, input, dim, keep, out| {
        plan.check(&input, Dtypes::NUMBERS)?;
        out.check_dtype_in(Dtypes::INDICES)?;
        let axis = input.axis(dim)?;
        ensure!(
            end == End::Largest || input.len_of(axis) > 0,
            "the reduced axis is empty"
        );
        out.check_shape(&input.reduced(&[axis], keep))?;
        plan.computes_in(input.dtype);
        let is_limited =
            end == End::Smallest && plan.chip.argmin_lacks_rank_8 && !is_float(input.dtype);
        kernel(move |memory| {
            ensure!(
                !is_limited || input.dims.len() < 8,
                code = ACL_ERROR_RT_AICPU_EXCEPTION,
                "integers may have rank 7 at most"
            );
            end.find(memory.view(&input), axis, None, memory.view(&out))
        })
    }
}
