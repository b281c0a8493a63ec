//! Compares the wrappers' tables with the simulator's, which were written apart from them.
//!
//! To learn what the simulator says, the wrappers are made to ignore their own tables: they then send
//! every dtype, and take no other route on any chip.

use std::cell::Cell;

use ascend_sim::Machine;
use ascend_sim::control::Counters;

use super::{Method, methods};
use crate::chip::Chip;
use crate::{DType, Device, ErrorKind, Precision, Result, Stream, Tensor, f16};

const SOCS: [&str; 6] = [
    "Ascend910A",
    "Ascend910B3",
    "Ascend910_9391",
    "Ascend310P3",
    "Ascend310B4",
    "Ascend950PR_9599",
];

/// Methods and dtypes that CANN takes on some chip, and that the wrappers refuse on purpose.
const LEFT_OUT: &[(&str, &str)] = &[
    // PyTorch refuses these.
    ("abs sub floor_divide", "bool"),
    ("hardsigmoid", "i32"),
    ("floor bitwise_and bitwise_or", "u16 u32 u64"),
    ("mean", "i8 i16 i32 i64 u8"),
    ("cumsum", "u16 u32 u64"),
    ("fill_uniform fill_normal", "i8 i16 i32 i64 u8 bool"),
    // CANN draws these, or scales them, as f32.
    ("fill_uniform fill_normal", "f64"),
    // Only the A2 and later take these.
    ("roll", "i16 u16"),
    // The list of dtypes is not narrowed for chips that have no bf16 kernels.
    ("repeat", "bf16"),
    // Which chips take these differs between the form with a tensor and that with a number.
    ("eq ne le", "u32 u64"),
    // Only the 950 takes it.
    ("isnan nonzero", "u64"),
    // Sort casts these inside, but the other operators that rank refuse them.
    ("sort", "bool bf16"),
];

thread_local! {
    pub(crate) static IGNORES_TABLES: Cell<bool> = const { Cell::new(false) };
}

fn ignoring_tables<R>(work: impl FnOnce() -> R) -> R {
    IGNORES_TABLES.set(true);
    let result = work();
    IGNORES_TABLES.set(false);
    result
}

/// An argument for the parameter of this name, in a call on `x`.
macro_rules! sample {
    ($x:ident, other) => {
        $x
    };
    ($x:ident, a) => {
        $x
    };
    ($x:ident, b) => {
        $x
    };
    ($x:ident, weight) => {
        $x.into()
    };
    ($x:ident, bias) => {
        None
    };
    ($x:ident, shape) => {
        $x.shape()
    };
    ($x:ident, dtype) => {
        $crate::DType::F32
    };
    ($x:ident, precision) => {
        $crate::Precision::AllowLower
    };
    ($x:ident, form) => {
        Default::default()
    };
    ($x:ident, mask) => {
        &$crate::Tensor::zeros($x.stream(), $crate::DType::Bool, $x.shape())?
    };
    ($x:ident, index) => {
        &$crate::Tensor::zeros($x.stream(), $crate::DType::I64, $x.shape())?
    };
    ($x:ident, indices) => {
        $crate::ops::agreement::sample!($x, index)
    };
    ($x:ident, positions) => {
        &[&$crate::Tensor::zeros(
            $x.stream(),
            $crate::DType::I64,
            [$x.shape()[0]],
        )?]
    };
    ($x:ident, source) => {
        $x
    };
    ($x:ident, times) => {
        [2; 3]
    };
    ($x:ident, pads) => {
        [1; 2]
    };
    ($x:ident, dim) => {
        0
    };
    ($x:ident, dims) => {
        ..
    };
    ($x:ident, k) => {
        1
    };
    ($x:ident, value) => {
        1
    };
    ($x:ident, min) => {
        false
    };
    ($x:ident, max) => {
        true
    };
    ($x:ident, exponent) => {
        true
    };
    ($x:ident, alpha) => {
        1.0
    };
    ($x:ident, beta) => {
        1.0
    };
    ($x:ident, keys) => {
        $x
    };
    ($x:ident, values) => {
        $x
    };
    ($x:ident, cos) => {
        $x
    };
    ($x:ident, sin) => {
        $x
    };
    ($x:ident, pool) => {
        $crate::Pool::new([2; 2])
    };
    ($x:ident, size) => {
        [4; 2]
    };
    ($x:ident, mean) => {
        &$crate::Tensor::zeros($x.stream(), $x.dtype(), [16])?
    };
    ($x:ident, variance) => {
        $crate::ops::agreement::sample!($x, mean)
    };
    ($x:ident, quantized) => {
        &$crate::QuantizedWeight::quantize($x, $crate::Bits::Eight, None)?
    };
    ($x:ident, $other:ident) => {
        Default::default()
    };
}
pub(super) use sample;

/// Calls the method on the first shape that it takes. Gives whether it ran with no cast.
fn call(stream: &Stream, method: &Method, dtype: DType) -> Result<bool> {
    let mut result = Ok(());
    for shape in [&[16, 16][..], &[16], &[2, 16, 16], &[2, 16, 2, 16]] {
        // No element is 0, since some methods divide by it.
        let x = Tensor::zeros(stream, dtype, shape)?;
        x.as_bits().fill(1)?;
        let counters = Counters::during(|| result = (method.sample)(&x));
        if !result
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::Shape)
        {
            return result.map(|()| counters.calls("aclnnCast") == 0 || method.name == "cast");
        }
    }
    panic!("{} takes none of the shapes: {result:?}", method.name)
}

fn on_each_chip(test: fn(&Stream) -> Vec<String>) {
    for soc in SOCS {
        for cann in ["8.1", "9"] {
            Machine::new()
                .soc(soc)
                .env("ASCEND_SIM_CANN", cann)
                .run(|| {
                    let differences = test(&Device::new(0).unwrap().stream().unwrap());
                    assert!(
                        differences.is_empty(),
                        "on the {soc} with CANN {cann}:\n{}",
                        differences.join("\n")
                    );
                });
        }
    }
}

#[test]
fn both_take_the_same_dtypes_for_every_operator_on_every_chip() {
    on_each_chip(|stream| {
        let mut differences = Vec::new();
        for (method, &dtype) in
            methods().flat_map(|method| DType::ALL.iter().map(move |dtype| (method, dtype)))
        {
            let is_among = |names: &str, name: &str| names.split(' ').any(|one| one == name);
            let is_left_out = LEFT_OUT.iter().any(|(names, dtypes)| {
                is_among(names, method.name) && is_among(dtypes, dtype.name())
            });
            if method.dtypes.check(stream.device(), dtype).is_ok() {
                match call(stream, method, dtype) {
                    // The default precision is a choice that some chips refuse.
                    Err(error) if error.to_string().contains("choose Precision") => {}
                    Err(error) => differences.push(format!("only the wrapper takes {error}")),
                    Ok(_) => {}
                }
            } else if !is_left_out
                && ignoring_tables(|| call(stream, method, dtype)).is_ok_and(|is_direct| is_direct)
            {
                differences.push(format!(
                    "only the simulator takes {} in {dtype}",
                    method.name
                ));
            }
        }
        stream.synchronize().unwrap();
        differences
    });
}

/// A field of [`Chip`], and whether a call that it concerns gives the right result.
type Probe = (&'static str, fn(&Chip) -> bool, fn(&Stream) -> Result<bool>);

fn vector<T: crate::Element>(stream: &Stream, values: &[T]) -> Result<Tensor> {
    Tensor::from_slice(stream, values, [values.len()])
}

macro_rules! probes {
    ($($field:ident: $probe:expr;)*) => { &[$((stringify!($field), |chip| chip.$field, $probe)),*] };
}

const PROBES: &[Probe] = probes! {
    multiplies_f32_as_f16: |stream| {
        let x = Tensor::full(stream, DType::F32, [2, 2], 1)?;
        x.matmul(&x).map(|_| true)
    };
    rounds_product_before_bias: |stream| {
        let (a, bias) = (vector(stream, &[f16::from_f32(256.); 2])?.unsqueeze(0)?, Tensor::zeros(stream, DType::F16, [1])?);
        Ok(bias.addmm_with(&a, &a.t()?, 1., 1. / 1024., Precision::Exact)?.item::<f16>()?.to_f32() == 128.)
    };
    compares_i64_as_f32: |stream| Ok(vector(stream, &[1i64 << 24, (1 << 24) + 1])?.max_dim(0, false)?.1.item::<i64>()? == 1);
    saturates_integer_powers: |stream| Ok(vector(stream, &[2i32])?.pow(31)?.item::<i32>()? == i32::MIN);
    divides_by_reciprocal: |stream| Ok(vector(stream, &[41f32])?.div(41)?.item::<f32>()? == 1.);
    ranks_f32_as_f16: |stream| Ok(vector(stream, &[1.0002f32, 1.0001])?.sort(0, false)?.1.to_vec::<i64>()? == [1, 0]);
    median_ignores_nan: |stream| Ok(vector(stream, &[1., f32::NAN, 2.])?.median_dim(0, false)?.1.item::<i64>()? == 1);
};

#[test]
fn both_give_each_chip_the_same_faults() {
    on_each_chip(|stream| {
        let differs = |(name, has_fault, probe): &Probe| {
            // The test above covers a chip that lacks the operator altogether.
            if probe(stream).is_err_and(|error| error.to_string().contains("cannot do this")) {
                return None;
            }
            let is_right = ignoring_tables(|| probe(stream)).is_ok_and(|is_right| is_right);
            (is_right == has_fault(Chip::of(stream.device())))
                .then(|| format!("{name} is {} in the simulator", !is_right))
        };
        PROBES.iter().filter_map(differs).collect()
    });
}
