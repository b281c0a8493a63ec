//! Tensors, scalars, arrays and lists. CANN checks almost nothing when they are made.

use std::ffi::{c_char, c_void};

use ascend_sys::acl::{aclDataType, aclFormat};
use ascend_sys::aclnn::*;

use super::dtype::bits;
use super::executor::Executor;
use super::tensor::{Dims, contiguous_strides};
use super::{Scalar, Tensor};
use crate::entry::{Call, Outcome, array};
use crate::finding::FindingKind;
use crate::handle::{Handle, Table};
use crate::state::{self, State};

c_functions! { aclnn:
    aclnnInit(path: *const c_char) -> aclnnStatus = |_, _: *const c_char| Ok(());
    aclnnFinalize() -> aclnnStatus = |_| Ok(());
    aclCreateTensor(
        dims: *const i64, rank: u64, dtype: aclDataType, strides: *const i64, offset: i64, format: aclFormat,
        storage_dims: *const i64, storage_rank: u64, data: *mut c_void,
    ) -> *mut aclTensor = |call, dims, rank, dtype, strides, offset, format, storage_dims, storage_rank, data| {
        add(Descriptor::Tensor(describe_tensor(call, dims, rank, dtype, strides, offset, format, storage_dims, storage_rank, data)?))
    };
    aclCreateScalar(value: *mut c_void, dtype: aclDataType) -> *mut aclScalar = create_scalar;
    aclCreateIntArray(values: *const i64, len: u64) -> *mut aclIntArray =
        |call, values, len: u64| add(Descriptor::Ints(array::<i64>(call, values, len as usize)?.to_vec()));
    aclCreateFloatArray(values: *const f32, len: u64) -> *mut aclFloatArray =
        |call, values, len: u64| add(Descriptor::Floats(array::<f32>(call, values, len as usize)?.to_vec()));
    aclCreateBoolArray(values: *const bool, len: u64) -> *mut aclBoolArray =
        |call, values, len: u64| add(Descriptor::Bools(array::<bool>(call, values, len as usize)?.to_vec()));
    aclCreateTensorList(tensors: *const *const aclTensor, len: u64) -> *mut aclTensorList =
        |call, tensors, len| add(Descriptor::List(members::<aclTensor>(call, tensors, len)?));
    aclCreateScalarList(scalars: *const *const aclScalar, len: u64) -> *mut aclScalarList =
        |call, scalars, len| add(Descriptor::Scalars(members::<aclScalar>(call, scalars, len)?));
    aclDestroyTensor(tensor: *const aclTensor) -> aclnnStatus = |call, handle| state::lock().destroy(call, "tensor", handle), [Infallible];
    aclDestroyScalar(scalar: *const aclScalar) -> aclnnStatus = |call, handle| state::lock().destroy(call, "scalar", handle), [Infallible];
    aclDestroyIntArray(array: *const aclIntArray) -> aclnnStatus = |call, handle| state::lock().destroy(call, "int array", handle), [Infallible];
    aclDestroyFloatArray(array: *const aclFloatArray) -> aclnnStatus = |call, handle| state::lock().destroy(call, "float array", handle), [Infallible];
    aclDestroyBoolArray(array: *const aclBoolArray) -> aclnnStatus = |call, handle| state::lock().destroy(call, "bool array", handle), [Infallible];
    aclDestroyScalarList(list: *const aclScalarList) -> aclnnStatus = |call, handle| state::lock().destroy(call, "scalar list", handle), [Infallible];
    aclDestroyTensorList(list: *const aclTensorList) -> aclnnStatus = |call, handle| state::lock().destroy(call, "tensor list", handle), [Infallible];
}

#[allow(clippy::large_enum_variant)]
pub(super) enum Descriptor {
    Tensor(Tensor),
    Scalar(Scalar),
    Ints(Vec<i64>),
    List(Vec<Handle>),
    Floats(Vec<f32>),
    Bools(Vec<bool>),
    Scalars(Vec<Handle>),
}

impl Descriptor {
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Tensor(_) => "tensor",
            Self::Scalar(_) => "scalar",
            Self::Ints(_) => "int array",
            Self::List(_) => "tensor list",
            Self::Floats(_) => "float array",
            Self::Bools(_) => "bool array",
            Self::Scalars(_) => "scalar list",
        }
    }
}

#[derive(Default)]
pub(crate) struct Descriptors {
    pub(super) all: Table<Descriptor>,
    pub(super) executors: Table<Executor>,
}

impl Descriptors {
    pub(crate) fn alive(&self) -> impl Iterator<Item = String> {
        let executors = self
            .executors
            .iter()
            .map(|(handle, executor)| format!("executor {handle} of {}", executor.operator.name()));
        self.all
            .iter()
            .map(|(handle, descriptor)| format!("{} {handle}", descriptor.kind()))
            .chain(executors)
    }
}

fn add(descriptor: Descriptor) -> Outcome<Handle> {
    let handle = Handle::fresh();
    state::lock().aclnn.all.insert(handle, descriptor);
    Ok(handle)
}

/// # Safety
/// The arrays have the stated lengths.
#[allow(clippy::too_many_arguments)]
pub(super) unsafe fn describe_tensor(
    call: Call,
    dims: *const i64,
    rank: u64,
    dtype: aclDataType,
    strides: *const i64,
    offset: i64,
    format: aclFormat,
    storage_dims: *const i64,
    storage_rank: u64,
    data: *mut c_void,
) -> Outcome<Tensor> {
    let has_strides = !strides.is_null();
    // SAFETY: the caller gives arrays of the stated lengths.
    let (dims, strides, storage) = unsafe {
        let strides = array(call, strides, if has_strides { rank as usize } else { 0 })?;
        (
            array(call, dims, rank as usize)?,
            strides,
            array(call, storage_dims, storage_rank as usize)?,
        )
    };
    if dims
        .iter()
        .chain(strides)
        .chain(storage)
        .chain([&offset])
        .any(|number| *number < 0)
    {
        let message = format!(
            "shape {dims:?}, strides {strides:?}, offset {offset} or storage {storage:?} is negative"
        );
        state::lock()
            .findings
            .report(FindingKind::OutOfBounds, call, message);
    }
    let unsigned = |numbers: &[i64]| {
        numbers
            .iter()
            .map(|number| (*number).max(0) as usize)
            .collect::<Dims>()
    };
    let dims = unsigned(dims);
    let strides = if has_strides {
        unsigned(strides)
    } else {
        contiguous_strides(&dims)
    };
    Ok(Tensor {
        dims,
        strides,
        format,
        offset: offset.max(0) as usize,
        storage_dims: unsigned(storage)[..].into(),
        address: data.expose_provenance(),
        ..Tensor::contiguous(dtype, &[])
    })
}

unsafe fn create_scalar(call: Call, value: *mut c_void, dtype: aclDataType) -> Outcome<Handle> {
    let (mut bytes, size) = ([0; 8], bits(dtype).div_ceil(8).min(8));
    // SAFETY: the caller gives one value of the stated type.
    bytes[..size].copy_from_slice(unsafe { array(call, value.cast::<u8>(), size)? });
    add(Descriptor::Scalar(Scalar::from_bytes(dtype, bytes)))
}

unsafe fn members<T>(call: Call, first: *const *const T, len: u64) -> Outcome<Vec<Handle>> {
    // SAFETY: the caller gives `len` pointers.
    let members = unsafe { array(call, first, len as usize)? };
    Ok(members.iter().map(|member| Handle::of(*member)).collect())
}

impl State {
    fn destroy(&mut self, call: Call, kind: &str, handle: Handle) -> Outcome {
        if self
            .aclnn
            .all
            .get(&handle)
            .is_some_and(|descriptor| descriptor.kind() == kind)
        {
            // A list takes its members with it.
            let (kind, members) = match self.aclnn.all.remove(&handle) {
                Some(Descriptor::List(members)) => ("tensor", members),
                Some(Descriptor::Scalars(members)) => ("scalar", members),
                _ => return Ok(()),
            };
            for member in members {
                self.destroy(call, kind, member)?;
            }
        } else if !handle.is_null() {
            self.stale(call, kind, handle);
        }
        Ok(())
    }
}
