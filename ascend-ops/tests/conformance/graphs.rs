//! Graphs. On a chip that cannot capture, the same tests run the fallback.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ascend_ops::mem::PinnedBuffer;
use ascend_ops::rt::ChipFamily;
use ascend_ops::{DType, DeviceBuffer, Generator, Graph, Prepared, Result, SyncedMemory, Tensor};

use crate::{stream, tensor};

#[test]
fn a_replay_repeats_operators_copies_and_uploads_on_new_input() -> Result<()> {
    let stream = stream();
    let (x, total) = (
        tensor(&stream, &[1f32, -2.], [2]),
        tensor(&stream, &[0f32; 2], [2]),
    );
    let (mut graph, y) = Graph::capture(&stream, || {
        let copy = x.buffer::<f32>()?.to_device(&stream)?;
        let y = Tensor::from_buffer(&stream, &copy, [2])?.abs()?;
        let y = y.add(&Tensor::zeros(&stream, DType::F32, [2])?)?;
        let y = y.mul(&tensor(&stream, &[10f32, 100.], [2]))?;
        total.add_into(&y, &total).map(|()| y)
    })?;
    assert_eq!(y.to_vec::<f32>()?, [10., 200.]);
    x.write(&[-3f32, 4.])?;
    graph.replay()?;
    assert_eq!(y.to_vec::<f32>()?, [30., 400.]);
    assert_eq!(total.to_vec::<f32>()?, [40., 600.]);
    let can_capture = !matches!(
        stream.device().family(),
        ChipFamily::Ascend910 | ChipFamily::Ascend310B
    );
    // An old driver may refuse on any chip.
    assert!(graph.is_native() == can_capture || !stream.device().backend().is_simulated());
    Ok(())
}

#[test]
fn a_graph_keeps_its_memory_and_is_ordered_with_other_streams() -> Result<()> {
    let (stream, other) = (stream(), stream());
    let (x, factor) = (
        tensor(&other, &[1f32; 64], [64]),
        tensor(&other, &[2f32; 64], [64]),
    );
    let (mut graph, y) = Graph::capture(&stream, || x.to_stream(&stream)?.mul(&factor)?.add(1))?;
    drop(factor);
    let mut copies = Vec::new();
    for value in 0..20 {
        // It would take the factor's block, if that were free.
        let _neighbour = tensor(&other, &[9f32; 64], [64]);
        x.fill(value)?;
        graph.replay()?;
        copies.push(y.to_stream(&other)?.neg()?);
    }
    drop(graph);
    for (value, copy) in copies.iter().enumerate() {
        assert_eq!(copy.to_vec::<f32>()?, [-2.0 * value as f32 - 1.0; 64]);
    }
    Ok(())
}

#[test]
fn what_cannot_be_captured_is_named_and_the_capture_goes_on() -> Result<()> {
    let (stream, other) = (stream(), stream());
    let (x, buffer) = (
        tensor(&stream, &[1f32], [1]),
        DeviceBuffer::<u8>::zeroed(&stream, 8)?,
    );
    let pinned = PinnedBuffer::<u8>::zeroed(stream.device(), 8)?;
    let (synced, mut prepared) = (
        SyncedMemory::<u8>::from_slice(&stream, &[1])?,
        Prepared::record(|| x.abs())?.0,
    );
    let (mut inner, ()) = Graph::capture(&stream, || Ok::<_, ascend_ops::Error>(()))?;
    let (mut graph, y) = Graph::capture(&stream, || {
        let refusals: [(Result<()>, &str); 15] = [
            (x.item::<f32>().map(drop), "item("),
            (x.to_vec_async::<f32>().map(drop), "to_vec_async("),
            (x.nonzero().map(drop), "nonzero("),
            (
                x.fill_normal(0.0, 1.0, &mut Generator::new(0)),
                "fill_normal(",
            ),
            (x.to_stream(&other)?.abs().map(drop), "another stream"),
            (prepared.run(), "Prepared::run"),
            (Prepared::record(|| Ok(())).map(drop), "Prepared::record"),
            (
                Graph::capture(&other, || Ok(())).map(drop),
                "another capture",
            ),
            (inner.replay().map_err(Into::into), "a replay"),
            (buffer.to_vec().map(drop).map_err(Into::into), "to_vec"),
            (
                stream.synchronize().map_err(Into::into),
                "Stream::synchronize",
            ),
            (
                stream.record_event().map(drop).map_err(Into::into),
                "record_event",
            ),
            (
                buffer.upload(&pinned, 0, &stream).map_err(Into::into),
                "PinnedBuffer",
            ),
            (
                buffer
                    .view(1..)?
                    .write(&[0; 7], &stream)
                    .map_err(Into::into),
                "64 bytes",
            ),
            (synced.push(.., &stream).map_err(Into::into), "SyncedMemory"),
        ];
        for (result, name) in refusals {
            let message = result.expect_err(name).to_string();
            assert!(
                message.contains(name) && message.contains("captured"),
                "{message}"
            );
        }
        x.add(1)
    })?;
    x.fill(5)?;
    graph.replay()?;
    assert_eq!(y.item::<f32>()?, 6.);
    Ok(())
}

#[test]
fn a_capture_that_fails_or_panics_runs_nothing() -> Result<()> {
    let stream = stream();
    let (x, mut kept) = (tensor(&stream, &[1f32], [1]), None);
    drop(tensor(&stream, &[9f32], [1]));
    let failed = Graph::capture(&stream, || -> Result<(), Box<dyn std::error::Error>> {
        kept = Some(x.add(1)?);
        x.fill(2)?;
        Err("the caller's own".into())
    });
    assert_eq!(failed.unwrap_err().to_string(), "the caller's own");
    let panics = || Graph::capture(&stream, || x.fill(3).map(|()| panic!("in the capture")));
    assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
    assert_eq!([x.add(0)?.item::<f32>()?, kept.unwrap().item()?], [1., 0.]);
    Ok(())
}

#[test]
fn another_thread_uses_the_same_stream_during_a_capture() -> Result<()> {
    let stream = stream();
    let (x, own) = (tensor(&stream, &[1f32], [1]), tensor(&stream, &[0f32], [1]));
    let (mut graph, y) = Graph::capture(&stream, || {
        let y = x.mul(2)?;
        let meanwhile = || {
            x.fill(4)?;
            own.add_into(1, &own)?;
            stream.device().synchronize()?;
            own.item::<f32>()
        };
        assert_eq!(
            std::thread::scope(|scope| scope.spawn(meanwhile).join().unwrap())?,
            1.
        );
        y.add(1)
    })?;
    graph.replay()?;
    assert_eq!([y.item::<f32>()?, own.item()?], [9., 1.]);
    Ok(())
}

#[test]
fn a_replay_keeps_synced_memory_up_to_date_on_both_sides() -> Result<()> {
    let stream = stream();
    let mut memory = SyncedMemory::<f32>::from_slice(&stream, &[1., 2., 3., 4.])?;
    let (mut graph, ()) = Graph::capture(&stream, || {
        let x = Tensor::from_buffer(&stream, &memory.write_device(..)?, [2, 2])?;
        let refusal = x.select(1, 0)?.fill(0).unwrap_err();
        assert!(refusal.to_string().contains("not contiguous"), "{refusal}");
        x.select(0, 0)?.mul_into(10, &x.select(0, 1)?)
    })?;
    assert_eq!(memory.to_vec()?, [1., 2., 10., 20.]);
    memory.write(0, &[5., 6.])?;
    graph.replay()?;
    assert_eq!(memory.to_vec()?, [5., 6., 50., 60.]);
    let _loan = memory.read_host(..)?;
    assert!(graph.replay().is_err());
    Ok(())
}

#[test]
fn a_prepared_result_that_shares_a_block_can_be_rebound_as_an_input() -> Result<()> {
    let stream = stream();
    let x = tensor(&stream, &[1f32; 8], [8]);
    // The result gets the block of the first sum, which a run writes before it reads `x` again.
    let (mut prepared, y) = Prepared::record(|| {
        let second = x.add(1)?.mul(2)?;
        second.add(&x)
    })?;
    prepared.rebind(&[(&x, &y), (&y, &x)])?;
    prepared.run()?;
    assert_eq!([x.to_vec::<f32>()?, y.to_vec()?], [[17.; 8], [5.; 8]]);
    Ok(())
}
