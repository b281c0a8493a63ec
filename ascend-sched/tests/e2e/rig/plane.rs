//! etcd, kube-apiserver, kube-scheduler and the extender.

use std::os::unix::fs::MetadataExt as _;
use std::path::PathBuf;
use std::process::Output;

use serde_json::{Value, json};

use super::api::{Api, LEASES, PODS, text};
use super::audit::Audit;
use super::extender::{BINARY, Extender};
use super::objects::{Node, pod};
use super::process::{Directory, Process, command, free_port};
pub(crate) use super::servers::stdout;
use super::servers::{Ports, run, start_apiserver, start_etcd, wait_for, write_kubeconfig};

pub(crate) const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy");
const SCHEDULER_LEASE: &str = "ascend-sched-scheduler";

/// Fields drop in order, and so the processes stop in this one.
pub(crate) struct Plane {
    pub(crate) extender: Option<Extender>,
    /// The command of another release, to start in place of ours.
    pub(crate) released: Option<String>,
    scheduler: Option<Process>,
    pub(crate) audit: Audit,
    pub(crate) api: Api,
    apiserver: Option<Process>,
    etcd: Process,
    ports: Ports,
    /// The pod template of the shipped Deployment.
    pub(crate) template: Value,
    directory: Directory,
}

impl Plane {
    /// Starts etcd and the API server, and applies the shipped manifest.
    pub(crate) fn start() -> Self {
        let directory = Directory::new();
        let (path, admin) = (&directory.path, directory.path.join("admin"));
        let ports = Ports {
            etcd: free_port(),
            apiserver: free_port(),
            extender: free_port(),
        };
        let token = format!("{:032x}", fastrand::u128(..));
        std::fs::write(
            path.join("tokens.csv"),
            format!("{token},admin,1,system:masters\n"),
        )
        .unwrap();
        write_kubeconfig(path, "admin", ports.apiserver, &token);
        stdout(run(
            "openssl",
            &admin,
            &["genrsa", "-out", "accounts.key", "2048"],
        ));
        let etcd = start_etcd(path, &ports);
        let (apiserver, api) = start_apiserver(path, &ports);

        let manifest = format!("{DEPLOY}/ascend-sched.yaml");
        stdout(run(
            "kubectl",
            &admin,
            &["apply", "--validate=strict", "-f", &manifest],
        ));
        let url = "/api/v1/namespaces/kube-system/serviceaccounts/ascend-sched/token";
        let token = api
            .call("POST", url, &json!({"spec": {"expirationSeconds": 86_400}}))
            .unwrap();
        write_kubeconfig(
            path,
            "account",
            ports.apiserver,
            text(&token["status"]["token"]),
        );
        api.create([json!({
            "apiVersion": "scheduling.k8s.io/v1",
            "kind": "PriorityClass",
            "metadata": {"name": "urgent"},
            "value": 100,
        })]);
        api.create([
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "mindx-dl"}}),
        ]);
        let mut deployment =
            api.get("/apis/apps/v1/namespaces/kube-system/deployments/ascend-sched");
        Self {
            extender: None,
            released: None,
            scheduler: None,
            audit: Audit::start(&api),
            api,
            apiserver: Some(apiserver),
            etcd,
            ports,
            template: deployment["spec"]["template"]["spec"].take(),
            directory,
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.directory.path.join(name)
    }

    /// The user that runs the tests, and kube-scheduler with them.
    pub(crate) fn uid(&self) -> u32 {
        self.directory.path.metadata().unwrap().uid()
    }

    /// Starts the real Job and StatefulSet controllers.
    pub(crate) fn start_controllers(&self) -> Process {
        let mut command = command("kube-controller-manager", &self.path("admin"));
        command.args([
            "--kubeconfig=admin",
            "--controllers=job,statefulset",
            "--leader-elect=false",
        ]);
        command.args(["--secure-port=0", "--bind-address=127.0.0.1"]);
        Process::start(&mut command, self.path("controllers.log"))
    }

    /// Starts kube-scheduler as shipped, or with nothing changed but that it has no extender.
    pub(crate) fn start_scheduler(&mut self, with_extender: bool) {
        let map = self
            .api
            .get("/api/v1/namespaces/kube-system/configmaps/ascend-sched");
        let mut config: Value =
            serde_saphyr::from_str(text(&map["data"]["scheduler.yaml"])).unwrap();
        config["clientConnection"]["kubeconfig"] = json!(self.path("account"));
        config["extenders"][0]["urlPrefix"] =
            format!("http://127.0.0.1:{}", self.ports.extender).into();
        if !with_extender {
            config["extenders"] = json!([]);
        }
        std::fs::write(self.path("scheduler.yaml"), config.to_string()).unwrap();
        self.spawn_scheduler();
    }

    fn spawn_scheduler(&mut self) {
        self.stop_scheduler();
        let words = self.template["containers"][0]["command"]
            .as_array()
            .unwrap();
        let args = words[1..]
            .iter()
            .map(|word| text(word).replace("/etc/ascend-sched/", ""));
        let mut command = command(text(&words[0]), &self.path("account"));
        command
            .args(args)
            .args(["--secure-port=0", "--bind-address=127.0.0.1"]);
        // The shipped periodic retry would hide a pod that the extender fails to wake.
        command.arg("--pod-max-in-unschedulable-pods-duration=1h");
        self.scheduler = Some(Process::start(&mut command, self.path("scheduler.log")));
    }

    pub(crate) fn stop_scheduler(&mut self) {
        self.scheduler = None;
        self.api.delete([format!("{LEASES}/{SCHEDULER_LEASE}")]);
    }

    /// The host name of the elected kube-scheduler.
    pub(crate) fn scheduler_host(&mut self) -> String {
        self.until("kube-scheduler is elected", |plane| {
            let lease = plane.api.get(&format!("{LEASES}/{SCHEDULER_LEASE}"));
            Some(
                text(&lease["spec"]["holderIdentity"])
                    .rsplit_once('_')?
                    .0
                    .into(),
            )
        })
    }

    /// Starts an extender with the shipped arguments and these. kube-scheduler calls only the
    /// one that is `first`.
    pub(crate) fn spawn_extender(&self, first: bool, pod_name: &str, more: &[&str]) -> Extender {
        let port = if first {
            self.ports.extender
        } else {
            free_port()
        };
        let metrics_port = free_port();
        let shipped = self.template["containers"][1]["args"].as_array().unwrap();
        let name = |arg: &str| arg.split('=').next().map(String::from);
        let wanted = |arg: &&Value| {
            let unknown = self.released.is_some() && text(arg).starts_with("--caller-uid");
            !unknown && more.iter().all(|other| name(other) != name(text(arg)))
        };
        let args = shipped
            .iter()
            .filter(wanted)
            .map(|arg| match text(arg).split_once('=') {
                Some(("--caller-uid", _)) => format!("--caller-uid={}", self.uid()),
                Some(("--listen", _)) => format!("--listen=127.0.0.1:{port}"),
                Some(("--metrics-listen", _)) => {
                    format!("--metrics-listen=127.0.0.1:{metrics_port}")
                }
                _ => text(arg).replace("$(POD_NAME)", pod_name),
            });
        let binary = self.released.as_deref().unwrap_or(BINARY);
        let mut command = command(binary, &self.path("account"));
        let process = Process::start(command.args(args).args(more), self.path("extender.log"));
        Extender {
            process,
            port,
            metrics_port,
        }
    }

    /// Kills the extender if there is one, starts it again and waits until it is ready.
    pub(crate) fn serve(&mut self, args: &[&str]) {
        self.extender = None;
        let host = self.scheduler_host();
        self.extender = Some(self.spawn_extender(true, &host, args));
        self.wait("the extender is ready", |plane| plane.extender().is_ready());
    }

    /// Kills the extender, and spares the next one the wait for its Lease.
    pub(crate) fn stop_extender(&mut self) {
        self.extender = None;
        self.api.delete([format!("{LEASES}/ascend-sched")]);
    }

    pub(crate) fn extender(&self) -> &Extender {
        self.extender.as_ref().expect("the extender runs")
    }

    /// Kills the API server, and starts it again.
    pub(crate) fn restart_apiserver(&mut self) {
        self.apiserver = None;
        self.apiserver = Some(start_apiserver(&self.directory.path, &self.ports).0);
    }

    pub(crate) fn add_nodes(&self, nodes: &[Node]) {
        let named = nodes.iter().map(|node| (node.name.clone(), node.clone()));
        self.audit.record().nodes.extend(named);
        self.api.create(nodes.iter().map(Node::report));
        self.api.create(nodes.iter().map(Node::object));
    }

    /// Does what the device plugin and kubelet do when a node's chips change.
    pub(crate) fn report(&self, node: &Node) {
        self.audit
            .record()
            .nodes
            .insert(node.name.clone(), node.clone());
        self.api.replace([node.report()]);
        let status = json!({"status": node.object()["status"]});
        self.api
            .patch(&format!("/api/v1/nodes/{}/status", node.name), status);
    }

    /// Returns when kube-scheduler knows every node and pod that exists now. Watches keep their
    /// order, so it is enough that it finds a new node for a new pod. It then binds the pod, or
    /// fails to reach the extender.
    pub(crate) fn let_scheduler_catch_up(&mut self) {
        let name = format!("marker-{}", fastrand::u32(..));
        let mut node = super::objects::node(&name, "card").object();
        node["metadata"]["labels"] = json!({"kubernetes.io/hostname": name});
        node["spec"]["taints"] = json!([{"key": "marker", "effect": "NoSchedule"}]);
        let marker = pod(&name, 0)
            .pinned(&name)
            .spec("tolerations", json!([{"operator": "Exists"}]));
        self.api.create([node]);
        self.api.create([marker]);
        self.wait("kube-scheduler has found the marker's node", |plane| {
            let pod = plane.api.pod(&name);
            pod["spec"]["nodeName"].is_string()
                || pod["status"]["conditions"][0]["reason"] == "SchedulerError"
        });
        self.api
            .delete([format!("{PODS}/{name}"), format!("/api/v1/nodes/{name}")]);
    }

    /// Kills the extender, and deletes what a test may have made.
    pub(crate) fn clear(&mut self) {
        self.stop_extender();
        self.api.delete([
            PODS,
            "/api/v1/nodes",
            "/api/v1/namespaces/default/configmaps",
            "/api/v1/namespaces/kube-system/configmaps?labelSelector=mx-consumer-cim",
            "/api/v1/namespaces/mindx-dl/configmaps",
            "/apis/batch/v1/namespaces/default/jobs",
            "/apis/policy/v1/namespaces/default/poddisruptionbudgets",
        ]);
        self.api.delete(["/api/v1/namespaces/default/events"]);
        std::fs::write(self.path("extender.log"), "").unwrap();
        self.audit = Audit::start(&self.api);
    }

    pub(crate) fn kubectl(&self, args: &[&str]) -> Output {
        run("kubectl", &self.path("admin"), args)
    }

    /// Runs `ascend-sched` with the rights of its service account.
    pub(crate) fn ascend_sched(&self, args: &[&str]) -> Output {
        run(BINARY, &self.path("account"), args)
    }

    /// Polls until `poll` gives a value, and meanwhile restarts kube-scheduler as a kubelet would:
    /// it exits when it cannot renew its Lease.
    pub(crate) fn until<T>(&mut self, what: &str, mut poll: impl FnMut(&Self) -> Option<T>) -> T {
        let value = wait_for(|| {
            self.supervise();
            poll(self)
        });
        value.unwrap_or_else(|| panic!("gave up waiting until {what}\n{}", self.diagnosis()))
    }

    pub(crate) fn supervise(&mut self) {
        if self.scheduler.as_mut().is_some_and(Process::has_exited) {
            self.spawn_scheduler();
        }
        let crashed = self
            .extender
            .as_mut()
            .is_some_and(|e| e.process.has_exited());
        assert!(!crashed, "the extender ended\n{}", self.diagnosis());
    }

    pub(crate) fn wait(&mut self, what: &str, mut holds: impl FnMut(&Self) -> bool) {
        self.until(what, |plane| holds(plane).then_some(()));
    }

    /// The pod, once it is bound.
    pub(crate) fn bound(&mut self, name: &str) -> Value {
        self.wait(&format!("{name} is bound"), |plane| {
            plane
                .audit
                .record()
                .pods
                .get(name)
                .is_some_and(Option::is_some)
        });
        self.api.pod(name)
    }

    /// Waits until `kubectl describe` shows these words for a pod or node.
    pub(crate) fn told(&mut self, name: &str, words: &str) {
        let what = format!("an event of {name} says {words:?}");
        self.wait(&what, |plane| plane.api.events(name).contains(words));
    }

    pub(crate) fn diagnosis(&self) -> String {
        let tail = |text: String| {
            let lines: Vec<_> = text.lines().collect();
            lines[lines.len().saturating_sub(25)..].join("\n")
        };
        let log = |name| tail(std::fs::read_to_string(self.path(name)).unwrap_or_default());
        let get = |args: &[&str]| tail(String::from_utf8_lossy(&self.kubectl(args).stdout).into());
        format!(
            "pods:\n{}\nevents:\n{}\nextender:\n{}\nkube-scheduler:\n{}",
            get(&["get", "pods", "-o=wide"]),
            get(&["get", "events", "--sort-by=.metadata.creationTimestamp"]),
            log("extender.log"),
            log("scheduler.log"),
        )
    }
}
