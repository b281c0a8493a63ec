//! `cargo xtask matrix`: one conformance suite, on each simulated machine or each real device.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{self, cargo, root};
use crate::sim_lib::{self, Version};

const CHIPS: [(&str, &str); 4] = [
    ("910", "Ascend910A"),
    ("A2", "Ascend910B3"),
    ("A3", "Ascend910_9391"),
    ("310P", "Ascend310P3"),
];
const VERSIONS: [(Version, &str, &str); 2] = [
    (Version::V8_1, "8.1", "ACL: 1.13"),
    (Version::V9, "9.x", "ACL: 1.17"),
];
const DRIVER_HEADERS: [&str; 2] = ["/usr/local/Ascend/driver/include", "/usr/local/dcmi"];
const REPORT: &str = "target/hardware-report.md";

type Environment = Vec<(&'static str, String)>;

enum Verdict {
    Passed(String),
    Failed,
    Skipped(&'static str),
}

struct Cell {
    name: String,
    verdict: Verdict,
    log: String,
}

/// The programs that Cargo built, with their targets' names.
struct Programs(Vec<(String, PathBuf)>);

impl Programs {
    fn build() -> Result<Self> {
        let build = "build --workspace --test conformance --test probes --example doctor --message-format json-render-diagnostics";
        let messages = shell::read(&mut cargo(build))?;
        let program = |line| {
            let message: serde_json::Value = serde_json::from_str(line).ok()?;
            Some((
                message["target"]["name"].as_str()?.to_owned(),
                message["executable"].as_str()?.into(),
            ))
        };
        Ok(Self(messages.lines().filter_map(program).collect()))
    }

    /// Runs every program of that name: whether all succeeded, and their output.
    fn run(
        &self,
        name: &str,
        arguments: &[&str],
        environment: &Environment,
    ) -> Result<(bool, String)> {
        let (mut succeeded, mut log) = (true, String::new());
        for (_, program) in self.0.iter().filter(|(target, _)| target == name) {
            let (passed, output) = shell::attempt(
                Command::new(program)
                    .current_dir(root())
                    .args(arguments)
                    .envs(environment.iter().cloned()),
            )?;
            succeeded &= passed;
            log += &output;
        }
        Ok((succeeded, log))
    }

    fn test(&self, name: String, target: &str, environment: &Environment) -> Result<Cell> {
        let (succeeded, log) = self.run(target, &["--show-output"], environment)?;
        let passed = log
            .lines()
            .filter_map(|line| {
                line.strip_prefix("test result: ok. ")?
                    .split(' ')
                    .next()?
                    .parse::<usize>()
                    .ok()
            })
            .sum::<usize>();
        // A finding that no later synchronize ran into fails no test, but it is printed.
        let is_clean =
            succeeded && passed > 0 && !log.lines().any(|line| line.starts_with("ascend-sim: "));
        Ok(Cell {
            name,
            verdict: if is_clean {
                Verdict::Passed(format!("{passed} tests"))
            } else {
                Verdict::Failed
            },
            log,
        })
    }
}

pub(crate) fn simulated() -> Result<()> {
    let (programs, mut cells) = (Programs::build()?, Vec::new());
    for (version, cann, acl) in VERSIONS {
        let home = sim_lib::build(version)?.display().to_string();
        for (family, soc) in CHIPS {
            for (way, backend, says) in [
                ("in process", "sim", "runtime: built in"),
                ("shared library", "cann", &format!("runtime: {home}")),
            ] {
                let environment = [
                    ("ASCEND_BACKEND", backend),
                    ("ASCEND_HOME_PATH", &home),
                    ("ASCEND_SIM_SOC", soc),
                    ("ASCEND_SIM_CANN", cann),
                    ("ASCEND_SIM_SEED", "0"),
                ];
                let environment = environment
                    .map(|(name, value)| (name, value.to_owned()))
                    .to_vec();
                let (healthy, found) = programs.run("doctor", &[], &environment)?;
                ensure!(
                    healthy
                        && [&format!("device 0: {soc}"), acl, says]
                            .iter()
                            .all(|fact| found.contains(fact)),
                    "this is not the machine asked for:\n{found}"
                );
                cells.push(programs.test(
                    format!("simulated {family}, CANN {cann}, {way}"),
                    "conformance",
                    &environment,
                )?);
            }
        }
    }
    for cell in cells
        .iter()
        .filter(|cell| matches!(cell.verdict, Verdict::Failed))
    {
        println!("{}:\n{}", cell.name, cell.log);
    }
    conclude(&cells)
}

pub(crate) fn hardware() -> Result<()> {
    let (programs, real) = (
        Programs::build()?,
        vec![("ASCEND_BACKEND", "cann".to_owned())],
    );
    let (_, found) = programs.run("doctor", &[], &real)?;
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
        cells.push(programs.test(format!("device {device}"), "conformance", &alone)?);
    }
    let together = "devices 0 and 1 together".to_owned();
    cells.push(match devices {
        1 => Cell {
            name: together,
            verdict: Verdict::Skipped("there is one device"),
            log: String::new(),
        },
        _ => programs.test(together, "conformance", &real)?,
    });
    cells.push(programs.test("probes of unverified behaviour".into(), "probes", &real)?);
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

fn table(cells: &[Cell]) -> String {
    let row = |cell: &Cell| match &cell.verdict {
        Verdict::Passed(what) => format!("| {:<42} | passed: {what} |\n", cell.name),
        Verdict::Failed => format!("| {:<42} | FAILED |\n", cell.name),
        Verdict::Skipped(why) => format!("| {:<42} | skipped: {why} |\n", cell.name),
    };
    format!(
        "| {:<42} | Result |\n|---|---|\n{}",
        "Cell",
        cells.iter().map(row).collect::<String>()
    )
}

fn conclude(cells: &[Cell]) -> Result<()> {
    print!("{}", table(cells));
    ensure!(
        !cells
            .iter()
            .any(|cell| matches!(cell.verdict, Verdict::Failed)),
        "a cell failed"
    );
    Ok(())
}
