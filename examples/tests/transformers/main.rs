//! The real models, against transformers.
