//! `ascend-sched replay`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ascend_sched::job::Level;
use ascend_sched::replay::{Report, replay_with};
use ascend_sched::{ChipSet, Cluster, Node, Scheduler, Strategy, Topology};
use clap::value_parser;
use serde::Serialize;

use super::{files, plot, trace};
use crate::{levels, terminal};

const MAX_NODES: i64 = 1_000_000;
const MAX_SKIPPED_SIZES_SHOWN: usize = 8;

/// Replay a job trace on a cluster of a given size, and report waits and utilization
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Args {
    /// A table of jobs: from sacct --parsable2, AcmeTrace or Alibaba, or CSV with the columns submission_time, duration and num_gpu
    trace: PathBuf,
    /// Read submit, start, end, duration or chips from the column of this name
    #[arg(long, value_name = "FIELD=NAME")]
    column: Vec<trace::Mapping>,
    /// The topology of the nodes, by name, accelerator-type or schedule_policy
    #[arg(long, value_name = "T")]
    topology: String,
    /// How many nodes
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_NODES))]
    nodes: u32,
    /// How many chips each node has, if fewer than the topology has room for
    #[arg(long, value_name = "C", value_parser = value_parser!(u32).range(1..=64))]
    node_chips: Option<u32>,
    /// Give each run of NODES consecutive nodes its own value of this label
    #[arg(long, value_name = "LABEL=NODES", value_parser = domain)]
    domain: Vec<(String, u32)>,
    #[command(flatten)]
    levels: levels::Levels,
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

fn domain(text: &str) -> Result<(String, u32), &'static str> {
    let parts = text.split_once('=').and_then(|(label, nodes)| {
        Some((
            label.trim().into(),
            nodes.trim().parse().ok().filter(|&nodes| nodes > 0)?,
        ))
    });
    parts.ok_or("give LABEL=NODES, where NODES is a whole number of 1 or more")
}

#[derive(Serialize)]
struct Summary {
    jobs: usize,
    skipped: usize,
    /// Those of the skipped jobs that no cluster could run, by reason.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    unusable: BTreeMap<&'static str, usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    job_steps: Option<usize>,
    mean_wait_s: f64,
    chip_weighted_wait_s: f64,
    utilization: f64,
}

fn cluster(args: &Args, topology: &Topology, levels: &[Level]) -> Result<Cluster> {
    for label in levels.iter().map(Level::label) {
        ensure!(
            args.domain.iter().any(|(own, _)| own == label),
            "no node has the label {label}; add --domain {label}=NODES"
        );
    }
    let chips = ChipSet::from_ids(0..args.node_chips.unwrap_or(topology.chips()))?;
    let mut cluster = Cluster::new();
    for index in 0..args.nodes {
        let mut node = Node::with_chips(index.to_string(), topology, chips)?;
        if index.checked_rem(args.degrade_every) == Some(0) {
            node.set_unhealthy(ChipSet::from_ids([0])?)?;
        }
        let value = |(label, nodes): &(String, u32)| (label.clone(), (index / nodes).to_string());
        node.set_labels(BTreeMap::from_iter(args.domain.iter().map(value)));
        cluster.add(node)?;
    }
    Ok(cluster)
}

pub(super) fn run(args: &Args) -> Result<()> {
    let known = args
        .topologies
        .as_deref()
        .map(files::read_cluster)
        .transpose()?;
    let (known, chips) = (known.unwrap_or_default(), args.node_chips.unwrap_or(0));
    let topology = known.topology_of_node(&args.topology, None, chips)?;
    // Only numbers are read, so the encoding of names in other columns does not matter.
    let bytes = files::read(&args.trace)?;
    let trace = trace::parse(&String::from_utf8_lossy(&bytes), &args.column)
        .with_context(|| args.trace.display().to_string())?;

    let (scheduler, levels) = (Scheduler::new(args.strategy), args.levels.all());
    let cluster = cluster(args, &topology, &levels)?;
    let report = replay_with(&scheduler, &cluster, &topology, &trace.jobs, &levels)?;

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
    let unusable: usize = trace.skipped.values().sum();
    let summary = Summary {
        jobs: report.jobs + unusable,
        skipped: report.skipped.values().sum::<usize>() + unusable,
        unusable: trace.skipped,
        job_steps: (trace.steps > 0).then_some(trace.steps),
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

/// Describes how many jobs were skipped, and why.
fn skipped(summary: &Summary, report: &Report) -> String {
    let unusable = summary.unusable.iter();
    let mut reasons: Vec<_> = unusable
        .map(|(reason, count)| format!("{count} ({reason})"))
        .collect();
    if !report.skipped.is_empty() {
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
        reasons.push(format!(
            "{} (no job of {}{more} chips can ever run here)",
            report.skipped.values().sum::<usize>(),
            sizes.join(", ")
        ));
    }
    if reasons.len() != 1 {
        reasons.insert(0, summary.skipped.to_string());
    }
    reasons.join(&format!("\n{:22}", ""))
}

fn table(summary: &Summary, report: &Report) -> String {
    let steps = summary
        .job_steps
        .map(|steps| format!(" (and {steps} job steps, which are not jobs)"));
    let rows = [
        (
            "jobs",
            format!("{}{}", summary.jobs, steps.unwrap_or_default()),
        ),
        ("skipped", skipped(summary, report)),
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
