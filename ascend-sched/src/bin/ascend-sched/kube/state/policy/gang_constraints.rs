//! All that a plan must respect beyond chips, in the form that the placement core asks for.

use std::borrow::Cow;
use std::rc::Rc;

use ascend_sched::schedule::Constraints;

use super::host_view::HostView;
use super::roster::Roster;
use crate::kube::state::ledger::Ledger;
use crate::kube::state::nodes::Slots;

pub(super) struct GangConstraints<'a> {
    pub(super) ledger: &'a Ledger,
    pub(super) roster: &'a Roster,
    /// By position: the hosts that the member may use.
    pub(super) allowed: &'a [Option<Rc<Slots>>],
    /// The hosts, in the order of the nodes in the cluster that the placement core is given.
    pub(super) pool: &'a [&'a HostView<'a>],
}

impl Constraints for GangConstraints<'_> {
    fn allows(&self, rank: usize, node: usize) -> bool {
        let both = self.allowed[rank].as_ref().zip(self.pool.get(node));
        both.is_some_and(|(allowed, view)| allowed.contains(view.slot))
    }

    fn fit_together(&self, ranks: &[usize], node: usize) -> bool {
        let (Some(view), Some((&last, earlier))) = (self.pool.get(node), ranks.split_last()) else {
            return false;
        };
        let member = |position| self.ledger.entry(self.roster.uid(position)).pod;
        let newcomer = member(last);
        let earlier = earlier.iter().map(|&position| member(position));
        let mut total = Cow::Borrowed(&newcomer.requests);
        earlier
            .clone()
            .for_each(|pod| total.to_mut().add(&pod.requests));
        // kube-scheduler has checked the pod against unrelated pods, but perhaps not against its own
        // gang.
        let occupants = self.ledger.occupants(view.slot).map(|entry| entry.pod);
        let peers = occupants.filter(|pod| pod.gang_key() == newcomer.gang_key());
        view.room.lacks(&total).is_none()
            && !peers.chain(earlier).any(|pod| pod.clashes_with(newcomer))
    }
}
