use std::sync::Arc;

use ascend_mem::DeviceBuffer;
use ascend_mem::rt::Backend;
use ascend_mem::rt::sim::{Machine, Simulator};

#[test]
fn the_pools_cache_is_no_leak_under_an_installed_back_end() {
    Machine::new().run(|| {
        Backend::install(Arc::new(Simulator::new())).unwrap();
        DeviceBuffer::from_slice(&crate::stream(0), &[1]).unwrap();
    });
}
