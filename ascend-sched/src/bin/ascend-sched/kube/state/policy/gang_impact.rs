//! Finds the other pods that an eviction affects. A gang cannot run without a required member, so
//! evicting that member evicts the whole gang.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::roster::GangStatus;
use crate::kube::state::ledger::{Entry, Ledger};
use crate::kube::state::names::GangKey;

/// The running part of a gang.
struct RunningGang<'a> {
    members: Vec<Entry<'a>>,
    /// How many members with chips the gang has beyond its size, and so can lose.
    spare: usize,
}

/// Caches each gang's running members during one search for victims, which meets a gang on many hosts.
pub(super) struct GangImpact<'a> {
    ledger: &'a Ledger,
    running_gangs: RefCell<BTreeMap<&'a GangKey, Rc<RunningGang<'a>>>>,
}

impl<'a> GangImpact<'a> {
    pub(super) fn new(ledger: &'a Ledger) -> Self {
        Self {
            ledger,
            running_gangs: RefCell::default(),
        }
    }

    fn running_gang(&self, key: &'a GangKey) -> Rc<RunningGang<'a>> {
        let mut running_gangs = self.running_gangs.borrow_mut();
        let running_gang = running_gangs.entry(key).or_insert_with(|| {
            let status = GangStatus::new(self.ledger, key);
            let quorum = status.quorum(self.ledger, key).unwrap_or(0);
            let running =
                |entry: &Entry<'_>| entry.pod.ours && entry.pod.is_bound() && !entry.leaving;
            Rc::new(RunningGang {
                members: self.ledger.members(key).filter(running).collect(),
                spare: (status.bound.len() + status.done.len()).saturating_sub(quorum),
            })
        });
        running_gang.clone()
    }

    /// If evicting just this pod would break its gang, returns the gang's number of running pods and
    /// its key.
    pub(super) fn fragile(&self, entry: Entry<'a>) -> Option<(usize, &'a GangKey)> {
        let key = entry.pod.gang_key().filter(|_| entry.pod.wanted > 0)?;
        let running_gang = self.running_gang(key);
        (running_gang.spare == 0).then_some((running_gang.members.len(), key))
    }

    /// The other members of the gangs that evicting `victims` would break. Returns only members whose
    /// priority is lower than `priority`.
    pub(super) fn of(&self, victims: &[Entry<'a>], priority: i32) -> Vec<Entry<'a>> {
        let mut losses = BTreeMap::<_, usize>::new();
        for victim in victims.iter().filter(|victim| victim.pod.wanted > 0) {
            if let Some(key) = victim.pod.gang_key() {
                *losses.entry(key).or_default() += 1;
            }
        }
        let listed: HashSet<_> = victims.iter().map(|victim| victim.uid()).collect();
        let mut peers = Vec::new();
        for (key, lost) in losses {
            let running_gang = self.running_gang(key);
            let members = running_gang
                .members
                .iter()
                .take_while(|_| lost > running_gang.spare);
            peers
                .extend(members.filter(|e| e.pod.priority < priority && !listed.contains(e.uid())));
        }
        peers
    }
}
