//! The perplexity of SmolLM2-135M on the simulator, for each type of weight.
//!
//! The text is the whole of `LICENSE-MIT`, followed by the opening of Jane Austen's "Pride and Prejudice".
//! Lower is better. Quantized weights are multiplied in bf16. The embeddings are never quantized.

use anyhow::Result;
use ascend_examples::models::{Compute, DEFAULT_DECODER, Float, Generator, Quantization, Source};

const TEXT: &str = concat!(
    include_str!("../../LICENSE-MIT"),
    "\n\nIt is a truth universally acknowledged, that a single man in possession of a good fortune, must \
    be in want of a wife. However little known the feelings or views of such a man may be on his first \
    entering a neighbourhood, this truth is so well fixed in the minds of the surrounding families, that \
    he is considered as the rightful property of some one or other of their daughters.\n\
    \"My dear Mr. Bennet,\" said his lady to him one day, \"have you heard that Netherfield Park is let \
    at last?\"\nMr. Bennet replied that he had not.\n\"But it is,\" returned she; \"for Mrs. Long has just \
    been here, and she told me all about it.\"\nMr. Bennet made no answer.\n\"Do not you want to know who \
    has taken it?\" cried his wife impatiently.\n\"You want to tell me, and I have no objection to hearing \
    it.\"\nThis was invitation enough."
);

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    ascend_rt::allow_simulator();
    let source = Source::open(DEFAULT_DECODER.as_ref())?;
    let measure = |float, quantization| {
        let compute = Compute::new(0, float)?.with_quantization(quantization);
        let generator = Generator::load(&source, &compute)?;
        generator.llama().perplexity(&generator.encode(TEXT)?)
    };
    let exact = measure(Float::F32, None)?;
    println!("figure: f32 | {exact:.3} | none");
    for (name, quantization, target) in [
        ("bf16", None, "none"),
        ("int8", Some(Quantization::Int8), "within 2%"),
        ("int4", Some(Quantization::Int4), "none"),
    ] {
        let found = measure(Float::Bf16, quantization)?;
        println!(
            "figure: {name} | {found:.3} ({:+.1}%) | {target}",
            100.0 * (found / exact - 1.0)
        );
    }
    Ok(())
}
