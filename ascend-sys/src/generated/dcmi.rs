// Written by `cargo xtask codegen`. Do not edit.
#![allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]

pub const MAX_CARD_NUM: u32 = 64;
pub const DCMI_ERR_CODE_INVALID_PARAMETER: i32 = -8001;
pub const DCMI_ERR_CODE_OPER_NOT_PERMITTED: i32 = -8002;
pub const DCMI_ERR_CODE_INNER_ERR: i32 = -8005;
pub const DCMI_ERR_CODE_TIME_OUT: i32 = -8006;
pub const DCMI_ERR_CODE_INVALID_DEVICE_ID: i32 = -8007;
pub const DCMI_ERR_CODE_DEVICE_NOT_EXIST: i32 = -8008;
pub const DCMI_ERR_CODE_IOCTL_FAIL: i32 = -8009;
pub const DCMI_ERR_CODE_NOT_REDAY: i32 = -8012;
pub const DCMI_ERR_CODE_NOT_SUPPORT_IN_CONTAINER: i32 = -8013;
pub const DCMI_ERR_CODE_RESOURCE_OCCUPIED: i32 = -8020;
pub const DCMI_ERR_CODE_NOT_SUPPORT: i32 = -8255;
pub const DCMI_TOPO_TYPE_SELF: _bindgen_ty_1 = 0;
pub const DCMI_TOPO_TYPE_SYS: _bindgen_ty_1 = 1;
pub const DCMI_TOPO_TYPE_PHB: _bindgen_ty_1 = 2;
pub const DCMI_TOPO_TYPE_HCCS: _bindgen_ty_1 = 3;
pub const DCMI_TOPO_TYPE_PXB: _bindgen_ty_1 = 4;
pub const DCMI_TOPO_TYPE_PIX: _bindgen_ty_1 = 5;
pub const DCMI_TOPO_TYPE_SIO: _bindgen_ty_1 = 6;
pub const DCMI_TOPO_TYPE_HCCS_SW: _bindgen_ty_1 = 7;
pub type _bindgen_ty_1 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct dcmi_chip_info {
    pub chip_type: [::std::os::raw::c_uchar; 32usize],
    pub chip_name: [::std::os::raw::c_uchar; 32usize],
    pub chip_ver: [::std::os::raw::c_uchar; 32usize],
    pub aicore_cnt: ::std::os::raw::c_uint,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct dcmi_chip_info_v2 {
    pub chip_type: [::std::os::raw::c_uchar; 32usize],
    pub chip_name: [::std::os::raw::c_uchar; 32usize],
    pub chip_ver: [::std::os::raw::c_uchar; 32usize],
    pub aicore_cnt: ::std::os::raw::c_uint,
    pub npu_name: [::std::os::raw::c_uchar; 32usize],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct dcmi_pcie_info_all {
    pub venderid: ::std::os::raw::c_uint,
    pub subvenderid: ::std::os::raw::c_uint,
    pub deviceid: ::std::os::raw::c_uint,
    pub subdeviceid: ::std::os::raw::c_uint,
    pub domain: ::std::os::raw::c_int,
    pub bdf_busid: ::std::os::raw::c_uint,
    pub bdf_deviceid: ::std::os::raw::c_uint,
    pub bdf_funcid: ::std::os::raw::c_uint,
    pub reserve: [::std::os::raw::c_uchar; 32usize],
}

crate::table::table! {
    Dcmi:
    pub fn dcmi_init() -> ::std::os::raw::c_int;
    pub fn dcmi_get_card_list(
        card_num: *mut ::std::os::raw::c_int,
        card_list: *mut ::std::os::raw::c_int,
        list_len: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
    pub fn dcmi_get_device_num_in_card(
        card_id: ::std::os::raw::c_int,
        device_num: *mut ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
    pub fn dcmi_get_device_logic_id(
        device_logic_id: *mut ::std::os::raw::c_int,
        card_id: ::std::os::raw::c_int,
        device_id: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
    pub fn dcmi_get_device_phyid_from_logicid(
        logicid: ::std::os::raw::c_uint,
        phyid: *mut ::std::os::raw::c_uint,
    ) -> ::std::os::raw::c_int;
    pub fn dcmi_get_device_pcie_info_v2(
        card_id: ::std::os::raw::c_int,
        device_id: ::std::os::raw::c_int,
        pcie_info: *mut dcmi_pcie_info_all,
    ) -> ::std::os::raw::c_int;
    pub fn dcmi_get_device_chip_info(
        card_id: ::std::os::raw::c_int,
        device_id: ::std::os::raw::c_int,
        chip_info: *mut dcmi_chip_info,
    ) -> ::std::os::raw::c_int;
    pub fn dcmi_get_device_health(
        card_id: ::std::os::raw::c_int,
        device_id: ::std::os::raw::c_int,
        health: *mut ::std::os::raw::c_uint,
    ) -> ::std::os::raw::c_int;
    pub fn dcmi_get_topo_info_by_device_id(
        card_id1: ::std::os::raw::c_int,
        device_id1: ::std::os::raw::c_int,
        card_id2: ::std::os::raw::c_int,
        device_id2: ::std::os::raw::c_int,
        topo_type: *mut ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
    pub fn dcmiv2_init() -> ::std::os::raw::c_int;
    pub fn dcmiv2_get_device_list(
        device_list: *mut ::std::os::raw::c_int,
        device_cnt: *mut ::std::os::raw::c_int,
        list_len: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
    pub fn dcmiv2_get_chip_phy_id_by_dev_id(
        dev_id: ::std::os::raw::c_int,
        phyid: *mut ::std::os::raw::c_uint,
    ) -> ::std::os::raw::c_int;
    pub fn dcmiv2_get_device_pcie_info(
        dev_id: ::std::os::raw::c_int,
        pcie_info: *mut dcmi_pcie_info_all,
    ) -> ::std::os::raw::c_int;
    pub fn dcmiv2_get_device_chip_info(
        dev_id: ::std::os::raw::c_int,
        chip_info: *mut dcmi_chip_info_v2,
    ) -> ::std::os::raw::c_int;
    pub fn dcmiv2_get_device_health(
        dev_id: ::std::os::raw::c_int,
        health: *mut ::std::os::raw::c_uint,
    ) -> ::std::os::raw::c_int;
    pub fn dcmiv2_get_topo_info_by_device_id(
        dev_id1: ::std::os::raw::c_int,
        dev_id2: ::std::os::raw::c_int,
        topo_type: *mut ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
}
