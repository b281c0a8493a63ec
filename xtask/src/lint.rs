//! `cargo xtask lint`.

use anyhow::{Result, ensure};

use crate::shell::{self, cargo};
use crate::workspace::{self, CRATES, Dependency, Package};

/// What a user of a library compiles only by asking for a feature.
const ONLY_BY_FEATURE: [&str; 6] = ["ascend-sim", "clap", "kube", "k8s-openapi", "axum", "tokio"];

pub(crate) fn run() -> Result<()> {
    let packages = workspace::packages()?;
    let broken: Vec<_> = packages
        .iter()
        .filter(|package| package.is_published())
        .flat_map(broken_rules)
        .collect();
    ensure!(broken.is_empty(), "{}", broken.join("\n"));

    shell::run(&mut cargo("fmt --all --check"))?;
    let mut together = String::from("--workspace");
    for Package { name, features, .. } in &packages {
        for feature in features.keys().filter(|feature| !is_large(feature)) {
            together += &format!(" --features={name}/{feature}");
        }
    }
    let clippy = |flags: &str| {
        shell::run(&mut cargo(&format!(
            "clippy --locked --keep-going {flags} -- -D warnings"
        )))
    };
    clippy(&format!("{together} --all-targets"))?;
    for Package { name, features, .. } in &packages {
        let alone = features
            .keys()
            .map(String::as_str)
            .filter(|feature| *feature != "default");
        for feature in std::iter::once("").chain(alone) {
            let targets = if is_large(feature) {
                "--all-targets"
            } else {
                ""
            };
            clippy(&format!(
                "--package {name} --no-default-features --features={feature} {targets}"
            ))?;
        }
    }
    // `kube` adds nothing to a library.
    for flags in [&together, "--package ascend-examples --features models"] {
        let mut doc = cargo(&format!("doc {flags} --no-deps --lib"));
        shell::run(doc.env("RUSTDOCFLAGS", "-D warnings"))?;
    }
    Ok(())
}

/// Whether a feature brings over a hundred crates. Cargo checks them again for each other set of
/// features, so such a feature is linted only alone.
fn is_large(feature: &str) -> bool {
    matches!(feature, "kube" | "models")
}

fn broken_rules(package: &Package) -> Vec<String> {
    let row = |name: &str| {
        CRATES
            .iter()
            .find(|(other, _)| *other == name)
            .map(|(_, row)| *row)
    };
    let rule = |dependency: &Dependency| {
        let name = dependency.name.as_str();
        let points_down = row(name).is_none_or(|theirs| {
            theirs
                .zip(row(&package.name).flatten())
                .is_some_and(|(theirs, ours)| theirs < ours)
        });
        let needs_feature = ONLY_BY_FEATURE.contains(&name)
            || (package.name == "ascend-affinity" && name == "ascend-mem");
        let by_default = package
            .features
            .get("default")
            .is_some_and(|features| !features.is_empty());
        if !points_down {
            Some("dependencies point down only")
        } else if name == "bindgen" {
            Some("only xtask generates code")
        } else {
            (needs_feature && (!dependency.optional || by_default))
                .then_some("it belongs behind a feature that is off by default")
        }
    };
    let built = package
        .dependencies
        .iter()
        .filter(|dependency| dependency.kind.as_deref() != Some("dev"));
    built
        .filter_map(|dependency| {
            Some(format!(
                "{} depends on {}, but {}",
                package.name,
                dependency.name,
                rule(dependency)?
            ))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_dependency_rule_can_be_broken() {
        let cases = [
            ("ascend-ops", "ascend-mem", false, true),
            ("ascend-ops", "ascend-tdt", true, false),
            ("ascend-rt", "ascend-mem", false, false),
            ("ascend-sched", "ascend-sys", true, false),
            ("ascend-affinity", "ascend-mem", false, false),
            ("ascend-sched", "clap", false, false),
            ("ascend-sched", "clap", true, true),
            ("ascend-sys", "bindgen", true, false),
        ];
        for (name, on, optional, allowed) in cases {
            let dependencies = vec![Dependency {
                name: on.into(),
                kind: None,
                optional,
            }];
            let package = Package {
                name: name.into(),
                version: String::new(),
                features: Default::default(),
                dependencies,
                targets: Vec::new(),
            };
            assert_eq!(broken_rules(&package).is_empty(), allowed, "{name} on {on}");
        }
    }
}
