//! A registered operator, through its C functions.

use std::ptr::null_mut;

use ascend_sim::kernel::{In, Kernel, Out, Plan, Result};
use ascend_sim::sys::Source;
use ascend_sim::sys::aclnn::signature::{aclnnAbs, aclnnAbsGetWorkspaceSize};

use crate::call::*;
use crate::raw::*;

/// Keeps the positive elements, so that the output's shape is known only after the run.
fn positives(plan: &mut Plan, x: In, out: Out) -> Result<Kernel> {
    plan.shape_outputs_after_run();
    plan.demand_workspace(64);
    Ok(Kernel::new(move |memory| {
        let mut values = memory.read::<f32>(&x)?;
        values.retain(|value| *value > 0.0);
        memory.resize(&out, &[values.len()])?;
        memory.write(&out, &values)
    }))
}

fn launch_positives(x: *mut aclTensor, out: &Data, workspace_size: u64) {
    ascend_sim::operator!(aclnnPositives(x: In, out: Out) = positives)
        .register()
        .unwrap();
    let find = |name| Simulator::new().symbol(name).unwrap();
    let (mut size, mut executor, workspace, stream) = (0, null_mut(), device(64), stream());
    // SAFETY: it has the parameters of aclnnAbs, and the simulator checks every pointer.
    unsafe {
        let phase_1: aclnnAbsGetWorkspaceSize =
            std::mem::transmute(find("aclnnPositivesGetWorkspaceSize"));
        let phase_2: aclnnAbs = std::mem::transmute(find("aclnnPositives"));
        assert_eq!(
            (phase_1(x, out.raw(), &mut size, &mut executor), size),
            (0, 64)
        );
        assert_eq!(phase_2(workspace.0, workspace_size, executor, stream.0), 0);
    }
}

#[test]
fn an_output_has_its_shape_when_phase_2_returns() {
    on(&[(A2, ())], |()| {
        let (x, out) = (Data::row(&[1f32, -2.0, 3.0]), Data::zeros::<f32>(&[3]));
        launch_positives(x.raw(), &out, 64);
        assert_eq!(
            crate::descriptors::numbers(ACLNN.aclGetViewShape().unwrap(), &out),
            [2]
        );
        assert_eq!(out.get::<f32>(), [1.0, 3.0, 0.0]);
    });
}

#[test]
fn its_bounds_and_workspace_are_checked() {
    use FindingKind::{OutOfBounds, Workspace};
    // The input's length, the output's, and the workspace's.
    for (kind, mistake) in [
        (OutOfBounds, (4, 4, 64)),
        (OutOfBounds, (3, 2, 64)),
        (Workspace, (3, 3, 63)),
    ] {
        twins(kind, "aclnnPositives", |buggy| {
            let (len, room, workspace) = if buggy { mistake } else { (3, 3, 64) };
            let (x, out) = (Data::row(&[1f32; 3]), Data::zeros::<f32>(&[room]));
            launch_positives(floats(x.memory.0, len).0, &out, workspace);
        });
    }
}
