//! What this process finds of CANN, and what to fix.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::{Backend, Device, MemoryInfo, Result};

/// One function from each family of libraries.
const PARTS: [(&str, &str); 6] = [
    ("runtime", "aclInit"),
    ("descriptors", "aclCreateTensor"),
    ("operators", "aclnnKthvalue"),
    ("transfer channels", "acltdtCreateChannelWithCapacity"),
    ("operator compiler", "aclopCompileAndExecute"),
    ("driver (DCMI)", "dcmi_init"),
];

/// The back end, libraries, version, chips and environment of this process. It prints as text to
/// attach to a bug report.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// The back end, if one could be loaded.
    pub backend: Option<&'static Backend>,
    /// Each part of CANN that was found, and its library file. The file is `None` for a part that is
    /// linked into this program.
    pub libraries: Vec<(&'static str, Option<PathBuf>)>,
    /// ACL's version: 1.13 in CANN 8.1, 1.16 in 8.5, and 1.17 after that.
    pub acl_version: Option<[i32; 3]>,
    /// Each visible device that could be opened, and its memory.
    pub devices: Vec<(Device, MemoryInfo)>,
    /// The variables that CANN and this project read, where they are set.
    pub environment: Vec<(String, String)>,
    /// What is wrong, and what to do about it.
    pub problems: Vec<String>,
}

impl Report {
    /// Loads every library and opens every device. Each failure is listed in `problems`.
    pub fn collect() -> Self {
        let variables = std::env::vars_os()
            .map(|(name, value)| (name.display().to_string(), value.display().to_string()));
        let mut environment: Vec<_> = variables
            .filter(|(name, _)| name.starts_with("ASCEND_") || name == "LD_LIBRARY_PATH")
            .collect();
        environment.sort();
        let mut report = Self {
            environment,
            ..Self::default()
        };
        if let Err(error) = report.look() {
            report.problems.push(error.to_string());
        }
        report
    }

    fn look(&mut self) -> Result<()> {
        let backend = *self.backend.insert(Backend::get()?);
        for (part, function) in PARTS {
            match backend.library_of(function) {
                Ok(file) => self.libraries.push((part, file)),
                Err(error) => self.problems.push(format!("{part}: {error}")),
            }
        }
        // Without this variable every operator fails (opbase, `aclnn_engine/kernel_utils.cpp`).
        let kernels = std::env::var_os("ASCEND_OPP_PATH").unwrap_or_default();
        if !backend.is_simulated() && !Path::new(&kernels).is_dir() {
            self.problems.push(
                "ASCEND_OPP_PATH names no folder, so operators will find no kernels: source CANN's set_env.sh".into(),
            );
        }
        let count = Device::count()?;
        let [mut major, mut minor, mut patch] = [0; 3];
        // SAFETY: the pointers are to locals.
        let code = unsafe { backend.acl().aclrtGetVersion()?(&mut major, &mut minor, &mut patch) };
        backend.check("aclrtGetVersion", code, None)?;
        self.acl_version = Some([major, minor, patch]);
        if (major, minor) < (1, 13) {
            self.problems.push(
                "this CANN is older than 8.1, the oldest that is supported: upgrade it".into(),
            );
        }
        // With no device, the error for device 0 gives the reason.
        for ordinal in 0..count.max(1) {
            match Device::new(ordinal).and_then(|device| Ok((device.clone(), device.memory()?))) {
                Ok(device) => self.devices.push(device),
                Err(error) => self.problems.push(error.to_string()),
            }
        }
        let list = self
            .environment
            .iter()
            .find(|(name, _)| name == "ASCEND_RT_VISIBLE_DEVICES");
        if let Some((name, list)) =
            list.filter(|(_, list)| count > 0 && list.split(',').count() > count as usize)
        {
            self.problems.push(format!("CANN took only {count} of the entries of {name}={list:?}: list this container's ids, from 0, rising, without spaces"));
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "ascend-rt {} on {}",
            env!("CARGO_PKG_VERSION"),
            std::env::consts::ARCH
        )?;
        writeln!(
            f,
            "back end: {}",
            self.backend.map_or("none".into(), ToString::to_string)
        )?;
        if let Some([major, minor, patch]) = self.acl_version {
            writeln!(f, "ACL: {major}.{minor}.{patch}")?;
        }
        for (part, file) in &self.libraries {
            writeln!(
                f,
                "{part}: {}",
                file.as_ref()
                    .map_or("built in".into(), |file| file.display().to_string())
            )?;
        }
        for (device, MemoryInfo { free, total }) in &self.devices {
            writeln!(
                f,
                "device {}: {} ({}), {} of {} MiB free",
                device.ordinal(),
                device.soc_name(),
                device.family(),
                free >> 20,
                total >> 20
            )?;
        }
        self.environment
            .iter()
            .try_for_each(|(name, value)| writeln!(f, "{name}={value:?}"))?;
        self.problems
            .iter()
            .try_for_each(|problem| writeln!(f, "to fix: {problem}"))
    }
}
