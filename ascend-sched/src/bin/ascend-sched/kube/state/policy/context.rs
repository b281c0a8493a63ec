//! The settings and the shared state that every policy reads and changes.

use std::time::Duration;

use ascend_sched::{Cluster, Scheduler};

use super::claims::Claims;
use crate::kube::state::ledger::Ledger;
use crate::kube::state::names::{PodName, Uid};
use crate::kube::state::outbox::{Action, Outbox, Subject};

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) scheduler: Scheduler,
    pub(crate) scheduler_name: String,
    /// How long a gang may be half-bound. Also how long a reservation lasts, and how long a gang waits
    /// before nodes are kept for it.
    pub(crate) gang_timeout: Duration,
    /// The percentage of the nodes that may be kept for waiting gangs, all gangs together.
    pub(crate) keep_share: u8,
    /// How long one gang may keep nodes. The gang then keeps no nodes for the same length of time.
    pub(crate) keep_for: Duration,
    /// How long a chip or node stays closed after it recovers from a fault that caused an eviction.
    pub(crate) quarantine: Duration,
    /// A cluster that is used only to look up the user's custom topologies.
    pub(crate) topologies: Cluster,
    /// The resources that `--resource` declares to be NPUs.
    pub(crate) renamed: Vec<String>,
    /// The node labels of Huawei's `level1`, `level2` and so on.
    pub(crate) level_labels: Vec<String>,
}

pub(crate) struct Context {
    pub(crate) settings: Settings,
    pub(crate) ledger: Ledger,
    pub(crate) claims: Claims,
    pub(crate) outbox: Outbox,
}

impl Context {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            ledger: Ledger::new(settings.gang_timeout, settings.renamed.clone()),
            claims: Claims::default(),
            outbox: Outbox::default(),
            settings,
        }
    }

    pub(super) fn tell(&mut self, uid: &str, reason: &'static str, message: String) {
        let subject = Subject::Pod(self.ledger.entry(uid).pod.name.clone());
        self.outbox.record(subject, false, reason, message);
    }

    pub(super) fn warn(&mut self, uid: &str, reason: &'static str, message: String) {
        let subject = Subject::Pod(self.ledger.entry(uid).pod.name.clone());
        self.outbox.record(subject, true, reason, message);
    }

    pub(super) fn evict(&mut self, uid: &str) {
        self.evict_by(uid, Action::Evict);
    }

    pub(super) fn evict_by(&mut self, uid: &str, action: fn(PodName) -> Action) {
        self.ledger.mark_evicting(uid);
        self.outbox
            .push(action(self.ledger.entry(uid).pod.name.clone()));
    }

    pub(crate) fn eviction_failed(&mut self, uid: &Uid, cause: &str) {
        if self.ledger.get(uid).is_some() {
            self.ledger.protect(uid);
            let message = format!("ascend-sched could not evict this pod: {cause}");
            self.warn(uid, "EvictionFailed", message);
        }
    }
}
