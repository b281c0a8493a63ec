//! Finds the user id behind a TCP connection from this machine.
//!
//! kube-scheduler cannot send an extender a token without also printing it in events. A loopback
//! address does not distinguish kube-scheduler from a port-forward, a debug container or a service
//! mesh's proxy. But Linux knows the owner of the socket at the other end.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::net::TcpListener;

/// The two ends of a connection.
#[derive(Clone, Copy, Debug)]
pub(super) struct Caller {
    theirs: SocketAddr,
    ours: Option<SocketAddr>,
}

impl Connected<IncomingStream<'_, TcpListener>> for Caller {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        // Turn off Nagle's algorithm: replies are small, and kube-scheduler waits for each.
        let _ = stream.io().set_nodelay(true);
        Self {
            theirs: *stream.remote_addr(),
            ours: stream.io().local_addr().ok(),
        }
    }
}

impl Caller {
    /// The user id of the caller. Fails if the caller is in another network namespace, or has
    /// disconnected.
    pub(super) fn uid(self) -> io::Result<u32> {
        owner(self.theirs, self.ours.ok_or(io::ErrorKind::NotConnected)?)
    }
}

/// Checks at startup that the kernel supports the lookup, by trying it on a connection to ourselves.
pub(super) fn check_support() -> io::Result<u32> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let stream = std::net::TcpStream::connect(listener.local_addr()?)?;
    owner(stream.local_addr()?, listener.local_addr()?)
}

/// Asks the kernel for the owner of one TCP socket, as `ss` does. The messages are those of
/// sock_diag(7).
#[cfg(target_os = "linux")]
fn owner(source: SocketAddr, destination: SocketAddr) -> io::Result<u32> {
    use std::net::IpAddr;

    use rustix::net::{
        AddressFamily, RecvFlags, SendFlags, SocketType, netlink, recv, send, socket,
    };

    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const NLM_F_REQUEST: u16 = 1;
    const IPPROTO_TCP: u8 = 6;
    const TCP_ESTABLISHED: u8 = 1;
    /// Offsets in the reply: a `nlmsghdr`, then an `inet_diag_msg`.
    const TYPE: usize = 4;
    const STATE: usize = 17;
    const UID: usize = 80;

    let address = |end: SocketAddr| match end.ip() {
        IpAddr::V4(ip) => [&ip.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(ip) => ip.octets().into(),
    };
    let family = if source.is_ipv4() {
        AddressFamily::INET
    } else {
        AddressFamily::INET6
    };
    let request = [
        // nlmsghdr: length, type, flags, and no sequence number or port.
        &72_u32.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &[0; 8],
        // inet_diag_req_v2: any state, these two ends, any interface and any cookie.
        &[family.as_raw() as u8, IPPROTO_TCP, 0, 0],
        &[0xff; 4],
        &source.port().to_be_bytes(),
        &destination.port().to_be_bytes(),
        &address(source),
        &address(destination),
        &[0; 4],
        &[0xff; 8],
    ];
    let kernel = socket(
        AddressFamily::NETLINK,
        SocketType::DGRAM,
        Some(netlink::SOCK_DIAG),
    )?;
    send(&kernel, &request.concat(), SendFlags::empty())?;
    let mut reply = [0_u8; UID + 4];
    let (length, _) = recv(&kernel, &mut reply[..], RecvFlags::DONTWAIT)?;
    // Accept only an established socket: a closing socket has no owner, and a listening socket is not
    // the caller's.
    let found = length == reply.len()
        && reply[TYPE..TYPE + 2] == SOCK_DIAG_BY_FAMILY.to_ne_bytes()
        && reply[STATE] == TCP_ESTABLISHED;
    let [.., a, b, c, d] = reply;
    let uid = found.then_some(u32::from_ne_bytes([a, b, c, d]));
    uid.ok_or_else(|| io::Error::other("the kernel knows no such connection"))
}

#[cfg(not(target_os = "linux"))]
fn owner(_: SocketAddr, _: SocketAddr) -> io::Result<u32> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::MetadataExt as _;

    use super::*;

    #[test]
    fn a_connection_has_an_owner_only_while_it_is_open() {
        let me = tempfile::tempfile().unwrap().metadata().unwrap().uid();
        assert_eq!(check_support().unwrap(), me);

        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let ours = listener.local_addr().unwrap();
        let stream = std::net::TcpStream::connect(ours).unwrap();
        let theirs = stream.local_addr().unwrap();
        stream.shutdown(std::net::Shutdown::Write).unwrap();
        owner(theirs, ours).unwrap_err();
    }
}
