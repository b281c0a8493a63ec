//! Requests that no well-behaved kube-scheduler sends.

use serde_json::{Value, json};

use crate::rig::api::text;
use crate::rig::extender::http;
use crate::rig::objects::*;
use crate::with_plane;

#[test]
#[ignore = "needs a control plane on PATH"]
fn malformed_and_oversized_requests_get_a_4xx() {
    with_plane(|plane| {
        plane.begin(&modules(1), [], &[]);
        let extender = plane.extender();
        let nested = format!(r#"{{"Pod":{}"#, "[".repeat(100_000));
        let anonymous = json!({"Pod": {}, "NodeNames": []}).to_string();
        for verb in ["/filter", "/prioritize", "/bind", "/preempt"] {
            for body in ["", "{", "[]", "{}", "null", &nested, &anonymous] {
                assert_eq!(extender.post(verb, body).0, 400, "{verb} {body:.20}");
            }
            // The body never comes, so this must be decided by the header.
            assert_eq!(
                http(
                    extender.port,
                    "POST",
                    verb,
                    "Content-Length: 17000000\r\n\r\n"
                )
                .0,
                413
            );
            assert_eq!(extender.get(verb).0, 405);
            assert_eq!(
                http(
                    extender.metrics_port,
                    "POST",
                    verb,
                    "Content-Length: 0\r\n\r\n"
                )
                .0,
                404
            );
        }
        let metadata = json!({"namespace": "default", "name": "p", "uid": "1"});
        let whole_nodes =
            json!({"Pod": {"metadata": metadata}, "Nodes": {"items": []}, "NodeNames": null});
        assert!(
            extender
                .post("/filter", whole_nodes)
                .1
                .contains("nodeCacheCapable")
        );
        assert_eq!(
            extender.metric(r#"requests_total{verb="bind",code="400"}"#),
            7.0
        );
        plane.schedule([pod("after", 1)]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn bind_refuses_a_pod_or_node_that_was_not_cleared() {
    with_plane(|plane| {
        plane.begin(&modules(2), [], &["--scheduler-name=nobody"]);
        plane
            .api
            .create([pod("p", 1).spec("schedulerName", "nobody")]);
        let pod = plane.api.pod("p");
        let bind = |name: &str, node: &str| -> Value {
            let body = json!({"PodName": name, "PodNamespace": "default", "PodUID": pod["metadata"]["uid"], "Node": node});
            plane.extender().ask("/bind", body)["Error"].take()
        };
        assert!(text(&bind("p", "n0")).contains("not cleared"));
        let filtered = plane
            .extender()
            .ask("/filter", json!({"Pod": pod, "NodeNames": ["n0", "n1"]}));
        assert_eq!(filtered["NodeNames"], json!(["n0"]));
        assert!(text(&bind("p", "n1")).contains("not cleared"));
        assert!(text(&bind("other", "n0")).contains("not cleared"));
        assert_eq!(plane.running(), [""; 0]);

        // The version that the filter saw is now out of date, which must not stop the bind.
        plane.api.patch(
            "/api/v1/namespaces/default/pods/p",
            json!({"metadata": {"labels": {"a": "b"}}}),
        );
        assert_eq!(bind("p", "n0"), "");
        assert!(text(&bind("p", "n0")).contains("not cleared"));
        assert_eq!(plane.running(), ["p"]);
    });
}
