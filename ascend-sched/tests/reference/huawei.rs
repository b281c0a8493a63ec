//! The `upstream` strategy against the answers of ascend-for-volcano 6.0.0.

use ascend_sched::{ChipSet, Cluster, Job, Node, Scheduler, Strategy, Topology};

use crate::data::rows;

fn numbers(text: &str) -> Vec<u32> {
    text.split_whitespace()
        .map(|number| number.parse().unwrap())
        .collect()
}

/// A node with these free chips, of whose other chips enough are unhealthy to leave `healthy`.
fn node(topology: &Topology, free: ChipSet, no_network: ChipSet, healthy: u32) -> Node {
    let others = (0..64)
        .filter(|&id| !free.contains(id))
        .take((topology.chips() - free.len()) as usize);
    let taken = ChipSet::from_ids(others).unwrap();
    let unhealthy =
        ChipSet::from_ids(taken.iter().take((topology.chips() - healthy) as usize)).unwrap();
    let mut node = Node::with_chips("n", topology, free | taken).unwrap();
    node.set_busy(taken - unhealthy).unwrap();
    node.set_unhealthy(unhealthy).unwrap();
    node.set_network_unhealthy(no_network).unwrap();
    node.set_super_pod(Some(0));
    node
}

/// Compares every row, and returns in how many Huawei gives out or counts a chip without network.
fn compare(topology: &Topology, file: &str) -> usize {
    let table = rows(file);
    let mut defects = 0;
    for row in &table {
        let [free, no_network, healthy, pods, size] =
            [0, 1, 2, 3, 4].map(|column| row[column].parse::<u32>().unwrap());
        let (free, no_network) = (
            ChipSet::from_bits(free.into()),
            ChipSet::from_bits(no_network.into()),
        );
        let mut job = Job::builder(topology).pods(pods as usize, size);
        if topology.has_super_pods() {
            job = job.sp_block(size);
        }
        let job = job.build();
        assert_eq!(job.is_ok(), row[5] == "1", "validity in {file}: {row:?}");
        let Ok(job) = job else { continue };

        let mut expected = row;
        if topology.name().starts_with("card") && pods > 1 && !(free & no_network).is_empty() {
            // We must answer as Huawei does where those chips are not free at all.
            defects += 1;
            let same = [u64::from(healthy), 2, size.into()].map(|number| number.to_string());
            let is_twin = |other: &&Vec<String>| {
                other[0] == (free - no_network).bits().to_string() && other[2..5] == same && {
                    other[1].parse::<u64>().unwrap() & (free - no_network).bits() == 0
                }
            };
            match table.iter().find(is_twin) {
                Some(twin) => expected = twin,
                None => {
                    let fit = Scheduler::new(Strategy::Upstream).fit(&job, 0).unwrap();
                    let rest = free - no_network;
                    let picked = fit.pick(&node(topology, free, no_network, healthy)).ok();
                    assert_eq!(
                        picked,
                        (rest.len() == size).then_some(rest),
                        "{file}: {row:?}"
                    );
                    continue;
                }
            }
        }

        let node = node(topology, free, no_network, healthy);
        let fit = Scheduler::new(Strategy::Upstream).fit(&job, 0).unwrap();
        let packing = Scheduler::new(Strategy::Packing).fit(&job, 0).unwrap();
        assert_eq!(
            fit.score(&node).is_some(),
            expected[6] == "1",
            "fit in {file}: {row:?}"
        );
        assert_eq!(
            packing.score(&node).is_some(),
            expected[6] == "1",
            "packing's fit in {file}: {row:?}"
        );
        let Ok(ours) = fit.pick(&node) else { continue };
        let theirs = ChipSet::from_ids(numbers(&expected[8])).unwrap();
        assert!(
            packing.accepts(&node, theirs),
            "their chips in {file}: {row:?}"
        );
        if topology.has_super_pods() {
            // Their choice is random, but for taking a lone die first.
            let whole_pairs = |chips: ChipSet| {
                (0..8)
                    .filter(|pair| chips.bits() >> (2 * pair) & 3 == 3)
                    .count()
            };
            assert!(
                ours.is_subset(free) && ours.len() == size,
                "{file}: {row:?}"
            );
            assert_eq!(whole_pairs(ours), whole_pairs(theirs), "{file}: {row:?}");
            assert_eq!(
                whole_pairs(free - ours),
                whole_pairs(free - theirs),
                "{file}: {row:?}"
            );
        } else {
            assert_eq!(ours, theirs, "chips in {file}: {row:?}");
            assert_eq!(
                fit.check(&node).unwrap().value().to_string(),
                expected[7],
                "score in {file}: {row:?}"
            );
        }
    }
    defects
}

#[test]
#[ignore = "needs ASCEND_REFERENCE_DATA"]
fn upstream_gives_huaweis_validity_fit_score_and_chips() {
    for topology in &Topology::builtins()[..8] {
        assert_eq!(compare(topology, &format!("placement/{topology}.csv")), 0);
        if topology.name().starts_with("card") {
            assert_eq!(
                compare(topology, &format!("placement/{topology}_ids0to7.csv")),
                0
            );
        }
    }
}

#[test]
#[ignore = "needs ASCEND_REFERENCE_DATA"]
fn under_faults_upstream_differs_only_in_keeping_chips_without_network_from_gangs() {
    for topology in &Topology::builtins()[..8] {
        let defects = compare(topology, &format!("placement/{topology}_faults.csv"));
        assert_eq!(
            defects > 0,
            matches!(topology.name(), "card910x2" | "card910bx2"),
            "{topology}"
        );
    }
}

#[test]
#[ignore = "needs ASCEND_REFERENCE_DATA"]
fn super_pod_plans_are_huaweis_and_complete_where_theirs_are_not() {
    let topology = Topology::builtin("superpod").unwrap();
    let mut completed = 0;
    for row in rows("placement/superpod_multinode.csv") {
        let (free, theirs) = (numbers(&row[0]), numbers(&row[7]));
        let [reserve, block, blocks, capacity] =
            [1, 2, 3, 4].map(|column| row[column].parse::<u32>().unwrap());
        let nodes = free
            .iter()
            .zip(0..)
            .flat_map(|(&count, id)| (0..count).map(move |index| (id, index)));
        let cluster = Cluster::from_nodes(nodes.map(|(id, index)| {
            let mut node = Node::new(format!("{id}-{index}"), &topology);
            node.set_super_pod(Some(id));
            node
        }));
        let cluster = cluster.unwrap();
        let job = Job::builder(&topology)
            .pods((block * blocks) as usize, 16)
            .sp_block(16 * block)
            .build()
            .unwrap();
        let placement = Scheduler::new(Strategy::Upstream)
            .reserve_nodes(reserve as usize)
            .place(&cluster, &job);
        assert_eq!(placement.is_ok(), blocks <= capacity, "{row:?}");
        let Ok(placement) = placement else { continue };

        let ids: Vec<_> = placement
            .pods()
            .iter()
            .map(|pod| cluster.node(pod.node()).unwrap().super_pod().unwrap())
            .collect();
        assert!(
            ids.chunks(block as usize)
                .all(|ids| ids.iter().all(|&id| id == ids[0])),
            "{row:?}"
        );
        if row[6] == "0" {
            completed += 1;
            continue;
        }
        // Super-pods that tie are chosen at random, and those have equally many free nodes.
        let ours = (0..).map(|id| ids.iter().filter(|&&other| other == id).count() as u32);
        let mut ours: Vec<_> = free.iter().zip(ours).collect();
        let mut theirs: Vec<_> = free.iter().zip(theirs).collect();
        ours.sort_unstable();
        theirs.sort_unstable();
        assert_eq!(ours, theirs, "{row:?}");
    }
    assert!(
        completed > 0,
        "the table has plans that Huawei leaves incomplete"
    );
}
