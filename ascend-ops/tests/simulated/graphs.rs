//! What graphs, prepared sequences, async reads and ranges cost.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use ascend_ops::mem::Pool;
use ascend_ops::{Graph, Prepared, Result, Tensor};
use ascend_sim::Machine;
use ascend_sim::control::{self, Counters};

use crate::{on, ones};

const MIB: usize = 1 << 20;

fn chain(x: &Tensor) -> Result<Tensor> {
    let mut y = x.add(1)?;
    for _ in 1..100 {
        y = y.add(1)?;
    }
    Ok(y)
}

#[test]
fn a_chain_of_adds_keeps_two_intermediates() {
    for (soc, is_prepared) in [
        ("Ascend910B3", true),
        ("Ascend910B3", false),
        ("Ascend910A", false),
    ] {
        on(Machine::new().soc(soc), |stream| {
            let x = ones(stream, [MIB]);
            let (mut again, y): (Box<dyn FnMut() -> Result<()>>, _) = if is_prepared {
                let (mut prepared, y) = Prepared::record(|| chain(&x))?;
                (Box::new(move || prepared.run()), y)
            } else {
                let (mut graph, y) = Graph::capture(stream, || chain(&x))?;
                (Box::new(move || Ok(graph.replay()?)), y)
            };
            x.fill(5)?;
            again()?;
            assert_eq!(y.select(0, MIB - 1)?.item::<f32>()?, 105.);
            let peak = Pool::device(stream.device()).stats().peak_requested;
            assert!(peak < 13 * MIB, "{peak} bytes");
            Ok(())
        });
    }
}

#[test]
fn a_replay_is_one_call_beside_binding_the_context() {
    on(Machine::new(), |stream| {
        let x = ones(stream, [4]);
        let (mut graph, _) = Graph::capture(stream, || chain(&x))?;
        let counted = Counters::during(|| graph.replay().unwrap());
        let calls = ["aclmdlRIExecuteAsync", ""].map(|name| counted.calls_matching(name));
        assert_eq!((calls, graph.len()), ([1, 2], 100));
        Ok(())
    });
}

#[test]
fn a_failure_at_any_call_of_a_capture_leaks_nothing_and_leaves_the_stream_usable() {
    on(Machine::new(), |stream| {
        let x = ones(stream, [4]);
        let mut failed = Vec::new();
        for nth in 1.. {
            drop(stream.synchronize());
            control::fail_any_call(nth, 107000);
            let captured = Graph::capture(stream, || x.add(1)?.add(1));
            let fired = control::stop_failing();
            drop((stream.synchronize(), captured));
            assert_eq!(x.add(1)?.to_vec::<f32>()?, [2.; 4]);
            if fired.is_empty() {
                break;
            }
            failed.extend(fired);
        }
        for call in [
            "aclmdlRICaptureBegin",
            "aclmdlRICaptureEnd",
            "aclmdlRIExecuteAsync",
        ] {
            assert!(failed.contains(&call), "{call} never failed");
        }
        Ok(())
    });
}

#[test]
fn an_async_read_resolves_while_later_work_is_stuck() {
    on(Machine::new().eager(), |stream| {
        let x = ones(stream, [40]).add(1)?;
        // This part does not start on 64 bytes.
        let [whole, part] = [x.to_vec_async::<f32>()?, x.narrow(0, 3, 2)?.to_vec_async()?];
        let later = stream.device().stream()?;
        let hold = control::hold(later.as_raw());
        x.to_stream(&later)?.fill(7)?;
        let y = x.add(1)?;
        assert_eq!(whole.wait()?, [2.; 40]);
        let mut part = pin!(part);
        let arrived =
            std::iter::repeat_with(|| part.as_mut().poll(&mut Context::from_waker(Waker::noop())));
        assert!(
            matches!(arrived.into_iter().find(Poll::is_ready), Some(Poll::Ready(Ok(it))) if it == [2.; 2])
        );
        assert!(!stream.is_complete()?);
        drop(hold);
        assert_eq!(y.to_vec::<f32>()?, [8.; 40]);
        Ok(())
    });
}

#[test]
fn a_fault_that_an_async_read_could_not_see_comes_with_the_next_wait() {
    for has_later_work in [false, true] {
        on(Machine::new(), |stream| {
            let x = ones(stream, [1]);
            control::fault(stream.as_raw(), 507015);
            let read = x.add(1)?.to_vec_async::<f32>()?;
            if has_later_work {
                x.fill(0)?;
            }
            assert_eq!(read.wait().is_ok(), has_later_work);
            assert!(stream.synchronize().unwrap_err().is_device_fault());
            Ok(())
        });
    }
}

#[test]
fn a_range_appears_in_the_trace_as_text() {
    let file = tempfile::NamedTempFile::new().unwrap();
    on(
        Machine::new().env("ASCEND_SIM_TRACE", file.path()),
        |stream| {
            drop(stream.range("layer \"1\"\0 and more"));
            let trace = std::fs::read(std::env::var("ASCEND_SIM_TRACE").unwrap()).unwrap();
            let events: Vec<serde_json::Value> = serde_json::from_slice(&trace).unwrap();
            let named = events.iter().filter(|event| event["name"] == "layer \"1\"");
            assert_eq!(Vec::from_iter(named.map(|event| &event["ph"])), ["b", "e"]);
            Ok(())
        },
    );
}

/// Another thread could otherwise write the result between the clamp and the lookup.
#[test]
fn a_result_never_shares_a_block_with_clamped_indices() {
    on(Machine::new().soc("Ascend910A"), |stream| {
        let (table, out) = (ones(stream, [4, 1]), ones(stream, [16, 1]));
        let ids = Tensor::from_slice(stream, &[3i32; 16], [16])?;
        let allocations = || Pool::device(stream.device()).stats().allocations;
        let work = || {
            table.embedding_into(&ids, &out)?;
            let before = allocations();
            let _result = ids.abs()?;
            assert_eq!(allocations(), before + 1);
            Ok(())
        };
        Prepared::record(work)?;
        Graph::capture(stream, work).map(drop)
    });
}
