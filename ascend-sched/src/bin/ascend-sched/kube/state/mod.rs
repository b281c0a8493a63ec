//! Every decision of the extender, as a state machine that does no I/O and reads no clock.
//!
//! In go the cluster's objects ([`ledger`]), kube-scheduler's requests ([`filter`], [`binding`],
//! [`preempt`]) and the time. Out come the replies and, from [`State::tick`], [`Action`]s.
//!
//! The invariant: a chip is promised only if the device plugin lists it as free and no live pod or
//! reservation has it. A preemptor may reserve the chips of its victims, but is not let through
//! until that holds for them too.

mod binding;
mod claim;
mod filter;
mod gang;
mod host;
mod ledger;
mod plan;
mod pod;
mod preempt;
mod reservation;
mod roster;
mod summary;
mod table;
#[cfg(test)]
mod tests;
mod timeout;
mod victims;
mod wake;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use ascend_sched::{Cluster, Scheduler, Topology};

pub(super) use binding::{Order, Outcome};
pub(super) use ledger::{GroupApi, Kind, Object};
pub(super) use pod::PodName;
pub(super) use summary::Census;
pub(super) use table::Table;

use gang::Gang;
use host::{Hosts, Slot};
use ledger::Group;
use pod::{GangKey, Uid};
use reservation::Entry;
use victims::Budget;

/// The time since 1970.
type Time = Duration;

pub(super) struct Settings {
    pub(super) scheduler: Scheduler,
    pub(super) scheduler_name: String,
    /// Also how long any reservation lasts, and how long a gang waits before nodes are kept for it.
    pub(super) gang_timeout: Duration,
    /// A cluster whose only use is to know the user's own topologies.
    pub(super) topologies: Cluster,
}

#[derive(Debug)]
pub(super) enum Action {
    /// Make kube-scheduler try the pod again.
    Wake(PodName),
    /// Report a refusal to [`State::eviction_failed`].
    Evict(PodName),
    Event(Event),
    /// Report the outcome to [`State::end_table`].
    WriteTable(Table),
}

#[derive(Debug)]
pub(super) struct Event {
    pub(super) subject: Subject,
    pub(super) warning: bool,
    pub(super) reason: &'static str,
    pub(super) message: String,
}

#[derive(Debug)]
pub(super) enum Subject {
    Pod(PodName),
    Node(Arc<str>),
}

pub(super) struct State {
    settings: Settings,
    now: Time,
    started: bool,
    hosts: Hosts,
    /// Those that some node has had.
    topologies: Vec<Topology>,
    pods: HashMap<Uid, Entry>,
    /// The pods that are not bound.
    pending: BTreeSet<Uid>,
    gangs: BTreeMap<GangKey, Gang>,
    groups: BTreeMap<(GroupApi, GangKey), Group>,
    /// By namespace, then name.
    budgets: BTreeMap<String, BTreeMap<String, Budget>>,
    /// Rises whenever something that did not fit might.
    epoch: u64,
    /// How many nodes have come under our management.
    arrivals: u64,
    /// The hosts that may have gained room since waiting pods were last looked at.
    changed: BTreeSet<Slot>,
    /// Pods that were bound without us, and are yet to be reported.
    intruders: Vec<Uid>,
    actions: Vec<Action>,
}

impl State {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            settings,
            now: Time::ZERO,
            started: false,
            hosts: Hosts::default(),
            topologies: Vec::new(),
            pods: HashMap::new(),
            pending: BTreeSet::new(),
            gangs: BTreeMap::new(),
            groups: BTreeMap::new(),
            budgets: BTreeMap::new(),
            epoch: 0,
            arrivals: 0,
            changed: BTreeSet::new(),
            intruders: Vec::new(),
            actions: Vec::new(),
        }
    }

    pub(super) fn set_time(&mut self, now: Time) {
        self.now = now;
    }

    /// Does what is due. The first call says that the whole cluster has been read.
    pub(super) fn tick(&mut self) -> Vec<Action> {
        if !std::mem::replace(&mut self.started, true) {
            self.resume();
        }
        self.expire();
        self.look_at_gangs();
        self.report_trouble();
        self.wake_those_that_fit();
        std::mem::take(&mut self.actions)
    }

    fn deadline(&self) -> Time {
        self.now + self.settings.gang_timeout
    }

    fn record(&mut self, subject: Subject, warning: bool, reason: &'static str, message: String) {
        self.actions.push(Action::Event(Event {
            subject,
            warning,
            reason,
            message,
        }));
    }

    fn tell(&mut self, uid: &str, reason: &'static str, message: String) {
        let subject = Subject::Pod(self.pods[uid].pod.name.clone());
        self.record(subject, false, reason, message);
    }

    fn warn(&mut self, uid: &str, reason: &'static str, message: String) {
        let subject = Subject::Pod(self.pods[uid].pod.name.clone());
        self.record(subject, true, reason, message);
    }
}

/// "a, b, c and 7 more".
fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(5).map(|i| i.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
