//! The operands of attention, seen as one matrix for each head of each batch.
//!
//! The rules are those of ops-transformer's `aclnn_flash_attention_score.cpp`, its tiling and its page.

use super::prelude::*;

/// The order of the axes: batch, sequence, heads and head size, or the last two as one.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    batch: usize,
    pub(super) sequence: usize,
    heads: Option<usize>,
}

impl Layout {
    pub(super) fn parse(name: &str) -> Result<Self> {
        let (batch, sequence, heads) = match name {
            "BSH" => (0, 1, None),
            "SBH" => (1, 0, None),
            "BSND" => (0, 1, Some(2)),
            "BNSD" => (0, 2, Some(1)),
            _ => {
                let message = format!("inputLayout is {name:?}, not BSH, SBH, BSND or BNSD");
                return Err(Error::invalid(message));
            }
        };
        Ok(Self {
            batch,
            sequence,
            heads,
        })
    }

    pub(super) fn rank(self) -> usize {
        3 + usize::from(self.heads.is_some())
    }

    /// The shape of a tensor with these lengths of batch, heads, sequence and head.
    pub(super) fn shape(self, [batch, heads, sequence, size]: [usize; 4]) -> Dims {
        let mut shape = Dims::from_elem(size, self.rank());
        (shape[self.batch], shape[self.sequence]) = (batch, sequence);
        match self.heads {
            Some(axis) => shape[axis] = heads,
            None => shape[2] = heads.saturating_mul(size),
        }
        shape
    }

    /// The matrix of one head, with a row for each place in the sequence.
    pub(super) fn head(self, view: &View, batch: usize, head: usize, size: usize) -> View {
        let (strides, last) = (&view.strides, view.strides[self.rank() - 1]);
        let step = self.heads.map_or(size * last, |axis| strides[axis]);
        view.part(
            batch * strides[self.batch] + head * step,
            &[view.dims[self.sequence], size],
            &[strides[self.sequence], last],
        )
    }
}

/// The lengths of a checked query, key and value.
#[derive(Clone, Copy)]
pub(super) struct Heads {
    pub(super) layout: Layout,
    pub(super) batch: usize,
    pub(super) heads: usize,
    /// A divisor of `heads`: each head of the keys serves a group of those of the queries.
    pub(super) key_heads: usize,
    pub(super) queries: usize,
    pub(super) keys: usize,
    pub(super) size: usize,
    pub(super) value_size: usize,
}

impl Heads {
    pub(super) fn plan(
        plan: &Plan,
        [query, key, value]: &[In; 3],
        heads: i64,
        layout: &str,
    ) -> Result<Self> {
        let layout = Layout::parse(layout)?;
        let rank = layout.rank();
        for tensor in [query, key, value] {
            plan.check(tensor, Dtypes::CORE_FLOATS)?;
            tensor.check_dtype(query.dtype)?;
            tensor.check_rank(rank..=rank)?;
        }
        ensure!(heads > 0, "headNum is {heads}, which is not positive");
        let heads = heads as usize;
        let (size, key_heads, value_size) = match layout.heads {
            Some(axis) => (query.dims[3], key.dims[axis], value.dims[3]),
            None => {
                let size = query.dims[2] / heads;
                let key_heads = key.dims[2].checked_div(size).unwrap_or(heads);
                (size, key_heads, value.dims[2] / key_heads.max(1))
            }
        };
        ensure!(
            key_heads > 0 && heads.is_multiple_of(key_heads),
            "the query's {heads} heads are not a multiple of the key's {key_heads}"
        );
        ensure!(
            (value_size..=768).contains(&size),
            "the query's head size {size} is not from the value's {value_size} to 768"
        );
        let batch = query.dims[layout.batch];
        let [queries, keys] = [query, key].map(|tensor| tensor.dims[layout.sequence]);
        query.check_shape(&layout.shape([batch, heads, queries, size]))?;
        key.check_shape(&layout.shape([batch, key_heads, keys, size]))?;
        value.check_shape(&layout.shape([batch, key_heads, keys, value_size]))?;
        Ok(Self {
            layout,
            batch,
            heads,
            key_heads,
            queries,
            keys,
            size,
            value_size,
        })
    }

    /// Checks a tensor that is shaped as the result of attention.
    pub(super) fn check_result(&self, tensor: &Tensor, dtype: aclDataType) -> Result {
        tensor.check_dtype(dtype)?;
        tensor.check_shape(&self.layout.shape([
            self.batch,
            self.heads,
            self.queries,
            self.value_size,
        ]))
    }

    /// Checks the maxima or the sums of the softmax, which hold each number eight times.
    pub(super) fn check_statistic(&self, tensor: &Tensor) -> Result {
        tensor.check_dtype(ACL_FLOAT)?;
        tensor.check_shape(&[self.batch, self.heads, self.queries, 8])
    }
}

/// Some rows of the scores of one head.
pub(super) struct Band {
    pub(super) batch: usize,
    pub(super) head: usize,
    pub(super) rows: std::ops::Range<usize>,
}

impl Band {
    /// These rows of a tensor that broadcasts to batch, heads, queries and `width` columns.
    pub(super) fn of(&self, view: &View, heads: &Heads, width: usize) -> View {
        let all = view.stretched(&[heads.batch, heads.heads, heads.queries, width]);
        let steps = &all.strides;
        let first = self.batch * steps[0] + self.head * steps[1] + self.rows.start * steps[2];
        all.part(first, &[self.rows.len(), width], &steps[2..])
    }

    /// These rows of a tensor that is laid out as the query is.
    pub(super) fn of_queries(&self, view: &View, heads: &Heads, size: usize) -> View {
        let head = heads.layout.head(view, self.batch, self.head, size);
        head.narrowed(0, self.rows.start, self.rows.len())
    }

    /// The head of the keys or the values that these rows use.
    pub(super) fn of_keys(&self, view: &View, heads: &Heads, size: usize) -> View {
        let head = self.head / (heads.heads / heads.key_heads);
        heads.layout.head(view, self.batch, head, size)
    }
}
