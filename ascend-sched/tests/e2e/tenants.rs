//! Tenants who write what they should not, and callers other than kube-scheduler.

use serde_json::{Value, json};

use crate::rig::api::{PODS, text};
use crate::rig::objects::*;
use crate::rig::plane::{Plane, stdout};
use crate::with_plane;

/// As an administrator, whom the admission policy lets through.
fn annotate(plane: &Plane, pod: &str, annotations: Value) {
    let patch = json!({"metadata": {"annotations": annotations}});
    plane.api.patch(&format!("{PODS}/{pod}"), patch);
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_forged_plan_is_ignored_with_an_event_and_after_a_restart_too() {
    with_plane(|plane| {
        plane.begin(&modules(1), [running("forger", "n0", 0..1)], &[]);
        let plan = json!({"run": 1, "revision": 0, "pods": 1_000_000_000_000_000_u64, "distributed": true});
        annotate(
            plane,
            "forger",
            json!({"scheduling.k8s.io/group-name": "g", "hccl/rankIndex": "0", "ascend-sched/plan": plan.to_string()}),
        );
        plane.told(
            "forger",
            "ignored in pod default/forger: annotation ascend-sched/plan",
        );
        plane.schedule([pod("before", 1)]);
        plane.stop_extender();
        plane.serve(&[]);
        plane.schedule([pod("after", 1)]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn an_edited_chip_list_neither_holds_the_node_nor_takes_it_out_of_service() {
    with_plane(|plane| {
        plane.begin(
            &modules(1),
            [
                running("greedy", "n0", 0..1),
                running("garbled", "n0", 1..2),
            ],
            &[],
        );
        annotate(plane, "greedy", json!({NPU: names(0..8)}));
        annotate(plane, "garbled", json!({NPU: "x"}));
        plane.told("greedy", "it lists 8 chips, and the pod asks for 1");
        plane.told("garbled", r#""x" is not a chip's name"#);
        assert_eq!(chips_of(&plane.schedule([pod("a", 2)])[0]), [2, 3]);
        plane.stop_extender();
        plane.serve(&[]);
        assert_eq!(chips_of(&plane.schedule([pod("b", 4)])[0]), [4, 5, 6, 7]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn the_admission_policy_keeps_our_annotations_for_us_and_the_device_plugin() {
    with_plane(|plane| {
        const PLUGIN: &str = "system:serviceaccount:kube-system:ascend-device-plugin-sa";
        plane.begin(&modules(1), [], &[]);
        stdout(plane.kubectl(&[
            "create",
            "role",
            "pods",
            "--verb=*",
            "--resource=pods,pods/status",
        ]));
        stdout(plane.kubectl(&[
            "create",
            "rolebinding",
            "pods",
            "--role=pods",
            "--user=tenant",
            &format!("--user={PLUGIN}"),
        ]));
        let bound = plane.schedule([pod("p", 1)]).remove(0);
        let attempt = |plane: &Plane, user: &str, args: &[&str]| {
            let output = plane.kubectl(&[args, &["--as", user]].concat());
            (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
        };
        let reserved = |refusal: Option<String>| {
            refusal.is_some_and(|text| text.contains("is reserved for ascend-sched"))
        };
        let eight = format!("{NPU}={}", names(0..8));
        plane.wait("the policy is in force", |plane| {
            reserved(attempt(
                plane,
                "tenant",
                &[
                    "annotate",
                    "pod/p",
                    "--overwrite",
                    "--dry-run=server",
                    &eight,
                ],
            ))
        });
        for edit in [
            "huawei.com/Ascend910=x",
            "huawei.com/Ascend910-",
            "huawei.com/Ascend310P=Ascend310P-0",
            "huawei.com/npu-core=0-vir04",
            "huawei.com/ascend-1980=Ascend910-0",
            "ascend-sched/plan={}",
        ] {
            assert!(
                reserved(attempt(
                    plane,
                    "tenant",
                    &["annotate", "pod/p", "--overwrite", edit]
                )),
                "{edit}"
            );
        }
        let patch = r#"-p={"metadata":{"annotations":{"predicate-time":"1"}}}"#;
        assert!(reserved(attempt(
            plane,
            "tenant",
            &["patch", "pod/p", "--subresource=status", patch]
        )));
        assert_eq!(
            plane.api.pod("p")["metadata"]["annotations"],
            bound["metadata"]["annotations"]
        );
        assert_eq!(
            attempt(plane, "tenant", &["annotate", "pod/p", "note=mine"]),
            None
        );
        assert_eq!(
            attempt(
                plane,
                PLUGIN,
                &["annotate", "pod/p", "huawei.com/AscendReal=Ascend910-0"]
            ),
            None
        );

        let create = |pod: Pod| {
            std::fs::write(plane.path("pod.json"), pod.0.to_string()).unwrap();
            attempt(
                plane,
                "tenant",
                &["create", "--validate=false", "-f=pod.json"],
            )
        };
        let copy = pod("copy", 1).annotated(NPU, names([0]));
        assert!(reserved(create(running("squatter", "n0", 0..1))));
        assert!(reserved(create(
            copy.clone().spec("schedulerName", "default-scheduler")
        )));
        assert_eq!(
            create(pod("plain", 0).spec("schedulerName", "default-scheduler")),
            None
        );
        let mut chipless = pod("chipless", 0).annotated(NPU, names([0]));
        assert!(reserved(create(chipless.clone())));
        chipless.0["spec"]["containers"][0]["resources"]["limits"][NPU] = "0".into();
        assert!(reserved(create(chipless)));
        assert_eq!(create(copy), None);
        assert_eq!(chips_of(&plane.bound("copy")), [1]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn another_schedulers_pod_is_refused_whatever_the_requests_say() {
    with_plane(|plane| {
        plane.begin(
            &[
                node("n0", "module").tainted("NoSchedule"),
                node("n1", "module"),
            ],
            [],
            &[],
        );
        plane.api.create([
            pod("theirs", 1).spec("schedulerName", "volcano"),
            pod("ours", 1).pinned("n0"),
        ]);
        for (name, node) in [("theirs", "n0"), ("theirs", "n1"), ("ours", "n0")] {
            let mut pod = plane.api.pod(name);
            pod["spec"]["schedulerName"] = "ascend-sched".into();
            plane
                .extender()
                .ask("/filter", json!({"Pod": pod, "NodeNames": [node]}));
            let bind = json!({"PodName": name, "PodNamespace": "default", "PodUID": pod["metadata"]["uid"], "Node": node});
            assert_ne!(text(&plane.extender().ask("/bind", bind)["Error"]), "");
        }
        assert_eq!(plane.running(), [""; 0]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn only_kube_schedulers_user_may_call_the_scheduling_routes() {
    with_plane(|plane| {
        let (shipped, user) = (&plane.template, |spec: &Value| {
            spec["securityContext"]["runAsUser"].as_u64()
        });
        let (scheduler, extender) = (&shipped["containers"][0], &shipped["containers"][1]);
        let args = extender["args"].as_array().unwrap();
        assert!(args.contains(&json!("--listen=127.0.0.1:8888")));
        assert!(args.contains(&json!(format!("--caller-uid={}", user(scheduler).unwrap()))));
        assert!(user(scheduler) != user(shipped) && user(extender).is_none());

        let other = format!("--caller-uid={}", plane.uid() + 1);
        plane.serve(&[&other]);
        for route in ["/filter", "/prioritize", "/bind", "/preempt"] {
            assert_eq!(plane.extender().post(route, "").0, 403);
        }
    });
}
