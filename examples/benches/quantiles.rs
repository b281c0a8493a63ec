//! `quantiles --abs --json` on SmolLM2-135M (272 tensors of bf16, 269 MB), on the simulator, against numpy.
//!
//! Our time is that of the whole process. Numpy's is that of loading the file, widening each tensor to f32,
//! and one `partition` in place for all values of q, without starting Python. For `--global` it first joins
//! the tensors. The two take turns, and each side's best of three counts.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/quantiles.py");

fn output(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed: {errors}");
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let python = std::env::var_os("ASCEND_PYTHON").unwrap_or("python3".into());
    let script = |arguments: &[&str]| output(Command::new(&python).arg(SCRIPT).args(arguments));
    let file = script(&["find", "HuggingFaceTB/SmolLM2-135M-Instruct"])?;
    let many = Vec::from_iter((1..20).map(|step| format!("0.{:02}", 5 * step))).join(",");
    for (mode, q, target) in [
        ("each", "0.5,0.999", 12),
        ("each", &many, 12),
        ("global", "0.5,0.999", 6),
        ("global", &many, 6),
    ] {
        let (mut ours, mut theirs) = (f64::MAX, f64::MAX);
        for _ in 0..3 {
            theirs = theirs.min(script(&[mode, &file, q])?.parse()?);
            let mut command = Command::new(env!("CARGO_BIN_EXE_quantiles"));
            command.args([&file, "--abs", "--json", "--q", q]);
            command.args((mode == "global").then_some("--global"));
            let start = Instant::now();
            output(command.env("ASCEND_BACKEND", "sim"))?;
            ours = ours.min(start.elapsed().as_secs_f64());
        }
        println!(
            "figure: {}, {} values of q | {:.1}x ({ours:.2} against {theirs:.2} s) | at least {target}x",
            if mode == "global" {
                "`--global`"
            } else {
                "Each tensor"
            },
            q.split(',').count(),
            theirs / ours,
        );
    }
    Ok(())
}
