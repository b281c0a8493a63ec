//! acltdt's channels.
//!
//! A channel is one queue, and CANN lets the host both fill and empty it. But its receiver does not
//! skip the padding that its sender writes. So each type here has one direction, and no two of them
//! share a name.

mod assembly;
mod dataset;
#[cfg(feature = "getnext")]
mod get_next;
mod handle;
mod incoming;
#[cfg(feature = "getnext")]
mod ledger;
mod legacy;
mod received;
mod receiver;
mod sender;
mod wait;

pub use dataset::{Dataset, Marker, Message};
#[cfg(feature = "getnext")]
pub use get_next::GetNext;
pub use handle::ChannelKind;
pub use legacy::{LegacyReceiver, LegacySender};
pub use received::{HostTensor, Received};
pub use receiver::Receiver;
pub use sender::Sender;
