//! Compares every operator and dtype with PyTorch, on the cases that `cases.py` and
//! `two_routes.py` make.
//!
//! Each case runs three ways: allocating, into strided outputs, and again as a prepared sequence.
//! One that takes the fused route runs once more by the composed route.
//! `ASCEND_TEST_METHODS="var std"` keeps only the cases of those methods.

mod call;

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::Duration;

use ascend_ops::internal::methods;
use ascend_ops::rt::OverflowMode;
use ascend_ops::{
    Bool, DType, Device, Element, ErrorKind, Precision, Prepared, Route, Stream, Tensor, bf16, f16,
    set_fusion, supports,
};
use ascend_sim::Machine;
use serde_json::Value;

use self::call::{Call, bytes, dtype, sizes};

const PRODUCTS: &str = "matmul bmm addmm linear conv1d conv2d attention quantized_linear";
const NEVER_PREPARED: &str = "nonzero masked_select fill_uniform fill_normal paged_attention";

fn is_among(names: &str, operator: &str) -> bool {
    names.split(' ').any(|name| name == operator)
}

/// Whether the method of a case takes `dtype`. Views take every one.
fn offers(device: &Device, operator: &str, dtype: DType) -> bool {
    match operator {
        "quantize" => offers(device, "quantized_linear", dtype),
        "paged_attention" if dtype == DType::F32 => Precision::highest(device) == Precision::Exact,
        "paged_attention" => offers(device, "attention", dtype),
        _ => supports(device, operator, dtype).unwrap_or(true),
    }
}

/// A value may differ by this times one more than the size of the expected value.
fn tolerance(device: &Device, case: &Value, dtype: DType) -> f64 {
    let operator = case["operator"].as_str().unwrap();
    match dtype {
        _ if case["rounds"] == false => 0.0,
        DType::F32
            if is_among(PRODUCTS, operator) && Precision::highest(device) != Precision::Exact =>
        {
            3e-2
        }
        DType::F64 => 1e-12,
        DType::F32 => 1e-5,
        DType::F16 => 2e-3,
        DType::BF16 => 1.6e-2,
        _ => 0.0,
    }
}

/// Every integer in the cases is exact as an f64.
fn values(dtype: DType, read: Result<&Tensor, &[u8]>) -> Vec<f64> {
    fn typed<T: Element>(read: Result<&Tensor, &[u8]>, convert: fn(T) -> f64) -> Vec<f64> {
        let elements = read.map_or_else(bytemuck::pod_collect_to_vec, |tensor| {
            tensor.to_vec().unwrap()
        });
        elements.into_iter().map(convert).collect()
    }
    match dtype {
        DType::F16 => typed::<f16>(read, f64::from),
        DType::BF16 => typed::<bf16>(read, f64::from),
        DType::F32 => typed::<f32>(read, f64::from),
        DType::F64 => typed::<f64>(read, f64::from),
        DType::I8 => typed::<i8>(read, f64::from),
        DType::I16 => typed::<i16>(read, f64::from),
        DType::I32 => typed::<i32>(read, f64::from),
        DType::I64 => typed::<i64>(read, |value| value as f64),
        DType::U8 => typed::<u8>(read, f64::from),
        DType::U16 => typed::<u16>(read, f64::from),
        DType::U32 => typed::<u32>(read, f64::from),
        DType::U64 => typed::<u64>(read, |value| value as f64),
        _ => typed::<Bool>(read, |value| bool::from(value).into()),
    }
}

fn compare(case: &Value, results: &[Tensor], expected: &[Value]) -> Result<(), String> {
    assert_eq!(results.len(), expected.len());
    for (result, expected) in results.iter().zip(expected) {
        let (dtype, shape) = (dtype(&expected["dtype"]), sizes(&expected["shape"]));
        if (result.dtype(), result.shape()) != (dtype, &shape) {
            return Err(format!("gave {result:?}, not {dtype}{shape:?}"));
        }
        let (got, wanted) = (
            values(dtype, Ok(result)),
            values(dtype, Err(&bytes(expected))),
        );
        assert_eq!(got.len(), wanted.len());
        let tolerance = tolerance(result.device(), case, dtype);
        // A chip that saturates has no defined result for an input that is infinite or NaN. Where
        // PyTorch makes such a value from finite inputs, the chip must give a finite one.
        let saturates = result.device().overflow_mode().unwrap() == OverflowMode::Saturate;
        if saturates && case["is_finite"] == false {
            continue;
        }
        // The median of no elements is filled with NaN, not computed.
        let computes = dtype != DType::F64 && case["operator"] != "median";
        let agree = |got: f64, wanted: f64| {
            if saturates && computes && !wanted.is_finite() {
                return got.is_finite();
            }
            got == wanted
                || (got.is_nan() && wanted.is_nan())
                || (wanted.is_finite() && (got - wanted).abs() <= tolerance * (1.0 + wanted.abs()))
        };
        if let Some(at) = (0..got.len()).find(|at| !agree(got[*at], wanted[*at])) {
            return Err(format!(
                "gave {} at {at} of {result:?}, not {}",
                got[at], wanted[at]
            ));
        }
    }
    Ok(())
}

/// Zeros that are transposed, and have gaps.
fn strided_like(tensor: &Tensor) -> ascend_ops::Result<Tensor> {
    let mut step = 2;
    let strides: Vec<_> = tensor
        .shape()
        .iter()
        .map(|len| (step, step *= len.max(&1)).0)
        .collect();
    Tensor::zeros(tensor.stream(), tensor.dtype(), [step + 1])?.as_strided(
        tensor.shape(),
        strides,
        1,
    )
}

/// Gives whether values were compared, as opposed to a refusal.
fn check(stream: &Stream, operator: &str, case: &Value) -> Result<bool, String> {
    let (call, device) = (Call::new(stream, case), stream.device());
    let is_offered = offers(device, operator, dtype(&case["args"][0]["dtype"]));
    let describe = |problem: String| format!("{operator}({}): {problem}", call.shown());
    let (results, expected) = match (call.run(None), case["expected"].as_array()) {
        (Ok(_), _) if !is_offered => {
            return Err(describe("ran, but `supports` says that it cannot".into()));
        }
        (Ok(_), None) => return Err(describe("ran, but PyTorch refuses".into())),
        (Ok(results), Some(expected)) => (results, expected),
        (Err(error), expected) => {
            let lacks_bf16 =
                !device.family().has_bf16() && case["args"].to_string().contains("bf16");
            return match error.kind() {
                ErrorKind::DType | ErrorKind::Unsupported if !is_offered => Ok(false),
                ErrorKind::Unsupported if lacks_bf16 => Ok(false),
                kind if kind != ErrorKind::Runtime && expected.is_none() => Ok(false),
                _ => Err(error.to_string()),
            };
        }
    };
    compare(case, &results, expected).map_err(describe)?;

    let text = |error: ascend_ops::Error| error.to_string();
    if Route::of(|| call.run(None)).is_ok_and(|route| route == Route::Fused) {
        set_fusion(false);
        let composed = call.run(None);
        set_fusion(true);
        compare(case, &composed.map_err(text)?, expected)
            .map_err(|problem| describe(format!("when composed, {problem}")))?;
    }

    let outs: Vec<_> = results
        .iter()
        .map(strided_like)
        .collect::<Result<_, _>>()
        .map_err(text)?;
    call.run(Some(&outs)).map_err(text)?;
    compare(case, &outs, expected)
        .map_err(|problem| describe(format!("into an output, {problem}")))?;

    let outs: Vec<_> = results
        .iter()
        .map(strided_like)
        .collect::<Result<_, _>>()
        .map_err(text)?;
    let recorded = Prepared::record(|| call.run(Some(&outs))).map_err(text);
    if is_among(NEVER_PREPARED, operator) {
        return match recorded {
            Err(error) if error.contains("cannot be prepared") => Ok(true),
            _ => Err(describe("was not refused in a recording".into())),
        };
    }
    let (mut prepared, _) = recorded?;
    for out in &outs {
        out.copy_from(&strided_like(out).map_err(text)?)
            .map_err(text)?;
    }
    prepared.run().map_err(text)?;
    compare(case, &outs, expected)
        .map_err(|problem| describe(format!("when prepared, {problem}")))?;
    Ok(true)
}

/// What a script in this folder prints.
fn output_of(script: &str) -> Vec<u8> {
    let python = std::env::var_os("ASCEND_PYTHON").unwrap_or("python3".into());
    let script = format!("{}/tests/pytorch/{script}", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new(&python)
        .args(["-B", &script])
        .stderr(Stdio::inherit())
        .output();
    let output =
        output.unwrap_or_else(|error| panic!("cannot run {python:?}; set ASCEND_PYTHON: {error}"));
    assert!(output.status.success(), "{python:?} needs torch and numpy");
    output.stdout
}

fn compare_all() {
    ascend_rt::allow_simulator_for_tests();
    let printed = ["cases.py", "two_routes.py"].map(output_of).concat();
    let stream = Device::new(0).unwrap().stream().unwrap();
    let (mut compared, mut failures, mut cases) =
        (BTreeMap::<String, Vec<DType>>::new(), Vec::new(), 0);
    for case in serde_json::Deserializer::from_slice(&printed).into_iter::<Value>() {
        let case = case.unwrap();
        let operator = case["operator"].as_str().unwrap();
        let dtypes = compared.entry(operator.into()).or_default();
        match check(&stream, operator, &case) {
            Ok(true) => dtypes.push(dtype(&case["args"][0]["dtype"])),
            Ok(false) => {}
            Err(failure) => failures.push(failure),
        }
        cases += 1;
    }
    let is_filtered = std::env::var_os("ASCEND_TEST_METHODS").is_some();
    for method in methods().filter(|_| !is_filtered) {
        // A method that takes a precision stands for its twin that takes none.
        compared
            .entry(method.name.trim_end_matches("_with").into())
            .or_default();
    }
    for (operator, dtypes) in &compared {
        let is_missing =
            |dtype: &&DType| offers(stream.device(), operator, **dtype) && !dtypes.contains(dtype);
        failures.extend(
            DType::ALL
                .iter()
                .filter(is_missing)
                .map(|dtype| format!("{operator} was never compared in {dtype}")),
        );
    }
    let values: usize = compared.values().map(Vec::len).sum();
    println!(
        "{}: {cases} cases of {} methods, {values} with values and the rest refused",
        stream.device().soc_name(),
        compared.len()
    );
    assert!(
        values > 0 && failures.is_empty(),
        "{} failures:\n{}",
        failures.len(),
        failures.join("\n")
    );
}

#[test]
#[ignore = "needs Python with PyTorch"]
fn the_back_end_agrees_with_pytorch() {
    compare_all();
}

#[test]
#[ignore = "needs Python with PyTorch"]
fn the_older_simulated_chips_agree_with_pytorch() {
    for soc in ["Ascend910A", "Ascend310P3", "Ascend310B4"] {
        Machine::new()
            .soc(soc)
            .timeout(Duration::from_secs(900))
            .run(compare_all);
    }
}
