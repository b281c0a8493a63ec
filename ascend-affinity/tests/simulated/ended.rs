//! Threads that another thread attaches, and that end.

use std::sync::mpsc::channel;
use std::thread;

use ascend_affinity::{AffinityManager, UserId};
use ascend_sim::Machine;

#[test]
fn a_thread_named_by_its_join_handle_leaves_no_entry_though_it_never_calls() {
    Machine::new().run(|| {
        let manager = AffinityManager::new().unwrap();
        for round in 0..300 {
            let (_, wait) = channel::<()>();
            let (release, held) = channel::<()>();
            let workers = [wait, held].map(|signal| thread::spawn(move || signal.recv()));
            // The first may end at any moment. The second is alive.
            manager.attach_thread(&workers[0], UserId(0)).unwrap();
            manager.attach_thread(&workers[1], UserId(1)).unwrap();
            let asked = (round % 10 == 0).then(|| manager.thread_counts()[1]);
            assert!(asked.is_none_or(|count| count == 1), "{asked:?}");
            drop(release);
            for worker in workers {
                worker.join().unwrap().unwrap_err();
            }
        }
        assert_eq!(manager.thread_counts(), [0, 0]);
    });
}

#[test]
fn a_thread_that_called_and_then_ended_gets_no_new_entry() {
    Machine::new().run(|| {
        let manager = AffinityManager::new().unwrap();
        let look = || manager.current().map(|_| thread::current()).unwrap();
        let ended = thread::scope(|scope| scope.spawn(look).join().unwrap());
        manager.attach_thread(&ended, UserId(1)).unwrap();
        manager.device_of(ended.id()).unwrap();
        assert_eq!(manager.thread_counts(), [0, 0]);
    });
}

#[test]
fn a_scoped_thread_that_has_finished_gets_no_entry() {
    Machine::new().run(|| {
        let manager = AffinityManager::new().unwrap();
        thread::scope(|scope| {
            let worker = scope.spawn(|| ());
            while !worker.is_finished() {
                thread::yield_now();
            }
            manager.attach_thread(&worker, UserId(1)).unwrap();
        });
        assert_eq!(manager.thread_counts(), [0, 0]);
    });
}
