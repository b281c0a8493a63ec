//! ACL's runtime functions.

mod about;
mod allocation;
mod copy;
mod device;
mod event;
pub(crate) mod init_file;
mod options;
mod overflow;
mod process;
mod stream;
mod virtual_memory;

pub(crate) use allocation::check_room;
pub(crate) use device::{Context, Devices};
pub(crate) use event::Event;
pub(crate) use process::data_type_size;
pub(crate) use stream::add as add_stream;

pub(crate) const SYMBOLS: &[&[crate::entry::Symbol]] = &[
    about::SYMBOLS,
    allocation::SYMBOLS,
    copy::SYMBOLS,
    device::SYMBOLS,
    event::SYMBOLS,
    options::SYMBOLS,
    overflow::SYMBOLS,
    process::SYMBOLS,
    stream::SYMBOLS,
    virtual_memory::SYMBOLS,
];
