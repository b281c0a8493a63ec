//! What each chip does, wrong answers included. The expected values are worked out from Huawei's
//! source, whose files the simulator's chip table and plans name.

use ascend_sim::CannVersion;

use crate::call::*;
use crate::raw::*;

#[test]
fn ge_and_gt_compare_in_f64_when_rounding_moves_the_scalar() {
    on(&[(A2, 0u8), (A_310P, 0), (A_950, 1)], |at_least| {
        let (x, out, number) = (Data::row(&[100.1f32]), Data::bools(&[9]), scalar(100.1f64));
        assert_eq!(
            run!(aclnnGeScalarGetWorkspaceSize(x.raw(), number.0, out.raw())),
            0
        );
        assert_eq!(out.get::<u8>(), [at_least]);
        assert_eq!(
            run!(aclnnLtScalarGetWorkspaceSize(x.raw(), number.0, out.raw())),
            0
        );
        assert_eq!(out.get::<u8>(), [0]);
        let (x, number) = (Data::row(&halves([0.3])), scalar(0.3f64));
        assert_eq!(
            run!(aclnnGtScalarGetWorkspaceSize(x.raw(), number.0, out.raw())),
            0
        );
        assert_eq!(out.get::<u8>(), [1 - at_least]);
    });
}

#[test]
fn wide_unsigned_tensors_have_no_promotion_with_an_i64_scalar() {
    on(&[(A2, 161002), (A_950, 0)], |code| {
        let (x, out) = (Data::row(&[1, u64::MAX]), Data::bools(&[9; 2]));
        let (signed, unsigned) = (scalar(3i64), scalar(3u64));
        assert_eq!(
            run!(aclnnLtScalarGetWorkspaceSize(x.raw(), signed.0, out.raw())),
            code
        );
        assert_eq!(
            run!(aclnnGtScalarGetWorkspaceSize(
                x.raw(),
                unsigned.0,
                out.raw()
            )),
            0
        );
        assert_eq!(out.get::<u8>(), [0, 1]);
    });
}

#[test]
fn the_ai_cpu_compares_f64_approximately() {
    on(&[(A2, [1u8, 0, 1]), (A_950, [0, 1, 0])], |equal| {
        let a = Data::row(&[1.0, f64::INFINITY, 5.0]);
        let (b, out) = (
            Data::row(&[1.0000000001, f64::INFINITY, f64::INFINITY]),
            Data::bools(&[9; 3]),
        );
        assert_eq!(
            run!(aclnnEqTensorGetWorkspaceSize(a.raw(), b.raw(), out.raw())),
            0
        );
        assert_eq!(out.get::<u8>(), equal);
        assert_eq!(
            run!(aclnnNeTensorGetWorkspaceSize(a.raw(), b.raw(), out.raw())),
            0
        );
        assert_eq!(out.get::<u8>(), [0, 1, 0]);
    });
}

#[test]
fn each_chip_rounds_a_scalar_in_its_own_way() {
    // f16 3 * 0.1, f16 -60000 + 70000, and f32 41 / 41.
    on(
        &[
            (A2, (0.2998, f32::INFINITY, 1.0)),
            (A_950, (0.30005, 10000.0, 0.99999994)),
        ],
        |(product, sum, quotient)| {
            let (out, one) = (Data::zeros::<f16>(&[1]), scalar(1i64));
            let (x, number) = (Data::row(&halves([3.0])), scalar(0.1f64));
            assert_eq!(
                run!(aclnnMulsGetWorkspaceSize(x.raw(), number.0, out.raw())),
                0
            );
            assert_eq!(out.get::<f16>(), halves([product]));
            let (x, number) = (Data::row(&halves([-60000.0])), scalar(70000f64));
            assert_eq!(
                run!(aclnnAddsGetWorkspaceSize(
                    x.raw(),
                    number.0,
                    one.0,
                    out.raw()
                )),
                0
            );
            assert_eq!(out.get::<f16>(), halves([sum]));
            let (x, number) = (Data::row(&[41f32]), scalar(41f64));
            assert_eq!(
                run!(aclnnDivsGetWorkspaceSize(x.raw(), number.0, x.raw())),
                0
            );
            assert_eq!(x.get::<f32>(), [quotient]);
            let (x, number) = (Data::row(&[bf16::from_f32(4.5)]), scalar(0.3f64));
            assert_eq!(
                run!(aclnnDivsGetWorkspaceSize(x.raw(), number.0, x.raw())),
                0
            );
            assert_eq!(x.get::<bf16>(), [bf16::from_f32(15.0)]);
        },
    );
}

fn power<T: Element>(base: T, exponent: impl Element) -> Result<T, i32> {
    let (x, exponent) = (Data::row(&[base]), scalar(exponent));
    match run!(aclnnPowTensorScalarGetWorkspaceSize(
        x.raw(),
        exponent.0,
        x.raw()
    )) {
        0 => Ok(x.get()[0]),
        code => Err(code),
    }
}

#[test]
fn powers_take_each_chips_shortcuts() {
    on(&[(A2, i32::MIN), (A_310P, i32::MAX)], |overflowed| {
        assert_eq!(power(1e100, 1.00000001), Ok(1e100));
        assert_eq!(power(f64::NEG_INFINITY, 0.5), Ok(f64::INFINITY));
        assert_eq!([2i64, -1].map(|base| power(base, -3i64)), [Ok(0), Ok(-1)]);
        assert_eq!(power(2i32, 31i64), Ok(overflowed));
    });
    on(&[(A_950, ())], |()| {
        assert!(power(1e100, 1.00000001).unwrap() > 1.000002e100);
        assert_eq!(power(2f32, 1e39), Err(161002));
        assert_eq!(power(2i64, -3i64), Err(161002));
    });
}

#[test]
fn the_910_ranks_f32_as_f16() {
    let rounded = ([1.0, 1.0, 65504.0], [0i64, 1, 2], 1.0);
    on(
        &[
            (FIRST_910, rounded),
            (A_310P, ([1.0001f32, 1.0002, 7e4], [1, 0, 2], 1.0001)),
        ],
        |(sorted, places, least)| {
            let x = Data::row(&[1.0002f32, 1.0001, 7e4]);
            let (values, indices) = (Data::zeros::<f32>(&[3]), Data::zeros::<i64>(&[3]));
            assert_eq!(
                run!(aclnnSortGetWorkspaceSize(
                    x.raw(),
                    true,
                    0,
                    false,
                    values.raw(),
                    indices.raw()
                )),
                0
            );
            assert_eq!(
                (values.get(), indices.get()),
                (sorted.to_vec(), places.to_vec())
            );
            let (value, index) = (Data::zeros::<f32>(&[1]), Data::zeros::<i64>(&[1]));
            for (x, least) in [(x, least), (Data::row(&[1.0001f32; 32_769]), 1.0001)] {
                assert_eq!(
                    run!(aclnnTopkGetWorkspaceSize(
                        x.raw(),
                        1,
                        0,
                        false,
                        true,
                        value.raw(),
                        index.raw()
                    )),
                    0
                );
                assert_eq!(value.get::<f32>(), [least]);
            }
        },
    );
}

#[test]
fn the_310s_take_the_extreme_of_i64_through_f32() {
    on(&[(A_310P, 0i64), (A_310B, 0), (A2, 1)], |place| {
        let x = Data::row(&[1i64 << 24, (1 << 24) + 1]);
        let (value, index) = (Data::zeros::<i64>(&[]), Data::zeros::<i64>(&[]));
        assert_eq!(
            run!(aclnnMaxDimGetWorkspaceSize(
                x.raw(),
                0,
                false,
                value.raw(),
                index.raw()
            )),
            0
        );
        assert_eq!(
            (value.get(), index.get()),
            (vec![(1 << 24) + place], vec![place])
        );
    });
}

#[test]
fn the_310p_has_no_argmin_for_integers_of_rank_8() {
    on(&[(A_310P, 507018), (A2, 0)], |code| {
        let (x, index) = (Data::zeros::<i32>(&[1; 8]), Data::zeros::<i64>(&[1; 8]));
        assert_eq!(
            run!(aclnnArgMinGetWorkspaceSize(x.raw(), 0, true, index.raw())),
            code
        );
    });
}

#[test]
fn the_950s_median_along_an_axis_ignores_nan() {
    on(&[(A2, 1i64), (A_950, 2)], |place| {
        let (x, value, index) = (
            Data::row(&[1.0, f32::NAN, 2.0]),
            Data::zeros::<f32>(&[]),
            Data::zeros::<i64>(&[]),
        );
        assert_eq!(
            run!(aclnnMedianDimGetWorkspaceSize(
                x.raw(),
                0,
                false,
                value.raw(),
                index.raw()
            )),
            0
        );
        assert_eq!(
            (value.get::<f32>()[0].is_nan(), index.get()),
            (place == 1, vec![place])
        );
    });
}

#[test]
fn a_chip_that_saturates_computes_no_infinity_and_no_nan() {
    on(
        &[
            (FIRST_910, false),
            (A_310P, false),
            (A_310B, false),
            (A2, true),
        ],
        |must_ask| {
            if must_ask {
                ok!(aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_SATURATION));
            }
            let (a, b) = (Data::row(&[1f32, -1.0, 0.0]), Data::zeros::<f32>(&[3]));
            assert_eq!(run!(aclnnDivGetWorkspaceSize(a.raw(), b.raw(), a.raw())), 0);
            assert_eq!(a.get::<f32>(), [f32::MAX, f32::MIN, 0.0]);
            let half = Data::zeros::<f16>(&[3]);
            assert_eq!(
                run!(aclnnCastGetWorkspaceSize(a.raw(), ACL_FLOAT16, half.raw())),
                0
            );
            assert_eq!(half.get::<f16>(), [f16::MAX, f16::MIN, f16::ZERO]);

            // Neither a copy nor the AI CPU saturates.
            let infinite = Data::row(&[f32::INFINITY]);
            assert_eq!(
                run!(aclnnInplaceCopyGetWorkspaceSize(b.raw(), infinite.raw())),
                0
            );
            assert_eq!(b.get::<f32>(), [f32::INFINITY; 3]);
            let zero = Data::zeros::<f64>(&[1]);
            assert_eq!(
                run!(aclnnReciprocalGetWorkspaceSize(zero.raw(), zero.raw())),
                0
            );
            assert_eq!(zero.get::<f64>(), [f64::INFINITY]);
        },
    );
}

#[test]
fn a_generated_operator_writes_a_strided_output_as_a_contiguous_one() {
    on(&[(A2, ())], |()| {
        let (x, gamma, rstd) = (
            Data::new(&[2f32; 4], &[2, 2]),
            Data::row(&[3f32; 2]),
            Data::zeros::<f32>(&[2, 1]),
        );
        let out = Data::strided(&[0f32; 6], &[2, 2], &[3, 1]);
        assert_eq!(
            run!(aclnnRmsNormGetWorkspaceSize(
                x.raw(),
                gamma.raw(),
                0.0,
                out.raw(),
                rstd.raw()
            )),
            0
        );
        assert_eq!(out.get::<f32>(), [3.0, 3.0, 3.0, 3.0, 0.0, 0.0]);
        assert_eq!(
            run!(aclnnRmsNormGetWorkspaceSize(
                x.raw(),
                gamma.raw(),
                -1e-6,
                out.raw(),
                rstd.raw()
            )),
            561002
        );
    });
}

#[test]
fn wide_unsigned_outputs_cannot_have_irregular_strides() {
    on(&[(A2, 561103), (A_950, 0)], |irregular| {
        let x = Data::zeros::<u32>(&[2, 3]);
        for (strides, code) in [([8, 2], irregular), ([8, 1], 0), ([6, 2], 0), ([1, 2], 0)] {
            let out = Data::strided(&[0u32; 16], &[2, 3], &strides);
            assert_eq!(
                run!(aclnnInplaceCopyGetWorkspaceSize(out.raw(), x.raw())),
                code,
                "{strides:?}"
            );
        }
    });
}

#[test]
fn a_plan_that_this_thread_has_run_cannot_be_made_repeatable() {
    on(&[(A2, ())], |()| {
        let [x, y, other] = [(); 3].map(|()| Data::zeros::<f32>(&[4]));
        let repeats =
            |x: &Data, y: &Data| repeat(plan!(aclnnAbsGetWorkspaceSize(x.raw(), y.raw())));
        assert_eq!([repeats(&x, &y), repeats(&x, &y)], [0, 0]);
        assert_eq!(run!(aclnnAbsGetWorkspaceSize(x.raw(), y.raw())), 0);
        // Addresses are not part of the key. The storage's shape and the thread are.
        assert_eq!(repeats(&other, &y), 561000);
        let reshaped = Data::described(&[0; 16], ACL_FLOAT, ACL_FORMAT_ND, [&[4], &[], &[1, 4]]);
        assert_eq!(repeats(&reshaped, &y), 0);
        let elsewhere = std::thread::spawn(|| {
            ok!(aclrtSetDevice(0));
            let [x, y] = [(); 2].map(|()| Data::zeros::<f32>(&[4]));
            repeat(plan!(aclnnAbsGetWorkspaceSize(x.raw(), y.raw())))
        });
        assert_eq!(elsewhere.join().unwrap(), 0);
    });
}

#[test]
fn a_plan_with_an_ai_cpu_kernel_or_a_small_copy_cannot_be_repeated() {
    on(&[(A2, 0), (A_310P, 561000)], |of_i64| {
        let abs = |x: Data| repeat(plan!(aclnnAbsGetWorkspaceSize(x.raw(), x.raw())));
        assert_eq!(abs(Data::row(&[1f64])), 561000);
        assert_eq!(abs(Data::row(&[1i16])), 561000);
        assert_eq!(abs(Data::row(&[1i64])), of_i64);
        assert_eq!(abs(Data::row(&[1i32])), 0);
    });
    on(
        &[(A2, 400_000), (FIRST_910, 800_000), (A_310P, 31)],
        |limit| {
            let copy = |len| {
                let [to, from] = [(); 2].map(|()| Data::zeros::<u8>(&[len]));
                repeat(plan!(aclnnInplaceCopyGetWorkspaceSize(
                    to.raw(),
                    from.raw()
                )))
            };
            assert_eq!([copy(limit), copy(limit + 1)], [561000, 0]);
        },
    );
}

/// `beta * bias + alpha * (a @ a)`, of one element.
fn addmm<T: Element>(bias: T, a: T, beta: f64, alpha: f64) -> T {
    let (bias, a, out) = (
        Data::new(&[bias], &[]),
        Data::new(&[a], &[1, 1]),
        Data::zeros::<T>(&[1, 1]),
    );
    let (beta, alpha) = (scalar(beta), scalar(alpha));
    assert_eq!(
        run!(aclnnAddmmGetWorkspaceSize(
            bias.raw(),
            a.raw(),
            a.raw(),
            beta.0,
            alpha.0,
            out.raw(),
            0
        )),
        0
    );
    out.get()[0]
}

#[test]
fn addmm_drops_tiny_factors_and_may_round_its_product() {
    on(&[(A2, 256.0), (A_950, f32::INFINITY)], |with_bias| {
        assert_eq!(addmm(0f32, 1e4, 1.0, 1e-7), 0.0);
        assert_eq!(addmm(1e7f32, 0.0, 1e-7, 1.0), 0.0);
        assert_eq!(addmm(f32::NAN, 2.0, 0.0, 1.0), 4.0);
        assert!(addmm(f32::NAN, 2.0, 0.0, 0.0).is_nan());
        assert_eq!(addmm(3f32, f32::NAN, 1.0, 0.0), 3.0);
        let large = f16::from_f32(512.0);
        assert_eq!(addmm(f16::ZERO, large, 0.0, 1.0 / 1024.0), f16::INFINITY);
        assert_eq!(
            addmm(f16::ZERO, large, 1.0, 1.0 / 1024.0).to_f32(),
            with_bias
        );
    });
}

#[test]
fn an_older_chip_rounds_the_operands_of_an_f32_product_but_not_the_result() {
    on(&[(A_310P, 90000.0), (A2, f32::INFINITY)], |expected| {
        let (a, out) = (
            Data::new(&[300.01f32], &[1, 1]),
            Data::zeros::<f32>(&[1, 1]),
        );
        assert_eq!(
            run!(aclnnMatmulGetWorkspaceSize(a.raw(), a.raw(), out.raw(), 2)),
            0
        );
        assert_eq!(out.get::<f32>(), [expected]);
    });
}

#[test]
fn arange_gets_its_start_as_f32_and_writes_only_the_range() {
    on(&[(A2, ())], |()| {
        let (out, [start, end, step]) = (
            Data::row(&[7f32; 3]),
            [-100000.1, 1e4, 1e5].map(scalar::<f64>),
        );
        assert_eq!(
            run!(aclnnArangeGetWorkspaceSize(
                start.0,
                end.0,
                step.0,
                out.raw()
            )),
            0
        );
        assert_eq!(out.get::<f32>(), [-100000.1, -0.1015625, 7.0]);
    });
}

#[test]
fn cann_8_1_has_the_limits_that_the_pages_state() {
    for (version, sum, cast) in [
        (CannVersion::V8_1, 1 << 24, i32::MAX.into()),
        (CannVersion::V9, (1 << 24) + 1, 1i64 << 40),
    ] {
        Machine::new().soc(A_310P).cann(version).run(|| {
            start();
            let (x, number, one) = (Data::row(&[0i64]), scalar((1i64 << 24) + 1), scalar(1i64));
            assert_eq!(
                run!(aclnnAddsGetWorkspaceSize(x.raw(), number.0, one.0, x.raw())),
                0
            );
            assert_eq!(x.get::<i64>(), [sum]);
            let large = Data::row(&[(1u64 << 40) as f32]);
            assert_eq!(
                run!(aclnnCastGetWorkspaceSize(large.raw(), ACL_INT64, x.raw())),
                0
            );
            assert_eq!(x.get::<i64>(), [cast]);
        });
    }
}

#[test]
fn the_310b_cannot_rank() {
    on(&[(A_310B, 561003), (A_310P, 0)], |code| {
        let (x, value, index) = (
            Data::row(&[1f32, 2.0]),
            Data::zeros::<f32>(&[1]),
            Data::zeros::<i64>(&[1]),
        );
        let (sorted, indices) = (Data::zeros::<f32>(&[2]), Data::zeros::<i64>(&[2]));
        let codes = [
            run!(aclnnSortGetWorkspaceSize(
                x.raw(),
                true,
                0,
                false,
                sorted.raw(),
                indices.raw()
            )),
            run!(aclnnTopkGetWorkspaceSize(
                x.raw(),
                1,
                0,
                true,
                true,
                value.raw(),
                index.raw()
            )),
            run!(aclnnKthvalueGetWorkspaceSize(
                x.raw(),
                1,
                0,
                true,
                value.raw(),
                index.raw()
            )),
            run!(aclnnMedianDimGetWorkspaceSize(
                x.raw(),
                0,
                true,
                value.raw(),
                index.raw()
            )),
            run!(aclnnMedianGetWorkspaceSize(x.raw(), value.raw())),
        ];
        assert_eq!(codes, [code; 5]);
    });
}

#[test]
fn one_bf16_can_be_sorted_but_not_selected() {
    on(&[(A2, ())], |()| {
        let (x, value, index) = (
            Data::row(&[bf16::ONE]),
            Data::zeros::<bf16>(&[1]),
            Data::zeros::<i64>(&[1]),
        );
        assert_eq!(
            run!(aclnnKthvalueGetWorkspaceSize(
                x.raw(),
                1,
                0,
                true,
                value.raw(),
                index.raw()
            )),
            561103
        );
        assert_eq!(
            run!(aclnnSortGetWorkspaceSize(
                x.raw(),
                true,
                0,
                false,
                value.raw(),
                index.raw()
            )),
            0
        );
        assert_eq!(value.get::<bf16>(), [bf16::ONE]);
    });
}
