//! Tensor transfer channels, the GetNext operator, and the device's end of a channel.
//!
//! What the host sends is consumed on the device, and what it receives was produced there. A test
//! plays that part with a [`Peer`]. Receiving one's own sends is a finding, since CANN's receiver
//! does not skip the padding that its sender writes.
//!
//! GetNext follows the way that MindSpore launches it and what CANN's runtime says of its results.
//! Its kernel's source is not public, so passing here does not show that it runs on an NPU.

mod aclop;
mod channel;
mod dataset;
mod get_next;
mod message;
mod peer;
mod single;
mod traffic;

use std::time::Duration;

use crate::handle::Table;
pub use message::{Item, Message};
pub use peer::Peer;

pub(crate) const SYMBOLS: &[&[crate::entry::Symbol]] = &[
    aclop::SYMBOLS,
    channel::SYMBOLS,
    dataset::SYMBOLS,
    get_next::SYMBOLS,
    single::SYMBOLS,
    traffic::SYMBOLS,
];

#[derive(Default)]
pub(crate) struct Transfers {
    channels: Table<channel::Channel>,
    datasets: Table<dataset::Dataset>,
    items: Table<dataset::DataItem>,
    descriptors: Table<aclop::Descriptor>,
    /// What `aclrtSetOpExecuteTimeOut` has set.
    operator_timeout: Option<Duration>,
}

impl Transfers {
    pub(crate) fn alive(&self) -> impl Iterator<Item = String> {
        let channels = self.channels.values().map(ToString::to_string);
        let datasets = self
            .datasets
            .keys()
            .map(|handle| format!("dataset {handle}"));
        let made = self.items.iter().filter(|(_, item)| !item.is_received);
        let items = made.map(|(handle, _)| format!("data item {handle}"));
        let descriptors = self
            .descriptors
            .iter()
            .map(|(handle, descriptor)| format!("{} {handle}", descriptor.kind()));
        channels.chain(datasets).chain(items).chain(descriptors)
    }
}
