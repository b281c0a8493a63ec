//! One tenure of the Lease: the state, and the tasks that update it and perform its actions.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use futures_util::{StreamExt as _, stream};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::watch as signal;

use super::api::{Api, Collection, Failure};
use super::bind::BindQueues;
use super::effects::Effects;
use super::lease::Tenure;
use super::metrics::Metrics;
use super::objects::Pod;
use super::state::{PodName, Settings, State};
use super::watch;

const TICK: Duration = Duration::from_millis(50);

pub(super) struct Session {
    pub(super) api: Api,
    pub(super) tenure: Tenure,
    pub(super) bind_queues: BindQueues,
    pub(super) metrics: Arc<Metrics>,
    state: Mutex<State>,
    /// The Unix time and the `Instant` at the session's start. The state's clock counts from these, so
    /// it never jumps.
    epoch: (Duration, Instant),
    ended: signal::Sender<bool>,
}

impl Session {
    pub(super) fn new(
        api: Api,
        tenure: Tenure,
        settings: Settings,
        metrics: Arc<Metrics>,
    ) -> Arc<Self> {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Arc::new(Self {
            api,
            tenure,
            bind_queues: BindQueues::default(),
            metrics,
            state: Mutex::new(State::new(settings)),
            epoch: (since_1970, Instant::now()),
            ended: signal::Sender::new(false),
        })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        state.set_time(self.epoch.0 + self.epoch.1.elapsed());
        state
    }

    /// Runs a task until the session ends.
    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let mut ended = self.ended.subscribe();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = ended.wait_for(|ended| *ended) => {}
                () = task => {}
            }
        });
    }

    pub(super) fn end(&self) {
        self.ended.send_replace(true);
    }

    /// Rebuilds everything from the cluster, and returns when requests can be answered.
    pub(super) async fn start(self: &Arc<Self>, node_selector: &str, scheduler_name: &str) {
        while let Err(failure) = self.fence(scheduler_name).await {
            tracing::warn!("cannot take over the waiting pods: {failure}");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        watch::start(self, node_selector).await;
        // Run the first tick before any request is answered, since it restores the reservations of
        // preemptors.
        let effects = Effects::new(self.clone());
        effects.perform(self.state().tick());
        self.spawn(self.clone().tick(effects));
    }

    /// Changes every pending pod, so that no bind from an earlier holder of the Lease can succeed after
    /// our snapshot, however long it was delayed. Each bind names a resource version of its pod, and
    /// the change makes that version stale.
    async fn fence(&self, scheduler_name: &str) -> Result<(), Failure> {
        let fields = format!("spec.nodeName=,spec.schedulerName={scheduler_name}");
        let pending = Collection {
            path: "/api/v1/pods",
            selector: Some(("fieldSelector", fields)),
        };
        let mut pods = Vec::new();
        let listing = self.api.list(&pending, |pod: Pod| {
            pods.push(PodName::of(&pod.metadata));
        });
        listing.await?;
        let touch = |pod| async move { self.api.touch(&pod).await };
        let mut touched = stream::iter(pods).map(touch).buffer_unordered(16);
        while let Some(outcome) = touched.next().await {
            if let Err(failure) = outcome
                && !failure.is_gone()
            {
                return Err(failure);
            }
        }
        Ok(())
    }

    async fn tick(self: Arc<Self>, effects: Arc<Effects>) {
        loop {
            tokio::time::sleep(TICK).await;
            if self.tenure.is_valid() {
                let actions = self.state().tick();
                effects.perform(actions);
            } else {
                self.state().pause();
            }
        }
    }
}
