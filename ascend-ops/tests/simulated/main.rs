//! What can be seen only by steering the simulator. Each test also fails on a finding or a leak.

mod graphs;
mod heap;
mod indices;
mod limits;
mod no_ops;
mod routes;
mod scratch;
mod synced;
mod threads;

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

use ascend_ops::raw::{Operator, Out};
use ascend_ops::{
    DType, Device, DeviceBuffer, Precision, Prepared, Result, Scalar, Stream, Tensor,
    set_launch_blocking,
};
use ascend_sim::control::{self, Counters};
use ascend_sim::{FindingKind, Machine, Simulator};
use ascend_sys::{Cann, Source};

fn on(machine: Machine, test: impl FnOnce(&Stream) -> Result<()>) {
    machine.run(|| test(&Device::new(0).unwrap().stream().unwrap()).unwrap());
}

fn ones(stream: &Stream, shape: impl AsRef<[usize]>) -> Tensor {
    Tensor::full(stream, DType::F32, shape, 1).unwrap()
}

fn descriptors() -> Vec<String> {
    let kinds = [
        "tensor",
        "scalar",
        "int array",
        "float array",
        "bool array",
        "executor",
    ];
    control::alive()
        .into_iter()
        .filter(|alive| kinds.iter().any(|kind| alive.starts_with(kind)))
        .collect()
}

/// One step of a small decoder, which attends to the first `len` rows of `cache`.
fn decode(weight: &Tensor, cache: &Tensor, token: i64, len: usize) -> Result<Tensor> {
    let x = weight.embedding(&Tensor::from_slice(weight.stream(), &[token], [1])?)?;
    let x = x
        .rms_norm(&weight.select(0, 0)?, 1e-5)?
        .linear(weight, None)?
        .silu()?;
    cache.narrow(0, len - 1, 1)?.copy_from(&x)?;
    let keys = cache.narrow(0, 0, len)?;
    x.matmul(&keys.t()?)?
        .mul(0.25)?
        .softmax(-1)?
        .matmul(&keys)?
        .argmax(-1, false)
}

#[test]
fn steady_decoding_makes_no_driver_allocation_and_waits_once_a_token() {
    on(Machine::new(), |stream| {
        let (weight, cache) = (ones(stream, [16, 16]), ones(stream, [64, 16]));
        let mut token = decode(&weight, &cache, 0, 1)?.item()?;
        let counters = Counters::during(|| {
            for len in 2..=64 {
                token = decode(&weight, &cache, token, len).unwrap().item().unwrap();
            }
        });
        assert_eq!(
            (
                counters.calls_matching("Malloc"),
                counters.calls_matching("Synchronize")
            ),
            (0, 63)
        );
        Ok(())
    });
}

#[test]
fn launches_do_not_wait_and_on_one_stream_use_no_event() {
    on(Machine::new(), |stream| {
        let (x, hold) = (ones(stream, [4, 4]), control::hold(stream.as_raw()));
        let mut sum = None;
        let counters = Counters::during(|| {
            sum = Some(x.matmul(&x).and_then(|x| x.sort(0, true)?.0.sum(.., false)))
        });
        assert_eq!(
            (
                counters.calls_matching("Event"),
                counters.calls_matching("Synchronize")
            ),
            (0, 0)
        );
        drop((x, hold));
        assert_eq!(sum.unwrap()?.item::<f32>()?, 64.);
        Ok(())
    });
}

#[test]
fn a_failure_at_any_call_leaves_no_descriptor_behind() {
    on(Machine::new(), |stream| {
        let (x, other) = (
            ones(stream, [2, 2]),
            ones(&stream.device().stream()?, [2, 2]),
        );
        let spare = ones(stream, [2, 2]);
        let work = || {
            other.fill(1)?;
            let joined = Tensor::cat(&[&x, &other, &x], 0)?;
            let (mut prepared, sum) =
                Prepared::record(|| joined.matmul(&x)?.add(1)?.sum([0, 1], false))?;
            prepared.rebind(&[(&x, &spare)])?;
            prepared.run().map(|()| sum)
        };
        let mut failed = Vec::new();
        work()?;
        for nth in 1.. {
            // With no work left over, every round makes the same calls, so that none is skipped.
            drop(stream.device().synchronize());
            control::fail_any_call(nth, 361001);
            let result = work();
            let fired = control::stop_failing();
            if fired.is_empty() {
                // A failure that was injected into a destructor is reported here.
                drop(stream.synchronize());
                assert_eq!(result?.item::<f32>()?, 36.);
                break;
            }
            drop(result);
            assert_eq!(descriptors(), [""; 0], "after a failure of {fired:?}");
            failed.extend(fired);
        }
        for call in [
            "aclCreateTensorList",
            "aclnnCatGetWorkspaceSize",
            "aclnnCat",
            "aclrtStreamWaitEvent",
            "aclSetInputTensorAddr",
        ] {
            assert!(failed.contains(&call), "{call} never failed");
        }
        Ok(())
    });
}

#[test]
fn every_kind_of_array_is_destroyed_when_phase_1_is_never_reached() {
    static ABS: Operator = Operator::new("aclnnAbs");
    on(Machine::new(), |stream| {
        let (x, scalars) = (ones(stream, [1]), [Scalar::from(1), Scalar::from(0.5)]);
        control::fail_call("aclCreateTensor", 1, 1);
        let counters = Counters::during(|| {
            // SAFETY: the last descriptor cannot be made, so the operator is not called.
            unsafe {
                ABS.launch(
                    stream,
                    (&scalars[..], &[1f32][..], &[true][..], c"text", &x),
                )
            }
            .unwrap_err();
        });
        assert_eq!(
            (counters.calls_matching("aclCreate"), descriptors()),
            (6, vec![])
        );
        Ok(())
    });
}

#[test]
fn threads_on_their_own_streams_have_their_own_workspaces() {
    on(Machine::new().eager(), |stream| {
        let x = ones(stream, [8, 8]);
        let work = || -> Result<f32> {
            let x = x.to_stream(&stream.device().stream()?)?;
            (0..50)
                .try_fold(x.clone(), |y, _| y.matmul(&x)?.div(8))?
                .median()?
                .item()
        };
        std::thread::scope(|scope| {
            [(); 3]
                .map(|()| scope.spawn(|| assert_eq!(work().unwrap(), 1.)))
                .len()
        });
        Ok(())
    });
}

#[test]
fn threads_that_name_the_same_tensors_twice_and_in_any_order_lose_no_update() {
    on(Machine::new().eager(), |stream| {
        let [a, b] = [(); 2].map(|()| ones(stream, [4]));
        let work = |own: &Tensor, other: &Tensor| -> Result<()> {
            let stream = stream.device().stream()?;
            let (own, other) = (own.to_stream(&stream)?, other.to_stream(&stream)?);
            let never = Tensor::zeros(&stream, DType::Bool, [4])?;
            (0..300).try_for_each(|_| {
                own.add_into(1, &own)?;
                other.where_cond_into(&never, &own, &own)
            })
        };
        std::thread::scope(|scope| {
            for (own, other) in [(&a, &b), (&b, &a), (&a, &b), (&b, &a)] {
                scope.spawn(|| work(own, other).unwrap());
            }
        });
        assert_eq!([a.to_vec::<f32>()?, b.to_vec()?], [[601.; 4]; 2]);
        Ok(())
    });
}

#[test]
fn a_prepared_step_is_planned_again_only_where_cann_refuses_to_repeat_it() {
    on(Machine::new(), |stream| {
        let (x, next, copy) = (
            ones(stream, [4]),
            ones(stream, [4]).mul(-3)?,
            ones(stream, [4]),
        );
        let (mut prepared, ()) = Prepared::record(|| copy.copy_from(&x.abs()?))?;
        assert_eq!((prepared.len(), prepared.replanned()), (2, 1));
        prepared.rebind(&[(&x, &next)])?;
        let counters = Counters::during(|| (0..5).for_each(|_| prepared.run().unwrap()));
        let calls = [
            "aclnnAbsGetWorkspaceSize",
            "aclnnAbs",
            "aclnnInplaceCopyGetWorkspaceSize",
        ]
        .map(|name| counters.calls(name));
        assert_eq!(calls, [0, 5, 5]);
        assert_eq!(copy.to_vec::<f32>()?, [3.; 4]);
        Ok(())
    });
}

#[test]
fn blocking_launches_pin_a_fault_on_its_operator() {
    static EMBEDDING: Operator = Operator::new("aclnnEmbedding");
    for (variable, call) in [("", false), ("1", false), ("0", true)] {
        on(
            Machine::new().env("ASCEND_LAUNCH_BLOCKING", variable),
            |stream| {
                if call {
                    set_launch_blocking(true);
                }
                let (table, out, index) = (
                    ones(stream, [1, 1]),
                    ones(stream, [1, 1]),
                    Tensor::from_slice(stream, &[1i64], [1])?,
                );
                // SAFETY: the index is out of range, but the simulator reports that and reads nothing.
                let launched = unsafe { EMBEDDING.launch(stream, (&table, &index, Out(&out))) };
                let blamed = launched.err().and_then(|error| error.operator());
                assert_eq!(
                    blamed,
                    (call || variable == "1").then_some("aclnnEmbedding")
                );
                assert!(stream.synchronize().is_err());
                assert_eq!(control::take_findings()[0].kind, FindingKind::Index);
                Ok(())
            },
        );
    }
}

#[test]
fn a_blocking_launch_is_not_blamed_for_an_earlier_drop() {
    on(
        Machine::new().env("ASCEND_LAUNCH_BLOCKING", "1"),
        |stream| {
            control::fail_call("aclrtDestroyStream", 1, 507899);
            drop(stream.device().stream()?);
            assert_eq!(ones(stream, [1]).neg()?.to_vec::<f32>()?, [-1.]);
            assert_eq!(stream.synchronize().unwrap_err().code(), Some(507899));
            Ok(())
        },
    );
}

#[test]
fn an_error_gives_the_code_of_a_device_fault() {
    on(Machine::new(), |stream| {
        let x = ones(stream, [1]);
        let refused = x.squeeze(5).unwrap_err();
        assert_eq!((refused.code(), refused.is_device_fault()), (None, false));
        control::fail_call("aclrtSynchronizeStream", 1, 507015);
        let fault = x.to_vec::<f32>().unwrap_err();
        assert_eq!(
            (fault.code(), fault.is_device_fault()),
            (Some(507015), true)
        );
        Ok(())
    });
}

#[test]
fn each_precision_rounds_as_its_chip_does() {
    let (fine, large) = (1. + 1. / 4096., 1e5);
    for (soc, precision, expected) in [
        ("Ascend910B3", Precision::Exact, [fine, large]),
        ("Ascend910B3", Precision::AllowLower, [1., 100032.]),
        ("Ascend910_9391", Precision::Hf32, [1., 100032.]),
        ("Ascend910B3", Precision::F16, [1., f32::INFINITY]),
        ("Ascend310P3", Precision::AllowLower, [1., 65504.]),
    ] {
        on(Machine::new().soc(soc), |stream| {
            let x = Tensor::from_slice(stream, &[fine, large], [2, 1])?;
            assert_eq!(
                x.matmul_with(&ones(stream, [1, 1]), precision)?
                    .to_vec::<f32>()?,
                expected
            );
            Ok(())
        });
    }
}

#[test]
fn a_chip_that_writes_whole_blocks_is_told_of_a_buffers_neighbour() {
    on(Machine::new().soc("Ascend310P3"), |stream| {
        let (x, buffer) = (ones(stream, [3]), DeviceBuffer::<f32>::zeroed(stream, 8)?);
        let part = Tensor::from_buffer(stream, &buffer.view(..3)?, [3])?;
        // CANN protects the neighbour with a raw copy, which shows as a plan that cannot be repeated.
        assert_eq!(Prepared::record(|| x.abs_into(&part))?.0.replanned(), 1);
        assert_eq!(Prepared::record(|| x.abs())?.0.replanned(), 0);
        Ok(())
    });
}

#[test]
fn a_missing_operator_library_is_not_taken_for_a_missing_operator() {
    /// A runtime, with the operators of an install that has none.
    #[derive(Debug)]
    struct WithoutKernels(Cann);

    // SAFETY: both sources keep the promise.
    unsafe impl Source for WithoutKernels {
        fn symbol(&self, name: &str) -> ascend_sys::Result<NonNull<c_void>> {
            if name.starts_with("aclnn") {
                self.0.symbol(name)
            } else {
                Simulator::new().symbol(name)
            }
        }
    }

    Machine::new()
        .env_remove("LD_LIBRARY_PATH")
        .env_remove("ASCEND_CUSTOM_OPP_PATH")
        .run(|| {
            ascend_rt::Backend::install(Arc::new(WithoutKernels(Cann::driver_only()))).unwrap();
            let error = Operator::new("aclnnAbs").exists().unwrap_err();
            assert!(error.to_string().contains("kernels package"), "{error}");
        });
}
