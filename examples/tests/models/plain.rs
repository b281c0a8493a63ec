//! The two models as their papers state them: in f64, on one sequence, with no cache or padding.

use crate::tiny::{HEADS, LAYERS, Tiny, WIDTH};

type Rows = Vec<Vec<f64>>;

fn weight(tiny: &Tiny, name: &str, part: &str) -> Option<Vec<f64>> {
    let (_, values) = tiny.weights.get(&format!("{name}.{part}"))?;
    Some(values.iter().copied().map(f64::from).collect())
}

fn lookup(tiny: &Tiny, name: &str, ids: impl Iterator<Item = u32>) -> Rows {
    let table = weight(tiny, name, "weight").unwrap();
    ids.map(|id| table[id as usize * WIDTH..][..WIDTH].to_vec())
        .collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn combine(a: &Rows, b: &Rows, f: impl Fn(f64, f64) -> f64) -> Rows {
    let row = |(a, b): (&Vec<f64>, &Vec<f64>)| a.iter().zip(b).map(|(a, b)| f(*a, *b)).collect();
    a.iter().zip(b).map(row).collect()
}

fn add(a: &Rows, b: &Rows) -> Rows {
    combine(a, b, |a, b| a + b)
}

fn with_bias(tiny: &Tiny, name: &str, rows: Rows) -> Rows {
    match weight(tiny, name, "bias") {
        Some(bias) => add(&rows, &vec![bias; rows.len()]),
        None => rows,
    }
}

fn linear(tiny: &Tiny, name: &str, x: &Rows) -> Rows {
    let matrix = weight(tiny, name, "weight").unwrap();
    let row = |x: &Vec<f64>| matrix.chunks(x.len()).map(|row| dot(row, x)).collect();
    with_bias(tiny, name, x.iter().map(row).collect())
}

fn norm(tiny: &Tiny, name: &str, x: &Rows, centred: bool, epsilon: f64) -> Rows {
    let gain = weight(tiny, name, "weight").unwrap();
    let row = |x: &Vec<f64>| {
        let mean = if centred {
            x.iter().sum::<f64>() / WIDTH as f64
        } else {
            0.0
        };
        let x: Vec<_> = x.iter().map(|x| x - mean).collect();
        let size = (dot(&x, &x) / WIDTH as f64 + epsilon).sqrt();
        x.iter()
            .zip(&gain)
            .map(|(x, gain)| x / size * gain)
            .collect()
    };
    with_bias(tiny, name, x.iter().map(row).collect())
}

pub(crate) fn softmax(scores: &[f64]) -> Vec<f64> {
    let total: f64 = scores.iter().map(|score| score.exp()).sum();
    scores.iter().map(|score| score.exp() / total).collect()
}

fn attend([q, k, v]: &[Rows; 3], width: usize, causal: bool) -> Rows {
    let group = q[0].len() / k[0].len();
    let head = |at: usize, head: usize, query: &[f64]| {
        let seen = if causal { at + 1 } else { k.len() };
        let first = head / group * width;
        let score = |key: &Vec<f64>| dot(query, &key[first..]) / (width as f64).sqrt();
        let shares = softmax(&k[..seen].iter().map(score).collect::<Vec<_>>());
        (first..first + width).map(move |column| {
            shares
                .iter()
                .zip(v)
                .map(|(share, v)| share * v[column])
                .sum()
        })
    };
    let row = |at: usize| {
        let heads = q[at].chunks(width).enumerate();
        heads
            .flat_map(|(index, query)| head(at, index, query))
            .collect()
    };
    (0..q.len()).map(row).collect()
}

fn rotate(rows: &mut Rows, width: usize, theta: f64) {
    for (position, row) in rows.iter_mut().enumerate() {
        for head in row.chunks_mut(width) {
            let (left, right) = head.split_at_mut(width / 2);
            for (pair, (a, b)) in left.iter_mut().zip(right).enumerate() {
                let angle = position as f64 / theta.powf(2.0 * pair as f64 / width as f64);
                let (sin, cos) = angle.sin_cos();
                (*a, *b) = (*a * cos - *b * sin, *b * cos + *a * sin);
            }
        }
    }
}

/// The logits after each token.
pub(crate) fn llama(tiny: &Tiny, tokens: &[u32]) -> Rows {
    let (.., width) = tiny.heads();
    let theta = tiny.config["rope_theta"].as_f64().unwrap_or(1e4);
    let epsilon = tiny.config["rms_norm_eps"].as_f64().unwrap_or(1e-6);
    let mut x = lookup(tiny, "model.embed_tokens", tokens.iter().copied());
    for layer in 0..LAYERS {
        let name = |part: &str| format!("model.layers.{layer}.{part}");
        let h = norm(tiny, &name("input_layernorm"), &x, false, epsilon);
        let mut qkv =
            ["q", "k", "v"].map(|p| linear(tiny, &name(&format!("self_attn.{p}_proj")), &h));
        qkv[..2]
            .iter_mut()
            .for_each(|rows| rotate(rows, width, theta));
        x = add(
            &x,
            &linear(tiny, &name("self_attn.o_proj"), &attend(&qkv, width, true)),
        );
        let h = norm(tiny, &name("post_attention_layernorm"), &x, false, epsilon);
        let [gate, up] = ["mlp.gate_proj", "mlp.up_proj"].map(|p| linear(tiny, &name(p), &h));
        let gated = combine(&gate, &up, |gate, up| gate / (1.0 + (-gate).exp()) * up);
        x = add(&x, &linear(tiny, &name("mlp.down_proj"), &gated));
    }
    let tied = tiny.config["tie_word_embeddings"] == true;
    let head = if tied {
        "model.embed_tokens"
    } else {
        "lm_head"
    };
    linear(tiny, head, &norm(tiny, "model.norm", &x, false, epsilon))
}

/// Token ids from the likeliest down.
pub(crate) fn ranking(logits: &[f64]) -> Vec<u32> {
    let mut ids: Vec<u32> = (0..logits.len() as u32).collect();
    ids.sort_by(|a, b| logits[*b as usize].total_cmp(&logits[*a as usize]));
    ids
}

/// x times the normal distribution's integral up to x, by the midpoint rule.
fn gelu(x: f64) -> f64 {
    let density = |step: u32| (-(x * (f64::from(step) + 0.5) / 256.0).powi(2) / 2.0).exp();
    x * (0.5 + (0..256).map(density).sum::<f64>() * x / 256.0 / std::f64::consts::TAU.sqrt())
}

/// The last layer's output for each token.
pub(crate) fn bert(tiny: &Tiny, tokens: &[u32]) -> Rows {
    let activation: fn(f64) -> f64 = match tiny.config["hidden_act"].as_str() {
        Some("relu") => |x| x.max(0.0),
        Some("gelu_new") => {
            |x| x / 2.0 * (1.0 + (0.797_884_560_8 * (x + 0.044_715 * x.powi(3))).tanh())
        }
        _ => gelu,
    };
    let words = lookup(tiny, "embeddings.word_embeddings", tokens.iter().copied());
    let places = lookup(
        tiny,
        "embeddings.position_embeddings",
        0..tokens.len() as u32,
    );
    let types = lookup(
        tiny,
        "embeddings.token_type_embeddings",
        tokens.iter().map(|_| 0),
    );
    let norm = |name: &str, a: &Rows, b: &Rows| norm(tiny, name, &add(a, b), true, 1e-12);
    let mut x = norm("embeddings.LayerNorm", &add(&words, &places), &types);
    for layer in 0..LAYERS {
        let name = |part: &str| format!("encoder.layer.{layer}.{part}");
        let qkv = ["query", "key", "value"]
            .map(|p| linear(tiny, &name(&format!("attention.self.{p}")), &x));
        let h = linear(
            tiny,
            &name("attention.output.dense"),
            &attend(&qkv, WIDTH / HEADS, false),
        );
        x = norm(&name("attention.output.LayerNorm"), &x, &h);
        let mut h = linear(tiny, &name("intermediate.dense"), &x);
        h.iter_mut().flatten().for_each(|h| *h = activation(*h));
        x = norm(
            &name("output.LayerNorm"),
            &x,
            &linear(tiny, &name("output.dense"), &h),
        );
    }
    x
}

#[track_caller]
pub(crate) fn assert_close(found: &[f32], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let error = (f64::from(*found) - expected).abs();
        assert!(error <= tolerance, "value {at} is {found}, not {expected}");
    }
}
