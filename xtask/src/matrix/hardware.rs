//! The suite on each real device, and the report of it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::cell::{Cell, Suite, Verdict, conclude, table};
use crate::shell::{self, root};

const DRIVER_HEADERS: [&str; 2] = ["/usr/local/Ascend/driver/include", "/usr/local/dcmi"];
const REPORT: &str = "target/hardware-report.md";

pub(crate) fn hardware() -> Result<()> {
    let (suite, real) = (Suite::build()?, vec![("ASCEND_BACKEND", "cann".to_owned())]);
    let (_, found) = suite.doctor(&real)?;
    let devices = found
        .lines()
        .filter(|line| line.starts_with("device "))
        .count();
    ensure!(
        found.contains("back end: CANN") && devices > 0,
        "{found}\n--hardware needs CANN and an NPU; the simulator is not hardware"
    );

    let listed = std::env::var("ASCEND_RT_VISIBLE_DEVICES").ok();
    let mut cells = Vec::new();
    for device in 0..devices {
        let id = listed
            .as_ref()
            .and_then(|list| list.split(',').nth(device))
            .map_or(device.to_string(), str::to_owned);
        let alone = [real.clone(), vec![("ASCEND_RT_VISIBLE_DEVICES", id)]].concat();
        cells.push(suite.test(format!("device {device}"), "conformance", &alone)?);
    }
    let together = "devices 0 and 1 together".to_owned();
    cells.push(match devices {
        1 => Cell {
            name: together,
            verdict: Verdict::Skipped("there is one device"),
            log: String::new(),
        },
        _ => suite.test(together, "conformance", &real)?,
    });
    cells.push(suite.test("probes of unverified behaviour".into(), "probes", &real)?);
    cells.push(abi(&found)?);

    let mut report = format!(
        "# Hardware report\n\n```text\n{found}```\n\n{}",
        table(&cells)
    );
    for Cell { name, log, .. } in cells.iter().filter(|cell| !cell.log.is_empty()) {
        write!(report, "\n## {name}\n\n````text\n{log}````\n")?;
    }
    std::fs::write(root().join(REPORT), report)?;
    println!(
        "The report is in {REPORT}. It names this machine's CANN paths and ASCEND_* variables."
    );
    conclude(&cells)
}

fn abi(found: &str) -> Result<Cell> {
    let runtime = found
        .lines()
        .find_map(|line| line.strip_prefix("runtime: "))
        .context("the runtime's file is unknown")?;
    let home = Path::new(runtime)
        .ancestors()
        .nth(2)
        .unwrap_or(Path::new("/"));
    let folders = [home.join("include")]
        .into_iter()
        .chain(DRIVER_HEADERS.map(PathBuf::from));
    let includes: Vec<_> = folders
        .filter(|folder| folder.is_dir())
        .flat_map(|folder| ["--include".into(), folder])
        .collect();
    let name = "ABI against the installed headers".to_owned();
    if includes.is_empty() {
        return Ok(Cell {
            name,
            verdict: Verdict::Skipped("the install has no headers"),
            log: String::new(),
        });
    }
    let (agrees, log) = shell::attempt(
        Command::new(std::env::current_exe()?)
            .arg("abi")
            .args(includes),
    )?;
    let verdict = match log.lines().find(|line| line.contains("declarations agree")) {
        Some(counts) if agrees => Verdict::Passed(counts.into()),
        None if log.contains("Unable to find libclang") => {
            Verdict::Skipped("libclang is not installed")
        }
        _ => Verdict::Failed,
    };
    Ok(Cell { name, verdict, log })
}
