//! An operand's elements all at once, for a kernel that does not work in tiles.

use std::borrow::Cow;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::codec::{Codec, round};
use super::{Buffer, Lane, Lines, View, zeroed};
use crate::aclnn::Result;

impl View {
    /// All the elements in row-major order, in place where they already lie so.
    pub(crate) fn load<L: Lane>(&self) -> Cow<'_, [L]> {
        let mut values = self.load_with::<L>(&Codec::reading::<L>(self));
        if let Some(dtype) = self.through {
            round(values.to_mut(), dtype);
        }
        values
    }

    /// As [`Self::load`], but the bits as they are.
    pub(crate) fn load_bits<T: Pod>(&self) -> Cow<'_, [T]> {
        self.load_with(&Codec::raw(self.dtype))
    }

    fn load_with<T: Pod>(&self, codec: &Codec) -> Cow<'_, [T]> {
        let count = self.count();
        if count == 0 {
            return Cow::Borrowed(&[]);
        }
        if codec.is_copy && !self.is_written && self.is_contiguous() {
            return Cow::Borrowed(cast_slice(self.lend(0, count)));
        }
        let mut values = zeroed(count.saturating_mul(codec.size) / size_of::<T>());
        let lines = self.matrix();
        lines.load(
            &lines.whole(0..lines.count()),
            cast_slice_mut(&mut values),
            codec,
        );
        Cow::Owned(values)
    }

    /// Writes all the elements from values in row-major order.
    pub(crate) fn store<L: Lane>(&self, values: &[L]) -> Result {
        let (given, count) = (values.len(), self.count());
        assert!(
            given == count,
            "a kernel gave {given} values for the {count} of {}",
            self.name
        );
        super::generate(self, &|first, tile: &mut [L]| {
            tile.copy_from_slice(&values[first..][..tile.len()])
        })
    }

    /// Lets `fill` write the bits of all the elements, in row-major order. It must not use this view.
    pub(crate) fn store_bits<T: Pod>(&self, fill: impl FnOnce(&mut [T])) {
        let (lines, mut buffer) = (self.matrix(), Buffer::default());
        let block = lines.whole(0..lines.count());
        fill(&mut lines.write_bits(&block, &mut buffer));
    }

    fn matrix(&self) -> Lines {
        Lines::new(self.clone(), self.dims.len().saturating_sub(1))
    }
}
