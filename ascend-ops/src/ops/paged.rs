//! A cache of keys and values in blocks, for sequences that join and leave.
//!
//! Hardware reads and writes wherever a block's id or a slot points. So the cache makes all of them on
//! the host, and neither they nor the blocks ever reach the user.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::attention::{Heads, Hidden, Pages, composed, fused};
use super::route::fuses;
use crate::chip::Chip;
use crate::dtypes::CORE_FLOATS;
use crate::error::{named, refusal, require};
use crate::launch::{InOut, aclnn, is_recording};
use crate::tensor::check_device;
use crate::{Attention, DType, Precision, Result, Stream, Tensor};

const BLOCK: usize = PagedCache::BLOCK;

/// The size of a [`PagedCache`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CacheShape {
    /// The model's layers. Each has its own keys and values.
    pub layers: usize,
    /// How many blocks of [`PagedCache::BLOCK`] tokens the sequences share.
    pub blocks: usize,
    /// The heads of the keys and of the values.
    pub heads: usize,
    /// The length of one head.
    pub head_size: usize,
}

/// A sequence in a [`PagedCache`]. No two are equal, even in different caches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sequence(u64);

#[derive(Default)]
struct Tokens {
    len: usize,
    /// At least enough for `len`.
    blocks: Vec<i32>,
}

impl Tokens {
    /// The token's row among those of all blocks.
    fn slot(&self, position: usize) -> i32 {
        self.blocks[position / BLOCK] * BLOCK as i32 + (position % BLOCK) as i32
    }
}

/// The keys and values of many sequences, in blocks that they take as they grow.
///
/// ```
/// use ascend_ops::{CacheShape, DType, Device, PagedCache, Tensor};
///
/// # ascend_ops::rt::allow_simulator();
/// let stream = Device::new(0)?.stream()?;
/// let shape = CacheShape { layers: 2, blocks: 16, heads: 2, head_size: 64 };
/// let mut cache = PagedCache::new(&stream, DType::F16, shape)?;
/// let (old, new) = (cache.add(), cache.add());
///
/// // One token of `old`, then a prompt of five for `new`.
/// let mut step = cache.step(&[(old, 1), (new, 5)])?;
/// assert_eq!(step.positions(), [0, 0, 1, 2, 3, 4]);
/// for layer in 0..2 {
///     let queries = Tensor::zeros(&stream, DType::F16, [6, 8, 64])?;
///     let keys = Tensor::zeros(&stream, DType::F16, [6, 2, 64])?;
///     step.write(layer, &keys, &keys)?;
///     assert_eq!(step.attention(layer, &queries, None)?.shape(), [6, 8, 64]);
/// }
/// assert_eq!(cache.len(new)?, 5);
/// cache.remove(old)?;
/// assert_eq!(cache.free_blocks(), 15);
/// # Ok::<(), ascend_ops::Error>(())
/// ```
pub struct PagedCache {
    shape: CacheShape,
    /// The keys and the values of each layer, as `[blocks, BLOCK, heads, head size]`.
    layers: Vec<[Tensor; 2]>,
    free: Vec<i32>,
    sequences: HashMap<Sequence, Tokens>,
}

impl PagedCache {
    /// The tokens in a block. It is the one size that CANN takes both for prompts and for decoding.
    pub const BLOCK: usize = 128;

    /// Allocates all the blocks. The cache's work runs on `stream`.
    ///
    /// `dtype` is f16, bf16 or f32. The 910, 310P and 310B take only f16. There may be up to 2²⁴ blocks
    /// and 2¹⁶ layers.
    pub fn new(stream: &Stream, dtype: DType, shape: CacheShape) -> Result<Self> {
        named("PagedCache::new", &[&dtype, &shape], || {
            let (
                device,
                CacheShape {
                    layers,
                    blocks,
                    heads,
                    head_size,
                },
            ) = (stream.device(), shape);
            CORE_FLOATS.check(device, dtype)?;
            require!(
                dtype != DType::F32 || Precision::highest(device) == Precision::Exact,
                Unsupported,
                "the {} multiplies f32 only as f16, so use f16",
                device.soc_name()
            );
            require!(
                (1..=1 << 16).contains(&layers)
                    && (1..=1 << 24).contains(&blocks)
                    && heads.min(head_size) > 0,
                Shape,
                "a number is 0, or there are over 2^16 layers or 2^24 blocks"
            );
            let zeros = || Tensor::zeros(stream, dtype, [blocks, BLOCK, heads, head_size]);
            let layers = (0..layers).map(|_| Ok([zeros()?, zeros()?]));
            Ok(Self {
                shape,
                layers: layers.collect::<Result<_>>()?,
                free: (0..blocks as i32).rev().collect(),
                sequences: HashMap::new(),
            })
        })
    }

    /// How many blocks no sequence holds.
    pub fn free_blocks(&self) -> usize {
        self.free.len()
    }

    /// Adds a sequence of no tokens.
    pub fn add(&mut self) -> Sequence {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let sequence = Sequence(NEXT.fetch_add(1, Ordering::Relaxed));
        self.sequences.insert(sequence, Tokens::default());
        sequence
    }

    /// The number of tokens that a sequence has.
    pub fn len(&self, sequence: Sequence) -> Result<usize> {
        let tokens = self.sequences.get(&sequence);
        let tokens =
            tokens.ok_or_else(|| refusal!(Argument, "{sequence:?} is not in this cache"))?;
        Ok(tokens.len)
    }

    /// Keeps at most the first `len` tokens of a sequence, and frees the blocks that it no longer needs.
    pub fn truncate(&mut self, sequence: Sequence, len: usize) -> Result<()> {
        let len = len.min(self.len(sequence)?);
        let tokens = self.sequences.entry(sequence).or_default();
        tokens.len = len;
        self.free.extend(tokens.blocks.drain(len.div_ceil(BLOCK)..));
        Ok(())
    }

    /// Forgets a sequence, and frees its blocks.
    pub fn remove(&mut self, sequence: Sequence) -> Result<()> {
        self.truncate(sequence, 0)?;
        self.sequences.remove(&sequence);
        Ok(())
    }

    /// Makes room for so many new tokens of each sequence. If too few blocks are free, it is an error
    /// and nothing changes.
    ///
    /// Neighbours in the list that have the same number share one launch of attention. So list the
    /// sequences that decode together. A step cannot be [prepared](crate::Prepared).
    pub fn step(&mut self, growth: &[(Sequence, usize)]) -> Result<Step<'_>> {
        named("PagedCache::step", &[], || self.reserve(growth))?;
        let (mut positions, mut slots, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        for run in growth.chunk_by(|a, b| a.1 == b.1) {
            let first = slots.len();
            for (sequence, count) in run {
                let tokens = &self.sequences[sequence];
                let new = tokens.len..tokens.len + count;
                slots.extend(new.clone().map(|position| tokens.slot(position)));
                positions.extend(new.map(|position| position as i64));
            }
            runs.push(self.run(run, first..slots.len())?);
        }
        Ok(Step {
            slots: Tensor::from_slice(self.stream(), &slots, [slots.len()])?,
            is_written: vec![false; self.layers.len()],
            cache: self,
            positions,
            runs,
        })
    }

    fn stream(&self) -> &Stream {
        self.layers[0][0].stream()
    }

    fn reserve(&mut self, growth: &[(Sequence, usize)]) -> Result<()> {
        check_not_recording()?;
        require!(!growth.is_empty(), Argument, "a step needs a sequence");
        let (mut seen, mut needed) = (HashSet::new(), 0usize);
        for (sequence, count) in growth {
            let blocks = self.len(*sequence)?.saturating_add(*count).div_ceil(BLOCK);
            require!(
                seen.insert(sequence),
                Argument,
                "{sequence:?} is listed twice"
            );
            require!(*count > 0, Argument, "{sequence:?} has no new token");
            needed =
                needed.saturating_add(blocks.saturating_sub(self.sequences[sequence].blocks.len()));
        }
        require!(
            needed <= self.free.len(),
            Argument,
            "the cache is full: the step needs {needed} more blocks, and {} are free",
            self.free.len()
        );
        for (sequence, count) in growth {
            let tokens = self.sequences.entry(*sequence).or_default();
            let more = (tokens.len + count)
                .div_ceil(BLOCK)
                .saturating_sub(tokens.blocks.len());
            tokens
                .blocks
                .extend(self.free.drain(self.free.len() - more..));
        }
        Ok(())
    }

    fn run(&self, growth: &[(Sequence, usize)], rows: Range<usize>) -> Result<Run> {
        let members = || growth.iter().map(|(sequence, _)| &self.sequences[sequence]);
        let lengths: Vec<_> = members()
            .map(|tokens| (tokens.len + growth[0].1) as i64)
            .collect();
        let longest = lengths.iter().max().map_or(0, |len| *len as usize);
        // A shorter row repeats its last block, so that every id is in range.
        let width = longest.div_ceil(BLOCK);
        let ids = members()
            .flat_map(|tokens| (0..width).map(|at| tokens.blocks[at.min(tokens.blocks.len() - 1)]));
        Ok(Run {
            table: Tensor::from_slice(
                self.stream(),
                &ids.collect::<Vec<_>>(),
                [growth.len(), width],
            )?,
            sequences: growth.iter().map(|(sequence, _)| *sequence).collect(),
            lookup: Default::default(),
            rows,
            lengths,
            longest,
        })
    }
}

impl fmt::Debug for PagedCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PagedCache")
            .field("shape", &self.shape)
            .field("sequences", &self.sequences.len())
            .field("free_blocks", &self.free.len())
            .finish()
    }
}

fn check_not_recording() -> Result<()> {
    require!(
        !is_recording(),
        Argument,
        "a paged cache cannot be prepared, since each step has other lengths"
    );
    Ok(())
}

/// Neighbouring sequences of a step that have the same number of new tokens.
#[derive(Debug)]
struct Run {
    sequences: Vec<Sequence>,
    /// Their tokens among those of the step.
    rows: Range<usize>,
    /// With the new tokens.
    lengths: Vec<i64>,
    longest: usize,
    table: Tensor,
    /// What [`Step::lookup`] made for the first layer, which serves the others too.
    lookup: std::sync::OnceLock<[Tensor; 2]>,
}

/// New tokens of some sequences of a [`PagedCache`], on their way through a model's layers.
///
/// Its tensors are `[tokens, heads, head size]`, with the tokens of one sequence after those of another,
/// in the order given to [`PagedCache::step`]. The sequences grow when the last layer has been
/// [written](Self::write). A step that ends earlier leaves their lengths as they were.
#[derive(Debug)]
pub struct Step<'a> {
    cache: &'a mut PagedCache,
    positions: Vec<i64>,
    slots: Tensor,
    runs: Vec<Run>,
    is_written: Vec<bool>,
}

impl Step<'_> {
    /// The position of each token in its sequence, for a rotary or a learned embedding.
    pub fn positions(&self) -> &[i64] {
        &self.positions
    }

    /// Checks that `tensor` has `heads` heads for each token, and gives the layer's keys and values.
    fn layer(&self, layer: usize, tensor: &Tensor, heads: usize) -> Result<&[Tensor; 2]> {
        check_not_recording()?;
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
        if !self.is_written.contains(&false) {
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
            return fused(
                [query, &keys?, &values?],
                heads,
                scale,
                Hidden::Future,
                Some(pages),
                out,
            );
        }
        let [slots, hidden] = self.lookup(run)?;
        let [keys, values] = [keys, values].map(|cache| {
            let tokens = cache.view([blocks * BLOCK, width])?.embedding(slots)?;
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

    /// For the composed route: the slots of each sequence, and which of them each query may not see.
    ///
    /// A shorter sequence repeats its own last slot. Another slot may hold NaN from an earlier owner,
    /// which a weight of 0 would not hide.
    fn lookup<'a>(&self, run: &'a Run) -> Result<&'a [Tensor; 2]> {
        if let Some(lookup) = run.lookup.get() {
            return Ok(lookup);
        }
        let (stream, batch, mut slots) = (self.cache.stream(), run.sequences.len(), Vec::new());
        for (sequence, len) in run.sequences.iter().zip(&run.lengths) {
            let tokens = &self.cache.sequences[sequence];
            slots.extend((0..run.longest).map(|at| tokens.slot(at.min(*len as usize - 1))));
        }
        let slots = Tensor::from_slice(stream, &slots, [batch, run.longest])?;
        let own = Tensor::from_slice(
            stream,
            &self.positions[run.rows.clone()],
            [batch, 1, run.rows.len() / batch, 1],
        )?;
        let hidden = Tensor::arange(stream, DType::I64, 0, run.longest, 1)?.gt(&own)?;
        Ok(run.lookup.get_or_init(|| [slots, hidden]))
    }
}
