//! The decoder, its cache and its sampler.

use anyhow::Result;
use ascend_examples::models::{Float, Generator, Llama, Sampler, Source, Stop};
use ascend_sim::Machine;
use ascend_sim::control::Counters;
use serde_json::json;

use crate::plain::{self, assert_close};
use crate::tiny::{END, Tiny, VOCABULARY, bytes, compute};

fn top(k: usize, temperature: f32, seed: u64) -> Sampler {
    Sampler::new(k.try_into().unwrap(), temperature, seed).unwrap()
}

fn run(generator: &Generator, prompt: &str, count: usize, sampler: Sampler) -> (Vec<u32>, Stop) {
    let prompt = generator.encode(prompt).unwrap();
    let mut generation = generator.generate(&prompt, count, sampler).unwrap();
    let tokens = generation.by_ref().collect::<Result<_>>().unwrap();
    (tokens, generation.stop().unwrap())
}

/// Feeds the tokens in pieces that end at `ends`, and checks the logits after each.
fn check_logits(tiny: &Tiny, float: Float, ends: &[usize], tolerance: f64) -> Result<()> {
    let llama = Llama::load(&Source::open(tiny.path())?, &compute(float))?;
    let mut random = fastrand::Rng::with_seed(1);
    let tokens: Vec<_> = (0..ends[ends.len() - 1])
        .map(|_| random.u32(..258))
        .collect();
    let expected = plain::llama(tiny, &tokens);
    let (mut cache, mut start) = (llama.cache(tokens.len())?, 0);
    for &end in ends {
        let logits = llama.forward(&tokens[start..end], &mut cache)?;
        assert_close(&logits.to_vec()?, &expected[end - 1], tolerance);
        start = end;
    }
    Ok(())
}

#[test]
fn logits_match_a_plain_model_however_the_tokens_are_fed() {
    Machine::new().run(|| {
        for changes in [
            json!({}),
            json!({"tie_word_embeddings": true, "num_key_value_heads": 1, "rope_theta": 50}),
            json!({"num_key_value_heads": null, "head_dim": 6, "rms_norm_eps": 0.1}),
            json!({"attention_bias": true, "mlp_bias": true}),
        ] {
            check_logits(&Tiny::llama(changes), Float::F32, &[5, 6, 7, 10], 1e-4).unwrap();
        }
    });
}

#[test]
fn a_prompt_of_several_chunks_matches_a_plain_model() -> Result<()> {
    let tiny = Tiny::llama(json!({"max_position_embeddings": 300}));
    check_logits(&tiny, Float::F32, &[260, 261], 1e-3)
}

#[test]
fn half_precision_stays_near_a_plain_model_on_each_chip_that_has_it() {
    for (soc, float, tolerance) in [
        ("Ascend910B3", Float::Bf16, 0.3),
        ("Ascend910A", Float::F16, 0.04),
        ("Ascend310P3", Float::F16, 0.04),
    ] {
        Machine::new().soc(soc).run(|| {
            let tiny = Tiny::llama(json!({}));
            check_logits(&tiny, float, &[5, 6], tolerance).unwrap();
            let source = Source::open(tiny.path()).unwrap();
            let generator = Generator::load(&source, &compute(float)).unwrap();
            for sampler in [Sampler::greedy(), top(5, 1.0, 0)] {
                assert_eq!(run(&generator, "Hi", 2, sampler).0.len(), 2);
            }
        });
    }
}

#[test]
fn each_token_is_among_the_k_that_a_plain_model_likes_best() -> Result<()> {
    let tiny = Tiny::llama(json!({}));
    let generator = tiny.generator()?;
    for (sampler, k) in [
        (top(1, 1.0, 0), 1),
        (top(9, 0.0, 0), 1),
        (top(3, 9.0, 0), 3),
    ] {
        let (tokens, _) = run(&generator, "Hello", 24, sampler);
        let logits = plain::llama(&tiny, &[bytes("Hello"), tokens.clone()].concat());
        let ranks = tokens.iter().zip(&logits[4..]).map(|(token, logits)| {
            let ranking = plain::ranking(logits);
            ranking.iter().position(|id| id == token).unwrap()
        });
        assert_eq!(ranks.max(), Some(k - 1));
    }
    Ok(())
}

#[test]
fn draws_follow_the_softmax_of_the_top_k() -> Result<()> {
    let (compute, draws) = (compute(Float::F32), 1000);
    let logits = compute.upload(&[1.0, 3.0, -2.0, 2.0, 0.9], &[5])?;
    let (mut sampler, mut shares) = (top(3, 2.0, 5), [0.0; 5]);
    for _ in 0..draws {
        shares[sampler.choose(&logits)? as usize] += 1.0 / draws as f32;
    }
    assert_close(
        &shares,
        &plain::softmax(&[0.5, 1.5, -99.0, 1.0, -99.0]),
        0.05,
    );
    assert_eq!([shares[2], shares[4]], [0.0; 2]);
    assert_eq!(top(5, 1e-38, 0).choose(&logits)?, 1);
    Ok(())
}

#[test]
fn a_seed_repeats_its_draws_even_with_k_past_the_vocabulary() -> Result<()> {
    let generator = Tiny::llama(json!({})).generator()?;
    let tokens = |seed| run(&generator, "Hi", 8, top(VOCABULARY + 1, 1.0, seed)).0;
    assert_eq!(tokens(1), tokens(1));
    assert_ne!(tokens(1), tokens(2));
    Ok(())
}

#[test]
fn logits_that_overflowed_are_an_error_and_not_a_token() -> Result<()> {
    for bad in [f32::NAN, f32::INFINITY] {
        let logits = compute(Float::F32).upload(&[1.0, bad, 2.0], &[3])?;
        for mut sampler in [Sampler::greedy(), top(2, 1.0, 0)] {
            assert!(
                sampler
                    .choose(&logits)
                    .unwrap_err()
                    .to_string()
                    .contains("not finite")
            );
        }
    }
    Ok(())
}

#[test]
fn a_logit_that_saturated_is_an_error_and_not_a_token() {
    Machine::new().soc("Ascend310P3").run(|| {
        let half = compute(Float::F16)
            .upload(&[1.0, 40000.0, 2.0], &[3])
            .unwrap();
        let logits = half.mul(2).unwrap().cast(ascend_ops::DType::F32).unwrap();
        for mut sampler in [Sampler::greedy(), top(2, 1.0, 0)] {
            let error = sampler.choose(&logits).unwrap_err();
            assert!(error.to_string().contains("not finite"), "{error}");
        }
    });
}

#[test]
fn steady_decoding_allocates_nothing_and_waits_once_a_token() {
    Machine::new().run(|| {
        let generator = Tiny::llama(json!({})).generator().unwrap();
        for sampler in [Sampler::greedy(), top(5, 0.7, 0)] {
            let mut generation = generator.generate(&bytes("Hi"), 60, sampler).unwrap();
            generation.next().unwrap().unwrap();
            for token in 1..60 {
                let counted = Counters::during(|| assert!(generation.next().unwrap().is_ok()));
                assert_eq!(counted.calls_matching("Malloc"), 0);
                assert_eq!(counted.calls_matching("Synchronize"), 1);
                // The first of these captures the graph.
                assert!(token == 1 || counted.total_calls() <= 20);
                assert!(
                    counted.host_to_device <= 8,
                    "only the last token and its slot are uploaded"
                );
            }
        }
    });
}

#[test]
fn generation_stops_at_any_end_id_and_prefers_the_generation_config() -> Result<()> {
    let tiny = Tiny::reciting(&[bytes("abc"), vec![END]].concat());
    let run = |count| run(&tiny.generator().unwrap(), "a", count, Sampler::greedy());
    assert_eq!(run(9), (vec![98, 99, END], Stop::EndOfSequence));
    assert_eq!(run(2), (vec![98, 99], Stop::MaxTokens));
    assert_eq!(run(0), (vec![], Stop::MaxTokens));
    tiny.write("generation_config.json", &json!({"eos_token_id": [7, 99]}));
    assert_eq!(run(9), (vec![98, 99], Stop::EndOfSequence));
    Ok(())
}

#[test]
fn generation_stops_where_the_context_or_the_sliding_window_ends() -> Result<()> {
    let mut tiny = Tiny::llama(json!({}));
    let (tokens, stop) = run(
        &tiny.generator()?,
        &"a".repeat(61),
        usize::MAX,
        Sampler::greedy(),
    );
    assert_eq!((tokens.len(), stop), (3, Stop::ContextFull));
    tiny.configure(json!({"model_type": "mistral", "sliding_window": 6}));
    let (tokens, stop) = run(&tiny.generator()?, "four", 9, Sampler::greedy());
    assert_eq!((tokens.len(), stop), (2, Stop::ContextFull));
    Ok(())
}
