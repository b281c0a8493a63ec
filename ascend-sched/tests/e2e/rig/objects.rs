//! Nodes, the device plugin's reports, and pods, as JSON. The unit tests use these too.

use std::fmt::Write as _;

use serde_json::{Value, json};

pub(crate) const NPU: &str = "huawei.com/Ascend910";

pub(crate) fn names(ids: impl IntoIterator<Item = u32>) -> String {
    let mut names: Vec<_> = ids
        .into_iter()
        .map(|id| format!("Ascend910-{id}"))
        .collect();
    // The device plugin sorts them as text.
    names.sort();
    names.join(",")
}

fn check_code(info: &Value) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, info.to_string().as_bytes());
    let mut code = String::new();
    digest
        .as_ref()
        .iter()
        .for_each(|byte| write!(code, "{byte:02x}").unwrap());
    code
}

/// NodeD's report of a node.
pub(crate) fn node_health(node: &str, status: &str) -> Value {
    let fault = json!({"DeviceType": "CPU", "DeviceId": 1, "FaultCode": ["0100001D"], "FaultLevel": "SeparateFault"});
    let info = json!({"FaultDevList": [fault], "NodeStatus": status});
    let text = json!({"CheckCode": check_code(&info), "NodeInfo": info});
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {
            "namespace": "mindx-dl",
            "name": format!("mindx-dl-nodeinfo-{node}"),
            "labels": {"mx-consumer-cim": "true"},
        },
        "data": {"NodeInfo": text.to_string()},
    })
}

/// The chips that a pod was given, rising.
pub(crate) fn chips_of(pod: &Value) -> Vec<u32> {
    let list = pod["metadata"]["annotations"][NPU]
        .as_str()
        .unwrap_or_default();
    let id = |name: &str| name.strip_prefix("Ascend910-")?.parse().ok();
    let mut ids: Vec<u32> = list.split(',').filter_map(id).collect();
    ids.sort_unstable();
    ids
}

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) name: String,
    /// Its `accelerator-type`.
    pub(crate) kind: &'static str,
    pub(crate) ids: std::ops::Range<u32>,
    /// Chips that the report leaves out of the free list.
    pub(crate) busy: Vec<u32>,
    pub(crate) unhealthy: Vec<u32>,
    pub(crate) no_network: Vec<u32>,
    /// Chips with a `SubHealthFault`.
    pub(crate) sub_healthy: Vec<u32>,
    pub(crate) ready: bool,
    /// The address of every chip, in place of one of its own.
    pub(crate) chip_ip: Option<&'static str>,
    pub(crate) super_pod: i32,
    pub(crate) model: &'static str,
    pub(crate) taints: Value,
    /// Its label `rack`.
    pub(crate) rack: &'static str,
}

pub(crate) fn node(name: impl Into<String>, kind: &'static str) -> Node {
    let chips = match kind {
        "card" | "card-910b-2" | "card-910b-infer" => 2,
        "half" => 4,
        "module-910b-16" | "module-a3-16-super-pod" => 16,
        _ => 8,
    };
    Node {
        name: name.into(),
        kind,
        ids: 0..chips,
        busy: Vec::new(),
        unhealthy: Vec::new(),
        no_network: Vec::new(),
        sub_healthy: Vec::new(),
        ready: true,
        chip_ip: None,
        super_pod: -2,
        model: "910",
        taints: json!([]),
        rack: "r",
    }
}

/// Eight-chip nodes of two rings, called n0, n1 and so on.
pub(crate) fn modules(count: usize) -> Vec<Node> {
    (0..count)
        .map(|i| node(format!("n{i}"), "module"))
        .collect()
}

/// As [`modules`], each in the rack of that name.
pub(crate) fn in_racks(racks: &[&'static str]) -> Vec<Node> {
    let nodes = modules(racks.len()).into_iter().zip(racks);
    nodes.map(|(node, rack)| Node { rack, ..node }).collect()
}

/// A3 nodes called `s<super-pod>-<i>`, from the size of each super-pod.
pub(crate) fn super_pods(sizes: &[usize]) -> Vec<Node> {
    let one = |super_pod, i| Node {
        super_pod,
        ..node(format!("s{super_pod}-{i}"), "module-a3-16-super-pod")
    };
    let pods = (0..).zip(sizes);
    pods.flat_map(|(id, &size)| (0..size).map(move |i| one(id, i)))
        .collect()
}

impl Node {
    pub(crate) fn tainted(self, effect: &str) -> Self {
        let taints = json!([{"key": "repair", "effect": effect}]);
        Self { taints, ..self }
    }

    pub(crate) fn object(&self) -> Value {
        let device = |id| {
            let ip = self
                .chip_ip
                .map_or(format!("192.0.2.{}", 100 + id), String::from);
            json!({"IP": ip, "SuperDeviceID": 4000 + id})
        };
        let devices: Value = self
            .ids
            .clone()
            .map(|id| (names([id]), device(id)))
            .collect();
        let healthy = self.ids.len() - self.unhealthy.len();
        let resources = |chips: usize| json!({"cpu": "64", "memory": "512Gi", "pods": "110", NPU: chips.to_string()});
        json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {
                "name": self.name,
                "labels": {
                    "accelerator": "huawei-Ascend910",
                    "accelerator-type": self.kind,
                    "kubernetes.io/hostname": self.name,
                    "rack": self.rack,
                    "node.kubernetes.io/npu.chip.name": self.model,
                },
                "annotations": {"baseDeviceInfos": devices.to_string()},
            },
            "spec": {"taints": self.taints},
            "status": {
                "capacity": resources(self.ids.len()),
                "allocatable": resources(healthy),
                "addresses": [{"type": "InternalIP", "address": "192.0.2.1"}],
                "conditions": [{"type": "Ready", "status": if self.ready { "True" } else { "Unknown" }}],
            },
        })
    }

    pub(crate) fn report(&self) -> Value {
        let free = self
            .ids
            .clone()
            .filter(|id| !self.busy.contains(id) && !self.unhealthy.contains(id));
        let fault =
            |&id: &u32| json!({"npu_name": names([id]), "fault_handling": "SubHealthFault"});
        let faults: Value = self.sub_healthy.iter().map(fault).collect();
        let lists = json!({
            NPU: names(free),
            "huawei.com/Ascend910-Fault": faults.to_string(),
            "huawei.com/Ascend910-NetworkUnhealthy": names(self.no_network.clone()),
            "huawei.com/Ascend910-Recovering": "",
            "huawei.com/Ascend910-Unhealthy": names(self.unhealthy.clone()),
        });
        let info = json!({"DeviceList": lists, "UpdateTime": 1_735_689_600});
        let code = check_code(&info);
        let text = json!({"DeviceInfo": info, "SuperPodID": self.super_pod, "ServerIndex": -2, "CheckCode": code});
        json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
                "namespace": "kube-system",
                "name": format!("mindx-dl-deviceinfo-{}", self.name),
                "labels": {"mx-consumer-cim": "true"},
            },
            "data": {"DeviceInfoCfg": text.to_string(), "ManuallySeparateNPU": ""},
        })
    }
}

#[derive(Clone)]
pub(crate) struct Pod(pub(crate) Value);

impl From<Pod> for Value {
    fn from(pod: Pod) -> Self {
        pod.0
    }
}

pub(crate) fn container(name: &str, chips: u32) -> Value {
    let chips = if chips > 0 {
        json!({NPU: chips.to_string()})
    } else {
        json!({})
    };
    json!({"name": name, "image": "none", "resources": {"limits": chips, "requests": chips}})
}

pub(crate) fn pod(name: impl Into<String>, chips: u32) -> Pod {
    Pod(json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"namespace": "default", "name": name.into()},
        "spec": {
            "schedulerName": "ascend-sched",
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 0,
            "containers": [container("main", chips)],
        },
    }))
}

/// The members of a gang, called `<name>-0` and so on. They have no ranks.
pub(crate) fn gang(name: &str, size: usize, chips: u32) -> Vec<Pod> {
    (0..size)
        .map(|i| pod(format!("{name}-{i}"), chips).in_gang(name, size))
        .collect()
}

impl Pod {
    pub(crate) fn name(&self) -> &str {
        self.0["metadata"]["name"].as_str().unwrap()
    }

    pub(crate) fn in_namespace(mut self, namespace: &str) -> Self {
        self.0["metadata"]["namespace"] = namespace.into();
        self
    }

    pub(crate) fn annotated(mut self, key: &str, value: impl ToString) -> Self {
        self.0["metadata"]["annotations"][key] = value.to_string().into();
        self
    }

    pub(crate) fn labelled(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["labels"][key] = value.into();
        self
    }

    pub(crate) fn spec(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0["spec"][key] = value.into();
        self
    }

    pub(crate) fn in_gang(self, name: &str, size: usize) -> Self {
        self.annotated("scheduling.k8s.io/group-name", name)
            .annotated("ascend-sched/gang-size", size)
    }

    pub(crate) fn selecting(self, label: &str, value: &str) -> Self {
        self.spec("nodeSelector", json!({label: value}))
    }

    pub(crate) fn pinned(self, node: &str) -> Self {
        self.selecting("kubernetes.io/hostname", node)
    }

    pub(crate) fn cpu(mut self, cores: u32) -> Self {
        self.0["spec"]["containers"][0]["resources"]["requests"]["cpu"] = cores.to_string().into();
        self
    }

    pub(crate) fn owned_by(mut self, kind: &str, name: &str) -> Self {
        let version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
        self.0["metadata"]["ownerReferences"] = json!([{"apiVersion": version, "kind": kind, "name": name, "uid": name, "controller": true}]);
        self
    }

    /// As a Deployment's pod, which never ends by itself.
    pub(crate) fn endless(self) -> Self {
        self.spec("restartPolicy", "Always")
    }

    /// A Job's pod that asks to be evicted from a fault: `grace` or `force`.
    pub(crate) fn recovering(self, mode: &str) -> Self {
        self.labelled("fault-scheduling", mode)
            .owned_by("Job", "job")
    }

    /// Of priority 100, where the default is 0.
    pub(crate) fn urgent(self) -> Self {
        self.spec("priorityClassName", "urgent")
            .spec("priority", 100)
    }

    /// With a required affinity to the pods labelled `app=<app>`, by rack.
    pub(crate) fn in_rack_of(self, app: &str) -> Self {
        let terms =
            json!([{"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": "rack"}]);
        let rules = json!({"requiredDuringSchedulingIgnoredDuringExecution": terms});
        self.spec("affinity", json!({"podAffinity": rules}))
    }

    pub(crate) fn preferring(self, node: &str) -> Self {
        let rule = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [node]});
        let terms = json!([{"weight": 100, "preference": {"matchExpressions": [rule]}}]);
        self.spec(
            "affinity",
            json!({"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": terms}}),
        )
    }
}

/// A pod that is already bound.
pub(crate) fn running(name: &str, node: &str, chips: impl IntoIterator<Item = u32>) -> Pod {
    let chips: Vec<_> = chips.into_iter().collect();
    pod(name, chips.len() as u32)
        .spec("nodeName", node)
        .annotated(NPU, names(chips))
}

/// A PodGroup of Volcano's.
pub(crate) fn pod_group(name: &str, size: usize) -> Value {
    json!({
        "apiVersion": "scheduling.volcano.sh/v1beta1",
        "kind": "PodGroup",
        "metadata": {"namespace": "default", "name": name},
        "spec": {"minMember": size},
    })
}

/// The ConfigMap that takes a job's rank table.
pub(crate) fn rings_config(job: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "default", "name": format!("rings-config-{job}")}})
}

/// A disruption budget for pods with the label `guarded=yes`.
pub(crate) fn budget(allowed: u32) -> Value {
    json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"namespace": "default", "name": "guard"},
        "spec": {"maxUnavailable": allowed, "selector": {"matchLabels": {"guarded": "yes"}}},
        "status": {"disruptionsAllowed": allowed, "observedGeneration": 1},
    })
}

/// Huawei's rules for a valid chip set, written out apart from the code under test.
pub(crate) fn is_valid(kind: &str, chips: &[u32], distributed: bool) -> bool {
    let count = chips.len();
    let within = |size: u32| chips.iter().all(|id| id / size == chips[0] / size);
    let paired = |mask: u32| chips.iter().all(|id| chips.contains(&(id ^ mask)));
    let distinct = chips.windows(2).all(|pair| pair[0] < pair[1]);
    distinct
        && match (kind, count) {
            ("card" | "card-910b-2", 1 | 2) | ("half", 1 | 2 | 4) | ("module-910b-8", 1..=8) => {
                true
            }
            ("card-910b-infer", 1 | 2) => !distributed,
            ("module", 1 | 2 | 4) => within(4),
            ("module", 8) | ("module-910b-16", 1..=8) => within(8),
            ("module-910b-16", 10 | 12 | 14) if distributed => {
                2 * chips.iter().filter(|&&id| id < 8).count() == count
            }
            ("module-910b-16", 10 | 12 | 14 | 16) => paired(8),
            ("module-a3-16-super-pod", 1..=16) if distributed => count == 16,
            ("module-a3-16-super-pod", 1..=16) => count == 1 || paired(1),
            _ => false,
        }
}
