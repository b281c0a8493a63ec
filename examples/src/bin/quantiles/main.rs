//! Exact quantiles of the tensors in safetensors files.

mod compute;
mod counts;
mod each;
mod global;
mod input;
mod output;
mod parts;
mod quantile;

use std::io::{BufWriter, Write, stdout};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use ascend_affinity::AffinityManager;
use ascend_examples::program;
use ascend_rt::{DType, Device};
use ascend_tdt::Transport;
use clap::Parser;
use wildmatch::WildMatch;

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
    /// Safetensors files, shard indexes or models' folders [default: a small seeded set of tensors].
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
    /// Rank the elements of all the chosen float tensors as one.
    #[arg(long, conflicts_with_all = ["dim", "output"])]
    global: bool,
    /// Rank along this dimension of each tensor; -1 is the last.
    #[arg(
        long,
        value_name = "D",
        requires = "output",
        allow_hyphen_values = true
    )]
    dim: Option<isize>,
    /// The safetensors file that gets the values along --dim.
    #[arg(long, value_name = "FILE", requires = "dim", conflicts_with = "json")]
    output: Option<PathBuf>,
    /// Take only the tensors whose whole name matches, with * and ? as wildcards. Repeat it for several.
    #[arg(long, value_name = "PATTERN")]
    only: Vec<String>,
    /// Leave out the tensors whose whole name matches.
    #[arg(long, value_name = "PATTERN")]
    except: Vec<String>,
    /// Print one JSON object a line, for each tensor and quantile, or with --global for each quantile.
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
    let found = options.choose(found)?;
    options.check_output(&found)?;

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

    let is_choosy = options.global || options.dim.is_some() || options.has_patterns();
    ensure!(
        !(is_choosy && inputs.is_empty()),
        "no tensor is left, since all were skipped"
    );

    let devices = options.devices.map_or(usize::MAX, NonZeroUsize::get);
    let job = Job {
        inputs: inputs.into(),
        quantiles: quantiles.into(),
        abs: options.abs,
        can_count: counts::is_supported(&first),
        transport: options.transport,
        devices: devices.min(manager.device_ids().len()),
        manager,
    };
    let begun = Instant::now();
    let mut out = BufWriter::new(stdout().lock());
    match (options.dim.zip(options.output.as_ref()), options.global) {
        (Some((dim, path)), _) => each::save_along(&job, dim, path)?,
        (None, true) => output::global(&mut out, &job, global::thresholds(&job)?, options.json)?,
        (None, false) if options.json => output::json(&mut out, &job, &each::answers(&job)?)?,
        (None, false) => output::table(&mut out, &job, &each::answers(&job)?)?,
    }
    let summary = output::summary(&job, &first, begun.elapsed());
    if options.json || options.output.is_some() {
        eprintln!("{summary}");
    } else {
        writeln!(out, "\n{summary}")?;
    }
    Ok(out.flush()?)
}

impl Options {
    fn has_patterns(&self) -> bool {
        self.only.len() + self.except.len() > 0
    }

    fn choose(&self, mut inputs: Vec<Input>) -> Result<Vec<Input>> {
        let count = inputs.len();
        let example = inputs.first().map(|input| input.name().to_owned());
        let matches = |patterns: &[String], input: &Input| {
            (patterns.iter()).any(|pattern| WildMatch::new(pattern).matches(input.name()))
        };
        for pattern in self.only.iter().chain(&self.except) {
            let pattern = std::slice::from_ref(pattern);
            if !inputs.iter().any(|input| matches(pattern, input)) {
                eprintln!("quantiles: no tensor matches {:?}", pattern[0]);
            }
        }
        inputs.retain(|input| {
            (self.only.is_empty() || matches(&self.only, input)) && !matches(&self.except, input)
        });
        ensure!(
            !(inputs.is_empty() && self.has_patterns()),
            "--only and --except leave none of the {count} tensors; a pattern must match a whole name, such as {:?}, and * stands for any text",
            example.unwrap_or_default()
        );
        Ok(inputs)
    }

    /// Refuses, before any work, an output that cannot be written or would replace an input.
    fn check_output(&self, inputs: &[Input]) -> Result<()> {
        let Some(output) = &self.output else {
            return Ok(());
        };
        let folder = output.parent().filter(|it| !it.as_os_str().is_empty());
        ensure!(
            folder.is_none_or(Path::is_dir) && !output.is_dir(),
            "--output {output:?} is a folder, or is in a folder that does not exist"
        );
        let target = output.canonicalize().ok();
        let is_target = |file: &Path| target.is_some() && file.canonicalize().ok() == target;
        let files = self.files.iter().map(PathBuf::as_path);
        ensure!(
            !(files.chain(inputs.iter().filter_map(Input::file))).any(is_target),
            "--output {output:?} is one of the inputs"
        );
        Ok(())
    }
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
    let carried = || {
        let dtype = input.dtype().filter(|it| options.transport.carries(*it));
        let (transport, name) = (options.transport, input.dtype_name());
        Ok(dtype.ok_or_else(|| format!("the {transport} transport cannot carry {name}")))
    };
    let rank = input.shape().len() as isize;
    let counts = counts::is_supported(device);
    match input.dtype() {
        _ if input.shape().contains(&0) => Ok(Err("it is empty".into())),
        _ if options.dim.is_some_and(|dim| !(-rank..rank).contains(&dim)) => {
            Ok(Err(format!("it has {rank} dimensions")))
        }
        Some(DType::F32 | DType::F16 | DType::BF16) if options.global && !counts => cannot("count"),
        Some(DType::F32 | DType::F16 | DType::BF16) if options.global => carried(),
        _ if options.global => Ok(Err("--global takes only f32, f16 and bf16".into())),
        None => cannot("sort"),
        Some(dtype) if !ascend_ops::supports(device, "kthvalue", dtype)? => cannot("sort"),
        Some(dtype) if options.abs && !ascend_ops::supports(device, "abs", dtype)? => {
            cannot("take the absolute value of")
        }
        Some(_) => carried(),
    }
}
