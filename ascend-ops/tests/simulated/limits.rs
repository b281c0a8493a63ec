//! The simulator refuses the fused operators beyond Huawei's limits, which the wrappers never pass.
//! Each list starts with a call that is within them.

use std::ffi::CStr;

use ascend_ops::DType::{self, BF16, Bool, F16, F32, I8, I32};
use ascend_ops::raw::{Described, InOut, Int32, Operator, Out};
use ascend_ops::rt::sys::acl::ACL_FORMAT_ND;
use ascend_ops::{Device, Result, Stream, Tensor};
use ascend_sim::Machine;
use ascend_sim::control::take_findings;

const NO: Option<&Tensor> = None;

/// Launches an operator of the simulator.
macro_rules! launch {
    ($stream:expr, $name:ident $arguments:tt) => {
        // SAFETY: the arguments have the catalogue's types, and the simulator checks all the rest.
        unsafe { Operator::new(stringify!($name)).launch($stream, $arguments) }
    };
}

fn on(soc: &str, test: impl Fn(&Stream, &dyn Fn(DType, &[usize]) -> Tensor)) {
    Machine::new().soc(soc).run(|| {
        let stream = Device::new(0).unwrap().stream().unwrap();
        test(&stream, &|dtype, shape| {
            Tensor::zeros(&stream, dtype, shape).unwrap()
        });
        stream.record_event().unwrap().synchronize().unwrap();
    });
}

/// `words` are in the refusal. None mean that there is no refusal.
#[track_caller]
fn expect(result: Result<()>, words: &str) {
    let said = result
        .err()
        .map(|error| error.to_string())
        .unwrap_or_default();
    assert!(
        said.contains(words) && said.is_empty() == words.is_empty(),
        "{said:?}, not {words:?}"
    );
}

#[track_caller]
fn expect_finding(stream: &Stream, words: &str) {
    // A stream's own synchronize would take the finding for a fault, and fail from then on.
    assert!(stream.record_event().unwrap().synchronize().is_err());
    let findings = take_findings();
    assert!(
        matches!(&findings[..], [one] if one.message.contains(words)),
        "{findings:?}"
    );
}

/// Attention of two heads, as BSND.
fn attend(
    [query, cache]: [&Tensor; 2],
    mask: Option<&Tensor>,
    mode: i64,
    pages: Option<(&Tensor, i64)>,
) -> Result<()> {
    let (out, no_list) = (query.cast(query.dtype())?, None::<&[i64]>);
    let (table, lengths) = (
        pages.map(|(table, _)| table),
        pages.as_ref().map(|(_, len)| std::slice::from_ref(len)),
    );
    let (block, layout): (_, &CStr) = (pages.map_or(0, |_| cache.shape()[1] as i64), c"BSND");
    #[rustfmt::skip]
    let arguments = (
        query, &[cache][..], &[cache][..], NO, mask, no_list, lengths, NO, NO, NO, NO, NO, NO, NO,
        table, NO, NO, NO, NO, NO, NO, NO, NO, no_list, NO, NO, NO,
        2i64, 1.0, 9i64, 9i64, layout, 0i64, mode, 0i64, block, 0i64, false, 0i64, 0i64, Out(&out), NO,
    );
    launch!(query.stream(), aclnnFusedInferAttentionScoreV3 arguments)
}

#[test]
fn attention_checks_its_sizes_its_mask_and_its_blocks() {
    on("Ascend910B3", |stream, zeros| {
        for (dtype, queries, size, words) in [
            (F16, 3, 16, ""),
            (BF16, 1, 20, ""),
            (F16, 3, 20, "multiple of 16"),
            (F16, 1, 528, "above 512"),
            (F32, 3, 16, "f32"),
        ] {
            let x = zeros(dtype, &[1, queries, 2, size]);
            expect(attend([&x, &x], None, 0, None), words);
        }
        let x = zeros(F16, &[1, 3, 2, 16]);
        for (mask, mode, words) in [
            (Some([3, 3]), 0, ""),
            (Some([2, 3]), 0, "does not fit"),
            (Some([3, 3]), 3, "does not fit"),
            (None, 3, "needs a mask"),
            (Some([3, 3]), 5, "sparseMode 5"),
        ] {
            expect(
                attend(
                    [&x, &x],
                    mask.map(|shape| zeros(Bool, &shape)).as_ref(),
                    mode,
                    None,
                ),
                words,
            );
        }
        attend([&x, &x], Some(&zeros(Bool, &[2048, 2048])), 3, None).unwrap();
        expect_finding(stream, "above the diagonal");
        for (queries, block, len, words) in [
            (3, 128, 128, ""),
            (1, 16, 5, ""),
            (3, 16, 5, "multiple of 128"),
            (1, 8, 5, "multiple of 16"),
            (1, 16, 17, "from 0 to 16"),
        ] {
            let operands = [
                &zeros(F16, &[1, queries, 2, 16]),
                &zeros(F16, &[2, block, 32]),
            ];
            expect(
                attend(operands, None, 0, Some((&zeros(I32, &[1, 1]), len))),
                words,
            );
        }
        let table = Tensor::from_slice(stream, &[2i32], [1, 1]).unwrap();
        attend([&x, &zeros(F16, &[2, 128, 32])], None, 0, Some((&table, 3))).unwrap();
        expect_finding(stream, "a block of blockTable is 2");
    });
    for (soc, words) in [
        ("Ascend310P3", "no such kernel"),
        ("Ascend950PR_9599", "361001"),
    ] {
        on(soc, |_, zeros| {
            expect(
                attend([&zeros(F16, &[1, 3, 2, 16]); 2], None, 0, None),
                words,
            )
        });
    }
}

#[test]
fn slots_must_be_distinct_and_in_range() {
    on("Ascend910B3", |stream, zeros| {
        let (x, keys, values) = (
            zeros(F16, &[2, 1, 16]),
            zeros(F16, &[1, 4, 1, 16]),
            zeros(F16, &[1, 4, 1, 16]),
        );
        for (slots, words) in [
            ([0i32, 3], ""),
            ([0, 4], "a slot is 4"),
            ([-1, 0], "a slot is -1"),
            ([1, 1], "twice"),
        ] {
            let slots = Tensor::from_slice(stream, &slots, [2]).unwrap();
            launch!(
                stream,
                aclnnScatterPaKvCache(
                    &x,
                    InOut(&keys),
                    &slots,
                    &x,
                    InOut(&values),
                    NO,
                    NO,
                    NO,
                    NO,
                    NO,
                    NO,
                    NO
                )
            )
            .unwrap();
            if !words.is_empty() {
                expect_finding(stream, words);
            }
        }
    });
}

#[test]
fn rotary_and_swiglu_check_their_shapes() {
    on("Ascend910B3", |stream, zeros| {
        for (shape, angles, mode, words) in [
            ([2, 3, 4, 8], [2, 3, 1, 8], 0i64, ""),
            ([2, 3, 4, 8], [2, 3, 1, 8], 1, "does not take"),
            ([2, 3, 4, 8], [1, 3, 4, 8], 0, "does not take"),
            ([1000, 3, 2, 2], [1, 3, 1, 2], 0, "does not take"),
            ([1, 1, 1, 896], [1, 1, 1, 896], 0, "below 896"),
        ] {
            let (x, cos, out) = (zeros(F16, &shape), zeros(F16, &angles), zeros(F16, &shape));
            expect(
                launch!(
                    stream,
                    aclnnRotaryPositionEmbedding(&x, &cos, &cos, mode, Out(&out))
                ),
                words,
            );
        }
    });
    on("Ascend310P3", |stream, zeros| {
        for (len, words) in [(64, ""), (32, "64 bytes"), (65, "not even")] {
            let (x, out) = (zeros(F16, &[2, len]), zeros(F16, &[2, len / 2]));
            expect(launch!(stream, aclnnSwiGlu(&x, 1i64, Out(&out))), words);
        }
    });
}

#[test]
fn a_quantized_product_checks_its_groups_and_its_bias() {
    on("Ascend910B3", |stream, zeros| {
        for (dtype, bias, group, groups, words) in [
            (BF16, F32, 32, 2, ""),
            (BF16, BF16, 32, 2, "not f32"),
            (F16, F16, 16, 4, "multiple of 32"),
            (F16, F16, 64, 1, "below 64"),
            (F16, F16, 0, 2, "has shape"),
        ] {
            let (x, weight, scale) = (
                zeros(dtype, &[3, 64]),
                zeros(I8, &[64, 4]),
                zeros(dtype, &[groups, 4]),
            );
            let (bias, out) = (zeros(bias, &[4]), zeros(dtype, &[3, 4]));
            expect(
                launch!(
                    stream,
                    aclnnWeightQuantBatchMatmulV2(
                        &x,
                        &weight,
                        &scale,
                        NO,
                        NO,
                        NO,
                        &bias,
                        Int32(group),
                        Out(&out)
                    )
                ),
                words,
            );
        }
    });
}

#[test]
fn vision_checks_its_formats_and_each_chips_precision() {
    for (soc, of_f32, of_hf32) in [
        ("Ascend910B3", "", "HF32"),
        ("Ascend310P3", "cubeMathType 0", ""),
    ] {
        on(soc, |stream, zeros| {
            let (one, none) = (&[1i64; 2][..], &[0i64; 2][..]);
            for (dtype, is_nd, stride, words) in [
                (F16, false, 1i64, ""),
                (F16, true, 1, "refuses ND"),
                (F16, false, 64, "1 to 63"),
                (F32, false, 1, of_f32),
            ] {
                let (weight, out) = (zeros(dtype, &[1; 4]), zeros(dtype, &[1; 4]));
                let x = if is_nd {
                    Described::new(&weight).format(ACL_FORMAT_ND)
                } else {
                    Described::new(&weight)
                };
                expect(
                    launch!(
                        stream,
                        aclnnConvolution(
                            &x,
                            &weight,
                            NO,
                            &[stride; 2][..],
                            none,
                            one,
                            false,
                            none,
                            1i64,
                            Out(&out),
                            0i8
                        )
                    ),
                    words,
                );
            }
            let (x, out) = (zeros(F32, &[1; 4]), zeros(F32, &[1; 4]));
            for (mode, words) in [(0i8, of_f32), (1, of_hf32)] {
                expect(
                    launch!(
                        stream,
                        aclnnAvgPool2d(&x, one, one, none, false, true, 0i64, mode, Out(&out))
                    ),
                    words,
                );
            }
            expect(
                launch!(stream, aclnnUpsampleNearest2d(&x, one, Out(&out))),
                if of_f32.is_empty() { "" } else { "f32" },
            );
        });
    }
}
