//! Decoding through a graph.
//!
//! A graph fixes every length, but sequences grow. So attention is captured for a round number of
//! blocks, and a mask hides what is past each token. A step uploads only its tokens and their slots.
//! The graph counts the positions itself, and the table of blocks seldom changes.

use std::fmt;

use super::step::Run;
use super::{BLOCK, PagedCache, Sequence, Step};
use crate::error::{named, require};
use crate::ops::index::checks_indices;
use crate::{DType, Error, Graph, Result, Tensor};

/// A model's step of decoding, as a [`Graph`] that is captured again only when it must be.
///
/// ```
/// use ascend_ops::{CacheShape, DType, DecodeGraph, Device, Error, PagedCache, Tensor};
///
/// # ascend_ops::rt::allow_simulator();
/// let stream = Device::new(0)?.stream()?;
/// let shape = CacheShape { layers: 1, blocks: 4, heads: 1, head_size: 16 };
/// let mut cache = PagedCache::new(&stream, DType::F16, shape)?;
/// let table = Tensor::zeros(&stream, DType::F16, [100, 16])?;
/// let (sequence, mut graph) = (cache.add(), DecodeGraph::new());
/// for token in [5, 6, 7] {
///     // The closure runs for the first token only.
///     let result = graph.step(&mut cache, &[(sequence, token)], |step, tokens| {
///         let x = table.embedding(tokens)?.unsqueeze(1)?;
///         step.write(0, &x, &x)?;
///         step.attention(0, &x, None)
///     })?;
///     assert_eq!(result.shape(), [1, 1, 16]);
/// }
/// assert_eq!(cache.len(sequence)?, 3);
/// # Ok::<(), Error>(())
/// ```
pub struct DecodeGraph<T>(Option<Captured<T>>);

struct Captured<T> {
    /// `None` while indices are checked, which a graph cannot do.
    graph: Option<Graph>,
    result: T,
    /// The two parts of [`Numbers`], on the device.
    numbers: [Tensor; 2],
    /// What the second of them holds now.
    places: Vec<i32>,
    /// The id of the cache, and [`Numbers::blocks`].
    key: (u64, Vec<usize>),
}

/// All that a step needs to know of its sequences.
struct Numbers {
    /// The slot of each new token, and then the id of each.
    tokens: Vec<i32>,
    /// The position before each new token, and then the table of blocks.
    places: Vec<i32>,
    /// How many blocks of each sequence attention reads. The largest number is the table's width.
    blocks: Vec<usize>,
}

impl<T> DecodeGraph<T> {
    /// A graph that has captured nothing yet.
    pub fn new() -> Self {
        Self(None)
    }

    /// Adds one token to each sequence, and returns the value that `work` returned at the capture.
    /// After each replay, the tensors in that value hold the new results.
    ///
    /// `work` gets the step and the tokens, as i32 on the device. It must write every layer of the
    /// step. It is called only when the graph is captured: at the first step, when the number of
    /// sequences changes, and when a sequence's number of blocks passes a power of two. In a nearly
    /// full cache, each new block causes a capture. So `work` must queue the same work each time, under
    /// the rules of [`Graph::capture`]. After an error, no sequence has grown.
    pub fn step<E: From<Error> + From<ascend_rt::Error>>(
        &mut self,
        cache: &mut PagedCache,
        tokens: &[(Sequence, u32)],
        work: impl FnOnce(&mut Step<'_>, &Tensor) -> Result<T, E>,
    ) -> Result<&T, E> {
        let new = named("DecodeGraph::step", &[], || cache.numbers(tokens))?;
        let batch = tokens.len();
        let key = (cache.id, new.blocks);
        let is_current = |captured: &Captured<T>| captured.key == key && !checks_indices();
        // A graph that no longer serves is dropped first, so that the next can have its memory.
        let mut captured = match self.0.take().filter(is_current) {
            Some(mut captured) if captured.graph.is_some() => {
                captured.numbers[0].write(&new.tokens)?;
                if captured.places != new.places {
                    captured.numbers[1].write(&new.places)?;
                }
                captured.graph.iter_mut().try_for_each(Graph::replay)?;
                captured
            }
            _ => {
                let stream = cache.stream().clone();
                let upload = |values: &[i32]| Tensor::from_slice(&stream, values, [values.len()]);
                let numbers = [upload(&new.tokens)?, upload(&new.places)?];
                let run = || {
                    let mut step = cache.padded_step(tokens, &numbers, &key.1)?;
                    // A copy, so that `work` cannot reach the slots.
                    let ids = numbers[0].narrow(0, batch, batch)?.cast(DType::I32)?;
                    let result = work(&mut step, &ids)?;
                    Ok::<_, E>(check_written(&step).map(|()| result)?)
                };
                let (graph, result) = match checks_indices() {
                    true => (None, run()?),
                    false => Graph::capture(&stream, run).map(|(graph, it)| (Some(graph), it))?,
                };
                Captured {
                    graph,
                    result,
                    numbers,
                    places: Vec::new(),
                    key,
                }
            }
        };
        captured.places = new.places;
        for ((sequence, _), position) in tokens.iter().zip(&mut captured.places) {
            cache.sequences.entry(*sequence).or_default().len += 1;
            *position += 1;
        }
        Ok(&self.0.insert(captured).result)
    }
}

fn width_of(blocks: &[usize]) -> usize {
    blocks.iter().copied().max().unwrap_or(1)
}

fn check_written(step: &Step<'_>) -> Result<()> {
    require!(
        !step.is_written.contains(&false),
        Argument,
        "a captured step must write every layer of the cache"
    );
    Ok(())
}

impl PagedCache {
    /// Makes room for the tokens.
    fn numbers(&mut self, tokens: &[(Sequence, u32)]) -> Result<Numbers> {
        self.reserve(&Vec::from_iter(tokens.iter().map(|(it, _)| (*it, 1))))?;
        (tokens.iter()).try_for_each(|(sequence, _)| self.clear_tail(*sequence))?;
        let members = || tokens.iter().map(|(sequence, _)| &self.sequences[sequence]);
        let exact = Vec::from_iter(members().map(|it| it.len / BLOCK + 1));
        let rounded = Vec::from_iter(exact.iter().map(|it| it.next_power_of_two()));
        let equal = vec![width_of(&rounded); tokens.len()];
        // The roundest numbers change least often. CANN refuses more blocks in all than the cache has.
        let fits = |blocks: &Vec<usize>| blocks.iter().sum::<usize>() <= self.shape.blocks;
        let blocks = [equal, rounded].into_iter().find(fits).unwrap_or(exact);
        let width = width_of(&blocks);
        let ids = (tokens.iter()).map(|(_, id)| i32::try_from(*id).unwrap_or(i32::MAX));
        let table = members().flat_map(|it| it.table_row(width));
        Ok(Numbers {
            tokens: members().map(|it| it.slot(it.len)).chain(ids).collect(),
            places: members().map(|it| it.len as i32 - 1).chain(table).collect(),
            blocks,
        })
    }

    /// Zeroes what lies past the end of a sequence. The mask gives it a weight of 0, but that would not
    /// hide a NaN of an earlier owner.
    fn clear_tail(&mut self, sequence: Sequence) -> Result<()> {
        let (tokens, stream) = (&self.sequences[&sequence], self.layers[0][0].stream());
        for (at, block) in tokens.blocks.iter().enumerate().skip(tokens.len / BLOCK) {
            let (block, used) = (*block as usize, tokens.len.saturating_sub(at * BLOCK));
            for cache in (self.layers.iter().flatten()).filter(|_| self.is_stale[block]) {
                let row = cache.strides()[1] * cache.dtype().size();
                let tail = (block * BLOCK + used) * row..(block + 1) * BLOCK * row;
                cache.buffer.view(tail)?.fill(0, stream)?;
            }
            self.is_stale[block] = false;
        }
        Ok(())
    }

    fn padded_step(
        &mut self,
        tokens: &[(Sequence, u32)],
        [slots, places]: &[Tensor; 2],
        blocks: &[usize],
    ) -> Result<Step<'_>> {
        let (batch, width) = (tokens.len(), width_of(blocks));
        let sequences = Vec::from_iter(tokens.iter().map(|(sequence, _)| *sequence));
        let (position_ids, table) = (places.narrow(0, 0, batch)?, places.slice(0, batch.., 1)?);
        position_ids.add_into(1, &position_ids)?;
        Ok(Step {
            positions: Vec::from_iter(sequences.iter().map(|it| self.sequences[it].len as i64)),
            slots: slots.narrow(0, 0, batch)?,
            position_ids,
            is_padded: true,
            runs: vec![Run {
                sequences,
                rows: 0..batch,
                lengths: Vec::from_iter(blocks.iter().map(|it| (it * BLOCK) as i64)),
                longest: width * BLOCK,
                table: table.view([batch, width])?,
                lookup: Default::default(),
            }],
            is_written: vec![false; self.layers.len()],
            cache: self,
        })
    }
}

impl<T> Default for DecodeGraph<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for DecodeGraph<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graph = self.0.as_ref().and_then(|it| it.graph.as_ref());
        f.debug_tuple("DecodeGraph").field(&graph).finish()
    }
}
