//! An operator's two C functions, and the list of all that are simulated.

use std::ffi::c_void;
use std::fmt;
use std::sync::atomic::AtomicU64;

use ascend_sys::aclnn::{aclOpExecutor, aclnnStatus};
use parking_lot::RwLock;

use super::parameter::{Kind, Role, Value};
use super::{Arguments, Declared, Kernel, Plan, Result, executor, launch, ops};
use crate::entry::{self, FromC, Symbol, Trait};
use crate::handle::Handle;

/// Declares an [`Operator`](crate::kernel::Operator): the name of its phase 2, the
/// [parameters](crate::kernel::Parameter) of its phase 1 without the last two, and its plan.
///
/// The plan is a function or a closure that captures nothing. It takes a
/// [`&mut Plan`](crate::kernel::Plan) and then the parameters, of which there may be any number.
/// [`kernel`](crate::kernel) has an example.
#[macro_export]
macro_rules! operator {
    ($name:ident($($parameter:ident: $type:ty),+ $(,)?) = $plan:expr) => {
        $crate::operator!(@planned $name($($parameter: $type),+), false, [], $plan)
    };
    (@planned $name:ident($($parameter:ident: $type:ty),+), $is_after_8_1:literal, $export:tt, $plan:expr) => {
        $crate::operator!(@entries $name($($parameter: $type),+), $is_after_8_1, $export, |plan, mut arguments| {
            let typed: &dyn Fn(&mut $crate::kernel::Plan, $($type),+) -> $crate::kernel::Result<$crate::kernel::Kernel> = &$plan;
            typed(plan, $(arguments.take::<$type>()),+)
        })
    };
    // To export the two symbols, the caller writes the keyword `unsafe` and a condition.
    (@entries $name:ident($($parameter:ident: $type:ty),+), $is_after_8_1:literal, [$($keyword:tt $is_exported:meta)?], $plan:expr) => {{
        $(#[cfg_attr($is_exported, $keyword(export_name = concat!(stringify!($name), "GetWorkspaceSize")))])?
        #[allow(non_snake_case, clippy::too_many_arguments)]
        unsafe extern "C" fn __phase_1(
            $($parameter: <$type as $crate::kernel::Parameter>::C,)+
            size: *mut u64,
            executor: *mut *mut $crate::sys::aclnn::aclOpExecutor,
        ) -> i32 {
            let bits = [$(<$type as $crate::kernel::Parameter>::bits($parameter)),+];
            // SAFETY: the caller keeps the contract of the C function.
            unsafe { __OPERATOR.phase_1(&bits, size, executor) }
        }

        $(#[cfg_attr($is_exported, $keyword(export_name = stringify!($name)))])?
        unsafe extern "C" fn __phase_2(
            workspace: *mut ::std::ffi::c_void,
            size: u64,
            executor: *mut $crate::sys::aclnn::aclOpExecutor,
            stream: *mut ::std::ffi::c_void,
        ) -> i32 {
            // SAFETY: the caller keeps the contract of the C function.
            unsafe { __OPERATOR.phase_2(workspace, size, executor, stream) }
        }

        static __CALLS: [::std::sync::atomic::AtomicU64; 2] = [const { ::std::sync::atomic::AtomicU64::new(0) }; 2];
        const __PARAMETERS: &[$crate::kernel::Declared] =
            &[$($crate::kernel::Declared::new::<$type>(stringify!($parameter))),+];
        const __PLAN: fn(&mut $crate::kernel::Plan, $crate::kernel::Arguments<'_>) -> $crate::kernel::Result<$crate::kernel::Kernel> = $plan;
        // SAFETY: the two functions are the phases of an operator with these parameters.
        static __OPERATOR: $crate::kernel::Operator = unsafe {
            $crate::kernel::Operator::new(
                [concat!(stringify!($name), "GetWorkspaceSize"), stringify!($name)],
                [__phase_1 as *mut ::std::ffi::c_void, __phase_2 as *mut ::std::ffi::c_void],
                &__CALLS,
                $is_after_8_1,
                __PARAMETERS,
                __PLAN,
            )
        };
        &__OPERATOR
    }};
}

/// The operators of other crates, the latest last.
static REGISTERED: RwLock<Vec<&'static Operator>> = RwLock::new(Vec::new());

/// A simulated aclnn operator, made by [`operator!`](crate::operator).
pub struct Operator {
    phases: [Symbol; 2],
    pub(crate) parameters: &'static [Declared],
    plan: fn(&mut Plan, Arguments<'_>) -> Result<Kernel>,
}

impl Operator {
    /// # Safety
    /// `addresses` are those of a phase 1 with these parameters and of a phase 2, which call
    /// [`Self::phase_1`] and [`Self::phase_2`].
    #[doc(hidden)]
    pub const unsafe fn new(
        names: [&'static str; 2],
        addresses: [*mut c_void; 2],
        calls: &'static [AtomicU64; 2],
        is_after_8_1: bool,
        parameters: &'static [Declared],
        plan: fn(&mut Plan, Arguments<'_>) -> Result<Kernel>,
    ) -> Self {
        let kind = if is_after_8_1 {
            Trait::After8_1
        } else {
            Trait::Plain
        };
        let phases = [
            Symbol {
                name: names[0],
                address: addresses[0],
                calls: &calls[0],
                kind,
            },
            Symbol {
                name: names[1],
                address: addresses[1],
                calls: &calls[1],
                kind,
            },
        ];
        Self {
            phases,
            parameters,
            plan,
        }
    }

    /// The name of its phase 2.
    pub fn name(&self) -> &'static str {
        self.phases[1].name
    }

    /// Makes the simulator of this process answer to the operator's two names, from now on. It takes
    /// the place of an earlier operator of that name, even of one that the simulator has.
    ///
    /// It fails if the name does not start with `aclnn`, if it is that of another C function, or if
    /// the earlier operator's parameters have other C types. It also fails if the two differ in which
    /// tensors they read and write, since callers order and protect their memory by that.
    pub fn register(&'static self) -> Result {
        let name = self.name();
        ensure!(
            name.starts_with("aclnn") && !name.ends_with("GetWorkspaceSize"),
            "{name} is not the name of an operator's phase 2, such as aclnnErfc"
        );
        let mut registered = REGISTERED.write();
        match ops::all()
            .chain(registered.iter().copied())
            .find(|other| other.name() == name)
        {
            Some(earlier) => {
                let same = |(a, b): (&Declared, &Declared)| a.kind == b.kind;
                ensure!(
                    earlier.parameters.len() == self.parameters.len()
                        && earlier.parameters.iter().zip(self.parameters).all(same),
                    "the parameters of {self:?} are not those of the known {earlier:?}"
                );
            }
            None => {
                ensure!(
                    !ascend_sys::aclnn::Aclnn::NAMES.contains(&name),
                    "{name} is not an operator"
                );
            }
        }
        // The first of a name stays, since its C functions are the ones that were handed out.
        if !registered
            .last()
            .is_some_and(|last| std::ptr::eq(*last, self))
        {
            registered.push(self);
        }
        Ok(())
    }

    /// # Safety
    /// The arguments are as phase 1's contract says, with a C string for each `String`.
    #[doc(hidden)]
    pub unsafe fn phase_1(
        &'static self,
        bits: &[u64],
        size: *mut u64,
        executor: *mut *mut aclOpExecutor,
    ) -> aclnnStatus {
        let latest = REGISTERED
            .read()
            .iter()
            .rfind(|other| other.name() == self.name())
            .copied();
        let Symbol { name, calls, .. } = self.phases[0];
        entry::enter(name, calls, Trait::Plain, |call| {
            // SAFETY: the caller's promise. `register` checked that the C types are the same.
            unsafe {
                let (size, executor) = (FromC::from_c(size, call)?, FromC::from_c(executor, call)?);
                executor::plan(
                    call,
                    latest.unwrap_or(self),
                    latest.is_some(),
                    bits,
                    size,
                    executor,
                )
            }
        })
    }

    /// # Safety
    /// The caller owns the executor, and orders the launch with other uses of its memory.
    #[doc(hidden)]
    pub unsafe fn phase_2(
        &self,
        workspace: *mut c_void,
        size: u64,
        executor: *mut aclOpExecutor,
        stream: *mut c_void,
    ) -> aclnnStatus {
        let Symbol { name, calls, .. } = self.phases[1];
        entry::enter(name, calls, Trait::CleansUp, |call| {
            launch::launch(
                call,
                workspace,
                size,
                Handle::of(executor),
                Handle::of(stream),
            )
        })
    }

    /// Its name in the chip table.
    pub(super) fn short_name(&self) -> &'static str {
        self.name().trim_start_matches("aclnn")
    }

    pub(super) fn plan(&self, plan: &mut Plan, values: &[Value]) -> Result<Kernel> {
        (self.plan)(plan, Arguments(values.iter()))
    }

    /// Plans this operator for the arguments of its in-place form, whose first is also the output.
    pub(super) fn plan_in_place(
        &self,
        plan: &mut Plan,
        arguments: Arguments<'_>,
    ) -> Result<Kernel> {
        let mut values = arguments.0.as_slice().to_vec();
        let is_output = |parameter: &Declared| {
            matches!(
                parameter.kind,
                Kind::Tensor(Role::Out) | Kind::Tensors(Role::Out)
            )
        };
        let output = self.parameters.iter().position(is_output);
        values.insert(
            output.expect("the operator has no output"),
            values[0].clone(),
        );
        plan.name = self.short_name();
        self.plan(plan, &values)
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds: Vec<_> = self
            .parameters
            .iter()
            .map(|parameter| parameter.kind)
            .collect();
        write!(f, "{}{kinds:?}", self.name())
    }
}

/// The functions of each name, which are those of its first operator.
pub(super) fn symbols() -> impl Iterator<Item = &'static Symbol> {
    let mut first: Vec<&Operator> = Vec::new();
    for operator in REGISTERED.read().iter() {
        if ops::all()
            .chain(first.iter().copied())
            .all(|other| other.name() != operator.name())
        {
            first.push(operator);
        }
    }
    ops::all()
        .chain(first)
        .flat_map(|operator| &operator.phases)
}
