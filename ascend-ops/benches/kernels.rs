//! The simulator's kernels, with all checks on, beside PyTorch on the CPU with two threads.
//!
//! Each case works on 2048 by 2048 elements, and `.t()` is a transposed view. Our time runs from the
//! `Tensor` method to the end of the synchronize. Both sides allocate their result from memory that
//! they have used before. They take turns, and each figure is the best of fourteen calls. The two
//! results' sums of magnitudes must agree.

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use ascend_ops::DType::{BF16, F16, F32, F64, I32, I64};
use ascend_ops::{DType, Device, Gelu, Tensor};

const SIDE: usize = 2048;
const ROUNDS: usize = 2;
const CALLS: usize = 7;
/// PyTorch's threads spin for a while after a call.
const PAUSE: Duration = Duration::from_millis(250);

/// The operands, which `kernels_peer.py` makes in the same way.
struct Operands {
    x: Tensor,
    y: Tensor,
    /// The magnitudes of `x`, plus 1.
    positive: Tensor,
    row: Tensor,
    mask: Tensor,
    /// Places along either axis, and the first row of them.
    index: Tensor,
    places: Tensor,
}

impl Operands {
    fn new(random: &Tensor, dtype: DType) -> ascend_ops::Result<Self> {
        let scale = if dtype == I32 { 1000 } else { 1 };
        let part = |part| random.select(0, part)?.mul(scale)?.cast(dtype);
        let (x, y) = (part(0)?, part(1)?);
        let index = random.select(0, 1)?.abs()?.mul(500)?.cast(I64)?;
        Ok(Self {
            positive: x.abs()?.add(1)?,
            row: y.select(0, 0)?,
            mask: x.gt(&y)?,
            places: index.select(0, 0)?,
            index,
            x,
            y,
        })
    }
}

/// A dtype, PyTorch's expression, and ours.
type Case = (
    DType,
    &'static str,
    fn(&Operands) -> ascend_ops::Result<Tensor>,
);

#[rustfmt::skip]
const CASES: &[Case] = &[
    (F32, "x + y", |o| o.x.add(&o.y)),
    (BF16, "x + y", |o| o.x.add(&o.y)),
    (I32, "x + y", |o| o.x.add(&o.y)),
    (F32, "x.t() + y", |o| o.x.t()?.add(&o.y)),
    (F16, "x * row", |o| o.x.mul(&o.row)),
    (I32, "x.pow(5)", |o| o.x.pow(5)),
    (F32, "x > y", |o| o.x.gt(&o.y)),
    (BF16, "torch.where(mask, x, y)", |o| o.x.where_cond(&o.mask, &o.y)),
    (F32, "x.exp()", |o| o.x.exp()),
    (F32, "x.t().tanh()", |o| o.x.t()?.tanh()),
    (F16, "positive.log()", |o| o.positive.log()),
    (F32, "x.sin()", |o| o.x.sin()),
    (F16, "F.gelu(x)", |o| o.x.gelu(Gelu::Exact)),
    (BF16, "F.silu(x)", |o| o.x.silu()),
    (F32, "x.half()", |o| o.x.cast(F16)),
    (I32, "x.float()", |o| o.x.cast(F32)),
    (BF16, "x.t().contiguous()", |o| o.x.t()?.contiguous()),
    (F16, "torch.cat([x, y], 1)", |o| Tensor::cat(&[&o.x, &o.y], 1)),
    (F32, "x.tril()", |o| o.x.tril(0)),
    (F32, "x.sum(1)", |o| o.x.sum(1, false)),
    (F32, "x.t().sum(1)", |o| o.x.t()?.sum(1, false)),
    (I32, "x.sum(0)", |o| o.x.sum(0, false)),
    (BF16, "x.mean(1)", |o| o.x.mean(1, false)),
    (F16, "x.amax(0)", |o| o.x.amax(0, false)),
    (F32, "x.argmax(1)", |o| o.x.argmax(1, false)),
    (F32, "x.cumsum(1)", |o| o.x.cumsum(1)),
    (F32, "x.softmax(1)", |o| o.x.softmax(1)),
    (BF16, "x.t().softmax(1)", |o| o.x.t()?.softmax(1)),
    (F16, "F.layer_norm(x, [2048], row, row)", |o| o.x.layer_norm(&[SIDE], Some(&o.row), Some(&o.row), 1e-5)),
    (BF16, "F.rms_norm(x, [2048], row, 1e-5)", |o| o.x.rms_norm(&o.row, 1e-5)),
    (F32, "x.gather(1, index)", |o| o.x.gather(1, &o.index)),
    (F16, "x.index_select(0, places)", |o| o.x.index_select(0, &o.places)),
    (F32, "x.topk(10, 1).values", |o| Ok(o.x.topk(10, 1, true)?.0)),
    (I32, "x.t().median(1).values", |o| Ok(o.x.t()?.median_dim(1, false)?.0)),
    (F32, "x.sort(1).values", |o| Ok(o.x.sort(1, false)?.0)),
    (F32, "x[:256] @ y.t()", |o| o.x.narrow(0, 0, 256)?.matmul(&o.y.t()?)),
    (F16, "x[:8, None] @ y", |o| o.x.narrow(0, 0, 8)?.unsqueeze(1)?.matmul(&o.y)),
];

fn main() -> Result<(), Box<dyn Error>> {
    // `cargo test --all-targets` runs this too, unoptimised and perhaps without Python.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    ascend_ops::rt::Backend::install(std::sync::Arc::new(ascend_sim::Simulator::new()))?;
    let stream = Device::new(0)?.stream()?;
    let mut generator = fastrand::Rng::with_seed(1);
    let values: Vec<f32> = (0..2 * SIDE * SIDE)
        .map(|_| generator.f32() * 8.0 - 4.0)
        .collect();
    let random = Tensor::from_slice(&stream, &values, [2, SIDE, SIDE])?;
    let mut operands = Vec::new();
    for dtype in [F32, F16, BF16, I32] {
        operands.push(Operands::new(&random, dtype)?);
    }

    let mut peer = Command::new(std::env::var_os("ASCEND_PYTHON").unwrap_or("python3".into()))
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/benches/kernels_peer.py"
        ))
        .args([SIDE, CALLS].map(|number| number.to_string()))
        // Otherwise each large result is mapped anew, and PyTorch's time is that of page faults.
        .envs([
            ("MALLOC_MMAP_MAX_", "0"),
            ("MALLOC_TRIM_THRESHOLD_", "4000000000"),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut requests = peer.stdin.take().ok_or("the peer has no stdin")?;
    let mut answers = BufReader::new(peer.stdout.take().ok_or("the peer has no stdout")?).lines();
    requests.write_all(bytemuck::cast_slice(&values))?;

    let only = std::env::args()
        .skip(1)
        .find(|word| !word.starts_with('-'))
        .unwrap_or_default();
    let mut ratios = Vec::new();
    for (dtype, expression, ours) in CASES.iter().filter(|case| case.1.contains(&only)) {
        let operands = operands
            .iter()
            .find(|operands| operands.x.dtype() == *dtype)
            .ok_or("no operands")?;
        let sum: f64 = ours(operands)?
            .cast(F64)?
            .to_vec::<f64>()?
            .iter()
            .map(|value| value.abs())
            .sum();
        let (mut our_best, mut their_best) = (f64::MAX, f64::MAX);
        for _ in 0..ROUNDS {
            writeln!(requests, "{dtype} {expression}")?;
            let answer = answers.next().ok_or("the peer has stopped")??;
            let (seconds, their_sum) = answer
                .split_once(' ')
                .ok_or("the peer's answer is not two numbers")?;
            if !(0.999..1.001).contains(&(sum / their_sum.parse::<f64>()?)) {
                return Err(format!(
                    "{dtype} {expression}: our sum is {sum}, and PyTorch's {their_sum}"
                )
                .into());
            }
            their_best = their_best.min(seconds.parse()?);
            std::thread::sleep(PAUSE);
            for _ in 0..CALLS {
                let start = Instant::now();
                let _result = ours(operands)?;
                stream.synchronize()?;
                our_best = our_best.min(start.elapsed().as_secs_f64());
            }
        }
        let (ratio, [ours, theirs]) = (our_best / their_best, [our_best * 1e3, their_best * 1e3]);
        println!(
            "figure: {dtype} `{expression}`: time against PyTorch's | {ratio:.2}x ({ours:.2} ms, {theirs:.2} ms) | at most 4x"
        );
        ratios.push(ratio);
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!(
        "figure: geometric mean of the {} cases | {mean:.2}x | at most 1.5x",
        ratios.len()
    );
    ratios.sort_by(f64::total_cmp);
    let median = ratios
        .get(ratios.len() / 2)
        .ok_or("no case has that text")?;
    println!(
        "figure: their median, which a few very slow cases of PyTorch's do not pull down | {median:.2}x | none"
    );
    drop(requests);
    peer.wait()?;
    Ok(())
}
