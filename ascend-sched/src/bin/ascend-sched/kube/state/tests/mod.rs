//! The state machine, driven as kube-scheduler and the watches would drive it.

mod faults;
mod gangs;
mod hardware;
mod harm;
mod hostile;
mod levels;
mod neighbours;
#[path = "../../../../../../tests/e2e/rig/objects.rs"]
#[allow(dead_code, reason = "shared with the end-to-end tests")]
mod objects;
mod pods;
mod preemption;
mod random;
mod slices;
#[path = "../../../../../../tests/e2e/rig/workloads.rs"]
mod workloads;

use std::collections::BTreeMap;
use std::time::Duration;

use ascend_sched::{Cluster, Scheduler};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, GroupApi, Kind, Object, Outcome, PreparedBind, Settings, State, Subject};
use objects::{Node, Pod};

const TIMEOUT: u64 = 60;

/// A state, the objects that it has been told of, and what it has done. A pod's UID is its name.
struct World {
    state: State,
    now: Duration,
    nodes: BTreeMap<String, Node>,
    pods: BTreeMap<String, Value>,
    woken: Vec<String>,
    evicted: Vec<String>,
    /// Those that were evicted with no grace period.
    forced: Vec<String>,
    /// A line for each: `subject: message`.
    events: String,
    tables: Vec<super::Table>,
}

fn parse<'a, T: Deserialize<'a>>(value: &'a Value) -> T {
    T::deserialize(value).unwrap()
}

fn new_state() -> State {
    State::new(Settings {
        scheduler: Scheduler::default(),
        scheduler_name: "ascend-sched".into(),
        gang_timeout: Duration::from_secs(TIMEOUT),
        keep_share: 100,
        quarantine: Duration::from_secs(30),
        keep_for: Duration::from_secs(3600),
        topologies: Cluster::new(),
        renamed: vec!["example.com/chip".into()],
        level_labels: vec!["rack".into(), "hall".into()],
    })
}

impl World {
    fn new(nodes: &[Node], pods: impl IntoIterator<Item = Pod>) -> Self {
        let mut world = Self {
            state: new_state(),
            now: Duration::from_secs(1_800_000_000),
            nodes: BTreeMap::new(),
            pods: BTreeMap::new(),
            woken: Vec::new(),
            evicted: Vec::new(),
            forced: Vec::new(),
            events: String::new(),
            tables: Vec::new(),
        };
        world.pass(0);
        nodes.iter().for_each(|node| world.set_node(node));
        world.add(pods);
        world
    }

    fn restart(&mut self) {
        self.state = new_state();
        self.state.set_time(self.now);
        // The watches race, and pods may well come before their nodes.
        for pod in self.pods.values() {
            self.state.learn(Object::Pod(parse(pod)));
        }
        for node in self.nodes.clone().values() {
            self.set_node(node);
        }
        self.pass(0);
    }

    fn set_node(&mut self, node: &Node) {
        self.state.learn(Object::Report(parse(&node.report())));
        self.state.learn(Object::Node(parse(&node.object())));
        self.nodes.insert(node.name.clone(), node.clone());
    }

    fn edit_node(&mut self, name: &str, change: impl FnOnce(&mut Node)) {
        let mut node = self.nodes[name].clone();
        change(&mut node);
        self.set_node(&node);
    }

    fn timestamp(&self, later: u64) -> Value {
        json!(
            k8s_openapi::jiff::Timestamp::from_second((self.now.as_secs() + later) as i64).unwrap()
        )
    }

    /// Creates a pod without telling the state.
    fn add_unseen(&mut self, pod: Pod) -> String {
        let (name, mut pod) = (pod.name().to_owned(), pod.0);
        pod["metadata"]["uid"] = name.as_str().into();
        pod["metadata"]["creationTimestamp"] = self.timestamp(0);
        self.pods.insert(name.clone(), pod);
        name
    }

    fn add(&mut self, pods: impl IntoIterator<Item = Pod>) {
        for pod in pods {
            let name = self.add_unseen(pod);
            self.edit(&name, |_| {});
        }
    }

    fn edit(&mut self, name: &str, change: impl FnOnce(&mut Value)) {
        let pod = self.pods.get_mut(name).unwrap();
        change(pod);
        self.state.learn(Object::Pod(parse(pod)));
    }

    fn begin_deleting(&mut self, name: &str) {
        let due = self.timestamp(30);
        self.edit(name, |pod| pod["metadata"]["deletionTimestamp"] = due);
    }

    fn delete(&mut self, name: &str) {
        self.pods.remove(name);
        self.state.forget(Kind::Pod, name);
    }

    /// Lets seconds go by, with a tick in each and one at once.
    fn pass(&mut self, seconds: u64) {
        for second in 0..=seconds {
            self.now += Duration::from_secs(second.min(1));
            self.state.set_time(self.now);
            for action in self.state.tick() {
                match action {
                    Action::Wake(pod) => self.woken.push(pod.name.to_string()),
                    Action::Evict(pod) => self.evicted.push(pod.name.to_string()),
                    Action::EvictAtOnce(pod) => self.forced.push(pod.name.to_string()),
                    Action::WriteTable(table) => self.tables.push(table),
                    Action::Event(event) => {
                        let (Subject::Pod(super::PodName { name, .. }) | Subject::Node(name)) =
                            event.subject;
                        self.events += &format!("{name}: {}\n", event.message);
                    }
                }
            }
        }
    }

    /// Who has been woken by the end of the next second, since the last call.
    fn wakes(&mut self) -> Vec<String> {
        self.pass(1);
        self.woken.sort();
        std::mem::take(&mut self.woken)
    }

    /// The one node that passes, or all the reasons.
    fn offer(&mut self, pod: &str, nodes: &[&str]) -> Result<String, String> {
        let request = json!({"Pod": self.pods[pod], "NodeNames": nodes});
        let filtered = self.state.filter(parse(&request));
        match filtered.passed.first() {
            Some(node) => Ok(node.to_string()),
            None => Err(Vec::from_iter(filtered.failed.into_values()).join("\n")),
        }
    }

    /// Offers every node.
    fn filter(&mut self, pod: &str) -> Result<String, String> {
        let nodes: Vec<_> = self.nodes.keys().cloned().collect();
        self.offer(pod, &nodes.iter().map(String::as_str).collect::<Vec<_>>())
    }

    #[track_caller]
    fn assert_refused(&mut self, pod: &str, words: &str) {
        let reasons = self.filter(pod).unwrap_err();
        assert!(reasons.contains(words), "{reasons}");
    }

    fn begin_bind(&mut self, pod: &str, node: &str) -> Result<PreparedBind, String> {
        let request =
            json!({"PodName": pod, "PodNamespace": "default", "PodUID": pod, "Node": node});
        self.state.begin_bind(&parse(&request))
    }

    /// What the API server does with a bind. The watch has not told of it yet.
    fn commit(&mut self, order: &PreparedBind, node: &str) {
        let pod = self.pods.get_mut(&*order.pod.name).unwrap();
        pod["spec"]["nodeName"] = node.into();
        for (key, value) in &order.annotations {
            pod["metadata"]["annotations"][&**key] = value.as_str().into();
        }
    }

    fn bind(&mut self, pod: &str, node: &str) {
        let order = self.begin_bind(pod, node).unwrap();
        self.commit(&order, node);
        self.state.end_bind(&order.pod.uid, Outcome::Bound);
        self.edit(pod, |_| {});
    }

    /// Takes each pod through the filter, and then each through filter and bind. Gives the nodes.
    #[track_caller]
    fn schedule<const N: usize>(&mut self, pods: [&str; N]) -> [String; N] {
        pods.iter().for_each(|pod| drop(self.filter(pod)));
        pods.map(|pod| {
            let node = self.filter(pod).unwrap();
            self.bind(pod, &node);
            node
        })
    }

    /// The victims that the reply names, given those that kube-scheduler proposes on each node.
    fn preempt(&mut self, pod: &str, proposed: &[(&str, &[&str])]) -> Vec<String> {
        let victims = |uids: &[&str]| json!({"Pods": Value::from_iter(uids.iter().map(|uid| json!({"UID": uid})))});
        let candidates: Value = proposed
            .iter()
            .map(|(node, uids)| (*node, victims(uids)))
            .collect();
        let request = json!({"Pod": self.pods[pod], "NodeNameToMetaVictims": candidates});
        let chosen = self.state.preempt(parse(&request)).chosen.into_values();
        let mut uids: Vec<_> = chosen
            .flat_map(|victims| victims.pods)
            .map(|victim| victim.uid)
            .collect();
        uids.sort();
        uids
    }

    #[track_caller]
    fn assert_told(&self, subject: &str, words: &str) {
        let mut lines = self.events.lines();
        let found =
            lines.any(|line| line.starts_with(&format!("{subject}: ")) && line.contains(words));
        assert!(found, "{}", self.events);
    }

    fn annotate(&mut self, pod: &str, key: &str, value: &str) {
        self.edit(pod, |pod| {
            pod["metadata"]["annotations"][key] = value.into()
        });
    }

    fn chips(&self, pod: &str) -> Vec<u32> {
        objects::chips_of(&self.pods[pod])
    }

    fn annotation(&self, pod: &str, key: &str) -> &str {
        self.pods[pod]["metadata"]["annotations"][key]
            .as_str()
            .unwrap()
    }
}

fn owned(pods: Vec<Pod>) -> Vec<Pod> {
    pods.into_iter()
        .map(|pod| pod.owned_by("Job", "job"))
        .collect()
}

const NOBODY: [&str; 0] = [];
