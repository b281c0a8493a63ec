//! Where an install of CANN may be.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::family::RUNTIME;

const VARIABLES: [&str; 2] = ["ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"];
const ROOT_PREFIX: &str = "/usr/local/Ascend";

/// The current version of each of Huawei's packages, inside the folder that it was installed to.
const PRODUCTS: [&str; 4] = [
    "cann",
    "ascend-toolkit/latest",
    "nnae/latest",
    "nnrt/latest",
];

/// The file in which the installer records that folder.
const RECORD: &str = "ascend_cann_install.info";

/// A folder that may hold CANN's libraries.
pub(crate) struct Place {
    /// Empty for the loader's own search.
    pub(crate) folder: PathBuf,
    /// The variable that names this install, and its value.
    pub(crate) named_by: Option<(&'static str, PathBuf)>,
}

/// Every place, in the order of the search.
pub(crate) fn places() -> impl Iterator<Item = Place> {
    let named = VARIABLES.into_iter().filter_map(|name| {
        let home = PathBuf::from(env::var_os(name).filter(|value| !value.is_empty())?);
        Some(Place {
            folder: library_folder(&home),
            named_by: Some((name, home)),
        })
    });

    // These hold link-time stubs, which load and then fail every call.
    let is_stub = |folder: &Path| folder.iter().any(|part| part == "devlib" || part == "stub");
    let has_runtime = |folder: &Path| RUNTIME.iter().any(|name| folder.join(name).exists());
    let path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let mut folders: Vec<_> = env::split_paths(&path)
        .filter(|folder| folder.is_absolute() && !is_stub(folder) && has_runtime(folder))
        .collect();

    let standard = |product| library_folder(&Path::new(ROOT_PREFIX).join(product));
    folders.extend(PRODUCTS[..2].iter().map(standard));
    folders.push(PathBuf::new());

    // Only the folders that exist, to keep the list in an error short.
    for prefix in prefixes() {
        for folder in PRODUCTS.map(|product| library_folder(&prefix.join(product))) {
            if folder.exists() && !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    named.chain(folders.into_iter().map(|folder| Place {
        folder,
        named_by: None,
    }))
}

/// The folders that packages are installed to: this user's, and then root's. The fixed ones are
/// those that Huawei's samples search (runtime, `example/common/resolve_cann_env.sh`).
fn prefixes() -> impl Iterator<Item = PathBuf> {
    let recorded = |folder: &Path| setting(&folder.join(RECORD), "Install_Path").map(PathBuf::from);
    let own = env::home_dir().map(|home| home.join("Ascend"));
    let prefixes = [
        own.as_deref().and_then(recorded),
        own,
        recorded(Path::new("/etc/Ascend")),
        Some(ROOT_PREFIX.into()),
        Some("/opt/Ascend".into()),
    ];
    // A relative one would load libraries from wherever the program was started.
    prefixes
        .into_iter()
        .flatten()
        .filter(|prefix| prefix.is_absolute())
}

/// The value of a `key=value` line in one of Huawei's files.
pub(crate) fn setting(file: &Path, key: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let mut settings = text.lines().filter_map(|line| line.split_once('='));
    let (_, value) = settings.find(|(name, _)| name.trim() == key)?;
    Some(value.trim().to_owned())
}

/// An install's folder as an absolute path.
pub(crate) fn resolve(home: &Path) -> PathBuf {
    // Cargo runs each test in its package's folder, and leaves `PWD` where the path was typed.
    match env::var_os("PWD") {
        Some(typed_in) if !home.join("lib64").exists() => Path::new(&typed_in).join(home),
        _ => std::path::absolute(home).unwrap_or_else(|_| home.into()),
    }
}

/// The folder of an install's libraries.
pub(crate) fn library_folder(home: &Path) -> PathBuf {
    let home = resolve(home);
    let usual = home.join("lib64");
    let by_architecture = home.join(format!("{}-linux/lib64", env::consts::ARCH));
    if !usual.exists() && by_architecture.exists() {
        by_architecture
    } else {
        usual
    }
}

/// The `set_env.sh` of the install that holds `library`. Before 8.5 it is beside the versions'
/// folders, and since then inside each.
pub(crate) fn script_for(library: &Path) -> Option<PathBuf> {
    let folders = library.ancestors().skip(2).take(3);
    folders
        .map(|folder| folder.join("set_env.sh"))
        .find(|script| script.is_absolute() && script.is_file())
}
