//! How each program starts and ends.

use std::io::ErrorKind;
use std::process::ExitCode;

/// Runs `main` on CANN, or on the simulator where there is none, and prints its error.
pub fn run(name: &str, main: impl FnOnce() -> anyhow::Result<()>) -> ExitCode {
    ascend_rt::allow_simulator();
    match main() {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let lines: Vec<_> = format!("{error:#}").lines().map(printable).collect();
            eprintln!("{name}: {}", lines.join("\n"));
            ExitCode::FAILURE
        }
    }
}

/// `text` with its control characters escaped, so that a terminal shows them and does not obey them.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}
