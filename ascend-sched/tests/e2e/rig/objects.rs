//! Nodes, the device plugin's reports, and pods, as JSON. The unit tests use these too.

use std::fmt::Write as _;

use serde_json::{Value, json};

pub(crate) const NPU: &str = "huawei.com/Ascend910";

pub(crate) const CORES: &str = "huawei.com/npu-core";

pub(crate) fn names(ids: impl IntoIterator<Item = u32>) -> String {
    names_after("Ascend910-", ids)
}

fn names_after(prefix: &str, ids: impl IntoIterator<Item = u32>) -> String {
    let mut names: Vec<_> = ids.into_iter().map(|id| format!("{prefix}{id}")).collect();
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
    /// Its `accelerator-type`, or empty if it has none.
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
    /// The resource that its chips are, and what stands before their ids.
    pub(crate) naming: (&'static str, &'static str),
    /// The AI cores of a chip, if it offers those in place of chips.
    pub(crate) cores: Option<usize>,
    /// Chips that are cut in two, each with the kind of those slices.
    pub(crate) cut: Vec<(u32, &'static str)>,
    /// Labels and annotations, beside the usual ones or in their place.
    pub(crate) metadata: Vec<(&'static str, &'static str, String)>,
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
        naming: (NPU, "Ascend910-"),
        cores: None,
        cut: Vec::new(),
        metadata: Vec::new(),
    }
}

/// A node of 310P chips, with only the labels that the device plugin sets.
pub(crate) fn node_310p(name: &str, chips: u32) -> Node {
    let node = Node {
        ids: 0..chips,
        model: "310P3",
        chip_ip: Some(""),
        naming: ("huawei.com/Ascend310P", "Ascend310P-"),
        ..node(name, "")
    };
    node.labelled("accelerator", "huawei-Ascend310P")
        .labelled("servertype", "Ascend310P-8")
}

/// The same, where the device plugin cuts chips on demand.
pub(crate) fn cutting_310p(name: &str, chips: u32) -> Node {
    Node {
        cores: Some(8),
        ..node_310p(name, chips)
    }
}

/// A node of an Atlas 950, whose chip `i` has the logic id `7 - i`.
pub(crate) fn node_950(name: &str, super_pod: i32, rack: u32) -> Node {
    let node = Node {
        super_pod,
        model: "Ascend950DT",
        chip_ip: Some(""),
        naming: ("huawei.com/npu", "npu-"),
        ..node(name, "")
    };
    node.labelled("accelerator", "huawei-npu")
        .labelled("huawei.com/topotree.superpodid", super_pod)
        .labelled("huawei.com/topotree.rackid", rack)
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

    pub(crate) fn labelled(mut self, key: &'static str, value: impl ToString) -> Self {
        self.metadata.push(("labels", key, value.to_string()));
        self
    }

    fn is_cut(&self, id: u32) -> bool {
        self.cut.iter().any(|&(cut, _)| cut == id)
    }

    /// Its `baseDeviceInfos`.
    fn devices(&self) -> Value {
        let (mut devices, prefix) = (json!({}), self.naming.1);
        for id in self.ids.clone() {
            let ip = self
                .chip_ip
                .map_or(format!("192.0.2.{}", 100 + id), String::from);
            let mut device = json!({"IP": ip, "SuperDeviceID": 4000 + id});
            if prefix == "npu-" {
                let port = json!({"addr_type": "EID", "addr": format!("{}:{id}", self.name), "ports": ["0/1"], "plane_id": "0"});
                let layer = json!({"net_layer": 0, "net_instance_id": "L0", "net_type": "TOPO_FILE_DESC", "net_attr": "", "rank_addr_list": [port]});
                device["DeviceID"] = (7 - id).into();
                device["levelList"] = json!([{"level": 0, "info": {"UB": layer}}]);
            }
            match self.cut.iter().find(|&&(cut, _)| cut == id) {
                None => devices[format!("{prefix}{id}")] = device,
                Some((_, kind)) => (100..102).for_each(|slice| {
                    devices[format!("{prefix}{kind}-{slice}-{id}")] = device.clone()
                }),
            }
        }
        devices
    }

    pub(crate) fn object(&self) -> Value {
        let (devices, healthy) = (self.devices(), self.ids.len() - self.unhealthy.len());
        let resources = |chips: usize| {
            let mut all = json!({"cpu": "64", "memory": "512Gi", "pods": "110"});
            let (name, count) = match self.cores {
                Some(cores) => (CORES, chips * cores),
                None => (self.naming.0, chips - self.cut.len()),
            };
            all[name] = count.to_string().into();
            for (_, kind) in self.cut.iter().filter(|_| self.cores.is_none()) {
                all[format!("{name}-{kind}")] = "2".into();
            }
            all
        };
        let mut object = json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {
                "name": self.name,
                "labels": {
                    "accelerator": "huawei-Ascend910",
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
        });
        if !self.kind.is_empty() {
            object["metadata"]["labels"]["accelerator-type"] = self.kind.into();
        }
        for (map, key, value) in &self.metadata {
            object["metadata"][map][key] = value.as_str().into();
        }
        object
    }

    pub(crate) fn report(&self) -> Value {
        let (resource, prefix) = self.naming;
        let names = |ids: &[u32]| names_after(prefix, ids.iter().copied());
        let free = self.ids.clone().filter(|id| {
            !self.busy.contains(id) && !self.unhealthy.contains(id) && !self.is_cut(*id)
        });
        let fault =
            |&id: &u32| json!({"npu_name": names(&[id]), "fault_handling": "SubHealthFault"});
        let faults: Value = self.sub_healthy.iter().map(fault).collect();
        let lists = [
            ("", names(&Vec::from_iter(free))),
            ("-Fault", faults.to_string()),
            ("-Unhealthy", names(&self.unhealthy)),
            ("-NetworkUnhealthy", names(&self.no_network)),
            ("-Recovering", String::new()),
        ];
        // A 310P's report has only the first three.
        let lists = lists
            .into_iter()
            .take(if self.model == "310P3" { 3 } else { 5 });
        let lists: Value = lists
            .map(|(suffix, list)| (format!("{resource}{suffix}"), list))
            .collect();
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

    /// Asks for this in place of its chips.
    pub(crate) fn asking(mut self, resource: &str, count: u32) -> Self {
        let amount = json!({resource: count.to_string()});
        self.0["spec"]["containers"][0]["resources"] =
            json!({"limits": amount, "requests": amount});
        self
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
            ("module-a3-16-super-pod", 1..=16) => count == 1 && !distributed || paired(1),
            _ => false,
        }
}
