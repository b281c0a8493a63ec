//! The repository's own commands: `cargo xtask --help`.

mod lint;
mod shell;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run rustfmt, clippy and rustdoc with warnings denied.
    Lint,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Lint => lint::run(),
    }
}
