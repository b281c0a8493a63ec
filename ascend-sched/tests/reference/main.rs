//! Checks against reference data, in the folder that `ASCEND_REFERENCE_DATA` names: answers of
//! Huawei's own policies in `placement/`, and real job traces in `traces/`.

mod data;
mod huawei;
mod traces;
mod waits;
