//! A cache of keys and values in blocks, for sequences that join and leave.
//!
//! Hardware reads and writes wherever a block's id or a slot points. So the cache makes all of them on
//! the host, and neither they nor the blocks ever reach the user.

mod graph;
mod step;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

pub use self::graph::DecodeGraph;
pub use self::step::Step;
use self::step::{Run, check_not_repeated};
use crate::dtypes::CORE_FLOATS;
use crate::error::{named, refusal, require};
use crate::{DType, Precision, Result, Stream, Tensor};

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

/// A sequence in a [`PagedCache`]. It is an id, which is unique even across caches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sequence(u64);

fn unique_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[derive(Default)]
struct Tokens {
    len: usize,
    /// At least enough for `len`.
    blocks: Vec<i32>,
}

impl Tokens {
    /// `width` ids of blocks. A shorter sequence repeats its last, so that every id is in range.
    fn table_row(&self, width: usize) -> impl Iterator<Item = i32> {
        (0..width).map(|at| self.blocks[at.min(self.blocks.len() - 1)])
    }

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
    /// No other cache has it.
    id: u64,
    shape: CacheShape,
    /// The keys and the values of each layer, as `[blocks, BLOCK, heads, head size]`.
    layers: Vec<[Tensor; 2]>,
    free: Vec<i32>,
    /// For each block, whether it may hold keys and values past the end of its sequence.
    is_stale: Vec<bool>,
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
                id: unique_number(),
                shape,
                layers: layers.collect::<Result<_>>()?,
                free: (0..blocks as i32).rev().collect(),
                is_stale: vec![false; blocks],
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
        let sequence = Sequence(unique_number());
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
        for block in &tokens.blocks[len / BLOCK..] {
            self.is_stale[*block as usize] = true;
        }
        self.free.extend(tokens.blocks.drain(len.div_ceil(BLOCK)..));
        Ok(())
    }

    /// Forgets a sequence, and frees its blocks.
    pub fn remove(&mut self, sequence: Sequence) -> Result<()> {
        self.truncate(sequence, 0)?;
        self.sequences.remove(&sequence);
        Ok(())
    }

    /// Begins a step. `growth` lists each sequence with its number of new tokens. If too few blocks are
    /// free, it is an error and nothing changes.
    ///
    /// Neighbours in the list that have the same number of new tokens share one launch of attention. So
    /// put the sequences that decode next to each other. A step cannot be [prepared](crate::Prepared),
    /// and only a [`DecodeGraph`] can capture one.
    pub fn step(&mut self, growth: &[(Sequence, usize)]) -> Result<Step<'_>> {
        named("PagedCache::step", &[], || self.reserve(growth))?;
        let (mut positions, mut slots, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        for run in growth.chunk_by(|a, b| a.1 == b.1) {
            let first = slots.len();
            for (sequence, count) in run {
                let tokens = &self.sequences[sequence];
                let new = tokens.len..tokens.len + count;
                // The step may end before the sequence has grown.
                for block in &tokens.blocks[tokens.len / BLOCK..] {
                    self.is_stale[*block as usize] = true;
                }
                slots.extend(new.clone().map(|position| tokens.slot(position)));
                positions.extend(new.map(|position| position as i64));
            }
            runs.push(self.run(run, first..slots.len())?);
        }
        let tokens = slots.len();
        slots.extend(positions.iter().map(|position| *position as i32));
        let both = Tensor::from_slice(self.stream(), &slots, [2, tokens])?;
        Ok(Step {
            slots: both.select(0, 0)?,
            position_ids: both.select(0, 1)?,
            is_padded: false,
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
        check_not_repeated()?;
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
        let width = longest.div_ceil(BLOCK);
        let ids = members().flat_map(|tokens| tokens.table_row(width));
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
