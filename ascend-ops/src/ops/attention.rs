//! Scaled dot-product attention.

use std::ffi::CStr;

use ascend_rt::DType::{Bool, F32};

use super::conditional::check_mask;
use super::movement::convert;
use super::output::{Output, generated};
use super::route::fuses;
use crate::chip::Chip;
use crate::dtypes::CORE_FLOATS;
use crate::error::require;
use crate::launch::{Out, aclnn, check_apart};
use crate::tensor::check_device;
use crate::tensor::layout::check_stretches;
use crate::{DeviceBuffer, Precision, Result, Tensor};

methods! {
    /// `softmax(self @ keys.t() * scale) @ values`, for each head. It has two [routes](crate::Route).
    ///
    /// This tensor holds the queries as `[batch, heads, queries, size]`. `keys` and `values` are
    /// `[batch, key heads, keys, size]`, of the same dtype. The key heads must divide the heads, and
    /// each key head serves a group of neighbouring query heads. A query that may see no key gives
    /// zeros.
    ///
    /// To decode over a plain cache, give the part of it that is filled, by [`narrow`](Self::narrow).
    /// For sequences of different lengths, use a [`PagedCache`](crate::PagedCache). The composed route
    /// holds all the scores at once, in f32.
    #[doc = example!(
        x = [0f32; 2] [1, 1, 2, 1], values = [2f32, 4.] [1, 1, 2, 1];
        x.attention(&x, &values, Attention::causal())? => f32 [2., 3.]
    )]
    #[doc(alias = "scaled_dot_product_attention", alias = "sdpa")]
    attention, attention_into(keys: &Tensor, values: &Tensor, settings: Attention<'_>) -> out, CORE_FLOATS => attention([keys, values], settings);
}

/// The settings of [`Tensor::attention`]. By default each query sees every key.
#[derive(Debug, Clone, Copy, Default)]
pub struct Attention<'a> {
    /// Whether each query sees only the keys up to its own position. The queries are taken to be the
    /// last tokens of the sequence, as they are with a cache, so the last query sees every key.
    /// PyTorch's `is_causal` takes them to be the first tokens. The two agree only if there are as many
    /// queries as keys.
    pub causal: bool,
    /// Bools that broadcast to `[batch, heads, queries, keys]`, and are true where a query sees a key.
    pub mask: Option<&'a Tensor>,
    /// The factor of the scores. The default is `1 / sqrt(head size)`.
    pub scale: Option<f64>,
    /// How f32 is multiplied.
    pub precision: Precision,
}

impl Attention<'_> {
    /// The default settings, with [`causal`](#structfield.causal) set.
    pub fn causal() -> Self {
        Self {
            causal: true,
            ..Self::default()
        }
    }

    pub(super) fn scale_for(&self, size: usize) -> f64 {
        self.scale.unwrap_or((size as f64).sqrt().recip())
    }
}

/// The numbers of an attention that decide its route.
#[derive(Clone, Copy)]
pub(super) struct Heads {
    pub(super) batch: usize,
    pub(super) heads: usize,
    pub(super) key_heads: usize,
    pub(super) queries: usize,
    pub(super) size: usize,
}

impl Heads {
    pub(super) fn check_groups(&self) -> Result<()> {
        let Self {
            heads, key_heads, ..
        } = *self;
        require!(
            key_heads > 0 && heads.is_multiple_of(key_heads),
            Shape,
            "{key_heads} key heads do not divide {heads} heads"
        );
        Ok(())
    }

    /// The limits of `aclnnFusedInferAttentionScoreV3.md`.
    pub(super) fn suit_kernel(&self, query: &Tensor) -> bool {
        Chip::of(query.device()).fused.attends
            && query.dtype() != F32
            && self.batch <= 65536
            && self.heads <= 256
            && self.heads / self.key_heads <= 64
            && self.size <= 512
            && (self.queries == 1 || self.size.is_multiple_of(16))
    }
}

/// What the fused operator hides.
#[derive(Clone, Copy)]
pub(super) enum Hidden<'a> {
    Nothing,
    /// The keys that come after a query.
    Future,
    Where(&'a Tensor),
}

/// A paged cache as the fused operator takes it.
pub(super) struct Pages<'a> {
    /// The ids of each sequence's blocks, all in range.
    pub(super) table: &'a Tensor,
    pub(super) lengths: &'a [i64],
    pub(super) block: usize,
}

/// The side of the one triangle that stands for a causal mask of any size.
const TRIANGLE: usize = 2048;

fn triangle(on: &Tensor) -> Result<Tensor> {
    let buffer = on.queue.causal_triangle(&|| {
        let mut hides = vec![0u8; TRIANGLE * TRIANGLE];
        for (query, row) in hides.chunks_mut(TRIANGLE).enumerate() {
            row[query + 1..].fill(1);
        }
        Ok(DeviceBuffer::from_slice(on.stream(), &hides)?)
    })?;
    Tensor::from_bytes(on.stream(), &buffer, Bool, [TRIANGLE; 2])
}

/// Launches the fused operator: on `[batch, heads, queries, size]`, or with `pages` on `[batch,
/// queries, heads, size]`.
pub(super) fn fused(
    [query, key, value]: [&Tensor; 3],
    heads: Heads,
    scale: f64,
    hidden: Hidden,
    pages: Option<Pages>,
    out: &Tensor,
) -> Result<()> {
    const FROM_BOTTOM_RIGHT: i64 = 3;
    const REPAIRS_HIDDEN_ROWS: i64 = 2;
    let causal;
    let (mask, mode, precise) = match hidden {
        Hidden::Where(mask) if heads.queries > 1 => (Some(mask), 0, REPAIRS_HIDDEN_ROWS),
        Hidden::Where(mask) => (Some(mask), 0, 0),
        Hidden::Future if heads.queries > 1 => {
            causal = triangle(query)?;
            (Some(&causal), FROM_BOTTOM_RIGHT, 0)
        }
        Hidden::Future | Hidden::Nothing => (None, 0, 0),
    };
    let layout: &CStr = if pages.is_some() { c"BSND" } else { c"BNSD" };
    let (table, lengths, block) = match pages {
        Some(pages) => (Some(pages.table), Some(pages.lengths), pages.block as i64),
        None => (None, None, 0),
    };
    let (no, no_list, no_limit) = (None::<&Tensor>, None::<&[i64]>, i64::from(i32::MAX));
    generated(&query.queue, out, &|out| {
        // The NULLs and the last zeros are for quantization, padding, a shared prefix and latent attention.
        #[rustfmt::skip]
        let arguments = (
            query, &[key][..], &[value][..], no, mask, no_list, lengths, no, no, no, no, no, no, no,
            table, no, no, no, no, no, no, no, no, no_list, no, no, no,
            heads.heads as i64, scale, no_limit, no_limit, layout, heads.key_heads as i64, mode, precise, block,
            0i64, false, 0i64, 0i64, Out(out), None::<Out<&Tensor>>,
        );
        aclnn::FusedInferAttentionScoreV3.run(&query.queue, arguments)
    })
}

/// Computes attention on `[batch, heads, tokens, size]` with the scores in f32. `mode` is the
/// products' `cubeMathType`.
pub(super) fn composed(
    [query, key, value]: [&Tensor; 3],
    heads: Heads,
    scale: f64,
    hidden: Option<&Tensor>,
    mode: i8,
    out: &Tensor,
) -> Result<()> {
    let (queue, keys) = (&query.queue, key.shape()[2]);
    // A group's queries are the rows of one product, so that no key is repeated.
    let rows = heads.heads / heads.key_heads * heads.queries;
    let grouped = |last| [heads.batch, heads.key_heads, rows, last];
    let scores = queue.scratch(F32, &[heads.batch, heads.heads, heads.queries, keys])?;
    let (left, right) = (query.reshape(grouped(heads.size))?, key.transpose(2, 3)?);
    aclnn::Matmul.run(
        queue,
        (&left, &right, Out(&scores.view(grouped(keys))?), mode),
    )?;
    scores.mul_into(scale, &scores)?;
    if let Some(hidden) = hidden {
        // Not minus infinity, which the older chips lack, and which makes NaN of a hidden row.
        scores.masked_fill_into(hidden, f32::MIN, &scores)?;
    }
    let mut weights = scores.softmax(-1)?;
    if let Some(hidden) = hidden {
        weights.masked_fill_into(hidden, 0, &weights)?;
    }
    if value.dtype() != F32 {
        weights = weights.cast(value.dtype())?;
    }
    let result = queue.scratch(value.dtype(), &grouped(heads.size))?;
    aclnn::Matmul.run(
        queue,
        (&weights.view(grouped(keys))?, value, Out(&*result), mode),
    )?;
    convert(queue, &result.view(out.shape())?, out)
}

fn check_shapes(query: &Tensor, key: &Tensor, value: &Tensor) -> Result<Heads> {
    require!(
        query.rank() == 4 && key.rank() == 4 && value.has_shape(key.shape()),
        Shape,
        "each operand needs 4 dimensions, and the key and the value one shape"
    );
    let [batch, heads, queries, size] = std::array::from_fn(|axis| query.shape()[axis]);
    require!(
        [key.shape()[0], key.shape()[3]] == [batch, size],
        Shape,
        "the query and the key differ in their first or last dimension"
    );
    let key_heads = key.shape()[1];
    let heads = Heads {
        batch,
        heads,
        key_heads,
        queries,
        size,
    };
    heads.check_groups().map(|()| heads)
}

/// Bools that are true where `settings` hide a key, if they hide any.
fn hidden(query: &Tensor, keys: usize, settings: &Attention) -> Result<Option<Tensor>> {
    let queries = query.shape()[2];
    let unmasked = settings
        .mask
        .map(|mask| mask.to_stream(query.stream())?.logical_not());
    let unmasked = unmasked.transpose()?;
    if !settings.causal || queries == 1 {
        return Ok(unmasked);
    }
    let all = Tensor::full(query.stream(), Bool, [queries, keys], true)?;
    let future = all.triu(keys.cast_signed() - queries.cast_signed() + 1)?;
    match unmasked {
        Some(unmasked) => future.logical_or(&unmasked).map(Some),
        None => Ok(Some(future)),
    }
}

fn attention(
    query: &Tensor,
    [key, value]: [&Tensor; 2],
    settings: Attention,
    out: &Output,
) -> Result<()> {
    let heads = check_shapes(query, key, value)?;
    require!(value.dtype() == key.dtype(), DType, "the dtypes differ");
    let (mode, keys) = (settings.precision.mode(query, key)?, key.shape()[2]);
    let mut is_same_for_heads = true;
    let out = out.get(&query.queue, query.dtype(), query.shape())?;
    if let Some(mask) = settings.mask {
        check_mask(mask)?;
        check_device(mask.device(), query.stream())?;
        check_stretches(
            mask.shape(),
            &[heads.batch, heads.heads, heads.queries, keys],
        )?;
        is_same_for_heads = mask.rank() < 3 || mask.shape()[mask.rank() - 3] == 1;
    }
    let operands = [query, key, value];
    check_apart(&query.queue, &operands, &[out])?;
    let is_empty = keys == 0 || out.numel() == 0;
    let suits = heads.suit_kernel(query) && is_same_for_heads && !is_empty;
    let (is_fused, scale) = (
        fuses(&aclnn::FusedInferAttentionScoreV3, suits)?,
        settings.scale_for(heads.size),
    );
    if is_empty {
        return out.to_stream(query.stream())?.fill(0);
    }
    if is_fused && settings.mask.is_none() {
        let hidden = if settings.causal {
            Hidden::Future
        } else {
            Hidden::Nothing
        };
        return fused(operands, heads, scale, hidden, None, out);
    }
    let hidden = hidden(query, keys, &settings)?;
    let Some(mask) = hidden.as_ref().filter(|_| is_fused) else {
        return composed(operands, heads, scale, hidden.as_ref(), mode, out);
    };
    let mask = mask.expand([heads.batch, 1, heads.queries, keys])?;
    fused(operands, heads, scale, Hidden::Where(&mask), None, out)?;
    if heads.queries == 1 {
        // Huawei describes the repair of hidden rows only for more queries than one.
        let out = out.to_stream(query.stream())?;
        out.masked_fill_into(&mask.all(-1, true)?, 0, &out)?;
    }
    Ok(())
}
