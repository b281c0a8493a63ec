//! Matrix products, in tiles that all cores share.
//!
//! An f32 operand is read where it lies, whatever its strides. Any other is converted a tile at a
//! time, so that the converted copy stays in cache.

use ascend_sys::acl::{ACL_FLOAT, ACL_FLOAT16};
use rayon::prelude::*;

use super::lane::Lane;
use super::view::View;

/// Up to this many rows, the time is that of reading the right operand, and packing it is waste.
const FEW_ROWS: usize = 3;
/// Multiplications below which a task is not worth handing to another core.
const GRAIN: usize = 1 << 15;

/// What the cube unit does to f32 operands before it multiplies them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rounding {
    None,
    F16,
    /// The range of f32, with 10 bits of fraction.
    Hf32,
}

impl Rounding {
    fn apply(self, values: &mut [f32]) {
        match self {
            Self::None => {}
            Self::F16 => f32::round_all(values, ACL_FLOAT16),
            Self::Hf32 => {
                for value in values.iter_mut().filter(|value| value.is_finite()) {
                    *value = f32::from_bits((value.to_bits() + 0x1000) & !0x1FFF);
                }
            }
        }
    }
}

/// Lines of `len` values each: rows of the left operand, or columns of the right.
struct Panel {
    first: *const f32,
    lines: usize,
    len: usize,
    line_stride: usize,
    stride: usize,
    /// What `first` points into, unless it points into the view.
    _converted: Vec<f32>,
}

impl Panel {
    /// The result may point into `view`'s memory, which the launch keeps mapped.
    fn new(
        view: &View,
        offset: usize,
        [lines, len]: [usize; 2],
        [line_stride, stride]: [usize; 2],
        rounding: Rounding,
    ) -> Self {
        let part = view.part(offset, &[lines, len], &[line_stride, stride]);
        if view.dtype == ACL_FLOAT
            && rounding == Rounding::None
            && let Some(first) = part.first()
        {
            return Self {
                first,
                lines,
                len,
                line_stride,
                stride,
                _converted: Vec::new(),
            };
        }
        // Convert in the order of memory.
        let (part, line_stride, stride) = if line_stride == 1 && stride != 1 {
            (part.with_last(&[0]), 1, lines)
        } else {
            (part, len, 1)
        };
        let mut converted = f32::load(&part).into_owned();
        rounding.apply(&mut converted);
        Self {
            first: converted.as_ptr(),
            lines,
            len,
            line_stride,
            stride,
            _converted: converted,
        }
    }

    fn at(&self, line: usize, index: usize) -> f32 {
        assert!(line < self.lines && index < self.len);
        // SAFETY: `new` checked or made every element within these bounds.
        unsafe {
            *self
                .first
                .add(line * self.line_stride + index * self.stride)
        }
    }

    fn line(&self, line: usize) -> &[f32] {
        assert!(line < self.lines && self.stride == 1);
        // SAFETY: as in `at`, and the line's values are adjacent.
        unsafe { std::slice::from_raw_parts(self.first.add(line * self.line_stride), self.len) }
    }

    /// The value at `index` of every line.
    fn across(&self, index: usize) -> &[f32] {
        assert!(index < self.len && self.line_stride == 1);
        // SAFETY: as in `at`, and the lines' values are adjacent.
        unsafe { std::slice::from_raw_parts(self.first.add(index * self.stride), self.lines) }
    }
}

/// `[..batch, m, k]` times `[..batch, k, n]`, in row-major order.
pub(crate) fn multiply(left: &View, right: &View, rounding: Rounding) -> Vec<f32> {
    let rank = left.dims.len() - 2;
    let batch = &left.dims[..rank];
    let (m, k, n) = (left.dims[rank], left.dims[rank + 1], right.dims[rank + 1]);
    let mut product = vec![0.0; batch.iter().product::<usize>() * m * n];
    if k == 0 || product.is_empty() {
        return product;
    }
    let left_strides = [left.strides[rank], left.strides[rank + 1]];
    let right_strides = [right.strides[rank + 1], right.strides[rank]];
    let (height, width) = match m {
        ..=FEW_ROWS if right_strides[1] == 1 => (m, 32),
        ..=FEW_ROWS => (m, 256),
        _ => (
            m.min(256),
            n.div_ceil(rayon::current_num_threads()).clamp(64, 512),
        ),
    };
    let (down, across) = (m.div_ceil(height), n.div_ceil(width));
    let place = |tile: usize| {
        (
            tile / across / down,
            tile / across % down * height,
            tile % across * width,
        )
    };
    let start = |view: &View, mut matrix: usize| {
        let steps = batch.iter().zip(&view.strides).rev().map(|(len, stride)| {
            let index = matrix % len;
            matrix /= len;
            index * stride
        });
        steps.sum::<usize>()
    };

    let tiles: Vec<Vec<f32>> = (0..product.len() / (m * n) * down * across)
        .into_par_iter()
        .with_min_len(GRAIN.div_ceil(height * width.min(n) * k))
        .map(|tile| {
            let (matrix, row, column) = place(tile);
            let rows = start(left, matrix) + row * left_strides[0];
            let columns = start(right, matrix) + column * right_strides[0];
            multiply_panels(
                &Panel::new(left, rows, [height.min(m - row), k], left_strides, rounding),
                &Panel::new(
                    right,
                    columns,
                    [width.min(n - column), k],
                    right_strides,
                    rounding,
                ),
            )
        })
        .collect();
    for (tile, values) in tiles.iter().enumerate() {
        let (matrix, top, column) = place(tile);
        for (row, values) in values.chunks(width.min(n - column)).enumerate() {
            product[(matrix * m + top + row) * n + column..][..values.len()]
                .copy_from_slice(values);
        }
    }
    if rounding == Rounding::F16 {
        rounding.apply(&mut product);
    }
    product
}

fn multiply_panels(rows: &Panel, columns: &Panel) -> Vec<f32> {
    let (m, k, n) = (rows.lines, rows.len, columns.lines);
    let mut tile = vec![0.0; m * n];
    if m <= FEW_ROWS && rows.stride == 1 && columns.stride == 1 {
        // Columns far apart are separate streams to the prefetcher, which reads memory faster.
        let quarter = n.div_ceil(4);
        for column in 0..quarter {
            let four = [0, 1, 2, 3].map(|part| (column + part * quarter).min(n - 1));
            for row in 0..m {
                let sums = dots(rows.line(row), four.map(|column| columns.line(column)));
                for (column, sum) in four.into_iter().zip(sums) {
                    tile[row * n + column] = sum;
                }
            }
        }
    } else if m <= FEW_ROWS && columns.line_stride == 1 {
        for index in 0..k {
            for (row, sums) in tile.chunks_mut(n).enumerate() {
                let factor = rows.at(row, index);
                for (sum, value) in sums.iter_mut().zip(columns.across(index)) {
                    *sum += factor * value;
                }
            }
        }
    } else {
        let [a_row, a_column, b_row, b_column, c_row] = [
            rows.line_stride,
            rows.stride,
            columns.stride,
            columns.line_stride,
            n,
        ]
        .map(usize::cast_signed);
        let (a, b, c) = (rows.first, columns.first, tile.as_mut_ptr());
        // SAFETY: each panel holds its lines at these strides, and the tile is dense.
        unsafe {
            matrixmultiply::sgemm(
                m, k, n, 1.0, a, a_row, a_column, b, b_row, b_column, 0.0, c, c_row, 1,
            )
        };
    }
    tile
}

fn dots(row: &[f32], columns: [&[f32]; 4]) -> [f32; 4] {
    let (blocks, rest) = row.as_chunks::<8>();
    let [a, b, c, d] = columns.map(|column| &column.as_chunks::<8>().0[..blocks.len()]);
    let mut sums = [[0.0f32; 8]; 4];
    for (at, block) in blocks.iter().enumerate() {
        for (sums, values) in sums.iter_mut().zip([&a[at], &b[at], &c[at], &d[at]]) {
            for lane in 0..8 {
                sums[lane] += block[lane] * values[lane];
            }
        }
    }
    // Opaque, or the compiler vectorises across the four sums below instead of along the row.
    let sums = std::hint::black_box(sums);
    std::array::from_fn(|column| {
        let tail = rest.iter().zip(&columns[column][blocks.len() * 8..]);
        sums[column]
            .iter()
            .copied()
            .chain(tail.map(|(a, b)| a * b))
            .sum()
    })
}
