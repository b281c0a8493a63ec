//! Seeded random work, against sequential models. `ASCEND_TDT_SEQUENCES` sets how much.

use std::collections::VecDeque;

use ascend_sim::Machine;
use ascend_tdt::{
    DType, Dataset, Device, DeviceBuffer, DeviceTensor, Error, Feeder, GetNext, Marker, Transport,
};
use fastrand::Rng;

type Tensors = Vec<(DType, Vec<usize>, Vec<u8>)>;

fn for_each_seed(sequence: fn(Rng)) {
    let count = std::env::var("ASCEND_TDT_SEQUENCES").map_or(40, |count| count.parse().unwrap());
    let machines = [
        Machine::new().seed(0),
        Machine::new().seed(11),
        Machine::new().eager(),
    ];
    for (machine, first) in machines.into_iter().zip((0..).step_by(count)) {
        machine.run(|| {
            for seed in first..first + count as u64 {
                let passed = std::panic::catch_unwind(|| sequence(Rng::with_seed(seed))).is_ok();
                assert!(passed, "sequence {seed}");
            }
        });
    }
}

fn tensors(random: &mut Rng, at_least: usize) -> Tensors {
    let tensor = |random: &mut Rng| {
        let dtype = random
            .choice([DType::U8, DType::F16, DType::I32, DType::F64])
            .unwrap();
        let shape = Vec::from_iter((0..random.usize(..4)).map(|_| random.usize(..9)));
        let mut bytes = vec![0; shape.iter().product::<usize>() * dtype.size()];
        random.fill(&mut bytes);
        (dtype, shape, bytes)
    };
    (0..random.usize(at_least..4))
        .map(|_| tensor(random))
        .collect()
}

fn read(tensors: &[DeviceTensor]) -> Tensors {
    let read = |tensor: &DeviceTensor| {
        (
            tensor.dtype(),
            tensor.shape().into(),
            tensor.bytes().to_vec().unwrap(),
        )
    };
    tensors.iter().map(read).collect()
}

#[test]
fn a_feeder_gives_what_a_plain_loop_would() {
    for_each_seed(|mut random| {
        let device = Device::new(random.u32(..2)).unwrap();
        let streams = [device.stream().unwrap(), device.stream().unwrap()];
        let model = Vec::from_iter((0..random.usize(..30)).map(|_| tensors(&mut random, 0)));
        let (source, fails_at_end) = (model.clone(), random.bool());
        let builder = Feeder::builder(&streams[0])
            .transport(random.choice([Transport::Ring, Transport::Tdt]).unwrap())
            .producers(random.usize(1..5))
            .depth(random.usize(1..6));
        let feeder = builder.spawn(move |batch| {
            let Some(tensors) = source.get(batch.index() as usize) else {
                return if fails_at_end {
                    Err("no more".into())
                } else {
                    Ok(None)
                };
            };
            for (dtype, shape, bytes) in tensors {
                batch.bytes(*dtype, shape)?.copy_from_slice(bytes);
            }
            Ok(Some(()))
        });
        let mut feeder = feeder.unwrap();

        let (taken, mut kept, mut copies) = (random.usize(..40), Vec::new(), Vec::new());
        for expected in model.iter().take(taken) {
            let batch = feeder.next().unwrap().unwrap();
            match random.u8(..4) {
                0 => assert_eq!(read(&batch.tensors), *expected),
                1 => kept.push((batch, expected)),
                _ => {
                    // Queued work that reads and then overwrites a batch that is dropped at once.
                    let stream = random.choice(&streams).unwrap();
                    for (tensor, (.., bytes)) in batch.tensors.iter().zip(expected) {
                        let copy: DeviceBuffer<u8> = tensor.bytes().to_device(stream).unwrap();
                        tensor.bytes().fill(0xEE, stream).unwrap();
                        copies.push((copy, bytes));
                    }
                }
            }
        }
        if taken > model.len() {
            assert_eq!(
                Vec::from_iter(feeder.by_ref().map(|item| item.is_err())),
                [true][..fails_at_end.into()]
            );
        }
        drop(feeder);
        kept.iter()
            .for_each(|(batch, expected)| assert_eq!(read(&batch.tensors), **expected));
        copies
            .iter()
            .for_each(|(copy, bytes)| assert_eq!(copy.to_vec().unwrap(), **bytes));
        device.synchronize().unwrap();
    });
}

#[test]
fn a_channel_with_get_next_is_a_bounded_queue() {
    for_each_seed(|mut random| {
        let (stream, capacity) = (
            Device::new(random.u32(..2)).unwrap().stream().unwrap(),
            random.usize(2..6),
        );
        let (sender, mut get_next) = GetNext::channel(&stream, "random", capacity).unwrap();
        let (mut model, mut launched) = (VecDeque::<Option<Tensors>>::new(), Vec::new());
        let crosses = |tensors: &Tensors| tensors.iter().any(|(.., bytes)| !bytes.is_empty());
        for _ in 0..60 {
            match random.u8(..20) {
                0..9 => {
                    let (sent, mut dataset) = (tensors(&mut random, 1), Dataset::new());
                    for (dtype, shape, bytes) in &sent {
                        dataset.push_bytes(*dtype, bytes, shape).unwrap();
                    }
                    let waiting = model
                        .iter()
                        .flatten()
                        .filter(|tensors| crosses(tensors))
                        .count();
                    if crosses(&sent) && waiting == capacity - 1 {
                        assert!(matches!(sender.try_send(&dataset), Err(Error::Full)));
                    } else {
                        // The room may be held by launches that have yet to run.
                        sender.send(&dataset).unwrap();
                        model.push_back(Some(sent));
                    }
                }
                9 => {
                    sender.try_send(Marker::EndOfSequence).unwrap();
                    model.push_back(None);
                }
                10 => {
                    sender.clean().unwrap();
                    model.clear();
                }
                _ => match model.pop_front() {
                    Some(expected) => launched.push((get_next.try_launch().unwrap(), expected)),
                    None => assert!(matches!(get_next.try_launch(), Err(Error::Empty))),
                },
            }
            if random.u8(..8) == 0 {
                launched.pop();
            }
        }
        drop((get_next, sender));
        for (tensors, expected) in launched {
            assert_eq!(tensors.as_deref().map(read), expected);
        }
        stream.synchronize().unwrap();
    });
}
