//! What one token of greedy bf16 decoding costs the host, for SmolLM2-135M (30 layers) on a simulated 910B.
//!
//! Host time is the CPU time of all threads, less that of the simulator's threads and functions
//! (`control::cpu_time`). **The device's own time is not measured**, and neither is the time that real
//! CANN spends in its functions. The peer is transformers on torch_npu, in a plain loop, on the same
//! simulator, and with its task queue off or on, whichever costs it less. Each side decodes 48 tokens
//! after 8 to warm up, and its best of two rounds counts.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ascend_examples::models::{Compute, DEFAULT_DECODER, Float, Generator, Sampler, Source};
use ascend_rt::sim::control::{self, Counters};
use rustix::time::{ClockId, clock_gettime};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const PROMPT: &str = "def fibonacci(n):\n";
const LAYERS: usize = 30;
const WARM_UP: usize = 8;
const TOKENS: usize = 48;

fn own_seconds() -> Result<f64> {
    // The kernel's count for a thread is up to date once that thread sleeps.
    std::thread::sleep(Duration::from_millis(100));
    let simulator = control::cpu_time();
    let all = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime))?;
    Ok(all.as_secs_f64() - simulator.as_secs_f64())
}

/// The seconds for one token, and the calls for all.
fn decode(generator: &Generator) -> Result<(f64, Counters)> {
    let prompt = generator.encode(PROMPT)?;
    let mut tokens = generator.generate(&prompt, WARM_UP + TOKENS, Sampler::greedy())?;
    tokens
        .by_ref()
        .take(WARM_UP)
        .try_for_each(|it| it.map(drop))?;
    let (start, mut count) = (own_seconds()?, 0);
    let calls = Counters::during(|| count = tokens.by_ref().flatten().count());
    let seconds = own_seconds()? - start;
    ensure!(count == TOKENS, "the text ended early");
    Ok((seconds / TOKENS as f64, calls))
}

fn best_of_two(generator: &Generator) -> Result<(f64, Counters)> {
    let ((first, _), (second, calls)) = (decode(generator)?, decode(generator)?);
    Ok((first.min(second), calls))
}

/// Each rank's waits and driver allocations for one token, on three devices.
fn on_three_devices(source: &Source) -> Result<[f64; 2]> {
    let (group, between) = (
        Compute::group(0, 3, Float::Bf16)?,
        std::sync::Barrier::new(4),
    );
    let rank = |compute: &Compute| {
        let generator = Generator::load(source, compute).unwrap();
        let prompt = generator.encode(PROMPT).unwrap();
        let mut tokens = generator.generate(&prompt, 99, Sampler::greedy()).unwrap();
        for count in [WARM_UP, TOKENS] {
            (tokens.by_ref().take(count)).for_each(|token| _ = token.unwrap());
            (0..2).for_each(|_| _ = between.wait());
        }
    };
    let calls = std::thread::scope(|scope| {
        (group.iter()).for_each(|compute| _ = scope.spawn(|| rank(compute)));
        between.wait();
        let calls = Counters::during(|| (0..2).for_each(|_| _ = between.wait()));
        between.wait();
        calls
    });
    Ok(["Synchronize", "Malloc"]
        .map(|name| calls.calls_matching(name) as f64 / (3 * TOKENS) as f64))
}

fn torch_npu(task_queue: &str) -> Result<f64> {
    let bin = Path::new(ROOT).join("target/torch-npu/bin");
    let output = Command::new(bin.join("ascend-sim"))
        .env("TASK_QUEUE_ENABLE", task_queue)
        .args(["run", "--"])
        .arg(bin.join("python"))
        .arg(Path::new(ROOT).join("examples/benches/host.py"))
        .args([
            DEFAULT_DECODER,
            PROMPT,
            &WARM_UP.to_string(),
            &TOKENS.to_string(),
        ])
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "host.py failed");
    let text = String::from_utf8(output.stdout)?;
    Ok(text.lines().last().context("no time")?.parse()?)
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    // SAFETY: there is no other thread yet. Work runs only when it is waited for, on both sides.
    unsafe {
        std::env::set_var("ASCEND_BACKEND", "sim");
        std::env::set_var("ASCEND_SIM_SEED", "0");
        std::env::set_var("ASCEND_SIM_DEVICES", "3");
    }
    let mut install = Command::new(env!("CARGO"));
    install
        .current_dir(ROOT)
        .args(["xtask", "torch-npu", "--install"]);
    ensure!(install.status()?.success(), "cannot install torch_npu");
    let rounds = ["0", "1", "0", "1"].map(torch_npu).into_iter();
    let theirs = rounds
        .into_iter()
        .try_fold(f64::MAX, |best, it| it.map(|it| best.min(it)))?;

    let source = Source::open(DEFAULT_DECODER.as_ref())?;
    let mut generator = Generator::load(&source, &Compute::new(0, Float::Bf16)?)?;
    let (with_graph, graph_calls) = best_of_two(&generator)?;
    generator.set_graphs(false);
    let (without, eager_calls) = best_of_two(&generator)?;
    let each = |calls: &Counters, name| calls.calls_matching(name) as f64 / TOKENS as f64;
    let [waits, allocations] = on_three_devices(&source)?;

    let launches = each(&eager_calls, "GetWorkspaceSize");
    println!(
        "figure: Launches without a graph | {launches} | at most {}",
        12 * LAYERS + 10
    );
    println!(
        "figure: C calls with a graph | {:.1} | at most 20",
        each(&graph_calls, "")
    );
    for (what, ours, target) in [("without", without, 20), ("with", with_graph, 100)] {
        println!(
            "figure: Host time {what} a graph | 1/{:.0} of torch_npu's ({:.3} against {:.1} ms) | at most 1/{target}",
            theirs / ours,
            ours * 1e3,
            theirs * 1e3,
        );
    }
    println!(
        "figure: Driver allocations and waits | {} and {} | 0 and 1",
        each(&graph_calls, "Malloc"),
        each(&graph_calls, "Synchronize"),
    );
    println!("figure: The same for each of 3 devices | {allocations} and {waits} | 0 and 1");
    Ok(())
}
