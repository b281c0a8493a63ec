//! What a launch adds to the raw C sequence, and how fast the simulator multiplies by one row.
//!
//! Instructions are callgrind's count for one launch into an existing output, on a table of
//! functions that do nothing, less that of the bare C calls. `matmul` and `kthvalue` ask for a
//! workspace. The products use 64 matrices of 1536
//! by 576, and take the best of seven rounds.

#[path = "../tests/simulated/no_ops.rs"]
mod no_ops;

use std::hint::black_box;
use std::process::Command;
use std::ptr::{null, null_mut};
use std::time::Instant;

use ascend_ops::{DType, Device, Stream, Tensor};
use ascend_sys::aclnn::{aclOpExecutor, aclTensor, signature};

/// Tells a child under callgrind what to run.
const CASE: &str = "ASCEND_OPS_BENCH_CASE";
const ROUNDS: usize = 1000;
const OPERATORS: [&str; 7] = [
    "abs",
    "add",
    "add in place",
    "matmul",
    "kthvalue",
    "addmm",
    "layer_norm",
];

#[inline(never)]
fn counted_rounds(launch: &dyn Fn()) {
    (0..ROUNDS).for_each(|_| launch());
}

fn count(launch: impl Fn()) {
    launch();
    counted_rounds(black_box(&launch));
}

/// The least that a C program does, with its functions and its workspace at hand.
fn count_raw<const N: usize>(
    stream: &Stream,
    phase_1: impl Fn([*mut aclTensor; N], &mut u64, &mut *mut aclOpExecutor) -> i32,
) {
    let table = stream.device().backend().aclnn();
    let (create, destroy) = (
        table.aclCreateTensor().unwrap(),
        table.aclDestroyTensor().unwrap(),
    );
    let (phase_2, stream): (signature::aclnnAbs, _) = (table.aclnnAbs().unwrap(), stream.as_raw());
    // SAFETY: these functions do nothing.
    count(|| unsafe {
        let tensors = [(); N].map(|()| create(null(), 2, 0, null(), 0, 2, null(), 1, null_mut()));
        let (mut size, mut executor) = (0, null_mut());
        assert!(
            phase_1(tensors, &mut size, &mut executor) == 0
                && phase_2(null_mut(), size, executor, stream) == 0
        );
        for tensor in tensors {
            destroy(tensor);
        }
    });
}

fn run_case(case: &str) {
    let stream = no_ops::stream();
    let zeros = |dtype, shape: &[usize]| Tensor::zeros(&stream, dtype, shape).unwrap();
    let [x, y, out] = [(); 3].map(|()| zeros(DType::F32, &[8, 8]));
    let [values, weight, indices] =
        [DType::F32, DType::F32, DType::I64].map(|dtype| zeros(dtype, &[8]));
    let table = stream.device().backend().aclnn();
    let (abs, add) = (
        table.aclnnAbsGetWorkspaceSize().unwrap(),
        table.aclnnAddGetWorkspaceSize().unwrap(),
    );
    let (matmul, kthvalue) = (
        table.aclnnMatmulGetWorkspaceSize().unwrap(),
        table.aclnnKthvalueGetWorkspaceSize().unwrap(),
    );
    let (addmm, layer_norm) = (
        table.aclnnAddmmGetWorkspaceSize().unwrap(),
        table.aclnnLayerNormGetWorkspaceSize().unwrap(),
    );
    let (ints, destroy_ints) = (
        table.aclCreateIntArray().unwrap(),
        table.aclDestroyIntArray().unwrap(),
    );
    let (scalar, destroy_scalar) = (
        table.aclCreateScalar().unwrap(),
        table.aclDestroyScalar().unwrap(),
    );
    // SAFETY: these functions do nothing but write the size.
    unsafe {
        match case {
            "abs" => count(|| x.abs_into(&out).unwrap()),
            "add" => count(|| x.add_into(&y, &out).unwrap()),
            "matmul" => count(|| x.matmul_into(&y, &out).unwrap()),
            "kthvalue" => count(|| x.kthvalue_into(4, -1, false, &values, &indices).unwrap()),
            "add in place" => count(|| x.add_into(&y, &x).unwrap()),
            "addmm" => count(|| weight.addmm_into(&x, &y, &out).unwrap()),
            "layer_norm" => count(|| {
                x.layer_norm_into(&[8], Some(&weight), Some(&values), 1e-5, &out)
                    .unwrap()
            }),
            "raw addmm" => count_raw(&stream, |[bias, x, y, out], size, executor| {
                let (beta, alpha) = (scalar(null_mut(), 0), scalar(null_mut(), 0));
                addmm(bias, x, y, beta, alpha, out, 0, size, executor)
                    | destroy_scalar(beta)
                    | destroy_scalar(alpha)
            }),
            "raw layer_norm" => count_raw(&stream, |[x, weight, bias, out], size, executor| {
                let (shape, none) = (ints(null(), 1), null_mut());
                layer_norm(
                    x, shape, weight, bias, 1e-5, out, none, none, size, executor,
                ) | destroy_ints(shape)
            }),
            "raw abs" => count_raw(&stream, |[x, out], size, executor| {
                abs(x, out, size, executor)
            }),
            "raw add" | "raw add in place" => count_raw(&stream, |[x, y, out], size, executor| {
                let alpha = scalar(null_mut(), 0);
                add(x, y, alpha, out, size, executor) | destroy_scalar(alpha)
            }),
            "raw matmul" => count_raw(&stream, |[x, y, out], size, executor| {
                matmul(x, y, out, 0, size, executor)
            }),
            _ => count_raw(&stream, |[x, values, indices], size, executor| {
                kthvalue(x, 4, 1, false, values, indices, size, executor)
            }),
        }
    }
}

fn instructions(case: &str) -> usize {
    let (report, mut valgrind) = (
        tempfile::NamedTempFile::new().unwrap(),
        Command::new("valgrind"),
    );
    valgrind.args([
        "--quiet",
        "--tool=callgrind",
        "--toggle-collect=*counted_rounds*",
    ]);
    valgrind.arg(format!("--callgrind-out-file={}", report.path().display()));
    valgrind
        .arg(std::env::current_exe().unwrap())
        .env(CASE, case);
    assert!(valgrind.status().expect("valgrind is needed").success());
    let report = std::fs::read_to_string(report.path()).unwrap();
    let total: usize = report
        .lines()
        .find_map(|line| line.strip_prefix("totals: "))
        .unwrap()
        .parse()
        .unwrap();
    assert!(total > 0);
    total / ROUNDS
}

fn best_seconds(work: impl Fn()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..7).map(time).fold(f64::INFINITY, f64::min)
}

/// One row times a decoder's weights, against one plain read of as many f32 on all cores.
fn one_row_products() -> ascend_ops::Result<()> {
    const SHAPE: [usize; 3] = [64, 1536, 576];
    ascend_rt::allow_simulator();
    let stream = Device::new(0)?.stream()?;
    let host = vec![1u32; SHAPE.iter().product()];
    let parts = host
        .len()
        .div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    let read = best_seconds(|| {
        std::thread::scope(|scope| {
            for part in host.chunks(parts) {
                scope.spawn(|| black_box(part.iter().fold(0, |all, word| all ^ word)));
            }
        });
    });
    for dtype in [DType::F32, DType::F16, DType::BF16] {
        let (weights, row) = (
            Tensor::full(&stream, dtype, SHAPE, 0.5)?,
            Tensor::full(&stream, dtype, [1, SHAPE[2]], 0.5)?,
        );
        let seconds = best_seconds(|| {
            (0..SHAPE[0]).for_each(|layer| {
                drop(
                    row.linear(&weights.select(0, layer).unwrap(), None)
                        .unwrap(),
                )
            });
            stream.synchronize().unwrap();
        });
        println!(
            "figure: one row times {dtype} weights on {}, against one read of them as f32 | {:.2}x the time, {:.1} G weights/s | none",
            stream.device().backend(),
            seconds / read,
            host.len() as f64 / seconds / 1e9
        );
    }
    Ok(())
}

fn main() -> ascend_ops::Result<()> {
    if let Ok(case) = std::env::var(CASE) {
        run_case(&case);
        return Ok(());
    }
    one_row_products()?;
    for operator in OPERATORS {
        let added = instructions(operator) - instructions(&format!("raw {operator}"));
        println!(
            "figure: instructions that {operator} adds to the raw C sequence | {added} | at most 1500"
        );
    }
    Ok(())
}
