//! What the host sends.

use std::fmt;
use std::marker::PhantomData;
use std::ptr;

use ascend_rt::sys::acl::*;
use ascend_rt::{DType, Device, Element, acl_call};

use super::handle::Channel;
use crate::owned::{Owned, own};
use crate::shape::{check_payload, is_plain};
use crate::{Error, Result};

/// Tensors that are sent together. A dataset borrows their elements, and this crate never copies them.
///
/// ```
/// # fn main() -> ascend_tdt::Result<()> {
/// let (pixels, label) = ([0.5f32; 6], [7i64]);
/// let mut dataset = ascend_tdt::Dataset::new();
/// dataset.push(&pixels, &[2, 3])?.push(&label, &[])?;
/// assert!(dataset.push(&pixels, &[2, 4]).is_err());
/// assert_eq!(dataset.len(), 2);
/// # Ok(())
/// # }
/// ```
#[derive(Debug, Clone, Default)]
pub struct Dataset<'a> {
    pub(super) tensors: Vec<Tensor<'a>>,
}

#[derive(Clone)]
pub(super) struct Tensor<'a> {
    /// `None` for text.
    pub(super) dtype: Option<DType>,
    pub(super) dims: Vec<i64>,
    pub(super) bytes: &'a [u8],
}

impl fmt::Debug for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{:?}",
            self.dtype.map_or("text", DType::name),
            self.dims
        )
    }
}

impl<'a> Dataset<'a> {
    /// A dataset with no tensors yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A dataset of one tensor.
    pub fn of<T: Element>(elements: &'a [T], shape: &[usize]) -> Result<Self> {
        let mut dataset = Self::new();
        dataset.push(elements, shape)?;
        Ok(dataset)
    }

    /// Adds a tensor in row-major order, of rank 0 to 128. The elements must fill the shape exactly.
    pub fn push<T: Element>(&mut self, elements: &'a [T], shape: &[usize]) -> Result<&mut Self> {
        self.push_bytes(T::DTYPE, bytemuck::cast_slice(elements), shape)
    }

    /// Like [`push`](Self::push), for a type that is known only at run time.
    pub fn push_bytes(
        &mut self,
        dtype: DType,
        bytes: &'a [u8],
        shape: &[usize],
    ) -> Result<&mut Self> {
        check_payload(dtype, shape, bytes.len())?;
        self.tensors.push(Tensor {
            dtype: Some(dtype),
            dims: shape.iter().map(|dim| *dim as i64).collect(),
            bytes,
        });
        Ok(self)
    }

    /// Adds a string, as a tensor of rank 0.
    pub fn push_text(&mut self, text: &'a str) -> &mut Self {
        self.tensors.push(Tensor {
            dtype: None,
            dims: Vec::new(),
            bytes: text.as_bytes(),
        });
        self
    }

    /// The number of tensors.
    pub fn len(&self) -> usize {
        self.tensors.len()
    }

    /// Whether it has no tensors. Such a dataset cannot be sent.
    pub fn is_empty(&self) -> bool {
        self.tensors.is_empty()
    }

    /// Refuses the element types that `carrier` lacks.
    pub(super) fn check_plain(&self, carrier: &str) -> Result<()> {
        let mut dtypes = self.tensors.iter().filter_map(|tensor| tensor.dtype);
        dtypes
            .find(|dtype| !is_plain(*dtype))
            .map_or(Ok(()), |dtype| {
                Err(Error::Unsupported(format!(
                    "{carrier} cannot carry {dtype}"
                )))
            })
    }
}

/// A signal that travels in order with the data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Marker {
    /// The data has ended.
    EndOfSequence,
    /// The sender has failed, so the other end should stop waiting.
    Abnormal,
}

/// What a send takes: a `&Dataset` or a [`Marker`], each of which converts to this.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Message<'a> {
    /// Tensors.
    Dataset(&'a Dataset<'a>),
    /// A marker.
    Marker(Marker),
}

impl Message<'_> {
    pub(super) fn check_not_empty(self) -> Result<()> {
        match self {
            Self::Dataset(dataset) if dataset.is_empty() => Err(Error::InvalidArgument(
                "a dataset needs at least one tensor".into(),
            )),
            _ => Ok(()),
        }
    }
}

impl<'a> From<&'a Dataset<'_>> for Message<'a> {
    fn from(dataset: &'a Dataset<'_>) -> Self {
        Self::Dataset(dataset)
    }
}

impl From<Marker> for Message<'_> {
    fn from(marker: Marker) -> Self {
        Self::Marker(marker)
    }
}

/// A message as CANN's dataset, which points to its items, which point to the caller's bytes.
pub(super) struct Outgoing<'a> {
    // First, so that it is destroyed before its items.
    dataset: Owned<acltdtDataset>,
    items: Vec<Owned<acltdtDataItem>>,
    payloads: PhantomData<&'a [u8]>,
}

/// CANN wants NULL for what is empty, and reads through any other pointer.
fn null_if_empty<T>(values: &[T]) -> *const T {
    if values.is_empty() {
        ptr::null()
    } else {
        values.as_ptr()
    }
}

impl<'a> Outgoing<'a> {
    /// The caller has bound the device.
    pub(super) fn new(device: &Device, message: Message<'a>) -> Result<Self> {
        let mut outgoing = Self {
            // SAFETY: it takes nothing.
            dataset: unsafe { own!(device, acltdtCreateDataset(), acltdtDestroyDataset) },
            items: Vec::new(),
            payloads: PhantomData,
        };
        match message {
            Message::Dataset(dataset) => {
                for Tensor { dtype, dims, bytes } in &dataset.tensors {
                    let dtype = dtype.map_or(ACL_STRING, DType::as_raw);
                    outgoing.add(device, ACL_TENSOR_DATA_TENSOR, dtype, dims, bytes)?;
                }
            }
            Message::Marker(marker) => {
                let kind = match marker {
                    Marker::EndOfSequence => ACL_TENSOR_DATA_END_OF_SEQUENCE,
                    Marker::Abnormal => ACL_TENSOR_DATA_ABNORMAL,
                };
                outgoing.add(device, kind, ACL_DT_UNDEFINED, &[], &[])?;
            }
        }
        Ok(outgoing)
    }

    fn add(
        &mut self,
        device: &Device,
        kind: acltdtTensorType,
        dtype: aclDataType,
        dims: &[i64],
        bytes: &'a [u8],
    ) -> Result<()> {
        let (first_dim, data) = (null_if_empty(dims), null_if_empty(bytes).cast_mut().cast());
        // SAFETY: CANN copies the dims, and only reads the bytes, which outlive `self`.
        let item = unsafe {
            own!(
                device,
                acltdtCreateDataItem(kind, first_dim, dims.len(), dtype, data, bytes.len()),
                acltdtDestroyDataItem
            )
        };
        // SAFETY: both are alive, and the item is kept as long as the dataset.
        unsafe { acl_call!(device, acltdtAddDataItem(self.dataset.raw(), item.raw()))? };
        self.items.push(item);
        Ok(())
    }

    /// Gives false if the channel stays full. The caller has its turn, and has bound the device.
    pub(super) fn send(&self, channel: &Channel, timeout: i32) -> Result<bool> {
        let dataset = self.dataset.raw();
        // SAFETY: all is alive, and CANN has read the payloads when it returns.
        match unsafe {
            acl_call!(
                channel.device,
                acltdtSendTensor(channel.raw(), dataset, timeout)
            )
        } {
            Ok(()) => Ok(true),
            Err(error) if error.code() == Some(ACL_ERROR_RT_QUEUE_FULL) && timeout >= 0 => {
                Ok(false)
            }
            Err(error) => Err(error.into()),
        }
    }
}
