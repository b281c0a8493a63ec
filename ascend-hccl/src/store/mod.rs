//! As much of PyTorch's `TCPStore` as a process group needs to start.
//!
//! A request is one byte for its kind, and then its fields. Numbers are in the host's byte order, and
//! a string is a 64-bit length and its bytes (`TCPStoreBackend.hpp` and `Utils.hpp`, under
//! `torch/csrc/distributed/c10d/`).

mod client;
mod server;

use std::io::{self, Read};

pub(crate) use client::Client;
pub(crate) use server::serve;

const MAGIC: u32 = 0x3C85_F7CE;
/// For a key or a value.
const MAX_LEN: u64 = 64 << 10;

const VALIDATE: u8 = 0;
const SET: u8 = 1;
const GET: u8 = 3;
const ADD: u8 = 4;
const CHECK: u8 = 5;
const WAIT: u8 = 6;
const DELETE_KEY: u8 = 8;
const CANCEL_WAIT: u8 = 12;
const PING: u8 = 13;

/// The answer to `CHECK` and `WAIT` if all the keys exist. The other answer is 1.
const READY: u8 = 0;

fn invalid(problem: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem)
}

fn read_array<const N: usize>(from: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes).map(|()| bytes)
}

fn read_string(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let len = u64::from_ne_bytes(read_array(from)?);
    if len > MAX_LEN {
        return Err(invalid("a string has over 64 KiB"));
    }
    let mut bytes = vec![0; len as usize];
    from.read_exact(&mut bytes).map(|()| bytes)
}

fn string(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_ne_bytes(), bytes].concat()
}
