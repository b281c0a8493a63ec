//! Data items and datasets.

use std::ffi::{CString, c_char, c_void};

use ascend_sys::acl::*;

use super::message::Message;
use crate::entry::{Call, Out, Outcome, array};
use crate::finding::FindingKind;
use crate::handle::Handle;
use crate::memory::{Located, Place};
use crate::state::{self, State};

c_functions! { acl:
    acltdtCreateDataItem(kind: acltdtTensorType, dims: *const i64, rank: usize, dtype: aclDataType, data: *mut c_void, size: usize) -> *mut acltdtDataItem = create_item;
    acltdtDestroyDataItem(item: *mut acltdtDataItem) -> aclError = destroy_item, [Infallible];
    acltdtGetTensorTypeFromItem(item: *const acltdtDataItem) -> acltdtTensorType =
        |call, item| Ok(state::lock().item(call, item)?.kind), [Infallible];
    acltdtGetDataTypeFromItem(item: *const acltdtDataItem) -> aclDataType =
        |call, item| Ok(state::lock().item(call, item)?.dtype), [Infallible];
    acltdtGetDataAddrFromItem(item: *const acltdtDataItem) -> *mut c_void =
        |call, item| Ok(state::lock().item(call, item)?.pointer().cast::<c_void>()), [Infallible];
    acltdtGetDataSizeFromItem(item: *const acltdtDataItem) -> usize =
        |call, item| Ok(state::lock().item(call, item)?.size), [Infallible];
    acltdtGetDimNumFromItem(item: *const acltdtDataItem) -> usize =
        |call, item| Ok(state::lock().item(call, item)?.dims.len()), [Infallible];
    acltdtGetDimsFromItem(item: *const acltdtDataItem, dims: *mut i64, room: usize) -> aclError = get_dims, [Infallible];
    acltdtGetSliceInfoFromItem(item: *const acltdtDataItem, count: *mut usize, id: *mut usize) -> aclError = get_slice, [Infallible];
    acltdtCreateDataset() -> *mut acltdtDataset = create_dataset;
    acltdtDestroyDataset(dataset: *mut acltdtDataset) -> aclError = destroy_dataset, [Infallible];
    acltdtAddDataItem(dataset: *mut acltdtDataset, item: *mut acltdtDataItem) -> aclError = add_item;
    acltdtGetDataItem(dataset: *const acltdtDataset, index: usize) -> *mut acltdtDataItem = get_item, [Infallible];
    acltdtGetDatasetSize(dataset: *const acltdtDataset) -> usize =
        |call, dataset| Ok(state::lock().dataset(call, dataset)?.items.len()), [Infallible];
    acltdtGetDatasetName(dataset: *const acltdtDataset) -> *const c_char =
        |call, dataset| Ok(state::lock().dataset(call, dataset)?.name.as_ptr()), [Infallible];
}

const MAX_RANK: usize = 128;
/// Each received item has a header of this size, then its dimensions, then its bytes.
const HEADER: usize = 64;

#[derive(Clone)]
pub(super) struct DataItem {
    pub(super) kind: acltdtTensorType,
    pub(super) dtype: aclDataType,
    pub(super) dims: Vec<i64>,
    /// Borrowed from the program, or from the dataset that received it.
    pub(super) address: usize,
    pub(super) size: usize,
    slice: (u16, u16),
    pub(super) is_received: bool,
}

impl DataItem {
    pub(super) fn pointer(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }
}

#[derive(Default)]
pub(super) struct Dataset {
    pub(super) items: Vec<Handle>,
    name: CString,
    /// Whether its payloads are device memory, once one has been added.
    on_device: Option<bool>,
    /// The payloads of a dataset that has been received into, which then owns its items.
    pub(super) received: Option<Vec<u8>>,
}

/// A message laid out as CANN receives it: packed, so that a payload may have any alignment.
pub(super) struct Packed {
    name: Option<String>,
    items: Vec<DataItem>,
    bytes: Vec<u8>,
}

impl Packed {
    pub(super) fn new(message: Message) -> Self {
        let (mut items, mut bytes) = (Vec::new(), Vec::new());
        for item in message.items {
            bytes.resize(bytes.len() + HEADER + size_of_val(&*item.dims), 0);
            items.push(DataItem {
                kind: item.kind,
                dtype: item.dtype,
                dims: item.dims,
                address: bytes.len(),
                size: item.data.len(),
                slice: (item.slice_count, item.slice_id),
                is_received: true,
            });
            bytes.extend(item.data);
        }
        let start = bytes.as_mut_ptr().expose_provenance();
        for item in &mut items {
            item.address = if item.size == 0 {
                0
            } else {
                start + item.address
            };
        }
        Self {
            name: message.name,
            items,
            bytes,
        }
    }
}

impl State {
    pub(super) fn item(&mut self, call: Call, handle: Handle) -> Outcome<&DataItem> {
        if !self.tdt.items.contains_key(&handle) {
            return Err(self.stale(call, "data item", handle));
        }
        Ok(&self.tdt.items[&handle])
    }

    pub(super) fn dataset(&mut self, call: Call, handle: Handle) -> Outcome<&mut Dataset> {
        if !self.tdt.datasets.contains_key(&handle) {
            return Err(self.stale(call, "dataset", handle));
        }
        Ok(self.tdt.datasets.entry(handle).or_default())
    }

    /// Replaces what a dataset has received. It keeps its name unless the message has one.
    pub(super) fn fill_dataset(&mut self, call: Call, handle: Handle, packed: Packed) -> Outcome {
        let handles: Vec<_> = packed.items.iter().map(|_| Handle::fresh()).collect();
        let dataset = self.dataset(call, handle)?;
        if let Some(name) = packed.name {
            let before_nul = name.split('\0').next().unwrap_or_default();
            dataset.name = CString::new(before_nul).unwrap_or_default();
        }
        dataset.received = Some(packed.bytes);
        for old in std::mem::replace(&mut dataset.items, handles.clone()) {
            self.tdt.items.remove(&old);
        }
        self.tdt.items.extend(handles.into_iter().zip(packed.items));
        Ok(())
    }
}

/// Rank 0 needs a NULL pointer. With any other, CANN reads through it to word its error.
fn check_dims(call: Call, is_null: bool, rank: usize) -> Outcome {
    if !is_null && rank == 0 {
        let message = "the rank is 0 and the dims are not NULL, so CANN reads the first".into();
        state::lock()
            .findings
            .report(FindingKind::OutOfBounds, call, message);
    }
    require!(
        is_null == (rank == 0),
        ACL_ERROR_INVALID_PARAM,
        "the dims must be NULL exactly when their number, {rank}, is 0"
    );
    Ok(())
}

unsafe fn create_item(
    call: Call,
    kind: acltdtTensorType,
    dims: *const i64,
    rank: usize,
    dtype: aclDataType,
    data: *mut c_void,
    size: usize,
) -> Outcome<Handle> {
    check_dims(call, dims.is_null(), rank)?;
    require!(
        rank <= MAX_RANK,
        ACL_ERROR_INVALID_PARAM,
        "the rank {rank} is above {MAX_RANK}"
    );
    let is_tensor = kind == ACL_TENSOR_DATA_TENSOR;
    require!(
        is_tensor || rank == 0,
        ACL_ERROR_INVALID_PARAM,
        "an item of type {kind} has no dims"
    );
    let (dtype, address, size) = if is_tensor {
        (dtype, data.expose_provenance(), size)
    } else {
        (ACL_DT_UNDEFINED, 0, 0)
    };
    let item = DataItem {
        kind,
        dtype,
        // SAFETY: the caller gave `rank` dimensions.
        dims: unsafe { array(call, dims, rank) }?.into(),
        address,
        size,
        slice: (0, 0),
        is_received: false,
    };
    let handle = Handle::fresh();
    state::lock().tdt.items.insert(handle, item);
    Ok(handle)
}

fn destroy_item(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    if state.item(call, handle)?.is_received {
        let message = format!("data item {handle} belongs to the dataset that received it");
        state
            .findings
            .report(FindingKind::DoubleFree, call, message);
    }
    state.tdt.items.remove(&handle);
    Ok(())
}

unsafe fn get_dims(call: Call, item: Handle, out: *mut i64, room: usize) -> Outcome {
    let dims = state::lock().item(call, item)?.dims.clone();
    check_dims(call, out.is_null(), room)?;
    require!(
        room >= dims.len(),
        ACL_ERROR_INVALID_PARAM,
        "there is room for {room} of {} dims",
        dims.len()
    );
    // SAFETY: the caller gave room for at least these.
    unsafe { out.copy_from_nonoverlapping(dims.as_ptr(), dims.len()) };
    Ok(())
}

fn get_slice(call: Call, item: Handle, count: Out<usize>, id: Out<usize>) -> Outcome {
    let slice = state::lock().item(call, item)?.slice;
    count.set(slice.0.into())?;
    id.set(slice.1.into())
}

fn create_dataset(_: Call) -> Outcome<Handle> {
    let handle = Handle::fresh();
    let mut state = state::lock();
    state.tdt.datasets.insert(handle, Dataset::default());
    Ok(handle)
}

fn destroy_dataset(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    let dataset = std::mem::take(state.dataset(call, handle)?);
    state.tdt.datasets.remove(&handle);
    if dataset.received.is_some() {
        for item in &dataset.items {
            state.tdt.items.remove(item);
        }
    }
    Ok(())
}

fn add_item(call: Call, dataset: Handle, item: Handle) -> Outcome {
    let mut state = state::lock();
    let address = state.item(call, item)?.address;
    let on_device = (address != 0).then(|| match state.memory.locate(address) {
        Located::Live(allocation) => allocation.place != Place::Pinned,
        Located::Freed(_) | Located::Pageable => false,
    });
    let dataset = state.dataset(call, dataset)?;
    require!(
        dataset.received.is_none(),
        ACL_ERROR_FEATURE_UNSUPPORTED,
        "the dataset has been received into"
    );
    dataset.on_device = dataset.on_device.or(on_device);
    require!(
        on_device.is_none() || on_device == dataset.on_device,
        ACL_ERROR_INVALID_PARAM,
        "a dataset's payloads must be all on the host or all on the device"
    );
    dataset.items.push(item);
    Ok(())
}

fn get_item(call: Call, dataset: Handle, index: usize) -> Outcome<Handle> {
    let mut state = state::lock();
    let items = &state.dataset(call, dataset)?.items;
    items.get(index).copied().ok_or_else(|| {
        failure!(
            ACL_ERROR_INVALID_PARAM,
            "there is no item {index} among {}",
            items.len()
        )
    })
}
