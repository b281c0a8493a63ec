//! What a tensor's descriptor says, and the checks that plans make on it.

use std::ops::{Deref, RangeInclusive};

use ascend_sys::acl::{ACL_FORMAT_ND, aclDataType, aclFormat};
use smallvec::SmallVec;

use super::Result;
use super::dtype::{Dtypes, Name, bits, can_cast, check_complex_alike};

pub(crate) type Dims = SmallVec<[usize; 8]>;

const MAX_RANK: usize = 8;

/// The description of a tensor argument. A kernel reaches its elements through
/// [`Memory`](super::Memory).
#[derive(Debug, Clone)]
pub struct Tensor {
    /// The name of its parameter.
    pub(crate) name: &'static str,
    pub(crate) dims: Dims,
    pub(crate) strides: Dims,
    pub(crate) dtype: aclDataType,
    pub(crate) format: aclFormat,
    pub(crate) offset: usize,
    pub(crate) storage_dims: SmallVec<[usize; 2]>,
    pub(super) address: usize,
    /// Its place among the tensors of its call.
    pub(super) slot: usize,
}

/// An `aclTensor*` that the operator reads.
#[derive(Debug, Clone)]
pub struct In(pub(super) Tensor);

/// An `aclTensor*` that the operator writes.
#[derive(Debug, Clone)]
pub struct Out(pub(super) Tensor);

/// An `aclTensor*` that the operator reads and writes.
#[derive(Debug, Clone)]
pub struct InOut(pub(super) Tensor);

macro_rules! is_a_tensor {
    ($($type:ty),*) => {$(
        impl Deref for $type {
            type Target = Tensor;

            fn deref(&self) -> &Tensor {
                &self.0
            }
        }
    )*};
}

is_a_tensor!(In, Out, InOut);

impl Out {
    /// This output as the input of a later kernel of the same operator.
    pub(super) fn as_input(&self) -> In {
        In(self.0.clone())
    }
}

impl InOut {
    /// This tensor as an input and as an output, so that an in-place operator can share the plan of its
    /// plain form.
    pub fn split(self) -> (In, Out) {
        (In(self.0.clone()), Out(self.0))
    }
}

impl Tensor {
    pub(super) fn contiguous(dtype: aclDataType, dims: &[usize]) -> Self {
        Self {
            name: "a tensor",
            dims: dims.into(),
            strides: contiguous_strides(dims),
            dtype,
            format: ACL_FORMAT_ND,
            offset: 0,
            storage_dims: SmallVec::new(),
            address: 0,
            slot: usize::MAX,
        }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.dims
    }

    /// The step along each axis, in elements.
    pub fn strides(&self) -> &[usize] {
        &self.strides
    }

    /// The type of its elements.
    pub fn dtype(&self) -> aclDataType {
        self.dtype
    }

    /// The format that it was made with.
    pub fn format(&self) -> aclFormat {
        self.format
    }

    /// The shape that the caller gave for its storage.
    pub fn storage_shape(&self) -> &[usize] {
        &self.storage_dims
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        count_of(&self.dims)
    }

    /// Whether its elements lie one after another, in row-major order.
    pub fn is_contiguous(&self) -> bool {
        let mut expected = 1usize;
        self.dims
            .iter()
            .zip(&self.strides)
            .rev()
            .all(|(len, stride)| {
                let is_next = *len == 1 || *stride == expected;
                expected = expected.saturating_mul(*len.max(&1));
                is_next
            })
    }

    /// The axis that `dim` names, which may count from the end. Rank 0 counts as shape `[1]`.
    pub fn axis(&self, dim: i64) -> Result<usize> {
        let rank = self.dims.len().max(1) as i64;
        ensure!(
            (-rank..rank).contains(&dim),
            "dim {dim} is not from {} to {}",
            -rank,
            rank - 1
        );
        Ok(dim.rem_euclid(rank) as usize)
    }

    /// Refuses any shape but `expected`.
    pub fn check_shape(&self, expected: &[usize]) -> Result {
        ensure!(
            *self.dims == *expected,
            "{} has shape {:?}, not {expected:?}",
            self.name,
            self.dims
        );
        Ok(())
    }

    /// Refuses any dtype but `expected`.
    pub fn check_dtype(&self, expected: aclDataType) -> Result {
        ensure!(
            self.dtype == expected,
            "{} has dtype {}, not {}",
            self.name,
            Name(self.dtype),
            Name(expected)
        );
        Ok(())
    }

    /// Refuses a rank outside `ranks`.
    pub fn check_rank(&self, ranks: RangeInclusive<usize>) -> Result {
        ensure!(
            ranks.contains(&self.dims.len()),
            "{} has shape {:?}, whose rank is not in {ranks:?}",
            self.name,
            self.dims
        );
        Ok(())
    }

    pub(crate) fn check_usual_rank(&self) -> Result {
        self.check_rank(0..=MAX_RANK)
    }

    pub(crate) fn check_dtype_in(&self, allowed: Dtypes) -> Result {
        allowed.check(self.name, self.dtype)
    }

    /// Checks that a result computed in `dtype` may be written to this output. Huawei's tests match
    /// these words (ops-math's `op_error_check.h`).
    pub(crate) fn check_holds(&self, dtype: aclDataType) -> Result {
        check_complex_alike(dtype, self.dtype)?;
        ensure!(
            can_cast(dtype, self.dtype),
            "result type {} can't be cast to the desired output type {}",
            Name(dtype),
            Name(self.dtype)
        );
        Ok(())
    }

    /// The bytes of a contiguous copy.
    pub(crate) fn bytes(&self) -> usize {
        self.count().saturating_mul(bits(self.dtype)).div_ceil(8)
    }

    /// The number of elements that the caller says are at its address, if the caller says.
    pub(super) fn storage(&self) -> Option<usize> {
        (!self.storage_dims.is_empty()).then(|| count_of(&self.storage_dims))
    }

    /// The length of an axis that [`Self::axis`] gave.
    pub(crate) fn len_of(&self, axis: usize) -> usize {
        self.dims.get(axis).copied().unwrap_or(1)
    }

    /// The axes that `dims` name, each once. None at all means every one.
    pub(crate) fn axes(&self, dims: &[i64]) -> Result<Dims> {
        let mut axes = Dims::new();
        for dim in dims {
            let axis = self.axis(*dim)?;
            ensure!(!axes.contains(&axis), "dim {dim} is named twice");
            axes.push(axis);
        }
        if axes.is_empty() {
            axes.extend(0..self.dims.len());
        }
        Ok(axes)
    }

    /// The shape that is left when `axes` are reduced.
    pub(crate) fn reduced(&self, axes: &[usize], keep: bool) -> Dims {
        let len = |(axis, len): (usize, &usize)| match axes.contains(&axis) {
            true => keep.then_some(1),
            false => Some(*len),
        };
        self.dims.iter().enumerate().filter_map(len).collect()
    }
}

pub(crate) fn count_of(dims: &[usize]) -> usize {
    dims.iter().fold(1, |count, len| count.saturating_mul(*len))
}

pub(crate) fn contiguous_strides(dims: &[usize]) -> Dims {
    let mut strides = Dims::from_elem(1, dims.len());
    for axis in (1..dims.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(dims[axis].max(1));
    }
    strides
}

/// The shape that both shapes stretch to.
pub(crate) fn broadcast(a: &[usize], b: &[usize]) -> Result<Dims> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = Dims::from_slice(long);
    for (len, other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        ensure!(
            *len == *other || *len == 1 || *other == 1,
            "shapes {a:?} and {b:?} do not broadcast"
        );
        if *len == 1 {
            *len = *other;
        }
    }
    Ok(shape)
}
