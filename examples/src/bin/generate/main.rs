//! Continues a prompt.

fn main() {}
