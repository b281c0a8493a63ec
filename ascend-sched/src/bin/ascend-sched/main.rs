//! The `ascend-sched` command.

#[cfg(feature = "kube")]
mod kube;
mod levels;
mod offline;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Topology-aware placement of jobs on Huawei Ascend clusters.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Offline(offline::Command),
    #[cfg(feature = "kube")]
    #[command(flatten)]
    Kube(kube::Command),
}

fn main() -> ExitCode {
    terminal::exit_code(match Cli::parse().command {
        Command::Offline(command) => command.run(),
        #[cfg(feature = "kube")]
        Command::Kube(command) => command.run(),
    })
}
