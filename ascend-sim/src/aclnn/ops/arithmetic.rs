//! Arithmetic and comparisons, of a tensor with another that broadcasts or with a scalar.

use std::borrow::Cow;

use ascend_sys::acl::*;
use ascend_sys::aclnn::{ACLNN_ERR_PARAM_INVALID, aclScalar, aclTensor};

use self::Function::*;
use crate::aclnn::descriptor::Tensor;
use crate::aclnn::dtype::{Dtypes, as_float, can_cast, is_float, promote, promote_scalar};
use crate::aclnn::lane::{Lane, Number, in_lane};
use crate::aclnn::planner::{Kernel, Planner, broadcast, kernel};
use crate::aclnn::view::View;
use crate::config::Family;
use crate::entry::Outcome;
use crate::handle::Handle;

type In = *const aclTensor;
type Out = *mut aclTensor;
type Scalar = *const aclScalar;

operators! {
    aclnnAddGetWorkspaceSize aclnnAdd(a: In, b: In, alpha: Scalar, out: Out) = scaled(Add, tensor);
    aclnnAddsGetWorkspaceSize aclnnAdds(a: In, b: Scalar, alpha: Scalar, out: Out) = scaled(Add, scalar);
    aclnnSubGetWorkspaceSize aclnnSub(a: In, b: In, alpha: Scalar, out: Out) = scaled(Sub, tensor);
    aclnnSubsGetWorkspaceSize aclnnSubs(a: In, b: Scalar, alpha: Scalar, out: Out) = scaled(Sub, scalar);
    aclnnMulGetWorkspaceSize aclnnMul(a: In, b: In, out: Out) = plain(Mul, tensor);
    aclnnMulsGetWorkspaceSize aclnnMuls(a: In, b: Scalar, out: Out) = plain(Mul, scalar);
    aclnnDivGetWorkspaceSize aclnnDiv(a: In, b: In, out: Out) = plain(Div, tensor);
    aclnnDivsGetWorkspaceSize aclnnDivs(a: In, b: Scalar, out: Out) = plain(Div, scalar);
    aclnnPowTensorScalarGetWorkspaceSize aclnnPowTensorScalar(a: In, b: Scalar, out: In) = plain(Pow, scalar);
    aclnnMaximumGetWorkspaceSize aclnnMaximum(a: In, b: In, out: Out) = plain(Max, tensor);
    aclnnMinimumGetWorkspaceSize aclnnMinimum(a: In, b: In, out: Out) = plain(Min, tensor);
    aclnnEqTensorGetWorkspaceSize aclnnEqTensor(a: In, b: In, out: Out) = plain(Eq, tensor);
    aclnnNeTensorGetWorkspaceSize aclnnNeTensor(a: In, b: In, out: Out) = plain(Ne, tensor);
    aclnnLtTensorGetWorkspaceSize aclnnLtTensor(a: In, b: In, out: Out) = plain(Lt, tensor);
    aclnnLeTensorGetWorkspaceSize aclnnLeTensor(a: In, b: In, out: Out) = plain(Le, tensor);
    aclnnGtTensorGetWorkspaceSize aclnnGtTensor(a: In, b: In, out: Out) = plain(Gt, tensor);
    aclnnGeTensorGetWorkspaceSize aclnnGeTensor(a: In, b: In, out: Out) = plain(Ge, tensor);
    aclnnEqScalarGetWorkspaceSize aclnnEqScalar(a: In, b: Scalar, out: Out) = plain(Eq, scalar);
    aclnnNeScalarGetWorkspaceSize aclnnNeScalar(a: In, b: Scalar, out: Out) = plain(Ne, scalar);
    aclnnLtScalarGetWorkspaceSize aclnnLtScalar(a: In, b: Scalar, out: Out) = plain(Lt, scalar);
    aclnnLeScalarGetWorkspaceSize aclnnLeScalar(a: In, b: Scalar, out: Out) = plain(Le, scalar);
    aclnnGtScalarGetWorkspaceSize aclnnGtScalar(a: In, b: Scalar, out: Out) = plain(Gt, scalar);
    aclnnGeScalarGetWorkspaceSize aclnnGeScalar(a: In, b: Scalar, out: Out) = plain(Ge, scalar);
    aclnnNegGetWorkspaceSize aclnnNeg(input: In, out: Out) = with_constant(Mul, -1, &[ACL_INT16, ACL_UINT8]);
    aclnnReluGetWorkspaceSize aclnnRelu(input: In, out: In) = with_constant(Max, 0, &[ACL_INT16, ACL_DOUBLE]);
}

#[derive(Clone, Copy, PartialEq)]
enum Function {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Max,
    Min,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Function {
    fn dtypes(self, family: Family) -> Dtypes {
        match self {
            Eq if !family.has_bf16() => Dtypes::COMMON.and(&[ACL_UINT32, ACL_UINT64]),
            Lt | Gt => Dtypes::ALL,
            Le => Dtypes::COMMON.and(&[ACL_UINT16]),
            Ge => Dtypes::ALL.without(&[ACL_BOOL]),
            _ => Dtypes::COMMON,
        }
    }

    fn compares(self) -> bool {
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }
}

/// The right operand.
enum Other {
    Tensor(Tensor),
    Scalar(Number),
}

type Read = fn(&mut Planner, Handle) -> Outcome<Other>;

fn tensor(planner: &mut Planner, handle: Handle) -> Outcome<Other> {
    planner.input(handle).map(Other::Tensor)
}

fn scalar(planner: &mut Planner, handle: Handle) -> Outcome<Other> {
    planner.scalar(handle).map(Other::Scalar)
}

fn plain(
    function: Function,
    read: Read,
) -> impl Fn(&mut Planner, Handle, Handle, Handle) -> Outcome<Kernel> {
    move |planner, a, b, out| {
        let (a, b, out) = (planner.input(a)?, read(planner, b)?, planner.output(out)?);
        plan(planner, function, &a, b, None, &out)
    }
}

fn scaled(
    function: Function,
    read: Read,
) -> impl Fn(&mut Planner, Handle, Handle, Handle, Handle) -> Outcome<Kernel> {
    move |planner, a, b, alpha, out| {
        let (a, b) = (planner.input(a)?, read(planner, b)?);
        let (alpha, out) = (planner.scalar(alpha)?, planner.output(out)?);
        plan(planner, function, &a, b, Some(alpha), &out)
    }
}

fn with_constant(
    function: Function,
    constant: i64,
    lacks: &[aclDataType],
) -> impl Fn(&mut Planner, Handle, Handle) -> Outcome<Kernel> + use<> {
    let dtypes = Dtypes::NUMBERS.without(lacks);
    move |planner, input, out| {
        let (input, out) = (planner.input(input)?, planner.output(out)?);
        planner.check("self", &input, dtypes)?;
        out.check_dtype("out", Dtypes::of(&[input.dtype]))?;
        plan(
            planner,
            function,
            &input,
            Other::Scalar(Number::integer(constant)),
            None,
            &out,
        )
    }
}

fn plan(
    planner: &mut Planner,
    function: Function,
    a: &Tensor,
    b: Other,
    alpha: Option<Number>,
    out: &Tensor,
) -> Outcome<Kernel> {
    planner.elementwise = true;
    let dtypes = function.dtypes(planner.family);
    planner.check("self", a, dtypes)?;
    let (mut dtype, shape, number) = match b {
        Other::Tensor(b) => {
            planner.check("other", &b, dtypes)?;
            (
                promote(a.dtype, b.dtype)?,
                broadcast(&a.dims, &b.dims)?,
                None,
            )
        }
        Other::Scalar(b) => (promote_scalar(a.dtype, b.dtype)?, a.dims.clone(), Some(b)),
    };
    match (function, number) {
        (Div, _) => dtype = as_float(dtype),
        // The one case in which CANN does not first round the scalar to the tensor's dtype.
        (Mul, Some(_)) if dtype == ACL_BF16 => dtype = ACL_FLOAT,
        (Pow, Some(exponent)) => {
            require!(
                is_float(dtype) || i128::of(exponent) >= 0,
                ACLNN_ERR_PARAM_INVALID,
                "an integer cannot be raised to a negative power"
            );
        }
        _ => {}
    }
    if let Some(alpha) = alpha {
        require!(
            can_cast(
                alpha.dtype,
                if dtype == ACL_BOOL { ACL_INT64 } else { dtype }
            ),
            ACLNN_ERR_PARAM_INVALID,
            "alpha has dtype {}, which cannot be cast to {dtype}",
            alpha.dtype
        );
    }
    if function.compares() {
        planner.check("out", out, dtypes.and(&[ACL_BOOL]))?;
    } else {
        planner.check("out", out, dtypes)?;
        out.check_holds(dtype)?;
    }
    out.check_shape("out", &shape)?;
    let run = in_lane!(dtype, L => run::<L>);
    kernel(move |inputs, outputs| {
        run(function, dtype, inputs, number, alpha, &outputs[0]);
        Ok(())
    })
}

fn run<L: Lane>(
    function: Function,
    dtype: aclDataType,
    inputs: &[View],
    number: Option<Number>,
    alpha: Option<Number>,
    out: &View,
) {
    let stretched = |input: &View| input.stretched(&out.dims);
    let (a, b) = (stretched(&inputs[0]), inputs.get(1).map(stretched));
    let mut a = L::load_as(&a, dtype).into_owned();
    let b = match (&b, number) {
        (Some(b), _) => L::load_as(b, dtype),
        (None, number) => Cow::Owned(vec![
            number.map_or(L::ZERO, |number| number.cast(dtype));
            a.len()
        ]),
    };
    let alpha = alpha.map_or(L::ONE, |alpha| alpha.cast(dtype));
    match function {
        Add => combine(&mut a, &b, |a, b| a.plus(b.times(alpha))),
        Sub => combine(&mut a, &b, |a, b| a.minus(b.times(alpha))),
        Mul => combine(&mut a, &b, L::times),
        Div => combine(&mut a, &b, L::over),
        Pow => combine(&mut a, &b, L::power),
        Max => combine(&mut a, &b, L::larger),
        Min => combine(&mut a, &b, L::smaller),
        _ => {
            let less = matches!(function, Lt | Le | Ne);
            let equal = matches!(function, Eq | Le | Ge);
            let greater = matches!(function, Gt | Ge | Ne);
            let pick = |order| [less, equal, greater][(order as i8 + 1) as usize];
            combine(&mut a, &b, |a, b| {
                L::from_bool(a.partial_cmp(&b).map_or(function == Ne, pick))
            });
        }
    }
    L::store_as(out, a, dtype);
}

fn combine<L: Lane>(a: &mut [L], b: &[L], function: impl Fn(L, L) -> L) {
    for (a, b) in a.iter_mut().zip(b) {
        *a = function(*a, *b);
    }
}
