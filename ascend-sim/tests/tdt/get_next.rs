//! GetNext as a single operator.

use std::ptr::null;

use ascend_sim::tdt::Item;

use crate::objects::*;
use crate::raw::*;

/// Launches GetNext on channel `a` with one output, whose attributes say that its shape is `said`.
fn launch(
    dtype: aclDataType,
    dims: &[i64],
    said: &[i64],
    to: Pointer,
    size: usize,
    stream: &Owned,
) -> i32 {
    let description = c!(aclCreateTensorDesc(
        dtype,
        dims.len() as i32,
        dims.as_ptr(),
        ACL_FORMAT_ND
    ));
    let (buffer, attributes) = (c!(aclCreateDataBuffer(to, size)), c!(aclopCreateAttr()));
    ok!(aclopSetAttrString(
        attributes,
        c"channel_name".as_ptr(),
        c"a".as_ptr()
    ));
    ok!(aclopSetAttrListDataType(
        attributes,
        c"output_types".as_ptr(),
        1,
        &dtype
    ));
    ok!(aclopSetAttrListListInt(
        attributes,
        c"output_shapes".as_ptr(),
        1,
        &(said.len() as i32),
        &said.as_ptr()
    ));
    let code = c!(aclopCompileAndExecute(
        c"GetNext".as_ptr(),
        0,
        null(),
        null(),
        1,
        &description.cast_const(),
        &buffer,
        attributes,
        ACL_ENGINE_SYS,
        ACL_COMPILE_SYS,
        null(),
        stream.0
    ));
    c!(aclopDestroyAttr(attributes));
    ok!(aclDestroyDataBuffer(buffer));
    c!(aclDestroyTensorDesc(description));
    code
}

fn get_byte(to: Pointer, stream: &Owned) {
    assert_eq!(
        launch(ACL_UINT8, &[1], &[1], to, 1, stream),
        0,
        "{}",
        message()
    );
}

fn in_each_order(test: impl Fn(&Channel, &Owned, &Owned)) {
    for machine in [
        Machine::new().seed(0),
        Machine::new().seed(3),
        Machine::new().eager(),
    ] {
        machine.run(|| {
            start();
            test(&Channel::new(c"a", 2).unwrap(), &device(64), &stream());
        });
    }
}

#[test]
fn it_waits_for_its_dataset_and_a_full_channel_lets_it_run() {
    in_each_order(|channel, memory, stream| {
        (0..5).for_each(|index| get_byte(memory.at(index), stream));
        assert_eq!(
            c!(aclrtSynchronizeStreamWithTimeout(stream.0, 5)),
            ACL_ERROR_RT_STREAM_SYNC_TIMEOUT
        );
        for value in 0..5 {
            assert_eq!(
                channel.send(&[Item::tensor(ACL_UINT8, &[], &[value])], -1),
                0
            );
        }
        assert_eq!((sync(stream), read(memory.0, 5)), (0, vec![0, 1, 2, 3, 4]));
    });
}

#[test]
fn a_launch_frees_a_sender_that_is_already_blocked() {
    in_each_order(|channel, memory, stream| {
        let send = || channel.send(&[bytes(&[1])], -1);
        assert_eq!(
            (send(), while_blocked(send, || get_byte(memory.0, stream))),
            (0, 0)
        );
        assert_eq!(sync(stream), 0);
    });
}

#[test]
fn markers_and_other_shapes_fail_the_synchronize() {
    in_each_order(|channel, memory, stream| {
        for (items, code) in [
            (vec![Item::end_of_sequence()], 507005),
            (vec![Item::abnormal()], 507018),
            (vec![bytes(&[1, 2])], 507018),
            (vec![bytes(&[1]), bytes(&[1])], 507018),
            (vec![Item::tensor(ACL_INT8, &[1], &[1])], 507018),
            (vec![bytes(&[1])], 0),
        ] {
            assert_eq!(channel.send(&items, -1), 0);
            get_byte(memory.0, stream);
            assert_eq!(sync(stream), code, "{items:?}");
        }
    });
}

#[test]
fn an_empty_channel_is_an_aicpu_timeout() {
    Machine::new().run(|| {
        start();
        let (_channel, memory, stream) = (Channel::new(c"a", 2), device(1), stream());
        ok!(aclrtSetOpExecuteTimeOut(1));
        get_byte(memory.0, &stream);
        assert_eq!(sync(&stream), 507017);
    });
}

#[test]
fn outputs_that_it_does_not_have_are_refused() {
    in_each_order(|_, memory, stream| {
        let codes = [
            launch(ACL_BF16, &[1], &[1], memory.0, 2, stream),
            launch(ACL_UINT8, &[], &[], memory.0, 1, stream),
            launch(ACL_FLOAT, &[2], &[2], memory.0, 7, stream),
            launch(ACL_UINT8, &[2], &[1, 2], memory.0, 2, stream),
        ];
        assert_eq!(codes, [100026, 100022, 100022, 100023]);
    });
}

#[test]
fn reading_its_output_early_is_a_finding() {
    twins(FindingKind::Race, "aclrtMemcpy", |wrong| {
        let (channel, memory, stream) = (Channel::new(c"a", 2).unwrap(), device(1), stream());
        channel.send(&[bytes(&[1])], -1);
        get_byte(memory.0, &stream);
        if !wrong {
            sync(&stream);
        }
        read(memory.0, 1);
        sync(&stream);
    });
}

#[test]
fn an_output_on_the_host_is_a_finding() {
    twins(
        FindingKind::WrongDevice,
        "aclopCompileAndExecute",
        |wrong| {
            let (channel, stream) = (Channel::new(c"a", 2).unwrap(), stream());
            let memory = if wrong { pinned(1) } else { device(1) };
            channel.send(&[bytes(&[1])], -1);
            get_byte(memory.0, &stream);
            sync(&stream);
        },
    );
}

#[test]
fn destroying_its_channel_before_it_has_run_is_a_finding() {
    twins(FindingKind::Race, "acltdtDestroyChannel", |wrong| {
        let (channel, memory, stream) = (Channel::new(c"a", 2).unwrap(), device(1), stream());
        channel.send(&[bytes(&[1])], -1);
        get_byte(memory.0, &stream);
        if !wrong {
            sync(&stream);
        }
        drop(channel);
        sync(&stream);
    });
}
