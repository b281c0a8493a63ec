//! A tensor that is a view of a `SyncedMemory` concerns only its own elements.

use ascend_ops::{DType, SyncedMemory, Tensor, bf16, f16};
use ascend_sim::Machine;
use ascend_sim::control::Counters;

use crate::on;

#[test]
fn writing_one_element_keeps_the_hosts_exact_others_and_moves_only_it() {
    on(Machine::new(), |stream| {
        let mut memory = SyncedMemory::<f32, f16>::from_slice_half(stream, &[0., 1e6, 1.0001])?;
        let x = Tensor::from_synced(&mut memory, [3])?;
        let counted = Counters::during(|| {
            x.narrow(0, 0, 1).unwrap().fill(2).unwrap();
            assert_eq!(memory.to_vec().unwrap(), [2., 1e6, 1.0001]);
        });
        assert!(counted.device_to_host == 2 && counted.host_to_device <= 2);
        Ok(())
    });
}

#[test]
fn writing_a_column_keeps_the_hosts_exact_other_columns_in_few_copies() {
    const ROWS: usize = 500;
    on(Machine::new(), |stream| {
        let values = [1e6, -3., 1.0001].repeat(ROWS);
        let mut memory = SyncedMemory::<f32, f16>::from_slice_half(stream, &values)?;
        let column = Tensor::from_synced(&mut memory, [ROWS, 3])?.select(1, 1)?;
        let counted = Counters::during(|| {
            column.abs_into(&column).unwrap();
            assert_eq!(memory.to_vec().unwrap(), [1e6, 3., 1.0001].repeat(ROWS));
        });
        assert!(counted.calls_matching("Memcpy") <= 3, "{counted:?}");
        Ok(())
    });
}

#[test]
fn a_host_slice_conflicts_only_with_views_that_share_an_element_with_it() {
    on(Machine::new(), |stream| {
        let mut memory = SyncedMemory::from_slice(stream, &[1f32, 2., 3., 4., 5., 6.])?;
        let x = Tensor::from_synced(&mut memory, [2, 3])?;
        let mut lent = memory.write_host(1..2)?;
        x.select(0, 1)?.mul_into(10, &x.select(0, 1)?)?;
        x.select(1, 0)?.fill(0)?;
        assert_eq!(x.select(1, 2)?.to_vec::<f32>()?, [3., 60.]);
        assert!(x.select(1, 1)?.fill(0).is_err() && x.select(0, 0)?.abs().is_err());
        lent[0] = 7.;
        drop(lent);
        assert_eq!(memory.to_vec()?, [0., 7., 3., 0., 50., 60.]);
        Ok(())
    });
}

#[test]
fn an_operator_with_a_lent_output_writes_neither() {
    on(Machine::new(), |stream| {
        // CANN refuses this shape in bf16, so a second launch writes the values.
        let x = Tensor::zeros(stream, DType::BF16, [2, 1])?;
        let mut memory = SyncedMemory::<f32, bf16>::zeros_half(stream, 2)?;
        let values = Tensor::from_synced(&mut memory, [2])?;
        let (indices, _lent) = (
            Tensor::full(stream, DType::I64, [2], 9)?,
            memory.read_host(1..)?,
        );
        assert!(x.kthvalue_into(1, 1, false, &values, &indices).is_err());
        assert_eq!(indices.to_vec::<i64>()?, [9; 2]);
        Ok(())
    });
}
