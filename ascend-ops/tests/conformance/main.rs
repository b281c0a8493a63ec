//! What must hold on any back end and chip.

mod chips;
mod errors;
mod graphs;
mod kthvalue;
mod memory;
mod operators;
mod paged;
mod prepared;
mod random;
mod recording;
mod updates;
mod views;

use ascend_ops::rt::OverflowMode;
use ascend_ops::{DType, Device, Element, Stream, Tensor};

fn stream() -> Stream {
    ascend_rt::allow_simulator_for_tests();
    Device::new(0).unwrap().stream().unwrap()
}

fn tensor<T: Element>(stream: &Stream, data: &[T], shape: impl AsRef<[usize]>) -> Tensor {
    Tensor::from_slice(stream, data, shape).unwrap()
}

/// 0, 1, 2 and so on, as f32.
fn counting(stream: &Stream, shape: impl AsRef<[usize]>) -> Tensor {
    let count = shape.as_ref().iter().product::<usize>();
    tensor(
        stream,
        &(0..count).map(|at| at as f32).collect::<Vec<_>>(),
        shape,
    )
}

/// Whether the chip has the kernels that sort. If not, the test is noted as skipped.
fn can_rank(stream: &Stream) -> bool {
    let can = ascend_ops::supports(stream.device(), "sort", DType::F32).unwrap();
    if !can {
        ascend_sim::skip("the chip cannot sort");
    }
    can
}

/// Whether results may be infinite or NaN. If not, a part of the test is noted as skipped.
fn keeps_nan(stream: &Stream) -> bool {
    let keeps = stream.device().overflow_mode().unwrap() == OverflowMode::InfNan;
    if !keeps {
        ascend_sim::skip_part("the chip saturates");
    }
    keeps
}

/// The same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
