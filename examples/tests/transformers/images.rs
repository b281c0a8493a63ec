//! `classify` against transformers, on the same pixel values.

#[path = "picture.rs"]
mod picture;

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use ascend_examples::models::{DEFAULT_CLASSIFIER, Preprocessor, Source};
use serde_json::Value;

use crate::reference::Reference;

const CLASSIFY: &str = env!("CARGO_BIN_EXE_classify");

/// Gives the top label, once the logits have been compared.
fn compare(model: &str, file: &Path) -> Result<Value> {
    picture::picture(400, 300).save(file)?;
    let pixels = Preprocessor::read(&Source::open(model.as_ref())?)?.load(file)?;
    let expected = Reference::start(&["classify", model])?.ask(pixels.values)?;
    let found = crate::run(CLASSIFY, &["--model", model, &file.to_string_lossy()])?.remove(0);
    let [ours, theirs] = [&found, &expected]
        .map(|answer| serde_json::from_value::<Vec<f32>>(answer["logits"].clone()));
    let (ours, theirs) = (ours?, theirs?);
    let worst = ours
        .iter()
        .zip(&theirs)
        .map(|(a, b)| (a - b).abs())
        .fold(0.0, f32::max);
    println!("{model}: within {worst:e}");
    assert!(ours.len() == theirs.len() && worst <= 1e-3);
    assert_eq!(found["labels"][0], expected["label"]);
    Ok(expected["label"].clone())
}

#[test]
#[ignore = "needs the hub, and transformers in ASCEND_PYTHON"]
fn logits_are_within_1e_3_and_a_310p_gives_the_same_label_in_f16() -> Result<()> {
    let file = tempfile::Builder::new().suffix(".jpg").tempfile()?;
    let label = compare(DEFAULT_CLASSIFIER, file.path())?;
    let mut command = Command::new(CLASSIFY);
    command.envs([("ASCEND_BACKEND", "sim"), ("ASCEND_SIM_SOC", "Ascend310P3")]);
    let output = command
        .args(["--json", "--dtype", "f16"])
        .arg(file.path())
        .output()?;
    assert!(output.status.success(), "{output:?}");
    assert_eq!(
        serde_json::from_slice::<Value>(&output.stdout)?["labels"][0],
        label
    );
    Ok(())
}

#[test]
#[ignore = "needs transformers in ASCEND_PYTHON"]
fn other_resnets_that_transformers_saves_give_its_logits() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let root = folder.path().to_string_lossy();
    drop(Reference::start(&["save-resnets", &root])?);
    for name in ["basic", "early"] {
        compare(
            &format!("{root}/{name}"),
            &folder.path().join("picture.png"),
        )?;
    }
    Ok(())
}
