//! Exact quantiles of every tensor in safetensors files, by `aclnnKthvalue`.

mod compute;
mod input;
mod output;
mod quantile;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use ascend_affinity::AffinityManager;
use ascend_examples::program;
use ascend_rt::{DType, Device};
use ascend_tdt::Transport;
use clap::Parser;

use compute::Job;
use input::Input;
use quantile::Quantile;

/// Finds exact quantiles of each tensor on an Ascend NPU, or on the simulator where there is none.
///
/// The quantile q of n elements is the k-th smallest, with k = ceil(q*n) and at least 1. NaN ranks
/// last. The index counts through the flattened tensor, and among ties is that of a stable sort.
#[derive(Parser)]
#[command(name = "quantiles", version)]
struct Options {
    /// Safetensors files [default: a small seeded set of tensors].
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The quantiles, as exact decimals from 0 to 1.
    #[arg(
        long,
        default_value = "0.5,0.999",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    q: Vec<String>,
    /// Rank absolute values. As in numpy, the least value of a signed integer type stays negative.
    #[arg(long)]
    abs: bool,
    /// Print one JSON object a line, for each tensor and quantile.
    #[arg(long)]
    json: bool,
    /// Use at most this many of the visible devices [default: all].
    #[arg(long, value_name = "N")]
    devices: Option<NonZeroUsize>,
    /// How tensors reach the device: `ring` (pinned buffers) or `tdt`.
    #[arg(long, default_value_t)]
    transport: Transport,
}

fn main() -> ExitCode {
    program::run("quantiles", || run(Options::parse()))
}

fn run(options: Options) -> Result<()> {
    let quantiles = options
        .q
        .iter()
        .map(|text| text.parse())
        .collect::<Result<Vec<Quantile>>>()?;
    let found = if options.files.is_empty() {
        eprintln!("quantiles: no file given, so this uses a small seeded set of tensors");
        input::seeded()
    } else {
        input::from_files(&options.files)?
    };

    let manager = AffinityManager::new()?;
    let first = Device::new(0)?;
    ensure!(
        options.transport.is_supported(&first),
        "the {} has no {} transport",
        first.soc_name(),
        options.transport
    );
    let mut inputs = Vec::new();
    for input in found {
        match sortable(&input, &first, &options)? {
            Ok(dtype) => inputs.push((input, dtype)),
            Err(reason) => eprintln!(
                "quantiles: skipping {}: {reason}",
                program::printable(input.name())
            ),
        }
    }

    let devices = options
        .devices
        .map_or(usize::MAX, NonZeroUsize::get)
        .min(manager.device_ids().len());
    let job = Job {
        inputs: inputs.into(),
        quantiles,
        abs: options.abs,
        transport: options.transport,
    };
    let begun = Instant::now();
    let answers = job.run(&manager, devices)?;
    let summary = output::summary(&job, &first, devices, begun.elapsed());
    if options.json {
        output::json(&job, &answers)?;
        eprintln!("{summary}");
    } else {
        output::table(&job, &answers, &summary)?;
    }
    Ok(())
}

/// The tensor's element type, or why it is skipped.
fn sortable(input: &Input, device: &Device, options: &Options) -> Result<Result<DType, String>> {
    let cannot = |verb: &str| {
        Ok(Err(format!(
            "the {} cannot {verb} {}",
            device.soc_name(),
            input.dtype_name()
        )))
    };
    match input.dtype() {
        _ if input.shape().contains(&0) => Ok(Err("it is empty".into())),
        None => cannot("sort"),
        Some(dtype) if !ascend_ops::supports(device, "kthvalue", dtype)? => cannot("sort"),
        Some(dtype) if options.abs && !ascend_ops::supports(device, "abs", dtype)? => {
            cannot("take the absolute value of")
        }
        Some(dtype) if !options.transport.carries(dtype) => Ok(Err(format!(
            "the {} transport cannot carry {dtype}",
            options.transport
        ))),
        Some(dtype) => Ok(Ok(dtype)),
    }
}
