//! Reading device memory without waiting for later work.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

use ascend_rt::Completion;
use ascend_rt::internal::check_not_capturing;

use crate::block::{ALIGNMENT, Block};
use crate::span::Span;
use crate::{DeviceBuffer, Element, Result, Stream, transfer};

/// Elements on their way to the host, from [`DeviceBuffer::to_vec_async`]. Await it, or
/// [`wait`](Self::wait). Dropping it is harmless.
///
/// CANN reports a kernel's fault only to a call that waits for the whole stream. So if later work has
/// been queued, the elements may be the result of a fault that is not yet known. That fault comes with
/// the stream's next synchronize, or the next blocking read of its later results.
#[must_use = "futures do nothing unless they are awaited"]
pub struct Download<T> {
    /// The part of a pinned block that gets the elements.
    target: Span,
    completion: Completion,
    element: PhantomData<fn() -> T>,
}

impl<T: Element> DeviceBuffer<T> {
    /// Queues a copy to the host. The result waits only for that copy, and for the work before it.
    ///
    /// [`to_vec`](Self::to_vec) waits for all that the writer's stream has queued. Call this straight
    /// after the writer instead, and then queue the next work.
    ///
    /// ```
    /// use ascend_mem::{Device, DeviceBuffer};
    ///
    /// # ascend_mem::rt::allow_simulator();
    /// let stream = Device::new(0)?.stream()?;
    /// let buffer = DeviceBuffer::from_slice(&stream, &[1, 2])?;
    /// let before = buffer.to_vec_async(&stream)?;
    /// buffer.fill(7, &stream)?;
    /// assert_eq!(before.wait()?, [1, 2]);
    /// # Ok::<(), ascend_mem::Error>(())
    /// ```
    pub fn to_vec_async(&self, stream: &Stream) -> Result<Download<T>> {
        check_not_capturing("`to_vec_async`")?;
        self.span.check_reachable_from(stream)?;
        // Only a copy that starts on a multiple of 64 bytes can be queued. Every block starts on such
        // an address.
        let lead = self.span.address() % ALIGNMENT;
        let mut source = self.span.clone();
        source.bytes.start -= lead;
        let target = Span::whole(Block::pinned(self.device(), source.len())?, source.len());
        transfer::copy(&target, &source, Some(stream))?;
        Ok(Download {
            target: target.split_at(lead).1,
            completion: stream.completion()?,
            element: PhantomData,
        })
    }
}

impl<T: Element> Download<T> {
    /// Blocks until the elements have arrived.
    pub fn wait(self) -> Result<Vec<T>> {
        self.completion.wait().map(|()| self.arrived())
    }

    fn arrived(&self) -> Vec<T> {
        let len = self.target.len() / size_of::<T>();
        // SAFETY: the copy is over, and nothing else uses the block. The elements are aligned as on
        // the device, and any bytes are a valid `T`.
        unsafe { std::slice::from_raw_parts(self.target.pointer().cast(), len) }.to_vec()
    }
}

impl<T: Element> Future for Download<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let copied = Pin::new(&mut self.completion).poll(context);
        copied.map_ok(|()| self.arrived())
    }
}

impl<T: Element> fmt::Debug for Download<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let len = self.target.len() / size_of::<T>();
        write!(f, "Download([{}; {len}])", T::DTYPE)
    }
}
