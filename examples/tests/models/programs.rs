//! The programs, run as a user runs them.

use std::process::Command;

use anyhow::Result;
use ascend_examples::models::text::TextStream;
use serde_json::{Value, json};

use crate::tiny::{END, Tiny, WIDTH, bytes};

const EMBED: &str = env!("CARGO_BIN_EXE_embed");
const GENERATE: &str = env!("CARGO_BIN_EXE_generate");

struct Ran {
    code: Option<i32>,
    out: String,
    errors: String,
}

fn run_on(soc: &str, program: &str, tiny: &Tiny, arguments: &[&str]) -> Ran {
    let mut command = Command::new(program);
    command
        .env("ASCEND_BACKEND", "sim")
        .env("ASCEND_SIM_SOC", soc);
    let output = command
        .arg("--model")
        .arg(tiny.path())
        .args(arguments)
        .output()
        .unwrap();
    Ran {
        code: output.status.code(),
        out: String::from_utf8(output.stdout).unwrap(),
        errors: String::from_utf8(output.stderr).unwrap(),
    }
}

#[track_caller]
fn run(program: &str, tiny: &Tiny, arguments: &[&str]) -> Ran {
    let ran = run_on("Ascend910B3", program, tiny, arguments);
    assert_eq!(ran.code, Some(0), "{}", ran.errors);
    ran
}

#[test]
fn generate_prints_only_its_text_and_names_the_simulator_on_stderr() {
    let tiny = Tiny::reciting(&[bytes("a€\tb\n"), vec![END]].concat());
    let ran = run(GENERATE, &tiny, &["--seed", "3", "a"]);
    assert_eq!(ran.out, "€\tb\n\n");
    for part in [
        "simulated Ascend910B3",
        "seed 3",
        "tokens/s on the simulator",
    ] {
        assert!(ran.errors.contains(part), "{}", ran.errors);
    }
}

#[test]
fn control_characters_never_reach_the_terminal_but_survive_in_json() -> Result<()> {
    let text = "\u{1b}[2J\r\u{9b}\u{7f}\"";
    let tokens = [bytes(text), vec![END]].concat();
    let tiny = Tiny::reciting(&[bytes("a"), tokens.clone()].concat());
    let streamed = run(GENERATE, &tiny, &["a"]).out;
    assert_eq!(streamed, "\\u{1b}[2J\\r\\u{9b}\\u{7f}\"\n");
    let line = run(GENERATE, &tiny, &["--json", "a"]).out;
    assert!(!line.trim_end().contains(char::is_control));
    let expected = json!({"tokens": tokens, "text": text});
    assert_eq!(serde_json::from_str::<Value>(&line)?, expected);
    Ok(())
}

#[test]
fn a_character_is_streamed_whole_or_not_at_all() -> Result<()> {
    let generator = Tiny::llama(json!({})).generator()?;
    let mut stream = TextStream::new(generator.tokenizer());
    let tokens = [bytes("é🙂"), vec![0xFF], bytes("x€")[..3].to_vec()].concat();
    let pieces: Result<Vec<_>> = tokens.iter().map(|token| stream.push(*token)).collect();
    assert_eq!(
        pieces?,
        ["", "é", "", "", "", "🙂", "", "\u{fffd}x", "", ""]
    );
    assert_eq!(stream.finish()?, "");
    Ok(())
}

#[test]
fn streaming_keeps_the_spaces_of_a_sentencepiece_tokenizer() -> Result<()> {
    let vocab = json!({"▁a": 0, "▁b": 1, "<0xC3>": 2, "<0xA9>": 3});
    let decoders = json!([
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ]);
    let file = json!({
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
        "decoder": {"type": "Sequence", "decoders": decoders},
    });
    let tokenizer = serde_json::from_str(&file.to_string())?;
    let mut stream = TextStream::new(&tokenizer);
    let pieces = [0, 1, 2, 3, 2, 0].map(|token| stream.push(token).unwrap());
    assert_eq!(pieces, ["a", " b", "", "é", "", "\u{fffd} a"]);
    assert_eq!(TextStream::after(&tokenizer, &[0]).push(1)?, " b");
    Ok(())
}

#[test]
fn what_cannot_run_is_refused_with_the_cause_and_the_way_out() {
    let (tiny, long) = (Tiny::llama(json!({})), "x".repeat(64));
    for (soc, arguments, cause) in [
        ("Ascend910B3", &[""][..], "the prompt is empty"),
        ("Ascend910B3", &[&long], "has 64 tokens"),
        ("Ascend910B3", &["--temperature", "nan", "x"], "temperature"),
        (
            "Ascend310P3",
            &["x"],
            "no exact f32 matrix product; use --dtype f16",
        ),
        (
            "Ascend910A",
            &["--dtype", "bf16", "x"],
            "no bf16; use --dtype f16",
        ),
    ] {
        let ran = run_on(soc, GENERATE, &tiny, arguments);
        assert_eq!((ran.code, &*ran.out), (Some(1), ""));
        assert!(ran.errors.contains(cause), "{}", ran.errors);
    }
}

#[test]
fn embed_prints_one_exact_array_a_line_and_says_what_it_cut() -> Result<()> {
    let (tiny, long) = (Tiny::bert(json!({})), "x".repeat(70));
    let ran = run(EMBED, &tiny, &["--json", "one", &long]);
    let expected = tiny.embedder()?.embed(&["one", &long])?;
    assert_eq!(ran.out.lines().count(), 2);
    for (line, expected) in ran.out.lines().zip(expected) {
        assert_eq!(
            serde_json::from_str::<[f32; WIDTH]>(line)?,
            *expected.values
        );
    }
    assert!(
        ran.errors
            .contains("text 2 was cut to the model's 64 tokens")
    );
    assert!(ran.errors.contains("simulated"));

    let table = run(EMBED, &tiny, &["a\u{1b}b"]).out;
    assert!(table.ends_with("1.0000  a\\u{1b}b\n"), "{table}");
    Ok(())
}

#[test]
fn a_hub_name_is_found_in_the_cache_under_hf_home_when_offline() -> Result<()> {
    let (tiny, home) = (Tiny::reciting(&[97, 98, END]), tempfile::tempdir()?);
    let (model, commit) = (home.path().join("hub/models--tiny--llama"), "0".repeat(40));
    for folder in ["refs", "snapshots"] {
        std::fs::create_dir_all(model.join(folder))?;
    }
    std::fs::write(model.join("refs/main"), &commit)?;
    std::os::unix::fs::symlink(tiny.path(), model.join("snapshots").join(commit))?;
    let run_as = |program: &str, name: &str| {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HF_HOME", home.path())
            .env("HF_HUB_OFFLINE", "1");
        command
            .env("ASCEND_BACKEND", "sim")
            .args(["--model", name, "a"])
            .output()
    };
    let run = |name| run_as(GENERATE, name);
    assert_eq!(run("tiny/llama")?.stdout, b"b\n");
    assert!(String::from_utf8(run("tiny/other")?.stderr)?.contains("HF_HUB_OFFLINE is set"));

    // Without modules.json the vectors would be others, unless the model is known to have none.
    let (bert, snapshot) = (
        Tiny::bert(json!({})),
        model.join("snapshots").join("0".repeat(40)),
    );
    std::fs::remove_file(&snapshot)?;
    std::os::unix::fs::symlink(bert.path(), snapshot)?;
    let unknown = run_as(EMBED, "tiny/llama")?;
    assert!(!unknown.status.success());
    assert!(String::from_utf8(unknown.stderr)?.contains("the cache has no modules.json"));
    let absent = model.join(".no_exist").join("0".repeat(40));
    std::fs::create_dir_all(&absent)?;
    std::fs::write(absent.join("modules.json"), "")?;
    assert!(run_as(EMBED, "tiny/llama")?.status.success());
    Ok(())
}

#[test]
fn a_batch_prints_its_answers_in_order_on_one_device_or_two() {
    let tiny = Tiny::reciting(&[bytes("abcd"), vec![END]].concat());
    for devices in ["1", "2"] {
        let arguments = ["--devices", devices, "--top-k", "1", "a", "c", "b"];
        assert_eq!(run(GENERATE, &tiny, &arguments).out, "bcd\nd\ncd\n");
    }
    let lines = run(GENERATE, &tiny, &["--json", "b", "d"]).out;
    let texts = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["text"].clone());
    assert_eq!(Vec::from_iter(texts), ["cd", ""]);
    let ran = run_on("Ascend910B3", GENERATE, &tiny, &["--devices", "3", "a"]);
    assert!(
        ran.errors.contains("these counts work: [1, 2]"),
        "{}",
        ran.errors
    );
}

#[test]
fn a_chat_model_hints_at_its_template_and_applies_it_on_request() {
    let tiny = Tiny::reciting(&[bytes(">ok?"), vec![END]].concat());
    let ran = run_on("Ascend910B3", GENERATE, &tiny, &["--chat", "Why?"]);
    assert!(ran.errors.contains("no chat template"), "{}", ran.errors);
    let template = "{{ bos_token }}{{ messages[0].content.strip() }}{% if add_generation_prompt %}>{% endif %}";
    let config = json!({"chat_template": template, "bos_token": {"content": "<s>"}});
    tiny.write("tokenizer_config.json", &config);
    assert!(
        run(GENERATE, &tiny, &["Why?"])
            .errors
            .contains("add --chat")
    );
    // The message is text, not a template.
    let ran = run(GENERATE, &tiny, &["--chat", " {{ x }} "]);
    assert!(
        ran.out == "ok?\n" && ran.errors.contains("a prompt of 9,"),
        "{}",
        ran.errors
    );
}

#[test]
fn a_model_that_does_not_fit_in_f32_suggests_bf16() {
    let tiny = Tiny::llama(json!({}));
    let mut command = Command::new(GENERATE);
    command.envs([("ASCEND_BACKEND", "sim"), ("ASCEND_SIM_MEMORY", "4096")]);
    let output = command
        .arg("--model")
        .arg(tiny.path())
        .arg("a")
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(errors.contains("--dtype bf16"), "{errors}");
}

#[test]
fn embed_reads_lines_as_people_save_them_and_names_a_bad_one() {
    let tiny = Tiny::bert(json!({}));
    let path = tiny.file("texts.txt");
    let from_file = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        run_on(
            "Ascend910B3",
            EMBED,
            &tiny,
            &["--json", "--input", path.to_str().unwrap()],
        )
    };
    let expected = run(EMBED, &tiny, &["--json", "één", "", "three"]).out;
    for text in ["één\n\nthree\n", "\u{feff}één\r\n\r\nthree"] {
        assert_eq!(from_file(text.as_bytes()).out, expected);
    }
    // More than one window, and in order.
    let many = from_file("a\nlonger\n".repeat(150).as_bytes()).out;
    let many = Vec::from_iter(
        many.lines()
            .map(|line| serde_json::from_str::<Vec<f32>>(line).unwrap()[0]),
    );
    assert!(many.len() == 300 && many[0] != many[1]);
    assert!((2..300).all(|at| (many[at] - many[at % 2]).abs() < 1e-5));
    for (bytes, printed, cause) in [
        (&b"one\ntwo\n\xe9\n"[..], 2, "line 3: it is not UTF-8"),
        (b"a\0\n\0", 0, "line 1: it has a NUL byte"),
        (b"\xff\xfea\0\n\0", 0, "line 1: it is not UTF-8"),
        (b"one\rtwo\r", 0, "line 1: it has a carriage return"),
    ] {
        let ran = from_file(bytes);
        assert_eq!((ran.code, ran.out.lines().count()), (Some(1), printed));
        assert!(ran.errors.contains(cause), "{}", ran.errors);
    }
}
