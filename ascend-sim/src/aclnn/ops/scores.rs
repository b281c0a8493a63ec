//! The scores of attention: scaled, shifted and masked, and dropped after the softmax.
//!
//! The rules are those of ops-transformer's `aclnnFlashAttentionScore.md` and the operator's tiling.

use super::heads::{Band, Heads};
use super::prelude::*;
use crate::aclnn::tensor::count_of;

/// The kernels give a hidden score this value, and not minus infinity.
pub(super) const HIDDEN: f32 = f32::MIN;
/// The side of the one triangle that stands for a causal mask of any size.
const TRIANGLE: usize = 2048;

/// The arguments that attention and its gradient share.
pub(super) struct Scores {
    pub(super) heads: Heads,
    /// The query, the key and the value.
    pub(super) inputs: [In; 3],
    pub(super) shift: Option<In>,
    /// A bit for each score, which is 1 to keep it.
    pub(super) kept: Option<In>,
    /// True hides.
    pub(super) mask: Option<In>,
    pub(super) prefix: Vec<i64>,
    pub(super) scale: f64,
    pub(super) keep: f64,
    /// How far a query sees back and ahead.
    pub(super) window: [i64; 2],
    pub(super) mode: i64,
}

impl Scores {
    pub(super) fn checked(mut self, plan: &mut Plan) -> Result<Self> {
        ensure!(
            plan.chip.has_flash_attention,
            code = ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
            "the {} has no such kernel",
            plan.soc_name()
        );
        let Heads {
            batch,
            heads,
            queries,
            keys,
            ..
        } = self.heads;
        for tensor in [&mut self.shift, &mut self.kept, &mut self.mask] {
            tensor.take_if(|tensor| tensor.dims.is_empty() || tensor.count() == 0);
        }
        let check_among = |tensor: &Tensor, shapes: &[&[usize]]| {
            let (name, dims) = (tensor.name, &tensor.dims[..]);
            ensure!(
                shapes.contains(&dims),
                "{name} has shape {dims:?}, which is not among {shapes:?}"
            );
            Ok(())
        };
        let full = [batch, heads, queries, keys];
        if let Some(shift) = &self.shift {
            shift.check_dtype(self.inputs[0].dtype)?;
            ensure!(
                queries <= 1024 || shift.len_of(2) != 1024,
                "a shift that holds only the last 1024 rows is not simulated"
            );
            check_among(
                shift,
                &[&full, &[batch, heads, 1, keys], &[1, heads, queries, keys]],
            )?;
        }
        ensure!(
            self.keep > 0.0 && self.keep <= 1.0,
            "keepProb is {}, outside (0, 1]",
            self.keep
        );
        self.kept.take_if(|_| self.keep == 1.0);
        if let Some(kept) = &self.kept {
            let (given, needed) = (kept.count(), count_of(&full).div_ceil(8));
            kept.check_dtype(ACL_UINT8)?;
            ensure!(
                given >= needed,
                "the drop mask has {given} bytes, but needs {needed}"
            );
        }
        plan.demand_some_workspace(count_of(&full));
        // Without a mask every score counts, whatever the mode.
        let Some(mask) = &self.mask else {
            return Ok(self);
        };
        mask.check_dtype_in(Dtypes::of(&[ACL_BOOL, ACL_UINT8]))?;
        match self.mode {
            0 | 1 | 5 => check_among(
                mask,
                &[
                    &full,
                    &[batch, 1, queries, keys],
                    &[1, 1, queries, keys],
                    &full[2..],
                ],
            )?,
            2..=4 => mask.check_shape(&[TRIANGLE; 2])?,
            6 => {
                mask.check_shape(&[TRIANGLE + 1024, TRIANGLE])?;
                let (given, lengths) = (
                    &self.prefix,
                    keys.saturating_sub(queries) as i64..=keys as i64,
                );
                ensure!(
                    given.len() == batch && given.iter().all(|len| lengths.contains(len)),
                    "the prefix {given:?} is not a length in {lengths:?} for each of {batch} batches"
                );
            }
            mode => return Err(Error::invalid(format!("sparseMode is {mode}, not 0 to 6"))),
        }
        let [back, ahead] = self.window;
        ensure!(
            !matches!(self.mode, 0 | 4) || back.saturating_add(ahead) >= 0,
            "preTokens {back} and nextTokens {ahead} leave no key"
        );
        Ok(self)
    }

    /// Hardware reads tiles of a causal mask, so any other contents spoil the result. This looks at
    /// the first row and column, which tell the usual mistake of an inverted mask.
    pub(super) fn check_triangle(&self, memory: &Memory) -> Result {
        let Some(mask) = self.mask.as_ref().filter(|_| self.has_triangle()) else {
            return Ok(());
        };
        let mask = memory.view(mask).narrowed(0, 0, TRIANGLE);
        let (row, column) = (mask.narrowed(0, 0, 1), mask.narrowed(1, 0, 1));
        if row.load_bits::<u8>()[1..].contains(&0)
            || column.load_bits::<u8>().iter().any(|hides| *hides != 0)
        {
            let message = format!(
                "sparseMode {} needs a mask that is true just above the diagonal",
                self.mode
            );
            return Err(Error::finding(FindingKind::Undefined, message));
        }
        Ok(())
    }

    pub(super) fn has_triangle(&self) -> bool {
        self.mask.is_some() && matches!(self.mode, 2..=4 | 6)
    }

    /// The keys that the mode lets a query see.
    fn visible(&self, batch: usize, row: usize) -> std::ops::Range<usize> {
        let (row, keys) = (row as i128, self.heads.keys as i128);
        let (from_end, [back, ahead]) = (
            row + keys - self.heads.queries as i128,
            self.window.map(i128::from),
        );
        let [first, last] = match self.mode {
            _ if self.mask.is_none() => [0, keys],
            0 => [row - back, row + ahead],
            2 => [0, row],
            3 => [0, from_end],
            4 => [from_end - back, from_end + ahead],
            6 => [0, from_end.max(i128::from(self.prefix[batch]) - 1)],
            _ => [0, keys],
        };
        first.clamp(0, keys) as usize..(last + 1).clamp(0, keys) as usize
    }

    /// `scale * (query * key + shift)`, or [`HIDDEN`], with a row for each query of the band.
    pub(super) fn of(&self, memory: &Memory, band: &Band) -> Result<Vec<f32>> {
        let (heads, [query, key, _]) = (&self.heads, &self.inputs);
        let query = band.of_queries(memory.view(query), heads, heads.size);
        let key = band.of_keys(memory.view(key), heads, heads.size);
        let mut scores = product(&query, &key.permuted(&[1, 0]))?;
        if let Some(shift) = &self.shift {
            let shift = band.of(memory.view(shift), heads, heads.keys);
            add_to(&mut scores, &shift.load());
        }
        for (row, scores) in band.rows.clone().zip(scores.chunks_mut(heads.keys)) {
            let visible = self.visible(band.batch, row);
            for (at, score) in scores.iter_mut().enumerate() {
                *score = if visible.contains(&at) {
                    *score * self.scale as f32
                } else {
                    HIDDEN
                };
            }
        }
        if let Some(mask) = self.mask.as_ref().filter(|_| !self.has_triangle()) {
            let mask = band.of(memory.view(mask), heads, heads.keys);
            for (score, hides) in scores.iter_mut().zip(mask.load_bits::<u8>().iter()) {
                *score = if *hides == 0 { *score } else { HIDDEN };
            }
        }
        Ok(scores)
    }

    /// Applies dropout to values that are shaped as the band's scores.
    pub(super) fn drop_out(&self, memory: &Memory, band: &Band, values: &mut [f32]) {
        let Some(kept) = &self.kept else { return };
        let Heads {
            heads,
            queries,
            keys,
            ..
        } = self.heads;
        let first = ((band.batch * heads + band.head) * queries + band.rows.start) * keys;
        let (bits, factor) = (
            memory.view(kept).load_bits::<u8>(),
            self.keep.recip() as f32,
        );
        for (at, value) in (first..).zip(values) {
            *value = if bits[at / 8] >> (at % 8) & 1 == 1 {
                *value * factor
            } else {
                0.0
            };
        }
    }
}

/// The product of two matrices, in row-major order.
pub(super) fn product(left: &View, right: &View) -> Result<Vec<f32>> {
    let out = View::temporary(ACL_FLOAT, &[left.dims[0], right.dims[1]]);
    multiply(left, right, Rounding::None, &out)?;
    Ok(out.load().into_owned())
}

pub(super) fn add_to(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut()
        .zip(values)
        .for_each(|(sum, value)| *sum += value);
}
