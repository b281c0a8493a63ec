//! Turns one host's reports, which may flap, into faults that are worth acting on.
//!
//! A fault counts once it has lasted for `CONFIRM`. A chip or node whose fault caused an eviction stays
//! closed (quarantined) for a while after it recovers, and twice as long after each relapse. So a
//! report that flaps quickly evicts no pod, and a report that flaps slowly does not also evict the
//! replacement pod.

use std::collections::BTreeMap;
use std::time::Duration;

use ascend_sched::ChipSet;

use crate::kube::state::names::Time;
use crate::kube::state::nodes::Host;

/// How long a fault must last. This is just over the device plugin's reporting period, so a single bad
/// report is ignored.
const CONFIRM: Duration = Duration::from_secs(6);
/// How long a recovered component's history is kept, in order to count its relapses.
const MEMORY: Duration = Duration::from_secs(86_400);
const MOST_DOUBLINGS: u32 = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Component {
    Node,
    Chip(u32),
}

impl Component {
    /// Whether a fault of this component affects a pod that uses these chips.
    pub(super) fn hits(self, chips: ChipSet) -> bool {
        match self {
            Self::Node => true,
            Self::Chip(id) => chips.contains(id),
        }
    }
}

#[derive(Default)]
struct History {
    /// When the component's current fault began.
    failing_since: Option<Time>,
    last_failing: Time,
    closed: bool,
    /// How many times the component has been quarantined.
    quarantines: u32,
}

#[derive(Default)]
pub(super) struct Outages(BTreeMap<Component, History>);

/// The components that have failed, according to the host's latest reports. A chip that is only being
/// reset, or has only lost its network, does not count: see `getTaskHealthStateByNode` in
/// ascend-for-volcano's `reschedule.go`.
pub(super) fn failing(host: &Host) -> impl Iterator<Item = Component> + use<> {
    let chips = host.report().map_or(ChipSet::EMPTY, |report| report.failed);
    let components = host
        .failure()
        .map(|_| Component::Node)
        .into_iter()
        .chain(chips.iter().map(Component::Chip));
    host.machine
        .is_some()
        .then_some(components)
        .into_iter()
        .flatten()
}

impl Outages {
    pub(super) fn observe(&mut self, host: &Host, now: Time, quarantine: Duration) {
        let failing: Vec<_> = failing(host).collect();
        for &component in &failing {
            self.0.entry(component).or_default();
        }
        self.0.retain(|component, history| {
            if failing.contains(component) {
                history.failing_since.get_or_insert(now);
                history.last_failing = now;
            } else if history.failing_since.take().is_some() {
                history.last_failing = now;
            }
            let doublings = history.quarantines.saturating_sub(1).min(MOST_DOUBLINGS);
            history.closed &= now < history.last_failing + quarantine * (1 << doublings);
            history.closed || now < history.last_failing + MEMORY
        });
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The components whose faults have lasted for `CONFIRM`. The node comes before its chips.
    pub(super) fn confirmed(&self, now: Time) -> Vec<Component> {
        let lasting = |history: &History| {
            history
                .failing_since
                .is_some_and(|since| since + CONFIRM <= now)
        };
        self.0
            .iter()
            .filter_map(|(component, history)| lasting(history).then_some(*component))
            .collect()
    }

    /// Quarantines the component. Returns false if it was already quarantined.
    pub(super) fn close(&mut self, component: Component) -> bool {
        let history = self.0.entry(component).or_default();
        let open = !std::mem::replace(&mut history.closed, true);
        history.quarantines += u32::from(open);
        open
    }

    pub(super) fn closed_chips(&self) -> ChipSet {
        let closed = self.0.iter().filter(|(_, history)| history.closed);
        ChipSet::from_bits(closed.fold(0, |bits, (component, _)| match component {
            Component::Node => u64::MAX,
            Component::Chip(id) => bits | 1 << id,
        }))
    }
}
