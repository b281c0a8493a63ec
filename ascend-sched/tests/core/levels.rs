//! Groups of pods that share a rack, a switch or a super-pod.

use ascend_sched::job::{JobBuilder, Level};
use ascend_sched::schedule::{PodPlacement, Seat, Unconstrained};
use ascend_sched::{Cluster, Job, Placement, Scheduler};
use serde_json::json;

use crate::{chips, cluster, no_fit, topology};

/// Idle 8-chip nodes, each under the switch of that letter.
fn under(switches: &str) -> Cluster {
    cluster(
        "module",
        switches
            .chars()
            .map(|switch| json!({"labels": {"switch": switch}})),
    )
}

fn gang(pods: usize, size: u32) -> JobBuilder {
    Job::builder(&topology("module")).pods(pods, size)
}

fn switches(cluster: &Cluster, placement: &Placement) -> String {
    let nodes = placement
        .pods()
        .iter()
        .map(|pod| cluster.node(pod.node()).unwrap());
    nodes.map(|node| node.label("switch").unwrap()).collect()
}

fn place(nodes: &str, job: JobBuilder) -> String {
    let cluster = under(nodes);
    switches(
        &cluster,
        &Scheduler::default()
            .place(&cluster, &job.build().unwrap())
            .unwrap(),
    )
}

#[test]
fn each_group_of_consecutive_ranks_shares_the_label() {
    let level = Level::required("switch");
    // The case of TestSchedule_ComplexTree in Huawei's `multilevelscheduling`.
    assert_eq!(
        place("abab", gang(4, 8).level(level.clone().pods(2))),
        "aabb"
    );
    assert_eq!(place("abbcbc", gang(2, 8).level(level.clone())), "cc");
    assert_eq!(place("abb", gang(6, 2).level(level)), "bbbbbb");
}

#[test]
fn a_preferred_level_falls_back_to_the_largest_equal_parts() {
    let job = || gang(6, 8).level(Level::preferred("switch"));
    assert_eq!(place("abababcccccc", job()), "cccccc");
    assert_eq!(place("ababab", job()), "aaabbb");
    assert_eq!(place("abcabc", job()), "aabbcc");
    assert_eq!(place("abcdef", job()), "abcdef");
}

#[test]
fn a_refusal_names_the_level_that_has_no_room() {
    let job = gang(2, 8).level(Level::required("switch")).build().unwrap();
    let nodes = cluster("module", [json!({"labels": {"switch": "a"}}), json!({})]);
    let reasons = no_fit(Scheduler::default().place(&nodes, &job)).to_string();
    assert!(
        reasons.contains("1 node: without the label switch"),
        "{reasons}"
    );
    assert!(
        reasons.contains("group of 2 does not fit on the nodes with its switch"),
        "{reasons}"
    );
}

#[test]
fn a_rack_is_one_of_its_own_super_pod_only() {
    let nodes = |places: &[(u32, u32)]| {
        cluster(
            "atlas950",
            places
                .iter()
                .map(|(super_pod, rack)| json!({"super_pod": super_pod, "rack": rack})),
        )
    };
    let job = Job::builder(&topology("atlas950"))
        .pods(2, 8)
        .ra_block(16)
        .build()
        .unwrap();
    no_fit(Scheduler::default().place(&nodes(&[(0, 0), (1, 0)]), &job));

    // Super-pod 0 has the nodes for a block, but not as two pairs in racks.
    let cluster = nodes(&[
        (0, 0),
        (0, 0),
        (0, 0),
        (0, 1),
        (1, 0),
        (1, 1),
        (1, 0),
        (1, 1),
    ]);
    let job = Job::builder(&topology("atlas950"))
        .pods(4, 8)
        .sp_block(32)
        .ra_block(16);
    let placement = Scheduler::default()
        .place(&cluster, &job.build().unwrap())
        .unwrap();
    let names: Vec<_> = placement.pods().iter().map(PodPlacement::node).collect();
    assert_eq!(names, ["n4", "n6", "n5", "n7"]);
}

#[test]
fn a_pod_that_has_chips_ties_its_group() {
    let cluster = under("aabbb");
    let job = gang(2, 8).level(Level::required("switch")).build().unwrap();
    let seats = [
        Seat::Open,
        Seat::Held(PodPlacement::new(1, "n3", chips(0..8))),
    ];
    let placement = Scheduler::default().complete(&cluster, &job, &seats, &Unconstrained);
    assert_eq!(switches(&cluster, &placement.unwrap()), "bb");
}

#[test]
fn levels_that_do_not_nest_are_refused() {
    let level = |label, pods| Level::required(label).pods(pods);
    for (job, problem) in [
        (
            gang(6, 8).level(level("a", 4)),
            "level a: groups of 4 do not divide the 6 pods of the job",
        ),
        (
            gang(6, 8).level(level("a", 2)).level(level("b", 3)),
            "the 3 pods of level b",
        ),
        (gang(6, 8).level(level("a", 0)), "groups of 0"),
        (
            gang(6, 8).level(level("a\n", 1)),
            r#""a\n" is not the key of a label"#,
        ),
        (
            (0..9).fold(gang(1, 8), |job, _| job.level(level("a", 1))),
            "at most 8",
        ),
        (gang(2, 8).ra_block(16), "form no racks"),
    ] {
        let message = job.build().unwrap_err().to_string();
        assert!(message.contains(problem), "{message}");
    }
}
