//! The least memory for one recorded decoding run: our pool against torch_npu 2.13's allocator.
//!
//! - The run is SmolLM2-135M in f32 under transformers on the CPU: one conversation of 4 turns, each
//!   of 256 prompt tokens and 8 new ones, with a cache that grows by concatenation. The sequence is
//!   the weights, and then every allocation and free that PyTorch's profiler saw. It is kept in
//!   `target/tmp`.
//! - Each allocator replays it on one stream of a simulated 910B, with no operator. One block from
//!   `aclrtMalloc` takes all of the device but the limit, which is found by bisection to 1 MiB.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use ascend_mem::rt::acl_call;
use ascend_mem::{Device, DeviceBuffer, Error, Pool, Result, Stream};

const MIB: usize = 1 << 20;
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/decoding.py");

fn output(command: &mut Command) -> String {
    let output = command.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8(output.stdout).unwrap()
}

fn replay(stream: &Stream, steps: &[isize]) -> Result<()> {
    let mut buffers = Vec::new();
    for step in steps {
        match usize::try_from(*step) {
            // SAFETY: it is never read.
            Ok(bytes) => buffers.push(Some(unsafe { DeviceBuffer::<u8>::uninit(stream, bytes)? })),
            Err(_) => buffers[step.unsigned_abs() - 1] = None,
        }
    }
    Ok(())
}

fn completes_within(stream: &Stream, steps: &[isize], mib: usize) -> bool {
    let (device, mut rest) = (stream.device(), std::ptr::null_mut());
    Pool::device(device).trim().unwrap();
    let (_bound, size) = (
        device.bind().unwrap(),
        device.memory().unwrap().free - mib * MIB,
    );
    // SAFETY: the pointer is to a local.
    unsafe { acl_call!(device, aclrtMallocAlign32(&mut rest, size, 0)).unwrap() };
    let outcome = replay(stream, steps);
    // SAFETY: allocated above, and never used.
    unsafe { acl_call!(device, aclrtFree(rest)).unwrap() };
    match outcome {
        Err(Error::OutOfMemory { .. }) => false,
        outcome => outcome.map(|()| true).unwrap(),
    }
}

fn least_for_torch_npu(trace: &Path, bounds: [usize; 2], is_expandable: &str) -> usize {
    let bin = Path::new(ROOT).join("target/torch-npu/bin");
    let printed = output(
        Command::new(bin.join("ascend-sim"))
            .env(
                "PYTORCH_NPU_ALLOC_CONF",
                format!("expandable_segments:{is_expandable}"),
            )
            .args(["run", "--"])
            .arg(bin.join("python"))
            .args([SCRIPT, "replay"])
            .arg(trace)
            .args(bounds.map(|mib| mib.to_string())),
    );
    let least = printed
        .lines()
        .find_map(|line| line.strip_prefix("least: "));
    least.unwrap().parse().unwrap()
}

fn main() {
    let trace = Path::new(env!("CARGO_TARGET_TMPDIR")).join("decoding.txt");
    if !trace.exists() {
        let python = std::env::var_os("ASCEND_PYTHON").unwrap_or("python3".into());
        output(Command::new(python).args([SCRIPT, "record"]).arg(&trace));
    }
    let install = ["xtask", "torch-npu", "--debug", "--install"];
    output(Command::new(env!("CARGO")).current_dir(ROOT).args(install));
    let text = fs::read_to_string(&trace).unwrap();
    let steps: Vec<isize> = text.lines().map(|line| line.parse().unwrap()).collect();

    ascend_mem::rt::allow_simulator();
    let stream = Device::new(0).unwrap().stream().unwrap();
    let pool = Pool::device(stream.device());
    replay(&stream, &steps).unwrap();
    let (count, live) = (pool.stats().allocations, pool.stats().peak_requested / MIB);
    let bounds = [live - 1, 2 * live];
    let [pages, segments] = [true, false].map(|uses_pages| {
        pool.set_virtual_memory(uses_pages);
        let [mut low, mut high] = bounds;
        assert!(completes_within(&stream, &steps, high));
        while high - low > 1 {
            let middle = (low + high) / 2;
            match completes_within(&stream, &steps, middle) {
                true => high = middle,
                false => low = middle,
            }
        }
        high
    });
    let [plain, expandable] =
        ["False", "True"].map(|mode| least_for_torch_npu(&trace, bounds, mode));

    println!("figure: Allocations, and their peak of live bytes | {count}, {live} MiB | ");
    println!("figure: Least limit of torch_npu, by default | {plain} MiB | ");
    println!("figure: The same with `expandable_segments:True` | {expandable} MiB | ");
    println!("figure: Least limit of our pool | {pages} MiB | no higher than either");
    println!("figure: The same with virtual memory off | {segments} MiB | ");
}
