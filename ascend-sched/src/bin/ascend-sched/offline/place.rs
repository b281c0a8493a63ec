//! `ascend-sched place`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ascend_sched::cluster::ChipMap;
use ascend_sched::rank_table::RankTable;
use ascend_sched::{Cluster, Error, Job, Placement, Scheduler, Strategy, Topology};

use super::files;
use crate::{levels, terminal};

/// The map of a larger cluster shows only the nodes that the job uses.
const MAX_NODES_SHOWN: usize = 64;

/// Show where a job would go on a cluster
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
#[command(
    after_help = "Exit status: 0 if the job fits, 1 if it does not, 2 if the input is invalid."
)]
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
    /// Chips per block that stays inside one rack of an Atlas 950
    #[arg(long, value_name = "B")]
    ra_block: Option<u32>,
    #[command(flatten)]
    levels: levels::Levels,
    /// Nodes of each super-pod to keep for repairs, unless the job needs them
    #[arg(long, value_name = "R", default_value_t = Scheduler::DEFAULT_RESERVE_NODES)]
    reserve_nodes: usize,
    /// packing, or upstream for the choices of Huawei's plugin
    #[arg(long, value_name = "S", default_value_t)]
    strategy: Strategy,
    /// Use only nodes with this chip model, such as 910B3
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// Write the HCCL rank table here; the nodes need `ip` and `devices`
    #[arg(long, value_name = "FILE")]
    rank_table: Option<PathBuf>,
    /// Print JSON in place of the chip map
    #[arg(long)]
    json: bool,
}

fn place(args: &Args, cluster: &Cluster, topology: &Topology) -> Result<(Job, Placement), Error> {
    let mut job = Job::builder(topology).pods(args.pods, args.chips);
    job = args
        .levels
        .all()
        .into_iter()
        .fold(job, |job, level| job.level(level));
    if let Some(chips) = args.sp_block {
        job = job.sp_block(chips);
    }
    if let Some(chips) = args.ra_block {
        job = job.ra_block(chips);
    }
    if let Some(model) = &args.model {
        job = job.model(model);
    }
    let job = job.build()?;
    let scheduler = Scheduler::new(args.strategy).reserve_nodes(args.reserve_nodes);
    let placement = scheduler.place(cluster, &job)?;
    Ok((job, placement))
}

pub(super) fn run(args: &Args) -> Result<()> {
    let cluster = files::read_cluster(&args.cluster)?;
    // One name may mean two topologies. The job is invalid only if it is invalid for both.
    let topologies = cluster.topologies_of_job(&args.topology)?;
    let outcomes = topologies
        .iter()
        .map(|topology| place(args, &cluster, topology));
    let best = outcomes.min_by_key(|outcome| match outcome {
        Ok(_) => 0,
        Err(Error::NoFit(_)) => 1,
        Err(_) => 2,
    });
    let (job, placement) = best.context("the name stands for no topology")??;

    if job.topology().has_super_pods() && args.pods > 1 && job.levels().is_empty() {
        eprintln!("note: without --sp-block, the pods may be in different super-pods");
    }
    if let Some(path) = &args.rank_table {
        let table = RankTable::new(&cluster, &job, &placement)?;
        files::write(path, &(table.to_json() + "\n"), [&args.cluster])?;
    }
    if args.json {
        return terminal::print(serde_json::to_string(&placement)?);
    }
    let is_large = cluster.nodes().len() > MAX_NODES_SHOWN;
    terminal::print(
        ChipMap::new(&cluster)
            .placement(&placement)
            .only_placed(is_large),
    )
}
