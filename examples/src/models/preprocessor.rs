//! From an image file to a model's input, as `preprocessor_config.json` says.

use std::path::Path;

use anyhow::{Result, ensure};
use image::{DynamicImage, ImageDecoder, ImageReader, Limits, RgbImage};
use serde::Deserialize;

use super::resize::{Filter, Side, resize};
use super::settings::Settings;
use super::source::Source;

/// The longest side of a model's input.
const MAX_SIDE: usize = 4096;
/// The longest side of an image in a file, as in JPEG.
const MAX_FILE_SIDE: u32 = 65535;
/// From this size on, an image is squeezed into a square, and not cropped to one.
const SQUEEZED_FROM: usize = 384;

#[derive(Debug, Clone, Copy)]
struct Square {
    side: usize,
    /// The share of the shorter side that the square keeps.
    crop: f64,
    filter: Filter,
}

/// What transformers' `ConvNextImageProcessor` does, which its ResNets use.
#[derive(Debug, Clone)]
pub struct Preprocessor {
    square: Option<Square>,
    rescale: f64,
    mean: [f32; 3],
    deviation: [f32; 3],
}

/// A model's input for one image.
#[derive(Debug)]
pub struct Pixels {
    /// `[1, 3, height, width]`.
    pub shape: [usize; 4],
    /// In row-major order.
    pub values: Vec<f32>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "one number, or three")]
enum Channels {
    Same(f32),
    Each([f32; 3]),
}

impl Preprocessor {
    /// Reads a model's settings. The defaults are those of transformers.
    pub fn read(source: &Source) -> Result<Self> {
        let settings = source.settings("preprocessor_config.json")?;
        for key in ["image_processor_type", "feature_extractor_type"] {
            if let Some(name) = settings
                .get::<String>(key)?
                .filter(|name| !name.starts_with("ConvNext"))
            {
                return Err(settings.unsupported(key, name, "known here: ConvNextImageProcessor"));
            }
        }
        let is_on = |key| anyhow::Ok(settings.get(key)?.unwrap_or(true));
        let channels = |key, off: f32| {
            anyhow::Ok(match settings.get(key)?.unwrap_or(Channels::Same(0.5)) {
                _ if !is_on("do_normalize")? => [off; 3],
                Channels::Same(value) => [value; 3],
                Channels::Each(values) => values,
            })
        };
        let deviation = channels("image_std", 1.0)?;
        if deviation.contains(&0.0) {
            return Err(settings.fault("image_std is 0"));
        }
        let rescale = settings.get("rescale_factor")?.unwrap_or(1.0 / 255.0);
        Ok(Self {
            square: is_on("do_resize")?
                .then(|| Square::read(&settings))
                .transpose()?,
            rescale: if is_on("do_rescale")? { rescale } else { 1.0 },
            mean: channels("image_mean", 0.0)?,
            deviation,
        })
    }

    /// Decodes a file, turns it upright, and resizes, crops and normalizes it.
    pub fn load(&self, path: &Path) -> Result<Pixels> {
        let image = decode(path)?;
        let mut sides = [image.height(), image.width()].map(|side| side as usize);
        ensure!(!sides.contains(&0), "it has no pixels");
        let pixels = match self.square {
            Some(square) => {
                let pixels = resize(&image, &square.sides(sides), square.filter);
                sides = [square.side; 2];
                pixels
            }
            None => image.as_chunks::<3>().0.to_vec(),
        };
        ensure!(
            sides[0].max(sides[1]) <= MAX_SIDE,
            "it has a side of over {MAX_SIDE} pixels, and the model does not resize"
        );
        let plane = |channel: usize| {
            let (mean, deviation) = (self.mean[channel], self.deviation[channel]);
            let scaled = pixels
                .iter()
                .map(move |pixel| (f64::from(pixel[channel]) * self.rescale) as f32);
            scaled.map(move |value| (value - mean) / deviation)
        };
        Ok(Pixels {
            shape: [1, 3, sides[0], sides[1]],
            values: (0..3).flat_map(plane).collect(),
        })
    }
}

impl Square {
    fn read(settings: &Settings) -> Result<Self> {
        let side = match settings.object("size") {
            Ok(Some(size)) => size.size("shortest_edge", None)?,
            _ => settings.size("size", Some(SQUEEZED_FROM))?,
        };
        let crop = settings.get("crop_pct")?.unwrap_or(0.875);
        if side > MAX_SIDE || !(0.01..=1.0).contains(&crop) {
            return Err(settings.fault(format!(
                "size is above {MAX_SIDE}, or crop_pct is not from 0.01 to 1"
            )));
        }
        let filter = match settings.get("resample")?.unwrap_or(3u32) {
            2 => Filter::Bilinear,
            3 => Filter::Bicubic,
            other => {
                return Err(settings.unsupported(
                    "resample",
                    other,
                    "known here: 2 (bilinear), 3 (bicubic)",
                ));
            }
        };
        Ok(Self { side, crop, filter })
    }

    fn sides(self, old: [usize; 2]) -> [Side; 2] {
        let (shorter, new_shorter) = (old[0].min(old[1]), (self.side as f64 / self.crop) as usize);
        old.map(|len| {
            let resized = if self.side < SQUEEZED_FROM {
                new_shorter * len / shorter
            } else {
                self.side
            };
            let first = (resized - self.side) / 2;
            Side {
                resized,
                kept: first..first + self.side,
            }
        })
    }
}

fn decode(path: &Path) -> Result<RgbImage> {
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_FILE_SIDE), Some(MAX_FILE_SIDE));
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder()?;
    limits.reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image.into_rgb8())
}
