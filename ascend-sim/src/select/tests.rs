//! Every strategy, instruction set and element type against a plain stable sort.

use std::cmp::Ordering;
use std::fmt::Debug;

use fastrand::Rng;
use half::{bf16, f16};

use super::buffer::{Buffer, Scratch};
use super::narrow::{Target, narrow_within};
use super::*;

/// An element type, ordered by the language's own comparison and not by our keys.
trait Element: Sortable + PartialOrd + Debug {
    const EDGES: &[Self];
}

macro_rules! edges {
    (integers $($type:ty),*) => {$(
        impl Element for $type {
            const EDGES: &[Self] = &[Self::MIN, Self::MIN + 1, 0, 1, Self::MAX - 1, Self::MAX];
        }
    )*};
    (floats $($type:ty => $sign:expr),*) => {$(
        impl Element for $type {
            const EDGES: &[Self] = &[
                Self::NEG_INFINITY,
                Self::MIN,
                Self::from_bits($sign + 1),
                Self::from_bits($sign),
                Self::from_bits(0),
                Self::from_bits(1),
                Self::MAX,
                Self::INFINITY,
                Self::NAN,
                Self::from_bits(Self::INFINITY.to_bits() + 1),
                Self::from_bits(Self::NEG_INFINITY.to_bits() + 1),
                Self::from_bits(!0),
            ];
        }
    )*};
}

edges!(integers u8, i8, i16, i32, i64);
edges!(floats f16 => 1 << 15, bf16 => 1 << 15, f32 => 1 << 31);

fn compare<T: Element>(a: &T, b: &T) -> Ordering {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    a.partial_cmp(b)
        .unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

#[derive(Clone, Copy, Debug)]
enum Pattern {
    AnyBits,
    Edges,
    FewValues,
    Equal,
    Sorted,
    Reversed,
    Periodic,
}

const PATTERNS: [Pattern; 7] = {
    use Pattern::*;
    [AnyBits, Edges, FewValues, Equal, Sorted, Reversed, Periodic]
};

fn generate<T: Element>(pattern: Pattern, count: usize, random: &mut Rng) -> Vec<T> {
    let mut data = vec![T::zeroed(); count];
    random.fill(bytemuck::cast_slice_mut(&mut data));
    let mut draw = |from: &[T]| {
        (0..count)
            .map(|_| from[random.usize(..from.len())])
            .collect()
    };
    match pattern {
        Pattern::AnyBits => {}
        Pattern::Edges => return draw(T::EDGES),
        Pattern::FewValues => return draw(&data[..count.min(40)]),
        Pattern::Equal => return vec![T::EDGES[random.usize(..T::EDGES.len())]; count],
        Pattern::Sorted => data.sort_by(compare),
        Pattern::Reversed => data.sort_by(|a, b| compare(b, a)),
        Pattern::Periodic => {
            let period = random.usize(2..70);
            return (0..count).map(|i| data[i % period]).collect();
        }
    }
    data
}

/// Each lane's indices and elements, in the order of a stable sort.
fn sorted_lanes<T: Element>(data: &[T], shape: Shape) -> Vec<Vec<(usize, T)>> {
    let mut lanes = Vec::new();
    for slab in data.chunks(shape.len * shape.inner) {
        for column in 0..shape.inner {
            let lane = slab[column..].iter().copied().step_by(shape.inner);
            let mut lane: Vec<_> = lane.enumerate().collect();
            lane.sort_by(|a, b| compare(&a.1, &b.1));
            lanes.push(lane);
        }
    }
    lanes
}

/// Checks `strategy` on every instruction set or, without one, [`kth`] as callers get it.
fn check<T: Element>(
    strategy: Option<Strategy>,
    data: &[T],
    shape: Shape,
    ranks: &[usize],
    case: &str,
) {
    let Shape { outer, len, inner } = shape;
    let sorted = sorted_lanes(data, shape);
    for &rank in ranks {
        for isa in
            Isa::available().filter(|isa| strategy.is_some() || isa.level() == Isa::best().level())
        {
            let mut values = vec![T::zeroed(); shape.lanes()];
            let mut indices = vec![-1; shape.lanes()];
            if let Some(strategy) = strategy {
                let values = bytemuck::cast_slice_mut(&mut values);
                strategy.run(&Source::new(&data, shape, isa), rank, values, &mut indices);
            } else {
                kth(data, outer, len, inner, rank, &mut values, &mut indices);
            }
            for (lane, sorted) in sorted.iter().enumerate() {
                let (index, value) = &sorted[rank];
                assert_eq!(
                    (indices[lane], bytemuck::bytes_of(&values[lane])),
                    (*index as i64, bytemuck::bytes_of(value)),
                    "{} {case}: {strategy:?} {isa:?} {shape:?}, rank {rank}, lane {lane}",
                    std::any::type_name::<T>(),
                );
            }
        }
    }
}

fn check_random_cases<T: Element>(strategy: Strategy, max_len: usize) {
    const ELEMENTS: usize = 6000;
    for (seed, pattern) in (0..21).zip(PATTERNS.into_iter().cycle()) {
        let mut random = Rng::with_seed(seed * 1000 + size_of::<T>() as u64 + max_len as u64);
        let longest = max_len >> random.usize(..4);
        let len = random.usize(1..=longest);
        let inner = [1, random.usize(2..16), random.usize(16..80)][seed as usize % 3];
        let len = len.min(3 * ELEMENTS / inner);
        let outer = random.usize(1..=(ELEMENTS / len / inner).clamp(1, 40));
        let data = generate::<T>(pattern, outer * len * inner, &mut random);
        let ranks = [[0, len - 1][random.usize(..2)], random.usize(..len)];
        let case = format!("{pattern:?}, seed {seed}");
        check(
            Some(strategy),
            &data,
            Shape { outer, len, inner },
            &ranks,
            &case,
        );
    }
}

macro_rules! for_each_type {
    ($function:ident $arguments:tt) => {
        $function::<f32> $arguments;
        $function::<f16> $arguments;
        $function::<bf16> $arguments;
        $function::<u8> $arguments;
        $function::<i8> $arguments;
        $function::<i16> $arguments;
        $function::<i32> $arguments;
        $function::<i64> $arguments;
    };
}

#[test]
fn keys_order_as_elements_do_with_nans_last_and_zeros_tied() {
    fn check_keys<T: Element>() {
        let mut elements = generate::<T>(Pattern::AnyBits, 200, &mut Rng::with_seed(1));
        elements.extend(T::EDGES);
        for a in &elements {
            for b in &elements {
                assert_eq!(a.key().cmp(&b.key()), compare(a, b), "{a:?} against {b:?}");
            }
        }
    }
    for_each_type!(check_keys());
}

#[test]
fn short_lanes_agree_with_a_stable_sort() {
    for_each_type!(check_random_cases(Strategy::Short, 64));
}

#[test]
fn medium_lanes_agree_with_a_stable_sort() {
    for_each_type!(check_random_cases(Strategy::Medium, 3000));
}

#[test]
fn long_lanes_agree_with_a_stable_sort() {
    for_each_type!(check_random_cases(Strategy::Long, 9000));
}

#[test]
fn every_rank_of_every_small_length_is_right() {
    let mut random = Rng::with_seed(2);
    for len in 1..=34 {
        let data = generate::<f32>(Pattern::FewValues, 3 * len, &mut random);
        let shape = Shape {
            outer: 3,
            len,
            inner: 1,
        };
        let ranks: Vec<_> = (0..len).collect();
        for strategy in [Strategy::Short, Strategy::Medium, Strategy::Long] {
            check(Some(strategy), &data, shape, &ranks, "every rank");
        }
    }
}

#[test]
fn results_are_right_at_the_limit_of_each_strategy_and_across_tasks() {
    use Strategy::*;
    let mut random = Rng::with_seed(3);
    for (strategy, [outer, len, inner]) in [
        (Short, [20_001, 4, 1]),
        (Short, [5001, 5, 3]),
        (Short, [500, 9, 19]),
        (Short, [17, short::MAX_LEN, 1]),
        (Medium, [17, short::MAX_LEN + 1, 1]),
        (Medium, [3, 400, 70]),
        (Medium, [3, medium::MAX_LEN, 1]),
        (Long, [3, medium::MAX_LEN + 1, 1]),
        (Long, [1, 300_001, 1]),
        (Long, [1, medium::MAX_LEN + 1, 17]),
    ] {
        let shape = Shape { outer, len, inner };
        assert_eq!(Strategy::for_shape::<i32>(shape), strategy);
        let data = generate::<i16>(Pattern::AnyBits, outer * len * inner, &mut random);
        check(None, &data, shape, &[len / 2, len - 1], "limits");
    }
}

#[test]
fn a_long_lane_built_to_mislead_the_sample_is_still_exact() {
    fn mislead<T: Element>() {
        let shape = Shape {
            outer: 1,
            len: 4000,
            inner: 2,
        };
        let mut data = generate::<T>(Pattern::AnyBits, 2 * shape.len, &mut Rng::with_seed(4));
        let mut edges = T::EDGES.to_vec();
        edges.sort_by(compare);
        let extremes = [edges[0], edges[edges.len() - 1]];
        for (i, row) in long::sample_positions(shape.len).enumerate() {
            // Bounds that enclose nothing in the first lane, and nearly everything in the second.
            data[2 * row] = extremes[1];
            data[2 * row + 1] = extremes[i % 2];
        }
        check(Some(Strategy::Long), &data, shape, &[0, 2000], "misleading");
    }
    for_each_type!(mislead());
}

#[test]
fn bounds_that_keep_too_much_of_a_long_lane_are_abandoned() {
    let shape = Shape {
        outer: 1,
        len: 100_000,
        inner: 1,
    };
    let mut data = generate::<i32>(Pattern::AnyBits, shape.len, &mut Rng::with_seed(5));
    for (i, row) in long::sample_positions(shape.len).enumerate() {
        data[row] = [i32::MIN, i32::MAX][i % 2];
    }
    check(Some(Strategy::Long), &data, shape, &[50_000], "too wide");
}

/// The name of the element at `rank` of a lane from [`sorted_lanes`].
fn target<T: Element>(sorted: &[(usize, T)], rank: usize) -> (i64, usize) {
    let element = sorted[rank].1;
    let ties = sorted[..rank]
        .iter()
        .filter(|(_, other)| compare(other, &element).is_eq());
    (element.key().into(), ties.count())
}

#[test]
fn both_fallbacks_name_the_element_that_a_stable_sort_gives() {
    fn check_fallbacks<T: Element>() {
        let shape = Shape {
            outer: 1,
            len: 1500,
            inner: 1,
        };
        let (mut random, isa) = (Rng::with_seed(6), Isa::best());
        let named = |Target { key, tie }: Target<T::Key>| (key.into(), tie);
        for pattern in PATTERNS {
            let data = &generate::<T>(pattern, shape.len, &mut random)[..];
            let keys: Vec<_> = data.iter().map(|element| element.key()).collect();
            let sorted = &sorted_lanes(data, shape)[0];
            for rank in [0, random.usize(..shape.len), shape.len - 1] {
                let source = Source::new(&data, shape, isa);
                let found = radix::select(&source, 0, rank, &mut Scratch::default());
                assert_eq!(named(found), target(sorted, rank), "{pattern:?} {rank}");
                for budget in [0, shape.len] {
                    let found = narrow_within(budget, isa, &keys, rank, &mut Buffer::default());
                    assert_eq!(named(found), target(sorted, rank), "{pattern:?} {rank}");
                }
            }
        }
    }
    for_each_type!(check_fallbacks());
}

#[test]
fn no_lanes_is_no_work() {
    kth::<f32>(&[], 0, 5, 3, 2, &mut [], &mut []);
    kth::<f32>(&[], 3, 5, 0, 2, &mut [], &mut []);
}

#[test]
fn the_counting_sort_is_a_stable_sort_in_both_directions() {
    fn check<T: Element + Sortable<Key = i32>>(len: usize, descending: bool) {
        let mut random = Rng::with_seed(len as u64);
        let row = Vec::from_iter((0..len).map(|_| match random.bool() {
            true => T::EDGES[random.usize(..T::EDGES.len())],
            false => bytemuck::cast(random.u16(..)),
        }));
        let mut expected = Vec::from_iter(0..len as i64);
        expected.sort_by(|a, b| {
            let [a, b] = if descending { [b, a] } else { [a, b] };
            compare(&row[*a as usize], &row[*b as usize])
        });
        let (mut sorted, mut places) = (vec![T::zeroed(); len], vec![-1; len]);
        counting_sort(&row, descending, &mut sorted, &mut places);
        assert!(places == expected, "{len} {descending}");
        let bits = |element: &T| bytemuck::cast::<T, u16>(*element);
        let expected = expected.iter().map(|at| bits(&row[*at as usize]));
        assert!(sorted.iter().map(bits).eq(expected), "{len} {descending}");
    }
    for (len, descending) in [(1 << 16, false), (150_001, false), (70_000, true)] {
        check::<f16>(len, descending);
        check::<bf16>(len, descending);
    }
}
