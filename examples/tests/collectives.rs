//! Tensors as operands of collectives. Neither crate knows the other.

use ascend_hccl::{Communicator, Reduction};
use ascend_ops::{DType, Device, Prepared, Tensor};
use ascend_sim::Machine;

#[test]
fn contiguous_views_are_ordered_between_operators_and_mix_with_buffers() {
    let rank = |group: Communicator| -> anyhow::Result<()> {
        let [compute, links] = [(); 2].map(|()| group.device().stream().unwrap());
        let rows = Tensor::from_slice(&compute, &[1f32, 2., 3., 4., 5., 6.], [3, 2])?;
        let rows = rows.mul(group.rank() as i32 + 1)?;
        let (middle, all) = (
            rows.select(0, 1)?,
            Tensor::zeros(&compute, DType::F32, [2, 2])?,
        );
        group.all_reduce(&middle, &middle, Reduction::Sum, &links)?;
        group.all_gather(&rows.select(0, 2)?, &all.buffer::<f32>()?, &links)?;
        let own = group.rank() as f32 + 1.;
        let expected = [own, 2. * own, 9., 12., 5. * own, 6. * own];
        assert_eq!(rows.abs()?.to_vec::<f32>()?, expected);
        assert_eq!(all.neg()?.to_vec::<f32>()?, [-5., -6., -10., -12.]);
        Ok(())
    };
    Machine::new().run(|| {
        let devices = [0, 1].map(|ordinal| Device::new(ordinal).unwrap());
        std::thread::scope(|scope| {
            for group in Communicator::for_devices(&devices).unwrap() {
                scope.spawn(|| rank(group).unwrap());
            }
        });
    });
}

#[test]
fn a_tensor_with_gaps_and_a_collective_in_a_recording_are_refused() {
    Machine::new().run(|| {
        let stream = Device::new(0).unwrap().stream().unwrap();
        let group = &Communicator::for_devices(&[stream.device().clone()]).unwrap()[0];
        let square = Tensor::zeros(&stream, DType::F32, [2, 2]).unwrap();
        let error = group
            .broadcast(&square.t().unwrap(), 0, &stream)
            .unwrap_err();
        assert!(error.to_string().contains("not contiguous"), "{error}");
        let recorded = Prepared::record(|| {
            group.broadcast(&square, 0, &stream).unwrap();
            Ok(())
        });
        let error = recorded.map(drop).unwrap_err();
        assert!(error.to_string().contains("cannot be recorded"), "{error}");
    });
}
