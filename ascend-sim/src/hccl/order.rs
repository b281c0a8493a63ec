//! The order that collectives put between the streams of one process, for the race detector.
//!
//! Ranks queue their sides of a meeting at different times, so the order is not known when the first
//! side is queued, and cannot go into its stream's clock. It is kept here as edges, which are followed
//! only when the clocks alone show a race. If a meeting that could order the two uses still lacks a
//! side, the verdict waits for that side.

use rustc_hash::FxHashMap;

use crate::entry::Call;
use crate::finding::FindingKind;
use crate::handle::Handle;
use crate::race::Point;
use crate::state::State;

/// A task: its stream, and its count there.
pub(crate) type Position = (Handle, u64);

/// One direction of one meeting.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) group: u64,
    pub(super) from: u32,
    pub(super) to: u32,
    pub(super) number: u64,
}

/// Two uses that race, unless a meeting orders them.
struct Suspect {
    call: Call,
    message: String,
    earlier: Position,
    later: Point,
}

#[derive(Default)]
pub(super) struct Order {
    /// The meetings of which one side is queued.
    sources: FxHashMap<Key, Point>,
    targets: FxHashMap<Key, Position>,
    /// All before the point comes before the task.
    edges: Vec<(Point, Position)>,
    /// How many edges the last pruning left.
    kept: usize,
    suspects: Vec<Suspect>,
}

/// For each stream, how many of its tasks come first.
struct Past(FxHashMap<Handle, u64>);

impl Past {
    fn has(&self, (stream, count): Position) -> bool {
        self.0.get(&stream).is_some_and(|known| *known >= count)
    }

    /// Gives whether that added anything.
    fn add(&mut self, point: &Point) -> bool {
        let mut has_grown = false;
        for (stream, count) in point.entries() {
            has_grown |= !self.has((stream, count));
            let known = self.0.entry(stream).or_default();
            *known = count.max(*known);
        }
        has_grown
    }
}

fn point((stream, count): Position) -> Point {
    Point {
        count,
        ..Point::start_of(stream)
    }
}

impl Order {
    fn past_of(&self, point: &Point) -> Past {
        let (mut past, mut has_grown) = (Past(FxHashMap::default()), true);
        past.add(point);
        while std::mem::take(&mut has_grown) {
            for (source, target) in self.edges.iter().rev() {
                has_grown |= past.has(*target) && past.add(source);
            }
        }
        past
    }

    /// Whether two uses race, or `None` if a meeting that lacks a side may yet order them.
    fn verdict(&self, Suspect { earlier, later, .. }: &Suspect) -> Option<bool> {
        let pasts = [self.past_of(later), self.past_of(&point(*earlier))];
        if pasts[0].has(*earlier) || pasts[1].has((later.stream, later.count)) {
            return Some(false);
        }
        let is_open = |past: &Past| self.targets.values().any(|target| past.has(*target));
        (!pasts.iter().any(is_open)).then_some(true)
    }
}

impl State {
    /// What comes before `source` also comes before the other side's result.
    pub(super) fn note_source(&mut self, key: Key, source: Point) {
        match self.hccl.order.targets.remove(&key) {
            Some(target) => self.add_edge(source, target),
            None => drop(self.hccl.order.sources.insert(key, source)),
        }
    }

    pub(super) fn note_target(&mut self, key: Key, target: Position) {
        match self.hccl.order.sources.remove(&key) {
            Some(source) => self.add_edge(source, target),
            None => _ = self.hccl.order.targets.insert(key, target),
        }
    }

    /// Whether a rank may yet queue work that comes before what another has queued.
    pub(crate) fn awaits_partner(&self) -> bool {
        !self.hccl.order.targets.is_empty()
    }

    /// Gives up on meetings whose other side will never come.
    pub(super) fn forget_meetings(&mut self, is_over: impl Fn(&Key) -> bool) {
        self.hccl.order.sources.retain(|key, _| !is_over(key));
        self.hccl.order.targets.retain(|key, _| !is_over(key));
        self.judge_suspects();
    }

    fn add_edge(&mut self, source: Point, target: Position) {
        self.hccl.order.edges.push((source, target));
        self.judge_suspects();
        let order = &self.hccl.order;
        if order.suspects.is_empty() && order.edges.len() > 2 * order.kept + 64 {
            self.prune_edges();
        }
    }

    /// A host that has seen a result has seen its sources pass.
    fn prune_edges(&mut self) {
        let (order, engine) = (&mut self.hccl.order, &mut self.engine);
        order.kept = usize::MAX;
        while order.edges.len() < order.kept {
            order.kept = order.edges.len();
            order.edges.retain(|(source, (stream, count))| {
                let is_known = engine.ordered_before(None, *stream) >= *count;
                if is_known {
                    engine.learn(source);
                }
                !is_known
            });
        }
    }

    fn judge_suspects(&mut self) {
        for suspect in std::mem::take(&mut self.hccl.order.suspects) {
            self.judge(suspect);
        }
    }

    fn judge(&mut self, suspect: Suspect) {
        /// Beyond this many, a verdict does not wait.
        const MAX_SUSPECTS: usize = 256;
        match self.hccl.order.verdict(&suspect) {
            Some(false) => {}
            None if self.hccl.order.suspects.len() < MAX_SUSPECTS => {
                self.hccl.order.suspects.push(suspect)
            }
            _ => (self.findings).report(FindingKind::Race, suspect.call, suspect.message),
        }
    }

    /// Whether the next task of `stream`, or else the host, comes after a task. If collectives put
    /// it there, the clocks show that from now on.
    pub(crate) fn is_ordered_after(&mut self, stream: Option<Handle>, earlier: Position) -> bool {
        if self.engine.ordered_before(stream, earlier.0) >= earlier.1 {
            return true;
        }
        self.prune_edges();
        let is_known = self.engine.ordered_before(stream, earlier.0) >= earlier.1;
        let Some(stream) = stream.filter(|_| !is_known) else {
            return is_known;
        };
        let past = self.hccl.order.past_of(&self.engine.tail(stream));
        if past.has(earlier) {
            self.engine.order_after(stream, &point(earlier));
        }
        past.has(earlier)
    }

    /// Reports a race of the next task of `stream`, or of the host, unless a collective that one rank
    /// has yet to queue turns out to order the two.
    pub(crate) fn report_race(
        &mut self,
        call: Call,
        stream: Option<Handle>,
        earlier: Position,
        message: String,
    ) {
        let Some(stream) = stream else {
            return self.findings.report(FindingKind::Race, call, message);
        };
        let mut later = self.engine.tail(stream);
        later.count += 1;
        self.judge(Suspect {
            call,
            message,
            earlier,
            later,
        });
    }
}
