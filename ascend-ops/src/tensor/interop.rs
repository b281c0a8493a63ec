//! A tensor as an operand of other code: of `ascend-hccl`, of C++, or of a launch of the user's own.

use std::ffi::c_void;

use ascend_mem::{BufferUse, Contiguous, Elements, Error};

use crate::{DeviceBuffer, Tensor};

impl Tensor {
    /// The device address of its first element. [`strides`](Self::strides) lead to the others.
    ///
    /// Queue work on it inside [`launch`](ascend_mem::launch), with [`reads`](Self::reads),
    /// [`writes`](Self::writes) or [`overwrites`](Self::overwrites). That orders the work among the
    /// tensor's other uses, and keeps the memory alive for it.
    ///
    /// ```
    /// use ascend_ops::mem::{launch, rt::acl_call};
    /// # use ascend_ops::{Device, Tensor};
    ///
    /// # ascend_ops::rt::allow_simulator();
    /// # let stream = Device::new(0)?.stream()?;
    /// let x = Tensor::from_slice(&stream, &[1u8, 2, 3, 4], [2, 2])?;
    /// let row = x.select(0, 1)?;
    /// // SAFETY: the call writes the row's two bytes alone, on this stream.
    /// unsafe {
    ///     launch(&stream, &[row.overwrites()], || {
    ///         acl_call!(stream.device(), aclrtMemsetAsync(row.as_raw(), 2, 7, 2, stream.as_raw()))
    ///     })?;
    /// }
    /// assert_eq!(x.to_vec::<u8>()?, [1, 2, 7, 7]);
    /// # Ok::<(), ascend_ops::Error>(())
    /// ```
    #[doc(alias = "data_ptr")]
    pub fn as_raw(&self) -> *mut c_void {
        self.buffer.as_raw().wrapping_byte_add(self.bytes().start)
    }

    /// The whole buffer that this tensor is a view of, whatever its strides.
    pub fn storage(&self) -> &DeviceBuffer<u8> {
        &self.buffer
    }

    /// The number of elements in its [`storage`](Self::storage) before the tensor's first element.
    pub fn storage_offset(&self) -> usize {
        self.layout.offset
    }

    /// For [`launch`](ascend_mem::launch): the work reads its elements.
    pub fn reads(&self) -> BufferUse<'_> {
        self.buffer.reads().of(self)
    }

    /// For [`launch`](ascend_mem::launch): the work may read and write its elements.
    pub fn writes(&self) -> BufferUse<'_> {
        self.buffer.writes().of(self)
    }

    /// For [`launch`](ascend_mem::launch): the work writes every element, and reads none.
    pub fn overwrites(&self) -> BufferUse<'_> {
        self.buffer.overwrites().of(self)
    }
}

impl Contiguous for Tensor {
    #[inline]
    fn elements(&self) -> Result<Elements<'_>, Error> {
        if !self.is_contiguous() {
            return Err(Error::InvalidArgument(format!(
                "the tensor {self:?} is not contiguous; `contiguous` makes a copy that is"
            )));
        }
        // An empty view may start beyond its buffer.
        let bytes = if self.numel() == 0 {
            0..0
        } else {
            self.bytes()
        };
        Elements::new(&self.buffer, bytes, self.dtype)
    }
}
