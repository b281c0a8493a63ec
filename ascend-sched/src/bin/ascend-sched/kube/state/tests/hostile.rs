//! Tenants who write whatever they can.

use fastrand::Rng;

use super::objects::*;
use super::workloads::hostile_annotation;
use super::*;

const REAL: &str = "huawei.com/AscendReal";

fn tenant(name: &str, node: &str, chips: std::ops::Range<u32>) -> Pod {
    running(name, node, chips)
        .in_namespace("tenant")
        .owned_by("Job", "job")
}

#[test]
fn a_forged_plan_is_ignored_with_an_event_and_after_a_restart_too() {
    let plan = r#"{"run":1,"revision":0,"pods":1000000000000000,"distributed":true}"#;
    let forger = tenant("forger", "n0", 0..1)
        .annotated("scheduling.k8s.io/group-name", "g")
        .annotated("hccl/rankIndex", 0)
        .annotated("ascend-sched/plan", plan);
    let mut world = World::new(&modules(1), [forger, pod("a", 4)]);
    world.restart();
    world.assert_told(
        "forger",
        "ignored in pod tenant/forger: annotation ascend-sched/plan",
    );
    world.schedule(["a"]);
}

#[test]
fn an_edited_chip_list_changes_nothing_and_is_reported_once() {
    for (key, value, words) in [
        (NPU, names(0..8), "it lists 8 chips, and the pod asks for 1"),
        (NPU, "x".into(), r#""x" is not a chip's name"#),
        (NPU, names([5]), "was changed after the pod was bound"),
        (NPU, String::new(), "was changed after the pod was bound"),
        (REAL, names(0..8), "it lists 8 chips"),
    ] {
        let mut world = World::new(&modules(1), [tenant("editor", "n0", 0..1)]);
        for value in [&value, &names([0]), &value] {
            world.annotate("editor", key, value);
            world.pass(1);
        }
        world.assert_told("editor", words);
        assert_eq!(world.events.lines().count(), 1, "{}", world.events);
        world.add([pod("a", 4), pod("b", 2), pod("c", 1), pod("d", 1)]);
        world.schedule(["a", "b", "c"]);
        world.assert_refused("d", "no free chips");
    }
}

#[test]
fn a_chip_that_the_node_lacks_does_not_take_the_node_out_of_service() {
    let mut world = World::new(&modules(1), [tenant("stray", "n0", 63..64), pod("a", 4)]);
    world.pass(1);
    world.assert_told("stray", "chips that its node does not have");
    world.schedule(["a"]);
}

#[test]
fn another_schedulers_pod_and_a_tainted_node_are_refused() {
    let nodes = [
        node("n0", "module").tainted("NoSchedule"),
        node("n1", "module"),
    ];
    let theirs = |name, chips| pod(name, chips).spec("schedulerName", "volcano").urgent();
    let pods = [
        theirs("a", 1),
        theirs("chipless", 0),
        pod("ours", 1),
        running("v", "n1", 0..8),
    ];
    let mut world = World::new(&nodes, pods);
    for name in ["a", "chipless"] {
        // A request that lies about the pod does not help.
        world.pods.get_mut(name).unwrap()["spec"]["schedulerName"] = "ascend-sched".into();
        world.assert_refused(name, "schedulerName is not ascend-sched");
        world.begin_bind(name, "n1").unwrap_err();
        assert_eq!(world.preempt(name, &[("n1", &["v"])]), NOBODY);
    }
    world.assert_refused("ours", "labels or taints do not suit");
    world.begin_bind("ours", "n0").unwrap_err();
}

#[test]
fn an_endless_grace_period_does_not_keep_a_preemptor_from_other_nodes() {
    let pods = [
        tenant("slow", "n0", 0..8),
        running("v", "n1", 0..8),
        pod("p", 8).urgent(),
    ];
    let mut world = World::new(&modules(2), pods);
    let due = world.timestamp(1_000_000_000);
    world.edit("slow", |pod| pod["metadata"]["deletionTimestamp"] = due);
    assert_eq!(
        world.preempt("p", &[("n0", &["slow"]), ("n1", &["v"])]),
        ["v"]
    );
}

#[test]
fn a_pod_with_too_many_rules_is_refused_and_one_with_too_many_resources_still_counts() {
    let tolerations = (0..257).map(|i| json!({"key": format!("k{i}")}));
    let mut hoarder = running("hoarder", "n0", 0..8);
    let requests = &mut hoarder.0["spec"]["containers"][0]["resources"]["requests"];
    (0..20_000).for_each(|i| requests[format!("a.example/r{i}")] = "1".into());
    let pods = [
        pod("fussy", 1).spec("tolerations", Value::from_iter(tolerations)),
        hoarder,
        pod("a", 1),
    ];
    let mut world = World::new(&modules(1), pods);
    world.assert_refused("fussy", "257 rules, and at most 256");
    world.assert_refused("a", "no free chips");
}

/// Places some honest jobs beside a tenant's pods, and returns where each pod went.
fn honest_placement(world: &mut World) -> Vec<(String, Vec<u32>)> {
    world.add(
        gang("g0", 2, 4)
            .into_iter()
            .map(|pod| pod.owned_by("Job", "job")),
    );
    world.add([pod("a", 2), pod("b", 8)]);
    let names = ["g0-0", "g0-1", "a", "b"];
    let nodes = world.schedule(names);
    world.pass(2 * TIMEOUT);
    assert!(world.evicted.iter().all(|name| name.starts_with('t')));
    nodes
        .into_iter()
        .zip(names.map(|name| world.chips(name)))
        .collect()
}

#[test]
fn no_annotation_of_a_tenant_changes_where_the_pods_of_others_go() {
    let start = || {
        World::new(
            &modules(3),
            [
                tenant("t0", "n0", 0..1),
                tenant("t1", "n0", 1..2),
                tenant("t2", "n1", 0..0),
            ],
        )
    };
    let expected = honest_placement(&mut start());
    for seed in 0..100 {
        let (mut rng, mut world) = (Rng::with_seed(seed), start());
        for _ in 0..25 {
            let (key, value) = hostile_annotation(&mut rng);
            world.annotate(&format!("t{}", rng.u8(..3)), key, &value);
            world.pass(rng.u64(..2));
        }
        assert_eq!(honest_placement(&mut world), expected, "seed {seed}");

        // After a restart only the annotations are left, and still no pod holds more than its due.
        world.restart();
        let (cluster, notes) = world.state.snapshot().unwrap();
        assert_eq!(notes, NOBODY, "seed {seed}");
        let busy: u32 = cluster.nodes().iter().map(|node| node.busy().len()).sum();
        assert!((18..=20).contains(&busy), "seed {seed}: {busy}");
        let readable = |line: &str| line.len() < 2000 && !line.contains(char::is_control);
        assert!(world.events.lines().all(readable), "seed {seed}");
    }
}

#[test]
fn no_annotation_of_a_waiting_pod_gets_it_more_chips_or_stops_the_others() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let mut world = World::new(&super_pods(&[4]), []);
        for name in ["t0", "t1", "t2"] {
            let mut pod = pod(name, 16).in_namespace("tenant");
            for _ in 0..8 {
                let (key, value) = hostile_annotation(&mut rng);
                pod = pod.annotated(key, value);
            }
            world.add([pod]);
            drop(world.filter(name));
        }
        world.pass(2);
        world.add([pod("a", 16)]);
        world.schedule(["a"]);
    }
}
