//! Everything at once, in a random order, against a plain model of kube-scheduler.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::objects::*;
use super::*;

struct Run {
    world: World,
    rng: Rng,
    /// The pods that kube-scheduler will try. One that we refuse is tried again only when woken.
    queue: BTreeSet<String>,
    /// Pods that have passed the filter, and their nodes.
    cleared: Vec<(String, String)>,
    /// Binds that are on their way.
    sent: Vec<(PreparedBind, String)>,
    created: usize,
}

fn node_of(pod: &Value) -> Option<&str> {
    pod["spec"]["nodeName"].as_str()
}

impl Run {
    fn pick<T: Clone>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        self.rng.choice(Vec::from_iter(items))
    }

    fn submit(&mut self) {
        self.created += 1;
        let name = format!("j{}", self.created);
        let chips = 1 << self.rng.u32(0..4);
        let mut pods = match self.rng.usize(1..4) {
            1 => vec![pod(name, chips)],
            size => gang(&name, size, chips),
        };
        if self.rng.u8(..4) == 0 {
            pods = pods.into_iter().map(Pod::urgent).collect();
        }
        self.queue
            .extend(pods.iter().map(|pod| pod.name().to_owned()));
        self.world.add(pods);
    }

    /// Deletes the job of this pod.
    fn finish(&mut self, pod: &str) {
        let job = |name: &str| name.split('-').next().unwrap().to_owned();
        for name in Vec::from_iter(self.world.pods.keys().cloned()) {
            if job(&name) == job(pod) {
                self.world.delete(&name);
            }
        }
    }

    fn attempt(&mut self, name: &str) {
        self.queue.remove(name);
        if self
            .world
            .pods
            .get(name)
            .is_none_or(|pod| node_of(pod).is_some())
        {
            return;
        }
        match self.world.filter(name) {
            Ok(node) => self.cleared.push((name.into(), node)),
            Err(_) => {
                let nodes = Vec::from_iter(self.world.nodes.keys().cloned());
                let candidates: Vec<_> =
                    nodes.iter().map(|node| (node.as_str(), &[][..])).collect();
                let victims = self.world.preempt(name, &candidates);
                self.world.evicted.extend(victims);
            }
        }
    }

    fn send(&mut self) {
        let Some((name, node)) = self.cleared.pop() else {
            return;
        };
        match self.world.begin_bind(&name, &node) {
            Ok(order) => self.sent.push((order, node)),
            Err(_) => drop(self.queue.insert(name)),
        }
    }

    fn land(&mut self, succeeds: bool) {
        let Some((order, node)) = self.sent.pop() else {
            return;
        };
        let name = order.pod.name.to_string();
        if !succeeds || !self.world.pods.contains_key(&name) {
            self.world.state.end_bind(&order.pod.uid, Outcome::NotBound);
            self.queue.insert(name);
            return;
        }
        self.world.commit(&order, &node);
        let (chips, pods) = (self.world.chips(&name), &self.world.pods);
        assert!(
            is_valid(self.world.nodes[&node].kind, &chips, name.contains('-')),
            "{name}: {chips:?}"
        );
        for (other, pod) in pods
            .iter()
            .filter(|(other, pod)| **other != name && node_of(pod) == Some(&node))
        {
            assert!(
                chips_of(pod).iter().all(|chip| !chips.contains(chip)),
                "{name} and {other} share"
            );
        }
        self.world.state.end_bind(&order.pod.uid, Outcome::Bound);
        self.world.edit(&name, |_| {});
    }

    fn tick(&mut self, seconds: u64) {
        self.world.pass(seconds);
        self.queue.extend(self.world.woken.drain(..));
        for victim in std::mem::take(&mut self.world.evicted) {
            assert!(
                self.world
                    .pods
                    .get(&victim)
                    .is_none_or(|pod| pod["spec"]["priority"].is_null())
            );
            self.finish(&victim);
        }
    }

    fn step(&mut self) {
        let (node, chip) = (format!("n{}", self.rng.usize(..4)), self.rng.u32(..8));
        match self.rng.u32(..100) {
            0..8 => self.submit(),
            8..12 => self
                .pick(self.world.pods.keys().cloned().collect::<Vec<_>>())
                .iter()
                .for_each(|pod| self.finish(pod)),
            12..45 => self
                .pick(self.queue.clone())
                .iter()
                .for_each(|pod| self.attempt(pod)),
            45..65 => self.send(),
            65..80 => self.land(true),
            80..82 => self.land(false),
            82..84 => self
                .world
                .edit_node(&node, |node| node.unhealthy = vec![chip]),
            84..86 => self.world.edit_node(&node, |node| node.busy = vec![chip]),
            86..89 => self.world.set_node(&objects::node(node, "module")),
            89 => {
                self.world.state.forget(Kind::Node, &node);
                self.world
                    .state
                    .forget(Kind::Report, &format!("mindx-dl-deviceinfo-{node}"));
            }
            90 => {
                self.queue.extend(
                    self.sent
                        .drain(..)
                        .map(|(order, _)| order.pod.name.to_string()),
                );
                self.world.restart();
            }
            91 => self.tick(40),
            _ => self.tick(1),
        }
    }

    /// Heals the cluster and lets every job end once it is wholly bound, until none is left.
    fn drain(&mut self) {
        modules(4).iter().for_each(|node| self.world.set_node(node));
        for _ in 0..200 {
            self.tick(1);
            self.queue.clone().iter().for_each(|pod| self.attempt(pod));
            (0..self.cleared.len()).for_each(|_| self.send());
            (0..self.sent.len()).for_each(|_| self.land(true));
            let pods = self.world.pods.clone();
            let job = |name: &str| name.split('-').next().unwrap().to_owned();
            let waiting: BTreeSet<_> = pods
                .iter()
                .filter(|(_, pod)| node_of(pod).is_none())
                .map(|(name, _)| job(name))
                .collect();
            pods.keys()
                .filter(|name| !waiting.contains(&job(name)))
                .for_each(|name| self.finish(name));
            if pods.is_empty() {
                return;
            }
        }
        panic!("stuck: {:?}\n{}", self.world.pods.keys(), self.world.events);
    }
}

#[test]
fn no_order_of_events_gives_a_chip_twice_strands_a_pod_or_leaks() {
    let seeds = std::env::var("ASCEND_SCHED_SEEDS").map_or(20, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut run = Run {
            world: World::new(&modules(4), []),
            rng: Rng::with_seed(seed),
            queue: BTreeSet::new(),
            cleared: Vec::new(),
            sent: Vec::new(),
            created: 0,
        };
        (0..400).for_each(|_| run.step());
        run.drain();
        let state = &run.world.state;
        let ledger = &state.context.ledger;
        assert_eq!(ledger.pods().iter().count() + ledger.pending().count(), 0);
        assert_eq!(state.gangs.keys().count() + state.context.claims.count(), 0);
        let mut slots = 0..ledger.nodes().len();
        assert!(slots.all(|slot| ledger.usage(slot).occupants.is_empty()));
    }
}
