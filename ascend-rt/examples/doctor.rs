//! Says what this machine has of CANN, and what to fix.

use std::process::ExitCode;

fn main() -> ExitCode {
    let report = ascend_rt::Report::collect();
    print!("{report}");
    if report.problems.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
