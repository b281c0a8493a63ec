//! CPU, memory, pod slots and other countable resources, added up as kube-scheduler does it.

use std::borrow::Cow;

use super::naming::{ASCEND_310P, ASCEND_910, ASCEND_950, CORES, is_npu};
use super::objects::{PodSpec, Strings};

/// The resources that most pods ask for.
const USUAL: [&str; 7] = [
    "cpu",
    "memory",
    "pods",
    ASCEND_910,
    ASCEND_310P,
    ASCEND_950,
    CORES,
];
/// Once a sum has this many kinds of resource, only those in `USUAL` are added. kube-scheduler still
/// checks the rest, pod by pod.
const MAX_KINDS: usize = 64;

/// Amounts by resource name, in thousandths of the unit. A name that is absent counts as zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Resources(Vec<(Cow<'static, str>, i128)>);

impl Resources {
    pub(super) fn parse(quantities: &Strings) -> Self {
        let amounts = quantities.iter().filter_map(|(name, quantity)| {
            let known = USUAL.into_iter().find(|k| k == name);
            let name = known.map_or_else(|| name.clone().into(), Cow::Borrowed);
            Some((name, thousandths(quantity).filter(|&amount| amount > 0)?))
        });
        Self(amounts.collect())
    }

    /// The resources that a pod takes from its node, including one pod slot.
    pub(super) fn of_pod(spec: &PodSpec) -> Self {
        let (mut running, mut peak) = (Self::default(), Self::default());
        for container in &spec.init_containers {
            let mut step = running.clone();
            step.add(&Self::parse(&container.resources.requests));
            peak.merge(&step, i128::max);
            if container.restart_policy == "Always" {
                running = step;
            }
        }
        for container in &spec.containers {
            running.add(&Self::parse(&container.resources.requests));
        }
        running.merge(&peak, i128::max);
        running.merge(&Self::parse(&spec.resources.requests), |_, whole| whole);
        running.add(&Self::parse(&spec.overhead));
        running.add(&Self(vec![("pods".into(), 1000)]));
        running.0.shrink_to_fit();
        running
    }

    /// Whether a pod made from this template will ask for NPUs. Reads the limits, because Kubernetes
    /// copies limits to requests only in the pod itself.
    pub(super) fn asks_for_chips(template: &PodSpec, renamed: &[String]) -> bool {
        let mut containers = template.containers.iter().chain(&template.init_containers);
        containers.any(|c| {
            Self::parse(&c.resources.limits)
                .npus(renamed)
                .next()
                .is_some()
        })
    }

    fn get(&self, name: &str) -> i128 {
        let found = self.0.iter().find(|(own, _)| own == name);
        found.map_or(0, |&(_, amount)| amount)
    }

    /// The amount of one resource, in whole units.
    pub(super) fn count(&self, name: &str) -> u32 {
        u32::try_from(self.get(name) / 1000).unwrap_or(u32::MAX)
    }

    /// The name and count of each resource that [`is_npu`].
    pub(super) fn npus(
        &self,
        renamed: &[String],
    ) -> impl Iterator<Item = (Cow<'static, str>, u32)> {
        let names = self.0.iter().filter(|(name, _)| is_npu(name, renamed));
        let counts = names.map(|(name, _)| (name.clone(), self.count(name)));
        counts.filter(|&(_, count)| count > 0)
    }

    fn merge(&mut self, other: &Self, combine: impl Fn(i128, i128) -> i128) {
        for (name, amount) in &other.0 {
            let full = self.0.len() >= MAX_KINDS && !USUAL.contains(&name.as_ref());
            match self.0.iter_mut().find(|(own, _)| own == name) {
                Some((_, own)) => *own = combine(*own, *amount),
                None if full => {}
                None => self.0.push((name.clone(), combine(0, *amount))),
            }
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.merge(other, |own, other| own + other);
    }

    pub(super) fn subtract(&mut self, other: &Self) {
        self.merge(other, |own, other| own - other);
    }

    /// The name of the first resource of which `request` needs more than `self` has.
    pub(super) fn lacks<'a>(&self, request: &'a Self) -> Option<&'a str> {
        let mut wanted = request.0.iter();
        let short = wanted.find(|(name, amount)| *amount > self.get(name));
        short.map(|(name, _)| name.as_ref())
    }
}

/// Reads a Kubernetes quantity such as `250m`, `1.5Gi` or `12e6`, rounding up.
fn thousandths(quantity: &str) -> Option<i128> {
    let digits = quantity.find(char::is_alphabetic).unwrap_or(quantity.len());
    let (number, suffix) = quantity.split_at(digits);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let mantissa: i128 = format!("{whole}{fraction}").parse().ok()?;
    let position = |suffixes: &[&str]| suffixes.iter().position(|s| *s == suffix);
    let (tens, twos) = if let Some(i) = position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        (0, 10 * (i + 1))
    } else if let Some(i) = position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        (3 * i as i64 - 9, 0)
    } else {
        let exponent: i16 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
        (exponent.into(), 0)
    };
    let tens = tens + 3 - fraction.len() as i64;
    let scale = 10_i128.saturating_pow(u32::try_from(tens.unsigned_abs()).ok()?);
    let scaled = mantissa.saturating_mul(1 << twos);
    let amount = if tens < 0 {
        scaled / scale + i128::from(scaled % scale > 0)
    } else {
        scaled.saturating_mul(scale)
    };
    // Kubernetes caps quantities here, which also keeps our sums from overflowing.
    Some(amount.min(i128::from(i64::MAX) * 1000))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn quantities_are_read_in_every_notation() {
        for (text, expected) in [
            ("250m", Some(250)),
            ("0.1", Some(100)),
            ("100u", Some(1)),
            ("2k", Some(2_000_000)),
            ("1.5Gi", Some(1_610_612_736_000)),
            ("12e6", Some(12_000_000_000)),
            ("1E", Some(10_i128.pow(21))),
            ("1e999", Some(i128::from(i64::MAX) * 1000)),
            ("", None),
            ("1x", None),
        ] {
            assert_eq!(thousandths(text), expected, "{text}");
        }
    }

    #[test]
    fn a_pod_takes_the_larger_of_its_start_and_its_run_plus_overhead() {
        let asks = |cpu, memory| json!({"requests": {"cpu": cpu, "memory": memory}});
        let spec = json!({
            "initContainers": [
                {"resources": asks("1", "1"), "restartPolicy": "Always"},
                {"resources": asks("8", "1")},
            ],
            "containers": [{"resources": asks("2", "10")}, {"resources": asks("2", "10")}],
            "overhead": {"cpu": "100m"},
        });
        let total = Resources::of_pod(&serde_json::from_value(spec).unwrap());
        let amounts = ["cpu", "memory", "pods"].map(|name| total.get(name));
        assert_eq!(amounts, [9100, 21_000, 1000]);
    }
}
