//! The subcommands that work on files alone.

mod place;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Place(place::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Place(args) => place::run(&args),
        }
    }
}
