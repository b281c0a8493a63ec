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

/// The scheduling order of pods and gangs. The greater value goes first: higher priority, then older.
pub(crate) type Seniority = (i32, Reverse<Time>);

/// Lists up to five items for a message, such as "a, b, c, d, e and 7 more".
pub(crate) fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    first_of(items.len(), items)
}

/// Like [`some_of`], but takes the number of items as `count`, and so reads only the items that it
/// shows.
pub(crate) fn first_of(count: usize, items: impl IntoIterator<Item = impl ToString>) -> String {
    let shown = items.into_iter().take(count.min(5));
    let shown: Vec<_> = shown.map(|item| item.to_string()).collect();
    match count - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
