//! The subcommands that work on files alone.

pub(crate) mod files;
mod place;
mod plot;
mod replay;
mod trace;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Place(place::Args),
    Replay(replay::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Place(args) => place::run(&args),
            Self::Replay(args) => replay::run(&args),
        }
    }
}
