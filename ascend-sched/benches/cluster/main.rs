//! The extender on a real control plane, whose programs must be on PATH.
//!
//! `cargo bench -p ascend-sched --features kube --bench cluster [-- churn|speed|memory]`

mod churn;
mod memory;
#[path = "../../tests/e2e/rig/mod.rs"]
mod rig;
mod speed;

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
