//! Work along an axis, one line at a time.

use smallvec::SmallVec;

use super::{Block, Lane, Lines, pieces};
use crate::aclnn::Result;

/// What [`rows`] calls: it gets a line's number, that line of each input, and that of each output.
type Row<'a, L> = dyn Fn(usize, &[&[L]], &mut [&mut [L]]) + Sync + 'a;

/// Computes on whole lines, on all cores. The operands, eight at most, have the same number of
/// lines, and each has its own length.
pub(crate) fn rows<L: Lane>(inputs: &[Lines], outputs: &[Lines], row: &Row<'_, L>) -> Result {
    assert!(inputs.len() + outputs.len() <= 8);
    inputs[0].in_groups(&|lines, buffers| {
        let (read, written) = buffers.split_at_mut(inputs.len());
        let values: SmallVec<[&[L]; 8]> = (inputs.iter().zip(read))
            .map(|(input, buffer)| input.read(&input.whole(lines.clone()), buffer))
            .collect();
        let mut drafts: Vec<_> = (outputs.iter().zip(written))
            .map(|(output, buffer)| output.write(&output.whole(lines.clone()), buffer))
            .collect();
        for (at, line) in lines.clone().enumerate() {
            let given: SmallVec<[_; 8]> = (values.iter().zip(inputs))
                .map(|(values, input)| &values[at * input.len()..][..input.len()])
                .collect();
            let mut wanted: SmallVec<[_; 8]> = (drafts.iter_mut().zip(outputs))
                .map(|(draft, output)| &mut draft[at * output.len()..][..output.len()])
                .collect();
            row(line, &given, &mut wanted);
        }
        Ok(())
    })
}

/// What [`scan`] calls: it gets a line's number, the place of a stretch in it, the line's running
/// value, and that stretch of the input and of the output.
type Step<'a, L> = dyn Fn(usize, usize, &mut L, &[L], &mut [L]) + Sync + 'a;

/// Goes along each line in stretches, so that a long line needs no copy. The output has the input's
/// shape, and may be the input.
pub(crate) fn scan<L: Lane>(input: &Lines, out: &Lines, start: L, step: &Step<'_, L>) -> Result {
    input.in_groups(&|lines, [read, written, running, ..]| {
        let running = running.take(lines.len());
        running.fill(start);
        for span in pieces(0..input.len(), input.tile()[1]) {
            let block = Block {
                lines: lines.clone(),
                span,
            };
            let (values, mut draft) = (input.read(&block, read), out.write(&block, written));
            let stretches = values
                .chunks(block.span.len())
                .zip(draft.chunks_mut(block.span.len()));
            for (at, (values, out)) in stretches.enumerate() {
                step(
                    lines.start + at,
                    block.span.start,
                    &mut running[at],
                    values,
                    out,
                );
            }
        }
        Ok(())
    })
}
