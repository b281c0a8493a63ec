//! The checks on a launch's memory: its place, bounds, overlaps and races.

use super::Tensor;
use super::dtype::bits;
use super::launch::Launch;
use super::parameter::Role;
use super::tensor::{Dims, contiguous_strides};
use super::tile::View;
use crate::entry::Call;
use crate::finding::FindingKind;
use crate::handle::Handle;
use crate::memory::{Located, Place, Region};
use crate::race::{Access, Footprint};
use crate::state::State;

/// Kernels move data in blocks of this size, and may read one block past the end.
const BLOCK: usize = 32;

pub(super) type Mistake = (FindingKind, String);

/// The view of each slot, and the workspace.
type Checked = (Vec<View>, Option<Region>);

struct Operand {
    tensor: Tensor,
    is_output: bool,
    /// `None` for an empty tensor.
    footprint: Option<Footprint>,
}

impl State {
    /// Notes the launch's uses of memory. Gives nothing if there is nothing to compute, or if a
    /// finding left no memory to compute on.
    pub(super) fn use_operands(
        &mut self,
        call: Call,
        launch: &Launch,
        stream: Handle,
    ) -> Result<Option<Checked>, Mistake> {
        let (planned, workspace, device) = (&launch.planned, launch.workspace, launch.device);
        let (arguments, plan) = (&planned.arguments, &planned.plan);
        let mut operands = Vec::with_capacity(arguments.slots.len());
        let slots = arguments.slots.iter().zip(&launch.addresses);
        for (tensor, (slot, address)) in arguments.tensors().zip(slots) {
            let (mut tensor, is_output) = (tensor.clone(), slot.role != Role::In);
            tensor.address = *address;
            let is_private = tensor.private_format().is_some();
            if is_private {
                tensor.dims = tensor.storage_dims[..].into();
            }
            if is_private || (is_output && plan.is_generated) {
                tensor.strides = contiguous_strides(&tensor.dims);
            }
            let footprint = self.locate(&tensor, device)?;
            operands.push(Operand {
                tensor,
                is_output,
                footprint,
            });
        }
        let scratch = self.workspace(plan.workspace, workspace, device)?;
        check_overlaps(&operands, scratch.as_ref(), plan.allows_in_place)?;
        let outputs = operands.iter().filter(|operand| operand.is_output);
        let written: Vec<_> = outputs
            .filter_map(|output| output.footprint.clone())
            .collect();
        if written.is_empty() && !plan.shapes_after_run {
            return Ok(None);
        }

        let saturates = plan.can_saturate && self.saturates(stream);
        let mut views = Vec::with_capacity(operands.len());
        for Operand {
            tensor,
            is_output,
            footprint,
        } in operands
        {
            let access = if is_output {
                Access::Write
            } else {
                Access::Read
            };
            let region = match &footprint {
                Some(footprint) => match self.use_memory(call, Some(stream), footprint, access) {
                    None => return Ok(None),
                    region => region,
                },
                None => None,
            };
            let is_written = footprint.is_some_and(|footprint| written.contains(&footprint));
            let mut view = View::new(tensor, region, is_written);
            view.saturates = saturates;
            views.push(view);
        }
        let scratch = scratch
            .and_then(|scratch| self.use_memory(call, Some(stream), &scratch, Access::Write));
        Ok(Some((views, scratch)))
    }

    /// The bytes of a tensor that is not empty, once they are known to be the device's.
    fn locate(&self, tensor: &Tensor, device: u32) -> Result<Option<Footprint>, Mistake> {
        if tensor.count() == 0 {
            return Ok(None);
        }
        let (name, address) = (tensor.name, tensor.address);
        let allocation = match self.memory.locate(address) {
            Located::Live(allocation) if allocation.place == Place::Device(device) => allocation,
            Located::Live(allocation) => {
                return Err((
                    FindingKind::WrongDevice,
                    format!("{name} is in {allocation}, not on device {device}"),
                ));
            }
            Located::Freed(what) => {
                return Err((FindingKind::UseAfterFree, format!("{name} is in {what}")));
            }
            Located::Pageable => {
                return Err((
                    FindingKind::WrongDevice,
                    format!("{name} is at {address:#x}, which is not device memory"),
                ));
            }
        };
        if address % BLOCK != 0 {
            return Err((
                FindingKind::Misaligned,
                format!(
                    "the data of {name}, {address:#x} in {allocation}, is not a multiple of {BLOCK}"
                ),
            ));
        }
        let outside = |what: &dyn std::fmt::Display| {
            let Tensor {
                dims,
                strides,
                offset,
                ..
            } = tensor;
            (
                FindingKind::OutOfBounds,
                format!(
                    "{name}, of shape {dims:?}, strides {strides:?} and offset {offset} at {address:#x}, reaches past {what}"
                ),
            )
        };
        let footprint = footprint(tensor)
            .filter(|footprint| footprint.bounds.end <= allocation.start + allocation.size)
            .ok_or_else(|| outside(allocation))?;
        let reach = footprint.bounds.end - address;
        let bytes = |len: &usize| len.saturating_mul(bits(tensor.dtype)).div_ceil(8);
        if let Some(len) = tensor.storage().filter(|len| reach > bytes(len)) {
            return Err(outside(&format_args!(
                "its storage shape of {len} elements, in {allocation}"
            )));
        }
        let end = footprint.bounds.end;
        // A tensor that is not mapped itself is reported when it is used.
        if allocation.can_read(end - 1..end)
            && !allocation.can_read(end - 1..end.next_multiple_of(BLOCK) + BLOCK)
        {
            return Err(outside(&format_args!(
                "{allocation} once the {BLOCK} bytes of padding that kernels read are counted"
            )));
        }
        Ok(Some(footprint))
    }

    fn workspace(
        &self,
        needed: usize,
        (address, size): (usize, usize),
        device: u32,
    ) -> Result<Option<Footprint>, Mistake> {
        if needed == 0 {
            return Ok(None);
        }
        let problem = match self.memory.locate(address) {
            _ if size < needed => format!("is said to hold {size}"),
            Located::Live(allocation) if allocation.place != Place::Device(device) => {
                format!("is in {allocation}")
            }
            Located::Live(allocation)
                if address.saturating_add(needed) > allocation.start + allocation.size =>
            {
                format!("ends past {allocation}")
            }
            Located::Pageable => "is host memory".into(),
            Located::Live(_) | Located::Freed(_) => return Ok(Footprint::dense(address, needed)),
        };
        Err((
            FindingKind::Workspace,
            format!(
                "the workspace needs {needed} bytes on device {device}, but {address:#x} {problem}"
            ),
        ))
    }
}

/// The bytes that a tensor touches, unless their addresses overflow.
fn footprint(tensor: &Tensor) -> Option<Footprint> {
    let bits = bits(tensor.dtype);
    let start = tensor
        .address
        .checked_add(tensor.offset.checked_mul(bits)? / 8)?;
    if bits >= 8 {
        return Footprint::strided(start, bits / 8, &tensor.dims, &tensor.strides);
    }
    // Where every row of narrow elements starts a byte, the rows are runs of bytes.
    let starts_byte =
        |elements: usize| elements.checked_mul(bits).is_some_and(|bits| bits % 8 == 0);
    if let Some(row) =
        (0..tensor.dims.len()).rfind(|axis| tensor.strides[*axis] == 1 && tensor.dims[*axis] > 1)
        && starts_byte(tensor.offset)
        && (0..tensor.dims.len())
            .all(|axis| axis == row || tensor.dims[axis] == 1 || starts_byte(tensor.strides[axis]))
    {
        let mut dims = tensor.dims.clone();
        let mut strides: Dims = tensor
            .strides
            .iter()
            .map(|stride| stride.saturating_mul(bits) / 8)
            .collect();
        (dims[row], strides[row]) = (dims[row].checked_mul(bits)?.div_ceil(8), 1);
        return Footprint::strided(start, 1, &dims, &strides);
    }
    let end = Footprint::strided(tensor.offset, 1, &tensor.dims, &tensor.strides)?
        .bounds
        .end;
    Footprint::dense(
        start,
        end.checked_mul(bits)?.div_ceil(8) - (start - tensor.address),
    )
}

/// Where the plan allows it, an output may be exactly one of the inputs. Any other overlap gives
/// results that depend on tiling.
fn check_overlaps(
    operands: &[Operand],
    workspace: Option<&Footprint>,
    allows_in_place: bool,
) -> Result<(), Mistake> {
    let overlap = |message| Err((FindingKind::Overlap, message));
    let meets = |operand: &Operand, other: &Footprint| {
        (operand.footprint.as_ref()).is_some_and(|footprint| footprint.overlaps(other))
    };
    let moving = |tensor: &Tensor| {
        let axes = tensor
            .dims
            .iter()
            .copied()
            .zip(tensor.strides.iter().copied());
        let axes: Vec<_> = axes.filter(|(dim, _)| *dim > 1).collect();
        (bits(tensor.dtype), axes)
    };
    for output in operands.iter().filter(|operand| operand.is_output) {
        let (Some(footprint), tensor) = (&output.footprint, &output.tensor) else {
            continue;
        };
        let Tensor {
            name,
            dims,
            strides,
            ..
        } = tensor;
        if footprint.distinct_bytes() < tensor.bytes() {
            return overlap(format!(
                "elements of {name} coincide: shape {dims:?}, strides {strides:?}"
            ));
        }
        let is_allowed = |other: &Operand| {
            allows_in_place
                && !other.is_output
                && other.footprint == output.footprint
                && moving(&other.tensor) == moving(tensor)
        };
        let mut others = operands
            .iter()
            .filter(|other| other.tensor.slot != tensor.slot);
        if let Some(other) = others.find(|other| meets(other, footprint) && !is_allowed(other)) {
            return overlap(format!(
                "{name} overlaps {}, near {:#x}",
                other.tensor.name, footprint.bounds.start
            ));
        }
    }
    match workspace.and_then(|workspace| operands.iter().find(|operand| meets(operand, workspace)))
    {
        Some(operand) => overlap(format!("the workspace overlaps {}", operand.tensor.name)),
        None => Ok(()),
    }
}
