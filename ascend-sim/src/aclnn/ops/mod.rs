//! The operators. Each has a plan, which checks what Huawei's phase 1 checks and gives a kernel.

/// Declares both phases of operators, as `phase1 phase2(parameters) = plan;`.
macro_rules! operators {
    ($($phase1:ident $phase2:ident($($arg:ident: $type:ty),* $(,)?) = $plan:expr;)*) => {
        c_functions! { aclnn: $(
            $phase1($($arg: $type,)* size: *mut u64, executor: *mut *mut ascend_sys::aclnn::aclOpExecutor) -> i32 =
                |call, $($arg: $type,)* size, executor| {
                    $crate::aclnn::executor::plan(call, size, executor, &|planner| $plan(planner, $($crate::entry::FromC::from_c($arg, call)?),*))
                };
            $phase2(
                workspace: *mut ::std::ffi::c_void, size: u64, executor: *mut ascend_sys::aclnn::aclOpExecutor, stream: *mut ::std::ffi::c_void,
            ) -> i32 = $crate::aclnn::launch::launch, [CleansUp];
        )* }
    };
}

mod abs;
mod arithmetic;
mod conditional;
mod index;
mod kthvalue;
mod matmul;
mod movement;
mod normalize;
mod reduce;
mod sort;
mod unary;

pub(crate) const SYMBOLS: &[&[crate::entry::Symbol]] = &[
    abs::SYMBOLS,
    arithmetic::SYMBOLS,
    conditional::SYMBOLS,
    index::SYMBOLS,
    kthvalue::SYMBOLS,
    matmul::SYMBOLS,
    movement::SYMBOLS,
    normalize::SYMBOLS,
    reduce::SYMBOLS,
    sort::SYMBOLS,
    unary::SYMBOLS,
];
