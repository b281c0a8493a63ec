//! Tensors that several threads use at once.

use std::thread;
use std::time::Duration;

use ascend_sim::Machine;
use ascend_sim::control::{self, Counters};

use crate::{on, ones};

#[test]
fn an_operator_queues_at_once_while_another_thread_waits_to_read_its_input() {
    on(Machine::new(), |stream| {
        let hold = control::hold(stream.as_raw());
        let x = ones(stream, [2]);
        let y = thread::scope(|scope| {
            scope.spawn(|| assert_eq!(x.to_vec::<f32>().unwrap(), [1.; 2]));
            while Counters::now().calls("aclrtSynchronizeStream") == 0 {
                thread::sleep(Duration::from_millis(1));
            }
            let y = x.add(1);
            drop(hold);
            y
        })?;
        assert_eq!(y.to_vec::<f32>()?, [2.; 2]);
        Ok(())
    });
}
