use ascend_sched::schedule::{Constraints, PodPlacement, Refusal, Seat, Unconstrained};
use ascend_sched::{ChipSet, Cluster, Job, Node, Placement, Scheduler, Strategy};
use serde_json::json;

use crate::{block_job, chips, cluster, job, no_fit, spots, super_pod_ids, super_pods, topology};

fn place(cluster: &Cluster, job: &Job) -> Vec<String> {
    spots(&Scheduler::default().place(cluster, job).unwrap())
}

#[test]
fn eight_free_chips_split_six_and_two_are_refused_and_the_reason_says_so() {
    let cluster = cluster(
        "module910bx16",
        [json!({"busy": [0, 1, 8, 9, 10, 11, 12, 13]})],
    );
    for &strategy in Strategy::ALL {
        assert_eq!(
            no_fit(Scheduler::new(strategy).place(&cluster, &job("module910bx16", &[8])))
                .to_string(),
            "the job does not fit (1 node: 8 chips free, but split 6 + 2 across interconnect groups, \
             and the pod needs 8 within one group)"
        );
    }
}

#[test]
fn pods_for_910b3_and_910b4_are_both_placed_in_one_cluster() {
    let cluster = cluster(
        "module910bx8",
        [json!({"model": "910B3"}), json!({"model": "910B4"})],
    );
    let wanting = |model| {
        Job::builder(&topology("module910bx8"))
            .pod(8)
            .model(model)
            .build()
            .unwrap()
    };
    assert_eq!(place(&cluster, &wanting("910B4")), ["n1:0-7"]);
    assert_eq!(place(&cluster, &wanting("910B3")), ["n0:0-7"]);
    assert_eq!(
        place(&cluster, &job("module910bx8", &[8, 8])),
        ["n0:0-7", "n1:0-7"]
    );
    assert_eq!(
        no_fit(Scheduler::default().place(&cluster, &wanting("910B2"))).reasons(),
        [(Refusal::OtherModel, 2)]
    );
}

#[test]
fn packing_fills_a_degraded_node_where_upstream_breaks_a_whole_one() {
    for name in [
        "card910x2",
        "half910x4",
        "module910x8",
        "card910bx2",
        "module910bx8",
    ] {
        let (cluster, job) = (
            cluster(name, [json!({}), json!({"unhealthy": [0]})]),
            job(name, &[1]),
        );
        assert_eq!(place(&cluster, &job), ["n1:1"], "{name}");
        assert_eq!(
            spots(
                &Scheduler::new(Strategy::Upstream)
                    .place(&cluster, &job)
                    .unwrap()
            ),
            ["n0:0"],
            "{name}"
        );
    }
}

#[test]
fn packing_keeps_a_whole_group_of_eight_before_room_for_fourteen() {
    let degraded = cluster("module910bx16", [json!({}), json!({"unhealthy": [0]})]);
    assert_eq!(place(&degraded, &job("module910bx16", &[1])), ["n1:1"]);
    // Within a group, a chip whose counterpart is taken goes first.
    let uneven = cluster("module910bx16", [json!({"busy": [0, 1, 13]})]);
    assert_eq!(place(&uneven, &job("module910bx16", &[1])), ["n0:5"]);
}

#[test]
fn packing_gives_a_lone_pod_the_chips_that_a_gang_could_not_use() {
    let cluster = cluster(
        "module910bx8",
        [json!({}), json!({"network_unhealthy": [5]})],
    );
    assert_eq!(place(&cluster, &job("module910bx8", &[1])), ["n1:5"]);
    assert_eq!(
        place(&cluster, &job("module910bx8", &[7, 8])),
        ["n1:0-4,6-7", "n0:0-7"]
    );
}

#[test]
fn no_gang_gets_a_chip_without_network() {
    for (name, size) in [("card910x2", 2), ("card910bx2", 2), ("superpod", 16)] {
        let cluster = cluster(name, [json!({}), json!({"network_unhealthy": [1]})]);
        let refusal =
            no_fit(Scheduler::new(Strategy::Upstream).place(&cluster, &job(name, &[size, size])));
        assert_eq!(
            refusal.reasons(),
            [(Refusal::NoNetwork, 1), (Refusal::TakenByJob, 1)]
        );
    }
}

#[test]
fn a_refusal_is_temporary_exactly_if_an_idle_node_would_fit() {
    let job = job("half", &[2, 2]);
    let fit = Scheduler::default().fit(&job, 0).unwrap();
    for state in 0..1 << 12 {
        let mut node = Node::new("n", job.topology());
        node.set_unhealthy(ChipSet::from_bits(state & 15)).unwrap();
        node.set_network_unhealthy(ChipSet::from_bits(state >> 4 & 15))
            .unwrap();
        let fits_idle = fit.check(&node).is_ok();
        node.set_busy(ChipSet::from_bits(state >> 8)).unwrap();
        assert_eq!(
            fit.check(&node)
                .err()
                .is_none_or(|refusal| refusal.is_temporary()),
            fits_idle,
            "{node:?}"
        );
    }
}

#[test]
fn equal_scores_go_to_the_first_node() {
    let cluster = cluster(
        "module910x8",
        [
            json!({"busy": [0, 1, 2, 3, 4]}),
            json!({}),
            json!({}),
            json!({}),
        ],
    );
    assert_eq!(
        place(&cluster, &job("module910x8", &[4, 4, 4])),
        ["n1:0-3", "n1:4-7", "n2:0-3"]
    );
}

#[test]
fn chip_ids_need_not_start_at_zero() {
    assert_eq!(
        place(
            &cluster("card", [json!({"chips": [2, 6]})]),
            &job("card", &[2])
        ),
        ["n0:2,6"]
    );
    let moved_up = cluster(
        "module",
        [json!({"chips": [8, 9, 10, 11, 12, 13, 14, 15], "busy": [8]})],
    );
    assert_eq!(place(&moved_up, &job("module", &[4])), ["n0:12-15"]);
}

#[test]
fn reasons_are_counted_by_node_with_the_commonest_first() {
    let nodes = [
        json!({"unhealthy": [3]}),
        json!({"busy": [0, 1]}),
        json!({"busy": [4, 5]}),
        json!({"offline": true}),
        json!({"topology": "half"}),
        json!({}),
    ];
    let refusal =
        no_fit(Scheduler::default().place(&cluster("module", nodes), &job("module", &[8, 8])));
    assert_eq!(
        format!("{refusal:#}"),
        "the job does not fit: there is room for 1 of its 2 pods
  2 nodes: only 6 chips free, and the pod needs 8
  1 node: unhealthy or missing chips leave only 7, and the pod needs 8
  1 node: filled by other pods of this job
  1 node: offline
  1 node: another topology"
    );
}

#[test]
fn pods_of_different_sizes_are_placed_where_best_fit_alone_fails() {
    // Best fit puts the 4 with the 5 free chips, and the two 3s together; the last 2 is left over.
    let cluster = cluster(
        "module910bx8",
        [json!({"busy": [0, 1, 2]}), json!({"busy": [0]})],
    );
    let placement = Scheduler::default()
        .place(&cluster, &job("module910bx8", &[4, 3, 3, 2]))
        .unwrap();
    assert_eq!(
        [0, 3].map(|rank| placement.pods()[rank].node()),
        ["n1", "n0"]
    );
}

#[test]
fn a_search_that_reaches_its_limit_says_so() {
    // Two 3s leave room for one 2 only, which no count of chips or places shows.
    let cluster = cluster("module910bx8", vec![json!({"busy": [0]}); 40]);
    let job = Job::builder(&topology("module910bx8"))
        .pods(80, 3)
        .pods(10, 2)
        .build()
        .unwrap();
    let refusal = no_fit(Scheduler::default().place(&cluster, &job));
    assert!(
        refusal.gave_up() && refusal.to_string().contains("reached its limit"),
        "{refusal}"
    );
}

#[test]
fn hundreds_of_pods_give_way_to_those_that_have_one_allowed_node() {
    let cluster = cluster("module", vec![json!({}); 400]);
    let allowed = |rank: usize, node: usize| rank < 200 || node == rank - 200;
    let placement = Scheduler::default()
        .place_with(&cluster, &job("module", &[8; 400]), &allowed)
        .unwrap();
    assert!(
        placement
            .pods()
            .iter()
            .all(|pod| allowed(pod.rank(), cluster.position(pod.node()).unwrap()))
    );
    Placement::from_pods(placement.pods().to_vec()).unwrap();
}

#[test]
fn pods_that_share_a_node_must_fit_its_other_capacity_together() {
    struct OneEach;
    impl Constraints for OneEach {
        fn fit_together(&self, ranks: &[usize], _: usize) -> bool {
            ranks.len() == 1
        }
    }
    let cluster = cluster("module", [json!({}), json!({})]);
    let place = |pods| Scheduler::default().place_with(&cluster, &job("module", pods), &OneEach);
    assert_eq!(spots(&place(&[1, 1]).unwrap()), ["n0:0", "n1:0"]);
    assert_eq!(
        no_fit(place(&[1, 1, 1])).reasons(),
        [(Refusal::NoSharedCapacity, 2)]
    );
}

#[test]
fn reserve_nodes_are_taken_only_if_the_job_needs_them() {
    let cluster = super_pods(&[4, 6]);
    let ids = |scheduler: Scheduler, job| {
        super_pod_ids(&cluster, &scheduler.place(&cluster, &job).unwrap())
    };
    assert_eq!(ids(Scheduler::default(), block_job(4, 4)), [1; 4]);
    assert_eq!(
        ids(Scheduler::default().reserve_nodes(0), block_job(4, 4)),
        [0; 4]
    );
    assert_eq!(
        ids(Scheduler::default(), block_job(8, 4)),
        [0, 0, 0, 0, 1, 1, 1, 1]
    );
}

#[test]
fn super_pod_plans_that_huawei_leaves_incomplete_or_panics_on_are_complete() {
    let upstream = Scheduler::new(Strategy::Upstream);
    assert_eq!(
        upstream
            .clone()
            .reserve_nodes(4)
            .place(&super_pods(&[8]), &block_job(8, 2))
            .unwrap()
            .pods()
            .len(),
        8
    );
    assert_eq!(
        upstream
            .place(&super_pods(&[60]), &block_job(60, 1))
            .unwrap()
            .pods()
            .len(),
        60
    );
}

#[test]
fn a_block_never_straddles_super_pods() {
    assert_eq!(
        no_fit(Scheduler::default().place(&super_pods(&[3, 3, 5]), &block_job(8, 4))).to_string(),
        "the job does not fit: there is room for 4 of its 8 pods (7 nodes: free, but in a super-pod with too few \
         free nodes left for a block of 4; 4 nodes: filled by other pods of this job)"
    );
}

#[test]
fn completing_keeps_held_pods_and_ties_their_block() {
    let (cluster, job) = (super_pods(&[8, 2, 2]), block_job(4, 2));
    let held = Seat::Held(PodPlacement::new(1, "n11", chips(0..16)));
    let mut seats = [Seat::Open, held, Seat::Open, Seat::InSuperPod(1)];
    let complete =
        |seats: &[Seat]| Scheduler::default().complete(&cluster, &job, seats, &Unconstrained);
    assert_eq!(
        spots(&complete(&seats).unwrap()),
        ["n10:0-15", "n11:0-15", "n8:0-15", "n9:0-15"]
    );

    seats[3] = Seat::InSuperPod(2);
    assert!(
        no_fit(complete(&seats))
            .to_string()
            .contains("10 nodes: outside super-pod 2")
    );
    seats[0] = Seat::InSuperPod(0);
    assert!(
        complete(&seats)
            .unwrap_err()
            .to_string()
            .contains("both super-pod 0 and super-pod 2")
    );
    assert_eq!(
        complete(&seats[..3]).unwrap_err().to_string(),
        "seats: there are 3, for 4 pods"
    );
}

#[test]
fn an_invalid_job_is_refused_with_the_field_and_the_valid_values() {
    let builder = |name| Job::builder(&topology(name));
    let cases = [
        (builder("module").pod(8).pod(3), "chips: 3 ", "1, 2, 4, 8"),
        (builder("module").pod(0), "chips: 0 ", "1, 2, 4, 8"),
        (builder("module"), "pods: ", "1-100000"),
        (
            builder("module").pods(usize::MAX, 1).pod(1),
            "pods: ",
            "1-100000",
        ),
        (builder("card-910b-infer").pods(2, 1), "pods: ", "values: 1"),
        (
            builder("module").pod(8).sp_block(8),
            "sp-block: ",
            "superpod",
        ),
        (
            builder("superpod").pods(2, 8).sp_block(16),
            "chips: 8 ",
            "values: 16",
        ),
        (
            builder("superpod").pods(2, 16).sp_block(8),
            "sp-block: ",
            "16, 32",
        ),
        (
            builder("superpod").pods(2, 16).sp_block(0),
            "sp-block: ",
            "16, 32",
        ),
        (
            builder("superpod").pods(3, 16).sp_block(32),
            "sp-block: ",
            "16, 48",
        ),
        (
            builder("superpod").pod(4).sp_block(16),
            "sp-block: ",
            "values: 4",
        ),
    ];
    for (builder, field, valid) in cases {
        let message = builder.build().unwrap_err().to_string();
        assert!(
            message.starts_with(field) && message.ends_with(valid),
            "{message}"
        );
    }
}

#[test]
fn a_failed_allocation_leaves_the_cluster_as_it_was() {
    let before = cluster("card", [json!({}), json!({"busy": [1]})]);
    let mut cluster = before.clone();
    for (last, message) in [
        ("n1", "node \"n1\": chips 1 are not free"),
        ("n9", "the cluster has no node \"n9\""),
    ] {
        let pods = [
            PodPlacement::new(0, "n0", chips(0..2)),
            PodPlacement::new(1, last, chips(0..2)),
        ];
        assert_eq!(
            cluster
                .allocate(&Placement::from_pods(pods).unwrap())
                .unwrap_err()
                .to_string(),
            message
        );
        assert_eq!(cluster, before);
    }
}

#[test]
fn a_stored_placement_with_a_gap_or_a_shared_chip_is_refused() {
    let read = |rank: u32, chip: u32| {
        let pods = json!([{"rank": rank, "node": "a", "chips": [chip]}, {"rank": 0, "node": "a", "chips": [0]}]);
        serde_json::from_value::<Placement>(json!({"pods": pods}))
            .map_err(|error| error.to_string())
    };
    assert_eq!(spots(&read(1, 1).unwrap()), ["a:0", "a:1"]);
    assert_eq!(read(2, 1).unwrap_err(), "placement: rank 1 is missing");
    assert_eq!(
        read(1, 0).unwrap_err(),
        "placement: chips 0 of node \"a\" are given twice"
    );
}
