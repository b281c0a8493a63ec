//! An operand as a matrix, whose blocks are read and written in a lane.

use std::cell::Cell;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::codec::{Codec, round};
use super::lane::saturate;
use super::view::of_size;
use super::{Buffer, Lane, TILE, View, Walk, in_parallel, pieces};
use crate::aclnn::Result;
use crate::select::{Isa, transpose};

/// The fewest adjacent lines that are worth transposing.
const FEW_LINES: usize = 8;
/// How many lines are read together where they lie side by side.
pub(super) const ACROSS: usize = 64;
/// Elements that are transposed at a time.
const TRANSPOSED: usize = 4096;
/// How many runs ahead memory is asked for, since the processor does not foresee such jumps.
const RUNS_AHEAD: usize = 8;

thread_local! {
    static SCRATCH: Cell<Buffer> = Cell::default();
}

/// A view whose last few axes make up one *line*.
pub(crate) struct Lines {
    pub(super) view: View,
    outer: Walk,
    inner: Walk,
    all: Walk,
}

/// The same stretch of some lines. In a tile it lies line after line.
#[derive(Clone)]
pub(crate) struct Block {
    pub(crate) lines: Range<usize>,
    pub(crate) span: Range<usize>,
}

impl Block {
    pub(crate) fn count(&self) -> usize {
        self.lines.len() * self.span.len()
    }
}

impl View {
    /// The lines along `axes`, in the row-major order of the other axes. With no axes, each element
    /// is a line.
    pub(crate) fn lines(&self, axes: &[usize]) -> Lines {
        let inner = axes.iter().filter(|axis| **axis < self.dims.len()).count();
        Lines::new(self.with_last(axes), self.dims.len() - inner)
    }

    /// All the elements as one line.
    pub(crate) fn flat(&self) -> Lines {
        Lines::new(self.clone(), 0)
    }
}

impl Lines {
    /// The first `outer` axes number the lines.
    pub(super) fn new(view: View, outer: usize) -> Self {
        let (dims, strides) = (&view.dims, &view.strides);
        Self {
            outer: Walk::new(&dims[..outer], &strides[..outer]),
            inner: Walk::new(&dims[outer..], &strides[outer..]),
            all: Walk::new(dims, strides),
            view,
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.outer.count
    }

    /// The number of elements in a line.
    pub(crate) fn len(&self) -> usize {
        self.inner.count
    }

    pub(crate) fn whole(&self, lines: Range<usize>) -> Block {
        let span = 0..self.len();
        Block { lines, span }
    }

    /// Whether neighbouring lines are adjacent in memory, and a line's own elements are not.
    pub(crate) fn lie_side_by_side(&self) -> bool {
        self.outer.stride == 1 && self.outer.run >= FEW_LINES && self.inner.stride > 1
    }

    /// The height and width of blocks that are read fast and stay in the cache.
    pub(crate) fn tile(&self) -> [usize; 2] {
        if self.lie_side_by_side() {
            [ACROSS, 2 * ACROSS]
        } else {
            [(TILE / self.len().max(1)).max(1), TILE]
        }
    }

    /// Calls `work` on all cores, for groups of whole lines and with buffers of that core's own.
    pub(crate) fn in_groups(
        &self,
        work: &(dyn Fn(Range<usize>, &mut [Buffer; 8]) -> Result + Sync),
    ) -> Result {
        let height = match self.lie_side_by_side() {
            true => ((1 << 16) / self.len().max(1)).clamp(16, ACROSS),
            false => self.tile()[0],
        };
        let cost = height.saturating_mul(self.len());
        in_parallel(self.count().div_ceil(height), cost, &|groups| {
            let mut buffers = Default::default();
            let lines = groups.start * height..self.count().min(groups.end * height);
            pieces(lines, height).try_for_each(|lines| work(lines, &mut buffers))
        })
    }

    /// The block's values, in place where they already lie so.
    pub(crate) fn read<'a, L: Lane>(&'a self, block: &Block, buffer: &'a mut Buffer) -> &'a [L] {
        let codec = Codec::reading::<L>(&self.view);
        if codec.is_copy
            && !self.view.is_written
            && self.view.through.is_none()
            && let Some(offset) = self.dense(block)
        {
            return cast_slice(self.view.lend(offset, block.count()));
        }
        let values = buffer.take(block.count());
        self.load(block, cast_slice_mut(values), &codec);
        if let Some(dtype) = self.view.through {
            round(values, dtype);
        }
        values
    }

    /// Room for the block's values, which are stored when it is dropped.
    pub(crate) fn write<'a, L: Lane>(
        &'a self,
        block: &Block,
        buffer: &'a mut Buffer,
    ) -> Draft<'a, L> {
        self.draft(
            block,
            buffer,
            Codec::of::<L>(self.view.dtype),
            |view, values| {
                if let Some(dtype) = view.through {
                    if view.saturates {
                        saturate(values, dtype);
                    }
                    round(values, dtype);
                }
                if view.saturates {
                    saturate(values, view.dtype);
                }
            },
        )
    }

    /// As [`Self::write`], for the elements' bits.
    pub(super) fn write_bits<'a, T: Pod>(
        &'a self,
        block: &Block,
        buffer: &'a mut Buffer,
    ) -> Draft<'a, T> {
        self.draft(block, buffer, Codec::raw(self.view.dtype), |_, _| {})
    }

    fn draft<'a, T: Pod>(
        &'a self,
        block: &Block,
        buffer: &'a mut Buffer,
        codec: Codec,
        finish: fn(&View, &mut [T]),
    ) -> Draft<'a, T> {
        let in_place = self.dense(block).filter(|_| codec.is_copy);
        let bytes = match in_place {
            Some(offset) => self.view.lend_mut(offset, block.count()),
            None => buffer.bytes(block.count() * codec.size),
        };
        Draft {
            lines: self,
            values: if bytes.is_empty() {
                &mut []
            } else {
                cast_slice_mut(bytes)
            },
            pending: in_place.is_none().then(|| (block.clone(), codec)),
            finish,
        }
    }

    /// The block's place among all the elements, if it leaves none out.
    fn stretch(&self, Block { lines, span }: &Block) -> Option<Range<usize>> {
        let start = lines.start * self.len() + span.start;
        (lines.len() == 1 || span.len() == self.len())
            .then(|| start..start + lines.len() * span.len())
    }

    /// The offset of a block that is not empty and lies in memory as it does in a tile.
    fn dense(&self, block: &Block) -> Option<usize> {
        let elements = self.stretch(block)?;
        (!elements.is_empty() && self.all.is_dense(&elements))
            .then(|| self.all.offset(elements.start))
    }

    /// Calls `visit` with the offset and stride of each run, and with its place in the tile.
    fn runs(&self, block: &Block, visit: &mut dyn FnMut(usize, usize, Range<usize>)) {
        match self.stretch(block) {
            Some(elements) => self.all.runs(elements, |offset, place| {
                visit(offset, self.all.stride, place)
            }),
            None => self.runs_of(
                [&self.outer, &self.inner],
                [&block.lines, &block.span],
                visit,
            ),
        }
    }

    fn runs_of(
        &self,
        [outer, inner]: [&Walk; 2],
        [lines, span]: [&Range<usize>; 2],
        visit: &mut dyn FnMut(usize, usize, Range<usize>),
    ) {
        let is_short = inner.stride == 1 && span.len() <= 4 * ACROSS;
        outer.runs(lines.clone(), |first, rows| {
            for (step, row) in rows.enumerate() {
                let (start, at) = (first + step * outer.stride, row * span.len());
                inner.runs(span.clone(), |offset, place| {
                    if is_short {
                        self.view
                            .prefetch(start + offset + RUNS_AHEAD * outer.stride, place.len());
                    }
                    visit(
                        start + offset,
                        inner.stride,
                        at + place.start..at + place.end,
                    )
                });
            }
        });
    }

    pub(super) fn load(&self, block: &Block, to: &mut [u8], codec: &Codec) {
        let size = codec.size;
        let load = |to: &mut [u8], offset, stride, place: Range<usize>| {
            self.view.load_run(
                offset,
                stride,
                &mut to[place.start * size..place.end * size],
                codec,
            )
        };
        let Block { lines, span } = block;
        if !self.lie_side_by_side() || lines.len() < FEW_LINES {
            return self.runs(block, &mut |offset, stride, place| {
                load(to, offset, stride, place)
            });
        }
        let mut scratch = SCRATCH.take();
        for part in Self::transposed_parts(block) {
            let tile = scratch.bytes(part.count() * size);
            let (walks, ranges) = ([&self.inner, &self.outer], [&part.span, &part.lines]);
            self.runs_of(walks, ranges, &mut |offset, stride, place| {
                load(tile, offset, stride, place)
            });
            let corner =
                (part.lines.start - lines.start) * span.len() + part.span.start - span.start;
            let shape = [part.span.len(), part.lines.len()];
            transpose_bytes(
                size,
                shape,
                tile,
                shape[1],
                &mut to[corner * size..],
                span.len(),
            );
        }
        SCRATCH.set(scratch);
    }

    fn store(&self, block: &Block, from: &[u8], codec: &Codec) {
        let size = codec.size;
        let store = |from: &[u8], offset, stride, place: Range<usize>| {
            self.view.store_run(
                offset,
                stride,
                &from[place.start * size..place.end * size],
                codec,
            )
        };
        let Block { lines, span } = block;
        if !self.lie_side_by_side() || lines.len() < FEW_LINES {
            return self.runs(block, &mut |offset, stride, place| {
                store(from, offset, stride, place)
            });
        }
        let mut scratch = SCRATCH.take();
        for part in Self::transposed_parts(block) {
            let tile = scratch.bytes(part.count() * size);
            let corner =
                (part.lines.start - lines.start) * span.len() + part.span.start - span.start;
            let shape = [part.lines.len(), part.span.len()];
            transpose_bytes(
                size,
                shape,
                &from[corner * size..],
                span.len(),
                tile,
                shape[0],
            );
            let (walks, ranges) = ([&self.inner, &self.outer], [&part.span, &part.lines]);
            self.runs_of(walks, ranges, &mut |offset, stride, place| {
                store(tile, offset, stride, place)
            });
        }
        SCRATCH.set(scratch);
    }

    fn transposed_parts(block: &Block) -> impl Iterator<Item = Block> {
        pieces(block.lines.clone(), ACROSS).flat_map(|lines| {
            let width = (TRANSPOSED / lines.len()).next_multiple_of(FEW_LINES);
            pieces(block.span.clone(), width).map(move |span| {
                let lines = lines.clone();
                Block { lines, span }
            })
        })
    }
}

fn transpose_bytes(
    size: usize,
    shape: [usize; 2],
    from: &[u8],
    from_pitch: usize,
    to: &mut [u8],
    to_pitch: usize,
) {
    of_size!(size, T => {
        transpose::<T>(Isa::best(), shape, cast_slice(from), from_pitch, cast_slice_mut(to), to_pitch)
    })
}

/// The values of a block that is being written.
pub(crate) struct Draft<'a, T: Pod> {
    lines: &'a Lines,
    values: &'a mut [T],
    /// Where they go, unless they lie there already.
    pending: Option<(Block, Codec)>,
    finish: fn(&View, &mut [T]),
}

impl<T: Pod> Deref for Draft<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.values
    }
}

impl<T: Pod> DerefMut for Draft<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.values
    }
}

impl<T: Pod> Drop for Draft<'_, T> {
    fn drop(&mut self) {
        if std::thread::panicking() || self.values.is_empty() {
            return;
        }
        (self.finish)(&self.lines.view, self.values);
        if let Some((block, codec)) = &self.pending {
            self.lines.store(block, cast_slice(self.values), codec);
        }
    }
}
