//! Work that happens during `Prepared::record`, and that a run would not repeat.

use ascend_ops::{DeviceBuffer, Prepared, Result, SyncedMemory, Tensor};

use crate::{counting, stream};

fn elsewhere<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[track_caller]
fn assert_refused<R>(cause: &str, work: impl FnOnce() -> Result<R>) {
    let error = Prepared::record(work)
        .and_then(|(mut prepared, _)| prepared.run())
        .unwrap_err();
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
fn reading_a_result_on_the_host_is_refused() {
    let x = counting(&stream(), [2, 2]);
    assert_refused("was read", || x.mul(x.sum(.., false)?.item::<f32>()?));
    assert_refused("was read", || x.neg()?.t()?.to_vec::<f32>());
    assert_refused("was read", || Ok(x.neg()?.buffer::<f32>()?.to_vec()?));
    assert_refused("was read", || {
        x.neg().and_then(|y| elsewhere(|| y.to_vec::<f32>()))
    });
}

#[test]
fn buffer_work_is_refused() -> Result<()> {
    let stream = stream();
    let (x, y) = (counting(&stream, [4]), counting(&stream, [4]));
    let (from, to): (DeviceBuffer<f32>, _) = (x.buffer()?, y.buffer()?);
    assert_refused("cannot be recorded", || {
        Ok(to.copy_from(&from, &stream)?).and_then(|()| y.neg())
    });
    assert_refused("was changed", || {
        y.neg().and_then(|_| Ok(to.fill(1., &stream)?))
    });
    assert_refused("was changed", || {
        y.neg().and_then(|_| Ok(to.write(&[0.; 4], &stream)?))
    });
    Ok(())
}

#[test]
fn a_long_fill_that_reaches_a_tensor_only_at_its_end_is_refused() -> Result<()> {
    let stream = stream();
    let all = counting(&stream, [10_000]);
    let (buffer, end) = (all.buffer::<f32>()?, all.narrow(0, 9_990, 10)?);
    assert_refused("was changed", || {
        end.neg().and_then(|_| Ok(buffer.fill(1.5, &stream)?))
    });
    Ok(())
}

#[test]
fn a_host_write_to_synced_memory_between_two_steps_is_refused() -> Result<()> {
    let mut memory = SyncedMemory::from_slice(&stream(), &[1f32, 2.])?;
    let x = Tensor::from_synced(&mut memory, [2])?;
    assert_refused("was changed", || {
        let before = x.neg()?;
        memory.write(0, &[3., 4.])?;
        before.add(&x)
    });
    Ok(())
}

#[test]
fn operators_on_another_thread_are_refused() -> Result<()> {
    let stream = stream();
    let (x, other) = (counting(&stream, [4]), stream.device().stream()?);
    assert_refused("another thread", || {
        elsewhere(|| x.to_stream(&other)?.add(1))?
            .to_stream(&stream)?
            .neg()
    });
    assert_refused("another thread", || Ok((x.neg()?, elsewhere(|| x.add(1))?)));
    assert_refused("was read", || x.neg().and_then(|y| elsewhere(|| y.add(1))));
    assert_refused("other threads", || elsewhere(|| x.add(1)));
    Ok(())
}

#[test]
fn constants_and_unrelated_threads_do_no_harm() -> Result<()> {
    let stream = stream();
    let (x, table, unrelated) = (
        counting(&stream, [2]),
        counting(&stream, [2, 2]),
        counting(&stream, [2]),
    );
    let shared = x.to_stream(&stream.device().stream()?)?;
    let (mut prepared, y) = Prepared::record(|| {
        // The results are freed here, so the next tensors may get their addresses.
        elsewhere(|| {
            shared
                .add(1)?
                .to_vec::<f32>()
                .and(unrelated.neg()?.neg().map(drop))
        })?;
        let factor = table.t()?.to_vec::<f32>()?[1];
        x.mul(factor)?
            .add(&Tensor::from_slice(&stream, &[10f32, 20.], [2])?)
    })?;
    x.write(&[3f32, 4.])?;
    prepared.run()?;
    assert_eq!((prepared.len(), y.to_vec::<f32>()?), (2, vec![16., 28.]));
    Ok(())
}
