//! Tensors that several threads use at once.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use ascend_ops::{DType, Device, Result, Tensor};
use ascend_rt::Backend;
use ascend_sim::control::{self, Counters};
use ascend_sim::{Machine, Simulator};
use ascend_sys::Source;
use ascend_sys::aclnn::{Aclnn, aclOpExecutor, aclTensor};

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

/// The simulator, with a thread that spoils a tensor just before Gather is planned.
#[derive(Debug)]
struct SpoilsBeforeGather;

static TO_SPOIL: Mutex<Option<Tensor>> = Mutex::new(None);

unsafe extern "C" fn spoil_and_plan_gather(
    x: *const aclTensor,
    dim: i64,
    index: *const aclTensor,
    out: *mut aclTensor,
    workspace: *mut u64,
    executor: *mut *mut aclOpExecutor,
) -> i32 {
    let spoil = || TO_SPOIL.lock().unwrap().take().unwrap().fill(1 << 30);
    thread::spawn(spoil).join().unwrap().unwrap();
    let plan = Aclnn::new(Arc::new(Simulator::new())).aclnnGatherGetWorkspaceSize();
    // SAFETY: the arguments are the caller's.
    unsafe { plan.unwrap()(x, dim, index, out, workspace, executor) }
}

// SAFETY: each function has the signature of its name.
unsafe impl Source for SpoilsBeforeGather {
    fn symbol(&self, name: &str) -> ascend_sys::Result<NonNull<c_void>> {
        match name {
            "aclnnGatherGetWorkspaceSize" => {
                Ok(NonNull::new(spoil_and_plan_gather as *mut c_void).unwrap())
            }
            _ => Simulator::new().symbol(name),
        }
    }
}

#[test]
fn a_sort_does_not_follow_indices_that_another_thread_writes() {
    let sort = || -> Result<()> {
        Backend::install(Arc::new(SpoilsBeforeGather))?;
        let stream = Device::new(0)?.stream()?;
        let x = Tensor::from_slice(&stream, &[3f32, 1., 2.], [3])?;
        let (values, indices) = (ones(&stream, [3]), Tensor::zeros(&stream, DType::I64, [3])?);
        *TO_SPOIL.lock().unwrap() = Some(indices.clone());
        x.sort_into(0, false, &values, &indices)?;
        assert!(TO_SPOIL.lock().unwrap().is_none());
        assert_eq!(values.to_vec::<f32>()?, [1., 2., 3.]);
        assert_eq!(indices.to_vec::<i64>()?, [1, 2, 0]);
        Ok(())
    };
    Machine::new().soc("Ascend910A").run(|| sort().unwrap());
}
