//! What must hold on any back end, chip and host.

mod binding;
mod manager;
#[cfg(feature = "mem")]
mod touch;

use ascend_affinity::*;

fn manager() -> AffinityManager {
    rt::allow_simulator_for_tests();
    AffinityManager::new().unwrap()
}

/// The last device, which is not the first that a thread is assigned unless there is only one.
fn last(manager: &AffinityManager) -> UserId {
    if manager.device_count() == 1 {
        ascend_sim::skip_part("there is one device");
    }
    manager.device_ids().last().unwrap()
}

fn entries(manager: &AffinityManager) -> usize {
    manager.thread_counts().iter().sum()
}

/// Runs `work` on a thread that has ended, destructors and all, when this returns.
fn on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}

/// The device whose context is current, from CANN itself.
fn cann_device() -> UserId {
    let get = rt::Backend::get().unwrap().acl().aclrtGetDevice().unwrap();
    let mut id = -1;
    // SAFETY: it writes one `i32`.
    assert_eq!(unsafe { get(&mut id) }, 0);
    UserId(id as u32)
}

/// The calling thread's mask, from procfs.
fn kernel_cpus() -> CpuSet {
    let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
    status
        .lines()
        .find_map(|line| line.strip_prefix("Cpus_allowed_list:"))
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn discovery_finds_the_devices_that_cann_counts() {
    rt::allow_simulator_for_tests();
    let host = Host::discover().unwrap();
    assert_eq!(
        Visible::from_env(&host).unwrap().logic_ids().len(),
        Device::count().unwrap() as usize
    );
    assert!(
        host.mounted()
            .all(|device| device.physical_id.is_some() && device.health.is_some()),
        "{host:?}"
    );
    assert_eq!(host.cpus_allowed, kernel_cpus());
}
