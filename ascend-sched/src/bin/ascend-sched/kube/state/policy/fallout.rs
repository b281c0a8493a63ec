//! A gang cannot run without one of its members, so evicting that member evicts the gang.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::roster::Roll;
use crate::kube::state::ledger::{Entry, Ledger};
use crate::kube::state::names::GangKey;

/// The running part of a gang.
struct Crew<'a> {
    members: Vec<Entry<'a>>,
    /// How many members with chips it has beyond its size, and so can lose.
    spare: usize,
}

/// Remembers each gang for the length of one search, which meets it on many hosts.
pub(super) struct Fallout<'a> {
    ledger: &'a Ledger,
    crews: RefCell<BTreeMap<&'a GangKey, Rc<Crew<'a>>>>,
}

impl<'a> Fallout<'a> {
    pub(super) fn new(ledger: &'a Ledger) -> Self {
        Self {
            ledger,
            crews: RefCell::default(),
        }
    }

    fn crew(&self, key: &'a GangKey) -> Rc<Crew<'a>> {
        let mut crews = self.crews.borrow_mut();
        let crew = crews.entry(key).or_insert_with(|| {
            let roll = Roll::new(self.ledger, key);
            let quorum = roll.quorum(self.ledger, key).unwrap_or(0);
            let running =
                |entry: &Entry<'_>| entry.pod.ours && entry.pod.is_bound() && !entry.leaving;
            Rc::new(Crew {
                members: self.ledger.members(key).filter(running).collect(),
                spare: (roll.bound.len() + roll.done.len()).saturating_sub(quorum),
            })
        });
        crew.clone()
    }

    /// The gang that evicting this pod alone would break, and how many pods that has.
    pub(super) fn fragile(&self, entry: Entry<'a>) -> Option<(usize, &'a GangKey)> {
        let key = entry.pod.gang_key().filter(|_| entry.pod.wanted > 0)?;
        let crew = self.crew(key);
        (crew.spare == 0).then_some((crew.members.len(), key))
    }

    /// The other members of the gangs that these victims break, as far as a preemptor of this
    /// priority may evict them.
    pub(super) fn of(&self, victims: &[Entry<'a>], priority: i32) -> Vec<Entry<'a>> {
        let mut losses = BTreeMap::<_, usize>::new();
        for victim in victims.iter().filter(|victim| victim.pod.wanted > 0) {
            if let Some(key) = victim.pod.gang_key() {
                *losses.entry(key).or_default() += 1;
            }
        }
        let listed: HashSet<_> = victims.iter().map(|victim| victim.uid()).collect();
        let mut kin = Vec::new();
        for (key, lost) in losses {
            let crew = self.crew(key);
            let members = crew.members.iter().take_while(|_| lost > crew.spare);
            kin.extend(members.filter(|e| e.pod.priority < priority && !listed.contains(e.uid())));
        }
        kin
    }
}
