//! Operators whose result has a length that the data decide. They wait for the device.
//!
//! CANN writes the result to the start of an output with room for every element, and tells the length
//! only in memory that C++ must free (`aclGetViewShape`). So the methods count on their own, in a
//! private copy of the mask that no other thread can change between the count and the selection.

use super::conditional::check_mask;
use super::movement::convert;
use crate::dtypes::{ALL, COMMON};
use crate::error::{named, require};
use crate::launch::{Out, aclnn, is_repeated};
use crate::tensor::layout::broadcast;
use crate::{DType, Result, Tensor};

other_methods! {
    nonzero, COMMON => |x| x.nonzero().map(drop);
    masked_select, ALL => |x| x.masked_select(&Tensor::full(x.stream(), DType::Bool, [], true)?).map(drop);
}

impl Tensor {
    /// An i64 matrix with the coordinates of each nonzero element as a row, in row-major order.
    ///
    /// **It waits** for this tensor, and so cannot be [prepared](crate::Prepared). For a moment it
    /// needs memory for the coordinates of every element.
    #[doc = example!(x = [0, 7, 7, 0] [2, 2]; x.nonzero()? => i64 [0, 1, 1, 0])]
    #[doc(alias = "argwhere")]
    pub fn nonzero(&self) -> Result<Self> {
        named("nonzero", &[self], || {
            COMMON.check(self.device(), self.dtype())?;
            check_not_repeated()?;
            let mask = self.ne(false)?;
            let room = self
                .queue
                .scratch(DType::I64, &[self.numel(), self.rank()])?;
            select(&mask, &room, &|| {
                aclnn::Nonzero.run(&self.queue, (&mask, Out(&*room)))
            })
        })
    }

    /// A vector of the elements where the bools of `mask` are true, in row-major order. The two
    /// broadcast.
    ///
    /// **It waits** for the mask, and so cannot be [prepared](crate::Prepared).
    #[doc = example!(x = [1, 2, 3] [3]; x.masked_select(&x.ne(2)?)? => i32 [1, 3])]
    pub fn masked_select(&self, mask: &Self) -> Result<Self> {
        named("masked_select", &[self, mask], || {
            ALL.check(self.device(), self.dtype())?;
            check_mask(mask)?;
            check_not_repeated()?;
            // Only the A2 and later broadcast before the kernel (`aclnn_masked_select.cpp`).
            let x = self.expand(broadcast(self.shape(), mask.shape())?)?;
            let own_mask = self.queue.scratch(DType::Bool, x.shape())?;
            convert(&self.queue, mask, &own_mask)?;
            let room = self.queue.scratch(x.dtype(), &[x.numel()])?;
            select(&own_mask, &room, &|| {
                let arguments = (&*x.as_movable(), &*own_mask, Out(&*room.as_movable()));
                aclnn::MaskedSelect.run(&self.queue, arguments)
            })
        })
    }
}

fn check_not_repeated() -> Result<()> {
    require!(
        !is_repeated(),
        Argument,
        "the shape of its result depends on the data, so it cannot be prepared or captured"
    );
    Ok(())
}

/// Lets `launch` write a row of `room` for each true element of `mask`, and gives a copy of those rows.
fn select(mask: &Tensor, room: &Tensor, launch: &dyn Fn() -> Result<()>) -> Result<Tensor> {
    let count = mask.sum(.., false)?.item::<i64>()?;
    launch()?;
    room.narrow(0, 0, count as usize)?.cast(room.dtype())
}
