//! Pointing a prepared sequence at other tensors.

use super::{Prepared, Step};
use crate::error::{named, require};
use crate::{DeviceBuffer, Result, Tensor};

impl Prepared {
    /// Makes later runs use the second tensor of each pair wherever they used the first, or a view
    /// of it. The two must have the same dtype, shape and strides.
    ///
    /// Other parts of the same buffer stay where they are. It is an error if a step uses a tensor that
    /// lies only partly in the first tensor of a pair. After an error, nothing has changed.
    pub fn rebind(&mut self, pairs: &[(&Tensor, &Tensor)]) -> Result<()> {
        for (old, new) in pairs {
            self.separate(old).and_then(|()| self.separate(new))?;
            named("rebind", &[old, new], || {
                require!(old.dtype == new.dtype, DType, "the dtypes differ");
                require!(old.device() == new.device(), Device, "the devices differ");
                require!(
                    old.shape() == new.shape() && old.strides() == new.strides(),
                    Shape,
                    "the shapes or the strides differ"
                );
                let uses_old = |step: &Step| {
                    step.operands()
                        .0
                        .iter()
                        .any(|(tensor, _)| tensor.overlaps(old))
                };
                require!(
                    old.numel() == 0 || self.steps.iter().any(uses_old),
                    Argument,
                    "no step uses the first tensor"
                );
                Ok(())
            })?;
        }
        replace_tensors(&mut self.steps, |tensor| moved(tensor, pairs))
    }

    /// Gives new memory to the dropped results that share the block of `kept`. Runs give the same
    /// values as before, but `kept` can now be moved, or be read by any step.
    fn separate(&mut self, kept: &Tensor) -> Result<()> {
        let block = kept.buffer.allocation_address();
        let Some(&first_step) = self.shared.get(&block) else {
            return Ok(());
        };
        let earlier = &mut self.steps[..first_step];
        let bytes = |tensor: &Tensor| {
            let start = (tensor.buffer.shares_allocation_with(&kept.buffer))
                .then(|| tensor.buffer.as_raw().addr() - block)?;
            Some(start..start + tensor.buffer.len())
        };
        let operands = earlier.iter().flat_map(|step| step.operands().0);
        let ends = operands.filter_map(|(tensor, _)| Some(bytes(tensor)?.end));
        let new = DeviceBuffer::zeroed(kept.stream(), ends.max().unwrap_or(0))?;
        replace_tensors(earlier, |tensor| {
            let buffer = bytes(tensor).map(|bytes| new.view(bytes)).transpose()?;
            Ok(buffer.map(|buffer| Tensor {
                buffer,
                ..tensor.clone()
            }))
        })?;
        self.shared.remove(&block);
        Ok(())
    }
}

/// Replaces the tensors for which `moved` gives another. After an error, nothing has changed.
fn replace_tensors(
    steps: &mut [Step],
    moved: impl Fn(&Tensor) -> Result<Option<Tensor>>,
) -> Result<()> {
    let changes =
        (steps.iter()).map(|step| step.rebound(&moved).map_err(|error| step.blame(error)));
    let changes = changes.collect::<Result<Vec<_>>>()?;
    for (step, change) in steps.iter_mut().zip(changes) {
        change.into_iter().for_each(|change| step.take(change));
    }
    Ok(())
}

/// Where `tensor` goes, if it is a view of a pair's first tensor.
fn moved(tensor: &Tensor, pairs: &[(&Tensor, &Tensor)]) -> Result<Option<Tensor>> {
    let mut found = None::<Tensor>;
    for (old, new) in pairs.iter().filter(|(old, _)| tensor.overlaps(old)) {
        require!(
            tensor.lies_within(old),
            Overlap,
            "{tensor:?} lies only partly in {old:?}, so it can neither move nor stay; rebind a tensor that holds all of it"
        );
        let start = new.bytes().start + (tensor.addresses().start - old.addresses().start);
        // A step may use the same bytes as a wider dtype than the pair's.
        let size = tensor.dtype.size();
        require!(
            (new.buffer.as_raw().addr() | start).is_multiple_of(size),
            DType,
            "the new bytes are not aligned for {}",
            tensor.dtype
        );
        let mut moved = Tensor {
            buffer: new.buffer.clone(),
            has_neighbour: new.has_neighbour,
            ..tensor.clone()
        };
        moved.layout.offset = start / size;
        require!(
            found.is_none_or(|earlier| earlier.addresses() == moved.addresses()),
            Argument,
            "two pairs send {tensor:?} to different places"
        );
        found = Some(moved);
    }
    Ok(found)
}
