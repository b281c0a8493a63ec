//! Requests to the API server.

use std::time::Duration;

use anyhow::Context as _;
use axum::http::{Method, Request, header};
use k8s_openapi::jiff::Timestamp;
use kube::config::KubeConfigOptions;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::objects::Pod;
use super::state::PodName;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const PAGE: usize = 500;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// The API server refused the request, so nothing was written.
    #[error("{message}")]
    Refused { code: u16, message: String },
    /// The outcome is unknown: a write may have happened, or may still happen.
    #[error("{0}")]
    Unknown(String),
}

impl Failure {
    pub(super) fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            Self::Unknown(_) => None,
        }
    }

    /// Whether a write that named a pod's UID failed because that pod no longer exists.
    pub(super) fn is_gone(&self) -> bool {
        matches!(self.code(), Some(404 | 409 | 422))
    }

    fn unknown(error: impl Into<anyhow::Error>) -> Self {
        Self::Unknown(format!("{:#}", error.into()))
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) if (400..500).contains(&status.code) => Self::Refused {
                code: status.code,
                message: status.message,
            },
            other => Self::unknown(other),
        }
    }
}

/// A set of objects that can be listed and watched.
#[derive(Clone, Debug)]
pub(super) struct Collection {
    pub(super) path: &'static str,
    /// A query parameter, and the selector that it carries.
    pub(super) selector: Option<(&'static str, String)>,
}

impl Collection {
    pub(super) fn url(&self, parameters: &[(&str, &str)]) -> String {
        form_urlencoded::Serializer::for_suffix(format!("{}?", self.path), self.path.len() + 1)
            .extend_pairs(parameters)
            .extend_pairs(&self.selector)
            .finish()
    }
}

#[derive(Deserialize)]
struct Page<T> {
    metadata: PageMeta,
    items: Vec<T>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageMeta {
    r#continue: String,
}

#[derive(Clone)]
pub(super) struct Api(kube::Client);

impl Api {
    pub(super) async fn connect() -> anyhow::Result<Self> {
        // A KUBECONFIG that cannot be read must not quietly lead to some other cluster.
        let mut config = if std::env::var_os("KUBECONFIG").is_some() {
            let options = KubeConfigOptions::default();
            let config = kube::Config::from_kubeconfig(&options).await;
            config.context("cannot read KUBECONFIG")?
        } else {
            let config = kube::Config::infer().await;
            config.context("no cluster is configured: set KUBECONFIG")?
        };
        // A hidden retry would turn a bind whose outcome is unknown into one that looks refused.
        config.default_retry = false;
        Ok(Self(config.try_into()?))
    }

    pub(super) async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        url: &str,
        body: Option<&Value>,
    ) -> Result<T, Failure> {
        let reply = self.0.request(request(method, url, body)?);
        match tokio::time::timeout(REQUEST_TIMEOUT, reply).await {
            Ok(reply) => Ok(reply?),
            Err(_) => Err(Failure::Unknown("the API server did not answer".into())),
        }
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, url: &str) -> Result<T, Failure> {
        self.send(Method::GET, url, None).await
    }

    pub(super) async fn write(
        &self,
        method: Method,
        url: &str,
        body: &Value,
    ) -> Result<(), Failure> {
        let reply = self.send::<serde::de::IgnoredAny>(method, url, Some(body));
        reply.await.map(drop)
    }

    /// Reads a consistent snapshot a page at a time.
    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        collection: &Collection,
        mut each: impl FnMut(T),
    ) -> Result<(), Failure> {
        let mut next = String::new();
        loop {
            let url = collection.url(&[("limit", &PAGE.to_string()), ("continue", &next)]);
            let page: Page<T> = self.get(&url).await?;
            page.items.into_iter().for_each(&mut each);
            next = page.metadata.r#continue;
            if next.is_empty() {
                return Ok(());
            }
        }
    }

    pub(super) fn client(&self) -> kube::Client {
        self.0.clone()
    }

    /// Changes an annotation of the pod. This has two effects: kube-scheduler retries a pod that we
    /// refused, and every bind that was prepared earlier fails, because the pod's resource version
    /// changes.
    ///
    /// The patch goes to the status subresource, which also accepts annotations and needs no permission
    /// to change a pod's spec.
    pub(super) async fn touch(&self, pod: &PodName) -> Result<Pod, Failure> {
        let annotations = json!({"ascend-sched/woken": Timestamp::now()});
        let patch = json!({"metadata": {"uid": pod.uid, "annotations": annotations}});
        let url = format!("{}/status", pod_url(pod));
        self.send(Method::PATCH, &url, Some(&patch)).await
    }
}

pub(super) fn pod_url(pod: &PodName) -> String {
    namespaced_url(&pod.namespace, "pods", &pod.name)
}

pub(super) fn namespaced_url(namespace: &str, kind: &str, name: &str) -> String {
    let [namespace, name] = [namespace, name]
        .map(|part| form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>());
    format!("/api/v1/namespaces/{namespace}/{kind}/{name}")
}

fn request(method: Method, url: &str, body: Option<&Value>) -> Result<Request<Vec<u8>>, Failure> {
    let format = match method {
        Method::PATCH => "application/merge-patch+json",
        _ => "application/json",
    };
    Request::builder()
        .method(method)
        .uri(url)
        .header(header::CONTENT_TYPE, format)
        .header(header::USER_AGENT, "ascend-sched")
        .body(body.map(Value::to_string).unwrap_or_default().into())
        .map_err(Failure::unknown)
}
