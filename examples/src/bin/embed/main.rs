//! Prints sentence embeddings.

fn main() {}
