//! A contiguous tensor as an operand of other crates, such as `ascend-hccl`.

use ascend_mem::{Contiguous, Elements, Error};

use crate::Tensor;

impl Contiguous for Tensor {
    #[inline]
    fn elements(&self) -> Result<Elements<'_>, Error> {
        if !self.is_contiguous() {
            return Err(Error::InvalidArgument(format!(
                "the tensor {self:?} is not contiguous; `contiguous` makes a copy that is"
            )));
        }
        // An empty view may start beyond its buffer.
        let bytes = if self.numel() == 0 {
            0..0
        } else {
            self.bytes()
        };
        Elements::new(&self.buffer, bytes, self.dtype)
    }
}
