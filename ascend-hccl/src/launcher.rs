//! The variables that a launcher sets, and passing the root info on as torch_npu does.

use std::io;
use std::str::FromStr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use crate::error::require;
use crate::store::{self, Client};
use crate::{Device, Error, Result, RootInfo};

/// PyTorch's prefixes for the default process group and its NPU back end. After them, torch_npu
/// numbers its communicators (`ProcessGroupHCCL::broadcastMasterID`).
const PREFIX: &str = "/default_pg/0//npu//";

pub(crate) struct Launcher {
    pub(crate) rank: u32,
    pub(crate) size: u32,
    pub(crate) local_rank: u32,
    host: String,
    port: u16,
    /// `torchrun` has a store at the address already.
    has_store: bool,
    timeout: Duration,
}

fn optional<T: FromStr>(name: &str, valid: &str) -> Result<Option<T>> {
    let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let parsed = value.to_str().and_then(|text| text.trim().parse().ok());
    require!(
        parsed.is_some(),
        InvalidArgument,
        "{name} is {value:?}; it must be {valid}"
    );
    Ok(parsed)
}

fn required<T: FromStr>(name: &str, valid: &str) -> Result<T> {
    optional(name, valid)?.ok_or_else(|| {
        Error::InvalidArgument(format!(
            "{name} is not set; set RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT, or use a launcher such as torchrun"
        ))
    })
}

impl Launcher {
    pub(crate) fn from_env() -> Result<Self> {
        const NUMBER: &str = "a whole number";
        let (rank, size) = (required("RANK", NUMBER)?, required("WORLD_SIZE", NUMBER)?);
        require!(
            rank < size,
            InvalidArgument,
            "RANK is {rank}; it must be less than WORLD_SIZE, which is {size}"
        );
        let seconds: Option<u32> = optional("HCCL_CONNECT_TIMEOUT", "a number of seconds")?;
        let port: std::num::NonZeroU16 = required("MASTER_PORT", "a port from 1 to 65535")?;
        Ok(Self {
            rank,
            size,
            local_rank: optional("LOCAL_RANK", NUMBER)?.unwrap_or(rank),
            host: required("MASTER_ADDR", "a host name or an IP address")?,
            port: port.get(),
            has_store: std::env::var_os("TORCHELASTIC_USE_AGENT_STORE")
                .is_some_and(|it| it == "True"),
            timeout: Duration::from_secs(seconds.unwrap_or(120).into()),
        })
    }

    /// Gives the root info of this process's next communicator, which rank 0 makes.
    pub(crate) fn share_root_info(&self, device: &Device) -> Result<RootInfo> {
        static SHARED: AtomicU32 = AtomicU32::new(0);
        let key = format!("{PREFIX}{}", SHARED.load(Ordering::Relaxed));
        let own = (self.rank == 0)
            .then(|| RootInfo::new(device))
            .transpose()?;
        let failed = |what: &str, advice: &str, error: io::Error| {
            Error::Rendezvous(format!(
                "rank {} cannot {what} at MASTER_ADDR {:?} and MASTER_PORT {}: {error}. {advice}",
                self.rank, self.host, self.port
            ))
        };
        if self.rank == 0 && !self.has_store {
            store::serve(&self.host, self.port, self.size).map_err(|error| {
                let advice = "If another job has this port, choose another";
                failed("listen", advice, error)
            })?;
        }
        let exchange = || {
            let mut store = Client::connect(&self.host, self.port, Instant::now() + self.timeout)?;
            if let Some(info) = &own {
                // torch_npu reads this too, and warns if it is not its own version.
                store.set(&format!("{PREFIX}version_key"), b"ascend-hccl")?;
                store.set(&key, info.as_bytes())?;
            }
            store.get(&key)
        };
        let bytes = exchange().map_err(|error| {
            let advice =
                "Check that rank 0 is running; HCCL_CONNECT_TIMEOUT sets how long to wait for it";
            failed("get the root info", advice, error)
        })?;
        SHARED.fetch_add(1, Ordering::Relaxed);
        RootInfo::from_bytes(&bytes)
    }
}
