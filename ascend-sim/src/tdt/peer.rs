//! The device's end of a channel.

use std::time::{Duration, Instant};

use super::channel::{Channel, RECEIVE_PREFIX, await_change};
use super::message::Message;
use crate::state;

/// Stands for the operators on the device that read and write a channel.
///
/// It finds the channel by name at each call, so it may be made before the channel is. The name of
/// a legacy receiving channel is given without its `TF_RECEIVE_`.
#[derive(Debug, Clone)]
pub struct Peer {
    device: u32,
    name: String,
}

impl Peer {
    /// The device's end of the channel `name`.
    pub fn new(device: u32, name: &str) -> Self {
        Self {
            device,
            name: name.into(),
        }
    }

    /// Takes the oldest dataset, or gives `None` if there is none within `timeout`.
    pub fn consume(&self, timeout: Duration) -> Option<Message> {
        let popped = self.attempt(&[""], timeout, Channel::pop);
        popped.map(|queued| queued.message)
    }

    /// Adds a dataset for the host to receive.
    ///
    /// # Errors
    /// Returns the dataset if the channel stays full, or does not exist, for all of `timeout`.
    pub fn produce(&self, message: Message, timeout: Duration) -> Result<(), Message> {
        let mut message = Some(message);
        self.attempt(&[RECEIVE_PREFIX, ""], timeout, |channel| {
            let message = message.take_if(|_| !channel.is_full())?;
            channel.push(message, false);
            Some(())
        });
        message.map_or(Ok(()), Err)
    }

    fn attempt<T>(
        &self,
        prefixes: &[&str],
        timeout: Duration,
        mut once: impl FnMut(&mut Channel) -> Option<T>,
    ) -> Option<T> {
        let (deadline, mut state) = (Instant::now().checked_add(timeout), state::lock());
        loop {
            let handle = prefixes.iter().find_map(|prefix| {
                state.channel_named(self.device, format!("{prefix}{}", self.name).as_bytes())
            });
            let channel = handle.and_then(|handle| state.tdt.channels.get_mut(&handle));
            let result = channel.and_then(&mut once);
            if result.is_some() || !await_change(&mut state, deadline) {
                return result;
            }
        }
    }
}
