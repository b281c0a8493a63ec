//! The paged cache, against attention over plain lists.

use ascend_ops::{
    CacheShape, DType, DecodeGraph, ErrorKind, PagedCache, Prepared, Sequence, Step, Stream,
    Tensor, f16,
};

use crate::{stream, tensor};

const SIZE: usize = 16;
const SHAPE: CacheShape = CacheShape {
    layers: 2,
    blocks: 5,
    heads: 1,
    head_size: SIZE,
};

type Head = [f16; SIZE];

fn cache(stream: &Stream) -> PagedCache {
    PagedCache::new(stream, DType::F16, SHAPE).unwrap()
}

fn upload(stream: &Stream, rows: &[Head], heads: usize) -> Tensor {
    tensor(
        stream,
        rows.as_flattened(),
        [rows.len() / heads, heads, SIZE],
    )
}

/// One query's attention over keys with their values.
fn attend(query: &Head, tokens: &[[Head; 2]]) -> [f64; SIZE] {
    let score = |key: &Head| {
        query
            .iter()
            .zip(key)
            .map(|(a, b)| a.to_f64() * b.to_f64())
            .sum::<f64>()
    };
    let weights: Vec<_> = tokens
        .iter()
        .map(|[key, _]| (score(key) / 4.0).exp())
        .collect();
    let total: f64 = weights.iter().sum();
    std::array::from_fn(|at| {
        let terms = tokens.iter().zip(&weights);
        terms
            .map(|([_, value], weight)| value[at].to_f64() * weight / total)
            .sum()
    })
}

#[test]
fn sequences_that_join_grow_shrink_and_leave_see_only_their_own_tokens() {
    let (stream, mut random) = (stream(), fastrand::Rng::with_seed(5));
    let mut cache = cache(&stream);
    // Each sequence has a list of tokens for each layer.
    let mut live: Vec<(Sequence, [Vec<[Head; 2]>; 2])> = Vec::new();
    // The new tokens of each live sequence, and then the sequence that leaves.
    let rounds: [(&[usize], Option<usize>); 5] = [
        (&[126, 3], None),
        (&[1, 1, 4], None),
        (&[2, 2, 1], Some(0)),
        (&[1, 1, 130], Some(1)),
        (&[1, 1, 1], None),
    ];
    for (counts, leaves) in rounds {
        live.resize_with(counts.len(), || (cache.add(), Default::default()));
        let growth: Vec<_> = live
            .iter()
            .zip(counts)
            .map(|(one, count)| (one.0, *count))
            .collect();
        let mut step = cache.step(&growth).unwrap();
        let positions = live
            .iter()
            .zip(counts)
            .flat_map(|((_, layers), count)| layers[0].len()..layers[0].len() + count);
        assert_eq!(
            step.positions(),
            positions.map(|at| at as i64).collect::<Vec<_>>()
        );
        for layer in 0..2 {
            let total = step.positions().len();
            let [queries, keys, values] = [2 * total, total, total].map(|count| {
                let head = |_| std::array::from_fn(|_| f16::from_f32(random.f32() * 4.0 - 2.0));
                (0..count).map(head).collect::<Vec<Head>>()
            });
            step.write(
                layer,
                &upload(&stream, &keys, 1),
                &upload(&stream, &values, 1),
            )
            .unwrap();
            let found = step
                .attention(layer, &upload(&stream, &queries, 2), None)
                .unwrap();
            let (mut expected, mut row) = (Vec::new(), 0);
            for ((_, layers), count) in live.iter_mut().zip(counts) {
                for _ in 0..*count {
                    layers[layer].push([keys[row], values[row]]);
                    expected.extend(
                        queries[2 * row..][..2]
                            .iter()
                            .flat_map(|query| attend(query, &layers[layer])),
                    );
                    row += 1;
                }
            }
            let found = found.to_vec::<f16>().unwrap();
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(expected) {
                assert!(
                    (found.to_f64() - expected).abs() < 5e-3,
                    "{found} is not {expected}"
                );
            }
        }
        if let Some(leaves) = leaves {
            cache.remove(live.remove(leaves).0).unwrap();
            cache.truncate(live[0].0, 2).unwrap();
            live[0].1.iter_mut().for_each(|tokens| tokens.truncate(2));
        }
        let held = live
            .iter()
            .map(|(_, layers)| layers[0].len().div_ceil(PagedCache::BLOCK));
        assert_eq!(cache.free_blocks(), SHAPE.blocks - held.sum::<usize>());
    }
}

#[test]
fn nan_that_an_earlier_sequence_left_in_a_block_does_not_show() {
    let stream = stream();
    let mut cache = PagedCache::new(
        &stream,
        DType::F16,
        CacheShape {
            layers: 1,
            blocks: 2,
            ..SHAPE
        },
    )
    .unwrap();
    let mut run = |counts: &[usize], value: f16, leave: bool| {
        let growth: Vec<_> = counts.iter().map(|count| (cache.add(), *count)).collect();
        let x = |count| upload(&stream, &vec![[value; SIZE]; count], 1);
        cache
            .step(&growth)
            .unwrap()
            .write(0, &x(counts.iter().sum()), &x(counts.iter().sum()))
            .unwrap();
        let mut step = cache.step(&[(growth[0].0, 1), (growth[1].0, 1)]).unwrap();
        step.write(0, &x(2), &x(2)).unwrap();
        let result = step
            .attention(0, &x(2), None)
            .unwrap()
            .to_vec::<f16>()
            .unwrap();
        for (sequence, _) in growth.iter().filter(|_| leave) {
            cache.remove(*sequence).unwrap();
        }
        result
    };
    run(&[9, 9], f16::NAN, true);
    assert_eq!(run(&[1, 7], f16::ONE, false), [f16::ONE; 2 * SIZE]);
}

#[test]
fn a_refused_or_unfinished_step_leaves_the_lengths_as_they_were() {
    let stream = stream();
    let (mut cache, foreign) = (cache(&stream), cache(&stream).add());
    let (a, b, gone) = (cache.add(), cache.add(), cache.add());
    cache.remove(gone).unwrap();
    for (growth, cause) in [
        (
            &[(a, 300), (b, 300)][..],
            "needs 6 more blocks, and 5 are free",
        ),
        (&[(a, usize::MAX)], "is full"),
        (&[(a, 1), (a, 1)], "twice"),
        (&[(a, 1), (b, 0)], "no new token"),
        (&[(a, 1), (gone, 1)], "not in this cache"),
        (&[(foreign, 1)], "not in this cache"),
        (&[], "needs a sequence"),
    ] {
        let error = cache.step(growth).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(cache.free_blocks(), 5);
    }
    let error = Prepared::record(|| cache.step(&[(a, 1)]).map(drop)).unwrap_err();
    assert!(error.to_string().contains("cannot be prepared"));

    let (mut step, x) = (
        cache.step(&[(a, 2)]).unwrap(),
        upload(&stream, &[[f16::ONE; SIZE]; 2], 1),
    );
    let kind = |error: ascend_ops::Error| error.kind();
    assert_eq!(
        kind(step.attention(0, &x, None).unwrap_err()),
        ErrorKind::Argument
    );
    assert_eq!(
        kind(step.write(2, &x, &x).unwrap_err()),
        ErrorKind::Argument
    );
    assert_eq!(
        kind(step.write(0, &x, &x.narrow(0, 0, 1).unwrap()).unwrap_err()),
        ErrorKind::Shape
    );
    assert_eq!(
        kind(step.write(0, &x.cast(DType::F32).unwrap(), &x).unwrap_err()),
        ErrorKind::DType
    );
    step.write(0, &x, &x).unwrap();
    assert_eq!(cache.len(a).unwrap(), 0);
    cache.remove(a).unwrap();
    assert_eq!(cache.free_blocks(), 5);
}

#[test]
fn a_decode_graph_follows_sequences_that_grow_and_leave_in_blocks_that_held_nan() {
    let (stream, mut random) = (stream(), fastrand::Rng::with_seed(6));
    let (mut cache, mut graph, mut captures) = (cache(&stream), DecodeGraph::new(), 0);
    let head = |_| std::array::from_fn(|_| f16::from_f32(random.f32() * 4.0 - 2.0));
    // A token's query, key and value are all its row of this table.
    let rows = Vec::from_iter((0..300).map(head));
    let table = upload(&stream, &rows, 1).squeeze(1).unwrap();
    let mut start = |prompt: &[Head]| {
        let sequence = cache.add();
        let (mut step, x) = (
            cache.step(&[(sequence, prompt.len())]).unwrap(),
            upload(&stream, prompt, 1),
        );
        (0..2).for_each(|layer| step.write(layer, &x, &x).unwrap());
        if prompt[0][0].is_nan() {
            cache.remove(sequence).unwrap();
        }
        (sequence, Vec::from_iter(prompt.iter().map(|row| [*row; 2])))
    };
    start(&[[f16::NAN; SIZE]; 5 * PagedCache::BLOCK]);
    let mut live = vec![start(&rows[..126]), start(&rows[200..203])];
    for round in 0..7 {
        if round == 3 {
            // It ends after one layer of two, so the sequence does not grow.
            let nan = upload(&stream, &[[f16::NAN; SIZE]; 9], 1);
            let mut abandoned = cache.step(&[(live[1].0, 9)]).unwrap();
            abandoned.write(1, &nan, &nan).unwrap();
        }
        if round == 5 {
            cache.remove(live.remove(0).0).unwrap();
        }
        let tokens = Vec::from_iter(
            (0..)
                .zip(&live)
                .map(|(at, it)| (it.0, 250 + 2 * round + at)),
        );
        let found = graph.step(&mut cache, &tokens, |step, ids| {
            captures += 1;
            let x = table.embedding(ids)?.unsqueeze(1)?;
            (0..2).try_for_each(|layer| step.write(layer, &x, &x))?;
            step.attention(1, &x, None)
        });
        let found = found.unwrap().to_vec::<f16>().unwrap();
        for (((_, past), (_, id)), found) in live.iter_mut().zip(tokens).zip(found.chunks(SIZE)) {
            past.push([rows[id as usize]; 2]);
            for (found, expected) in found.iter().zip(attend(&rows[id as usize], past)) {
                assert!(
                    (found.to_f64() - expected).abs() < 0.02,
                    "{found} in round {round}"
                );
            }
        }
    }
    // For the first step, for the second block, and for the smaller batch.
    assert_eq!((captures, cache.len(live[0].0).unwrap()), (3, 10));

    let skips_a_layer = |_: &mut Step, _: &Tensor| Ok::<_, ascend_ops::Error>(());
    let error = DecodeGraph::new()
        .step(&mut cache, &[(live[0].0, 0)], skips_a_layer)
        .cloned();
    assert!(error.unwrap_err().to_string().contains("every layer"));
    assert_eq!(cache.len(live[0].0).unwrap(), 10);
}
