//! PodDisruptionBudgets, and how much of each our own evictions have used.

use std::collections::BTreeMap;

use super::pod::Pod;
use crate::kube::objects;
use crate::kube::selector::{MAX_RULES, Selector};
use crate::kube::state::names::Uid;

struct Budget {
    selector: Selector,
    allowed: usize,
    /// Our victims that `allowed` does not reflect yet.
    spent: Vec<Uid>,
}

/// The disruption budgets, by namespace and then by name.
#[derive(Default)]
pub(crate) struct Budgets(BTreeMap<String, BTreeMap<String, Budget>>);

impl Budgets {
    /// Adds or updates a budget. `running` says whether the new status still counts one of our victims
    /// as healthy.
    pub(super) fn learn(&mut self, object: objects::Budget, running: impl Fn(&Uid) -> bool) {
        let (meta, allowed) = (object.metadata, object.status.disruptions_allowed);
        let budgets = self.0.entry(meta.namespace).or_default();
        let old = budgets.remove(&meta.name);
        let mut spent = old.map(|old| old.spent).unwrap_or_default();
        spent.retain(running);
        // A budget with no selector covers no pods. A budget with too many rules is left to the
        // Eviction API.
        if let Some(selector) = object.spec.selector.filter(|s| s.rules() <= MAX_RULES) {
            budgets.insert(
                meta.name,
                Budget {
                    selector,
                    allowed,
                    spent,
                },
            );
        }
    }

    pub(super) fn forget(&mut self, namespace: &str, name: &str) {
        if let Some(budgets) = self.0.get_mut(namespace) {
            budgets.remove(name);
        }
        self.0.retain(|_, budgets| !budgets.is_empty());
    }

    /// Each budget as `namespace/name`.
    pub(crate) fn keys(&self) -> impl Iterator<Item = String> {
        let spaces = self.0.iter();
        spaces.flat_map(|(space, all)| all.keys().map(move |name| format!("{space}/{name}")))
    }

    fn covering<'a>(&'a self, pod: &'a Pod) -> impl Iterator<Item = (&'a str, &'a Budget)> {
        let budgets = self.0.get(&*pod.name.namespace).into_iter().flatten();
        let budgets = budgets.filter(|(_, budget)| budget.selector.matches(&pod.labels));
        budgets.map(|(name, budget)| (name.as_str(), budget))
    }

    pub(crate) fn guard(&self, pod: &Pod) -> bool {
        self.covering(pod).next().is_some()
    }

    /// Whether the budgets allow evicting all of `pods`. `gone` says whether an earlier victim is
    /// leaving or gone, and so counts against its budget.
    pub(super) fn allow<'a>(
        &'a self,
        pods: impl IntoIterator<Item = &'a Pod>,
        gone: impl Fn(&Uid) -> bool,
    ) -> bool {
        let mut drawn = BTreeMap::new();
        pods.into_iter().all(|pod| {
            self.covering(pod).all(|(name, budget)| {
                let spent = || budget.spent.iter().filter(|uid| gone(uid)).count();
                let count = drawn
                    .entry((&pod.name.namespace, name))
                    .or_insert_with(spent);
                *count += 1;
                *count <= budget.allowed
            })
        })
    }

    pub(super) fn spend(&mut self, pod: &Pod) {
        for (_, budget) in self.0.get_mut(&*pod.name.namespace).into_iter().flatten() {
            if budget.selector.matches(&pod.labels) && !budget.spent.contains(&pod.name.uid) {
                budget.spent.push(pod.name.uid.clone());
            }
        }
    }
}
