//! Making and destroying communicators.

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Instant;

use ascend_sys::hccl::*;

use super::group::{self, Group, Rank};
use super::limits::{self, NOT_SUPPORT, PARA, Settings};
use super::message::Message;
use super::network::{self, PROCESS};
use super::rank_table::RankTable;
use super::rendezvous::{Joiner, Rendezvous};
use super::{RankId, merge, watch};
use crate::config::config;
use crate::entry::{Call, Failure, Out, Outcome, array};
use crate::finding::FindingKind;
use crate::handle::Handle;
use crate::memory::Place;
use crate::state::{self, Guard, State};

c_functions! { hccl:
    HcclGetRootInfo(info: *mut HcclRootInfo) -> HcclResult = root_info;
    HcclCommInitRootInfo(size: u32, info: *const HcclRootInfo, rank: u32, comm: *mut HcclComm) -> HcclResult =
        |call, size, info, rank, comm| from_root_info(call, size, info, rank, Options::default(), comm);
    HcclCommInitRootInfoConfig(size: u32, info: *const HcclRootInfo, rank: u32, config: *const HcclCommConfig, comm: *mut HcclComm) -> HcclResult =
        |call, size, info, rank, config, comm| from_root_info(call, size, info, rank, Options::read(call, config)?, comm);
    HcclCommInitClusterInfo(path: *const c_char, rank: u32, comm: *mut HcclComm) -> HcclResult =
        |call, path, rank, comm| from_rank_table(call, path, rank, Options::default(), comm);
    HcclCommInitClusterInfoConfig(path: *const c_char, rank: u32, config: *mut HcclCommConfig, comm: *mut HcclComm) -> HcclResult =
        |call, path, rank, config: *mut HcclCommConfig, comm| from_rank_table(call, path, rank, Options::read(call, config)?, comm);
    HcclCommDestroy(comm: HcclComm) -> HcclResult = destroy;
    HcclGetRankSize(comm: HcclComm, size: *mut u32) -> HcclResult =
        |call, comm, size: Out<u32>| size.set(find(&mut state::lock(), call, comm)?.1.links.len() as u32);
    HcclGetRankId(comm: HcclComm, rank: *mut u32) -> HcclResult =
        |call, comm, rank: Out<u32>| rank.set(find(&mut state::lock(), call, comm)?.0.rank);
    HcclGetCommName(comm: HcclComm, name: *mut c_char) -> HcclResult = copy_name;
    // It reports only failures of the network, and not a peer that has exited.
    HcclGetCommAsyncError(comm: HcclComm, error: *mut HcclResult) -> HcclResult =
        |call, comm, error: Out<HcclResult>| find(&mut state::lock(), call, comm).and_then(|_| error.set(HCCL_SUCCESS));
    // The first field that is not read here.
    HcclGetCommConfigCapability() -> u32 = |_| Outcome::Ok(HCCL_COMM_CONFIG_OP_EXPANSION_MODE), [Infallible];
    HcclSetConfig(option: HcclConfig, value: HcclConfigValue) -> HcclResult = set_config;
    HcclGetConfig(option: HcclConfig, value: *mut HcclConfigValue) -> HcclResult =
        |_, option, value: Out<HcclConfigValue>| value.set(HcclConfigValue { value: process_option(option)?.load(Ordering::Relaxed) });
}

/// A root info holds this, the id of the process that made it, and a name for the rendezvous.
const MAGIC: u64 = u64::from_le_bytes(*b"hccl-sim");
/// With the final zero.
const NAME_BYTES: usize = 128;

/// Only determinism can be set, which changes nothing: reductions here are always in rank order.
fn process_option(option: HcclConfig) -> Outcome<&'static AtomicI32> {
    static IS_DETERMINISTIC: AtomicI32 = AtomicI32::new(0);
    require!(
        option == HCCL_DETERMINISTIC,
        NOT_SUPPORT,
        "there is no option {option}"
    );
    Ok(&IS_DETERMINISTIC)
}

fn set_config(_: Call, option: HcclConfig, value: HcclConfigValue) -> Outcome {
    // SAFETY: the union has no other field.
    let value = unsafe { value.value };
    require!((0..=2).contains(&value), PARA, "{value} is not 0, 1 or 2");
    process_option(option)?.store(value, Ordering::Relaxed);
    Ok(())
}

/// What is read of an `HcclCommConfig`.
#[derive(Default)]
struct Options {
    buffer_megabytes: Option<u32>,
    name: Vec<u8>,
}

impl Options {
    /// The structure grows with each version, and starts with its size and a magic word.
    unsafe fn read(call: Call, config: *const HcclCommConfig) -> Outcome<Self> {
        const BUFFER: usize = std::mem::offset_of!(HcclCommConfig, hcclBufferSize);
        const NAME: usize = std::mem::offset_of!(HcclCommConfig, hcclCommName);
        // SAFETY: each length below is within the size that the caller's structure has.
        let start = |len| unsafe { array(call, config.cast::<u8>(), len) };
        let head = start(NAME)?;
        let word = |at: usize| bytemuck::pod_read_unaligned::<u32>(&head[at..at + 4]);
        require!(
            word(8) == HCCL_COMM_CONFIG_MAGIC_WORD,
            PARA,
            "HcclCommConfigInit has not prepared the configuration"
        );
        require!(word(BUFFER) > 0, PARA, "the buffer size is 0");
        let has_name = word(0) as usize >= NAME + NAME_BYTES;
        let name = &start(if has_name {
            NAME + NAME_BYTES - 1
        } else {
            NAME
        })?[NAME..];
        Ok(Self {
            buffer_megabytes: Some(word(BUFFER))
                .filter(|size| *size != HCCL_COMM_BUFFSIZE_CONFIG_NOT_SET),
            name: name.iter().copied().take_while(|byte| *byte != 0).collect(),
        })
    }
}

/// A failure of the runtime's, as HCCL passes it on.
pub(super) fn from_runtime(failure: Failure) -> Failure {
    failure!(HCCL_E_RUNTIME as i32, "{}", failure.message)
}

pub(super) fn find(state: &mut State, call: Call, comm: Handle) -> Outcome<(RankId, &mut Rank)> {
    let Some(&id) = state.hccl.communicators.get(&comm) else {
        let stale = state.stale(call, "communicator", comm);
        return Err(failure!(HCCL_E_PTR as i32, "{}", stale.message));
    };
    let rank = state.hccl.rank(id);
    Ok((id, rank.expect("a communicator has a rank")))
}

fn start() -> Outcome {
    state::lock().devices.current().map_err(from_runtime)?;
    limits::check_chip()?;
    network::start().map_err(|error| failure!(HCCL_E_SYSCALL as i32, "cannot listen: {error}"))
}

fn root_info(_: Call, info: Out<HcclRootInfo>) -> Outcome {
    start()?;
    let (token, mut internal) = (network::unique(), [0; HCCL_ROOT_INFO_BYTES as usize]);
    state::lock().hccl.unused_tokens.insert(token);
    internal[..24].copy_from_slice(bytemuck::cast_slice(&[MAGIC, *PROCESS, token]));
    info.set(HcclRootInfo { internal })
}

/// This thread's device as a rank, and its rendezvous with no name yet.
fn prepare(size: u32, rank: u32, server: String) -> Outcome<(Settings, Rendezvous)> {
    require!(rank < size, PARA, "there is no rank {rank} among {size}");
    require!(
        !merge::is_open(),
        NOT_SUPPORT,
        "making a communicator after HcclGroupStart is not simulated"
    );
    start()?;
    let device = state::lock()
        .devices
        .current()
        .map_err(from_runtime)?
        .device;
    let settings = Settings::read()?;
    let rendezvous = Rendezvous {
        name: 0,
        maker: None,
        deadline: Instant::now() + settings.connect_timeout,
        own: Joiner {
            size,
            rank,
            process: *PROCESS,
            server,
            chip: config()?.visible[device as usize],
        },
        problem: None,
    };
    Ok((settings, rendezvous))
}

unsafe fn from_root_info(
    call: Call,
    size: u32,
    info: *const HcclRootInfo,
    rank: u32,
    options: Options,
    comm: Out<HcclComm>,
) -> Outcome {
    // SAFETY: the caller's root info, which is longer.
    let words = unsafe { array(call, info.cast::<u8>(), 24)? };
    let [magic, maker, token]: [u64; 3] = bytemuck::pod_read_unaligned(words);
    require!(magic == MAGIC, PARA, "HcclGetRootInfo did not make this");
    let server = std::env::var("HCCL_IF_IP").unwrap_or_default();
    let (settings, mut rendezvous) = prepare(size, rank, server)?;
    (rendezvous.name, rendezvous.maker) = (token, Some(maker));
    if rank == 0 && maker == *PROCESS && !state::lock().hccl.unused_tokens.remove(&token) {
        let code = HCCL_E_TCP_CONNECT as i32;
        rendezvous.problem = Some(failure!(code, "the root info has been used before"));
    }
    comm.set(create(call, rendezvous, settings, options)?.pointer())
}

unsafe fn from_rank_table(
    call: Call,
    path: *const c_char,
    rank: u32,
    options: Options,
    comm: Out<HcclComm>,
) -> Outcome {
    if path.is_null() {
        return Err(call.null());
    }
    // SAFETY: the caller's string.
    let path = OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes());
    let table = RankTable::read(path.as_ref())?;
    let (server, chip) = table.ranks.get(rank as usize).cloned().unwrap_or_default();
    let (settings, mut rendezvous) = prepare(table.ranks.len() as u32, rank, server)?;
    require!(
        chip == rendezvous.own.chip,
        PARA,
        "the table puts rank {rank} on chip {chip}, but the current device is chip {}",
        rendezvous.own.chip
    );
    rendezvous.name = table.name;
    comm.set(create(call, rendezvous, settings, options)?.pointer())
}

fn create(
    call: Call,
    rendezvous: Rendezvous,
    settings: Settings,
    options: Options,
) -> Outcome<Handle> {
    let (handle, rank, mut state) = (Handle::fresh(), rendezvous.own.rank, state::lock());
    let context = state.devices.current().map_err(from_runtime)?;
    watch::begin_call(&mut state, call, context.device);
    drop(state);
    let met = rendezvous.meet(&mut |group, processes| {
        let mut state = state::lock();
        // One buffer for each direction (`hccl_env/HCCL_BUFFSIZE.md`).
        let megabytes = (options.buffer_megabytes).unwrap_or(settings.buffer_megabytes);
        let bytes = (2 * megabytes as usize) << 20;
        let buffer = crate::acl::check_room(&state, context.device, bytes)
            .and_then(|()| (state.memory).allocate(Place::Device(context.device), bytes, bytes))
            .map_err(|lack| failure!(HCCL_E_MEMORY as i32, "{}", lack.message))?;
        let name = match options.name.is_empty() {
            true => format!("group_{group:016x}").into(),
            false => options.name.clone(),
        };
        let own = Rank::new(context, processes.len(), settings, buffer, name);
        let entry = state.hccl.groups.entry(group);
        let ranks = &mut entry.or_insert_with(|| Group::new(processes)).ranks;
        ranks.insert(rank, own);
        (state.hccl.communicators).insert(handle, RankId { group, rank });
        watch::wake();
        Ok(())
    });
    let mut state = state::lock();
    watch::end_call(&mut state, context.device);
    if met.is_err() {
        remove(&mut state, call, handle);
    }
    met.map(|()| handle)
}

unsafe fn copy_name(call: Call, comm: Handle, name: *mut c_char) -> Outcome {
    if name.is_null() {
        return Err(call.null());
    }
    let text = [&find(&mut state::lock(), call, comm)?.1.name[..], &[0]].concat();
    // SAFETY: the caller gave room for `NAME_BYTES`, and no name is longer.
    unsafe { name.copy_from(text.as_ptr().cast(), text.len()) };
    Ok(())
}

/// Like HCCL, it does not wait for queued work (`fault_diagnosis/task_exec_stage.md`).
fn destroy(call: Call, comm: Handle) -> Outcome {
    let mut state = state::lock();
    let (_, rank) = find(&mut state, call, comm)?;
    require!(
        rank.pending.iter().all(|pending| pending.queued.is_some()),
        HCCL_E_AGAIN as i32,
        "another thread is in a call of this communicator"
    );
    if let Some((last, text)) = rank.last.clone()
        && !state.is_ordered_after(None, last)
    {
        let message = format!("it frees the buffers of {text}, which the host has not waited for");
        state.findings.report(FindingKind::Race, call, message);
    }
    remove(&mut state, call, comm);
    drop(state);
    network::flush();
    Ok(())
}

fn remove(state: &mut Guard, call: Call, comm: Handle) {
    let Some(id) = state.hccl.communicators.remove(&comm) else {
        return;
    };
    let Some(group) = state.hccl.groups.get_mut(&id.group) else {
        return;
    };
    if let Some(rank) = group.ranks.remove(&id.rank) {
        rank.pending.iter().for_each(group::Pending::release);
        let _ = state.free(call, rank.buffer, false);
    }
    group::broadcast(state, id, &|_| Message::Left {});
    state.hccl.groups.retain(|_, group| !group.ranks.is_empty());
    state.forget_meetings(|key| key.group == id.group && key.to == id.rank);
}
