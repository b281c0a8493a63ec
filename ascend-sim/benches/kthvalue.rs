//! The simulator's `aclnnKthvalue`, with all checks on, beside `numpy.argpartition` and
//! `torch.kthvalue` on two threads.
//!
//! All three get the same matrix and the middle k. They take turns, so that a busy moment hurts
//! them alike, and each figure is the median of nine calls after one that is checked but not timed.
//! Our time runs from phase 1 to the end of the synchronize.

use std::ffi::c_void;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ascend_sys::acl::{self, Acl, aclDataType, aclrtStream};
use ascend_sys::aclnn::{Aclnn, aclTensor};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::{bf16, f16};

const ROUNDS: usize = 9;

const CASES: [Case; 5] = [
    Case::new([1, 1 << 24], 1),
    Case::new([4096, 4096], 1),
    Case::new([4096, 4096], 0),
    Case::new([64, 151_936], 1),
    Case::new([1 << 20, 16], 1),
];

#[derive(Clone, Copy)]
struct Case {
    shape: [usize; 2],
    dim: usize,
}

impl Case {
    const fn new(shape: [usize; 2], dim: usize) -> Self {
        Self { shape, dim }
    }

    fn k(self) -> usize {
        self.shape[self.dim] / 2
    }

    fn lanes(self) -> usize {
        self.shape[1 - self.dim]
    }

    /// Fails unless a stable sort of each lane would put that index, with that value, in place k.
    fn verify<T: Pod + PartialOrd>(self, data: &[T], values: &[T], indices: &[i64]) -> Result<()> {
        let mut earlier = vec![0; self.lanes()];
        let mut matched = 0;
        for (row, elements) in data.chunks(self.shape[1]).enumerate() {
            for (column, element) in elements.iter().enumerate() {
                let at = [row, column];
                let (lane, index) = (at[1 - self.dim], at[self.dim] as i64);
                let ties = *element == values[lane];
                earlier[lane] +=
                    usize::from((*element < values[lane]) | (ties & (index < indices[lane])));
                matched += usize::from(ties & (index == indices[lane]));
            }
        }
        ensure!(
            matched == self.lanes(),
            "a value is not the one at its index"
        );
        ensure!(
            earlier.iter().all(|&count| count == self.k() - 1),
            "an index has the wrong rank"
        );
        Ok(())
    }
}

/// Makes a C call that returns a status.
macro_rules! call {
    ($table:expr, $name:ident($($argument:expr),*)) => {{
        let function = $table.$name()?;
        // SAFETY: every handle and address in this file is live and as large as the call is told.
        let status = unsafe { function($($argument),*) };
        ensure!(status == 0, "{} returned {status}", stringify!($name));
    }};
}

struct Device {
    acl: Acl,
    aclnn: Aclnn,
    stream: aclrtStream,
}

#[derive(Clone, Copy)]
struct Tensor {
    memory: *mut c_void,
    descriptor: *mut aclTensor,
}

/// The input, values and indices of one call.
struct Operands([Tensor; 3]);

impl Device {
    fn open() -> Result<Self> {
        let simulator = Arc::new(ascend_sim::Simulator::new());
        let (acl, aclnn) = (Acl::new(simulator.clone()), Aclnn::new(simulator));
        let mut stream = null_mut();
        call!(acl, aclInit(null()));
        call!(acl, aclrtSetDevice(0));
        call!(acl, aclrtCreateStream(&mut stream));
        Ok(Self { acl, aclnn, stream })
    }

    fn allocate(&self, bytes: usize) -> Result<*mut c_void> {
        let mut memory = null_mut();
        call!(
            self.acl,
            aclrtMalloc(&mut memory, bytes, acl::ACL_MEM_MALLOC_HUGE_FIRST)
        );
        Ok(memory)
    }

    fn upload<T: Pod>(&self, data: &[T], dtype: aclDataType, shape: [usize; 2]) -> Result<Tensor> {
        let bytes = size_of_val(data);
        let memory = self.allocate(bytes)?;
        let (from, kind) = (data.as_ptr().cast(), acl::ACL_MEMCPY_HOST_TO_DEVICE);
        call!(self.acl, aclrtMemcpy(memory, bytes, from, bytes, kind));
        let (dims, strides) = (shape.map(|size| size as i64), [shape[1] as i64, 1]);
        let (dims, strides) = (dims.as_ptr(), strides.as_ptr());
        let create = self.aclnn.aclCreateTensor()?;
        // SAFETY: `dims` and `strides` hold two numbers each, and describe `memory`.
        let descriptor = unsafe {
            create(
                dims,
                2,
                dtype,
                strides,
                0,
                acl::ACL_FORMAT_ND,
                dims,
                2,
                memory,
            )
        };
        ensure!(!descriptor.is_null(), "aclCreateTensor failed");
        Ok(Tensor { memory, descriptor })
    }

    fn download<T: Pod>(&self, tensor: Tensor, data: &mut [T]) -> Result<()> {
        let bytes = size_of_val(data);
        let (to, kind) = (data.as_mut_ptr().cast(), acl::ACL_MEMCPY_DEVICE_TO_HOST);
        call!(self.acl, aclrtMemcpy(to, bytes, tensor.memory, bytes, kind));
        Ok(())
    }

    /// Uploads `data`, selects once and verifies the result. Also returns the values.
    fn prepare<T: Pod + PartialOrd>(
        &self,
        case: Case,
        dtype: aclDataType,
        data: &[T],
    ) -> Result<(Operands, Vec<T>)> {
        let mut reduced = case.shape;
        reduced[case.dim] = 1;
        let (mut values, mut indices) = (vec![T::zeroed(); case.lanes()], vec![-1; case.lanes()]);
        let operands = Operands([
            self.upload(data, dtype, case.shape)?,
            self.upload(&values, dtype, reduced)?,
            self.upload(&indices, acl::ACL_INT64, reduced)?,
        ]);
        self.time(case, &operands)?;
        self.download(operands.0[1], &mut values)?;
        self.download(operands.0[2], &mut indices)?;
        case.verify(data, &values, &indices)?;
        Ok((operands, values))
    }

    /// Seconds from phase 1 to the end of the synchronize, allocating the workspace included.
    fn time(&self, case: Case, operands: &Operands) -> Result<f64> {
        let [input, values, indices] = operands.0.map(|tensor| tensor.descriptor);
        let (k, dim) = (case.k() as i64, case.dim as i64);
        let (mut bytes, mut executor) = (0, null_mut());
        let start = Instant::now();
        call!(
            self.aclnn,
            aclnnKthvalueGetWorkspaceSize(
                input,
                k,
                dim,
                true,
                values,
                indices,
                &mut bytes,
                &mut executor
            )
        );
        let workspace = if bytes > 0 {
            self.allocate(bytes as usize)?
        } else {
            null_mut()
        };
        call!(
            self.aclnn,
            aclnnKthvalue(workspace, bytes, executor, self.stream)
        );
        call!(self.acl, aclrtSynchronizeStream(self.stream));
        let seconds = start.elapsed().as_secs_f64();
        if bytes > 0 {
            call!(self.acl, aclrtFree(workspace));
        }
        Ok(seconds)
    }

    fn free(&self, operands: Operands) -> Result<()> {
        for tensor in operands.0 {
            call!(self.aclnn, aclDestroyTensor(tensor.descriptor));
            call!(self.acl, aclrtFree(tensor.memory));
        }
        Ok(())
    }
}

/// A running `kthvalue_peers.py`, whose docstring gives the protocol.
struct Peers {
    process: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    versions: String,
}

impl Peers {
    /// Hands the peers `data`, and fails unless both of them find `values`.
    fn start(case: Case, data: &[f32], values: &[f32]) -> Result<Self> {
        let python = std::env::var_os("ASCEND_PYTHON").unwrap_or_else(|| "python3".into());
        let advice = || {
            format!(
                "{python:?} cannot run the peers; set ASCEND_PYTHON to a Python with numpy and torch"
            )
        };
        let mut process = Command::new(&python)
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/benches/kthvalue_peers.py"
            ))
            .args([case.shape[0], case.shape[1], case.dim, case.k()].map(|n| n.to_string()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(advice)?;
        let mut requests = process.stdin.take().context("no stdin")?;
        let mut answers = BufReader::new(process.stdout.take().context("no stdout")?);
        requests.write_all(cast_slice(data)).with_context(advice)?;
        let mut versions = String::new();
        answers.read_line(&mut versions)?;
        for peer in ["numpy", "torch"] {
            let mut theirs = vec![0.0_f32; values.len()];
            answers
                .read_exact(cast_slice_mut(&mut theirs))
                .with_context(advice)?;
            ensure!(theirs == values, "our values differ from {peer}'s");
        }
        Ok(Self {
            process,
            requests,
            answers,
            versions,
        })
    }

    /// Seconds for one call of numpy and one of torch.
    fn time(&mut self) -> Result<[f64; 2]> {
        writeln!(self.requests)?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let (numpy, torch) = line.trim().split_once(' ').context("the peers stopped")?;
        Ok([numpy.parse()?, torch.parse()?])
    }

    fn stop(mut self) -> Result<()> {
        drop(self.requests);
        ensure!(self.process.wait()?.success(), "the peers failed");
        Ok(())
    }
}

/// Standard normal values, by the Box-Muller transform.
fn normal(count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut draw = || {
        let radius = (-2.0 * (1.0 - random.f32()).ln()).sqrt();
        radius * (std::f32::consts::TAU * random.f32()).cos()
    };
    (0..count).map(|_| draw()).collect()
}

/// The inputs whose time is compared with that of `random`.
fn variants(device: &Device, case: Case, random: &[f32]) -> Result<[(&'static str, Operands); 6]> {
    let mut sorted = random.to_vec();
    sorted.sort_unstable_by(f32::total_cmp);
    let reversed: Vec<_> = sorted.iter().rev().copied().collect();
    let equal = vec![1.5_f32; random.len()];
    let halves: Vec<_> = random.iter().map(|&x| f16::from_f32(x)).collect();
    let brain: Vec<_> = random.iter().map(|&x| bf16::from_f32(x)).collect();
    let integers: Vec<_> = random.iter().map(|&x| (x * 5000.0) as i16).collect();
    Ok([
        ("sorted", device.prepare(case, acl::ACL_FLOAT, &sorted)?.0),
        (
            "reversed",
            device.prepare(case, acl::ACL_FLOAT, &reversed)?.0,
        ),
        ("all equal", device.prepare(case, acl::ACL_FLOAT, &equal)?.0),
        ("f16", device.prepare(case, acl::ACL_FLOAT16, &halves)?.0),
        ("bf16", device.prepare(case, acl::ACL_BF16, &brain)?.0),
        ("i16", device.prepare(case, acl::ACL_INT16, &integers)?.0),
    ])
}

/// Prints the times for `case`, and returns its `figure:` lines.
fn measure(device: &Device, case: Case) -> Result<[String; 3]> {
    let data = normal(case.shape[0] * case.shape[1]);
    let (random, values) = device.prepare(case, acl::ACL_FLOAT, &data)?;
    let variants = variants(device, case, &data)?;
    let mut peers = Peers::start(case, &data, &values)?;

    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let mut round = peers.time()?.to_vec();
        round.push(device.time(case, &random)?);
        for (_, operands) in &variants {
            round.push(device.time(case, operands)?);
        }
        rounds.push(round);
    }
    let median_ms = |column: usize| {
        let mut times: Vec<_> = rounds.iter().map(|round| round[column]).collect();
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2] * 1e3
    };

    let name = format!("simulator kthvalue {:?} along dim {}", case.shape, case.dim);
    let [numpy, torch, ours] = [0, 1, 2].map(median_ms);
    println!("{name}, with {}", peers.versions.trim());
    println!("  numpy {numpy:.1} ms, torch {torch:.1} ms, simulator {ours:.1} ms");
    peers.stop()?;
    device.free(random)?;
    let (mut slowest, mut slowest_name) = (0.0, "");
    for (column, (variant, operands)) in (3..).zip(variants) {
        let time = median_ms(column);
        println!("  {variant} {time:.1} ms");
        if time > slowest {
            (slowest, slowest_name) = (time, variant);
        }
        device.free(operands)?;
    }
    let against = |peer: &str, time: f64, target: u32| {
        let ratio = time / ours;
        format!(
            "{name}, f32: speed against {peer} | {ratio:.1}x ({ours:.1} ms, {time:.1} ms) | at least {target}x"
        )
    };
    Ok([
        against("numpy.argpartition", numpy, 4),
        against("torch.kthvalue on 2 threads", torch, 8),
        format!(
            "{name}: slowest of sorted, reversed, all equal, f16, bf16 and i16, over random f32's time | {:.2}x ({slowest_name}) | at most 3x",
            slowest / ours
        ),
    ])
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, unoptimised and perhaps without Python.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    println!(
        "The simulator has {} cores.",
        std::thread::available_parallelism()?
    );
    let device = Device::open()?;
    let mut figures = Vec::new();
    for case in CASES {
        figures.extend(measure(&device, case)?);
    }
    for figure in figures {
        println!("figure: {figure}");
    }
    Ok(())
}
