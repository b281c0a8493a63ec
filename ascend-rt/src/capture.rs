//! CANN's graph capture, on which `ascend_mem::Graph` is built.
//!
//! CANN forbids waiting for a capturing stream, and even querying it. But other threads and our pools
//! do both at any time. So the capture runs on a private stream, not on the user's. On the capturing
//! thread, [`Stream::as_raw`] returns the private stream's handle.

use std::cell::Cell;
use std::ptr::{null, null_mut};

use ascend_sys::acl::*;

use crate::context::Raw;
use crate::device::defer;
use crate::fork::check_not_forked;
use crate::timeline::Timeline;
use crate::{Device, Error, Result, Stream, acl_call};

thread_local! {
    /// The stream that this thread is capturing, or null.
    static CAPTURED: Cell<*const Timeline> = const { Cell::new(null()) };
    /// The handle that replaces the captured stream's handle on this thread.
    static PRIVATE_STREAM: Cell<aclrtStream> = const { Cell::new(null_mut()) };
}

/// The handle on which this thread queues work for `timeline`.
#[inline(always)]
pub(crate) fn handle_of(timeline: &Timeline) -> aclrtStream {
    #[cold]
    #[inline(never)]
    fn while_capturing(timeline: &Timeline) -> aclrtStream {
        match std::ptr::eq(CAPTURED.get(), timeline) {
            true => PRIVATE_STREAM.get(),
            false => timeline.raw.0,
        }
    }

    match is_capturing() {
        true => while_capturing(timeline),
        false => timeline.raw.0,
    }
}

/// Whether this thread is capturing a stream.
#[inline(always)]
pub fn is_capturing() -> bool {
    !CAPTURED.get().is_null()
}

/// Refuses `what` if this thread is capturing.
#[inline]
pub fn check_not_capturing(what: &str) -> Result<()> {
    match is_capturing() {
        true => Err(cannot_capture(what)),
        false => Ok(()),
    }
}

/// The error that says that `what` cannot be captured.
#[cold]
pub fn cannot_capture(what: &str) -> Error {
    Error::InvalidArgument(format!(
        "{what} cannot be captured in a graph; do it before or after the capture"
    ))
}

/// Runs `work` as if this thread were not capturing.
pub fn uncaptured<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(*const Timeline);

    impl Drop for Restore {
        fn drop(&mut self) {
            CAPTURED.set(self.0);
        }
    }

    let _restore = Restore(CAPTURED.replace(null()));
    work()
}

/// This thread's capture of a stream. Dropping it discards what was captured.
#[derive(Debug)]
pub struct Capture<'a> {
    /// `None` if the chip or CANN cannot capture.
    model: Option<Model>,
    _stream: std::marker::PhantomData<(&'a Stream, *const ())>,
}

/// CANN's graph, and the private stream that captured it.
#[derive(Debug)]
pub struct Model {
    device: Device,
    stream: Raw,
    /// Null until the capture has ended.
    raw: Raw,
}

impl<'a> Capture<'a> {
    /// Fails if this thread is capturing already.
    pub fn begin(stream: &'a Stream) -> Result<Self> {
        check_not_capturing("another capture")?;
        let model = match Model::begin(stream.device()) {
            Err(Error::Load(_)) => None,
            Err(error) if error.code() == Some(ACL_ERROR_RT_FEATURE_NOT_SUPPORT) => None,
            begun => Some(begun?),
        };
        let private = model.as_ref().map(|model| model.stream.0);
        PRIVATE_STREAM.set(private.unwrap_or(stream.as_raw()));
        CAPTURED.set(&**stream.timeline());
        Ok(Self {
            model,
            _stream: std::marker::PhantomData,
        })
    }

    /// Whether CANN records the work. If not, the caller must record the work itself, and must not
    /// queue it.
    pub fn is_native(&self) -> bool {
        self.model.is_some()
    }

    /// Ends the capture. Returns the graph, if the capture [is native](Self::is_native).
    pub fn end(mut self) -> Result<Option<Model>> {
        let model = self.model.take();
        model.map(Model::end).transpose()
    }
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        CAPTURED.set(null());
        // Ignore a failure here: it follows from the error that the caller is already reporting.
        drop(self.model.take().map(Model::end));
    }
}

impl Model {
    fn begin(device: &Device) -> Result<Self> {
        let (_bound, mut stream) = (device.bind()?, null_mut());
        // SAFETY: the pointer is to a local.
        unsafe { acl_call!(device, aclrtCreateStream(&mut stream))? };
        let model = Self {
            device: device.clone(),
            stream: Raw(stream),
            raw: Raw(null_mut()),
        };
        // This mode restricts no other thread.
        let mode = ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL;
        // SAFETY: the stream is alive, and of the bound device.
        unsafe { acl_call!(device, aclmdlRICaptureBegin(stream, mode))? };
        Ok(model)
    }

    fn end(mut self) -> Result<Self> {
        // Try three times. If the capture never ends, CANN refuses this thread's blocking copies for
        // ever.
        let bind = || self.device.bind();
        let (_bound, mut raw) = (bind().or_else(|_| bind()).or_else(|_| bind())?, null_mut());
        // SAFETY: the stream is alive, and the pointer is to a local.
        unsafe { acl_call!(self.device, aclmdlRICaptureEnd(self.stream.0, &mut raw))? };
        self.raw = Raw(raw);
        Ok(self)
    }

    /// Queues the graph.
    ///
    /// # Safety
    /// `stream` is of the graph's device, which is bound. All memory that the graph uses is alive and
    /// its use is ordered on `stream`.
    pub unsafe fn execute(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            acl_call!(
                self.device,
                aclmdlRIExecuteAsync(self.raw.0, stream.as_raw())
            )
        }
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        if check_not_forked().is_err() {
            return;
        }
        let destroyed = self.device.destroy_graph([self.raw, self.stream]);
        defer(&self.device, "dropping a graph", destroyed);
    }
}

impl Device {
    /// Destroys a graph, which may be null, and its private stream. If CANN refuses, keeps them and
    /// retries later.
    pub(crate) fn destroy_graph(&self, [mut graph, stream]: [Raw; 2]) -> Result<()> {
        // SAFETY: neither is used again. CANN refuses to destroy a graph that is still running.
        let destroyed = self.bind().and_then(|_bound| unsafe {
            if !graph.0.is_null() {
                acl_call!(self, aclmdlRIDestroy(graph.0))?;
                graph.0 = null_mut();
            }
            acl_call!(self, aclrtDestroyStream(stream.0))
        });
        destroyed.inspect_err(|_| self.0.undestroyed_graphs.lock().push([graph, stream]))
    }
}
