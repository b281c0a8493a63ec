//! Sort and top-k, which both give what a stable sort gives.

use half::{bf16, f16};

use super::prelude::*;
use super::select::kth;
use crate::aclnn::tile::zeroed;
use crate::select::{Sortable, counting_sort};

kernels! {
    aclnnSort = sort;
    aclnnTopk = topk;
}

/// From this length on, a line of 16-bit floats gets a counting sort.
const LONG_LINE: usize = 1 << 15;

/// The first `k` of each line along `axis`, once the input is cast to `dtype` and sorted.
pub(super) struct Ranking {
    pub(super) axis: usize,
    pub(super) k: usize,
    pub(super) descending: bool,
    pub(super) dtype: aclDataType,
}

impl Ranking {
    fn kernel(self, plan: &mut Plan, input: In, values: Out, indices: Out) -> Result<Kernel> {
        indices.check_dtype(ACL_INT64)?;
        indices.check_shape(&values.dims)?;
        if input.count() == 0 {
            return no_kernel();
        }
        // The results have the input's format, which the last copy compares with the outputs'.
        if input.format != ACL_FORMAT_ND {
            values.check_format_of(&input, ACLNN_ERR_INNER_NULLPTR)?;
            indices.check_format_of(&input, ACLNN_ERR_INNER_NULLPTR)?;
        }
        plan.computes_in(self.dtype);
        plan.demand_some_workspace(input.count());
        plan.can_saturate &= self.dtype != input.dtype;
        kernel(move |memory| {
            self.run(
                memory.view(&input),
                memory.view(&values),
                memory.view(&indices),
            )
        })
    }

    pub(super) fn run(&self, input: &View, values: &View, indices: &View) -> Result {
        let mut input = input.clone();
        if input.dtype != self.dtype {
            let rounded = values.step(self.dtype, &input.dims);
            convert(&input, &rounded)?;
            input = rounded;
        }
        let is_one_long_line = self.k == input.count() && self.k >= LONG_LINE;
        match self.dtype {
            ACL_BF16 if is_one_long_line => return self.count::<bf16>(&input, values, indices),
            ACL_FLOAT16 if is_one_long_line => return self.count::<f16>(&input, values, indices),
            _ => {}
        }
        // Selection finds each line's last wanted value, so that only those before it are sorted.
        let (axis, len) = (self.axis, input.len_of(self.axis));
        let bounds = (len > 64 && self.k <= len / 2).then(|| {
            let shape = input.reduced(&[axis], true);
            let [bounds, places] =
                [self.dtype, ACL_INT64].map(|dtype| View::temporary(dtype, &shape));
            kth(
                &input,
                axis,
                if self.descending {
                    len - self.k
                } else {
                    self.k - 1
                },
                &bounds,
                &places,
            );
            bounds
        });
        let lines = [&input, values, indices].map(|view| view.lines(&[axis]));
        in_lane!(self.dtype, L => self.rank::<L>(&lines, bounds.as_ref().map(View::load).as_deref()))
    }

    /// A counting sort of one line of 16-bit floats.
    fn count<T: Sortable<Key = i32>>(&self, input: &View, values: &View, indices: &View) -> Result {
        let row = input.load_bits::<T>();
        let sorted = match values.dtype == self.dtype {
            true => values.clone(),
            false => values.step(self.dtype, &input.dims),
        };
        indices.store_bits(|places| {
            sorted.store_bits(|sorted| counting_sort(&row, self.descending, sorted, places))
        });
        match values.dtype == self.dtype {
            true => Ok(()),
            false => convert(&sorted, values),
        }
    }

    fn rank<L: Lane + Sortable>(
        &self,
        [input, values, indices]: &[Lines; 3],
        bounds: Option<&[L]>,
    ) -> Result {
        let key = |value: L| {
            let key: i64 = value.key().into();
            if self.descending { !key } else { key }
        };
        let is_narrow = bits(self.dtype) <= 32 && u32::try_from(input.len()).is_ok();
        input.in_groups(&|lines, [read, first, second, wanted, sorted, ..]| {
            let rows = input.read::<L>(&input.whole(lines.clone()), read);
            let results = values.whole(lines.clone());
            let (mut values, mut indices) = (
                values.write::<L>(&results, first),
                indices.write::<i64>(&results, second),
            );
            for (at, row) in rows.chunks(input.len()).enumerate() {
                let places = &mut indices[at * self.k..][..self.k];
                let wanted = match bounds {
                    Some(bounds) => {
                        self.up_to(row, bounds[lines.start + at], wanted.take(2 * self.k), &key)
                    }
                    None => {
                        let all = wanted.take(row.len());
                        all.iter_mut().zip(0..).for_each(|(place, at)| *place = at);
                        all
                    }
                };
                // A key and its place make one integer, so that ties keep their order.
                if is_narrow {
                    let pack = |place: usize| key(row[place]) << 32 | place as i64;
                    let unpack = |packed| packed & 0xFFFF_FFFF;
                    sort_packed(wanted, sorted, pack, sort_by_upper_half, unpack, places);
                } else {
                    let pack = |place: usize| i128::from(key(row[place])) << 64 | place as i128;
                    let sort = <[_]>::sort_unstable;
                    sort_packed(wanted, sorted, pack, sort, |packed| packed as i64, places);
                }
                for (value, place) in values[at * self.k..].iter_mut().zip(places) {
                    *value = row[*place as usize];
                }
            }
            Ok(())
        })
    }

    /// The places of the values that come before `bound`, and of the first `k` that tie with it.
    fn up_to<'a, L: Lane>(
        &self,
        row: &[L],
        bound: L,
        places: &'a mut [usize],
        key: &dyn Fn(L) -> i64,
    ) -> &'a [usize] {
        const WIDTH: usize = 32;
        let (mut count, mut ties, last) = (0, 0, key(bound));
        let is_after = |value: L| {
            if self.descending {
                value < bound
            } else {
                value > bound
            }
        };
        for (values, first) in row.chunks(WIDTH).zip((0..).step_by(WIDTH)) {
            if values
                .iter()
                .fold(true, |all, value| all & is_after(*value))
            {
                continue;
            }
            for (value, place) in values
                .iter()
                .zip(first..)
                .filter(|(value, _)| !is_after(**value))
            {
                let key = key(*value);
                ties += usize::from(key == last);
                if key < last || (key == last && ties <= self.k) {
                    places[count] = place;
                    count += 1;
                }
            }
        }
        &places[..count]
    }
}

/// Sorts integers whose lower halves already rise. A long list gets a radix sort of the upper halves.
fn sort_by_upper_half(packed: &mut [i64]) {
    if packed.len() < 1 << 10 {
        return packed.sort_unstable();
    }
    let mut spare = zeroed::<i64>(packed.len());
    let (mut from, mut to) = (packed, &mut spare[..]);
    // An even number of passes, so that the last one writes `packed`.
    for shift in [32, 40, 48, 56] {
        let digit = |value: &i64| usize::from(((value ^ i64::MIN) >> shift) as u8);
        let (mut next, mut end) = ([0; 256], 0);
        from.iter().for_each(|value| next[digit(value)] += 1);
        for place in &mut next {
            (*place, end) = (end, end + *place);
        }
        for value in &*from {
            to[next[digit(value)]] = *value;
            next[digit(value)] += 1;
        }
        std::mem::swap(&mut from, &mut to);
    }
}

/// Sorts `wanted`, and writes as many of them as `places` has room for.
fn sort_packed<P: bytemuck::Pod + Ord>(
    wanted: &[usize],
    buffer: &mut Buffer,
    pack: impl Fn(usize) -> P,
    sort: fn(&mut [P]),
    unpack: fn(P) -> i64,
    places: &mut [i64],
) {
    let packed = buffer.take(wanted.len());
    packed
        .iter_mut()
        .zip(wanted)
        .for_each(|(packed, place)| *packed = pack(*place));
    sort(packed);
    places
        .iter_mut()
        .zip(packed)
        .for_each(|(place, packed)| *place = unpack(*packed));
}

/// ops-math's `aclnn_sort.cpp`.
fn sort(
    plan: &mut Plan,
    input: In,
    _stable: bool,
    dim: i64,
    descending: bool,
    values: Out,
    indices: Out,
) -> Result<Kernel> {
    let dtypes = plan
        .chip
        .dtypes(plan.name, Dtypes::SORTABLE.or(Dtypes::BOOL));
    input
        .check_dtype_in(dtypes)
        .and(values.check_dtype_in(dtypes))?;
    let axis = input.axis(dim)?;
    values.check_shape(&input.dims)?;
    let k = input.len_of(axis);
    if k == 1 {
        plan.copies(&input, &values);
    }
    let is_rounded = plan.chip.ranks_f32_as_f16 && input.dtype == ACL_FLOAT && k > 1;
    let dtype = if is_rounded { ACL_FLOAT16 } else { input.dtype };
    Ranking {
        axis,
        k,
        descending,
        dtype,
    }
    .kernel(plan, input, values, indices)
}

/// ops-nn's `aclnn_topk.cpp`.
#[allow(clippy::too_many_arguments)]
fn topk(
    plan: &mut Plan,
    input: In,
    k: i64,
    dim: i64,
    descending: bool,
    _sorted: bool,
    values: Out,
    indices: Out,
) -> Result<Kernel> {
    plan.check(&input, Dtypes::NUMBERS)?;
    values.check_dtype(input.dtype)?;
    let axis = input.axis(dim)?;
    let len = input.len_of(axis);
    ensure!(
        usize::try_from(k).is_ok_and(|k| k <= len),
        "k is {k}, not from 0 to {len}"
    );
    let (k, mut shape) = (k as usize, input.dims.clone());
    match shape.get_mut(axis) {
        Some(len) => *len = k,
        None if k == 0 => return no_kernel(),
        None => {}
    }
    values.check_shape(&shape)?;
    let mut dtype = input.dtype;
    if plan.chip.ranks_f32_as_f16 && dtype == ACL_FLOAT {
        match input.count() > 32_768 && k < 8 {
            true => plan.uses_ai_cpu(),
            false => dtype = ACL_FLOAT16,
        }
    }
    Ranking {
        axis,
        k,
        descending,
        dtype,
    }
    .kernel(plan, input, values, indices)
}
