//! The table of threads: each one's device, and its claim on that device's cores.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::ThreadId;

use rustix::thread::{Pid, gettid};

use super::life::{Life, Lives};
use super::{Cpus, Policy};
use crate::{CpuSet, Placement, UserId, bind};

/// A thread's device, which the thread reads without the table's lock.
#[derive(Debug, Clone)]
pub(super) struct Slot(Arc<AtomicU32>);

impl Slot {
    const DETACHED: u32 = u32::MAX;

    /// `None` once the slot has left the table.
    pub(super) fn get(&self) -> Option<UserId> {
        Some(self.device()).filter(|device| device.0 != Self::DETACHED)
    }

    /// For a slot that is in the table.
    pub(super) fn device(&self) -> UserId {
        UserId(self.0.load(Ordering::Acquire))
    }
}

/// A bound thread's part of a device's cores. The thread removes its claim before it exits, so
/// under the table's lock `thread` names no other.
struct Claim {
    thread: Pid,
    device: UserId,
    /// An index into the device's cores, or `None` for the remainder.
    core: Option<usize>,
}

pub(super) struct Registry {
    policy: Policy,
    slots: HashMap<ThreadId, Slot>,
    claims: HashMap<ThreadId, Claim>,
    lives: Lives,
    /// Threads on each device.
    loads: Vec<usize>,
    /// The place in the list that round-robin has reached.
    turn: usize,
}

impl Registry {
    pub(super) fn new(policy: Policy, devices: usize) -> Self {
        Self {
            policy,
            slots: HashMap::new(),
            claims: HashMap::new(),
            lives: Lives::default(),
            loads: vec![0; devices],
            turn: 0,
        }
    }

    pub(super) fn loads(&mut self) -> &[usize] {
        self.remove_ended();
        &self.loads
    }

    /// Sees to it that an entry which another thread has just made does not outlive its thread.
    pub(super) fn watch(&mut self, thread: ThreadId, life: Life) {
        if !self.lives.watch(thread, life) {
            self.remove_slot(thread);
        } else if self.lives.has_doubled() {
            self.remove_ended();
        }
    }

    /// A thread that has a claim removes that itself.
    fn remove_ended(&mut self) {
        for thread in self.lives.take_ended() {
            self.remove_slot(thread);
        }
    }

    /// For a thread that is exiting.
    pub(super) fn remove_for_good(&mut self, thread: ThreadId, placements: &[Placement]) {
        self.remove(thread, placements);
        self.lives.note_end(thread);
    }

    pub(super) fn device_of(&self, thread: ThreadId) -> Option<UserId> {
        self.slots.get(&thread).map(Slot::device)
    }

    /// The thread's slot, with a device from `list` if it is new. The list is not empty.
    pub(super) fn assign(&mut self, thread: ThreadId, list: &[UserId]) -> Slot {
        if let Some(slot) = self.slots.get(&thread) {
            return slot.clone();
        }
        let place = match self.policy {
            Policy::RoundRobin => self.turn,
            Policy::LeastLoaded => {
                let loads = self.loads();
                (0..list.len())
                    .min_by_key(|place| loads[list[*place].0 as usize])
                    .unwrap_or(0)
            }
        };
        self.turn = (place + 1) % list.len();
        self.attach(thread, list[place])
    }

    pub(super) fn attach(&mut self, thread: ThreadId, UserId(device): UserId) -> Slot {
        let slot = self
            .slots
            .entry(thread)
            .or_insert_with(|| Slot(Arc::new(Slot::DETACHED.into())));
        if let Some(load) = self
            .loads
            .get_mut(slot.0.swap(device, Ordering::AcqRel) as usize)
        {
            *load -= 1;
        }
        self.loads[device as usize] += 1;
        slot.clone()
    }

    pub(super) fn remove(&mut self, thread: ThreadId, placements: &[Placement]) -> Option<UserId> {
        self.release(thread, placements);
        self.remove_slot(thread)
    }

    fn remove_slot(&mut self, thread: ThreadId) -> Option<UserId> {
        self.lives.forget(thread);
        let device = self
            .slots
            .remove(&thread)?
            .0
            .swap(Slot::DETACHED, Ordering::AcqRel);
        self.loads[device as usize] -= 1;
        Some(UserId(device))
    }

    /// Gives the calling thread its part of a device's CPUs, and says which kind of part it got.
    pub(super) fn claim(
        &mut self,
        thread: ThreadId,
        device: UserId,
        wanted: Cpus,
        placements: &[Placement],
    ) -> (Cpus, CpuSet) {
        self.release(thread, placements);
        let placement = &placements[device.0 as usize];
        if wanted == Cpus::All {
            return (wanted, placement.cpus.clone());
        }
        // The last free core is never given away, so that there is always a remainder.
        let free = self.free_cores(device, placement);
        let core = (wanted == Cpus::OwnCore && free.len() > 1).then(|| free[0]);
        self.claims.insert(
            thread,
            Claim {
                thread: gettid(),
                device,
                core,
            },
        );
        let Some(core) = core else {
            return (Cpus::Remainder, self.remainder(device, placement));
        };
        self.resize_remainder(device, placement);
        (wanted, placement.cores[core].clone())
    }

    pub(super) fn release(&mut self, thread: ThreadId, placements: &[Placement]) {
        if let Some(Claim {
            device,
            core: Some(_),
            ..
        }) = self.claims.remove(&thread)
        {
            self.resize_remainder(device, &placements[device.0 as usize]);
        }
    }

    fn claims_on(&self, device: UserId) -> impl Iterator<Item = &Claim> {
        self.claims
            .values()
            .filter(move |claim| claim.device == device)
    }

    fn free_cores(&self, device: UserId, placement: &Placement) -> Vec<usize> {
        let taken: Vec<_> = self
            .claims_on(device)
            .filter_map(|claim| claim.core)
            .collect();
        (0..placement.cores.len())
            .filter(|core| !taken.contains(core))
            .collect()
    }

    fn remainder(&self, device: UserId, placement: &Placement) -> CpuSet {
        self.free_cores(device, placement)
            .into_iter()
            .flat_map(|core| placement.cores[core].iter())
            .collect()
    }

    /// Moves the threads that share the remainder off a core that was taken, or onto one that was freed.
    fn resize_remainder(&self, device: UserId, placement: &Placement) {
        let remainder = self.remainder(device, placement);
        for claim in self.claims_on(device).filter(|claim| claim.core.is_none()) {
            // CPUs that the kernel refuses were reported to the thread when it was bound to them.
            let _ = bind::move_thread(claim.thread, &remainder);
        }
    }
}
