//! Speed of filter, score and gang placement.

fn main() {}
