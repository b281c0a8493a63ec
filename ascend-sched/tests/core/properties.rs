//! Random small clusters and jobs, against the model. `PROPTEST_CASES` sets how many.

use std::cell::Cell;
use std::collections::BTreeMap;

use ascend_sched::job::Level;
use ascend_sched::topology::{Pods, Shape, TopologySpec};
use ascend_sched::{ChipSet, Cluster, Job, Node, Scheduler, Strategy, Topology};
use fastrand::Rng;
use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::model::{self, Case, Limits};
use crate::no_fit;

fn topologies() -> Vec<Topology> {
    let woven = TopologySpec::new("woven", 6)
        .group([0, 2, 4])
        .group([1, 3, 5])
        .rule([1, 5], Shape::Any, Pods::All)
        .rule([2], Shape::Mirrored, Pods::All)
        .rule([3], Shape::WholeGroups, Pods::All)
        .rule([4], Shape::Balanced, Pods::All);
    [Topology::builtins(), &[Topology::new(woven).unwrap()]].concat()
}

/// Runs `test` on seeded input for each topology, and demands that it says `true` now and then.
fn for_each(topologies: &[Topology], test: impl Fn(&Topology, &mut Rng) -> bool) {
    let config = Config {
        rng_seed: RngSeed::Fixed(910),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    for topology in topologies {
        let hits = Cell::new(0);
        let result = TestRunner::new(config.clone()).run(&any::<u64>(), |seed| {
            hits.set(hits.get() + u32::from(test(topology, &mut Rng::with_seed(seed))));
            Ok(())
        });
        result.unwrap_or_else(|error| panic!("{topology}: {error}"));
        assert!(
            hits.get() >= config.cases / 20,
            "{topology}: only {} cases were of interest",
            hits.get()
        );
    }
}

fn some_of(chips: ChipSet, rng: &mut Rng, one_in: u32) -> ChipSet {
    crate::chips(chips.iter().filter(|_| rng.u32(..one_in) == 0))
}

/// How many chips a test's node has. Brute force cannot try every set of many loose cards.
fn chips_in_use(topology: &Topology) -> u32 {
    match topology.name() {
        "card310p" | "atlas350x16" => 7,
        name if name.starts_with("duo") => 6,
        _ => topology.chips(),
    }
}

fn random_node(name: String, topology: &Topology, rng: &mut Rng, calm: u32) -> Node {
    let count = chips_in_use(topology);
    let moved = rng.u8(..4) == 0 && (count == topology.chips() || topology.groups().len() == 1);
    let base = if moved { rng.u32(1..=64 - count) } else { 0 };
    let mut node = Node::with_chips(name, topology, crate::chips(base..base + count)).unwrap();
    let busy = rng.u32(1..4) * calm;
    node.set_busy(some_of(node.chips(), rng, busy)).unwrap();
    node.set_unhealthy(some_of(node.chips(), rng, 12 * calm))
        .unwrap();
    node.set_network_unhealthy(some_of(node.chips(), rng, 12 * calm))
        .unwrap();
    node.set_offline(rng.u8(..16) == 0);
    node.set_super_pod((rng.u8(..12) > 0).then(|| rng.u32(..3)));
    node.set_rack((rng.u8(..12) > 0).then(|| rng.u32(..2)));
    let switch = (rng.u8(..12) > 0).then(|| ("switch".to_owned(), rng.u8(..2).to_string()));
    node.set_labels(BTreeMap::from_iter(switch));
    node
}

fn random_case(topology: &Topology, rng: &mut Rng) -> Case {
    // Brute force must stay quick, and has the most to try on large, idle nodes.
    let has_blocks = topology.has_super_pods() && rng.u8(..3) > 0;
    let (nodes, pods, calm) = match topology.name() {
        _ if has_blocks => (rng.usize(3..9), rng.usize(1..7), 100),
        "module910bx16" | "superpod" | "atlas350x16mesh" => (rng.usize(1..4), rng.usize(1..3), 2),
        "card910bx2infer" | "duo310p-distributed" => (rng.usize(1..4), 1, 2),
        _ => (
            rng.usize(1..5),
            rng.usize(1..=if topology.chips() < 8 { 5 } else { 3 }),
            2,
        ),
    };
    let stranger = crate::topology("half910x4");
    let cluster = (0..nodes).map(|index| {
        let topology = if rng.u8(..12) == 0 {
            &stranger
        } else {
            topology
        };
        let calm = if pods == 1 { 2 } else { calm };
        random_node(format!("n{index}"), topology, rng, calm)
    });
    let cluster = Cluster::from_nodes(cluster).unwrap();

    let mut valid: Vec<_> = topology.sizes(pods).collect();
    valid.retain(|&size| size <= chips_in_use(topology));
    if has_blocks && pods > 1 {
        valid = vec![topology.chips()];
    }
    let sizes: Vec<_> = (0..pods).map(|_| valid[rng.usize(..valid.len())]).collect();
    let mut job = sizes
        .iter()
        .fold(Job::builder(topology), |job, &size| job.pod(size));
    let divisor = |rng: &mut Rng, of: usize| {
        let divisors: Vec<_> = (1..=of).filter(|&part| of.is_multiple_of(part)).collect();
        divisors[rng.usize(..divisors.len())]
    };
    let mut group = pods;
    if has_blocks {
        group = divisor(rng, group);
        job = job.sp_block(sizes[0] * group as u32);
    }
    for label in ["switch", Level::RACK] {
        if rng.u8(..4) == 0 {
            group = divisor(rng, group);
            let level = if rng.u8(..4) == 0 {
                Level::preferred
            } else {
                Level::required
            };
            job = job.level(level(label).pods(group));
        }
    }
    let (picky, hungry) = (rng.bool(), rng.u8(..3) == 0);
    let limits = Limits {
        allowed: (0..pods)
            .map(|_| {
                if picky {
                    rng.u32(..) | rng.u32(..)
                } else {
                    u32::MAX
                }
            })
            .collect(),
        cpu_asked: (0..pods)
            .map(|_| if hungry { rng.u32(1..4) } else { 0 })
            .collect(),
        cpu_free: (0..nodes).map(|_| rng.u32(1..7)).collect(),
    };
    Case {
        cluster,
        job: job.build().unwrap(),
        limits,
    }
}

fn random_scheduler(rng: &mut Rng) -> Scheduler {
    Scheduler::new(Strategy::ALL[rng.usize(..Strategy::ALL.len())]).reserve_nodes(rng.usize(..4))
}

#[test]
fn every_pod_gets_a_valid_set_of_free_chips_and_no_chip_is_given_twice() {
    for_each(&topologies(), |topology, rng| {
        let case = random_case(topology, rng);
        let placement = random_scheduler(rng).place_with(&case.cluster, &case.job, &case.limits);
        placement.inspect(|placement| case.check(placement)).is_ok()
    });
}

#[test]
fn a_job_is_refused_only_if_brute_force_finds_no_placement() {
    for_each(&topologies(), |topology, rng| {
        let case = random_case(topology, rng);
        let result = random_scheduler(rng).place_with(&case.cluster, &case.job, &case.limits);
        if result.is_ok() {
            return false;
        }
        assert!(!case.exists(&mut Vec::new(), &[], 0), "{case:#?}");
        let no_fit = no_fit(result);
        assert!(!no_fit.gave_up() && no_fit.placed() < case.job.pods().len());
        assert_eq!(
            no_fit
                .reasons()
                .iter()
                .map(|(_, nodes)| nodes)
                .sum::<usize>(),
            case.cluster.nodes().len()
        );
        true
    });
}

#[test]
fn equal_input_gives_equal_output_even_through_a_cluster_file() {
    for_each(&topologies(), |topology, rng| {
        let (case, scheduler) = (random_case(topology, rng), random_scheduler(rng));
        let copy: Cluster =
            serde_json::from_str(&serde_json::to_string(&case.cluster).unwrap()).unwrap();
        assert_eq!(copy, case.cluster);
        let [first, second] = [&case.cluster, &copy]
            .map(|cluster| scheduler.place_with(cluster, &case.job, &case.limits));
        assert_eq!(first, second);
        first.is_ok()
    });
}

#[test]
fn releasing_undoes_allocating_and_neither_works_twice() {
    for_each(&topologies(), |topology, rng| {
        let case = random_case(topology, rng);
        let Ok(placement) = random_scheduler(rng).place(&case.cluster, &case.job) else {
            return false;
        };
        let mut cluster = case.cluster.clone();
        cluster.allocate(&placement).unwrap();
        cluster.allocate(&placement).unwrap_err();
        cluster.release(&placement).unwrap();
        cluster.release(&placement).unwrap_err();
        assert_eq!(cluster, case.cluster);
        true
    });
}

#[test]
fn a_set_is_valid_exactly_where_the_model_says_so() {
    for topology in topologies()
        .into_iter()
        .filter(|topology| topology.of_nodes() == topology)
    {
        let node = Node::new("n", &topology);
        for (mask, pods) in
            (0..1 << topology.chips().min(16)).flat_map(|mask| [(mask, 1), (mask, 2)])
        {
            let expected = model::is_valid(topology.name(), mask, pods > 1);
            assert_eq!(
                node.is_valid_set(ChipSet::from_bits(mask), pods),
                expected,
                "{topology} {mask:b} {pods}"
            );
        }
    }
}

#[test]
fn packing_leaves_room_for_as_large_a_pod_as_any_choice_would() {
    for_each(Topology::builtins(), |topology, rng| {
        let count = chips_in_use(topology);
        let mut node = Node::with_chips("n", topology, crate::chips(0..count)).unwrap();
        node.set_busy(some_of(node.chips(), rng, 4)).unwrap();
        let sizes: Vec<_> = topology.sizes(1).filter(|&size| size <= count).collect();
        let size = sizes[rng.usize(..sizes.len())];
        let job = Job::builder(topology).pod(size).build().unwrap();
        let Ok(picked) = Scheduler::default().fit(&job, 0).unwrap().pick(&node) else {
            return false;
        };

        let free = node.free().bits();
        let mut all: Vec<_> = sizes
            .iter()
            .flat_map(|&size| model::sets(topology, &node, free, size, false))
            .collect();
        all.reverse();
        let is_spread = |size| {
            matches!(
                topology.shape(size, 1),
                Some(Shape::Balanced | Shape::Mirrored)
            )
        };
        let largest_left = |taken: u64| {
            all.iter()
                .find(|&set| set & taken == 0 && !is_spread(set.count_ones()))
                .map(|set| set.count_ones())
        };
        let others = all.iter().filter(|set| set.count_ones() == size).take(40);
        assert!(
            others.map(|&set| largest_left(set)).max() <= Some(largest_left(picked.bits())),
            "{size} on {node:?}"
        );
        true
    });
}

#[test]
fn a_repair_is_valid_and_moves_no_more_pods_than_brute_force_needs() {
    for_each(&topologies(), |topology, rng| {
        let (mut case, scheduler) = (random_case(topology, rng), random_scheduler(rng));
        // The model would count the CPU of pods that stay, which a repair leaves to its caller.
        case.limits.cpu_asked.fill(0);
        let Ok(old) = scheduler.place_with(&case.cluster, &case.job, &case.limits) else {
            return false;
        };
        let victim = &old.pods()[rng.usize(..old.pods().len())];
        let node = case.cluster.node_mut(victim.node()).unwrap();
        let chip = crate::chips(victim.chips().iter().take(1));
        match rng.u8(..3) {
            0 => node.set_offline(true),
            1 => node.set_unhealthy(node.unhealthy() | chip).unwrap(),
            _ => node
                .set_network_unhealthy(node.network_unhealthy() | chip)
                .unwrap(),
        }
        let mut running = case.cluster.clone();
        for pod in old.pods() {
            let node = running.node_mut(pod.node()).unwrap();
            node.set_busy(node.busy() | pod.chips()).unwrap();
        }

        let Ok(new) = scheduler.repair(&running, &case.job, &old, &case.limits) else {
            assert!(!case.exists(&mut Vec::new(), &[], 0), "{case:#?}");
            return false;
        };
        case.check(&new);
        running.reallocate(&old, &new).unwrap();
        if let Some(fewer) = new.moved_from(&old).count().checked_sub(1) {
            assert!(
                !case.exists(&mut Vec::new(), &case.spots(&old), fewer),
                "{old:?} became {new:?} in {case:#?}"
            );
        }
        true
    });
}
