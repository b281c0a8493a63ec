//! One thread for each device, on the CPUs next to it.

use ascend_affinity::{AffinityManager, thread_cpus};

fn main() -> anyhow::Result<()> {
    ascend_rt::allow_simulator();
    let manager = AffinityManager::global()?;
    for id in manager.device_ids() {
        let worker = manager.spawn(id, |device| {
            thread_cpus().map(|cpus| format!("{device:?} is served from CPUs {cpus}"))
        })?;
        println!("{}", worker.join().expect("the worker panicked")?);
    }
    Ok(())
}
