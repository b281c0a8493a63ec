//! Prometheus metrics. Every label value is a constant of ours, so none needs escaping.

use std::collections::BTreeMap;
use std::fmt::{Display, Write as _};
use std::time::Duration;

use parking_lot::Mutex;

use super::state::Census;

const BUCKETS: [f64; 6] = [0.001, 0.005, 0.025, 0.1, 1.0, f64::INFINITY];

#[derive(Debug, Default)]
pub(super) struct Metrics(Mutex<Counters>);

#[derive(Debug, Default)]
struct Counters {
    requests: BTreeMap<(&'static str, u16), u64>,
    /// By verb: the requests within each bucket, and their seconds in all.
    durations: BTreeMap<&'static str, ([u64; BUCKETS.len()], f64)>,
    actions: BTreeMap<&'static str, u64>,
    events: BTreeMap<&'static str, u64>,
}

impl Metrics {
    pub(super) fn count_request(&self, verb: &'static str, code: u16, took: Duration) {
        let mut counters = self.0.lock();
        *counters.requests.entry((verb, code)).or_default() += 1;
        let (buckets, sum) = counters.durations.entry(verb).or_default();
        *sum += took.as_secs_f64();
        for (count, limit) in buckets.iter_mut().zip(BUCKETS) {
            *count += u64::from(took.as_secs_f64() <= limit);
        }
    }

    pub(super) fn count_action(&self, action: &'static str) {
        *self.0.lock().actions.entry(action).or_default() += 1;
    }

    pub(super) fn count_event(&self, reason: &'static str) {
        *self.0.lock().events.entry(reason).or_default() += 1;
    }

    /// A standby has no census.
    pub(super) fn render(&self, census: Option<Census>) -> String {
        let counters = self.0.lock();
        let mut page = Page::default();
        page.family("ready", "gauge", "Whether this replica answers requests.");
        page.sample("", u8::from(census.is_some()));

        page.family("requests_total", "counter", "Requests from kube-scheduler.");
        for ((verb, code), count) in &counters.requests {
            page.sample(&format!("{{verb=\"{verb}\",code=\"{code}\"}}"), count);
        }
        page.family("request_seconds", "histogram", "Time taken to answer.");
        for (verb, (buckets, sum)) in &counters.durations {
            for (count, limit) in buckets.iter().zip(BUCKETS) {
                let limit = limit.to_string().replace("inf", "+Inf");
                page.sample(&format!("_bucket{{verb=\"{verb}\",le=\"{limit}\"}}"), count);
            }
            page.sample(&format!("_sum{{verb=\"{verb}\"}}"), sum);
            page.sample(
                &format!("_count{{verb=\"{verb}\"}}"),
                buckets[BUCKETS.len() - 1],
            );
        }
        page.family("actions_total", "counter", "What was done in the cluster.");
        page.labelled("action", counters.actions.iter().map(|(k, v)| (*k, *v)));
        page.family("events_total", "counter", "Kubernetes events recorded.");
        page.labelled("reason", counters.events.iter().map(|(k, v)| (*k, *v)));

        if let Some(census) = census {
            for (name, help, states) in [
                ("nodes", "Managed nodes.", census.nodes),
                ("chips", "Chips of the nodes in service.", census.chips),
                ("pods", "Pods that ask for chips.", census.pods),
                ("gangs", "Gangs that ask for chips.", census.gangs),
            ] {
                page.family(name, "gauge", help);
                page.labelled("state", states.into_iter().map(|(k, v)| (k, v as u64)));
            }
        }
        page.text
    }
}

#[derive(Default)]
struct Page {
    text: String,
    family: String,
}

impl Page {
    fn family(&mut self, name: &str, kind: &str, help: &str) {
        self.family = format!("ascend_sched_{name}");
        let name = &self.family;
        let _ = writeln!(self.text, "# HELP {name} {help}\n# TYPE {name} {kind}");
    }

    fn sample(&mut self, suffix: &str, value: impl Display) {
        let _ = writeln!(self.text, "{}{suffix} {value}", self.family);
    }

    fn labelled(&mut self, label: &str, samples: impl IntoIterator<Item = (&'static str, u64)>) {
        for (name, value) in samples {
            self.sample(&format!("{{{label}=\"{name}\"}}"), value);
        }
    }
}
