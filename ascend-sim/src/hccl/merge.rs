//! `HcclGroupStart` and `HcclGroupEnd`, through which torch_npu batches calls from CANN 9 on.
//!
//! A thread's calls between the two are held until the outermost end. Each communicator's sends and
//! receives then become one `HcclBatchSendRecv`, on the stream of the first (hcomm, `hccl_group.cc`).

use std::cell::{Cell, RefCell};

use ascend_sys::hccl::HcclResult;

use super::launch::launch_plan;
use super::limits::NOT_SUPPORT;
use super::plan::{Kind, Plan};
use crate::entry::{Call, Outcome};
use crate::handle::Handle;
use crate::state;

c_functions! { hccl:
    HcclGroupStart() -> HcclResult = start, [After8_1];
    HcclGroupEnd() -> HcclResult = end, [After8_1];
}

struct Held {
    plan: Plan,
    comm: Handle,
    stream: Handle,
}

thread_local! {
    static DEPTH: Cell<u64> = const { Cell::new(0) };
    static HELD: RefCell<Vec<Held>> = const { RefCell::new(Vec::new()) };
}

/// Whether this thread is between `HcclGroupStart` and `HcclGroupEnd`.
pub(super) fn is_open() -> bool {
    DEPTH.get() > 0
}

pub(super) fn hold(mut plan: Plan, comm: Handle, stream: Handle) -> Outcome {
    require!(
        plan.kind != Kind::Batch,
        NOT_SUPPORT,
        "it cannot be called between HcclGroupStart and HcclGroupEnd"
    );
    if matches!(plan.kind, Kind::Send | Kind::Receive) {
        (plan.call, plan.kind) = (Call("HcclBatchSendRecv"), Kind::Batch);
    }
    HELD.with_borrow_mut(|held| {
        let is_its_batch =
            |it: &&mut Held| it.comm == comm && [it.plan.kind, plan.kind] == [Kind::Batch; 2];
        let Some(batch) = held.iter_mut().find(is_its_batch) else {
            return held.push(Held { plan, comm, stream });
        };
        for (peer, exchange) in plan.partners {
            let merged = batch.plan.partners.entry(peer).or_default();
            merged.sends.extend(exchange.sends);
            merged.receives.extend(exchange.receives);
        }
    });
    Ok(())
}

fn start(_: Call) -> Outcome {
    DEPTH.set(DEPTH.get() + 1);
    Ok(())
}

fn end(_: Call) -> Outcome {
    require!(is_open(), NOT_SUPPORT, "HcclGroupStart was not called");
    DEPTH.set(DEPTH.get() - 1);
    if is_open() {
        return Ok(());
    }
    let mut held = HELD.take();
    // HCCL launches the batch before the collectives.
    held.sort_by_key(|it| it.plan.kind != Kind::Batch);
    (held.into_iter())
        .try_for_each(|it| launch_plan(&mut state::lock(), it.plan, it.comm, it.stream))
}
