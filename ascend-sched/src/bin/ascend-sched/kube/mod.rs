//! The subcommands that work on a live cluster: the kube-scheduler extender, and `status`.
//!
//! [`state`] makes every decision and does no I/O. The other modules feed it with objects and requests,
//! and carry out its decisions. This module is part of the command, not of the library.

mod api;
mod bind;
mod caller;
mod effects;
mod http;
mod lease;
mod metrics;
mod naming;
mod noded;
mod objects;
mod plugin;
mod protocol;
mod resources;
mod selector;
mod serve;
mod session;
mod state;
mod status;
mod vnpu;
mod watch;

use std::path::PathBuf;

use anyhow::Result;
use ascend_sched::Cluster;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Serve(Box<serve::Args>),
    Status(status::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        // Use one thread: more threads would only wait for the state's lock, and spend time waking each
        // other.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        match self {
            Self::Serve(args) => runtime.block_on(serve::run(*args)),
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
        default_value = "accelerator in (huawei-Ascend910,huawei-Ascend310P,huawei-npu)"
    )]
    node_selector: String,
    /// A cluster file whose `topologies` may be named in accelerator-type labels
    #[arg(long, value_name = "FILE")]
    topologies: Option<PathBuf>,
    /// A renamed NPU resource. Those that start with huawei.com/ascend or huawei.com/npu are known
    #[arg(long = "resource", value_name = "NAME")]
    renamed: Vec<String>,
}

impl Nodes {
    fn topologies(&self) -> Result<Cluster> {
        let known = self
            .topologies
            .as_deref()
            .map(crate::offline::files::read_cluster);
        Ok(known.transpose()?.unwrap_or_default())
    }
}
