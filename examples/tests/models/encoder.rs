//! The encoder and its pooling.

use anyhow::Result;
use ascend_examples::models::{Embedder, Float, Source};
use ascend_sim::Machine;
use serde_json::json;

use crate::plain::{self, assert_close};
use crate::tiny::{BEGIN, END, Tiny, WIDTH, bytes, compute};

const TEXTS: [&str; 4] = ["Hi", "A rather longer text", "", "naïve"];

/// The plain model's output for `text`, with each column reduced by `pool`.
fn expected(tiny: &Tiny, text: &str, pool: fn(&[f64]) -> f64) -> Vec<f64> {
    let rows = plain::bert(tiny, &[vec![BEGIN], bytes(text), vec![END]].concat());
    let column = |at| {
        rows.iter()
            .map(|row: &Vec<f64>| row[at])
            .collect::<Vec<_>>()
    };
    (0..WIDTH).map(|at| pool(&column(at))).collect()
}

fn mean(column: &[f64]) -> f64 {
    column.iter().sum::<f64>() / column.len() as f64
}

fn check(tiny: &Tiny, texts: &[&str], pool: fn(&[f64]) -> f64) {
    let embeddings = tiny.embedder().unwrap().embed(texts).unwrap();
    assert_eq!(embeddings.len(), texts.len());
    for (embedding, text) in embeddings.iter().zip(texts) {
        assert_close(&embedding.values, &expected(tiny, text, pool), 2e-5);
    }
}

#[test]
fn a_padded_batch_matches_a_plain_model_on_each_text_alone() {
    Machine::new().run(|| {
        for activation in ["gelu", "gelu_new", "relu"] {
            check(&Tiny::bert(json!({"hidden_act": activation})), &TEXTS, mean);
        }
    });
}

#[test]
fn texts_keep_their_order_across_batches() {
    let texts: Vec<_> = (0..40).map(|at| (at * at * 7 % 1200).to_string()).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    check(&Tiny::bert(json!({})), &texts, mean);
}

#[test]
fn pooling_follows_the_models_files_and_leaves_out_padding() {
    let pooled = |pooling| Tiny::bert(json!({})).pooled(&["Pooling"], pooling);
    let first = json!({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false});
    check(&pooled(first), &TEXTS, |column| column[0]);
    let max = |column: &[f64]| column.iter().copied().fold(f64::MIN, f64::max);
    check(&pooled(json!({"pooling_mode": "max"})), &TEXTS, max);
}

#[test]
fn case_length_and_normalisation_follow_the_models_files() -> Result<()> {
    let pooling = json!({"pooling_mode_mean_tokens": true});
    let tiny = Tiny::bert(json!({})).pooled(&["Pooling", "Normalize"], pooling);
    let settings = json!({"max_seq_length": 6, "do_lower_case": true});
    tiny.write("sentence_bert_config.json", &settings);
    let embeddings = tiny.embedder()?.embed(&["ABCDEFG", "abcd"])?;
    let mut unit = expected(&tiny, "abcd", mean);
    let length = unit.iter().map(|value| value * value).sum::<f64>().sqrt();
    unit.iter_mut().for_each(|value| *value /= length);
    for (embedding, truncated) in embeddings.iter().zip([true, false]) {
        assert_close(&embedding.values, &unit, 2e-5);
        assert_eq!(embedding.truncated, truncated);
    }
    Ok(())
}

#[test]
fn a_tokenizer_with_no_limit_is_held_to_the_models_positions() -> Result<()> {
    let tiny = Tiny::bert(json!({}));
    tiny.write("tokenizer_config.json", &json!({"model_max_length": 1e30}));
    let embeddings = tiny.embedder()?.embed(&["x".repeat(100)])?;
    assert_close(
        &embeddings[0].values,
        &expected(&tiny, &"x".repeat(62), mean),
        2e-5,
    );
    Ok(())
}

#[test]
fn chips_without_exact_f32_embed_in_f16() {
    for soc in ["Ascend910A", "Ascend310P3"] {
        Machine::new().soc(soc).run(|| {
            let tiny = Tiny::bert(json!({}));
            let source = Source::open(tiny.path()).unwrap();
            let embedder = Embedder::load(&source, &compute(Float::F16)).unwrap();
            for (embedding, text) in embedder.embed(&TEXTS).unwrap().iter().zip(TEXTS) {
                assert_close(&embedding.values, &expected(&tiny, text, mean), 0.02);
            }
        });
    }
}
