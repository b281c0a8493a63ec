// Written by `cargo xtask codegen`. Do not edit.
#![allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]

use crate::acl::{aclDataType, aclFormat, aclrtStream};
pub const ACLNN_SUCCESS: i32 = 0;
pub const ACLNN_ERR_PARAM_NULLPTR: i32 = 161001;
pub const ACLNN_ERR_PARAM_INVALID: i32 = 161002;
pub const ACLNN_ERR_RUNTIME_ERROR: i32 = 361001;
pub const ACLNN_ERR_INNER: i32 = 561000;
pub const ACLNN_ERR_INNER_INFERSHAPE_ERROR: i32 = 561001;
pub const ACLNN_ERR_INNER_TILING_ERROR: i32 = 561002;
pub const ACLNN_ERR_INNER_FIND_KERNEL_ERROR: i32 = 561003;
pub const ACLNN_ERR_INNER_CREATE_EXECUTOR: i32 = 561101;
pub const ACLNN_ERR_INNER_NOT_TRANS_EXECUTOR: i32 = 561102;
pub const ACLNN_ERR_INNER_NULLPTR: i32 = 561103;
pub const ACLNN_ERR_INNER_OPP_PATH_NOT_FOUND: i32 = 561107;
pub const ACLNN_ERR_INNER_LOAD_JSON_FAILED: i32 = 561108;
pub const ACLNN_ERR_INNER_OPP_KERNEL_PKG_NOT_FOUND: i32 = 561112;
pub type aclnnStatus = i32;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclOpExecutor {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclTensor {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclScalar {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclIntArray {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclTensorList {
    _unused: [u8; 0],
}

pub(crate) const CODES: &[(i32, &str)] = &[
    (ACLNN_SUCCESS, "ACLNN_SUCCESS"),
    (ACLNN_ERR_PARAM_NULLPTR, "ACLNN_ERR_PARAM_NULLPTR"),
    (ACLNN_ERR_PARAM_INVALID, "ACLNN_ERR_PARAM_INVALID"),
    (ACLNN_ERR_RUNTIME_ERROR, "ACLNN_ERR_RUNTIME_ERROR"),
    (ACLNN_ERR_INNER, "ACLNN_ERR_INNER"),
    (ACLNN_ERR_INNER_INFERSHAPE_ERROR, "ACLNN_ERR_INNER_INFERSHAPE_ERROR"),
    (ACLNN_ERR_INNER_TILING_ERROR, "ACLNN_ERR_INNER_TILING_ERROR"),
    (ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "ACLNN_ERR_INNER_FIND_KERNEL_ERROR"),
    (ACLNN_ERR_INNER_CREATE_EXECUTOR, "ACLNN_ERR_INNER_CREATE_EXECUTOR"),
    (ACLNN_ERR_INNER_NOT_TRANS_EXECUTOR, "ACLNN_ERR_INNER_NOT_TRANS_EXECUTOR"),
    (ACLNN_ERR_INNER_NULLPTR, "ACLNN_ERR_INNER_NULLPTR"),
    (ACLNN_ERR_INNER_OPP_PATH_NOT_FOUND, "ACLNN_ERR_INNER_OPP_PATH_NOT_FOUND"),
    (ACLNN_ERR_INNER_LOAD_JSON_FAILED, "ACLNN_ERR_INNER_LOAD_JSON_FAILED"),
    (ACLNN_ERR_INNER_OPP_KERNEL_PKG_NOT_FOUND, "ACLNN_ERR_INNER_OPP_KERNEL_PKG_NOT_FOUND"),
];

crate::table::table! {
    Aclnn:
    pub fn aclnnInit(configPath: *const ::std::os::raw::c_char) -> aclnnStatus;
    pub fn aclnnFinalize() -> aclnnStatus;
    pub fn aclCreateTensor(
        viewDims: *const i64,
        viewDimsNum: u64,
        dataType: aclDataType,
        stride: *const i64,
        offset: i64,
        format: aclFormat,
        storageDims: *const i64,
        storageDimsNum: u64,
        tensorData: *mut ::std::os::raw::c_void,
    ) -> *mut aclTensor;
    pub fn aclCreateScalar(
        value: *mut ::std::os::raw::c_void,
        dataType: aclDataType,
    ) -> *mut aclScalar;
    pub fn aclCreateIntArray(value: *const i64, size: u64) -> *mut aclIntArray;
    pub fn aclCreateTensorList(
        value: *const *const aclTensor,
        size: u64,
    ) -> *mut aclTensorList;
    pub fn aclDestroyTensor(tensor: *const aclTensor) -> aclnnStatus;
    pub fn aclDestroyScalar(scalar: *const aclScalar) -> aclnnStatus;
    pub fn aclDestroyIntArray(array: *const aclIntArray) -> aclnnStatus;
    pub fn aclDestroyTensorList(array: *const aclTensorList) -> aclnnStatus;
    pub fn aclSetAclOpExecutorRepeatable(executor: *mut aclOpExecutor) -> aclnnStatus;
    pub fn aclDestroyAclOpExecutor(executor: *mut aclOpExecutor) -> aclnnStatus;
    pub fn aclSetInputTensorAddr(
        executor: *mut aclOpExecutor,
        index: usize,
        tensor: *mut aclTensor,
        addr: *mut ::std::os::raw::c_void,
    ) -> aclnnStatus;
    pub fn aclSetOutputTensorAddr(
        executor: *mut aclOpExecutor,
        index: usize,
        tensor: *mut aclTensor,
        addr: *mut ::std::os::raw::c_void,
    ) -> aclnnStatus;
    pub fn aclSetTensorAddr(
        executor: *mut aclOpExecutor,
        index: usize,
        tensor: *mut aclTensor,
        addr: *mut ::std::os::raw::c_void,
    ) -> aclnnStatus;
    pub fn aclnnAbsGetWorkspaceSize(
        self_: *const aclTensor,
        out: *mut aclTensor,
        workspaceSize: *mut u64,
        executor: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnAbs(
        workspace: *mut ::std::os::raw::c_void,
        workspaceSize: u64,
        executor: *mut aclOpExecutor,
        stream: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnKthvalueGetWorkspaceSize(
        self_: *const aclTensor,
        k: i64,
        dim: i64,
        keepdim: bool,
        valuesOut: *mut aclTensor,
        indicesOut: *mut aclTensor,
        workspaceSize: *mut u64,
        executor: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnKthvalue(
        workspace: *mut ::std::os::raw::c_void,
        workspaceSize: u64,
        executor: *mut aclOpExecutor,
        stream: aclrtStream,
    ) -> aclnnStatus;
}
