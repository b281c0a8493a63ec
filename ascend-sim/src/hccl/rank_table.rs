//! The rank table, as `docs/zh/user_guide/cluster_info_config/` in Huawei's hccl repository has it.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::io::Read;
use std::net::IpAddr;
use std::path::Path;

use ascend_sys::hccl::*;
use tinyjson::JsonValue;

use super::limits::PARA;
use crate::acl::init_file::{member, parse};
use crate::entry::Outcome;

const MAX_BYTES: u64 = 64 << 20;

pub(super) struct RankTable {
    /// The same for every process that reads these contents.
    pub(super) name: u64,
    /// The server and the physical chip of each rank.
    pub(super) ranks: Vec<(String, u32)>,
}

impl RankTable {
    pub(super) fn read(path: &Path) -> Outcome<Self> {
        let mut text = Vec::new();
        require!(path.is_file(), PARA, "EI0004: {path:?} is not a file");
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut text))
            .map_err(|error| {
                let code = HCCL_E_OPEN_FILE_FAILURE as i32;
                failure!(code, "EI0004: cannot read {path:?}: {error}")
            })?;
        let ranks = match text.len() as u64 > MAX_BYTES {
            true => Err(format!("it has over {MAX_BYTES} bytes")),
            false => parse(&text).and_then(|json| ranks(&json)),
        };
        let ranks = ranks
            .map_err(|problem| failure!(PARA, "EI0004: {path:?} is not a rank table: {problem}"))?;
        // On hardware, two jobs with one table need different ports.
        let port = std::env::var_os("HCCL_IF_BASE_PORT");
        let name = rustc_hash::FxBuildHasher.hash_one((&ranks, port));
        Ok(Self { name, ranks })
    }
}

fn text<'a>(object: &'a JsonValue, name: &str) -> Result<&'a str, String> {
    let text = member(object, name).and_then(JsonValue::get::<String>);
    (text.map(String::as_str).filter(|text| !text.is_empty()))
        .ok_or_else(|| format!("{name} is missing, empty, or not a string"))
}

fn parsed<T: std::str::FromStr>(object: &JsonValue, name: &str) -> Result<T, String> {
    let text = text(object, name)?;
    text.parse().map_err(|_| format!("{name} is {text:?}"))
}

fn list<'a>(object: &'a JsonValue, name: &str) -> Result<&'a Vec<JsonValue>, String> {
    let list = member(object, name).and_then(JsonValue::get::<Vec<_>>);
    list.filter(|list| !list.is_empty())
        .ok_or_else(|| format!("{name} is missing, empty, or not a list"))
}

fn ranks(table: &JsonValue) -> Result<Vec<(String, u32)>, String> {
    let ensure = |holds: bool, problem: &str| holds.then_some(()).ok_or_else(|| problem.to_owned());
    ensure(
        text(table, "status")? == "completed",
        "its status is not \"completed\"",
    )?;
    ensure(
        matches!(text(table, "version")?, "1.0" | "1.2"),
        "its version is neither 1.0 nor 1.2",
    )?;
    let (servers, mut ranks) = (list(table, "server_list")?, BTreeMap::new());
    ensure(
        member(table, "server_count").is_none()
            || parsed(table, "server_count") == Ok(servers.len()),
        "server_count is not the length of server_list",
    )?;
    for server in servers {
        for device in list(server, "device")? {
            if servers.len() > 1 && member(device, "super_device_id").is_none() {
                parsed::<IpAddr>(device, "device_ip")?;
            }
            let place = (
                text(server, "server_id")?.to_owned(),
                parsed(device, "device_id")?,
            );
            let earlier = ranks.insert(parsed::<usize>(device, "rank_id")?, place);
            ensure(earlier.is_none(), "a rank_id appears twice")?;
        }
    }
    ensure(
        ranks.keys().copied().eq(0..ranks.len()),
        "the rank_ids do not count from 0 with no gap",
    )?;
    Ok(ranks.into_values().collect())
}
