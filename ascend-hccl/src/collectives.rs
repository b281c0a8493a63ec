//! The calls that all ranks make together.
//!
//! Each checks its operands in full, since HCCL takes bare addresses: a short buffer is a fault of the
//! device. A call with no elements returns at once, as HCCL's does, and meets no peer.

use ascend_mem::Elements;
use ascend_sys::hccl::{HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, HcclDataType};

use crate::chip::Collective;
use crate::error::{hccl_call, require};
use crate::queue::{Route, Site};
use crate::{Communicator, Contiguous, Reduction, Result, Stream};

/// How the lengths of the input and the output relate.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// They are equal, and the two may be the same memory.
    InPlace,
    /// The output has an input's length for each rank.
    Gather,
    /// The input has an output's length for each rank.
    Scatter,
    /// They are equal, and a multiple of the number of ranks.
    Exchange,
    /// The caller checks them.
    Any,
}

struct Pair<'a> {
    input: Elements<'a>,
    output: Elements<'a>,
    dtype: HcclDataType,
}

impl Communicator {
    #[inline]
    fn pair<'a>(
        &self,
        input: &'a dyn Contiguous,
        output: &'a dyn Contiguous,
        shape: Shape,
    ) -> Result<Pair<'a>> {
        let ((input, dtype), (output, _)) = (self.operand(input)?, self.operand(output)?);
        require!(
            input.dtype() == output.dtype(),
            InvalidArgument,
            "the input {input:?} and the output {output:?} differ in dtype"
        );
        let (from, to, ranks) = (input.len(), output.len(), self.size as usize);
        let (fits, rule) = match shape {
            Shape::InPlace => (from == to, "they must have the same length"),
            Shape::Gather => (
                from.checked_mul(ranks) == Some(to),
                "the output must have the input's length for each rank",
            ),
            Shape::Scatter => (
                to.checked_mul(ranks) == Some(from),
                "the input must have the output's length for each rank",
            ),
            Shape::Exchange => (
                from == to && from.is_multiple_of(ranks),
                "they must have the same length, and an equal part for each rank",
            ),
            Shape::Any => (true, ""),
        };
        require!(
            fits,
            InvalidArgument,
            "the input {input:?} and the output {output:?} do not fit {ranks} ranks: {rule}"
        );
        require!(
            !input.overlaps(&output)
                || (shape == Shape::InPlace && input.as_raw() == output.as_raw()),
            InvalidArgument,
            "the input {input:?} overlaps the output {output:?}"
        );
        Ok(Pair {
            input,
            output,
            dtype,
        })
    }

    /// Queues a call that reads all of the input and writes all of the output, unless both are empty.
    ///
    /// # Safety
    /// `call` queues just that, on `stream`.
    #[inline]
    unsafe fn queue_pair(
        &self,
        kind: Collective,
        pair: &Pair<'_>,
        stream: &Stream,
        call: impl FnMut(Site<'_>) -> Result<()> + 'static,
    ) -> Result<()> {
        self.check(kind, stream)?;
        if pair.input.is_empty() {
            return Ok(());
        }
        let route = Route::new(kind, pair.dtype, pair.input.len(), 0);
        let uses = [
            pair.input.reads(),
            pair.output.overwrites(),
            self.token.writes(),
        ];
        // SAFETY: the caller's promise.
        unsafe { self.queue(&[route], &uses, stream, call) }
    }

    /// Combines all ranks' inputs, element by element, into every rank's output.
    ///
    /// The input and the output have the same length, and may be the same memory.
    pub fn all_reduce(
        &self,
        input: &dyn Contiguous,
        output: &dyn Contiguous,
        reduction: Reduction,
        stream: &Stream,
    ) -> Result<()> {
        let (pair, device) = (self.pair(input, output, Shape::InPlace)?, self.device());
        let op = reduction.to_raw(device.family(), pair.input.dtype())?;
        let (from, to, count, dtype) = (
            pair.input.as_raw(),
            pair.output.as_raw(),
            pair.input.len() as u64,
            pair.dtype,
        );
        // SAFETY: both have `count` elements.
        unsafe {
            self.queue_pair(Collective::AllReduce, &pair, stream, move |site| {
                hccl_call!(
                    site.device,
                    HcclAllReduce(from, to, count, dtype, op, site.comm, site.stream)
                )
            })
        }
    }

    /// Like [`all_reduce`](Self::all_reduce), but only `root` gets the result.
    ///
    /// HCCL needs an output on every rank. On the other ranks, pass the input as the output too. It is
    /// not changed there.
    pub fn reduce(
        &self,
        input: &dyn Contiguous,
        output: &dyn Contiguous,
        reduction: Reduction,
        root: u32,
        stream: &Stream,
    ) -> Result<()> {
        self.check(Collective::Reduce, stream)?;
        self.check_rank("root", root)?;
        let device = self.device();
        let Pair {
            input,
            output,
            dtype,
        } = self.pair(input, output, Shape::InPlace)?;
        let op = reduction.to_raw(device.family(), input.dtype())?;
        if input.is_empty() {
            return Ok(());
        }
        let (from, to, count) = (input.as_raw(), output.as_raw(), input.len() as u64);
        let route = Route::new(Collective::Reduce, dtype, input.len(), root);
        let uses = [input.reads(), output.writes(), self.token.writes()];
        // SAFETY: both have `count` elements.
        unsafe {
            self.queue(&[route], &uses, stream, move |site| {
                hccl_call!(
                    site.device,
                    HcclReduce(from, to, count, dtype, op, root, site.comm, site.stream)
                )
            })
        }
    }

    /// Copies the `data` of `root` to that of every other rank.
    pub fn broadcast(&self, data: &dyn Contiguous, root: u32, stream: &Stream) -> Result<()> {
        self.check(Collective::Broadcast, stream)?;
        self.check_rank("root", root)?;
        let (data, dtype) = self.operand(data)?;
        if data.is_empty() {
            return Ok(());
        }
        let (address, count) = (data.as_raw(), data.len() as u64);
        let route = Route::new(Collective::Broadcast, dtype, data.len(), root);
        // Huawei does not promise that the root only reads.
        let uses = [data.writes(), self.token.writes()];
        // SAFETY: it has `count` elements.
        unsafe {
            self.queue(&[route], &uses, stream, move |site| {
                hccl_call!(
                    site.device,
                    HcclBroadcast(address, count, dtype, root, site.comm, site.stream)
                )
            })
        }
    }

    /// Fills every rank's output with all ranks' inputs, in order of rank.
    pub fn all_gather(
        &self,
        input: &dyn Contiguous,
        output: &dyn Contiguous,
        stream: &Stream,
    ) -> Result<()> {
        let pair = self.pair(input, output, Shape::Gather)?;
        let (from, to, count, dtype) = (
            pair.input.as_raw(),
            pair.output.as_raw(),
            pair.input.len() as u64,
            pair.dtype,
        );
        // SAFETY: the output has `count` elements for each rank.
        unsafe {
            self.queue_pair(Collective::AllGather, &pair, stream, move |site| {
                hccl_call!(
                    site.device,
                    HcclAllGather(from, to, count, dtype, site.comm, site.stream)
                )
            })
        }
    }

    /// Combines all ranks' inputs, and gives each rank its part of the result, in order of rank.
    pub fn reduce_scatter(
        &self,
        input: &dyn Contiguous,
        output: &dyn Contiguous,
        reduction: Reduction,
        stream: &Stream,
    ) -> Result<()> {
        let (pair, device) = (self.pair(input, output, Shape::Scatter)?, self.device());
        let op = reduction.to_raw(device.family(), pair.input.dtype())?;
        let (from, to, count, dtype) = (
            pair.input.as_raw(),
            pair.output.as_raw(),
            pair.output.len() as u64,
            pair.dtype,
        );
        // SAFETY: the input has `count` elements for each rank.
        unsafe {
            self.queue_pair(Collective::ReduceScatter, &pair, stream, move |site| {
                hccl_call!(
                    site.device,
                    HcclReduceScatter(from, to, count, dtype, op, site.comm, site.stream)
                )
            })
        }
    }

    /// Gives each rank its part of the input of `root`, in order of rank. The input of the other ranks
    /// is not used, and may be left out.
    pub fn scatter(
        &self,
        input: Option<&dyn Contiguous>,
        output: &dyn Contiguous,
        root: u32,
        stream: &Stream,
    ) -> Result<()> {
        self.check(Collective::Scatter, stream)?;
        self.check_rank("root", root)?;
        require!(
            input.is_some() || self.rank != root,
            InvalidArgument,
            "the root {root} of a scatter needs an input"
        );
        let input = input.filter(|_| self.rank == root);
        let pair = input.map(|input| self.pair(input, output, Shape::Scatter));
        let (input, (output, dtype)) =
            (pair.transpose()?.map(|it| it.input), self.operand(output)?);
        if output.is_empty() {
            return Ok(());
        }
        let from = input
            .as_ref()
            .map_or(std::ptr::null_mut(), Elements::as_raw);
        let (to, count) = (output.as_raw(), output.len() as u64);
        let route = Route::new(Collective::Scatter, dtype, output.len(), root);
        let token = self.token.writes();
        let uses = [
            output.overwrites(),
            token,
            input.as_ref().map_or(token, Elements::reads),
        ];
        let uses = &uses[..2 + usize::from(input.is_some())];
        // SAFETY: the root's input has `count` elements for each rank.
        unsafe {
            self.queue(&[route], uses, stream, move |site| {
                hccl_call!(
                    site.device,
                    HcclScatter(from, to, count, dtype, root, site.comm, site.stream)
                )
            })
        }
    }

    /// Cuts the input and the output into one equal part for each rank. Part `j` of rank `i`'s input
    /// becomes part `i` of rank `j`'s output.
    pub fn all_to_all(
        &self,
        input: &dyn Contiguous,
        output: &dyn Contiguous,
        stream: &Stream,
    ) -> Result<()> {
        let pair = self.pair(input, output, Shape::Exchange)?;
        let (from, to, dtype) = (pair.input.as_raw(), pair.output.as_raw(), pair.dtype);
        let count = pair.input.len() as u64 / u64::from(self.size);
        // SAFETY: both have `count` elements for each rank.
        unsafe {
            self.queue_pair(Collective::AllToAll, &pair, stream, move |site| {
                hccl_call!(
                    site.device,
                    HcclAlltoAll(from, count, dtype, to, count, dtype, site.comm, site.stream)
                )
            })
        }
    }

    /// Like [`all_to_all`](Self::all_to_all), with parts of these lengths, which lie one after another.
    ///
    /// Rank `i`'s `input_counts[j]` must equal rank `j`'s `output_counts[i]`. Any of them may be 0.
    pub fn all_to_all_v(
        &self,
        input: &dyn Contiguous,
        input_counts: &[usize],
        output: &dyn Contiguous,
        output_counts: &[usize],
        stream: &Stream,
    ) -> Result<()> {
        self.check(Collective::AllToAllV, stream)?;
        let Pair {
            input,
            output,
            dtype,
        } = self.pair(input, output, Shape::Any)?;
        let (ranks, own) = (self.size as usize, self.rank as usize);
        for (counts, operand) in [(input_counts, &input), (output_counts, &output)] {
            let total = counts
                .iter()
                .fold(0, |sum: usize, it| sum.saturating_add(*it));
            require!(
                counts.len() == ranks && total == operand.len(),
                InvalidArgument,
                "{operand:?} needs {ranks} counts that add up to its length, but {} add up to {total}",
                counts.len()
            );
        }
        require!(
            input_counts[own] == output_counts[own],
            InvalidArgument,
            "rank {own} sends itself {} elements, but receives {}",
            input_counts[own],
            output_counts[own]
        );
        // HCCL refuses two equal addresses, even with no element behind them.
        let address = |operand: &Elements<'_>, spare| match operand.is_empty() {
            true => self.token.as_raw().wrapping_byte_add(spare),
            false => operand.as_raw(),
        };
        let (from, to) = (address(&input, 0), address(&output, 64));
        let route = Route::new(
            Collective::AllToAllV,
            dtype,
            input.len().max(output.len()),
            0,
        );
        let uses = [input.reads(), output.overwrites(), self.token.writes()];
        // Each side's counts, and then where its parts start. Up to 16 ranks need no allocation.
        let (mut few, mut many) = ([0u64; 64], Vec::new());
        let numbers = few.get_mut(..4 * ranks).unwrap_or_else(|| {
            many.resize(4 * ranks, 0);
            &mut many
        });
        for (half, given) in
            (numbers.chunks_exact_mut(2 * ranks)).zip([input_counts, output_counts])
        {
            let ((counts, starts), mut next) = (half.split_at_mut(ranks), 0);
            for ((count, start), given) in counts.iter_mut().zip(starts).zip(given) {
                (*count, *start) = (*given as u64, next);
                next += *count;
            }
        }
        // SAFETY: the parts cover each operand exactly. HCCL has read the arrays when it returns,
        // which torch_npu relies on too.
        unsafe {
            self.queue_with(numbers, &[route], &uses, stream, move |site| {
                let [sent, sent_at, received, received_at] =
                    [0, 1, 2, 3].map(|array| site.numbers[array * ranks..].as_ptr().cast());
                hccl_call!(
                    site.device,
                    HcclAlltoAllV(
                        from,
                        sent,
                        sent_at,
                        dtype,
                        to,
                        received,
                        received_at,
                        dtype,
                        site.comm,
                        site.stream
                    )
                )
            })
        }
    }

    /// Makes `stream` wait until every rank's stream has reached its barrier. To make the host wait
    /// too, call [`wait`](Self::wait) afterwards.
    ///
    /// Like torch_npu's barrier, this is an all-reduce of one f32. `HcclBarrier` would never time out,
    /// and the 310P lacks it.
    pub fn barrier(&self, stream: &Stream) -> Result<()> {
        self.check(Collective::AllReduce, stream)?;
        let (element, dtype) = (self.token.as_raw(), HCCL_DATA_TYPE_FP32);
        let route = Route::new(Collective::AllReduce, dtype, 1, 0);
        // SAFETY: the token has more than one element, whose values mean nothing.
        unsafe {
            self.queue(&[route], &[self.token.writes()], stream, move |site| {
                hccl_call!(
                    site.device,
                    HcclAllReduce(
                        element,
                        element,
                        1,
                        dtype,
                        HCCL_REDUCE_SUM,
                        site.comm,
                        site.stream
                    )
                )
            })
        }
    }
}
