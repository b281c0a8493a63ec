//! One tensor of a file, or a part of one, and its way to the device.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use ascend_rt::DType::{BF16, F16, F32};
use bytemuck::{cast_slice, cast_slice_mut};
use half::slice::HalfFloatSliceExt;

use super::header::{Origin, Record};
use crate::error::{named, refusal, require};
use crate::launch::{Queue, is_repeated};
use crate::tensor::layout::axis_among;
use crate::{DType, Result, Stream, Tensor, bf16, f16};

/// The most elements that are on the host at once.
pub(super) const PIECE: usize = 1 << 20;

/// One tensor of a file, or a part of one. It is not read until it is loaded.
#[derive(Debug, Clone)]
pub struct Weight {
    name: String,
    stored: Record,
    origin: Arc<Origin>,
    /// Where the part begins along each dimension.
    starts: Vec<usize>,
    shape: Vec<usize>,
}

impl Weight {
    pub(super) fn new(name: String, stored: Record, origin: Arc<Origin>) -> Self {
        Self {
            starts: vec![0; stored.shape.len()],
            shape: stored.shape.clone(),
            name,
            stored,
            origin,
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file that holds the tensor.
    pub fn path(&self) -> &Path {
        &self.origin.path
    }

    /// The length of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its element type, unless it is one that [`DType`] lacks.
    pub fn dtype(&self) -> Option<DType> {
        self.stored.known_dtype()
    }

    /// Its element type as the file names it, such as `BF16` or `F8_E4M3`.
    pub fn stored_as(&self) -> &str {
        &self.stored.dtype
    }

    /// The size in bytes, as stored in the file.
    pub fn bytes(&self) -> usize {
        let [begin, end] = self.stored.data_offsets;
        let of_part = |dtype: DType| self.shape.iter().fold(dtype.size(), |all, len| all * len);
        self.dtype().map_or(end - begin, of_part)
    }

    fn known_dtype(&self) -> Result<DType> {
        let stored = self.stored_as();
        (self.dtype())
            .ok_or_else(|| refusal!(DType, "it is stored as {stored}, which no tensor holds"))
    }

    /// The part of `len` positions along `dim`, from `start`. Only that part is ever read.
    pub fn narrow(&self, dim: isize, start: usize, len: usize) -> Result<Self> {
        named("Weight::narrow", &[&self.name, &dim, &start, &len], || {
            self.known_dtype()?;
            let (axis, mut part) = (axis_among(dim, self.shape.len())?, self.clone());
            require!(
                start
                    .checked_add(len)
                    .is_some_and(|end| end <= self.shape[axis]),
                Shape,
                "dim {dim} has only {} positions",
                self.shape[axis]
            );
            (part.starts[axis], part.shape[axis]) = (self.starts[axis] + start, len);
            Ok(part)
        })
    }

    /// The part for `rank`, when `dim` is split equally among `ranks`, as in tensor parallelism.
    pub fn shard(&self, dim: isize, rank: usize, ranks: usize) -> Result<Self> {
        named("Weight::shard", &[&self.name, &dim, &rank, &ranks], || {
            let len = self.shape[axis_among(dim, self.shape.len())?];
            require!(
                rank < ranks,
                Argument,
                "the rank must be below the number of ranks"
            );
            require!(
                len.is_multiple_of(ranks),
                Shape,
                "{ranks} ranks cannot share {len} positions equally"
            );
            self.narrow(dim, len / ranks * rank, len / ranks)
        })
    }

    /// Reads the tensor in row-major order. The slice must have exactly [`bytes`](Self::bytes) bytes.
    pub fn read_into(&self, bytes: &mut [u8]) -> Result<()> {
        named("Weight::read_into", &[&self.name], || {
            let needed = self.bytes();
            require!(
                bytes.len() == needed,
                Shape,
                "it has {needed} bytes, not {}",
                bytes.len()
            );
            self.read_at(&self.origin.reopen()?, 0, bytes)
        })
    }

    /// Fills `bytes` with this part's, from its byte `first` on.
    fn read_at(&self, file: &File, mut first: usize, mut bytes: &mut [u8]) -> Result<()> {
        let whole = &self.stored.shape;
        // From the last dimension that is cut, the elements lie together in the file.
        let cut = (0..whole.len()).rfind(|axis| self.shape[*axis] != whole[*axis]);
        let total = self.bytes();
        while !bytes.is_empty() {
            let (mut offset, mut run) = (first, total);
            if let Some(cut) = cut {
                run = total / self.shape[..cut].iter().product::<usize>();
                let (mut stride, mut rest) = (run / self.shape[cut], first / run);
                offset = first % run + self.starts[cut] * stride;
                for axis in (0..cut).rev() {
                    stride *= whole[axis + 1];
                    offset += (self.starts[axis] + rest % self.shape[axis]) * stride;
                    rest /= self.shape[axis];
                }
            }
            let (now, later) = bytes.split_at_mut(bytes.len().min(run - first % run));
            let place = self.origin.data + (self.stored.data_offsets[0] + offset) as u64;
            (file.read_exact_at(now, place)).map_err(|error| super::fault(self.path(), error))?;
            (first, bytes) = (first + now.len(), later);
        }
        Ok(())
    }

    /// Reads the tensor, and queues its upload.
    pub fn load(&self, stream: &Stream) -> Result<Tensor> {
        named("Weight::load", &[&self.name], || {
            self.load_as(stream, self.known_dtype()?)
        })
    }

    /// Like [`load`](Self::load), but converts between f32, f16 and bf16. That happens on the host, so the
    /// chip need not have the file's dtype.
    pub fn load_as(&self, stream: &Stream, dtype: DType) -> Result<Tensor> {
        named("Weight::load_as", &[&self.name, &dtype], || {
            let tensor = Tensor::allocate(&Queue::of(stream), dtype, &self.shape)?;
            self.upload(&tensor).map(|()| tensor)
        })
    }

    /// Like [`load_as`](Self::load_as), into a contiguous tensor of its shape. If reading the file
    /// fails, a part of `out` may have changed.
    pub fn load_into(&self, out: &Tensor) -> Result<()> {
        named("Weight::load_into", &[&self.name, out], || {
            require!(
                out.has_shape(&self.shape),
                Shape,
                "the output must have shape {:?}",
                self.shape
            );
            require!(
                !is_repeated(),
                Argument,
                "an upload cannot be prepared or captured"
            );
            self.upload(out)
        })
    }

    fn upload(&self, out: &Tensor) -> Result<()> {
        let (from, to) = (self.known_dtype()?, out.dtype());
        require!(
            from == to
                || [from, to]
                    .iter()
                    .all(|dtype| [F32, F16, BF16].contains(dtype)),
            DType,
            "it is stored as {}, and only F32, F16 and BF16 are converted",
            self.stored_as()
        );
        let (file, target) = (self.origin.reopen()?, out.dense_bytes()?);
        // Words, so that they are aligned for any element.
        let mut words = vec![0u64; out.numel().min(PIECE)];
        for first in (0..out.numel()).step_by(PIECE) {
            let count = PIECE.min(out.numel() - first);
            self.read_at(
                &file,
                first * from.size(),
                &mut cast_slice_mut(&mut words)[..count * from.size()],
            )?;
            if from != to {
                convert(cast_slice_mut(&mut words), count, from, to);
            }
            let piece = target.view(first * to.size()..(first + count) * to.size())?;
            piece.write(&cast_slice(&words)[..piece.len()], out.stream())?;
        }
        Ok(())
    }
}

/// Replaces the first `count` floats in `bytes`, which has room for them in either dtype.
fn convert(bytes: &mut [u8], count: usize, from: DType, to: DType) {
    let stored = &bytes[..count * from.size()];
    let values = match from {
        F16 => cast_slice::<_, f16>(stored).to_f32_vec(),
        BF16 => cast_slice::<_, bf16>(stored).to_f32_vec(),
        _ => cast_slice(stored).to_vec(),
    };
    let bytes = &mut bytes[..count * to.size()];
    match to {
        F16 => cast_slice_mut::<_, f16>(bytes).convert_from_f32_slice(&values),
        BF16 => cast_slice_mut::<_, bf16>(bytes).convert_from_f32_slice(&values),
        _ => bytes.copy_from_slice(cast_slice(&values)),
    }
}
