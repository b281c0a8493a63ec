//! The repository's own commands: `cargo xtask --help`.

mod bench;
mod codegen;
mod compat;
mod e2e;
mod lint;
mod matrix;
mod package;
mod programs;
mod release;
mod shell;
mod sim_lib;
mod torch_npu;
mod wheel;
mod workspace;

use std::process::ExitCode;

use clap::Parser;
use shell::cargo;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check the dependency rules, then run rustfmt, clippy (also on each feature alone) and rustdoc.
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
        /// Also build and run a C++ program on it. Needs a C++ compiler and pip.
        #[arg(long)]
        check: bool,
    },
    /// Build the Python package, with `ascend-sim run`, in target/wheels.
    Wheel,
    /// Test the wheel under Huawei's torch_npu. Needs PyTorch 2.13 and transformers in ASCEND_PYTHON.
    TorchNpu(torch_npu::Options),
    /// Say which back end, libraries, versions and chips are here, and what to fix.
    Doctor,
    /// Run the conformance suite on each simulated chip and version of CANN.
    Matrix {
        /// Run it on each real device instead, with the ABI check and the probes, and write a report.
        #[arg(long)]
        hardware: bool,
        /// Only these simulated chips, such as 310P [default: all].
        #[arg(conflicts_with = "hardware", value_parser = matrix::families())]
        chips: Vec<String>,
    },
    /// Check that today's crates keep the last release's API, and pass its tests and examples.
    ///
    /// Needs git's history, and cargo-semver-checks for the part `api`.
    Compat {
        /// The parts to check [default: all].
        parts: Vec<compat::Part>,
    },
    /// Check the locks and atomics of ascend-rt with loom.
    ModelCheck,
    /// Compare every operator with PyTorch. Needs it in ASCEND_PYTHON (default python3).
    Pytorch,
    /// Compare the example programs with numpy and transformers on real models, which it downloads.
    Models,
    /// Test the Kubernetes extender. Needs etcd and the Kubernetes servers on PATH.
    E2e {
        /// Parts of the names of the tests to run. The default is all.
        names: Vec<String>,
    },
    /// Run benchmarks, and write their figures to docs/performance.md.
    Bench {
        /// The benchmarks to run [default: all].
        names: Vec<String>,
    },
    /// Package each crate and the wheel, and use them outside the checkout.
    Package,
    /// Publish to crates.io, in dependency order, and build and check the wheel.
    Publish {
        /// Only this crate, and those of ours that it needs.
        #[arg(value_name = "CRATE")]
        only: Option<String>,
        /// Do all but the upload.
        #[arg(long)]
        dry_run: bool,
    },
}

fn run(task: Task) -> anyhow::Result<()> {
    let plain = |arguments| shell::run(&mut cargo(arguments));
    match task {
        Task::Lint => lint::run(),
        Task::Codegen(options) => codegen::run(options),
        Task::Abi(options) => codegen::abi::run(options),
        Task::SimLib { cann, check } => {
            let home = sim_lib::build(cann)?;
            println!("ASCEND_HOME_PATH={}", home.display());
            if check { sim_lib::check(&home) } else { Ok(()) }
        }
        Task::Wheel => {
            wheel::build(sim_lib::Profile::Release).map(|path| println!("{}", path.display()))
        }
        Task::TorchNpu(options) => torch_npu::run(options),
        Task::Doctor => plain("run --quiet --package ascend-rt --features sim --example doctor"),
        Task::Matrix { hardware: true, .. } => matrix::hardware(),
        Task::Matrix { chips, .. } => matrix::simulated(&chips),
        Task::Compat { parts } => compat::run(&parts),
        Task::ModelCheck => plain("test --package model-check --features loom"),
        Task::Pytorch => plain("test --workspace --test pytorch -- --ignored --nocapture"),
        Task::Models => plain(
            "test --release --package ascend-examples --features models --test numpy --test transformers -- --ignored --nocapture",
        ),
        Task::E2e { names } => e2e::run(&names),
        Task::Bench { names } => bench::run(&names),
        Task::Package => package::package(),
        Task::Publish { only, dry_run } => package::publish(only.as_deref(), dry_run),
    }
}

fn main() -> ExitCode {
    run(Task::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
