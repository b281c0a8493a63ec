//! Watches the cluster's objects, and applies each change to the state.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt as _;
use kube::core::{DynamicResourceScope, ObjectMeta, Resource};
use kube::runtime::WatchStreamExt as _;
use kube::runtime::watcher::{self, Event, watcher};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use tokio::sync::oneshot;

use super::api::Collection;
use super::objects::{Budget, ConfigMap, Job, Meta, Node, Pod, PodGroup};
use super::session::Session;
use super::state::{GroupApi, JOBSET_NAME, Kind, Object};

/// How often to check whether a missing PodGroup CRD has been installed.
const ABSENT_RETRY: Duration = Duration::from_secs(15);

/// One kind of object, and where to find it.
pub(super) struct Source<T> {
    kind: Kind,
    pub(super) collection: Collection,
    pub(super) wrap: fn(T) -> Object,
}

fn source<T>(kind: Kind, path: &'static str, labels: &str, wrap: fn(T) -> Object) -> Source<T> {
    let selector = Some(("labelSelector", labels.to_owned()));
    Source {
        kind,
        collection: Collection { path, selector },
        wrap,
    }
}

pub(super) fn nodes(selector: &str) -> Source<Node> {
    source(Kind::Node, "/api/v1/nodes", selector, |node| {
        Object::Node(Box::new(node))
    })
}

pub(super) fn pods() -> Source<Pod> {
    source(Kind::Pod, "/api/v1/pods", "", |pod| {
        Object::Pod(Box::new(pod))
    })
}

pub(super) fn reports() -> Source<ConfigMap> {
    let path = "/api/v1/namespaces/kube-system/configmaps";
    source(Kind::Report, path, "mx-consumer-cim=true", Object::Report)
}

pub(super) fn health() -> Source<ConfigMap> {
    let path = "/api/v1/namespaces/mindx-dl/configmaps";
    source(Kind::Health, path, "mx-consumer-cim=true", Object::Health)
}

fn jobs() -> Source<Job> {
    source(Kind::Job, "/apis/batch/v1/jobs", JOBSET_NAME, |job| {
        Object::Job(Box::new(job))
    })
}

fn budgets() -> Source<Budget> {
    let path = "/apis/policy/v1/poddisruptionbudgets";
    source(Kind::Budget, path, "", Object::Budget)
}

fn groups() -> [Source<PodGroup>; 2] {
    [
        source(
            Kind::Group(GroupApi::Volcano),
            "/apis/scheduling.volcano.sh/v1beta1/podgroups",
            "",
            |group| Object::Group(GroupApi::Volcano, group),
        ),
        source(
            Kind::Group(GroupApi::Plugins),
            "/apis/scheduling.x-k8s.io/v1alpha1/podgroups",
            "",
            |group| Object::Group(GroupApi::Plugins, group),
        ),
    ]
}

/// Starts every watch, and returns when each has read its first snapshot.
pub(super) async fn start(session: &Arc<Session>, node_selector: &str) {
    let mut snapshots = vec![
        nodes(node_selector).spawn(session),
        pods().spawn(session),
        reports().spawn(session),
        health().spawn(session),
        jobs().spawn(session),
        budgets().spawn(session),
    ];
    snapshots.extend(groups().map(|source| source.spawn(session)));
    for snapshot in snapshots {
        if snapshot.await.is_err() {
            // The session is ending, so never return: the caller would declare it ready.
            std::future::pending::<()>().await;
        }
    }
}

impl<T: AsRef<Meta> + Clone + Debug + DeserializeOwned + Send + 'static> Source<T> {
    fn spawn(self, session: &Arc<Session>) -> oneshot::Receiver<()> {
        let (listed, snapshot) = oneshot::channel();
        session.spawn(self.run(session.clone(), listed));
        snapshot
    }

    async fn run(self, session: Arc<Session>, listed: oneshot::Sender<()>) {
        let mut listed = Some(listed);
        let mut announce = || {
            if let Some(listed) = listed.take() {
                let _ = listed.send(());
            }
        };
        loop {
            self.follow(&session, &mut announce).await;
            let gone = session.state().keys(self.kind);
            gone.iter()
                .for_each(|key| session.state().forget(self.kind, key));
            announce();
            tokio::time::sleep(ABSENT_RETRY).await;
        }
    }

    /// Applies every change, and calls `listed` after each snapshot. Returns only if the kind is a
    /// custom resource that is not installed.
    async fn follow(&self, session: &Session, mut listed: impl FnMut()) {
        let Collection { path, selector } = &self.collection;
        let api = kube::Api::<Watched<T>>::all_with(session.api.client(), path);
        let config = watcher::Config {
            label_selector: selector.clone().map(|(_, labels)| labels),
            ..watcher::Config::default()
        };
        let mut events = pin!(watcher(api, config).default_backoff());
        let mut gone = HashSet::new();
        while let Some(event) = events.next().await {
            match event {
                // An object is proved deleted only if we knew it before the snapshot began and the
                // snapshot lacks it.
                Ok(Event::Init) => gone = session.state().keys(self.kind),
                Ok(Event::InitApply(item)) => {
                    let object = (self.wrap)(item.object);
                    gone.remove(&object.key());
                    session.state().learn(object);
                }
                Ok(Event::InitDone) => {
                    for key in std::mem::take(&mut gone) {
                        session.state().forget(self.kind, &key);
                    }
                    listed();
                }
                Ok(Event::Apply(item)) => session.state().learn((self.wrap)(item.object)),
                Ok(Event::Delete(item)) => {
                    session
                        .state()
                        .forget(self.kind, &(self.wrap)(item.object).key());
                }
                Err(error) => match (status_code(&error), self.kind) {
                    (Some(404), Kind::Group(_)) => return,
                    // The service account of an older manifest lacks these permissions, and scheduling
                    // works without them.
                    (Some(403), Kind::Health | Kind::Job) => {
                        tracing::warn!("going on without {path}: {error}");
                        listed();
                    }
                    _ => tracing::warn!("cannot watch {path}: {error}"),
                },
            }
        }
    }
}

fn status_code(error: &watcher::Error) -> Option<u16> {
    use watcher::Error::{InitialListFailed, WatchStartFailed};
    match error {
        InitialListFailed(kube::Error::Api(status))
        | WatchStartFailed(kube::Error::Api(status)) => Some(status.code),
        _ => None,
    }
}

/// One of our cut-down objects, with the two things that kube's watcher needs of it: the path of
/// its collection, and its resource version.
#[derive(Clone, Debug)]
struct Watched<T> {
    meta: ObjectMeta,
    object: T,
}

impl<'de, T: AsRef<Meta> + Deserialize<'de>> Deserialize<'de> for Watched<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let object = T::deserialize(input)?;
        let meta = ObjectMeta {
            resource_version: Some(object.as_ref().resource_version.clone()),
            ..ObjectMeta::default()
        };
        Ok(Self { meta, object })
    }
}

impl<T> Resource for Watched<T> {
    type DynamicType = &'static str;
    type Scope = DynamicResourceScope;

    fn url_path(path: &Self::DynamicType, _: Option<&str>) -> String {
        (*path).into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }

    // kube uses these four methods only to build the URL path, and `url_path` overrides that.
    fn kind(_: &Self::DynamicType) -> Cow<'_, str> {
        Cow::default()
    }

    fn group(_: &Self::DynamicType) -> Cow<'_, str> {
        Cow::default()
    }

    fn version(_: &Self::DynamicType) -> Cow<'_, str> {
        Cow::default()
    }

    fn plural(_: &Self::DynamicType) -> Cow<'_, str> {
        Cow::default()
    }
}
