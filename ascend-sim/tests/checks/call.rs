//! Operator calls on tensors that are made from slices.

use std::ptr::null_mut;

use ascend_sim::Simulator;
use ascend_sim::sys::Source;
use ascend_sim::sys::aclnn::{aclIntArray, aclScalar, signature};
use bytemuck::Pod;
pub(crate) use half::{bf16, f16};

use crate::raw::*;

pub(crate) const A2: &str = "Ascend910B3";
pub(crate) const FIRST_910: &str = "Ascend910A";
pub(crate) const A_310P: &str = "Ascend310P3";
pub(crate) const A_310B: &str = "Ascend310B4";
pub(crate) const A_950: &str = "Ascend950PR_9599";

/// A workspace size and an executor, or phase 1's code.
pub(crate) type Planned = Result<(u64, *mut aclOpExecutor), i32>;

/// Runs phase 1.
macro_rules! plan {
    ($phase1:ident($($argument:expr),*)) => {{
        let (mut size, mut executor) = (0, std::ptr::null_mut());
        match c!(ACLNN.$phase1($($argument,)* &mut size, &mut executor)) {
            0 => Ok((size, executor)),
            code => Err(code),
        }
    }};
}

/// Runs both phases, given the name of the first, and waits. Gives the first code that is not 0.
macro_rules! run {
    ($phase1:ident($($argument:expr),*)) => {
        $crate::call::launch(stringify!($phase1), plan!($phase1($($argument),*)))
    };
}

pub(crate) fn launch(phase_1: &str, planned: Planned) -> i32 {
    let (size, executor) = match planned {
        Ok(planned) => planned,
        Err(code) => return code,
    };
    let phase_2 = Simulator::new().symbol(phase_1.trim_end_matches("GetWorkspaceSize"));
    let (workspace, stream) = (device(size.max(1) as usize), stream());
    // SAFETY: every phase 2 has this signature, and the simulator checks every pointer.
    let code = unsafe {
        let phase_2: signature::aclnnAbs = std::mem::transmute(phase_2.unwrap());
        phase_2(workspace.0, size, executor, stream.0)
    };
    if code == 0 { sync(&stream) } else { code }
}

/// What `aclSetAclOpExecutorRepeatable` says of a plan.
pub(crate) fn repeat(planned: Planned) -> i32 {
    let (_, executor) = planned.unwrap();
    let code = c!(ACLNN.aclSetAclOpExecutorRepeatable(executor));
    ok!(ACLNN.aclDestroyAclOpExecutor(executor));
    code
}

/// Runs `test` on each chip, with what is expected there.
pub(crate) fn on<T: Copy>(chips: &[(&str, T)], test: impl Fn(T)) {
    for (soc, expected) in chips {
        Machine::new().soc(soc).run(|| {
            start();
            test(*expected)
        });
    }
}

pub(crate) trait Element: Pod {
    const DTYPE: aclDataType;
}

macro_rules! elements {
    ($($type:ty: $dtype:ident),*) => {$(
        impl Element for $type {
            const DTYPE: aclDataType = $dtype;
        }
    )*};
}

elements!(f16: ACL_FLOAT16, bf16: ACL_BF16, f32: ACL_FLOAT, f64: ACL_DOUBLE, i8: ACL_INT8, i16: ACL_INT16);
elements!(i32: ACL_INT32, i64: ACL_INT64, u8: ACL_UINT8, u16: ACL_UINT16, u32: ACL_UINT32, u64: ACL_UINT64);

/// A descriptor, and the memory that it describes.
pub(crate) struct Data {
    pub(crate) tensor: Owned<aclTensor>,
    pub(crate) memory: Owned,
    bytes: usize,
}

impl Data {
    pub(crate) fn described(
        bytes: &[u8],
        dtype: aclDataType,
        format: aclFormat,
        [dims, strides, storage]: [&[i64]; 3],
    ) -> Self {
        let memory = device(bytes.len().max(1));
        if !bytes.is_empty() {
            write(memory.0, bytes);
        }
        let strides = if strides.is_empty() {
            std::ptr::null()
        } else {
            strides.as_ptr()
        };
        let (rank, storage_rank) = (dims.len() as u64, storage.len() as u64);
        let tensor = c!(ACLNN.aclCreateTensor(
            dims.as_ptr(),
            rank,
            dtype,
            strides,
            0,
            format,
            storage.as_ptr(),
            storage_rank,
            memory.0
        ));
        let tensor = Owned(tensor, |tensor| ok!(ACLNN.aclDestroyTensor(tensor)));
        Self {
            tensor,
            memory,
            bytes: bytes.len(),
        }
    }

    /// A view of `values`. With no strides, it is contiguous.
    pub(crate) fn strided<T: Element>(values: &[T], dims: &[i64], strides: &[i64]) -> Self {
        let storage = [values.len() as i64];
        Self::described(
            bytemuck::cast_slice(values),
            T::DTYPE,
            ACL_FORMAT_ND,
            [dims, strides, &storage],
        )
    }

    pub(crate) fn new<T: Element>(values: &[T], dims: &[i64]) -> Self {
        Self::strided(values, dims, &[])
    }

    pub(crate) fn row<T: Element>(values: &[T]) -> Self {
        Self::new(values, &[values.len() as i64])
    }

    pub(crate) fn zeros<T: Element>(dims: &[i64]) -> Self {
        Self::new(
            &vec![T::zeroed(); dims.iter().product::<i64>() as usize],
            dims,
        )
    }

    pub(crate) fn bools(values: &[u8]) -> Self {
        let dims = [values.len() as i64];
        Self::described(values, ACL_BOOL, ACL_FORMAT_ND, [&dims, &[], &dims])
    }

    pub(crate) fn raw(&self) -> *mut aclTensor {
        self.tensor.0
    }

    /// All of its memory, whatever the view.
    pub(crate) fn get<T: Pod>(&self) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&read(self.memory.0, self.bytes))
    }
}

pub(crate) fn scalar<T: Element>(mut value: T) -> Owned<aclScalar> {
    let scalar = c!(ACLNN.aclCreateScalar((&raw mut value).cast(), T::DTYPE));
    Owned(scalar, |scalar| ok!(ACLNN.aclDestroyScalar(scalar)))
}

pub(crate) fn ints(values: &[i64]) -> Owned<aclIntArray> {
    let array = c!(ACLNN.aclCreateIntArray(values.as_ptr(), values.len() as u64));
    Owned(array, |array| ok!(ACLNN.aclDestroyIntArray(array)))
}

pub(crate) const NO_TENSOR: *mut aclTensor = null_mut();

pub(crate) fn halves<const N: usize>(values: [f32; N]) -> [f16; N] {
    values.map(f16::from_f32)
}
