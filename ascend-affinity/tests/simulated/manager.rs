//! The manager, on machines with a known number of devices.

use std::sync::Barrier;
use std::thread;

use ascend_affinity::*;
use ascend_sim::control::{self, Counters};
use ascend_sim::{Machine, sys};

/// The devices that `count` threads which never call are assigned.
fn assign(manager: &AffinityManager, count: usize) -> Vec<u32> {
    let stranger = || thread::spawn(thread::current).join().unwrap();
    (0..count)
        .map(|_| manager.device_of(stranger()).unwrap().0)
        .collect()
}

#[test]
fn a_list_is_followed_in_its_order() {
    Machine::new().devices(4).run(|| {
        let manager = AffinityManager::builder()
            .devices([3, 1, 1].map(UserId))
            .build()
            .unwrap();
        assert_eq!(assign(&manager, 5), [3, 1, 1, 3, 1]);
        manager.attach(UserId(0)).unwrap();
        assert_eq!(manager.thread_counts(), [1, 3, 0, 2]);
    });
}

#[test]
fn least_loaded_counts_attached_threads_and_not_those_that_left() {
    Machine::new().devices(3).run(|| {
        let manager = AffinityManager::builder()
            .policy(Policy::LeastLoaded)
            .build()
            .unwrap();
        manager.attach(UserId(0)).unwrap();
        manager.spawn(UserId(1), |_| ()).unwrap().join().unwrap();
        assert_eq!(assign(&manager, 4), [1, 2, 0, 1]);
    });
}

#[test]
fn only_a_thread_s_own_first_lookup_calls_cann() {
    Machine::new().run(|| {
        let manager = AffinityManager::global().unwrap();
        assert_eq!(
            Counters::now().calls("aclrtSetDevice") + Counters::now().calls("aclrtCreateContext"),
            0
        );
        manager.current().unwrap();
        let calls = Counters::during(|| {
            let other = thread::spawn(thread::current).join().unwrap();
            manager.attach_thread(other, UserId(1)).unwrap();
            assert_eq!([(); 2].map(|()| manager.current().unwrap()), [UserId(0); 2]);
        });
        assert_eq!(calls.total_calls(), 0);
    });
}

#[test]
fn a_device_that_will_not_open_leaves_the_thread_where_it_was() {
    Machine::new().run(|| {
        let manager = AffinityManager::new().unwrap();
        manager.current().unwrap();
        control::fail_call("aclrtSetDevice", 1, sys::acl::ACL_ERROR_RT_INTERNAL_ERROR);
        assert!(matches!(manager.attach(UserId(1)), Err(Error::Runtime(_))));
        assert_eq!(manager.current().unwrap(), UserId(0));
        manager.attach(UserId(1)).unwrap();
    });
}

#[test]
fn the_manager_and_the_runtime_agree_on_every_visible_list() {
    for list in [
        "1,2",
        "1, 2",
        "0-3",
        "0,3,4,7",
        "2,,3",
        "0,1,2,3,0",
        "1,0",
        "1,1",
        "4",
        "",
        "x",
    ] {
        Machine::new()
            .devices(4)
            .env("ASCEND_RT_VISIBLE_DEVICES", list)
            .run(|| match AffinityManager::new() {
                Ok(manager) => {
                    assert_eq!(manager.device_count(), Device::count().unwrap() as usize)
                }
                Err(error) => {
                    assert!(
                        matches!(error, Error::NoDevice { .. })
                            && error.to_string().contains("0-3"),
                        "{error}"
                    );
                    assert!(Device::new(0).is_err());
                }
            });
    }
}

#[test]
fn a_host_that_contradicts_the_runtime_is_refused() {
    Machine::new().run(|| {
        let mut host = Host::discover().unwrap();
        host.devices.truncate(1);
        let message = AffinityManager::builder()
            .host(host)
            .build()
            .unwrap_err()
            .to_string();
        assert!(message.contains("CANN has 2"), "{message}");
    });
}

#[test]
fn the_remainder_makes_way_for_a_core_that_is_taken_and_gets_it_back() {
    Machine::new().devices(1).run(|| {
        // Two cores, where the machine has them.
        let mut host = Host::discover().unwrap();
        host.cpus_allowed = host.cpus_allowed.iter().take(2).collect();
        host.smt_siblings.clear();
        let (all, manager) = (
            host.cpus_allowed.clone(),
            AffinityManager::builder().host(host).build().unwrap(),
        );
        assert_eq!(manager.bind(Cpus::Remainder).unwrap().cpus, all);

        let (step, mut remainder) = (Barrier::new(2), all.clone());
        thread::scope(|scope| {
            let owner = (all.len() == 2).then(|| {
                let owner = scope.spawn(|| {
                    let binding = manager.bind(Cpus::OwnCore);
                    step.wait();
                    step.wait();
                    binding.unwrap().cpus
                });
                step.wait();
                remainder = thread_cpus().unwrap();
                owner
            });
            let late = scope.spawn(|| manager.bind(Cpus::OwnCore).unwrap()).join();
            if let Some(owner) = owner {
                step.wait();
                assert_eq!(
                    (owner.join().unwrap(), remainder.len()),
                    (all.difference(&remainder), 1)
                );
            }
            let late = late.unwrap();
            assert_eq!(late.cpus, remainder);
            assert!(
                late.skipped
                    .iter()
                    .any(|warning| matches!(warning, Warning::NoSpareCore { .. }))
            );
        });
        assert_eq!(thread_cpus().unwrap(), all);
    });
}

/// Makes the calling thread's `set_mempolicy` fail with EPERM, as Docker's default profile does.
fn forbid_memory_policies() {
    let step = |code: u32, k: u32, jf: u8| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(
            libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K,
            libc::SYS_set_mempolicy as u32,
            1,
        ),
        step(
            libc::BPF_RET | libc::BPF_K,
            libc::SECCOMP_RET_ERRNO | libc::EPERM as u32,
            0,
        ),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    rustix::thread::set_no_new_privs(true).unwrap();
    // SAFETY: the kernel copies `program` and its filter, which are alive.
    let status = unsafe {
        libc::prctl(
            libc::PR_SET_SECCOMP,
            libc::SECCOMP_MODE_FILTER as libc::c_ulong,
            &raw const program,
        )
    };
    assert_eq!(status, 0);
}

#[test]
fn a_container_that_refuses_set_mempolicy_still_gets_its_cpus() {
    Machine::new().run(|| {
        let mut host = Host::discover().unwrap();
        host.numa_nodes = vec![NumaNode::new(NodeId(0), host.cpus_allowed.clone())];
        host.devices.iter_mut().for_each(|device| device.numa_node = Some(NodeId(0)));
        let manager = AffinityManager::builder().host(host).build().unwrap();
        forbid_memory_policies();
        let binding = manager.bind(Cpus::All).unwrap();
        assert_eq!(thread_cpus().unwrap(), manager.placement(UserId(0)).unwrap().cpus);
        assert_eq!(binding.memory_node, None);
        assert!(matches!(&binding.skipped[..], [Warning::MemoryRefused { reason, .. }] if reason.contains("not permitted")));
    });
}
