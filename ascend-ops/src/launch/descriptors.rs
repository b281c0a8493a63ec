//! CANN's descriptions of a launch's arguments, which are destroyed together.

use std::ffi::c_void;

use ascend_sys::acl::{aclDataType, aclFormat};
use ascend_sys::aclnn::{ACLNN_ERR_INNER_NULLPTR, aclScalar, aclTensor};
use smallvec::SmallVec;

use super::argument::Arg;
use super::described::{Description, format_of_rank};
use crate::tensor::layout::Layout;
use crate::{Device, Error, Result, Scalar, Tensor};

/// `aclCreateTensor` wants its data on this boundary, and kernels move blocks of this size.
pub(crate) const BLOCK: usize = 32;

/// Every `aclDestroy` function has this form.
type Destroy = unsafe extern "C" fn(*const c_void) -> i32;

pub(super) struct Descriptors {
    /// With the function that destroys each, which is found first. A list destroys its members, so
    /// they have none.
    made: SmallVec<[(*const c_void, Option<Destroy>); 8]>,
}

/// The address that a tensor's descriptor holds. Its offset does the rest.
#[inline]
pub(super) fn data_of(tensor: &Tensor) -> *mut c_void {
    tensor
        .buffer
        .as_raw()
        .map_addr(|address| address & !(BLOCK - 1))
}

/// A descriptor's offset, and the length of its storage, in elements.
#[inline(always)]
pub(super) fn storage_of(tensor: &Tensor) -> (usize, usize) {
    let (lead, shift) = (
        tensor.buffer.as_raw().addr() % BLOCK,
        tensor.dtype.size().trailing_zeros(),
    );
    let end = lead + tensor.buffer.len();
    // On the 910 and 310P, CANN lets a kernel write the whole last block of an output that ends
    // with its storage. One more element, which the allocation's padding holds, prevents that.
    let guard = usize::from(tensor.has_neighbour && !end.is_multiple_of(BLOCK));
    (
        (lead >> shift) + tensor.layout.offset,
        (end >> shift) + guard,
    )
}

/// Calls a create function, and keeps the result with its destroy function.
macro_rules! create {
    ($self:ident, $device:ident, $create:ident($($argument:expr),*), $destroy:ident) => {{
        let table = $device.backend().aclnn();
        let (create, destroy) = (table.$create()?, table.$destroy()?);
        // SAFETY: each array has the length that goes with it, and CANN copies them all.
        let made = unsafe { create($($argument),*) };
        if made.is_null() {
            return Err(gave_null($device, stringify!($create)));
        }
        // SAFETY: the two differ only in what their one pointer points to.
        let destroy = unsafe { std::mem::transmute::<unsafe extern "C" fn(_) -> i32, Destroy>(destroy) };
        $self.made.push((made.cast_const().cast(), Some(destroy)));
        made.cast_const()
    }};
}

#[cold]
fn gave_null(device: &Device, call: &'static str) -> Error {
    device
        .check(call, ACLNN_ERR_INNER_NULLPTR)
        .expect_err("the code is not 0")
        .into()
}

impl Descriptors {
    #[inline]
    pub(super) fn new() -> Self {
        Self {
            made: SmallVec::new(),
        }
    }

    /// Gives the bits that phase 1 takes for `arg`.
    #[inline(always)]
    pub(super) fn describe(&mut self, device: &Device, arg: Arg<'_>) -> Result<u64> {
        match arg {
            Arg::Null => Ok(0),
            Arg::Bits(bits) | Arg::Float(bits) => Ok(bits),
            Arg::Tensor(tensor, _) => self.tensor(device, tensor).map(bits),
            Arg::Scalar(scalar) => self.scalar(device, scalar).map(bits),
            Arg::Ints(values) => Ok(bits(create!(
                self,
                device,
                aclCreateIntArray(values.as_ptr(), values.len() as u64),
                aclDestroyIntArray
            ))),
            _ => self.array(device, &arg),
        }
    }

    #[inline(always)]
    fn tensor(&mut self, device: &Device, tensor: &Tensor) -> Result<*const aclTensor> {
        if let Some(description) = &tensor.description {
            return self.described(device, tensor, description);
        }
        let ((offset, storage), format) = (storage_of(tensor), format_of_rank(tensor.rank()));
        let types = (tensor.dtype.as_raw(), format);
        self.create_tensor(
            device,
            data_of(tensor),
            types,
            &tensor.layout,
            offset,
            &[storage],
        )
    }

    #[cold]
    fn described(
        &mut self,
        device: &Device,
        tensor: &Tensor,
        description: &Description,
    ) -> Result<*const aclTensor> {
        let ((offset, storage), types) = (
            description.place(tensor)?,
            (description.dtype, description.format),
        );
        self.create_tensor(
            device,
            data_of(tensor),
            types,
            &description.view,
            offset,
            &storage,
        )
    }

    #[inline(always)]
    fn create_tensor(
        &mut self,
        device: &Device,
        data: *mut c_void,
        (dtype, format): (aclDataType, aclFormat),
        view: &Layout,
        offset: usize,
        storage: &[usize],
    ) -> Result<*const aclTensor> {
        // A layout's numbers are all valid as `i64`.
        let (shape, strides) = (view.shape(), view.strides());
        Ok(create!(
            self,
            device,
            aclCreateTensor(
                shape.as_ptr().cast(),
                shape.len() as u64,
                dtype,
                strides.as_ptr().cast(),
                offset as i64,
                format,
                storage.as_ptr().cast(),
                storage.len() as u64,
                data
            ),
            aclDestroyTensor
        ))
    }

    #[inline(always)]
    fn scalar(&mut self, device: &Device, scalar: Scalar) -> Result<*const aclScalar> {
        // Ascend hosts are little-endian, so a bool is the first byte.
        let (dtype, mut bits) = scalar.to_raw();
        Ok(create!(
            self,
            device,
            aclCreateScalar((&raw mut bits).cast(), dtype.as_raw()),
            aclDestroyScalar
        ))
    }

    /// The rarer kinds, which are kept out of line.
    fn array(&mut self, device: &Device, arg: &Arg<'_>) -> Result<u64> {
        let first = self.made.len();
        let array = match *arg {
            Arg::Floats(values) => bits(create!(
                self,
                device,
                aclCreateFloatArray(values.as_ptr(), values.len() as u64),
                aclDestroyFloatArray
            )),
            Arg::Bools(values) => bits(create!(
                self,
                device,
                aclCreateBoolArray(values.as_ptr(), values.len() as u64),
                aclDestroyBoolArray
            )),
            Arg::Tensors(tensors, _) => {
                let mut members = SmallVec::<[_; 8]>::new();
                for tensor in tensors {
                    members.push(self.tensor(device, tensor)?);
                }
                bits(create!(
                    self,
                    device,
                    aclCreateTensorList(members.as_ptr(), members.len() as u64),
                    aclDestroyTensorList
                ))
            }
            Arg::Scalars(scalars) => {
                let mut members = SmallVec::<[_; 8]>::new();
                for scalar in scalars {
                    members.push(self.scalar(device, *scalar)?);
                }
                bits(create!(
                    self,
                    device,
                    aclCreateScalarList(members.as_ptr(), members.len() as u64),
                    aclDestroyScalarList
                ))
            }
            Arg::Text(text) => return Ok(bits(text.as_ptr())),
            Arg::Null
            | Arg::Bits(_)
            | Arg::Float(_)
            | Arg::Tensor(..)
            | Arg::Scalar(_)
            | Arg::Ints(_) => {
                unreachable!("`describe` sees to {arg:?}")
            }
        };
        // Only now that the list exists does it own its members.
        let list = self.made.len() - 1;
        self.made[first..list]
            .iter_mut()
            .for_each(|(_, destroy)| *destroy = None);
        Ok(array)
    }

    /// The descriptor of each tensor among `args`, which these were made for, in order.
    pub(super) fn tensors(&self, args: &[Arg<'_>]) -> Vec<*mut aclTensor> {
        let (mut tensors, mut at) = (Vec::new(), 0);
        for arg in args {
            let (own, others) = match arg {
                Arg::Null | Arg::Bits(_) | Arg::Float(_) | Arg::Text(_) => (0, 0),
                Arg::Tensor(..) => (1, 0),
                Arg::Tensors(members, _) => (members.len(), 1),
                Arg::Scalars(members) => (0, members.len() + 1),
                Arg::Scalar(_) | Arg::Ints(_) | Arg::Floats(_) | Arg::Bools(_) => (0, 1),
            };
            tensors.extend(
                self.made[at..at + own]
                    .iter()
                    .map(|(made, _)| made.cast_mut().cast()),
            );
            at += own + others;
        }
        tensors
    }
}

#[inline]
fn bits<T>(pointer: *const T) -> u64 {
    pointer.expose_provenance() as u64
}

impl Drop for Descriptors {
    #[inline(always)]
    fn drop(&mut self) {
        for (made, destroy) in &self.made {
            if let Some(destroy) = destroy {
                // SAFETY: it is alive, and nothing else destroys it. These calls cannot fail.
                unsafe { destroy(*made) };
            }
        }
    }
}
