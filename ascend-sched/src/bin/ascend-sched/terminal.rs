//! The output and the exit status of every subcommand.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use ascend_sched::Error;

/// Prints a result and a line end. A reader that stops early, such as `head`, is no error.
pub(crate) fn print(text: impl Display) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match writeln!(out, "{text}").and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Prints any error, and returns the exit status: 0 on success, 1 if a job does not fit, and otherwise
/// 2.
pub(crate) fn exit_code(result: Result<()>) -> ExitCode {
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    if let Some(Error::NoFit(no_fit)) = error.downcast_ref() {
        eprintln!("{no_fit:#}");
        return ExitCode::from(1);
    }
    // Escape control characters, since parsers copy the input into their errors unchanged.
    let escape = |c: char| {
        if c.is_control() && c != '\n' {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    eprintln!(
        "error: {}",
        format!("{error:#}").chars().map(escape).collect::<String>()
    );
    ExitCode::from(2)
}
