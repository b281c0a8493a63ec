//! The rank table of a gang that is bound.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::time::Duration;

use ascend_sched::Placement;
use ascend_sched::rank_table::{Addresses, RankTable};
use ascend_sched::schedule::PodPlacement;

use super::host::Host;
use super::pod::GangKey;
use super::roster::{Roll, Roster};
use super::{State, Time};

/// What stands in the ConfigMap while members wait, so that none starts on an outdated table.
const INITIALIZING: &str = r#"{"status":"initializing"}"#;

#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) gang: GangKey,
    /// What the job in `rings-config-<job>` may be called, the likeliest first.
    pub(crate) jobs: Vec<String>,
    /// The text, or why there is none: that is worth an event only if the ConfigMap exists.
    pub(crate) json: Result<String, String>,
}

impl Table {
    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.json.hash(&mut hasher);
        hasher.finish()
    }
}

#[derive(Default)]
pub(super) struct TableState {
    /// The digest of the last table that was tried.
    digest: u64,
    in_flight: bool,
    /// When to try that again, if it has not been written.
    retry: Option<Time>,
    failures: u32,
    warned: bool,
}

/// The node's addresses, as far as it has told them.
pub(super) fn addresses(host: &Host) -> Option<Addresses> {
    let machine = host.machine.as_ref()?;
    let mut addresses = Addresses::new(machine.address.parse().ok()?);
    for device in machine.devices.as_ref().ok()? {
        if let Ok(ip) = device.ip.parse() {
            addresses = addresses.device(device.id, ip, Some(device.super_device_id));
        }
    }
    Some(addresses)
}

impl State {
    /// Has the table written if it has changed, and says when to come back.
    pub(super) fn keep_table(
        &mut self,
        key: &GangKey,
        roll: &Roll,
        roster: Option<&Roster>,
    ) -> Option<Time> {
        let controllers: BTreeSet<_> = self.controllers(roll).into_iter().flatten().collect();
        let gang = &self.gangs[key];
        // Huawei's operator writes the tables of its own jobs.
        if gang.table.in_flight || controllers.iter().any(|(kind, _)| kind == "AscendJob") {
            return None;
        }
        let json = match roster {
            _ if gang.finishing => return None,
            _ if !roll.waiting.is_empty() => Ok(INITIALIZING.into()),
            Some(roster) if !roster.members.is_empty() => self.rank_table(roster),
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

        let now = self.now;
        let state = &mut self.gang(key).table;
        if state.digest != table.digest() {
            (state.digest, state.failures) = (table.digest(), 0);
        } else if state.retry.is_none_or(|at| now < at) {
            return state.retry;
        }
        state.in_flight = true;
        self.actions.push(super::Action::WriteTable(table));
        None
    }

    /// `outcome` says whether the ConfigMap exists, or why it could not be filled.
    pub(crate) fn end_table(&mut self, table: &Table, outcome: Result<bool, String>) {
        let Some(gang) = self.gangs.get_mut(&table.gang) else {
            return;
        };
        let state = &mut gang.table;
        state.in_flight = false;
        let placeholder = table.json.as_deref() == Ok(INITIALIZING);
        let settled = outcome.as_ref().is_ok_and(|&exists| exists || placeholder);
        state.retry =
            (!settled).then(|| self.now + Duration::from_secs(1 << state.failures.min(7)));
        state.failures += 1;
        let warned = std::mem::replace(&mut state.warned, outcome.is_err());
        if let (Err(cause), false, Some(uid)) = (outcome, warned, gang.members.first().cloned()) {
            let message = format!("cannot write the rank table of {}: {cause}", table.gang);
            self.warn(&uid, "RankTableFailed", message);
        }
        self.touch_gang(&table.gang);
    }

    fn rank_table(&self, roster: &Roster) -> Result<String, String> {
        let (mut pods, mut all, mut topology) = (Vec::new(), Vec::new(), None);
        for (position, (_, uid)) in roster.members.iter().enumerate() {
            let entry = &self.pods[uid];
            let host = self.slot_of(entry).map(|slot| &self.hosts[slot]);
            let host = host.ok_or_else(|| format!("pod {} has no node", entry.pod.name))?;
            let known = addresses(host).ok_or_else(|| {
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
            let chips = match entry.pod.annotated {
                Ok((_, real)) if entry.pod.is_bound() && !real.is_empty() => real,
                _ => entry.chips(),
            };
            pods.push(PodPlacement::new(position, host.name.clone(), chips));
            topology = topology.or(host.machine.as_ref().and_then(|m| m.topology.as_ref().ok()));
        }
        let topology = topology.ok_or("its nodes have no known topology")?;
        let table = self
            .job(roster, topology)
            .and_then(|job| RankTable::with_addresses(&job, &Placement::from_pods(pods)?, &all));
        table
            .map(|table| table.to_json())
            .map_err(|error| error.to_string())
    }
}
