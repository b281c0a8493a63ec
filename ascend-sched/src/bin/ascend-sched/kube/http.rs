//! The HTTP endpoints.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, Bytes, HttpBody as _};
use axum::extract::{ConnectInfo, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse as _, Response};
use axum::routing::{get, post};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use super::bind::bind;
use super::caller::Caller;
use super::metrics::{self, Metrics};
use super::protocol::BindReply;
use super::session::Session;

/// The limit on a request body: twice the size of a `/preempt` with the largest possible pod and 16
/// victims on each of 5,000 nodes.
const MAX_BODY: usize = 16 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

type Rejection = (StatusCode, String);

#[derive(Default)]
pub(super) struct Server {
    /// Set only once the session has rebuilt its state.
    pub(super) session: RwLock<Option<Arc<Session>>>,
    pub(super) metrics: Arc<Metrics>,
    /// The only user who may call the scheduling routes. With `None`, anyone may.
    pub(super) caller_uid: Option<u32>,
}

#[derive(Clone, Copy)]
enum Verb {
    Filter,
    Prioritize,
    Bind,
    Preempt,
}

impl Server {
    fn ready(&self) -> Result<Arc<Session>, Rejection> {
        let session = self.session.read().clone();
        session.filter(|s| s.tenure.is_valid()).ok_or_else(|| {
            let reason = "not ready: waiting for the Lease, or reading the cluster\n";
            (StatusCode::SERVICE_UNAVAILABLE, reason.into())
        })
    }

    /// The endpoints that change nothing, and so may listen beyond loopback.
    pub(super) fn probes(self: &Arc<Self>) -> Router {
        let readyz = async |State(server): State<Arc<Self>>| server.ready().map(|_| "ok\n");
        let metrics = async |State(server): State<Arc<Self>>| {
            let counts = server.ready().ok().map(|session| session.state().counts());
            let format = [(header::CONTENT_TYPE, metrics::CONTENT_TYPE)];
            (format, server.metrics.render(counts))
        };
        Router::new()
            .route("/healthz", get("ok\n"))
            .route("/readyz", get(readyz))
            .route("/metrics", get(metrics))
            .with_state(self.clone())
    }

    pub(super) fn extender(self: &Arc<Self>) -> Router {
        let mut router = self.probes();
        for (name, verb) in [
            ("filter", Verb::Filter),
            ("prioritize", Verb::Prioritize),
            ("bind", Verb::Bind),
            ("preempt", Verb::Preempt),
        ] {
            let server = self.clone();
            let handler = move |ConnectInfo(caller): ConnectInfo<Caller>, body: Body| async move {
                let started = Instant::now();
                let response = server.answer(verb, caller, body).await.into_response();
                let code = response.status().as_u16();
                server.metrics.count_request(name, code, started.elapsed());
                response
            };
            router = router.route(&format!("/{name}"), post(handler));
        }
        router
    }

    async fn answer(&self, verb: Verb, caller: Caller, body: Body) -> Result<Response, Rejection> {
        if self.caller_uid.is_some() && self.caller_uid != caller.uid().ok() {
            let reason = "only the user that --caller-uid names may call this\n";
            return Err((StatusCode::FORBIDDEN, reason.into()));
        }
        let body = read(body).await?;
        match verb {
            Verb::Filter => {
                let offer = parse(&body)?;
                let filtered = self.ready()?.state().filter(offer);
                reply(&filtered)
            }
            Verb::Prioritize => {
                let offer = parse(&body)?;
                let priorities = self.ready()?.state().prioritize(&offer);
                reply(&priorities)
            }
            Verb::Preempt => {
                let request = parse(&body)?;
                let victims = self.ready()?.state().preempt(request);
                reply(&victims)
            }
            Verb::Bind => {
                let request = parse(&body)?;
                let error = bind(self.ready()?, request).await.err();
                let action = if error.is_some() {
                    "failed_bind"
                } else {
                    "bind"
                };
                self.metrics.count_action(action);
                let error = error.unwrap_or_default();
                reply(&BindReply { error })
            }
        }
    }
}

async fn read(body: Body) -> Result<Bytes, Rejection> {
    let too_large = || {
        let reason = format!("the body is cut short, or over {} MiB\n", MAX_BODY >> 20);
        (StatusCode::PAYLOAD_TOO_LARGE, reason)
    };
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, MAX_BODY)).await {
        Ok(bytes) => bytes.map_err(|_| too_large()),
        Err(_) => Err((
            StatusCode::REQUEST_TIMEOUT,
            "the body did not arrive\n".into(),
        )),
    }
}

fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, Rejection> {
    serde_json::from_slice(body).map_err(|e| (StatusCode::BAD_REQUEST, format!("{e}\n")))
}

fn reply(value: &impl Serialize) -> Result<Response, Rejection> {
    let json = serde_json::to_vec(value);
    let json = json.map_err(|e| (StatusCode::INTERNAL_SERVER_ERROR, e.to_string()))?;
    Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
}
