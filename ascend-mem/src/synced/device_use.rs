//! What a use of the device's side needs first, and what it changes.
//!
//! A use concerns only its own elements. The elements in the gaps of a strided view may be borrowed by
//! a host slice, and on the host they may be more exact than the device's 16 bits.

use std::ops::Range;

use super::state::{Location, State};
use crate::launch::{BufferUse, Use};
use crate::{Result, Stream};

/// From the first byte that is used to the last, within the device's side.
fn bounds(operand: &BufferUse<'_>) -> Range<usize> {
    let (base, bytes) = (operand.0.bytes.start, operand.bounds());
    base + bytes.start..base + bytes.end
}

impl State {
    /// The elements that hold any of these bytes of the device's side.
    fn elements_of(&self, bytes: &Range<usize>) -> Range<usize> {
        let size = self.format.device_size;
        if bytes.is_empty() {
            0..0
        } else {
            bytes.start / size..bytes.end.div_ceil(size)
        }
    }

    /// Visits the used elements. The gaps between them are included, which is much cheaper, unless
    /// `is_exact` or a host slice lies among them.
    fn for_each_used(
        &mut self,
        operand: &BufferUse<'_>,
        is_exact: bool,
        mut visit: impl FnMut(&mut Self, &Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (BufferUse(span, kind, selection), all) = (operand, self.elements_of(&bounds(operand)));
        let is_exact = is_exact || self.loan_against(&all, *kind != Use::Read).is_some();
        let Some(selection) = selection.filter(|selection| is_exact && selection.has_gaps()) else {
            return visit(self, &all);
        };
        let (base, mut visited) = (span.bytes.start, Ok(()));
        selection.for_each_run(&mut |run| {
            if visited.is_ok() {
                let elements = self.elements_of(&(base + run.start..base + run.end));
                visited = visit(self, &elements);
            }
        });
        visited
    }

    pub(crate) fn check_loans_of(&mut self, operand: &BufferUse<'_>) -> Result<()> {
        self.for_each_used(operand, false, |state, elements| {
            state.check_loans(elements, operand.1 != Use::Read)
        })
    }

    pub(crate) fn before_device_use(
        &mut self,
        operand: &BufferUse<'_>,
        stream: Option<&Stream>,
    ) -> Result<()> {
        self.check_loans_of(operand)?;
        let bytes = bounds(operand);
        let replaces_all = operand.1 == Use::Overwrite
            && !operand.2.is_some_and(|selection| selection.has_gaps())
            && self.elements_of(&bytes).len() * self.format.device_size == bytes.len();
        if replaces_all {
            return Ok(());
        }
        self.for_each_used(operand, false, |state, elements| {
            state.push(elements, stream)
        })
    }

    /// A failed write may have changed some of the device's bytes or none. Either way, elements that
    /// were current on the device stay current there, and elements that were only on the host must not
    /// be lost.
    pub(crate) fn after_device_write(&mut self, operand: &BufferUse<'_>, succeeded: bool) {
        let _never_fails =
            self.for_each_used(operand, self.format.converts(), |state, elements| {
                if succeeded {
                    state.runs.set(elements, Location::Device);
                } else {
                    state.relabel(elements, Location::Both, Location::Device);
                    state.relabel(elements, Location::Staged, Location::Device);
                }
                Ok(())
            });
    }
}
