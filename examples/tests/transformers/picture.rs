//! An image for the tests and the benchmark.

use image::{Rgb, RgbImage};

/// Coloured rings with sharp edges, on a gradient.
pub(crate) fn picture(width: u32, height: u32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| {
        let distance = (x.abs_diff(width / 2).pow(2) + y.abs_diff(height / 3).pow(2)).isqrt();
        let ring = if (distance * 16 / height).is_multiple_of(2) {
            255
        } else {
            0
        };
        Rgb([ring, (x * 255 / width) as u8, (y * 255 / height) as u8])
    })
}
