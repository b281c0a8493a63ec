//! Prometheus metrics.

use std::time::Duration;

use prometheus_client::encoding::text::{encode, encode_registry};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::state::Counts;

pub(super) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const PREFIX: &str = "ascend_sched";
const BUCKETS: [f64; 5] = [0.001, 0.005, 0.025, 0.1, 1.0];

/// A metric label's name and value. Both are our own constants, so neither needs escaping.
type Label = [(&'static str, &'static str); 1];
/// The label that gives a reply's HTTP status.
type Code = [(&'static str, u16); 1];

#[derive(Debug)]
pub(super) struct Metrics {
    registry: Registry,
    requests: Family<(Label, Code), Counter>,
    durations: Family<Label, Histogram>,
    actions: Family<Label, Counter>,
    events: Family<Label, Counter>,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut this = Self {
            registry: Registry::with_prefix(PREFIX),
            requests: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
            actions: Family::default(),
            events: Family::default(),
        };
        let registry = &mut this.registry;
        registry.register(
            "requests",
            "Requests from kube-scheduler",
            this.requests.clone(),
        );
        registry.register(
            "request_seconds",
            "Time taken to answer",
            this.durations.clone(),
        );
        registry.register(
            "actions",
            "What was done in the cluster",
            this.actions.clone(),
        );
        registry.register("events", "Kubernetes events recorded", this.events.clone());
        this
    }
}

impl Metrics {
    pub(super) fn count_request(&self, verb: &'static str, code: u16, took: Duration) {
        let verb = [("verb", verb)];
        self.requests.get_or_create(&(verb, [("code", code)])).inc();
        self.durations
            .get_or_create(&verb)
            .observe(took.as_secs_f64());
    }

    pub(super) fn count_action(&self, action: &'static str) {
        self.actions.get_or_create(&[("action", action)]).inc();
    }

    pub(super) fn count_event(&self, reason: &'static str) {
        self.events.get_or_create(&[("reason", reason)]).inc();
    }

    /// Renders the `/metrics` page. `counts` is `None` on a replica that is not ready, such as a
    /// standby.
    pub(super) fn render(&self, counts: Option<Counts>) -> String {
        let mut gauges = Registry::with_prefix(PREFIX);
        let ready = ConstGauge::new(i64::from(counts.is_some()));
        gauges.register("ready", "Whether this replica answers requests", ready);
        if let Some(counts) = counts {
            for (name, help, states) in [
                ("nodes", "Managed nodes", counts.nodes),
                ("chips", "Chips of the nodes in service", counts.chips),
                ("pods", "Pods that ask for chips", counts.pods),
                ("gangs", "Gangs that ask for chips", counts.gangs),
            ] {
                let family = Family::<Label, Gauge>::default();
                for (state, count) in states {
                    family.get_or_create(&[("state", state)]).set(count as i64);
                }
                gauges.register(name, help, family);
            }
        }
        let mut page = String::new();
        let written =
            encode_registry(&mut page, &gauges).and_then(|()| encode(&mut page, &self.registry));
        written.expect("a string takes any text");
        // Prometheus 2 compares bucket bounds as text, so writing `1.0` instead of `1` would start a
        // new series.
        page.replace(r#"le="1.0""#, r#"le="1""#)
    }
}
