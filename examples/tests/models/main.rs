//! The models and their programs, on tiny seeded weights.

mod batches;
mod decoder;
mod encoder;
mod files;
mod hub;
mod images;
mod plain;
mod programs;
mod tiny;
