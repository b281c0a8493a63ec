//! Each collective against plain arithmetic on the host.

use std::cmp;

use ascend_hccl::rt::{Bool, ChipFamily, Element, bf16, f16};
use ascend_hccl::{
    Communicator, Contiguous, Device, DeviceBuffer, Error, Reduction, Result, Stream, Transfer,
};

/// Runs `test` for each of the devices, on a thread of its own, as a rank of a new communicator.
pub(crate) fn on_each_rank(devices: &[Device], test: impl Fn(&Communicator) + Sync) {
    let test = &test;
    std::thread::scope(|scope| {
        for communicator in Communicator::for_devices(devices).unwrap() {
            scope.spawn(move || test(&communicator));
        }
    });
}

pub(crate) fn check_all(communicator: &Communicator) {
    macro_rules! check {
        ($($type:ty)*) => {$(Rank::new(communicator, |value| value as $type).check();)*};
    }
    check!(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);
    Rank::new(communicator, |value| f16::from_f32(value as f32)).check();
    Rank::new(communicator, |value| bf16::from_f32(value as f32)).check();
    Rank::new(communicator, |value| Bool::from(value > 1)).check();
}

/// Not a multiple of any vector's width.
const LEN: usize = 37;

/// Element `at` of a rank's data. Every product of up to eight ranks' is exact in every dtype.
fn value(rank: usize, at: usize) -> i32 {
    let mut random = fastrand::Rng::with_seed((rank * 1000 + at) as u64);
    match rank % 4 == at % 4 {
        true => random.i32(-9..=9),
        false => [-1, 1][random.usize(..2)],
    }
}

/// Negative values are the largest in the one unsigned dtype that any chip reduces.
fn order<T: Element>(value: &i32) -> (bool, i32) {
    (T::DTYPE == u64::DTYPE && *value < 0, *value)
}

fn data(rank: usize, places: std::ops::Range<usize>) -> Vec<i32> {
    places.map(|at| value(rank, at)).collect()
}

struct Rank<'a, T> {
    communicator: &'a Communicator,
    stream: Stream,
    rank: usize,
    size: usize,
    convert: fn(i32) -> T,
}

impl<'a, T: Element> Rank<'a, T> {
    fn new(communicator: &'a Communicator, convert: fn(i32) -> T) -> Self {
        Self {
            communicator,
            stream: communicator.device().stream().unwrap(),
            rank: communicator.rank() as usize,
            size: communicator.size() as usize,
            convert,
        }
    }

    fn upload(&self, values: &[i32]) -> DeviceBuffer<T> {
        let values = Vec::from_iter(values.iter().copied().map(self.convert));
        DeviceBuffer::from_slice(&self.stream, &values).unwrap()
    }

    fn own(&self, len: usize) -> DeviceBuffer<T> {
        self.upload(&data(self.rank, 0..len))
    }

    fn blank(&self, len: usize) -> DeviceBuffer<T> {
        self.upload(&vec![0; len])
    }

    /// The call gives these values if the chip has it, and is refused otherwise.
    #[track_caller]
    fn expect(&self, has: bool, call: Result<()>, output: &DeviceBuffer<T>, values: &[i32]) {
        let chip = self.communicator.device().family();
        if !has || (T::DTYPE == bf16::DTYPE && !chip.has_bf16()) {
            return assert!(matches!(call, Err(Error::Unsupported(_))), "{call:?}");
        }
        call.unwrap();
        let values = Vec::from_iter(values.iter().copied().map(self.convert));
        assert_eq!(output.to_vec().unwrap(), values, "{}", T::DTYPE);
    }

    fn is_310p(&self) -> bool {
        self.communicator.device().family() == ChipFamily::Ascend310P
    }

    fn check(&self) {
        self.reductions();
        self.movements();
        self.all_to_all();
        if self.size > 1 {
            self.transfers();
        }
        self.communicator.barrier(&self.stream).unwrap();
    }

    fn reductions(&self) {
        let (communicator, stream, rank) = (self.communicator, &self.stream, self.rank);
        type Step = fn(i32, i32) -> i32;
        let steps: [(_, Step); 4] = [
            (Reduction::Sum, |a, b| a + b),
            (Reduction::Product, |a, b| a * b),
            (Reduction::Max, |a, b| cmp::max_by_key(a, b, order::<T>)),
            (Reduction::Min, |a, b| cmp::min_by_key(a, b, order::<T>)),
        ];
        for (reduction, step) in steps {
            let has = reduction.is_supported(communicator.device().family(), T::DTYPE);
            let total = |at| (0..self.size).map(|rank| value(rank, at)).reduce(step);
            let totals = Vec::from_iter((0..LEN * self.size).filter_map(total));

            let (input, output) = (self.own(LEN), self.blank(LEN));
            let call = communicator.all_reduce(&input, &output, reduction, stream);
            self.expect(has, call, &output, &totals[..LEN]);
            let call = communicator.all_reduce(&input, &input, reduction, stream);
            self.expect(has, call, &input, &totals[..LEN]);

            let call =
                communicator.reduce_scatter(&self.own(totals.len()), &output, reduction, stream);
            self.expect(has, call, &output, &totals[rank * LEN..][..LEN]);

            let (input, root, own) = (self.own(LEN), self.size - 1, data(rank, 0..LEN));
            let call = communicator.reduce(&input, &input, reduction, root as u32, stream);
            let left = if rank == root { &totals[..LEN] } else { &own };
            self.expect(has && !self.is_310p(), call, &input, left);
        }
    }

    fn movements(&self) {
        let (communicator, stream, rank) = (self.communicator, &self.stream, self.rank);
        // A view that starts at an odd element, between two that must stay.
        let output = self.blank(LEN * self.size + 2);
        let inner = output.view(1..output.len() - 1).unwrap();
        let all = (0..self.size).flat_map(|rank| data(rank, 0..LEN));
        let call = communicator.all_gather(&self.own(LEN), &inner, stream);
        self.expect(
            true,
            call,
            &output,
            &[vec![0], all.collect(), vec![0]].concat(),
        );

        for root in [0, self.size / 2] {
            let output = self.own(LEN);
            let call = communicator.broadcast(&output, root as u32, stream);
            self.expect(!self.is_310p(), call, &output, &data(root, 0..LEN));

            let input = self.own(LEN * self.size);
            let input = (rank == root).then_some(&input as &dyn Contiguous);
            let call = communicator.scatter(input, &output, root as u32, stream);
            let part = data(root, rank * LEN..(rank + 1) * LEN);
            self.expect(!self.is_310p(), call, &output, &part);
        }
    }

    fn all_to_all(&self) {
        let (communicator, stream, rank) = (self.communicator, &self.stream, self.rank);
        let (ranks, has) = (0..self.size, !self.is_310p() || self.size <= 4);
        let output = self.blank(LEN * self.size);
        let call = communicator.all_to_all(&self.own(output.len()), &output, stream);
        let parts = ranks
            .clone()
            .flat_map(|from| data(from, rank * LEN..(rank + 1) * LEN));
        self.expect(has, call, &output, &Vec::from_iter(parts));

        // In the second, rank 0 sends and receives nothing.
        let tables: [fn(usize, usize) -> usize; 2] = [|a, b| (2 * a + b + 1) % 4, |a, b| a * b];
        for count in tables {
            let sent = Vec::from_iter(ranks.clone().map(|to| count(rank, to)));
            let received = Vec::from_iter(ranks.clone().map(|from| count(from, rank)));
            let (input, output) = (
                self.own(sent.iter().sum()),
                self.blank(received.iter().sum()),
            );
            let call = communicator.all_to_all_v(&input, &sent, &output, &received, stream);
            let parts = ranks.clone().flat_map(|from| {
                let start = (0..rank).map(|to| count(from, to)).sum();
                data(from, start..start + count(from, rank))
            });
            self.expect(has, call, &output, &Vec::from_iter(parts));
        }
    }

    fn transfers(&self) {
        let (communicator, stream, rank) = (self.communicator, &self.stream, self.rank);
        let (next, previous) = ((rank + 1) % self.size, (rank + self.size - 1) % self.size);
        let (input, output, expected) = (self.own(LEN), self.blank(LEN), data(previous, 0..LEN));
        let send = || communicator.send(&input, next as u32, stream);
        let receive = || communicator.receive(&output, previous as u32, stream);
        let call = match rank {
            0 => send().and(receive()),
            _ => receive().and(send()),
        };
        self.expect(!self.is_310p(), call, &output, &expected);

        let output = self.blank(LEN);
        let ring = [
            Transfer::Send(&input, next as u32),
            Transfer::Receive(&output, previous as u32),
        ];
        let call = communicator.batch(&ring, stream);
        self.expect(!self.is_310p(), call, &output, &expected);
    }
}
