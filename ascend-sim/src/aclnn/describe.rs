//! An operator's arguments as text, for the trace.

use ascend_sys::acl::*;

use super::dtype::Name;
use super::parameter::{Decoded, Kind, Value};
use super::{Operator, Scalar, Tensor};
use crate::trace;

pub(super) fn to_trace(operator: &Operator, arguments: &Decoded) {
    trace::describe(|| {
        let pairs = operator.parameters.iter().zip(&arguments.values);
        pairs
            .map(|(parameter, value)| (parameter.name, text(parameter.kind, value)))
            .collect()
    });
}

fn text(kind: Kind, value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Tensor(_) | Value::Tensors(_) => {
            Vec::from_iter(value.tensors().iter().map(tensor)).join("; ")
        }
        Value::Scalar(_) | Value::Scalars(_) => {
            Vec::from_iter(value.scalars().iter().map(Scalar::to_string)).join("; ")
        }
        Value::Ints(all) => format!("{all:?}"),
        Value::Floats(all) => format!("{all:?}"),
        Value::Bools(all) => format!("{all:?}"),
        Value::Text(text) => format!("{text:?}"),
        &Value::Plain(bits) => match kind {
            Kind::Plain("bool") => (bits != 0).to_string(),
            Kind::Plain("f32") => format!("{:?}", f32::from_bits(bits as u32)),
            Kind::Plain("f64") => format!("{:?}", f64::from_bits(bits)),
            Kind::Plain("u64") => bits.to_string(),
            _ => (bits as i64).to_string(),
        },
    }
}

fn tensor(tensor: &Tensor) -> String {
    let format = match tensor.format {
        ACL_FORMAT_ND => "ND".into(),
        ACL_FORMAT_NCL => "NCL".into(),
        ACL_FORMAT_NCHW => "NCHW".into(),
        ACL_FORMAT_NCDHW => "NCDHW".into(),
        ACL_FORMAT_FRACTAL_NZ => "NZ".into(),
        other => other.to_string(),
    };
    let Tensor {
        dims,
        strides,
        offset,
        storage_dims,
        ..
    } = tensor;
    let dtype = Name(tensor.dtype);
    format!(
        "{dtype}{dims:?} strides={strides:?} offset={offset} format={format} storage={storage_dims:?}"
    )
}
