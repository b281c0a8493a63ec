//! Writing the new tokens of a paged cache, and attending to its sequences.

use std::ops::Range;
use std::sync::OnceLock;

use super::{BLOCK, CacheShape, PagedCache, Sequence};
use crate::chip::Chip;
use crate::error::{named, refusal, require};
use crate::launch::{InOut, aclnn, is_recording, is_repeated};
use crate::ops::attention::{Heads, Hidden, Pages, composed, fused};
use crate::ops::route::fuses;
use crate::tensor::check_device;
use crate::{Attention, DType, Precision, Result, Tensor};

pub(super) fn check_not_repeated() -> Result<()> {
    require!(
        !is_repeated(),
        Argument,
        "a paged cache cannot be prepared or captured, since each step has other lengths; use a `DecodeGraph`"
    );
    Ok(())
}

/// Neighbouring sequences of a step that have the same number of new tokens.
#[derive(Debug)]
pub(super) struct Run {
    pub(super) sequences: Vec<Sequence>,
    /// Their tokens among those of the step.
    pub(super) rows: Range<usize>,
    /// With the new tokens.
    pub(super) lengths: Vec<i64>,
    pub(super) longest: usize,
    pub(super) table: Tensor,
    /// What [`Step::lookup`] made for the first layer, which serves the others too.
    pub(super) lookup: OnceLock<[Tensor; 2]>,
}

/// New tokens of some sequences of a [`PagedCache`], on their way through a model's layers.
///
/// Its tensors are `[tokens, heads, head size]`, with the tokens of one sequence after those of
/// another, in the order given to [`PagedCache::step`]. The sequences grow when the last layer has been
/// [written](Self::write). A step that is dropped earlier leaves their lengths as they were.
#[derive(Debug)]
pub struct Step<'a> {
    pub(super) cache: &'a mut PagedCache,
    pub(super) positions: Vec<i64>,
    pub(super) slots: Tensor,
    pub(super) position_ids: Tensor,
    /// Whether a graph will repeat it. Its one run then has whole blocks for lengths, and a mask hides
    /// what is past each token's position.
    pub(super) is_padded: bool,
    pub(super) runs: Vec<Run>,
    pub(super) is_written: Vec<bool>,
}

impl Step<'_> {
    /// The position of each token in its sequence, for a rotary or a learned embedding.
    ///
    /// A [`DecodeGraph`](super::DecodeGraph) would repeat these numbers at each replay, so in a graph
    /// use [`position_ids`](Self::position_ids).
    pub fn positions(&self) -> &[i64] {
        &self.positions
    }

    /// The [`positions`](Self::positions) on the device, as i32.
    pub fn position_ids(&self) -> Result<Tensor> {
        // A copy, since a view would lead to the slots, which must stay in range.
        self.position_ids.cast(DType::I32)
    }

    /// Checks that `tensor` has `heads` heads for each token, and gives the layer's keys and values.
    fn layer(&self, layer: usize, tensor: &Tensor, heads: usize) -> Result<&[Tensor; 2]> {
        if !self.is_padded || is_recording() {
            check_not_repeated()?;
        }
        let (layers, size) = (&self.cache.layers, self.cache.shape.head_size);
        let pair = layers.get(layer);
        let pair =
            pair.ok_or_else(|| refusal!(Argument, "the cache has {} layers", layers.len()))?;
        check_device(tensor.device(), pair[0].stream())?;
        require!(
            tensor.dtype() == pair[0].dtype(),
            DType,
            "the cache holds {}",
            pair[0].dtype()
        );
        let shape = [self.positions.len(), heads, size];
        require!(
            tensor.has_shape(&shape),
            Shape,
            "the step needs shape {shape:?}"
        );
        Ok(pair)
    }

    /// Stores the keys and the values of the new tokens in one layer. It has two [routes](crate::Route).
    pub fn write(&mut self, layer: usize, key: &Tensor, value: &Tensor) -> Result<()> {
        named("Step::write", &[&layer, key, value], || {
            let CacheShape {
                blocks,
                heads,
                head_size,
                ..
            } = self.cache.shape;
            self.layer(layer, value, heads)?;
            let [keys, values] = self.layer(layer, key, heads)?;
            let suits = Chip::of(key.device()).fused.writes_pages && key.dtype() != DType::F32;
            if fuses(&aclnn::ScatterPaKvCache, suits)? {
                let (no, strides, offsets) = (None::<&Tensor>, &[1i64; 2][..], &[0i64; 2][..]);
                let arguments = (
                    key,
                    InOut(keys),
                    &self.slots,
                    value,
                    InOut(values),
                    no,
                    no,
                    no,
                    Some(c"Norm"),
                    Some(c"None"),
                    Some(strides),
                    Some(offsets),
                );
                return aclnn::ScatterPaKvCache.run(&keys.queue, arguments);
            }
            for (cache, tokens) in [(keys, key), (values, value)] {
                let rows = cache.view([blocks * BLOCK, heads, head_size])?;
                aclnn::InplaceIndexCopy
                    .run(&cache.queue, (InOut(&rows), 0i64, &self.slots, tokens))?;
            }
            Ok(())
        })?;
        self.is_written[layer] = true;
        if !self.is_padded && !self.is_written.contains(&false) {
            for run in &self.runs {
                for (sequence, len) in run.sequences.iter().zip(&run.lengths) {
                    self.cache.sequences.entry(*sequence).or_default().len = *len as usize;
                }
            }
        }
        Ok(())
    }

    /// Causal [`attention`](Tensor::attention) of each new token over its own sequence, in a layer that
    /// this step has written. `scale` is as in [`Attention`]. It has two [routes](crate::Route).
    ///
    /// The composed route copies out each sequence's keys and values, padded to the longest of the
    /// sequences that share a launch.
    pub fn attention(&self, layer: usize, query: &Tensor, scale: Option<f64>) -> Result<Tensor> {
        named("Step::attention", &[&layer, query, &scale], || {
            let count = query.shape().get(1).map_or(1, |count| *count.max(&1));
            let pair = self.layer(layer, query, count)?;
            require!(
                self.is_written[layer],
                Argument,
                "this step has not written the layer"
            );
            let CacheShape {
                heads: key_heads,
                head_size: size,
                ..
            } = self.cache.shape;
            let heads_of = |run: &Run| {
                let (batch, heads) = (run.sequences.len(), count);
                Heads {
                    batch,
                    heads,
                    key_heads,
                    queries: run.rows.len() / batch,
                    size,
                }
            };
            heads_of(&self.runs[0]).check_groups()?;
            let suits = key_heads * size <= 65535
                && self.runs.iter().all(|run| heads_of(run).suit_kernel(query));
            let is_fused = fuses(&aclnn::FusedInferAttentionScoreV3, suits)?;
            let scale = Attention {
                scale,
                ..Attention::causal()
            }
            .scale_for(size);
            let query = query.to_stream(self.cache.stream())?;
            let out = Tensor::allocate(&query.queue, query.dtype(), query.shape())?;
            for run in &self.runs {
                let heads = heads_of(run);
                let [query, out] = [&query, &out].map(|all| {
                    let rows = all.narrow(0, run.rows.start, run.rows.len())?;
                    rows.view([heads.batch, heads.queries, count, size])
                });
                self.attend(
                    run,
                    [&query?, &pair[0], &pair[1]],
                    heads,
                    scale,
                    is_fused,
                    &out?,
                )?;
            }
            Ok(out)
        })
    }

    /// `query` and `out` are `[batch, queries, heads, size]`.
    fn attend(
        &self,
        run: &Run,
        [query, keys, values]: [&Tensor; 3],
        heads: Heads,
        scale: f64,
        is_fused: bool,
        out: &Tensor,
    ) -> Result<()> {
        let (blocks, width) = (self.cache.shape.blocks, heads.key_heads * heads.size);
        if is_fused {
            let [keys, values] = [keys, values].map(|cache| cache.view([blocks, BLOCK, width]));
            let pages = Pages {
                table: &run.table,
                lengths: &run.lengths,
                block: BLOCK,
            };
            let hidden = match self.is_padded {
                true => Hidden::Where(&self.lookup(run)?[1]),
                false => Hidden::Future,
            };
            return fused(
                [query, &keys?, &values?],
                heads,
                scale,
                hidden,
                Some(pages),
                out,
            );
        }
        let [ids, hidden] = self.lookup(run)?;
        let rows = match self.is_padded {
            true => [blocks, BLOCK * width],
            false => [blocks * BLOCK, width],
        };
        let [keys, values] = [keys, values].map(|cache| {
            let tokens = cache.view(rows)?.embedding(ids)?;
            tokens
                .view([heads.batch, run.longest, heads.key_heads, heads.size])?
                .transpose(1, 2)
        });
        let (operands, exact) = (
            [&query.transpose(1, 2)?, &keys?, &values?],
            Precision::Exact as i8,
        );
        composed(
            operands,
            heads,
            scale,
            Some(hidden),
            exact,
            &out.transpose(1, 2)?,
        )
    }

    /// The slots of each sequence, or its blocks if the step is padded, and which tokens each query may
    /// not see.
    ///
    /// A shorter sequence repeats its own last slot. Another slot may hold NaN from an earlier owner,
    /// which a weight of 0 would not hide.
    fn lookup<'a>(&self, run: &'a Run) -> Result<&'a [Tensor; 2]> {
        if let Some(lookup) = run.lookup.get() {
            return Ok(lookup);
        }
        let (stream, batch) = (self.cache.stream(), run.sequences.len());
        let slots_of = |(sequence, len): (&Sequence, &i64)| {
            let (tokens, last) = (&self.cache.sequences[sequence], *len as usize - 1);
            (0..run.longest).map(move |at| tokens.slot(at.min(last)))
        };
        let ids = if self.is_padded {
            run.table.clone()
        } else {
            let slots = Vec::from_iter(run.sequences.iter().zip(&run.lengths).flat_map(slots_of));
            Tensor::from_slice(stream, &slots, [batch, run.longest])?
        };
        let own = (self.position_ids).narrow(0, run.rows.start, run.rows.len())?;
        let own = own.view([batch, 1, run.rows.len() / batch, 1])?;
        let hidden = Tensor::arange(stream, DType::I32, 0, run.longest, 1)?.gt(&own)?;
        Ok(run.lookup.get_or_init(|| [ids, hidden]))
    }
}
