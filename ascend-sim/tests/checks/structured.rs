//! The checks of the operators that index, pad, repeat and attend, and those that torch_npu never
//! calls. tests/torch_npu compares the values of the others with PyTorch's.

use std::ptr::null;

use ascend_sim::sys::aclnn::*;

use crate::call::*;
use crate::raw::*;

const INVALID: i32 = ACLNN_ERR_PARAM_INVALID;

/// The list owns its members, so it takes their descriptors and gives back their memory.
fn list(members: Vec<Data>) -> (Owned<aclTensorList>, Vec<Owned>) {
    let raw: Vec<_> = members.iter().map(|data| data.raw().cast_const()).collect();
    let list = c!(ACLNN.aclCreateTensorList(raw.as_ptr(), raw.len() as u64));
    let memory = members.into_iter().map(|data| {
        std::mem::forget(data.tensor);
        data.memory
    });
    (
        Owned(list, |list| ok!(ACLNN.aclDestroyTensorList(list))),
        memory.collect(),
    )
}

#[track_caller]
fn assert_found(kind: FindingKind, words: &str) {
    let findings = control::take_findings();
    let is_expected =
        matches!(&findings[..], [one] if one.kind == kind && one.message.contains(words));
    assert!(is_expected, "{findings:?}");
}

/// Runs `call` on three ones with a good index, and then with bad ones, which must change nothing.
fn is_guarded(call: impl Fn(&Data, Data, &Data) -> i32) {
    for last in [2, 3, -4, i64::MAX, i64::MIN] {
        Machine::new().run(|| {
            start();
            let (target, values) = (Data::row(&[1f32; 3]), Data::row(&[5f32, 7.0]));
            call(&target, Data::row(&[0, last]), &values);
            let changed = target.get::<f32>() != [1.0; 3] || values.get::<f32>() != [5.0, 7.0];
            assert_eq!(changed, last == 2, "index {last}");
            if last != 2 {
                assert_found(FindingKind::Index, &format!("is {last},"));
            }
        });
    }
}

#[test]
fn an_index_out_of_range_is_a_finding_and_moves_nothing() {
    is_guarded(|x, at, y| {
        run!(aclnnInplaceScatterGetWorkspaceSize(
            x.raw(),
            0,
            at.raw(),
            y.raw(),
            0
        ))
    });
    is_guarded(|x, at, y| {
        run!(aclnnScatterAddGetWorkspaceSize(
            x.raw(),
            0,
            at.raw(),
            y.raw(),
            x.raw()
        ))
    });
    is_guarded(|x, at, y| {
        run!(aclnnInplaceIndexCopyGetWorkspaceSize(
            x.raw(),
            0,
            at.raw(),
            y.raw()
        ))
    });
    is_guarded(|x, at, y| {
        run!(aclnnInplacePutGetWorkspaceSize(
            x.raw(),
            at.raw(),
            y.raw(),
            true
        ))
    });
    is_guarded(|x, at, y| run!(aclnnTakeGetWorkspaceSize(x.raw(), at.raw(), y.raw())));
    is_guarded(|x, at, y| run!(aclnnGatherV2GetWorkspaceSize(x.raw(), 0, at.raw(), y.raw())));
    is_guarded(|x, at, y| {
        let alpha = scalar(1f32);
        run!(aclnnIndexAddGetWorkspaceSize(
            x.raw(),
            0,
            at.raw(),
            y.raw(),
            alpha.0,
            x.raw()
        ))
    });
    is_guarded(|x, at, y| {
        let (indices, _memory) = list(vec![at]);
        run!(aclnnIndexGetWorkspaceSize(x.raw(), indices.0, y.raw()))
    });
    is_guarded(|x, at, y| {
        let (indices, _memory) = list(vec![at]);
        run!(aclnnIndexPutImplGetWorkspaceSize(
            x.raw(),
            indices.0,
            y.raw(),
            false,
            true
        ))
    });
    is_guarded(|x, at, y| {
        let (scores, total) = (Data::new(&[3f32; 6], &[2, 3]), Data::zeros::<f32>(&[]));
        run!(aclnnNLLLossGetWorkspaceSize(
            scores.raw(),
            at.raw(),
            x.raw(),
            0,
            -100,
            y.raw(),
            total.raw()
        ))
    });
}

#[test]
fn counts_that_do_not_fit_the_data_are_findings() {
    on(&[(A2, ())], |()| {
        let (x, out) = (Data::row(&[1i32, 2]), Data::zeros::<i32>(&[3]));
        let repeat = |counts: [i64; 2]| {
            let counts = Data::row(&counts);
            run!(aclnnRepeatInterleaveGetWorkspaceSize(
                x.raw(),
                counts.raw(),
                3,
                out.raw()
            ))
        };
        assert_eq!((repeat([1, 2]), out.get::<i32>()), (0, vec![1, 2, 2]));
        repeat([i64::MAX, i64::MAX]);
        assert_found(FindingKind::OutOfBounds, "outputSize is 3");
        repeat([4, -1]);
        assert_found(FindingKind::Index, "negative");
        let mask = Data::bools(&[1, 1, 1]);
        run!(aclnnInplaceMaskedScatterGetWorkspaceSize(
            out.raw(),
            mask.raw(),
            x.raw()
        ));
        assert_found(FindingKind::OutOfBounds, "the source has 2");
        let short = Data::zeros::<i64>(&[2, 1]);
        run!(aclnnNonzeroGetWorkspaceSize(out.raw(), short.raw()));
        assert_found(FindingKind::OutOfBounds, "no contiguous room");
    });
}

#[test]
fn a_mask_indexes_as_its_true_places_do() {
    on(&[(A2, ())], |()| {
        let (x, out) = (
            Data::new(&[0i32, 1, 2, 3, 4, 5], &[2, 3]),
            Data::zeros::<i32>(&[2, 2]),
        );
        let (indices, _memory) = list(vec![Data::zeros::<i32>(&[0]), Data::bools(&[1, 0, 1])]);
        assert_eq!(
            run!(aclnnIndexGetWorkspaceSize(x.raw(), indices.0, out.raw())),
            0
        );
        assert_eq!(out.get::<i32>(), [0, 2, 3, 5]);
    });
}

#[test]
fn operators_that_torch_npu_never_calls_give_numpys_values() {
    on(&[(A2, ())], |()| {
        let x = Data::new(&[4i32, 9, 2, 8, 1, 6], &[2, 3]);
        let (out, order) = (Data::zeros::<i32>(&[3, 2]), ints(&[-1, 0]));
        assert_eq!(
            run!(aclnnPermuteGetWorkspaceSize(x.raw(), order.0, out.raw())),
            0
        );
        assert_eq!(out.get::<i32>(), [4, 8, 9, 1, 2, 6]);
        let out = Data::zeros::<i32>(&[2, 2]);
        assert_eq!(
            run!(aclnnSliceGetWorkspaceSize(
                x.raw(),
                -1,
                i64::MIN,
                i64::MAX,
                2,
                out.raw()
            )),
            0
        );
        assert_eq!(out.get::<i32>(), [4, 2, 8, 6]);
        let (index, out) = (
            Data::new(&[2i32, -2], &[2, 1]),
            Data::zeros::<i32>(&[2, 2, 1]),
        );
        assert_eq!(
            run!(aclnnGatherV2GetWorkspaceSize(
                x.raw(),
                1,
                index.raw(),
                out.raw()
            )),
            0
        );
        assert_eq!(out.get::<i32>(), [2, 9, 6, 1]);
        let out = Data::zeros::<i64>(&[2, 3]);
        assert_eq!(
            run!(aclnnArgsortGetWorkspaceSize(x.raw(), 1, true, out.raw())),
            0
        );
        assert_eq!(out.get::<i64>(), [1, 0, 2, 0, 2, 1]);
    });
}

#[test]
fn extreme_pads_repeats_and_shifts_are_refused_or_computed() {
    on(&[(A2, ())], |()| {
        let (x, out) = (
            Data::new(&[1f32, 2.0, 3.0], &[1, 3]),
            Data::zeros::<f32>(&[1, 3]),
        );
        let (pads, value) = (ints(&[i64::MAX, -i64::MAX]), scalar(0f32));
        assert_eq!(
            run!(aclnnConstantPadNdGetWorkspaceSize(
                x.raw(),
                pads.0,
                value.0,
                out.raw()
            )),
            INVALID
        );
        assert_eq!(
            run!(aclnnReflectionPad1dGetWorkspaceSize(
                x.raw(),
                pads.0,
                out.raw()
            )),
            INVALID
        );
        assert_eq!(
            run!(aclnnReplicationPad1dGetWorkspaceSize(
                x.raw(),
                pads.0,
                out.raw()
            )),
            0
        );
        assert_eq!(out.get::<f32>(), [1.0; 3]);
        let repeats = ints(&[i64::MAX; 2]);
        assert_eq!(
            run!(aclnnRepeatGetWorkspaceSize(x.raw(), repeats.0, out.raw())),
            INVALID
        );
        // i64::MIN is 1 more than a multiple of 3.
        let (shifts, dims) = (ints(&[i64::MIN]), ints(&[1]));
        assert_eq!(
            run!(aclnnRollGetWorkspaceSize(
                x.raw(),
                shifts.0,
                dims.0,
                out.raw()
            )),
            0
        );
        assert_eq!(out.get::<f32>(), [3.0, 1.0, 2.0]);
    });
}

#[test]
fn dtypes_depend_on_the_chip() {
    on(
        &[(A2, 0), (A_950, 0), (A_310P, INVALID), (FIRST_910, INVALID)],
        |expected| {
            let (x, out) = (Data::row(&[1i16, 2]), Data::zeros::<i16>(&[2]));
            let (shifts, dims) = (ints(&[1]), ints(&[0]));
            assert_eq!(
                run!(aclnnRollGetWorkspaceSize(
                    x.raw(),
                    shifts.0,
                    dims.0,
                    out.raw()
                )),
                expected
            );
        },
    );
    on(&[(A2, INVALID), (A_950, 0)], |expected| {
        let (x, out, dims) = (Data::row(&[1u32, 2]), Data::zeros::<u32>(&[2]), ints(&[0]));
        assert_eq!(
            run!(aclnnFlipGetWorkspaceSize(x.raw(), dims.0, out.raw())),
            expected
        );
    });
}

/// Attention of one query to two keys with equal scores, whose values are 2 and 6.
fn attend(
    kept: *mut aclTensor,
    mask: *mut aclTensor,
    keep: f64,
    precision: i64,
    mode: i64,
) -> Result<f32, i32> {
    let (query, key) = (
        Data::zeros::<f32>(&[1, 1, 1]),
        Data::zeros::<f32>(&[1, 2, 1]),
    );
    let (value, out) = (
        Data::new(&[2f32, 6.0], &[1, 2, 1]),
        Data::zeros::<f32>(&[1, 1, 1]),
    );
    let [maxima, sums] = [(); 2].map(|()| Data::zeros::<f32>(&[1, 1, 1, 8]));
    let code = run!(aclnnFlashAttentionScoreGetWorkspaceSize(
        query.raw(),
        key.raw(),
        value.raw(),
        NO_TENSOR,
        kept,
        NO_TENSOR,
        mask,
        null(),
        1.0,
        keep,
        9,
        9,
        1,
        c"BSH".as_ptr().cast_mut(),
        precision,
        mode,
        maxima.raw(),
        sums.raw(),
        NO_TENSOR,
        out.raw()
    ));
    if code == 0 {
        Ok(out.get::<f32>()[0])
    } else {
        Err(code)
    }
}

#[test]
fn attention_needs_an_a2() {
    on(
        &[
            (A2, Ok(4.0)),
            (A_310P, Err(ACLNN_ERR_INNER_FIND_KERNEL_ERROR)),
        ],
        |expected| {
            assert_eq!(attend(NO_TENSOR, NO_TENSOR, 1.0, 0, 0), expected);
        },
    );
}

#[test]
fn attention_follows_its_masks() {
    on(&[(A2, ())], |()| {
        let (kept, all) = (Data::row(&[0b10u8]), Data::new(&[1u8, 1], &[1, 2]));
        assert_eq!(attend(kept.raw(), NO_TENSOR, 0.25, 0, 0), Ok(12.0));
        assert_eq!(attend(NO_TENSOR, all.raw(), 1.0, 0, 0), Ok(4.0));
        assert_eq!(attend(NO_TENSOR, all.raw(), 1.0, 2, 0), Ok(0.0));
        assert_eq!(attend(NO_TENSOR, all.raw(), 1.0, 0, 2), Err(INVALID));
        let flat = Data::strided(&[0u8], &[2048, 2048], &[0, 0]);
        let _ = attend(NO_TENSOR, flat.raw(), 1.0, 0, 2);
        assert_found(FindingKind::Undefined, "above the diagonal");
    });
}

/// Large enough for several cores, so that one picks from the input while another writes the output.
#[test]
fn an_output_may_lie_between_the_elements_that_are_picked() {
    on(&[(A2, ())], |()| {
        let count = 1 << 17;
        let pairs = Vec::from_iter((0..count).flat_map(|at| [at, -1i64]));
        let input = Data::strided(&pairs, &[count], &[2]);
        let index = Data::row(&Vec::from_iter((0..count).rev()));
        let (dims, storage) = ([count], [2 * count]);
        let odd = c!(ACLNN.aclCreateTensor(
            dims.as_ptr(),
            1,
            ACL_INT64,
            [2].as_ptr(),
            1,
            ACL_FORMAT_ND,
            storage.as_ptr(),
            1,
            input.memory.0
        ));
        assert_eq!(
            run!(aclnnIndexSelectGetWorkspaceSize(
                input.raw(),
                0,
                index.raw(),
                odd
            )),
            0
        );
        ok!(ACLNN.aclDestroyTensor(odd));
        let expected = (0..count).flat_map(|at| [at, count - 1 - at]);
        assert!(input.get::<i64>().into_iter().eq(expected));
    });
}

#[test]
fn a_gap_of_ours_is_not_blamed_on_cann() {
    on(&[(A2, ())], |()| {
        let dims = [1];
        let z = Data::described(&[0; 8], ACL_COMPLEX64, ACL_FORMAT_ND, [&dims, &[], &dims]);
        assert_eq!(run!(aclnnExpGetWorkspaceSize(z.raw(), z.raw())), INVALID);
        assert!(message().contains("complex64, which is not simulated"));
    });
}

#[test]
fn a_dropout_mask_must_have_a_bit_for_each_element() {
    on(&[(A2, ())], |()| {
        let (x, short) = (Data::zeros::<f32>(&[129]), Data::zeros::<u8>(&[16]));
        let fill = |shape: &[i64], probability| {
            let shape = ints(shape);
            run!(aclnnDropoutGenMaskV2GetWorkspaceSize(
                shape.0,
                probability,
                0,
                0,
                ACL_FLOAT,
                short.raw()
            ))
        };
        for (shape, probability) in [
            ([129, 1], 0.5),
            ([-2, -64], 0.5),
            ([i64::MAX, 4], 0.5),
            ([2, 64], 1.5),
        ] {
            assert_eq!(fill(&shape, probability), INVALID, "{shape:?}");
        }
        assert_eq!(
            (fill(&[2, 64], 0.0), short.get::<u8>()),
            (0, vec![0xFF; 16])
        );
        assert_eq!((fill(&[2, 64], 1.0), short.get::<u8>()), (0, vec![0; 16]));
        assert_eq!(
            run!(aclnnDropoutDoMaskGetWorkspaceSize(
                x.raw(),
                short.raw(),
                0.5,
                x.raw()
            )),
            INVALID
        );
    });
}
