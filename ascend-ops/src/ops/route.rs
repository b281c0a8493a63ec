//! The choice between one of CANN's fused operators and the same result from plain ones.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Result;
use crate::error::refusal;
use crate::launch::{Launcher, is_switched_on};

/// How a method gets its result. No fused operator serves every chip, dtype, shape and version of
/// CANN, so the methods that have one can also do without it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Route {
    /// By one fused operator of CANN's.
    Fused,
    /// By several plain operators. This takes more time and memory, and may round differently.
    Composed,
}

#[derive(Clone, Copy)]
enum Question {
    None,
    Asked,
    Answered(Route),
}

thread_local! {
    static QUESTION: Cell<Question> = const { Cell::new(Question::None) };
}

static FUSES: LazyLock<AtomicBool> = LazyLock::new(|| (!is_switched_on("ASCEND_NO_FUSION")).into());

/// With `false`, every method in the process takes the [composed](Route::Composed) route, which helps
/// to tell whether a fused operator is at fault. `ASCEND_NO_FUSION=1` turns fusion off from the start.
pub fn set_fusion(fuses: bool) {
    FUSES.store(fuses, Ordering::Relaxed);
}

impl Route {
    /// Tells which route the first method in `call` that has two routes would take.
    ///
    /// That method checks its operands, launches nothing, and returns an error, which `call` must pass
    /// on. Whatever `call` does before that method runs as usual. It is an error if `call` reaches no
    /// such method.
    ///
    /// ```
    /// use ascend_ops::{DType, Device, Route, Tensor};
    ///
    /// # ascend_ops::rt::allow_simulator();
    /// let stream = Device::new(0)?.stream()?;
    /// let q = Tensor::zeros(&stream, DType::F16, [1, 8, 5, 20])?;
    /// // CANN needs a head size that is a multiple of 16.
    /// let route = Route::of(|| q.attention(&q, &q, Default::default()))?;
    /// assert_eq!(route, Route::Composed);
    /// # Ok::<(), ascend_ops::Error>(())
    /// ```
    pub fn of<T>(call: impl FnOnce() -> Result<T>) -> Result<Self> {
        /// Ends the question after a panic too.
        struct Restore(Question);

        impl Drop for Restore {
            fn drop(&mut self) {
                QUESTION.set(self.0);
            }
        }

        let _restore = Restore(QUESTION.replace(Question::Asked));
        let result = call();
        match QUESTION.get() {
            Question::Answered(route) => Ok(route),
            _ => result.and(Err(refusal!(
                Argument,
                "no method with two routes was called"
            ))),
        }
    }
}

/// Whether a method is to launch `operator`, given whether the chip and the operands suit it. The
/// method must have launched nothing yet.
pub(super) fn fuses<P>(operator: &Launcher<P>, suits: bool) -> Result<bool> {
    #[cfg(test)]
    if super::agreement::IGNORES_TABLES.get() {
        return Ok(true);
    }
    let fuses = suits && FUSES.load(Ordering::Relaxed) && operator.exists()?;
    match QUESTION.get() {
        Question::None => return Ok(fuses),
        Question::Asked if fuses => QUESTION.set(Question::Answered(Route::Fused)),
        Question::Asked => QUESTION.set(Question::Answered(Route::Composed)),
        Question::Answered(_) => {}
    }
    Err(refusal!(Argument, "only its route was asked for"))
}
