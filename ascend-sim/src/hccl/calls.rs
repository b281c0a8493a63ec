//! The collectives' C functions, each as a [`Plan`]. Their checks follow the `*_op.cc` files under
//! `src/ops/` in Huawei's hccl repository.

#![allow(
    clippy::too_many_arguments,
    reason = "they are those of the C functions"
)]

use std::ffi::c_void;

use ascend_sys::acl::aclrtStream;
use ascend_sys::hccl::*;

use super::launch::launch;
use super::limits::{NOT_SUPPORT, PARA};
use super::merge;
use super::plan::{Kind, Part, Plan};
use crate::entry::{Call, Outcome, array};
use crate::handle::Handle;

type Buffer = *mut c_void;
type Array = *const c_void;
type DType = HcclDataType;

c_functions! { hccl:
    HcclAllReduce(input: Buffer, output: Buffer, count: u64, dtype: DType, op: HcclReduceOp, comm: HcclComm, stream: aclrtStream) -> HcclResult = all_reduce;
    HcclReduce(input: Buffer, output: Buffer, count: u64, dtype: DType, op: HcclReduceOp, root: u32, comm: HcclComm, stream: aclrtStream) -> HcclResult = reduce;
    HcclBroadcast(buffer: Buffer, count: u64, dtype: DType, root: u32, comm: HcclComm, stream: aclrtStream) -> HcclResult = broadcast;
    HcclAllGather(input: Buffer, output: Buffer, count: u64, dtype: DType, comm: HcclComm, stream: aclrtStream) -> HcclResult = all_gather;
    HcclAllGatherV(input: Buffer, count: u64, output: Buffer, counts: Array, starts: Array, dtype: DType, comm: HcclComm, stream: aclrtStream) -> HcclResult = all_gather_v;
    HcclReduceScatter(input: Buffer, output: Buffer, count: u64, dtype: DType, op: HcclReduceOp, comm: HcclComm, stream: aclrtStream) -> HcclResult = reduce_scatter;
    HcclReduceScatterV(input: Buffer, counts: Array, starts: Array, output: Buffer, count: u64, dtype: DType, op: HcclReduceOp, comm: HcclComm, stream: aclrtStream) -> HcclResult = reduce_scatter_v;
    HcclScatter(input: Buffer, output: Buffer, count: u64, dtype: DType, root: u32, comm: HcclComm, stream: aclrtStream) -> HcclResult = scatter;
    HcclAlltoAll(input: Array, count: u64, dtype: DType, output: Array, output_count: u64, output_dtype: DType, comm: HcclComm, stream: aclrtStream) -> HcclResult = all_to_all;
    HcclAlltoAllV(input: Array, counts: Array, starts: Array, dtype: DType, output: Array, output_counts: Array, output_starts: Array, output_dtype: DType, comm: HcclComm, stream: aclrtStream) -> HcclResult = all_to_all_v;
    HcclSend(buffer: Buffer, count: u64, dtype: DType, to: u32, comm: HcclComm, stream: aclrtStream) -> HcclResult =
        |call, buffer, count, dtype, to, comm, stream| transfer(call, Kind::Send, (buffer, count, dtype), to, comm, stream);
    HcclRecv(buffer: Buffer, count: u64, dtype: DType, from: u32, comm: HcclComm, stream: aclrtStream) -> HcclResult =
        |call, buffer, count, dtype, from, comm, stream| transfer(call, Kind::Receive, (buffer, count, dtype), from, comm, stream);
    HcclBatchSendRecv(items: *mut HcclSendRecvItem, len: u32, comm: HcclComm, stream: aclrtStream) -> HcclResult = batch;
    HcclBarrier(comm: HcclComm, stream: aclrtStream) -> HcclResult =
        |call, comm, stream| launch(call, Kind::Barrier, comm, stream, |_| Ok(()));
}

/// Gives part `n` of a buffer that consists of equal parts.
type NthPart<'a> = &'a dyn Fn(*const c_void, u32) -> Outcome<Option<Part>>;

/// Launches a call whose parts all have the same count. With a count of 0 it meets nobody.
fn with_equal_parts(
    (call, kind): (Call, Kind),
    (count, dtype): (u64, DType),
    (comm, stream): (Handle, Handle),
    fill: &dyn Fn(&mut Plan, NthPart<'_>) -> Outcome,
) -> Outcome {
    if count == 0 {
        return Ok(());
    }
    launch(call, kind, comm, stream, |plan| {
        plan.elements = Some((count, dtype));
        fill(plan, &|buffer, n| {
            Part::new(call, buffer, count.saturating_mul(n.into()), count, dtype)
        })
    })
}

/// The parts that arrays of counts and displacements describe, one for each rank.
unsafe fn unequal_parts(
    plan: &Plan,
    buffer: *const c_void,
    (counts, starts): (Array, Array),
    dtype: DType,
) -> Outcome<Vec<(u32, Option<Part>)>> {
    // SAFETY: the caller gave a number for each rank in both.
    let read = |numbers: Array| unsafe { array(plan.call, numbers.cast(), plan.size as usize) };
    (0..)
        .zip(read(counts)?.iter().zip(read(starts)?))
        .map(|(rank, (count, start))| {
            Ok((rank, Part::new(plan.call, buffer, *start, *count, dtype)?))
        })
        .collect()
}

fn all_reduce(
    call: Call,
    input: Buffer,
    output: Buffer,
    count: u64,
    dtype: DType,
    op: HcclReduceOp,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    let (name, on) = ((call, Kind::AllReduce), (comm, stream));
    with_equal_parts(name, (count, dtype), on, &|plan, part| {
        for rank in 0..plan.size {
            plan.send(rank, part(input, 0)?);
            plan.receive(rank, part(output, 0)?);
        }
        plan.reduce(op, dtype)
    })
}

fn reduce(
    call: Call,
    input: Buffer,
    output: Buffer,
    count: u64,
    dtype: DType,
    op: HcclReduceOp,
    root: u32,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    let (name, on) = ((call, Kind::Reduce), (comm, stream));
    with_equal_parts(name, (count, dtype), on, &|plan, part| {
        plan.root = Some(plan.check_rank(root)?);
        plan.send(root, part(input, 0)?);
        // It must not be NULL on any rank.
        let output = part(output, 0)?;
        if plan.rank == root {
            (0..plan.size).for_each(|rank| plan.receive(rank, output.clone()));
        }
        plan.reduce(op, dtype)
    })
}

fn broadcast(
    call: Call,
    buffer: Buffer,
    count: u64,
    dtype: DType,
    root: u32,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    let (name, on) = ((call, Kind::Broadcast), (comm, stream));
    with_equal_parts(name, (count, dtype), on, &|plan, part| {
        plan.root = Some(plan.check_rank(root)?);
        let buffer = part(buffer, 0)?;
        if plan.rank == root {
            (0..plan.size).for_each(|rank| plan.send(rank, buffer.clone()));
        } else {
            plan.receive(root, buffer);
        }
        Ok(())
    })
}

fn all_gather(
    call: Call,
    input: Buffer,
    output: Buffer,
    count: u64,
    dtype: DType,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    let (name, on) = ((call, Kind::AllGather), (comm, stream));
    with_equal_parts(name, (count, dtype), on, &|plan, part| {
        for rank in 0..plan.size {
            plan.send(rank, part(input, 0)?);
            plan.receive(rank, part(output, rank)?);
        }
        Ok(())
    })
}

unsafe fn all_gather_v(
    call: Call,
    input: Buffer,
    count: u64,
    output: Buffer,
    counts: Array,
    starts: Array,
    dtype: DType,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    launch(call, Kind::AllGatherV, comm, stream, |plan| {
        // SAFETY: the caller's arrays.
        for (rank, part) in unsafe { unequal_parts(plan, output, (counts, starts), dtype)? } {
            plan.send(rank, Part::new(call, input, 0, count, dtype)?);
            plan.receive(rank, part);
        }
        Ok(())
    })
}

fn reduce_scatter(
    call: Call,
    input: Buffer,
    output: Buffer,
    count: u64,
    dtype: DType,
    op: HcclReduceOp,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    let (name, on) = ((call, Kind::ReduceScatter), (comm, stream));
    with_equal_parts(name, (count, dtype), on, &|plan, part| {
        for rank in 0..plan.size {
            plan.send(rank, part(input, rank)?);
            plan.receive(rank, part(output, 0)?);
        }
        plan.reduce(op, dtype)
    })
}

unsafe fn reduce_scatter_v(
    call: Call,
    input: Buffer,
    counts: Array,
    starts: Array,
    output: Buffer,
    count: u64,
    dtype: DType,
    op: HcclReduceOp,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    launch(call, Kind::ReduceScatterV, comm, stream, |plan| {
        // SAFETY: the caller's arrays.
        for (rank, part) in unsafe { unequal_parts(plan, input, (counts, starts), dtype)? } {
            plan.send(rank, part);
            plan.receive(rank, Part::new(call, output, 0, count, dtype)?);
        }
        plan.reduce(op, dtype)
    })
}

fn scatter(
    call: Call,
    input: Buffer,
    output: Buffer,
    count: u64,
    dtype: DType,
    root: u32,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    let (name, on) = ((call, Kind::Scatter), (comm, stream));
    with_equal_parts(name, (count, dtype), on, &|plan, part| {
        plan.root = Some(plan.check_rank(root)?);
        plan.receive(root, part(output, 0)?);
        if plan.rank == root {
            for rank in 0..plan.size {
                plan.send(rank, part(input, rank)?);
            }
        }
        Ok(())
    })
}

fn check_not_in_place(input: Array, output: Array) -> Outcome {
    require!(
        input.is_null() || input != output,
        PARA,
        "the two buffers are the same"
    );
    Ok(())
}

fn all_to_all(
    call: Call,
    input: Array,
    count: u64,
    dtype: DType,
    output: Array,
    output_count: u64,
    output_dtype: DType,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    require!(
        (count, dtype) == (output_count, output_dtype),
        PARA,
        "the two counts or the two data types differ"
    );
    let (name, on) = ((call, Kind::AllToAll), (comm, stream));
    with_equal_parts(name, (count, dtype), on, &|plan, part| {
        for rank in 0..plan.size {
            plan.send(rank, part(input, rank)?);
            plan.receive(rank, part(output, rank)?);
        }
        check_not_in_place(input, output)
    })
}

unsafe fn all_to_all_v(
    call: Call,
    input: Array,
    counts: Array,
    starts: Array,
    dtype: DType,
    output: Array,
    output_counts: Array,
    output_starts: Array,
    output_dtype: DType,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    launch(call, Kind::AllToAllV, comm, stream, |plan| {
        // SAFETY: the caller's arrays.
        let (sends, receives) = unsafe {
            (
                unequal_parts(plan, input, (counts, starts), dtype)?,
                unequal_parts(plan, output, (output_counts, output_starts), output_dtype)?,
            )
        };
        for ((rank, sent), (_, received)) in sends.into_iter().zip(receives) {
            plan.send(rank, sent);
            plan.receive(rank, received);
        }
        check_not_in_place(input, output)
    })
}

fn transfer(
    call: Call,
    kind: Kind,
    (buffer, count, dtype): (Buffer, u64, DType),
    peer: u32,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    if count == 0 {
        return Ok(());
    }
    launch(call, kind, comm, stream, |plan| {
        require!(
            plan.check_rank(peer)? != plan.rank || merge::is_open(),
            NOT_SUPPORT,
            "rank {peer} is this rank"
        );
        let part = Part::new(call, buffer, 0, count, dtype)?;
        match kind {
            Kind::Send => plan.send(peer, part),
            _ => plan.receive(peer, part),
        }
        Ok(())
    })
}

unsafe fn batch(
    call: Call,
    items: *mut HcclSendRecvItem,
    len: u32,
    comm: Handle,
    stream: Handle,
) -> Outcome {
    // SAFETY: the caller's array.
    let items = unsafe { array(call, items, len as usize)? };
    if items.is_empty() {
        return Ok(());
    }
    launch(call, Kind::Batch, comm, stream, |plan| {
        for item in items {
            let peer = plan.check_rank(item.remoteRank)?;
            let part = Part::new(call, item.buf, 0, item.count, item.dataType)?;
            match item.sendRecvType {
                HCCL_SEND => plan.send(peer, part),
                HCCL_RECV => plan.receive(peer, part),
                other => return Err(failure!(PARA, "there is no item type {other}")),
            }
        }
        Ok(())
    })
}
