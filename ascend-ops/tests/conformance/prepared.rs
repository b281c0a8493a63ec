use ascend_ops::{DType, DeviceBuffer, ErrorKind, Prepared, Result, Tensor};

use crate::{counting, stream, tensor};

#[test]
fn a_run_sees_what_the_inputs_hold_now_even_on_another_thread() -> Result<()> {
    let stream = stream();
    let (table, index) = (counting(&stream, [3, 2]), tensor(&stream, &[0i64], [1]));
    let (mut prepared, total) = Prepared::record(|| {
        let total = Tensor::zeros(&stream, DType::F32, [2])?;
        total.add_into(&table.embedding(&index)?.flatten()?, &total)?;
        total.cast(DType::F32)
    })?;
    assert_eq!(total.to_vec::<f32>()?, [0., 1.]);
    for (row, expected) in [(1i64, [2., 3.]), (99, [4., 5.])] {
        index.write(&[row])?;
        std::thread::scope(|scope| scope.spawn(|| prepared.run()).join().unwrap())?;
        assert_eq!(total.to_vec::<f32>()?, expected);
    }
    Ok(())
}

#[test]
fn rebinding_swaps_tensors_and_their_views() -> Result<()> {
    let stream = stream();
    let (a, b) = (counting(&stream, [2, 2]), counting(&stream, [2, 2]));
    let (mut prepared, ()) = Prepared::record(|| {
        a.t()?.add_into(10, &b)?;
        b.select(0, 0)?.mul_into(2, &b.select(0, 0)?)
    })?;
    assert_eq!(b.to_vec::<f32>()?, [20., 24., 11., 13.]);
    prepared.rebind(&[(&a, &b), (&b, &a)])?;
    prepared.run()?;
    assert_eq!(a.to_vec::<f32>()?, [60., 42., 34., 23.]);
    assert_eq!(b.to_vec::<f32>()?, [20., 24., 11., 13.]);
    Ok(())
}

#[test]
fn a_refused_rebind_changes_nothing() -> Result<()> {
    let stream = stream();
    let x = counting(&stream, [2, 2]);
    let (mut prepared, y) = Prepared::record(|| x.t()?.neg())?;
    for (old, new, kind) in [
        (&x, &y, ErrorKind::Overlap),
        (&x, &counting(&stream, [4]), ErrorKind::Shape),
        (&x, &x.cast(DType::I32)?, ErrorKind::DType),
        (&counting(&stream, [2, 2]), &x, ErrorKind::Argument),
    ] {
        assert_eq!(prepared.rebind(&[(old, new)]).unwrap_err().kind(), kind);
    }
    x.fill(1)?;
    prepared.run()?;
    assert_eq!(y.to_vec::<f32>()?, [-1.; 4]);
    Ok(())
}

#[test]
fn what_cannot_be_repeated_is_refused_while_recording() -> Result<()> {
    let x = counting(&stream(), [1]);
    let (mut prepared, _) = Prepared::record(|| x.abs())?;
    assert!(Prepared::record(|| x.write(&[1f32])).is_err());
    assert!(Prepared::record(|| Prepared::record(|| Ok(()))).is_err());
    assert!(Prepared::record(|| prepared.run()).is_err());
    let panicked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        Prepared::record::<()>(|| x.abs().map(|_| std::panic::resume_unwind(Box::new(()))))
    }));
    assert!(panicked.is_err());
    assert!(Prepared::record(|| Ok(()))?.0.is_empty());
    x.write(&[1f32])
}

#[test]
fn rebinding_bytes_cannot_misalign_a_wider_view_of_them() -> Result<()> {
    let stream = stream();
    let bytes = DeviceBuffer::<u8>::zeroed(&stream, 16)?;
    let four = |at: usize, dtype: DType| {
        Tensor::from_bytes(&stream, &bytes.view(at..at + 4)?, dtype, [4 / dtype.size()])
    };
    let (mut prepared, _) = Prepared::record(|| four(0, DType::F32)?.abs())?;
    let refused = prepared.rebind(&[(&four(0, DType::U8)?, &four(5, DType::U8)?)]);
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::DType);
    prepared.rebind(&[(&four(0, DType::U8)?, &four(8, DType::U8)?)])
}
