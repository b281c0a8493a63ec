//! The choice of vector instructions, made at run time.

/// An instruction set that this processor has. Holding one is the proof.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Isa(Level);

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Level {
    /// Whatever the target always has, such as NEON on aarch64.
    Portable,
    /// AVX2 and POPCNT.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// Those, and AVX-512 F, BW, DQ and VL.
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Isa {
    pub(crate) fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("popcnt") {
                let wide =
                    has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
                return Self(if wide { Level::Avx512 } else { Level::Avx2 });
            }
        }
        Self(Level::Portable)
    }

    #[cfg(test)]
    pub(super) fn available() -> impl Iterator<Item = Self> {
        let levels = [
            Level::Portable,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2,
            #[cfg(target_arch = "x86_64")]
            Level::Avx512,
        ];
        let present = |level: &Level| *level <= Self::best().0;
        levels.into_iter().filter(present).map(Self)
    }

    pub(super) fn level(self) -> Level {
        self.0
    }

    /// Runs plain code that the compiler has vectorised for this instruction set.
    ///
    /// Only what is inlined gains, so mark the closure and what it calls `#[inline(always)]`.
    #[inline(always)]
    pub(super) fn vectorise<R>(self, code: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,popcnt")]
        fn avx2<R>(code: impl FnOnce() -> R) -> R {
            code()
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,popcnt")]
        fn avx512<R>(code: impl FnOnce() -> R) -> R {
            code()
        }
        match self.level() {
            Level::Portable => code(),
            // SAFETY: `best` detected the features of this level.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { avx2(code) },
            // SAFETY: `best` detected the features of this level.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { avx512(code) },
        }
    }
}

/// Hints that `address`, which need not be valid, will soon be read.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Stops the compiler from vectorising across the turns of the enclosing loop. Where each turn is
/// already one vector's work, that would replace its plain loads with gathers.
#[inline(always)]
pub(super) fn one_vector_per_turn() {
    std::hint::black_box(());
}
