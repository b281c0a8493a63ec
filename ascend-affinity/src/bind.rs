//! Setting a thread's CPU mask and memory policy in the kernel.

use std::ffi::{c_int, c_ulong};
use std::{io, ptr};

use rustix::thread::{CpuSet as Mask, Pid, sched_getaffinity, sched_setaffinity};

use crate::{CpuSet, Error, NodeId, Result, Warning};

/// Past this, rustix panics and core_affinity aborts the process.
const MASK_BITS: u32 = Mask::MAX_CPU as u32;

const WORD_BITS: usize = c_ulong::BITS as usize;
/// The most nodes that Linux can be built for.
const NODE_BITS: usize = 1024;

/// What binding a thread achieved.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The CPUs that the thread now runs on, read back from the kernel.
    pub cpus: CpuSet,
    /// The node whose memory it now prefers, if one was asked for and granted.
    pub memory_node: Option<NodeId>,
    /// What was asked for, and refused by the kernel or the container.
    pub skipped: Vec<Warning>,
}

/// Binds the calling thread to `cpus`, and makes it prefer `memory` for pages that it touches from
/// now on. Threads and programs that it starts inherit both.
///
/// What the kernel or the container refuses is in [`Binding::skipped`], and the rest is still done.
///
/// # Errors
/// If `cpus` is empty, or has an id of 1024 or more. The thread is then as it was.
pub fn bind_thread(cpus: &CpuSet, memory: Option<NodeId>) -> Result<Binding> {
    // After this, the mask may no longer be the one that the process was given.
    process_cpus()?;
    let outcome = sched_setaffinity(None, &mask(cpus)?);
    let mut binding = read_back(cpus, outcome.map_err(Into::into))?;
    if let Some(node) = memory {
        match MemoryPolicy::preferring(node).and_then(|policy| policy.set()) {
            Ok(()) => binding.memory_node = Some(node),
            Err(error) => binding.skipped.push(Warning::MemoryRefused {
                node,
                reason: error.to_string(),
            }),
        }
    }
    Ok(binding)
}

/// Binds the calling thread to one CPU, as [`bind_thread`] does, and leaves its memory alone.
pub fn pin_thread(cpu: u32) -> Result<Binding> {
    let cpus = CpuSet::from_iter([cpu]);
    mask(&cpus)?;
    process_cpus()?;
    let pinned = core_affinity::set_for_current(core_affinity::CoreId { id: cpu as usize });
    read_back(
        &cpus,
        pinned.then_some(()).ok_or_else(io::Error::last_os_error),
    )
}

/// The CPUs that the calling thread may run on, from the kernel.
pub fn thread_cpus() -> Result<CpuSet> {
    cpus_of(None)
}

/// The main thread's CPUs when this crate first looked, which is before it bound any thread.
pub(crate) fn process_cpus() -> Result<&'static CpuSet> {
    static CPUS: std::sync::OnceLock<CpuSet> = std::sync::OnceLock::new();
    if let Some(cpus) = CPUS.get() {
        return Ok(cpus);
    }
    let cpus = cpus_of(Some(rustix::process::getpid()))?;
    Ok(CPUS.get_or_init(|| cpus))
}

/// Sets the CPUs of another thread of this process.
pub(crate) fn move_thread(thread: Pid, cpus: &CpuSet) -> Result<()> {
    sched_setaffinity(Some(thread), &mask(cpus)?).map_err(Error::io("set a thread's CPU mask"))
}

fn cpus_of(thread: Option<Pid>) -> Result<CpuSet> {
    let mask = sched_getaffinity(thread).map_err(Error::io("read the CPU mask"))?;
    Ok((0..MASK_BITS)
        .filter(|cpu| mask.is_set(*cpu as usize))
        .collect())
}

fn mask(cpus: &CpuSet) -> Result<Mask> {
    match cpus.iter().next_back() {
        None => return Err(Error::EmptyCpuSet),
        Some(cpu @ MASK_BITS..) => {
            return Err(Error::CpuOutOfRange {
                cpu,
                limit: MASK_BITS,
            });
        }
        Some(_) => {}
    }
    let mut mask = Mask::new();
    cpus.iter().for_each(|cpu| mask.set(cpu as usize));
    Ok(mask)
}

/// The kernel grants a mask as long as one of its CPUs is usable, and drops the others in silence.
fn read_back(wanted: &CpuSet, outcome: io::Result<()>) -> Result<Binding> {
    let cpus = thread_cpus()?;
    let (refused, reason) = match outcome {
        Ok(()) => (
            wanted.difference(&cpus),
            "they are offline, or outside the container's cpuset".into(),
        ),
        Err(error) => (wanted.clone(), format!("sched_setaffinity: {error}")),
    };
    let skipped = (!refused.is_empty()).then_some(Warning::CpusRefused {
        cpus: refused,
        reason,
    });
    Ok(Binding {
        cpus,
        memory_node: None,
        skipped: skipped.into_iter().collect(),
    })
}

/// A thread's memory policy.
#[derive(Debug, Clone)]
struct MemoryPolicy {
    mode: c_int,
    nodes: [c_ulong; NODE_BITS / WORD_BITS],
}

impl MemoryPolicy {
    const DEFAULT: Self = Self {
        mode: libc::MPOL_DEFAULT,
        nodes: [0; _],
    };
    /// Both calls take one more than the number of bits in the mask.
    const MAX_NODE: c_ulong = NODE_BITS as c_ulong + 1;

    fn preferring(NodeId(node): NodeId) -> io::Result<Self> {
        let mut policy = Self {
            mode: libc::MPOL_PREFERRED,
            ..Self::DEFAULT
        };
        let word = policy
            .nodes
            .get_mut(node as usize / WORD_BITS)
            .ok_or(io::ErrorKind::InvalidInput)?;
        *word = 1 << (node as usize % WORD_BITS);
        Ok(policy)
    }

    fn current() -> Option<Self> {
        let mut policy = Self::DEFAULT;
        let (mode, nodes) = (&raw mut policy.mode, policy.nodes.as_mut_ptr());
        // SAFETY: the kernel writes one int to `mode`, and at most `NODE_BITS` bits to `nodes`.
        let status = unsafe {
            libc::syscall(
                libc::SYS_get_mempolicy,
                mode,
                nodes,
                Self::MAX_NODE,
                ptr::null::<u8>(),
                0 as c_ulong,
            )
        };
        (status == 0).then_some(policy)
    }

    fn set(&self) -> io::Result<()> {
        // SAFETY: the kernel reads `NODE_BITS` bits from `nodes`, and writes nothing.
        let status = unsafe {
            libc::syscall(
                libc::SYS_set_mempolicy,
                self.mode,
                self.nodes.as_ptr(),
                Self::MAX_NODE,
            )
        };
        (status == 0)
            .then_some(())
            .ok_or_else(io::Error::last_os_error)
    }
}

/// A thread's CPUs and memory policy before it was bound.
#[derive(Debug, Clone)]
pub(crate) struct Unbound {
    cpus: CpuSet,
    /// `None` where the container forbids memory policies, so that binding will not change it.
    memory: Option<MemoryPolicy>,
}

impl Unbound {
    pub(crate) fn save() -> Result<Self> {
        Ok(Self {
            cpus: thread_cpus()?,
            memory: MemoryPolicy::current(),
        })
    }

    pub(crate) fn restore_memory(&self) {
        // A container that refuses this has refused the change too.
        let _ = self.memory.as_ref().map(MemoryPolicy::set);
    }

    pub(crate) fn restore(&self) -> Result<Binding> {
        self.restore_memory();
        bind_thread(&self.cpus, None)
    }
}
