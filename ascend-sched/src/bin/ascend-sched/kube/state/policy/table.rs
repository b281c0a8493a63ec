//! The rank table of a gang that is bound.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::time::Duration;

use ascend_sched::Placement;
use ascend_sched::rank_table::{Addresses, RankTable};
use ascend_sched::schedule::PodPlacement;

use super::context::Context;
use super::roster::{GangStatus, Roster};
use crate::kube::state::ledger::Ledger;
use crate::kube::state::names::{GangKey, Time};
use crate::kube::state::outbox::{Action, Table};

/// The limit on the total size of a ConfigMap's values.
const MAX_BYTES: usize = 1 << 20;
/// The text of `hccl.json` while members wait, so that no member starts with an outdated table.
const INITIALIZING: &str = r#"{"status":"initializing"}"#;

#[derive(Default)]
pub(super) struct TableState {
    /// The digest of the last table that was tried.
    digest: u64,
    in_flight: bool,
    /// When to retry the last table, if it has not been written.
    retry: Option<Time>,
    failures: u32,
    warned: bool,
}

impl TableState {
    /// Requests a write of the table if it has changed or a retry is due. Returns the time of the next
    /// retry.
    pub(super) fn keep(
        &mut self,
        context: &mut Context,
        key: &GangKey,
        status: &GangStatus,
        roster: Option<&Roster>,
    ) -> Option<Time> {
        let controllers: BTreeSet<_> = status
            .controllers(&context.ledger)
            .into_iter()
            .flatten()
            .collect();
        // Huawei's operator writes the tables of its own jobs.
        if self.in_flight || controllers.iter().any(|(kind, _)| kind == "AscendJob") {
            return None;
        }
        let json = match roster {
            _ if !status.waiting.is_empty() => Ok(INITIALIZING.into()),
            Some(roster) if !roster.members.is_empty() => match roster.latest() {
                Some(roster) => rank_table(&context.ledger, &roster),
                None => Ok(INITIALIZING.into()),
            },
            _ => return None,
        };
        let mut jobs = vec![key.name.to_string()];
        jobs.extend(
            controllers
                .into_iter()
                .map(|(_, name)| name.clone())
                .take(4),
        );
        jobs.dedup();
        let gang = key.clone();
        let table = Table { gang, jobs, json };

        let mut hasher = DefaultHasher::new();
        table.json.hash(&mut hasher);
        let (digest, now) = (hasher.finish(), context.ledger.now());
        if self.digest != digest {
            (self.digest, self.failures) = (digest, 0);
        } else if self.retry.is_none_or(|at| now < at) {
            return self.retry;
        }
        self.in_flight = true;
        context.outbox.push(Action::WriteTable(table));
        None
    }

    /// Records the result of a write. `outcome` says whether the ConfigMap exists, or why it could not
    /// be written.
    pub(super) fn end(
        &mut self,
        context: &mut Context,
        table: &Table,
        outcome: Result<bool, String>,
    ) {
        self.in_flight = false;
        let placeholder = table.json.as_deref() == Ok(INITIALIZING);
        let settled = outcome.as_ref().is_ok_and(|&exists| exists || placeholder);
        let pause = Duration::from_secs(1 << self.failures.min(7));
        self.retry = (!settled).then(|| context.ledger.now() + pause);
        self.failures += 1;
        let warned = std::mem::replace(&mut self.warned, outcome.is_err());
        let member = context.ledger.pods().members(&table.gang).next().cloned();
        if let (Err(cause), false, Some(uid)) = (outcome, warned, member) {
            let message = format!("cannot write the rank table of {}: {cause}", table.gang);
            context.warn(&uid, "RankTableFailed", message);
        }
        context.ledger.changes.gangs.insert(table.gang.clone());
    }
}

fn rank_table(ledger: &Ledger, roster: &Roster) -> Result<String, String> {
    // A job of a single block needs no chip addresses: see `validateDeviceIP` in the operator's
    // `common.go`.
    let chips: u32 = roster
        .members
        .iter()
        .map(|(_, uid)| ledger.entry(uid).pod.wanted.min(u64::BITS))
        .sum();
    let routed = roster.layout.sp_block != Some(chips);
    let (mut pods, mut all, mut topology) = (Vec::new(), Vec::new(), None);
    for (position, (_, uid)) in roster.members.iter().enumerate() {
        let entry = ledger.entry(uid);
        let host = ledger.slot_of(entry).map(|slot| &ledger.nodes()[slot]);
        let host = host.ok_or_else(|| format!("pod {} has no node", entry.pod.name))?;
        let known = host.addresses(routed).ok_or_else(|| {
            format!(
                "node {} has no InternalIP, or no valid baseDeviceInfos",
                host.name
            )
        })?;
        all.push(
            entry
                .membership()
                .ip
                .into_iter()
                .fold(known, Addresses::container),
        );
        let chips = entry.chips_in_use();
        pods.push(PodPlacement::new(position, host.name.clone(), chips));
        topology = topology.or(host.machine.as_ref().and_then(|m| m.topology.as_ref().ok()));
    }
    let topology = topology.ok_or("its nodes have no known topology")?;
    let table = roster
        .job(ledger, topology)
        .and_then(|job| RankTable::with_addresses(&job, &Placement::from_pods(pods)?, &all));
    let json = table.map_err(|error| error.to_string())?.to_json();
    if json.len() > MAX_BYTES {
        return Err(format!(
            "for {chips} chips it has {} bytes, and a ConfigMap holds only {MAX_BYTES}. Let Huawei's operator write it to a shared volume",
            json.len()
        ));
    }
    Ok(json)
}
