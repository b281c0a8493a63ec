//! The command: devices and their CPUs, for programs that are not in Rust.

mod report;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use ascend_affinity::{CpuSet, Discovery, Host, Plan, UserId, Visible, Warning};
use clap::{Args, Parser, Subcommand};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// `run`'s own exit statuses are those of `env` and `nice`.
const CANNOT_BIND: u8 = 125;
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

/// The right CPUs and NUMA node for each Ascend device.
///
/// ASCEND_RT_VISIBLE_DEVICES is read exactly as CANN reads it.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Show the devices, with their ids, NUMA nodes, links and health.
    Show {
        #[command(flatten)]
        source: Source,
        /// Print a host file, which --host reads.
        #[arg(long)]
        json: bool,
    },
    /// Show the CPUs of each visible device.
    Plan {
        #[command(flatten)]
        source: Source,
        /// Print JSON.
        #[arg(long)]
        json: bool,
    },
    /// Run a command on a device's CPUs, preferring its node's memory.
    ///
    /// The exit status is the command's; or 125 if the device is bad, 126 if the command cannot be
    /// run, and 127 if it is not found.
    Run {
        #[command(flatten)]
        source: Source,
        /// The device's user id: its place among the visible ones, from 0.
        #[arg(long, value_name = "N")]
        device: u32,
        /// The command and its arguments.
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
}

#[derive(Args)]
struct Source {
    /// Read the host from a file instead of discovering it. This needs no CANN.
    #[arg(long, value_name = "FILE")]
    host: Option<PathBuf>,
    /// Read sysfs from this folder [default: /sys].
    #[arg(long, value_name = "DIR", conflicts_with = "host")]
    sysfs: Option<PathBuf>,
    /// Divide these CPUs, such as 0-95 [default: those that this process, or the file, allows].
    #[arg(long, value_name = "LIST")]
    cpus: Option<CpuSet>,
    /// Keep no CPUs for the devices that are not mounted here, as in a pod with CPUs of its own.
    #[arg(long)]
    exclusive: bool,
}

impl Source {
    fn load(self) -> Result<Host> {
        let mut host = match (self.host, self.sysfs) {
            (Some(file), _) => Host::read(file)?,
            (None, Some(root)) if !root.is_dir() => {
                return Err(format!("--sysfs {root:?} is not a folder").into());
            }
            (None, Some(root)) => Discovery::new().sysfs_root(root).run()?,
            (None, None) => Host::discover()?,
        };
        host.cpus_allowed = self.cpus.unwrap_or(host.cpus_allowed);
        if self.exclusive {
            host.devices.retain(|device| device.logic_id.is_some());
        }
        warn(&host.warnings);
        Ok(host)
    }

    fn plan(self) -> Result<(Plan, Visible)> {
        let host = self.load()?;
        let (plan, visible) = (Plan::new(&host)?, Visible::from_env(&host)?);
        warn(&plan.warnings(&visible));
        Ok((plan, visible))
    }
}

fn say(kind: &str, message: impl ToString) {
    // There is nowhere to report that stderr is closed.
    let _ = writeln!(
        io::stderr(),
        "ascend-affinity: {kind}: {}",
        report::printable(&message.to_string())
    );
}

fn warn<'a>(warnings: impl IntoIterator<Item = &'a Warning>) {
    warnings
        .into_iter()
        .for_each(|warning| say("warning", warning));
}

fn print(text: String) -> Result<()> {
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    }
}

fn show(source: Source, json: bool) -> Result<()> {
    let host = source.load()?;
    // A bad list is what people run `show` to mend, so it does not stop it.
    let visible = Visible::from_env(&host)
        .inspect_err(|error| say("warning", error))
        .ok();
    warn(visible.as_ref().and_then(Visible::warning));
    print(if json {
        report::host_json(&host, visible.as_ref())?
    } else {
        report::host(&host, visible.as_ref())
    })
}

fn plan(source: Source, json: bool) -> Result<()> {
    let (plan, visible) = source.plan()?;
    print(if json {
        report::plan_json(&plan, &visible)?
    } else {
        report::plan(&plan, &visible)
    })
}

fn bind(source: Source, device: UserId) -> Result<()> {
    let (plan, visible) = source.plan()?;
    let placement = plan
        .placement(visible.logic_id(device)?)
        .ok_or("the plan lacks a visible device")?;
    warn(&placement.bind()?.skipped);
    Ok(())
}

/// Becomes the command, so that its signals and exit status need no passing on.
fn execute(command: &[OsString]) -> (u8, String) {
    let error = Command::new(&command[0]).args(&command[1..]).exec();
    let status = if error.kind() == ErrorKind::NotFound {
        NOT_FOUND
    } else {
        CANNOT_EXECUTE
    };
    (status, format!("cannot run {:?}: {error}", command[0]))
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().action {
        Action::Show { source, json } => show(source, json).map_err(|error| (1, error.to_string())),
        Action::Plan { source, json } => plan(source, json).map_err(|error| (1, error.to_string())),
        Action::Run {
            source,
            device,
            command,
        } => Err(match bind(source, UserId(device)) {
            Ok(()) => execute(&command),
            Err(error) => (CANNOT_BIND, error.to_string()),
        }),
    };
    let Err((status, message)) = outcome else {
        return ExitCode::SUCCESS;
    };
    say("error", message);
    status.into()
}
