//! `ascend-sched replay`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ascend_sched::replay::{Report, replay};
use ascend_sched::{ChipSet, Cluster, Node, Scheduler, Strategy};
use clap::value_parser;
use serde::Serialize;

use super::{files, plot, trace};
use crate::terminal;

const MAX_NODES: i64 = 1_000_000;
const MAX_SKIPPED_SIZES_SHOWN: usize = 8;

/// Replay a job trace on a cluster of a given size, and report waits and utilization
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// A CSV file with the columns submission_time and duration, in seconds, and num_gpu
    trace: PathBuf,
    /// The topology of the nodes, by name, accelerator-type or schedule_policy
    #[arg(long, value_name = "T")]
    topology: String,
    /// How many nodes
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_NODES))]
    nodes: u32,
    /// Kill chip 0 of nodes 0, D, 2D and so on; 0 kills none
    #[arg(long, value_name = "D", default_value_t = 0)]
    degrade_every: u32,
    /// packing, or upstream for the choices of Huawei's plugin
    #[arg(long, value_name = "S", default_value_t)]
    strategy: Strategy,
    /// A cluster file whose `topologies` define T; its nodes are not used
    #[arg(long, value_name = "FILE")]
    topologies: Option<PathBuf>,
    /// Draw use and queue over time
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary {
    jobs: usize,
    skipped: usize,
    mean_wait_s: f64,
    chip_weighted_wait_s: f64,
    utilization: f64,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let known = args
        .topologies
        .as_deref()
        .map(files::read_cluster)
        .transpose()?;
    let topology = known.unwrap_or_default().topology(&args.topology)?;
    // Only numbers are read, so the encoding of names in other columns does not matter.
    let jobs = trace::parse(&String::from_utf8_lossy(&files::read(&args.trace)?))
        .with_context(|| args.trace.display().to_string())?;

    let mut cluster = Cluster::new();
    for index in 0..args.nodes {
        let mut node = Node::new(index.to_string(), &topology);
        if index.checked_rem(args.degrade_every) == Some(0) {
            node.set_unhealthy(ChipSet::from_ids([0])?)?;
        }
        cluster.add(node)?;
    }
    let report = replay(&Scheduler::new(args.strategy), &cluster, &topology, &jobs)?;

    if let Some(path) = &args.plot {
        let name = args.trace.file_name().unwrap_or_default().to_string_lossy();
        let degraded = cluster
            .nodes()
            .iter()
            .filter(|node| !node.unhealthy().is_empty())
            .count();
        let setup = format!(
            "{} \u{d7} {topology}, {degraded} degraded, strategy {}",
            args.nodes, args.strategy
        );
        let inputs = args.topologies.iter().chain([&args.trace]);
        files::write(path, &plot::svg(&name, &setup, &report), inputs)?;
    }
    let summary = Summary {
        jobs: report.jobs,
        skipped: report.skipped.values().sum(),
        mean_wait_s: report.mean_wait_s,
        chip_weighted_wait_s: report.chip_weighted_wait_s,
        utilization: report.utilization,
    };
    terminal::print(if args.json {
        serde_json::to_string(&summary)?
    } else {
        table(&summary, &report)
    })
}

fn table(summary: &Summary, report: &Report) -> String {
    let mut skipped = summary.skipped.to_string();
    if summary.skipped > 0 {
        let sizes: Vec<_> = report
            .skipped
            .keys()
            .take(MAX_SKIPPED_SIZES_SHOWN)
            .map(u32::to_string)
            .collect();
        let more = if sizes.len() < report.skipped.len() {
            ", ..."
        } else {
            ""
        };
        skipped += &format!(
            " (no job of {}{more} chips can ever run here)",
            sizes.join(", ")
        );
    }
    let rows = [
        ("jobs", summary.jobs.to_string()),
        ("skipped", skipped),
        ("mean wait", format!("{:.1} s", summary.mean_wait_s)),
        (
            "chip-weighted wait",
            format!("{:.1} s", summary.chip_weighted_wait_s),
        ),
        (
            "utilization",
            format!(
                "{:.1}% of {} healthy chips",
                100.0 * summary.utilization,
                report.capacity
            ),
        ),
    ];
    rows.map(|(name, value)| format!("{name:20}{value}"))
        .join("\n")
}
