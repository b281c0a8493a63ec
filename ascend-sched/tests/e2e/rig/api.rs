//! A blocking client for the test cluster, as its administrator.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::http::Request;
use futures_util::{StreamExt as _, stream};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::Value;
use tokio::runtime::Runtime;

pub(crate) const PODS: &str = "/api/v1/namespaces/default/pods";
pub(crate) const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";

/// The status code, or 0 if there was no answer, and the message.
pub(crate) type Refusal = (u16, String);

#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) client: kube::Client,
    pub(crate) runtime: Arc<Runtime>,
}

/// The URL of an object's collection.
fn collection(object: &Value) -> String {
    let (version, kind) = (
        text(&object["apiVersion"]),
        text(&object["kind"]).to_lowercase(),
    );
    let root = if version == "v1" { "api" } else { "apis" };
    let namespace = object["metadata"]["namespace"].as_str();
    let namespace = namespace
        .map(|name| format!("/namespaces/{name}"))
        .unwrap_or_default();
    let plural = match kind.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if kind.ends_with('s') => format!("{kind}es"),
        None => format!("{kind}s"),
    };
    format!("/{root}/{version}{namespace}/{plural}")
}

pub(crate) fn url(object: &Value) -> String {
    format!(
        "{}/{}",
        collection(object),
        text(&object["metadata"]["name"])
    )
}

/// A string, or nothing.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Api {
    pub(crate) fn new(kubeconfig: &Path) -> Option<Self> {
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = Arc::new(runtime.worker_threads(1).enable_all().build().unwrap());
        let client = runtime.block_on(async {
            let file = Kubeconfig::read_from(kubeconfig).ok()?;
            let options = KubeConfigOptions::default();
            let mut config = kube::Config::from_custom_kubeconfig(file, &options)
                .await
                .ok()?;
            config
                .root_cert
                .as_ref()
                .filter(|certificates| !certificates.is_empty())?;
            (config.proxy_url, config.default_retry) = (None, false);
            config.try_into().ok()
        })?;
        Some(Self { client, runtime })
    }

    pub(crate) async fn send(
        &self,
        method: &str,
        url: &str,
        body: &Value,
    ) -> Result<Value, Refusal> {
        let format = if method == "PATCH" {
            "merge-patch+json"
        } else {
            "json"
        };
        let body = if body.is_null() {
            String::new()
        } else {
            body.to_string()
        };
        let request = Request::builder().method(method).uri(url);
        let request = request.header("content-type", format!("application/{format}"));
        let reply = self.client.request_text(request.body(body.into()).unwrap());
        match tokio::time::timeout(Duration::from_secs(90), reply).await {
            Ok(Ok(text)) => Ok(serde_json::from_str(&text).unwrap_or(text.into())),
            Ok(Err(kube::Error::Api(status))) => Err((status.code, status.message)),
            other => Err((0, format!("{other:?}"))),
        }
    }

    pub(crate) fn call(&self, method: &str, url: &str, body: &Value) -> Result<Value, Refusal> {
        self.runtime.block_on(self.send(method, url, body))
    }

    /// Null if there is no such object.
    pub(crate) fn get(&self, url: &str) -> Value {
        match self.call("GET", url, &Value::Null) {
            Err((404, _)) => Value::Null,
            other => other.unwrap(),
        }
    }

    pub(crate) fn list(&self, url: &str) -> Vec<Value> {
        serde_json::from_value(self.get(url)["items"].take()).unwrap()
    }

    pub(crate) fn patch(&self, url: &str, patch: Value) {
        self.call("PATCH", url, &patch).unwrap();
    }

    fn for_all(&self, method: &str, requests: impl Iterator<Item = (String, Value)>) {
        let send = async |(url, body): (String, Value)| match self.send(method, &url, &body).await {
            Err((404, _)) if method == "DELETE" => {}
            other => drop(other.unwrap_or_else(|error| panic!("{method} {url}: {error:?}"))),
        };
        self.runtime
            .block_on(stream::iter(requests).for_each_concurrent(16, send));
    }

    /// Creates the objects, in no particular order.
    pub(crate) fn create(&self, objects: impl IntoIterator<Item = impl Into<Value>>) {
        let objects = objects.into_iter().map(Into::into);
        self.for_all("POST", objects.map(|object| (collection(&object), object)));
    }

    pub(crate) fn replace(&self, objects: impl IntoIterator<Item = Value>) {
        self.for_all(
            "PUT",
            objects.into_iter().map(|object| (url(&object), object)),
        );
    }

    /// Deletes objects or whole collections, at once.
    pub(crate) fn delete(&self, urls: impl IntoIterator<Item = impl Into<String>>) {
        let options =
            serde_json::json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
        self.for_all(
            "DELETE",
            urls.into_iter().map(|url| (url.into(), options.clone())),
        );
    }

    pub(crate) fn pod(&self, name: &str) -> Value {
        self.get(&format!("{PODS}/{name}"))
    }

    pub(crate) fn delete_pods(&self, names: impl IntoIterator<Item = impl std::fmt::Display>) {
        self.delete(names.into_iter().map(|name| format!("{PODS}/{name}")));
    }

    /// The messages that `kubectl describe` shows for a pod or node.
    pub(crate) fn events(&self, name: &str) -> String {
        let url = "/api/v1/namespaces/default/events?fieldSelector=involvedObject.name%3D";
        let line =
            |event: &Value| format!("{}: {}\n", text(&event["reason"]), text(&event["message"]));
        self.list(&format!("{url}{name}"))
            .iter()
            .map(line)
            .collect()
    }
}
