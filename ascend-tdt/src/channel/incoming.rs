//! Reading one of CANN's datasets.

use std::ffi::CStr;

use ascend_rt::sys::acl::*;
use ascend_rt::{Device, acl_call};

use super::assembly::{Item, is_sliced};
use super::handle::Channel;
use crate::Result;
use crate::owned::{Owned, not_null, own};

/// Makes a C call that returns a value and no status.
macro_rules! get {
    ($device:expr, $name:ident($($argument:expr),*)) => {
        $device.backend().acl().$name().map_err(ascend_rt::Error::from)?($($argument),*)
    };
}

/// A dataset to receive into. It is used and dropped with the device bound.
pub(super) struct Incoming {
    dataset: Owned<acltdtDataset>,
    /// It keeps its name until it receives another.
    name: String,
}

impl Incoming {
    pub(super) fn new(device: &Device) -> Result<Self> {
        // SAFETY: it takes nothing.
        let dataset = unsafe { own!(device, acltdtCreateDataset(), acltdtDestroyDataset) };
        Ok(Self {
            dataset,
            name: String::new(),
        })
    }

    /// If so, receiving this name again cannot be told from receiving none.
    pub(super) fn is_named(&self) -> bool {
        !self.name.is_empty()
    }

    /// Gives the name, if it is new, and the items, or `None` if the channel stays empty.
    pub(super) fn receive(
        &mut self,
        channel: &Channel,
        timeout: i32,
    ) -> Result<Option<(String, Vec<Item<'_>>)>> {
        let (device, dataset) = (&channel.device, self.dataset.raw());
        // SAFETY: both are alive, and `&mut self` has ended all borrows of the earlier items.
        match unsafe { acl_call!(device, acltdtReceiveTensor(channel.raw(), dataset, timeout)) } {
            Err(error) if error.code() == Some(ACL_ERROR_RT_QUEUE_EMPTY) => return Ok(None),
            received => received?,
        }
        // SAFETY: the dataset is alive.
        let (name, len) = unsafe {
            (
                get!(device, acltdtGetDatasetName(dataset)),
                get!(device, acltdtGetDatasetSize(dataset)),
            )
        };
        let name = not_null(device, "acltdtGetDatasetName", name.cast_mut())?;
        // SAFETY: a C string that lives as long as the dataset.
        let mut name = unsafe { CStr::from_ptr(name) }
            .to_string_lossy()
            .into_owned();
        if name == self.name {
            name.clear();
        } else {
            self.name.clone_from(&name);
        }
        let items = (0..len).map(|index| self.item(device, index));
        Ok(Some((name, items.collect::<Result<_>>()?)))
    }

    fn item(&self, device: &Device, index: usize) -> Result<Item<'_>> {
        // SAFETY: the dataset is alive.
        let raw = unsafe { get!(device, acltdtGetDataItem(self.dataset.raw(), index)) };
        let raw = not_null(device, "acltdtGetDataItem", raw)?;
        // SAFETY: the item lives until the dataset's next receive.
        let (kind, dtype, rank, data, len) = unsafe {
            (
                get!(device, acltdtGetTensorTypeFromItem(raw)),
                get!(device, acltdtGetDataTypeFromItem(raw)),
                get!(device, acltdtGetDimNumFromItem(raw)),
                get!(device, acltdtGetDataAddrFromItem(raw)),
                get!(device, acltdtGetDataSizeFromItem(raw)),
            )
        };
        let mut item = Item {
            kind,
            dtype,
            dims: vec![0; rank],
            bytes: &[],
            slice_count: 0,
            slice_id: 0,
        };
        // At rank 0 CANN would read through the empty vector's pointer.
        if rank > 0 {
            // SAFETY: there is room for `rank` dimensions.
            unsafe {
                acl_call!(
                    device,
                    acltdtGetDimsFromItem(raw, item.dims.as_mut_ptr(), rank)
                )?
            };
        }
        if is_sliced(kind) {
            let (count, id) = (&mut item.slice_count, &mut item.slice_id);
            // SAFETY: the pointers are to locals.
            unsafe { acl_call!(device, acltdtGetSliceInfoFromItem(raw, count, id))? };
        }
        if len > 0 {
            let data = not_null(device, "acltdtGetDataAddrFromItem", data)?;
            // SAFETY: the dataset holds these bytes until its next receive, which needs `&mut self`.
            item.bytes = unsafe { std::slice::from_raw_parts(data.cast(), len) };
        }
        Ok(item)
    }
}
