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

#[test]
fn rebinding_one_part_of_a_buffer_leaves_the_other_parts() -> Result<()> {
    let stream = stream();
    // By rows the halves follow each other, and by columns they are interleaved.
    for (dim, expected) in [
        (0, [[102., 104.], [202., 204.]]),
        (1, [[101., 105.], [201., 205.]]),
    ] {
        let (x, out) = (
            counting(&stream, [2, 2]),
            Tensor::zeros(&stream, DType::F32, [2, 2])?,
        );
        let (next, last) = (x.add(100)?, x.add(100)?);
        let halves =
            |x: &Tensor| Ok::<_, ascend_ops::Error>((x.select(dim, 0)?, x.select(dim, 1)?));
        let ((q, k), (sum, other)) = (halves(&x)?, halves(&out)?);
        let (mut prepared, ()) =
            Prepared::record(|| q.add_into(&k, &sum).and_then(|()| other.fill(7)))?;

        let new_q = next.select(dim, 0)?;
        prepared.rebind(&[(&q, &new_q)])?;
        prepared.run()?;
        assert_eq!(sum.to_vec::<f32>()?, expected[0]);

        let (new_sum, untouched) = halves(&counting(&stream, [2, 2]))?;
        let before = untouched.to_vec::<f32>()?;
        prepared.rebind(&[
            (&new_q, &new_q),
            (&k, &last.select(dim, 1)?),
            (&sum, &new_sum),
        ])?;
        prepared.run()?;
        assert_eq!(
            (new_sum.to_vec::<f32>()?, untouched.to_vec()?),
            (expected[1].into(), before)
        );
    }
    Ok(())
}

#[test]
fn a_rebind_that_has_no_single_meaning_is_refused() -> Result<()> {
    let stream = stream();
    let [x, y, z] = [(); 3].map(|()| counting(&stream, [2, 2]));
    let (mut prepared, _) = Prepared::record(|| x.neg())?;
    let partly = prepared.rebind(&[(&x.select(1, 0)?, &y.select(1, 0)?)]);
    assert_eq!(partly.unwrap_err().kind(), ErrorKind::Overlap);
    let twice = prepared.rebind(&[(&x, &y), (&x, &z)]);
    assert_eq!(twice.unwrap_err().kind(), ErrorKind::Argument);
    Ok(())
}

proptest::proptest! {
    #![proptest_config(crate::seeded(200))]

    /// The model is the set of positions that each view holds.
    #[test]
    fn a_step_moves_just_when_its_elements_are_among_the_first_tensors(cuts in proptest::array::uniform4((0..4usize, 1..5usize)), transposes: bool) {
        let stream = stream();
        let part = |x: &Tensor, cuts: &[(usize, usize)]| {
            let narrow = |x: Tensor, dim: usize| x.narrow(dim as isize, cuts[dim].0, cuts[dim].1.min(4 - cuts[dim].0)).unwrap();
            (0..2).fold(x.clone(), narrow)
        };
        let x = counting(&stream, [4, 4]);
        let (old, new) = (part(&x, &cuts[..2]), part(&x.add(100)?, &cuts[..2]));
        let used = part(&if transposes { x.t()? } else { x.clone() }, &cuts[2..]);
        let (held, positions) = (old.to_vec::<f32>()?, used.to_vec::<f32>()?);
        let (mut prepared, result) = Prepared::record(|| used.abs())?;
        let is_within = positions.iter().all(|position| held.contains(position));
        assert_eq!(prepared.rebind(&[(&old, &new)]).is_ok(), is_within);
        prepared.run()?;
        let expected: Vec<_> = positions.iter().map(|value| value + if is_within { 100. } else { 0. }).collect();
        assert_eq!(result.to_vec::<f32>()?, expected);
    }
}
