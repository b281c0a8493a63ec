//! Which pods must leave a node so that others get valid chip sets on it.

use std::borrow::Cow;
use std::cmp::Reverse;

use ascend_sched::ChipSet;
use ascend_sched::schedule::Fit;

use super::host::Slot;
use super::plan::Ground;
use super::pod::{Pod, Uid};
use super::reservation::{Entry, Reservation, Stage};
use super::{Action, State};
use crate::kube::objects;
use crate::kube::selector::Selector;

/// A PodDisruptionBudget.
pub(super) struct Budget {
    selector: Selector,
    allowed: usize,
    /// Our victims that `allowed` does not reflect yet.
    spent: Vec<Uid>,
}

/// Who wants room on one host.
pub(super) struct Demand<'a> {
    pub(super) guests: Vec<(&'a Pod, &'a Fit<'a>)>,
    /// Victims must have a lower one.
    pub(super) priority: i32,
    /// Victims whatever their chips.
    pub(super) forced: &'a [Uid],
    /// The victims on other hosts, who draw on the same budgets.
    pub(super) elsewhere: &'a [Uid],
}

/// The highest priority among the victims, how many are in gangs, how many there are, and their
/// chips. Pods that are leaving anyway cost nothing.
pub(super) type Cost = (Option<i32>, usize, usize, u32);

pub(super) struct Eviction {
    pub(super) cost: Cost,
    /// Those that are leaving anyway are among them.
    pub(super) victims: Vec<Uid>,
    /// For each guest.
    pub(super) chips: Vec<ChipSet>,
}

impl State {
    pub(super) fn learn_budget(&mut self, object: objects::Budget) {
        let (meta, allowed) = (object.metadata, object.status.disruptions_allowed);
        let budgets = self.budgets.entry(meta.namespace).or_default();
        let mut spent = budgets
            .remove(&meta.name)
            .map(|old| old.spent)
            .unwrap_or_default();
        spent.retain(|uid| self.pods.get(uid).is_some_and(|e| e.pod.leaves.is_none()));
        // A budget with no selector covers no pods.
        if let Some(selector) = object.spec.selector {
            budgets.insert(
                meta.name,
                Budget {
                    selector,
                    allowed,
                    spent,
                },
            );
        }
        self.epoch += 1;
    }

    pub(super) fn forget_budget(&mut self, namespace: &str, name: &str) {
        if let Some(budgets) = self.budgets.get_mut(namespace) {
            budgets.remove(name);
            self.epoch += 1;
        }
        self.budgets.retain(|_, budgets| !budgets.is_empty());
    }

    fn budgets_of<'a>(&'a self, pod: &'a Pod) -> impl Iterator<Item = &'a Budget> {
        let budgets = self.budgets.get(&*pod.name.namespace).into_iter().flatten();
        budgets
            .map(|(_, budget)| budget)
            .filter(|b| b.selector.matches(&pod.labels))
    }

    /// Whether all of `pods` can be evicted, on top of `elsewhere`.
    fn within_budgets(&self, pods: &[&Pod], elsewhere: &[Uid]) -> bool {
        let elsewhere = elsewhere.iter().map(|uid| &self.pods[uid]);
        let elsewhere = elsewhere
            .filter(|e| !e.is_leaving(self.now))
            .map(|e| &e.pod);
        let all = pods.iter().copied().chain(elsewhere);
        pods.iter().all(|pod| {
            self.budgets_of(pod).all(|budget| {
                let gone = |uid: &&Uid| self.pods.get(*uid).is_none_or(|e| e.is_leaving(self.now));
                let covered = |other: &&Pod| {
                    other.name.namespace == pod.name.namespace
                        && budget.selector.matches(&other.labels)
                };
                budget.spent.iter().filter(gone).count() + all.clone().filter(covered).count()
                    <= budget.allowed
            })
        })
    }

    /// Whether the pod will make way, by itself or by eviction.
    pub(super) fn can_go(&self, entry: &Entry, priority: i32) -> bool {
        let pod = &entry.pod;
        pod.is_bound()
            && match pod.leaves {
                // One that is long overdue is stuck, and deleting it again will not help.
                Some(due) => self.now < due + self.settings.gang_timeout,
                None if entry.is_leaving(self.now) => true,
                None => {
                    pod.priority < priority
                        && entry.spared_until <= self.now
                        && self.within_budgets(&[pod], &[])
                }
            }
    }

    /// The host once these tenants are gone, and the free list has caught up.
    pub(super) fn ground_without(
        &self,
        slot: Slot,
        gone: impl Fn(&Entry) -> bool,
    ) -> Option<Ground<'_>> {
        let host = &self.hosts[slot];
        let mut ground = host.ground()?;
        let (mut freed, mut kept) = (host.lagging(self.now), ChipSet::EMPTY);
        for entry in host.tenants.iter().map(|uid| &self.pods[uid]) {
            if gone(entry) {
                freed |= entry.chips();
                ground.room.to_mut().add(&entry.pod.requests);
            } else {
                kept |= entry.chips();
            }
        }
        ground
            .node
            .set_busy((ground.node.busy() - freed) | kept)
            .ok()?;
        Some(ground)
    }

    /// The cheapest way found to make room, in which every victim is needed.
    pub(super) fn make_room(&self, slot: Slot, demand: &Demand<'_>) -> Option<Eviction> {
        let (mut forced, mut optional) = (Vec::new(), Vec::new());
        for entry in self.hosts[slot].tenants.iter().map(|uid| &self.pods[uid]) {
            let must = demand.forced.contains(&entry.pod.name.uid)
                || demand
                    .guests
                    .iter()
                    .any(|(guest, _)| guest.clashes_with(&entry.pod));
            let kin =
                entry.pod.gang.is_some() && entry.pod.gang_key() == demand.guests[0].0.gang_key();
            let can = self.can_go(entry, if kin { i32::MIN } else { demand.priority });
            match (must, can) {
                (true, true) => forced.push(entry),
                (true, false) => return None,
                (false, true) => optional.push(entry),
                (false, false) => {}
            }
        }
        let listed = |list: &[&Entry], entry: &Entry| list.iter().any(|e| std::ptr::eq(*e, entry));
        let empty = self.ground_without(slot, |e| listed(&forced, e) || listed(&optional, e))?;
        seat_guests(&empty, demand)?;

        // Take all away, then let back in whoever leaves room. Who gets back depends on the order,
        // so try the dearest first, and also each run of chips first.
        let leaving = |entry: &Entry| entry.is_leaving(self.now);
        optional.sort_by_cached_key(|entry| {
            let (pod, guarded) = (&entry.pod, self.budgets_of(&entry.pod).next().is_some());
            Reverse((
                !leaving(entry),
                guarded,
                pod.priority,
                pod.gang.is_some(),
                pod.seniority(),
            ))
        });
        let (mut holders, rest): (Vec<&Entry>, Vec<_>) = optional
            .iter()
            .partition(|entry| !entry.chips().is_empty() && !leaving(entry));
        holders.sort_by_key(|entry| entry.chips());
        let rotations = (0..holders.len()).map(|start| {
            let (late, early) = holders.split_at(start);
            [early, late, &rest].concat()
        });
        let evictions = std::iter::once(optional.clone())
            .chain(rotations)
            .filter_map(|order| {
                let (mut victims, mut ground) = (forced.clone(), empty.with(None)?);
                for entry in order {
                    match ground
                        .with(Some(entry))
                        .filter(|g| seat_guests(g, demand).is_some())
                    {
                        Some(fuller) => ground = fuller,
                        None => victims.push(entry),
                    }
                }
                let evicted: Vec<_> = victims
                    .iter()
                    .filter(|e| !leaving(e))
                    .map(|e| &e.pod)
                    .collect();
                self.within_budgets(&evicted, demand.elsewhere)
                    .then_some(())?;
                Some(Eviction {
                    cost: (
                        evicted.iter().map(|pod| pod.priority).max(),
                        evicted.iter().filter(|pod| pod.gang.is_some()).count(),
                        evicted.len(),
                        evicted.iter().map(|pod| pod.wanted.min(u64::BITS)).sum(),
                    ),
                    victims: victims.iter().map(|e| e.pod.name.uid.clone()).collect(),
                    chips: seat_guests(&ground, demand)?,
                })
            });
        evictions.min_by_key(|eviction| eviction.cost)
    }

    /// A reservation that lasts until the victims have had their time to stop.
    pub(super) fn hold(&self, slot: Slot, chips: ChipSet, victims: &[Uid]) -> Reservation {
        let grace = victims.iter().map(|uid| self.pods[uid].pod.grace).max();
        Reservation {
            stage: Stage::Awaiting,
            until: self.deadline() + grace.unwrap_or_default(),
            victims: victims.to_vec(),
            ..self.reservation(slot, chips)
        }
    }

    /// Counts the pod as leaving from now on, and against its budgets.
    pub(super) fn doom(&mut self, uid: &Uid) {
        let deadline = self.deadline();
        let Some(entry) = self.pods.get_mut(uid) else {
            return;
        };
        entry.doomed_until = deadline;
        let budgets = self
            .budgets
            .get_mut(&*entry.pod.name.namespace)
            .into_iter()
            .flatten();
        for (_, budget) in budgets {
            if budget.selector.matches(&entry.pod.labels) && !budget.spent.contains(uid) {
                budget.spent.push(uid.clone());
            }
        }
        self.touch_gang_of(uid);
    }

    pub(super) fn evict(&mut self, uid: &Uid) {
        self.doom(uid);
        self.actions
            .push(Action::Evict(self.pods[uid].pod.name.clone()));
    }

    pub(crate) fn eviction_failed(&mut self, uid: &Uid, cause: &str) {
        let deadline = self.deadline();
        let Some(entry) = self.pods.get_mut(uid) else {
            return;
        };
        (entry.doomed_until, entry.spared_until) = (self.now, deadline);
        self.warn(
            uid,
            "EvictionFailed",
            format!("ascend-sched could not evict this pod: {cause}"),
        );
        self.touch_gang_of(uid);
        let slot = self.slot_of(&self.pods[uid]);
        for other in slot
            .map(|slot| self.hosts[slot].tenants.clone())
            .unwrap_or_default()
        {
            if self.pods[&other]
                .reservation()
                .is_some_and(|r| r.victims.contains(uid))
            {
                self.release(&other);
                self.wake(&other);
            }
        }
    }
}

impl Ground<'_> {
    /// A copy, with this tenant back in.
    fn with(&self, tenant: Option<&Entry>) -> Option<Ground<'static>> {
        let (mut node, mut room) = (self.node.clone(), self.room.as_ref().clone());
        if let Some(entry) = tenant {
            node.set_busy(node.busy() | entry.chips()).ok()?;
            room.subtract(&entry.pod.requests);
        }
        let room = Cow::Owned(room);
        Some(Ground { node, room })
    }
}

/// Each guest's chips, if all fit.
fn seat_guests(ground: &Ground<'_>, demand: &Demand<'_>) -> Option<Vec<ChipSet>> {
    let Ground { mut node, mut room } = ground.with(None)?;
    let seat = |(pod, fit): &(&Pod, &Fit<'_>)| {
        let chips = fit
            .pick(&node)
            .ok()
            .filter(|_| room.lacks(&pod.requests).is_none())?;
        node.allocate(chips).ok()?;
        room.to_mut().subtract(&pod.requests);
        Some(chips)
    };
    demand.guests.iter().map(seat).collect()
}
