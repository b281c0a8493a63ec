//! Every decision of the extender, as a state machine that does no I/O and reads no clock.
//!
//! The inputs are the cluster's objects, kube-scheduler's requests and the time. The outputs are the
//! replies and, from [`State::tick`], [`Action`]s. Each part owns its data, and uses only the parts
//! listed before it:
//!
//! 1. [`nodes`]: what Kubernetes and Huawei's agents say of each node.
//! 2. [`pods`]: the pods, their gangs and their disruption budgets.
//! 3. [`ledger`]: who has which chips, with our reservations.
//! 4. [`policy`]: the decisions.

mod ledger;
mod names;
mod nodes;
mod object;
mod outbox;
mod pods;
mod policy;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use ascend_sched::Cluster;

use super::noded::{HEALTH_PREFIX, Health};
use super::plugin::{REPORT_PREFIX, Report};
use super::protocol::{BindRequest, Filtered, Offer, PreemptReply, PreemptRequest, Priority};
pub(super) use names::PodName;
use names::{GangKey, Time, Uid};
use nodes::Machine;
pub(super) use object::{Kind, Object};
pub(super) use outbox::{Action, Event, Subject, Table};
use pods::Group;
pub(super) use pods::{GroupApi, JOBSET_NAME};
pub(super) use policy::binding::{Outcome, PreparedBind};
use policy::context::Context;
pub(super) use policy::context::Settings;
use policy::faults::Faults;
use policy::gang::Gangs;
pub(super) use policy::summary::Counts;
use policy::summary::{self, Notices};
use policy::{binding, filter, wake};

pub(super) struct State {
    context: Context,
    gangs: Gangs,
    faults: Faults,
    notices: Notices,
    started: bool,
}

impl State {
    pub(super) fn new(settings: Settings) -> Self {
        Self {
            context: Context::new(settings),
            gangs: Gangs::default(),
            faults: Faults::default(),
            notices: Notices::default(),
            started: false,
        }
    }

    pub(super) fn set_time(&mut self, now: Time) {
        self.context.ledger.set_time(now);
    }

    pub(super) fn learn(&mut self, object: Object) {
        let (kind, key) = (object.kind(), object.key());
        self.update(kind, &key, Some(object));
    }

    pub(super) fn forget(&mut self, kind: Kind, key: &str) {
        self.update(kind, key, None);
    }

    fn update(&mut self, kind: Kind, key: &str, object: Option<Object>) {
        let Context {
            settings,
            ledger,
            claims,
            ..
        } = &mut self.context;
        let (namespace, name) = key.split_once('/').unwrap_or_default();
        let mut altered = None;
        match (kind, object) {
            (_, Some(Object::Pod(pod))) => ledger.learn_pod(*pod, &settings.scheduler_name, true),
            (Kind::Pod, None) => ledger.forget_pod(key),
            (_, Some(Object::Node(node))) => {
                let machine = Machine::new(*node, &settings.topologies, &settings.renamed);
                altered = ledger.set_machine(key, Some(machine));
            }
            (Kind::Node, None) => altered = ledger.set_machine(key, None),
            (_, Some(Object::Report(map))) => {
                let node = key.strip_prefix(REPORT_PREFIX);
                altered =
                    node.and_then(|node| ledger.set_report(node, Some(Report::parse(&map.data))));
            }
            (Kind::Report, None) => {
                let node = key.strip_prefix(REPORT_PREFIX);
                altered = node.and_then(|node| ledger.set_report(node, None));
            }
            (_, Some(Object::Health(map))) => {
                let node = key.strip_prefix(HEALTH_PREFIX);
                altered =
                    node.and_then(|node| ledger.set_health(node, Some(Health::parse(&map.data))));
            }
            (Kind::Health, None) => {
                let node = key.strip_prefix(HEALTH_PREFIX);
                altered = node.and_then(|node| ledger.set_health(node, None));
            }
            (_, Some(Object::Budget(budget))) => ledger.set_budget(namespace, name, Some(budget)),
            (Kind::Budget, None) => ledger.set_budget(namespace, name, None),
            (_, Some(Object::Job(job))) => ledger.set_job(key, Some(*job)),
            (Kind::Job, None) => ledger.set_job(key, None),
            (_, Some(Object::Group(api, group))) => {
                ledger.set_group(api, GangKey::new(namespace, name), Some(Group::new(&group)));
            }
            (Kind::Group(api), None) => ledger.set_group(api, GangKey::new(namespace, name), None),
        }
        if let Some(slot) = altered {
            claims.reconsider(slot, ledger);
        }
        self.gangs.catch_up(&mut self.context);
    }

    /// The [`Object::key`] of everything of this kind that we know.
    pub(super) fn keys(&self, kind: Kind) -> HashSet<String> {
        let (nodes, pods) = (self.context.ledger.nodes(), self.context.ledger.pods());
        let hosts = nodes.iter().map(|(_, host)| host);
        match kind {
            Kind::Pod => pods.iter().map(|pod| pod.name.uid.to_string()).collect(),
            Kind::Node => nodes
                .managed()
                .map(|(_, host)| host.name.to_string())
                .collect(),
            Kind::Report => (hosts.filter(|host| host.report.is_some()))
                .map(|host| format!("{REPORT_PREFIX}{}", host.name))
                .collect(),
            Kind::Health => (hosts.filter(|host| host.health.is_some()))
                .map(|host| format!("{HEALTH_PREFIX}{}", host.name))
                .collect(),
            Kind::Job => pods.job_sets().keys().collect(),
            Kind::Budget => pods.budgets().keys().collect(),
            Kind::Group(api) => pods
                .groups(api)
                .map(|key| format!("{}/{}", key.namespace, key.name))
                .collect(),
        }
    }

    /// Runs the work that is due, and returns the actions to perform. Make the first call only after
    /// the whole cluster has been read.
    pub(super) fn tick(&mut self) -> Vec<Action> {
        let context = &mut self.context;
        if !std::mem::replace(&mut self.started, true) {
            wake::resume(context, &mut self.gangs);
        }
        wake::expire(&mut context.ledger);
        self.faults.look(context);
        self.gangs.look(context);
        self.notices.report(context);
        wake::those_that_fit(context);
        let woken = context.ledger.changes.woken.drain(..).map(Action::Wake);
        woken.chain(context.outbox.take()).collect()
    }

    /// Stops the timeouts of half-bound gangs. Called instead of [`Self::tick`] while we may not bind.
    pub(super) fn pause(&mut self) {
        self.gangs.pause(&self.context);
    }

    pub(super) fn filter(&mut self, offer: Offer<'_>) -> Filtered {
        filter::filter(&mut self.context, &mut self.gangs, offer)
    }

    pub(super) fn prioritize(&self, offer: &Offer<'_>) -> Vec<Priority> {
        filter::prioritize(&self.context, offer)
    }

    pub(super) fn preempt(&mut self, request: PreemptRequest) -> PreemptReply {
        filter::preempt(&mut self.context, &mut self.gangs, request)
    }

    pub(super) fn begin_bind(&mut self, request: &BindRequest) -> Result<PreparedBind, String> {
        binding::begin(&mut self.context, &mut self.gangs, request)
    }

    pub(super) fn end_bind(&mut self, uid: &Uid, outcome: Outcome) {
        binding::end(&mut self.context.ledger, uid, outcome);
    }

    pub(super) fn eviction_failed(&mut self, uid: &Uid, cause: &str) {
        self.context.eviction_failed(uid, cause);
    }

    /// Records the result of writing a rank table. `outcome` says whether the ConfigMap exists, or why
    /// it could not be written.
    pub(super) fn end_table(&mut self, table: &Table, outcome: Result<bool, String>) {
        self.gangs.end_table(&mut self.context, table, outcome);
    }

    pub(super) fn counts(&self) -> Counts {
        summary::counts(&self.context, &self.gangs)
    }

    pub(super) fn snapshot(&self) -> ascend_sched::Result<(Cluster, Vec<String>)> {
        summary::snapshot(&self.context.ledger)
    }

    pub(super) fn slices(&self) -> Vec<String> {
        summary::slices(&self.context.ledger)
    }
}
