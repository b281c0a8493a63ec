//! Who is in a gang, whether that is everyone, and which rank each has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ascend_sched::job::MAX_PODS;

use super::ledger::{Group, GroupApi};
use super::pod::{
    GANG_SIZE, GangKey, Membership, Phase, Plan, SP_BLOCK, Seniority, Uid, number, parse_sp_block,
};
use super::reservation::{Entry, Stage};
use super::{State, some_of};
use crate::kube::plugin::{RANK, quote};

/// A gang's members, by how far they have got. Those that are leaving are no members.
#[derive(Default)]
pub(super) struct Roll {
    /// Members with chips that are bound.
    pub(super) bound: Vec<Uid>,
    /// Members with chips that are not, with a reservation or without.
    pub(super) waiting: Vec<Uid>,
    /// Members with chips that have succeeded in the present run.
    pub(super) done: Vec<Uid>,
    pub(super) chipless: Vec<Uid>,
    /// The latest plan under which a bind was sent.
    pub(super) plan: Option<Arc<Plan>>,
    /// A bind has been sent, so there is no going back.
    pub(super) started: bool,
}

impl Roll {
    pub(super) fn with_chips(&self) -> impl Iterator<Item = &Uid> + Clone {
        self.bound.iter().chain(&self.waiting).chain(&self.done)
    }
}

/// A complete gang.
pub(super) struct Roster {
    pub(super) key: GangKey,
    /// The members with chips and their ranks, rising. The core knows each by its position here.
    pub(super) members: Vec<(usize, Uid)>,
    /// How many of them must have chips before any is bound.
    pub(super) quorum: usize,
    pub(super) sp_block: Option<u32>,
    pub(super) seniority: Seniority,
    pub(super) plan: Option<Arc<Plan>>,
}

impl Entry {
    pub(super) fn membership(&self) -> &Membership {
        self.pod.gang.as_ref().expect("a member names its gang")
    }

    fn plan(&self) -> Option<&Arc<Plan>> {
        let seat = self.reservation().and_then(|r| r.seat.as_ref());
        seat.map(|(_, plan)| plan)
            .or(self.membership().plan.as_ref())
    }

    /// The rank that it was created with, or that we gave it.
    fn fixed_rank(&self) -> Result<Option<usize>, String> {
        if let Some((rank, _)) = self.reservation().and_then(|r| r.seat.as_ref()) {
            return Ok(Some(*rank));
        }
        let text = self.membership().rank.as_ref();
        let rank = text
            .map(|text| number(RANK, text, 0..=MAX_PODS))
            .transpose();
        rank.map_err(|problem| format!("in pod {}, {problem}", self.pod.name.name))
    }
}

impl State {
    pub(super) fn roll(&self, key: &GangKey) -> Roll {
        let mut roll = Roll::default();
        for uid in self
            .gangs
            .get(key)
            .into_iter()
            .flat_map(|gang| &gang.members)
        {
            let entry = &self.pods[uid];
            let succeeded = entry.pod.phase == Phase::Succeeded;
            let list = match entry.stage() {
                _ if entry.is_leaving(self.now) && !succeeded => continue,
                _ if entry.pod.wanted == 0 => &mut roll.chipless,
                _ if succeeded => &mut roll.done,
                _ if entry.pod.is_bound() => &mut roll.bound,
                Some(Stage::Bound) => &mut roll.bound,
                _ => &mut roll.waiting,
            };
            list.push(uid.clone());
        }
        let sent = |entry: &&Entry| entry.stage() == Some(Stage::Binding);
        let binding = roll.waiting.iter().map(|uid| &self.pods[uid]).filter(sent);
        let started = roll.bound.iter().map(|uid| &self.pods[uid]).chain(binding);
        roll.started = started.clone().next().is_some();
        let plans = started.filter_map(Entry::plan);
        roll.plan = plans.max_by_key(|plan| (plan.run, plan.revision)).cloned();
        let run = roll.plan.as_ref().map(|plan| plan.run);
        let of_this_run = |uid: &Uid| self.pods[uid].plan().map(|plan| plan.run) == run;
        roll.done.retain(|uid| roll.started && of_this_run(uid));
        roll
    }

    fn group(&self, key: &GangKey) -> Option<&Group> {
        let apis = [GroupApi::Volcano, GroupApi::Plugins];
        apis.into_iter()
            .find_map(|api| self.groups.get(&(api, key.clone())))
    }

    /// The value on which all members that have this annotation agree.
    fn agreed<'a>(
        &'a self,
        roll: &Roll,
        annotation: &str,
        read: impl Fn(&'a Entry) -> Option<&'a str>,
    ) -> Result<Option<&'a str>, String> {
        let members = roll
            .with_chips()
            .chain(&roll.chipless)
            .map(|uid| &self.pods[uid]);
        let mut values =
            members.filter_map(|entry| Some((read(entry)?.trim(), &entry.pod.name.name)));
        let Some((first, one)) = values.next() else {
            return Ok(None);
        };
        match values.find(|(value, _)| *value != first) {
            None => Ok(Some(first)),
            Some((second, other)) => Err(format!(
                "{annotation} is {} in pod {one} but {} in pod {other}",
                quote(first),
                quote(second)
            )),
        }
    }

    fn size(&self, key: &GangKey, roll: &Roll) -> Result<usize, String> {
        let annotated = self.agreed(roll, GANG_SIZE, |entry| entry.membership().size.as_deref())?;
        match (annotated, self.group(key)) {
            (Some(text), _) => number(GANG_SIZE, text, 1..=MAX_PODS),
            (None, Some(group)) => number(
                "its PodGroup's minMember",
                &group.size.max(1).to_string(),
                1..=MAX_PODS,
            ),
            (None, None) => Err(format!(
                "its size is unknown: annotate its pods with {GANG_SIZE}, or create its PodGroup"
            )),
        }
    }

    /// How many members with chips make the gang whole.
    pub(super) fn quorum(&self, key: &GangKey, roll: &Roll) -> Result<usize, String> {
        let now = self
            .size(key, roll)
            .map(|size| size.saturating_sub(roll.chipless.len()));
        // Once it runs, a chipless member may go without that breaking it. The size may still be
        // lowered, for a job that is scaled down.
        match &roll.plan {
            Some(plan) => Ok(now.map_or(plan.pods, |now| now.min(plan.pods))),
            None => now,
        }
    }

    /// The gang in order of rank, or why it cannot be planned.
    pub(super) fn roster(&self, key: &GangKey, roll: &Roll) -> Result<Roster, String> {
        let quorum = self.quorum(key, roll)?;
        let sp_block = self.agreed(roll, SP_BLOCK, |entry| entry.pod.sp_block.as_deref())?;
        let sp_block = sp_block.or_else(|| self.group(key)?.sp_block.as_deref());
        let sp_block = parse_sp_block(sp_block)?;
        let members = self.ranks(roll)?;
        if members.len() < quorum {
            return Err(self.missing(roll, quorum));
        }
        for pod in roll.waiting.iter().map(|uid| &self.pods[uid].pod) {
            let name = &pod.name.name;
            match pod.ask() {
                Some(ask) if ask.gated => return Err(format!("pod {name} has a scheduling gate")),
                Some(ask) if let Some(defect) = &ask.defect => {
                    return Err(format!("in pod {name}, {defect}"));
                }
                _ => {}
            }
        }
        let pods = || members.iter().map(|(_, uid)| &self.pods[uid].pod);
        let priority = pods().map(|pod| pod.priority).min().unwrap_or(0);
        let age = pods()
            .map(|pod| pod.seniority().1)
            .max()
            .unwrap_or_default();
        Ok(Roster {
            key: key.clone(),
            quorum,
            sp_block,
            seniority: (priority, age),
            plan: roll.plan.clone(),
            members,
        })
    }

    /// A member with no rank of its own takes its index, or else the lowest rank left. That is how
    /// a replacement gets its predecessor's: the survivors carry theirs.
    fn ranks(&self, roll: &Roll) -> Result<Vec<(usize, Uid)>, String> {
        let (mut ranks, mut unranked) = (BTreeMap::<usize, &Entry>::new(), Vec::new());
        for entry in roll.with_chips().map(|uid| &self.pods[uid]) {
            match entry.fixed_rank()? {
                None => unranked.push(entry),
                Some(rank) => match ranks.get(&rank) {
                    None => drop(ranks.insert(rank, entry)),
                    Some(_) if entry.pod.phase == Phase::Succeeded => {}
                    Some(other) => {
                        let mut names = [&other.pod.name.name, &entry.pod.name.name];
                        names.sort();
                        let [one, other] = names;
                        return Err(format!("pods {one} and {other} both have rank {rank}"));
                    }
                },
            }
        }
        unranked.sort_by_key(|entry| {
            let Membership {
                controller, index, ..
            } = entry.membership();
            (controller, index, entry.pod.created, &entry.pod.name.name)
        });
        // The indexes of two controllers both start at zero.
        if self.controllers(roll).len() == 1 {
            unranked.retain(|&entry| match entry.membership().index {
                Some(index) if !ranks.contains_key(&index) => ranks.insert(index, entry).is_some(),
                _ => true,
            });
        }
        let free: Vec<_> = (0..)
            .filter(|r| !ranks.contains_key(r))
            .take(unranked.len())
            .collect();
        ranks.extend(free.into_iter().zip(unranked));
        let uid = |entry: &Entry| entry.pod.name.uid.clone();
        Ok(ranks
            .into_iter()
            .map(|(rank, entry)| (rank, uid(entry)))
            .collect())
    }

    /// The controllers of the members with chips, where `None` stands for bare pods.
    pub(super) fn controllers(&self, roll: &Roll) -> BTreeSet<Option<&(String, String)>> {
        let members = roll.with_chips().map(|uid| self.pods[uid].membership());
        members.map(|member| member.controller.as_ref()).collect()
    }

    fn missing(&self, roll: &Roll, quorum: usize) -> String {
        let entries = || {
            roll.with_chips()
                .chain(&roll.chipless)
                .map(|uid| &self.pods[uid])
        };
        let (present, size) = (entries().count(), quorum + roll.chipless.len());
        let rank = |entry: &Entry| entry.fixed_rank().ok()?.or(entry.membership().index);
        let known: BTreeSet<_> = entries().filter_map(rank).collect();
        let count = format!("only {present} of its {size} members exist");
        if known.len() < roll.with_chips().count() {
            let names: BTreeSet<_> = entries().map(|entry| &entry.pod.name.name).collect();
            return format!("{count} ({})", some_of(names));
        }
        let controllers = Vec::from_iter(self.controllers(roll));
        let absent = (0..size).filter(|rank| !known.contains(rank));
        let absent = absent
            .take(size.saturating_sub(present))
            .map(|rank| match controllers[..] {
                [Some((kind, name))] if kind == "StatefulSet" => {
                    format!("rank {rank} (pod {name}-{rank})")
                }
                _ => format!("rank {rank}"),
            });
        format!("{count}; missing: {}", some_of(absent))
    }
}
