//! One bound thread and one feeder for each device, all taking tensors from one list.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use ascend_affinity::AffinityManager;
use ascend_ops::{DeviceBuffer, Tensor};
use ascend_rt::{DType, Device};
use ascend_tdt::{Feeder, Transport};
use indicatif::{ProgressBar, ProgressStyle};

use crate::input::Input;
use crate::quantile::Quantile;

/// A larger tensor travels in pieces of about this size, so that little pinned memory serves any model.
pub(crate) const PIECE: usize = 2 << 20;
/// How many pieces are loaded ahead.
const DEPTH: usize = 3;

#[derive(Clone)]
pub(crate) struct Job {
    pub(crate) inputs: Arc<[(Input, DType)]>,
    pub(crate) quantiles: Arc<[Quantile]>,
    pub(crate) abs: bool,
    pub(crate) can_count: bool,
    pub(crate) transport: Transport,
    pub(crate) manager: AffinityManager,
    pub(crate) devices: usize,
}

/// The places in a job's inputs that the devices have yet to take.
struct Remaining {
    places: Vec<usize>,
    next: AtomicUsize,
}

impl Job {
    pub(crate) fn bytes(&self) -> usize {
        self.inputs.iter().map(|(input, _)| input.bytes()).sum()
    }

    /// The k of each quantile among `len` elements.
    pub(crate) fn ranks_among(&self, len: usize) -> Vec<usize> {
        self.quantiles.iter().map(|it| it.rank_among(len)).collect()
    }

    /// Loads each input as a vector, and gives what `work` makes of it and its place, in order.
    pub(crate) fn map<T: Send>(
        &self,
        work: impl Fn(usize, &Tensor) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let results = self.map_some((0..self.inputs.len()).collect(), work)?;
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Like [`Self::map`], for the inputs at `places`.
    pub(crate) fn map_some<T: Send>(
        &self,
        mut places: Vec<usize>,
        work: impl Fn(usize, &Tensor) -> Result<T> + Sync,
    ) -> Result<Vec<(usize, T)>> {
        let size = |place: &usize| self.inputs[*place].0.bytes() as u64;
        // The largest first, so that the devices end together.
        places.sort_by_key(|place| std::cmp::Reverse(size(place)));
        // It draws only on a terminal.
        let progress = ProgressBar::new(places.iter().map(size).sum()).with_style(
            ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {eta}")?,
        );
        let (count, next) = (places.len(), AtomicUsize::new(0));
        let remaining = Arc::new(Remaining { places, next });
        let counted = |place: usize, tensor: &Tensor| {
            let name = self.inputs[place].0.name();
            let result = work(place, tensor).with_context(|| format!("in {name:?}"))?;
            progress.inc(size(&place));
            Ok(result)
        };
        // A failure leaves the other devices no more tensors to take.
        let on_device = |device| {
            self.run_on(&device, Arc::clone(&remaining), &counted)
                .inspect_err(|_| remaining.next.store(count, Ordering::Relaxed))
        };
        let results = std::thread::scope(|scope| {
            let workers = (self.manager.device_ids().take(self.devices))
                .map(|id| self.manager.spawn_scoped(scope, id, on_device))
                .collect::<Result<Vec<_>, _>>()?;
            workers
                .into_iter()
                .map(|worker| {
                    worker
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect::<Result<Vec<_>>>()
        });
        progress.finish_and_clear();
        let mut results: Vec<_> = results?.into_iter().flatten().collect();
        results.sort_by_key(|(place, _)| *place);
        Ok(results)
    }

    fn run_on<T>(
        &self,
        device: &Device,
        remaining: Arc<Remaining>,
        work: &dyn Fn(usize, &Tensor) -> Result<T>,
    ) -> Result<Vec<(usize, T)>> {
        let (stream, inputs) = (device.stream()?, self.inputs.clone());
        let current = Mutex::new((0, 0..0));
        // The producer inherits this thread's CPUs.
        let builder = Feeder::builder(&stream).transport(self.transport);
        let feeder = builder.depth(DEPTH).spawn(move |batch| {
            let (place, rows) = &mut *current.lock().unwrap_or_else(PoisonError::into_inner);
            if rows.start == rows.end {
                let next = remaining.next.fetch_add(1, Ordering::Relaxed);
                let Some(&next) = remaining.places.get(next) else {
                    return Ok(None);
                };
                (*place, *rows) = (next, 0..inputs[next].0.rows());
            }
            let (input, dtype) = &inputs[*place];
            let row = input.bytes() / input.rows();
            let piece = rows.start..rows.end.min(rows.start + PIECE.div_ceil(row));
            rows.start = piece.end;
            let target = batch.bytes(*dtype, &[piece.len() * row / dtype.size()])?;
            input.read_rows(piece.clone(), target)?;
            Ok(Some((*place, piece.start * row)))
        })?;

        let (mut results, mut joined) = (Vec::new(), None);
        for batch in feeder {
            let batch = batch?;
            let ((place, start), mut bytes) = (batch.tag, batch.tensors[0].bytes().clone());
            let (end, (input, dtype)) = (start + bytes.len(), &self.inputs[place]);
            if bytes.len() < input.bytes() {
                // SAFETY: it is used only once the pieces have covered it.
                let allocate = || unsafe { DeviceBuffer::uninit(&stream, input.bytes()) };
                let whole = joined.take().map_or_else(allocate, Ok)?;
                whole.view(start..end)?.copy_from(&bytes, &stream)?;
                if end < whole.len() {
                    joined = Some(whole);
                    continue;
                }
                bytes = whole;
            }
            let tensor = Tensor::from_bytes(&stream, &bytes, *dtype, [bytes.len() / dtype.size()])?;
            results.push((place, work(place, &tensor)?));
        }
        Ok(results)
    }
}
