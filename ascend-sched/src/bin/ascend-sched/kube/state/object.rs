//! The kinds of object that the state learns from.

use super::pods::GroupApi;
use crate::kube::objects::{self, Meta};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Node,
    Pod,
    Report,
    Health,
    Budget,
    Job,
    Group(GroupApi),
}

pub(crate) enum Object {
    Node(Box<objects::Node>),
    Pod(Box<objects::Pod>),
    /// The device plugin's ConfigMap.
    Report(objects::ConfigMap),
    /// NodeD's ConfigMap.
    Health(objects::ConfigMap),
    Budget(objects::Budget),
    /// A Job that belongs to a JobSet.
    Job(Box<objects::Job>),
    Group(GroupApi, objects::PodGroup),
}

impl Object {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Node(_) => Kind::Node,
            Self::Pod(_) => Kind::Pod,
            Self::Report(_) => Kind::Report,
            Self::Health(_) => Kind::Health,
            Self::Job(_) => Kind::Job,
            Self::Budget(_) => Kind::Budget,
            Self::Group(api, _) => Kind::Group(*api),
        }
    }

    pub(crate) fn meta(&self) -> &Meta {
        match self {
            Self::Node(node) => &node.metadata,
            Self::Pod(pod) => &pod.metadata,
            Self::Report(map) | Self::Health(map) => &map.metadata,
            Self::Job(job) => &job.metadata,
            Self::Budget(budget) => &budget.metadata,
            Self::Group(_, group) => &group.metadata,
        }
    }

    /// The key that identifies the object among those of its kind.
    pub(crate) fn key(&self) -> String {
        let meta = self.meta();
        match self {
            Self::Pod(_) => meta.uid.clone(),
            Self::Node(_) | Self::Report(_) | Self::Health(_) => meta.name.clone(),
            Self::Budget(_) | Self::Job(_) | Self::Group(..) => {
                format!("{}/{}", meta.namespace, meta.name)
            }
        }
    }
}
