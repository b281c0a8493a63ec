//! The seven scenarios of Caffe's own test, each on ten bytes.

use ascend_mem::{Head, SyncedMemory};

fn memory() -> SyncedMemory<u8> {
    SyncedMemory::zeros(&crate::stream(), 10).unwrap()
}

#[test]
fn a_fresh_buffer_is_uninitialized_and_has_its_size() {
    assert_eq!((memory().head(), memory().len()), (Head::Uninitialized, 10));
}

#[test]
fn the_host_side_is_allocated_on_first_use() {
    let mut memory = memory();
    assert_eq!(*memory.read_host(..).unwrap(), [0; 10]);
    assert_eq!(memory.head(), Head::Host);
    assert_eq!(*memory.write_host(..).unwrap(), [0; 10]);
}

#[test]
fn the_device_side_is_allocated_on_first_use() {
    let mut memory = memory();
    assert_eq!(memory.read_device(..).unwrap().to_vec().unwrap(), [0; 10]);
    assert_eq!(memory.head(), Head::Device);
    assert!(!memory.write_device(..).unwrap().as_raw().is_null());
}

#[test]
fn both_sides_are_allocated_on_first_use() {
    let mut memory = memory();
    memory.read_host(..).unwrap();
    memory.read_device(..).unwrap();
    assert_eq!(memory.head(), Head::Synced);
    memory.write_host(..).unwrap();
    assert_eq!(memory.head(), Head::Host);
    memory.write_device(..).unwrap();
    assert_eq!(memory.head(), Head::Device);
}

#[test]
fn host_writes_stay_on_the_host() {
    let mut memory = memory();
    for value in [1, 2] {
        memory.write_host(..).unwrap().fill(value);
        assert_eq!(*memory.read_host(..).unwrap(), [value; 10]);
        assert_eq!(memory.head(), Head::Host);
    }
}

#[test]
fn the_device_reads_what_the_host_wrote() {
    let mut memory = memory();
    for value in [1, 2] {
        memory.write_host(..).unwrap().fill(value);
        assert_eq!(memory.head(), Head::Host);
        assert_eq!(
            memory.read_device(..).unwrap().to_vec().unwrap(),
            [value; 10]
        );
        assert_eq!(memory.head(), Head::Synced);
    }
}

#[test]
fn the_host_reads_what_the_device_wrote() {
    let mut memory = memory();
    for value in [1, 2] {
        memory
            .write_device(..)
            .unwrap()
            .fill(value, memory.stream())
            .unwrap();
        assert_eq!(memory.head(), Head::Device);
        assert_eq!(*memory.read_host(..).unwrap(), [value; 10]);
        assert_eq!(memory.head(), Head::Synced);
    }
}
