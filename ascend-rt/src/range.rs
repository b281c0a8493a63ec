//! Named ranges for Huawei's profiler.

use std::ffi::CString;
use std::sync::OnceLock;

use ascend_sys::mstx::{Mstx, mstxRangeId, signature};

use crate::Stream;
use crate::fork::check_not_forked;

/// A range in a profile, from [`Stream::range`]. It ends when it is dropped.
#[derive(Debug)]
#[must_use = "the range ends when this is dropped"]
pub struct ProfileRange(Option<(Stream, mstxRangeId, signature::mstxRangeEnd)>);

type Functions = (signature::mstxRangeStartA, signature::mstxRangeEnd);

impl Stream {
    /// Begins a named range in the timeline of Huawei's profiler, and in the simulator's trace.
    ///
    /// Where CANN's mstx library is absent, it makes no call and no allocation. It cannot fail. A name
    /// is cut at a NUL.
    ///
    /// ```
    /// # ascend_rt::allow_simulator();
    /// let stream = ascend_rt::Device::new(0)?.stream()?;
    /// let _range = stream.range("prefill");
    /// # Ok::<(), ascend_rt::Error>(())
    /// ```
    #[doc(alias = "mstx", alias = "nvtx")]
    pub fn range(&self, name: &str) -> ProfileRange {
        static FUNCTIONS: OnceLock<Option<Functions>> = OnceLock::new();
        let functions = FUNCTIONS.get_or_init(|| {
            let table = Mstx::new(self.device().backend().shared_source());
            table.mstxRangeStartA().ok().zip(table.mstxRangeEnd().ok())
        });
        ProfileRange(functions.and_then(|(start, end)| {
            let name = CString::new(name.split('\0').next()?).ok()?;
            let _bound = self.device().bind().ok()?;
            // The profiler queues a mark on the stream, which a graph must not repeat.
            let stream = self.timeline().raw.0;
            // SAFETY: the name is a C string, and the stream lives until the range ends.
            Some((self.clone(), unsafe { start(name.as_ptr(), stream) }, end))
        }))
    }
}

impl Drop for ProfileRange {
    fn drop(&mut self) {
        if let Some((stream, id, end)) = &self.0
            && check_not_forked().is_ok()
        {
            let _bound = stream.device().bind();
            // SAFETY: the range has begun, and ends once.
            unsafe { end(*id) };
        }
    }
}
