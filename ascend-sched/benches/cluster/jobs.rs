//! One job of the churn benchmark, and the controller that replaces its pods.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::rig::objects::Pod;
use crate::rig::plane::Plane;

pub(crate) struct Job {
    pub(crate) pods: Vec<Pod>,
    /// The pods that must go because of a fault, and have not gone yet.
    pub(crate) doomed: HashSet<String>,
    /// The pods that a drain took, and when their replacements come.
    pub(crate) drained: HashMap<String, Instant>,
    /// When a chip failed under it, until it runs again.
    pub(crate) fault: Option<Instant>,
    /// A pod of it was evicted with no cause.
    pub(crate) lost: bool,
}

impl Job {
    pub(crate) fn new(pods: Vec<Pod>) -> Self {
        Self {
            pods,
            doomed: HashSet::new(),
            drained: HashMap::new(),
            fault: None,
            lost: false,
        }
    }

    /// How many of its pods are bound.
    fn bound(&self, plane: &Plane) -> usize {
        let record = plane.audit.record();
        let bound = |pod: &&Pod| record.pods.get(pod.name()).is_some_and(Option::is_some);
        self.pods.iter().filter(bound).count()
    }

    pub(crate) fn is_half_bound(&self, plane: &Plane) -> bool {
        (1..self.pods.len()).contains(&self.bound(plane))
    }

    pub(crate) fn runs(&self, plane: &Plane) -> bool {
        self.doomed.is_empty() && self.drained.is_empty() && self.bound(plane) == self.pods.len()
    }

    /// Makes again the pods that are gone. Once the last of the doomed has gone, returns how long
    /// ago the fault was.
    pub(crate) fn replace_pods(&mut self, plane: &Plane) -> Option<Duration> {
        let (mut missing, hit) = (Vec::new(), !self.doomed.is_empty());
        for pod in &self.pods {
            let name = pod.name();
            let late = self
                .drained
                .get(name)
                .is_some_and(|&due| Instant::now() < due);
            if late
                || plane.audit.record().pods.contains_key(name)
                || !plane.api.pod(name).is_null()
            {
                continue;
            }
            let explained = self.doomed.remove(name) | self.drained.remove(name).is_some();
            self.lost |= !explained;
            missing.push(pod.clone());
        }
        plane.api.create(missing);
        self.fault
            .filter(|_| hit && self.doomed.is_empty())
            .map(|at| at.elapsed())
    }

    /// Whether each super-pod block has its consecutive ranks in one super-pod.
    pub(crate) fn blocks_are_whole(&self, plane: &Plane) -> bool {
        let job = &self.pods;
        if job[0].0["metadata"]["annotations"]["sp-block"].is_null() {
            return true;
        }
        let place = |pod: &Pod| {
            let pod = plane.api.pod(pod.name());
            let rank: usize = pod["metadata"]["annotations"]["hccl/rankIndex"]
                .as_str()?
                .parse()
                .ok()?;
            Some((
                rank,
                pod["spec"]["nodeName"]
                    .as_str()?
                    .split('-')
                    .next()?
                    .to_owned(),
            ))
        };
        let places: HashMap<_, _> = job.iter().filter_map(place).collect();
        (0..job.len())
            .all(|rank| places.contains_key(&rank) && places.get(&rank) == places.get(&(rank ^ 1)))
    }
}
