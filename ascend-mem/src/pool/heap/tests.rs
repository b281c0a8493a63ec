use super::*;

#[test]
fn classes_rise_with_size_and_fit_the_tables() {
    assert!(
        (1..100_000)
            .all(|granules| class((granules + 1) * GRANULE) - class(granules * GRANULE) <= 1)
    );
    assert!(class(usize::MAX) < LEVELS * STEPS);
}

/// The model holds, for each granule, whether it is taken and who may still be using it.
#[test]
fn no_granule_is_given_twice_or_while_another_stream_uses_it() {
    const GRANULES: usize = 2000;
    let (mut random, mut heap) = (fastrand::Rng::with_seed(3), Heap::default());
    let (mut taken, mut user) = ([false; GRANULES], [(IDLE, 0); GRANULES]);
    let (mut live, mut passed) = (Vec::<(NodeId, Range<usize>)>::new(), [0; 4]);
    heap.add_segment(0, GRANULES / 2 * GRANULE);
    heap.add_segment(GRANULES / 2 * GRANULE, GRANULES / 2 * GRANULE);
    for step in 1..20_000 {
        let arena = random.u32(IDLE..4);
        if random.bool() && !live.is_empty() {
            let (node, range) = live.swap_remove(random.usize(..live.len()));
            let count = if arena == IDLE { 0 } else { step };
            taken[range.clone()].fill(false);
            user[range].fill((arena, count));
            heap.give(node, arena, count, passed[arena as usize]);
        } else if arena != IDLE && random.u8(..8) == 0 {
            passed[arena as usize] = random.u64(passed[arena as usize]..step);
            heap.reclaim(arena, passed[arena as usize]);
        } else {
            let len = random.usize(1..80);
            if random.u8(..4) == 0 {
                heap.regroup(Some(arena));
            }
            let Some(block) = heap.take(len * GRANULE, Some(arena), random.bool()) else {
                continue;
            };
            let range = block.address / GRANULE..block.address / GRANULE + len;
            for at in range.clone() {
                let (stream, count) = user[at];
                assert!(!std::mem::replace(&mut taken[at], true));
                assert!(
                    count <= passed[stream as usize]
                        || (stream == arena && block.arena == arena && block.count >= count)
                );
            }
            live.push((block.node, range));
        }
    }
    live.into_iter()
        .for_each(|(node, _)| heap.give(node, IDLE, 0, 0));
    (FIRST_STREAM..4).for_each(|arena| heap.reclaim(arena, u64::MAX));
    assert_eq!(
        heap.take_idle_segments()
            .iter()
            .map(Range::len)
            .collect::<Vec<_>>(),
        [GRANULES / 2 * GRANULE; 2]
    );
}

/// The model holds which pages are mapped, and which granules are live.
#[test]
fn a_block_lies_on_mapped_pages_and_only_idle_pages_are_unmapped() {
    const PAGE: usize = 8 * GRANULE;
    const PAGES: usize = 400;
    let (mut random, mut heap) = (fastrand::Rng::with_seed(4), Heap::default());
    let (mut mapped, mut busy) = ([false; PAGES], [IDLE; PAGES * PAGE / GRANULE]);
    let mut live = Vec::<(NodeId, Range<usize>)>::new();
    let granules = |bytes: &Range<usize>| bytes.start / GRANULE..bytes.end / GRANULE;
    heap.add_reservation(0..PAGES * PAGE);
    for _ in 0..20_000 {
        let arena = random.u32(IDLE..4);
        match random.u8(..8) {
            0..3 if !live.is_empty() => {
                let (node, bytes) = live.swap_remove(random.usize(..live.len()));
                busy[granules(&bytes)].fill(arena);
                heap.give(node, arena, u64::from(arena != IDLE), 0);
            }
            3 if arena != IDLE => {
                heap.reclaim(arena, 1);
                (busy.iter_mut().filter(|user| **user == arena)).for_each(|user| *user = IDLE);
            }
            4 => {
                heap.regroup(Some(arena));
                for (node, page) in heap.idle_pages(PAGE).into_iter().filter(|_| random.bool()) {
                    let users = &busy[granules(&(page..page + PAGE))];
                    assert!(users.iter().all(|user| *user == IDLE));
                    assert!(std::mem::replace(&mut mapped[page / PAGE], false));
                    heap.note_unmapped(node, page..page + PAGE);
                }
            }
            _ if live.len() < 40 => {
                let (size, own) = (random.usize(1..40) * GRANULE, Some(arena));
                let block = heap.take(size, own, true).unwrap_or_else(|| {
                    let placement = heap.place(size, own, PAGE).unwrap();
                    for (hole, page) in placement.missing {
                        assert!(!std::mem::replace(&mut mapped[page / PAGE], true));
                        heap.note_mapped(hole, page..page + PAGE, own);
                    }
                    heap.take(size, own, true).unwrap()
                });
                let bytes = block.address..block.address + size;
                assert!(!mapped[bytes.start / PAGE..bytes.end.div_ceil(PAGE)].contains(&false));
                for user in &mut busy[granules(&bytes)] {
                    assert!([IDLE, arena].contains(&std::mem::replace(user, TAKEN)));
                }
                live.push((block.node, bytes));
            }
            _ => {}
        }
    }
    (live.into_iter()).for_each(|(node, _)| heap.give(node, IDLE, 0, 0));
    (FIRST_STREAM..4).for_each(|arena| heap.reclaim(arena, 1));
    for (node, page) in heap.idle_pages(PAGE) {
        heap.note_unmapped(node, page..page + PAGE);
    }
    assert_eq!(heap.take_empty_reservations().pop(), Some(0..PAGES * PAGE));
}
