//! A connection to the store, whose server may be ours or PyTorch's.

use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use super::*;

const RETRY: Duration = Duration::from_millis(20);
/// So that one address that never answers does not keep the others from being tried.
const ATTEMPT: Duration = Duration::from_secs(5);

pub(crate) struct Client {
    socket: TcpStream,
    deadline: Instant,
}

fn time_left(deadline: Instant) -> io::Result<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    (Some(left).filter(|left| !left.is_zero())).ok_or_else(|| io::ErrorKind::TimedOut.into())
}

fn try_connect(host: &str, port: u16, deadline: Instant) -> io::Result<TcpStream> {
    let mut last = Err(invalid("the name has no address"));
    for address in (host, port).to_socket_addrs()? {
        last = TcpStream::connect_timeout(&address, time_left(deadline)?.min(ATTEMPT));
        // Linux can connect a socket to itself, if it draws the port that nobody listens on yet.
        match &last {
            Ok(socket) if socket.local_addr()? != address => break,
            Ok(_) => last = Err(io::ErrorKind::ConnectionRefused.into()),
            Err(_) => {}
        }
    }
    last
}

impl Client {
    /// Tries until the server is there. Nothing that the result does lasts beyond `deadline`.
    pub(crate) fn connect(host: &str, port: u16, deadline: Instant) -> io::Result<Self> {
        let socket = loop {
            match try_connect(host, port, deadline) {
                Ok(socket) => break socket,
                Err(error) if Instant::now() + 2 * RETRY >= deadline => return Err(error),
                Err(_) => std::thread::sleep(RETRY),
            }
        };
        socket.set_nodelay(true)?;
        let (mut client, nonce) = (Self { socket, deadline }, std::process::id().to_ne_bytes());
        client.send(&[&[VALIDATE], &MAGIC.to_ne_bytes(), &[PING], &nonce])?;
        if read_array::<4>(&mut client)? != nonce {
            return Err(invalid("what listens there is not a TCPStore"));
        }
        // A PyTorch rank 0 waits until every rank has counted itself here.
        client.send(&[&[ADD], &string(b"init/"), &1i64.to_ne_bytes()])?;
        read_array::<8>(&mut client)?;
        Ok(client)
    }

    fn send(&mut self, fields: &[&[u8]]) -> io::Result<()> {
        (self.socket).set_write_timeout(Some(time_left(self.deadline)?))?;
        self.socket.write_all(&fields.concat())
    }

    pub(crate) fn set(&mut self, key: &str, value: &[u8]) -> io::Result<()> {
        self.send(&[&[SET], &string(key.as_bytes()), &string(value)])
    }

    /// Waits until the key exists.
    pub(crate) fn get(&mut self, key: &str) -> io::Result<Vec<u8>> {
        let key = string(key.as_bytes());
        self.send(&[&[WAIT], &1u64.to_ne_bytes(), &key])?;
        if read_array::<1>(self)? != [READY] {
            return Err(invalid("the store ended the wait"));
        }
        self.send(&[&[GET], &key])?;
        read_string(self)
    }
}

impl Read for Client {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        (self.socket).set_read_timeout(Some(time_left(self.deadline)?))?;
        match self.socket.read(bytes) {
            Ok(0) => Err(invalid("the store closed the connection")),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Err(io::ErrorKind::TimedOut.into())
            }
            read => read,
        }
    }
}
