//! Pods that other projects make, and what Huawei's operator expects of us.

use super::objects::*;
use super::workloads::*;
use super::*;

/// The table that would be written now.
fn table(world: &mut World) -> Result<Value, String> {
    let mut last = None;
    for _ in 0..2 {
        world.pass(1);
        if let Some(table) = world.tables.pop() {
            world.state.end_table(&table, Ok(true));
            last = Some(table.json);
        }
    }
    last.unwrap()
        .map(|json| serde_json::from_str(&json).unwrap())
}

#[test]
fn a_chip_needs_no_address_and_only_one_block_may_have_an_unreadable_one() {
    for (ip, block, accepted) in [("", 16, true), ("-1", 32, true), ("-1", 16, false)] {
        let nodes = super_pods(&[2]).into_iter().map(|node| Node {
            chip_ip: Some(ip),
            ..node
        });
        let pods = gang("g", 2, 16)
            .into_iter()
            .map(|pod| pod.annotated("sp-block", block));
        let mut world = World::new(&Vec::from_iter(nodes), pods);
        world.schedule(["g-0", "g-1"]);
        match table(&mut world) {
            Ok(table) if accepted => {
                let server = &table["server_list"][1];
                assert_eq!(
                    [&server["host_ip"], &server["device"][0]["device_ip"]],
                    ["192.0.2.1", ""]
                );
            }
            Err(cause) if !accepted => assert!(cause.contains("chip 0 has no ip"), "{cause}"),
            other => panic!("{ip:?}, {block}: {other:?}"),
        }
    }
}

#[test]
fn an_init_container_gets_npus_only_on_a_node_that_the_pod_fills() {
    let with_init = |name, init, chips| {
        pod(name, chips).spec("initContainers", json!([container("check", init)]))
    };
    let nodes = [node("large", "module-910b-16"), node("small", "module")];
    let mut world = World::new(&nodes, [with_init("whole", 8, 8), with_init("part", 1, 8)]);
    world.assert_refused("part", "containers check, main each ask for NPUs");
    let reason = world.offer("whole", &["large"]).unwrap_err();
    assert!(
        reason.contains("only if the pod takes the whole node"),
        "{reason}"
    );
    assert_eq!(world.schedule(["whole"]), ["small"]);
}

/// Creates and binds the pods, last first, and gives their ranks. None is let through early.
fn ranks(world: &mut World, pods: &[Pod]) -> Vec<usize> {
    for pod in pods[1..].iter().rev() {
        world.add([pod.clone()]);
        world.filter(pod.name()).unwrap_err();
        world.pass(1);
    }
    world.add([pods[0].clone()]);
    let rank = |pod: &Pod| {
        world.schedule([pod.name()]);
        world
            .annotation(pod.name(), "hccl/rankIndex")
            .parse()
            .unwrap()
    };
    pods.iter().map(rank).collect()
}

#[test]
fn other_projects_pods_are_gangs_with_their_own_order_of_ranks() {
    let (jobs, job_set) = job_set("set", &[("z", 1, 1), ("a", 11, 1)]);
    let named = |i| pod(format!("worker-{i}"), 1).labelled("scheduling.x-k8s.io/pod-group", "g");
    for pods in [
        pytorch_job("torch", 12, 1),
        leader_worker_set("llm", 3, 12, 1),
        job_set,
        (0..12).map(named).collect(),
    ] {
        let mut world = World::new(&modules(2), []);
        jobs.iter()
            .for_each(|job| world.state.learn(Object::Job(parse(job))));
        world
            .state
            .learn(Object::Group(GroupApi::Plugins, parse(&pod_group("g", 12))));
        assert_eq!(ranks(&mut world, &pods), Vec::from_iter(0..12));
    }
}

#[test]
fn a_job_set_in_stages_does_not_wait_for_jobs_that_depend_on_it() {
    let (jobs, pods) = job_set("set", &[("fetch", 1, 0), ("first", 1, 8), ("then", 2, 8)]);
    let mut world = World::new(&modules(3), [pods[1].clone()]);
    jobs[..2]
        .iter()
        .for_each(|job| world.state.learn(Object::Job(parse(job))));
    world.assert_refused("set-first-0", "still making its Jobs");
    world.pass(5);
    world.schedule(["set-first-0"]);
    world.state.learn(Object::Job(parse(&jobs[2])));
    assert_eq!(ranks(&mut world, &pods[2..]), [1, 2]);
}

#[test]
fn a_leader_whose_workers_wait_for_it_goes_first_and_they_still_come_together() {
    let pods = leader_worker_set("llm", 0, 3, 8);
    let exclusive = pods[0]
        .clone()
        .annotated("leaderworkerset.sigs.k8s.io/exclusive-topology", "rack");
    for (leader, seconds) in [(exclusive, 0), (pods[0].clone(), TIMEOUT)] {
        let mut world = World::new(&modules(3), [leader]);
        world.pass(seconds);
        world.schedule(["llm-0"]);
        world.pass(2 * TIMEOUT);
        assert_eq!(ranks(&mut world, &pods[1..]), [1, 2]);
        assert_eq!(world.evicted, NOBODY);
    }
}

#[test]
fn a_rolling_update_ends_with_the_same_ranks_whichever_old_pod_goes_first() {
    for old in [["web-old-a", "web-old-b"], ["web-old-b", "web-old-a"]] {
        let mut world = World::new(&modules(3), ["a", "b"].map(|name| replica("old", name)));
        world.schedule(old);
        for (name, old) in ["x", "y"].into_iter().zip(old) {
            world.add([replica("new", name)]);
            world.restart();
            world.schedule([&format!("web-new-{name}")]);
            assert_eq!(table(&mut world).unwrap()["server_count"], "2");
            world.delete(old);
        }
        let ranks = ["web-new-x", "web-new-y"].map(|pod| world.annotation(pod, "hccl/rankIndex"));
        assert_eq!(ranks, ["0", "1"]);
    }
}

#[test]
fn world_size_counts_pods_only_in_a_pytorch_job() {
    for (kind, waits) in [("PyTorchJob", true), ("AscendJob", false)] {
        let mut master = pytorch_job("job", 1, 8).remove(0).owned_by(kind, "job");
        master.0["spec"]["containers"][0]["env"] = json!([{"name": "WORLD_SIZE", "value": "8"}]);
        let mut world = World::new(&modules(1), [master]);
        assert_eq!(world.filter("job-master-0").is_err(), waits);
    }
}
