//! Random work on blocks of one matrix, against a plain model of what comes before what.

use std::collections::BTreeSet;

use crate::raw::*;

const SIDE: i64 = 48;

struct Use {
    elements: BTreeSet<i64>,
    writes: bool,
}

#[test]
fn a_race_is_found_exactly_where_a_plain_model_finds_one() {
    Machine::new().run(|| {
        start();
        let mut random = fastrand::Rng::with_seed(3);
        let (matrix, streams) = (
            device((SIDE * SIDE * 4) as usize),
            [(); 3].map(|()| stream()),
        );
        let own = [(); 3].map(|()| device(256));
        let mut uses = Vec::<Use>::new();
        // The numbers of the uses that come before each stream's next task, and before the host.
        let (mut before, mut host) = ([(); 3].map(|()| BTreeSet::new()), BTreeSet::new());
        let mut verdicts = [0; 2];
        for _ in 0..1500 {
            let (at, other) = (random.usize(..3), random.usize(..3));
            match random.u32(..200) {
                0 => {
                    assert_eq!(sync(&streams[at]), 0);
                    host.extend(before[at].iter().copied());
                    continue;
                }
                1..4 => {
                    order(&streams[other], &streams[at]);
                    before[at] = &before[at] | &before[other];
                    continue;
                }
                _ => {}
            }
            let dims = [random.i64(1..5), random.i64(1..5)];
            let strides = [SIDE * random.i64(1..3), random.i64(1..3)];
            let first = random.i64(0..SIDE - 8) * SIDE + random.i64(0..SIDE - 8);
            let elements = (0..dims[0] * dims[1])
                .map(|index| first + index / dims[1] * strides[0] + index % dims[1] * strides[1]);
            let new = Use {
                elements: elements.collect(),
                writes: random.bool(),
            };
            let block = view(matrix.0, ACL_FLOAT, &dims, &strides, first);
            let copy = view(own[at].0, ACL_FLOAT, &dims, &[dims[1], 1], 0);
            match new.writes {
                true => abs(&copy, &block, &streams[at]),
                false => abs(&block, &copy, &streams[at]),
            }

            let races = uses.iter().enumerate().any(|(number, earlier)| {
                (new.writes || earlier.writes)
                    && !host.contains(&number)
                    && !before[at].contains(&number)
                    && !earlier.elements.is_disjoint(&new.elements)
            });
            let findings = control::take_findings();
            assert!(findings.iter().all(|one| one.kind == FindingKind::Race));
            assert_eq!(!findings.is_empty(), races, "use {}", uses.len());
            verdicts[usize::from(races)] += 1;
            before[at].insert(uses.len());
            uses.push(new);
        }
        assert!(verdicts.iter().all(|count| *count > 100), "{verdicts:?}");
        streams
            .iter()
            .for_each(|stream| assert_eq!(sync(stream), 0));
    });
}
