//! The calling thread's side of a manager.
//!
//! A lookup compares the manager's epoch with the one at which the thread last looked. Whoever moves
//! a thread writes its slot and then changes the epoch, and the thread reads them in the opposite
//! order, so it never files an old device under a new epoch. Threads that were not moved find their
//! slot unchanged, and take no lock either.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, ThreadId};

use parking_lot::MutexGuard;

use super::registry::{Registry, Slot};
use super::{AffinityManager, Shared};
use crate::bind::Unbound;
use crate::{Binding, Error, Result, UserId, Warning, bind_thread};

/// Which of its device's CPUs a thread runs on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cpus {
    /// All the device's CPUs, including cores that other threads have taken.
    #[default]
    All,
    /// One core, with its SMT siblings, until the thread exits or moves. A device's last core is
    /// never taken: the thread gets the remainder instead, with a [`Warning::NoSpareCore`].
    OwnCore,
    /// The cores that no thread has taken. The mask shrinks and grows as they are taken and freed.
    Remainder,
}

/// No manager has this epoch or id.
const NEVER: u64 = 0;

thread_local! {
    /// The epoch of the last lookup, and its answer.
    static LAST: Cell<(u64, UserId)> = const { Cell::new((NEVER, UserId(0))) };
    /// The manager and device that this thread's context and CPUs were last set for.
    static APPLIED: Cell<(u64, UserId)> = const { Cell::new((NEVER, UserId(0))) };
    static MEMBERS: RefCell<Vec<Member>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn fresh_epoch() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(NEVER + 1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Makes every thread check its slot at its next lookup.
pub(super) fn announce(shared: &Shared) {
    // A swap, so that whoever sees this epoch also sees the slots behind the one that it replaces.
    shared.epoch.swap(fresh_epoch(), Ordering::AcqRel);
}

#[inline]
pub(super) fn cached(shared: &Shared) -> Option<UserId> {
    let (epoch, device) = LAST.get();
    (epoch == shared.epoch.load(Ordering::Acquire)).then_some(device)
}

/// This thread's place in one manager, which it gives up when it exits.
struct Member {
    manager: Weak<Shared>,
    thread: ThreadId,
    slot: Option<Slot>,
    bound: Option<(Cpus, Unbound)>,
}

impl Drop for Member {
    fn drop(&mut self) {
        if let Some(shared) = self.manager.upgrade() {
            shared
                .registry
                .lock()
                .remove_for_good(self.thread, &shared.placements);
        }
    }
}

impl Member {
    fn device(&mut self, shared: &Shared) -> UserId {
        self.slot.as_ref().and_then(Slot::get).unwrap_or_else(|| {
            // Being detached cost the thread its claim, even if it gets the same device again.
            APPLIED.set((NEVER, UserId(0)));
            let mut registry = shared.registry.lock();
            self.slot
                .insert(registry.assign(self.thread, &shared.list))
                .device()
        })
    }

    fn bind(
        &self,
        shared: &Shared,
        device: UserId,
        wanted: Cpus,
        before: &Unbound,
    ) -> Result<Binding> {
        let memory = shared.placements[device.0 as usize].memory_node;
        // Held while we bind, so that nobody changes the remainder in between.
        let mut registry = shared.registry.lock();
        let (granted, cpus) = registry.claim(self.thread, device, wanted, &shared.placements);
        let mut binding = bind_thread(&cpus, memory)
            .inspect_err(|_| registry.release(self.thread, &shared.placements))?;
        if binding.memory_node.is_none() {
            before.restore_memory();
        }
        binding
            .skipped
            .extend((granted != wanted).then_some(Warning::NoSpareCore { device }));
        Ok(binding)
    }
}

pub(super) fn log(binding: &Binding) {
    binding
        .skipped
        .iter()
        .for_each(|warning| tracing::warn!("{warning}"));
}

impl AffinityManager {
    /// Binds the calling thread to its device's CPUs and memory, now and after each move to another
    /// device.
    ///
    /// What the container refuses is in [`Binding::skipped`], and is not an error.
    pub fn bind(&self, cpus: Cpus) -> Result<Binding> {
        let device = self.current()?;
        self.as_member(|member| {
            let before = member
                .bound
                .as_ref()
                .map_or_else(Unbound::save, |(_, before)| Ok(before.clone()))?;
            let binding = member.bind(&self.0, device, cpus, &before)?;
            member.bound = Some((cpus, before));
            Ok(binding)
        })
    }

    /// Gives the calling thread the CPUs and memory policy that it had before [`bind`](Self::bind).
    /// It keeps its device.
    pub fn unbind(&self) -> Result<()> {
        let restored = self.as_member(|member| {
            self.0
                .registry
                .lock()
                .release(member.thread, &self.0.placements);
            member
                .bound
                .take()
                .map(|(_, before)| before.restore())
                .transpose()
        })?;
        restored.iter().for_each(log);
        Ok(())
    }

    /// A lookup that the cache could not answer.
    #[cold]
    pub(super) fn follow(&self) -> Result<UserId> {
        let epoch = self.0.epoch.load(Ordering::Acquire);
        let device = self.as_member(|member| Ok(member.device(&self.0)))?;
        if APPLIED.get() != (self.0.id, device) {
            // If a step fails, the next lookup starts again.
            LAST.set((NEVER, device));
            APPLIED.set((NEVER, device));
            self.device(device)?.make_current()?;
            let binding = self.as_member(|member| {
                let bound = member.bound.as_ref();
                bound
                    .map(|(cpus, before)| member.bind(&self.0, device, *cpus, before))
                    .transpose()
            })?;
            APPLIED.set((self.0.id, device));
            binding.iter().for_each(log);
        }
        LAST.set((epoch, device));
        Ok(device)
    }

    pub(super) fn move_self(&self, device: UserId) -> Result<()> {
        self.as_member(|member| {
            if member.slot.as_ref().and_then(Slot::get).is_none() {
                APPLIED.set((NEVER, device));
            }
            member.slot = Some(self.0.registry.lock().attach(member.thread, device));
            Ok(())
        })?;
        self.follow().map(drop)
    }

    /// Locks the table for a call about other threads. The caller's own entry, should another thread
    /// make one, then goes when it exits.
    pub(super) fn enrolled(&self) -> MutexGuard<'_, Registry> {
        // A thread that is exiting has given up its entry already.
        let _ = self.as_member(|_| Ok(()));
        self.0.registry.lock()
    }

    /// `action` must not log or call CANN, since a subscriber or a callback may call us again.
    fn as_member<T>(&self, action: impl FnOnce(&mut Member) -> Result<T>) -> Result<T> {
        let with_members = |members: &RefCell<Vec<Member>>| {
            let mut members = members.borrow_mut();
            members.retain(|member| member.manager.strong_count() > 0);
            let known = members
                .iter()
                .position(|member| member.manager.as_ptr() == Arc::as_ptr(&self.0));
            let index = known.unwrap_or_else(|| {
                let (manager, thread) = (Arc::downgrade(&self.0), thread::current().id());
                members.push(Member {
                    manager,
                    thread,
                    slot: None,
                    bound: None,
                });
                members.len() - 1
            });
            action(&mut members[index])
        };
        MEMBERS
            .try_with(with_members)
            .unwrap_or(Err(Error::ThreadExiting))
    }
}
