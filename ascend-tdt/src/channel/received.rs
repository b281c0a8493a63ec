//! What the host receives.

use std::fmt;

use ascend_rt::sys::acl::{ACL_STRING, aclDataType};
use ascend_rt::{DType, Element};

use super::dataset::Marker;
use crate::shape::check_element;
use crate::{Error, Result};

/// One whole dataset from the device, with any sliced tensors put together again.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Received {
    /// The name that the device gave it, or an empty string.
    pub name: String,
    /// Its tensors.
    pub tensors: Vec<HostTensor>,
    /// The dataset's marker, if it has one. A marker usually comes with no tensors.
    pub marker: Option<Marker>,
}

/// A received tensor. It owns its elements, since CANN's own copy is unaligned and is valid only until
/// the next receive.
#[derive(Clone, PartialEq, Eq)]
pub struct HostTensor {
    raw_dtype: aclDataType,
    shape: Vec<usize>,
    /// Words, for their alignment.
    words: Vec<u64>,
    len: usize,
}

impl HostTensor {
    pub(super) fn new(raw_dtype: aclDataType, shape: Vec<usize>) -> Self {
        Self {
            raw_dtype,
            shape,
            words: Vec::new(),
            len: 0,
        }
    }

    pub(super) fn append(&mut self, bytes: &[u8]) {
        let start = self.len;
        self.len += bytes.len();
        self.words.resize(self.len.div_ceil(size_of::<u64>()), 0);
        bytemuck::cast_slice_mut(&mut self.words)[start..self.len].copy_from_slice(bytes);
    }

    /// The type of its elements, or `None` for text and for types that [`DType`] lacks.
    pub fn dtype(&self) -> Option<DType> {
        DType::from_raw(self.raw_dtype)
    }

    /// CANN's number for the type of its elements.
    pub fn raw_dtype(&self) -> aclDataType {
        self.raw_dtype
    }

    /// Its shape, which is empty at rank 0.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }

    /// Its elements in row-major order, if they are of type `T`.
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        let dtype = self.dtype().ok_or_else(|| self.holds_no(T::DTYPE.name()))?;
        check_element::<T>(dtype)?;
        Ok(&bytemuck::cast_slice(&self.words)[..self.len / size_of::<T>()])
    }

    /// Its text, if it is a string in UTF-8.
    pub fn as_text(&self) -> Result<&str> {
        if self.raw_dtype != ACL_STRING {
            return Err(self.holds_no("text"));
        }
        str::from_utf8(self.as_bytes())
            .map_err(|error| Error::InvalidArgument(format!("the tensor is not UTF-8: {error}")))
    }

    fn type_name(&self) -> String {
        match self.dtype() {
            Some(dtype) => dtype.name().into(),
            None if self.raw_dtype == ACL_STRING => "text".into(),
            None => format!("CANN's type {}", self.raw_dtype),
        }
    }

    fn holds_no(&self, wanted: &str) -> Error {
        Error::InvalidArgument(format!(
            "the tensor holds {}, not {wanted}",
            self.type_name()
        ))
    }
}

impl fmt::Debug for HostTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostTensor({}, {:?})", self.type_name(), self.shape)
    }
}
