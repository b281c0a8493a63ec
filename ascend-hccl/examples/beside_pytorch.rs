//! One of two ranks that a launcher has started. The other may be this program too, or a PyTorch
//! program that makes the same calls, as `ascend-sim/tests/torch_npu/distributed.py` does.
//!
//! torch_npu sends and receives through communicators of its own, unless `P2P_HCCL_BUFFSIZE` is 0.

use std::time::Duration;

use ascend_hccl::Reduction::{Max, Product, Sum};
use ascend_hccl::{Communicator, DeviceBuffer, Result, Transfer};

fn main() -> Result<()> {
    let group = Communicator::from_env()?;
    let (stream, rank) = (&group.device().stream()?, group.rank());
    assert_eq!(group.size(), 2, "it needs WORLD_SIZE=2");
    let (peer, at) = (1 - rank, rank as usize);
    let of = |rank: u32| [1., 2., 3., 4.].map(|value: f32| value + 10. * rank as f32);
    let own = || DeviceBuffer::from_slice(stream, &of(rank));
    let blank = |len| DeviceBuffer::<f32>::zeroed(stream, len);

    let data = own()?;
    group.all_reduce(&data, &data, Sum, stream)?;
    assert_eq!(data.to_vec()?, [12., 14., 16., 18.]);

    let data = DeviceBuffer::from_slice(stream, &[2 + i64::from(rank)])?;
    group.all_reduce(&data, &data, Product, stream)?;
    assert_eq!(data.to_vec()?, [6]);

    let data = own()?;
    group.reduce(&data, &data, Max, 0, stream)?;
    assert_eq!(data.to_vec()?, of(1));

    let data = own()?;
    group.broadcast(&data, 1, stream)?;
    assert_eq!(data.to_vec()?, of(1));

    let data = blank(8)?;
    group.all_gather(&own()?, &data, stream)?;
    assert_eq!(data.to_vec()?, [of(0), of(1)].concat());

    let data = blank(2)?;
    group.reduce_scatter(&own()?, &data, Sum, stream)?;
    assert_eq!(data.to_vec()?, [[12., 14.], [16., 18.]][at]);

    group.scatter(Some(&own()?), &data, 0, stream)?;
    assert_eq!(data.to_vec()?, [[1., 2.], [3., 4.]][at]);

    let data = blank(4)?;
    group.all_to_all(&own()?, &data, stream)?;
    assert_eq!(data.to_vec()?, [[1., 2., 11., 12.], [3., 4., 13., 14.]][at]);

    let received = [[1, 1], [3, 3]][at];
    let parts = blank(received.iter().sum())?;
    group.all_to_all_v(&own()?, &[1, 3], &parts, &received, stream)?;
    let expected: [&[f32]; 2] = [&[1., 11.], &[2., 3., 4., 12., 13., 14.]];
    assert_eq!(parts.to_vec()?, expected[at]);

    let ring = [
        Transfer::Send(&own()?, peer),
        Transfer::Receive(&data, peer),
    ];
    group.batch(&ring, stream)?;
    assert_eq!(data.to_vec()?, of(peer));

    let data = own()?;
    match rank {
        0 => group.send(&data, peer, stream)?,
        _ => group.receive(&data, peer, stream)?,
    }
    assert_eq!(data.to_vec()?, of(0));

    group.barrier(stream)?;
    group.wait(Duration::from_secs(600))?;
    println!("Rust rank {rank} passed");
    Ok(())
}
