//! Updates by index, with indices that PyTorch refuses.

use ascend_ops::{DType, ErrorKind, Result, Tensor};

use crate::{counting, stream, tensor};

#[test]
fn an_index_out_of_range_writes_the_nearest_end_and_no_neighbour() -> Result<()> {
    let stream = stream();
    let index = tensor(&stream, &[i64::MIN, i64::MAX], [2]);
    let source = tensor(&stream, &[10f32, 20.], [2]);
    type Update<'a> = &'a dyn Fn(&Tensor) -> Result<()>;
    let updates: [(Update, _); 7] = [
        (&|x| x.scatter_into(0, &index, &source, x), [10., 20.]),
        (&|x| x.scatter_into(0, &index, 7, x), [7., 7.]),
        (&|x| x.scatter_add_into(0, &index, &source, x), [11., 23.]),
        (&|x| x.index_copy_into(0, &index, &source, x), [10., 20.]),
        (&|x| x.index_add_into(0, &index, &source, x), [11., 23.]),
        (
            &|x| x.index_put_into(&[&index], &source, false, x),
            [10., 20.],
        ),
        (
            &|x| x.index_put_into(&[&index], &source, true, x),
            [11., 23.],
        ),
    ];
    for (update, [first, last]) in updates {
        let whole = counting(&stream, [5]);
        update(&whole.narrow(0, 1, 3)?)?;
        assert_eq!(whole.to_vec::<f32>()?, [0., first, 2., last, 4.]);
    }
    Ok(())
}

#[test]
fn an_update_leaves_its_input_as_it_was() -> Result<()> {
    let x = counting(&stream(), [2]);
    let (index, source) = (tensor(x.stream(), &[1i32, 0], [2]), x.add(5)?);
    x.scatter(0, &index, &source)?;
    x.scatter_add(0, &index, &source)?;
    x.index_add(0, &index, &source)?;
    assert_eq!(x.to_vec::<f32>()?, [0., 1.]);
    Ok(())
}

#[test]
fn a_refused_update_changes_nothing() -> Result<()> {
    let x = counting(&stream(), [2]);
    let (index, out) = (tensor(x.stream(), &[1i32, 0], [2]), x.add(5)?);
    let kind = |result: Result<()>| result.unwrap_err().kind();
    assert_eq!(
        kind(x.index_add_into(0, &index, &out, &out)),
        ErrorKind::Overlap
    );
    assert_eq!(kind(x.scatter_add_into(0, &x, &x, &out)), ErrorKind::DType);
    assert_eq!(
        kind(x.scatter_into(0, &index, &index, &out)),
        ErrorKind::DType
    );
    let short = x.narrow(0, 0, 1)?;
    assert_eq!(
        kind(x.scatter_into(0, &index, &short, &out)),
        ErrorKind::Shape
    );
    assert_eq!(
        kind(x.index_copy_into(0, &index, &short, &out)),
        ErrorKind::Shape
    );
    assert_eq!(
        kind(x.index_put_into(&[], &x, false, &out)),
        ErrorKind::Shape
    );
    assert_eq!(out.to_vec::<f32>()?, [5., 6.]);
    Ok(())
}

#[test]
fn indices_may_be_u32_of_any_size() -> Result<()> {
    let x = counting(&stream(), [3]);
    let index = tensor(x.stream(), &[1, u32::MAX], [2]);
    assert_eq!(x.index_select(0, &index)?.to_vec::<f32>()?, [1., 2.]);
    let zeros = Tensor::zeros(x.stream(), DType::F32, [2])?;
    assert_eq!(
        x.index_put(&[&index], &zeros, false)?.to_vec::<f32>()?,
        [0.; 3]
    );
    Ok(())
}
