//! What needs a machine of its own, or a simulator that can be steered.

mod backend;
mod finding;
mod guest;
mod overflow;
mod waiting;
