//! From the last release's binary to this one.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::rig::extender::BINARY;
use crate::rig::objects::*;
use crate::rig::plane::{Plane, stdout};
use crate::{annotation, rank_of, super_pod, with_plane};

const ROLE: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles/ascend-sched";

fn flags(binary: &str) -> BTreeSet<String> {
    let help = stdout(
        Command::new(binary)
            .args(["serve", "--help"])
            .output()
            .unwrap(),
    );
    let words = help
        .split_whitespace()
        .filter(|word| word.starts_with("--"));
    words.map(String::from).collect()
}

/// Each series of the metrics, as the set of its name and labels. Those that count failures or
/// events are left out, since they appear only after one.
fn series(plane: &Plane) -> BTreeSet<BTreeSet<String>> {
    let page = plane.extender().get("/metrics").1;
    let chancy = ["#", "events_total", "failed_bind", "503", "preempt", "wake"];
    let lines = page.lines().filter(|line| {
        let name = line.rsplit_once(' ').unwrap().0;
        !chancy.iter().any(|word| name.contains(word))
    });
    let parts = |line: &str| {
        line.rsplit_once(' ')
            .unwrap()
            .0
            .split(['{', ',', '}'])
            .map(String::from)
            .collect()
    };
    lines.map(parts).collect()
}

fn run_of(pod: &Value) -> Value {
    serde_json::from_str::<Value>(annotation(pod, "ascend-sched/plan")).unwrap()["run"].take()
}

#[test]
#[ignore = "needs a control plane on PATH, and the binary that `cargo xtask e2e` builds"]
fn a_gang_that_the_last_release_left_half_bound_is_completed() {
    let released = std::env::var("ASCEND_SCHED_RELEASED").expect("`cargo xtask e2e` sets this");
    let (old_flags, new_flags) = (flags(&released), flags(BINARY));
    assert!(old_flags.is_subset(&new_flags) && !old_flags.contains("--caller-uid"));
    with_plane(|plane| {
        // Only the image changes, so the account keeps the rights of the released manifest.
        let rules = plane.api.get(ROLE)["rules"].take();
        let mut fewer = rules.as_array().unwrap().clone();
        fewer.retain(|rule| rule["verbs"][0] != "list" || rule["resources"][0] == "podgroups");
        plane.api.patch(ROLE, json!({"rules": fewer}));

        let args = &["--gang-timeout=10m"];
        plane.released = Some(released);
        plane.api.create([rings_config("g")]);
        plane.begin(&super_pods(&[2, 2, 1]), [], args);
        let stall = plane.stall("g-3");
        let dress = |pod: Pod| pod.annotated("sp-block", 32).owned_by("StatefulSet", "g");
        let pods: Vec<_> = gang("g", 4, 16).into_iter().map(dress).collect();
        plane.api.create(pods.clone());
        let before = plane.all_bound(&pods[..3]);
        let old_series = series(plane);

        let mut old = plane.extender.take().unwrap();
        old.process.signal("TERM");
        plane.wait("the old extender has ended", |_| old.process.has_exited());
        // This one would take the chips that the last member needs.
        plane.api.create([pod("rival", 16)]);
        plane.api.delete(stall);
        plane.released = None;
        plane.serve(args);

        let after = plane.all_bound(&pods);
        for (old, new) in before.iter().zip(&after) {
            assert_eq!(old["metadata"]["uid"], new["metadata"]["uid"]);
            for key in [NPU, "hccl/rankIndex", "ascend-sched/plan"] {
                assert_eq!(annotation(old, key), annotation(new, key));
            }
        }
        assert_eq!(
            (rank_of(&after[3]), super_pod(&after[3]), run_of(&after[3])),
            (3, super_pod(&before[2]), run_of(&before[2]))
        );
        assert_eq!(super_pod(&plane.bound("rival")), "s2");
        assert_eq!(plane.table("g", |_| true)["server_count"], "4");
        plane.wait("every old series is there", |plane| {
            old_series.is_subset(&series(plane))
        });

        plane.stop_extender();
        plane.api.patch(ROLE, json!({"rules": rules}));
        std::fs::write(plane.path("extender.log"), "").unwrap();
    });
}
