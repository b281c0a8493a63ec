//! The ways to make a communicator.
//!
//! None uses `HcclCommInitAll`, since destroying its communicators resets their devices. None passes
//! an `HcclCommConfig`, whose layout changes with each version of CANN.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::thread;

use ascend_sys::hccl::HcclComm;

use crate::communicator::{Raw, turn};
use crate::error::{hccl_call, require};
use crate::launcher::Launcher;
use crate::{Communicator, Device, Error, Result, RootInfo, chip};

impl Communicator {
    /// Makes a communicator for each of these devices, with each device's position in the list as its
    /// rank.
    ///
    /// Use each from a thread of its own.
    pub fn for_devices(devices: &[Device]) -> Result<Vec<Self>> {
        let mut sorted = Vec::from_iter(devices);
        sorted.sort_unstable_by_key(|device| device.ordinal());
        sorted.dedup();
        require!(
            !devices.is_empty() && sorted.len() == devices.len(),
            InvalidArgument,
            "a communicator needs one or more devices, each once, not {devices:?}"
        );
        let size = devices.len() as u32;
        chip::check_size(devices[0].family(), size, true)?;
        // All turns at once and in one order, so that two such calls cannot block each other.
        let _turns = sorted.into_iter().map(turn).collect::<Result<Vec<_>>>()?;
        let info = &RootInfo::new(&devices[0])?;
        let results: Vec<_> = thread::scope(|scope| {
            let start = |(rank, device)| {
                let join = move || Self::join(device, info, rank, size);
                thread::Builder::new().spawn_scoped(scope, join)
            };
            let threads = Vec::from_iter((0..).zip(devices).map(start));
            let results = threads.into_iter().map(|thread| match thread {
                Ok(thread) => (thread.join()).unwrap_or_else(|it| std::panic::resume_unwind(it)),
                Err(error) => Err(Error::Rendezvous(format!("cannot start a thread: {error}"))),
            });
            results.collect()
        });
        results.into_iter().collect()
    }

    /// Joins as `rank` of `size` ranks. It returns once all have joined with the same `info`.
    pub fn from_root_info(device: &Device, info: &RootInfo, rank: u32, size: u32) -> Result<Self> {
        check_rank(device, rank, size)?;
        let _turn = turn(device)?;
        Self::join(device, info, rank, size)
    }

    /// Joins the ranks that a launcher such as `torchrun` has started, on device `LOCAL_RANK`, or
    /// without that variable on device `RANK`. See [`from_env_on`](Self::from_env_on).
    pub fn from_env() -> Result<Self> {
        let launcher = Launcher::from_env()?;
        Self::launched(&Device::new(launcher.local_rank)?, &launcher)
    }

    /// Joins as rank `RANK` of `WORLD_SIZE`, and returns once all have joined.
    ///
    /// Rank 0 passes its root info on through a store at `MASTER_ADDR` and `MASTER_PORT`, as PyTorch
    /// does, so some of the ranks may be PyTorch's. The store has no authentication.
    pub fn from_env_on(device: &Device) -> Result<Self> {
        Self::launched(device, &Launcher::from_env()?)
    }

    fn launched(device: &Device, launcher: &Launcher) -> Result<Self> {
        check_rank(device, launcher.rank, launcher.size)?;
        let info = launcher.share_root_info(device)?;
        Self::from_root_info(device, &info, launcher.rank, launcher.size)
    }

    /// Joins as `rank` of a rank table, such as `ascend-sched place --rank-table` writes. It returns
    /// once all have joined.
    ///
    /// `device` must be the chip that the table gives this rank, and each rank needs a process.
    pub fn from_rank_table(device: &Device, path: impl AsRef<Path>, rank: u32) -> Result<Self> {
        let path = path.as_ref();
        chip::check_size(device.family(), 1, true)?;
        let name = CString::new(path.as_os_str().as_bytes()).ok();
        let Some(name) = name.filter(|_| path.is_file()) else {
            let message = format!("the rank table {path:?} is not a file");
            return Err(Error::InvalidArgument(message));
        };
        let _turn = turn(device)?;
        // SAFETY: the name is a C string.
        Self::create(device, rank, |raw| unsafe {
            hccl_call!(device, HcclCommInitClusterInfo(name.as_ptr(), rank, raw))
        })
    }

    fn join(device: &Device, info: &RootInfo, rank: u32, size: u32) -> Result<Self> {
        // SAFETY: the root info is whole.
        Self::create(device, rank, |raw| unsafe {
            hccl_call!(device, HcclCommInitRootInfo(size, &*info.0, rank, raw))
        })
    }

    /// The device's turn is held for this thread.
    fn create(
        device: &Device,
        rank: u32,
        init: impl FnOnce(&mut HcclComm) -> Result<()>,
    ) -> Result<Self> {
        let (_bound, mut raw) = (device.bind()?, std::ptr::null_mut());
        init(&mut raw)?;
        // SAFETY: `init` has just made it.
        unsafe { Self::adopt(device, Raw(raw), rank) }
    }
}

fn check_rank(device: &Device, rank: u32, size: u32) -> Result<()> {
    require!(
        rank < size,
        InvalidArgument,
        "there is no rank {rank} among {size}"
    );
    chip::check_size(device.family(), size, false)
}
