//! The descriptors of single operators: tensor descriptions, data buffers and attributes.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_void};

use ascend_sys::acl::*;

use super::channel::Name;
use crate::entry::{Call, Out, Outcome, array};
use crate::handle::Handle;
use crate::state::{self, State};

c_functions! { acl:
    aclCreateTensorDesc(dtype: aclDataType, rank: c_int, dims: *const i64, format: aclFormat) -> *mut aclTensorDesc =
        |call, dtype, rank, dims, format| create(Descriptor::Tensor { dtype, dims: list(call, dims, rank)?, format });
    aclSetTensorFormat(description: *mut aclTensorDesc, format: aclFormat) -> aclError =
        |call, handle, new| with_tensor(call, handle, |_, _, format| *format = new);
    aclSetTensorShape(description: *mut aclTensorDesc, rank: c_int, dims: *const i64) -> aclError =
        |call, handle, rank, dims| list(call, dims, rank).and_then(|new| with_tensor(call, handle, |_, dims, _| *dims = new));
    aclGetTensorDescType(description: *const aclTensorDesc) -> aclDataType = |call, handle| with_tensor(call, handle, |dtype, _, _| dtype), [Infallible];
    aclGetTensorDescFormat(description: *const aclTensorDesc) -> aclFormat = |call, handle| with_tensor(call, handle, |_, _, format| *format), [Infallible];
    aclGetTensorDescNumDims(description: *const aclTensorDesc) -> usize = |call, handle| with_tensor(call, handle, |_, dims, _| dims.len()), [Infallible];
    aclGetTensorDescDimV2(description: *const aclTensorDesc, axis: usize, size: *mut i64) -> aclError = dimension;
    aclDestroyTensorDesc(description: *const aclTensorDesc) -> () = |call, handle| delete(call, handle, TENSOR), [Infallible];
    aclCreateDataBuffer(data: *mut c_void, size: usize) -> *mut aclDataBuffer =
        |_, data: *mut c_void, size| create(Descriptor::Buffer { address: data.addr(), size });
    aclDestroyDataBuffer(buffer: *const aclDataBuffer) -> aclError = |call, handle| destroy(call, handle, BUFFER), [Infallible];
    aclopCreateAttr() -> *mut aclopAttr = |_| create(Descriptor::Attributes(BTreeMap::new()));
    aclopDestroyAttr(attributes: *const aclopAttr) -> () = |call, handle| delete(call, handle, ATTRIBUTES), [Infallible];
    aclopSetAttrInt(attributes: *mut aclopAttr, name: *const c_char, value: i64) -> aclError =
        |call, attributes, name, value| set(call, attributes, name, Value::Int(value));
    aclopSetAttrString(attributes: *mut aclopAttr, name: *const c_char, value: *const c_char) -> aclError =
        |call, attributes, name, value: Name| set(call, attributes, name, Value::String(value.0));
    aclopSetAttrListDataType(attributes: *mut aclopAttr, name: *const c_char, len: c_int, values: *const aclDataType) -> aclError =
        |call, attributes, name, len, values| set(call, attributes, name, Value::Types(list(call, values, len)?));
    aclopSetAttrListInt(attributes: *mut aclopAttr, name: *const c_char, len: c_int, values: *const i64) -> aclError =
        |call, attributes, name, len, values| set(call, attributes, name, Value::Ints(list(call, values, len)?));
    aclopSetAttrListListInt(attributes: *mut aclopAttr, name: *const c_char, len: c_int, lens: *const c_int, lists: *const *const i64) -> aclError = set_lists;
}

pub(super) const TENSOR: &str = "tensor description";
pub(super) const BUFFER: &str = "data buffer";
pub(super) const ATTRIBUTES: &str = "attribute set";

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Value {
    Int(i64),
    String(Vec<u8>),
    Types(Vec<aclDataType>),
    Ints(Vec<i64>),
    Lists(Vec<Vec<i64>>),
}

pub(super) enum Descriptor {
    Tensor {
        dtype: aclDataType,
        dims: Vec<i64>,
        format: aclFormat,
    },
    Buffer {
        address: usize,
        size: usize,
    },
    Attributes(BTreeMap<Vec<u8>, Value>),
}

impl Descriptor {
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Tensor { .. } => TENSOR,
            Self::Buffer { .. } => BUFFER,
            Self::Attributes(_) => ATTRIBUTES,
        }
    }
}

/// # Safety
/// A non-null `first` points to `len` values.
pub(super) unsafe fn list<T: Clone>(call: Call, first: *const T, len: c_int) -> Outcome<Vec<T>> {
    let len = usize::try_from(len)
        .map_err(|_| failure!(ACL_ERROR_INVALID_PARAM, "the count {len} is negative"))?;
    // SAFETY: the caller's promise.
    Ok(unsafe { array(call, first, len) }?.into())
}

fn create(descriptor: Descriptor) -> Outcome<Handle> {
    let handle = Handle::fresh();
    state::lock().tdt.descriptors.insert(handle, descriptor);
    Ok(handle)
}

impl State {
    fn descriptor_is(&self, handle: Handle, kind: &str) -> bool {
        let descriptor = self.tdt.descriptors.get(&handle);
        descriptor.is_some_and(|descriptor| descriptor.kind() == kind)
    }
}

fn destroy(call: Call, handle: Handle, kind: &str) -> Outcome {
    let mut state = state::lock();
    if !state.descriptor_is(handle, kind) {
        return Err(state.stale(call, kind, handle));
    }
    state.tdt.descriptors.remove(&handle);
    Ok(())
}

/// Like C++'s `delete`, it lets NULL pass.
fn delete(call: Call, handle: Handle, kind: &str) -> Outcome {
    if handle.is_null() {
        return Ok(());
    }
    destroy(call, handle, kind)
}

fn with_tensor<T>(
    call: Call,
    handle: Handle,
    work: impl FnOnce(aclDataType, &mut Vec<i64>, &mut aclFormat) -> T,
) -> Outcome<T> {
    let mut state = state::lock();
    match state.tdt.descriptors.get_mut(&handle) {
        Some(Descriptor::Tensor {
            dtype,
            dims,
            format,
        }) => Ok(work(*dtype, dims, format)),
        _ => Err(state.stale(call, TENSOR, handle)),
    }
}

fn dimension(call: Call, handle: Handle, axis: usize, size: Out<i64>) -> Outcome {
    let found = with_tensor(call, handle, |_, dims, _| dims.get(axis).copied())?;
    size.set(
        found.ok_or_else(|| failure!(ACL_ERROR_INVALID_PARAM, "the tensor has no axis {axis}"))?,
    )
}

fn set(call: Call, handle: Handle, Name(name): Name, value: Value) -> Outcome {
    let mut state = state::lock();
    let Some(Descriptor::Attributes(attributes)) = state.tdt.descriptors.get_mut(&handle) else {
        return Err(state.stale(call, ATTRIBUTES, handle));
    };
    attributes.insert(name, value);
    Ok(())
}

unsafe fn set_lists(
    call: Call,
    handle: Handle,
    name: Name,
    len: c_int,
    lens: *const c_int,
    lists: *const *const i64,
) -> Outcome {
    // SAFETY: the caller gave `len` lengths and lists.
    let (lens, lists) = unsafe { (list(call, lens, len)?, list(call, lists, len)?) };
    let lists = lists.into_iter().zip(lens);
    // SAFETY: and each list has its length.
    let lists = lists.map(|(first, len)| unsafe { list(call, first, len) });
    let value = Value::Lists(lists.collect::<Outcome<_>>()?);
    set(call, handle, name, value)
}
