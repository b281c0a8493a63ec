use std::collections::BTreeSet;

use ascend_ops::{Bool, DType, ErrorKind, INFER, Result, Tensor, bf16};
use proptest::prelude::*;

use crate::{counting, seeded, stream, tensor};

#[test]
fn views_show_and_share_the_same_elements() -> Result<()> {
    let x = counting(&stream(), [2, 3]);
    let transposed = [0., 3., 1., 4., 2., 5.];
    for (view, shape, values) in [
        (x.transpose(0, -1)?, &[3, 2][..], &transposed[..]),
        (x.t()?, &[3, 2], &transposed),
        (x.unsqueeze(0)?.permute([2, 0, 1])?, &[3, 1, 2], &transposed),
        (x.narrow(1, 1, 2)?, &[2, 2], &[1., 2., 4., 5.]),
        (x.select(0, 1)?, &[3], &[3., 4., 5.]),
        (
            x.narrow(1, 2, 1)?.expand([1, 2, 2])?,
            &[1, 2, 2],
            &[2., 2., 5., 5.],
        ),
        (x.narrow(1, 0, 1)?.squeeze(1)?.squeeze(0)?, &[2], &[0., 3.]),
        (x.t()?.reshape([3, 1, 2])?, &[3, 1, 2], &transposed),
        (x.view([3, 2])?.select(1, 1)?, &[3], &[1., 3., 5.]),
    ] {
        assert_eq!((view.shape(), &view.to_vec::<f32>()?[..]), (shape, values));
        x.add_into(1, &x)?;
        assert_eq!(
            view.to_vec::<f32>()?[0],
            values[0] + 1.,
            "{view:?} is a copy"
        );
        x.sub_into(1, &x)?;
    }
    Ok(())
}

#[test]
fn reshape_copies_where_view_refuses() -> Result<()> {
    let x = counting(&stream(), [2, 2]).t()?;
    assert_eq!(x.view([4]).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(x.flatten()?.to_vec::<f32>()?, [0., 2., 1., 3.]);
    Ok(())
}

#[test]
fn no_view_leaves_its_buffer_or_overflows() {
    let (x, huge) = (counting(&stream(), [2, 3]), usize::MAX);
    for result in [
        x.narrow(1, 2, 2),
        x.narrow(1, huge, 2),
        x.select(0, 2),
        x.transpose(0, isize::MIN),
        x.permute([0, 0]),
        x.expand([2, 6]),
        x.expand([huge, 2, 3]),
        x.expand([1, 1, 1, 1, 1, 1, 1, 2, 3]),
        x.view([1 << 63, 2, 3]),
        x.as_strided([2], [5], 1),
        x.as_strided([3], [1 << 63], 0),
        x.as_strided([1], [1], huge),
        x.as_strided([2, 2], [1], 0),
        Tensor::zeros(x.stream(), DType::F64, [1 << 32, 1 << 32]),
        Tensor::zeros(x.stream(), DType::F64, [huge, huge, 0]),
        Tensor::from_slice(x.stream(), &[1f32], [2]),
    ] {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Shape);
    }
}

fn positions(shape: &[usize], strides: &[usize], offset: usize) -> Vec<usize> {
    shape
        .iter()
        .zip(strides)
        .fold(vec![offset], |outer, (len, stride)| {
            outer
                .iter()
                .flat_map(|outer| (0..*len).map(move |at| outer + at * stride))
                .collect()
        })
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn a_copy_within_a_buffer_is_refused_just_when_it_overlaps(
        shape in [1..4usize, 1..4usize],
        (to_strides, to_offset) in ([0..8usize, 0..8usize], 0..12usize),
        (from_strides, from_offset) in ([0..8usize, 0..8usize], 0..12usize),
    ) {
        let base = counting(&stream(), [48]);
        let (to, from) = (positions(&shape, &to_strides, to_offset), positions(&shape, &from_strides, from_offset));
        let target = base.as_strided(shape, to_strides, to_offset)?;
        let copied = target.copy_from(&base.as_strided(shape, from_strides, from_offset)?);

        let mut expected: Vec<_> = (0..48).map(|at| at as f32).collect();
        let is_tangled = BTreeSet::from_iter(&to).len() < to.len();
        let must_refuse = is_tangled || (to != from && from.iter().any(|at| to.contains(at)));
        match copied {
            Ok(()) => {
                prop_assert!(!must_refuse);
                to.iter().zip(from).for_each(|(to, from)| expected[*to] = from as f32);
            }
            // An output whose axes interleave is refused even if no two elements meet.
            Err(error) => prop_assert!(error.kind() == ErrorKind::Overlap && (must_refuse || error.to_string().contains("each other"))),
        }
        prop_assert_eq!(base.to_vec::<f32>()?, expected);
    }
}

#[test]
fn a_tensor_prints_readably() -> Result<()> {
    let stream = stream();
    assert_eq!(
        format!("{:.1}", counting(&stream, [2, 2]).mul(-4)?.add(1)?),
        "[[  1.0,  -3.0],\n [ -7.0, -11.0]]\nf32[2, 2] on device 0"
    );
    assert_eq!(
        tensor(&stream, &[1e-9, f32::NAN], [2]).to_string(),
        "[1.0000e-9,       NaN] f32[2] on device 0"
    );
    assert_eq!(
        tensor(&stream, &[Bool::from(true)], []).to_string(),
        "true bool[] on device 0"
    );
    assert_eq!(counting(&stream, [0]).to_string(), "[] f32[0] on device 0");
    assert_eq!(
        tensor(&stream, &(0..2000u32).collect::<Vec<_>>(), [1, 2000]).to_string(),
        "[[   0,    1,    2, ..., 1997, 1998, 1999]]\nu32[1, 2000] on device 0"
    );
    assert_eq!(
        format!(
            "{:.0}",
            tensor(&stream, &[bf16::ONE], []).expand([1 << 40])?
        ),
        "[1, 1, 1, ..., 1, 1, 1] bf16[1099511627776] with strides [0] on device 0"
    );
    Ok(())
}

#[test]
fn parts_of_any_size_are_views_or_errors() -> ascend_ops::Result<()> {
    let (x, huge) = (counting(&stream(), [5]), usize::MAX);
    assert_eq!(x.slice(0, 1..=huge, huge)?.to_vec::<f32>()?, [1.]);
    assert_eq!(x.slice(0, huge.., 1)?.shape(), [0]);
    assert_eq!((x.split(huge, 0)?.len(), x.chunk(huge, 0)?.len()), (1, 5));
    assert!(x.split_with_sizes([6, huge], 0).is_err());
    assert!(x.slice(0, ..0, 1)?.chunk(huge, 0).is_err());
    assert!(x.expand([1 << 40, 5])?.split(1, 0).is_err());

    let parts = x.split_with_sizes([1, 0, 4], 0)?;
    parts[2].slice(0, 1.., 2)?.fill(9)?;
    assert_eq!(x.to_vec::<f32>()?, [0., 1., 9., 3., 9.]);
    Ok(())
}

#[test]
fn a_length_that_cannot_be_inferred_is_an_error() {
    let x = counting(&stream(), [6]);
    for shape in [[INFER, INFER], [INFER, 4], [INFER, 0], [INFER, usize::MAX]] {
        let error = x.reshape(shape).unwrap_err().to_string();
        assert!(error.contains("[INFER, "), "{error}");
    }
}

#[test]
fn a_view_tells_where_it_lies_in_its_storage() -> ascend_ops::Result<()> {
    let x = counting(&stream(), [3, 4]);
    let column = x.narrow(0, 1, 2)?.select(1, 2)?;
    assert_eq!((column.storage_offset(), column.storage().len()), (6, 48));
    assert_eq!(column.as_raw().addr(), x.storage().as_raw().addr() + 24);
    Ok(())
}
