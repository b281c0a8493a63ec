//! Resources other than `huawei.com/Ascend910`, with the shipped manifest and no option.

use serde_json::json;

use crate::rig::objects::*;
use crate::rig::plane::stdout;
use crate::{annotation, node_of, with_plane};

#[test]
#[ignore = "needs a control plane on PATH"]
fn one_deployment_serves_every_resource_and_binds_no_npu_pod_bare() {
    with_plane(|plane| {
        let renamed = Node {
            naming: ("huawei.com/ascend-1980", "Ascend910-"),
            ..node("renamed", "module")
        };
        let unknown = Node {
            naming: ("example.com/chip", "chip-"),
            ..node("unknown", "module")
        };
        let a3 = Node {
            ids: 0..16,
            model: "Ascend910",
            naming: ("huawei.com/AscendA3", "A3-"),
            ..node("a3", "")
        };
        plane.begin(
            &[
                node_310p("inference", 4),
                node_950("newest", 0, 0),
                renamed,
                unknown,
                a3,
            ],
            [],
            &[],
        );
        for (node, resource, chips) in [
            (
                "inference",
                "huawei.com/Ascend310P",
                "Ascend310P-0,Ascend310P-1",
            ),
            ("newest", "huawei.com/npu", "npu-6,npu-7"),
            (
                "renamed",
                "huawei.com/ascend-1980",
                "Ascend910-0,Ascend910-1",
            ),
            ("a3", "huawei.com/AscendA3", "A3-0,A3-1"),
        ] {
            let pod = &plane.schedule([pod(format!("on-{node}"), 0).asking(resource, 2)])[0];
            assert_eq!((node_of(pod), annotation(pod, resource)), (node, chips));
        }
        plane
            .api
            .create([pod("p", 0).asking("example.com/chip", 1)]);
        plane.refused("p", "only with --resource");
        plane.stop_extender();
        plane.serve(&["--resource=example.com/chip"]);
        assert_eq!(annotation(&plane.bound("p"), "example.com/chip"), "chip-0");
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_950_gang_keeps_each_ra_block_in_a_rack_and_gets_rank_table_2() {
    with_plane(|plane| {
        let nodes = (0..)
            .zip([0, 1, 2, 1, 2])
            .map(|(i, rack)| node_950(&format!("n{i}"), 0, rack));
        plane.begin(&Vec::from_iter(nodes), [], &[]);
        plane.api.create([rings_config("g")]);
        let member = |pod: Pod| {
            pod.asking("huawei.com/npu", 8)
                .annotated("sp-block", 32)
                .annotated("ra-block", 16)
        };
        let pods = plane.schedule(gang("g", 4, 0).into_iter().map(member));
        assert_eq!(
            Vec::from_iter(pods.iter().map(node_of)),
            ["n1", "n3", "n2", "n4"]
        );
        let table = plane.table("g", |_| true);
        let address = &table["rank_list"][9]["level_list"][0]["rank_addr_list"][0]["addr"];
        assert_eq!(
            json!([table["version"], table["rank_count"], address]),
            json!(["2.0", 32, "n3:1"])
        );
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn virtual_npus_are_placed_and_shown() {
    with_plane(|plane| {
        let fixed = Node {
            cut: vec![(0, "5c.1cpu.16g")],
            ..node("fixed", "module-910b-8")
        };
        plane.begin(&[cutting_310p("n", 2), fixed], [], &[]);
        let pods = plane.schedule([
            pod("whole", 7),
            pod("static", 0).asking("huawei.com/Ascend910-5c.1cpu.16g", 1),
        ]);
        assert_eq!(
            (chips_of(&pods[0]), node_of(&pods[1])),
            (Vec::from_iter(1..8), "fixed")
        );

        // A 310P has eight cores, but only seven AI CPUs.
        let single = |i| pod(format!("p{i}"), 0).asking(CORES, 1);
        let pods = plane.schedule((0..14).map(single));
        let on_first = pods
            .iter()
            .filter(|pod| annotation(pod, CORES) == "0-vir01");
        assert_eq!(on_first.count(), 7);
        plane.api.create([single(14)]);
        plane.refused("p14", "lacks the AI CPUs");
        plane.api.delete_pods(["p0"]);
        assert_eq!(
            annotation(&plane.bound("p14"), CORES),
            annotation(&pods[0], CORES)
        );

        let map = stdout(plane.ascend_sched(&["status"]));
        for line in [
            "fixed  chip 0: 5c.1cpu.16g, 5c.1cpu.16g (static)",
            "(7 of 8 AI cores, 7 of 7 AI CPUs)",
        ] {
            assert!(map.contains(line), "{map}");
        }
    });
}
