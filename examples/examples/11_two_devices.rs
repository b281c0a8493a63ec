//! The program of docs/tutorial.md: one model on two devices.

use anyhow::Result;
use ascend_hccl::{Communicator, Reduction};
use ascend_ops::{Device, Graph, Tensor};

/// One row of two values for each of the four hidden units.
const UP: [f32; 8] = [1., 0., 0., 1., 1., 1., 1., -1.];
const DOWN: [f32; 4] = [1., 10., 100., 1000.];

/// What one device does. Every device gets all the outputs.
fn run_rank(group: Communicator, inputs: &[[f32; 2]]) -> Result<Vec<f32>> {
    // A stream is a queue of work on one device.
    let stream = group.device().stream()?;
    let first = 2 * group.rank() as usize;
    let up = Tensor::from_slice(&stream, &UP[2 * first..][..4], [2, 2])?;
    let down = Tensor::from_slice(&stream, &DOWN[first..][..2], [1, 2])?;
    let x = Tensor::from_slice(&stream, &[0f32; 2], [1, 2])?;

    // The closure runs once. The graph then repeats its work with one call.
    let (mut graph, y) = Graph::capture(&stream, || {
        let part = x.linear(&up, None)?.relu()?.linear(&down, None)?;
        group.all_reduce(&part, &part, Reduction::Sum, &stream)?;
        anyhow::Ok(part)
    })?;
    let step = |input: &[f32; 2]| {
        x.write(input)?;
        graph.replay()?;
        // The calls above only queue work. This one waits for it.
        Ok(y.item::<f32>()?)
    };
    inputs.iter().map(step).collect()
}

/// Each device needs a thread of its own, since a collective waits for the other devices.
fn run(inputs: &[[f32; 2]]) -> Result<Vec<f32>> {
    let groups = Communicator::for_devices(&[Device::new(0)?, Device::new(1)?])?;
    std::thread::scope(|scope| {
        let start = |group| scope.spawn(move || run_rank(group, inputs));
        let threads: Vec<_> = groups.into_iter().map(start).collect();
        let results = threads.into_iter().map(|thread| thread.join().unwrap());
        Ok(results.collect::<Result<Vec<_>>>()?.remove(0))
    })
}

fn main() -> Result<()> {
    ascend_ops::rt::allow_simulator();
    println!("{:?}", run(&[[3., 2.], [-1., 2.]])?);
    Ok(())
}

#[test]
fn two_devices_give_the_whole_models_output() {
    // Each machine runs the closure in a new process, with the work in another order.
    for seed in 0..3 {
        ascend_sim::Machine::new().devices(2).seed(seed).run(|| {
            // 3 + 10·2 + 100·5 + 1000·1, and 10·2 + 100·1.
            assert_eq!(run(&[[3., 2.], [-1., 2.]]).unwrap(), [1523., 120.]);
        });
    }
}
