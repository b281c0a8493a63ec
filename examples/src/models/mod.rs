//! Transformers from the Hugging Face hub: a BERT sentence encoder and a Llama-family decoder.

mod bert;
mod checkpoint;
mod compute;
mod embedder;
mod generator;
mod layers;
mod llama;
mod recipe;
mod sampler;
mod settings;
mod source;
pub mod text;

pub use compute::{Compute, Float};
pub use embedder::{Embedder, Embedding};
pub use generator::{Generation, Generator, Stop};
pub use llama::{Cache, Llama};
pub use sampler::Sampler;
pub use source::Source;

/// The model that `embed` runs unless told otherwise.
pub const DEFAULT_ENCODER: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// The model that `generate` runs unless told otherwise.
pub const DEFAULT_DECODER: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
