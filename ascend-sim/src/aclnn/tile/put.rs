//! Writes to computed offsets, which is what every update by index comes to.

use ascend_sys::acl::{ACL_BF16, ACL_FLOAT, ACL_FLOAT16};
use bytemuck::{cast_slice, cast_slice_mut};

use super::codec::Codec;
use super::lane::saturate;
use super::{Block, Buffer, Lane, TILE, View, convert, pieces};
use crate::aclnn::Result;

/// What becomes of an element and the value that is put there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Update {
    Replace,
    Add,
    Multiply,
    Larger,
    Smaller,
}

/// What [`put`] calls to learn where the values from a given number on go.
type Offsets<'a> = dyn Fn(usize, &mut [usize]) + 'a;

/// Copies `input` to `out`, unless they are the same elements, and lets `write` change the copy.
/// 16-bit floats are combined in f32 and rounded once.
pub(crate) fn updated(
    input: &View,
    out: &View,
    how: Update,
    write: &dyn Fn(&View) -> Result,
) -> Result {
    if how != Update::Replace && matches!(out.dtype, ACL_FLOAT16 | ACL_BF16) {
        let wide = out.step(ACL_FLOAT, &out.dims);
        convert(input, &wide)?;
        write(&wide)?;
        return convert(&wide, out);
    }
    if !input.is_written {
        convert(input, out)?;
    }
    write(out)
}

/// Puts each of `values` at its offset in `out`. This uses one core and row-major order, since
/// offsets may repeat. To replace elements, the two must have the same dtype.
pub(crate) fn put(out: &View, values: &View, how: Update, offsets: &Offsets<'_>) {
    let (count, values) = (values.count(), values.flat());
    let (mut all, mut read, mut old) = ([0; TILE], Buffer::default(), Buffer::default());
    for span in pieces(0..count, TILE) {
        let places = &mut all[..span.len()];
        offsets(span.start, places);
        let block = Block { lines: 0..1, span };
        if how != Update::Replace {
            in_lane!(out.dtype, L => combine::<L>(out, places, values.read(&block, &mut read), how, &mut old));
            continue;
        }
        let codec = Codec::raw(out.dtype);
        let bits = read.bytes(places.len() * codec.size);
        values.load(&block, bits, &codec);
        for (offset, run) in runs(places) {
            let bits = &bits[run.start * codec.size..run.end * codec.size];
            out.store_run(offset, 1, bits, &codec);
        }
    }
}

fn combine<L: Lane>(out: &View, places: &[usize], values: &[L], how: Update, old: &mut Buffer) {
    let codec = Codec::of::<L>(out.dtype);
    for (offset, run) in runs(places) {
        let totals = old.take::<L>(run.len());
        out.load_run(offset, 1, cast_slice_mut(totals), &codec);
        for (total, value) in totals.iter_mut().zip(&values[run]) {
            *total = match how {
                Update::Replace => *value,
                Update::Add => total.plus(*value),
                Update::Multiply => total.times(*value),
                Update::Larger => total.larger(*value),
                Update::Smaller => total.smaller(*value),
            };
        }
        if out.saturates {
            saturate(totals, out.dtype);
        }
        out.store_run(offset, 1, cast_slice(totals), &codec);
    }
}

/// Each stretch of adjacent offsets: its first offset, and its place among `offsets`.
fn runs(offsets: &[usize]) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
    let mut done = 0;
    offsets.chunk_by(|a, b| a + 1 == *b).map(move |run| {
        done += run.len();
        (run[0], done - run.len()..done)
    })
}
