//! The gangs and ranks that other projects' controllers imply with their labels.

use std::collections::{BTreeMap, HashMap};

use crate::kube::objects::{self, Meta, PodSpec};
use crate::kube::resources::Resources;
use crate::kube::state::names::GangKey;

pub(super) const JOB_INDEX: &str = "batch.kubernetes.io/job-completion-index";
pub(crate) const JOBSET_NAME: &str = "jobset.sigs.k8s.io/jobset-name";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WorkloadKind {
    /// One of Kubeflow's training operators. `size` is the number of pods, if the pod's environment
    /// gives it.
    Kubeflow { size: Option<usize> },
    /// A LeaderWorkerSet. With `exclusive` placement, the workers are created only once the leader has
    /// a node.
    LeaderWorkerSet {
        size: Option<usize>,
        exclusive: bool,
    },
    /// A JobSet of `jobs` Jobs. The number of pods must be read from the Job objects.
    JobSet { jobs: usize },
}

#[derive(Debug, PartialEq)]
pub(crate) struct Workload {
    pub(crate) kind: WorkloadKind,
    /// The sort key for assigning ranks: the pod's role or Job, and then its index within that role or
    /// Job.
    pub(crate) order: (usize, usize),
}

pub(super) fn variable<'a>(spec: &'a PodSpec, name: &str) -> Option<&'a str> {
    let mut variables = spec.containers.iter().flat_map(|container| &container.env);
    variables
        .find(|variable| variable.name == name)
        .map(|variable| &*variable.value)
}

fn whole(text: Option<&str>) -> Option<usize> {
    text?.parse().ok()
}

impl Workload {
    /// Recognizes a pod's workload from its labels. Returns the name of the gang, and the workload.
    pub(super) fn new(meta: &Meta, spec: &PodSpec) -> Option<(String, Self)> {
        let found = leader_worker_set(meta)
            .or_else(|| kubeflow(meta, spec))
            .or_else(|| job_set(meta));
        found.map(|(name, kind, order)| (name, Self { kind, order }))
    }

    /// Whether the gang's size can be known from the workload alone, with no annotation or PodGroup.
    pub(super) fn is_sized(&self) -> bool {
        matches!(self.kind, WorkloadKind::JobSet { .. }) || self.size().is_some()
    }

    pub(crate) fn size(&self) -> Option<usize> {
        match self.kind {
            WorkloadKind::Kubeflow { size } | WorkloadKind::LeaderWorkerSet { size, .. } => size,
            WorkloadKind::JobSet { .. } => None,
        }
    }
}

type Found = Option<(String, WorkloadKind, (usize, usize))>;

/// See `api/leaderworkerset/v1/leaderworkerset_types.go` in kubernetes-sigs/lws.
fn leader_worker_set(meta: &Meta) -> Found {
    let name = meta.labels.get("leaderworkerset.sigs.k8s.io/name")?;
    let group = meta.labels.get("leaderworkerset.sigs.k8s.io/group-index")?;
    let index = whole(meta.labels.get("leaderworkerset.sigs.k8s.io/worker-index"))?;
    let exclusive = meta.annotation("leaderworkerset.sigs.k8s.io/exclusive-topology");
    let kind = WorkloadKind::LeaderWorkerSet {
        size: whole(meta.annotation("leaderworkerset.sigs.k8s.io/size")),
        exclusive: exclusive.is_some(),
    };
    Some((format!("{name}-{group}"), kind, (0, index)))
}

/// See `pkg/controller.v1/pytorch/envvar.go` in kubeflow/training-operator.
fn kubeflow(meta: &Meta, spec: &PodSpec) -> Found {
    const ROLES: [&str; 5] = ["launcher", "master", "chief", "scheduler", "worker"];
    let role = meta.labels.get("training.kubeflow.org/replica-type")?;
    let role = ROLES
        .iter()
        .position(|known| known.eq_ignore_ascii_case(role));
    let index = whole(meta.labels.get("training.kubeflow.org/replica-index"));
    let name = meta.labels.get("training.kubeflow.org/job-name");
    // In versions of Kubeflow's operator that set no PET_NNODES, WORLD_SIZE counts pods. Huawei's
    // operator uses the same labels, but its WORLD_SIZE counts chips.
    let pytorch = meta
        .owner_references
        .iter()
        .any(|owner| owner.kind == "PyTorchJob");
    let world_size = || variable(spec, "WORLD_SIZE").filter(|_| pytorch);
    let size = whole(variable(spec, "PET_NNODES").or_else(world_size));
    let order = (role.unwrap_or(ROLES.len()), index.unwrap_or(0));
    let size = name.and(size);
    Some((
        name.unwrap_or_default().into(),
        WorkloadKind::Kubeflow { size },
        order,
    ))
}

/// See `labelAndAnnotateObject` in `pkg/controllers/jobset_controller.go` of kubernetes-sigs/jobset.
fn job_set(meta: &Meta) -> Found {
    let name = meta.labels.get(JOBSET_NAME)?;
    let job = meta.labels.get("jobset.sigs.k8s.io/job-global-index");
    let job = whole(job.or_else(|| meta.labels.get("jobset.sigs.k8s.io/job-index")))?;
    let jobs = whole(meta.labels.get("jobset.sigs.k8s.io/global-replicas")).unwrap_or(usize::MAX);
    let index = whole(
        meta.annotation(JOB_INDEX)
            .or_else(|| meta.labels.get(JOB_INDEX)),
    );
    Some((
        name.into(),
        WorkloadKind::JobSet { jobs },
        (job, index.unwrap_or(0)),
    ))
}

/// The Jobs of the JobSets. A Job's key is `namespace/name`.
#[derive(Default)]
pub(crate) struct JobSets {
    /// For each Job of a JobSet, how many NPU pods it still runs at once.
    pods: BTreeMap<GangKey, BTreeMap<String, usize>>,
    set_of: HashMap<String, GangKey>,
}

impl JobSets {
    /// Adds, updates or removes a Job. Returns the JobSets that the Job belonged to before and belongs
    /// to now.
    pub(super) fn set(
        &mut self,
        key: &str,
        job: Option<objects::Job>,
        renamed: &[String],
    ) -> [Option<GangKey>; 2] {
        let old = self.set_of.remove(key);
        if let Some(set) = &old
            && let Some(jobs) = self.pods.get_mut(set)
            && jobs.remove(key).is_some()
            && jobs.is_empty()
        {
            self.pods.remove(set);
        }
        let new = job.and_then(
            |objects::Job {
                 metadata,
                 spec,
                 status,
             }| {
                let set = GangKey::new(&metadata.namespace, metadata.labels.get(JOBSET_NAME)?);
                let at_once = spec.parallelism.unwrap_or(1);
                let left = spec
                    .completions
                    .unwrap_or(at_once)
                    .saturating_sub(status.succeeded);
                let pods = if Resources::asks_for_chips(&spec.template.spec, renamed) {
                    at_once.min(left)
                } else {
                    0
                };
                self.pods
                    .entry(set.clone())
                    .or_default()
                    .insert(key.into(), pods);
                self.set_of.insert(key.into(), set.clone());
                Some(set)
            },
        );
        [old, new]
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = String> {
        self.set_of.keys().cloned()
    }

    /// How many Jobs the JobSet has now, and how many NPU pods those have.
    pub(crate) fn counts(&self, set: &GangKey) -> (usize, usize) {
        self.pods
            .get(set)
            .map_or((0, 0), |jobs| (jobs.len(), jobs.values().sum()))
    }
}
