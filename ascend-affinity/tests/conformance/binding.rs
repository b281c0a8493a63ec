//! Masks and memory policies, read back from the kernel.

use super::*;

/// The policy of the calling thread, such as `prefer:0`, where the kernel has NUMA.
fn kernel_policy() -> Option<String> {
    let maps = std::fs::read_to_string("/proc/thread-self/numa_maps").ok()?;
    Some(maps.split_whitespace().nth(1)?.to_owned())
}

#[test]
fn a_thread_can_be_pinned_to_each_allowed_cpu() {
    for cpu in kernel_cpus().iter() {
        let (binding, actual) = on_new_thread(|| (pin_thread(cpu).unwrap(), kernel_cpus()));
        assert_eq!(actual, CpuSet::from_iter([cpu]));
        assert_eq!((binding.cpus, binding.skipped), (actual, vec![]));
    }
}

#[test]
fn a_huge_cpu_id_is_an_error_and_not_an_abort() {
    let before = kernel_cpus();
    for cpu in [1024, 100_000, u32::MAX] {
        assert!(matches!(pin_thread(cpu), Err(Error::CpuOutOfRange { .. })));
        assert!(matches!(
            bind_thread(&CpuSet::from_iter([0, cpu]), None),
            Err(Error::CpuOutOfRange { .. })
        ));
    }
    assert!(matches!(
        bind_thread(&CpuSet::default(), None),
        Err(Error::EmptyCpuSet)
    ));
    assert_eq!(kernel_cpus(), before);
}

#[test]
fn cpus_and_nodes_that_do_not_exist_are_reported_and_the_rest_is_done() {
    on_new_thread(|| {
        let (real, absent) = (
            kernel_cpus().iter().next().unwrap(),
            CpuSet::from_iter([1023]),
        );
        for node in [1023, u32::MAX].map(NodeId) {
            let binding = bind_thread(&CpuSet::from_iter([real, 1023]), Some(node)).unwrap();
            assert!(
                matches!(&binding.skipped[..], [Warning::CpusRefused { cpus, .. }, Warning::MemoryRefused { .. }] if *cpus == absent)
            );
            assert_eq!(binding.memory_node, None);
        }
        assert!(matches!(
            pin_thread(1023).unwrap().skipped[..],
            [Warning::CpusRefused { .. }]
        ));
        assert_eq!(kernel_cpus(), CpuSet::from_iter([real]));
    });
}

#[test]
fn a_lookup_leaves_the_mask_alone() {
    let (manager, before) = (manager(), kernel_cpus());
    manager.current().unwrap();
    manager.attach(last(&manager)).unwrap();
    assert_eq!(kernel_cpus(), before);
}

#[test]
fn a_bound_thread_s_cpus_follow_its_device_until_it_is_unbound() {
    let manager = manager();
    let cpus_of = |device| manager.placement(device).unwrap().cpus.clone();
    on_new_thread(|| {
        let before = (kernel_cpus(), kernel_policy());
        let binding = manager.bind(Cpus::All).unwrap();
        assert_eq!(
            [binding.cpus, kernel_cpus()],
            [cpus_of(UserId(0)), cpus_of(UserId(0))]
        );
        if let Some(node) = binding.memory_node {
            assert_eq!(kernel_policy(), Some(format!("prefer:{node}")));
        } else if manager.placement(UserId(0)).unwrap().memory_node.is_some() {
            assert!(matches!(
                binding.skipped[..],
                [Warning::MemoryRefused { .. }]
            ));
        }

        let this = std::thread::current();
        on_new_thread(|| manager.attach_thread(this, last(&manager)).unwrap());
        manager.current().unwrap();
        assert_eq!(kernel_cpus(), cpus_of(last(&manager)));

        manager.unbind().unwrap();
        manager.attach(UserId(0)).unwrap();
        assert_eq!((kernel_cpus(), kernel_policy()), before);
    });
}

#[test]
fn a_manager_made_on_a_pinned_thread_plans_for_the_whole_process() {
    let all = kernel_cpus();
    let allowed = on_new_thread(|| {
        pin_thread(all.iter().next().unwrap()).unwrap();
        manager().host().cpus_allowed.clone()
    });
    assert_eq!(allowed, all);
}
