//! Outputs that the device has sliced.

use std::time::Duration;

use ascend_rt::sys::acl::*;
use ascend_sim::Machine;
use ascend_sim::tdt::{Item, Message, Peer};
use ascend_tdt::{Error, Received, Receiver};

use crate::{LONG, device};

fn output() -> Message {
    let counting = Vec::from_iter((0..12u32).flat_map(u32::to_ne_bytes));
    let items = [
        Item::tensor(ACL_UINT8, &[], &[9]),
        Item::tensor(ACL_UINT32, &[3, 4], &counting),
        Item::tensor(ACL_STRING, &[], b"a longer line of text"),
    ];
    Message::new(items).named("dump")
}

fn check_output(received: &Received) {
    let [scalar, matrix, text] = &received.tensors[..] else {
        panic!("{received:?}")
    };
    assert_eq!(
        (&*received.name, scalar.as_bytes(), matrix.shape()),
        ("dump", &[9][..], &[3, 4][..])
    );
    assert!(matrix.as_slice::<u32>().unwrap().iter().copied().eq(0..12));
    assert_eq!(text.as_text().unwrap(), "a longer line of text");
}

fn with_receiver(test: impl FnOnce(&Receiver, &dyn Fn(Vec<Message>))) {
    Machine::new().run(|| {
        let peer = Peer::new(0, "out");
        let produce = |messages: Vec<_>| {
            messages
                .into_iter()
                .for_each(|message| peer.produce(message, LONG).unwrap())
        };
        test(&Receiver::new(&device(), "out", 256).unwrap(), &produce);
    });
}

#[test]
fn slices_of_any_size_are_put_together_again() {
    with_receiver(|receiver, produce| {
        for bytes in 1..80 {
            produce(output().sliced(bytes));
            check_output(&receiver.try_recv().unwrap());
            assert!(receiver.is_empty().unwrap());
        }
    });
}

#[test]
fn a_timeout_between_slices_loses_none_and_the_name_may_come_alone() {
    with_receiver(|receiver, produce| {
        let mut messages = output().sliced(10);
        messages[0].name = None;
        messages.insert(0, Message::new([]).named("dump"));
        for message in messages {
            assert!(matches!(
                receiver.recv_timeout(Duration::from_millis(1)),
                Err(Error::Timeout)
            ));
            produce(vec![message]);
        }
        check_output(&receiver.recv().unwrap());
    });
}

#[test]
fn a_broken_output_is_one_error_and_the_next_is_whole() {
    type Damage = fn(&mut Vec<Message>);
    let cases: [(Damage, &str); 8] = [
        (
            |messages| drop(messages.remove(2)),
            "slice 2 of 5 came in place of slice 1 of 5",
        ),
        (
            |messages| messages.insert(2, messages[1].clone()),
            "slice 0 of 5 came in place of slice 1 of 5",
        ),
        (
            |messages| messages[2].items[0].data.push(0),
            "takes 48 bytes, but 49 came",
        ),
        (
            |messages| messages[2].items[0].data.clear(),
            "takes 48 bytes, but 38 came",
        ),
        (
            |messages| messages[2].items[0].dtype = ACL_INT32,
            "another type",
        ),
        (
            |messages| messages[1].items[0].dims[0] = -3,
            "the shape [-3, 4]",
        ),
        (
            |messages| messages[1].items[0].dims[0] = i64::MAX,
            "too large",
        ),
        (
            |messages| {
                messages.truncate(3);
                messages[2].items[0].kind = ACL_TENSOR_DATA_END_TENSOR;
            },
            "it ends before slice 2 of 5",
        ),
    ];
    with_receiver(|receiver, produce| {
        for (damage, reason) in cases {
            let mut messages = output().sliced(10);
            damage(&mut messages);
            produce([messages, output().sliced(7)].concat());
            let error = receiver.try_recv().unwrap_err();
            assert!(
                matches!(error, Error::Malformed(_)) && error.to_string().contains(reason),
                "{error}"
            );
            check_output(&receiver.try_recv().unwrap());
        }
    });
}

#[test]
fn a_dataset_that_cuts_a_sliced_output_short_is_not_lost() {
    with_receiver(|receiver, produce| {
        let start = || output().sliced(10)[..3].to_vec();
        produce(
            [
                start(),
                vec![output()],
                start(),
                vec![Message::new([Item::abnormal()])],
            ]
            .concat(),
        );
        assert!(matches!(receiver.try_recv(), Err(Error::Malformed(_))));
        assert_eq!(receiver.try_recv().unwrap().tensors.len(), 3);
        assert!(matches!(receiver.try_recv(), Err(Error::Malformed(_))));
        assert!(receiver.try_recv().unwrap().marker.is_some());

        let next = Message::new([Item::tensor(ACL_UINT8, &[], &[1])]).named("next");
        produce([start(), vec![next]].concat());
        assert!(receiver.try_recv().is_err());
        assert_eq!(receiver.try_recv().unwrap().name, "next");

        // Cut between two tensors, where only the name shows it.
        let first = output().named("other").sliced(10)[..1].to_vec();
        produce([first, output().sliced(10)].concat());
        assert!(matches!(receiver.try_recv(), Err(Error::Malformed(_))));
        check_output(&receiver.try_recv().unwrap());
    });
}

#[test]
fn cleaning_forgets_the_slices_that_have_come() {
    with_receiver(|receiver, produce| {
        let mut messages = output().sliced(10);
        let rest = messages.split_off(3);
        produce(messages);
        assert!(matches!(receiver.try_recv(), Err(Error::Empty)));
        produce(rest);
        receiver.clean().unwrap();
        produce(output().sliced(10));
        check_output(&receiver.try_recv().unwrap());
    });
}
