//! `kthvalue` against a plain stable sort.

use ascend_ops::{DType, Element, ErrorKind, Result, Stream, Tensor, bf16, f16};
use fastrand::Rng;
use proptest::prelude::*;

use crate::{can_rank, seeded, stream, tensor};

/// Zeros whose axes lie in a random order, perhaps with gaps.
fn scattered(stream: &Stream, dtype: DType, shape: &[usize], random: &mut Rng) -> Result<Tensor> {
    let (mut order, mut strides): (Vec<_>, _) =
        ((0..shape.len()).rev().collect(), vec![0; shape.len()]);
    if random.bool() {
        random.shuffle(&mut order);
    }
    let (mut step, offset) = (random.usize(1..3), random.usize(..3));
    for axis in order {
        strides[axis] = step;
        step *= shape[axis].max(1);
    }
    Tensor::zeros(stream, dtype, [offset + step])?.as_strided(shape, strides, offset)
}

fn check<T: Element + PartialOrd>(shape: &[usize], seed: u64, choices: &[T]) -> Result<()> {
    let (stream, random) = (stream(), &mut Rng::with_seed(seed));
    if !can_rank(&stream) {
        return Ok(());
    }
    let data: Vec<T> = (0..shape.iter().product())
        .map(|_| choices[random.usize(..choices.len())])
        .collect();
    let input = scattered(&stream, T::DTYPE, shape, random)?;
    input.write(&data)?;
    let (rank, keepdim) = (shape.len().max(1), random.bool());
    let axis = random.usize(..rank);
    let (len, inner) = (
        *shape.get(axis).unwrap_or(&1),
        shape.iter().skip(axis + 1).product::<usize>(),
    );
    let (k, dim) = (
        random.usize(1..=len.max(1)),
        axis as isize - if random.bool() { rank as isize } else { 0 },
    );

    let result = input.kthvalue(k, dim, keepdim);
    if T::DTYPE == DType::BF16 && !stream.device().family().has_bf16() {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Unsupported);
        return Ok(());
    }
    if len == 0 {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Shape);
        return Ok(());
    }
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    let lane = |lane: usize| {
        let mut pairs: Vec<(T, i64)> = (0..len)
            .map(|at| {
                (
                    data[(lane / inner * len + at) * inner + lane % inner],
                    at as i64,
                )
            })
            .collect();
        pairs.sort_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(is_nan(a).cmp(&is_nan(b))));
        pairs[k - 1]
    };
    let (values, indices): (Vec<T>, Vec<i64>) = (0..data.len() / len).map(lane).unzip();
    let reduced: Vec<_> = (0..shape.len())
        .filter(|at| keepdim || *at != axis)
        .map(|at| if at == axis { 1 } else { shape[at] })
        .collect();

    let given = (
        scattered(&stream, T::DTYPE, &reduced, random)?,
        scattered(&stream, DType::I64, &reduced, random)?,
    );
    input.kthvalue_into(k, dim, keepdim, &given.0, &given.1)?;
    for (got_values, got_indices) in [result?, given] {
        assert_eq!(got_values.shape(), reduced);
        assert_eq!(got_indices.to_vec::<i64>()?, indices);
        assert_eq!(
            bytemuck::cast_slice::<T, u8>(&got_values.to_vec()?),
            bytemuck::cast_slice::<T, u8>(&values)
        );
    }
    Ok(())
}

const FLOATS: [f32; 10] = [
    f32::NAN,
    -f32::NAN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    0.,
    -0.,
    1.5,
    -1.5,
    1e-6,
    -300.,
];

fn shapes() -> impl Strategy<Value = Vec<usize>> {
    prop_oneof![
        prop::collection::vec(1..4usize, 0..=8),
        prop::collection::vec(0..40usize, 1..=2),
        (1..3usize, 1..3000usize).prop_map(|(rows, len)| vec![rows, len]),
    ]
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn it_gives_what_a_stable_sort_puts_at_k(shape in shapes(), dtype in 0..8, seed: u64) {
        match dtype {
            0 => check(&shape, seed, &FLOATS),
            1 => check(&shape, seed, &FLOATS.map(f16::from_f32)),
            2 => check(&shape, seed, &FLOATS.map(bf16::from_f32)),
            3 => check(&shape, seed, &[i8::MIN, -1, 0, 1, i8::MAX]),
            4 => check(&shape, seed, &[i16::MIN, -1, 0, 256, i16::MAX]),
            5 => check(&shape, seed, &[i32::MIN, -1, 0, i32::MAX - 1, i32::MAX]),
            6 => check(&shape, seed, &[i64::MIN, -1, 1 << 32, i64::MAX - 1, i64::MAX]),
            _ => check(&shape, seed, &[0u8, 1, 127, 128, 255]),
        }?;
    }
}

#[test]
fn k_counts_from_one() {
    let x = tensor(&stream(), &[2f32, 1.], [2]);
    if !can_rank(x.stream()) {
        return;
    }
    for k in [0, 3, usize::MAX] {
        assert!(
            x.kthvalue(k, 0, false)
                .unwrap_err()
                .to_string()
                .ends_with("k must be from 1 to 2")
        );
    }
}
