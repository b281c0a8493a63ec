//! Tensors that CANN is told about in another way than the usual one.

use std::fmt;
use std::sync::Arc;

use ascend_sys::acl::*;

use super::descriptors::{BLOCK, storage_of};
use crate::error::{named, require};
use crate::tensor::layout::{Layout, Shape};
use crate::{Result, Tensor};

/// The format that torch_npu gives a plain tensor of this rank (op-plugin, `op_api_common.cpp`).
/// These formats only name the dimensions, but convolution and pooling refuse a tensor without one.
#[inline(always)]
pub(super) fn format_of_rank(rank: usize) -> aclFormat {
    const FORMATS: [aclFormat; 8] = {
        let mut formats = [ACL_FORMAT_ND; 8];
        (formats[3], formats[4], formats[5]) = (ACL_FORMAT_NCL, ACL_FORMAT_NCHW, ACL_FORMAT_NCDHW);
        formats
    };
    // Rank 8, the largest, is ND like rank 0.
    FORMATS[rank % 8]
}

/// A tensor as an argument of an [`Operator`](super::Operator), with another format, storage shape
/// or element type than its own.
///
/// A launch tracks the tensor's memory as usual. Only the arguments of `aclCreateTensor` change.
///
/// ```
/// use ascend_ops::raw::Described;
/// use ascend_ops::rt::sys::acl::{ACL_FORMAT_FRACTAL_NZ, ACL_INT4};
/// use ascend_ops::{DType, Device, Tensor};
///
/// # fn main() -> ascend_ops::Result<()> {
/// # ascend_ops::rt::allow_simulator();
/// let stream = Device::new(0)?.stream()?;
/// // A matrix of 20 by 30, padded and stored as tiles of 16 by 16.
/// let tiles = Tensor::zeros(&stream, DType::F16, [2, 2, 16, 16])?;
/// let weight = Described::new(&tiles).format(ACL_FORMAT_FRACTAL_NZ).stored([20, 30], [2, 2, 16, 16])?;
/// assert_eq!(weight.shape(), [20, 30]);
///
/// // Two int4 values in each byte.
/// let bytes = Tensor::zeros(&stream, DType::U8, [64, 16])?;
/// assert_eq!(Described::packed(&bytes, ACL_INT4, 4, -1)?.shape(), [64, 32]);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[repr(transparent)]
pub struct Described(pub(super) Tensor);

/// What a [`Described`] tells CANN.
#[derive(Clone)]
pub(crate) struct Description {
    pub(super) dtype: aclDataType,
    pub(super) format: aclFormat,
    /// In the elements of `dtype`. Its offset is not used.
    pub(super) view: Layout,
    /// How many elements of `dtype` one element of the tensor holds.
    packing: usize,
    storage: Storage,
}

#[derive(Clone)]
enum Storage {
    /// `[n]`, for all of the buffer.
    Flat,
    /// `[1, n]`. It means the same, but CANN's cache of executors tells the two apart.
    Row,
    Given(Shape),
}

impl Description {
    /// The descriptor's offset and storage shape, for the buffer that `tensor` has now.
    pub(super) fn place(&self, tensor: &Tensor) -> Result<(usize, Shape)> {
        let (offset, len) = storage_of(tensor);
        let (offset, len) = (offset * self.packing, len * self.packing);
        let storage = match &self.storage {
            Storage::Flat => return Ok((offset, Shape::from_slice(&[len]))),
            Storage::Row => return Ok((offset, Shape::from_slice(&[1, len]))),
            Storage::Given(storage) => storage,
        };
        require!(
            offset == 0,
            Shape,
            "a tensor with a storage shape must start its buffer, on a multiple of {BLOCK} bytes"
        );
        Ok((0, storage.clone()))
    }
}

impl Described {
    /// The tensor as every launch describes it: its format is NCL at rank 3, NCHW at rank 4, NCDHW
    /// at rank 5 and otherwise ND, and its storage has one dimension.
    pub fn new(tensor: &Tensor) -> Self {
        Self::with(tensor, tensor.dtype.as_raw(), tensor.layout, 1)
    }

    /// The tensor's bytes as elements of any of CANN's types, such as `ACL_INT4`, of `bits` each.
    ///
    /// Each element of the tensor must hold a whole number of the new elements, which follow each other
    /// along `dim`. That dimension must have a stride of 1, and its length is multiplied by that
    /// number.
    pub fn packed(tensor: &Tensor, dtype: aclDataType, bits: usize, dim: isize) -> Result<Self> {
        named("packed", &[tensor, &bits, &dim], || {
            let width = 8 * tensor.dtype.size();
            require!(
                bits > 0 && width.is_multiple_of(bits),
                DType,
                "an element of {width} bits does not hold whole elements of {bits}"
            );
            let (packing, (axis, len)) = (width / bits, tensor.axis(dim)?);
            require!(
                tensor.rank() > 0 && (len <= 1 || tensor.strides()[axis] == 1),
                Shape,
                "dim {dim} must have a stride of 1"
            );
            let mut shape = Shape::from_slice(tensor.shape());
            let mut strides: Shape = tensor
                .strides()
                .iter()
                .map(|stride| stride * packing)
                .collect();
            (shape[axis], strides[axis]) = (len * packing, 1);
            Ok(Self::with(
                tensor,
                dtype,
                Layout::new(&shape, &strides, 0)?,
                packing,
            ))
        })
    }

    /// The same tensor, described as no plain launch describes it.
    pub(super) fn unknown_to_cache(tensor: &Tensor) -> Tensor {
        match tensor.description {
            Some(_) => tensor.clone(),
            None => {
                Self::new(tensor)
                    .edited(|description| description.storage = Storage::Row)
                    .0
            }
        }
    }

    fn with(tensor: &Tensor, dtype: aclDataType, view: Layout, packing: usize) -> Self {
        let description = Description {
            dtype,
            format: format_of_rank(tensor.rank()),
            view,
            packing,
            storage: Storage::Flat,
        };
        Self(Tensor {
            description: Some(Arc::new(description)),
            ..tensor.clone()
        })
    }

    fn description(&self) -> &Description {
        self.0.description.as_ref().expect("`with` sets it")
    }

    fn edited(mut self, edit: impl FnOnce(&mut Description)) -> Self {
        edit(Arc::make_mut(
            self.0.description.as_mut().expect("`with` sets it"),
        ));
        self
    }

    /// Sets the format, which is one of the `ACL_FORMAT_` constants. No element moves.
    #[must_use]
    pub fn format(self, format: aclFormat) -> Self {
        self.edited(|description| description.format = format)
    }

    /// Describes the tensor's memory as storage of shape `storage`. That storage holds a tensor of
    /// `shape`, laid out as the format defines.
    ///
    /// The tensor must be contiguous, start its buffer, and be large enough for both shapes.
    pub fn stored(self, shape: impl AsRef<[usize]>, storage: impl AsRef<[usize]>) -> Result<Self> {
        let (shape, storage) = (shape.as_ref(), storage.as_ref());
        let view = named("stored", &[&self, &shape, &storage], || {
            let (view, held) = (Layout::contiguous(shape)?, self.description().view.count);
            require!(self.0.is_contiguous(), Shape, "it is not contiguous");
            require!(
                view.count.max(Layout::contiguous(storage)?.count) <= held,
                Shape,
                "it has only {held} elements"
            );
            Ok(view)
        })?;
        let stored = self.edited(|description| {
            (description.view, description.storage) =
                (view, Storage::Given(Shape::from_slice(storage)));
        });
        named("stored", &[&stored], || {
            stored.description().place(&stored.0)
        })?;
        Ok(stored)
    }

    /// The shape that CANN is told.
    pub fn shape(&self) -> &[usize] {
        self.description().view.shape()
    }

    #[inline]
    pub(super) fn as_tensors<'a>(list: &'a [&'a Self]) -> &'a [&'a Tensor] {
        // SAFETY: `Self` is a transparent wrapper of `Tensor`.
        unsafe { std::slice::from_raw_parts(list.as_ptr().cast(), list.len()) }
    }
}

impl fmt::Debug for Described {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Description { dtype, format, .. } = self.description();
        write!(
            f,
            "{:?} as {:?} of dtype {dtype} in format {format}",
            self.0,
            self.shape()
        )
    }
}
