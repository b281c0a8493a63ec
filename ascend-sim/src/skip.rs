//! Saying that a test could not run. Rust's test runner would count it as passed, so
//! `cargo xtask matrix` reads these lines from each test's output.

use std::fmt::Display;

/// Notes that the calling test cannot run on this machine. Call it, and then return.
///
/// It prints `skipped: ` and the reason, on any back end.
pub fn skip(why: impl Display) {
    println!("skipped: {why}");
}

/// Notes that the calling test goes on, but leaves out a part that cannot run on this machine.
///
/// It prints `skipped in part: ` and the reason, on any back end.
pub fn skip_part(why: impl Display) {
    println!("skipped in part: {why}");
}
