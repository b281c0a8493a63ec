//! What ranks tell each other, and its form on a socket.

use std::io::{self, Read, Write};
use std::sync::Arc;

/// A value that can pass between two processes of one machine.
pub(super) trait Wire: Sized {
    fn write(&self, to: &mut dyn Write) -> io::Result<()>;
    fn read(from: &mut dyn Read) -> io::Result<Self>;
}

impl Wire for u64 {
    fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        to.write_all(&self.to_le_bytes())
    }
    fn read(from: &mut dyn Read) -> io::Result<Self> {
        let mut bytes = [0; 8];
        from.read_exact(&mut bytes)?;
        Ok(Self::from_le_bytes(bytes))
    }
}

impl Wire for u32 {
    fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        u64::from(*self).write(to)
    }
    fn read(from: &mut dyn Read) -> io::Result<Self> {
        u64::read(from)?.try_into().map_err(io::Error::other)
    }
}

impl Wire for bool {
    fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        u64::from(*self).write(to)
    }
    fn read(from: &mut dyn Read) -> io::Result<Self> {
        Ok(u64::read(from)? != 0)
    }
}

fn write_bytes(bytes: &[u8], to: &mut dyn Write) -> io::Result<()> {
    (bytes.len() as u64).write(to)?;
    to.write_all(bytes)
}

/// The result grows as bytes arrive, so a wrong length allocates nothing.
fn read_bytes(from: &mut dyn Read) -> io::Result<Vec<u8>> {
    let (len, mut bytes) = (u64::read(from)?, Vec::new());
    match from.take(len).read_to_end(&mut bytes)? as u64 == len {
        true => Ok(bytes),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

pub(super) type Bytes = Arc<Vec<u8>>;

impl Wire for Bytes {
    fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        write_bytes(self, to)
    }
    fn read(from: &mut dyn Read) -> io::Result<Self> {
        read_bytes(from).map(Arc::new)
    }
}

impl Wire for String {
    fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        write_bytes(self.as_bytes(), to)
    }
    fn read(from: &mut dyn Read) -> io::Result<Self> {
        Self::from_utf8(read_bytes(from)?).map_err(io::Error::other)
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        (self.len() as u64).write(to)?;
        self.iter().try_for_each(|item| item.write(to))
    }
    fn read(from: &mut dyn Read) -> io::Result<Self> {
        (0..u64::read(from)?).map(|_| T::read(from)).collect()
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        self.0.write(to).and_then(|()| self.1.write(to))
    }
    fn read(from: &mut dyn Read) -> io::Result<Self> {
        Ok((A::read(from)?, B::read(from)?))
    }
}

/// Declares an enum whose variants have named fields, with its [`Wire`] form.
macro_rules! wire_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $tag:literal $variant:ident { $($field:ident: $type:ty),* },)* }) => {
        $(#[$meta])*
        #[derive(Clone)]
        pub(super) enum $name {
            $($(#[$doc])* $variant { $($field: $type),* },)*
        }

        impl Wire for $name {
            fn write(&self, to: &mut dyn Write) -> io::Result<()> {
                match self {
                    $(Self::$variant { $($field),* } => {
                        <u64 as Wire>::write(&$tag, to)?;
                        $(Wire::write($field, to)?;)*
                    })*
                }
                Ok(())
            }
            fn read(from: &mut dyn Read) -> io::Result<Self> {
                match u64::read(from)? {
                    $($tag => Ok(Self::$variant { $($field: Wire::read(from)?),* }),)*
                    _ => Err(io::ErrorKind::InvalidData.into()),
                }
            }
        }
    };
}

/// One side of a meeting. For each thing that must agree, it has what this side gives, and what it
/// needs the other side to give.
#[derive(Clone)]
pub(super) struct Terms(pub(super) Vec<(String, String)>);

impl Wire for Terms {
    fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        self.0.write(to)
    }
    fn read(from: &mut dyn Read) -> io::Result<Self> {
        Wire::read(from).map(Self)
    }
}

/// A partner's rank, and the number of the meeting with it.
pub(super) type Meeting = (u32, u64);

wire_enum! {
    /// From one rank of a group to the ranks of one process.
    Message {
        /// The host has made a call. It has the terms for each partner.
        0 Called { call: String, terms: Vec<(u32, Terms)> },
        /// The stream has reached a call. It has the bytes for each partner.
        1 Offered { call: String, parts: Vec<(Meeting, Vec<Bytes>)> },
        /// The rank has destroyed its communicator.
        2 Left {},
        /// The group cannot go on. A mistake of the program's is a finding too.
        3 Failed { report: String, is_mistake: bool },
        /// The sender waits for a meeting. `origin` is the call that began the search, and `path`
        /// describes each wait since. See `watch.rs`.
        4 Probe { meeting: Meeting, needs_offer: bool, origin: u64, round: u64, path: Vec<String> },
    }
}

wire_enum! {
    /// Between rank 0 and each other rank, while they form a group.
    Greeting {
        0 Join { size: u32, rank: u32, process: u64, server: String, chip: u32 },
        1 Welcome { group: u64, processes: Vec<u64> },
        2 Refused { code: u32, reason: String },
        /// First from each rank, once it can take messages. Then from rank 0, once all can.
        3 Ready {},
    }
}
