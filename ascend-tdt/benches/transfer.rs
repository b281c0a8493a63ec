//! The feeder on the simulator's modelled link, and a channel against the raw C calls.
//!
//! The feeder carries 200 batches of 1 MiB, which take 5 ms each to produce, to copy and to
//! compute. Its time, the median of three runs, includes filling and draining. The two kinds of
//! send take turns 5,000 times with no modelled link, which would hide the wrapper's cost.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use ascend_mem::{PinnedBuffer, Pool};
use ascend_rt::sys::acl::*;
use ascend_rt::{Backend, acl_call};
use ascend_sim::control::{self, Counters};
use ascend_tdt::{
    BoxError, Dataset, Device, DeviceBuffer, Error, Feeder, Sender, Stream, Transport,
};

type Result<T> = std::result::Result<T, BoxError>;

const BYTES: usize = 1 << 20;
/// What producing, copying and computing each take.
const STAGE: Duration = Duration::from_millis(5);
const BATCHES: u32 = 200;
const DEPTH: usize = 4;
const ROUNDS: usize = 3;

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn produce(bytes: &mut [u8]) {
    let begun = Instant::now();
    bytes.fill(1);
    thread::sleep(STAGE.saturating_sub(begun.elapsed()));
}

fn sequential(stream: &Stream) -> Result<Duration> {
    let mut pinned = PinnedBuffer::zeroed(stream.device(), BYTES)?;
    let (on_device, begun) = (DeviceBuffer::zeroed(stream, BYTES)?, Instant::now());
    for _ in 0..BATCHES {
        produce(pinned.as_mut_slice()?);
        on_device.upload(&pinned, 0, stream)?;
        control::occupy(stream.as_raw(), STAGE);
        stream.synchronize()?;
    }
    Ok(begun.elapsed())
}

/// From the spawn to the end of the last computation, so filling and draining count against it.
fn pipelined(stream: &Stream, transport: Transport, synchronizes: bool) -> Result<Duration> {
    let begun = Instant::now();
    let feeder = Feeder::builder(stream)
        .transport(transport)
        .depth(DEPTH)
        .spawn(|batch| {
            if batch.index() >= BATCHES.into() {
                return Ok(None);
            }
            produce(batch.tensor(&[BYTES])?);
            Ok(Some(()))
        })?;
    for batch in feeder {
        let batch = batch?;
        let compute = || {
            control::occupy(stream.as_raw(), STAGE);
            Ok::<_, Error>(())
        };
        // SAFETY: the work is on this stream, and touches no memory.
        unsafe { ascend_mem::launch(stream, &[batch.tensors[0].bytes().reads()], compute) }?;
        if synchronizes {
            stream.synchronize()?;
        }
    }
    stream.synchronize()?;
    Ok(begun.elapsed())
}

fn overlap(stream: &Stream, figures: &mut Vec<String>) -> Result<()> {
    control::set_link((BYTES as f64 / STAGE.as_secs_f64()) as u64, Duration::ZERO);
    let rounds = |run: &dyn Fn() -> Result<Duration>| {
        (0..ROUNDS)
            .map(|_| run())
            .collect::<Result<_>>()
            .map(median)
    };
    let plain = rounds(&|| sequential(stream))?;
    for transport in [Transport::Ring, Transport::Tdt] {
        for (synchronizes, consumer) in [(false, "runs ahead"), (true, "waits for each batch")] {
            let time = rounds(&|| pipelined(stream, transport, synchronizes))?;
            figures.push(format!(
                "Feeder ({transport}, simulated link), three equal stages, a consumer that {consumer} | {:.1}% of one stage's rate, {:.2}x the sequential loop | 90%, 2.7x",
                100.0 * (STAGE * BATCHES).div_duration_f64(time),
                plain.div_duration_f64(time)
            ));
        }
        let mut ran = Ok(Duration::ZERO);
        let counted = Counters::during(|| ran = pipelined(stream, transport, false));
        ran?;
        let peaks = [Pool::pinned, Pool::device]
            .map(|pool| pool(stream.device()).stats().peak_requested / BYTES);
        figures.push(format!(
            "Feeder ({transport}, simulator), driver allocations in {BATCHES} batches after warm-up, and batches in live pinned and device buffers | {}, and {} and {} | 0, and at most the depth, {DEPTH}",
            counted.calls_matching("Malloc"), peaks[0], peaks[1]
        ));
    }
    Ok(())
}

/// What a C program does for one tensor.
///
/// # Safety
/// The channel is alive, and the device is bound.
unsafe fn raw_send(
    device: &Device,
    channel: *mut acltdtChannelHandle,
    payload: &[u8],
) -> Result<()> {
    let (acl, dims) = (device.backend().acl(), [payload.len() as i64]);
    let data = payload.as_ptr().cast_mut().cast();
    // SAFETY: the payload outlives the send, and both objects are destroyed once.
    let codes = unsafe {
        let dataset = acl.acltdtCreateDataset()?();
        let item = acl.acltdtCreateDataItem()?(
            ACL_TENSOR_DATA_TENSOR,
            dims.as_ptr(),
            1,
            ACL_UINT8,
            data,
            payload.len(),
        );
        [
            acl.acltdtAddDataItem()?(dataset, item),
            acl.acltdtSendTensor()?(channel, dataset, -1),
            acl.acltdtDestroyDataset()?(dataset),
            acl.acltdtDestroyDataItem()?(item),
        ]
    };
    assert_eq!(codes, [0; 4]);
    Ok(())
}

/// With no modelled link, which would hide the wrapper's cost. The two take turns.
fn send(device: &Device) -> Result<String> {
    let (_bound, payload) = (device.bind()?, vec![1u8; BYTES]);
    let sender = Sender::new(device, "safe", 2)?;
    // SAFETY: the name is a C string.
    let channel =
        unsafe { device.backend().acl().acltdtCreateChannelWithCapacity()?(0, c"raw".as_ptr(), 2) };
    let (mut safe, mut raw) = (Vec::new(), Vec::new());
    for _ in 0..5000 {
        let begun = Instant::now();
        sender.send(&Dataset::of(black_box(&payload), &[BYTES])?)?;
        safe.push(begun.elapsed());
        sender.clean()?;

        let begun = Instant::now();
        // SAFETY: the channel is alive, and the device is bound.
        unsafe { raw_send(device, channel, black_box(&payload))? };
        raw.push(begun.elapsed());
        // SAFETY: as above.
        unsafe { acl_call!(device, acltdtCleanChannel(channel))? };
    }
    // SAFETY: nothing uses it any more.
    unsafe { acl_call!(device, acltdtDestroyChannel(channel))? };
    let (safe, raw) = (median(safe), median(raw));
    Ok(format!(
        "Channel (simulator), send of 1 MiB against the raw C sequence | {:.3}x ({safe:.1?}, {raw:.1?}) | at most 1.05x",
        safe.div_duration_f64(raw)
    ))
}

fn close(device: &Device) -> Result<String> {
    let (dataset, mut longest) = (Dataset::of(&[0u8], &[])?, Duration::ZERO);
    for delay in 1..=40 {
        let sender = Sender::new(device, "closed", 2)?;
        sender.send(&dataset)?;
        let begun = thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert!(matches!(sender.send(&dataset), Err(Error::Closed))));
            }
            thread::sleep(Duration::from_millis(delay));
            let begun = Instant::now();
            sender.close();
            begun
        });
        longest = longest.max(begun.elapsed());
    }
    Ok(format!(
        "Channel (simulator), from closing to the return of 4 blocked senders, longest of 40 | {longest:.1?} | at most 100 ms"
    ))
}

fn main() -> Result<()> {
    Backend::install(std::sync::Arc::new(ascend_sim::Simulator::new()))?;
    let device = Device::new(0)?;
    let mut figures = vec![send(&device)?, close(&device)?];
    overlap(&device.stream()?, &mut figures)?;
    figures
        .iter()
        .for_each(|figure| println!("figure: {figure}"));
    Ok(())
}
