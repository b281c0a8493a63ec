//! Pods as other projects' controllers and hostile tenants make them.
//! The unit tests use these too.

use serde_json::{Value, json};

use super::objects::{NPU, Pod, names, pod};

/// A PyTorchJob of Kubeflow's: `<name>-master-0`, then `<name>-worker-0` and so on.
pub(crate) fn pytorch_job(name: &str, size: usize, chips: u32) -> Vec<Pod> {
    let member = |(role, index): (&str, usize)| {
        let mut pod = pod(format!("{name}-{role}-{index}"), chips)
            .labelled("training.kubeflow.org/job-name", name)
            .labelled("training.kubeflow.org/replica-type", role)
            .labelled("training.kubeflow.org/replica-index", &index.to_string());
        pod.0["spec"]["containers"][0]["env"] =
            json!([{"name": "PET_NNODES", "value": size.to_string()}]);
        pod
    };
    let workers = (0..size - 1).map(|index| ("worker", index));
    [("master", 0)]
        .into_iter()
        .chain(workers)
        .map(member)
        .collect()
}

/// One group of a LeaderWorkerSet: `<name>-<group>`, then `<name>-<group>-1` and so on.
pub(crate) fn leader_worker_set(name: &str, group: usize, size: usize, chips: u32) -> Vec<Pod> {
    let leader = format!("{name}-{group}");
    let member = |index: usize| {
        let pod = match index {
            0 => pod(&leader, chips).owned_by("StatefulSet", name),
            _ => pod(format!("{leader}-{index}"), chips).owned_by("StatefulSet", &leader),
        };
        pod.labelled("leaderworkerset.sigs.k8s.io/name", name)
            .labelled(
                "leaderworkerset.sigs.k8s.io/group-index",
                &group.to_string(),
            )
            .labelled(
                "leaderworkerset.sigs.k8s.io/worker-index",
                &index.to_string(),
            )
            .annotated("leaderworkerset.sigs.k8s.io/size", size)
    };
    (0..size).map(member).collect()
}

/// The Jobs of a JobSet and their pods, `<name>-<job>-<index>`, from each Job's name, pods and chips.
pub(crate) fn job_set(name: &str, shapes: &[(&str, usize, u32)]) -> (Vec<Value>, Vec<Pod>) {
    let (mut jobs, mut pods) = (Vec::new(), Vec::new());
    for (position, &(job, count, chips)) in shapes.iter().enumerate() {
        let job = format!("{name}-{job}");
        let labels = json!({
            "jobset.sigs.k8s.io/jobset-name": name,
            "jobset.sigs.k8s.io/job-global-index": position.to_string(),
            "jobset.sigs.k8s.io/global-replicas": shapes.len().to_string(),
        });
        let container = json!({"name": "main", "image": "none", "resources": {"limits": {NPU: chips.to_string()}}});
        jobs.push(json!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"namespace": "default", "name": job, "labels": labels},
            "spec": {
                "parallelism": count,
                "completions": count,
                "template": {"spec": {"restartPolicy": "Never", "containers": [container]}},
            },
        }));
        pods.extend((0..count).map(|index| {
            let mut pod = pod(format!("{job}-{index}"), chips).owned_by("Job", &job);
            pod.0["metadata"]["labels"] = labels.clone();
            pod.annotated("batch.kubernetes.io/job-completion-index", index)
        }));
    }
    (jobs, pods)
}

/// A pod of a Deployment gang of two, in this revision.
pub(crate) fn replica(revision: &str, suffix: &str) -> Pod {
    let set = format!("web-{revision}");
    pod(format!("{set}-{suffix}"), 8)
        .in_gang("web", 2)
        .owned_by("ReplicaSet", &set)
}

/// An annotation that we read, with a value that a hostile or careless tenant might give it.
pub(crate) fn hostile_annotation(rng: &mut fastrand::Rng) -> (&'static str, String) {
    let number = |rng: &mut fastrand::Rng| {
        let numbers = [
            -1,
            0,
            1,
            2,
            16,
            100_000,
            1 << 32,
            1_000_000_000_000_000,
            i64::MAX,
        ];
        numbers[rng.usize(..numbers.len())]
    };
    let (key, value) = match rng.u8(..12) {
        0 | 1 => (NPU, names(0..rng.u32(..=8))),
        2 => (NPU, names([rng.u32(..70)])),
        3 => ("huawei.com/AscendReal", names(rng.u32(..8)..8)),
        4 => ("scheduling.k8s.io/group-name", format!("g{}", rng.u8(..2))),
        5 | 6 => {
            let plan = json!({
                "run": number(rng), "revision": rng.u32(u32::MAX - 1..), "pods": number(rng),
                "distributed": rng.bool(), "superPods": [number(rng), null],
            });
            ("ascend-sched/plan", plan.to_string())
        }
        7 => (
            "ascend-sched/required-levels",
            format!("rack={},hall", number(rng)),
        ),
        8 => (
            "ascend-sched/preferred-levels",
            format!("rack={},", number(rng)).repeat(rng.usize(..40)),
        ),
        _ => {
            let keys = [
                "ascend-sched/gang-size",
                "hccl/rankIndex",
                "sp-block",
                "ra-block",
                "predicate-time",
                "batch.kubernetes.io/job-completion-index",
            ];
            (keys[rng.usize(..keys.len())], number(rng).to_string())
        }
    };
    match rng.u8(..12) {
        0 => (key, "x".into()),
        1 => (key, "\u{1b}[2J\n\"é".repeat(rng.usize(..2000))),
        _ => (key, value),
    }
}
