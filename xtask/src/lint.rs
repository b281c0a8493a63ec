//! `cargo xtask lint`.

use anyhow::Result;

use crate::shell::{self, cargo};

pub(crate) fn run() -> Result<()> {
    shell::run(&mut cargo("fmt --all --check"))?;
    shell::run(&mut cargo(
        "clippy --workspace --all-targets --all-features -- -D warnings",
    ))?;
    shell::run(
        cargo("doc --workspace --no-deps --all-features --lib").env("RUSTDOCFLAGS", "-D warnings"),
    )
}
