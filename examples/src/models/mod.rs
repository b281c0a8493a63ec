//! Models from the Hugging Face hub: a BERT sentence encoder, a Llama-family decoder and a ResNet.

mod batch;
mod bert;
mod chat;
mod checkpoint;
mod classifier;
mod compute;
mod embedder;
mod generator;
mod hub;
mod layers;
mod llama;
mod preprocessor;
mod recipe;
mod resize;
mod resnet;
mod rules;
mod sampler;
mod settings;
mod source;
pub mod text;
mod tokenizer;

pub use batch::Batch;
pub use chat::Chat;
pub use classifier::{Classifier, Verdict};
pub use compute::{Compute, Float, Quantization};
pub use embedder::{Embedder, Embedding};
pub use generator::{Generation, Generator, Stop};
pub use llama::{Cache, Llama};
pub use preprocessor::{Pixels, Preprocessor};
pub use sampler::Sampler;
pub use source::Source;

/// The model that `classify` runs unless told otherwise.
pub const DEFAULT_CLASSIFIER: &str = "microsoft/resnet-50";
/// The model that `embed` runs unless told otherwise.
pub const DEFAULT_ENCODER: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// The model that `generate` runs unless told otherwise.
pub const DEFAULT_DECODER: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
