//! Preemption, which must never evict for nothing.

use crate::node_of;
use crate::rig::api::url;
use crate::rig::objects::*;
use crate::with_plane;

/// kube-scheduler proposes the two pods of lowest priority, which would free no ring.
#[test]
#[ignore = "needs a control plane on PATH"]
fn the_victims_free_a_ring_and_its_chips_are_held_for_the_preemptor() {
    with_plane(|plane| {
        let slow = |pod: Pod| pod.spec("terminationGracePeriodSeconds", 600);
        let tenants = [
            slow(running("a", "n0", 0..2)),
            slow(running("b", "n0", 2..4)),
            running("c", "n0", 4..6),
            running("peer", "n0", 6..8).urgent(),
        ];
        plane.begin(&modules(1), tenants, &[]);
        plane.api.create([pod("ring", 4).urgent()]);
        plane.wait("the victims are leaving", |plane| {
            plane.running() == ["c", "peer"]
        });
        plane.api.delete_pods(["a"]);
        // Chips 0 and 1 are now free, but held. So this one must make room of its own.
        plane.api.create([pod("thief", 1).urgent()]);
        plane.wait("c is evicted", |plane| plane.running() == ["peer"]);
        // Until b is gone, kube-scheduler counts its chips twice: for b, and for the nominee.
        plane.api.delete_pods(["b"]);
        assert_eq!(chips_of(&plane.bound("ring")), [0, 1, 2, 3]);
        assert!(matches!(chips_of(&plane.bound("thief"))[..], [4 | 5]));
        assert_eq!(plane.running(), ["peer", "ring", "thief"]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn nobody_is_evicted_if_a_ring_would_take_a_peer_or_break_a_budget() {
    with_plane(|plane| {
        let guarded = |pod: Pod| pod.labelled("guarded", "yes");
        plane.api.create([budget(1)]);
        plane
            .api
            .patch(&format!("{}/status", url(&budget(1))), budget(1));
        let tenants = [
            running("a", "n0", 0..2),
            running("peer", "n0", 2..4).urgent(),
            guarded(running("x", "n0", 4..6)),
            guarded(running("y", "n0", 6..8)),
        ];
        plane.begin(&modules(1), tenants, &[]);
        plane.api.create([pod("ring", 4).urgent()]);
        plane.refused("ring", "preemption: no candidate node");
        assert!(
            plane
                .extender()
                .metric(r#"requests_total{verb="preempt",code="200"}"#)
                >= 1.0
        );
        assert_eq!(plane.running(), ["a", "peer", "x", "y"]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_gang_evicts_only_once_it_is_complete_and_all_of_it_would_fit() {
    with_plane(|plane| {
        let tenants = [
            running("v0", "n0", 0..8),
            running("v1", "n1", 0..8),
            running("peer", "n2", 0..8).urgent(),
        ];
        plane.begin(&modules(3), tenants, &[]);
        plane
            .api
            .create(gang("huge", 3, 8).into_iter().map(Pod::urgent));
        let pods: Vec<_> = gang("g", 2, 8).into_iter().map(Pod::urgent).collect();
        plane.api.create([pods[0].clone()]);
        for name in ["huge-0", "huge-1", "huge-2", "g-0"] {
            plane.refused(name, "preemption: no candidate node");
        }
        plane.told("huge-0", "there is room for 0 of the 3");
        assert_eq!(plane.running(), ["peer", "v0", "v1"]);

        plane.api.create([pods[1].clone()]);
        assert!(
            plane
                .all_bound(&pods)
                .iter()
                .all(|pod| node_of(pod) != "n2")
        );
        assert_eq!(plane.running(), ["g-0", "g-1", "peer"]);
        plane.told("v0", r#"evicted to make room for gang "default/g""#);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn fragmentation_alone_evicts_nobody_and_the_reason_says_so() {
    with_plane(|plane| {
        plane.begin(
            &modules(1),
            [running("a", "n0", 0..2), running("b", "n0", 4..6)],
            &[],
        );
        plane.api.create([pod("ring", 4).urgent()]);
        plane.refused("ring", "kube-scheduler cannot preempt for this");
        assert_eq!(
            plane
                .extender()
                .metric(r#"requests_total{verb="preempt",code="200"}"#),
            0.0
        );
        assert_eq!(plane.running(), ["a", "b"]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn preempting_one_member_frees_its_whole_gang_and_the_smaller_gang_is_chosen() {
    with_plane(|plane| {
        let member = |gang, size, i| {
            running(&format!("{gang}-{i}"), &format!("n{i}"), 0..8).in_gang(gang, size)
        };
        let large = (0..3).map(|i| member("large", 3, i));
        plane.begin(
            &modules(5),
            large.chain((3..5).map(|i| member("small", 2, i))),
            &[],
        );
        plane.schedule([pod("p", 8).urgent()]);
        plane.gone(&["small-3", "small-4"]);
        assert_eq!(plane.running(), ["large-0", "large-1", "large-2", "p"]);
    });
}
