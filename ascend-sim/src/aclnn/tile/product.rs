//! Matrix products, in tiles that all cores share.
//!
//! An f32 operand is read where it lies, whatever its strides. Any other is converted a tile at a
//! time, so that the converted copy stays in cache.

use ascend_sys::acl::{ACL_FLOAT, ACL_FLOAT16};

use super::codec::round;
use super::lane::saturate;
use super::{Block, Buffer, Lines, View, Walk, in_parallel, pieces};
use crate::aclnn::Result;

/// Up to this many rows, the time is that of reading the right operand, and packing it is waste.
const FEW_ROWS: usize = 3;
/// Sums of this many products are made in f32, and those are added in f64. One long sum in f32 would
/// lose more than the chips do.
const DEPTH: usize = 2048;

/// What the cube unit does to f32 operands before it multiplies them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rounding {
    None,
    F16,
    /// As a chip that saturates rounds.
    SaturatedF16,
    /// The range of f32, with 10 bits of fraction.
    Hf32,
}

impl Rounding {
    fn apply(self, values: &mut [f32]) {
        match self {
            Self::None => {}
            Self::F16 => round(values, ACL_FLOAT16),
            Self::SaturatedF16 => {
                saturate(values, ACL_FLOAT16);
                round(values, ACL_FLOAT16);
            }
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
        if view.dtype == ACL_FLOAT && rounding == Rounding::None {
            return Self {
                first: part.first(),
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
        let mut converted = part.load::<f32>().into_owned();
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

/// Writes `[..batch, m, k]` times `[..batch, k, n]` to `[..batch, m, n]`.
pub(crate) fn multiply(left: &View, right: &View, rounding: Rounding, out: &View) -> Result {
    let rank = left.dims.len() - 2;
    let starts = |view: &View| Walk::new(&view.dims[..rank], &view.strides[..rank]);
    let (left_starts, right_starts) = (starts(left), starts(right));
    let (mut m, k, n) = (left.dims[rank], left.dims[rank + 1], right.dims[rank + 1]);
    let mut left_strides = [left.strides[rank], left.strides[rank + 1]];
    let right_strides = [right.strides[rank + 1], right.strides[rank]];
    let out = Lines::new(out.clone(), rank + 1);
    if out.count() == 0 || n == 0 {
        return Ok(());
    }
    // A stack times one matrix is one product, if the stack's rows are evenly spaced.
    let all_rows = Walk::new(&left.dims[..=rank], &left.strides[..=rank]);
    if right_starts.is_even() && right_starts.stride == 0 && all_rows.is_even() {
        (m, left_strides[0]) = (all_rows.count, all_rows.stride);
    }
    let (height, width) = match m {
        ..=FEW_ROWS if right_strides[1] == 1 => (m, 32),
        ..=FEW_ROWS => (m, 256),
        _ => (
            m.min(256),
            n.div_ceil(rayon::current_num_threads()).clamp(64, 512),
        ),
    };
    let (down, across) = (m.div_ceil(height), n.div_ceil(width));
    let cost = (height * width.min(n)).saturating_mul(k);
    in_parallel(out.count() / m * down * across, cost, &|tiles| {
        let [mut written, mut wide]: [Buffer; 2] = Default::default();
        for tile in tiles {
            let (matrix, row, column) = (
                tile / across / down,
                tile / across % down * height,
                tile % across * width,
            );
            let block = Block {
                lines: matrix * m + row..matrix * m + m.min(row + height),
                span: column..n.min(column + width),
            };
            let product = |depth: std::ops::Range<usize>, values: &mut [f32]| {
                let rows = left_starts.offset(matrix)
                    + row * left_strides[0]
                    + depth.start * left_strides[1];
                let columns = right_starts.offset(matrix)
                    + column * right_strides[0]
                    + depth.start * right_strides[1];
                multiply_panels(
                    &Panel::new(
                        left,
                        rows,
                        [block.lines.len(), depth.len()],
                        left_strides,
                        rounding,
                    ),
                    &Panel::new(
                        right,
                        columns,
                        [block.span.len(), depth.len()],
                        right_strides,
                        rounding,
                    ),
                    values,
                )
            };
            let mut values = out.write::<f32>(&block, &mut written);
            if (1..=DEPTH).contains(&k) {
                product(0..k, &mut values);
                continue;
            }
            let totals = wide.take::<f64>(values.len());
            totals.fill(0.0);
            for depth in pieces(0..k, DEPTH) {
                product(depth, &mut values);
                totals
                    .iter_mut()
                    .zip(&*values)
                    .for_each(|(total, value)| *total += f64::from(*value));
            }
            values
                .iter_mut()
                .zip(totals)
                .for_each(|(value, total)| *value = *total as f32);
        }
        Ok(())
    })
}

fn multiply_panels(rows: &Panel, columns: &Panel, tile: &mut [f32]) {
    let (m, k, n) = (rows.lines, rows.len, columns.lines);
    assert!(tile.len() == m * n);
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
        tile.fill(0.0);
        let mut partial = vec![0.0; m * n];
        for indices in pieces(0..k, 128) {
            for index in indices {
                for (row, sums) in partial.chunks_mut(n).enumerate() {
                    let factor = rows.at(row, index);
                    for (sum, value) in sums.iter_mut().zip(columns.across(index)) {
                        *sum += factor * value;
                    }
                }
            }
            for (total, sum) in tile.iter_mut().zip(&mut partial) {
                *total += std::mem::take(sum);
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
