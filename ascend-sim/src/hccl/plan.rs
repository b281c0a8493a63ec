//! One call of one rank, as the bytes that it exchanges with each partner.

use std::collections::BTreeMap;
use std::ops::Range;

use ascend_sys::hccl::*;

use super::limits::{self, PARA};
use super::message::Terms;
use crate::entry::{Call, Outcome};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    AllReduce,
    Reduce,
    Broadcast,
    AllGather,
    AllGatherV,
    ReduceScatter,
    ReduceScatterV,
    Scatter,
    AllToAll,
    AllToAllV,
    Send,
    Receive,
    Batch,
    Barrier,
}

/// Elements in the caller's memory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Part {
    pub(super) addresses: Range<usize>,
    pub(super) dtype: HcclDataType,
    count: u64,
}

impl Part {
    /// `count` elements, from element `first` of a buffer. Gives `None` if there are none.
    pub(super) fn new<T>(
        call: Call,
        buffer: *const T,
        first: u64,
        count: u64,
        dtype: HcclDataType,
    ) -> Outcome<Option<Self>> {
        limits::check_count(count)?;
        let (_, size) = limits::dtype(dtype)?;
        if count == 0 {
            return Ok(None);
        }
        if buffer.is_null() {
            return Err(call.null());
        }
        let address = |index: u64| {
            let bytes = usize::try_from(index).ok()?.checked_mul(size)?;
            buffer.addr().checked_add(bytes)
        };
        let (Some(start), Some(end)) = (address(first), first.checked_add(count).and_then(address))
        else {
            return Err(failure!(PARA, "the displacement {first} is too large"));
        };
        Ok(Some(Self {
            addresses: start..end,
            dtype,
            count,
        }))
    }
}

/// What goes to one partner and comes from it. Only a batch has more than one part each way.
#[derive(Clone, Default)]
pub(super) struct Exchange {
    pub(super) sends: Vec<Part>,
    pub(super) receives: Vec<Part>,
}

#[derive(Clone)]
pub(super) struct Plan {
    pub(super) call: Call,
    pub(super) kind: Kind,
    pub(super) rank: u32,
    pub(super) size: u32,
    /// The count and the dtype, if all ranks must give the same.
    pub(super) elements: Option<(u64, HcclDataType)>,
    /// With one, all that is received goes to the same addresses.
    pub(super) reduction: Option<HcclReduceOp>,
    pub(super) root: Option<u32>,
    pub(super) partners: BTreeMap<u32, Exchange>,
    reduction_name: &'static str,
}

fn dtype_name(dtype: HcclDataType) -> &'static str {
    limits::dtype(dtype).map_or("", |(name, _)| name)
}

impl Plan {
    pub(super) fn new(call: Call, kind: Kind, rank: u32, size: u32) -> Self {
        let is_collective = !matches!(kind, Kind::Send | Kind::Receive | Kind::Batch);
        let all = (0..size).filter(|_| is_collective);
        Self {
            call,
            kind,
            rank,
            size,
            elements: None,
            reduction: None,
            root: None,
            partners: all.map(|rank| (rank, Exchange::default())).collect(),
            reduction_name: "",
        }
    }

    pub(super) fn reduce(&mut self, op: HcclReduceOp, dtype: HcclDataType) -> Outcome {
        self.reduction_name = limits::reduction(op, dtype)?;
        self.reduction = Some(op);
        Ok(())
    }

    pub(super) fn check_rank(&self, rank: u32) -> Outcome<u32> {
        require!(
            rank < self.size,
            PARA,
            "there is no rank {rank} among {}",
            self.size
        );
        Ok(rank)
    }

    pub(super) fn send(&mut self, to: u32, part: Option<Part>) {
        if let Some(part) = part {
            self.partners.entry(to).or_default().sends.push(part);
        }
    }

    pub(super) fn receive(&mut self, from: u32, part: Option<Part>) {
        if let Some(part) = part {
            self.partners.entry(from).or_default().receives.push(part);
        }
    }

    pub(super) fn sends(&self) -> impl Iterator<Item = &Part> {
        self.partners.values().flat_map(|with| &with.sends)
    }

    pub(super) fn receives(&self) -> impl Iterator<Item = &Part> {
        self.partners.values().flat_map(|with| &with.receives)
    }

    /// Whether the call is sure to order work: the partner's after this rank's, and the reverse.
    /// A send and its receive wait for each other (`HcclSend.md`). Otherwise only data gives order.
    pub(super) fn orders(&self, with: &Exchange) -> (bool, bool) {
        let is_mutual = matches!(self.kind, Kind::Barrier | Kind::Send | Kind::Receive);
        (
            is_mutual || !with.sends.is_empty(),
            is_mutual || !with.receives.is_empty(),
        )
    }

    pub(super) fn terms(&self, with: &Exchange) -> Terms {
        let list = |parts: &[Part], field: fn(&Part) -> String| {
            Vec::from_iter(parts.iter().map(field)).join(" ")
        };
        let counts = |parts| list(parts, |part| part.count.to_string());
        let dtypes = |parts| list(parts, |part| dtype_name(part.dtype).into());
        let same = |text: String| (text.clone(), text);
        let both = |field: &dyn Fn((u64, HcclDataType)) -> String, own, wanted| {
            self.elements.map(field).map_or((own, wanted), same)
        };
        let wanted_call = match self.kind {
            Kind::Send => "HcclRecv",
            Kind::Receive => "HcclSend",
            _ => self.call.0,
        };
        let (sends, receives) = (&with.sends[..], &with.receives[..]);
        Terms(vec![
            (self.call.0.into(), wanted_call.into()),
            same(format!("{:?}", self.root)),
            same(self.reduction_name.into()),
            both(&|it| it.0.to_string(), counts(sends), counts(receives)),
            both(
                &|it| dtype_name(it.1).into(),
                dtypes(sends),
                dtypes(receives),
            ),
        ])
    }

    /// The call with its arguments, for reports.
    pub(super) fn describe(&self) -> String {
        const MOST_LISTED: usize = 16;
        let elements = |count, dtype| format!("{count} x {}", dtype_name(dtype));
        let mut words = Vec::new();
        match self.elements {
            Some((count, dtype)) => words.push(elements(count, dtype)),
            None => {
                for (rank, with) in &self.partners {
                    for (parts, way) in [(&with.sends, "to"), (&with.receives, "from")] {
                        words.extend(parts.iter().map(|part| {
                            format!("{} {way} rank {rank}", elements(part.count, part.dtype))
                        }));
                    }
                }
            }
        }
        if words.len() > MOST_LISTED {
            words.splice(MOST_LISTED.., ["...".into()]);
        }
        words.extend(self.reduction.map(|_| self.reduction_name.into()));
        words.extend(self.root.map(|root| format!("root {root}")));
        format!("{}({})", self.call.0, words.join(", "))
    }
}

impl Terms {
    /// What two sides of a meeting disagree on.
    pub(super) fn disagreement(&self, other: &Self) -> Option<&'static str> {
        let names = ["call", "root", "reduction", "count", "dtype"];
        let mut all = names.into_iter().zip(self.0.iter().zip(&other.0));
        all.find(|(_, (a, b))| a.0 != b.1 || a.1 != b.0)
            .map(|(name, _)| name)
    }
}
