//! Calls that torch_npu makes and hardware accepts, and the words of some refusals.

use ascend_sim::sys::Source;

use crate::call::*;
use crate::raw::*;

#[test]
fn hf32_is_ignored_for_16_bit_products() {
    on(&[(A2, ()), (A_310P, ())], |()| {
        let (a, out) = (
            Data::new(&halves([3.0]), &[1, 1]),
            Data::zeros::<f16>(&[1, 1]),
        );
        assert_eq!(
            run!(aclnnMatmulGetWorkspaceSize(a.raw(), a.raw(), out.raw(), 3)),
            0
        );
        assert_eq!(out.get::<f16>(), halves([9.0]));
    });
}

#[test]
fn masked_fill_casts_a_value_of_any_kind() {
    on(&[(A2, ())], |()| {
        let (mask, whole, truths) = (
            Data::bools(&[1, 0]),
            Data::row(&[7i32; 2]),
            Data::bools(&[1, 1]),
        );
        let (fraction, zero) = (scalar(1.25f64), scalar(0i64));
        assert_eq!(
            run!(aclnnInplaceMaskedFillScalarGetWorkspaceSize(
                whole.raw(),
                mask.raw(),
                fraction.0
            )),
            0
        );
        assert_eq!(
            run!(aclnnInplaceMaskedFillScalarGetWorkspaceSize(
                truths.raw(),
                mask.raw(),
                zero.0
            )),
            0
        );
        assert_eq!(
            (whole.get::<i32>(), truths.get::<u8>()),
            (vec![1, 7], vec![0, 1])
        );
    });
}

#[test]
fn ge_takes_bools() {
    on(&[(A2, ())], |()| {
        let (a, b) = (Data::bools(&[0, 1, 1]), Data::bools(&[1, 1, 0]));
        assert_eq!(
            run!(aclnnGeTensorGetWorkspaceSize(a.raw(), b.raw(), b.raw())),
            0
        );
        assert_eq!(b.get::<u8>(), [0, 1, 1]);
    });
}

#[test]
fn index_select_takes_a_scalar_with_a_scalar_index() {
    on(&[(A2, ())], |()| {
        let (x, index, out) = (
            Data::new(&[5f32], &[]),
            Data::zeros::<i64>(&[]),
            Data::zeros::<f32>(&[]),
        );
        assert_eq!(
            run!(aclnnIndexSelectGetWorkspaceSize(
                x.raw(),
                0,
                index.raw(),
                out.raw()
            )),
            0
        );
        assert_eq!(out.get::<f32>(), [5.0]);
    });
}

#[test]
fn complex_numbers_are_copied_and_cast() {
    on(&[(A2, ())], |()| {
        let complex =
            |bytes: &[u8], dtype| Data::described(bytes, dtype, ACL_FORMAT_ND, [&[2], &[], &[2]]);
        let narrow = complex(bytemuck::cast_slice(&[1f32, 2.0, 0.0, -4.0]), ACL_COMPLEX64);
        let (wide, real, truths) = (
            complex(&[9; 32], ACL_COMPLEX128),
            Data::zeros::<i32>(&[2]),
            Data::bools(&[0; 2]),
        );
        for (to, dtype) in [
            (&wide, ACL_COMPLEX128),
            (&real, ACL_INT32),
            (&truths, ACL_BOOL),
        ] {
            assert_eq!(
                run!(aclnnCastGetWorkspaceSize(narrow.raw(), dtype, to.raw())),
                0
            );
        }
        assert_eq!(wide.get::<f64>(), [1.0, 2.0, 0.0, -4.0]);
        assert_eq!(
            (real.get::<i32>(), truths.get::<u8>()),
            (vec![1, 0], vec![1, 1])
        );
        assert_eq!(
            run!(aclnnInplaceCopyGetWorkspaceSize(wide.raw(), real.raw())),
            0
        );
        assert_eq!(wide.get::<f64>(), [1.0, 0.0, 0.0, 0.0]);
    });
}

#[test]
fn layer_norm_takes_an_empty_batch_with_statistics_of_shape_0() {
    on(&[(A2, ())], |()| {
        let (x, empty, shape) = (
            Data::zeros::<f32>(&[0, 4]),
            Data::zeros::<f32>(&[0]),
            ints(&[4]),
        );
        let [x, empty] = [x.raw(), empty.raw()];
        assert_eq!(
            run!(aclnnLayerNormGetWorkspaceSize(
                x, shape.0, NO_TENSOR, NO_TENSOR, 1e-5, x, empty, empty
            )),
            0
        );
    });
}

#[test]
fn an_in_place_form_writes_its_first_operand_if_that_can_hold_the_result() {
    on(&[(A2, ())], |()| {
        let (whole, real, two) = (Data::row(&[1i32, 2]), Data::row(&[0.5f32; 2]), scalar(2i64));
        assert_eq!(
            run!(aclnnInplaceAddGetWorkspaceSize(
                real.raw(),
                whole.raw(),
                two.0
            )),
            0
        );
        assert_eq!(real.get::<f32>(), [2.5, 4.5]);
        assert_eq!(
            run!(aclnnInplaceAddGetWorkspaceSize(
                whole.raw(),
                real.raw(),
                two.0
            )),
            161002
        );
        assert!(message().contains("f32 can't be cast to the desired output type i32"));
    });
}

#[test]
fn a_refusal_names_the_parameter_and_the_dtype() {
    on(&[(A2, ())], |()| {
        let x = Data::row(&[1i16]);
        assert_eq!(run!(aclnnReluGetWorkspaceSize(x.raw(), x.raw())), 161002);
        assert!(message().contains("self has dtype i16, which is not among [f32, f16, "));
        assert_eq!(run!(aclnnReluGetWorkspaceSize(x.raw(), NO_TENSOR)), 161001);
        assert!(message().contains("out is NULL"));
    });
}

#[test]
fn a_missing_operator_is_said_to_be_not_simulated() {
    let error = Simulator::new()
        .symbol("aclnnNoSuchOperator")
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("aclnnNoSuchOperator is not simulated") && !error.contains("version"),
        "{error}"
    );
}

#[test]
fn every_function_of_the_catalogue_is_simulated() {
    let missing = Aclnn::NAMES
        .iter()
        .filter(|name| Simulator::new().symbol(name).is_err());
    let has_all = std::env::var("ASCEND_SIM_CANN").map_or(true, |version| version != "8.1");
    assert!(
        !has_all || missing.clone().count() == 0,
        "{:?}",
        missing.collect::<Vec<_>>()
    );
}

#[test]
fn a_float_of_any_size_but_zero_is_true() {
    fn check<T: Element>(values: [T; 4]) {
        let (x, out) = (Data::row(&values), Data::bools(&[9; 4]));
        assert_eq!(
            run!(aclnnLogicalAndGetWorkspaceSize(x.raw(), x.raw(), out.raw())),
            0
        );
        assert_eq!(out.get::<u8>(), [1, 1, 1, 0]);
    }
    on(&[(A2, ())], |()| {
        check([0.5, 1e-300, f64::NAN, -0.0]);
        check([-0.5, 1e-45, f32::NAN, -0.0]);
        check([0.5, 6e-8, f32::NAN, -0.0].map(f16::from_f32));
        check([0.5, 1e-38, f32::NAN, -0.0].map(bf16::from_f32));
    });
}

#[test]
fn addmm_takes_a_bias_of_rank_0() {
    on(&[(A2, ())], |()| {
        let (bias, a) = (Data::new(&[10f32], &[]), Data::new(&[3f32], &[1, 1]));
        let (out, one) = (Data::zeros::<f32>(&[1, 1]), scalar(1i64));
        let code = run!(aclnnAddmmGetWorkspaceSize(
            bias.raw(),
            a.raw(),
            a.raw(),
            one.0,
            one.0,
            out.raw(),
            0
        ));
        assert_eq!((code, out.get::<f32>()), (0, vec![19.0]));
    });
}

#[test]
fn a_whole_reduction_may_write_an_output_of_rank_1() {
    on(&[(A2, ())], |()| {
        let (x, out) = (Data::row(&[2f32, 5.0, 3.0]), Data::zeros::<f32>(&[1]));
        let code = run!(aclnnMaxGetWorkspaceSize(x.raw(), out.raw()));
        assert_eq!((code, out.get::<f32>()), (0, vec![5.0]));
        let code = run!(aclnnProdGetWorkspaceSize(x.raw(), ACL_FLOAT, out.raw()));
        assert_eq!((code, out.get::<f32>()), (0, vec![30.0]));
    });
}

#[test]
fn gelus_gradient_takes_integers_beside_a_float() {
    on(&[(A2, ())], |()| {
        let (gradient, x, out) = (Data::row(&[3i32]), Data::row(&[0f32]), Data::row(&[0f32]));
        let code = run!(aclnnGeluBackwardGetWorkspaceSize(
            gradient.raw(),
            x.raw(),
            out.raw()
        ));
        assert_eq!((code, out.get::<f32>()), (0, vec![1.5]));
    });
}
