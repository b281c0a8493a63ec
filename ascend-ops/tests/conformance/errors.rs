use ascend_ops::raw::{Operator, Out};
use ascend_ops::{DType, Device, ErrorKind, Precision, Result, Tensor, bf16, supports};

use crate::{can_rank, counting, stream, tensor};

#[test]
fn an_error_names_the_operator_and_the_operands() {
    let stream = stream();
    let error = counting(&stream, [2, 3])
        .add(&counting(&stream, [4]))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "add(f32[2, 3] on device 0, f32[4] on device 0): shapes [2, 3] and [4] do not broadcast"
    );
    assert_eq!(
        (error.kind(), error.operator()),
        (ErrorKind::Shape, Some("add"))
    );

    let error = tensor(&stream, &[1i32], [1]).softmax(-1).unwrap_err();
    assert_eq!(
        error.to_string(),
        "softmax(i32[1] on device 0, -1): it takes f16 bf16 f32 f64, not i32"
    );
}

#[test]
fn wrong_operands_are_refused_and_change_nothing() -> Result<()> {
    use ErrorKind::{Argument, DType as Type, Overlap, Shape};
    let stream = stream();
    let (x, longs, bytes) = (
        counting(&stream, [2, 2]),
        tensor(&stream, &[0i64; 4], [2, 2]),
        tensor(&stream, &[1u8], [1]),
    );
    let (row, mask, lower) = (x.select(0, 0)?, x.gt(1)?, Precision::AllowLower);
    let ranks = supports(stream.device(), "sort", DType::F32)?;
    let ranking = |kind| if ranks { kind } else { ErrorKind::Unsupported };
    let cases = [
        (x.abs_into(&row), Shape),
        (x.abs_into(&longs), Type),
        (x.neg_into(&x.t()?), Overlap),
        (x.add_into(&row, &x), Overlap),
        (x.neg()?.abs_into(&row.expand([2, 2])?), Overlap),
        (x.matmul_with_into(&x, lower, &x), Overlap),
        (x.softmax_into(0, &x), Overlap),
        (
            longs.neg()?.sort_into(0, false, &longs, &longs),
            ranking(Overlap),
        ),
        (
            mask.eq(false)?.masked_fill_into(&mask, true, &mask),
            Overlap,
        ),
        (x.masked_fill_into(&x, 0, &x), Type),
        (x.matmul_with(&longs, lower).map(drop), Type),
        (
            x.matmul_with(&counting(&stream, [3]), lower).map(drop),
            Shape,
        ),
        (x.linear_with(&x, Some(&x), lower).map(drop), Shape),
        (x.layer_norm(&[3], None, None, 0.).map(drop), Shape),
        (x.rms_norm(&counting(&stream, [1]), 0.).map(drop), Shape),
        (x.embedding(&x).map(drop), Type),
        (x.narrow(0, 0, 0)?.embedding(&longs).map(drop), Shape),
        (x.narrow(0, 0, 0)?.argmax(0, false).map(drop), Shape),
        (x.narrow(0, 0, 0)?.max().map(drop), Shape),
        (x.sum([0, -2], false).map(drop), Shape),
        (x.topk(3, 0, true).map(drop), ranking(Argument)),
        (bytes.lt(300).map(drop), Argument),
        (bytes.pow(-1).map(drop), Argument),
        (longs.fill(f32::NAN), Argument),
        (x.fill(1e300), Argument),
        (x.write(&[1f32]), Shape),
        (x.to_vec::<i32>().map(drop), Type),
        (x.item::<f32>().map(drop), Shape),
        (Tensor::cat(&[], 0).map(drop), Argument),
        (Tensor::cat(&[&x, &row], 0).map(drop), Shape),
        (
            Tensor::arange(&stream, DType::F32, 0., f64::INFINITY, 1.).map(drop),
            Argument,
        ),
        (
            Tensor::arange(&stream, DType::I64, 0, 5, 0).map(drop),
            Argument,
        ),
    ];
    for (at, (result, kind)) in cases.into_iter().enumerate() {
        assert_eq!(result.map_err(|error| error.kind()), Err(kind), "case {at}");
    }
    assert_eq!(x.to_vec::<f32>()?, [0., 1., 2., 3.]);
    assert_eq!(mask.sum(.., false)?.item::<i64>()?, 2);
    Ok(())
}

#[test]
fn what_this_chip_lacks_is_an_error_that_can_be_foreseen() -> Result<()> {
    let stream = stream();
    let (device, x) = (stream.device(), counting(&stream, [2, 2]));
    let (brain, is_recent) = (
        tensor(&stream, &[bf16::ONE; 4], [2, 2]),
        device.family().has_bf16(),
    );
    assert_eq!(supports(device, "abs", DType::BF16)?, is_recent);
    for result in [
        brain.abs(),
        x.add(&brain),
        x.cast(DType::I32)?.add(&brain), // Here the other operand would be cast to bf16.
        x.cast(DType::BF16),
        x.matmul(&x),
        x.matmul_with(&x, Precision::Hf32),
    ] {
        assert_eq!(
            result.as_ref().err().map(|error| error.kind()),
            (!is_recent).then_some(ErrorKind::Unsupported)
        );
        assert!(
            result
                .err()
                .is_none_or(|error| error.to_string().contains(device.soc_name()))
        );
    }
    assert!(supports(device, "copy_from", DType::BF16)?);
    assert_eq!(brain.t()?.to_vec::<bf16>()?, [bf16::ONE; 4]);
    assert_eq!(
        supports(device, "kthvalu", DType::F32).unwrap_err().kind(),
        ErrorKind::Argument
    );
    Ok(())
}

#[test]
fn operands_are_on_one_device_until_they_are_moved() -> Result<()> {
    let stream = stream();
    if Device::count()? < 2 {
        ascend_sim::skip("needs two devices");
        return Ok(());
    }
    let (here, there) = (
        counting(&stream, [2, 2]),
        counting(&Device::new(1)?.stream()?, [2, 2]),
    );
    let error = here.add(&there).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Device);
    assert!(
        error
            .to_string()
            .starts_with("add(f32[2, 2] on device 0, f32[2, 2] on device 1)")
    );
    assert_eq!(here.abs_into(&there).unwrap_err().kind(), ErrorKind::Device);
    assert_eq!(
        there.to_stream(&stream).unwrap_err().kind(),
        ErrorKind::Device
    );
    assert_eq!(
        here.add(&there.t()?.to_device(&stream)?)?.to_vec::<f32>()?,
        [0., 3., 3., 6.]
    );
    Ok(())
}

#[test]
fn a_raw_operator_reports_canns_refusal_and_its_own_absence() -> Result<()> {
    static KTHVALUE: Operator = Operator::new("aclnnKthvalue");
    static ABSENT: Operator = Operator::new("aclnnNoSuchOperator");
    let stream = stream();
    if !can_rank(&stream) {
        return Ok(());
    }
    let (x, value, index) = (
        counting(&stream, [3]),
        counting(&stream, []),
        tensor(&stream, &[0i64], []),
    );
    // SAFETY: these are its parameters, and CANN checks `k`.
    let launch = |k: i64| unsafe {
        KTHVALUE.launch(&stream, (&x, k, 0i64, false, Out(&value), Out(&index)))
    };
    launch(3)?;
    assert_eq!(value.item::<f32>()?, 2.);
    let error = launch(0).unwrap_err();
    assert_eq!(error.runtime().and_then(|error| error.code()), Some(161002));
    assert!(
        error
            .to_string()
            .contains("aclnnKthvalueGetWorkspaceSize failed"),
        "{error}"
    );

    assert!(KTHVALUE.exists()? && !ABSENT.exists()?);
    // SAFETY: there is nothing to call.
    let error = unsafe { ABSENT.launch(&stream, (&x,)) }.unwrap_err();
    assert!(
        error.to_string().contains("has no aclnnNoSuchOperator"),
        "{error}"
    );
    Ok(())
}
