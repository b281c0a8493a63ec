//! One bound thread and one feeder for each device, all taking tensors from one list.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, bail};
use ascend_affinity::AffinityManager;
use ascend_ops::Tensor;
use ascend_rt::{DType, Device, bf16, f16};
use ascend_tdt::{Feeder, Transport};
use indicatif::{ProgressBar, ProgressStyle};

use crate::input::Input;
use crate::quantile::Quantile;

/// The next tensor is loaded while one is sorted, unless holding two would cost this much more.
const MAX_PREFETCH: usize = 32 << 20;

pub(crate) struct Job {
    pub(crate) inputs: Arc<[(Input, DType)]>,
    pub(crate) quantiles: Vec<Quantile>,
    pub(crate) abs: bool,
    pub(crate) transport: Transport,
}

#[derive(Clone, Copy)]
pub(crate) enum Value {
    /// Every float type that can be sorted fits in one exactly.
    Float(f32),
    Integer(i128),
}

pub(crate) struct Answer {
    /// Places in the job's lists.
    pub(crate) input: usize,
    pub(crate) quantile: usize,
    pub(crate) k: usize,
    pub(crate) value: Value,
    pub(crate) index: i64,
}

impl Job {
    pub(crate) fn bytes(&self) -> usize {
        self.inputs.iter().map(|(input, _)| input.bytes()).sum()
    }

    /// The answers, by tensor and then by quantile.
    pub(crate) fn run(&self, manager: &AffinityManager, devices: usize) -> Result<Vec<Answer>> {
        // It draws only on a terminal.
        let progress = ProgressBar::new(self.bytes() as u64).with_style(
            ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {eta}")?,
        );
        let next = Arc::new(AtomicUsize::new(0));
        // A failure leaves the other devices no more tensors to take.
        let work = |device| {
            self.run_on(&device, &next, &progress)
                .inspect_err(|_| next.store(self.inputs.len(), Ordering::Relaxed))
        };
        let answers = std::thread::scope(|scope| {
            let workers = manager
                .device_ids()
                .take(devices)
                .map(|id| manager.spawn_scoped(scope, id, work))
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
        let mut answers: Vec<_> = answers?.into_iter().flatten().collect();
        answers.sort_by_key(|answer| (answer.input, answer.quantile));
        Ok(answers)
    }

    fn run_on(
        &self,
        device: &Device,
        next: &Arc<AtomicUsize>,
        progress: &ProgressBar,
    ) -> Result<Vec<Answer>> {
        let (stream, inputs, next) = (device.stream()?, self.inputs.clone(), next.clone());
        let depth = if inputs
            .iter()
            .all(|(input, _)| input.bytes() <= MAX_PREFETCH)
        {
            2
        } else {
            1
        };
        // The producer inherits this thread's CPUs.
        let feeder = Feeder::builder(&stream)
            .transport(self.transport)
            .depth(depth)
            .spawn(move |batch| {
                let place = next.fetch_add(1, Ordering::Relaxed);
                let Some((input, dtype)) = inputs.get(place) else {
                    return Ok(None);
                };
                input.read_into(batch.bytes(*dtype, &[input.bytes() / dtype.size()])?)?;
                Ok(Some(place))
            })?;

        let mut answers = Vec::new();
        for batch in feeder {
            let batch = batch?;
            let (loaded, (input, _)) = (&batch.tensors[0], &self.inputs[batch.tag]);
            let tensor =
                Tensor::from_bytes(&stream, loaded.bytes(), loaded.dtype(), loaded.shape())?;
            answers.extend(
                self.answer(batch.tag, &tensor)
                    .with_context(|| format!("in {:?}", input.name()))?,
            );
            progress.inc(input.bytes() as u64);
        }
        Ok(answers)
    }

    fn answer(&self, input: usize, tensor: &Tensor) -> Result<Vec<Answer>> {
        if self.abs {
            tensor.abs_into(tensor)?;
        }
        // All are queued before the first is waited for.
        let ranks = self
            .quantiles
            .iter()
            .map(|quantile| quantile.rank_among(tensor.numel()));
        let queued = ranks
            .map(|k| Ok((k, tensor.kthvalue(k, 0, false)?)))
            .collect::<Result<Vec<_>>>()?;
        let read = |(quantile, (k, (value, index))): (usize, (usize, (Tensor, Tensor)))| {
            Ok(Answer {
                input,
                quantile,
                k,
                value: value_of(&value)?,
                index: index.item()?,
            })
        };
        queued.into_iter().enumerate().map(read).collect()
    }
}

fn value_of(tensor: &Tensor) -> Result<Value> {
    Ok(match tensor.dtype() {
        DType::F32 => Value::Float(tensor.item()?),
        DType::F16 => Value::Float(tensor.item::<f16>()?.into()),
        DType::BF16 => Value::Float(tensor.item::<bf16>()?.into()),
        DType::I8 => Value::Integer(tensor.item::<i8>()?.into()),
        DType::I16 => Value::Integer(tensor.item::<i16>()?.into()),
        DType::I32 => Value::Integer(tensor.item::<i32>()?.into()),
        DType::I64 => Value::Integer(tensor.item::<i64>()?.into()),
        DType::U8 => Value::Integer(tensor.item::<u8>()?.into()),
        DType::U16 => Value::Integer(tensor.item::<u16>()?.into()),
        DType::U32 => Value::Integer(tensor.item::<u32>()?.into()),
        DType::U64 => Value::Integer(tensor.item::<u64>()?.into()),
        other => bail!("kthvalue gave a value of {other}"),
    })
}
