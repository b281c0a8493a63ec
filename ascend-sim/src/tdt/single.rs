//! `aclopCompileAndExecute`. Of the operators that CANN compiles on demand, two are simulated:
//! GetNext, and Identity, which is how torch_npu changes a tensor's format.

use std::ffi::{c_char, c_int};

use ascend_sys::acl::*;

use super::aclop::{BUFFER, Descriptor, TENSOR, list};
use super::channel::Name;
use super::get_next;
use super::message::dense_size;
use crate::engine::{self, Cost, Task};
use crate::entry::{Call, Outcome};
use crate::handle::Handle;
use crate::race::{Access, Footprint};
use crate::state::{self, State};
use crate::{summary, trace};

c_functions! { acl:
    aclopCompileAndExecute(
        operator: *const c_char, inputs: c_int, input_descriptions: *const *const aclTensorDesc, input_buffers: *const *const aclDataBuffer,
        outputs: c_int, descriptions: *const *const aclTensorDesc, buffers: *const *mut aclDataBuffer,
        attributes: *const aclopAttr, engine: aclopEngineType, compile: aclopCompileType, path: *const c_char, stream: aclrtStream,
    ) -> aclError = |call, Name(operator), inputs, input_descriptions, input_buffers,
                     outputs, descriptions, buffers: *const *mut aclDataBuffer, attributes, engine, compile, _: *const c_char, stream| {
        trace::describe(|| vec![("operator", operator.escape_ascii().to_string())]);
        check_operator(&operator, engine, compile)?;
        let outputs = operands(call, descriptions, buffers.cast(), outputs)?;
        if operator == b"Identity" {
            return identity(call, &operands(call, input_descriptions, input_buffers, inputs)?, &outputs, stream);
        }
        require!(inputs == 0, ACL_ERROR_OP_INPUT_NOT_MATCH, "GetNext has no inputs");
        get_next::launch(call, outputs.into_iter(), attributes, stream)
    };
}

/// The formats in which elements lie in the order of their indices.
const PLAIN_FORMATS: [aclFormat; 4] = [
    ACL_FORMAT_ND,
    ACL_FORMAT_NCL,
    ACL_FORMAT_NCHW,
    ACL_FORMAT_NCDHW,
];

/// A tensor description and its data buffer.
type Operand = (Handle, Handle);

/// # Safety
/// Each list that is not NULL holds `len` pointers.
unsafe fn operands(
    call: Call,
    descriptions: *const *const aclTensorDesc,
    buffers: *const *const aclDataBuffer,
    len: c_int,
) -> Outcome<Vec<Operand>> {
    // SAFETY: the caller's promise.
    let (descriptions, buffers) =
        unsafe { (list(call, descriptions, len)?, list(call, buffers, len)?) };
    let buffers = buffers.into_iter().map(Handle::of);
    Ok(descriptions
        .into_iter()
        .map(Handle::of)
        .zip(buffers)
        .collect())
}

fn not_simulated(what: &str) -> Outcome {
    summary::note_not_simulated(&format!("aclop {what}"));
    Err(failure!(
        ACL_ERROR_OP_NOT_FOUND,
        "the operator {what} is not simulated. torch_npu asks for it in this way when it finds no aclnn form."
    ))
}

fn check_operator(operator: &[u8], engine: aclopEngineType, compile: aclopCompileType) -> Outcome {
    if operator != b"GetNext" && operator != b"Identity" {
        return not_simulated(&operator.escape_ascii().to_string());
    }
    require!(
        (engine, compile) == (ACL_ENGINE_SYS, ACL_COMPILE_SYS),
        ACL_ERROR_OP_NOT_FOUND,
        "a built-in operator needs ACL_ENGINE_SYS and ACL_COMPILE_SYS"
    );
    Ok(())
}

impl State {
    /// An operand's dtype, address and size in bytes.
    fn plain_operand(
        &mut self,
        call: Call,
        (description, buffer): Operand,
    ) -> Outcome<(aclDataType, usize, usize)> {
        let Some(&Descriptor::Buffer { address, size }) = self.tdt.descriptors.get(&buffer) else {
            return Err(self.stale(call, BUFFER, buffer));
        };
        let Some(Descriptor::Tensor {
            dtype,
            dims,
            format,
        }) = self.tdt.descriptors.get(&description)
        else {
            return Err(self.stale(call, TENSOR, description));
        };
        if !PLAIN_FORMATS.contains(format) {
            not_simulated(&format!("Identity in format {format}"))?;
        }
        let needed = dense_size(*dtype, dims).filter(|needed| *needed <= size);
        needed
            .map(|needed| (*dtype, address, needed))
            .ok_or_else(|| {
                failure!(
                    ACL_ERROR_INVALID_PARAM,
                    "{size} bytes do not hold shape {dims:?} of dtype {dtype}"
                )
            })
    }
}

fn identity(call: Call, inputs: &[Operand], outputs: &[Operand], stream: Handle) -> Outcome {
    let (&[input], &[output]) = (inputs, outputs) else {
        return Err(failure!(
            ACL_ERROR_OP_INPUT_NOT_MATCH,
            "Identity has one input and one output"
        ));
    };
    let mut state = state::lock();
    let (dtype, from, size) = state.plain_operand(call, input)?;
    let (output_dtype, to, output_size) = state.plain_operand(call, output)?;
    require!(
        (dtype, size) == (output_dtype, output_size),
        ACL_ERROR_OP_OUTPUT_NOT_MATCH,
        "Identity's output differs from its input in dtype or size"
    );
    let (stream, _) = state.stream(call, stream)?;
    state.graphs.check_not_capturing(stream)?;
    let [from, to] = [(from, Access::Read), (to, Access::Write)].map(|(address, access)| {
        let footprint = Footprint::dense(address, size).filter(|_| size > 0)?;
        state.use_memory(call, Some(stream), &footprint, access)
    });
    let task = Task::new(call, Cost::Kernel, move || {
        to.zip(from).inspect(|(to, from)| to.copy_from(from));
        Ok(())
    });
    engine::enqueue(&mut state, stream, task);
    Ok(())
}
