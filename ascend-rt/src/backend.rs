//! Choosing what answers the C calls, once for the process.

use std::ffi::CStr;
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ascend_sys::acl::{ACL_ERROR_REPEAT_INITIALIZE, Acl};
use ascend_sys::aclnn::Aclnn;
use ascend_sys::dcmi::Dcmi;
use ascend_sys::{Cann, Source};
use parking_lot::Mutex;

use crate::{CallError, Device, Error, Result, acl_call};

static BACKEND: OnceLock<Backend> = OnceLock::new();
static CHOOSING: Mutex<()> = Mutex::new(());
static SIMULATOR_ALLOWED: AtomicBool = AtomicBool::new(false);
static CACHES: Mutex<Vec<ReleaseCache>> = Mutex::new(Vec::new());

type ReleaseCache = fn(&Device) -> Result<()>;

/// Lets this process use the simulator when `ASCEND_BACKEND` is unset and no CANN library exists at
/// all. A line on stderr then says so. Call this before anything that needs a device.
#[cfg(feature = "sim")]
pub fn allow_simulator() {
    SIMULATOR_ALLOWED.store(true, Ordering::Relaxed);
}

/// Like [`allow_simulator`], but streams run their work only when something waits for it. That exposes
/// a missing wait.
#[cfg(feature = "sim")]
pub fn allow_simulator_for_tests() {
    ascend_sim::control::prefer_lazy_streams();
    allow_simulator();
}

/// CANN or the simulator, and its function tables.
#[derive(Debug)]
pub struct Backend {
    source: Arc<dyn Source>,
    acl: Acl,
    aclnn: Aclnn,
    dcmi: Dcmi,
    is_library: bool,
    started: Mutex<bool>,
}

impl Backend {
    /// The back end of this process, chosen and loaded on first use. It does not call `aclInit`.
    #[inline]
    pub fn get() -> Result<&'static Self> {
        BACKEND.get().map_or_else(Self::choose, Ok)
    }

    /// Makes `source` the back end, whatever the environment says, unless one is in use already.
    pub fn install(source: Arc<dyn Source>) -> Result<&'static Self> {
        let _choosing = CHOOSING.lock();
        match BACKEND.get() {
            Some(chosen) => Err(Error::Backend(format!(
                "the back end is already chosen: {chosen}"
            ))),
            None => Ok(BACKEND.get_or_init(|| Self::new(source, false))),
        }
    }

    fn new(source: Arc<dyn Source>, is_library: bool) -> Self {
        // Any source may forward its calls to the simulator, so always install this hook. Whatever it
        // cannot release is reported as a leak.
        #[cfg(feature = "sim")]
        ascend_sim::before_leak_check(|| drop(release_caches()));
        let (acl, aclnn, dcmi) = (
            Acl::new(source.clone()),
            Aclnn::new(source.clone()),
            Dcmi::new(source.clone()),
        );
        Self {
            source,
            acl,
            aclnn,
            dcmi,
            is_library,
            started: Mutex::new(false),
        }
    }

    pub(crate) fn shared_source(&self) -> Arc<dyn Source> {
        Arc::clone(&self.source)
    }

    #[cold]
    fn choose() -> Result<&'static Self> {
        let _choosing = CHOOSING.lock();
        if let Some(chosen) = BACKEND.get() {
            return Ok(chosen);
        }
        let wanted = std::env::var_os("ASCEND_BACKEND").unwrap_or_default();
        let backend = match wanted.to_str() {
            Some("cann") => Self::new(Arc::new(Cann::find()?), true),
            Some("sim") => Self::simulator()?,
            Some("") => match Cann::find() {
                Err(ascend_sys::Error::NotInstalled { .. })
                    if SIMULATOR_ALLOWED.load(Ordering::Relaxed) =>
                {
                    let notice = b"ascend-rt: CANN is not installed, so this runs on the simulator, not on an NPU\n";
                    // Not `eprintln!`, which panics on a closed stderr.
                    let _ = std::io::Write::write_all(&mut std::io::stderr(), notice);
                    Self::simulator()?
                }
                Err(absent @ ascend_sys::Error::NotInstalled { .. }) => {
                    let choices = "Source CANN's set_env.sh, or for the simulator build with the feature `sim` and set ASCEND_BACKEND=sim";
                    return Err(Error::Backend(format!("{absent}\n{choices}")));
                }
                found => Self::new(Arc::new(found?), true),
            },
            _ => {
                return Err(Error::Backend(format!(
                    "ASCEND_BACKEND is {wanted:?}; it must be `cann`, `sim` or unset"
                )));
            }
        };
        Ok(BACKEND.get_or_init(|| backend))
    }

    #[cfg(feature = "sim")]
    fn simulator() -> Result<Self> {
        Ok(Self::new(Arc::new(ascend_sim::Simulator::new()), false))
    }

    #[cfg(not(feature = "sim"))]
    fn simulator() -> Result<Self> {
        Err(Error::Backend(
            "ASCEND_BACKEND is `sim`, but this program was built without ascend-rt's feature `sim`"
                .into(),
        ))
    }

    /// ACL's functions.
    #[inline]
    pub fn acl(&self) -> &Acl {
        &self.acl
    }

    /// The operators' functions.
    #[inline]
    pub fn aclnn(&self) -> &Aclnn {
        &self.aclnn
    }

    /// The driver's management functions.
    pub fn dcmi(&self) -> &Dcmi {
        &self.dcmi
    }

    /// Looks up any C function by name, also one that no table declares.
    pub fn source(&self) -> &dyn Source {
        &*self.source
    }

    /// Whether the simulator answers, in process or as a library under CANN's names. Use it only to
    /// label results. If your code branches on it, the simulator does not test the branch that runs on
    /// hardware.
    pub fn is_simulated(&self) -> bool {
        self.source.symbol("ascendSimulator").is_ok()
    }

    /// The shared library that a function comes from, or `None` if it is part of this program.
    pub fn library_of(&self, function: &str) -> Result<Option<PathBuf>> {
        Ok(ascend_sys::library_of(self.source.symbol(function)?).filter(|_| self.is_library))
    }

    /// Calls `aclInit` once. It is no error if other code has called it already.
    pub(crate) fn start(&self) -> Result<()> {
        let mut started = self.started.lock();
        if !*started {
            // SAFETY: a null path asks for the default configuration.
            match unsafe { self.acl.aclInit()?(std::ptr::null()) } {
                ACL_ERROR_REPEAT_INITIALIZE => drop(self.take_message()),
                code => self.check("aclInit", code, None)?,
            }
            *started = true;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn check(&self, call: &'static str, code: i32, device: Option<u32>) -> Result<()> {
        if code == 0 {
            Ok(())
        } else {
            Err(self.error(call, code, device))
        }
    }

    #[cold]
    pub(crate) fn error(&self, call: &'static str, code: i32, device: Option<u32>) -> Error {
        Error::Call(Arc::new(CallError {
            call,
            code,
            device,
            message: self.take_message(),
            earlier_fault: device.and_then(Device::first_fault),
        }))
    }

    /// Takes CANN's latest error message for this thread, as one line. Call it after an expected
    /// failure too, or that message would appear in a later, unrelated error.
    pub(crate) fn take_message(&self) -> String {
        // SAFETY: it takes nothing.
        let text = self
            .acl
            .aclGetRecentErrMsg()
            .map_or(std::ptr::null(), |recent| unsafe { recent() });
        if text.is_null() {
            return String::new();
        }
        // SAFETY: a C string that lives until this thread's next call.
        let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Releases the caches, resets each device that was opened here, and calls `aclFinalize`. No other
    /// function of this project does that, and a program does not need to.
    ///
    /// # Safety
    /// No stream, event or buffer is alive, and nothing in the process uses CANN afterwards.
    pub unsafe fn finalize(&self) -> Result<()> {
        release_caches()?;
        for device in Device::opened() {
            // SAFETY: the caller's promise.
            unsafe { acl_call!(device, aclrtResetDevice(device.ordinal() as i32))? };
        }
        // SAFETY: the caller's promise.
        self.check("aclFinalize", unsafe { self.acl.aclFinalize()?() }, None)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_simulated() {
            "the simulator"
        } else {
            "CANN"
        })?;
        match self.library_of("aclInit") {
            Ok(Some(file)) => write!(f, ", loaded from {}", file.display()),
            _ => Ok(()),
        }
    }
}

/// Registers a function that [`release_caches`] calls for each device.
pub fn on_release_caches(release: ReleaseCache) {
    CACHES.lock().push(release);
}

/// Waits for the queued work on dropped buffers, and returns all cached memory and events to the
/// driver.
pub fn release_caches() -> Result<()> {
    let caches = CACHES.lock().clone();
    let release = |device: Device| {
        caches
            .iter()
            .map(|release| release(&device))
            .fold(Ok(()), Result::and)
            .and(device.release_handles())
    };
    Device::opened().map(release).fold(Ok(()), Result::and)
}
