//! `SyncedMemory` against a plain `Vec`, with Caffe's state for each element to predict the bytes moved.

use std::ops::Range;

use ascend_mem::Head::{self, Device, Host, Synced, Uninitialized};
use ascend_mem::rt::sim::Machine;
use ascend_mem::rt::sim::control::Counters;
use ascend_mem::{Element, StoredAs, Stream, SyncedMemory, bf16, f16};

use crate::stream;

struct Model {
    values: Vec<f32>,
    heads: Vec<Head>,
}

impl Model {
    /// Makes `side` current, and gives the elements that must move and the runs that they form.
    fn fetch(&mut self, range: &Range<usize>, side: Head) -> (usize, usize) {
        let is_stale = |head: &Head| ![side, Synced, Uninitialized].contains(head);
        let heads = &mut self.heads[range.clone()];
        let moved = (
            heads.iter().filter(|head| is_stale(head)).count(),
            heads
                .chunk_by(|a, b| a == b)
                .filter(|run| is_stale(&run[0]))
                .count(),
        );
        for head in heads {
            *head = if is_stale(head) {
                Synced
            } else if *head == Uninitialized {
                side
            } else {
                *head
            };
        }
        moved
    }

    fn write(&mut self, range: &Range<usize>, value: f32, side: Head) {
        self.values[range.clone()].fill(value);
        self.heads[range.clone()].fill(side);
    }
}

fn heads_of<D: Element>(memory: &SyncedMemory<f32, D>) -> Vec<Head>
where
    f32: StoredAs<D>,
{
    memory
        .heads()
        .into_iter()
        .flat_map(|(run, head)| run.map(move |_| head))
        .collect()
}

fn sequence<D: Element>(seed: u64, streams: &[Stream], store: fn(f32) -> D)
where
    f32: StoredAs<D>,
{
    let mut random = fastrand::Rng::with_seed(seed);
    let len = random.usize(1..300);
    let mut memory = SyncedMemory::<f32, D>::zeros_half(&streams[0], len).unwrap();
    let mut model = Model {
        values: vec![0.0; len],
        heads: vec![Uninitialized; len],
    };
    for step in 1..60 {
        let (len, value, stream) = (model.values.len(), step as f32, &streams[random.usize(..2)]);
        let start = random.usize(..len);
        let (range, action) = (start..random.usize(start..=len), random.u8(..13));
        // Half of the uses go through a view.
        let base = if random.bool() {
            random.usize(..=start)
        } else {
            0
        };
        let (mut view, local) = (
            memory.view(base..).unwrap(),
            range.start - base..range.end - base,
        );
        let (mut up, mut down) = ((0, 0), (0, 0));
        let counted = Counters::during(|| match action {
            0 => {
                down = model.fetch(&range, Host);
                assert_eq!(*view.read_host(local).unwrap(), model.values[range.clone()]);
            }
            1 => {
                down = model.fetch(&range, Host);
                assert_eq!(
                    view.write_host(local)
                        .unwrap()
                        .iter_mut()
                        .map(|old| std::mem::replace(old, value))
                        .collect::<Vec<_>>(),
                    model.values[range.clone()]
                );
                model.write(&range, value, Host);
            }
            2 => {
                view.overwrite_host(local).unwrap().fill(value);
                model.write(&range, value, Host);
            }
            3 => {
                view.write(local.start, &vec![value; range.len()]).unwrap();
                model.write(&range, value, Host);
            }
            4 => {
                (up, down) = (model.fetch(&range, Device), (range.len(), 0));
                let expected: Vec<_> = model.values[range.clone()]
                    .iter()
                    .copied()
                    .map(store)
                    .collect();
                assert_eq!(view.read_device(local).unwrap().to_vec().unwrap(), expected);
            }
            5 => {
                up = model.fetch(&range, Device);
                view.write_device(local).unwrap();
                model.heads[range.clone()].fill(Device);
            }
            6 => {
                // The new values are all that moves.
                up = (range.len(), 0);
                view.overwrite_device(local)
                    .unwrap()
                    .write(&vec![store(value); range.len()], stream)
                    .unwrap();
                model.write(&range, value, Device);
            }
            7 => {
                up = model.fetch(&range, Device);
                view.push(local, stream).unwrap();
            }
            8 => {
                let before = model.heads.clone();
                down = model.fetch(&range, Host);
                range
                    .clone()
                    .filter(|at| before[*at] == Uninitialized)
                    .for_each(|at| model.heads[at] = Uninitialized);
                view.pull(local, stream).unwrap();
            }
            9 => {
                down.0 = usize::from(model.heads[start] == Device);
                assert_eq!(view.get(local.start).unwrap(), model.values[start]);
            }
            _ => {}
        });
        drop(view);
        // A queued copy may take in up to 63 bytes below each run.
        for ((elements, runs), moved) in
            [(up, counted.host_to_device), (down, counted.device_to_host)]
        {
            let least = elements * size_of::<D>();
            assert!(
                (least..=least + runs * 63).contains(&(moved as usize)),
                "seed {seed}, step {step}, action {action}: {moved} for {least}"
            );
        }
        let is_widened = |at: usize, head: Head| {
            head == Synced && at < range.start && (range.start - at) * size_of::<D>() < 64
        };
        let heads = heads_of(&memory);
        assert!(
            (0..len).all(|at| heads[at] == model.heads[at] || is_widened(at, heads[at])),
            "seed {seed}, step {step}, action {action}"
        );

        // These choose their own side, so only their values are checked.
        match action {
            10 => {
                memory
                    .view(range.clone())
                    .unwrap()
                    .fill(value)
                    .and(memory.set(start, value))
                    .unwrap();
                model.values[start..range.end.max(start + 1)].fill(value);
            }
            11 => {
                model.values.resize(len + random.usize(..40), 0.0);
                memory.resize(model.values.len()).unwrap();
            }
            12 if random.bool() => memory
                .move_to(&streams[2])
                .and(memory.move_to(stream))
                .unwrap(),
            12 => {
                memory = memory
                    .clone_to(&streams[2])
                    .unwrap()
                    .clone_to(stream)
                    .unwrap()
            }
            _ => {}
        }
        model.heads = heads_of(&memory);
    }
    assert_eq!(memory.to_vec().unwrap(), model.values, "seed {seed}");
}

#[test]
fn synced_memory_is_a_vec_that_moves_only_what_is_stale() {
    for (first, machine) in [
        (0, Machine::new()),
        (100, Machine::new().seed(5).peer_access(false)),
        (200, Machine::new().eager()),
    ] {
        machine.run(|| {
            let streams = [stream(0), stream(0), stream(1)];
            for seed in first..first + 25 {
                sequence(seed, &streams, |value| value);
                sequence(seed + 25, &streams, f16::from_f32);
                sequence(seed + 50, &streams, bf16::from_f32);
            }
        });
    }
}
