//! Models as people have them on disk, and those that are refused.

use std::fmt::Debug;
use std::fs;

use anyhow::Result;
use ascend_examples::models::{Sampler, Source};
use safetensors::Dtype;
use serde_json::{Map, Value, json};

use crate::tiny::{Tiny, bytes};

const INDEX: &str = "model.safetensors.index.json";

fn greedy(tiny: &Tiny) -> Result<Vec<u32>> {
    let generator = tiny.generator()?;
    generator
        .generate(&bytes("Hello"), 6, Sampler::greedy())?
        .collect()
}

#[track_caller]
fn assert_refused(result: Result<impl Debug>, cause: &str) {
    let message = format!("{:#}", result.unwrap_err());
    assert!(message.contains(cause), "{message}");
}

#[test]
fn shards_of_mixed_types_give_what_one_file_does() -> Result<()> {
    let tiny = Tiny::llama(json!({}));
    let expected = greedy(&tiny)?;
    fs::remove_file(tiny.file("model.safetensors"))?;
    assert_refused(tiny.generator(), "has no model.safetensors");

    let shard = |name: &str| if name.contains("k_proj") { "a" } else { "b" };
    tiny.save_as("a", Dtype::BF16, |name| shard(name) == "a");
    tiny.save_as("b", Dtype::F32, |name| shard(name) == "b");
    let places = tiny
        .weights
        .keys()
        .map(|name| (name.clone(), shard(name).into()));
    tiny.write(INDEX, &json!({"weight_map": places.collect::<Map<_, _>>()}));
    assert_eq!(greedy(&tiny)?, expected);

    fs::remove_file(tiny.file("b"))?;
    assert_refused(tiny.generator(), "has no b");
    tiny.write(INDEX, &json!({"weight_map": {"x": "../a"}}));
    assert_refused(tiny.generator(), "outside");
    Ok(())
}

#[test]
fn older_names_of_berts_weights_are_read() -> Result<()> {
    let mut tiny = Tiny::bert(json!({}));
    let expected = tiny.embedder()?.embed(&["Hi"])?.remove(0).values;
    let older = |name: String| {
        let name = name.replace("Norm.weight", "Norm.gamma");
        format!("bert.{}", name.replace("Norm.bias", "Norm.beta"))
    };
    let weights = std::mem::take(&mut tiny.weights).into_iter();
    tiny.weights = weights
        .map(|(name, weight)| (older(name), weight))
        .collect();
    tiny.save();
    assert_eq!(tiny.embedder()?.embed(&["Hi"])?[0].values, expected);
    Ok(())
}

#[test]
fn files_saved_on_windows_give_the_same_result() -> Result<()> {
    let tiny = Tiny::llama(json!({}));
    let expected = greedy(&tiny)?;
    for file in ["config.json", "tokenizer.json"] {
        let text = fs::read_to_string(tiny.file(file))?.replace('\n', "\r\n");
        fs::write(tiny.file(file), format!("\u{feff}{text}"))?;
    }
    assert_eq!(greedy(&tiny)?, expected);
    Ok(())
}

#[test]
fn rope_settings_count_wherever_transformers_has_put_them() -> Result<()> {
    let greedy = |changes: Value| greedy(&Tiny::llama(changes)).unwrap();
    let old = greedy(json!({"rope_theta": 2, "rope_scaling": {"type": "linear", "factor": 3}}));
    let new = json!({"rope_theta": 2, "rope_type": "linear", "factor": 3});
    assert_eq!(greedy(json!({"rope_parameters": new})), old);
    assert_ne!(greedy(json!({"rope_theta": 2})), old);
    assert_ne!(
        greedy(json!({"rope_scaling": {"type": "linear", "factor": 3}})),
        old
    );
    Ok(())
}

#[test]
fn a_decoder_that_we_would_get_wrong_is_refused_by_name() {
    for (changes, cause) in [
        (
            json!({"model_type": "gemma"}),
            r#"model_type "gemma" is not implemented"#,
        ),
        (
            json!({"architectures": ["LlamaForTokenClassification"]}),
            "TokenClassification",
        ),
        (
            json!({"rope_scaling": {"type": "yarn", "factor": 4}}),
            "yarn",
        ),
        (
            json!({"rope_parameters": {"rope_type": "dynamic"}}),
            "dynamic",
        ),
        (
            json!({"rope_scaling": {"factor": 4}}),
            "rope_type is missing",
        ),
        (
            json!({"rope_scaling": {"rope_type": "llama3", "factor": 8}}),
            "low_freq_factor",
        ),
        (
            json!({"partial_rotary_factor": 0.5}),
            "partial_rotary_factor 0.5",
        ),
        (json!({"rope_interleaved": true}), "rope_interleaved"),
        (json!({"use_sliding_window": true}), "use_sliding_window"),
        (
            json!({"quantization_config": {"bits": 4}}),
            "quantization_config",
        ),
        (json!({"hidden_act": "relu"}), "relu"),
        (json!({"hidden_size": null}), "hidden_size is missing"),
        (json!({"hidden_size": "16"}), "hidden_size: invalid type"),
        (
            json!({"num_attention_heads": 0}),
            "num_attention_heads is 0",
        ),
        (json!({"num_key_value_heads": 3}), "does not divide"),
        (json!({"rms_norm_eps": -1}), "rms_norm_eps is -1"),
        (json!({"eos_token_id": "</s>"}), "eos_token_id"),
        (json!({"num_hidden_layers": 1 << 24}), "model.layers.2."),
        (json!({"intermediate_size": 1 << 24}), "has shape [24, 16]"),
    ] {
        let mut tiny = Tiny::llama(json!({}));
        tiny.configure(changes);
        assert_refused(tiny.generator(), cause);
    }
}

#[test]
fn an_encoder_that_we_would_get_wrong_is_refused_by_name() {
    let changed = |changes| Tiny::bert(changes).embedder();
    assert_refused(changed(json!({"model_type": "mpnet"})), "mpnet");
    assert_refused(
        changed(json!({"position_embedding_type": "alibi"})),
        "alibi",
    );
    assert_refused(changed(json!({"is_decoder": true})), "is_decoder");

    let pooled = |modules, pooling| Tiny::bert(json!({})).pooled(modules, pooling);
    let mean = || json!({"pooling_mode": "mean"});
    assert_refused(pooled(&["Pooling", "Dense"], mean()).embedder(), "Dense");
    let two = json!({"pooling_mode_mean_tokens": true, "pooling_mode_lasttoken": true});
    assert_refused(pooled(&["Pooling"], two).embedder(), "lasttoken");
    let tiny = pooled(&["Pooling"], mean());
    tiny.write("sentence_bert_config.json", &json!({"max_seq_length": 1}));
    assert_refused(tiny.embedder(), "no room");
    tiny.write(
        "config_sentence_transformers.json",
        &json!({"default_prompt_name": "query"}),
    );
    assert_refused(tiny.embedder(), "default_prompt_name");
}

#[test]
fn broken_files_are_named() -> Result<()> {
    let tiny = Tiny::llama(json!({}));
    assert_refused(
        Source::open(&tiny.file("config.json")),
        "name the model's folder",
    );
    assert_refused(
        Source::open(&tiny.file("typo")),
        "neither a folder nor a hub name",
    );
    tiny.save_as("model.safetensors", Dtype::I32, |_| true);
    assert_refused(tiny.generator(), "I32");
    tiny.save();
    for file in ["model.safetensors", "config.json", "tokenizer.json"] {
        let whole = fs::read(tiny.file(file))?;
        fs::write(tiny.file(file), &whole[..whole.len() / 2])?;
        assert_refused(tiny.generator(), file);
        fs::write(tiny.file(file), whole)?;
    }
    Ok(())
}

#[test]
fn a_token_that_the_model_lacks_is_refused_and_not_clamped() -> Result<()> {
    let generator = Tiny::llama(json!({})).generator()?;
    let tokens = generator.generate(&[1, 258], 1, Sampler::greedy())?;
    assert_refused(tokens.collect::<Result<Vec<_>>>(), "token 258");
    Ok(())
}

#[test]
fn a_tied_model_may_store_only_its_head() -> Result<()> {
    let mut tiny = Tiny::llama(json!({"tie_word_embeddings": true}));
    let (expected, table) = (
        greedy(&tiny)?,
        tiny.weights.remove("model.embed_tokens.weight"),
    );
    tiny.weights.insert("lm_head.weight".into(), table.unwrap());
    tiny.save();
    assert_eq!(greedy(&tiny)?, expected);
    Ok(())
}

#[test]
fn a_rule_of_generation_that_we_lack_is_refused_unless_it_changes_nothing() -> Result<()> {
    let tiny = Tiny::llama(json!({}));
    let expected = greedy(&tiny)?;
    let neutral =
        json!({"num_beams": 1, "suppress_tokens": [], "guidance_scale": 1.0, "min_length": null});
    tiny.write("generation_config.json", &neutral);
    assert_eq!(greedy(&tiny)?, expected);
    for (key, value) in [("num_beams", json!(4)), ("suppress_tokens", json!([1]))] {
        tiny.write("generation_config.json", &json!({key: value}));
        assert_refused(tiny.generator(), key);
    }
    Ok(())
}

#[test]
fn a_tokenizer_that_its_config_would_change_is_refused_by_name() {
    for (key, value) in [
        ("do_lower_case", json!(true)),
        ("add_prefix_space", json!(true)),
        ("added_tokens_decoder", json!({"258": {"content": "<new>"}})),
    ] {
        let tiny = Tiny::bert(json!({}));
        tiny.write("tokenizer_config.json", &json!({key: value}));
        assert_refused(tiny.embedder(), key);
    }
}
