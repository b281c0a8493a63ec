//! What the state asks the rest of the program to do in the cluster.

use std::sync::Arc;

use super::names::{GangKey, PodName};

#[derive(Debug)]
pub(crate) enum Action {
    /// Make kube-scheduler try the pod again.
    Wake(PodName),
    /// Evict the pod. If that fails, report it to `State::eviction_failed`.
    Evict(PodName),
    /// Like `Evict`, with no grace period.
    EvictAtOnce(PodName),
    Event(Event),
    /// Write a rank table, and report the outcome to `State::end_table`.
    WriteTable(Table),
}

#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) subject: Subject,
    pub(crate) warning: bool,
    pub(crate) reason: &'static str,
    pub(crate) message: String,
}

#[derive(Debug)]
pub(crate) enum Subject {
    Pod(PodName),
    Node(Arc<str>),
}

#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) gang: GangKey,
    /// The possible values of `<job>` in the ConfigMap name `rings-config-<job>`, the likeliest first.
    pub(crate) jobs: Vec<String>,
    /// The table as JSON, or why it cannot be built. The error causes an event only if the ConfigMap
    /// exists.
    pub(crate) json: Result<String, String>,
}

#[derive(Default)]
pub(crate) struct Outbox(Vec<Action>);

impl Outbox {
    pub(crate) fn push(&mut self, action: Action) {
        self.0.push(action);
    }

    pub(crate) fn record(
        &mut self,
        subject: Subject,
        warning: bool,
        reason: &'static str,
        message: String,
    ) {
        self.push(Action::Event(Event {
            subject,
            warning,
            reason,
            message,
        }));
    }

    pub(crate) fn take(&mut self) -> Vec<Action> {
        std::mem::take(&mut self.0)
    }
}
