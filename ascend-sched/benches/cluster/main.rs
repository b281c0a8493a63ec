//! The extender behind a real etcd, API server and kube-scheduler, on loopback and with no kubelet.
//!
//! - Speed: 1,000 waiting pods, timed from the first bind to the last. Three runs with the extender
//!   alternate with three whose configuration lacks only the `extenders` entry, and with three of
//!   the last release if `ASCEND_SCHED_RELEASED` names an optimised build of its command.
//! - Churn: most pods are in gangs, on four topologies with faulty chips and a lagging free list.
//!   The extender gets `kill -9`, where it can be while a gang is half-bound. Chips fail under jobs
//!   that ask for eviction. Drained pods are replaced after 35 s, with a gang timeout of 30 s. A
//!   tenant edits its pods' annotations, past the admission policy. A watch checks every bind.
//! - Memory: peak resident memory, after placing a gang of 128 and as many lone pods.

mod churn;
mod jobs;
mod memory;
mod mishaps;
#[path = "../../tests/e2e/rig/mod.rs"]
mod rig;
mod speed;
mod workload;

/// Runs the parts that the command line names, or all.
fn main() {
    let args: Vec<_> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, without the flag.
    if !args.iter().any(|arg| arg == "--bench") {
        return;
    }
    let filters: Vec<_> = args.iter().filter(|arg| !arg.starts_with('-')).collect();
    let parts: [(_, fn() -> _); 3] = [
        ("speed", speed::run),
        ("churn", churn::run),
        ("memory", memory::run),
    ];
    let chosen = parts
        .iter()
        .filter(|(name, _)| filters.is_empty() || filters.iter().any(|f| f == name));
    let figures: Vec<_> = chosen.flat_map(|(_, run)| run()).collect();
    figures
        .iter()
        .for_each(|figure| println!("figure: {figure}"));
}
