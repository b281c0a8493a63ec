//! Mistakes that hardware would let pass.

use std::fmt;
use std::io::Write;

use ascend_sys::acl::ACL_ERROR_RT_INTERNAL_ERROR;

use crate::config::{Checks, checks};
use crate::entry::{Call, Outcome};
use crate::summary;

/// A program that makes one mistake in a loop needs no more than this many reports.
const MAX_KEPT: usize = 1000;

/// What kind of mistake a [`Finding`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FindingKind {
    /// Two uses of the same bytes, one of them a write or a free, with nothing to order them.
    Race,
    /// The host changed pinned memory between the queuing of a copy and its execution.
    PinnedChanged,
    /// A copy or a tensor reaches outside its allocation.
    OutOfBounds,
    /// Memory or a handle was used after it was freed, or never existed.
    UseAfterFree,
    /// Memory or a handle was freed twice.
    DoubleFree,
    /// A workspace is too small, or is not device memory.
    Workspace,
    /// Memory of another device, or of the host, where this device cannot reach it.
    WrongDevice,
    /// An address lacks the alignment that CANN asks for.
    Misaligned,
    /// An asynchronous copy or a memset used host memory that is not pinned.
    Pageable,
    /// An output overlaps itself, another output, or part of an input.
    Overlap,
    /// An operator was given an index out of range.
    Index,
    /// Another use that CANN leaves undefined.
    Undefined,
    /// Something was still alive at `aclFinalize`.
    Leak,
    /// A reserved address was used while no physical memory was mapped to it.
    Unmapped,
    /// The ranks of a communicator disagree on a call, or are in a deadlock.
    Collective,
}

/// One mistake, which was also printed on stderr.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub kind: FindingKind,
    /// The C function in which the mistake was made.
    pub call: &'static str,
    /// The allocation, handles and streams involved.
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} in {}: {}", self.kind, self.call, self.message)
    }
}

/// Whether a chip carries on correctly, so that only the level `strict` objects.
fn is_harmless(kind: FindingKind, call: Call) -> bool {
    use FindingKind::*;
    matches!(
        (kind, call.0),
        // A process's end frees everything.
        (Leak, _)
        // CANN turns a pageable copy into a blocking one, and checks no alignment
        // (`ApiErrorDecorator::MemcpyAsync`). torch_npu relies on both.
        | (Pageable | Misaligned, "aclrtMemcpyAsync")
        // It subtracts two readings of the device's one clock (`Event::ElapsedTime`).
        | (Undefined, "aclrtEventElapsedTime")
    )
}

#[derive(Default)]
pub(crate) struct Findings {
    kept: Vec<Finding>,
    /// The first one that no synchronize has failed for yet.
    unannounced: Option<Finding>,
}

impl Findings {
    pub(crate) fn report(&mut self, kind: FindingKind, call: Call, message: String) {
        let checks = checks();
        if checks != Checks::Strict && is_harmless(kind, call) {
            return;
        }
        let finding = Finding {
            kind,
            call: call.0,
            message,
        };
        if checks != Checks::Warn {
            self.unannounced.get_or_insert_with(|| finding.clone());
        }
        if self.kept.len() < MAX_KEPT {
            // Not `eprintln!`, which panics on a closed stderr.
            let _ = writeln!(std::io::stderr(), "ascend-sim: {finding}");
            summary::note_finding(&finding.to_string());
            self.kept.push(finding);
        }
    }

    /// What a synchronize returns.
    pub(crate) fn announce(&mut self) -> Outcome {
        self.unannounced.take().map_or(Ok(()), |finding| {
            Err(failure!(ACL_ERROR_RT_INTERNAL_ERROR, "{finding}"))
        })
    }

    pub(crate) fn take(&mut self) -> Vec<Finding> {
        std::mem::take(self).kept
    }
}
