//! Keeps the state in step with the cluster.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt as _;
use kube::core::WatchEvent;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout};

use super::api::{Collection, Failure, WATCH_SECONDS};
use super::objects::{Budget, ConfigMap, Node, Pod, PodGroup};
use super::session::Session;
use super::state::{GroupApi, Kind, Object};

/// How often to look whether a PodGroup definition has been installed.
const ABSENT_RETRY: Duration = Duration::from_secs(15);
const RETRY: Duration = Duration::from_secs(1);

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

pub(super) fn nodes(selector: &str) -> Source<Box<Node>> {
    source(Kind::Node, "/api/v1/nodes", selector, Object::Node)
}

pub(super) fn pods() -> Source<Box<Pod>> {
    source(Kind::Pod, "/api/v1/pods", "", Object::Pod)
}

pub(super) fn reports() -> Source<ConfigMap> {
    let path = "/api/v1/namespaces/kube-system/configmaps";
    source(Kind::Report, path, "mx-consumer-cim=true", Object::Report)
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
        budgets().spawn(session),
    ];
    snapshots.extend(groups().map(|source| source.spawn(session)));
    for snapshot in snapshots {
        if snapshot.await.is_err() {
            // The session is ending, and must not be declared ready on its way out.
            std::future::pending::<()>().await;
        }
    }
}

impl<T: Clone + DeserializeOwned + Send + 'static> Source<T> {
    fn spawn(self, session: &Arc<Session>) -> oneshot::Receiver<()> {
        let (listed, snapshot) = oneshot::channel();
        session.spawn(self.run(session.clone(), listed));
        snapshot
    }

    async fn run(self, session: Arc<Session>, listed: oneshot::Sender<()>) {
        let (path, mut listed) = (self.collection.path, Some(listed));
        loop {
            let version = match self.relist(&session).await {
                Ok(version) => version,
                Err(failure) => {
                    tracing::warn!("cannot list {path}: {failure}");
                    sleep(RETRY).await;
                    continue;
                }
            };
            if let Some(listed) = listed.take() {
                let _ = listed.send(());
            }
            match version {
                Some(version) => self.follow(&session, version).await,
                None => sleep(ABSENT_RETRY).await,
            }
        }
    }

    /// Returns no version for a custom resource that is not installed.
    async fn relist(&self, session: &Session) -> Result<Option<String>, Failure> {
        // Only what we knew before the snapshot was taken is proved gone by its absence.
        let mut gone = session.state().keys(self.kind);
        let listing = session.api.list(&self.collection, |item| {
            let object = (self.wrap)(item);
            gone.remove(&object.key());
            session.state().learn(object);
        });
        let version = match (listing.await, self.kind) {
            (Err(failure), Kind::Group(_)) if failure.code() == Some(404) => None,
            (listing, _) => Some(listing?),
        };
        let mut state = session.state();
        gone.iter().for_each(|key| state.forget(self.kind, key));
        Ok(version)
    }

    /// Applies changes until the API server can no longer give them without a gap.
    async fn follow(&self, session: &Session, mut version: String) {
        let limit = Duration::from_secs(WATCH_SECONDS + 30);
        loop {
            let started = Instant::now();
            let watch = self.watch_once(session, &mut version);
            let outcome = timeout(limit, watch).await;
            tokio::time::sleep_until(started + RETRY).await;
            if let Ok(Err(failure)) = outcome {
                tracing::warn!("the watch of {} broke: {failure}", self.collection.path);
                if failure.code().is_some() {
                    return;
                }
            }
        }
    }

    async fn watch_once(&self, session: &Session, version: &mut String) -> Result<(), Failure> {
        let mut events = pin!(session.api.watch::<T>(&self.collection, version).await?);
        while let Some(event) = events.next().await {
            match event? {
                WatchEvent::Added(item) | WatchEvent::Modified(item) => {
                    let object = (self.wrap)(item);
                    version.clone_from(&object.meta().resource_version);
                    session.state().learn(object);
                }
                WatchEvent::Deleted(item) => {
                    let object = (self.wrap)(item);
                    version.clone_from(&object.meta().resource_version);
                    session.state().forget(self.kind, &object.key());
                }
                WatchEvent::Bookmark(mark) => *version = mark.metadata.resource_version,
                WatchEvent::Error(status) => {
                    let (code, message) = (status.code, status.message);
                    return Err(Failure::Refused { code, message });
                }
            }
        }
        Ok(())
    }
}
