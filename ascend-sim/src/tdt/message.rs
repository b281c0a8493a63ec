//! The contents of a channel.

use ascend_sys::acl::*;

use crate::acl::data_type_size;

/// The types that GetNext is registered for. With strings, they are those of a legacy channel.
pub(super) const PLAIN_TYPES: [aclDataType; 12] = [
    ACL_BOOL,
    ACL_INT8,
    ACL_UINT8,
    ACL_INT16,
    ACL_UINT16,
    ACL_INT32,
    ACL_UINT32,
    ACL_INT64,
    ACL_UINT64,
    ACL_FLOAT16,
    ACL_FLOAT,
    ACL_DOUBLE,
];

/// The bytes of a dense tensor, unless a dimension is negative or the product overflows.
pub(super) fn dense_size(dtype: aclDataType, dims: &[i64]) -> Option<usize> {
    let start = if dims.contains(&0) {
        0
    } else {
        data_type_size(dtype)
    };
    dims.iter().try_fold(start, |size, dim| {
        size.checked_mul(usize::try_from(*dim).ok()?)
    })
}

/// A tensor, a slice of one, or a marker, as the device sees it. Nothing in it is checked, so a
/// test can produce a broken one.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item {
    /// One of `ACL_TENSOR_DATA_*`.
    pub kind: acltdtTensorType,
    /// The type of its elements.
    pub dtype: aclDataType,
    /// The shape of the whole tensor, in a slice too.
    pub dims: Vec<i64>,
    /// Its bytes.
    pub data: Vec<u8>,
    /// How many slices the tensor has, or 0 if it is whole.
    pub slice_count: u16,
    /// Which slice this is, from 0.
    pub slice_id: u16,
}

impl Item {
    /// A whole tensor.
    pub fn tensor(dtype: aclDataType, dims: &[i64], data: &[u8]) -> Self {
        Self {
            dtype,
            dims: dims.into(),
            data: data.into(),
            ..Self::of_kind(ACL_TENSOR_DATA_TENSOR)
        }
    }

    /// The marker that ends the data.
    pub fn end_of_sequence() -> Self {
        Self::of_kind(ACL_TENSOR_DATA_END_OF_SEQUENCE)
    }

    /// The marker that says that the sender has failed.
    pub fn abnormal() -> Self {
        Self::of_kind(ACL_TENSOR_DATA_ABNORMAL)
    }

    pub(super) fn of_kind(kind: acltdtTensorType) -> Self {
        Self {
            kind,
            dtype: ACL_DT_UNDEFINED,
            dims: Vec::new(),
            data: Vec::new(),
            slice_count: 0,
            slice_id: 0,
        }
    }
}

/// One dataset on its way through a channel.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// What `acltdtGetDatasetName` gives. Only the device sets it, and only on a capacity channel.
    pub name: Option<String>,
    /// Its items.
    pub items: Vec<Item>,
}

impl Message {
    /// A dataset with no name.
    pub fn new(items: impl IntoIterator<Item = Item>) -> Self {
        Self {
            name: None,
            items: items.into_iter().collect(),
        }
    }

    /// Gives it a name.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Splits it as the OutfeedEnqueueOpV2 operator does, into datasets of at most `bytes`.
    ///
    /// Every item becomes a slice item, and the very last an end item. Only the first dataset has
    /// the name.
    ///
    /// # Panics
    /// If `bytes` is 0, or so small that a tensor has more than 65,535 slices.
    pub fn sliced(self, bytes: usize) -> Vec<Self> {
        let mut pieces = Vec::new();
        for mut item in self.items {
            item.kind = ACL_TENSOR_DATA_SLICE_TENSOR;
            if item.data.len() <= bytes {
                pieces.push(item);
                continue;
            }
            let data = std::mem::take(&mut item.data);
            let slices = data.chunks(bytes);
            item.slice_count = slices.len().try_into().expect("too many slices");
            pieces.extend(slices.zip(0..).map(|(data, slice_id)| Item {
                data: data.into(),
                slice_id,
                ..item.clone()
            }));
        }
        if let Some(last) = pieces.last_mut() {
            last.kind = ACL_TENSOR_DATA_END_TENSOR;
        }
        let (mut messages, mut open) = (Vec::new(), Self::default());
        open.name = self.name;
        for piece in pieces {
            if open.bytes() + piece.data.len() > bytes {
                messages.push(std::mem::take(&mut open));
            }
            open.items.push(piece);
        }
        messages.push(open);
        messages
    }

    pub(super) fn bytes(&self) -> usize {
        self.items.iter().map(|item| item.data.len()).sum()
    }
}
