//! Random work through the safe crates, on several threads, streams and devices, against a plain model.
//!
//! Each object has a `Vec` beside it. Threads share some objects under a lock, and each also has its
//! own part of one allocation, which it uses with no lock. Nothing synchronizes but the reads that
//! check. `ASCEND_TEST_SEQUENCES` sets how many sequences run.
//!
//! Each thread also keeps one large buffer of changing size, under a limit that only just holds them
//! all. So pages move while other threads work, and running out of memory is a failure.

use std::any::Any;
use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use ascend_affinity::AffinityManager;
use ascend_hccl::{Communicator, Reduction};
use ascend_mem::{Device, DeviceBuffer, Graph, PinnedBuffer, Pool, Stream, SyncedMemory};
use ascend_ops::{CacheShape, DType, PagedCache, Prepared, Tensor};
use ascend_rt::sim::{CannVersion, Machine, control};
use ascend_tdt::Feeder;
use fastrand::Rng;

const LEN: usize = 48;
const STEPS: usize = 16;
const MIB: usize = 1 << 20;
const LARGEST: usize = 20 * MIB;
const PAGE_CALLS: [&str; 6] = [
    "aclrtReserveMemAddress",
    "aclrtMallocPhysical",
    "aclrtMapMem",
    "aclrtUnmapMem",
    "aclrtFreePhysical",
    "aclrtReleaseMemAddress",
];

type Outcome<T = ()> = anyhow::Result<T>;

/// Gives `None` for an injected failure, and panics on any other.
fn tolerate<T, E: Into<anyhow::Error>>(result: Result<T, E>) -> Option<T> {
    result
        .map_err(|error| format!("{:#}", error.into()))
        .inspect_err(|error| assert!(error.contains("injected failure"), "{error}"))
        .ok()
}

fn insist<T, E: Into<anyhow::Error>>(mut step: impl FnMut() -> Result<T, E>) -> T {
    (0..10)
        .find_map(|_| tolerate(step()))
        .expect("more failures than were injected")
}

enum Memory {
    Plain(DeviceBuffer<i32>),
    Synced(SyncedMemory<i32>),
}

struct Object {
    memory: Memory,
    model: Vec<i32>,
}

impl Object {
    fn new(random: &mut Rng, stream: &Stream) -> Self {
        let model: Vec<_> = (0..LEN).map(|_| random.i32(-99..99)).collect();
        let memory = match random.bool() {
            true => Memory::Plain(insist(|| DeviceBuffer::from_slice(stream, &model))),
            false => Memory::Synced(insist(|| SyncedMemory::from_slice(stream, &model))),
        };
        Self { memory, model }
    }

    fn device(&self) -> &Device {
        match &self.memory {
            Memory::Plain(buffer) => buffer.device(),
            Memory::Synced(memory) => memory.device(),
        }
    }

    fn handle(&mut self, range: &Range<usize>) -> Outcome<DeviceBuffer<i32>> {
        Ok(match &mut self.memory {
            Memory::Plain(buffer) => buffer.view(range.clone())?,
            Memory::Synced(memory) => memory.overwrite_device(range.clone())?,
        })
    }

    fn read(&self) -> Vec<i32> {
        insist(|| match &self.memory {
            Memory::Plain(buffer) => buffer.to_vec(),
            Memory::Synced(memory) => memory.to_vec(),
        })
    }

    /// After a write that failed, each element of its range is either old or new.
    fn wrote(&mut self, range: Range<usize>, new: &[i32], outcome: Outcome) {
        let old = self.model.clone();
        self.model[range].copy_from_slice(new);
        if tolerate(outcome).is_none() {
            let found = self.read();
            assert!(
                (0..LEN).all(|at| found[at] == old[at] || found[at] == self.model[at]),
                "a failure lost data"
            );
            self.model = found;
        }
    }
}

/// A copy of `x`, by a sequence that was recorded for another tensor.
fn by_prepared(x: &Tensor) -> Outcome<Tensor> {
    let other = Tensor::zeros(x.stream(), x.dtype(), x.shape())?;
    let (mut prepared, copy) = Prepared::record(|| other.neg()?.neg())?;
    prepared.rebind(&[(&other, x)])?;
    prepared.run()?;
    Ok(copy)
}

/// A copy of `x`, as the attention of a token that sees only itself. It is fused on some chips.
fn by_attention(x: &Tensor) -> Outcome<Tensor> {
    let padding = (LEN - x.numel()) as isize;
    let value = x
        .cast(DType::F16)?
        .pad([0, padding], 0)?
        .view([1, 1, LEN])?;
    let key = Tensor::zeros(x.stream(), DType::F16, value.shape())?;
    let shape = CacheShape {
        layers: 1,
        blocks: 1,
        heads: 1,
        head_size: LEN,
    };
    let mut cache = PagedCache::new(x.stream(), DType::F16, shape)?;
    let sequence = cache.add();
    let mut step = cache.step(&[(sequence, 1)])?;
    step.write(0, &key, &value)?;
    let attended = step.attention(0, &key, None)?.flatten()?;
    Ok(attended.narrow(0, 0, x.numel())?.cast(x.dtype())?)
}

struct Worker<'a> {
    random: Rng,
    /// Two for each device, shared with the other threads until one is replaced.
    streams: Vec<Stream>,
    manager: &'a AffinityManager,
    /// What is not dropped until the sequence is over, as if it had been forgotten.
    forgotten: Vec<Box<dyn Any + Send>>,
    /// With the value of its first and last byte.
    large: Option<(DeviceBuffer<u8>, u8)>,
}

impl Worker<'_> {
    fn stream_of(&mut self, device: &Device) -> Stream {
        self.streams[device.ordinal() as usize * 2 + self.random.usize(..2)].clone()
    }

    /// Half of them start on 64 bytes, where copies are queued.
    fn range(&mut self, len: usize) -> Range<usize> {
        let start = self.random.usize(..=LEN - len);
        let start = if self.random.bool() {
            start / 16 * 16
        } else {
            start
        };
        start..start + len
    }

    fn write(&mut self, target: &mut Object, source: &mut Object) {
        let (stream, len) = (
            self.stream_of(&target.device().clone()),
            self.random.usize(1..=LEN),
        );
        let (to, from, value) = (self.range(len), self.range(len), self.random.i32(-99..99));
        let (mut new, kind) = (source.model[from.clone()].to_vec(), self.random.u8(..11));
        let mut queue = || -> Outcome {
            let handle = target.handle(&to)?;
            match kind {
                0 => handle.write(&new, &stream)?,
                1 => {
                    new.fill(value);
                    handle.fill(value, &stream)?;
                }
                2 => handle.copy_from(&source.handle(&from)?, &stream)?,
                3 => {
                    let mut pinned = PinnedBuffer::zeroed(stream.device(), LEN)?;
                    source.handle(&from)?.download(
                        &mut pinned,
                        to.start,
                        &self.stream_of(&source.device().clone()),
                    )?;
                    handle.upload(&pinned, to.start, &stream)?;
                    match self.random.u8(..3) {
                        0 => pinned.as_mut_slice()?.fill(0),
                        1 => self.forgotten.push(Box::new(pinned)),
                        _ => drop(pinned),
                    }
                }
                4 => {
                    new.iter_mut().for_each(|element| *element = element.abs());
                    let temporary = source
                        .handle(&from)?
                        .to_device(&self.stream_of(stream.device()))?;
                    Tensor::from_buffer(&stream, &temporary, [len])?
                        .abs_into(&Tensor::from_buffer(&stream, &handle, [len])?)?;
                }
                5 => match &mut target.memory {
                    Memory::Synced(memory) => memory.write_host(to.clone())?.copy_from_slice(&new),
                    Memory::Plain(_) => handle.copy_from(
                        &DeviceBuffer::from_slice(&self.stream_of(stream.device()), &new)?,
                        &stream,
                    )?,
                },
                6 => {
                    new.iter_mut().for_each(|element| *element = -element.abs());
                    let input = source.handle(&from)?.to_device(&stream)?;
                    let [x, out] =
                        [&input, &handle].map(|it| Tensor::from_buffer(&stream, it, [len]));
                    let (x, out) = (x?, out?);
                    let staged = Tensor::zeros(&stream, x.dtype(), [len])?;
                    let (mut graph, y) = Graph::capture(&stream, || staged.abs()?.neg())?;
                    staged
                        .to_stream(&self.stream_of(stream.device()))?
                        .copy_from(&x)?;
                    graph.replay()?;
                    out.copy_from(&y)?;
                }
                7 => {
                    let reader = self.stream_of(&source.device().clone());
                    let read = source.handle(&from)?.to_vec_async(&reader)?;
                    handle.write(&read.wait()?, &stream)?;
                }
                8 | 9 => {
                    let input = source
                        .handle(&from)?
                        .to_device(&self.stream_of(stream.device()))?;
                    let x = Tensor::from_buffer(&stream, &input, [len])?;
                    let copy = [by_prepared, by_attention][kind as usize - 8](&x)?;
                    Tensor::from_buffer(&self.stream_of(stream.device()), &handle, [len])?
                        .copy_from(&copy)?;
                }
                // A feeder starts threads, so it comes more rarely.
                _ if value % 8 == 0 => {
                    let data = new.clone();
                    let mut feeder = Feeder::builder(&stream).spawn(move |batch| {
                        batch.tensor(&[len])?.copy_from_slice(&data);
                        Ok(Some(()))
                    })?;
                    handle.copy_from(
                        &feeder.next().expect("the feed has no end")?.tensors[0].buffer()?,
                        &stream,
                    )?;
                }
                _ => handle.write(&new, &stream)?,
            }
            Ok(())
        };
        let outcome = queue();
        target.wrote(to, &new, outcome);
    }

    /// Half of the old buffers are checked, and half are dropped under their queued work.
    fn replace_large(&mut self) {
        let ends = |buffer: &DeviceBuffer<u8>| {
            [0, buffer.len() - 1].map(|at| buffer.view(at..=at).unwrap())
        };
        if let Some((old, value)) = self.large.take().filter(|_| self.random.bool()) {
            assert_eq!(ends(&old).map(|end| insist(|| end.to_vec())[0]), [value; 2]);
        }
        let (stream, value) = (
            self.streams[self.random.usize(..4)].clone(),
            self.random.u8(..),
        );
        let len = self.random.usize(LARGEST / 2..=LARGEST) >> self.random.usize(..3).pow(2);
        // SAFETY: only its ends are read, which are set below.
        let new = insist(|| unsafe { DeviceBuffer::uninit(&stream, len) });
        for end in ends(&new) {
            let user = self.stream_of(stream.device());
            insist(|| end.fill(value, &user));
        }
        self.large = Some((new, value));
    }

    /// A collective between two objects, if they are on different devices.
    fn collective(&mut self, ranks: &Mutex<Vec<Communicator>>, mut objects: [&mut Object; 2]) {
        objects.sort_by_key(|object| object.device().ordinal());
        if objects[0].device() == objects[1].device() {
            return;
        }
        let (kind, half) = (self.random.u8(..3), self.random.usize(1..=LEN / 4));
        // The all-reduce is in place.
        let (from, to) = (half..3 * half, LEN - half..LEN);
        let (from, to) = [
            (from.clone(), from.clone()),
            (to.clone(), 0..2 * half),
            (from, to),
        ][kind as usize]
            .clone();
        let [x, y] = [0, 1].map(|rank| objects[rank].model[from.clone()].to_vec());
        let largest = Vec::from_iter(x.iter().zip(&y).map(|(x, y)| *x.max(y)));
        let ranks = ranks.lock().unwrap();
        std::thread::scope(|scope| {
            for (rank, object) in ranks.iter().zip(objects) {
                let stream = self.stream_of(rank.device());
                let [input, output] = [&from, &to].map(|range| insist(|| object.handle(range)));
                object.model[to.clone()].copy_from_slice(&match kind {
                    0 => largest.clone(),
                    1 => [&x[..], &y].concat(),
                    _ => largest[rank.rank() as usize * half..][..half].to_vec(),
                });
                scope.spawn(move || {
                    insist(|| match kind {
                        0 => rank.all_reduce(&input, &output, Reduction::Max, &stream),
                        1 => rank.all_gather(&input, &output, &stream),
                        _ => rank.reduce_scatter(&input, &output, Reduction::Max, &stream),
                    })
                });
            }
        });
    }

    fn other(&mut self, object: &mut Object, may_replace: bool) {
        let (stream, slot) = (
            self.stream_of(&object.device().clone()),
            self.random.usize(..4),
        );
        match (self.random.u8(..10), &mut object.memory) {
            (0 | 1, _) => assert_eq!(object.read(), object.model),
            (2, _) => {
                let k = self.random.usize(1..=LEN);
                let value = insist(|| -> Outcome<i32> {
                    Ok(
                        Tensor::from_buffer(&stream, &object.handle(&(0..LEN))?, [LEN])?
                            .kthvalue(k, 0, false)?
                            .0
                            .item()?,
                    )
                });
                assert_eq!(value, *object.model.clone().select_nth_unstable(k - 1).1);
            }
            (3, _) if may_replace => {
                let old =
                    std::mem::replace(object, Object::new(&mut self.random, &self.streams[slot]));
                match old.memory {
                    Memory::Synced(mut memory) if self.random.bool() => {
                        std::mem::forget(tolerate(memory.write_host(..)));
                        self.forgotten.push(Box::new(memory));
                    }
                    Memory::Plain(buffer) if self.random.bool() => {
                        self.forgotten.push(Box::new(buffer))
                    }
                    _ => {}
                }
            }
            (4, Memory::Synced(memory)) => _ = tolerate(memory.push(self.range(20), &stream)),
            (5, Memory::Synced(memory)) => _ = tolerate(memory.pull(self.range(20), &stream)),
            (6, Memory::Synced(memory)) => _ = tolerate(self.manager.touch(memory)),
            (7, _) => self.streams[slot] = insist(|| self.streams[slot].device().stream()),
            (8, _) => std::mem::forget(tolerate(stream.completion())),
            (9, _) if slot == 0 => _ = tolerate(Pool::device(stream.device()).trim()),
            _ => {}
        }
    }
}

/// Gives the calls that were failed.
fn sequence(seed: u64, manager: &AffinityManager) -> Vec<&'static str> {
    let mut random = Rng::with_seed(seed);
    let streams: Vec<_> = [0, 0, 1, 1]
        .map(|ordinal| insist(|| Device::new(ordinal)?.stream()))
        .into();
    let shared: Vec<_> = streams
        .iter()
        .map(|stream| Mutex::new(Object::new(&mut random, stream)))
        .collect();
    let devices = [0, 2].map(|at| streams[at].device().clone());
    let ranks = Mutex::new(Communicator::for_devices(&devices).unwrap());
    let threads = random.usize(1..=3);
    let whole = insist(|| DeviceBuffer::<i32>::zeroed(&streams[0], threads * LEN));
    for _ in 0..random.usize(..3) {
        control::fail_any_call(random.u64(1..300), 107000);
    }
    control::fail_call(PAGE_CALLS[random.usize(..6)], random.u64(1..4), 107000);
    for stream in streams.iter().step_by(2) {
        // A buffer may share a page at each end, and the small ones have pages of their own.
        let tight = threads * (LARGEST + 4 * MIB) + 4 * MIB;
        Pool::device(stream.device()).set_limit((random.u8(..8) > 0).then_some(tight));
        if random.u8(..4) == 0 {
            tolerate(Pool::device(stream.device()).trim());
        }
    }

    let work = |(thread, random): (usize, Rng)| {
        let mut worker = Worker {
            random,
            streams: streams.clone(),
            manager,
            forgotten: Vec::new(),
            large: None,
        };
        let mut own = Object {
            memory: Memory::Plain(whole.view(thread * LEN..(thread + 1) * LEN).unwrap()),
            model: vec![0; LEN],
        };
        for _ in 0..STEPS {
            let first = worker.random.usize(..3);
            let (mut a, mut b) = (
                shared[first].lock().unwrap(),
                shared[worker.random.usize(first + 1..4)].lock().unwrap(),
            );
            match worker.random.u8(..13) {
                0 | 1 => worker.write(&mut a, &mut b),
                2 => worker.write(&mut b, &mut a),
                3 => worker.write(&mut own, &mut a),
                4 => worker.write(&mut b, &mut own),
                5 => worker.other(&mut a, true),
                6 => worker.other(&mut b, true),
                7..=9 => {
                    drop((a, b));
                    worker.replace_large();
                }
                10 | 11 => worker.collective(&ranks, [&mut a, &mut b]),
                _ => {
                    drop((a, b));
                    worker.other(&mut own, false);
                }
            }
        }
        assert_eq!(own.read(), own.model);
        worker.forgotten
    };
    let _forgotten: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads)
            .map(|thread| (thread, random.fork()))
            .map(|plan| scope.spawn(move || work(plan)))
            .collect();
        workers
            .into_iter()
            .map(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|_| panic!("sequence {seed} failed"))
            })
            .collect()
    });
    for object in shared.iter().map(|object| object.lock().unwrap()) {
        assert_eq!(object.read(), object.model, "sequence {seed}");
    }
    assert!(control::take_findings().is_empty(), "sequence {seed}");
    // Before the communicators are dropped, which a failure would leak.
    control::stop_failing()
}

#[test]
fn random_work_gives_the_models_values_with_no_finding_leak_or_hang() {
    let total: u64 =
        std::env::var("ASCEND_TEST_SEQUENCES").map_or(400, |count| count.parse().unwrap());
    let machines = [
        Machine::new().seed(0),
        Machine::new()
            .seed(1)
            .peer_access(false)
            .env("ASCEND_VIRTUAL_MEMORY", "0"),
        Machine::new()
            .seed(2)
            .soc("Ascend310P3")
            .cann(CannVersion::V8_1),
        Machine::new().eager(),
    ];
    for (first, machine) in machines.into_iter().enumerate() {
        machine
            .timeout(Duration::from_secs(300 + total / 20))
            .run(|| {
                let manager = AffinityManager::new().unwrap();
                let seeds = (first as u64..total).step_by(4);
                let failed: Vec<_> = seeds.map(|seed| sequence(seed, &manager)).collect();
                println!("{} sequences passed", failed.len());
                if total >= 400 && first != 1 {
                    let calls = control::Counters::now();
                    let moved = calls.calls("aclrtMapMem") - calls.calls("aclrtMallocPhysical");
                    let failed = failed.concat();
                    let kinds = PAGE_CALLS.iter().filter(|call| failed.contains(call));
                    assert!(moved > 0 && kinds.count() >= 4, "{moved} moved; {failed:?}");
                }
            });
    }
}
