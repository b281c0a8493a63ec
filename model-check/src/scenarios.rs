//! What threads do at once. A race, a deadlock or a call on a destroyed stream fails by itself.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use crate::cann::Memory;
use crate::timeline::Mark;
use crate::tracker::Access::{self, Read, Write};
use crate::tracker::{Claim, Tracker, on_host, on_stream};
use crate::{Device, Result, Stream};

/// A thread is interrupted at most this often in one run, unless `LOOM_MAX_PREEMPTIONS` is set.
const PREEMPTIONS: usize = 2;

#[derive(Default)]
struct Buffer {
    tracker: Tracker,
    memory: Memory,
}

// SAFETY: it is always the buffer's.
unsafe impl Claim for (&Buffer, Access) {
    fn tracker(&self) -> &Tracker {
        &self.0.tracker
    }

    fn access(&self) -> Access {
        self.1
    }
}

fn launch(stream: &Stream, claims: &[(&Buffer, Access)]) -> Result<()> {
    on_stream(stream, claims, || {
        for (buffer, access) in claims {
            buffer.memory.touch(Some(stream), *access);
        }
        Ok(())
    })
}

fn host(buffer: &Buffer, access: Access) -> Result<()> {
    on_host(&[(buffer, access)], || {
        buffer.memory.touch(None, access);
        Ok(())
    })
}

/// Streams `a` and `b` of one device, one of another, and two buffers that `a` is about to write.
struct World {
    a: Stream,
    b: Stream,
    far: Stream,
    x: Buffer,
    y: Buffer,
}

impl World {
    /// The place after a stream's work so far.
    fn mark(stream: &Stream) -> Mark {
        Mark {
            timeline: Arc::clone(stream.timeline()),
            count: stream.timeline().queued(),
        }
    }

    fn fault(&self) {
        self.a.cann().queue_fault(self.a.raw());
        launch(&self.a, &[(&self.x, Write)]).unwrap();
    }
}

/// Runs `prepare`, and then `threads` at once. At the end the host must be able to reuse the buffers,
/// as a pool does, after the uses that their trackers call pending.
fn check(prepare: fn(&World), threads: &[fn(&World)]) {
    let threads = threads.to_vec();
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(PREEMPTIONS);
    model.check(move || {
        let ([a, b], [far, _]) = (Device::default().streams(), Device::default().streams());
        let (x, y) = Default::default();
        let world = Rc::new(World { a, b, far, x, y });
        launch(&world.a, &[(&world.x, Write), (&world.y, Write)]).unwrap();
        prepare(&world);
        let spawn = |&thread: &fn(&World)| {
            let world = Rc::clone(&world);
            loom::thread::spawn(move || thread(&world))
        };
        let others: Vec<_> = threads[1..].iter().map(spawn).collect();
        threads[0](&world);
        others.into_iter().for_each(|other| other.join().unwrap());

        let World { a, far, x, y, .. } = Rc::into_inner(world).unwrap();
        for mut buffer in [x, y] {
            if buffer.tracker.pending().try_for_each(Mark::wait).is_ok() {
                buffer.memory.touch(None, Write);
            }
        }
        // A device and its open streams keep each other alive.
        for stream in [a, far] {
            stream.device().0.timelines.lock().clear();
        }
    });
}

#[test]
fn two_streams_use_two_buffers_in_opposite_orders_and_one_twice() {
    check(
        |_| {},
        &[
            |w| launch(&w.a, &[(&w.x, Write), (&w.y, Read)]).unwrap(),
            |w| launch(&w.b, &[(&w.y, Write), (&w.x, Read), (&w.y, Read)]).unwrap(),
        ],
    );
}

#[test]
fn two_threads_queue_on_one_stream_after_another() {
    check(
        |_| {},
        &[
            |w| launch(&w.b, &[(&w.x, Write)]).unwrap(),
            |w| launch(&w.b, &[(&w.y, Write)]).unwrap(),
        ],
    );
}

#[test]
fn the_host_reads_while_a_stream_reads_and_then_writes() {
    check(
        |_| {},
        &[
            |w| host(&w.x, Read).unwrap(),
            |w| {
                launch(&w.a, &[(&w.x, Read)]).unwrap();
                launch(&w.a, &[(&w.x, Write)]).unwrap();
            },
        ],
    );
}

#[test]
fn the_host_writes_while_the_host_and_then_a_stream_read() {
    check(
        |_| {},
        &[
            |w| host(&w.x, Write).unwrap(),
            |w| {
                host(&w.x, Read).unwrap();
                launch(&w.b, &[(&w.x, Read)]).unwrap();
            },
        ],
    );
}

#[test]
fn the_host_orders_another_device_and_a_stream_that_has_no_event_id() {
    check(
        |w| w.a.cann().lacks_event_ids.set(true),
        &[
            |w| launch(&w.far, &[(&w.x, Read), (&w.y, Write)]).unwrap(),
            |w| launch(&w.b, &[(&w.y, Read), (&w.x, Read), (&w.x, Write)]).unwrap(),
        ],
    );
}

#[test]
fn a_wait_covers_all_the_work_that_it_counted() {
    let queue: fn(&World) = |w| launch(&w.a, &[(&w.x, Write)]).unwrap();
    let waits: [fn(&World); 2] = [
        |w| assert_eq!(w.a.timeline().synchronize(None), Ok(true)),
        |w| {
            World::mark(&w.a).poll(true).unwrap();
            World::mark(&w.a).wait().unwrap();
        },
    ];
    for wait in waits {
        check(|_| {}, &[queue, wait]);
    }
}

#[test]
fn whoever_sees_that_work_has_passed_sees_its_results() {
    check(
        |_| {},
        &[
            |w| World::mark(&w.a).wait().unwrap(),
            |w| {
                if World::mark(&w.a).has_passed() {
                    w.x.memory.touch(None, Write);
                }
            },
        ],
    );
}

#[test]
fn no_thread_misses_a_fault_that_another_collects() {
    let collect: fn(&World) = |w| assert!(w.a.timeline().synchronize(None).is_err());
    let others: [fn(&World); 4] = [
        |w| assert!(World::mark(&w.a).verify().is_err()),
        |w| assert!(host(&w.x, Read).is_err()),
        |w| assert_ne!(w.a.timeline().synchronize(Some(Duration::ZERO)), Ok(true)),
        |w| {
            launch(&w.b, &[(&w.x, Read), (&w.y, Write)]).unwrap();
            assert!(host(&w.y, Read).is_err());
        },
    ];
    for other in others {
        check(World::fault, &[collect, other]);
    }
}

#[test]
fn a_stream_is_dropped_while_others_need_its_work() {
    let close: fn(&World) = |w| w.a.timeline().close();
    let others: [fn(&World); 3] = [
        |w| launch(&w.b, &[(&w.x, Write)]).unwrap(),
        |w| host(&w.x, Write).unwrap(),
        |w| _ = World::mark(&w.a).poll(true).unwrap(),
    ];
    for other in others {
        check(|_| {}, &[close, other]);
    }
}
