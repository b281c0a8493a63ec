//! Random numbers. Each bound is at least five standard errors wide.

use ascend_ops::{DType, ErrorKind, Generator, Result, Tensor};

use crate::{can_rank, stream, tensor};

const DRAWS: usize = 10_000;

fn mean_and_variance(x: &Tensor) -> Result<(f32, f32)> {
    let values = x.cast(DType::F32)?.to_vec::<f32>()?;
    let mean = values.iter().sum::<f32>() / DRAWS as f32;
    let squares = values.iter().map(|value| (value - mean).powi(2));
    Ok((mean, squares.sum::<f32>() / DRAWS as f32))
}

#[test]
fn a_seed_repeats_its_numbers_and_each_draw_has_new_ones() -> Result<()> {
    let stream = stream();
    for make in [Tensor::rand, Tensor::randn] {
        let draw = |generator: &mut _| make(&stream, DType::F32, [7], generator)?.to_vec::<f32>();
        let mut generator = Generator::new(1);
        let (first, second) = (draw(&mut generator)?, draw(&mut generator)?);
        assert!(first.iter().all(|value| !second.contains(value)));
        assert_eq!(draw(&mut Generator::new(1))?, first);
        assert_ne!(draw(&mut Generator::new(2))?, first);
    }
    Ok(())
}

#[test]
fn numbers_have_the_mean_and_variance_of_their_distribution() -> Result<()> {
    let generator = &mut Generator::new(3);
    for dtype in [DType::F32, DType::F16] {
        let x = Tensor::zeros(&stream(), dtype, [DRAWS])?;
        x.fill_uniform(-1., 5., generator)?;
        let (mean, variance) = mean_and_variance(&x)?;
        assert!((mean - 2.).abs() < 0.1 && (variance - 3.).abs() < 0.15);
        x.fill_normal(1., 2., generator)?;
        let (mean, variance) = mean_and_variance(&x)?;
        assert!((mean - 1.).abs() < 0.1 && (variance - 4.).abs() < 0.3);
    }
    Ok(())
}

#[test]
fn a_refused_draw_leaves_the_generator_as_it_was() -> Result<()> {
    let (x, mut generator) = (
        Tensor::zeros(&stream(), DType::F16, [4])?,
        Generator::new(0),
    );
    for refused in [
        x.fill_uniform(1., 0., &mut generator),
        x.fill_uniform(-6e4, 6e4, &mut generator),
        x.fill_normal(f64::NAN, 1., &mut generator),
        x.fill_normal(0., -1., &mut generator),
        x.multinomial(0, true, &mut generator).map(drop),
        x.multinomial(5, false, &mut generator).map(drop),
    ] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Argument);
    }
    assert_eq!(generator, Generator::new(0));
    Ok(())
}

fn assert_shares(positions: &Tensor, expected: [f32; 5]) -> Result<()> {
    let positions = positions.to_vec::<i64>()?;
    for (position, expected) in (0..).zip(expected) {
        let share =
            positions.iter().filter(|drawn| **drawn == position).count() as f32 / DRAWS as f32;
        let bound = if expected == 0. { 0. } else { 0.025 };
        assert!((share - expected).abs() <= bound, "{position}: {share}");
    }
    Ok(())
}

#[test]
fn positions_are_drawn_in_proportion_to_their_weights() -> Result<()> {
    let (weights, generator) = (
        tensor(&stream(), &[0f32, 1., 3., 6., 0.], [5]),
        &mut Generator::new(5),
    );
    let (rows, shares) = (weights.expand([DRAWS, 5])?, [0., 0.1, 0.3, 0.6, 0.]);
    assert_shares(&weights.multinomial(DRAWS, true, generator)?, shares)?;
    assert_shares(&rows.multinomial(2, true, generator)?.select(1, 1)?, shares)?;
    assert_shares(&rows.multinomial(1, false, generator)?, shares)?;
    if can_rank(weights.stream()) {
        let pairs = rows.multinomial(2, false, generator)?;
        assert_shares(&pairs.select(1, 0)?, shares)?;
        // The second is `j` with the sum over `i` of `p(i) * p(j) / (1 - p(i))`.
        assert_shares(&pairs.select(1, 1)?, [0., 0.193, 0.483, 0.324, 0.])?;
    }
    Ok(())
}

#[test]
fn bad_weights_still_give_positions_in_range() -> Result<()> {
    let weights = tensor(&stream(), &[0f32, 0., f32::NAN, 1., -1., -2.], [3, 2]);
    for samples in [1, 9] {
        let drawn = weights.multinomial(samples, true, &mut Generator::new(0))?;
        assert!(drawn.to_vec::<i64>()?.iter().all(|at| (0..2).contains(at)));
    }
    Ok(())
}
