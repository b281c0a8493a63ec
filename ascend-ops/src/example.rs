//! The short examples in the documentation of `Tensor`'s methods.

/// The text of an example, which runs as a doctest: `inputs; calls => expected`.
///
/// An input is `name = [values] [shape]`. What is expected is `TYPE [values]`, `bools [values]`,
/// `shape [lengths]`, or for f32 that is not exact, `about "[values with two decimals]"`.
macro_rules! example {
    ($($name:ident = $values:tt $shape:tt),*; $($call:expr);+ => $kind:ident $expected:tt) => {
        concat!(
            "\n```\n# use ascend_ops::*;\n# rt::allow_simulator();\n# let stream = Device::new(0)?.stream()?;\n",
            $("let ", stringify!($name), " = Tensor::from_slice(&stream, &", stringify!($values), ", ", stringify!($shape), ")?;\n",)*
            example!(@check $kind, $($call);+), stringify!($expected), ");\n",
            "# Ok::<(), Error>(())\n```",
        )
    };
    (@check $kind:ident, $first:expr; $($rest:expr);+) => {
        concat!(stringify!($first), ";\n", example!(@check $kind, $($rest);+))
    };
    (@check shape, $call:expr) => { concat!("assert_eq!(", stringify!($call), ".shape(), ") };
    (@check bools, $call:expr) => { concat!("assert_eq!(", stringify!($call), ".to_bools()?, ") };
    (@check about, $call:expr) => {
        concat!("let result = ", stringify!($call), ".to_vec::<f32>()?;\nassert_eq!(format!(\"{result:.2?}\"), ")
    };
    (@check $type:ident, $call:expr) => {
        concat!("assert_eq!(", stringify!($call), ".to_vec::<", stringify!($type), ">()?, ")
    };
}
