//! Channels and datasets that are destroyed at the end of their scope.

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::time::Duration;

use ascend_sim::tdt::Item;

use crate::raw::*;

pub(crate) const LONG: Duration = Duration::from_secs(60);

pub(crate) struct Channel(pub(crate) *mut acltdtChannelHandle);

// SAFETY: a handle is only a number.
unsafe impl Sync for Channel {}

impl Channel {
    pub(crate) fn new(name: &CStr, capacity: usize) -> Option<Self> {
        let raw = c!(acltdtCreateChannelWithCapacity(0, name.as_ptr(), capacity));
        (!raw.is_null()).then(|| Self(raw))
    }

    pub(crate) fn legacy(name: &CStr) -> Option<Self> {
        let raw = c!(acltdtCreateChannel(0, name.as_ptr()));
        (!raw.is_null()).then(|| Self(raw))
    }

    pub(crate) fn send(&self, items: &[Item], timeout: i32) -> i32 {
        c!(acltdtSendTensor(self.0, Dataset::of(items).0, timeout))
    }

    pub(crate) fn receive(&self, dataset: &Dataset, timeout: i32) -> i32 {
        c!(acltdtReceiveTensor(self.0, dataset.0, timeout))
    }

    pub(crate) fn len(&self) -> usize {
        let mut len = 0;
        ok!(acltdtQueryChannelSize(self.0, &mut len));
        len
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        ok!(acltdtDestroyChannel(self.0));
    }
}

pub(crate) fn bytes(data: &[u8]) -> Item {
    Item::tensor(ACL_UINT8, &[data.len() as i64], data)
}

pub(crate) fn create(item: &Item, data: *const u8) -> *mut acltdtDataItem {
    let dims = item.dims.first().map_or(null(), |_| item.dims.as_ptr());
    c!(acltdtCreateDataItem(
        item.kind,
        dims,
        item.dims.len(),
        item.dtype,
        data.cast_mut().cast(),
        item.data.len()
    ))
}

pub(crate) struct Dataset(pub(crate) *mut acltdtDataset, Vec<*mut acltdtDataItem>);

impl Dataset {
    pub(crate) fn of(items: &[Item]) -> Self {
        let mut dataset = Self(c!(acltdtCreateDataset()), Vec::new());
        for item in items {
            assert_eq!(dataset.add(item, item.data.as_ptr()), 0);
        }
        dataset
    }

    pub(crate) fn add(&mut self, item: &Item, data: *const u8) -> i32 {
        let item = create(item, data);
        self.1.push(item);
        c!(acltdtAddDataItem(self.0, item))
    }

    pub(crate) fn name(&self) -> String {
        // SAFETY: a C string that lives as long as the dataset.
        let name = unsafe { CStr::from_ptr(c!(acltdtGetDatasetName(self.0))) };
        name.to_string_lossy().into()
    }

    pub(crate) fn items(&self) -> Vec<Item> {
        let read = |index| {
            let raw = c!(acltdtGetDataItem(self.0, index));
            let mut dims = vec![0; c!(acltdtGetDimNumFromItem(raw))];
            let out = if dims.is_empty() {
                null_mut()
            } else {
                dims.as_mut_ptr()
            };
            ok!(acltdtGetDimsFromItem(raw, out, dims.len()));
            let data = match c!(acltdtGetDataSizeFromItem(raw)) {
                0 => &[],
                // SAFETY: the dataset holds these bytes until its next receive.
                len => unsafe {
                    std::slice::from_raw_parts(c!(acltdtGetDataAddrFromItem(raw)).cast(), len)
                },
            };
            let mut item = Item::tensor(c!(acltdtGetDataTypeFromItem(raw)), &dims, data);
            let (mut count, mut id) = (0, 0);
            ok!(acltdtGetSliceInfoFromItem(raw, &mut count, &mut id));
            item.kind = c!(acltdtGetTensorTypeFromItem(raw));
            (item.slice_count, item.slice_id) = (count as u16, id as u16);
            item
        };
        (0..c!(acltdtGetDatasetSize(self.0))).map(read).collect()
    }
}

impl Drop for Dataset {
    fn drop(&mut self) {
        ok!(acltdtDestroyDataset(self.0));
        for item in &self.1 {
            ok!(acltdtDestroyDataItem(*item));
        }
    }
}

/// Runs `call` on another thread, and `meanwhile` once that thread has had time to block.
pub(crate) fn while_blocked(call: impl FnOnce() -> i32 + Send, meanwhile: impl FnOnce()) -> i32 {
    let transfers = || {
        let counters = control::Counters::now();
        counters.calls("acltdtSendTensor") + counters.calls("acltdtReceiveTensor")
    };
    let before = transfers();
    std::thread::scope(|scope| {
        let thread = scope.spawn(call);
        while transfers() == before {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_millis(100));
        assert!(!thread.is_finished());
        meanwhile();
        thread.join().unwrap()
    })
}
