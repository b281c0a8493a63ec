//! `ascend-sched place`.

use std::path::PathBuf;

use anyhow::Result;
use ascend_sched::cluster::ChipMap;
use ascend_sched::{Cluster, Job, Scheduler, Strategy};

use crate::terminal;

/// Show where a job would go on a cluster
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The cluster file, JSON or YAML
    cluster: PathBuf,
    /// The topology of the nodes to use, by name, accelerator-type or schedule_policy
    #[arg(long, value_name = "T")]
    topology: String,
    /// Chips per pod
    #[arg(long, value_name = "N")]
    chips: u32,
    /// How many pods
    #[arg(long, value_name = "P", default_value_t = 1)]
    pods: usize,
    /// Chips per block; each block stays inside one physical super-pod
    #[arg(long, value_name = "B")]
    sp_block: Option<u32>,
    /// Nodes of each super-pod to keep for repairs, unless the job needs them
    #[arg(long, value_name = "R", default_value_t = Scheduler::DEFAULT_RESERVE_NODES)]
    reserve_nodes: usize,
    /// packing, or upstream for the choices of Huawei's plugin
    #[arg(long, value_name = "S", default_value_t)]
    strategy: Strategy,
    /// Print JSON in place of the chip map
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let cluster: Cluster = serde_saphyr::from_str(&std::fs::read_to_string(&args.cluster)?)?;
    let mut job = Job::builder(&cluster.topology(&args.topology)?).pods(args.pods, args.chips);
    if let Some(chips) = args.sp_block {
        job = job.sp_block(chips);
    }
    let placement = Scheduler::new(args.strategy)
        .reserve_nodes(args.reserve_nodes)
        .place(&cluster, &job.build()?)?;
    if args.json {
        return terminal::print(serde_json::to_string(&placement)?);
    }
    terminal::print(ChipMap::new(&cluster).placement(&placement))
}
