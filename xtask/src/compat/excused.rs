//! The released tests that need not pass. The only reason to list one is that it pinned a wrong result.

/// One released test.
pub(super) struct Excuse {
    /// Its package's folder.
    pub(super) package: &'static str,
    /// Its full name, as the test runner prints it.
    pub(super) test: &'static str,
    /// Which result it pinned, and why that is wrong.
    pub(super) reason: &'static str,
}

/// Each of these must fail, so that an excuse cannot outlive its cause.
pub(super) const EXCUSED: &[Excuse] = &[];
