//! The models, on tiny seeded weights.
