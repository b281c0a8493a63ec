//! The topologies of mind-cluster's `ascend910` package.

use std::sync::LazyLock;

use super::{Pods, Shape, Topology, TopologySpec};

/// Which of Huawei's score formulas the `upstream` strategy uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Formula {
    Card910,
    Ring,
    TwoRings,
    Card910B,
    Constant,
    Flat,
    /// That of `module910bx16`, which also suits any topology that Huawei does not know.
    Grouped,
    FewestIdle,
}

pub(super) static ALL: LazyLock<[Topology; 8]> = LazyLock::new(|| {
    use {Pods::*, Shape::*};
    let spec = |name, aliases: &[&str], chips, group: u32| {
        let named = aliases
            .iter()
            .fold(TopologySpec::new(name, chips), |spec, alias| {
                spec.alias(*alias)
            });
        (0..chips)
            .step_by(group as usize)
            .fold(named, |spec, start| spec.group(start..start + group))
    };
    let a3 = [
        "module-a3-16-super-pod",
        "module-a3-16",
        "chip2-node16-sp",
        "chip2-node16",
    ];
    [
        (
            spec("card910x2", &["card", "chip1-node2"], 2, 2).rule([1, 2], Any, All),
            Formula::Card910,
        ),
        (
            spec("half910x4", &["half", "chip4-node4"], 4, 4).rule([1, 2, 4], Any, All),
            Formula::Ring,
        ),
        (
            spec("module910x8", &["module", "chip4-node8"], 8, 4)
                .rule([1, 2, 4], OneGroup, All)
                .rule([8], Any, All),
            Formula::TwoRings,
        ),
        (
            spec("card910bx2", &["card-910b-2"], 2, 2).rule([1, 2], Any, All),
            Formula::Card910B,
        ),
        (
            spec("card910bx2infer", &["card-910b-infer"], 2, 2).rule([1, 2], Any, Single),
            Formula::Constant,
        ),
        (
            spec("module910bx8", &["module-910b-8", "chip8-node8"], 8, 8).rule(1..=8, Any, All),
            Formula::Flat,
        ),
        (
            spec("module910bx16", &["module-910b-16", "chip8-node16"], 16, 8)
                .rule(1..=8, OneGroup, All)
                .rule([10, 12, 14], Mirrored, Single)
                .rule([10, 12, 14], Balanced, Multi)
                .rule([16], Any, All),
            Formula::Grouped,
        ),
        (
            spec("superpod", &a3, 16, 2)
                .rule([1], OneGroup, Single)
                .rule((2..=14).step_by(2), WholeGroups, Single)
                .rule([16], Any, All)
                .super_pods(),
            Formula::FewestIdle,
        ),
    ]
    .map(|(spec, formula)| {
        Topology::with_formula(spec, formula).expect("the built-in topologies are valid")
    })
});
