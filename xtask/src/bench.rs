//! `cargo xtask bench`: runs the benchmarks, and writes their figures to docs/performance.md.
//!
//! A benchmark prints each figure as `figure: what | measured | target`, and the comment at the top
//! of its file is the method. The text before the first section is kept as it is.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, ensure};

use crate::shell::{self, cargo, root};
use crate::workspace::{self, Target};

pub(crate) fn run(wanted: &[String]) -> Result<()> {
    let packages = workspace::packages()?;
    let benches = packages.iter().flat_map(|package| {
        package
            .targets
            .iter()
            .map(move |target| (&package.name, target))
    });
    let benches: Vec<_> = benches
        .filter(|(_, target)| target.kind == ["bench"])
        .collect();
    let names: Vec<_> = benches.iter().map(|(_, target)| &target.name).collect();
    ensure!(
        wanted.iter().all(|name| names.contains(&name)),
        "the benchmarks are {names:?}"
    );

    let (page, title) = (
        root().join("docs/performance.md"),
        |package, target: &Target| format!("{package}: {}", target.name),
    );
    let old = fs::read_to_string(&page)?;
    let introduction = old.split("\n## ").next().unwrap_or_default();
    let split = old
        .split("\n## ")
        .skip(1)
        .filter_map(|section| section.split_once('\n'));
    let mut sections: BTreeMap<_, _> = split
        .map(|(title, body)| (title.to_owned(), body.to_owned()))
        .collect();
    for (package, target) in benches
        .iter()
        .filter(|(_, target)| wanted.is_empty() || wanted.contains(&target.name))
    {
        sections.insert(title(*package, target), measure(package, target)?);
        // After each, so that a later failure loses nothing.
        let titles = benches
            .iter()
            .map(|(package, target)| title(*package, target));
        let text: String = titles
            .filter_map(|title| Some(format!("\n## {title}\n{}", sections.get(&title)?)))
            .collect();
        fs::write(&page, introduction.to_owned() + &text)?;
    }
    Ok(())
}

fn measure(package: &str, target: &Target) -> Result<String> {
    let (name, features) = (&target.name, target.required_features.join(","));
    let output = shell::read(&mut cargo(&format!(
        "bench --quiet --package {package} --bench {name} --features={features}"
    )))?;
    print!("{output}");
    let rows: String = output
        .lines()
        .filter_map(|line| Some(format!("| {} |\n", line.strip_prefix("figure: ")?)))
        .collect();
    ensure!(!rows.is_empty(), "the benchmark {name} printed no figure");

    let source = fs::read_to_string(&target.src_path)?;
    let method: String = source
        .lines()
        .map_while(|line| Some(format!("{}\n", line.strip_prefix("//!")?.trim_start())))
        .collect();
    Ok(format!(
        "\n{method}\n`cargo xtask bench {name}`, on {}.\n\n| Figure | Measured | Target |\n|---|---|---|\n{rows}",
        hardware()?
    ))
}

fn hardware() -> Result<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpus
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "))
        .map_or("a CPU", |(_, model)| model);
    let vectors = if cpus.contains("avx512f") {
        " with AVX-512"
    } else {
        ""
    };
    Ok(format!(
        "{} cores of {model} ({}{vectors})",
        std::thread::available_parallelism()?,
        std::env::consts::ARCH
    ))
}
