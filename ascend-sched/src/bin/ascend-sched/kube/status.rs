//! `ascend-sched status`.

use anyhow::{Context as _, Result};
use ascend_sched::cluster::ChipMap;
use serde::de::DeserializeOwned;

use super::api::Api;
use super::state::{Settings, State};
use super::watch::{self, Source};
use crate::terminal;

/// Show the chips of the live cluster of KUBECONFIG
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    nodes: super::Nodes,
    /// Print the cluster file that `place` reads, in place of the chip map
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: Args) -> Result<()> {
    let mut state = State::new(Settings {
        topologies: args.nodes.topologies()?,
        renamed: args.nodes.renamed.clone(),
        ..Settings::default()
    });
    let api = Api::connect().await?;
    read(&api, watch::nodes(&args.nodes.node_selector), &mut state).await?;
    read(&api, watch::reports(), &mut state).await?;
    read(&api, watch::pods(), &mut state).await?;
    // A user who may list the chips may lack access to NodeD's namespace, so a failure is only a
    // warning.
    let health = read(&api, watch::health(), &mut state).await;
    let (cluster, mut notes) = state.snapshot()?;
    notes.extend(health.err().map(|error| format!("{error:#}")));
    if cluster.nodes().is_empty() && notes.is_empty() {
        notes.push(format!(
            "no node has the labels {}",
            args.nodes.node_selector
        ));
    }
    notes.iter().for_each(|note| eprintln!("warning: {note}"));
    if args.json {
        return terminal::print(serde_json::to_string(&cluster)?);
    }
    let map = ChipMap::new(&cluster);
    match state.slices().join("\n") {
        none if none.is_empty() => terminal::print(map),
        slices => terminal::print(format_args!("{map}\n\nVirtual NPUs:\n{slices}")),
    }
}

async fn read<T: DeserializeOwned>(api: &Api, source: Source<T>, state: &mut State) -> Result<()> {
    let listing = api.list(&source.collection, |item| state.learn((source.wrap)(item)));
    let outcome = listing.await;
    outcome.with_context(|| format!("cannot list {}", source.collection.path))
}
