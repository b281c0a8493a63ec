//! `ascend-sched serve`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use ascend_sched::{Scheduler, Strategy};
use axum::Router;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::api::{Api, Failure};
use super::caller::{self, Caller};
use super::http::Server;
use super::lease::Lease;
use super::session::Session;
use super::state::Settings;

/// Run the kube-scheduler extender, on the cluster of KUBECONFIG or the one that it runs in
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where kube-scheduler reaches us. Keep this on loopback
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8888")]
    listen: SocketAddr,
    /// Answer scheduling requests only from this user on this host: that of kube-scheduler
    #[arg(long, value_name = "UID")]
    caller_uid: Option<u32>,
    /// A second address, with only /healthz, /readyz and /metrics
    #[arg(long, value_name = "ADDRESS")]
    metrics_listen: Option<SocketAddr>,
    #[command(flatten)]
    nodes: super::Nodes,
    /// The schedulerName of our pods
    #[arg(long, value_name = "NAME", default_value = "ascend-sched")]
    scheduler_name: String,
    /// How long a gang may be half-bound, such as 90, 90s or 5m
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration)]
    gang_timeout: Duration,
    /// The most nodes that may be kept idle for waiting gangs, as a percentage of all
    #[arg(long, value_name = "PERCENT", default_value_t = 100, value_parser = clap::value_parser!(u8).range(0..=100))]
    keep_share: u8,
    /// How long one gang may keep nodes idle. It then keeps none for as long again
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = duration)]
    keep_for: Duration,
    /// How long a chip or node whose fault evicted a pod stays closed once it has recovered. Doubles with each relapse
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = duration)]
    quarantine: Duration,
    /// packing, or upstream for the choices of Huawei's plugin
    #[arg(long, value_name = "S", default_value_t)]
    strategy: Strategy,
    /// Nodes of each super-pod to keep for repairs, unless a job needs them
    #[arg(long, value_name = "R", default_value_t = Scheduler::DEFAULT_RESERVE_NODES)]
    reserve_nodes: usize,
    /// The node labels that level1, level2 and so on stand for in huawei.com/affinity-config
    #[arg(long, value_name = "LABELS", value_delimiter = ',')]
    level_labels: Vec<String>,
    /// How long a replica that has died keeps the Lease
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = duration)]
    lease_duration: Duration,
    /// This pod's host name, for the Lease
    #[arg(long, value_name = "NAME", default_value = "ascend-sched")]
    pod_name: String,
    /// The Lease of our kube-scheduler in kube-system. We stand by while another pod holds it
    #[arg(long, value_name = "NAME", requires = "pod_name")]
    scheduler_lease: Option<String>,
}

fn duration(text: &str) -> Result<Duration, String> {
    let parsed = text.parse().map(Duration::from_secs).or_else(|_| {
        let signed: k8s_openapi::jiff::SignedDuration = text.parse()?;
        Duration::try_from(signed)
    });
    let valid =
        |time: &Duration| (1..=7 * 86_400).contains(&time.as_secs()) && time.subsec_nanos() == 0;
    let parsed = parsed.ok().filter(valid);
    parsed.ok_or_else(|| "give whole seconds from 1s to 168h, such as 90, 90s or 5m".into())
}

pub(super) async fn run(args: Args) -> Result<()> {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_target(false)
        .init();
    let settings = Settings {
        scheduler: Scheduler::new(args.strategy).reserve_nodes(args.reserve_nodes),
        scheduler_name: args.scheduler_name.clone(),
        gang_timeout: args.gang_timeout,
        keep_share: args.keep_share,
        keep_for: args.keep_for,
        quarantine: args.quarantine,
        topologies: args.nodes.topologies()?,
        renamed: args.nodes.renamed.clone(),
        level_labels: args.level_labels.clone(),
    };
    let api = Api::connect().await?;
    check_selector(&api, &args.nodes.node_selector).await?;
    if args.caller_uid.is_some() {
        caller::check_support()
            .context("--caller-uid needs Linux with TCP socket diagnostics (tcp_diag)")?;
    }
    let server = Arc::new(Server {
        caller_uid: args.caller_uid,
        ..Server::default()
    });
    listen(args.listen, server.extender()).await?;
    if let Some(address) = args.metrics_listen {
        listen(address, server.probes()).await?;
    }

    let (mut term, mut int) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let mut stop = std::pin::pin!(async move {
        tokio::select! { _ = term.recv() => {}, _ = int.recv() => {} }
    });
    // Exit on a panic, since it may leave the state half-changed. Only a restart rebuilds the state
    // safely.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(101);
    }));

    let scheduler_lease = args.scheduler_lease.as_deref();
    let mut lease = Lease::new(
        api.clone(),
        &args.pod_name,
        args.lease_duration,
        scheduler_lease,
    );
    loop {
        tracing::info!("waiting for the Lease");
        let tenure = tokio::select! {
            tenure = lease.acquire() => tenure,
            () = &mut stop => return Ok(()),
        };
        let session = Session::new(
            api.clone(),
            tenure.clone(),
            settings.clone(),
            server.metrics.clone(),
        );
        let lead = async {
            tracing::info!("holding the Lease; reading the cluster");
            session
                .start(&args.nodes.node_selector, &args.scheduler_name)
                .await;
            *server.session.write() = Some(session.clone());
            tracing::info!("ready");
            std::future::pending().await
        };
        let stopping = tokio::select! {
            () = lead => false,
            () = lease.keep(&tenure) => false,
            () = &mut stop => true,
        };
        *server.session.write() = None;
        session.end();
        lease.release(&tenure).await;
        if stopping {
            return Ok(());
        }
    }
}

/// Fails if the API server rejects the node selector. The watch would otherwise retry it for ever.
async fn check_selector(api: &Api, selector: &str) -> Result<()> {
    let url = super::watch::nodes(selector)
        .collection
        .url(&[("limit", "1")]);
    match api.get::<serde::de::IgnoredAny>(&url).await {
        Err(Failure::Refused { code: 400, message }) => bail!("--node-selector: {message}"),
        _ => Ok(()),
    }
}

async fn listen(address: SocketAddr, router: Router) -> Result<()> {
    let listener = TcpListener::bind(address).await;
    let listener = listener.with_context(|| format!("cannot listen on {address}"))?;
    tracing::info!("listening on {}", listener.local_addr()?);
    let router = router.into_make_service_with_connect_info::<Caller>();
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(())
}
