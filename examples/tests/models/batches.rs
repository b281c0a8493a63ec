//! Several prompts, several devices, graphs and quantized weights.

use anyhow::Result;
use ascend_examples::models::{Compute, Float, Generator, Llama, Quantization, Sampler, Source};
use ascend_sim::Machine;
use serde_json::json;

use crate::plain::{self, assert_close};
use crate::tiny::{Tiny, bytes, compute};

/// Each prompt's new tokens.
fn run(
    generator: &Generator,
    prompts: &[Vec<u32>],
    count: usize,
    sampler: &Sampler,
) -> Vec<Vec<u32>> {
    let mut tokens = vec![Vec::new(); prompts.len()];
    let batch = generator.generate_batch(prompts, count, sampler).unwrap();
    (batch.flat_map(Result::unwrap)).for_each(|(at, token)| tokens[at].push(token));
    tokens
}

fn greedy_by_plain_model(tiny: &Tiny, prompt: &[u32], tokens: &[u32]) -> Vec<u32> {
    let logits = plain::llama(tiny, &[prompt, tokens].concat());
    let rows = &logits[prompt.len() - 1..][..tokens.len()];
    rows.iter().map(|row| plain::ranking(row)[0]).collect()
}

/// The first runs out of context, and the second passes into a second block.
fn prompts() -> [Vec<u32>; 3] {
    [
        bytes(&"long".repeat(34)),
        bytes(&"ab".repeat(62)),
        bytes("Hi"),
    ]
}

#[test]
fn a_batch_gives_a_plain_models_tokens_with_a_graph_and_without() {
    Machine::new().run(|| {
        let tiny = Tiny::llama(json!({"max_position_embeddings": 140}));
        let mut generator = tiny.generator().unwrap();
        for uses_graphs in [true, false] {
            generator.set_graphs(uses_graphs);
            let all = run(&generator, &prompts(), 9, &Sampler::greedy());
            assert_eq!(Vec::from_iter(all.iter().map(Vec::len)), [4, 9, 9]);
            for (prompt, tokens) in prompts().iter().zip(all) {
                assert_eq!(tokens, greedy_by_plain_model(&tiny, prompt, &tokens));
            }
        }
    });
}

#[test]
fn a_seeded_prompt_draws_the_same_alone_as_in_a_batch() -> Result<()> {
    let generator = Tiny::llama(json!({"max_position_embeddings": 140})).generator()?;
    let sampler = Sampler::new(20.try_into()?, 2.0, 3)?.with_top_p(0.9)?;
    let alone = prompts().map(|prompt| run(&generator, &[prompt], 6, &sampler).remove(0));
    assert_eq!(run(&generator, &prompts(), 6, &sampler), alone);
    Ok(())
}

#[test]
fn top_p_keeps_the_fewest_tokens_that_reach_it() -> Result<()> {
    let logits = compute(Float::F32).upload(&[0.15f32, 0.5, 0.05, 0.3].map(f32::ln), &[4])?;
    for (top_p, kept) in [
        (0.0, &[1][..]),
        (0.49, &[1]),
        (0.51, &[1, 3]),
        (0.9, &[0, 1, 3]),
    ] {
        let mut sampler = Sampler::new(4.try_into()?, 1.0, 0)?.with_top_p(top_p)?;
        let drawn = (0..100).map(|_| sampler.choose(&logits).unwrap());
        assert_eq!(
            Vec::from_iter(std::collections::BTreeSet::from_iter(drawn)),
            kept
        );
    }
    Ok(())
}

#[test]
fn two_devices_give_a_plain_models_tokens() {
    Machine::new().run(|| {
        let changes =
            json!({"max_position_embeddings": 140, "attention_bias": true, "mlp_bias": true});
        let tiny = Tiny::llama(changes);
        let source = Source::open(tiny.path()).unwrap();
        let rank = |compute: Compute| {
            let generator = Generator::load(&source, &compute).unwrap();
            for (prompt, tokens) in
                prompts()
                    .iter()
                    .zip(run(&generator, &prompts(), 6, &Sampler::greedy()))
            {
                assert_eq!(tokens, greedy_by_plain_model(&tiny, prompt, &tokens));
            }
        };
        std::thread::scope(|scope| {
            for compute in Compute::group(0, 2, Float::F32).unwrap() {
                scope.spawn(move || rank(compute));
            }
        });
    });
}

#[test]
fn a_graph_gives_the_tokens_of_plain_launches_on_each_chip() {
    for soc in [
        "Ascend910B3",
        "Ascend910A",
        "Ascend310P3",
        "Ascend950PR_9599",
    ] {
        Machine::new().soc(soc).run(|| {
            let tiny = Tiny::llama(json!({"max_position_embeddings": 140, "head_dim": 16}));
            let source = Source::open(tiny.path()).unwrap();
            let mut generator = Generator::load(&source, &compute(Float::F16)).unwrap();
            let with_graph = run(&generator, &prompts(), 6, &Sampler::greedy());
            generator.set_graphs(false);
            assert_eq!(
                with_graph,
                run(&generator, &prompts(), 6, &Sampler::greedy())
            );
        });
    }
}

#[test]
fn quantized_weights_stay_near_a_plain_model_and_perplexity_equals_its() -> Result<()> {
    let (tiny, tokens) = (Tiny::llama(json!({})), bytes("Hello, world"));
    let (source, expected) = (Source::open(tiny.path())?, plain::llama(&tiny, &tokens));
    for (quantization, tolerance) in [(Quantization::Int8, 0.1), (Quantization::Int4, 1.5)] {
        let llama = Llama::load(
            &source,
            &compute(Float::F32).with_quantization(Some(quantization)),
        )?;
        let logits = llama
            .forward(&tokens, &mut llama.cache(20)?)?
            .to_vec::<f32>()?;
        assert_close(&logits, &expected[11], tolerance);
        assert!(
            (f64::from(logits[0]) - expected[11][0]).abs() > 1e-4,
            "nothing was quantized"
        );
    }
    let likelihoods =
        (expected.iter().zip(&tokens[1..])).map(|(row, next)| plain::softmax(row)[*next as usize]);
    let perplexity = likelihoods.product::<f64>().powf(-1.0 / 11.0);
    let found = Llama::load(&source, &compute(Float::F32))?.perplexity(&tokens)?;
    assert!(
        (found / perplexity - 1.0).abs() < 1e-4,
        "{found}, not {perplexity}"
    );
    Ok(())
}
