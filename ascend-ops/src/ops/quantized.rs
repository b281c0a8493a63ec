//! Weights of 8 and 4 bits, and products with them.

use ascend_rt::DType::{BF16, F16, F32, I8};
use ascend_sys::acl::ACL_INT4;

use super::movement::convert;
use super::output::{Output, dense, generated, with_dtype};
use super::route::fuses;
use crate::chip::{Chip, Quantization};
use crate::dtypes::CORE_FLOATS;
use crate::error::{named, require};
use crate::launch::{Described, Int32, Out, aclnn, check_apart};
use crate::tensor::check_device;
use crate::tensor::layout::Shape;
use crate::{Precision, Result, Tensor};

methods! {
    /// [`linear`](Self::linear) with a weight that is stored in 8 or 4 bits. The product is computed in
    /// this tensor's dtype. The weight's scales and the bias have that dtype too. It has two
    /// [routes](crate::Route).
    ///
    /// The composed route first converts the whole weight to floats. It multiplies f32 with
    /// [`Precision::highest`].
    quantized_linear, quantized_linear_into(quantized: &QuantizedWeight, bias: Option<&Tensor>) -> out, CORE_FLOATS => weight_only(quantized, bias);
    /// Like [`quantized_linear`](Self::quantized_linear), but this tensor goes through
    /// [`quantize_rows`](Self::quantize_rows), and the product is of integers. The weight must have 8 bits,
    /// and one scale for each row. It has two [routes](crate::Route).
    w8a8_linear, w8a8_linear_into(quantized: &QuantizedWeight, bias: Option<&Tensor>) -> out, CORE_FLOATS => w8a8(quantized, bias);
    /// Quantizes each row along the last dimension. Returns i8 values from -127 to 127, and one f32
    /// scale for each row. The values times the scale give about the row again. It has two
    /// [routes](crate::Route).
    ///
    /// Huawei does not say how a half is rounded, or which integers a row of zeros gets.
    #[doc = example!(x = [254f32, -20.] [1, 2]; x.quantize_rows()?.0 => i8 [127, -10])]
    #[doc(alias = "dynamic_quant")]
    quantize_rows, quantize_rows_into() -> values scales, CORE_FLOATS => quantize_rows();
}

/// The longest row or column that CANN's quantized products take.
const MAX_LEN: usize = 65535;

/// How many bits each element of a [`QuantizedWeight`] has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bits {
    /// An i8.
    Eight,
    /// Half of an i8, in two's complement. The earlier of two elements is in the low bits.
    Four,
}

/// The weight of a linear layer as small integers. Each group of neighbouring elements in a row has one
/// scale, by which its integers are multiplied.
///
/// ```
/// use ascend_ops::{Bits, Device, QuantizedWeight, Tensor};
///
/// # ascend_ops::rt::allow_simulator();
/// let stream = Device::new(0)?.stream()?;
/// let weight = Tensor::from_slice(&stream, &[7f32, -3., 1., 0., 14., 2., -4., 6.], [2, 4])?;
/// let weight = QuantizedWeight::quantize(&weight, Bits::Four, None)?;
/// assert_eq!(weight.values().shape(), [2, 2]);
/// assert_eq!(weight.scales().to_vec::<f32>()?, [1., 2.]);
///
/// let x = Tensor::from_slice(&stream, &[1f32; 4], [1, 4])?;
/// assert_eq!(x.quantized_linear(&weight, None)?.to_vec::<f32>()?, [5., 18.]);
/// # Ok::<(), ascend_ops::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct QuantizedWeight {
    values: Tensor,
    scales: Tensor,
    bits: Bits,
}

impl QuantizedWeight {
    /// Rounds a weight of `[out, in]` to the nearest integers, on its device. The largest magnitude of
    /// each group becomes 127, or 7 for four bits. The scales get the weight's dtype.
    ///
    /// `group` is how many elements share a scale, and must divide `in`. `None` means a whole row. The
    /// fused route needs a whole row, or a multiple of 32.
    pub fn quantize(weight: &Tensor, bits: Bits, group: Option<usize>) -> Result<Self> {
        named(
            "QuantizedWeight::quantize",
            &[weight, &bits, &group],
            || {
                CORE_FLOATS.check(weight.device(), weight.dtype())?;
                check_matrix(weight)?;
                let (rows, len) = (weight.shape()[0], weight.shape()[1]);
                let group = group.unwrap_or(len);
                require!(
                    len.is_multiple_of(group),
                    Shape,
                    "groups of {group} do not divide rows of {len}"
                );
                require!(
                    bits == Bits::Eight || len.is_multiple_of(2),
                    Shape,
                    "4 bits need rows of an even length"
                );
                let largest = if bits == Bits::Eight { 127 } else { 7 };
                let groups = weight.cast(F32)?.view([rows, len / group, group])?;
                // Rounded first, so that the integers suit the scales that are kept.
                let scales = scales_of(&groups, largest)?.cast(weight.dtype())?;
                let mut values = integers_of(&groups, &scales, largest)?.view([rows, len])?;
                if bits == Bits::Four {
                    let (low, high) = (values.slice(1, .., 2)?, values.slice(1, 1.., 2)?);
                    // The low bits of a negative number are those of 16 more.
                    values = high.add(&low.lt(0)?)?.mul(16)?.add(&low)?;
                }
                Self::from_parts(&values.cast(I8)?, &scales.squeeze(2)?, bits)
            },
        )
    }

    /// Makes a weight from the tensors of [`values`](Self::values) and [`scales`](Self::scales), for
    /// example after loading them from a file.
    pub fn from_parts(values: &Tensor, scales: &Tensor, bits: Bits) -> Result<Self> {
        named(
            "QuantizedWeight::from_parts",
            &[values, scales, &bits],
            || {
                require!(values.dtype() == I8, DType, "the values must be i8");
                CORE_FLOATS.check(scales.device(), scales.dtype())?;
                check_device(scales.device(), values.stream())?;
                check_matrix(values)?;
                check_matrix(scales)?;
                let (values, scales) = (values.contiguous()?, scales.contiguous()?);
                let weight = Self {
                    values,
                    scales,
                    bits,
                };
                let [rows, len] = weight.shape();
                require!(
                    weight.scales.shape()[0] == rows && len.is_multiple_of(weight.groups()),
                    Shape,
                    "the scales must have {rows} rows, whose length divides {len}"
                );
                Ok(weight)
            },
        )
    }

    /// The integers, as i8 of `[out, in]`, or with [`Bits::Four`] of `[out, in / 2]`.
    pub fn values(&self) -> &Tensor {
        &self.values
    }

    /// The scales, as `[out, groups]`.
    pub fn scales(&self) -> &Tensor {
        &self.scales
    }

    /// The bits of each element.
    pub fn bits(&self) -> Bits {
        self.bits
    }

    /// `[out, in]`.
    pub fn shape(&self) -> [usize; 2] {
        let packing = if self.bits == Bits::Four { 2 } else { 1 };
        [self.values.shape()[0], self.values.shape()[1] * packing]
    }

    fn groups(&self) -> usize {
        self.scales.shape()[1]
    }

    /// The weight as floats, in the dtype of its scales.
    pub fn dequantize(&self) -> Result<Tensor> {
        named("QuantizedWeight::dequantize", &[self], || {
            // Each step is exact in any float, until the product with the scales.
            let mut values = self.values.cast(self.scales.dtype())?;
            if self.bits == Bits::Four {
                let high = values.mul(1.0 / 16.0)?.floor()?;
                let low = values.sub(&high.mul(16)?)?;
                let low = low.sub(&low.mul(1.0 / 8.0)?.floor()?.mul(16)?)?;
                values = Tensor::stack(&[&low, &high], 2)?;
            }
            let ([rows, len], groups) = (self.shape(), self.groups());
            let values = values.view([rows, groups, len / groups])?;
            values.mul_into(&self.scales.unsqueeze(2)?, &values)?;
            values.view([rows, len])
        })
    }
}

fn check_matrix(x: &Tensor) -> Result<()> {
    require!(
        x.rank() == 2 && x.numel() > 0,
        Shape,
        "{x:?} is not a matrix, or is empty"
    );
    Ok(())
}

/// For each row of f32, the scale at which its largest magnitude is `largest`.
fn scales_of(rows: &Tensor, largest: i32) -> Result<Tensor> {
    rows.abs()?.amax(-1, true)?.div(largest)
}

/// Rows of f32 over their scales, as whole numbers in f32.
fn integers_of(rows: &Tensor, scales: &Tensor, largest: i32) -> Result<Tensor> {
    let divisors = scales.masked_fill(&scales.eq(0)?, 1)?;
    rows.div(&divisors)?.round()?.clamp(-largest, largest)
}

fn quantize_rows(x: &Tensor, values: &Output, scales: &Output) -> Result<()> {
    require!(
        x.shape().last().is_some_and(|len| *len > 0),
        Shape,
        "it needs a last dimension that is not empty"
    );
    let (queue, last) = (&x.queue, x.rank() - 1);
    let values = values.get(queue, I8, x.shape())?;
    let scales = scales.get(queue, F32, &x.shape()[..last])?;
    check_apart(queue, &[x], &[values, scales])?;
    // The page gives the 910 and the 310P a kernel too, but CANN 8.1 has none for them.
    let suits = Chip::of(x.device()).fused.quantization == Quantization::Full
        && x.dtype() != F32
        && last > 0;
    if fuses(&aclnn::DynamicQuant, suits)? {
        return generated(queue, values, &|values| {
            generated(queue, scales, &|scales| {
                aclnn::DynamicQuant.run(queue, (x, None::<&Tensor>, Out(values), Out(scales)))
            })
        });
    }
    let rows = x.cast(F32)?;
    let found = scales_of(&rows, 127)?;
    convert(queue, &integers_of(&rows, &found, 127)?, values)?;
    convert(queue, &found.squeeze(-1)?, scales)
}

/// Checks a product. Gives its output, and the number of its rows as one matrix.
fn output<'a>(
    x: &Tensor,
    weight: &QuantizedWeight,
    bias: Option<&Tensor>,
    out: &'a Output,
) -> Result<(&'a Tensor, usize)> {
    let ([features, len], mut shape) = (weight.shape(), Shape::from_slice(x.shape()));
    require!(
        shape.pop() == Some(len),
        Shape,
        "the last dimension must have length {len}"
    );
    require!(
        bias.is_none_or(|bias| bias.shape() == [features]),
        Shape,
        "the bias must have shape [{features}]"
    );
    require!(
        [&weight.scales]
            .into_iter()
            .chain(bias)
            .all(|other| other.dtype() == x.dtype()),
        DType,
        "the weight's scales and the bias must be {}",
        x.dtype()
    );
    shape.push(features);
    let out = out.get(&x.queue, x.dtype(), &shape)?;
    let inputs = [x, &weight.values, &weight.scales, bias.unwrap_or(x)];
    check_apart(&x.queue, &inputs, &[out])?;
    Ok((out, x.numel() / len))
}

/// What both fused products need. With a length of 1, CANN cannot tell that the weight is transposed.
fn suits_product(x: &Tensor, weight: &QuantizedWeight) -> bool {
    x.dtype() != F32 && weight.shape().iter().all(|len| (2..=MAX_LEN).contains(len))
}

fn weight_only(
    x: &Tensor,
    weight: &QuantizedWeight,
    bias: Option<&Tensor>,
    out: &Output,
) -> Result<()> {
    let ((out, rows), [features, len]) = (output(x, weight, bias, out)?, weight.shape());
    let group = if weight.groups() == 1 {
        0
    } else {
        len / weight.groups()
    };
    let suits = match Chip::of(x.device()).fused.quantization {
        Quantization::Absent => false,
        Quantization::WeightsOfEightBits => weight.bits == Bits::Eight && group == 0,
        Quantization::Full => group.is_multiple_of(32),
    };
    if !fuses(
        &aclnn::WeightQuantBatchMatmulV2,
        suits && suits_product(x, weight),
    )? {
        return x.linear_with_into(
            &weight.dequantize()?,
            bias,
            Precision::highest(x.device()),
            out,
        );
    }
    let (matrix, columns) = (x.contiguous()?.view([rows, len])?, weight.values.t()?);
    let columns = match weight.bits {
        Bits::Eight => Described::new(&columns),
        Bits::Four => Described::packed(&columns, ACL_INT4, 4, 0)?,
    };
    let scales = if group == 0 {
        weight.scales.squeeze(1)?
    } else {
        weight.scales.t()?
    };
    // With bf16, CANN takes the bias only as f32.
    let bias = bias.map(|bias| {
        if x.dtype() == BF16 {
            bias.cast(F32)
        } else {
            bias.contiguous()
        }
    });
    let (bias, no) = (bias.transpose()?, None::<&Tensor>);
    dense(&x.queue, out, |out| {
        let out = out.view([rows, features])?;
        let arguments = (
            &matrix,
            &columns,
            &scales,
            no,
            no,
            no,
            bias.as_ref(),
            Int32(group as i32),
            Out(&out),
        );
        aclnn::WeightQuantBatchMatmulV2.run(&x.queue, arguments)
    })
}

fn w8a8(x: &Tensor, weight: &QuantizedWeight, bias: Option<&Tensor>, out: &Output) -> Result<()> {
    require!(
        weight.bits == Bits::Eight && weight.groups() == 1,
        Argument,
        "the weight must have 8 bits, and one scale for each row"
    );
    let (queue, (out, rows), [features, len]) =
        (&x.queue, output(x, weight, bias, out)?, weight.shape());
    let suits =
        Chip::of(x.device()).fused.quantization == Quantization::Full && suits_product(x, weight);
    // Version 5 replaces version 4, which Huawei will remove.
    let has_version_5 = suits && aclnn::QuantMatmulV5.exists()?;
    let is_fused = match has_version_5 {
        true => fuses(&aclnn::QuantMatmulV5, suits)?,
        false => fuses(&aclnn::QuantMatmulV4, suits)?,
    };
    let (values, row_scales) = x.reshape([rows, len])?.quantize_rows()?;
    let (columns, scales) = (weight.values.t()?, weight.scales.squeeze(1)?);
    if !is_fused {
        // Every i8 is exact as an f16, and the chips add the products in f32.
        let (sums, exact) = (
            queue.scratch(F32, &[rows, features])?,
            Precision::Exact as i8,
        );
        let (left, right) = (values.cast(F16)?, weight.values.cast(F16)?.t()?);
        aclnn::Matmul.run(queue, (&left, &right, Out(&*sums), exact))?;
        sums.mul_into(&scales, &sums)?;
        sums.mul_into(&row_scales.unsqueeze(1)?, &sums)?;
        if let Some(bias) = bias {
            sums.add_into(bias, &sums)?;
        }
        return convert(queue, &sums.view(out.shape())?, out);
    }
    let (no, row_scales) = (None::<&Tensor>, Some(&row_scales));
    with_dtype(queue, &scales, F32, |scales| {
        dense(queue, out, |out| {
            let out = Out(&out.view([rows, features])?);
            if has_version_5 {
                let arguments = (
                    &values, &columns, row_scales, scales, no, no, no, no, bias, false, false,
                    0i64, out,
                );
                return aclnn::QuantMatmulV5.run(queue, arguments);
            }
            aclnn::QuantMatmulV4.run(
                queue,
                (
                    &values, &columns, scales, no, row_scales, bias, false, false, out,
                ),
            )
        })
    })
}
