use std::ptr::null_mut;

use crate::raw::FindingKind::*;
use crate::raw::*;

#[test]
fn a_copy_must_stay_within_its_allocation() {
    twins(OutOfBounds, "aclrtMemcpy", |buggy| {
        write(device(100).at(36), &[0; 65][usize::from(!buggy)..])
    });
    twins(OutOfBounds, "aclrtMemcpyAsync", |buggy| {
        let (memory, host, stream) = (device(128), pinned(64), stream());
        copy(memory.0, host.0, 64 + usize::from(buggy), &stream);
    });
}

#[test]
fn freed_memory_cannot_be_used() {
    twins(UseAfterFree, "aclrtMemcpy", |buggy| {
        let (freed, alive) = (device(64).0, device(64));
        read(if buggy { freed } else { alive.0 }, 64);
    });
    twins(UseAfterFree, "aclrtMemcpyAsync", |buggy| {
        let freed = pinned(64).0;
        let (alive, memory, stream) = (pinned(64), device(64), stream());
        copy(memory.0, if buggy { freed } else { alive.0 }, 64, &stream);
    });
}

#[test]
fn nothing_is_freed_twice() {
    twins(DoubleFree, "aclrtFree", |buggy| {
        let freed = device(64).0;
        assert!(!buggy || c!(aclrtFree(freed)) == 107000);
    });
    twins(DoubleFree, "aclrtDestroyStream", |buggy| {
        let destroyed = stream().0;
        assert!(!buggy || c!(aclrtDestroyStream(destroyed)) == 107017);
    });
}

#[test]
fn an_asynchronous_copy_must_be_aligned() {
    twins(Misaligned, "aclrtMemcpyAsync", |buggy| {
        let (memory, host, stream) = (device(256), pinned(256), stream());
        copy(memory.at(if buggy { 32 } else { 64 }), host.0, 5, &stream);
    });
}

#[test]
fn an_asynchronous_copy_or_a_memset_needs_pinned_memory() {
    twins(Pageable, "aclrtMemcpyAsync", |buggy| {
        let (mut pageable, memory, host, stream) = ([0u8; 64], device(64), pinned(64), stream());
        copy(
            memory.0,
            if buggy {
                pageable.as_mut_ptr().cast()
            } else {
                host.0
            },
            64,
            &stream,
        );
    });
    twins(Pageable, "aclrtMemset", |buggy| {
        let (mut pageable, host) = ([0u8; 64], pinned(64));
        ok!(aclrtMemset(
            if buggy {
                pageable.as_mut_ptr().cast()
            } else {
                host.0
            },
            64,
            0,
            64
        ));
    });
}

#[test]
fn the_two_ends_of_a_queued_copy_must_not_overlap() {
    twins(Overlap, "aclrtMemcpyAsync", |buggy| {
        let (memory, stream) = (device(256), stream());
        copy(memory.at(64), memory.0, 64 + usize::from(buggy), &stream);
    });
}

#[test]
fn a_copy_between_devices_needs_peer_access_both_ways() {
    twins(WrongDevice, "aclrtMemcpyAsync", |buggy| {
        let here = device(64);
        ok!(aclrtDeviceEnablePeerAccess(1, 0));
        ok!(aclrtSetDevice(1));
        if !buggy {
            ok!(aclrtDeviceEnablePeerAccess(0, 0));
        }
        let (there, stream) = (device(64), stream());
        copy(there.0, here.0, 64, &stream);
    });
}

#[test]
fn a_310p_needs_p2p_memory_for_a_copy_between_devices_and_a_310b_has_none() {
    for policy in [ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_FIRST_P2P] {
        Machine::new().soc("Ascend310P3").run(|| {
            start();
            let [here, there] = [0, 1].map(|device| {
                let mut pointer = null_mut();
                ok!(aclrtSetDevice(device));
                ok!(aclrtDeviceEnablePeerAccess(1 - device, 0));
                ok!(aclrtMalloc(&mut pointer, 64, policy));
                Owned(pointer, |pointer| ok!(aclrtFree(pointer)))
            });
            copy(there.0, here.0, 64, &stream());
            let kinds = Vec::from_iter(control::take_findings().iter().map(|found| found.kind));
            assert_eq!(kinds == [WrongDevice], policy == ACL_MEM_MALLOC_HUGE_FIRST);
        });
    }
    Machine::new().soc("Ascend310B1").run(|| {
        start();
        let policy = ACL_MEM_MALLOC_HUGE_FIRST_P2P;
        assert_eq!(c!(aclrtMalloc(&mut null_mut(), 64, policy)), 207000);
    });
}

#[test]
fn a_stream_works_on_its_own_devices_memory() {
    twins(WrongDevice, "aclrtMemcpyAsync", |buggy| {
        let memory = device(64);
        ok!(aclrtSetDevice(buggy.into()));
        let (host, stream) = (pinned(64), stream());
        copy(memory.0, host.0, 64, &stream);
    });
}

#[test]
fn fresh_memory_holds_garbage() {
    Machine::new().run(|| {
        start();
        for memory in [device(4 << 20), pinned(4 << 20)] {
            assert!(!read(memory.at(3 << 20), 100_000).contains(&0));
        }
    });
}

#[test]
fn the_host_cannot_read_a_device_address() {
    let verdict = Machine::new().try_run(|| {
        start();
        // SAFETY: none. This is the crash that a program would have on hardware.
        println!("{}", unsafe { device(64).0.cast::<u8>().read_volatile() });
    });
    let report = verdict.unwrap().unwrap_err().to_string();
    assert!(
        report.contains("SIGSEGV") || report.contains("SIGBUS"),
        "{report}"
    );
}

#[test]
fn what_is_alive_is_listed_and_reported_at_finalize() {
    twins(Leak, "aclFinalize", |buggy| {
        let (memory, host) = (device(64), pinned(64));
        let tensor = floats(memory.0, 4);
        let (executor, others) = (plan_abs(&tensor, &tensor), [stream(), event()]);
        let alive = control::alive().join("\n");
        for kind in [
            "on device 0)",
            "pinned)",
            "tensor 0x",
            "of aclnnAbs",
            "stream 0x",
            "event 0x",
        ] {
            assert!(alive.contains(kind), "{alive} lacks {kind}");
        }
        ok!(ACLNN.aclDestroyAclOpExecutor(executor));
        drop((memory, host, others));
        let _kept = buggy.then_some(tensor);
        ok!(aclFinalize());
    });
}

#[test]
fn a_device_runs_out_of_memory_with_its_padding_counted() {
    Machine::new().memory(1 << 20).run(|| {
        start();
        let (_most, mut pointer) = (device((1 << 20) - 100), null_mut());
        let (mut free, mut total) = (0, 0);
        ok!(aclrtGetMemInfo(ACL_HBM_MEM, &mut free, &mut total));
        assert_eq!((free, total), (64, 1 << 20));
        assert_eq!(
            c!(aclrtMalloc(&mut pointer, 33, ACL_MEM_MALLOC_HUGE_FIRST)),
            207001
        );
        device(32);
    });
}
