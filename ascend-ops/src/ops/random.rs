//! Seeded random numbers.

use crate::dtypes::CORE_FLOATS;
use crate::error::{named, require};
use crate::launch::{Out, Queue, aclnn, is_repeated};
use crate::{DType, Result, Scalar, Stream, Tensor};

other_methods! {
    fill_uniform, CORE_FLOATS => |x| x.fill_uniform(0.0, 1.0, &mut Generator::new(0));
    fill_normal, CORE_FLOATS => |x| x.fill_normal(0.0, 1.0, &mut Generator::new(0));
}

/// A sequence of random numbers, which the device computes from a seed and a position.
///
/// The same seed and calls give the same numbers on the same kind of chip. They differ between chips,
/// on the simulator, and from PyTorch's. They are not fit for cryptography. A draw cannot be
/// [prepared](crate::Prepared), since each run would repeat its numbers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Generator {
    seed: u64,
    offset: u64,
}

impl Generator {
    /// The start of the sequence for `seed`.
    pub const fn new(seed: u64) -> Self {
        Self { seed, offset: 0 }
    }

    /// Gives `launch` the seed and the offset, and then moves past the elements of `out`.
    fn draw(&mut self, out: &Tensor, launch: &dyn Fn(u64, u64) -> Result<()>) -> Result<()> {
        CORE_FLOATS.check(out.device(), out.dtype())?;
        require!(
            !is_repeated(),
            Argument,
            "random numbers cannot be prepared or captured; draw them before each run"
        );
        launch(self.seed, self.offset)?;
        // The 950 takes only offsets that are multiples of 4 (`aclnnInplaceNormal.md`).
        let used = out.numel().next_multiple_of(4) as u64;
        self.offset = self.offset.wrapping_add(used);
        Ok(())
    }
}

/// Refuses a number that is not finite in `dtype`.
fn check_finite(numbers: &[f64], dtype: DType) -> Result<()> {
    for number in numbers {
        require!(
            Scalar::from(*number).rounded_to(dtype).is_finite(),
            Argument,
            "{number} is not a finite {dtype}"
        );
    }
    Ok(())
}

impl Tensor {
    /// A tensor of random numbers from 0 to 1. See [`fill_uniform`](Self::fill_uniform).
    #[doc = example!(; Tensor::rand(&stream, DType::F32, [2, 3], &mut Generator::new(7))? => shape [2, 3])]
    pub fn rand(
        stream: &Stream,
        dtype: DType,
        shape: impl AsRef<[usize]>,
        generator: &mut Generator,
    ) -> Result<Self> {
        let shape = shape.as_ref();
        named("rand", &[&dtype, &shape], || {
            let tensor = Self::allocate(&Queue::of(stream), dtype, shape)?;
            tensor.fill_uniform(0.0, 1.0, generator).map(|()| tensor)
        })
    }

    /// A tensor of random numbers from the standard normal distribution.
    #[doc = example!(; Tensor::randn(&stream, DType::F16, [4], &mut Generator::new(7))? => shape [4])]
    pub fn randn(
        stream: &Stream,
        dtype: DType,
        shape: impl AsRef<[usize]>,
        generator: &mut Generator,
    ) -> Result<Self> {
        let shape = shape.as_ref();
        named("randn", &[&dtype, &shape], || {
            let tensor = Self::allocate(&Queue::of(stream), dtype, shape)?;
            tensor.fill_normal(0.0, 1.0, generator).map(|()| tensor)
        })
    }

    /// Sets each element to a random number from `low` to `high`. Rounding may give `high` itself.
    #[doc = example!(
        x = [0f32; 2] [2];
        x.fill_uniform(5., 6., &mut Generator::new(7))?; x.ge(5)? => bools [true, true]
    )]
    #[doc(alias = "uniform_")]
    pub fn fill_uniform(&self, low: f64, high: f64, generator: &mut Generator) -> Result<()> {
        named("fill_uniform", &[self, &low, &high], || {
            generator.draw(self, &|seed, offset| {
                // The width must fit too (`aclnnInplaceUniform.md`).
                check_finite(&[low, high, high - low], self.dtype())?;
                require!(low <= high, Argument, "{low} is above {high}");
                aclnn::InplaceUniform.run(&self.queue, (Out(self), low, high, seed, offset))
            })
        })
    }

    /// Sets each element to a random number from a normal distribution.
    #[doc = example!(
        x = [0f32; 2] [2];
        x.fill_normal(100., 1., &mut Generator::new(7))?; x.gt(90)? => bools [true, true]
    )]
    #[doc(alias = "normal_")]
    pub fn fill_normal(&self, mean: f64, std: f64, generator: &mut Generator) -> Result<()> {
        named("fill_normal", &[self, &mean, &std], || {
            generator.draw(self, &|seed, offset| {
                check_finite(&[mean, std], self.dtype())?;
                require!(std >= 0.0, Argument, "the deviation is negative");
                let (seed, offset) = (seed.cast_signed(), offset.cast_signed());
                let arguments = (Out(self), mean as f32, std as f32, seed, offset);
                aclnn::InplaceNormal.run(&self.queue, arguments)
            })
        })
    }

    /// Draws `samples` i64 positions along the last dimension of this vector or matrix. Its elements
    /// are the weights of the positions, and need not add up to 1.
    ///
    /// It does not wait, and so cannot check the weights. If one is negative or not finite, or too
    /// few are above 0, the positions are arbitrary but in range. The 310B cannot draw more than one
    /// without `replacement`.
    #[doc = example!(
        weights = [0f32, 3., 0.] [3];
        weights.multinomial(2, true, &mut Generator::new(7))? => i64 [1, 1]
    )]
    pub fn multinomial(
        &self,
        samples: usize,
        replacement: bool,
        generator: &mut Generator,
    ) -> Result<Self> {
        named("multinomial", &[self, &samples, &replacement], || {
            CORE_FLOATS.check(self.device(), self.dtype())?;
            require!(
                matches!(self.rank(), 1 | 2),
                Shape,
                "the weights must be a vector or a matrix"
            );
            let len = self.size(-1)?;
            require!(len > 0, Shape, "there is nothing to draw from");
            require!(samples > 0, Argument, "it draws at least one sample");
            require!(
                replacement || samples <= len,
                Argument,
                "without replacement it draws at most {len} samples"
            );
            let weights = self.cast(DType::F32)?;
            if replacement && samples > 1 {
                draw_with_replacement(&weights, samples, generator)
            } else {
                draw_distinct(&weights, samples, generator)
            }
        })
    }
}

/// The largest f32 below 1.
const ALMOST_ONE: f32 = 1.0 - f32::EPSILON / 2.0;

/// Divides each weight by an exponential random number, and takes the largest quotients.
fn draw_distinct(weights: &Tensor, samples: usize, generator: &mut Generator) -> Result<Tensor> {
    let uniform = Tensor::rand(weights.stream(), DType::F32, weights.shape(), generator)?;
    // At 0 or 1, a quotient could not tell a weight of 0 from another.
    let exponential = uniform.clamp(1e-10, ALMOST_ONE)?.log()?.neg()?;
    let quotients = weights.div(&exponential)?;
    match samples {
        1 => quotients.argmax(-1, true),
        _ => Ok(quotients.topk(samples, -1, true)?.1),
    }
}

/// Looks for random fractions of each row's total among its running sums.
fn draw_with_replacement(
    weights: &Tensor,
    samples: usize,
    generator: &mut Generator,
) -> Result<Tensor> {
    let (sums, last) = (weights.cumsum(-1)?, weights.size(-1)? - 1);
    let shape = [&weights.shape()[..weights.rank() - 1], &[samples]].concat();
    let uniform = Tensor::rand(weights.stream(), DType::F32, &shape, generator)?;
    let targets = (uniform.clamp_max(ALMOST_ONE)?).mul(&sums.narrow(-1, last, 1)?)?;
    let positions = Tensor::allocate(&weights.queue, DType::I64, &shape)?;
    let (gives_i32, skips_equal_sums, sorter) = (false, true, None::<&Tensor>);
    aclnn::SearchSorted.run(
        &weights.queue,
        (
            &sums,
            &targets,
            gives_i32,
            skips_equal_sums,
            sorter,
            Out(&positions),
        ),
    )?;
    positions.clamp(0, last)
}
