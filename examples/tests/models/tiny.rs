//! Tiny seeded models, in folders laid out as the hub's are. A token's id is its byte.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ascend_examples::models::{Compute, Embedder, Float, Generator, Source};
use half::bf16;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

pub(crate) const BEGIN: u32 = 256;
pub(crate) const END: u32 = 257;
pub(crate) const VOCABULARY: usize = 258;
pub(crate) const WIDTH: usize = 16;
pub(crate) const HEADS: usize = 4;
pub(crate) const LAYERS: usize = 2;
const INNER: usize = 24;

pub(crate) struct Tiny {
    folder: TempDir,
    random: fastrand::Rng,
    pub(crate) config: Value,
    pub(crate) weights: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
}

impl Tiny {
    fn new(family: &str, post_processor: Value, changes: Value) -> Self {
        let mut config = json!({
            "model_type": family, "vocab_size": VOCABULARY, "hidden_size": WIDTH,
            "intermediate_size": INNER, "num_hidden_layers": LAYERS, "num_attention_heads": HEADS,
            "max_position_embeddings": 64, "num_key_value_heads": 2,
        });
        merge(&mut config, changes);
        let tiny = Self {
            folder: tempfile::tempdir().unwrap(),
            random: fastrand::Rng::with_seed(7),
            config,
            weights: BTreeMap::new(),
        };
        tiny.write("config.json", &tiny.config);
        tiny.write("tokenizer.json", &tokenizer(post_processor));
        tiny
    }

    /// A decoder, whose weights follow `changes` to its configuration.
    pub(crate) fn llama(changes: Value) -> Self {
        let mut tiny = Self::new("llama", Value::Null, changes);
        let (heads, key_heads, head) = tiny.heads();
        let [attention, mlp] = ["attention_bias", "mlp_bias"].map(|key| tiny.config[key] == true);
        tiny.add("model.embed_tokens", &[VOCABULARY, WIDTH], false);
        tiny.add("model.norm", &[WIDTH], false);
        if tiny.config["tie_word_embeddings"] != true {
            tiny.add("lm_head", &[VOCABULARY, WIDTH], false);
        }
        for layer in 0..LAYERS {
            for (name, shape, bias) in [
                ("input_layernorm", &[WIDTH][..], false),
                ("post_attention_layernorm", &[WIDTH], false),
                ("self_attn.q_proj", &[heads * head, WIDTH], attention),
                ("self_attn.k_proj", &[key_heads * head, WIDTH], attention),
                ("self_attn.v_proj", &[key_heads * head, WIDTH], attention),
                ("self_attn.o_proj", &[WIDTH, heads * head], attention),
                ("mlp.gate_proj", &[INNER, WIDTH], mlp),
                ("mlp.up_proj", &[INNER, WIDTH], mlp),
                ("mlp.down_proj", &[WIDTH, INNER], mlp),
            ] {
                tiny.add(&format!("model.layers.{layer}.{name}"), shape, bias);
            }
        }
        tiny.save();
        tiny
    }

    /// A decoder that follows each of `tokens`, which all differ, with the next.
    pub(crate) fn reciting(tokens: &[u32]) -> Self {
        let mut tiny = Self::llama(json!({"eos_token_id": END}));
        for (name, (_, values)) in &mut tiny.weights {
            values.fill(if name.contains("norm") { 1.0 } else { 0.0 });
        }
        for (at, pair) in tokens.windows(2).enumerate() {
            tiny.values("model.embed_tokens.weight")[pair[0] as usize * WIDTH + at] = 1.0;
            tiny.values("lm_head.weight")[pair[1] as usize * WIDTH + at] = 16.0;
        }
        tiny.save();
        tiny
    }

    /// A plain encoder, with none of sentence-transformers' files.
    pub(crate) fn bert(changes: Value) -> Self {
        let marks = json!({"type": "BertProcessing", "cls": ["<s>", BEGIN], "sep": ["</s>", END]});
        let mut tiny = Self::new("bert", marks, changes);
        for (name, rows) in [("word", VOCABULARY), ("position", 64), ("token_type", 2)] {
            tiny.add(
                &format!("embeddings.{name}_embeddings"),
                &[rows, WIDTH],
                false,
            );
        }
        tiny.add("embeddings.LayerNorm", &[WIDTH], true);
        for layer in 0..LAYERS {
            for (name, shape) in [
                ("attention.self.query", &[WIDTH, WIDTH][..]),
                ("attention.self.key", &[WIDTH, WIDTH]),
                ("attention.self.value", &[WIDTH, WIDTH]),
                ("attention.output.dense", &[WIDTH, WIDTH]),
                ("attention.output.LayerNorm", &[WIDTH]),
                ("intermediate.dense", &[INNER, WIDTH]),
                ("output.dense", &[WIDTH, INNER]),
                ("output.LayerNorm", &[WIDTH]),
            ] {
                tiny.add(&format!("encoder.layer.{layer}.{name}"), shape, true);
            }
        }
        tiny.save();
        tiny
    }

    /// Adds sentence-transformers' files, with these modules after the encoder.
    pub(crate) fn pooled(self, modules: &[&str], pooling: Value) -> Self {
        let module = |path: &str, class: &str| json!({"path": path, "type": format!("sentence_transformers.models.{class}")});
        let mut list = vec![module("", "Transformer")];
        list.extend(modules.iter().map(|class| module(class, class)));
        self.write("modules.json", &list.into());
        self.write("Pooling/config.json", &pooling);
        self
    }

    /// The numbers of query heads and key heads, and their width.
    pub(crate) fn heads(&self) -> (usize, usize, usize) {
        let size = |key: &str| self.config[key].as_u64().map(|size| size as usize);
        let heads = size("num_attention_heads").unwrap();
        let key_heads = size("num_key_value_heads").unwrap_or(heads);
        (heads, key_heads, size("head_dim").unwrap_or(WIDTH / heads))
    }

    /// Values are exact in bf16, so that a file of any type holds the same model.
    fn add(&mut self, name: &str, shape: &[usize], bias: bool) {
        let mut add = |part: &str, shape: &[usize], mean: f32| {
            let mut draw = || bf16::from_f32(mean + self.random.f32() - 0.5).to_f32();
            let values = (0..shape.iter().product()).map(|_| draw()).collect();
            (self.weights).insert(format!("{name}.{part}"), (shape.to_vec(), values));
        };
        add("weight", shape, if shape.len() == 1 { 1.0 } else { 0.0 });
        if bias {
            add("bias", &shape[..1], 0.0);
        }
    }

    pub(crate) fn values(&mut self, name: &str) -> &mut [f32] {
        &mut self.weights.get_mut(name).unwrap().1
    }

    pub(crate) fn save(&self) {
        self.save_as("model.safetensors", Dtype::F32, |_| true);
    }

    pub(crate) fn save_as(&self, file: &str, dtype: Dtype, keep: impl Fn(&str) -> bool) {
        let encode = |value: &f32| match dtype {
            Dtype::BF16 => bf16::from_f32(*value).to_le_bytes().to_vec(),
            _ => value.to_le_bytes().to_vec(),
        };
        let kept: Vec<(_, _, Vec<u8>)> = (self.weights.iter())
            .filter(|(name, _)| keep(name))
            .map(|(name, (shape, values))| (name, shape, values.iter().flat_map(encode).collect()))
            .collect();
        let views = kept.iter().map(|(name, shape, bytes)| {
            (
                *name,
                TensorView::new(dtype, shape.to_vec(), bytes).unwrap(),
            )
        });
        safetensors::serialize_to_file(views, None, &self.file(file)).unwrap();
    }

    /// Changes the configuration, and not the weights.
    pub(crate) fn configure(&mut self, changes: Value) {
        merge(&mut self.config, changes);
        self.write("config.json", &self.config);
    }

    pub(crate) fn write(&self, file: &str, json: &Value) {
        std::fs::create_dir_all(self.file(file).parent().unwrap()).unwrap();
        std::fs::write(self.file(file), format!("{json:#}")).unwrap();
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    pub(crate) fn generator(&self) -> Result<Generator> {
        Generator::load(&Source::open(self.path())?, &compute(Float::F32))
    }

    pub(crate) fn embedder(&self) -> Result<Embedder> {
        Embedder::load(&Source::open(self.path())?, &compute(Float::F32))
    }
}

pub(crate) fn compute(float: Float) -> Compute {
    ascend_rt::allow_simulator_for_tests();
    Compute::new(0, float).unwrap()
}

pub(crate) fn bytes(text: &str) -> Vec<u32> {
    text.bytes().map(u32::from).collect()
}

fn merge(config: &mut Value, changes: Value) {
    let changes: Map<_, _> = serde_json::from_value(changes).unwrap();
    config.as_object_mut().unwrap().extend(changes);
}

/// Byte-level, with no merges. Like MiniLM's, it carries padding and truncation that must not apply.
fn tokenizer(post_processor: Value) -> Value {
    let mut stand_ins = '\u{100}'..;
    let spell = |byte: u8| match byte {
        33..=126 | 161..=172 | 174.. => (char::from(byte).to_string(), byte.into()),
        _ => (stand_ins.next().unwrap().to_string(), byte.into()),
    };
    let vocab: Map<_, _> = (0..=255).map(spell).collect();
    let special = |id: u32, content: &str| {
        json!({
            "id": id, "content": content, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    };
    let byte_level = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false});
    json!({
        "version": "1.0",
        "truncation": {"max_length": 4, "strategy": "LongestFirst", "stride": 0},
        "padding": {
            "strategy": {"Fixed": 9}, "direction": "Right",
            "pad_id": 0, "pad_type_id": 0, "pad_token": "",
        },
        "added_tokens": [special(BEGIN, "<s>"), special(END, "</s>")],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "post_processor": post_processor,
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    })
}
