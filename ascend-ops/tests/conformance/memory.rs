use ascend_ops::{DType, DeviceBuffer, ErrorKind, Result, SyncedMemory, Tensor, f16};

use crate::{can_rank, counting, stream};

#[test]
fn a_tensor_shares_the_buffer_that_it_wraps() -> Result<()> {
    let stream = stream();
    let buffer = DeviceBuffer::from_slice(&stream, &[-1f32; 5])?;
    let middle = Tensor::from_buffer(&stream, &buffer.view(1..4)?, [3])?;
    middle.abs_into(&middle)?;
    assert_eq!(buffer.to_vec()?, [-1., 1., 1., 1., -1.]);
    middle.narrow(0, 1, 1)?.buffer::<f32>()?.fill(7., &stream)?;
    assert_eq!(middle.to_vec::<f32>()?, [1., 7., 1.]);

    let bytes = buffer.into_bytes();
    assert_eq!(
        Tensor::from_bytes(&stream, &bytes, DType::F32, [5])?
            .sum(0, false)?
            .item::<f32>()?,
        7.
    );
    assert_eq!(
        Tensor::from_bytes(&stream, &bytes, DType::F32, [4])
            .unwrap_err()
            .kind(),
        ErrorKind::Shape
    );
    assert_eq!(
        Tensor::from_bytes(&stream, &bytes.view(1..5)?, DType::F32, [1])
            .unwrap_err()
            .kind(),
        ErrorKind::DType
    );
    Ok(())
}

#[test]
fn synced_memory_stays_coherent_with_its_tensor() -> Result<()> {
    let mut memory = SyncedMemory::from_slice(&stream(), &[1f32, 2., 3., 4.])?;
    let x = Tensor::from_synced(&mut memory, [2, 2])?;
    for expected in [[2., 4., 6., 8.], [4., 8., 12., 16.]] {
        x.mul_into(2, &x)?;
        assert_eq!(memory.to_vec()?, expected);
    }
    memory.write_host(..)?.fill(1.);
    x.select(1, 0)?.fill(0)?;
    assert_eq!(memory.to_vec()?, [0., 1., 0., 1.]);

    let borrowed = memory.read_host(..)?;
    assert!(x.fill(5).is_err());
    assert_eq!(*borrowed, [0., 1., 0., 1.]);
    Ok(())
}

#[test]
fn half_storage_is_a_tensor_of_f16() -> Result<()> {
    let mut memory = SyncedMemory::<f32, f16>::from_slice_half(&stream(), &[-1.5])?;
    let x = Tensor::from_synced(&mut memory, [])?;
    x.abs_into(&x)?;
    assert_eq!((x.dtype(), memory.to_vec()?), (DType::F16, vec![1.5]));
    Ok(())
}

#[test]
fn work_on_two_streams_takes_effect_in_the_order_of_the_calls() -> Result<()> {
    let x = counting(&stream(), [3]);
    let other = x.to_stream(&stream())?;
    x.add_into(1, &x)?;
    let before = other.mul(10)?;
    x.fill(0)?;
    other.add_into(&before, &other)?;
    drop(before);
    assert_eq!(x.to_vec::<f32>()?, [10., 20., 30.]);
    Ok(())
}

#[test]
fn threads_that_share_a_stream_do_not_share_scratch() {
    let table = counting(&stream(), [64, 1]);
    if !can_rank(table.stream()) {
        return;
    }
    let work = |row: i32| -> Result<()> {
        let index = Tensor::from_slice(table.stream(), &[row; 8], [8])?;
        let medians: Vec<_> = (0..50).map(|_| table.embedding(&index)?.median()).collect();
        for median in medians {
            assert_eq!(median?.item::<f32>()?, row as f32);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        (0..4).for_each(|row| drop(scope.spawn(move || work(row).unwrap())))
    });
}
