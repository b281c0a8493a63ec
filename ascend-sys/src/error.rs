//! Errors in loading a library or finding a function.

use std::fmt;
use std::path::PathBuf;

use crate::places::script_for;

/// The result of loading or looking up.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to load a library or to find a symbol.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No CANN library exists in any of the places searched.
    #[error("CANN is not installed; tried:{}", list(.attempts))]
    #[non_exhaustive]
    NotInstalled {
        /// Each file tried.
        attempts: Vec<Attempt>,
    },
    /// A library is broken, or the whole family that should hold a symbol is missing.
    #[error("cannot load {family}; tried:{}", list(.attempts))]
    #[non_exhaustive]
    Library {
        /// What the libraries are for.
        family: &'static str,
        /// Each file tried.
        attempts: Vec<Attempt>,
    },
    /// The libraries loaded, but none has this symbol.
    #[error("{}", missing(.name, .attempts, *.is_not_simulated))]
    #[non_exhaustive]
    Symbol {
        /// The symbol.
        name: String,
        /// Each file searched.
        attempts: Vec<Attempt>,
        /// Whether it is the simulator that lacks it, so that CANN may well have it.
        is_not_simulated: bool,
    },
    /// An environment variable names an install that is not there.
    #[error(
        "{name} is {value:?}, but CANN is not there: source the set_env.sh of an installed version, or unset {name}; tried:{}",
        list(.attempts)
    )]
    #[non_exhaustive]
    Variable {
        /// The variable, such as `ASCEND_HOME_PATH`.
        name: &'static str,
        /// The folder that it names.
        value: PathBuf,
        /// Each file tried.
        attempts: Vec<Attempt>,
    },
}

impl Error {
    /// The error with which a [`Source`](crate::Source) called `source` says that it lacks `name`.
    pub fn missing_symbol(name: &str, source: &str) -> Self {
        let attempts = vec![Attempt::lacks_symbol(source.into())];
        Self::Symbol {
            name: name.to_owned(),
            attempts,
            is_not_simulated: false,
        }
    }

    /// The same error, where it is the simulator that lacks the symbol.
    pub fn in_simulator(mut self) -> Self {
        if let Self::Symbol {
            is_not_simulated, ..
        } = &mut self
        {
            *is_not_simulated = true;
        }
        self
    }
}

fn missing(name: &str, attempts: &[Attempt], is_not_simulated: bool) -> String {
    if is_not_simulated {
        let advice = "`ascend_sim::kernel` shows how to add an operator";
        format!("{name} is not simulated: the simulator has no {name}; {advice}")
    } else {
        let searched = list(attempts);
        format!("this version of CANN or its driver has no {name}; searched:{searched}")
    }
}

/// One file that did not give what was asked for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Attempt {
    /// The file, or a bare name that was left to the loader's search.
    pub path: PathBuf,
    /// The loader's error message.
    pub reason: String,
}

impl Attempt {
    pub(crate) fn lacks_symbol(path: PathBuf) -> Self {
        Self {
            path,
            reason: "no such symbol".into(),
        }
    }

    /// What to do if the file is there, but the loader did not find a library that it needs. The
    /// loader's message then starts with the bare name of that library.
    ///
    /// We do not load the neighbours ourselves, since CANN also needs the script's other variables
    /// to find its kernels (opbase, `aclnn_engine/kernel_utils.cpp`).
    fn advice(&self) -> Option<String> {
        let (needed, _) = self.reason.split_once(": ")?;
        if needed.contains('/') || !needed.contains(".so") || self.path.ends_with(needed) {
            return None;
        }
        let script = script_for(&self.path).map_or("CANN's set_env.sh".into(), |script| {
            script.display().to_string()
        });
        let driver = match needed {
            "libascend_hal.so" => {
                ". It is part of the NPU driver, which must be installed, and mounted into a container"
            }
            _ => "",
        };
        Some(format!(
            "\nThe loader cannot find {needed}: source {script} before the program starts{driver}"
        ))
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = format!("{}: ", self.path.display());
        write!(
            f,
            "{prefix}{}",
            self.reason.strip_prefix(&prefix).unwrap_or(&self.reason)
        )
    }
}

fn list(attempts: &[Attempt]) -> String {
    attempts
        .iter()
        .map(|attempt| format!("\n  {attempt}"))
        .chain(attempts.iter().find_map(Attempt::advice))
        .collect()
}
