//! Which libraries may hold a symbol. It differs between CANN 8.1 and 8.5, so each family lists both.
//!
//! The prefixes and files are those of Huawei's tables of headers and libraries (runtime,
//! `docs/zh/api_ref/01_overview.md`, and the same page of the application guide).

use std::env;
use std::path::{Path, PathBuf};

use crate::acl::Acl;
use crate::aclnn::Aclnn;
use crate::places::setting;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Runtime,
    Transfer,
    SingleOperators,
    Descriptors,
    Operators,
    Collectives,
    Models,
    Profiler,
    Ranges,
    Blas,
    Media,
    Retrieval,
    /// Names that do not tell their library, such as `aclGetViewShape` and `aclSetCompileopt`.
    Other,
    Dcmi,
}

pub(crate) const RUNTIME: [&str; 2] = ["libacl_rt.so", "libascendcl.so"];

/// The first prefix that a symbol has decides its family.
const PREFIXES: [(&str, Family); 20] = [
    ("aclrt", Family::Runtime),
    ("aclsys", Family::Runtime),
    ("aclmdlRI", Family::Runtime),
    // Only the simulator has this symbol, and asking CANN for it must load nothing more.
    ("ascendSimulator", Family::Runtime),
    ("aclnn", Family::Operators),
    ("acltdt", Family::Transfer),
    ("aclop", Family::SingleOperators),
    ("Hccl", Family::Collectives),
    ("Hcom", Family::Collectives),
    ("aclmdl", Family::Models),
    ("acldump", Family::Models),
    ("aclprof", Family::Profiler),
    ("mstx", Family::Ranges),
    ("aclblas", Family::Blas),
    ("acldvpp", Family::Media),
    ("aclvdec", Family::Media),
    ("aclvenc", Family::Media),
    ("hi_mpi", Family::Media),
    ("aclfv", Family::Retrieval),
    ("dcmi", Family::Dcmi),
];

const SINGLE_OPERATORS: [&str; 2] = ["libacl_op_executor.so", "libacl_op_compiler.so"];
const DRIVER_FOLDERS: [&str; 3] = [
    "",
    "/usr/local/Ascend/driver/lib64/driver",
    "/usr/local/dcmi",
];

impl Family {
    pub(crate) const COUNT: usize = Self::Dcmi as usize + 1;

    pub(crate) fn of(symbol: &str) -> Self {
        let by_prefix = PREFIXES.iter().find(|(start, _)| symbol.starts_with(start));
        match by_prefix {
            _ if matches!(symbol, "aclnnInit" | "aclnnFinalize") => Self::Descriptors,
            Some(&(_, family)) => family,
            None if Aclnn::NAMES.contains(&symbol) => Self::Descriptors,
            None if symbol.ends_with("TensorDesc") => Self::SingleOperators,
            // These are in the runtime's table, but not in its library.
            None if symbol.contains("Tensor") || symbol.contains("Compileopt") => Self::Other,
            None if Acl::NAMES.contains(&symbol) => Self::Runtime,
            None => Self::Other,
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Runtime | Self::Other => "CANN's runtime library",
            Self::Transfer => "CANN's tensor transfer library",
            Self::SingleOperators => "CANN's operator compiler",
            Self::Descriptors => "CANN's operator base library",
            Self::Operators => "any operator library (is CANN's kernels package installed?)",
            Self::Collectives => "CANN's collective communication library (HCCL)",
            Self::Models => "CANN's model library",
            Self::Profiler => "CANN's profiler",
            Self::Ranges => "CANN's library of profiling ranges (mstx)",
            Self::Blas => "CANN's BLAS library",
            Self::Media => "CANN's media libraries (DVPP)",
            Self::Retrieval => "CANN's feature vector library",
            Self::Dcmi => "the driver's DCMI library",
        }
    }

    /// The files to search, in order. An empty `folder` leaves the search to the loader.
    pub(crate) fn candidates(self, folder: &Path) -> Vec<PathBuf> {
        let inside = |names: &[&str]| Vec::from_iter(names.iter().map(|name| folder.join(name)));
        // Before 8.5, libascendcl.so held what these libraries hold now.
        let after_runtime = |names: &[&str]| [inside(&RUNTIME), inside(names)].concat();
        match self {
            Self::Runtime => inside(&RUNTIME),
            Self::Transfer => inside(&["libacl_tdt_channel.so", "libacl_tdt_queue.so"]),
            Self::SingleOperators => [
                inside(&["libascendcl.so"]),
                inside(&SINGLE_OPERATORS),
                inside(&["libascend_dump.so"]),
            ]
            .concat(),
            Self::Descriptors => inside(&["libnnopbase.so"]),
            Self::Operators => [
                custom_operators(),
                matching(folder, "libopapi_", ".so"),
                inside(&["libopapi.so"]),
                matching(folder, "libaclnn_", ".so"),
                vendor_operators(),
            ]
            .concat(),
            // In this order, since libhccl.so finds libhcomm.so's older functions of the same
            // names through `RTLD_NEXT` (hccl, `src/ops/barrier/barrier_op.cc`).
            Self::Collectives => inside(&["libhccl.so", "libhcomm.so"]),
            Self::Models => after_runtime(&["libacl_mdl.so", "libascend_dump.so"]),
            Self::Profiler => after_runtime(&["libmsprofiler.so"]),
            Self::Ranges => {
                let tools = (folder.parent().filter(|home| home.is_absolute()))
                    .map(|home| home.join("tools/mstx/lib64/libms_tools_ext.so"));
                [inside(&["libms_tools_ext.so"]), Vec::from_iter(tools)].concat()
            }
            Self::Blas => inside(&["libacl_cblas.so"]),
            Self::Media => [
                inside(&["libacl_dvpp.so", "libacl_dvpp_op.so"]),
                matching(folder, "libacl_", "_mpi.so"),
            ]
            .concat(),
            Self::Retrieval => inside(&["libacl_retr.so"]),
            Self::Other => [
                after_runtime(&["libnnopbase.so", "libacl_mdl.so"]),
                inside(&SINGLE_OPERATORS),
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

const VENDOR_LIBRARY: &str = "op_api/lib/libcust_opapi.so";

fn custom_operators() -> Vec<PathBuf> {
    let vendors = env::var_os("ASCEND_CUSTOM_OPP_PATH").unwrap_or_default();
    env::split_paths(&vendors)
        .filter(|vendor| !vendor.as_os_str().is_empty())
        .map(|vendor| vendor.join(VENDOR_LIBRARY))
        .collect()
}

/// The operator packages that were installed into CANN's own folder (op-plugin,
/// `op_plugin/utils/op_api_common.cpp`).
fn vendor_operators() -> Vec<PathBuf> {
    let Some(kernels) = env::var_os("ASCEND_OPP_PATH").filter(|path| !path.is_empty()) else {
        return Vec::new();
    };
    let vendors = Path::new(&kernels).join("vendors");
    let names = setting(&vendors.join("config.ini"), "load_priority").unwrap_or_default();
    names
        .split(',')
        .map(|name| vendors.join(name.trim()).join(VENDOR_LIBRARY))
        .filter(|file| file.exists())
        .collect()
}

fn matching(folder: &Path, prefix: &str, suffix: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .filter(|entry| {
            entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.starts_with(prefix) && name.ends_with(suffix))
        })
        .map(|entry| entry.path())
        .collect();
    files.sort();
    files
}
