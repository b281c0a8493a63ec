// Written by `cargo xtask codegen`. Do not edit.
#![allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]

use crate::acl::aclrtStream;
pub const HCCL_SUCCESS: HcclResult = 0;
pub const HCCL_E_PARA: HcclResult = 1;
pub const HCCL_E_PTR: HcclResult = 2;
pub const HCCL_E_MEMORY: HcclResult = 3;
pub const HCCL_E_INTERNAL: HcclResult = 4;
pub const HCCL_E_NOT_SUPPORT: HcclResult = 5;
pub const HCCL_E_NOT_FOUND: HcclResult = 6;
pub const HCCL_E_UNAVAIL: HcclResult = 7;
pub const HCCL_E_SYSCALL: HcclResult = 8;
pub const HCCL_E_TIMEOUT: HcclResult = 9;
pub const HCCL_E_OPEN_FILE_FAILURE: HcclResult = 10;
pub const HCCL_E_TCP_CONNECT: HcclResult = 11;
pub const HCCL_E_ROCE_CONNECT: HcclResult = 12;
pub const HCCL_E_TCP_TRANSFER: HcclResult = 13;
pub const HCCL_E_ROCE_TRANSFER: HcclResult = 14;
pub const HCCL_E_RUNTIME: HcclResult = 15;
pub const HCCL_E_DRV: HcclResult = 16;
pub const HCCL_E_PROFILING: HcclResult = 17;
pub const HCCL_E_CCE: HcclResult = 18;
pub const HCCL_E_NETWORK: HcclResult = 19;
pub const HCCL_E_AGAIN: HcclResult = 20;
pub const HCCL_E_REMOTE: HcclResult = 21;
pub const HCCL_E_SUSPENDING: HcclResult = 22;
pub const HCCL_E_OPRETRY_FAIL: HcclResult = 23;
pub const HCCL_E_OOM: HcclResult = 24;
pub const HCCL_E_RESERVED: HcclResult = 25;
pub type HcclResult = ::std::os::raw::c_uint;
pub type HcclComm = *mut ::std::os::raw::c_void;
pub const HCCL_REDUCE_SUM: HcclReduceOp = 0;
pub const HCCL_REDUCE_PROD: HcclReduceOp = 1;
pub const HCCL_REDUCE_MAX: HcclReduceOp = 2;
pub const HCCL_REDUCE_MIN: HcclReduceOp = 3;
pub const HCCL_REDUCE_RESERVED: HcclReduceOp = 255;
pub type HcclReduceOp = ::std::os::raw::c_uint;
pub const HCCL_DATA_TYPE_INT8: HcclDataType = 0;
pub const HCCL_DATA_TYPE_INT16: HcclDataType = 1;
pub const HCCL_DATA_TYPE_INT32: HcclDataType = 2;
pub const HCCL_DATA_TYPE_FP16: HcclDataType = 3;
pub const HCCL_DATA_TYPE_FP32: HcclDataType = 4;
pub const HCCL_DATA_TYPE_INT64: HcclDataType = 5;
pub const HCCL_DATA_TYPE_UINT64: HcclDataType = 6;
pub const HCCL_DATA_TYPE_UINT8: HcclDataType = 7;
pub const HCCL_DATA_TYPE_UINT16: HcclDataType = 8;
pub const HCCL_DATA_TYPE_UINT32: HcclDataType = 9;
pub const HCCL_DATA_TYPE_FP64: HcclDataType = 10;
pub const HCCL_DATA_TYPE_BFP16: HcclDataType = 11;
pub const HCCL_DATA_TYPE_INT128: HcclDataType = 12;
pub const HCCL_DATA_TYPE_HIF8: HcclDataType = 14;
pub const HCCL_DATA_TYPE_FP8E4M3: HcclDataType = 15;
pub const HCCL_DATA_TYPE_FP8E5M2: HcclDataType = 16;
pub const HCCL_DATA_TYPE_FP8E8M0: HcclDataType = 17;
pub const HCCL_DATA_TYPE_RESERVED: HcclDataType = 255;
pub type HcclDataType = ::std::os::raw::c_uint;
pub const HCCL_DETERMINISTIC: HcclConfig = 0;
pub const HCCL_ACCELERATOR: HcclConfig = 1;
pub const HCCL_CONFIG_RESERVED: HcclConfig = 2;
pub type HcclConfig = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Copy, Clone)]
pub union HcclConfigValue {
    pub value: i32,
}
pub const HCCL_ROOT_INFO_BYTES: u32 = 4108;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct HcclRootInfoDef {
    pub internal: [::std::os::raw::c_char; 4108usize],
}
pub type HcclRootInfo = HcclRootInfoDef;
pub const HCCL_COMM_CONFIG_MAGIC_WORD: u32 = 4042322160;
pub const HCCL_COMM_BUFFSIZE_CONFIG_NOT_SET: u32 = 4294967295;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct HcclCommConfigDef {
    pub reserved: [::std::os::raw::c_char; 24usize],
    pub hcclBufferSize: u32,
    pub hcclDeterministic: u32,
    pub hcclCommName: [::std::os::raw::c_char; 128usize],
    pub hcclUdi: [::std::os::raw::c_char; 128usize],
    pub hcclOpExpansionMode: u32,
    pub hcclRdmaTrafficClass: u32,
    pub hcclRdmaServiceLevel: u32,
    pub hcclWorldRankID: u32,
    pub hcclJobID: u64,
    pub aclGraphZeroCopyEnable: u8,
    pub hcclExecTimeOut: i32,
    pub hcclAlgo: [::std::os::raw::c_char; 1600usize],
    pub hcclRetryEnable: [::std::os::raw::c_char; 50usize],
    pub hcclRetryParams: [::std::os::raw::c_char; 128usize],
    pub hcclBufferName: [::std::os::raw::c_char; 128usize],
    pub hcclQos: u32,
    pub hcclSymWinMaxMemSizePerRank: u64,
}
pub type HcclCommConfig = HcclCommConfigDef;
pub const HCCL_COMM_CONFIG_BUFFER_SIZE: HcclCommConfigCapability = 0;
pub const HCCL_COMM_CONFIG_DETERMINISTIC: HcclCommConfigCapability = 1;
pub const HCCL_COMM_CONFIG_COMM_NAME: HcclCommConfigCapability = 2;
pub const HCCL_COMM_CONFIG_OP_EXPANSION_MODE: HcclCommConfigCapability = 3;
pub const HCCL_COMM_CONFIG_SUPPORT_INIT_BY_ENV: HcclCommConfigCapability = 4;
pub const HCCL_COMM_CONFIG_WORLD_RANKID: HcclCommConfigCapability = 5;
pub const HCCL_COMM_CONFIG_JOBID: HcclCommConfigCapability = 6;
pub const HCCL_COMM_CONFIG_ACLGRAPH_ZEROCOPY_ENABLE: HcclCommConfigCapability = 7;
pub const HCCL_COMM_CONFIG_EXEC_TIMEOUT: HcclCommConfigCapability = 8;
pub const HCCL_COMM_CONFIG_ALGO: HcclCommConfigCapability = 9;
pub const HCCL_COMM_CONFIG_RETRY: HcclCommConfigCapability = 10;
pub const HCCL_COMM_CONFIG_BUFFER_NAME: HcclCommConfigCapability = 11;
pub const HCCL_COMM_CONFIG_RESERVED: HcclCommConfigCapability = 12;
pub type HcclCommConfigCapability = ::std::os::raw::c_uint;
pub const HCCL_SEND: HcclSendRecvType = 0;
pub const HCCL_RECV: HcclSendRecvType = 1;
pub const HCCL_SEND_RECV_RESERVED: HcclSendRecvType = 2;
pub type HcclSendRecvType = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct HcclSendRecvItemDef {
    pub sendRecvType: HcclSendRecvType,
    pub buf: *mut ::std::os::raw::c_void,
    pub count: u64,
    pub dataType: HcclDataType,
    pub remoteRank: u32,
}
pub type HcclSendRecvItem = HcclSendRecvItemDef;

crate::table::table! {
    Hccl:
    pub fn HcclCommInitClusterInfo(
        clusterInfo: *const ::std::os::raw::c_char,
        rank: u32,
        comm: *mut HcclComm,
    ) -> HcclResult;
    pub fn HcclCommInitClusterInfoConfig(
        clusterInfo: *const ::std::os::raw::c_char,
        rank: u32,
        config: *mut HcclCommConfig,
        comm: *mut HcclComm,
    ) -> HcclResult;
    pub fn HcclGetRootInfo(rootInfo: *mut HcclRootInfo) -> HcclResult;
    pub fn HcclCommInitRootInfo(
        nRanks: u32,
        rootInfo: *const HcclRootInfo,
        rank: u32,
        comm: *mut HcclComm,
    ) -> HcclResult;
    pub fn HcclCommInitRootInfoConfig(
        nRanks: u32,
        rootInfo: *const HcclRootInfo,
        rank: u32,
        config: *const HcclCommConfig,
        comm: *mut HcclComm,
    ) -> HcclResult;
    pub fn HcclSetConfig(config: HcclConfig, configValue: HcclConfigValue) -> HcclResult;
    pub fn HcclGetConfig(
        config: HcclConfig,
        configValue: *mut HcclConfigValue,
    ) -> HcclResult;
    pub fn HcclGetCommName(
        comm: HcclComm,
        commName: *mut ::std::os::raw::c_char,
    ) -> HcclResult;
    pub fn HcclAllReduce(
        sendBuf: *mut ::std::os::raw::c_void,
        recvBuf: *mut ::std::os::raw::c_void,
        count: u64,
        dataType: HcclDataType,
        op: HcclReduceOp,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclBroadcast(
        buf: *mut ::std::os::raw::c_void,
        count: u64,
        dataType: HcclDataType,
        root: u32,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclReduceScatter(
        sendBuf: *mut ::std::os::raw::c_void,
        recvBuf: *mut ::std::os::raw::c_void,
        recvCount: u64,
        dataType: HcclDataType,
        op: HcclReduceOp,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclReduceScatterV(
        sendBuf: *mut ::std::os::raw::c_void,
        sendCounts: *const ::std::os::raw::c_void,
        sendDispls: *const ::std::os::raw::c_void,
        recvBuf: *mut ::std::os::raw::c_void,
        recvCount: u64,
        dataType: HcclDataType,
        op: HcclReduceOp,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclScatter(
        sendBuf: *mut ::std::os::raw::c_void,
        recvBuf: *mut ::std::os::raw::c_void,
        recvCount: u64,
        dataType: HcclDataType,
        root: u32,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclAllGather(
        sendBuf: *mut ::std::os::raw::c_void,
        recvBuf: *mut ::std::os::raw::c_void,
        sendCount: u64,
        dataType: HcclDataType,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclAllGatherV(
        sendBuf: *mut ::std::os::raw::c_void,
        sendCount: u64,
        recvBuf: *mut ::std::os::raw::c_void,
        recvCounts: *const ::std::os::raw::c_void,
        recvDispls: *const ::std::os::raw::c_void,
        dataType: HcclDataType,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclGetRankSize(comm: HcclComm, rankSize: *mut u32) -> HcclResult;
    pub fn HcclGetRankId(comm: HcclComm, rank: *mut u32) -> HcclResult;
    pub fn HcclBarrier(comm: HcclComm, stream: aclrtStream) -> HcclResult;
    pub fn HcclSend(
        sendBuf: *mut ::std::os::raw::c_void,
        count: u64,
        dataType: HcclDataType,
        destRank: u32,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclRecv(
        recvBuf: *mut ::std::os::raw::c_void,
        count: u64,
        dataType: HcclDataType,
        srcRank: u32,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclAlltoAllV(
        sendBuf: *const ::std::os::raw::c_void,
        sendCounts: *const ::std::os::raw::c_void,
        sdispls: *const ::std::os::raw::c_void,
        sendType: HcclDataType,
        recvBuf: *const ::std::os::raw::c_void,
        recvCounts: *const ::std::os::raw::c_void,
        rdispls: *const ::std::os::raw::c_void,
        recvType: HcclDataType,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclAlltoAll(
        sendBuf: *const ::std::os::raw::c_void,
        sendCount: u64,
        sendType: HcclDataType,
        recvBuf: *const ::std::os::raw::c_void,
        recvCount: u64,
        recvType: HcclDataType,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclReduce(
        sendBuf: *mut ::std::os::raw::c_void,
        recvBuf: *mut ::std::os::raw::c_void,
        count: u64,
        dataType: HcclDataType,
        op: HcclReduceOp,
        root: u32,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclCommDestroy(comm: HcclComm) -> HcclResult;
    pub fn HcclGetCommAsyncError(
        comm: HcclComm,
        asyncError: *mut HcclResult,
    ) -> HcclResult;
    pub fn HcclBatchSendRecv(
        sendRecvInfo: *mut HcclSendRecvItem,
        itemNum: u32,
        comm: HcclComm,
        stream: aclrtStream,
    ) -> HcclResult;
    pub fn HcclGetCommConfigCapability() -> u32;
    pub fn HcclGroupStart() -> HcclResult;
    pub fn HcclGroupEnd() -> HcclResult;
}
