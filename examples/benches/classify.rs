//! ResNet-50 in f32, against transformers on PyTorch's CPU back end.
//!
//! The two take turns, with all cores, and one image at a time. Our time is the mean over eight images,
//! and includes decoding and resizing a JPEG of 640 by 480. PyTorch's is the best of three forward passes
//! alone. Loading the model is not timed. Each side's best round counts.

#[path = "../tests/transformers/picture.rs"]
mod picture;
#[allow(dead_code)]
#[path = "../tests/transformers/reference.rs"]
mod reference;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ascend_examples::models::{
    Classifier, Compute, DEFAULT_CLASSIFIER, Float, Preprocessor, Source,
};
use reference::Reference;

const ROUNDS: usize = 3;
const IMAGES: usize = 8;
/// Long enough for the other side's idle threads to stop spinning.
const PAUSE: Duration = Duration::from_millis(250);

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    ascend_rt::allow_simulator();
    let mut reference = Reference::start(&["classify", DEFAULT_CLASSIFIER])?;
    let (compute, source) = (
        Compute::new(0, Float::F32)?,
        Source::open(DEFAULT_CLASSIFIER.as_ref())?,
    );
    let classifier = Classifier::load(&source, &compute)?;
    let file = tempfile::Builder::new().suffix(".jpg").tempfile()?;
    picture::picture(640, 480).save(file.path())?;
    let pixels = Preprocessor::read(&source)?.load(file.path())?;

    let (mut ours, mut theirs) = (f64::MAX, f64::MAX);
    for _ in 0..ROUNDS {
        let answer = reference.ask(pixels.values.clone())?;
        theirs = theirs.min(answer["seconds"].as_f64().context("no time")?);
        std::thread::sleep(PAUSE);
        let start = Instant::now();
        for verdict in classifier.classify(&vec![file.path().into(); IMAGES])? {
            verdict?;
        }
        ours = ours.min(start.elapsed().as_secs_f64() / IMAGES as f64);
        std::thread::sleep(PAUSE);
    }
    println!(
        "figure: `classify` in f32 on {compute}, time against transformers on the CPU \
         | {:.2}x ({:.0} against {:.0} ms an image) | at most 3x",
        ours / theirs,
        ours * 1e3,
        theirs * 1e3,
    );
    Ok(())
}
