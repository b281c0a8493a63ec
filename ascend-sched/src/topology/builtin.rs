//! The topologies of mind-cluster. Paths are under its `ascend-for-volcano/internal/npu/`.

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
    /// The formula of `module910bx16`. Custom topologies use it too.
    Grouped,
    FewestIdle,
    /// `base/frame.go`
    Base,
    /// `ascend910/ascend910a3/module910a3x16/frame.go`
    DiePairs,
    /// `policy/chip4nodex/job.go`
    Meshes,
    /// `ascend310p/chip310px2/frame.go`
    DuoChips,
    /// The same file, for a job with the label `distributed=true`.
    DuoWholeCards,
    /// `ascend310p/card310px2/frame.go`
    DuoOneCard,
}

/// The number of topologies in [`ALL`] that mind-cluster 6.0.0 had. They come first.
pub(super) const ORIGINAL: usize = 8;

/// Newer hardware for which Huawei has reused the name of an older topology.
#[derive(Clone, Copy)]
pub(super) enum Hardware {
    MoreThanTwoChips,
    Ascend950,
}

/// The names that Huawei has reused, each with the newer hardware and the topology that it means there.
pub(super) const REUSED_NAMES: [(&str, Hardware, &str); 6] = [
    ("card", Hardware::MoreThanTwoChips, "card910x8"),
    ("chip1-node2", Hardware::MoreThanTwoChips, "card910x8"),
    ("card-910b-2", Hardware::MoreThanTwoChips, "card910x8"),
    ("card-910b-infer", Hardware::MoreThanTwoChips, "card910x8"),
    ("chip4-node8", Hardware::Ascend950, "atlas350x8mesh"),
    ("chip8-node8", Hardware::Ascend950, "atlas850"),
];

impl Hardware {
    pub(super) fn matches(self, model: Option<&str>, chips: u32) -> bool {
        match self {
            Self::MoreThanTwoChips => chips > 2,
            Self::Ascend950 => {
                model.is_some_and(|model| model.trim_start_matches("Ascend").starts_with("950"))
            }
        }
    }
}

/// Starts a description. `names` is the topology's name and then its aliases, separated by spaces. The
/// chips form groups of `group` consecutive ids.
fn spec(names: &str, chips: u32, group: u32) -> TopologySpec {
    let (name, aliases) = names.split_once(' ').unwrap_or((names, ""));
    let aliases = aliases.split_whitespace();
    let named = aliases.fold(TopologySpec::new(name, chips), TopologySpec::alias);
    (0..chips)
        .step_by(group as usize)
        .fold(named, |spec, start| spec.group(start..start + group))
}

fn table() -> [(TopologySpec, Formula); 21] {
    use {Pods::*, Shape::*};
    let any = |names, chips| spec(names, chips, chips).rule(1..=chips, Any, All);
    let a3 = |names, chips| {
        spec(names, chips, 2)
            .rule([1], OneGroup, Single)
            .rule((2..chips).step_by(2), WholeGroups, All)
            .rule([chips], Any, All)
            .super_pods()
    };
    let meshes = |names, chips| {
        spec(names, chips, 4)
            .rule(1..=3, OneGroup, All)
            .rule((4..=chips).step_by(4), WholeGroups, All)
            .rule((5..chips).filter(|size| size % 4 != 0), Any, All)
            .rank_list()
    };
    [
        (any("card910x2 card chip1-node2", 2), Formula::Card910),
        (
            spec("half910x4 half chip4-node4", 4, 4).rule([1, 2, 4], Any, All),
            Formula::Ring,
        ),
        (
            spec("module910x8 module chip4-node8", 8, 4)
                .rule([1, 2, 4], OneGroup, All)
                .rule([8], Any, All),
            Formula::TwoRings,
        ),
        (any("card910bx2 card-910b-2", 2), Formula::Card910B),
        (
            spec("card910bx2infer card-910b-infer", 2, 2).rule([1, 2], Any, Single),
            Formula::Constant,
        ),
        (
            any("module910bx8 module-910b-8 chip8-node8", 8),
            Formula::Flat,
        ),
        (
            spec("module910bx16 module-910b-16 chip8-node16", 16, 8)
                .rule(1..=8, OneGroup, All)
                .rule([10, 12, 14], Mirrored, Single)
                .rule([10, 12, 14], Balanced, Multi)
                .rule([16], Any, All),
            Formula::Grouped,
        ),
        (
            a3(
                "superpod module-a3-16-super-pod module-a3-16 chip2-node16-sp chip2-node16",
                16,
            ),
            Formula::FewestIdle,
        ),
        (
            a3(
                "superpodx8 module-a3-8-super-pod chip2-node8-sp chip2-node8",
                8,
            ),
            Formula::DiePairs,
        ),
        (any("card910x8", 8), Formula::Base),
        (
            any("atlas350x8 350-Atlas-8 chip1-node8", 8).rank_list(),
            Formula::Base,
        ),
        (
            any("atlas350x16 350-Atlas-16 chip1-node16", 16).rank_list(),
            Formula::Base,
        ),
        (meshes("atlas350x8mesh 350-Atlas-4p-8", 8), Formula::Meshes),
        (
            meshes("atlas350x16mesh 350-Atlas-4p-16 chip4-node16", 16),
            Formula::Meshes,
        ),
        (any("atlas850 850-Atlas-8p-8", 8).rank_list(), Formula::Base),
        (
            any("atlas850superpod 850-SuperPod-Atlas-8 chip8-node8-sp", 8)
                .super_pods()
                .rank_list(),
            Formula::FewestIdle,
        ),
        (
            any("atlas950 950-SuperPod-Atlas-8 chip8-node8-ra64-sp", 8)
                .super_pods()
                .racks()
                .rank_list(),
            Formula::FewestIdle,
        ),
        (any("card310p Ascend310P", 64), Formula::Base),
        (
            spec("duo310p card-300i-duo", 16, 2).rule(1..=16, Any, All),
            Formula::DuoChips,
        ),
        (
            spec("duo310p-distributed", 16, 2)
                .rule(1..=16, Compact, Single)
                .runs_on("duo310p"),
            Formula::DuoWholeCards,
        ),
        (
            spec("duo310p-card", 16, 2)
                .rule([1, 2], OneGroup, All)
                .runs_on("duo310p"),
            Formula::DuoOneCard,
        ),
    ]
}

pub(super) static ALL: LazyLock<Vec<Topology>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (spec, formula) in table() {
        let topology = Topology::with_formula(spec, formula, &all);
        all.push(topology.expect("the built-in topologies are valid"));
    }
    all
});
