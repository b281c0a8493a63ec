//! The parts that need no back end: host files, the visible list and the plan.

mod file;
mod hosts;
mod properties;
mod rules;
mod visible;
