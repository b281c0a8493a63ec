//! The crate's error type.

use crate::ChipSet;
use crate::schedule::NoFit;

/// The result of this crate's fallible calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong. Every variant but [`Error::NoFit`] means invalid input.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The job is valid, but the cluster has no room for it now.
    #[error(transparent)]
    NoFit(Box<NoFit>),
    /// A value is not one of those allowed.
    #[error("{field}: {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The field that holds the value, such as `sp-block` or `node "n1": busy`.
        field: String,
        /// What is wrong with the value, and what would be valid.
        problem: String,
    },
    /// The cluster has no node of this name.
    #[error("the cluster has no node {0:?}")]
    UnknownNode(String),
    /// Chips to be allocated are busy, unhealthy or absent.
    #[error("node {node:?}: chips {chips} are not free")]
    #[non_exhaustive]
    NotFree {
        /// The node's name.
        node: String,
        /// The chips that are not free.
        chips: ChipSet,
    },
    /// Chips to be released are not allocated.
    #[error("node {node:?}: chips {chips} are not busy")]
    #[non_exhaustive]
    NotBusy {
        /// The node's name.
        node: String,
        /// The chips that are not busy.
        chips: ChipSet,
    },
}

impl Error {
    pub(crate) fn invalid(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Invalid {
            field: field.into(),
            problem: problem.into(),
        }
    }
}

impl From<NoFit> for Error {
    fn from(no_fit: NoFit) -> Self {
        Self::NoFit(Box::new(no_fit))
    }
}

/// Joins values for a message.
pub(crate) fn join<T: ToString>(values: impl IntoIterator<Item = T>, separator: &str) -> String {
    let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    values.join(separator)
}

/// Formats a count with its noun: "1 chip", "2 chips".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
