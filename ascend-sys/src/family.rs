//! Which libraries may hold a symbol. It differs between CANN 8.1 and 8.5, so each family lists both.

use std::path::{Path, PathBuf};

use crate::aclnn::Aclnn;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Runtime,
    Transfer,
    SingleOperators,
    Descriptors,
    Operators,
    Dcmi,
}

pub(crate) const RUNTIME: [&str; 2] = ["libacl_rt.so", "libascendcl.so"];

const DRIVER_FOLDERS: [&str; 3] = [
    "",
    "/usr/local/Ascend/driver/lib64/driver",
    "/usr/local/dcmi",
];

impl Family {
    pub(crate) const COUNT: usize = Self::Dcmi as usize + 1;

    pub(crate) fn of(symbol: &str) -> Self {
        match symbol {
            "aclnnInit" | "aclnnFinalize" => Self::Descriptors,
            _ if symbol.starts_with("aclnn") => Self::Operators,
            _ if symbol.starts_with("acltdt") => Self::Transfer,
            _ if symbol.starts_with("aclop") || symbol.ends_with("TensorDesc") => {
                Self::SingleOperators
            }
            _ if symbol.starts_with("dcmi") => Self::Dcmi,
            _ if Aclnn::NAMES.contains(&symbol) => Self::Descriptors,
            _ => Self::Runtime,
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Runtime => "CANN's runtime library",
            Self::Transfer => "CANN's tensor transfer library",
            Self::SingleOperators => "CANN's operator compiler",
            Self::Descriptors => "CANN's operator base library",
            Self::Operators => "any operator library (is CANN's kernels package installed?)",
            Self::Dcmi => "the driver's DCMI library",
        }
    }

    /// The files to search, in order. An empty `folder` leaves the search to the loader.
    pub(crate) fn candidates(self, folder: &Path) -> Vec<PathBuf> {
        let inside = |names: &[&str]| names.iter().map(|name| folder.join(name)).collect();
        match self {
            Self::Runtime => inside(&RUNTIME),
            Self::Transfer => inside(&["libacl_tdt_channel.so"]),
            Self::SingleOperators => inside(&[
                "libascendcl.so",
                "libacl_op_executor.so",
                "libacl_op_compiler.so",
            ]),
            Self::Descriptors => inside(&["libnnopbase.so"]),
            Self::Operators => [
                custom_operators(),
                starting_with(folder, "libopapi_"),
                inside(&["libopapi.so"]),
                starting_with(folder, "libaclnn_"),
            ]
            .concat(),
            Self::Dcmi => {
                let beside = Some(folder.join("libdcmi.so"))
                    .filter(|file| file.is_absolute() && file.exists());
                let driver = DRIVER_FOLDERS.map(|folder| Path::new(folder).join("libdcmi.so"));
                beside.map_or(driver.to_vec(), |file| vec![file])
            }
        }
    }
}

fn custom_operators() -> Vec<PathBuf> {
    let vendors = std::env::var_os("ASCEND_CUSTOM_OPP_PATH").unwrap_or_default();
    std::env::split_paths(&vendors)
        .filter(|vendor| !vendor.as_os_str().is_empty())
        .map(|vendor| vendor.join("op_api/lib/libcust_opapi.so"))
        .collect()
}

fn starting_with(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .filter(|entry| {
            entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.starts_with(prefix) && name.ends_with(".so"))
        })
        .map(|entry| entry.path())
        .collect();
    files.sort();
    files
}
