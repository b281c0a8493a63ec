//! Levels as users write them, in options and in annotations.

use ascend_sched::job::Level;

/// Reads `LABEL`, for the whole job, or `LABEL=PODS`. `level` makes it required or preferred.
pub(crate) fn parse(text: &str, level: fn(&str) -> Level) -> Result<Level, &'static str> {
    match text.split_once('=') {
        None => Ok(level(text.trim())),
        Some((label, pods)) => match pods.trim().parse() {
            Ok(pods @ 1..) => Ok(level(label.trim()).pods(pods)),
            _ => Err("give LABEL or LABEL=PODS, where PODS is a whole number of 1 or more"),
        },
    }
}

#[derive(clap::Args)]
pub(crate) struct Levels {
    /// Keep the job, or each group of PODS consecutive ranks, on nodes with one value of this label
    #[arg(long, value_name = "LABEL[=PODS]", value_parser = |text: &str| parse(text, Level::required))]
    level: Vec<Level>,
    /// As --level, but only as far as there is room
    #[arg(long, value_name = "LABEL[=PODS]", value_parser = |text: &str| parse(text, Level::preferred))]
    prefer_level: Vec<Level>,
}

impl Levels {
    pub(crate) fn all(&self) -> Vec<Level> {
        [&self.level[..], &self.prefer_level].concat()
    }
}
