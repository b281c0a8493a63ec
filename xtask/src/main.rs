//! The repository's own commands: `cargo xtask --help`.

mod codegen;
mod lint;
mod shell;
mod sim_lib;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run rustfmt, clippy and rustdoc with warnings denied.
    Lint,
    /// Write ascend-sys's declarations. Needs libclang, and pip unless --include is given.
    Codegen(codegen::Options),
    /// Compare ascend-sys's declarations with Huawei's headers. Needs libclang.
    Abi(codegen::abi::Options),
    /// Build the simulator as a shared library under CANN's names, in target/sim/lib64.
    SimLib {
        /// The version whose symbols it exports; 8.1 goes to target/sim-8.1.
        #[arg(long, default_value = "9")]
        cann: sim_lib::Version,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Lint => lint::run(),
        Task::Codegen(options) => codegen::run(options),
        Task::Abi(options) => codegen::abi::run(options),
        Task::SimLib { cann } => {
            sim_lib::build(cann).map(|home| println!("ASCEND_HOME_PATH={}", home.display()))
        }
    }
}
