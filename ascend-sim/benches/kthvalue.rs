//! The time of kthvalue through the simulator's C functions.

#[macro_use]
#[allow(dead_code, unused_imports)]
#[path = "../tests/checks/raw.rs"]
mod raw;

use raw::*;

fn main() {
    const LEN: i64 = 1 << 20;
    start();
    let (memory, results, workspace, stream) = (
        device(4 * LEN as usize),
        device(64),
        device(1 << 20),
        stream(),
    );
    let data: Vec<f32> = (0..LEN).map(|_| fastrand::f32()).collect();
    write(memory.0, bytemuck::cast_slice(&data));
    let (input, value, index) = (
        floats(memory.0, LEN),
        floats(results.0, 1),
        view(results.at(32), ACL_INT64, &[1], &[1], 0),
    );
    let (begun, mut size, mut executor) = (std::time::Instant::now(), 0, std::ptr::null_mut());
    ok!(ACLNN.aclnnKthvalueGetWorkspaceSize(
        input.0,
        LEN / 2,
        0,
        true,
        value.0,
        index.0,
        &mut size,
        &mut executor
    ));
    ok!(ACLNN.aclnnKthvalue(workspace.0, size, executor, stream.0));
    assert_eq!(sync(&stream), 0);
    println!("{:?}", begun.elapsed());
}
