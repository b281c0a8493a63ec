//! A small case of each operator, with values worked out from its definition.

use std::f32::consts::{E, FRAC_PI_2, LN_2, PI};

use ascend_ops::{Bool, DType, Gelu, Precision, Result, Tensor, bf16, f16};

use crate::{can_rank, counting, keeps_nan, stream, tensor};

const NAN: f32 = f32::NAN;

#[track_caller]
fn near(result: Result<Tensor>, expected: &[f32]) {
    let values = result.unwrap().to_vec::<f32>().unwrap();
    let agree = |(a, b): (&f32, &f32)| a == b || (a - b).abs() < 1e-4 || (a.is_nan() && b.is_nan());
    assert!(
        values.len() == expected.len() && values.iter().zip(expected).all(agree),
        "{values:?} is not {expected:?}"
    );
}

#[track_caller]
fn longs(result: Result<Tensor>, expected: &[i64]) {
    assert_eq!(result.unwrap().to_vec::<i64>().unwrap(), expected);
}

#[track_caller]
fn bools(result: Result<Tensor>, expected: [u8; 3]) {
    assert_eq!(
        result.unwrap().to_vec::<Bool>().unwrap(),
        expected.map(|bit| Bool::from(bit == 1))
    );
}

#[track_caller]
fn both(result: Result<(Tensor, Tensor)>, values: &[f32], indices: &[i64]) {
    let result = result.unwrap();
    near(Ok(result.0), values);
    longs(Ok(result.1), indices);
}

#[test]
fn functions_of_one_number_follow_their_definitions() {
    let stream = stream();
    let of = |values: &[f32]| tensor(&stream, values, [values.len()]);
    let x = of(&[-1., 0., 2.]);
    near(x.abs(), &[1., 0., 2.]);
    near(x.neg(), &[1., 0., -2.]);
    near(x.relu(), &[0., 0., 2.]);
    near(x.exp(), &[1. / E, 1., E * E]);
    near(of(&[1., 2., E]).log(), &[0., LN_2, 1.]);
    near(of(&[0., 9.]).sqrt(), &[0., 3.]);
    near(of(&[4., 0.25]).rsqrt(), &[0.5, 2.]);
    near(of(&[4., -0.5]).reciprocal(), &[0.25, -2.]);
    near(of(&[0., FRAC_PI_2]).sin(), &[0., 1.]);
    near(of(&[0., PI]).cos(), &[1., -1.]);
    near(x.tanh(), &[-0.761594, 0., 0.964028]);
    near(x.erf(), &[-0.842701, 0., 0.995322]);
    near(x.sigmoid(), &[0.268941, 0.5, 0.880797]);
    near(x.silu(), &[-0.268941, 0., 1.761594]);
    near(x.gelu(Gelu::Exact), &[-0.158655, 0., 1.9545]);
    near(x.gelu(Gelu::Tanh), &[-0.158808, 0., 1.954598]);
    near(tensor(&stream, &[4i32], []).sqrt(), &[2.]);
}

#[test]
fn arithmetic_broadcasts_and_takes_numbers() {
    let stream = stream();
    let (column, row) = (
        tensor(&stream, &[6f32, -2.], [2, 1]),
        tensor(&stream, &[1f32, 4.], [2]),
    );
    near(column.add(&row), &[7., 10., -1., 2.]);
    near(column.sub(&row), &[5., 2., -3., -6.]);
    near(column.mul(&row), &[6., 24., -2., -8.]);
    near(column.div(&row), &[6., 1.5, -2., -0.5]);
    near(column.maximum(&row), &[6., 6., 1., 4.]);
    near(column.minimum(&row), &[1., 4., -2., -2.]);
    near(row.add(1), &[2., 5.]);
    near(row.sub(0.5), &[0.5, 3.5]);
    near(row.mul(-2), &[-2., -8.]);
    near(row.div(8), &[0.125, 0.5]);
    near(row.pow(1.5), &[1., 8.]);
}

#[test]
fn dtypes_are_promoted_as_in_pytorch() -> Result<()> {
    let stream = stream();
    let (bytes, signed) = (
        tensor(&stream, &[200u8], [1]),
        tensor(&stream, &[-100i8], [1]),
    );
    assert_eq!(bytes.mul(&signed)?.to_vec::<i16>()?, [-20000]);
    near(bytes.div(&signed), &[-2.]);
    near(bytes.mul(0.5), &[100.]);
    let half = tensor(&stream, &[f16::from_f32(1024.)], [1]);
    assert_eq!(half.add(&tensor(&stream, &[1f32], []))?.dtype(), DType::F16);
    assert_eq!(
        half.add(&tensor(&stream, &[1f32], [1]))?.dtype(),
        DType::F32
    );
    // As an f16, the divisor would be infinite.
    assert_eq!(half.div(131072)?.item::<f16>()?, f16::from_f32(1. / 128.));
    Ok(())
}

#[test]
fn comparisons_give_bools() {
    let stream = stream();
    let (x, one) = (counting(&stream, [3]), tensor(&stream, &[1f32], [1]));
    for (with_tensor, with_number, expected) in [
        (x.eq(&one), x.eq(1), [0, 1, 0]),
        (x.ne(&one), x.ne(1), [1, 0, 1]),
        (x.lt(&one), x.lt(1), [1, 0, 0]),
        (x.le(&one), x.le(1), [1, 1, 0]),
        (x.gt(&one), x.gt(1), [0, 0, 1]),
        (x.ge(&one), x.ge(1), [0, 1, 1]),
    ] {
        bools(with_tensor, expected);
        bools(with_number, expected);
    }
}

#[test]
fn conditions_choose_for_each_element() -> Result<()> {
    let x = counting(&stream(), [2, 2]).add(1)?;
    let mask = tensor(x.stream(), &[true, false].map(Bool::from), [2]);
    near(x.where_cond(&mask, &x.neg()?), &[1., -2., 3., -4.]);
    near(x.masked_fill(&mask, 9), &[9., 2., 9., 4.]);
    near(x.clamp(2, 3), &[2., 2., 3., 3.]);
    near(x.clamp_min(2), &[2., 2., 3., 4.]);
    near(x.clamp_max(2), &[1., 2., 2., 2.]);
    near(x.tril(0), &[1., 0., 3., 4.]);
    near(x.triu(1), &[0., 2., 0., 0.]);
    Ok(())
}

#[test]
fn tensors_are_made_cast_copied_and_joined() -> Result<()> {
    let stream = stream();
    near(Tensor::zeros(&stream, DType::F32, [2]), &[0., 0.]);
    assert_eq!(
        Tensor::full(&stream, DType::U32, [], u32::MAX)?.item::<u32>()?,
        u32::MAX
    );
    longs(Tensor::arange(&stream, DType::I64, 5, -2, -3), &[5, 2, -1]);
    // An f64 cannot tell this end from the second step.
    let far = 1i64 << 60;
    longs(
        Tensor::arange(&stream, DType::I64, 0, far + 1, far),
        &[0, far],
    );
    assert!(Tensor::arange(&stream, DType::I64, i64::MIN, i64::MAX, far).is_err());
    near(
        Tensor::arange(&stream, DType::F32, 0., 1., 0.25),
        &[0., 0.25, 0.5, 0.75],
    );
    longs(
        tensor(&stream, &[-1.9f32, 2.9], [2]).cast(DType::I64),
        &[-1, 2],
    );

    let x = counting(&stream, [2, 2]);
    near(
        Tensor::cat(&[&x, &x.t()?.narrow(1, 1, 1)?], -1),
        &[0., 1., 2., 2., 3., 3.],
    );
    x.select(1, 0)?.fill(7)?;
    x.select(1, 1)?.copy_from(&tensor(&stream, &[5i32], []))?;
    near(Ok(x), &[7., 5., 7., 5.]);
    Ok(())
}

#[test]
fn matrices_multiply() -> Result<()> {
    let stream = stream();
    let (a, b, ones) = (
        counting(&stream, [2, 3]),
        counting(&stream, [3, 2]),
        tensor(&stream, &[1f32; 2], [2]),
    );
    let precision = Precision::highest(stream.device());
    near(a.matmul_with(&b, precision), &[10., 13., 28., 40.]);
    near(ones.matmul_with(&a, precision), &[3., 5., 7.]);
    near(
        a.view([2, 1, 3])?.bmm_with(&a.view([2, 3, 1])?, precision),
        &[5., 50.],
    );
    near(
        ones.addmm_with(&a, &b, 2., -1., precision),
        &[-8., -11., -26., -38.],
    );
    near(
        a.linear_with(&a, Some(&ones), precision),
        &[6., 15., 15., 51.],
    );

    let (a, b, ones) = (
        a.cast(DType::F16)?,
        b.cast(DType::F16)?,
        ones.cast(DType::F16)?,
    );
    near(a.matmul(&b)?.cast(DType::F32), &[10., 13., 28., 40.]);
    near(
        a.unsqueeze(0)?.bmm(&b.unsqueeze(0)?)?.cast(DType::F32),
        &[10., 13., 28., 40.],
    );
    near(ones.addmm(&a, &b)?.cast(DType::F32), &[11., 14., 29., 41.]);
    near(a.linear(&a, None)?.cast(DType::F32), &[5., 14., 14., 50.]);
    Ok(())
}

#[test]
fn products_of_every_size_and_layout_equal_plain_sums() -> Result<()> {
    let (stream, mut random) = (stream(), fastrand::Rng::with_seed(1));
    for (m, k, n) in [(1, 37, 70), (3, 8, 300), (4, 5, 130), (260, 2, 3)] {
        // Small whole numbers, whose products every precision gets exactly.
        let mut numbers = |count| {
            (0..count)
                .map(|_| f32::from(random.i8(-3..4)))
                .collect::<Vec<_>>()
        };
        let (a, b) = (numbers(m * k), numbers(k * n));
        let expected: Vec<f32> = (0..m * n)
            .map(|at| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum())
            .collect();
        for dtype in [DType::F32, DType::F16] {
            let (a, b) = (
                tensor(&stream, &a, [m, k]).cast(dtype)?,
                tensor(&stream, &b, [k, n]).cast(dtype)?,
            );
            let narrowed = Tensor::cat(&[&b, &b], 1)?.narrow(1, n, n)?;
            for b in [b.t()?.contiguous()?.t()?, narrowed, b] {
                near(
                    a.matmul_with(&b, Precision::AllowLower)?.cast(DType::F32),
                    &expected,
                );
            }
        }
    }
    Ok(())
}

#[test]
fn rows_are_normalized() -> Result<()> {
    let stream = stream();
    let x = tensor(&stream, &[0., 3f32.ln()], [2, 1]);
    near(x.softmax(0), &[0.25, 0.75]);
    near(x.log_softmax(0), &[0.25f32.ln(), 0.75f32.ln()]);

    let (x, weight) = (
        tensor(&stream, &[1f32, 7., -2., 2.], [2, 2]),
        tensor(&stream, &[1f32, 10.], [2]),
    );
    near(x.layer_norm(&[2], None, None, 0.), &[-1., 1., -1., 1.]);
    near(
        x.layer_norm(&[2], Some(&weight), Some(&weight), 0.),
        &[0., 20., 0., 20.],
    );
    near(x.rms_norm(&weight, 0.), &[0.2, 14., -1., 10.]);
    let wide = Tensor::full(&stream, DType::F32, [16], 3)?;
    near(wide.rms_norm(&wide, 7.), &[2.25; 16]);
    Ok(())
}

#[test]
fn indices_pick_elements_and_are_clamped() {
    let stream = stream();
    let x = counting(&stream, [3, 2]);
    near(
        x.embedding(&tensor(&stream, &[1i64, -1, i64::MAX], [3])),
        &[2., 3., 0., 1., 4., 5.],
    );
    near(
        x.index_select(1, &tensor(&stream, &[7i32, 0], [2])),
        &[1., 0., 3., 2., 5., 4.],
    );
    near(
        x.gather(0, &tensor(&stream, &[1i64, 3, -9, 0], [2, 2])),
        &[2., 5., 0., 1.],
    );
}

#[test]
fn dimensions_are_reduced() -> Result<()> {
    let stream = stream();
    let x = tensor(&stream, &[1f32, 5., 3., 4., 2., 9.], [2, 3]);
    near(x.sum(0, false), &[5., 7., 12.]);
    near(x.sum(.., false), &[24.]);
    near(x.mean([0, 1], true), &[4.]);
    near(x.cumsum(1), &[1., 6., 9., 4., 6., 15.]);
    near(x.max(), &[9.]);
    near(x.min(), &[1.]);
    near(x.amax(-1, false), &[5., 9.]);
    near(x.amin(-1, false), &[1., 2.]);
    both(x.max_dim(0, false), &[4., 5., 9.], &[1, 0, 1]);
    both(x.min_dim(0, false), &[1., 2., 3.], &[0, 1, 0]);
    longs(x.argmax(1, false), &[1, 2]);
    longs(x.argmin(1, false), &[0, 1]);
    longs(x.gt(2)?.sum(1, false), &[2, 2]);
    near(x.narrow(1, 0, 0)?.sum(1, false), &[0., 0.]);
    assert_eq!(x.sum(0, true)?.shape(), [1, 3]);
    Ok(())
}

#[test]
fn elements_are_ranked() -> Result<()> {
    let stream = stream();
    if !can_rank(&stream) {
        return Ok(());
    }
    let x = tensor(&stream, &[3f32, 1., 4., 1., 5., 9.], [6]);
    both(
        x.sort(0, false),
        &[1., 1., 3., 4., 5., 9.],
        &[1, 3, 0, 2, 4, 5],
    );
    both(
        x.sort(0, true),
        &[9., 5., 4., 3., 1., 1.],
        &[5, 4, 2, 0, 1, 3],
    );
    both(x.topk(2, 0, true), &[9., 5.], &[5, 4]);
    both(x.kthvalue(2, 0, false), &[1.], &[3]);
    both(x.median_dim(0, false), &[3.], &[0]);
    near(x.median(), &[3.]);
    if keeps_nan(&stream) {
        near(tensor(&stream, &[1., NAN, 2.], [3]).median(), &[NAN]);
    }
    if stream.device().family().has_bf16() {
        let single = tensor(&stream, &[bf16::ONE], [1]);
        assert_eq!(single.sort(0, false)?.0.item::<bf16>()?, bf16::ONE);
    } else {
        ascend_sim::skip_part("the chip has no bf16");
    }
    Ok(())
}

#[test]
fn signs_on_references_call_the_methods() -> ascend_ops::Result<()> {
    let (x, y) = (
        tensor(&stream(), &[6f32], [1]),
        tensor(&stream(), &[2f32], [1]),
    );
    let results = [&x + &y, &x - &y, &x * 0.5, &x / 4];
    assert_eq!(
        results.map(|result| result.unwrap().item::<f32>().unwrap()),
        [8., 4., 3., 1.5]
    );
    Ok(())
}

#[test]
#[allow(clippy::needless_borrows_for_generic_args)]
fn where_cond_takes_whatever_dereferences_to_a_tensor() -> ascend_ops::Result<()> {
    let (x, mut y) = (
        tensor(&stream(), &[6f32], [1]),
        tensor(&stream(), &[2f32], [1]),
    );
    let never = Tensor::from_bools(x.stream(), &[false], [1])?;
    for result in [
        x.where_cond(&never, &&y),
        x.where_cond(&never, &std::sync::Arc::new(y.clone())),
        x.where_cond(&never, &mut y),
    ] {
        assert_eq!(result?.item::<f32>()?, 2.);
    }
    Ok(())
}
