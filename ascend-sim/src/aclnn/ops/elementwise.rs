//! The plans that elementwise operators share, so that each is one line of `kernels!`.

use super::prelude::*;

/// An input of an elementwise operator.
#[derive(Clone)]
#[allow(clippy::large_enum_variant)]
pub(super) enum Operand {
    Tensor(In),
    /// A tensor of conditions, which is not cast.
    Mask(In),
    /// CANN casts it to the dtype that it computes in.
    Scalar(Scalar),
    /// A number that keeps the precision of the lane, as a kernel's attribute does.
    Exact(Scalar),
}

impl From<In> for Operand {
    fn from(tensor: In) -> Self {
        Self::Tensor(tensor)
    }
}

impl From<Scalar> for Operand {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Plan {
    /// Casts the operands to `dtype`, applies `function`, and casts the result from `dtype` to that
    /// of `out`. It checks only that the operands broadcast to the shape of `out`.
    pub(super) fn map(
        &mut self,
        function: Function,
        dtype: aclDataType,
        operands: Vec<Operand>,
        out: Out,
    ) -> Result<Kernel> {
        self.map_to(function, [dtype; 2], operands, out)
    }

    /// As [`Self::map`], where the result has a dtype of its own, such as bool.
    pub(super) fn map_to(
        &mut self,
        function: Function,
        [dtype, result]: [aclDataType; 2],
        operands: Vec<Operand>,
        out: Out,
    ) -> Result<Kernel> {
        let mut shape = None::<Dims>;
        for operand in &operands {
            if let Operand::Tensor(tensor) | Operand::Mask(tensor) = operand {
                shape = Some(broadcast(
                    &tensor.dims,
                    shape.as_deref().unwrap_or_default(),
                )?);
            }
            if let Operand::Tensor(tensor) = operand {
                self.casts(tensor.dtype, dtype);
            }
        }
        shape.map_or(Ok(()), |shape| out.check_shape(&shape))?;
        self.allow_in_place();
        self.computes_in(dtype);
        self.casts(result, out.dtype);
        let precise = if is_float(dtype) {
            ACL_DOUBLE
        } else {
            ACL_INT64
        };
        kernel(move |memory| {
            let source = |operand: &Operand| match operand {
                Operand::Tensor(tensor) => Source::View(memory.view(tensor).cast(dtype)),
                Operand::Mask(tensor) => Source::View(memory.view(tensor).clone()),
                Operand::Scalar(scalar) => Source::Constant(*scalar, dtype),
                Operand::Exact(scalar) => Source::Constant(*scalar, precise),
            };
            let sources: Vec<_> = operands.iter().map(source).collect();
            // A bool is 0 or 1 already.
            let through = if result == ACL_BOOL && dtype != ACL_BOOL {
                out.dtype
            } else {
                result
            };
            function.run(dtype, &sources, &memory.view(&out).through(through))
        })
    }

    /// Checks `self` and `other` against `dtypes`, and gives the dtype that most operators combine
    /// them in.
    pub(super) fn check_pair(&self, a: &In, b: &Operand, dtypes: Dtypes) -> Result<aclDataType> {
        self.check(a, dtypes)?;
        match b {
            Operand::Tensor(b) | Operand::Mask(b) => {
                self.check(b, dtypes).and(promote(a.dtype, b.dtype))
            }
            Operand::Scalar(b) | Operand::Exact(b) => self.promote_scalar(a.dtype, b.dtype),
        }
    }

    /// Before the 950, an f64 scalar takes an integer tensor to f64. There it takes it to f32.
    pub(super) fn promote_scalar(
        &self,
        tensor: aclDataType,
        scalar: aclDataType,
    ) -> Result<aclDataType> {
        let is_narrowed = self.chip.is_reg_base && is_float(scalar);
        promote_scalar(tensor, if is_narrowed { ACL_FLOAT } else { scalar })
    }

    /// Checks an output that gets a result of `dtype`.
    pub(super) fn check_result(&self, out: &Out, dtypes: Dtypes, dtype: aclDataType) -> Result {
        self.check(out, dtypes).and(out.check_holds(dtype))
    }
}

/// Whether rounding the scalar to `dtype` moves it by more than f32's epsilon, which some operators
/// take as the reason to compute in a wider dtype.
pub(super) fn is_moved_by_rounding(scalar: Scalar, dtype: aclDataType) -> bool {
    let distance = (scalar.cast::<f64>(dtype) - scalar.to_f64()).abs();
    distance.is_nan() || distance > f32::EPSILON.into()
}

/// `(self, out)`, where `out` has the dtype of `self`.
pub(super) fn same(
    dtypes: Dtypes,
    function: Function,
) -> impl Fn(&mut Plan, In, Out) -> Result<Kernel> {
    move |plan, input, out| {
        plan.check(&input, dtypes)?;
        out.check_dtype(input.dtype)?;
        plan.map(function, input.dtype, vec![input.into()], out)
    }
}

/// `(self, out)`, where the result has the dtype of `self`, and is cast to that of `out`.
pub(super) fn castable(
    dtypes: Dtypes,
    function: Function,
) -> impl Fn(&mut Plan, In, Out) -> Result<Kernel> {
    real_in(|input, _| input, dtypes, function)
}

/// `(self, out)` of a real function. Integers are taken as f32, and `out` is any float.
pub(super) fn real(
    dtypes: Dtypes,
    function: Function,
) -> impl Fn(&mut Plan, In, Out) -> Result<Kernel> {
    real_in(|input, _| as_float(input), dtypes, function)
}

/// As [`real`], where `rule` gives the dtype to compute in from those of `self` and `out`.
pub(super) fn real_in(
    rule: fn(aclDataType, aclDataType) -> aclDataType,
    dtypes: Dtypes,
    function: Function,
) -> impl Fn(&mut Plan, In, Out) -> Result<Kernel> {
    move |plan, input, out| {
        let dtype = rule(input.dtype, out.dtype);
        plan.check(&input, dtypes)?;
        plan.check_result(&out, dtypes, dtype)?;
        plan.computes_in(input.dtype);
        plan.map(function, dtype, vec![input.into()], out)
    }
}

/// `(self, other, out)`, where `other` is a tensor or a scalar, and the result has their common dtype.
pub(super) fn binary<B: Into<Operand>>(
    dtypes: Dtypes,
    function: Function,
) -> impl Fn(&mut Plan, In, B, Out) -> Result<Kernel> {
    move |plan, a, b, out| {
        let b = b.into();
        let dtype = plan.check_pair(&a, &b, dtypes)?;
        plan.check_result(&out, dtypes, dtype)?;
        plan.map(function, dtype, vec![a.into(), b], out)
    }
}
