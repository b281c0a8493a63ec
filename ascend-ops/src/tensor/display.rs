//! Printing a tensor's values.

use std::fmt::{self, Write};

use super::Tensor;
use crate::{Bool, DType, Element, Result, bf16, f16};

/// A tensor with more elements is summarised.
const THRESHOLD: usize = 1000;
/// The positions that a summary shows at each end of a dimension.
const EDGE: usize = 3;

/// Waits for the values and prints them, or the error if they cannot be read.
///
/// Above 1000 elements it fetches and shows only the edges. Floats have 4 decimals, or as many as
/// the format's precision asks for.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = self
            .edges()
            .and_then(|edges| Ok((edges.cells(f.precision().unwrap_or(4))?, edges)));
        match cells {
            Ok((cells, _)) if cells.is_empty() => f.write_str("[]")?,
            Ok((cells, edges)) => {
                let width = cells.iter().map(String::len).max().unwrap_or(0);
                write_block(f, &cells, width, [self.shape(), edges.shape()], 0)?;
            }
            Err(error) => write!(f, "<{error}>")?,
        }
        write!(f, "{}{self:?}", if self.rank() > 1 { '\n' } else { ' ' })
    }
}

impl Tensor {
    fn edges(&self) -> Result<Self> {
        let mut edges = self.clone();
        let long = self
            .shape()
            .iter()
            .zip(0..)
            .filter(|(len, _)| self.numel() > THRESHOLD && **len > 2 * EDGE);
        for (len, dim) in long {
            let ends = [
                edges.narrow(dim, 0, EDGE)?,
                edges.narrow(dim, len - EDGE, EDGE)?,
            ]
            .map(|end| end.as_bits());
            edges = Self {
                dtype: self.dtype,
                ..Self::cat(&ends.each_ref(), dim)?
            };
        }
        Ok(edges)
    }

    fn cells(&self, decimals: usize) -> Result<Vec<String>> {
        match self.dtype {
            DType::F16 => self.floats::<f16>(decimals),
            DType::BF16 => self.floats::<bf16>(decimals),
            DType::F32 => self.floats::<f32>(decimals),
            DType::F64 => self.floats::<f64>(decimals),
            DType::I8 => self.exact::<i8>(),
            DType::I16 => self.exact::<i16>(),
            DType::I32 => self.exact::<i32>(),
            DType::I64 => self.exact::<i64>(),
            DType::U8 => self.exact::<u8>(),
            DType::U16 => self.exact::<u16>(),
            DType::U32 => self.exact::<u32>(),
            DType::U64 => self.exact::<u64>(),
            _ => self.exact::<Bool>(),
        }
    }

    fn exact<T: Element>(&self) -> Result<Vec<String>> {
        Ok(self
            .to_vec::<T>()?
            .iter()
            .map(|value| format!("{value:?}"))
            .collect())
    }

    fn floats<T: Element + Into<f64>>(&self, decimals: usize) -> Result<Vec<String>> {
        let values: Vec<f64> = self.to_vec::<T>()?.into_iter().map(Into::into).collect();
        let is_plain = |value: &f64| !value.is_normal() || (1e-4..1e8).contains(&value.abs());
        let plain = values.iter().all(is_plain);
        let cell = |value: &f64| {
            if plain {
                format!("{value:.decimals$}")
            } else {
                format!("{value:.decimals$e}")
            }
        };
        Ok(values.iter().map(cell).collect())
    }
}

fn write_block(
    f: &mut fmt::Formatter<'_>,
    cells: &[String],
    width: usize,
    shapes: [&[usize]; 2],
    depth: usize,
) -> fmt::Result {
    let [[len, inner @ ..], [shown, shown_inner @ ..]] = shapes else {
        return write!(f, "{:>width$}", cells[0]);
    };
    let separator = match inner.len() {
        0 => ", ".to_owned(),
        lines => format!(",{}{}", "\n".repeat(lines), " ".repeat(depth + 1)),
    };
    f.write_char('[')?;
    for (at, cells) in cells.chunks(cells.len() / shown).enumerate() {
        if at > 0 {
            f.write_str(&separator)?;
        }
        if at == EDGE && shown < len {
            write!(f, "...{separator}")?;
        }
        write_block(f, cells, width, [inner, shown_inner], depth + 1)?;
    }
    f.write_char(']')
}
