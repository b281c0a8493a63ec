//! The release's tests and examples, built and run against today's crates.
//!
//! They are added to a mirror of today's workspace, which is made of links. Cargo names a build by
//! its path inside the workspace, so the mirror reuses all that the workspace has built.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::excused::{EXCUSED, Excuse};
use crate::programs::{self, Program};
use crate::release;
use crate::shell::{self, cargo, root};
use crate::workspace;

/// Builds the released test targets called `tests` with Cargo's `flags`, and runs them. With
/// `examples`, also the numbered examples.
pub(super) fn run(released: &Path, flags: &str, tests: &[&str], examples: bool) -> Result<()> {
    let mirror = root().join("target/compat");
    if mirror.exists() {
        fs::remove_dir_all(&mirror)?;
    }
    link_files(root(), &mirror)?;

    let prefix = format!("released_{}_", release::NAME);
    let mut build = cargo(&format!("build --locked {flags} --target-dir"));
    build.arg(root().join("target")).current_dir(&mirror);
    let mut expected = 0;
    let packages = workspace::packages_in(released)?;
    for target in packages.iter().flat_map(|package| &package.targets) {
        let is_wanted = match target.kind[0].as_str() {
            "test" => tests.contains(&target.name.as_str()),
            "example" => examples && target.name.starts_with(char::is_numeric),
            _ => false,
        };
        if !is_wanted {
            continue;
        }
        // A target is one file, or a folder with a `main.rs`.
        let source = match target.src_path.parent() {
            Some(folder) if target.src_path.ends_with("main.rs") => folder,
            _ => &target.src_path,
        };
        let name = format!("{prefix}{}", target.name);
        let place = mirror
            .join(source.strip_prefix(released.canonicalize()?)?)
            .with_file_name(&name)
            .with_extension(source.extension().unwrap_or_default());
        link_files(source, &place)?;
        build.arg(format!("--{}={name}", target.kind[0]));
        expected += 1;
    }

    let mut programs = programs::build(&mut build)?;
    programs.retain(|program| program.name.starts_with(&prefix));
    ensure!(
        expected > 0 && programs.len() == expected,
        "built {} of the release's {expected} programs",
        programs.len()
    );
    let mut failed = 0;
    for program in &programs {
        let name = &program.name[prefix.len()..];
        let outcome = if tests.contains(&name) {
            run_tests(program)
        } else {
            succeed(&mut simulated(program)).map(|_| "ran".into())
        };
        match outcome {
            Ok(summary) => println!("released {} {name}: {summary}", program.package),
            Err(error) => {
                println!("released {} {name}: FAILED\n{error:#}", program.package);
                failed += 1;
            }
        }
    }
    ensure!(failed == 0, "{failed} of the release's programs failed");
    Ok(())
}

/// Links each file of `source` at the same place in `copy`. Cargo finds no target in a linked folder.
fn link_files(source: &Path, copy: &Path) -> Result<()> {
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() != 1 || !(name == "target" || name.starts_with('.'))
    };
    for entry in WalkDir::new(source).into_iter().filter_entry(is_source) {
        let entry = entry?;
        let mut place = copy.to_owned();
        place.extend(entry.path().strip_prefix(source)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(place)?;
        } else {
            symlink(entry.path(), &place).with_context(|| format!("cannot make {place:?}"))?;
        }
    }
    Ok(())
}

fn simulated(program: &Program) -> Command {
    let mut command = program.command();
    command.env("ASCEND_BACKEND", "sim");
    command
}

fn succeed(command: &mut Command) -> Result<String> {
    let (succeeded, log) = shell::attempt(command)?;
    ensure!(succeeded, "{log}");
    Ok(log)
}

/// Runs all tests but the excused ones, which must fail, and gives a summary.
fn run_tests(program: &Program) -> Result<String> {
    let list = shell::read(program.command().arg("--list"))?;
    let is_here = |excuse: &&Excuse| {
        let entry = format!("{}: test", excuse.test);
        excuse.package == program.package && list.lines().any(|line| line == entry)
    };
    let (mut others, mut excuses) = (simulated(program), String::new());
    for Excuse { test, reason, .. } in EXCUSED.iter().filter(is_here) {
        let (passed, _) = shell::attempt(simulated(program).args(["--exact", test]))?;
        ensure!(!passed, "{test} passes, so remove its excuse");
        others.args(["--skip", test]);
        excuses += &format!("\n  excused {test}: {reason}");
    }
    let log = succeed(others.arg("--exact"))?;
    let passed = log
        .lines()
        .find_map(|line| line.strip_prefix("test result: ok. ")?.split(';').next())
        .filter(|passed| *passed != "0 passed")
        .with_context(|| format!("{log}no test ran"))?;
    Ok(format!("{passed}{excuses}"))
}
