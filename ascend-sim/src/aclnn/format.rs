//! The layouts that operators take: formats, and the strides of outputs.

use ascend_sys::acl::*;
use ascend_sys::aclnn::ACLNN_ERR_INNER_NULLPTR;

use super::dtype::{Name, bits};
use super::tensor::{Dims, contiguous_strides};
use super::tile::{View, convert};
use super::{Dtypes, Plan, Result, Tensor};

/// The formats whose storage is not the shape in row-major order (opbase's `format_utils.cpp`).
const PRIVATE: [(aclFormat, &str); 11] = [
    (ACL_FORMAT_NC1HWC0, "NC1HWC0"),
    (ACL_FORMAT_FRACTAL_Z, "FRACTAL_Z"),
    (ACL_FORMAT_NC1HWC0_C04, "NC1HWC0_C04"),
    (ACL_FORMAT_FRACTAL_NZ, "FRACTAL_NZ"),
    (ACL_FORMAT_NDC1HWC0, "NDC1HWC0"),
    (ACL_FRACTAL_Z_3D, "FRACTAL_Z_3D"),
    (ACL_FORMAT_FRACTAL_NZ_C0_16, "FRACTAL_NZ_C0_16"),
    (ACL_FORMAT_FRACTAL_NZ_C0_32, "FRACTAL_NZ_C0_32"),
    (ACL_FORMAT_FRACTAL_NZ_C0_2, "FRACTAL_NZ_C0_2"),
    (ACL_FORMAT_FRACTAL_NZ_C0_4, "FRACTAL_NZ_C0_4"),
    (ACL_FORMAT_FRACTAL_NZ_C0_8, "FRACTAL_NZ_C0_8"),
];

impl Tensor {
    pub(super) fn private_format(&self) -> Option<&'static str> {
        PRIVATE
            .iter()
            .find(|(format, _)| *format == self.format)
            .map(|(_, name)| *name)
    }

    /// For the operators that refuse to mix even the plain formats, such as ND with NCHW.
    pub(crate) fn check_format_of(&self, other: &Tensor, code: i32) -> Result {
        ensure!(
            self.format == other.format,
            code = code,
            "{} has format {}, but {} has format {}",
            self.name,
            self.format,
            other.name,
            other.format
        );
        Ok(())
    }

    /// The rows and columns of an NZ tensor as they are stored, and whether its view swaps them.
    fn stored_matrix(&self) -> Option<([usize; 2], bool)> {
        match (&*self.dims, &*self.strides) {
            ([.., rows, columns], _) if self.is_contiguous() => Some(([*rows, *columns], false)),
            ([.., rows, columns], [.., 1, stride]) if stride == rows => {
                Some(([*columns, *rows], true))
            }
            _ => None,
        }
    }
}

impl Plan {
    /// Some operators refuse a private format. The others take its bytes in row-major order, and so
    /// give wrong values or find no kernel. Here all refuse, unless their plan says otherwise.
    pub(super) fn check_format(&self, tensor: &Tensor) -> Result {
        let format = tensor
            .private_format()
            .filter(|_| !self.private.contains(&tensor.slot));
        ensure!(
            format.is_none(),
            "{} has the private format {}, which this operator does not take",
            tensor.name,
            format.unwrap_or_default()
        );
        Ok(())
    }

    /// Lets a stack of matrices be in NZ format, where each is stored as `[columns / width,
    /// rows / height, height, width]`, rounded up. The kernel calls [`View::unpacked`].
    pub(crate) fn allow_nz(&mut self, tensor: &Tensor) -> Result {
        if tensor.format != ACL_FORMAT_FRACTAL_NZ {
            return Ok(());
        }
        let fits = match (&*tensor.storage_dims, tensor.stored_matrix()) {
            ([batch @ .., across, down, 16, width @ (1..)], Some(([rows, columns], _))) => {
                *batch == tensor.dims[..tensor.dims.len() - 2]
                    && [*down, *across] == [rows.div_ceil(16), columns.div_ceil(*width)]
            }
            _ => false,
        };
        ensure!(
            fits && tensor.offset == 0,
            "{} has shape {:?} and strides {:?}, which is not an NZ storage of shape {:?}",
            tensor.name,
            tensor.dims,
            tensor.strides,
            tensor.storage_dims
        );
        self.allow_private_format(tensor);
        Ok(())
    }

    /// The last step of most operators is a copy to the output, which depends on its strides
    /// (ops-math's `contiguous.cpp` and `view_copy.cpp`).
    pub(super) fn check_final_copy(&mut self, out: &Tensor) -> Result {
        if out.is_contiguous() {
            // A chip that writes whole blocks protects what follows the output by a raw copy.
            let has_neighbour = out
                .storage()
                .is_some_and(|len| out.offset.saturating_add(out.count()) < len);
            self.can_repeat &= !(self.chip.writes_whole_blocks && has_neighbour);
        } else if !is_dense(out)
            && (out.dtype == ACL_DOUBLE || !(self.chip.is_reg_base || ai_core_scatters(out)))
        {
            ensure!(
                !Dtypes::WIDE_UNSIGNED.contains(out.dtype),
                code = ACLNN_ERR_INNER_NULLPTR,
                "only the AI CPU writes shape {:?} with strides {:?}, and it lacks {}",
                out.dims,
                out.strides,
                Name(out.dtype)
            );
            self.can_repeat = false;
        }
        Ok(())
    }
}

/// Whether some order of its axes is contiguous.
fn is_dense(tensor: &Tensor) -> bool {
    let mut axes: Vec<_> = tensor
        .strides
        .iter()
        .zip(&tensor.dims)
        .filter(|(_, len)| **len != 1)
        .collect();
    axes.sort_unstable();
    let next = |expected: usize, (stride, len): (&usize, &usize)| {
        (*stride == expected).then(|| expected.saturating_mul(*len))
    };
    axes.into_iter().try_fold(1, next).is_some()
}

/// Whether the AI Core's `ViewCopy` takes these strides.
fn ai_core_scatters(out: &Tensor) -> bool {
    const LONG_ROW: usize = 32;
    const SMALL_BYTES: usize = 192 * 1024;
    let (size, dims, strides) = (bits(out.dtype).div_ceil(8), &*out.dims, &*out.strides);
    let block = 32 / size;
    let is_apart = |len: usize, stride: usize| {
        len.is_multiple_of(block) || stride >= len.saturating_add(block)
    };
    let is_small = |a: usize, b: usize| a.saturating_mul(b).saturating_mul(size) < SMALL_BYTES;
    match (dims, strides) {
        (&[_, len, 2], &[outer, 1, half])
            if half == len && is_small(len, 4) && is_apart(2 * len, outer) =>
        {
            return true;
        }
        (&[1, len, count], &[1, 1, stride])
            if is_small(len, count + 1) && is_apart(len, stride) =>
        {
            return true;
        }
        _ => {}
    }
    // The stretches of axes that have no gap, from the innermost on.
    let (mut stretches, mut row, mut reach, mut len) = (1, 0, 1usize, 1usize);
    for (dim, stride) in dims.iter().zip(strides).rev() {
        if *stride == reach {
            len = len.saturating_mul(*dim);
        } else {
            row = if stretches == 1 { len } else { row };
            if *stride < row {
                return false;
            }
            stretches += 1;
        }
        reach = stride.saturating_mul(*dim);
    }
    stretches == 2 || (stretches <= 4 && row >= LONG_ROW)
}

impl View {
    /// The matrices of `tensor`, which [`Plan::allow_nz`] has accepted. They are copied if it is in
    /// NZ format.
    pub(crate) fn unpacked(&self, tensor: &Tensor) -> Result<View> {
        let Some((_, is_swapped)) = tensor
            .stored_matrix()
            .filter(|_| tensor.format == ACL_FORMAT_FRACTAL_NZ)
        else {
            return Ok(self.clone());
        };
        let batch = self.dims.len() - 4;
        let order: Dims = (0..batch)
            .chain([1, 2, 0, 3].map(|axis| batch + axis))
            .collect();
        let by_rows = self.permuted(&order);
        let padded = View::temporary(self.dtype, &by_rows.dims);
        convert(&by_rows, &padded)?;
        let mut strides = contiguous_strides(&by_rows.dims);
        strides.remove(batch + 2);
        strides.remove(batch);
        if is_swapped {
            strides.swap(batch, batch + 1);
        }
        Ok(padded.part(0, &tensor.dims, &strides))
    }
}
