//! Copies and fills between spans.
//!
//! A queued copy needs both addresses on 64 bytes. If both have the same offset from that boundary, a
//! blocking copy moves the bytes up to the boundary, and the rest is queued. If the offsets differ, the
//! whole copy blocks. Without a stream, everything blocks.

use std::ffi::c_void;

use ascend_rt::internal::{check_not_capturing, is_capturing, wait_for_work};
use ascend_rt::sys::acl::{
    ACL_MEMCPY_DEVICE_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE,
    aclrtMemcpyKind,
};
use ascend_rt::{ChipFamily, acl_call};

use crate::block::{ALIGNMENT, Block};
use crate::bounds::overlap;
use crate::graph::capture::{add_raw_step, wants_steps};
use crate::launch::{BufferUse, Use, access, mirrored};
use crate::observer::announce;
use crate::span::Span;
use crate::{Device, Result, Stream};

/// Memory that is not pinned travels through pinned pieces of this size.
const STAGE: usize = 8 << 20;
/// A fill uploads this much of its pattern, and doubles it on the device.
const PATTERN: usize = 4096;

/// The bytes before the first aligned one.
fn head(span: &Span) -> usize {
    span.len().min(span.address().wrapping_neg() % ALIGNMENT)
}

/// # Safety
/// Both ends hold `len` bytes, and no queued work conflicts with the copy.
unsafe fn blocking(
    device: &Device,
    to: *mut c_void,
    from: *const c_void,
    len: usize,
    kind: aclrtMemcpyKind,
) -> Result<()> {
    let _bound = device.bind()?;
    // SAFETY: the caller's promise.
    unsafe { acl_call!(device, aclrtMemcpy(to, len, from, len, kind)) }
}

/// Runs a transfer of several pieces as one use of any `SyncedMemory` that it touches, so that a
/// host slice refuses all of it or none. The first span is written, and a second is read.
/// `transfer` gets them without their mirrors.
fn as_one_use<const N: usize>(
    spans: [&Span; N],
    stream: Option<&Stream>,
    transfer: impl FnOnce([&Span; N]) -> Result<()>,
) -> Result<()> {
    if spans.iter().all(|span| span.mirror.is_none()) || is_capturing() {
        return transfer(spans);
    }
    let uses: [_; N] =
        std::array::from_fn(|at| BufferUse::new(spans[at], [Use::Overwrite, Use::Read][at]));
    mirrored(stream, &uses, || {
        transfer(spans.map(Span::without_mirror).each_ref())
    })
}

/// Copies between spans of one length, at least one of them on a device.
pub(crate) fn copy(to: &Span, from: &Span, stream: Option<&Stream>) -> Result<()> {
    assert_eq!(to.len(), from.len());
    let head = if to.address() % ALIGNMENT == from.address() % ALIGNMENT && stream.is_some() {
        head(to)
    } else {
        to.len()
    };
    if head == 0 || head == to.len() {
        return copy_piece(to, from, stream.filter(|_| head == 0));
    }
    as_one_use([to, from], stream, |spans| {
        let [(to_head, to_rest), (from_head, from_rest)] = spans.map(|span| span.split_at(head));
        copy_piece(&to_head, &from_head, None)?;
        copy_piece(&to_rest, &from_rest, stream)
    })
}

fn uses_of_copy<'a>(to: &'a Span, from: &'a Span) -> [BufferUse<'a>; 2] {
    [
        BufferUse::new(to, Use::Overwrite),
        BufferUse::new(from, Use::Read),
    ]
}

fn copy_piece(to: &Span, from: &Span, stream: Option<&Stream>) -> Result<()> {
    let (device, kind) = match (from.block.is_pinned, to.block.is_pinned) {
        (true, _) => (&to.block.device, ACL_MEMCPY_HOST_TO_DEVICE),
        (_, true) => (&from.block.device, ACL_MEMCPY_DEVICE_TO_HOST),
        _ => (&to.block.device, ACL_MEMCPY_DEVICE_TO_DEVICE),
    };
    let len = to.len();
    if len == 0 {
        return Ok(());
    }
    let uses = uses_of_copy(to, from);
    // The caller announces a copy between device buffers, whatever route it takes.
    if kind != ACL_MEMCPY_DEVICE_TO_DEVICE {
        announce(None, &uses);
    }
    let device = device.clone();
    // SAFETY: both spans hold `len` bytes of ours, and `transfer` orders the copy with their other uses.
    transfer(stream, &uses, move |stream, uses| unsafe {
        let (to, from) = (uses[0].0.pointer(), uses[1].0.pointer());
        match stream {
            Some(stream) => acl_call!(
                device,
                aclrtMemcpyAsync(to, len, from, len, kind, stream.as_raw())
            ),
            None => blocking(&device, to, from, len, kind),
        }
    })
}

/// Makes one copy or memset through [`access`], or keeps it for a graph that is not native.
fn transfer(
    stream: Option<&Stream>,
    uses: &[BufferUse<'_>],
    call: impl Fn(Option<&Stream>, &[BufferUse<'_>]) -> Result<()> + Send + Sync + 'static,
) -> Result<()> {
    match stream.filter(|_| wants_steps()) {
        Some(stream) => add_raw_step(stream, uses, move |stream, uses| {
            announce(Some(stream), uses);
            access(Some(stream), uses, || call(Some(stream), uses))
        }),
        None => access(stream, uses, || call(stream, uses)),
    }
}

/// Copies between any two device spans of one length, on a stream of the target's device.
pub(crate) fn copy_on_devices(to: &Span, from: &Span, stream: &Stream) -> Result<()> {
    if to.block.device != from.block.device {
        check_not_capturing("a copy between devices")?;
        let copied = copy_between_devices(to, from, stream);
        // The source's next writer waits for this copy on the host. With no checkpoint it would wait
        // for all of the stream, which may by then hold a collective that waits for that writer.
        let marked = (stream.checkpoint()).or_else(|error| wait_for_work(stream).and(Err(error)));
        copied.and(marked)?;
    } else if to.block.is(&from.block) && overlap(&to.bytes, &from.bytes) {
        let spare = Span::whole(Block::on_device(stream, from.len())?, from.len());
        copy(&spare, from, Some(stream))?;
        copy(to, &spare, Some(stream))?;
    } else {
        copy(to, from, Some(stream))?;
    }
    announce(Some(stream), &uses_of_copy(to, from));
    Ok(())
}

/// What cannot be queued as a peer copy goes through the host. A blocking copy between devices does
/// not work on mapped pages: Huawei's runtime, `docs/zh/api_ref/11-04_virtual_memory_management.md`.
fn copy_between_devices(to: &Span, from: &Span, stream: &Stream) -> Result<()> {
    // A 310P's peers are sure to reach only memory with a P2P policy. There is little of it, and
    // HCCL needs it: the same folder's `25-02_Enumerations.md`.
    let is_direct = stream.device().family() != ChipFamily::Ascend310P
        && to.address() % ALIGNMENT == from.address() % ALIGNMENT
        && to.block.device.enable_peer_access(&from.block.device)?;
    let through_host = if is_direct { head(to) } else { to.len() };
    if through_host == 0 {
        return copy(to, from, Some(stream));
    }
    as_one_use([to, from], Some(stream), |spans| {
        let [(to_head, to_rest), (from_head, from_rest)] =
            spans.map(|span| span.split_at(through_host));
        staged(&to_head, stream, |stage, at| {
            copy(stage, &from_head.part(at..at + stage.len()), None)
        })?;
        copy(&to_rest, &from_rest, Some(stream))
    })
}

/// Queues the upload of pinned pieces, each of which `fill` gets with its offset in `to`.
fn staged(
    to: &Span,
    stream: &Stream,
    mut fill: impl FnMut(&Span, usize) -> Result<()>,
) -> Result<()> {
    let mut at = 0;
    while at < to.len() {
        let end = if at < head(to) {
            head(to)
        } else {
            to.len().min(at + STAGE)
        };
        let stage = Span::whole(Block::staging(stream, end - at)?, end - at);
        fill(&stage, at)?;
        copy(&to.part(at..end), &stage, Some(stream))?;
        at = end;
    }
    Ok(())
}

/// Queues an upload of `bytes`, which the caller may change as soon as this returns.
pub(crate) fn write(to: &Span, bytes: &[u8], stream: &Stream) -> Result<()> {
    assert_eq!(to.len(), bytes.len());
    let fill = |stage: &Span, at: usize| {
        // SAFETY: a fresh pinned block of this length, which nothing else uses.
        unsafe {
            stage
                .pointer()
                .cast::<u8>()
                .copy_from_nonoverlapping(bytes[at..][..stage.len()].as_ptr(), stage.len())
        };
        Ok(())
    };
    as_one_use([to], Some(stream), |[to]| staged(to, stream, fill))
}

/// Waits for the writer of `from`, and copies it to the host.
///
/// # Safety
/// `to` is valid for writing `from.len()` bytes.
pub(crate) unsafe fn read(from: &Span, to: *mut u8) -> Result<()> {
    check_not_capturing("reading on the host, as `to_vec` and `read` do,")?;
    if from.len() == 0 {
        return Ok(());
    }
    let uses = [BufferUse::new(from, Use::Read)];
    announce(None, &uses);
    // SAFETY: the caller's promise, and `access` has waited for the writer.
    access(None, &uses, || unsafe {
        blocking(
            &from.block.device,
            to.cast(),
            from.pointer(),
            from.len(),
            ACL_MEMCPY_DEVICE_TO_HOST,
        )
    })
}

pub(crate) fn set(to: &Span, byte: u8, stream: Option<&Stream>) -> Result<()> {
    let (device, len) = (&to.block.device, to.len());
    if len == 0 {
        return Ok(());
    }
    let uses = [BufferUse::new(to, Use::Overwrite)];
    announce(None, &uses);
    let device = device.clone();
    // SAFETY: the span holds `len` bytes of ours, and `transfer` orders this with their other uses.
    transfer(stream, &uses, move |stream, uses| unsafe {
        let to = uses[0].0;
        match stream {
            Some(stream) => acl_call!(
                device,
                aclrtMemsetAsync(to.pointer(), len, byte.into(), len, stream.as_raw())
            ),
            None => device.bind().and_then(|_bound| {
                acl_call!(device, aclrtMemset(to.pointer(), len, byte.into(), len))
            }),
        }
    })
}

/// Fills `to` with copies of one element, with no operator.
pub(crate) fn fill(to: &Span, element: &[u8], stream: &Stream) -> Result<()> {
    if let [first, rest @ ..] = element
        && rest.iter().all(|byte| byte == first)
    {
        return set(to, *first, Some(stream));
    }
    // Announce the fill here, since the copies below do not.
    announce(None, &[BufferUse::new(to, Use::Overwrite)]);
    as_one_use([to], Some(stream), |[to]| repeat(to, element, stream))
}

fn repeat(to: &Span, element: &[u8], stream: &Stream) -> Result<()> {
    let (head, mut done) = (head(to), to.len().min(head(to) + PATTERN));
    write(
        &to.part(0..done),
        &element.repeat(done / element.len()),
        stream,
    )?;
    while done < to.len() {
        let len = (done - head).min(to.len() - done);
        copy(
            &to.part(done..done + len),
            &to.part(head..head + len),
            Some(stream),
        )?;
        done += len;
    }
    Ok(())
}
