//! The speed of `generate`.

fn main() {}
