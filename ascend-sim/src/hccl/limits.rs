//! What each chip's HCCL accepts, and its variables. The pages are those of Huawei's hccl repository:
//! `docs/zh/api_ref/comm_op_interface/` for the calls, and `docs/zh/user_guide/` for the rest.

use std::time::Duration;

use ascend_sys::hccl::*;

use super::plan::Kind;
use crate::config::{Family, config, variable};
use crate::entry::Outcome;

pub(super) const PARA: i32 = HCCL_E_PARA as i32;
pub(super) const NOT_SUPPORT: i32 = HCCL_E_NOT_SUPPORT as i32;
pub(super) const TIMEOUT: i32 = HCCL_E_TIMEOUT as i32;

/// `CheckCount`, in `src/ops/op_common/`.
const MAX_COUNT: u64 = 0x7_FFFF_FFFF;

/// The name and the size of each `HcclDataType` that a simulated chip has.
const DTYPES: [(&str, usize); 12] = [
    ("i8", 1),
    ("i16", 2),
    ("i32", 4),
    ("f16", 2),
    ("f32", 4),
    ("i64", 8),
    ("u64", 8),
    ("u8", 1),
    ("u16", 2),
    ("u32", 4),
    ("f64", 8),
    ("bf16", 2),
];
const REDUCTIONS: [&str; 4] = ["sum", "product", "max", "min"];

/// The name and the size of a dtype that this chip can move.
pub(super) fn dtype(dtype: HcclDataType) -> Outcome<(&'static str, usize)> {
    let Some(&(name, size)) = DTYPES.get(dtype as usize) else {
        return Err(failure!(NOT_SUPPORT, "this chip has no data type {dtype}"));
    };
    require!(
        name != "bf16" || matches!(config()?.family, Family::A2 | Family::A3),
        NOT_SUPPORT,
        "this chip has no bf16"
    );
    Ok((name, size))
}

/// The name of a reduction that this chip has for the dtype.
pub(super) fn reduction(op: HcclReduceOp, of: HcclDataType) -> Outcome<&'static str> {
    let Some(&name) = REDUCTIONS.get(op as usize) else {
        return Err(failure!(NOT_SUPPORT, "there is no reduction {op}"));
    };
    let (dtype, _) = dtype(of)?;
    let is_supported = match (config()?.family, dtype) {
        (_, "i8" | "i32" | "f16" | "f32") => true,
        (Family::A2 | Family::A3, "i16" | "bf16") => op != HCCL_REDUCE_PROD,
        (Family::Ascend310P, "i16") => op == HCCL_REDUCE_SUM,
        (Family::A2 | Family::A3 | Family::Ascend910, "i64") => true,
        (_, "u64" | "f64") => config()?.soc.to_bytes().starts_with(b"Ascend950"),
        _ => false,
    };
    require!(
        is_supported,
        NOT_SUPPORT,
        "this chip has no {name} of {dtype}"
    );
    Ok(name)
}

pub(super) fn check_count(count: u64) -> Outcome {
    require!(count <= MAX_COUNT, PARA, "the count {count} is too large");
    Ok(())
}

pub(super) fn check_call(kind: Kind, ranks: u32) -> Outcome {
    use Kind::*;
    let most = match (config()?.family, kind) {
        (Family::Ascend910, AllGatherV | ReduceScatterV) => 0,
        (Family::Ascend310P, AllReduce | AllGather | ReduceScatter) => u32::MAX,
        (Family::Ascend310P, AllToAll | AllToAllV | AllGatherV | ReduceScatterV) => 4,
        (Family::Ascend310P, _) => 0,
        _ => u32::MAX,
    };
    require!(most > 0, NOT_SUPPORT, "this chip does not have this call");
    require!(
        ranks <= most,
        NOT_SUPPORT,
        "this chip has this call for {most} ranks at most, not {ranks}"
    );
    Ok(())
}

pub(super) fn check_chip() -> Outcome {
    require!(
        config()?.family != Family::Ascend310B,
        NOT_SUPPORT,
        "a 310B has no HCCL"
    );
    Ok(())
}

/// The rules of `constraints.md`, for the chips of each server.
pub(super) fn check_servers(servers: &[Vec<u32>]) -> Outcome {
    let family = config()?.family;
    for chips in servers {
        let is_in_one_half = chips.iter().all(|chip| chip / 4 == chips[0] / 4);
        require!(
            family != Family::Ascend910
                || chips.len() == 8
                || (matches!(chips.len(), 1 | 2 | 4) && (is_in_one_half || servers.len() > 1)),
            PARA,
            "a server of 910s takes 1, 2, 4 or 8 ranks, and 2 or 4 must lie within chips 0-3 or 4-7; these are chips {chips:?}"
        );
        require!(
            family != Family::Ascend310P || (servers.len() == 1 && chips.len() <= 32),
            PARA,
            "310Ps form a communicator within one server, of 32 ranks at most"
        );
    }
    Ok(())
}

/// What the variables of `hccl_env/` say when a communicator is made.
#[derive(Debug, Clone, Copy)]
pub(super) struct Settings {
    pub(super) connect_timeout: Duration,
    pub(super) exec_timeout: Option<Duration>,
    pub(super) buffer_megabytes: u32,
}

impl Settings {
    pub(super) fn read() -> Outcome<Self> {
        let number = |name, least: f64, most: f64| {
            let parse = |text: &str| {
                text.parse::<f64>()
                    .ok()
                    .filter(|it| (least..=most).contains(it))
            };
            variable(name, &format!("from {least} to {most}"), parse)
                .map_err(|problem| failure!(PARA, "EI0001: {problem}"))
        };
        let connect = number("HCCL_CONNECT_TIMEOUT", 120., 7200.)?.unwrap_or(120.) + 20.;
        let connect = number("ASCEND_SIM_CONNECT_TIMEOUT", 0., 7200.)?.unwrap_or(connect);
        let exec = match config()?.family {
            Family::A2 | Family::A3 => number("HCCL_EXEC_TIMEOUT", 0., i32::MAX.into())?,
            _ => number("HCCL_EXEC_TIMEOUT", 1., 17340.)?
                .map(|seconds| (seconds / 68.).floor().max(1.) * 68.),
        };
        let exec = exec.unwrap_or(1836.);
        Ok(Self {
            connect_timeout: Duration::from_secs_f64(connect),
            exec_timeout: (exec > 0.).then(|| Duration::from_secs_f64(exec)),
            buffer_megabytes: number("HCCL_BUFFSIZE", 1., u32::MAX.into())?.unwrap_or(200.) as u32,
        })
    }
}
