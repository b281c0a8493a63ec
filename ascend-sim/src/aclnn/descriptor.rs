//! Tensors, scalars, arrays and lists. CANN checks almost nothing when they are made.

use std::ffi::{c_char, c_void};

use ascend_sys::acl::{aclDataType, aclFormat};
use ascend_sys::aclnn::*;
use smallvec::SmallVec;

use super::executor::Executor;
use crate::acl::data_type_size;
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
    ) -> *mut aclTensor = create_tensor;
    aclCreateScalar(value: *mut c_void, dtype: aclDataType) -> *mut aclScalar = create_scalar;
    aclCreateIntArray(values: *const i64, len: u64) -> *mut aclIntArray =
        |call, values, len: u64| add(Descriptor::Ints(array::<i64>(call, values, len as usize)?.to_vec()));
    aclCreateFloatArray(values: *const f32, len: u64) -> *mut aclFloatArray =
        |call, values, len: u64| array::<f32>(call, values, len as usize).and_then(|_| add(Descriptor::Floats));
    aclCreateBoolArray(values: *const bool, len: u64) -> *mut aclBoolArray =
        |call, values, len: u64| array::<bool>(call, values, len as usize).and_then(|_| add(Descriptor::Bools));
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

pub(crate) type Dims = SmallVec<[usize; 8]>;

/// Strides and offset are in elements.
#[derive(Debug, Clone)]
pub(crate) struct Tensor {
    pub(crate) dims: Dims,
    pub(crate) strides: Dims,
    pub(crate) dtype: aclDataType,
    pub(super) offset: usize,
    pub(super) address: usize,
    /// The number of elements that the caller says are at `address`.
    pub(super) storage: usize,
}

impl Tensor {
    pub(crate) fn count(&self) -> usize {
        self.dims
            .iter()
            .fold(1, |count, dim| count.saturating_mul(*dim))
    }

    pub(crate) fn is_contiguous(&self) -> bool {
        let expected = contiguous_strides(&self.dims);
        (0..self.dims.len())
            .all(|axis| self.dims[axis] == 1 || self.strides[axis] == expected[axis])
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Scalar {
    pub(crate) dtype: aclDataType,
    pub(crate) bytes: [u8; 16],
}

pub(super) enum Descriptor {
    Tensor(Tensor),
    Scalar(Scalar),
    Ints(Vec<i64>),
    List(Vec<Handle>),
    // No operator here reads these three, but a user's own may.
    Floats,
    Bools,
    Scalars(Vec<Handle>),
}

impl Descriptor {
    fn kind(&self) -> &'static str {
        match self {
            Self::Tensor(_) => "tensor",
            Self::Scalar(_) => "scalar",
            Self::Ints(_) => "int array",
            Self::List(_) => "tensor list",
            Self::Floats => "float array",
            Self::Bools => "bool array",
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
            .map(|(handle, executor)| format!("executor {handle} of {}", executor.operator));
        self.all
            .iter()
            .map(|(handle, descriptor)| format!("{} {handle}", descriptor.kind()))
            .chain(executors)
    }
}

pub(crate) fn contiguous_strides(dims: &[usize]) -> Dims {
    let mut strides = Dims::from_elem(1, dims.len());
    for axis in (1..dims.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(dims[axis].max(1));
    }
    strides
}

fn add(descriptor: Descriptor) -> Outcome<Handle> {
    let handle = Handle::fresh();
    state::lock().aclnn.all.insert(handle, descriptor);
    Ok(handle)
}

#[allow(clippy::too_many_arguments)]
unsafe fn create_tensor(
    call: Call,
    dims: *const i64,
    rank: u64,
    dtype: aclDataType,
    strides: *const i64,
    offset: i64,
    _: aclFormat,
    storage_dims: *const i64,
    storage_rank: u64,
    data: *mut c_void,
) -> Outcome<Handle> {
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
    let storage = if storage.is_empty() {
        usize::MAX
    } else {
        unsigned(storage)
            .iter()
            .fold(1, |count: usize, dim| count.saturating_mul(*dim))
    };
    add(Descriptor::Tensor(Tensor {
        dims,
        strides,
        dtype,
        offset: offset.max(0) as usize,
        address: data.addr(),
        storage,
    }))
}

unsafe fn create_scalar(call: Call, value: *mut c_void, dtype: aclDataType) -> Outcome<Handle> {
    // SAFETY: the caller gives one value of the stated type.
    let value = unsafe { array(call, value.cast::<u8>(), data_type_size(dtype))? };
    let mut bytes = [0; 16];
    bytes[..value.len()].copy_from_slice(value);
    add(Descriptor::Scalar(Scalar { dtype, bytes }))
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
