//! What the example programs share.

pub mod program;
pub mod weights;
