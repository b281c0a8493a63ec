//! `packing` against `upstream` on real job traces.

use ascend_sched::Strategy;

use crate::waits::{TRACES, model_wait, ratio, ratios_with_ideals, read, wait};

#[test]
#[ignore = "needs ASCEND_REFERENCE_DATA"]
fn packing_cuts_waits_on_degraded_clusters_and_costs_nothing_on_healthy_ones() {
    let (degraded, healthy) = (
        ratio("module910x8", 100, true),
        ratio("module910x8", 100, false),
    );
    assert!(degraded <= 0.91 && healthy <= 1.01, "{degraded} {healthy}");
}

#[test]
#[ignore = "needs ASCEND_REFERENCE_DATA"]
fn at_other_sizes_too_packing_waits_little_longer_than_free_migration_would() {
    for percent in [80, 90, 110, 125] {
        let [packing, migration, _] = ratios_with_ideals(percent);
        let healthy = ratio("module910x8", percent, false);
        assert!(
            packing <= 0.95 && packing <= 1.025 * migration,
            "{percent}%: {packing} {migration}"
        );
        assert!(healthy <= 1.01, "{percent}%: {healthy}");
    }
}

#[test]
#[ignore = "needs ASCEND_REFERENCE_DATA"]
fn packing_cuts_waits_on_other_topologies_too() {
    for (topology, percent) in [("module910bx8", 100), ("module910bx16", 50)] {
        let (degraded, healthy) = (
            ratio(topology, percent, true),
            ratio(topology, percent, false),
        );
        assert!(
            degraded < 1.0 && healthy <= 1.01,
            "{topology}: {degraded} {healthy}"
        );
    }
}

#[test]
#[ignore = "needs ASCEND_REFERENCE_DATA"]
fn replay_agrees_with_the_plain_model_where_placement_cannot_matter() {
    for (name, nodes) in TRACES {
        let mut trace = read(name);
        trace.retain(|job| job.2 >= 8);
        let expected = model_wait(&trace, |held| held[3] <= 8 * (nodes as u32 / 4));
        assert!(expected > 0.0);
        assert_eq!(
            wait(&trace, Strategy::Packing, "module910x8", nodes / 4, false),
            expected,
            "{name}"
        );
    }
}
