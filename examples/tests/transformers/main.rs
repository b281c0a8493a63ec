//! The programs on the real models, against transformers. Run it with `--release`.

mod images;
mod reference;

use std::process::Command;

use anyhow::Result;
use ascend_examples::models::{DEFAULT_DECODER, DEFAULT_ENCODER};
use reference::{NEW_TOKENS, PROMPTS, Reference};
use serde_json::Value;

/// The lines that a program prints with `--json`. A simulator finding would make it fail.
fn run(program: &str, arguments: &[&str]) -> Result<Vec<Value>> {
    let output = Command::new(program)
        .arg("--json")
        .args(arguments)
        .output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    assert!(!errors.contains("ascend-sim"), "{errors}");
    let lines = str::from_utf8(&output.stdout)?.lines();
    Ok(lines.map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn greedy(model: &str, dtype: &str, count: usize, prompt: &str) -> Result<Value> {
    let count = count.to_string();
    let options = ["--model", model, "--dtype", dtype, "--top-k", "1"];
    let arguments = [&options[..], &["--max-tokens", &count, prompt]].concat();
    Ok(run(env!("CARGO_BIN_EXE_generate"), &arguments)?.remove(0))
}

#[test]
#[ignore = "needs the hub, and transformers in ASCEND_PYTHON"]
fn embeddings_are_within_1e_4_alone_and_in_a_padded_batch() -> Result<()> {
    let long = "A text of more tokens than the model takes, which is therefore cut. ".repeat(30);
    let texts = [
        "This is an example sentence",
        &long,
        "",
        "Ça va? 你好 🙂",
        "Hi",
    ];
    let mut reference = Reference::start(&["embed", DEFAULT_ENCODER])?;
    for texts in [&texts[..1], &texts[..]] {
        let expected: Vec<Vec<f32>> = serde_json::from_value(reference.ask(texts)?)?;
        let found = run(env!("CARGO_BIN_EXE_embed"), texts)?;
        let found: Vec<Vec<f32>> = serde_json::from_value(found.into())?;
        let (found, expected) = (found.concat(), expected.concat());
        assert_eq!([found.len(), expected.len()], [384 * texts.len(); 2]);
        let errors = found.iter().zip(expected).map(|(a, b)| (a - b).abs());
        let worst = errors.fold(0.0, f32::max);
        println!("a batch of {}: within {worst:e}", texts.len());
        assert!(worst <= 1e-4);
    }
    Ok(())
}

#[test]
#[ignore = "needs the hub, and transformers in ASCEND_PYTHON"]
fn greedy_output_is_equal_for_32_tokens_on_three_prompts() -> Result<()> {
    let mut reference = Reference::start(&["generate", DEFAULT_DECODER])?;
    for prompt in PROMPTS {
        let expected = reference.ask(prompt)?;
        let found = greedy(DEFAULT_DECODER, "f32", NEW_TOKENS, prompt)?;
        assert_eq!(found["tokens"], expected["tokens"], "{prompt:?}");
        assert_eq!(found["text"], expected["text"], "{prompt:?}");
        assert_eq!(found["tokens"].as_array().map(Vec::len), Some(NEW_TOKENS));
    }
    Ok(())
}

#[test]
#[ignore = "needs the hub"]
fn half_precision_still_knows_the_capital_of_france() -> Result<()> {
    for dtype in ["f16", "bf16"] {
        let found = greedy(DEFAULT_DECODER, dtype, 2, PROMPTS[0])?;
        assert_eq!(found["text"], " Paris.", "{dtype}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the hub, and transformers in ASCEND_PYTHON"]
fn other_decoders_that_transformers_saves_give_its_output() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let root = folder.path().to_string_lossy();
    drop(Reference::start(&["save", &root, DEFAULT_DECODER])?);
    for name in ["llama3", "linear", "biased", "mistral", "qwen2"] {
        let model = format!("{root}/{name}");
        let expected = Reference::start(&["generate", &model])?.ask(PROMPTS[0])?;
        let found = greedy(&model, "f32", NEW_TOKENS, PROMPTS[0])?;
        assert_eq!(found["tokens"], expected["tokens"], "{name}");
    }
    Ok(())
}
