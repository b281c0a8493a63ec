//! Resizing an image to the same bytes as Pillow, on whose images the models were trained.
//!
//! Only the part that is kept is computed, since a long and thin image would grow very large.

use std::ops::Range;

use image::RgbImage;

/// The bits of a weight's fraction.
const FRACTION: u32 = 22;

#[derive(Debug, Clone, Copy)]
pub(super) enum Filter {
    Bilinear,
    Bicubic,
}

impl Filter {
    fn reach(self) -> f64 {
        match self {
            Self::Bilinear => 1.0,
            Self::Bicubic => 2.0,
        }
    }

    fn weight(self, distance: f64) -> f64 {
        match (self, distance.abs()) {
            (_, x) if x >= self.reach() => 0.0,
            (Self::Bilinear, x) => 1.0 - x,
            (Self::Bicubic, x @ ..1.0) => (1.5 * x - 2.5) * x * x + 1.0,
            (Self::Bicubic, x) => (((x - 5.0) * x + 8.0) * x - 4.0) * -0.5,
        }
    }
}

/// What becomes of the height or the width.
pub(super) struct Side {
    pub(super) resized: usize,
    pub(super) kept: Range<usize>,
}

/// For one new pixel: the first old pixel that counts, and the weights from there on.
type Taps = (usize, Vec<i32>);

fn taps(old: usize, side: &Side, filter: Filter) -> Vec<Taps> {
    let scale = old as f64 / side.resized as f64;
    // A filter widens as the image shrinks, so that no old pixel is skipped.
    let width = scale.max(1.0);
    let of_pixel = |at: usize| {
        let (centre, reach) = ((at as f64 + 0.5) * scale, filter.reach() * width);
        let used = (centre - reach + 0.5) as usize..old.min((centre + reach + 0.5) as usize);
        let weight = |place: usize| filter.weight((place as f64 - centre + 0.5) / width);
        let total: f64 = used.clone().map(weight).sum();
        let fixed = |place| (weight(place) / total * f64::from(1 << FRACTION)).round() as i32;
        (used.start, used.map(fixed).collect())
    };
    side.kept.clone().map(of_pixel).collect()
}

fn mix((first, weights): &Taps, pixel: impl Fn(usize) -> [u8; 3]) -> [u8; 3] {
    let mut sums = [1 << (FRACTION - 1); 3];
    for (place, weight) in (*first..).zip(weights) {
        for (sum, value) in sums.iter_mut().zip(pixel(place)) {
            *sum += i32::from(value) * weight;
        }
    }
    sums.map(|sum| (sum >> FRACTION).clamp(0, 255) as u8)
}

/// The kept pixels, row by row.
pub(super) fn resize(
    image: &RgbImage,
    [height, width]: &[Side; 2],
    filter: Filter,
) -> Vec<[u8; 3]> {
    let (pixels, old_width) = (image.as_chunks::<3>().0, image.width() as usize);
    let (down, across) = (
        taps(image.height() as usize, height, filter),
        taps(old_width, width, filter),
    );
    let rows = down[0].0
        ..down
            .last()
            .map_or(0, |(first, weights)| first + weights.len());
    let mut narrowed = Vec::new();
    for row in rows.clone() {
        narrowed.extend(
            across
                .iter()
                .map(|taps| mix(taps, |column| pixels[row * old_width + column])),
        );
    }
    let (narrowed, new_width) = (&narrowed, across.len());
    let row = |taps| {
        (0..new_width).map(move |column| {
            mix(taps, |row| {
                narrowed[(row - rows.start) * new_width + column]
            })
        })
    };
    down.iter().flat_map(row).collect()
}
