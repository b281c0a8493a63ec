//! Finding an install of CANN, and its symbols.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::OnceLock;

use libloading::Library;

use crate::family::{Family, RUNTIME};
use crate::places::{Place, library_folder, places, resolve};
use crate::{Attempt, Error, Result, Source};

/// One install of CANN. Each library is loaded when first needed, and never unloaded.
#[derive(Debug)]
pub struct Cann {
    folder: PathBuf,
    families: [OnceLock<Vec<Candidate>>; Family::COUNT],
}

#[derive(Debug)]
struct Candidate {
    path: PathBuf,
    /// CANN's libraries start threads and register exit handlers, so unloading one would crash.
    library: OnceLock<Result<ManuallyDrop<Library>, Attempt>>,
}

impl Candidate {
    fn load(&self) -> Result<&Library, &Attempt> {
        let loaded = self.library.get_or_init(|| {
            // SAFETY: the file bears the name of one of CANN's libraries, in a place that the user
            // or the system chose, so its initialisers are trusted as those of any linked library.
            let library = unsafe { Library::new(&self.path) };
            let failed = |error: libloading::Error| Attempt {
                path: self.path.clone(),
                reason: error.to_string(),
            };
            library.map(ManuallyDrop::new).map_err(failed)
        });
        loaded.as_deref()
    }
}

impl Cann {
    /// Finds the install, as the [crate's documentation](crate) describes, and loads its runtime.
    ///
    /// The search ends at the first install, so a broken install is reported even if a later one works.
    pub fn find() -> Result<Self> {
        let (mut tried, mut blamed) = (Vec::new(), None);
        for Place { folder, named_by } in places() {
            match Self::in_folder(folder) {
                Err(Error::NotInstalled { attempts }) => tried.extend(attempts),
                Err(Error::Library { family, attempts }) => {
                    tried.extend(attempts);
                    return Err(Error::Library {
                        family,
                        attempts: tried,
                    });
                }
                found => return found,
            }
            // The other variables of a removed version are stale too, so no other install would work.
            if matches!(&named_by, Some((_, home)) if !resolve(home).exists()) {
                blamed = named_by;
                break;
            }
            blamed = blamed.or(named_by);
        }
        Err(match blamed {
            Some((name, value)) => Error::Variable {
                name,
                value,
                attempts: tried,
            },
            None => Error::NotInstalled { attempts: tried },
        })
    }

    /// Loads the runtime from `home/lib64`, and searches nowhere else.
    ///
    /// The files there are trusted to be CANN's, as those that `ASCEND_HOME_PATH` names are.
    pub fn open(home: impl AsRef<Path>) -> Result<Self> {
        Self::in_folder(library_folder(home.as_ref()))
    }

    /// A source for DCMI alone, which loads nothing yet. Use it on a host that has the driver but no
    /// CANN.
    pub fn driver_only() -> Self {
        Self {
            folder: PathBuf::new(),
            families: Default::default(),
        }
    }

    /// The folder that the libraries come from, or `None` if the loader's own search found them.
    pub fn folder(&self) -> Option<&Path> {
        Some(self.folder.as_path()).filter(|folder| !folder.as_os_str().is_empty())
    }

    fn in_folder(folder: PathBuf) -> Result<Self> {
        let cann = Self {
            folder,
            families: Default::default(),
        };
        let (mut attempts, mut loaded, mut broken) = (Vec::new(), false, false);
        for candidate in cann.candidates(Family::Runtime) {
            match candidate.load() {
                Ok(_) => loaded = true,
                Err(attempt) => {
                    broken |= exists(attempt);
                    attempts.push(attempt.clone());
                }
            }
        }
        if broken {
            Err(Error::Library {
                family: Family::Runtime.description(),
                attempts,
            })
        } else if loaded {
            Ok(cann)
        } else {
            Err(Error::NotInstalled { attempts })
        }
    }

    fn candidates(&self, family: Family) -> &[Candidate] {
        self.families[family as usize].get_or_init(|| {
            let paths = family.candidates(&self.folder).into_iter();
            paths
                .map(|path| Candidate {
                    path,
                    library: OnceLock::new(),
                })
                .collect()
        })
    }
}

// SAFETY: addresses come from CANN's own libraries, which are never unloaded.
unsafe impl Source for Cann {
    fn symbol(&self, name: &str) -> Result<NonNull<c_void>> {
        let family = Family::of(name);
        let (mut attempts, mut loaded) = (Vec::new(), false);
        let mut is_simulator = false;
        for candidate in self.candidates(family) {
            match candidate.load() {
                Ok(library) => {
                    // SAFETY: the symbol is read as a plain address.
                    let address = unsafe { library.get::<*mut c_void>(name.as_bytes()) };
                    if let Some(address) = address.ok().and_then(|address| NonNull::new(*address)) {
                        return Ok(address);
                    }
                    // SAFETY: as above.
                    is_simulator |=
                        unsafe { library.get::<*mut c_void>(b"ascendSimulator") }.is_ok();
                    loaded = true;
                    attempts.push(Attempt::lacks_symbol(candidate.path.clone()));
                }
                Err(attempt) => attempts.push(attempt.clone()),
            }
        }
        Err(if loaded {
            Error::Symbol {
                name: name.to_owned(),
                attempts,
                is_not_simulated: is_simulator && name.starts_with("aclnn"),
            }
        } else {
            Error::Library {
                family: family.description(),
                attempts,
            }
        })
    }
}

/// Whether a library that failed to load is there. For a bare name only the loader knows: its
/// message starts with the file that it could not find, which is another one if this one exists.
fn exists(attempt: &Attempt) -> bool {
    match RUNTIME.iter().find(|name| attempt.path == Path::new(name)) {
        Some(name) => !attempt.reason.starts_with(name),
        None => attempt.path.symlink_metadata().is_ok(),
    }
}
