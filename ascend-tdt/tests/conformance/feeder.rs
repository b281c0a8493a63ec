//! The feeder, on each transport that the chip has.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use ascend_tdt::{DType, DeviceBuffer, Error, Feeder, Stream, Transport, bf16};

use crate::{on_each_transport, stream};

/// The consumer copies each batch into a log on its stream, and reads that only when it is full.
fn numbered_batches(stream: &Stream, transport: Transport, count: u64) {
    const LOG: usize = 1000;
    let builder = Feeder::builder(stream).transport(transport).producers(8);
    let mut feeder = builder
        .spawn(move |batch| {
            let index = batch.index();
            batch.tensor::<u64>(&[8])?.fill(index);
            Ok((index < count).then_some(index))
        })
        .unwrap();
    let (log, mut seen) = (DeviceBuffer::<u64>::zeroed(stream, LOG * 8).unwrap(), 0);
    for batch in &mut feeder {
        let (batch, place) = (batch.unwrap(), seen as usize % LOG * 8);
        assert_eq!((batch.index, batch.tag), (seen, seen));
        let line = log.view(place..place + 8).unwrap();
        line.copy_from(&batch.tensors[0].buffer().unwrap(), stream)
            .unwrap();
        seen += 1;
        if seen % LOG as u64 == 0 {
            let expected = (seen - LOG as u64..seen).flat_map(|index| [index; 8]);
            assert!(
                log.to_vec().unwrap().into_iter().eq(expected),
                "before batch {seen}"
            );
        }
    }
    let stats = feeder.stats();
    assert_eq!(
        (seen, stats.batches, stats.bytes),
        (count, count, count * 64)
    );
    assert!(feeder.next().is_none());
}

#[test]
fn eight_producers_lose_repeat_and_reorder_nothing() {
    on_each_transport(|stream, transport| numbered_batches(stream, transport, 3000));
}

#[test]
#[ignore = "takes minutes"]
fn eight_producers_lose_repeat_and_reorder_nothing_in_a_million_batches() {
    on_each_transport(|stream, transport| {
        let started = Instant::now();
        numbered_batches(stream, transport, 1_000_000);
        println!(
            "{transport}: 1,000,000 batches in {:.1?}",
            started.elapsed()
        );
    });
}

#[test]
fn types_shapes_and_tensor_counts_can_change_with_each_batch() {
    const SHAPES: [&[usize]; 7] = [&[], &[0], &[3], &[2, 0, 5], &[7, 9], &[1; 128], &[300, 70]];
    fn plan(transport: Transport, index: u64) -> Vec<(DType, &'static [usize], Vec<u8>)> {
        let dtypes = Vec::from_iter(DType::ALL.iter().filter(|dtype| transport.carries(**dtype)));
        let mut random = fastrand::Rng::with_seed(index);
        let tensor = |_| {
            let (dtype, shape) = (
                **random.choice(&dtypes).unwrap(),
                random.choice(SHAPES).unwrap(),
            );
            let mut bytes = vec![0; shape.iter().product::<usize>() * dtype.size()];
            random.fill(&mut bytes);
            (dtype, shape, bytes)
        };
        (0..index % 5).map(tensor).collect()
    }
    on_each_transport(|stream, transport| {
        let builder = Feeder::builder(stream)
            .transport(transport)
            .producers(2)
            .depth(3);
        let feeder = builder.spawn(move |batch| {
            let tensors = plan(transport, batch.index());
            let places = tensors
                .iter()
                .map(|(dtype, shape, _)| batch.bytes(*dtype, shape));
            // All are taken before any is filled, so one that moved would lose its bytes.
            for (place, (.., bytes)) in places
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .zip(&tensors)
            {
                place.copy_from_slice(bytes);
            }
            Ok((batch.index() < 150).then_some(()))
        });
        // They are all kept, which must neither stall the feeder nor change them.
        let batches: Vec<_> = feeder.unwrap().map(Result::unwrap).collect();
        assert_eq!(batches.len(), 150);
        for batch in batches {
            let tensors = batch.tensors.iter();
            let got = tensors.map(|tensor| {
                (
                    tensor.dtype(),
                    tensor.shape(),
                    tensor.bytes().to_vec().unwrap(),
                )
            });
            assert!(
                got.eq(plan(transport, batch.index)),
                "batch {}",
                batch.index
            );
        }
    });
}

#[test]
fn producers_stay_within_the_depth() {
    on_each_transport(|stream, transport| {
        let begun = Arc::new(AtomicU64::new(0));
        let counter = Arc::clone(&begun);
        let builder = Feeder::builder(stream)
            .transport(transport)
            .producers(4)
            .depth(3);
        let mut feeder = builder
            .spawn(move |_| Ok(Some(counter.fetch_add(1, Ordering::SeqCst))))
            .unwrap();
        for finished in 0..5 {
            feeder.next().unwrap().unwrap();
            while begun.load(Ordering::SeqCst) < finished + 3 {
                thread::yield_now();
            }
            thread::sleep(Duration::from_millis(10));
            assert_eq!(begun.load(Ordering::SeqCst), finished + 3);
        }
    });
}

#[test]
fn a_producers_error_or_panic_comes_in_its_place_and_ends_the_feed() {
    on_each_transport(|stream, transport| {
        for panics in [false, true] {
            let builder = Feeder::builder(stream).transport(transport).producers(4);
            let feeder = builder.spawn(move |batch| match batch.index() {
                9 if panics => panic!("bad record {}", batch.index()),
                9 => Err(std::io::Error::other("bad record 9").into()),
                _ => Ok(Some(batch.tensor::<u8>(&[1])?.len())),
            });
            let mut items = Vec::from_iter(feeder.unwrap());
            let Some(Err(Error::Producer(failure))) = items.pop() else {
                panic!("no error")
            };
            assert!(items.into_iter().map(|batch| batch.unwrap().index).eq(0..9));
            assert_eq!((failure.batch, failure.panicked), (Some(9), panics));
            assert_eq!(failure.error.is::<std::io::Error>(), !panics);
            assert!(
                failure.to_string().ends_with("at batch 9: bad record 9"),
                "{failure}"
            );
        }
    });
}

#[test]
fn a_batch_begun_before_the_end_was_known_is_delivered() {
    let both_begun = Barrier::new(2);
    let feeder = Feeder::builder(&stream())
        .producers(2)
        .depth(2)
        .spawn(move |batch| {
            if batch.index() < 2 {
                both_begun.wait();
            }
            thread::sleep(Duration::from_millis(20 * batch.index()));
            Ok((batch.index() == 1).then_some("the last request"))
        });
    assert!(
        feeder
            .unwrap()
            .map(|batch| batch.unwrap().tag)
            .eq(["the last request"])
    );
}

#[test]
fn the_start_hook_runs_first_on_each_producers_own_thread() {
    let threads = Arc::new(Mutex::new([None; 3]));
    let noted = Arc::clone(&threads);
    let builder = Feeder::builder(&stream())
        .producers(3)
        .on_start(move |producer| {
            noted.lock().unwrap()[producer] = Some(thread::current().id());
            Ok(())
        });
    let feeder = builder.spawn(|batch| Ok(Some((batch.producer(), thread::current().id()))));
    let threads = threads.lock().unwrap().map(Option::unwrap);
    for batch in feeder.unwrap().take(50) {
        let (producer, thread) = batch.unwrap().tag;
        assert_eq!(threads[producer], thread);
    }
}

#[test]
fn a_failing_start_hook_fails_the_spawn() {
    let builder = Feeder::builder(&stream())
        .producers(3)
        .on_start(|producer| match producer {
            1 => Err("no such CPU".into()),
            _ => Ok(()),
        });
    let error = builder.spawn(|_| Ok(Some(()))).unwrap_err();
    assert_eq!(
        error.to_string(),
        "producer 1 failed in its start hook: no such CPU"
    );
}

#[test]
fn dropping_it_half_way_ends_its_threads() {
    on_each_transport(|stream, transport| {
        for taken in 0..8 {
            let held = Arc::new(());
            let by_producers = Arc::clone(&held);
            let builder = Feeder::builder(stream).transport(transport).producers(3);
            let feeder = builder.spawn(move |batch| {
                batch.tensor::<f32>(&[100])?;
                while batch.index() == 7 && !batch.is_cancelled() {
                    thread::sleep(Duration::from_millis(1));
                }
                Ok(Some(Arc::clone(&by_producers)))
            });
            assert_eq!(feeder.unwrap().take(taken).flatten().count(), taken);
            assert_eq!(Arc::strong_count(&held), 1);
        }
    });
}

#[test]
fn a_producer_that_waits_for_a_request_blocks_neither_a_timeout_nor_the_drop() {
    let (request, requests) = crossbeam_channel::bounded::<u8>(0);
    let mut feeder = Feeder::builder(&stream())
        .spawn(move |_| Ok(requests.recv().ok()))
        .unwrap();
    assert!(matches!(
        feeder.next_timeout(Duration::from_millis(5)),
        Some(Err(Error::Timeout))
    ));
    request.send(7).unwrap();
    assert_eq!(feeder.next_timeout(Duration::MAX).unwrap().unwrap().tag, 7);
    drop(feeder);
    drop(request);
}

#[test]
fn a_transport_says_beforehand_what_it_then_refuses() {
    let lacking = DType::ALL
        .iter()
        .filter(|dtype| !Transport::Tdt.carries(**dtype));
    assert!(lacking.eq(&[DType::BF16]));
    on_each_transport(|stream, transport| {
        let builder = Feeder::builder(stream).transport(transport);
        let feeder = builder.spawn(|batch| Ok(Some(batch.tensor::<bf16>(&[2])?.len())));
        match feeder.unwrap().next().unwrap() {
            Ok(_) => assert_eq!(transport, Transport::Ring),
            Err(error) => assert!(
                error
                    .to_string()
                    .contains("tdt transport cannot carry bf16"),
                "{error}"
            ),
        }
    });
    let stream = stream();
    let spawned = Feeder::builder(&stream)
        .transport(Transport::Tdt)
        .spawn(|_| Ok(Some(())));
    assert_eq!(
        matches!(spawned, Err(Error::Unsupported(_))),
        !Transport::Tdt.is_supported(stream.device())
    );
}

#[test]
fn bad_settings_and_shapes_are_refused_and_change_nothing() {
    let stream = stream();
    for (producers, depth) in [(0, 1), (257, 1), (usize::MAX, 1), (1, 0), (1, 513)] {
        let builder = Feeder::builder(&stream).producers(producers).depth(depth);
        assert!(matches!(
            builder.spawn(|_| Ok(Some(()))),
            Err(Error::InvalidArgument(_))
        ));
    }
    assert!("pigeon".parse::<Transport>().is_err());
    assert_eq!(" TDT".parse::<Transport>().unwrap(), Transport::Tdt);

    let feeder = Feeder::builder(&stream).spawn(|batch| {
        batch.tensor::<u8>(&[])?[0] = 1;
        let bad: [&[usize]; 4] = [&[1; 129], &[usize::MAX, 2], &[0, usize::MAX], &[1 << 50]];
        let refused = bad.map(|shape| batch.tensor::<f32>(shape).is_err());
        batch.tensor::<u8>(&[])?[0] = 2;
        Ok(Some(refused))
    });
    let batch = feeder.unwrap().next().unwrap().unwrap();
    assert_eq!(batch.tag, [true; 4]);
    assert!(
        batch
            .tensors
            .iter()
            .map(|tensor| tensor.to_vec::<u8>().unwrap())
            .eq([[1], [2]])
    );
    assert_eq!(
        batch.tensors[0].buffer::<i8>().unwrap_err().to_string(),
        "the tensor holds u8, not i8"
    );
}

#[test]
fn a_panic_whose_payload_panics_too_still_reaches_the_consumer() {
    struct Explosive;

    impl Drop for Explosive {
        fn drop(&mut self) {
            panic!("again");
        }
    }

    let feeder = Feeder::builder(&stream())
        .producers(2)
        .spawn(|batch| match batch.index() {
            0 => std::panic::panic_any(Explosive),
            _ => Ok(Some(())),
        });
    let first = feeder.unwrap().next_timeout(Duration::from_secs(60));
    assert!(
        matches!(&first, Some(Err(Error::Producer(failure))) if failure.panicked),
        "{first:?}"
    );
}

#[test]
fn a_capture_is_refused_a_batch_and_the_feed_goes_on() {
    let stream = stream();
    let numbered = Feeder::builder(&stream).spawn(|batch| Ok(Some(batch.index())));
    let mut feeder = numbered.unwrap();
    assert_eq!(feeder.next().unwrap().unwrap().tag, 0);
    let refusal = ascend_mem::Graph::capture(&stream, || feeder.next().unwrap().map(drop));
    assert!(
        refusal
            .unwrap_err()
            .to_string()
            .contains("cannot be captured")
    );
    assert_eq!(feeder.next().unwrap().unwrap().tag, 1);
}
