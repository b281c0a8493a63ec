use std::ptr::null_mut;

use crate::call::repeat;
use crate::raw::FindingKind::*;
use crate::raw::*;

#[test]
fn a_view_must_stay_within_its_allocation() {
    twins(OutOfBounds, "aclnnAbs", |buggy| {
        let (memory, out, stream) = (device(64), device(64), stream());
        abs(
            &view(memory.0, ACL_FLOAT, &[4], &[4], 3 + i64::from(buggy)),
            &floats(out.0, 4),
            &stream,
        );
    });
}

#[test]
fn a_tensor_needs_padding_after_it() {
    twins(OutOfBounds, "aclnnAbs", |buggy| {
        let (mut memory, stream) = (null_mut(), stream());
        ok!(aclrtMallocAlign32(
            &mut memory,
            if buggy { 64 } else { 96 },
            ACL_MEM_MALLOC_HUGE_FIRST
        ));
        abs(&floats(memory, 16), &floats(memory, 16), &stream);
        sync(&stream);
        ok!(aclrtFree(memory));
    });
}

#[test]
fn a_tensors_data_is_aligned_and_its_offset_does_the_rest() {
    twins(Misaligned, "aclnnAbs", |buggy| {
        let (memory, stream) = (device(64), stream());
        let tensor = if buggy {
            floats(memory.at(4), 4)
        } else {
            view(memory.0, ACL_FLOAT, &[4], &[1], 1)
        };
        abs(&tensor, &tensor, &stream);
    });
}

#[test]
fn operands_are_on_the_streams_device() {
    for other_device in [false, true] {
        twins(WrongDevice, "aclnnAbs", |buggy| {
            ok!(aclrtSetDevice(1));
            let elsewhere = if other_device { device(64) } else { pinned(64) };
            ok!(aclrtSetDevice(0));
            let (memory, stream) = (device(64), stream());
            abs(
                &floats(if buggy { elsewhere.0 } else { memory.0 }, 4),
                &floats(memory.0, 4),
                &stream,
            );
        });
    }
}

#[test]
fn an_output_overlaps_neither_itself_nor_part_of_an_input() {
    twins(Overlap, "aclnnAbs", |buggy| {
        let (memory, out, stream) = (device(64), device(64), stream());
        abs(
            &floats(memory.0, 4),
            &view(out.0, ACL_FLOAT, &[4], &[i64::from(!buggy)], 0),
            &stream,
        );
    });
    twins(Overlap, "aclnnAbs", |buggy| {
        let (memory, stream) = (device(64), stream());
        abs(
            &floats(memory.0, 4),
            &view(memory.0, ACL_FLOAT, &[4], &[1], buggy.into()),
            &stream,
        );
    });
}

#[test]
fn an_executor_runs_twice_only_if_it_is_repeatable() {
    twins(UseAfterFree, "aclnnAbs", |buggy| {
        let (memory, stream) = (device(64), stream());
        let tensor = floats(memory.0, 4);
        let executor = plan_abs(&tensor, &tensor);
        if !buggy {
            ok!(ACLNN.aclSetAclOpExecutorRepeatable(executor));
        }
        ok!(ACLNN.aclnnAbs(null_mut(), 0, executor, stream.0));
        assert_eq!(
            c!(ACLNN.aclnnAbs(null_mut(), 0, executor, stream.0)) == 0,
            !buggy
        );
        if !buggy {
            ok!(ACLNN.aclDestroyAclOpExecutor(executor));
        }
    });
}

#[test]
fn descriptors_outlive_the_launch() {
    twins(UseAfterFree, "aclnnAbs", |buggy| {
        let (memory, stream) = (device(64), stream());
        let tensor = floats(memory.0, 4);
        let executor = plan_abs(&tensor, &tensor);
        let _kept = (!buggy).then_some(tensor);
        ok!(ACLNN.aclnnAbs(null_mut(), 0, executor, stream.0));
    });
}

#[test]
fn a_list_destroys_its_members() {
    twins(DoubleFree, "aclDestroyTensor", |buggy| {
        let member = floats(null_mut(), 4).into_raw().cast_const();
        ok!(ACLNN.aclDestroyTensorList(c!(ACLNN.aclCreateTensorList(&member, 1))));
        if buggy {
            ok!(ACLNN.aclDestroyTensor(member));
        }
    });
}

#[test]
fn a_repeatable_executor_follows_a_new_address() {
    Machine::new().run(|| {
        start();
        let (first, second, out, stream) = (device(4), device(4), device(4), stream());
        write(second.0, &(-2f32).to_ne_bytes());
        let (input, output) = (floats(first.0, 1), floats(out.0, 1));
        let (earlier, executor) = (plan_abs(&input, &output), plan_abs(&input, &output));
        assert_eq!(c!(ACLNN.aclSetAclOpExecutorRepeatable(earlier)), 561000);
        ok!(ACLNN.aclSetAclOpExecutorRepeatable(executor));
        assert_eq!(
            c!(ACLNN.aclSetInputTensorAddr(executor, 1, input.0, second.0)),
            161002
        );
        ok!(ACLNN.aclSetInputTensorAddr(executor, 0, input.0, second.0));
        ok!(ACLNN.aclnnAbs(null_mut(), 0, executor, stream.0));
        assert_eq!(
            (sync(&stream), read(out.0, 4)),
            (0, 2f32.to_ne_bytes().to_vec())
        );
        // A NULL workspace frees even a repeatable executor.
        assert_eq!(
            c!(ACLNN.aclnnAbs(null_mut(), 8, executor, stream.0)),
            161001
        );
        ok!(ACLNN.aclDestroyAclOpExecutor(earlier));
    });
}

/// Finds the `k`-th of 3, 1, 2, with the workspace that `workspace` gives for the size demanded.
fn kthvalue(
    k: i64,
    dtype: aclDataType,
    workspace: impl Fn(usize) -> (Owned, usize),
) -> Result<(Vec<u8>, Owned), i32> {
    let (memory, stream) = (device(128), stream());
    write(memory.0, &[3, 1, 2]);
    let input = view(memory.0, dtype, &[3], &[1], 0);
    let (value, index) = (
        view(memory.at(32), dtype, &[], &[], 0),
        view(memory.at(64), ACL_INT64, &[], &[], 0),
    );
    let (mut size, mut executor) = (0, null_mut());
    match c!(ACLNN.aclnnKthvalueGetWorkspaceSize(
        input.0,
        k,
        -1,
        false,
        value.0,
        index.0,
        &mut size,
        &mut executor
    )) {
        0 => assert!(size > 0),
        code => return Err(code),
    }
    let (workspace, size) = workspace(size as usize);
    ok!(aclrtMemset(workspace.0, 64, 0, 64));
    ok!(ACLNN.aclnnKthvalue(workspace.0, size as u64, executor, stream.0));
    sync(&stream);
    Ok((
        [read(memory.at(32), 1), read(memory.at(64), 1)].concat(),
        workspace,
    ))
}

fn enough(size: usize) -> (Owned, usize) {
    (device(size), size)
}

#[test]
fn a_workspace_is_large_enough_and_on_the_device() {
    let mistakes: [fn(usize) -> (Owned, usize); 3] = [
        |size| (device(size), size - 1),
        |size| (device(size - 1), size),
        |size| (pinned(size), size),
    ];
    for mistake in mistakes {
        twins(Workspace, "aclnnKthvalue", |buggy| {
            drop(kthvalue(2, ACL_UINT8, if buggy { mistake } else { enough }))
        });
    }
}

#[test]
fn a_sort_overwrites_its_workspace() {
    Machine::new().run(|| {
        start();
        let (value_and_index, workspace) = kthvalue(2, ACL_UINT8, enough).unwrap();
        assert_eq!(value_and_index, [2, 2]);
        assert!(!read(workspace.0, 64).contains(&0));
    });
}

#[test]
fn kthvalue_refuses_what_cann_refuses() {
    for (soc, has_bf16) in [
        ("Ascend910B", false),
        ("Ascend310P3", false),
        ("Ascend910B1", true),
        ("Ascend910_9391", true),
    ] {
        Machine::new().soc(soc).run(|| {
            start();
            let code = |k, dtype| kthvalue(k, dtype, enough).err();
            assert_eq!(
                [
                    code(0, ACL_FLOAT),
                    code(4, ACL_FLOAT),
                    code(1, ACL_DOUBLE),
                    code(1, ACL_BOOL)
                ],
                [Some(161002); 4]
            );
            assert_eq!(code(1, ACL_BF16), (!has_bf16).then_some(161002));
        });
    }
}

fn matrix(data: Pointer, dtype: aclDataType, rows: i64, columns: i64) -> Owned<aclTensor> {
    view(data, dtype, &[rows, columns], &[columns, 1], 0)
}

#[test]
fn an_index_is_within_its_axis() {
    for operator in ["aclnnEmbedding", "aclnnIndexSelect", "aclnnGather"] {
        for wrong in [3i64, -4] {
            twins(Index, operator, |buggy| {
                let (memory, stream) = (device(128), stream());
                write(
                    memory.at(32),
                    &(if buggy { wrong } else { 2 }).to_ne_bytes(),
                );
                let (table, out) = (
                    matrix(memory.0, ACL_FLOAT, 3, 1),
                    matrix(memory.at(64), ACL_FLOAT, 1, 1),
                );
                let index = view(memory.at(32), ACL_INT64, &[1], &[1], 0);
                let square = matrix(memory.at(32), ACL_INT64, 1, 1);
                let (planned, launch) = match operator {
                    "aclnnEmbedding" => (
                        plan!(aclnnEmbeddingGetWorkspaceSize(table.0, index.0, out.0)),
                        ACLNN.aclnnEmbedding(),
                    ),
                    "aclnnIndexSelect" => (
                        plan!(aclnnIndexSelectGetWorkspaceSize(table.0, 0, index.0, out.0)),
                        ACLNN.aclnnIndexSelect(),
                    ),
                    _ => (
                        plan!(aclnnGatherGetWorkspaceSize(table.0, 0, square.0, out.0)),
                        ACLNN.aclnnGather(),
                    ),
                };
                // SAFETY: the simulator checks every pointer.
                let code = unsafe { launch.unwrap()(null_mut(), 0, planned.unwrap().1, stream.0) };
                assert_eq!((code, sync(&stream) != 0), (0, buggy));
            });
        }
    }
}

#[test]
fn a_matmul_demands_a_workspace_and_overwrites_it() {
    twins(Workspace, "aclnnMatmul", |buggy| {
        let (memory, stream) = (device(64), stream());
        write(memory.0, &3f32.to_ne_bytes());
        let (input, out) = (
            matrix(memory.0, ACL_FLOAT, 1, 1),
            matrix(memory.at(32), ACL_FLOAT, 1, 1),
        );
        let (size, executor) =
            plan!(aclnnMatmulGetWorkspaceSize(input.0, input.0, out.0, 0)).unwrap();
        let workspace = device(size as usize);
        write(workspace.0, &[0; 64]);
        ok!(ACLNN.aclnnMatmul(
            workspace.0,
            if buggy { 0 } else { size },
            executor,
            stream.0
        ));
        if sync(&stream) == 0 {
            assert_eq!(read(memory.at(32), 4), 9f32.to_ne_bytes());
            assert!(!read(workspace.0, 64).contains(&0));
        }
    });
}

#[test]
fn only_an_elementwise_operator_may_write_over_its_input() {
    twins(Overlap, "aclnnCumsum", |buggy| {
        let (memory, stream) = (device(64), stream());
        let (input, out) = (
            floats(memory.0, 4),
            floats(memory.at(if buggy { 0 } else { 32 }), 4),
        );
        let (_, executor) =
            plan!(aclnnCumsumGetWorkspaceSize(input.0, 0, ACL_FLOAT, out.0)).unwrap();
        ok!(ACLNN.aclnnCumsum(null_mut(), 0, executor, stream.0));
        sync(&stream);
    });
}

#[test]
fn argmax_needs_something_to_compare() {
    twins(Undefined, "aclnnArgMax", |buggy| {
        let (memory, stream) = (device(64), stream());
        let (input, out) = (
            floats(memory.0, (!buggy).into()),
            view(memory.at(32), ACL_INT64, &[], &[], 0),
        );
        let (_, executor) = plan!(aclnnArgMaxGetWorkspaceSize(input.0, 0, false, out.0)).unwrap();
        ok!(ACLNN.aclnnArgMax(null_mut(), 0, executor, stream.0));
        sync(&stream);
    });
}

#[test]
fn a_plan_with_a_raw_copy_refuses_to_be_repeated() {
    for (soc, into_a_prefix) in [("Ascend910B3", 0), ("Ascend310P3", 561000)] {
        Machine::new().soc(soc).run(|| {
            start();
            let memory = device(128);
            let (dense, target) = (floats(memory.0, 4), floats(memory.at(64), 4));
            let strided = view(memory.0, ACL_FLOAT, &[4], &[2], 0);
            assert_eq!(
                repeat(plan!(aclnnInplaceCopyGetWorkspaceSize(target.0, dense.0))),
                561000
            );
            assert_eq!(
                repeat(plan!(aclnnInplaceCopyGetWorkspaceSize(target.0, strided.0))),
                0
            );

            let prefix = c!(ACLNN.aclCreateTensor(
                &4,
                1,
                ACL_FLOAT,
                &1,
                0,
                ACL_FORMAT_ND,
                &8,
                1,
                memory.at(64)
            ));
            assert_eq!(
                repeat(plan!(aclnnAbsGetWorkspaceSize(dense.0, prefix))),
                into_a_prefix
            );
            ok!(ACLNN.aclDestroyTensor(prefix));
        });
    }
}

#[test]
fn each_chip_offers_its_own_matmul_precisions() {
    for (soc, f32_modes) in [
        ("Ascend910A", [false, true, true, false]),
        ("Ascend310P3", [false, true, true, false]),
        ("Ascend910B3", [true; 4]),
    ] {
        Machine::new().soc(soc).run(|| {
            start();
            let memory = device(64);
            let (input, out) = (
                matrix(memory.0, ACL_FLOAT, 2, 2),
                matrix(memory.at(32), ACL_FLOAT, 2, 2),
            );
            let codes = [0, 1, 2, 3].map(|mode| {
                plan!(aclnnMatmulGetWorkspaceSize(input.0, input.0, out.0, mode))
                    .map(|plan| repeat(Ok(plan)))
            });
            assert_eq!(
                codes,
                f32_modes.map(|offered| if offered { Ok(0) } else { Err(161002) })
            );
        });
    }
}

#[test]
fn rms_norm_refuses_a_second_output_that_is_too_small() {
    Machine::new().run(|| {
        start();
        let memory = device(256);
        let (input, gamma, out) = (
            matrix(memory.0, ACL_FLOAT, 2, 8),
            floats(memory.at(64), 8),
            matrix(memory.at(128), ACL_FLOAT, 2, 8),
        );
        for (rows, expected) in [(1, Err(561002)), (2, Ok(0))] {
            let rstd = matrix(memory.at(192), ACL_FLOAT, rows, 1);
            let planned = plan!(aclnnRmsNormGetWorkspaceSize(
                input.0, gamma.0, 1e-6, out.0, rstd.0
            ));
            assert_eq!(planned.map(|plan| repeat(Ok(plan))), expected);
        }
    });
}

#[test]
fn mixed_dtypes_are_promoted_and_a_float_result_needs_a_float_output() {
    Machine::new().run(|| {
        start();
        let (memory, stream) = (device(128), stream());
        write(memory.0, &[200]);
        write(memory.at(32), &(-100i8).to_ne_bytes());
        let one = |at, dtype| view(memory.at(at), dtype, &[1], &[1], 0);
        let (a, b, out) = (one(0, ACL_UINT8), one(32, ACL_INT8), one(64, ACL_INT32));
        assert_eq!(
            plan!(aclnnDivGetWorkspaceSize(a.0, b.0, out.0)),
            Err(161002)
        );
        let (_, executor) = plan!(aclnnMulGetWorkspaceSize(a.0, b.0, out.0)).unwrap();
        ok!(ACLNN.aclnnMul(null_mut(), 0, executor, stream.0));
        assert_eq!(
            (sync(&stream), read(memory.at(64), 4)),
            (0, (-20000i32).to_ne_bytes().to_vec())
        );
    });
}
