//! Programs that are hard on a pool. The benchmark `limits` runs them too.

use ascend_mem::{DeviceBuffer, PinnedBuffer, Result, Stream, SyncedMemory};

pub(crate) const MIB: usize = 1 << 20;
/// A row of Qwen's logits, in f32.
pub(crate) const LOGITS: usize = 151_936 * 4;

pub(crate) fn unset(stream: &Stream, bytes: usize) -> Result<DeviceBuffer<u8>> {
    // SAFETY: only what `in_use` has set is ever read.
    unsafe { DeviceBuffer::uninit(stream, bytes) }
}

/// A buffer with queued work at both ends. Setting all of it would only cost the host memory.
pub(crate) fn in_use(stream: &Stream, bytes: usize) -> Result<DeviceBuffer<u8>> {
    let buffer = unset(stream, bytes)?;
    for end in [0, bytes - 1] {
        buffer.view(end..=end)?.fill(1, stream)?;
    }
    Ok(buffer)
}

/// Blocks of log-uniform size from 256 bytes to `largest` come and go, and at least 1 GiB stays. If
/// it `drifts`, a block stays where the rest would be less, so that large blocks come to prevail.
pub(crate) fn churn(
    stream: &Stream,
    seed: u64,
    count: usize,
    largest: usize,
    drifts: bool,
) -> Result<()> {
    let (mut random, mut live, mut bytes) = (fastrand::Rng::with_seed(seed), Vec::new(), 0);
    for _ in 0..count {
        let size = (256.0 * (largest as f64 / 256.0).powf(random.f64())) as usize;
        live.push(unset(stream, size)?);
        bytes += size;
        loop {
            let victim = random.usize(..live.len());
            let margin = if drifts { live[victim].len() } else { largest };
            if bytes < (1 << 30) + margin {
                break;
            }
            bytes -= live.swap_remove(victim).len();
        }
    }
    Ok(())
}

/// Step n makes n rows of logits, keeps 1 MiB, and drops the logits.
pub(crate) fn growing_temporary(stream: &Stream, steps: usize) -> Result<()> {
    let mut kept = Vec::new();
    for step in 1..=steps {
        let _logits = in_use(stream, step * LOGITS)?;
        kept.push(unset(stream, MIB)?);
    }
    Ok(())
}

/// Takes 600 MiB and drops it, keeps 2 MiB, runs `between`, and takes 600 MiB again.
pub(crate) fn small_between_large(stream: &Stream, between: impl Fn() -> Result<()>) -> Result<()> {
    drop(in_use(stream, 600 * MIB)?);
    let _kept = in_use(stream, 2 * MIB)?;
    between()?;
    in_use(stream, 600 * MIB).map(drop)
}

/// Takes 256 MiB and drops it, keeps 1 MiB, and takes 4 bytes.
pub(crate) fn tiny_after_large(stream: &Stream) -> Result<()> {
    drop(in_use(stream, 256 * MIB - 64)?);
    let _kept = in_use(stream, MIB)?;
    in_use(stream, 4).map(drop)
}

/// Adds one row of 1 KiB at a time, and pushes it. Row n holds the number n.
pub(crate) fn growing_rows(stream: &Stream, rows: usize) -> Result<SyncedMemory<u32>> {
    let mut memory = SyncedMemory::zeros(stream, 0)?;
    for row in 0..rows {
        memory.resize((row + 1) * 256)?;
        memory.write(row * 256, &[row as u32; 256])?;
        memory.push(.., stream)?;
    }
    Ok(memory)
}

/// Uploads from a new pinned buffer of 4 MiB, and drops it.
pub(crate) fn uploads(stream: &Stream, count: usize) -> Result<()> {
    let target = unset(stream, 64)?;
    (0..count).try_for_each(|_| {
        target.upload(&PinnedBuffer::zeroed(stream.device(), 4 * MIB)?, 0, stream)
    })
}

/// Writes a new buffer of 4 MiB on one stream, reads it on another, and drops it.
pub(crate) fn handovers(writer: &Stream, reader: &Stream, count: usize) -> Result<()> {
    let target = unset(reader, 1)?;
    (0..count).try_for_each(|_| target.copy_from(&in_use(writer, 4 * MIB)?.view(..1)?, reader))
}
