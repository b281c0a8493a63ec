//! Copies from computed offsets, which is what every lookup by index comes to.

use super::codec::Codec;
use super::{Block, Buffer, Lines, TILE, View, Walk, in_parallel, pieces};
use crate::aclnn::Result;

/// What [`take`] calls to learn where the lines from a given number on start in the source.
type Starts<'a> = dyn Fn(usize, &mut [usize], &mut Buffer) -> Result + Sync + 'a;

/// Fills `out`, whose last `axes` axes make a line, with lines of `source` along its last `axes`.
/// With no axes, each line is one element. It keeps the bits.
pub(crate) fn take(source: &View, axes: usize, out: &View, starts: &Starts<'_>) -> Result {
    let first = source.dims.len() - axes;
    let line = Walk::new(&source.dims[first..], &source.strides[first..]);
    let out = Lines::new(out.clone(), out.dims.len() - axes);
    let (codec, height) = (Codec::raw(source.dtype), out.tile()[0]);
    in_parallel(out.count(), out.len().max(4), &|lines| {
        let mut offsets = vec![0; height.min(lines.len())];
        let (mut scratch, mut written) = Default::default();
        for lines in pieces(lines, height) {
            let offsets = &mut offsets[..lines.len()];
            starts(lines.start, offsets, &mut scratch)?;
            for span in pieces(0..out.len(), 4 * TILE) {
                let block = Block {
                    lines: lines.clone(),
                    span: span.clone(),
                };
                let mut bits = out.write_bits(&block, &mut written);
                if out.len() == 1 {
                    source.pick(offsets, &mut bits);
                    continue;
                }
                for (start, bits) in offsets.iter().zip(bits.chunks_mut(span.len() * codec.size)) {
                    line.runs(span.clone(), |offset, place| {
                        let bits = &mut bits[place.start * codec.size..place.end * codec.size];
                        source.load_run(start + offset, line.stride, bits, &codec)
                    });
                }
            }
        }
        Ok(())
    })
}
