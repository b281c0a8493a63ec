//! Huawei's labels that say what to do when a chip or node fails under a pod.
//!
//! They are those of `rescheduling/type.go` and `common/util/type.go` in ascend-for-volcano.

use crate::kube::selector::Labels;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Eviction {
    Never,
    Graceful,
    AtOnce,
}

/// A pod's or PodGroup's recovery labels. A field is `None` if its label is absent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recovery {
    eviction: Option<Eviction>,
    alone: Option<bool>,
}

impl Recovery {
    pub(super) fn new(labels: &Labels) -> Self {
        let eviction = labels.get("fault-scheduling").map(|value| match value {
            "grace" => Eviction::Graceful,
            "force" => Eviction::AtOnce,
            _ => Eviction::Never,
        });
        let alone = labels.get("pod-rescheduling").map(|value| value == "on");
        Self { eviction, alone }
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self {
            eviction: self.eviction.or(other.eviction),
            alone: self.alone.or(other.alone),
        }
    }

    pub(crate) fn eviction(self) -> Eviction {
        self.eviction.unwrap_or(Eviction::Never)
    }

    /// Whether the rest of the gang runs on while the pod is replaced.
    pub(crate) fn spares_gang(self) -> bool {
        self.alone == Some(true)
    }
}
