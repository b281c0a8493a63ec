//! Capture some operators once, and queue them again with one call.

use ascend_ops::{Device, Graph, Tensor};

fn main() -> anyhow::Result<()> {
    ascend_rt::allow_simulator();
    let stream = Device::new(0)?.stream()?;
    let x = Tensor::from_slice(&stream, &[0f32; 3], [3])?;
    let (mut graph, y) = Graph::capture(&stream, || x.mul(2)?.softmax(0))?;
    for input in [[1f32, 0., 0.], [0., 0., 3.]] {
        let _range = stream.range("step");
        x.write(&input)?;
        graph.replay()?;
        println!("{:.3?}", y.to_vec::<f32>()?);
    }
    Ok(())
}
