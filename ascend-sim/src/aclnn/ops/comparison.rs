//! Comparisons of a tensor with another that broadcasts, or with a scalar.

use self::Relation::*;
use super::prelude::*;

kernels! {
    aclnnEqTensor = tensors(Eq);
    aclnnNeTensor = tensors(Ne);
    aclnnLtTensor = tensors(Lt);
    aclnnLeTensor = tensors(Le);
    aclnnGtTensor = tensors(Gt);
    aclnnGeTensor = tensors(Ge);
    aclnnEqScalar = with_scalar(Eq);
    aclnnNeScalar = with_scalar(Ne);
    aclnnLtScalar = with_scalar(Lt);
    aclnnLeScalar = with_scalar(Le);
    aclnnGtScalar = with_scalar(Gt);
    aclnnGeScalar = with_scalar(Ge);
}

#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Relation {
    fn dtypes(self) -> Dtypes {
        match self {
            Eq | Ne => Dtypes::COMMON,
            Le => Dtypes::COMMON.and(&[ACL_UINT16]),
            Lt | Gt | Ge => Dtypes::ALL,
        }
    }

    /// Plans it in `dtype`.
    fn plan(
        self,
        plan: &mut Plan,
        dtype: aclDataType,
        a: In,
        b: Operand,
        out: Out,
    ) -> Result<Kernel> {
        let is_near = dtype == ACL_DOUBLE && (self == Ne || !plan.chip.is_reg_base);
        let function = match self {
            Eq if is_near => doubles!(|a, b| L::from_bool(near(a, b))),
            Ne if is_near => doubles!(|a, b| L::from_bool(!near(a, b))),
            Eq => numbers!(|a, b| L::from_bool(a == b)),
            Ne => numbers!(|a, b| L::from_bool(a != b)),
            Lt | Gt if dtype == ACL_UINT64 => {
                integers!(|a, b| L::from_bool(a.cast_unsigned() < b.cast_unsigned()))
            }
            Le | Ge if dtype == ACL_UINT64 => {
                integers!(|a, b| L::from_bool(a.cast_unsigned() <= b.cast_unsigned()))
            }
            Lt | Gt => numbers!(|a, b| L::from_bool(a < b)),
            Le | Ge => numbers!(|a, b| L::from_bool(a <= b)),
        };
        let operands = if matches!(self, Gt | Ge) {
            vec![b, a.into()]
        } else {
            vec![a.into(), b]
        };
        plan.check(&out, self.dtypes())?;
        plan.map_to(function, [dtype, ACL_BOOL], operands, out)
    }
}

/// The AI CPU's equality of f64, by which infinity equals every number but itself (`IsValueEqual` in
/// opbase's `kernel_util.h`).
fn near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs())
}

fn tensors(relation: Relation) -> impl Fn(&mut Plan, In, In, Out) -> Result<Kernel> {
    move |plan, a, b, out| {
        let b = b.into();
        let dtype = plan.check_pair(&a, &b, relation.dtypes())?;
        relation.plan(plan, dtype, a, b, out)
    }
}

/// Each has its own rule, in `aclnn_eq_scalar.cpp`, `aclnn_ge_scalar.cpp` and the like.
fn with_scalar(relation: Relation) -> impl Fn(&mut Plan, In, Scalar, Out) -> Result<Kernel> {
    move |plan, a, b, out| {
        plan.check(&a, relation.dtypes())?;
        plan.check_scalar("other", b, relation.dtypes())?;
        let is_double = b.dtype == ACL_DOUBLE;
        let dtype = match relation {
            _ if plan.chip.is_reg_base => plan.promote_scalar(a.dtype, b.dtype)?,
            Eq => promote(a.dtype, b.dtype).and(promote_scalar(a.dtype, b.dtype))?,
            Ne => promote_scalar(a.dtype, b.dtype)?,
            Lt | Le if is_float(a.dtype) => a.dtype,
            Lt if is_double => promote(a.dtype, ACL_FLOAT)?,
            Le if is_double => ACL_FLOAT,
            Gt | Ge if is_float(a.dtype) && is_double && !is_moved_by_rounding(b, a.dtype) => {
                a.dtype
            }
            Lt | Le | Gt | Ge => promote(a.dtype, b.dtype)?,
        };
        relation.plan(plan, dtype, a, b.into(), out)
    }
}
