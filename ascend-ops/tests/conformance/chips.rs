//! Cases for which the plain call of an operator is wrong on some chip. The expected values are
//! PyTorch's, or follow from exact arithmetic.

use ascend_ops::{
    Bool, DType, DeviceBuffer, ErrorKind, Precision, Prepared, Result, Tensor, bf16, f16,
};

use crate::{can_rank, counting, keeps_nan, stream, tensor};

fn bools(result: Result<Tensor>) -> Vec<bool> {
    result
        .unwrap()
        .to_vec::<Bool>()
        .unwrap()
        .into_iter()
        .map(bool::from)
        .collect()
}

fn halves(like: &Tensor, values: &[f32], shape: &[usize]) -> Tensor {
    let values: Vec<_> = values.iter().copied().map(f16::from_f32).collect();
    tensor(like.stream(), &values, shape)
}

fn floats(result: Result<Tensor>) -> Vec<f32> {
    result.unwrap().cast(DType::F32).unwrap().to_vec().unwrap()
}

#[test]
fn a_number_is_rounded_to_the_tensors_dtype_before_it_is_compared() {
    let x = tensor(&stream(), &[100.1f32], [1]);
    for (x, number) in [
        (halves(&x, &[0.1], &[1]), 0.1),
        (halves(&x, &[0.3], &[1]), 0.3),
        (x, 100.1),
    ] {
        let results = [
            x.ge(number),
            x.gt(number),
            x.le(number),
            x.lt(number),
            x.eq(number),
        ];
        assert_eq!(
            results.map(|result| bools(result)[0]),
            [true, false, true, false, true],
            "{x:?}"
        );
    }
}

#[test]
fn wide_unsigned_integers_and_bools_are_compared_with_numbers() -> Result<()> {
    let x = tensor(&stream(), &[2i32, 3, 4], [3]);
    for dtype in [DType::U16, DType::U32, DType::U64] {
        let x = x.cast(dtype)?;
        assert_eq!(
            [x.lt(3), x.gt(3), x.ge(3)].map(bools),
            [
                [true, false, false],
                [false, false, true],
                [false, true, true]
            ]
        );
        // Only the other operand has a dtype that the operator lacks.
        assert_eq!(
            tensor(x.stream(), &[1i32], []).add(&x).unwrap_err().kind(),
            ErrorKind::DType
        );
    }
    assert_eq!(bools(x.cast(DType::U16)?.le(3)), [true, true, false]);
    assert_eq!(bools(x.gt(2)?.ge(true)), [false, true, true]);
    Ok(())
}

#[test]
fn equality_of_f64_is_exact() {
    let stream = stream();
    let x = tensor(&stream, &[1., 1.0000000001], [2]);
    assert_eq!(
        [x.eq(1.), x.ne(1.)].map(bools),
        [[true, false], [false, true]]
    );
    if keeps_nan(&stream) {
        let a = tensor(&stream, &[f64::INFINITY, 5., f64::NAN, -0.], [4]);
        let b = tensor(&stream, &[f64::INFINITY, f64::INFINITY, f64::NAN, 0.], [4]);
        assert_eq!(
            [a.eq(&b), a.ne(&b)].map(bools),
            [[true, false, false, true], [false, true, true, false]]
        );
    }
}

#[test]
fn wide_unsigned_outputs_take_any_strides() -> Result<()> {
    let x = counting(&stream(), [2, 3]);
    let (wide, mask) = (x.cast(DType::U32)?, x.ge(0)?);
    type Write<'a> = &'a dyn Fn(&Tensor) -> Result<()>;
    let writes: [Write; 4] = [
        &|out| out.copy_from(&wide),
        &|out| x.cast_into(DType::U32, out),
        &|out| wide.where_cond_into(&mask, &wide, out),
        &|out| wide.triu_into(-1, out),
    ];
    for write in writes {
        let out = Tensor::zeros(x.stream(), DType::U32, [16])?.as_strided([2, 3], [8, 2], 0)?;
        write(&out)?;
        assert_eq!(out.to_vec::<u32>()?, [0, 1, 2, 3, 4, 5]);
    }
    Ok(())
}

#[test]
fn one_number_is_not_rounded_to_16_bits_in_a_product() {
    let stream = stream();
    let large = tensor(&stream, &[1e5f32], []);
    let half = |values: &[f32]| halves(&large, values, &[values.len()]);
    assert_eq!(floats(half(&[0., 0.02]).mul(&large)), [0., 2000.]);
    assert_eq!(floats(large.mul(&half(&[0., 0.02]))), [0., 2000.]);
    assert_eq!(
        floats(half(&[500.]).div(&tensor(&stream, &[70000i64], []))),
        floats(Ok(half(&[500. / 70000.])))
    );
    assert_eq!(floats(half(&[3.]).mul(0.1)), floats(Ok(half(&[0.3]))));
    assert_eq!(floats(tensor(&stream, &[41f32], [1]).div(41)), [1.]);
}

#[test]
fn large_integers_stay_exact() -> Result<()> {
    let (stream, odd) = (stream(), (1i64 << 24) + 1);
    let x = tensor(&stream, &[1i64, 2], [2]);
    assert_eq!(x.add(odd)?.to_vec::<i64>()?, [odd + 1, odd + 2]);
    assert_eq!(x.sub(odd)?.to_vec::<i64>()?, [1 - odd, 2 - odd]);
    assert_eq!(
        x.cast(DType::I32)?.mul(odd)?.to_vec::<i32>()?,
        [odd as i32, 2 * odd as i32]
    );

    let far = tensor(&stream, &[1i64 << 40], [1]).cast(DType::F32)?;
    assert_eq!(
        (far.item::<f32>()?, far.cast(DType::I64)?.item::<i64>()?),
        (2f32.powi(40), 1 << 40)
    );

    let x = tensor(&stream, &[odd - 1, odd], [2]);
    for ((value, index), expected) in [
        (x.max_dim(0, false)?, odd),
        (x.neg()?.min_dim(0, false)?, -odd),
    ] {
        assert_eq!((value.item::<i64>()?, index.item::<i64>()?), (expected, 1));
    }
    let deep = x.neg()?.view([1, 1, 1, 1, 1, 1, 2, 1])?;
    assert_eq!(deep.argmin(6, true)?.item::<i64>()?, 1);
    Ok(())
}

#[test]
fn powers_take_no_shortcut() -> Result<()> {
    let stream = stream();
    assert_eq!(
        tensor(&stream, &[2i32], [1]).pow(31)?.item::<i32>()?,
        i32::MIN
    );
    assert_eq!(
        tensor(&stream, &[50i8], [1]).pow(2)?.item::<i8>()?,
        50i8.wrapping_pow(2)
    );
    let power = tensor(&stream, &[1e100], [1])
        .pow(1.00000001)?
        .item::<f64>()?;
    assert!(
        (power / 1e100f64.powf(1.00000001) - 1.).abs() < 1e-12,
        "{power}"
    );
    assert!(
        tensor(&stream, &[-0f64], [1])
            .pow(0.5)?
            .item::<f64>()?
            .is_sign_negative()
    );
    assert_eq!(floats(tensor(&stream, &[0.5f32], [1]).pow(1e39)), [0.]);
    Ok(())
}

#[test]
fn f32_is_ranked_in_its_full_precision() -> Result<()> {
    let stream = stream();
    if !can_rank(&stream) {
        return Ok(());
    }
    let x = tensor(
        &stream,
        &[1.0002f32, 0., 7e4, -1.0001, 1.0001, -0., -1.0002],
        [7],
    );
    let read = |(values, indices): (Tensor, Tensor)| {
        (floats(Ok(values)), indices.to_vec::<i64>().unwrap())
    };
    assert_eq!(
        read(x.sort(0, false)?),
        (
            vec![-1.0002, -1.0001, 0., 0., 1.0001, 1.0002, 7e4],
            vec![6, 3, 1, 5, 4, 0, 2]
        )
    );
    assert_eq!(read(x.sort(0, true)?).1, [2, 0, 4, 1, 5, 3, 6]);
    assert_eq!(
        read(x.topk(3, 0, true)?),
        (vec![7e4, 1.0002, 1.0001], vec![2, 0, 4])
    );
    assert_eq!(
        read(x.select(0, 0)?.topk(1, 0, true)?),
        (vec![1.0002], vec![0])
    );
    if keeps_nan(&stream) {
        let (values, indices) =
            read(tensor(&stream, &[1., f32::NAN, 2.], [3]).median_dim(0, false)?);
        assert!(values[0].is_nan() && indices == [1]);
    }
    if stream.device().family().has_bf16() {
        assert_eq!(
            read(tensor(&stream, &[bf16::ONE; 2], [2, 1]).kthvalue(1, -1, false)?),
            (vec![1.; 2], vec![0; 2])
        );
    } else {
        ascend_sim::skip_part("the chip has no bf16");
    }
    Ok(())
}

#[test]
fn addmm_keeps_small_factors_and_leaves_out_a_term_whose_factor_is_0() {
    let stream = stream();
    let of = |value: f32| tensor(&stream, &[value], [1, 1]);
    let addmm = |bias: &Tensor, a: &Tensor, b: &Tensor, beta, alpha| {
        floats(bias.addmm_with(a, b, beta, alpha, Precision::highest(stream.device())))
    };
    let (tiny, nan) = (2f64.powi(-24), of(f32::NAN));
    assert_eq!(addmm(&of(0.), &of(4096.), &of(4096.), 1., tiny), [1.]);
    assert_eq!(addmm(&of(16777216.), &of(0.), &of(0.), tiny, 1.), [1.]);
    assert_eq!(addmm(&nan, &of(1.), &of(1.), 0., 0.), [0.]);
    let (no_columns, no_rows) = (counting(&stream, [1, 0]), counting(&stream, [0, 1]));
    assert_eq!(addmm(&nan, &no_columns, &no_rows, 0., 1.), [0.]);

    // The product alone is too large for f16.
    let (a, zero) = (
        halves(&nan, &[256.; 2], &[1, 2]),
        halves(&nan, &[0.], &[1, 1]),
    );
    for beta in [0., 1.] {
        assert_eq!(addmm(&zero, &a, &a.t().unwrap(), beta, 1. / 1024.), [128.]);
    }
}

#[test]
fn rms_norm_writes_only_its_output() -> Result<()> {
    let stream = stream();
    let (x, weight) = (
        Tensor::full(&stream, DType::F32, [2, 9], 2)?,
        Tensor::full(&stream, DType::F32, [9], 3)?,
    );
    let wide = Tensor::zeros(&stream, DType::F32, [2, 18])?;
    x.rms_norm_into(&weight, 0., &wide.narrow(1, 0, 9)?)?;
    assert_eq!(floats(Ok(wide)), [[3.; 9], [0.; 9]].concat().repeat(2));

    let buffer = DeviceBuffer::<f32>::zeroed(&stream, 24)?;
    x.rms_norm_into(
        &weight,
        0.,
        &Tensor::from_buffer(&stream, &buffer.view(..18)?, [2, 9])?,
    )?;
    assert_eq!(buffer.to_vec()?[17..], [3., 0., 0., 0., 0., 0., 0.]);
    assert_eq!(floats(x.rms_norm(&weight, -3.)), [6.; 18]);
    Ok(())
}

#[test]
fn ranges_and_joins_take_what_pytorch_takes() -> Result<()> {
    let (stream, end) = (stream(), 1i64 << 31);
    assert_eq!(
        Tensor::arange(&stream, DType::I32, end - 2, end, 1)?.to_vec::<i32>()?,
        [i32::MAX - 1, i32::MAX]
    );
    assert_eq!(
        Tensor::arange(&stream, DType::I32, end - 2, end + 1, 1)
            .unwrap_err()
            .kind(),
        ErrorKind::Argument
    );
    assert_eq!(
        floats(Tensor::arange(&stream, DType::F16, 0, 70000, 40000)),
        [0., 40000.]
    );
    assert_eq!(
        floats(Tensor::arange(&stream, DType::F32, -100000.1, 1., 1e5))[1],
        -0.1
    );

    let (empty, x) = (counting(&stream, [0]), counting(&stream, [2, 3]));
    assert_eq!(Tensor::cat(&[&empty, &x, &empty, &x], 1)?.shape(), [2, 6]);
    assert_eq!(
        floats(Tensor::cat(&[&empty, &x], 0)),
        [0., 1., 2., 3., 4., 5.]
    );
    assert_eq!(Tensor::cat(&[&empty, &empty], 1)?.shape(), [0]);
    Ok(())
}

#[test]
fn a_recording_after_a_warm_up_is_not_planned_again() -> Result<()> {
    let x = counting(&stream(), [8]);
    let work = || x.abs()?.add(&x);
    work()?;
    let (mut prepared, y) = Prepared::record(work)?;
    x.fill(2)?;
    prepared.run()?;
    assert_eq!((prepared.replanned(), floats(Ok(y))), (0, vec![4.; 8]));
    Ok(())
}

#[test]
fn overflow_gives_what_the_device_says() -> Result<()> {
    let x = halves(&counting(&stream(), []), &[60000., 0.], &[2]);
    let (sum, quotient) = (
        x.add(&x)?.to_vec::<f16>()?[0],
        x.div(&x)?.to_vec::<f16>()?[1],
    );
    match x.device().overflow_mode()? {
        ascend_ops::rt::OverflowMode::Saturate => {
            assert_eq!((sum, quotient), (f16::MAX, f16::ZERO))
        }
        ascend_ops::rt::OverflowMode::InfNan => assert!(sum.is_infinite() && quotient.is_nan()),
    }
    Ok(())
}

#[test]
fn floats_are_floor_divided_from_their_exact_remainder() -> Result<()> {
    let x = tensor(&stream(), &[1f64, -1., 7.], [3]);
    assert_eq!(x.floor_divide(0.1)?.to_vec::<f64>()?, [9., -10., 69.]);
    assert_eq!(
        floats(x.cast(DType::F32)?.floor_divide(0.1)),
        [9., -10., 69.]
    );
    Ok(())
}

#[test]
fn remainders_of_large_integers_are_exact() -> Result<()> {
    let x = tensor(&stream(), &[i32::MAX, -(1 << 24) - 1], [2]);
    assert_eq!(x.fmod(10)?.to_vec::<i32>()?, [7, -7]);
    assert_eq!(x.floor_divide(0).unwrap_err().kind(), ErrorKind::Argument);
    match x.remainder(10) {
        Ok(rest) => assert_eq!(rest.to_vec::<i32>()?, [7, 3]),
        Err(error) => assert!(error.to_string().contains("310B"), "{error}"),
    }
    Ok(())
}

#[test]
fn a_variance_of_halves_is_taken_around_the_exact_mean() {
    // The mean, 2049, is no f16.
    let x = halves(&counting(&stream(), [1]), &[2048., 2050.], &[2]);
    assert_eq!(floats(x.var(.., 0, false)), [1.]);
    assert_eq!(floats(x.std(.., 0, false)), [1.]);
}

#[test]
fn equal_elements_with_no_degree_of_freedom_have_a_variance_of_nan() {
    let x = tensor(&stream(), &[3f32, 3., 1., 2.], [2, 2]);
    if keeps_nan(x.stream()) {
        let variances = floats(x.var(1, 2, false));
        assert!(variances[0].is_nan() && variances[1] == f32::INFINITY);
    }
}
