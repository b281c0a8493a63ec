//! Labels, selectors, taints and tolerations.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

/// The most selector rules that we evaluate for one pod or budget. Each may be checked against every
/// node.
pub(super) const MAX_RULES: usize = 256;

/// An object's labels as lines of `key=value`, in one allocation because every pod's are kept.
/// Kubernetes allows neither separator in a key or a value.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(from = "BTreeMap<String, String>")]
pub(super) struct Labels(Box<str>);

impl From<BTreeMap<String, String>> for Labels {
    fn from(map: BTreeMap<String, String>) -> Self {
        let parts = map.iter().flat_map(|(key, value)| [key, "=", value, "\n"]);
        Self(parts.collect::<String>().into())
    }
}

impl Labels {
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        let mut lines = self.0.lines();
        lines.find_map(|line| line.strip_prefix(key)?.strip_prefix('='))
    }

    pub(super) fn to_map(&self) -> BTreeMap<String, String> {
        let pairs = self.0.lines().filter_map(|line| line.split_once('='));
        pairs
            .map(|(key, value)| (key.into(), value.into()))
            .collect()
    }

    /// Keeps only the first `count` labels in order of key, so that a lookup takes bounded time.
    pub(super) fn truncate(self, count: usize) -> Self {
        match self.0.match_indices('\n').nth(count - 1) {
            Some((end, _)) => Self(self.0[..=end].into()),
            None => self,
        }
    }

    pub(super) fn include(&self, wanted: &BTreeMap<String, String>) -> bool {
        let mut wanted = wanted.iter();
        wanted.all(|(key, value)| self.get(key) == Some(value))
    }
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
struct Requirement {
    key: String,
    operator: String,
    values: BTreeSet<String>,
}

impl Requirement {
    fn accepts(&self, value: Option<&str>) -> bool {
        let listed = value.is_some_and(|value| self.values.contains(value));
        let numbers = || {
            let bound: i64 = self.values.first()?.parse().ok()?;
            Some((value?.parse::<i64>().ok()?, bound))
        };
        match self.operator.as_str() {
            "In" => listed,
            "NotIn" => !listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => numbers().is_some_and(|(value, bound)| value > bound),
            "Lt" => numbers().is_some_and(|(value, bound)| value < bound),
            _ => false,
        }
    }
}

fn all_hold(requirements: &[Requirement], labels: &Labels) -> bool {
    requirements.iter().all(|r| r.accepts(labels.get(&r.key)))
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Selector {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Requirement>,
}

impl Selector {
    /// How many labels a match may look up.
    pub(super) fn rules(&self) -> usize {
        self.match_labels.len() + self.match_expressions.len()
    }

    pub(super) fn matches(&self, labels: &Labels) -> bool {
        labels.include(&self.match_labels) && all_hold(&self.match_expressions, labels)
    }
}

/// One alternative of a required node affinity.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct NodeTerm {
    match_expressions: Vec<Requirement>,
    /// The only field that Kubernetes allows here is the node's name.
    match_fields: Vec<Requirement>,
}

impl NodeTerm {
    /// How many labels and fields a match may look up.
    pub(super) fn rules(&self) -> usize {
        self.match_expressions.len() + self.match_fields.len()
    }

    pub(super) fn matches(&self, name: &str, labels: &Labels) -> bool {
        *self != Self::default()
            && all_hold(&self.match_expressions, labels)
            && self.match_fields.iter().all(|r| r.accepts(Some(name)))
    }
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub(super) struct Taint {
    key: String,
    value: String,
    effect: String,
}

impl Taint {
    /// The taint that is equivalent to `spec.unschedulable`.
    pub(super) fn cordon() -> Self {
        Self {
            key: "node.kubernetes.io/unschedulable".into(),
            value: String::new(),
            effect: "NoSchedule".into(),
        }
    }

    pub(super) fn is_soft(&self) -> bool {
        self.effect == "PreferNoSchedule"
    }
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub(super) struct Toleration {
    key: String,
    operator: String,
    value: String,
    effect: String,
}

impl Toleration {
    pub(super) fn covers(&self, taint: &Taint) -> bool {
        // Operators that compare numbers always match here. kube-scheduler checks them, and must also
        // accept the node.
        let exact = matches!(self.operator.as_str(), "" | "Equal");
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (!exact || self.value == taint.value)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn every_operator_follows_kubernetes() {
        let labels: Labels = from_value(json!({"zone": "a", "zone2": "b", "rack": "7"})).unwrap();
        for (key, operator, values, expected) in [
            ("zone", "In", vec!["b", "a"], true),
            ("zone", "In", vec!["b"], false),
            ("zon", "Exists", vec![], false),
            ("absent", "NotIn", vec!["a"], true),
            ("zone", "DoesNotExist", vec![], false),
            ("rack", "Gt", vec!["6"], true),
            ("rack", "Lt", vec!["7"], false),
            ("zone", "Gt", vec!["0"], false),
        ] {
            let rule = json!({"key": key, "operator": operator, "values": values});
            let term: NodeTerm = from_value(json!({"matchExpressions": [rule]})).unwrap();
            assert_eq!(term.matches("n", &labels), expected, "{rule}");
        }
        assert!(!NodeTerm::default().matches("n", &labels));
        assert!(Selector::default().matches(&labels));
    }

    #[test]
    fn a_toleration_covers_only_the_taints_that_it_names() {
        let taint = json!({"key": "k", "value": "v", "effect": "NoSchedule"});
        let taint: Taint = from_value(taint).unwrap();
        for (toleration, expected) in [
            (json!({"operator": "Exists"}), true),
            (json!({"key": "k", "value": "v"}), true),
            (json!({"key": "k", "value": "w"}), false),
            (json!({"key": "j", "operator": "Exists"}), false),
            (json!({"operator": "Exists", "effect": "NoExecute"}), false),
        ] {
            let parsed: Toleration = from_value(toleration.clone()).unwrap();
            assert_eq!(parsed.covers(&taint), expected, "{toleration}");
        }
    }
}
