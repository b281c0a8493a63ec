//! Elementwise work: functions, casts and fills.

use ascend_sys::acl::{ACL_DOUBLE, aclDataType};
use smallvec::SmallVec;

use super::codec::{Codec, round};
use super::lines::ACROSS;
use super::{Block, Buffer, Lane, Lines, TILE, View, in_parallel, pieces};
use crate::aclnn::dtype::is_float;
use crate::aclnn::{Result, Scalar};

/// The loop of an elementwise function over one tile.
macro_rules! tile {
    ($lane:ty, $run:path, |$($input:ident),*| $value:expr) => {
        Some(|inputs: &[&[$lane]], out: &mut [$lane]| {
            #[allow(dead_code)]
            type L = $lane;
            $run(
                #[inline(always)]
                || {
                    let &[$($input),*] = inputs else { panic!("the function has another number of operands") };
                    $(let $input = &$input[..out.len()];)*
                    #[allow(clippy::needless_range_loop)]
                    for at in 0..out.len() {
                        $(let $input = $input[at];)*
                        out[at] = $value;
                    }
                },
            )
        })
    };
}

/// A [`Function`] of floats. The expression is compiled for f32 and for f64, which `L` names.
macro_rules! floats {
    ($($function:tt)*) => {
        $crate::aclnn::tile::Function {
            f32: tile!(f32, $crate::aclnn::tile::vectorised, $($function)*),
            ..doubles!($($function)*)
        }
    };
}

/// A [`Function`] that computes every dtype in f64: the least code, for what has no vector form.
macro_rules! doubles {
    ($($function:tt)*) => {
        $crate::aclnn::tile::Function {
            f64: tile!(f64, $crate::aclnn::tile::Function::plainly, $($function)*),
            ..$crate::aclnn::tile::Function::NONE
        }
    };
}

/// A [`Function`] of integers and bools, in i64.
macro_rules! integers {
    ($($function:tt)*) => {
        $crate::aclnn::tile::Function {
            i64: tile!(i64, $crate::aclnn::tile::vectorised, $($function)*),
            ..$crate::aclnn::tile::Function::NONE
        }
    };
}

/// A [`Function`] whose expression serves all three lanes.
macro_rules! numbers {
    ($($function:tt)*) => {
        floats!($($function)*).or(integers!($($function)*))
    };
}

/// Computes a tile of the output from the same tile of each input.
type Tile<L> = fn(&[&[L]], &mut [L]);

/// An elementwise function, in each lane that it has. It captures nothing: a constant is one more
/// operand.
#[derive(Clone, Copy)]
pub(crate) struct Function {
    pub(crate) f32: Option<Tile<f32>>,
    pub(crate) f64: Option<Tile<f64>>,
    pub(crate) i64: Option<Tile<i64>>,
}

impl Function {
    pub(crate) const NONE: Self = Self {
        f32: None,
        f64: None,
        i64: None,
    };

    #[inline(always)]
    pub(crate) fn plainly(code: impl FnOnce()) {
        code()
    }

    /// Takes the lanes that it lacks from `other`.
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            f32: self.f32.or(other.f32),
            f64: self.f64.or(other.f64),
            i64: self.i64.or(other.i64),
        }
    }

    /// Computes in the lane of `dtype`, or in f64 if it lacks that one.
    pub(crate) fn run(self, dtype: aclDataType, sources: &[Source], out: &View) -> Result {
        match self {
            Self {
                i64: Some(tile), ..
            } if !is_float(dtype) => map(sources, out, &tile),
            Self {
                f32: Some(tile), ..
            } if is_float(dtype) && dtype != ACL_DOUBLE => map(sources, out, &tile),
            Self { f64, .. } => map(sources, out, &f64.expect("the function takes no floats")),
        }
    }
}

/// An input of an elementwise function.
#[allow(clippy::large_enum_variant)]
pub(crate) enum Source {
    /// It broadcasts to the output.
    View(View),
    /// The value, once it is cast to the dtype.
    Constant(Scalar, aclDataType),
}

/// Views of one shape, cut into the same blocks in the order of the output's memory.
struct Tiling {
    out: Lines,
    inputs: Vec<Lines>,
    tile: [usize; 2],
}

impl Tiling {
    fn new<'a>(out: &View, inputs: impl Iterator<Item = &'a View>) -> Self {
        let order = out.memory_order();
        let inputs: Vec<_> = inputs
            .map(|input| input.stretched(&out.dims).permuted(&order))
            .collect();
        let out = out.permuted(&order);
        // An input that is transposed against the output is read in squares.
        let adjacent_axis = |input: &View| {
            let is_adjacent = |axis: &usize| input.strides[*axis] == 1 && input.dims[*axis] >= 8;
            let axis = (0..input.dims.len()).rfind(is_adjacent)?;
            (*input.strides.last()? > 1).then_some(axis)
        };
        let (outer, tile) = match inputs.iter().find_map(adjacent_axis) {
            Some(axis) => (axis + 1, [2 * ACROSS, 2 * ACROSS]),
            None => (0, [1, 4 * TILE]),
        };
        Self {
            out: Lines::new(out, outer),
            inputs: inputs
                .into_iter()
                .map(|input| Lines::new(input, outer))
                .collect(),
            tile,
        }
    }

    /// Calls `work` on all cores, each time with some of the blocks.
    fn share(&self, work: &(dyn Fn(&mut dyn Iterator<Item = Block>) + Sync)) -> Result {
        let ([height, width], count, len) = (self.tile, self.out.count(), self.out.len());
        let across = len.div_ceil(width);
        in_parallel(
            count.div_ceil(height) * across,
            height * width.min(len),
            &|tiles| {
                work(&mut tiles.map(|tile| {
                    let (top, left) = (tile / across * height, tile % across * width);
                    Block {
                        lines: top..count.min(top + height),
                        span: left..len.min(left + width),
                    }
                }));
                Ok(())
            },
        )
    }
}

/// What [`map`] calls for each tile.
type AnyTile<'a, L> = dyn Fn(&[&[L]], &mut [L]) + Sync + 'a;

/// Writes `out` from the sources, tile by tile. It may be exactly one of them.
pub(crate) fn map<L: Lane>(sources: &[Source], out: &View, tile: &AnyTile<'_, L>) -> Result {
    let views = sources.iter().filter_map(|source| match source {
        Source::View(view) => Some(view),
        Source::Constant(..) => None,
    });
    let tiling = Tiling::new(out, views);
    let largest = out.count().min(tiling.tile[0] * tiling.tile[1]);
    tiling.share(&|blocks| {
        let mut buffers: Vec<Buffer> = sources.iter().map(|_| Buffer::default()).collect();
        let mut written = Buffer::default();
        for (source, buffer) in sources.iter().zip(&mut buffers) {
            if let Source::Constant(scalar, dtype) = source {
                buffer.take(largest).fill(scalar.cast::<L>(*dtype));
            }
        }
        for block in blocks {
            let (mut inputs, mut values) = (tiling.inputs.iter(), SmallVec::<[&[L]; 8]>::new());
            for (source, buffer) in sources.iter().zip(&mut buffers) {
                values.push(
                    match matches!(source, Source::View(_)).then(|| inputs.next()) {
                        Some(Some(input)) => input.read(&block, buffer),
                        _ => buffer.take(block.count()),
                    },
                );
            }
            tile(&values, &mut tiling.out.write(&block, &mut written));
        }
    })
}

/// Copies to a view that `from` broadcasts to, as `aclnnCast` does. Between equal dtypes it keeps
/// the bits.
pub(crate) fn convert(from: &View, to: &View) -> Result {
    let tiling = Tiling::new(to, [from].into_iter());
    let (input, out) = (&tiling.inputs[0], &tiling.out);
    let exact = match (from.dtype, to.dtype) {
        (from, to) if is_float(to) && from != ACL_DOUBLE => to,
        (from, _) => from,
    };
    tiling.share(&|blocks| {
        let (mut read, mut written) = (Buffer::default(), Buffer::default());
        for block in blocks {
            if from.dtype != to.dtype || from.through.is_some() || to.through.is_some() {
                in_lane!(exact, L => {
                    let values = input.read::<L>(&block, &mut read);
                    out.write(&block, &mut written).copy_from_slice(values)
                });
                continue;
            }
            let codec = Codec::raw(from.dtype);
            if from.is_written {
                let bits = read.bytes(block.count() * codec.size);
                input.load(&block, bits, &codec);
                out.write_bits(&block, &mut written).copy_from_slice(bits);
            } else {
                input.load(&block, &mut out.write_bits(&block, &mut written), &codec);
            }
        }
    })
}

/// The absolute values of 16-bit floats, which need no conversion. `to` may be exactly `from`.
pub(crate) fn clear_signs(from: &View, to: &View) -> Result {
    let (tiling, codec) = (Tiling::new(to, [from].into_iter()), Codec::raw(from.dtype));
    tiling.share(&|blocks| {
        let (mut read, mut written) = (Buffer::default(), Buffer::default());
        for block in blocks {
            let bits = read.take::<u16>(block.count());
            tiling.inputs[0].load(&block, bytemuck::cast_slice_mut(bits), &codec);
            let mut out = tiling.out.write_bits::<u16>(&block, &mut written);
            (out.iter_mut().zip(&*bits)).for_each(|(out, bits)| *out = bits & 0x7FFF);
        }
    })
}

/// Writes `out` in tiles. `fill` gets the row-major number of a tile's first element.
pub(crate) fn generate<L: Lane>(out: &View, fill: &(dyn Fn(usize, &mut [L]) + Sync)) -> Result {
    let out = out.flat();
    in_parallel(out.len(), 1, &|elements| {
        let mut buffer = Buffer::default();
        for span in pieces(elements, TILE) {
            let block = Block { lines: 0..1, span };
            fill(block.span.start, &mut out.write(&block, &mut buffer));
        }
        Ok(())
    })
}

impl Scalar {
    /// Its value once CANN has made a tensor of `dtype` from it.
    pub(crate) fn cast<L: Lane>(self, dtype: aclDataType) -> L {
        if dtype == ascend_sys::acl::ACL_BOOL {
            return L::from_bool(self.to_f64() != 0.0);
        }
        let mut value = [self.to_lane()];
        round(&mut value, dtype);
        value[0]
    }
}
