//! One cell of the matrix: the test programs, run on one machine.

use anyhow::{Context, Result, ensure};

use super::tally::Tally;
use crate::programs::{self, Program};
use crate::shell::{self, cargo};

pub(super) type Environment = Vec<(&'static str, String)>;

pub(super) enum Verdict {
    Passed(String),
    Failed,
    Skipped(&'static str),
}

pub(super) struct Cell {
    pub(super) name: String,
    pub(super) verdict: Verdict,
    pub(super) log: String,
}

/// The conformance tests, the probes and `doctor`.
pub(super) struct Suite(Vec<Program>);

impl Suite {
    pub(super) fn build() -> Result<Self> {
        let build = "build --workspace --test conformance --test probes --example doctor";
        programs::build(&mut cargo(build)).map(Self)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Program> {
        self.0.iter().filter(move |program| program.name == name)
    }

    /// Whether `doctor` finds nothing to fix, and what it says.
    pub(super) fn doctor(&self, environment: &Environment) -> Result<(bool, String)> {
        let doctor = self
            .named("doctor")
            .next()
            .context("doctor was not built")?;
        shell::attempt(doctor.command().envs(environment.iter().cloned()))
    }

    pub(super) fn test(
        &self,
        name: String,
        target: &str,
        environment: &Environment,
    ) -> Result<Cell> {
        let (mut tally, mut log, mut succeeded) = (Tally::default(), String::new(), true);
        for program in self.named(target) {
            let mut command = program.command();
            command
                .args(["--show-output", "--color=never", "--format=pretty"])
                .env_remove("RUST_TEST_NOCAPTURE")
                .envs(environment.iter().cloned());
            let (passed, output) = shell::attempt(&mut command)?;
            succeeded &= passed;
            log += &tally.add(&output);
        }
        // A finding that no later synchronize ran into fails no test, but it is printed.
        let has_finding = log.lines().any(|line| line.starts_with("ascend-sim: "));
        let verdict = if succeeded && tally.passed > 0 && !has_finding {
            Verdict::Passed(tally.to_string())
        } else {
            Verdict::Failed
        };
        Ok(Cell { name, verdict, log })
    }
}

pub(super) fn table(cells: &[Cell]) -> String {
    let row = |cell: &Cell| match &cell.verdict {
        Verdict::Passed(what) => format!("| {:<42} | {what} |\n", cell.name),
        Verdict::Failed => format!("| {:<42} | FAILED |\n", cell.name),
        Verdict::Skipped(why) => format!("| {:<42} | skipped: {why} |\n", cell.name),
    };
    format!(
        "| {:<42} | Result |\n|---|---|\n{}",
        "Cell",
        cells.iter().map(row).collect::<String>()
    )
}

pub(super) fn conclude(cells: &[Cell]) -> Result<()> {
    print!("{}", table(cells));
    ensure!(
        !cells
            .iter()
            .any(|cell| matches!(cell.verdict, Verdict::Failed)),
        "a cell failed"
    );
    Ok(())
}
