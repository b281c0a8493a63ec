// Written by `cargo xtask codegen`. Do not edit.
#![allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]

use crate::acl::aclrtStream;
pub type mstxRangeId = u64;

crate::table::table! {
    Mstx:
    pub fn mstxRangeStartA(
        message: *const ::std::os::raw::c_char,
        stream: aclrtStream,
    ) -> mstxRangeId;
    pub fn mstxRangeEnd(id: mstxRangeId);
}
