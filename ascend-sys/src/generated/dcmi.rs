// Written by `cargo xtask codegen`. Do not edit.
#![allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]


crate::table::table! {
    Dcmi:
    pub fn dcmi_init() -> ::std::os::raw::c_int;
    pub fn dcmiv2_init() -> ::std::os::raw::c_int;
}
