// Written by `cargo xtask codegen`. Do not edit.
#![allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]

pub const ACL_ERROR_RT_PARAM_INVALID: i32 = 107000;
pub const ACL_ERROR_RT_INVALID_DEVICEID: i32 = 107001;
pub const ACL_ERROR_RT_CONTEXT_NULL: i32 = 107002;
pub const ACL_ERROR_RT_STREAM_CONTEXT: i32 = 107003;
pub const ACL_ERROR_RT_MODEL_CONTEXT: i32 = 107004;
pub const ACL_ERROR_RT_STREAM_MODEL: i32 = 107005;
pub const ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID: i32 = 107006;
pub const ACL_ERROR_RT_EVENT_TIMESTAMP_REVERSAL: i32 = 107007;
pub const ACL_ERROR_RT_ADDR_UNALIGNED: i32 = 107008;
pub const ACL_ERROR_RT_FILE_OPEN: i32 = 107009;
pub const ACL_ERROR_RT_FILE_WRITE: i32 = 107010;
pub const ACL_ERROR_RT_STREAM_SUBSCRIBE: i32 = 107011;
pub const ACL_ERROR_RT_THREAD_SUBSCRIBE: i32 = 107012;
pub const ACL_ERROR_RT_GROUP_NOT_SET: i32 = 107013;
pub const ACL_ERROR_RT_GROUP_NOT_CREATE: i32 = 107014;
pub const ACL_ERROR_RT_STREAM_NO_CB_REG: i32 = 107015;
pub const ACL_ERROR_RT_INVALID_MEMORY_TYPE: i32 = 107016;
pub const ACL_ERROR_RT_INVALID_HANDLE: i32 = 107017;
pub const ACL_ERROR_RT_INVALID_MALLOC_TYPE: i32 = 107018;
pub const ACL_ERROR_RT_WAIT_TIMEOUT: i32 = 107019;
pub const ACL_ERROR_RT_TASK_TIMEOUT: i32 = 107020;
pub const ACL_ERROR_RT_SYSPARAMOPT_NOT_SET: i32 = 107021;
pub const ACL_ERROR_RT_DEVICE_TASK_ABORT: i32 = 107022;
pub const ACL_ERROR_RT_STREAM_ABORT: i32 = 107023;
pub const ACL_ERROR_RT_CAPTURE_DEPENDENCY: i32 = 107024;
pub const ACL_ERROR_RT_STREAM_UNJOINED: i32 = 107025;
pub const ACL_ERROR_RT_MODEL_CAPTURED: i32 = 107026;
pub const ACL_ERROR_RT_STREAM_CAPTURED: i32 = 107027;
pub const ACL_ERROR_RT_EVENT_CAPTURED: i32 = 107028;
pub const ACL_ERROR_RT_STREAM_NOT_CAPTURED: i32 = 107029;
pub const ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT: i32 = 107030;
pub const ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT: i32 = 107031;
pub const ACL_ERROR_STREAM_CAPTURE_CONFLICT: i32 = 107032;
pub const ACL_ERROR_STREAM_TASK_GROUP_STATUS: i32 = 107033;
pub const ACL_ERROR_STREAM_TASK_GROUP_INTR: i32 = 107034;
pub const ACL_ERROR_RT_TASK_ABORT_STOP: i32 = 107035;
pub const ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED: i32 = 107036;
pub const ACL_ERROR_RT_MODEL_RUNNING: i32 = 107037;
pub const ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD: i32 = 107038;
pub const ACL_ERROR_RT_INSUFFICIENT_INPUT_ARRAY: i32 = 107039;
pub const ACL_ERROR_RT_MODEL_UPDATE_FAILED: i32 = 107040;
pub const ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC: i32 = 107041;
pub const ACL_ERROR_RT_SYMBOL_NOT_FOUND: i32 = 107042;
pub const ACL_ERROR_RT_INVALID_SYMBOL: i32 = 107043;
pub const ACL_ERROR_RT_INVALID_DEVICE_FUNCTION: i32 = 107044;
pub const ACL_ERROR_RT_FEATURE_NOT_SUPPORT: i32 = 207000;
pub const ACL_ERROR_RT_MEMORY_ALLOCATION: i32 = 207001;
pub const ACL_ERROR_RT_MEMORY_FREE: i32 = 207002;
pub const ACL_ERROR_RT_AICORE_OVER_FLOW: i32 = 207003;
pub const ACL_ERROR_RT_NO_DEVICE: i32 = 207004;
pub const ACL_ERROR_RT_RESOURCE_ALLOC_FAIL: i32 = 207005;
pub const ACL_ERROR_RT_NO_PERMISSION: i32 = 207006;
pub const ACL_ERROR_RT_NO_EVENT_RESOURCE: i32 = 207007;
pub const ACL_ERROR_RT_NO_STREAM_RESOURCE: i32 = 207008;
pub const ACL_ERROR_RT_NO_NOTIFY_RESOURCE: i32 = 207009;
pub const ACL_ERROR_RT_NO_MODEL_RESOURCE: i32 = 207010;
pub const ACL_ERROR_RT_NO_CDQ_RESOURCE: i32 = 207011;
pub const ACL_ERROR_RT_OVER_LIMIT: i32 = 207012;
pub const ACL_ERROR_RT_QUEUE_EMPTY: i32 = 207013;
pub const ACL_ERROR_RT_QUEUE_FULL: i32 = 207014;
pub const ACL_ERROR_RT_REPEATED_INIT: i32 = 207015;
pub const ACL_ERROR_RT_AIVEC_OVER_FLOW: i32 = 207016;
pub const ACL_ERROR_RT_OVER_FLOW: i32 = 207017;
pub const ACL_ERROR_RT_DEVICE_OOM: i32 = 207018;
pub const ACL_ERROR_RT_FEATURE_NOT_SUPPORT_UPDATE_OP: i32 = 207019;
pub const ACL_ERROR_RT_TIMEOUT: i32 = 207020;
pub const ACL_ERROR_RT_INTERNAL_ERROR: i32 = 507000;
pub const ACL_ERROR_RT_TS_ERROR: i32 = 507001;
pub const ACL_ERROR_RT_STREAM_TASK_FULL: i32 = 507002;
pub const ACL_ERROR_RT_STREAM_TASK_EMPTY: i32 = 507003;
pub const ACL_ERROR_RT_STREAM_NOT_COMPLETE: i32 = 507004;
pub const ACL_ERROR_RT_END_OF_SEQUENCE: i32 = 507005;
pub const ACL_ERROR_RT_EVENT_NOT_COMPLETE: i32 = 507006;
pub const ACL_ERROR_RT_CONTEXT_RELEASE_ERROR: i32 = 507007;
pub const ACL_ERROR_RT_SOC_VERSION: i32 = 507008;
pub const ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT: i32 = 507009;
pub const ACL_ERROR_RT_LOST_HEARTBEAT: i32 = 507010;
pub const ACL_ERROR_RT_MODEL_EXECUTE: i32 = 507011;
pub const ACL_ERROR_RT_REPORT_TIMEOUT: i32 = 507012;
pub const ACL_ERROR_RT_SYS_DMA: i32 = 507013;
pub const ACL_ERROR_RT_AICORE_TIMEOUT: i32 = 507014;
pub const ACL_ERROR_RT_AICORE_EXCEPTION: i32 = 507015;
pub const ACL_ERROR_RT_AICORE_TRAP_EXCEPTION: i32 = 507016;
pub const ACL_ERROR_RT_AICPU_TIMEOUT: i32 = 507017;
pub const ACL_ERROR_RT_AICPU_EXCEPTION: i32 = 507018;
pub const ACL_ERROR_RT_AICPU_DATADUMP_RSP_ERR: i32 = 507019;
pub const ACL_ERROR_RT_AICPU_MODEL_RSP_ERR: i32 = 507020;
pub const ACL_ERROR_RT_PROFILING_ERROR: i32 = 507021;
pub const ACL_ERROR_RT_IPC_ERROR: i32 = 507022;
pub const ACL_ERROR_RT_MODEL_ABORT_NORMAL: i32 = 507023;
pub const ACL_ERROR_RT_KERNEL_UNREGISTERING: i32 = 507024;
pub const ACL_ERROR_RT_RINGBUFFER_NOT_INIT: i32 = 507025;
pub const ACL_ERROR_RT_RINGBUFFER_NO_DATA: i32 = 507026;
pub const ACL_ERROR_RT_KERNEL_LOOKUP: i32 = 507027;
pub const ACL_ERROR_RT_KERNEL_DUPLICATE: i32 = 507028;
pub const ACL_ERROR_RT_DEBUG_REGISTER_FAIL: i32 = 507029;
pub const ACL_ERROR_RT_DEBUG_UNREGISTER_FAIL: i32 = 507030;
pub const ACL_ERROR_RT_LABEL_CONTEXT: i32 = 507031;
pub const ACL_ERROR_RT_PROGRAM_USE_OUT: i32 = 507032;
pub const ACL_ERROR_RT_DEV_SETUP_ERROR: i32 = 507033;
pub const ACL_ERROR_RT_VECTOR_CORE_TIMEOUT: i32 = 507034;
pub const ACL_ERROR_RT_VECTOR_CORE_EXCEPTION: i32 = 507035;
pub const ACL_ERROR_RT_VECTOR_CORE_TRAP_EXCEPTION: i32 = 507036;
pub const ACL_ERROR_RT_CDQ_BATCH_ABNORMAL: i32 = 507037;
pub const ACL_ERROR_RT_DIE_MODE_CHANGE_ERROR: i32 = 507038;
pub const ACL_ERROR_RT_DIE_SET_ERROR: i32 = 507039;
pub const ACL_ERROR_RT_INVALID_DIEID: i32 = 507040;
pub const ACL_ERROR_RT_DIE_MODE_NOT_SET: i32 = 507041;
pub const ACL_ERROR_RT_AICORE_TRAP_READ_OVERFLOW: i32 = 507042;
pub const ACL_ERROR_RT_AICORE_TRAP_WRITE_OVERFLOW: i32 = 507043;
pub const ACL_ERROR_RT_VECTOR_CORE_TRAP_READ_OVERFLOW: i32 = 507044;
pub const ACL_ERROR_RT_VECTOR_CORE_TRAP_WRITE_OVERFLOW: i32 = 507045;
pub const ACL_ERROR_RT_STREAM_SYNC_TIMEOUT: i32 = 507046;
pub const ACL_ERROR_RT_EVENT_SYNC_TIMEOUT: i32 = 507047;
pub const ACL_ERROR_RT_FFTS_PLUS_TIMEOUT: i32 = 507048;
pub const ACL_ERROR_RT_FFTS_PLUS_EXCEPTION: i32 = 507049;
pub const ACL_ERROR_RT_FFTS_PLUS_TRAP_EXCEPTION: i32 = 507050;
pub const ACL_ERROR_RT_SEND_MSG: i32 = 507051;
pub const ACL_ERROR_RT_COPY_DATA: i32 = 507052;
pub const ACL_ERROR_RT_DEVICE_MEM_ERROR: i32 = 507053;
pub const ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR: i32 = 507054;
pub const ACL_ERROR_RT_SUSPECT_DEVICE_MEM_ERROR: i32 = 507055;
pub const ACL_ERROR_RT_LINK_ERROR: i32 = 507056;
pub const ACL_ERROR_RT_SUSPECT_REMOTE_ERROR: i32 = 507057;
pub const ACL_ERROR_RT_DRV_INTERNAL_ERROR: i32 = 507899;
pub const ACL_ERROR_RT_AICPU_INTERNAL_ERROR: i32 = 507900;
pub const ACL_ERROR_RT_SOCKET_CLOSE: i32 = 507901;
pub const ACL_ERROR_RT_AICPU_INFO_LOAD_RSP_ERR: i32 = 507902;
pub const ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED: i32 = 507903;
pub const ACL_ERROR_RT_COMM_OP_RETRY_FAIL: i32 = 507904;
pub const ACL_ERROR_SNAPSHOT_LOCK_TIMEOUT: i32 = 507905;
pub const ACL_ERROR_SNAPSHOT_LOCK_FAILED: i32 = 507906;
pub const ACL_ERROR_SNAPSHOT_UNLOCK_FAILED: i32 = 507907;
pub const ACL_ERROR_SNAPSHOT_BACKUP_FAILED: i32 = 507908;
pub const ACL_ERROR_SNAPSHOT_RESTORE_FAILED: i32 = 507909;
pub const ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED: i32 = 507910;
pub const ACL_ERROR_HOST_MEMORY_NOT_REGISTERED: i32 = 507911;
pub const ACL_ERROR_SNAPSHOT_CALLBACK_FAILED: i32 = 507912;
pub const ACL_ERROR_SNAPSHOT_REGISTER_CALLBACK_FAILED: i32 = 507913;
pub const ACL_ERROR_RT_L3_PORT_ERROR: i32 = 507914;
pub const ACL_ERROR_RT_CCU_TIMEOUT: i32 = 507915;
pub const ACL_ERROR_RT_CCU_EXCEPTION: i32 = 507916;
pub const ACL_EVENT_SYNC: u32 = 1;
pub const ACL_EVENT_CAPTURE_STREAM_PROGRESS: u32 = 2;
pub const ACL_EVENT_TIME_LINE: u32 = 8;
pub type aclrtStream = *mut ::std::os::raw::c_void;
pub type aclrtEvent = *mut ::std::os::raw::c_void;
pub type aclrtContext = *mut ::std::os::raw::c_void;
pub type aclError = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclDataBuffer {
    _unused: [u8; 0],
}
pub const ACL_ERROR_NONE: ::std::os::raw::c_int = 0;
pub const ACL_SUCCESS: ::std::os::raw::c_int = 0;
pub const ACL_ERROR_INVALID_PARAM: ::std::os::raw::c_int = 100000;
pub const ACL_ERROR_UNINITIALIZE: ::std::os::raw::c_int = 100001;
pub const ACL_ERROR_REPEAT_INITIALIZE: ::std::os::raw::c_int = 100002;
pub const ACL_ERROR_INVALID_FILE: ::std::os::raw::c_int = 100003;
pub const ACL_ERROR_WRITE_FILE: ::std::os::raw::c_int = 100004;
pub const ACL_ERROR_INVALID_FILE_SIZE: ::std::os::raw::c_int = 100005;
pub const ACL_ERROR_PARSE_FILE: ::std::os::raw::c_int = 100006;
pub const ACL_ERROR_FILE_MISSING_ATTR: ::std::os::raw::c_int = 100007;
pub const ACL_ERROR_FILE_ATTR_INVALID: ::std::os::raw::c_int = 100008;
pub const ACL_ERROR_INVALID_DUMP_CONFIG: ::std::os::raw::c_int = 100009;
pub const ACL_ERROR_INVALID_PROFILING_CONFIG: ::std::os::raw::c_int = 100010;
pub const ACL_ERROR_INVALID_MODEL_ID: ::std::os::raw::c_int = 100011;
pub const ACL_ERROR_DESERIALIZE_MODEL: ::std::os::raw::c_int = 100012;
pub const ACL_ERROR_PARSE_MODEL: ::std::os::raw::c_int = 100013;
pub const ACL_ERROR_READ_MODEL_FAILURE: ::std::os::raw::c_int = 100014;
pub const ACL_ERROR_MODEL_SIZE_INVALID: ::std::os::raw::c_int = 100015;
pub const ACL_ERROR_MODEL_MISSING_ATTR: ::std::os::raw::c_int = 100016;
pub const ACL_ERROR_MODEL_INPUT_NOT_MATCH: ::std::os::raw::c_int = 100017;
pub const ACL_ERROR_MODEL_OUTPUT_NOT_MATCH: ::std::os::raw::c_int = 100018;
pub const ACL_ERROR_MODEL_NOT_DYNAMIC: ::std::os::raw::c_int = 100019;
pub const ACL_ERROR_OP_TYPE_NOT_MATCH: ::std::os::raw::c_int = 100020;
pub const ACL_ERROR_OP_INPUT_NOT_MATCH: ::std::os::raw::c_int = 100021;
pub const ACL_ERROR_OP_OUTPUT_NOT_MATCH: ::std::os::raw::c_int = 100022;
pub const ACL_ERROR_OP_ATTR_NOT_MATCH: ::std::os::raw::c_int = 100023;
pub const ACL_ERROR_OP_NOT_FOUND: ::std::os::raw::c_int = 100024;
pub const ACL_ERROR_OP_LOAD_FAILED: ::std::os::raw::c_int = 100025;
pub const ACL_ERROR_UNSUPPORTED_DATA_TYPE: ::std::os::raw::c_int = 100026;
pub const ACL_ERROR_FORMAT_NOT_MATCH: ::std::os::raw::c_int = 100027;
pub const ACL_ERROR_BIN_SELECTOR_NOT_REGISTERED: ::std::os::raw::c_int = 100028;
pub const ACL_ERROR_KERNEL_NOT_FOUND: ::std::os::raw::c_int = 100029;
pub const ACL_ERROR_BIN_SELECTOR_ALREADY_REGISTERED: ::std::os::raw::c_int = 100030;
pub const ACL_ERROR_KERNEL_ALREADY_REGISTERED: ::std::os::raw::c_int = 100031;
pub const ACL_ERROR_INVALID_QUEUE_ID: ::std::os::raw::c_int = 100032;
pub const ACL_ERROR_REPEAT_SUBSCRIBE: ::std::os::raw::c_int = 100033;
pub const ACL_ERROR_STREAM_NOT_SUBSCRIBE: ::std::os::raw::c_int = 100034;
pub const ACL_ERROR_THREAD_NOT_SUBSCRIBE: ::std::os::raw::c_int = 100035;
pub const ACL_ERROR_WAIT_CALLBACK_TIMEOUT: ::std::os::raw::c_int = 100036;
pub const ACL_ERROR_REPEAT_FINALIZE: ::std::os::raw::c_int = 100037;
pub const ACL_ERROR_NOT_STATIC_AIPP: ::std::os::raw::c_int = 100038;
pub const ACL_ERROR_COMPILING_STUB_MODE: ::std::os::raw::c_int = 100039;
pub const ACL_ERROR_GROUP_NOT_SET: ::std::os::raw::c_int = 100040;
pub const ACL_ERROR_GROUP_NOT_CREATE: ::std::os::raw::c_int = 100041;
pub const ACL_ERROR_PROF_ALREADY_RUN: ::std::os::raw::c_int = 100042;
pub const ACL_ERROR_PROF_NOT_RUN: ::std::os::raw::c_int = 100043;
pub const ACL_ERROR_DUMP_ALREADY_RUN: ::std::os::raw::c_int = 100044;
pub const ACL_ERROR_DUMP_NOT_RUN: ::std::os::raw::c_int = 100045;
pub const ACL_ERROR_PROF_REPEAT_SUBSCRIBE: ::std::os::raw::c_int = 148046;
pub const ACL_ERROR_PROF_API_CONFLICT: ::std::os::raw::c_int = 148047;
pub const ACL_ERROR_INVALID_MAX_OPQUEUE_NUM_CONFIG: ::std::os::raw::c_int = 148048;
pub const ACL_ERROR_INVALID_OPP_PATH: ::std::os::raw::c_int = 148049;
pub const ACL_ERROR_OP_UNSUPPORTED_DYNAMIC: ::std::os::raw::c_int = 148050;
pub const ACL_ERROR_RELATIVE_RESOURCE_NOT_CLEARED: ::std::os::raw::c_int = 148051;
pub const ACL_ERROR_UNSUPPORTED_JPEG: ::std::os::raw::c_int = 148052;
pub const ACL_ERROR_INVALID_BUNDLE_MODEL_ID: ::std::os::raw::c_int = 148053;
pub const ACL_ERROR_BAD_ALLOC: ::std::os::raw::c_int = 200000;
pub const ACL_ERROR_API_NOT_SUPPORT: ::std::os::raw::c_int = 200001;
pub const ACL_ERROR_INVALID_DEVICE: ::std::os::raw::c_int = 200002;
pub const ACL_ERROR_MEMORY_ADDRESS_UNALIGNED: ::std::os::raw::c_int = 200003;
pub const ACL_ERROR_RESOURCE_NOT_MATCH: ::std::os::raw::c_int = 200004;
pub const ACL_ERROR_INVALID_RESOURCE_HANDLE: ::std::os::raw::c_int = 200005;
pub const ACL_ERROR_FEATURE_UNSUPPORTED: ::std::os::raw::c_int = 200006;
pub const ACL_ERROR_PROF_MODULES_UNSUPPORTED: ::std::os::raw::c_int = 200007;
pub const ACL_ERROR_STORAGE_OVER_LIMIT: ::std::os::raw::c_int = 300000;
pub const ACL_ERROR_INTERNAL_ERROR: ::std::os::raw::c_int = 500000;
pub const ACL_ERROR_FAILURE: ::std::os::raw::c_int = 500001;
pub const ACL_ERROR_GE_FAILURE: ::std::os::raw::c_int = 500002;
pub const ACL_ERROR_RT_FAILURE: ::std::os::raw::c_int = 500003;
pub const ACL_ERROR_DRV_FAILURE: ::std::os::raw::c_int = 500004;
pub const ACL_ERROR_PROFILING_FAILURE: ::std::os::raw::c_int = 500005;
pub const ACL_DT_UNDEFINED: aclDataType = -1;
pub const ACL_FLOAT: aclDataType = 0;
pub const ACL_FLOAT16: aclDataType = 1;
pub const ACL_INT8: aclDataType = 2;
pub const ACL_INT32: aclDataType = 3;
pub const ACL_UINT8: aclDataType = 4;
pub const ACL_INT16: aclDataType = 6;
pub const ACL_UINT16: aclDataType = 7;
pub const ACL_UINT32: aclDataType = 8;
pub const ACL_INT64: aclDataType = 9;
pub const ACL_UINT64: aclDataType = 10;
pub const ACL_DOUBLE: aclDataType = 11;
pub const ACL_BOOL: aclDataType = 12;
pub const ACL_STRING: aclDataType = 13;
pub const ACL_COMPLEX64: aclDataType = 16;
pub const ACL_COMPLEX128: aclDataType = 17;
pub const ACL_BF16: aclDataType = 27;
pub const ACL_INT4: aclDataType = 29;
pub const ACL_UINT1: aclDataType = 30;
pub const ACL_COMPLEX32: aclDataType = 33;
pub const ACL_HIFLOAT8: aclDataType = 34;
pub const ACL_FLOAT8_E5M2: aclDataType = 35;
pub const ACL_FLOAT8_E4M3FN: aclDataType = 36;
pub const ACL_FLOAT8_E8M0: aclDataType = 37;
pub const ACL_FLOAT6_E3M2: aclDataType = 38;
pub const ACL_FLOAT6_E2M3: aclDataType = 39;
pub const ACL_FLOAT4_E2M1: aclDataType = 40;
pub const ACL_FLOAT4_E1M2: aclDataType = 41;
pub type aclDataType = ::std::os::raw::c_int;
pub const ACL_FORMAT_UNDEFINED: aclFormat = -1;
pub const ACL_FORMAT_NCHW: aclFormat = 0;
pub const ACL_FORMAT_NHWC: aclFormat = 1;
pub const ACL_FORMAT_ND: aclFormat = 2;
pub const ACL_FORMAT_NC1HWC0: aclFormat = 3;
pub const ACL_FORMAT_FRACTAL_Z: aclFormat = 4;
pub const ACL_FORMAT_NC1HWC0_C04: aclFormat = 12;
pub const ACL_FORMAT_HWCN: aclFormat = 16;
pub const ACL_FORMAT_NDHWC: aclFormat = 27;
pub const ACL_FORMAT_FRACTAL_NZ: aclFormat = 29;
pub const ACL_FORMAT_NCDHW: aclFormat = 30;
pub const ACL_FORMAT_NDC1HWC0: aclFormat = 32;
pub const ACL_FRACTAL_Z_3D: aclFormat = 33;
pub const ACL_FORMAT_NC: aclFormat = 35;
pub const ACL_FORMAT_NCL: aclFormat = 47;
pub const ACL_FORMAT_FRACTAL_NZ_C0_16: aclFormat = 50;
pub const ACL_FORMAT_FRACTAL_NZ_C0_32: aclFormat = 51;
pub const ACL_FORMAT_FRACTAL_NZ_C0_2: aclFormat = 52;
pub const ACL_FORMAT_FRACTAL_NZ_C0_4: aclFormat = 53;
pub const ACL_FORMAT_FRACTAL_NZ_C0_8: aclFormat = 54;
pub type aclFormat = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclTensorDesc {
    _unused: [u8; 0],
}
pub const ACL_DEVICE: aclrtRunMode = 0;
pub const ACL_HOST: aclrtRunMode = 1;
pub type aclrtRunMode = ::std::os::raw::c_uint;
pub const ACL_EVENT_RECORDED_STATUS_NOT_READY: aclrtEventRecordedStatus = 0;
pub const ACL_EVENT_RECORDED_STATUS_COMPLETE: aclrtEventRecordedStatus = 1;
pub type aclrtEventRecordedStatus = ::std::os::raw::c_uint;
pub const ACL_STREAM_STATUS_COMPLETE: aclrtStreamStatus = 0;
pub const ACL_STREAM_STATUS_NOT_READY: aclrtStreamStatus = 1;
pub const ACL_STREAM_STATUS_RESERVED: aclrtStreamStatus = 65535;
pub type aclrtStreamStatus = ::std::os::raw::c_uint;
pub const ACL_MEMCPY_HOST_TO_HOST: aclrtMemcpyKind = 0;
pub const ACL_MEMCPY_HOST_TO_DEVICE: aclrtMemcpyKind = 1;
pub const ACL_MEMCPY_DEVICE_TO_HOST: aclrtMemcpyKind = 2;
pub const ACL_MEMCPY_DEVICE_TO_DEVICE: aclrtMemcpyKind = 3;
pub const ACL_MEMCPY_DEFAULT: aclrtMemcpyKind = 4;
pub const ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE: aclrtMemcpyKind = 5;
pub const ACL_MEMCPY_INNER_DEVICE_TO_DEVICE: aclrtMemcpyKind = 6;
pub const ACL_MEMCPY_INTER_DEVICE_TO_DEVICE: aclrtMemcpyKind = 7;
pub type aclrtMemcpyKind = ::std::os::raw::c_uint;
pub const ACL_MEM_MALLOC_HUGE_FIRST: aclrtMemMallocPolicy = 0;
pub const ACL_MEM_MALLOC_HUGE_ONLY: aclrtMemMallocPolicy = 1;
pub const ACL_MEM_MALLOC_NORMAL_ONLY: aclrtMemMallocPolicy = 2;
pub const ACL_MEM_MALLOC_HUGE_FIRST_P2P: aclrtMemMallocPolicy = 3;
pub const ACL_MEM_MALLOC_HUGE_ONLY_P2P: aclrtMemMallocPolicy = 4;
pub const ACL_MEM_MALLOC_NORMAL_ONLY_P2P: aclrtMemMallocPolicy = 5;
pub const ACL_MEM_MALLOC_HUGE1G_ONLY: aclrtMemMallocPolicy = 6;
pub const ACL_MEM_MALLOC_HUGE1G_ONLY_P2P: aclrtMemMallocPolicy = 7;
pub const ACL_MEM_TYPE_LOW_BAND_WIDTH: aclrtMemMallocPolicy = 256;
pub const ACL_MEM_TYPE_HIGH_BAND_WIDTH: aclrtMemMallocPolicy = 4096;
pub const ACL_MEM_ACCESS_USER_SPACE_READONLY: aclrtMemMallocPolicy = 1048576;
pub type aclrtMemMallocPolicy = ::std::os::raw::c_uint;
pub const ACL_DDR_MEM: aclrtMemAttr = 0;
pub const ACL_HBM_MEM: aclrtMemAttr = 1;
pub const ACL_DDR_MEM_HUGE: aclrtMemAttr = 2;
pub const ACL_DDR_MEM_NORMAL: aclrtMemAttr = 3;
pub const ACL_HBM_MEM_HUGE: aclrtMemAttr = 4;
pub const ACL_HBM_MEM_NORMAL: aclrtMemAttr = 5;
pub const ACL_DDR_MEM_P2P_HUGE: aclrtMemAttr = 6;
pub const ACL_DDR_MEM_P2P_NORMAL: aclrtMemAttr = 7;
pub const ACL_HBM_MEM_P2P_HUGE: aclrtMemAttr = 8;
pub const ACL_HBM_MEM_P2P_NORMAL: aclrtMemAttr = 9;
pub const ACL_HBM_MEM_HUGE1G: aclrtMemAttr = 10;
pub const ACL_HBM_MEM_P2P_HUGE1G: aclrtMemAttr = 11;
pub const ACL_MEM_NORMAL: aclrtMemAttr = 12;
pub const ACL_MEM_HUGE: aclrtMemAttr = 13;
pub const ACL_MEM_HUGE1G: aclrtMemAttr = 14;
pub const ACL_MEM_P2P_NORMAL: aclrtMemAttr = 15;
pub const ACL_MEM_P2P_HUGE: aclrtMemAttr = 16;
pub const ACL_MEM_P2P_HUGE1G: aclrtMemAttr = 17;
pub type aclrtMemAttr = ::std::os::raw::c_uint;
pub const ACL_RT_OVERFLOW_MODE_SATURATION: aclrtFloatOverflowMode = 0;
pub const ACL_RT_OVERFLOW_MODE_INFNAN: aclrtFloatOverflowMode = 1;
pub const ACL_RT_OVERFLOW_MODE_UNDEF: aclrtFloatOverflowMode = 2;
pub type aclrtFloatOverflowMode = ::std::os::raw::c_uint;
pub type aclrtHostFunc = ::std::option::Option<
    unsafe extern "C" fn(args: *mut ::std::os::raw::c_void),
>;
pub const ACL_RT_THREAD_LEVEL: aclrtLastErrLevel = 0;
pub type aclrtLastErrLevel = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclopAttr {
    _unused: [u8; 0],
}
pub const ACL_ENGINE_SYS: aclEngineType = 0;
pub const ACL_ENGINE_AICORE: aclEngineType = 1;
pub const ACL_ENGINE_VECTOR: aclEngineType = 2;
pub type aclEngineType = ::std::os::raw::c_uint;
pub use self::aclEngineType as aclopEngineType;
pub const ACL_TENSOR_DATA_UNDEFINED: acltdtTensorType = -1;
pub const ACL_TENSOR_DATA_TENSOR: acltdtTensorType = 0;
pub const ACL_TENSOR_DATA_END_OF_SEQUENCE: acltdtTensorType = 1;
pub const ACL_TENSOR_DATA_ABNORMAL: acltdtTensorType = 2;
pub const ACL_TENSOR_DATA_SLICE_TENSOR: acltdtTensorType = 3;
pub const ACL_TENSOR_DATA_END_TENSOR: acltdtTensorType = 4;
pub type acltdtTensorType = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct acltdtDataItem {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct acltdtDataset {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct acltdtChannelHandle {
    _unused: [u8; 0],
}
pub const ACL_COMPILE_SYS: aclCompileType = 0;
pub const ACL_COMPILE_UNREGISTERED: aclCompileType = 1;
pub type aclCompileType = ::std::os::raw::c_uint;
pub use self::aclCompileType as aclopCompileType;

pub(crate) const CODES: &[(i32, &str)] = &[
    (ACL_ERROR_RT_PARAM_INVALID, "ACL_ERROR_RT_PARAM_INVALID"),
    (ACL_ERROR_RT_INVALID_DEVICEID, "ACL_ERROR_RT_INVALID_DEVICEID"),
    (ACL_ERROR_RT_CONTEXT_NULL, "ACL_ERROR_RT_CONTEXT_NULL"),
    (ACL_ERROR_RT_STREAM_CONTEXT, "ACL_ERROR_RT_STREAM_CONTEXT"),
    (ACL_ERROR_RT_MODEL_CONTEXT, "ACL_ERROR_RT_MODEL_CONTEXT"),
    (ACL_ERROR_RT_STREAM_MODEL, "ACL_ERROR_RT_STREAM_MODEL"),
    (ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID"),
    (ACL_ERROR_RT_EVENT_TIMESTAMP_REVERSAL, "ACL_ERROR_RT_EVENT_TIMESTAMP_REVERSAL"),
    (ACL_ERROR_RT_ADDR_UNALIGNED, "ACL_ERROR_RT_ADDR_UNALIGNED"),
    (ACL_ERROR_RT_FILE_OPEN, "ACL_ERROR_RT_FILE_OPEN"),
    (ACL_ERROR_RT_FILE_WRITE, "ACL_ERROR_RT_FILE_WRITE"),
    (ACL_ERROR_RT_STREAM_SUBSCRIBE, "ACL_ERROR_RT_STREAM_SUBSCRIBE"),
    (ACL_ERROR_RT_THREAD_SUBSCRIBE, "ACL_ERROR_RT_THREAD_SUBSCRIBE"),
    (ACL_ERROR_RT_GROUP_NOT_SET, "ACL_ERROR_RT_GROUP_NOT_SET"),
    (ACL_ERROR_RT_GROUP_NOT_CREATE, "ACL_ERROR_RT_GROUP_NOT_CREATE"),
    (ACL_ERROR_RT_STREAM_NO_CB_REG, "ACL_ERROR_RT_STREAM_NO_CB_REG"),
    (ACL_ERROR_RT_INVALID_MEMORY_TYPE, "ACL_ERROR_RT_INVALID_MEMORY_TYPE"),
    (ACL_ERROR_RT_INVALID_HANDLE, "ACL_ERROR_RT_INVALID_HANDLE"),
    (ACL_ERROR_RT_INVALID_MALLOC_TYPE, "ACL_ERROR_RT_INVALID_MALLOC_TYPE"),
    (ACL_ERROR_RT_WAIT_TIMEOUT, "ACL_ERROR_RT_WAIT_TIMEOUT"),
    (ACL_ERROR_RT_TASK_TIMEOUT, "ACL_ERROR_RT_TASK_TIMEOUT"),
    (ACL_ERROR_RT_SYSPARAMOPT_NOT_SET, "ACL_ERROR_RT_SYSPARAMOPT_NOT_SET"),
    (ACL_ERROR_RT_DEVICE_TASK_ABORT, "ACL_ERROR_RT_DEVICE_TASK_ABORT"),
    (ACL_ERROR_RT_STREAM_ABORT, "ACL_ERROR_RT_STREAM_ABORT"),
    (ACL_ERROR_RT_CAPTURE_DEPENDENCY, "ACL_ERROR_RT_CAPTURE_DEPENDENCY"),
    (ACL_ERROR_RT_STREAM_UNJOINED, "ACL_ERROR_RT_STREAM_UNJOINED"),
    (ACL_ERROR_RT_MODEL_CAPTURED, "ACL_ERROR_RT_MODEL_CAPTURED"),
    (ACL_ERROR_RT_STREAM_CAPTURED, "ACL_ERROR_RT_STREAM_CAPTURED"),
    (ACL_ERROR_RT_EVENT_CAPTURED, "ACL_ERROR_RT_EVENT_CAPTURED"),
    (ACL_ERROR_RT_STREAM_NOT_CAPTURED, "ACL_ERROR_RT_STREAM_NOT_CAPTURED"),
    (ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT, "ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT"),
    (ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT, "ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT"),
    (ACL_ERROR_STREAM_CAPTURE_CONFLICT, "ACL_ERROR_STREAM_CAPTURE_CONFLICT"),
    (ACL_ERROR_STREAM_TASK_GROUP_STATUS, "ACL_ERROR_STREAM_TASK_GROUP_STATUS"),
    (ACL_ERROR_STREAM_TASK_GROUP_INTR, "ACL_ERROR_STREAM_TASK_GROUP_INTR"),
    (ACL_ERROR_RT_TASK_ABORT_STOP, "ACL_ERROR_RT_TASK_ABORT_STOP"),
    (ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, "ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED"),
    (ACL_ERROR_RT_MODEL_RUNNING, "ACL_ERROR_RT_MODEL_RUNNING"),
    (ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD, "ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD"),
    (ACL_ERROR_RT_INSUFFICIENT_INPUT_ARRAY, "ACL_ERROR_RT_INSUFFICIENT_INPUT_ARRAY"),
    (ACL_ERROR_RT_MODEL_UPDATE_FAILED, "ACL_ERROR_RT_MODEL_UPDATE_FAILED"),
    (ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC, "ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC"),
    (ACL_ERROR_RT_SYMBOL_NOT_FOUND, "ACL_ERROR_RT_SYMBOL_NOT_FOUND"),
    (ACL_ERROR_RT_INVALID_SYMBOL, "ACL_ERROR_RT_INVALID_SYMBOL"),
    (ACL_ERROR_RT_INVALID_DEVICE_FUNCTION, "ACL_ERROR_RT_INVALID_DEVICE_FUNCTION"),
    (ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "ACL_ERROR_RT_FEATURE_NOT_SUPPORT"),
    (ACL_ERROR_RT_MEMORY_ALLOCATION, "ACL_ERROR_RT_MEMORY_ALLOCATION"),
    (ACL_ERROR_RT_MEMORY_FREE, "ACL_ERROR_RT_MEMORY_FREE"),
    (ACL_ERROR_RT_AICORE_OVER_FLOW, "ACL_ERROR_RT_AICORE_OVER_FLOW"),
    (ACL_ERROR_RT_NO_DEVICE, "ACL_ERROR_RT_NO_DEVICE"),
    (ACL_ERROR_RT_RESOURCE_ALLOC_FAIL, "ACL_ERROR_RT_RESOURCE_ALLOC_FAIL"),
    (ACL_ERROR_RT_NO_PERMISSION, "ACL_ERROR_RT_NO_PERMISSION"),
    (ACL_ERROR_RT_NO_EVENT_RESOURCE, "ACL_ERROR_RT_NO_EVENT_RESOURCE"),
    (ACL_ERROR_RT_NO_STREAM_RESOURCE, "ACL_ERROR_RT_NO_STREAM_RESOURCE"),
    (ACL_ERROR_RT_NO_NOTIFY_RESOURCE, "ACL_ERROR_RT_NO_NOTIFY_RESOURCE"),
    (ACL_ERROR_RT_NO_MODEL_RESOURCE, "ACL_ERROR_RT_NO_MODEL_RESOURCE"),
    (ACL_ERROR_RT_NO_CDQ_RESOURCE, "ACL_ERROR_RT_NO_CDQ_RESOURCE"),
    (ACL_ERROR_RT_OVER_LIMIT, "ACL_ERROR_RT_OVER_LIMIT"),
    (ACL_ERROR_RT_QUEUE_EMPTY, "ACL_ERROR_RT_QUEUE_EMPTY"),
    (ACL_ERROR_RT_QUEUE_FULL, "ACL_ERROR_RT_QUEUE_FULL"),
    (ACL_ERROR_RT_REPEATED_INIT, "ACL_ERROR_RT_REPEATED_INIT"),
    (ACL_ERROR_RT_AIVEC_OVER_FLOW, "ACL_ERROR_RT_AIVEC_OVER_FLOW"),
    (ACL_ERROR_RT_OVER_FLOW, "ACL_ERROR_RT_OVER_FLOW"),
    (ACL_ERROR_RT_DEVICE_OOM, "ACL_ERROR_RT_DEVICE_OOM"),
    (ACL_ERROR_RT_FEATURE_NOT_SUPPORT_UPDATE_OP, "ACL_ERROR_RT_FEATURE_NOT_SUPPORT_UPDATE_OP"),
    (ACL_ERROR_RT_TIMEOUT, "ACL_ERROR_RT_TIMEOUT"),
    (ACL_ERROR_RT_INTERNAL_ERROR, "ACL_ERROR_RT_INTERNAL_ERROR"),
    (ACL_ERROR_RT_TS_ERROR, "ACL_ERROR_RT_TS_ERROR"),
    (ACL_ERROR_RT_STREAM_TASK_FULL, "ACL_ERROR_RT_STREAM_TASK_FULL"),
    (ACL_ERROR_RT_STREAM_TASK_EMPTY, "ACL_ERROR_RT_STREAM_TASK_EMPTY"),
    (ACL_ERROR_RT_STREAM_NOT_COMPLETE, "ACL_ERROR_RT_STREAM_NOT_COMPLETE"),
    (ACL_ERROR_RT_END_OF_SEQUENCE, "ACL_ERROR_RT_END_OF_SEQUENCE"),
    (ACL_ERROR_RT_EVENT_NOT_COMPLETE, "ACL_ERROR_RT_EVENT_NOT_COMPLETE"),
    (ACL_ERROR_RT_CONTEXT_RELEASE_ERROR, "ACL_ERROR_RT_CONTEXT_RELEASE_ERROR"),
    (ACL_ERROR_RT_SOC_VERSION, "ACL_ERROR_RT_SOC_VERSION"),
    (ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT, "ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT"),
    (ACL_ERROR_RT_LOST_HEARTBEAT, "ACL_ERROR_RT_LOST_HEARTBEAT"),
    (ACL_ERROR_RT_MODEL_EXECUTE, "ACL_ERROR_RT_MODEL_EXECUTE"),
    (ACL_ERROR_RT_REPORT_TIMEOUT, "ACL_ERROR_RT_REPORT_TIMEOUT"),
    (ACL_ERROR_RT_SYS_DMA, "ACL_ERROR_RT_SYS_DMA"),
    (ACL_ERROR_RT_AICORE_TIMEOUT, "ACL_ERROR_RT_AICORE_TIMEOUT"),
    (ACL_ERROR_RT_AICORE_EXCEPTION, "ACL_ERROR_RT_AICORE_EXCEPTION"),
    (ACL_ERROR_RT_AICORE_TRAP_EXCEPTION, "ACL_ERROR_RT_AICORE_TRAP_EXCEPTION"),
    (ACL_ERROR_RT_AICPU_TIMEOUT, "ACL_ERROR_RT_AICPU_TIMEOUT"),
    (ACL_ERROR_RT_AICPU_EXCEPTION, "ACL_ERROR_RT_AICPU_EXCEPTION"),
    (ACL_ERROR_RT_AICPU_DATADUMP_RSP_ERR, "ACL_ERROR_RT_AICPU_DATADUMP_RSP_ERR"),
    (ACL_ERROR_RT_AICPU_MODEL_RSP_ERR, "ACL_ERROR_RT_AICPU_MODEL_RSP_ERR"),
    (ACL_ERROR_RT_PROFILING_ERROR, "ACL_ERROR_RT_PROFILING_ERROR"),
    (ACL_ERROR_RT_IPC_ERROR, "ACL_ERROR_RT_IPC_ERROR"),
    (ACL_ERROR_RT_MODEL_ABORT_NORMAL, "ACL_ERROR_RT_MODEL_ABORT_NORMAL"),
    (ACL_ERROR_RT_KERNEL_UNREGISTERING, "ACL_ERROR_RT_KERNEL_UNREGISTERING"),
    (ACL_ERROR_RT_RINGBUFFER_NOT_INIT, "ACL_ERROR_RT_RINGBUFFER_NOT_INIT"),
    (ACL_ERROR_RT_RINGBUFFER_NO_DATA, "ACL_ERROR_RT_RINGBUFFER_NO_DATA"),
    (ACL_ERROR_RT_KERNEL_LOOKUP, "ACL_ERROR_RT_KERNEL_LOOKUP"),
    (ACL_ERROR_RT_KERNEL_DUPLICATE, "ACL_ERROR_RT_KERNEL_DUPLICATE"),
    (ACL_ERROR_RT_DEBUG_REGISTER_FAIL, "ACL_ERROR_RT_DEBUG_REGISTER_FAIL"),
    (ACL_ERROR_RT_DEBUG_UNREGISTER_FAIL, "ACL_ERROR_RT_DEBUG_UNREGISTER_FAIL"),
    (ACL_ERROR_RT_LABEL_CONTEXT, "ACL_ERROR_RT_LABEL_CONTEXT"),
    (ACL_ERROR_RT_PROGRAM_USE_OUT, "ACL_ERROR_RT_PROGRAM_USE_OUT"),
    (ACL_ERROR_RT_DEV_SETUP_ERROR, "ACL_ERROR_RT_DEV_SETUP_ERROR"),
    (ACL_ERROR_RT_VECTOR_CORE_TIMEOUT, "ACL_ERROR_RT_VECTOR_CORE_TIMEOUT"),
    (ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, "ACL_ERROR_RT_VECTOR_CORE_EXCEPTION"),
    (ACL_ERROR_RT_VECTOR_CORE_TRAP_EXCEPTION, "ACL_ERROR_RT_VECTOR_CORE_TRAP_EXCEPTION"),
    (ACL_ERROR_RT_CDQ_BATCH_ABNORMAL, "ACL_ERROR_RT_CDQ_BATCH_ABNORMAL"),
    (ACL_ERROR_RT_DIE_MODE_CHANGE_ERROR, "ACL_ERROR_RT_DIE_MODE_CHANGE_ERROR"),
    (ACL_ERROR_RT_DIE_SET_ERROR, "ACL_ERROR_RT_DIE_SET_ERROR"),
    (ACL_ERROR_RT_INVALID_DIEID, "ACL_ERROR_RT_INVALID_DIEID"),
    (ACL_ERROR_RT_DIE_MODE_NOT_SET, "ACL_ERROR_RT_DIE_MODE_NOT_SET"),
    (ACL_ERROR_RT_AICORE_TRAP_READ_OVERFLOW, "ACL_ERROR_RT_AICORE_TRAP_READ_OVERFLOW"),
    (ACL_ERROR_RT_AICORE_TRAP_WRITE_OVERFLOW, "ACL_ERROR_RT_AICORE_TRAP_WRITE_OVERFLOW"),
    (ACL_ERROR_RT_VECTOR_CORE_TRAP_READ_OVERFLOW, "ACL_ERROR_RT_VECTOR_CORE_TRAP_READ_OVERFLOW"),
    (ACL_ERROR_RT_VECTOR_CORE_TRAP_WRITE_OVERFLOW, "ACL_ERROR_RT_VECTOR_CORE_TRAP_WRITE_OVERFLOW"),
    (ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "ACL_ERROR_RT_STREAM_SYNC_TIMEOUT"),
    (ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "ACL_ERROR_RT_EVENT_SYNC_TIMEOUT"),
    (ACL_ERROR_RT_FFTS_PLUS_TIMEOUT, "ACL_ERROR_RT_FFTS_PLUS_TIMEOUT"),
    (ACL_ERROR_RT_FFTS_PLUS_EXCEPTION, "ACL_ERROR_RT_FFTS_PLUS_EXCEPTION"),
    (ACL_ERROR_RT_FFTS_PLUS_TRAP_EXCEPTION, "ACL_ERROR_RT_FFTS_PLUS_TRAP_EXCEPTION"),
    (ACL_ERROR_RT_SEND_MSG, "ACL_ERROR_RT_SEND_MSG"),
    (ACL_ERROR_RT_COPY_DATA, "ACL_ERROR_RT_COPY_DATA"),
    (ACL_ERROR_RT_DEVICE_MEM_ERROR, "ACL_ERROR_RT_DEVICE_MEM_ERROR"),
    (ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR, "ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR"),
    (ACL_ERROR_RT_SUSPECT_DEVICE_MEM_ERROR, "ACL_ERROR_RT_SUSPECT_DEVICE_MEM_ERROR"),
    (ACL_ERROR_RT_LINK_ERROR, "ACL_ERROR_RT_LINK_ERROR"),
    (ACL_ERROR_RT_SUSPECT_REMOTE_ERROR, "ACL_ERROR_RT_SUSPECT_REMOTE_ERROR"),
    (ACL_ERROR_RT_DRV_INTERNAL_ERROR, "ACL_ERROR_RT_DRV_INTERNAL_ERROR"),
    (ACL_ERROR_RT_AICPU_INTERNAL_ERROR, "ACL_ERROR_RT_AICPU_INTERNAL_ERROR"),
    (ACL_ERROR_RT_SOCKET_CLOSE, "ACL_ERROR_RT_SOCKET_CLOSE"),
    (ACL_ERROR_RT_AICPU_INFO_LOAD_RSP_ERR, "ACL_ERROR_RT_AICPU_INFO_LOAD_RSP_ERR"),
    (ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, "ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED"),
    (ACL_ERROR_RT_COMM_OP_RETRY_FAIL, "ACL_ERROR_RT_COMM_OP_RETRY_FAIL"),
    (ACL_ERROR_SNAPSHOT_LOCK_TIMEOUT, "ACL_ERROR_SNAPSHOT_LOCK_TIMEOUT"),
    (ACL_ERROR_SNAPSHOT_LOCK_FAILED, "ACL_ERROR_SNAPSHOT_LOCK_FAILED"),
    (ACL_ERROR_SNAPSHOT_UNLOCK_FAILED, "ACL_ERROR_SNAPSHOT_UNLOCK_FAILED"),
    (ACL_ERROR_SNAPSHOT_BACKUP_FAILED, "ACL_ERROR_SNAPSHOT_BACKUP_FAILED"),
    (ACL_ERROR_SNAPSHOT_RESTORE_FAILED, "ACL_ERROR_SNAPSHOT_RESTORE_FAILED"),
    (ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED"),
    (ACL_ERROR_HOST_MEMORY_NOT_REGISTERED, "ACL_ERROR_HOST_MEMORY_NOT_REGISTERED"),
    (ACL_ERROR_SNAPSHOT_CALLBACK_FAILED, "ACL_ERROR_SNAPSHOT_CALLBACK_FAILED"),
    (ACL_ERROR_SNAPSHOT_REGISTER_CALLBACK_FAILED, "ACL_ERROR_SNAPSHOT_REGISTER_CALLBACK_FAILED"),
    (ACL_ERROR_RT_L3_PORT_ERROR, "ACL_ERROR_RT_L3_PORT_ERROR"),
    (ACL_ERROR_RT_CCU_TIMEOUT, "ACL_ERROR_RT_CCU_TIMEOUT"),
    (ACL_ERROR_RT_CCU_EXCEPTION, "ACL_ERROR_RT_CCU_EXCEPTION"),
    (ACL_SUCCESS, "ACL_SUCCESS"),
    (ACL_ERROR_INVALID_PARAM, "ACL_ERROR_INVALID_PARAM"),
    (ACL_ERROR_UNINITIALIZE, "ACL_ERROR_UNINITIALIZE"),
    (ACL_ERROR_REPEAT_INITIALIZE, "ACL_ERROR_REPEAT_INITIALIZE"),
    (ACL_ERROR_INVALID_FILE, "ACL_ERROR_INVALID_FILE"),
    (ACL_ERROR_WRITE_FILE, "ACL_ERROR_WRITE_FILE"),
    (ACL_ERROR_INVALID_FILE_SIZE, "ACL_ERROR_INVALID_FILE_SIZE"),
    (ACL_ERROR_PARSE_FILE, "ACL_ERROR_PARSE_FILE"),
    (ACL_ERROR_FILE_MISSING_ATTR, "ACL_ERROR_FILE_MISSING_ATTR"),
    (ACL_ERROR_FILE_ATTR_INVALID, "ACL_ERROR_FILE_ATTR_INVALID"),
    (ACL_ERROR_INVALID_DUMP_CONFIG, "ACL_ERROR_INVALID_DUMP_CONFIG"),
    (ACL_ERROR_INVALID_PROFILING_CONFIG, "ACL_ERROR_INVALID_PROFILING_CONFIG"),
    (ACL_ERROR_INVALID_MODEL_ID, "ACL_ERROR_INVALID_MODEL_ID"),
    (ACL_ERROR_DESERIALIZE_MODEL, "ACL_ERROR_DESERIALIZE_MODEL"),
    (ACL_ERROR_PARSE_MODEL, "ACL_ERROR_PARSE_MODEL"),
    (ACL_ERROR_READ_MODEL_FAILURE, "ACL_ERROR_READ_MODEL_FAILURE"),
    (ACL_ERROR_MODEL_SIZE_INVALID, "ACL_ERROR_MODEL_SIZE_INVALID"),
    (ACL_ERROR_MODEL_MISSING_ATTR, "ACL_ERROR_MODEL_MISSING_ATTR"),
    (ACL_ERROR_MODEL_INPUT_NOT_MATCH, "ACL_ERROR_MODEL_INPUT_NOT_MATCH"),
    (ACL_ERROR_MODEL_OUTPUT_NOT_MATCH, "ACL_ERROR_MODEL_OUTPUT_NOT_MATCH"),
    (ACL_ERROR_MODEL_NOT_DYNAMIC, "ACL_ERROR_MODEL_NOT_DYNAMIC"),
    (ACL_ERROR_OP_TYPE_NOT_MATCH, "ACL_ERROR_OP_TYPE_NOT_MATCH"),
    (ACL_ERROR_OP_INPUT_NOT_MATCH, "ACL_ERROR_OP_INPUT_NOT_MATCH"),
    (ACL_ERROR_OP_OUTPUT_NOT_MATCH, "ACL_ERROR_OP_OUTPUT_NOT_MATCH"),
    (ACL_ERROR_OP_ATTR_NOT_MATCH, "ACL_ERROR_OP_ATTR_NOT_MATCH"),
    (ACL_ERROR_OP_NOT_FOUND, "ACL_ERROR_OP_NOT_FOUND"),
    (ACL_ERROR_OP_LOAD_FAILED, "ACL_ERROR_OP_LOAD_FAILED"),
    (ACL_ERROR_UNSUPPORTED_DATA_TYPE, "ACL_ERROR_UNSUPPORTED_DATA_TYPE"),
    (ACL_ERROR_FORMAT_NOT_MATCH, "ACL_ERROR_FORMAT_NOT_MATCH"),
    (ACL_ERROR_BIN_SELECTOR_NOT_REGISTERED, "ACL_ERROR_BIN_SELECTOR_NOT_REGISTERED"),
    (ACL_ERROR_KERNEL_NOT_FOUND, "ACL_ERROR_KERNEL_NOT_FOUND"),
    (ACL_ERROR_BIN_SELECTOR_ALREADY_REGISTERED, "ACL_ERROR_BIN_SELECTOR_ALREADY_REGISTERED"),
    (ACL_ERROR_KERNEL_ALREADY_REGISTERED, "ACL_ERROR_KERNEL_ALREADY_REGISTERED"),
    (ACL_ERROR_INVALID_QUEUE_ID, "ACL_ERROR_INVALID_QUEUE_ID"),
    (ACL_ERROR_REPEAT_SUBSCRIBE, "ACL_ERROR_REPEAT_SUBSCRIBE"),
    (ACL_ERROR_STREAM_NOT_SUBSCRIBE, "ACL_ERROR_STREAM_NOT_SUBSCRIBE"),
    (ACL_ERROR_THREAD_NOT_SUBSCRIBE, "ACL_ERROR_THREAD_NOT_SUBSCRIBE"),
    (ACL_ERROR_WAIT_CALLBACK_TIMEOUT, "ACL_ERROR_WAIT_CALLBACK_TIMEOUT"),
    (ACL_ERROR_REPEAT_FINALIZE, "ACL_ERROR_REPEAT_FINALIZE"),
    (ACL_ERROR_NOT_STATIC_AIPP, "ACL_ERROR_NOT_STATIC_AIPP"),
    (ACL_ERROR_COMPILING_STUB_MODE, "ACL_ERROR_COMPILING_STUB_MODE"),
    (ACL_ERROR_GROUP_NOT_SET, "ACL_ERROR_GROUP_NOT_SET"),
    (ACL_ERROR_GROUP_NOT_CREATE, "ACL_ERROR_GROUP_NOT_CREATE"),
    (ACL_ERROR_PROF_ALREADY_RUN, "ACL_ERROR_PROF_ALREADY_RUN"),
    (ACL_ERROR_PROF_NOT_RUN, "ACL_ERROR_PROF_NOT_RUN"),
    (ACL_ERROR_DUMP_ALREADY_RUN, "ACL_ERROR_DUMP_ALREADY_RUN"),
    (ACL_ERROR_DUMP_NOT_RUN, "ACL_ERROR_DUMP_NOT_RUN"),
    (ACL_ERROR_PROF_REPEAT_SUBSCRIBE, "ACL_ERROR_PROF_REPEAT_SUBSCRIBE"),
    (ACL_ERROR_PROF_API_CONFLICT, "ACL_ERROR_PROF_API_CONFLICT"),
    (ACL_ERROR_INVALID_MAX_OPQUEUE_NUM_CONFIG, "ACL_ERROR_INVALID_MAX_OPQUEUE_NUM_CONFIG"),
    (ACL_ERROR_INVALID_OPP_PATH, "ACL_ERROR_INVALID_OPP_PATH"),
    (ACL_ERROR_OP_UNSUPPORTED_DYNAMIC, "ACL_ERROR_OP_UNSUPPORTED_DYNAMIC"),
    (ACL_ERROR_RELATIVE_RESOURCE_NOT_CLEARED, "ACL_ERROR_RELATIVE_RESOURCE_NOT_CLEARED"),
    (ACL_ERROR_UNSUPPORTED_JPEG, "ACL_ERROR_UNSUPPORTED_JPEG"),
    (ACL_ERROR_INVALID_BUNDLE_MODEL_ID, "ACL_ERROR_INVALID_BUNDLE_MODEL_ID"),
    (ACL_ERROR_BAD_ALLOC, "ACL_ERROR_BAD_ALLOC"),
    (ACL_ERROR_API_NOT_SUPPORT, "ACL_ERROR_API_NOT_SUPPORT"),
    (ACL_ERROR_INVALID_DEVICE, "ACL_ERROR_INVALID_DEVICE"),
    (ACL_ERROR_MEMORY_ADDRESS_UNALIGNED, "ACL_ERROR_MEMORY_ADDRESS_UNALIGNED"),
    (ACL_ERROR_RESOURCE_NOT_MATCH, "ACL_ERROR_RESOURCE_NOT_MATCH"),
    (ACL_ERROR_INVALID_RESOURCE_HANDLE, "ACL_ERROR_INVALID_RESOURCE_HANDLE"),
    (ACL_ERROR_FEATURE_UNSUPPORTED, "ACL_ERROR_FEATURE_UNSUPPORTED"),
    (ACL_ERROR_PROF_MODULES_UNSUPPORTED, "ACL_ERROR_PROF_MODULES_UNSUPPORTED"),
    (ACL_ERROR_STORAGE_OVER_LIMIT, "ACL_ERROR_STORAGE_OVER_LIMIT"),
    (ACL_ERROR_INTERNAL_ERROR, "ACL_ERROR_INTERNAL_ERROR"),
    (ACL_ERROR_FAILURE, "ACL_ERROR_FAILURE"),
    (ACL_ERROR_GE_FAILURE, "ACL_ERROR_GE_FAILURE"),
    (ACL_ERROR_RT_FAILURE, "ACL_ERROR_RT_FAILURE"),
    (ACL_ERROR_DRV_FAILURE, "ACL_ERROR_DRV_FAILURE"),
    (ACL_ERROR_PROFILING_FAILURE, "ACL_ERROR_PROFILING_FAILURE"),
];

crate::table::table! {
    Acl:
    pub fn aclCreateDataBuffer(
        data: *mut ::std::os::raw::c_void,
        size: usize,
    ) -> *mut aclDataBuffer;
    pub fn aclDestroyDataBuffer(dataBuffer: *const aclDataBuffer) -> aclError;
    pub fn aclDataTypeSize(dataType: aclDataType) -> usize;
    pub fn aclrtGetSocName() -> *const ::std::os::raw::c_char;
    pub fn aclCreateTensorDesc(
        dataType: aclDataType,
        numDims: ::std::os::raw::c_int,
        dims: *const i64,
        format: aclFormat,
    ) -> *mut aclTensorDesc;
    pub fn aclDestroyTensorDesc(desc: *const aclTensorDesc);
    pub fn aclInit(configPath: *const ::std::os::raw::c_char) -> aclError;
    pub fn aclFinalize() -> aclError;
    pub fn aclFinalizeReference(refCount: *mut u64) -> aclError;
    pub fn aclGetRecentErrMsg() -> *const ::std::os::raw::c_char;
    pub fn aclrtPeekAtLastError(level: aclrtLastErrLevel) -> aclError;
    pub fn aclrtGetLastError(level: aclrtLastErrLevel) -> aclError;
    pub fn aclrtCreateContext(context: *mut aclrtContext, deviceId: i32) -> aclError;
    pub fn aclrtDestroyContext(context: aclrtContext) -> aclError;
    pub fn aclrtSetCurrentContext(context: aclrtContext) -> aclError;
    pub fn aclrtGetCurrentContext(context: *mut aclrtContext) -> aclError;
    pub fn aclrtSetDevice(deviceId: i32) -> aclError;
    pub fn aclrtResetDevice(deviceId: i32) -> aclError;
    pub fn aclrtResetDeviceForce(deviceId: i32) -> aclError;
    pub fn aclrtGetDevice(deviceId: *mut i32) -> aclError;
    pub fn aclrtGetRunMode(runMode: *mut aclrtRunMode) -> aclError;
    pub fn aclrtSynchronizeDevice() -> aclError;
    pub fn aclrtGetDeviceCount(count: *mut u32) -> aclError;
    pub fn aclrtCreateEvent(event: *mut aclrtEvent) -> aclError;
    pub fn aclrtCreateEventWithFlag(event: *mut aclrtEvent, flag: u32) -> aclError;
    pub fn aclrtCreateEventExWithFlag(event: *mut aclrtEvent, flag: u32) -> aclError;
    pub fn aclrtDestroyEvent(event: aclrtEvent) -> aclError;
    pub fn aclrtRecordEvent(event: aclrtEvent, stream: aclrtStream) -> aclError;
    pub fn aclrtResetEvent(event: aclrtEvent, stream: aclrtStream) -> aclError;
    pub fn aclrtQueryEventStatus(
        event: aclrtEvent,
        status: *mut aclrtEventRecordedStatus,
    ) -> aclError;
    pub fn aclrtSynchronizeEvent(event: aclrtEvent) -> aclError;
    pub fn aclrtSynchronizeEventWithTimeout(event: aclrtEvent, timeout: i32) -> aclError;
    pub fn aclrtEventElapsedTime(
        ms: *mut f32,
        startEvent: aclrtEvent,
        endEvent: aclrtEvent,
    ) -> aclError;
    pub fn aclrtMalloc(
        devPtr: *mut *mut ::std::os::raw::c_void,
        size: usize,
        policy: aclrtMemMallocPolicy,
    ) -> aclError;
    pub fn aclrtMallocAlign32(
        devPtr: *mut *mut ::std::os::raw::c_void,
        size: usize,
        policy: aclrtMemMallocPolicy,
    ) -> aclError;
    pub fn aclrtFree(devPtr: *mut ::std::os::raw::c_void) -> aclError;
    pub fn aclrtMallocHost(
        hostPtr: *mut *mut ::std::os::raw::c_void,
        size: usize,
    ) -> aclError;
    pub fn aclrtFreeHost(hostPtr: *mut ::std::os::raw::c_void) -> aclError;
    pub fn aclrtMemcpy(
        dst: *mut ::std::os::raw::c_void,
        destMax: usize,
        src: *const ::std::os::raw::c_void,
        count: usize,
        kind: aclrtMemcpyKind,
    ) -> aclError;
    pub fn aclrtMemset(
        devPtr: *mut ::std::os::raw::c_void,
        maxCount: usize,
        value: i32,
        count: usize,
    ) -> aclError;
    pub fn aclrtMemcpyAsync(
        dst: *mut ::std::os::raw::c_void,
        destMax: usize,
        src: *const ::std::os::raw::c_void,
        count: usize,
        kind: aclrtMemcpyKind,
        stream: aclrtStream,
    ) -> aclError;
    pub fn aclrtMemsetAsync(
        devPtr: *mut ::std::os::raw::c_void,
        maxCount: usize,
        value: i32,
        count: usize,
        stream: aclrtStream,
    ) -> aclError;
    pub fn aclrtCreateStream(stream: *mut aclrtStream) -> aclError;
    pub fn aclrtCreateStreamWithConfig(
        stream: *mut aclrtStream,
        priority: u32,
        flag: u32,
    ) -> aclError;
    pub fn aclrtDestroyStream(stream: aclrtStream) -> aclError;
    pub fn aclrtDestroyStreamForce(stream: aclrtStream) -> aclError;
    pub fn aclrtSynchronizeStream(stream: aclrtStream) -> aclError;
    pub fn aclrtSynchronizeStreamWithTimeout(
        stream: aclrtStream,
        timeout: i32,
    ) -> aclError;
    pub fn aclrtStreamQuery(
        stream: aclrtStream,
        status: *mut aclrtStreamStatus,
    ) -> aclError;
    pub fn aclrtStreamWaitEvent(stream: aclrtStream, event: aclrtEvent) -> aclError;
    pub fn aclrtDeviceCanAccessPeer(
        canAccessPeer: *mut i32,
        deviceId: i32,
        peerDeviceId: i32,
    ) -> aclError;
    pub fn aclrtDeviceEnablePeerAccess(peerDeviceId: i32, flags: u32) -> aclError;
    pub fn aclrtDeviceDisablePeerAccess(peerDeviceId: i32) -> aclError;
    pub fn aclrtGetMemInfo(
        attr: aclrtMemAttr,
        free: *mut usize,
        total: *mut usize,
    ) -> aclError;
    pub fn aclrtSetOpExecuteTimeOut(timeout: u32) -> aclError;
    pub fn aclrtSetDeviceSatMode(mode: aclrtFloatOverflowMode) -> aclError;
    pub fn aclrtGetDeviceSatMode(mode: *mut aclrtFloatOverflowMode) -> aclError;
    pub fn aclrtGetVersion(
        majorVersion: *mut i32,
        minorVersion: *mut i32,
        patchVersion: *mut i32,
    ) -> aclError;
    pub fn aclrtLaunchHostFunc(
        stream: aclrtStream,
        fn_: aclrtHostFunc,
        args: *mut ::std::os::raw::c_void,
    ) -> aclError;
    pub fn aclopCreateAttr() -> *mut aclopAttr;
    pub fn aclopDestroyAttr(attr: *const aclopAttr);
    pub fn aclopSetAttrInt(
        attr: *mut aclopAttr,
        attrName: *const ::std::os::raw::c_char,
        attrValue: i64,
    ) -> aclError;
    pub fn aclopSetAttrString(
        attr: *mut aclopAttr,
        attrName: *const ::std::os::raw::c_char,
        attrValue: *const ::std::os::raw::c_char,
    ) -> aclError;
    pub fn aclopSetAttrListDataType(
        attr: *mut aclopAttr,
        attrName: *const ::std::os::raw::c_char,
        numValues: ::std::os::raw::c_int,
        values: *const aclDataType,
    ) -> aclError;
    pub fn aclopSetAttrListInt(
        attr: *mut aclopAttr,
        attrName: *const ::std::os::raw::c_char,
        numValues: ::std::os::raw::c_int,
        values: *const i64,
    ) -> aclError;
    pub fn aclopSetAttrListListInt(
        attr: *mut aclopAttr,
        attrName: *const ::std::os::raw::c_char,
        numLists: ::std::os::raw::c_int,
        numValues: *const ::std::os::raw::c_int,
        values: *const *const i64,
    ) -> aclError;
    pub fn acltdtGetTensorTypeFromItem(
        dataItem: *const acltdtDataItem,
    ) -> acltdtTensorType;
    pub fn acltdtGetDataTypeFromItem(dataItem: *const acltdtDataItem) -> aclDataType;
    pub fn acltdtGetDataAddrFromItem(
        dataItem: *const acltdtDataItem,
    ) -> *mut ::std::os::raw::c_void;
    pub fn acltdtGetDataSizeFromItem(dataItem: *const acltdtDataItem) -> usize;
    pub fn acltdtGetDimNumFromItem(dataItem: *const acltdtDataItem) -> usize;
    pub fn acltdtGetSliceInfoFromItem(
        dataItem: *const acltdtDataItem,
        sliceNum: *mut usize,
        sliceId: *mut usize,
    ) -> aclError;
    pub fn acltdtGetDimsFromItem(
        dataItem: *const acltdtDataItem,
        dims: *mut i64,
        dimNum: usize,
    ) -> aclError;
    pub fn acltdtCreateDataItem(
        tdtType: acltdtTensorType,
        dims: *const i64,
        dimNum: usize,
        dataType: aclDataType,
        data: *mut ::std::os::raw::c_void,
        size: usize,
    ) -> *mut acltdtDataItem;
    pub fn acltdtDestroyDataItem(dataItem: *mut acltdtDataItem) -> aclError;
    pub fn acltdtCreateDataset() -> *mut acltdtDataset;
    pub fn acltdtDestroyDataset(dataset: *mut acltdtDataset) -> aclError;
    pub fn acltdtGetDataItem(
        dataset: *const acltdtDataset,
        index: usize,
    ) -> *mut acltdtDataItem;
    pub fn acltdtAddDataItem(
        dataset: *mut acltdtDataset,
        dataItem: *mut acltdtDataItem,
    ) -> aclError;
    pub fn acltdtGetDatasetSize(dataset: *const acltdtDataset) -> usize;
    pub fn acltdtGetDatasetName(
        dataset: *const acltdtDataset,
    ) -> *const ::std::os::raw::c_char;
    pub fn acltdtStopChannel(handle: *mut acltdtChannelHandle) -> aclError;
    pub fn acltdtCreateChannel(
        deviceId: u32,
        name: *const ::std::os::raw::c_char,
    ) -> *mut acltdtChannelHandle;
    pub fn acltdtCreateChannelWithCapacity(
        deviceId: u32,
        name: *const ::std::os::raw::c_char,
        capacity: usize,
    ) -> *mut acltdtChannelHandle;
    pub fn acltdtDestroyChannel(handle: *mut acltdtChannelHandle) -> aclError;
    pub fn acltdtCleanChannel(handle: *mut acltdtChannelHandle) -> aclError;
    pub fn acltdtSendTensor(
        handle: *const acltdtChannelHandle,
        dataset: *const acltdtDataset,
        timeout: i32,
    ) -> aclError;
    pub fn acltdtReceiveTensor(
        handle: *const acltdtChannelHandle,
        dataset: *mut acltdtDataset,
        timeout: i32,
    ) -> aclError;
    pub fn acltdtQueryChannelSize(
        handle: *const acltdtChannelHandle,
        size: *mut usize,
    ) -> aclError;
    pub fn aclopCompileAndExecute(
        opType: *const ::std::os::raw::c_char,
        numInputs: ::std::os::raw::c_int,
        inputDesc: *const *const aclTensorDesc,
        inputs: *const *const aclDataBuffer,
        numOutputs: ::std::os::raw::c_int,
        outputDesc: *const *const aclTensorDesc,
        outputs: *const *mut aclDataBuffer,
        attr: *const aclopAttr,
        engineType: aclopEngineType,
        compileFlag: aclopCompileType,
        opPath: *const ::std::os::raw::c_char,
        stream: aclrtStream,
    ) -> aclError;
}
