//! One thread for each device, and the mean of their tensors on all of them.

use ascend_hccl::{Communicator, Reduction};
use ascend_ops::{Device, Tensor};

fn mean(communicator: &Communicator) -> anyhow::Result<()> {
    let (stream, rank) = (communicator.device().stream()?, communicator.rank());
    let gradient = Tensor::from_slice(&stream, &[1f32, 2., 3.], [3])?.mul(rank + 1)?;
    communicator.all_reduce(&gradient, &gradient, Reduction::Sum, &stream)?; // Queued.
    println!("rank {rank}: {}", gradient.div(communicator.size())?);
    Ok(())
}

fn main() -> anyhow::Result<()> {
    ascend_rt::allow_simulator();
    let devices = (0..Device::count()?).map(Device::new);
    let communicators = Communicator::for_devices(&devices.collect::<Result<Vec<_>, _>>()?)?;
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(communicators.iter().map(|rank| scope.spawn(|| mean(rank))));
        (threads.into_iter()).try_for_each(|thread| thread.join().expect("a rank panicked"))
    })
}
