//! Attention for inference, over plain keys and values or a paged cache.
//!
//! The rules are those of ops-transformer's `aclnnFusedInferAttentionScoreV3.md`.

use super::heads::Layout;
use super::normalize::softmax_row;
use super::paged::{Pages, write_to_cache};
use super::prelude::*;
use super::scores::{HIDDEN, product};

kernels! {
    aclnnFusedInferAttentionScoreV3 = |plan, query, key, value, shift, mask, queries, keys,
        q1, q2, q3, q4, q5, q6, q7, table, left1, left2, q8, q9, q10, q11, prefix1, prefix2, _, rope1, rope2, rope3,
        heads, scale, back, ahead, layout, key_heads, mode, precise, block, _, wants_lse, _, _, out, lse| {
        let others = [shift, q1, q2, q3, q4, q5, q6, q7, left1, left2, q8, q9, q10, q11, prefix1, prefix2, rope1, rope2, rope3];
        let given = Given {
            query, lists: [key, value], mask, lengths: [queries, keys], table, heads: [heads, key_heads], scale,
            window: [back, ahead], layout, mode, precise, block, out, lse: lse.filter(|_| wants_lse),
        };
        ensure!(!wants_lse || given.lse.is_some(), "softmaxLseFlag is set, and softmaxLse is NULL");
        attention(plan, given, &others)
    };
    aclnnScatterPaKvCache = write_to_cache;
}

const TILING: i32 = ACLNN_ERR_INNER_TILING_ERROR;
/// The side of the one triangle that stands for a causal mask of any size.
const TRIANGLE: usize = 2048;
/// The most queries whose scores are held at once.
const BAND: usize = 64;

/// The arguments that are simulated. Each pair is for the queries and the keys.
struct Given {
    query: In,
    /// The keys and the values.
    lists: [Vec<In>; 2],
    /// True hides.
    mask: Option<In>,
    lengths: [Option<Vec<i64>>; 2],
    table: Option<In>,
    heads: [i64; 2],
    scale: f64,
    /// How far a query sees back and ahead.
    window: [i64; 2],
    layout: String,
    mode: i64,
    precise: i64,
    block: i64,
    out: Out,
    lse: Option<Out>,
}

/// A checked call.
struct Attention {
    given: Given,
    layout: Layout,
    heads: [usize; 2],
    size: usize,
    /// For each batch, how many queries and keys count.
    lengths: Vec<[usize; 2]>,
    pages: Option<Pages>,
    /// The length of the queries' sequence axis is 1, so that the mode and the window are ignored.
    is_decoding: bool,
}

fn attention(plan: &mut Plan, mut given: Given, others: &[Option<In>]) -> Result<Kernel> {
    ensure!(
        !plan.chip.is_reg_base,
        code = ACLNN_ERR_RUNTIME_ERROR,
        "the {} has only version 5 of this operator",
        plan.soc_name()
    );
    plan.check_has_kernel()?;
    plan.ignore_output_strides();
    if let Some(other) = others.iter().flatten().find(|other| other.count() > 0) {
        return Err(Error::invalid(format!("{} is not simulated", other.name)));
    }
    given.mask.take_if(|mask| mask.count() == 0);
    given.table.take_if(|table| table.count() == 0);
    let (query, [keys, values]) = (&given.query, &given.lists);
    let ([key], [value]) = (&keys[..], &values[..]) else {
        return Err(Error::invalid(
            "only lists of one key and one value are simulated",
        ));
    };
    plan.check(query, Dtypes::of(&[ACL_FLOAT16, ACL_BF16]))?;
    for tensor in [&**key, &**value, &*given.out] {
        tensor.check_dtype(query.dtype)?;
    }
    ensure!(
        ["BSH", "BSND", "BNSD"].contains(&&*given.layout),
        "inputLayout is {:?}, and only BSH, BSND and BNSD are simulated",
        given.layout
    );
    let layout = Layout::parse(&given.layout)?;
    query.check_rank(layout.rank()..=layout.rank())?;
    let [heads, key_heads] = given.heads;
    let key_heads = if key_heads == 0 { heads } else { key_heads };
    ensure!(
        (1..=256).contains(&heads)
            && key_heads > 0
            && heads % key_heads == 0
            && heads / key_heads <= 64,
        code = TILING,
        "numHeads {heads} is not from 1 to 256, or not 1 to 64 times numKeyValueHeads {key_heads}"
    );
    let [heads, key_heads] = [heads as usize, key_heads as usize];
    let (batch, queries) = (query.dims[0], query.dims[layout.sequence]);
    let size = query.dims.get(3).copied().unwrap_or(query.dims[2] / heads);
    query.check_shape(&layout.shape([batch, heads, queries, size]))?;
    given.out.check_shape(&query.dims)?;
    value.check_shape(&key.dims)?;
    if let Some(lse) = &given.lse {
        lse.check_dtype(ACL_FLOAT)?;
        lse.check_shape(&[batch, heads, queries, 1])?;
    }
    let is_decoding = queries == 1;
    ensure!(
        batch <= 65536 && size <= 512 && (is_decoding || size.is_multiple_of(16)),
        code = TILING,
        "the batch is above 65536, or the head size {size} is above 512 or not a multiple of 16"
    );
    ensure!(
        (0..=3).contains(&given.precise),
        code = TILING,
        "innerPrecise is not from 0 to 3"
    );
    let pages = (given.table.as_ref()).map(|table| {
        let is_by_head = given.layout == "BNSD" && key.dims.len() == 4;
        Pages::plan(
            table,
            key,
            [batch, key_heads, size],
            given.block,
            is_decoding,
            is_by_head,
        )
    });
    let pages = pages.transpose()?;
    let room = match &pages {
        Some(pages) => pages.room,
        None => {
            key.check_rank(layout.rank()..=layout.rank())?;
            key.check_shape(&layout.shape([batch, key_heads, key.dims[layout.sequence], size]))?;
            key.dims[layout.sequence]
        }
    };
    ensure!(
        pages.is_none()
            || given.lengths[1]
                .as_ref()
                .is_some_and(|list| !list.is_empty()),
        code = TILING,
        "a block table needs actualSeqLengthsKv"
    );
    let of_queries = given.lengths[0].as_deref().filter(|_| !is_decoding);
    let of_queries = lengths(of_queries, batch, queries)?;
    let of_keys = lengths(given.lengths[1].as_deref(), batch, room)?;
    if let Some(pages) = &pages {
        pages.check_enough_for(&of_keys)?;
    }
    let attention = Attention {
        lengths: of_queries
            .into_iter()
            .zip(of_keys)
            .map(Into::into)
            .collect(),
        given,
        layout,
        heads: [heads, key_heads],
        size,
        pages,
        is_decoding,
    };
    attention.check_mask([batch, queries, room])?;
    plan.demand_some_workspace(attention.given.out.count());
    kernel(move |memory| attention.run(memory))
}

/// A length for each batch, from a list of none, of one, or of at least so many.
fn lengths(given: Option<&[i64]>, batch: usize, most: usize) -> Result<Vec<usize>> {
    let Some(given) = given.filter(|given| !given.is_empty()) else {
        return Ok(vec![most; batch]);
    };
    let used = given.iter().cycle().take(batch);
    ensure!(
        (given.len() == 1 || given.len() >= batch)
            && used.clone().all(|len| (0..=most as i64).contains(len)),
        code = TILING,
        "the lengths {given:?} are not one or {batch} values from 0 to {most}"
    );
    Ok(used.map(|len| *len as usize).collect())
}

impl Attention {
    fn has_triangle(&self) -> bool {
        !self.is_decoding && self.given.mode >= 2
    }

    fn check_mask(&self, [batch, queries, keys]: [usize; 3]) -> Result {
        let mode = if self.is_decoding { 0 } else { self.given.mode };
        ensure!(
            mode == 0 || ((1..=4).contains(&mode) && self.given.mask.is_some()),
            code = TILING,
            "sparseMode {mode} is not from 0 to 4, or needs a mask"
        );
        let Some(mask) = &self.given.mask else {
            return Ok(());
        };
        mask.check_dtype_in(Dtypes::of(&[ACL_BOOL, ACL_INT8, ACL_UINT8]))?;
        let fits = match *mask.dims {
            [ref ones @ .., TRIANGLE, TRIANGLE] if self.has_triangle() => {
                matches!(ones, [] | [1] | [1, 1])
            }
            _ if self.has_triangle() => false,
            [first, columns] | [first, 1, columns] | [first, 1, 1, columns] if self.is_decoding => {
                first == batch && columns >= keys
            }
            _ if self.is_decoding => false,
            [rows, columns] => rows >= queries && columns >= keys,
            [first, rows, columns] | [first, 1, rows, columns] => {
                [1, batch].contains(&first) && rows >= queries && columns >= keys
            }
            _ => false,
        };
        ensure!(
            fits,
            code = TILING,
            "a mask of shape {:?} does not fit sparseMode {mode} with {batch} x {queries} queries and {keys} keys",
            mask.dims
        );
        Ok(())
    }

    /// The first `len` elements of one row of the mask.
    fn mask_row(&self, mask: &View, batch: usize, row: usize, len: usize) -> Vec<u8> {
        let rank = mask.dims.len();
        let has_batches = (self.is_decoding || rank > 2) && mask.dims[0] > 1;
        let first =
            usize::from(has_batches) * batch * mask.strides[0] + row * mask.strides[rank - 2];
        let row = mask.part(first, &[len], &mask.strides[rank - 1..]);
        row.load_bits().into_owned()
    }

    /// Hides the scores that one query may not see.
    fn hide(&self, memory: &Memory, batch: usize, row: usize, scores: &mut [f32]) {
        let Some(mask) = &self.given.mask else { return };
        let [back, ahead] = self.given.window.map(i128::from);
        let ([queries, keys], top) = (self.lengths[batch].map(|len| len as i128), row as i128);
        let bottom = top + keys - queries;
        let visible = match self.given.mode {
            _ if self.is_decoding => 0..=keys,
            0 => top - back..=top + ahead,
            2 => 0..=top,
            3 => 0..=bottom,
            4 => bottom - back..=bottom + ahead,
            _ => 0..=keys,
        };
        let hides = match self.has_triangle() {
            true => Vec::new(),
            false => self.mask_row(memory.view(mask), batch, row, scores.len()),
        };
        for (at, score) in scores.iter_mut().enumerate() {
            if !visible.contains(&(at as i128)) || hides.get(at).is_some_and(|hides| *hides != 0) {
                *score = HIDDEN;
            }
        }
    }

    /// Hardware reads tiles of the triangle, so any other contents spoil the result. Its first and
    /// last rows tell the usual mistakes.
    fn check_triangle(&self, mask: &View) -> Result {
        let [first, last] = [0, TRIANGLE - 1].map(|row| self.mask_row(mask, 0, row, TRIANGLE));
        if first[0] == 0 && !first[1..].contains(&0) && last.iter().all(|hides| *hides == 0) {
            return Ok(());
        }
        let message = "this sparseMode needs a mask that is true just above the diagonal";
        Err(Error::finding(FindingKind::Undefined, message))
    }

    fn run(&self, memory: &Memory) -> Result {
        let Self {
            given,
            layout,
            size,
            ..
        } = self;
        if let Some(mask) = given.mask.as_ref().filter(|_| self.has_triangle()) {
            self.check_triangle(memory.view(mask))?;
        }
        let ([heads, key_heads], cost) = (self.heads, given.query.count());
        in_parallel(self.lengths.len() * key_heads, cost, &|parts| {
            for (batch, key_head) in parts.map(|part| (part / key_heads, part % key_heads)) {
                let keys = self.lengths[batch][1];
                let [key, value] = given.lists.each_ref().map(|list| match &self.pages {
                    Some(pages) => pages.gather(memory, &list[0], batch, key_head, keys),
                    None => {
                        let head = layout.head(memory.view(&list[0]), batch, key_head, *size);
                        Ok(head.narrowed(0, 0, keys))
                    }
                });
                let (pair, group) = ([key?, value?], heads / key_heads);
                for head in key_head * group..(key_head + 1) * group {
                    for rows in pieces(0..given.query.dims[layout.sequence], BAND) {
                        self.attend(memory, &pair, [batch, head], rows)?;
                    }
                }
            }
            Ok(())
        })
    }

    /// Writes some rows of one head. A row that sees no key gets zeros only where CANN repairs such
    /// rows, and the mean of all values elsewhere.
    fn attend(
        &self,
        memory: &Memory,
        [key, value]: &[View; 2],
        [batch, head]: [usize; 2],
        rows: std::ops::Range<usize>,
    ) -> Result {
        let (given, [queries, keys]) = (&self.given, self.lengths[batch]);
        let band = |tensor: &Tensor| {
            let head = self
                .layout
                .head(memory.view(tensor), batch, head, self.size);
            head.narrowed(0, rows.start, rows.len())
        };
        let repairs = !self.is_decoding && (given.precise >= 2 || given.mode >= 3);
        let mut scores = product(&band(&given.query), &key.permuted(&[1, 0]))?;
        let (mut weights, mut lse) = (vec![0f32; scores.len()], vec![f32::INFINITY; rows.len()]);
        for (at, row) in rows.clone().enumerate().filter(|(_, row)| *row < queries) {
            let scores = &mut scores[at * keys..][..keys];
            (scores.iter_mut()).for_each(|score| *score *= given.scale as f32);
            self.hide(memory, batch, row, scores);
            if keys > 0 && !(repairs && scores.iter().all(|score| *score == HIDDEN)) {
                softmax_row(scores, &mut weights[at * keys..][..keys], false);
                let max = scores.iter().copied().fold(HIDDEN, f32::max);
                lse[at] = max
                    + scores
                        .iter()
                        .map(|score| (score - max).exp())
                        .sum::<f32>()
                        .ln();
            }
        }
        if let Some(out) = &given.lse {
            let row = memory.view(out).narrowed(0, batch, 1).narrowed(1, head, 1);
            row.narrowed(2, rows.start, rows.len()).store(&lse)?;
        }
        let matrix = View::temporary(ACL_FLOAT, &[rows.len(), keys]);
        matrix.store(&weights)?;
        multiply(&matrix, value, Rounding::None, &band(&given.out))
    }
}
