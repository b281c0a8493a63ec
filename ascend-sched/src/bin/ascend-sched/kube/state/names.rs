//! The names and units that all parts of the state share.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::kube::objects::Meta;
use crate::kube::plugin::quote;

/// The time since 1970.
pub(crate) type Time = Duration;

pub(crate) type Uid = Arc<str>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PodName {
    pub(crate) namespace: Arc<str>,
    pub(crate) name: Arc<str>,
    pub(crate) uid: Uid,
}

impl PodName {
    pub(crate) fn of(meta: &Meta) -> Self {
        Self {
            namespace: meta.namespace.as_str().into(),
            name: meta.name.as_str().into(),
            uid: meta.uid.as_str().into(),
        }
    }
}

impl fmt::Display for PodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GangKey {
    pub(crate) namespace: Arc<str>,
    pub(crate) name: Arc<str>,
}

impl GangKey {
    pub(crate) fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
        }
    }
}

impl fmt::Display for GangKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("{}/{}", self.namespace, self.name);
        write!(f, "gang {}", quote(&name))
    }
}

/// Who goes first: the greater, which has the higher priority or else is older.
pub(crate) type Seniority = (i32, Reverse<Time>);

/// "a, b, c and 7 more".
pub(crate) fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(5).map(|i| i.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
