//! The subcommands that work on a live cluster: the kube-scheduler extender, and `status`.
//!
//! [`state`] makes every decision and does no I/O. The other modules carry facts to it and its
//! decisions out. This is part of the command, not of the library.

mod api;
mod bind;
mod effects;
mod http;
mod lease;
mod metrics;
mod objects;
mod plugin;
mod protocol;
mod resources;
mod selector;
mod serve;
mod session;
mod state;
mod status;
mod watch;

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use ascend_sched::Cluster;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Serve(serve::Args),
    Status(status::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        // Two threads, so that the Lease is renewed while a large gang is planned. More would
        // only queue for the state.
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(2).enable_all().build()?;
        match self {
            Self::Serve(args) => runtime.block_on(serve::run(args)),
            Self::Status(args) => runtime.block_on(status::run(args)),
        }
    }
}

/// Which nodes are ours, and what they may be.
#[derive(clap::Args)]
struct Nodes {
    /// The label selector of the nodes to manage
    #[arg(
        long,
        value_name = "LABELS",
        default_value = "accelerator=huawei-Ascend910"
    )]
    node_selector: String,
    /// A cluster file whose `topologies` may be named in accelerator-type labels
    #[arg(long, value_name = "FILE")]
    topologies: Option<PathBuf>,
}

impl Nodes {
    fn topologies(&self) -> Result<Cluster> {
        let Some(path) = &self.topologies else {
            return Ok(Cluster::new());
        };
        let read = || anyhow::Ok(serde_saphyr::from_str(&std::fs::read_to_string(path)?)?);
        read().with_context(|| format!("--topologies {}", path.display()))
    }
}
