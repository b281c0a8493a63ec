//! The topologies that came after mind-cluster 6.0.0, against the expected values of Huawei's own
//! unit tests. Paths are under its `ascend-for-volcano/internal/npu/`.

use ascend_sched::{Job, Node, Scheduler, Strategy};

use crate::{chips, job, topology};

/// The score and chips that `upstream` gives a pod where only these chips are free.
fn judge(name: &str, size: u32, free: &[u32]) -> Option<(i64, String)> {
    let mut node = Node::new("n", &topology(name));
    node.set_busy(node.chips() - chips(free.iter().copied()))
        .unwrap();
    let job = job(name, &[size]);
    let fit = Scheduler::new(Strategy::Upstream).fit(&job, 0).unwrap();
    Some((
        fit.score(&node)?.value(),
        fit.pick(&node).unwrap().to_string(),
    ))
}

fn first(count: u32) -> Vec<u32> {
    (0..count).collect()
}

/// `policy/chip4nodex/job_test.go` and `frame_test.go`
#[test]
fn meshes_fit_score_and_pick_as_huawei_expects() {
    let (eight, sixteen) = ("350-Atlas-4p-8", "350-Atlas-4p-16");
    for (size, free, fits) in [
        (2, first(3), true),
        (3, vec![0, 4, 8], false),
        (3, vec![0, 1, 2, 5, 6, 7, 9, 10, 11], true),
        (4, first(4), true),
        (4, first(3), false),
        (8, first(8), true),
        (8, vec![0, 1, 2, 3, 8, 9, 13, 15], false),
        (16, first(16), true),
        (16, first(8), false),
    ] {
        assert_eq!(
            judge(sixteen, size, &free).is_some(),
            fits,
            "{size} of {free:?}"
        );
    }
    for (name, size, free, score) in [
        (eight, 2, first(4), 16 * 14),
        (eight, 2, vec![0, 1, 4, 5], 16 * 6),
        (eight, 2, first(3), 16 * 15),
        (eight, 5, first(5), 64),
        (eight, 5, first(6), 56),
        (sixteen, 8, first(16), 64 * 24),
        (sixteen, 8, first(14), 64 * 42),
        (sixteen, 8, first(12), 64 * 44),
        (sixteen, 8, vec![0, 1, 2, 3, 8, 9, 10, 11], 64 * 64),
    ] {
        assert_eq!(
            judge(name, size, &free).unwrap().0,
            score,
            "{size} of {free:?}"
        );
    }
    for (size, free, picked) in [
        (2, vec![0, 1, 2, 5, 6, 8, 9, 10, 12, 13, 14], "5-6"),
        (2, vec![0, 1, 2, 3, 5, 8, 9, 10, 12, 13, 14, 15], "8-9"),
        (3, vec![0, 1, 2, 3, 4, 5, 8, 9, 10, 12, 13, 14, 15], "8-10"),
        (4, vec![0, 1, 2, 5, 6, 8, 9, 10, 12, 13, 14, 15], "12-15"),
        (4, vec![0, 1, 2, 5, 6, 8, 9, 10, 11, 12, 13, 14, 15], "8-11"),
        (
            8,
            vec![0, 1, 2, 3, 5, 8, 9, 10, 12, 13, 14, 15],
            "0-3,12-15",
        ),
        (
            12,
            vec![0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15],
            "0-3,8-15",
        ),
    ] {
        assert_eq!(judge(sixteen, size, &free).unwrap().1, picked);
    }
}

/// `ascend910/ascend910a3/module910a3x16/frame_test.go`
#[test]
fn die_pairs_score_as_huawei_expects() {
    for (size, free, score) in [
        (1, first(1), 512),
        (1, first(2), 240),
        (1, first(3), 480),
        (1, vec![0, 1, 4, 5], 208),
        (1, vec![0, 1, 2, 3, 6, 7], 176),
        (1, vec![0, 1, 2, 3, 5, 6, 7], 416),
        (1, vec![0, 1, 2, 4, 5], 448),
        (2, vec![0, 1, 2, 4, 5], 464),
        (2, vec![0, 1, 3], 496),
        (2, vec![0, 1, 2, 3, 5, 6, 7], 432),
        (2, vec![0, 1, 2, 4], 480),
        (2, first(2), 512),
    ] {
        assert_eq!(
            judge("chip2-node8", size, &free).unwrap().0,
            score,
            "{size} of {free:?}"
        );
    }
}

#[test]
fn an_a3_gang_has_any_even_size_unless_it_has_blocks() {
    for (name, node) in [("module-a3-16", 16), ("module-a3-8-super-pod", 8)] {
        for size in 1..=node + 2 {
            let gang = Job::builder(&topology(name)).pods(2, size);
            assert_eq!(gang.clone().build().is_ok(), size % 2 == 0 && size <= node);
            assert_eq!(gang.sp_block(size).build().is_ok(), size == node);
        }
    }
}

/// `policy/chip8node8ra64sp/job_test.go`
#[test]
fn blocks_of_a_950_are_refused_where_huawei_refuses_them() {
    let build = |pods, sp_block, ra_block| {
        let job = Job::builder(&topology("950-SuperPod-Atlas-8")).pods(pods, 8);
        job.sp_block(sp_block).ra_block(ra_block).build()
    };
    for (pods, sp_block, ra_block, field) in [
        (1, 10, 1, "sp-block"),
        (5, 32, 1, "sp-block"),
        (4, 32, 128, "ra-block"),
        (8, 64, 48, "ra-block"),
        (2, 16, 32, "ra-block"),
        (3, 24, 16, "ra-block"),
        (12, 24, 16, "ra-block"),
    ] {
        let message = build(pods, sp_block, ra_block).unwrap_err().to_string();
        assert!(message.starts_with(field), "{message}");
    }
    build(16, 128, 64).unwrap();
    let message = build(6, 48, 0).unwrap_err().to_string();
    assert!(
        message.ends_with("valid values: 1, 2, 4, 8, 16"),
        "{message}"
    );
}

/// Huawei has no unit tests of these. The values are from the tables in `ascend310p/*/frame.go`.
#[test]
fn duo_cards_follow_the_rule_of_the_job() {
    let some = |score, chips: &str| Some((score, chips.to_owned()));
    let free = [0, 1, 3, 4, 5, 7];
    assert_eq!(judge("duo310p", 3, &free), some(0, "0,3,7"));
    assert_eq!(
        judge("duo310p-distributed", 3, &free),
        some(8 * (16 - 4), "0-1,3")
    );
    assert_eq!(
        judge("duo310p-distributed", 4, &free),
        some(8 * (16 - 3), "0-1,4-5")
    );
    assert_eq!(judge("duo310p-distributed", 6, &free), None);
    assert_eq!(
        judge("duo310p-distributed", 3, &first(8)).unwrap().0,
        8 * (16 - 11)
    );
    assert_eq!(judge("duo310p-card", 1, &free), some(16, "3"));
    assert_eq!(judge("duo310p-card", 1, &first(2)), some(8, "0"));
    assert_eq!(judge("duo310p-card", 2, &[1, 2]), None);
}

/// The formula in `base/frame.go`: 100 for each chip that has not failed, less the free ones.
#[test]
fn loose_cards_score_by_health_and_then_by_fullness() {
    assert_eq!(
        judge("350-Atlas-16", 2, &[3, 9, 11]),
        Some((1597, "3,9".into()))
    );
    let mut node = Node::with_chips("n", &topology("card310p"), chips(0..4)).unwrap();
    node.set_unhealthy(chips([1])).unwrap();
    let job = job("card310p", &[1]);
    let fit = Scheduler::new(Strategy::Upstream).fit(&job, 0).unwrap();
    assert_eq!(fit.score(&node).unwrap().value(), 6297);
}
