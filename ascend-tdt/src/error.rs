//! This crate's error type.

use std::fmt;

/// The result of a transfer.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error that a producer or a start hook returns. `?` converts to it.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong. A send that fails has sent nothing, and you still own the data.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A call that never waits found the channel full.
    #[error("the channel is full")]
    Full,
    /// A call that never waits found the channel empty.
    #[error("the channel is empty")]
    Empty,
    /// The time ran out. For a feeder, [`waiting_for`](crate::Feeder::waiting_for) gives the stage.
    #[error(
        "timed out waiting for a batch from a feeder's producer, or for the other end of a channel"
    )]
    Timeout,
    /// The channel has been closed.
    #[error("the channel is closed")]
    Closed,
    /// GetNext reached an abnormal marker.
    #[error("the sender has marked its data as abnormal")]
    Abnormal,
    /// An argument was refused, and nothing was changed.
    #[error("{0}")]
    InvalidArgument(String),
    /// This chip, kind of channel or transport does not support the request.
    #[error("{0}")]
    Unsupported(String),
    /// The device sent a dataset that contradicts itself. The dataset is dropped, and the channel stays
    /// usable.
    #[error("the device sent a broken dataset: {0}")]
    Malformed(String),
    /// A C call returned NULL, which carries no code.
    #[error("{call} returned NULL on device {device}{}{message}", if .message.is_empty() { "" } else { ": " })]
    #[non_exhaustive]
    Null {
        /// The C function.
        call: &'static str,
        /// The device that it was made for.
        device: u32,
        /// Huawei's own text, which may be empty.
        message: String,
    },
    /// A producer or a start hook returned an error, or panicked.
    #[error(transparent)]
    Producer(ProducerError),
    /// The system would not start a thread.
    #[error("cannot start a thread of the feeder: {0}")]
    Thread(std::io::Error),
    /// A failure of CANN, the device or a memory pool.
    #[error(transparent)]
    Runtime(#[from] ascend_rt::Error),
}

impl Error {
    /// CANN's status code, if a C call failed with one.
    pub fn code(&self) -> Option<i32> {
        self.runtime()?.code()
    }

    /// Whether queued work failed on the device, which is [then unusable](ascend_rt::Error::is_device_fault).
    pub fn is_device_fault(&self) -> bool {
        self.runtime()
            .is_some_and(ascend_rt::Error::is_device_fault)
    }

    fn runtime(&self) -> Option<&ascend_rt::Error> {
        match self {
            Self::Runtime(error) => Some(error),
            Self::Producer(ProducerError { error, .. }) => match error.downcast_ref::<Self>() {
                Some(staging) => staging.runtime(),
                None => error.downcast_ref(),
            },
            _ => None,
        }
    }
}

/// The failure of a feeder's producer.
#[derive(Debug)]
#[non_exhaustive]
pub struct ProducerError {
    /// The producer's number, from 0.
    pub producer: usize,
    /// The index of the batch that it was filling, or `None` in the start hook.
    pub batch: Option<u64>,
    /// Whether it panicked.
    pub panicked: bool,
    /// The producer's error, which can be downcast, or the panic's message.
    pub error: BoxError,
}

impl fmt::Display for ProducerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.panicked { "panicked" } else { "failed" };
        write!(f, "producer {} {verb} ", self.producer)?;
        match self.batch {
            Some(batch) => write!(f, "at batch {batch}: {}", self.error),
            None => write!(f, "in its start hook: {}", self.error),
        }
    }
}

impl std::error::Error for ProducerError {
    /// The message holds the producer's own error already, so the chain goes on below that.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.error.source()
    }
}
