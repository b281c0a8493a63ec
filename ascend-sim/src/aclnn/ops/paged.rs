//! A cache of keys or values in blocks, which hardware reads and writes wherever an id points.

use super::prelude::*;

const TILING: i32 = ACLNN_ERR_INNER_TILING_ERROR;

/// How attention finds its keys and values.
pub(super) struct Pages {
    table: In,
    blocks: usize,
    block: usize,
    size: usize,
    /// The cache is `[blocks, heads, block, size]`, and not `[blocks, block, heads * size]`.
    is_by_head: bool,
    /// The most keys for which a row of the table has blocks.
    pub(super) room: usize,
}

impl Pages {
    /// ops-transformer's `aclnnFusedInferAttentionScoreV3.md`.
    pub(super) fn plan(
        table: &In,
        cache: &Tensor,
        [batch, heads, size]: [usize; 3],
        block: i64,
        is_decoding: bool,
        is_by_head: bool,
    ) -> Result<Self> {
        table.check_dtype(ACL_INT32)?;
        table.check_shape(&[batch, table.len_of(1)])?;
        let unit = if is_decoding { 16 } else { 128 };
        ensure!(
            (1..=512).contains(&block) && block % unit == 0,
            code = TILING,
            "blockSize {block} is not a multiple of {unit} up to 512"
        );
        let (blocks, block) = (cache.len_of(0), block as usize);
        match is_by_head {
            true => cache.check_shape(&[blocks, heads, block, size])?,
            false => cache.check_shape(&[blocks, block, heads * size])?,
        }
        ensure!(
            is_by_head || heads * size <= 65535,
            code = TILING,
            "a token's keys have over 65535 elements"
        );
        Ok(Self {
            room: table.dims[1] * block,
            table: table.clone(),
            blocks,
            block,
            size,
            is_by_head,
        })
    }

    pub(super) fn check_enough_for(&self, lengths: &[usize]) -> Result {
        let needed: usize = lengths.iter().map(|len| len.div_ceil(self.block)).sum();
        ensure!(
            needed <= self.blocks,
            code = TILING,
            "the sequences need {needed} blocks, and the cache has {}",
            self.blocks
        );
        Ok(())
    }

    /// The first `len` keys or values of one head of one sequence, as a matrix.
    pub(super) fn gather(
        &self,
        memory: &Memory,
        cache: &Tensor,
        batch: usize,
        head: usize,
        len: usize,
    ) -> Result<View> {
        let (cache, row) = (
            memory.view(cache),
            memory.view(&self.table).narrowed(0, batch, 1),
        );
        let (matrix, strides) = (
            View::temporary(cache.dtype, &[len, self.size]),
            &cache.strides,
        );
        let (head_step, steps) = match self.is_by_head {
            true => (strides[1], &strides[2..]),
            false => (self.size * strides[2], &strides[1..]),
        };
        for (tokens, id) in pieces(0..len, self.block).zip(row.load::<i64>().iter()) {
            let first = place("a block of blockTable", *id, self.blocks)? * strides[0];
            let block = cache.part(first + head * head_step, &[tokens.len(), self.size], steps);
            convert(&block, &matrix.narrowed(0, tokens.start, tokens.len()))?;
        }
        Ok(matrix)
    }
}

fn place(what: &str, id: i64, count: usize) -> Result<usize> {
    let place = usize::try_from(id).ok().filter(|id| *id < count);
    place.ok_or_else(|| {
        let message = format!("{what} is {id}, and the cache has {count}");
        Error::finding(FindingKind::Index, message)
    })
}

/// ops-transformer's `aclnnScatterPaKvCache.md`, for its plain mode.
#[allow(clippy::too_many_arguments)]
pub(super) fn write_to_cache(
    plan: &mut Plan,
    key: In,
    key_cache: InOut,
    slots: In,
    value: In,
    value_cache: InOut,
    compressed_lens: Option<In>,
    compressed_offsets: Option<In>,
    lens: Option<In>,
    cache_mode: Option<String>,
    scatter_mode: Option<String>,
    _strides: Option<Vec<i64>>,
    _offsets: Option<Vec<i64>>,
) -> Result<Kernel> {
    plan.check_has_kernel()?;
    ensure!(
        compressed_lens.or(compressed_offsets).or(lens).is_none()
            && cache_mode.is_none_or(|mode| mode == "Norm")
            && scatter_mode.is_none_or(|mode| mode == "None"),
        "only cacheMode Norm with scatterMode None and no compression is simulated"
    );
    plan.check(&key, Dtypes::of(&[ACL_FLOAT16, ACL_BF16, ACL_INT8]))?;
    ensure!(key.count() > 0, "key is empty");
    slots.check_dtype_in(Dtypes::INDICES)?;
    slots.check_shape(&[key.len_of(0)])?;
    let (blocks, block, dtype) = (key_cache.len_of(0), key_cache.len_of(1), key.dtype);
    let pairs = [(key, key_cache), (value, value_cache)];
    for (tokens, cache) in &pairs {
        tokens.check_dtype(dtype)?;
        cache.check_dtype(dtype)?;
        tokens.check_shape(&[slots.count(), tokens.len_of(1), tokens.len_of(2)])?;
        cache.check_shape(&[blocks, block, tokens.dims[1], tokens.dims[2]])?;
    }
    plan.never_saturate();
    kernel(move |memory| {
        let slots = memory.view(&slots).load::<i64>();
        let slots = slots
            .iter()
            .map(|slot| place("a slot", *slot, blocks * block));
        let slots = slots.collect::<Result<Vec<_>>>()?;
        if slots.iter().collect::<std::collections::HashSet<_>>().len() < slots.len() {
            let message = "slotMapping names a slot twice";
            return Err(Error::finding(FindingKind::Undefined, message));
        }
        for (tokens, cache) in &pairs {
            for (token, slot) in slots.iter().enumerate() {
                let row = memory.view(cache).narrowed(0, slot / block, 1);
                let row = row.narrowed(1, slot % block, 1);
                convert(&memory.view(tokens).narrowed(0, token, 1), &row)?;
            }
        }
        Ok(())
    })
}
