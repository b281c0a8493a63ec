//! Threads and their devices.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Barrier};
use std::thread;

use super::*;

#[test]
fn threads_are_assigned_in_turn_and_keep_their_device() {
    let manager = manager();
    for turn in 0..2 * manager.device_count() {
        let expected = UserId((turn % manager.device_count()) as u32);
        let seen = on_new_thread(|| {
            [
                manager.current().unwrap(),
                cann_device(),
                manager.current().unwrap(),
            ]
        });
        assert_eq!(seen, [expected; 3]);
    }
}

#[test]
fn a_thread_never_seen_is_assigned_the_device_that_it_then_finds() {
    let (manager, asked) = (manager(), Barrier::new(2));
    manager.current().unwrap();
    thread::scope(|scope| {
        let worker = scope.spawn(|| {
            asked.wait();
            manager.current().unwrap()
        });
        let answers = [
            manager.device_of(&worker),
            manager.device_of(worker.thread()),
            manager.device_of(worker.thread().id()),
        ];
        asked.wait();
        let found = worker.join().unwrap();
        assert_eq!(found, UserId(1 % manager.device_count() as u32));
        assert_eq!(answers.map(Result::unwrap), [found; 3]);
    });
    assert_eq!(entries(&manager), 1);
}

#[test]
fn a_running_thread_follows_from_its_next_lookup() {
    let (manager, step) = (manager(), Barrier::new(2));
    thread::scope(|scope| {
        let worker = scope.spawn(|| {
            let before = manager.current().unwrap();
            step.wait();
            step.wait();
            [before, manager.current().unwrap(), cann_device()]
        });
        step.wait();
        manager.attach_thread(&worker, last(&manager)).unwrap();
        step.wait();
        assert_eq!(
            worker.join().unwrap(),
            [UserId(0), last(&manager), last(&manager)]
        );
    });
}

#[test]
fn a_bad_device_is_an_error_and_changes_nothing() {
    let manager = manager();
    let (bad, other) = (
        UserId(manager.device_count() as u32),
        on_new_thread(thread::current),
    );
    manager.attach(last(&manager)).unwrap();
    for outcome in [
        manager.attach(bad),
        manager.attach(UserId(u32::MAX)),
        manager.attach_thread(other, bad),
        manager.scoped(bad).map(drop),
        manager.spawn(bad, |_| ()).map(drop),
        manager.placement(bad).map(drop),
        AffinityManager::builder().devices([bad]).build().map(drop),
    ] {
        assert!(
            matches!(outcome, Err(Error::BadDevice { .. })),
            "{outcome:?}"
        );
    }
    assert!(matches!(
        AffinityManager::builder().devices([]).build(),
        Err(Error::EmptyDeviceList)
    ));
    assert_eq!(
        (manager.current().unwrap(), entries(&manager)),
        (last(&manager), 1)
    );
}

#[test]
fn ten_thousand_short_lived_threads_leave_no_entry() {
    let manager = manager();
    for _ in 0..500 {
        let look = |manager: AffinityManager| {
            thread::spawn(move || (manager.current().unwrap(), entries(&manager)))
        };
        let batch: Vec<_> = (0..20).map(|_| look(manager.clone())).collect();
        batch
            .into_iter()
            .for_each(|thread| assert!(thread.join().unwrap().1 > 0));
    }
    assert_eq!(entries(&manager), 0);
}

#[test]
fn a_thread_that_only_asked_about_others_leaves_no_entry() {
    let (manager, main) = (manager(), thread::current());
    on_new_thread(|| {
        let this = thread::current();
        on_new_thread(|| manager.attach_thread(this, UserId(0)).unwrap());
        manager.device_of(&main).unwrap();
    });
    manager.detach(&main).unwrap();
    assert_eq!(entries(&manager), 0);
}

#[test]
fn lookups_that_race_with_moves_end_on_the_last_device() {
    let (manager, done) = (manager(), AtomicBool::new(false));
    thread::scope(|scope| {
        let worker = scope.spawn(|| {
            while !done.load(Ordering::Acquire) {
                assert_eq!(manager.current().unwrap(), cann_device());
            }
            manager.current().unwrap()
        });
        for device in (0..20_000).flat_map(|_| manager.device_ids()) {
            manager.detach(&worker);
            manager.attach_thread(&worker, device).unwrap();
        }
        done.store(true, Ordering::Release);
        assert_eq!(worker.join().unwrap(), last(&manager));
    });
    assert_eq!(entries(&manager), 0);
}

#[test]
fn detach_removes_a_thread_that_never_called() {
    let manager = manager();
    let stranger = on_new_thread(thread::current);
    manager.attach_thread(&stranger, last(&manager)).unwrap();
    assert_eq!(entries(&manager), 1);
    assert_eq!(
        [manager.detach(&stranger), manager.detach(&stranger)],
        [Some(last(&manager)), None]
    );
    assert_eq!(entries(&manager), 0);
}

#[test]
fn a_detached_thread_is_assigned_afresh_and_still_leaves_no_entry() {
    let manager = manager();
    on_new_thread(|| {
        manager.attach(last(&manager)).unwrap();
        manager.detach(thread::current());
        assert_eq!(
            (manager.current().unwrap(), cann_device(), entries(&manager)),
            (UserId(0), UserId(0), 1)
        );
    });
    assert_eq!(entries(&manager), 0);
}

#[test]
fn a_guard_restores_the_device_or_the_lack_of_one_even_in_a_panic() {
    let manager = manager();
    let outer = manager.scoped(UserId(0)).unwrap();
    let panicked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let _inner = manager.scoped(last(&manager)).unwrap();
        std::panic::resume_unwind(Box::new([cann_device(), manager.current().unwrap()]))
    }));
    assert_eq!(
        panicked.unwrap_err().downcast_ref(),
        Some(&[last(&manager); 2])
    );
    assert_eq!([cann_device(), manager.current().unwrap()], [UserId(0); 2]);
    drop(outer);
    assert_eq!(entries(&manager), 0);
}

#[test]
fn two_managers_keep_separate_books() {
    let (first, second) = (manager(), manager());
    second.attach(last(&second)).unwrap();
    for _ in 0..2 {
        assert_eq!([first.current().unwrap(), cann_device()], [UserId(0); 2]);
        assert_eq!(
            [second.current().unwrap(), cann_device()],
            [last(&second); 2]
        );
    }
}

#[test]
fn a_destructor_that_outlives_the_entry_gets_an_error_and_adds_none() {
    struct Late(AffinityManager, Sender<Result<()>>);
    impl Drop for Late {
        fn drop(&mut self) {
            self.1
                .send(self.0.attach_thread(thread::current(), UserId(0)))
                .unwrap();
        }
    }
    thread_local!(static LATE: std::cell::Cell<Option<Late>> = const { std::cell::Cell::new(None) });

    let (manager, (send, receive)) = (manager(), channel());
    on_new_thread(|| {
        // Destructors run in the reverse order of first use.
        LATE.set(Some(Late(manager.clone(), send)));
        manager.current().unwrap();
    });
    assert!(matches!(receive.recv().unwrap(), Err(Error::ThreadExiting)));
    assert_eq!(entries(&manager), 0);
}

#[test]
fn a_spawned_thread_is_attached_and_bound_before_it_works() {
    let manager = manager();
    for device in manager.device_ids() {
        let asked = Arc::new(Barrier::new(2));
        let work = {
            let asked = asked.clone();
            move |_| {
                asked.wait();
                (cann_device(), kernel_cpus())
            }
        };
        let worker = manager.spawn(device, work).unwrap();
        let answer = manager.device_of(&worker).unwrap();
        asked.wait();
        assert_eq!(
            worker.join().unwrap(),
            (device, manager.placement(device).unwrap().cpus.clone())
        );
        assert_eq!(answer, device);
    }
    assert_eq!(entries(&manager), 0);
}

#[test]
fn the_hook_binds_each_of_rayon_s_threads_by_its_index() {
    let manager = manager();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2 * manager.device_count());
    let pool = pool
        .start_handler(manager.indexed_start_hook())
        .build()
        .unwrap();
    let expected = manager.device_ids().chain(manager.device_ids());
    let expected: Vec<_> = expected
        .map(|id| (id, manager.placement(id).unwrap().cpus.clone()))
        .collect();
    assert_eq!(pool.broadcast(|_| (cann_device(), kernel_cpus())), expected);
}

#[test]
fn the_hook_binds_tokio_s_threads() {
    let manager = manager();
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime
        .worker_threads(2)
        .on_thread_start(manager.start_hook())
        .build()
        .unwrap();
    let (device, cpus) = runtime
        .block_on(runtime.spawn(async { (cann_device(), kernel_cpus()) }))
        .unwrap();
    assert_eq!(cpus, manager.placement(device).unwrap().cpus);
    drop(runtime);
    assert_eq!(entries(&manager), 0);
}
