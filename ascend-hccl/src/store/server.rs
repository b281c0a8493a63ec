//! The store's server. It runs until the process ends, since PyTorch's ranks stay connected.

use std::collections::HashMap;
use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::*;

/// With `MAX_LEN`, these bound what a client can make the server hold.
const MAX_KEYS: usize = 1024;
const MAX_KEYS_IN_REQUEST: u64 = 16;
/// For the start of a connection, for the rest of a request that has begun, and for an answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// How often a waiting connection is checked for a cancellation, or for its end.
const POLL: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Store {
    values: Mutex<HashMap<Vec<u8>, Vec<u8>>>,
    changed: Condvar,
}

/// Starts a server on `port`, unless this process has one there.
pub(crate) fn serve(host: &str, port: u16, ranks: u32) -> io::Result<()> {
    static PORTS: Mutex<Vec<u16>> = Mutex::new(Vec::new());
    let mut ports = PORTS.lock();
    if ports.contains(&port) {
        return Ok(());
    }
    let (listener, store) = (listen(host, port)?, Arc::new(Store::default()));
    let most_connections = 4 * ranks as usize + 64;
    let thread = || thread::Builder::new().name("ascend-hccl-store".into());
    thread().spawn(move || {
        for socket in listener.incoming() {
            match socket {
                Ok(socket) if Arc::strong_count(&store) <= most_connections => {
                    let store = Arc::clone(&store);
                    drop(thread().spawn(move || store.answer(socket)));
                }
                Ok(_) => {}
                // The process is out of descriptors, for now.
                Err(_) => thread::sleep(POLL),
            }
        }
    })?;
    ports.push(port);
    Ok(())
}

/// Listens on `host` alone if that is an address of this machine. A name may mean another address
/// here than it does to the other hosts, so for one it listens on all, as PyTorch always does.
fn listen(host: &str, port: u16) -> io::Result<TcpListener> {
    let address = match host {
        "localhost" => Some(IpAddr::from(Ipv4Addr::LOCALHOST)),
        _ => host.parse().ok(),
    };
    match address.map(|address| TcpListener::bind((address, port))) {
        Some(Err(error)) if error.kind() == io::ErrorKind::AddrNotAvailable => {}
        Some(bound) => return bound,
        None => {}
    }
    TcpListener::bind((Ipv6Addr::UNSPECIFIED, port))
        .or_else(|_| TcpListener::bind((Ipv4Addr::UNSPECIFIED, port)))
}

fn read_keys(socket: &mut TcpStream) -> io::Result<Vec<Vec<u8>>> {
    match u64::from_ne_bytes(read_array(socket)?) {
        count @ ..=MAX_KEYS_IN_REQUEST => (0..count).map(|_| read_string(socket)).collect(),
        _ => Err(invalid("too many keys")),
    }
}

impl Store {
    /// Serves one connection, and closes it at the first request that is not valid.
    fn answer(&self, mut socket: TcpStream) -> io::Result<()> {
        let socket = &mut socket;
        socket.set_nodelay(true)?;
        socket.set_write_timeout(Some(PATIENCE))?;
        socket.set_read_timeout(Some(PATIENCE))?;
        if read_array::<5>(socket)?[..] != [&[VALIDATE][..], &MAGIC.to_ne_bytes()].concat() {
            return Err(invalid("not a client of the store"));
        }
        loop {
            socket.set_read_timeout(None)?;
            let [kind] = read_array(socket)?;
            socket.set_read_timeout(Some(PATIENCE))?;
            let answer = self.carry_out(kind, socket)?;
            socket.write_all(&answer)?;
        }
    }

    fn carry_out(&self, kind: u8, socket: &mut TcpStream) -> io::Result<Vec<u8>> {
        Ok(match kind {
            PING => read_array::<4>(socket)?.into(),
            SET => {
                let (key, value) = (read_string(socket)?, read_string(socket)?);
                self.update(key, |_| Some(value))?;
                Vec::new()
            }
            GET => {
                let key = read_string(socket)?;
                let value = self.values.lock().get(&key).map(|value| string(value));
                value.ok_or_else(|| invalid("no such key"))?
            }
            ADD => {
                let (key, mut sum) = (
                    read_string(socket)?,
                    i64::from_ne_bytes(read_array(socket)?),
                );
                self.update(key, |old| {
                    let old = str::from_utf8(old.unwrap_or(b"0")).ok()?;
                    sum = sum.checked_add(old.parse().ok()?)?;
                    Some(sum.to_string().into())
                })?;
                sum.to_ne_bytes().into()
            }
            CHECK => vec![u8::from(!self.has_all(&read_keys(socket)?, Duration::ZERO))],
            WAIT => self.wait(socket)?,
            CANCEL_WAIT => vec![1],
            DELETE_KEY => {
                let key = read_string(socket)?;
                let removed = self.values.lock().remove(&key);
                i64::from(removed.is_some()).to_ne_bytes().into()
            }
            _ => return Err(invalid("not a request that this server has")),
        })
    }

    fn update(
        &self,
        key: Vec<u8>,
        new: impl FnOnce(Option<&[u8]>) -> Option<Vec<u8>>,
    ) -> io::Result<()> {
        let mut values = self.values.lock();
        let old = values.get(&key).map(Vec::as_slice);
        if old.is_none() && values.len() >= MAX_KEYS {
            return Err(invalid("too many keys"));
        }
        let value = new(old).ok_or_else(|| invalid("not a number"))?;
        values.insert(key, value);
        self.changed.notify_all();
        Ok(())
    }

    fn has_all(&self, keys: &[Vec<u8>], within: Duration) -> bool {
        let lacks_one =
            |values: &mut HashMap<_, _>| keys.iter().any(|key| !values.contains_key(key));
        let mut values = self.values.lock();
        self.changed.wait_while_for(&mut values, lacks_one, within);
        !lacks_one(&mut values)
    }

    /// Gives no answer if the client sends something first, which is then its cancellation.
    fn wait(&self, socket: &mut TcpStream) -> io::Result<Vec<u8>> {
        let keys = read_keys(socket)?;
        socket.set_read_timeout(Some(Duration::from_millis(1)))?;
        while !self.has_all(&keys, POLL) {
            match socket.peek(&mut [0]) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                _ => return Ok(Vec::new()),
            }
        }
        Ok(vec![READY])
    }
}
