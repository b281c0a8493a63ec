//! `cargo xtask package` and `cargo xtask publish`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{self, cargo, root};
use crate::sim_lib::Profile;
use crate::wheel;
use crate::workspace::{self, Package};

const INSTALLED: [(&str, &str, &str); 3] = [
    ("ascend-examples", "", "quantiles"),
    ("ascend-sched", "cli", "ascend-sched"),
    ("ascend-affinity", "cli", "ascend-affinity"),
];

fn published() -> Result<Vec<Package>> {
    Ok(workspace::packages()?
        .into_iter()
        .filter(Package::is_published)
        .collect())
}

fn selecting(mut command: Command, packages: &[Package]) -> Command {
    command.args(
        packages
            .iter()
            .flat_map(|package| ["--package", &package.name]),
    );
    command
}

/// Cargo, run outside the checkout as a user would, with one build folder for all such projects.
fn outside(folder: &Path, arguments: &str) -> Command {
    let mut command = cargo(arguments);
    command
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", root().join("target/outside"))
        .env("ASCEND_BACKEND", "sim");
    command
}

/// Packages every crate, and runs each README's example in a project that depends on that crate alone.
pub(crate) fn package() -> Result<()> {
    let (packages, scratch) = (published()?, tempfile::tempdir()?);
    // Building from the packages below verifies them.
    shell::run(&mut selecting(
        cargo("package --allow-dirty --no-verify --target-dir target"),
        &packages,
    ))?;
    let unpacked = |package: &Package| {
        scratch
            .path()
            .join(format!("{}-{}", package.name, package.version))
    };
    let mut patches = String::from("[patch.crates-io]\n");
    for package in &packages {
        let archive = root().join(format!(
            "target/package/{}-{}.crate",
            package.name, package.version
        ));
        shell::run(
            Command::new("tar")
                .current_dir(&scratch)
                .arg("-xzmf")
                .arg(archive),
        )?;
        for file in ["LICENSE-MIT", "LICENSE-APACHE"] {
            ensure!(
                unpacked(package).join(file).is_file(),
                "the package of {} lacks {file}",
                package.name
            );
        }
        patches += &format!("{} = {{ path = {:?} }}\n", package.name, unpacked(package));
    }
    for package in &packages {
        try_readme(
            package,
            &unpacked(package),
            &format!("version = {:?}", package.version),
            &patches,
        )?;
    }

    // These see the last commit, not the working tree.
    let url = format!("file://{}", root().display());
    for package in packages
        .iter()
        .filter(|package| package.name == "ascend-ops")
    {
        try_readme(package, &unpacked(package), &format!("git = {url:?}"), "")?;
    }
    for (package, features, program) in INSTALLED {
        shell::run(outside(scratch.path(), &format!("install --quiet --debug --locked --root . {package} --features={features} --git")).arg(&url))?;
        shell::read(Command::new(scratch.path().join("bin").join(program)).arg("--help"))?;
        println!("{package}: installs from git");
    }
    wheel::check(Profile::Debug).map(drop)
}

fn try_readme(package: &Package, unpacked: &Path, source: &str, patches: &str) -> Result<()> {
    let (project, name) = (tempfile::tempdir()?, &package.name);
    let features: &[&str] = if package.features.contains_key("sim") {
        &["sim"]
    } else {
        &[]
    };
    let head = "[package]\nname = \"user\"\nedition = \"2024\"\n[[bin]]\nname = \"user\"\npath = \"main.rs\"\n[dependencies]";
    fs::write(
        project.path().join("Cargo.toml"),
        format!("{head}\n{name} = {{ {source}, features = {features:?} }}\n{patches}"),
    )?;
    // As a reader would paste it, so without what rustdoc adds or hides.
    let readme = fs::read_to_string(unpacked.join("README.md"))?;
    let example = readme
        .split_once("```rust")
        .and_then(|(_, rest)| Some(rest.split_once('\n')?.1.split_once("```")?.0))
        .with_context(|| format!("the README of {name} has no example"))?;
    fs::write(project.path().join("main.rs"), example)?;
    let action = if example.contains("#[test]") {
        "test"
    } else {
        "run"
    };
    let (passed, output) = shell::attempt(&mut outside(project.path(), action))?;
    ensure!(
        passed,
        "{output}\nthe example in the README of {name} does not work for a new user"
    );
    println!("{name}: its README works with {source}");
    Ok(())
}

/// Publishes `only` and the crates of ours below it, or all, leaving out versions that exist.
pub(crate) fn publish(only: Option<&str>, dry_run: bool) -> Result<()> {
    let mut packages = published()?;
    if let Some(only) = only {
        let names: Vec<_> = packages
            .iter()
            .map(|package| package.name.as_str())
            .collect();
        ensure!(names.contains(&only), "{only:?} is not one of {names:?}");
        let mut needed = vec![only.to_owned()];
        for package in packages.iter().rev() {
            if needed.contains(&package.name) {
                needed.extend(
                    package
                        .dependencies
                        .iter()
                        .map(|dependency| dependency.name.clone()),
                );
            }
        }
        packages.retain(|package| needed.contains(&package.name));
    }
    let mut missing = Vec::new();
    for package in packages {
        let (exists, _) = shell::attempt(&mut cargo(&format!(
            "info --registry crates-io {}@{}",
            package.name, package.version
        )))?;
        println!(
            "{} {}: {}",
            package.name,
            package.version,
            if exists {
                "already published"
            } else {
                "to publish"
            }
        );
        missing.extend((!exists).then_some(package));
    }
    ensure!(!missing.is_empty(), "there is nothing to publish");
    if only.is_none_or(|only| only == "ascend-sim") {
        let wheel = wheel::check(Profile::Release)?;
        println!("upload it yourself: twine upload {}", wheel.display());
    }
    // Cargo uploads each after those that it depends on.
    shell::run(selecting(cargo("publish"), &missing).args(dry_run.then_some("--dry-run")))
}
