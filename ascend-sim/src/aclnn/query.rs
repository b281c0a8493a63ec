//! The calls that read a descriptor, or change one (opbase's `acl_op_api.cpp`).

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;

use ascend_sys::acl::{aclDataType, aclFormat};
use ascend_sys::aclnn::*;

use super::Tensor;
use super::descriptor::{Descriptor, describe_tensor};
use crate::entry::{Call, Outcome};
use crate::handle::Handle;
use crate::state;

type In = *const aclTensor;
type Numbers = *mut *mut i64;

c_functions! { aclnn:
    aclGetViewShape(tensor: In, dims: Numbers, rank: *mut u64) -> aclnnStatus =
        |call, tensor, dims, rank| numbers(call, tensor, dims, rank, |tensor| &tensor.dims);
    aclGetStorageShape(tensor: In, dims: Numbers, rank: *mut u64) -> aclnnStatus =
        |call, tensor, dims, rank| numbers(call, tensor, dims, rank, |tensor| &tensor.storage_dims);
    aclGetViewStrides(tensor: In, strides: Numbers, rank: *mut u64) -> aclnnStatus =
        |call, tensor, strides, rank| numbers(call, tensor, strides, rank, |tensor| &tensor.strides);
    aclGetViewOffset(tensor: In, offset: *mut i64) -> aclnnStatus =
        |call, tensor, offset: *mut i64| give(offset, with_tensor(call, tensor, |tensor| tensor.offset as i64)?);
    aclGetFormat(tensor: In, format: *mut aclFormat) -> aclnnStatus =
        |call, tensor, format: *mut aclFormat| give(format, with_tensor(call, tensor, |tensor| tensor.format)?);
    aclGetDataType(tensor: In, dtype: *mut aclDataType) -> aclnnStatus =
        |call, tensor, dtype: *mut aclDataType| give(dtype, with_tensor(call, tensor, |tensor| tensor.dtype)?);
    aclGetRawTensorAddr(tensor: In, address: *mut *mut c_void) -> aclnnStatus = |call, tensor, address: *mut *mut c_void| {
        give(address, with_tensor(call, tensor, |tensor| std::ptr::with_exposed_provenance_mut(tensor.address))?)
    };
    aclSetRawTensorAddr(tensor: *mut aclTensor, address: *mut c_void) -> aclnnStatus =
        |call, tensor, address: *mut c_void| with_tensor(call, tensor, |tensor| tensor.address = address.expose_provenance());
    aclInitTensor(
        tensor: *mut aclTensor, dims: *const i64, rank: u64, dtype: aclDataType, strides: *const i64, offset: i64,
        format: aclFormat, storage_dims: *const i64, storage_rank: u64, data: *mut c_void,
    ) -> aclnnStatus = |call, tensor, dims, rank, dtype, strides, offset, format, storage_dims, storage_rank, data| {
        let described = describe_tensor(call, dims, rank, dtype, strides, offset, format, storage_dims, storage_rank, data)?;
        with_tensor(call, tensor, |tensor| *tensor = described)
    };
    aclGetIntArraySize(array: *const aclIntArray, size: *mut u64) -> aclnnStatus = |call, array, size| length(call, "int array", array, size);
    aclGetFloatArraySize(array: *const aclFloatArray, size: *mut u64) -> aclnnStatus = |call, array, size| length(call, "float array", array, size);
    aclGetBoolArraySize(array: *const aclBoolArray, size: *mut u64) -> aclnnStatus = |call, array, size| length(call, "bool array", array, size);
    aclGetTensorListSize(list: *const aclTensorList, size: *mut u64) -> aclnnStatus = |call, list, size| length(call, "tensor list", list, size);
    aclGetScalarListSize(list: *const aclScalarList, size: *mut u64) -> aclnnStatus = |call, list, size| length(call, "scalar list", list, size);
}

/// # Safety
/// `to` is NULL or can be written.
unsafe fn give<T>(to: *mut T, value: T) -> Outcome {
    require!(
        !to.is_null(),
        ACLNN_ERR_PARAM_NULLPTR,
        "the result's address is NULL"
    );
    // SAFETY: the caller's promise.
    unsafe { to.write(value) };
    Ok(())
}

fn with<T>(
    call: Call,
    kind: &str,
    handle: Handle,
    use_it: impl FnOnce(&mut Descriptor) -> Option<T>,
) -> Outcome<T> {
    require!(
        !handle.is_null(),
        ACLNN_ERR_PARAM_NULLPTR,
        "the {kind} is NULL"
    );
    let mut state = state::lock();
    let found = state
        .aclnn
        .all
        .get_mut(&handle)
        .filter(|found| found.kind() == kind);
    found
        .and_then(use_it)
        .ok_or_else(|| state.stale(call, kind, handle))
}

pub(super) fn with_tensor<T>(
    call: Call,
    handle: Handle,
    use_it: impl FnOnce(&mut Tensor) -> T,
) -> Outcome<T> {
    with(call, "tensor", handle, |found| match found {
        Descriptor::Tensor(tensor) => Some(use_it(tensor)),
        _ => None,
    })
}

/// # Safety
/// As for [`give`].
unsafe fn length(call: Call, kind: &str, handle: Handle, size: *mut u64) -> Outcome {
    let len = with(call, kind, handle, |found| match found {
        Descriptor::Ints(all) => Some(all.len()),
        Descriptor::Floats(all) => Some(all.len()),
        Descriptor::Bools(all) => Some(all.len()),
        Descriptor::List(all) | Descriptor::Scalars(all) => Some(all.len()),
        Descriptor::Tensor(_) | Descriptor::Scalar(_) => None,
    })?;
    // SAFETY: the caller's promise.
    unsafe { give(size, len as u64) }
}

/// Gives an array that the caller owns. CANN's is from `new[]`. Ours is from `malloc`, which is what
/// `delete[]` gives such an array back to.
///
/// # Safety
/// As for [`give`], of `first` and `len`.
unsafe fn numbers(
    call: Call,
    tensor: Handle,
    first: Numbers,
    len: *mut u64,
    pick: fn(&Tensor) -> &[usize],
) -> Outcome {
    let numbers = with_tensor(call, tensor, |tensor| pick(tensor).to_vec())?;
    require!(
        !first.is_null() && !len.is_null(),
        ACLNN_ERR_PARAM_NULLPTR,
        "a result's address is NULL"
    );
    let layout = Layout::array::<i64>(numbers.len().max(1));
    let array = layout.map_or(std::ptr::null_mut(), |layout| {
        // SAFETY: the size is not zero.
        unsafe { System.alloc(layout) }.cast::<i64>()
    });
    require!(
        !array.is_null(),
        ACLNN_ERR_INNER_NULLPTR,
        "the host has no memory"
    );
    // SAFETY: the array has room for the numbers, and the rest is the caller's promise.
    unsafe {
        for (at, number) in numbers.iter().enumerate() {
            array.add(at).write(*number as i64);
        }
        give(first, array).and(give(len, numbers.len() as u64))
    }
}
