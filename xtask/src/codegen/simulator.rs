//! Writes the typed C entry points of ascend-sim's operators.

use super::catalogue::{Parameter, Record};

const HEAD: &str = "
/// Gives an operator's line in `kernels!` the parameters and the first version of its record.
macro_rules! catalogue {
";

const TAIL: &str = "    ($name:ident $($rest:tt)*) => { compile_error!(concat!(stringify!($name), \" has no record: add one to ascend-sys/catalogue, and run `cargo xtask codegen`\")) };
}
";

pub(super) fn render(records: &[Record]) -> String {
    let arms = records.iter().map(|record| {
        let parameters: Vec<_> = record.parameters.iter().map(declare).collect();
        let (name, parameters) = (&record.name, parameters.join(", "));
        let version = if record.since > (8, 1) { "after_8_1" } else { "always" };
        format!("    (aclnn{name} $($plan:tt)*) => {{ entries!({version} aclnn{name}({parameters}) $($plan)*) }};\n")
    });
    [HEAD, &arms.collect::<String>(), TAIL].concat()
}

fn declare(parameter: &Parameter) -> String {
    let kind = match parameter.kind.as_str() {
        "InList" => "Vec<In>",
        "OutList" => "Vec<Out>",
        "InOutList" => "Vec<InOut>",
        "Scalars" => "Vec<Scalar>",
        "Ints" => "Vec<i64>",
        "Floats" => "Vec<f32>",
        "Bools" => "Vec<bool>",
        "Text" => "String",
        "DType" => "aclDataType",
        same => same,
    };
    if parameter.is_optional {
        format!("{}: Option<{kind}>", parameter.identifier())
    } else {
        format!("{}: {kind}", parameter.identifier())
    }
}
