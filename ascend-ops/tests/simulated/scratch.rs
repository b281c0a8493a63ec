//! The scratch that a stream's operators keep is only a cache.

use ascend_mem::Pool;
use ascend_ops::{DType, DeviceBuffer, Result, Stream, Tensor};
use ascend_sim::Machine;

use crate::on;

const MIB: usize = 1 << 20;

/// One element, whose stream keeps the 8 MiB into which the other operand was cast.
fn tiny_with_scratch(stream: &Stream) -> Result<Tensor> {
    let tiny = Tensor::full(stream, DType::I64, [1], 1)?;
    let floats = Tensor::zeros(stream, DType::F32, [1, 4])?;
    let wide = Tensor::zeros(stream, DType::F16, [MIB / 2, 4])?;
    floats.add(&wide)?;
    Ok(tiny)
}

#[test]
fn releasing_the_caches_frees_scratch() {
    on(Machine::new(), |stream| {
        let (pool, _tiny) = (Pool::device(stream.device()), tiny_with_scratch(stream)?);
        assert!(pool.stats().used >= 8 * MIB, "{pool:?}");
        ascend_rt::release_caches()?;
        assert_eq!(
            (pool.stats().requested, pool.stats().reserved),
            (8, 2 * MIB)
        );
        Ok(())
    });
}

#[test]
fn a_full_pool_frees_scratch() {
    on(Machine::new().memory(32 * MIB), |stream| {
        let _tiny = tiny_with_scratch(stream)?;
        assert!(Pool::device(stream.device()).stats().used >= 8 * MIB);
        DeviceBuffer::<u8>::zeroed(stream, 29 * MIB)?;
        Ok(())
    });
}
