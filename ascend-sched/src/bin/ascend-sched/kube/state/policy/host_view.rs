//! A host as the planner sees it: in its current state, or with some pods removed.

use std::borrow::Cow;

use ascend_sched::{ChipSet, Node};

use crate::kube::resources::Resources;
use crate::kube::state::ledger::{Entry, Ledger};
use crate::kube::state::nodes::Slot;

#[derive(Clone)]
pub(super) struct HostView<'a> {
    pub(super) slot: Slot,
    pub(super) node: Node,
    pub(super) room: Cow<'a, Resources>,
}

impl<'a> HostView<'a> {
    pub(super) fn new(ledger: &'a Ledger, slot: Slot) -> Option<Self> {
        let usage = ledger.usage(slot);
        let (node, room) = (usage.chips.clone()?, Cow::Borrowed(&usage.room));
        Some(Self { slot, node, room })
    }

    /// The host as it will be once the pods that `gone` selects have left and the free list is up to
    /// date.
    pub(super) fn without(
        ledger: &'a Ledger,
        slot: Slot,
        gone: impl Fn(Entry<'a>) -> bool,
    ) -> Option<Self> {
        let mut view = Self::new(ledger, slot)?;
        let (mut freed, mut kept) = (ledger.usage(slot).lagging(ledger.now()), ChipSet::EMPTY);
        for entry in ledger.occupants(slot) {
            if gone(entry) {
                freed |= entry.chips;
                view.room.to_mut().add(&entry.pod.requests);
            } else {
                kept |= entry.chips;
            }
        }
        let busy = (view.node.busy() - freed) | (kept & view.node.chips());
        view.node.set_busy(busy).ok()?;
        Some(view)
    }

    /// Marks these chips busy, and subtracts `requests` from the host's resources.
    pub(super) fn take(&mut self, chips: ChipSet, requests: &Resources) -> Option<()> {
        self.room.to_mut().subtract(requests);
        self.node
            .set_busy(self.node.busy() | (chips & self.node.chips()))
            .ok()
    }
}
