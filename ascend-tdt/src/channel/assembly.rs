//! Putting a sliced dataset together again. It makes no C call.
//!
//! When the device slices its output, every item is a slice item but the very last, which is an end
//! item, and they spread over many datasets. Each has the shape of its whole tensor, and a count of
//! 0 if it is that whole tensor. Only the first dataset has the name, and may have nothing else.

use ascend_rt::sys::acl::*;

use super::dataset::Marker;
use super::received::{HostTensor, Received};
use crate::shape::byte_len;
use crate::{Error, Result};

/// An item of a dataset that CANN has received.
pub(super) struct Item<'a> {
    pub(super) kind: acltdtTensorType,
    pub(super) dtype: aclDataType,
    pub(super) dims: Vec<i64>,
    pub(super) bytes: &'a [u8],
    pub(super) slice_count: usize,
    pub(super) slice_id: usize,
}

pub(super) fn is_sliced(kind: acltdtTensorType) -> bool {
    matches!(
        kind,
        ACL_TENSOR_DATA_SLICE_TENSOR | ACL_TENSOR_DATA_END_TENSOR
    )
}

#[derive(Debug, Default)]
pub(super) struct Assembly {
    partial: Received,
    /// The last tensor's number of slices and the next one's id, while it lacks some.
    awaited: Option<(usize, usize)>,
    /// The rest of a broken output is still to come.
    is_skipping: bool,
    /// The dataset that cut a sliced one short, which is due after the error for that.
    pub(super) next: Option<Result<Received>>,
}

impl Assembly {
    /// Whether it is between two outputs.
    pub(super) fn is_idle(&self) -> bool {
        self.partial == Received::default() && !self.is_skipping
    }

    /// Takes one of CANN's datasets, with the name if it has brought one, and gives a result if that
    /// ends an output.
    pub(super) fn accept(&mut self, name: &str, items: &[Item<'_>]) -> Option<Result<Received>> {
        let is_whole = items.first().is_some_and(|item| !is_sliced(item.kind));
        let is_inside = self.is_skipping || !self.partial.tensors.is_empty();
        if is_inside && (is_whole || !name.is_empty()) {
            let was_reported = std::mem::take(self).is_skipping;
            let next = self.accept(name, items);
            if was_reported {
                return next;
            }
            self.next = next;
            return Some(Err(Error::Malformed("a sliced output has no end".into())));
        }
        if !name.is_empty() {
            self.partial.name = name.into();
        }
        let is_last = is_whole
            || items
                .iter()
                .any(|item| item.kind == ACL_TENSOR_DATA_END_TENSOR);
        if self.is_skipping {
            self.is_skipping = !is_last;
            return None;
        }
        let added = items.iter().try_for_each(|item| self.add(item));
        if added.is_ok() && !is_last {
            return None;
        }
        let ended = std::mem::take(self);
        self.is_skipping = !is_last;
        let result = added.and(match ended.awaited {
            Some((count, id)) => Err(format!("it ends before slice {id} of {count}")),
            None => Ok(ended.partial),
        });
        Some(result.map_err(Error::Malformed))
    }

    fn add(&mut self, item: &Item<'_>) -> Result<(), String> {
        self.partial.marker = Some(match item.kind {
            ACL_TENSOR_DATA_END_OF_SEQUENCE => self.partial.marker.unwrap_or(Marker::EndOfSequence),
            ACL_TENSOR_DATA_ABNORMAL => Marker::Abnormal,
            kind if kind == ACL_TENSOR_DATA_TENSOR || is_sliced(kind) => {
                return self.add_slice(item);
            }
            kind => return Err(format!("an item has the unknown type {kind}")),
        });
        Ok(())
    }

    /// A whole tensor counts as its own only slice.
    fn add_slice(&mut self, item: &Item<'_>) -> Result<(), String> {
        let (count, id) = (item.slice_count.max(1), item.slice_id);
        let awaited = self.awaited.take().unwrap_or((count, 0));
        if awaited != (count, id) {
            let (due_count, due_id) = awaited;
            return Err(format!(
                "slice {id} of {count} came in place of slice {due_id} of {due_count}"
            ));
        }
        let shape = item.dims.iter().map(|dim| usize::try_from(*dim));
        let shape = shape.collect::<Result<Vec<_>, _>>();
        let shape = shape.map_err(|_| format!("a tensor has the shape {:?}", item.dims))?;
        // Later slices add only their bytes.
        let mut tensor = match self.partial.tensors.pop_if(|_| id > 0) {
            Some(tensor) if tensor.raw_dtype() == item.dtype => tensor,
            Some(_) => return Err(format!("slice {id} has another type than slice 0")),
            None => HostTensor::new(item.dtype, shape),
        };
        tensor.append(item.bytes);
        self.awaited = (id + 1 < count).then_some((count, id + 1));
        if let Some(dtype) = tensor.dtype() {
            let (shape, len) = (tensor.shape(), tensor.as_bytes().len());
            let needed = byte_len(dtype, shape).map_err(|error| error.to_string())?;
            if len > needed || (len < needed && self.awaited.is_none()) {
                return Err(format!(
                    "shape {shape:?} of {dtype} takes {needed} bytes, but {len} came"
                ));
            }
        }
        self.partial.tensors.push(tensor);
        Ok(())
    }
}
