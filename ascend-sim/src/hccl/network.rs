//! The sockets between the processes of a group.
//!
//! Their names are in Linux's abstract namespace, so they end with the process, and a crash leaves
//! nothing. Such a name has no permissions, so both ends refuse a process of another user.
//!
//! Each connection carries messages one way. A thread writes them and another reads them, so nobody
//! waits for a socket while holding the simulator's lock. The end of a connection comes after all that
//! the process sent, and shows that it has exited.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, BufWriter, Write};
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::sync::{LazyLock, mpsc};
use std::time::Duration;

use parking_lot::Mutex;

use super::RankId;
use super::group;
use super::message::{Message, Wire};
use crate::state;

/// Only a process that is stopped takes this long to read what it is sent.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(30);

/// This process, among all of the machine's.
pub(super) static PROCESS: LazyLock<u64> = LazyLock::new(unique);
static OUTBOXES: Mutex<BTreeMap<u64, mpsc::Sender<Outgoing>>> = Mutex::new(BTreeMap::new());

enum Outgoing {
    Message(RankId, Message),
    /// Dropped once all before it is written.
    Flush(mpsc::Sender<()>),
}

/// A number that no other call in any process gives.
pub(super) fn unique() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

fn user() -> libc::uid_t {
    // SAFETY: it takes nothing, and cannot fail.
    unsafe { libc::geteuid() }
}

fn address(name: u64) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(format!("ascend-sim/{}/{name:016x}", user()))
}

pub(super) fn check_is_of_this_user(socket: UnixStream) -> io::Result<UnixStream> {
    let mut peer = libc::ucred {
        pid: 0,
        uid: 0,
        gid: 0,
    };
    let mut len = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: the pointers are to locals, and `len` is the size of `peer`.
    let status = unsafe {
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &mut len,
        )
    };
    match status == 0 && peer.uid == user() {
        true => Ok(socket),
        false => Err(io::ErrorKind::PermissionDenied.into()),
    }
}

pub(super) fn listen(name: u64) -> io::Result<UnixListener> {
    UnixListener::bind_addr(&address(name)?)
}

pub(super) fn connect(name: u64) -> io::Result<UnixStream> {
    UnixStream::connect_addr(&address(name)?).and_then(check_is_of_this_user)
}

pub(super) fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let thread = std::thread::Builder::new().name("ascend-sim-hccl".into());
    thread.spawn(work).map(drop)
}

/// Lets other processes reach this one, from now until it ends.
pub(super) fn start() -> io::Result<()> {
    static IS_STARTED: Mutex<bool> = Mutex::new(false);
    let mut is_started = IS_STARTED.lock();
    if !*is_started {
        let listener = listen(*PROCESS)?;
        spawn(super::watch::run)?;
        spawn(move || {
            for socket in listener.incoming() {
                match socket {
                    Ok(socket) => drop(spawn(move || drop(read_from(socket)))),
                    // The process is out of descriptors, for now.
                    Err(_) => std::thread::sleep(Duration::from_millis(100)),
                }
            }
        })?;
        *is_started = true;
    }
    Ok(())
}

fn read_from(socket: UnixStream) -> io::Result<()> {
    let mut socket = BufReader::new(check_is_of_this_user(socket)?);
    let process = u64::read(&mut socket)?;
    while let Ok(((group, rank), message)) = Wire::read(&mut socket) {
        group::receive(&mut state::lock(), RankId { group, rank }, message);
    }
    OUTBOXES.lock().remove(&process);
    group::note_exit(&mut state::lock(), process);
    Ok(())
}

/// Opens the connection to another process, unless it is open.
pub(super) fn open(process: u64) -> io::Result<()> {
    if process == *PROCESS || OUTBOXES.lock().contains_key(&process) {
        return Ok(());
    }
    // One thread at a time, since the end of a second connection would look like an exit.
    static OPENING: Mutex<()> = Mutex::new(());
    let _opening = OPENING.lock();
    if OUTBOXES.lock().contains_key(&process) {
        return Ok(());
    }
    let mut socket = connect(process)?;
    PROCESS.write(&mut socket)?;
    let (outbox, outgoing) = mpsc::channel();
    spawn(move || drop(write_to(socket, outgoing)))?;
    OUTBOXES.lock().insert(process, outbox);
    Ok(())
}

fn write_to(socket: UnixStream, outgoing: mpsc::Receiver<Outgoing>) -> io::Result<()> {
    let mut socket = BufWriter::new(socket);
    for item in outgoing {
        match item {
            Outgoing::Message(from, message) => {
                ((from.group, from.rank), message).write(&mut socket)?;
                socket.flush()?;
            }
            Outgoing::Flush(waiter) => drop(waiter),
        }
    }
    Ok(())
}

/// Queues a message for another process. It is lost if that process has exited.
pub(super) fn send(process: u64, from: RankId, message: Message) {
    if let Some(outbox) = OUTBOXES.lock().get(&process) {
        let _ = outbox.send(Outgoing::Message(from, message));
    }
}

/// Waits until the messages so far would reach their processes even if this one exited. The caller
/// must not hold the simulator's lock.
pub(super) fn flush() {
    let (waiter, written) = mpsc::channel();
    for outbox in OUTBOXES.lock().values() {
        let _ = outbox.send(Outgoing::Flush(waiter.clone()));
    }
    drop(waiter);
    let _ = written.recv_timeout(FLUSH_TIMEOUT);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socket_of_another_user_is_refused() {
        if user() != 0 {
            return crate::skip("only root can act as another user");
        }
        let name = unique();
        let (listener, address) = (listen(name).unwrap(), address(name).unwrap());
        let _own = connect(name).unwrap();
        assert!(check_is_of_this_user(listener.accept().unwrap().0).is_ok());
        let other = std::thread::spawn(move || {
            const NOBODY: libc::c_long = 65534;
            // SAFETY: it takes numbers. Unlike libc's wrapper, it changes this thread alone.
            let status = unsafe { libc::syscall(libc::SYS_setresuid, NOBODY, NOBODY, NOBODY) };
            (status == 0).then(|| UnixStream::connect_addr(&address).unwrap())
        });
        let Some(_other) = other.join().unwrap() else {
            return crate::skip("this system has no other user");
        };
        assert!(check_is_of_this_user(listener.accept().unwrap().0).is_err());
    }
}
