use ascend_sched::schedule::Unconstrained;
use ascend_sched::{Cluster, Job, Placement, Result, Scheduler};
use serde_json::json;

use crate::{block_job, chips, cluster, job, no_fit, spots, super_pod_ids, super_pods};

fn start(cluster: &mut Cluster, job: &Job) -> Placement {
    let placement = Scheduler::default().place(cluster, job).unwrap();
    cluster.allocate(&placement).unwrap();
    placement
}

fn repair(cluster: &Cluster, job: &Job, old: &Placement) -> Result<Placement> {
    Scheduler::default().repair(cluster, job, old, &Unconstrained)
}

fn moved(new: &Placement, old: &Placement) -> Vec<usize> {
    new.moved_from(old).map(|pod| pod.rank()).collect()
}

#[test]
fn only_the_pod_on_a_failed_chip_moves() {
    let (mut cluster, job) = (
        cluster("module", vec![json!({}); 2]),
        job("module", &[4, 4, 4]),
    );
    let old = start(&mut cluster, &job);
    assert_eq!(repair(&cluster, &job, &old).unwrap(), old);

    cluster
        .node_mut("n0")
        .unwrap()
        .set_unhealthy(chips([1]))
        .unwrap();
    let new = repair(&cluster, &job, &old).unwrap();
    assert_eq!(spots(&new), ["n1:4-7", "n0:4-7", "n1:0-3"]);
    cluster.reallocate(&old, &new).unwrap();
    assert_eq!(cluster.nodes()[0].free(), chips([0, 2, 3]));
}

#[test]
fn a_sound_pod_moves_only_to_make_room() {
    let (mut cluster, job) = (
        cluster("module", [json!({}), json!({})]),
        job("module", &[8, 1]),
    );
    let old = start(&mut cluster, &job);
    cluster
        .node_mut("n0")
        .unwrap()
        .set_unhealthy(chips([0]))
        .unwrap();
    assert_eq!(
        spots(&repair(&cluster, &job, &old).unwrap()),
        ["n1:0-7", "n0:1"]
    );
}

#[test]
fn a_lost_node_is_replaced_from_the_reserve_of_its_super_pod() {
    let (mut cluster, job) = (super_pods(&[6, 20]), block_job(4, 4));
    let old = start(&mut cluster, &job);
    cluster.remove("n2").unwrap();
    let new = repair(&cluster, &job, &old).unwrap();
    assert_eq!(
        (moved(&new, &old), super_pod_ids(&cluster, &new)),
        (vec![2], vec![0; 4])
    );
    cluster.reallocate(&old, &new).unwrap();
}

#[test]
fn a_block_moves_whole_if_its_super_pod_is_full_and_the_others_stay() {
    let (mut cluster, job) = (super_pods(&[2; 101]), block_job(200, 2));
    let old = start(&mut cluster, &job);
    cluster
        .node_mut(old.pods()[77].node())
        .unwrap()
        .set_offline(true);
    let new = repair(&cluster, &job, &old).unwrap();
    assert_eq!(moved(&new, &old), [76, 77]);
    assert_eq!(super_pod_ids(&cluster, &new)[76..78], [100, 100]);
}

#[test]
fn one_pod_of_a_block_gives_way_to_a_mate_that_may_not_use_the_spare_node() {
    let (mut cluster, job) = (super_pods(&[9]), block_job(8, 8));
    let old = start(&mut cluster, &job);
    cluster.node_mut("n0").unwrap().set_offline(true);
    let new = Scheduler::default()
        .repair(&cluster, &job, &old, &|rank, node| rank != 0 || node != 8)
        .unwrap();
    assert_eq!(moved(&new, &old).len(), 2);
}

#[test]
fn a_repair_with_no_room_is_refused() {
    let (mut cluster, job) = (
        cluster("module", vec![json!({}); 2]),
        job("module", &[8, 8]),
    );
    let old = start(&mut cluster, &job);
    cluster
        .node_mut("n1")
        .unwrap()
        .set_network_unhealthy(chips([7]))
        .unwrap();
    assert!(
        no_fit(repair(&cluster, &job, &old))
            .to_string()
            .contains("1 node: chips have an unhealthy network")
    );
    let other = crate::job("module", &[8]);
    assert!(
        repair(&cluster, &other, &old)
            .unwrap_err()
            .to_string()
            .starts_with("placement: ")
    );
}
