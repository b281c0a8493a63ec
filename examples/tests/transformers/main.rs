//! The programs on the real models, against transformers. Run it with `--release`.

mod images;
mod reference;

use std::process::Command;

use anyhow::Result;
use ascend_examples::models::{DEFAULT_DECODER, DEFAULT_ENCODER};
use reference::{NEW_TOKENS, PROMPTS, Reference};
use serde_json::{Value, json};

/// The lines that a program prints with `--json`. A simulator finding would make it fail.
fn run(program: &str, arguments: &[&str]) -> Result<Vec<Value>> {
    let output = Command::new(program)
        .env("ASCEND_SIM_DEVICES", "3")
        .arg("--json")
        .args(arguments)
        .output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    assert!(!errors.contains("ascend-sim"), "{errors}");
    let lines = str::from_utf8(&output.stdout)?.lines();
    Ok(lines.map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn greedy(arguments: &[&str]) -> Result<Vec<Value>> {
    let count = NEW_TOKENS.to_string();
    let arguments = [&["--top-k", "1", "--max-tokens", &count], arguments].concat();
    run(env!("CARGO_BIN_EXE_generate"), &arguments)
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
fn greedy_output_is_equal_alone_in_a_batch_on_three_devices_and_in_a_chat() -> Result<()> {
    let mut reference = Reference::start(&["generate", DEFAULT_DECODER])?;
    let mut all = Vec::new();
    for prompt in PROMPTS {
        let expected = reference.ask(prompt)?;
        assert_eq!(
            expected["tokens"].as_array().map(Vec::len),
            Some(NEW_TOKENS)
        );
        all.push(json!({"tokens": expected["tokens"], "text": expected["text"]}));
        assert_eq!(greedy(&[prompt])?, all[all.len() - 1..], "{prompt:?}");
    }
    assert_eq!(greedy(&PROMPTS)?, all);
    assert_eq!(greedy(&[&["--devices", "3"], &PROMPTS[..]].concat())?, all);

    let question = "Why is the sky blue?";
    let expected = reference.ask(json!({"prompt": question, "chat": true}))?;
    assert_eq!(
        greedy(&["--chat", question])?[0]["tokens"],
        expected["tokens"]
    );
    Ok(())
}

#[test]
#[ignore = "needs the hub"]
fn half_precision_and_int8_still_know_the_capital_of_france() -> Result<()> {
    for options in [
        "--dtype f16",
        "--dtype bf16",
        "--dtype bf16 --quantize int8",
    ] {
        let options = format!("{options} --top-k 1 --max-tokens 2");
        let arguments = Vec::from_iter(options.split(' ').chain([PROMPTS[0]]));
        let found = run(env!("CARGO_BIN_EXE_generate"), &arguments)?;
        assert_eq!(found[0]["text"], " Paris.", "{options}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the hub, and transformers in ASCEND_PYTHON"]
fn the_tokenizers_config_overrides_its_file_as_in_transformers() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let model = folder.path().to_string_lossy();
    drop(Reference::start(&["save-cased", &model, DEFAULT_ENCODER])?);
    let text = format!("{} Ça va? 你好 The End", "A long text. ".repeat(90));
    let expected: Vec<Vec<f32>> =
        serde_json::from_value(Reference::start(&["embed", &model])?.ask(&[&*text][..])?)?;
    let found = run(env!("CARGO_BIN_EXE_embed"), &["--model", &model, &text])?;
    let found: Vec<Vec<f32>> = serde_json::from_value(found.into())?;
    assert!(
        found[0]
            .iter()
            .zip(&expected[0])
            .all(|(a, b)| (a - b).abs() <= 1e-4)
    );
    Ok(())
}

#[test]
#[ignore = "needs the hub, and transformers in ASCEND_PYTHON"]
fn other_decoders_that_transformers_saves_give_its_output() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let root = folder.path().to_string_lossy();
    drop(Reference::start(&["save", &root, DEFAULT_DECODER])?);
    let mut reference = Reference::start(&["generate", DEFAULT_DECODER])?;
    for model in folder.path().read_dir()? {
        let model = model?.path().to_string_lossy().into_owned();
        let expected = reference.ask(json!({"prompt": PROMPTS[0], "model": model}))?;
        for devices in ["1", "2"] {
            let found = greedy(&["--model", &model, "--devices", devices, PROMPTS[0]])?;
            assert_eq!(found[0]["tokens"], expected["tokens"], "{model}");
        }
    }
    assert_eq!(folder.path().read_dir()?.count(), 11);
    Ok(())
}
