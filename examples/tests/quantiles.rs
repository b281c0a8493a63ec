//! The `quantiles` program, as a user runs it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ascend_rt::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn file(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

fn safetensors(tensors: &[(&str, Dtype, &[usize], &[u8])]) -> Vec<u8> {
    let views = tensors.iter().map(|(name, dtype, shape, bytes)| {
        (
            *name,
            TensorView::new(*dtype, shape.to_vec(), bytes).unwrap(),
        )
    });
    safetensors::serialize(views, None).unwrap()
}

fn quantiles(soc: &str, files: &[&Path], arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quantiles"));
    command
        .env("ASCEND_BACKEND", "sim")
        .env("ASCEND_SIM_SOC", soc)
        .env_remove("ASCEND_SIM_DEVICES")
        .env_remove("ASCEND_RT_VISIBLE_DEVICES");
    command
        .args(files)
        .args(arguments.split_whitespace())
        .output()
        .unwrap()
}

fn lines(output: &Output) -> Vec<Value> {
    assert!(
        output.status.success() && !stderr(output).contains("ascend-sim:"),
        "{}",
        stderr(output)
    );
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

const A2: &str = "Ascend910B3";

#[test]
fn each_line_has_the_exact_rank_value_and_index() {
    let (folder, falling): (_, Vec<i64>) = (
        Folder::new(),
        (0..100).map(|step| i64::MAX - step).collect(),
    );
    let odd = [f32::NAN, 0.1, f32::NEG_INFINITY, f32::INFINITY];
    let first = folder.file(
        "a",
        &safetensors(&[("z", Dtype::I64, &[10, 10], bytemuck::cast_slice(&falling))]),
    );
    let second = folder.file(
        "b",
        &safetensors(&[
            ("odd", Dtype::F32, &[4], bytemuck::cast_slice(&odd)),
            ("scalar", Dtype::I8, &[], &[255]),
        ]),
    );
    let lines = lines(&quantiles(
        A2,
        &[&first, &second],
        "--json --q 0.07,0.5,0.75,1",
    ));
    assert_eq!(
        lines[8],
        json!({"tensor": "z", "dtype": "i64", "shape": [10, 10], "q": 0.07, "k": 7, "value": i64::MAX - 93, "index": 93})
    );
    assert_eq!(
        lines[4],
        json!({"tensor": "scalar", "dtype": "i8", "shape": [], "q": 0.07, "k": 1, "value": -1, "index": 0})
    );
    let values: Vec<_> = lines[..4]
        .iter()
        .map(|line| line["value"].clone())
        .collect();
    assert_eq!(
        values,
        [
            json!("-inf"),
            json!(f64::from(0.1f32)),
            json!("inf"),
            json!("NaN")
        ]
    );
}

#[test]
fn devices_and_transports_agree_with_a_stable_sort() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let tensors: Vec<Vec<f16>> = (0..12)
        .map(|_| {
            (0..random.usize(1..3000))
                .map(|_| f16::from(random.i8(-40..40)))
                .collect()
        })
        .collect();
    let (names, shapes): (Vec<_>, Vec<_>) = tensors
        .iter()
        .enumerate()
        .map(|(place, values)| (format!("t{place:02}"), [values.len()]))
        .unzip();
    let entries: Vec<_> = (0..12)
        .map(|place| {
            (
                &*names[place],
                Dtype::F16,
                &shapes[place][..],
                bytemuck::cast_slice(&tensors[place]),
            )
        })
        .collect();
    let file = folder.file("model", &safetensors(&entries));
    let median = |values: &Vec<f16>| {
        let mut order: Vec<_> = values
            .iter()
            .map(|value| value.to_f64().abs())
            .zip(0..)
            .collect();
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        json!(order[values.len().div_ceil(2) - 1])
    };
    for extra in ["", "--devices 1", "--transport tdt"] {
        let lines = lines(&quantiles(
            A2,
            &[&file],
            &format!("--json --abs --q 0.5 {extra}"),
        ));
        assert!(
            lines
                .iter()
                .map(|line| json!([line["value"], line["index"]]))
                .eq(tensors.iter().map(median)),
            "{extra}"
        );
    }
}

#[test]
fn what_cannot_be_sorted_is_skipped_with_a_note() {
    let (folder, one) = (Folder::new(), bf16::ONE.to_le_bytes());
    let file = folder.file(
        "model",
        &safetensors(&[
            ("brain", Dtype::BF16, &[1], &one),
            ("double", Dtype::F64, &[1], &[0; 8]),
            ("eight", Dtype::F8_E4M3, &[1], &[0]),
            ("none", Dtype::F32, &[3, 0], &[]),
        ]),
    );
    for (soc, extra, kept, note) in [
        (A2, "", 1, "none: it is empty"),
        ("Ascend310P3", "", 0, "cannot sort bf16"),
        (A2, "--transport tdt", 0, "cannot carry bf16"),
    ] {
        let output = quantiles(soc, &[&file], &format!("--json --q 1 {extra}"));
        assert_eq!(
            (
                lines(&output).len(),
                stderr(&output).matches("skipping").count()
            ),
            (kept, 4 - kept)
        );
        assert!(stderr(&output).contains(note), "{}", stderr(&output));
    }
}

#[test]
fn bad_input_gets_one_line_and_no_output() {
    let (folder, whole) = (
        Folder::new(),
        safetensors(&[("t", Dtype::U8, &[100], &[0; 100])]),
    );
    let good = folder.file("good", &whole);
    let cases = [
        (
            folder.file("data", &whole[..whole.len() - 1]),
            "",
            "truncated",
        ),
        (folder.file("header", &whole[..20]), "", "truncated"),
        (folder.file("empty", b""), "", "only 0 bytes"),
        (
            folder.file("zip", b"PK\x03\x04 and so on, as a PyTorch file"),
            "",
            "not a safetensors file",
        ),
        (
            folder.file("pointer", b"version https://git-lfs.github.com/spec/v1\n"),
            "",
            "Git LFS",
        ),
        (
            folder.file("json", b"\x04\0\0\0\0\0\0\0{\n\n]"),
            "",
            "not a valid safetensors header",
        ),
        (folder.0.path().join("absent"), "", "No such file"),
        (folder.0.path().into(), "", "not a regular file"),
        (
            good.clone(),
            "--q 0.5,1.5",
            "\"1.5\" is not a decimal number from 0 to 1",
        ),
        (good.clone(), "--q -0.1", "from 0 to 1"),
    ];
    for (file, arguments, words) in cases {
        let output = quantiles(A2, &[&good, &file], arguments);
        let message = stderr(&output);
        assert!(
            output.status.code() == Some(1)
                && output.stdout.is_empty()
                && message.lines().count() == 1
                && message.contains(words),
            "{message}"
        );
    }
}

#[test]
fn the_table_names_the_back_end_and_keeps_names_as_text() {
    let output = quantiles(A2, &[], "");
    let table = String::from_utf8_lossy(&output.stdout);
    assert!(
        stderr(&output).contains("seeded")
            && table.contains("back end: the simulator; 2 x Ascend910B3")
            && table.contains("not on an NPU"),
        "{table}"
    );

    let (folder, bytes) = (
        Folder::new(),
        safetensors(&[("\x1b[2Jt", Dtype::U8, &[1], &[0])]),
    );
    let output = quantiles(
        A2,
        &[&folder.file("one", &bytes), &folder.file("two", &bytes)],
        "",
    );
    let table = String::from_utf8_lossy(&output.stdout);
    assert!(
        !table.contains('\x1b') && table.contains("[2Jt (") && table.contains("/two)"),
        "{table}"
    );
}

/// Seeded values with ties, of each float type, and those values as f32.
fn mixed_model(special: &[f32]) -> (Vec<u8>, [Vec<f32>; 3]) {
    let mut random = fastrand::Rng::with_seed(3);
    let mut draw = |len| Vec::from_iter((0..len).map(|_| (random.f32() - 0.5).powi(3)));
    let (a, b, c) = (
        draw(40_000),
        draw(600),
        [draw(6000 - special.len()), special.into()].concat(),
    );
    let (a, b) = (
        Vec::from_iter(
            a.into_iter()
                .chain([0.0, -0.0, f32::NAN])
                .map(bf16::from_f32),
        ),
        Vec::from_iter(b.into_iter().map(f16::from_f32)),
    );
    let file = safetensors(&[
        (
            "a.weight",
            Dtype::BF16,
            &[a.len()],
            bytemuck::cast_slice(&a),
        ),
        ("b.bias", Dtype::F16, &[20, 30], bytemuck::cast_slice(&b)),
        ("c.weight", Dtype::F32, &[3, 2000], bytemuck::cast_slice(&c)),
    ]);
    let widened = [
        a.into_iter().map(f32::from).collect(),
        b.into_iter().map(f32::from).collect(),
        c,
    ];
    (file, widened)
}

/// The places of the values in the order of a stable sort, with NaN last.
fn stable_order(values: &[f32]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..values.len());
    let by_nan = |a: f32, b: f32| a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
    order.sort_by(|a, b| by_nan(values[*a], values[*b]));
    order
}

#[track_caller]
fn assert_value(line: &Value, expected: f32) {
    match expected.is_finite() {
        true => assert_eq!(line["value"], f64::from(expected), "{line}"),
        false => assert_eq!(line["value"], expected.to_string(), "{line}"),
    }
}

#[test]
fn many_quantiles_come_from_one_sort_and_equal_a_stable_sorts() {
    let (folder, (file, tensors)) = (Folder::new(), mixed_model(&[]));
    let found = lines(&quantiles(
        A2,
        &[&folder.file("m", &file)],
        "--json --q 0,0.3,0.5,0.9,1",
    ));
    for (lines, values) in found.chunks(5).zip(tensors) {
        let order = stable_order(&values);
        for line in lines {
            let index = order[line["k"].as_u64().unwrap() as usize - 1];
            assert_eq!(line["index"], index);
            assert_value(line, values[index]);
        }
    }
}

#[test]
fn a_large_tensor_is_ranked_in_parts_with_less_memory_than_its_sort_needs() {
    // Few different values, so that ties, the two zeros and NaN lie in many parts.
    let choices = [-2., -0., 0., 0.5, 2., 7., f32::NAN, -f32::NAN];
    let (mut random, shape) = (fastrand::Rng::with_seed(4), [4099, 2100]);
    let values = Vec::from_iter((0..shape[0] * shape[1]).map(|_| choices[random.usize(..8)]));
    let halves = Vec::from_iter(values.iter().map(|value| bf16::from_f32(*value)));
    let file = safetensors(&[("w", Dtype::BF16, &shape, bytemuck::cast_slice(&halves))]);
    let folder = Folder::new();
    let file = folder.file("large", &file);
    for (flag, classes) in [
        ("", &[-2., 0., 0.5, 2., 7.][..]),
        ("--abs", &[0., 0.5, 2., 7.]),
    ] {
        let value = |at: usize| {
            if flag.is_empty() {
                values[at]
            } else {
                values[at].abs()
            }
        };
        // A stable sort of so few values: the positions of each value in turn, and then those of NaN.
        let mut order = Vec::new();
        for class in classes {
            order.extend((0..values.len()).filter(|at| value(*at) == *class));
        }
        order.extend((0..values.len()).filter(|at| values[*at].is_nan()));
        let output = Command::new(env!("CARGO_BIN_EXE_quantiles"))
            .envs([("ASCEND_BACKEND", "sim"), ("ASCEND_SIM_SOC", A2)])
            .env("ASCEND_SIM_MEMORY", (64 << 20).to_string())
            .arg(&file)
            .args(format!("--json --q 0,0.2,0.21,0.22,0.3,0.7,0.9,1 {flag}").split_whitespace())
            .output();
        let found = lines(&output.unwrap());
        assert_eq!(found.len(), 8);
        for line in &found {
            let index = order[line["k"].as_u64().unwrap() as usize - 1];
            assert_eq!(line["index"], index, "{line}");
            assert_value(line, value(index));
        }
    }
}

#[test]
fn global_ranks_all_float_types_as_one() {
    let odd = [
        0xFFC0_0000,
        0x7F80_0001,
        0xFF80_0001,
        0xFF80_0000,
        0x7F80_0000,
        0x8000_0000,
        1,
    ];
    let (folder, (file, tensors)) = (Folder::new(), mixed_model(&odd.map(f32::from_bits)));
    let path = folder.file("model.safetensors", &file);
    for (soc, abs) in [(A2, ""), (A2, "--abs"), ("Ascend310P3", "--abs")] {
        let fold = |value: &f32| if abs.is_empty() { *value } else { value.abs() };
        let tensors = tensors
            .each_ref()
            .map(|it| Vec::from_iter(it.iter().map(fold)));
        let (all, q) = (tensors.concat(), "0,0.07,0.3,0.5,0.77,0.9999,0.99991,1");
        let found = lines(&quantiles(
            soc,
            &[folder.0.path()],
            &format!("--global --json --q {q} {abs}"),
        ));
        let order = stable_order(&all);
        assert_eq!(
            (found.len(), &found[1]["k"]),
            (8, &json!((7 * all.len()).div_ceil(100)))
        );
        for line in &found {
            assert_eq!(line["n"], all.len());
            assert_value(line, all[order[line["k"].as_u64().unwrap() as usize - 1]]);
        }
        let table = quantiles(soc, &[&path], &format!("--global --q 0.3 {abs}")).stdout;
        let (table, limit) = (
            String::from_utf8(table).unwrap(),
            found[2]["value"].as_f64().unwrap(),
        );
        for (row, values) in table.lines().filter(|row| row.ends_with('%')).zip(&tensors) {
            let under = values.iter().filter(|it| f64::from(**it) <= limit).count();
            let share = 100.0 * under as f64 / values.len() as f64;
            assert!(row.ends_with(&format!(" {share:.2}%")), "{row}");
        }
        assert_eq!(table.matches('%').count(), 3);
    }
}

#[test]
fn values_along_a_dimension_are_saved_whole_or_not_at_all() {
    let (folder, (file, [.., values])) = (Folder::new(), mixed_model(&[]));
    let (path, output) = (
        folder.file("m", &file),
        folder.0.path().join("out.safetensors"),
    );
    let run = |options: &str| {
        quantiles(
            A2,
            &[&path],
            &format!("{options} --output {}", output.display()),
        )
    };
    for (q, ranks, shape) in [
        ("0.5", &[1000][..], &[3][..]),
        ("0,0.5,1", &[1, 1000, 2000], &[3, 3]),
    ] {
        let ran = run(&format!("--dim 1 --q {q}"));
        assert!(
            stderr(&ran).contains("skipping a.weight: it has 1 dimensions"),
            "{}",
            stderr(&ran)
        );
        let saved = std::fs::read(&output).unwrap();
        let saved = safetensors::SafeTensors::deserialize(&saved).unwrap();
        let kth = |k: &usize| {
            Vec::from_iter(values.chunks(2000).map(|row| row[stable_order(row)[k - 1]]))
        };
        let (found, expected) = (
            saved.tensor("c.weight").unwrap(),
            Vec::from_iter(ranks.iter().flat_map(kth)),
        );
        assert_eq!(
            (found.shape(), found.data()),
            (shape, bytemuck::cast_slice(&expected))
        );
    }
    std::fs::remove_file(&output).unwrap();
    assert!(stderr(&run("--dim 5")).contains("no tensor is left"));
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 1);
    let over_input = quantiles(
        A2,
        &[&path],
        &format!("--dim 0 --output {}", path.display()),
    );
    assert!(stderr(&over_input).contains("is one of the inputs"));
}

#[test]
fn patterns_choose_tensors_and_must_leave_one() {
    let folder = Folder::new();
    let path = folder.file("m", &mixed_model(&[]).0);
    let found = lines(&quantiles(
        A2,
        &[&path],
        "--json --q 1 --only *.weight --only b.* --except ?.bias --except a*",
    ));
    assert_eq!(
        Vec::from_iter(found.iter().map(|line| &line["tensor"])),
        ["c.weight"]
    );
    let none = quantiles(A2, &[&path], "--only weight");
    assert!(!none.status.success() && stderr(&none).contains("leave none of the 3 tensors"));
}

#[test]
fn a_file_of_another_format_is_named_as_such() {
    let folder = Folder::new();
    for (start, name) in [
        (&b"GGUF\x03\0\0\0"[..], "GGUF"),
        (b"\x93NUMPY\x01\0", ".npy"),
        (b"PK\x03\x04\0\0\x08\x08", ".pt"),
    ] {
        let output = quantiles(A2, &[&folder.file("w", &[start, &[0; 64]].concat())], "");
        assert!(
            !output.status.success() && stderr(&output).contains(name),
            "{}",
            stderr(&output)
        );
    }
}
