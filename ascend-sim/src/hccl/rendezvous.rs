//! How ranks form a group. Rank 0 listens under a name that they all know, until the others have come.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use ascend_sys::hccl::*;

use super::limits::{self, PARA, TIMEOUT};
use super::message::{Greeting, Wire};
use super::network::{self, PROCESS};
use crate::entry::{Failure, Outcome};

const POLL: Duration = Duration::from_millis(2);
/// Once rank 0 must refuse, it waits this long for the other ranks, to tell them why.
const GRACE: Duration = Duration::from_secs(2);
const ADVICE: &str = "HCCL_CONNECT_TIMEOUT sets how long ranks wait for each other";

/// Makes a rank of the group with this id, whose ranks are in these processes.
pub(super) type Register<'a> = &'a mut dyn FnMut(u64, &[u64]) -> Outcome;

pub(super) struct Rendezvous {
    pub(super) name: u64,
    /// The process that made the root info. On hardware it serves the others, so it must be alive.
    /// A rank table has none, and needs a process for each rank.
    pub(super) maker: Option<u64>,
    pub(super) deadline: Instant,
    pub(super) own: Joiner,
    /// A reason for rank 0 to refuse everyone.
    pub(super) problem: Option<Failure>,
}

#[derive(Clone)]
pub(super) struct Joiner {
    pub(super) size: u32,
    pub(super) rank: u32,
    pub(super) process: u64,
    pub(super) server: String,
    pub(super) chip: u32,
}

fn lost(error: io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => {
            failure!(TIMEOUT, "another rank did not answer in time. {ADVICE}")
        }
        _ => failure!(
            HCCL_E_TCP_TRANSFER as i32,
            "another rank has exited or failed while the communicator was being made: {error}"
        ),
    }
}

fn hear(socket: &mut UnixStream, deadline: Instant) -> Outcome<Greeting> {
    let left = deadline.saturating_duration_since(Instant::now());
    socket.set_read_timeout(Some(left + GRACE)).map_err(lost)?;
    match Greeting::read(socket).map_err(lost)? {
        Greeting::Refused { code, reason } => Err(failure!(code as i32, "{reason}")),
        greeting => Ok(greeting),
    }
}

impl Rendezvous {
    /// Returns once every rank has registered, so that no message comes before its receiver.
    pub(super) fn meet(self, register: Register<'_>) -> Outcome {
        let mut register = |group, processes: &[u64]| {
            register(group, processes)?;
            (processes.iter()).try_for_each(|process| network::open(*process).map_err(lost))
        };
        if self.own.rank > 0 {
            return self.join(&mut register);
        }
        let mut guests = Vec::new();
        let hosted = self.host(&mut guests, &mut register);
        let last_word = match &hosted {
            Ok(()) => Greeting::Ready {},
            Err(failure) => Greeting::Refused {
                code: failure.code as u32,
                reason: failure.message.clone(),
            },
        };
        for mut guest in guests {
            // A rank that has exited by now is noticed at the first call.
            let _ = last_word.write(&mut guest);
        }
        hosted
    }

    fn check_maker(&self) -> Outcome {
        require!(
            (self.maker).is_none_or(|maker| maker == *PROCESS || network::connect(maker).is_ok()),
            HCCL_E_TCP_CONNECT as i32,
            "the process that made the root info has exited, or is on another machine"
        );
        Ok(())
    }

    fn join(self, register: Register<'_>) -> Outcome {
        let mut socket = loop {
            match network::connect(self.name) {
                Ok(socket) => break socket,
                Err(_) => self.check_maker()?,
            }
            require!(
                Instant::now() < self.deadline,
                TIMEOUT,
                "rank 0 did not come in time. {ADVICE}"
            );
            std::thread::sleep(POLL * 5);
        };
        let Joiner {
            size,
            rank,
            process,
            server,
            chip,
        } = self.own;
        let join = Greeting::Join {
            size,
            rank,
            process,
            server,
            chip,
        };
        join.write(&mut socket).map_err(lost)?;
        let Greeting::Welcome { group, processes } = hear(&mut socket, self.deadline)? else {
            return Err(lost(io::ErrorKind::InvalidData.into()));
        };
        register(group, &processes)?;
        // If this fails, rank 0 may have said why.
        let _ = Greeting::Ready {}.write(&mut socket);
        hear(&mut socket, self.deadline).map(drop)
    }

    fn host(mut self, guests: &mut Vec<UnixStream>, register: Register<'_>) -> Outcome {
        let joiners = self.gather(guests)?;
        self.check_chips(&joiners)?;
        let group = network::unique();
        let processes = Vec::from_iter(joiners.values().map(|joiner| joiner.process));
        register(group, &processes)?;
        let welcome = Greeting::Welcome { group, processes };
        (guests.iter_mut()).try_for_each(|guest| welcome.write(guest).map_err(lost))?;
        (guests.iter_mut()).try_for_each(|guest| hear(guest, self.deadline).map(drop))
    }

    fn gather(&mut self, guests: &mut Vec<UnixStream>) -> Outcome<BTreeMap<u32, Joiner>> {
        self.check_maker()?;
        let listener = network::listen(self.name).map_err(|error| {
            failure!(
                HCCL_E_TCP_CONNECT as i32,
                "another rank 0 may be using the same root info or rank table: {error}"
            )
        })?;
        listener.set_nonblocking(true).map_err(lost)?;
        let (mut joiners, mut expected) = (BTreeMap::from([(0, self.own.clone())]), self.own.size);
        while guests.len() + 1 < expected as usize && Instant::now() < self.deadline {
            if self.problem.is_some() {
                self.deadline = self.deadline.min(Instant::now() + GRACE);
            }
            let accepted = listener.accept().map(|(socket, _)| socket);
            let Ok(mut guest) = accepted.and_then(network::check_is_of_this_user) else {
                std::thread::sleep(POLL);
                continue;
            };
            let Greeting::Join {
                size,
                rank,
                process,
                server,
                chip,
            } = hear(&mut guest, self.deadline)?
            else {
                continue;
            };
            guests.push(guest);
            expected = expected.max(size);
            let joiner = Joiner {
                size,
                rank,
                process,
                server,
                chip,
            };
            let own = self.own.size;
            if size != own {
                let problem = failure!(PARA, "rank 0 counts {own} ranks, but rank {rank} {size}");
                self.problem.get_or_insert(problem);
            } else if joiners.insert(rank, joiner).is_some() {
                (self.problem).get_or_insert(failure!(PARA, "two ranks have the number {rank}"));
            }
        }
        self.problem.take().map_or(Ok(()), Err)?;
        let absent = (0..expected).filter(|rank| !joiners.contains_key(rank));
        let absent = Vec::from_iter(absent.take(64));
        require!(
            absent.is_empty(),
            TIMEOUT,
            "ranks {absent:?} did not come in time. {ADVICE}"
        );
        Ok(joiners)
    }

    fn check_chips(&self, joiners: &BTreeMap<u32, Joiner>) -> Outcome {
        let (mut servers, mut processes) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for joiner in joiners.values() {
            let (rank, chip) = (joiner.rank, joiner.chip);
            let chips = servers.entry(&joiner.server).or_default();
            require!(
                !chips.contains(&chip),
                PARA,
                "rank {rank} uses chip {chip}, as an earlier rank does"
            );
            chips.push(chip);
            // Huawei's hccl repository, `docs/zh/user_guide/api_comm_impl.md`.
            require!(
                processes.insert(joiner.process, rank).is_none() || self.maker.is_some(),
                HCCL_E_UNAVAIL as i32,
                "a rank table needs a process for each rank, but rank {rank} shares one"
            );
        }
        limits::check_servers(&Vec::from_iter(servers.into_values()))
    }
}
