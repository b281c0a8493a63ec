//! What a collective costs the host, beyond HCCL's own function.
//!
//! Instructions are callgrind's count for one repeated call on buffers and one stream, as rank 0 of 8,
//! on a table of functions that do nothing. Nothing is taken off for the bare C call. The batch has one
//! send and one receive.

#[path = "../tests/simulated/no_ops.rs"]
mod no_ops;

use std::hint::black_box;
use std::process::Command;

use ascend_hccl::Result;

/// Tells a child under callgrind to make the calls.
const CHILD: &str = "ASCEND_HCCL_BENCH_CHILD";
const ROUNDS: u64 = 1000;

#[inline(never)]
fn counted_rounds(call: &dyn Fn() -> Result<()>) -> Result<()> {
    (0..ROUNDS).try_for_each(|_| call())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if let Ok(name) = std::env::var(CHILD) {
        let bench = no_ops::Bench::install()?;
        // All kinds first, since a call looks itself up among the earlier ones.
        no_ops::CALLS
            .iter()
            .try_for_each(|name| bench.call(name)())?;
        return Ok(counted_rounds(black_box(&*bench.call(&name)))?);
    }
    let report = tempfile::NamedTempFile::new()?;
    for name in no_ops::CALLS {
        let status = Command::new("valgrind")
            .args([
                "-q",
                "--tool=callgrind",
                "--toggle-collect=*counted_rounds*",
            ])
            .arg(format!("--callgrind-out-file={}", report.path().display()))
            .arg(std::env::current_exe()?)
            .env(CHILD, name)
            .status()?;
        let text = std::fs::read_to_string(&report)?;
        let (_, total) = text
            .rsplit_once("totals: ")
            .ok_or("callgrind gave no total")?;
        let each = total.trim().parse::<u64>()? / ROUNDS;
        assert!(status.success() && each > 0);
        println!("figure: instructions of {name} | {each} | at most 1500");
    }
    Ok(())
}
