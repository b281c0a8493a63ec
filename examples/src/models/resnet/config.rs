//! A ResNet's `config.json`.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::models::settings::Settings;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum LayerType {
    Basic,
    Bottleneck,
}

#[derive(Debug)]
pub(in crate::models) struct Config {
    /// The channels after the first convolution.
    pub(super) stem_width: usize,
    /// The channels and the number of layers of each stage.
    pub(super) stages: Vec<(usize, usize)>,
    pub(super) layer_type: LayerType,
    pub(super) downsamples_first_stage: bool,
    /// Whether a bottleneck has its stride in its first convolution, and not in its second.
    pub(super) downsamples_early: bool,
    pub(in crate::models) labels: Vec<String>,
}

impl Config {
    /// The defaults are those of transformers.
    pub(in crate::models) fn read(settings: &Settings) -> Result<Self> {
        settings.choice("model_type", None, &[("resnet", ())])?;
        settings.choice("hidden_act", Some("relu"), &[("relu", ())])?;
        settings.refuse("quantization_config")?;
        let channels = settings.size("num_channels", Some(3))?;
        if channels != 3 {
            return Err(settings.unsupported("num_channels", channels, "images have 3"));
        }
        let widths: Vec<usize> =
            (settings.get("hidden_sizes")?).unwrap_or(vec![256, 512, 1024, 2048]);
        let depths: Vec<usize> = settings.get("depths")?.unwrap_or(vec![3, 4, 6, 3]);
        if widths.is_empty() || widths.len() != depths.len() || depths.contains(&0) {
            return Err(
                settings.fault("hidden_sizes and depths need a positive number for each stage")
            );
        }
        let types = [
            ("basic", LayerType::Basic),
            ("bottleneck", LayerType::Bottleneck),
        ];
        Ok(Self {
            stem_width: settings.size("embedding_size", Some(64))?,
            stages: widths.into_iter().zip(depths).collect(),
            layer_type: settings.choice("layer_type", Some("bottleneck"), &types)?,
            downsamples_first_stage: settings.flag("downsample_in_first_stage")?,
            downsamples_early: settings.flag("downsample_in_bottleneck")?,
            labels: labels(settings)?,
        })
    }
}

fn labels(settings: &Settings) -> Result<Vec<String>> {
    let Some(mut names) = settings.get::<BTreeMap<String, String>>("id2label")? else {
        let count = settings.size("num_labels", Some(2))?;
        return Ok((0..count).map(|id| format!("LABEL_{id}")).collect());
    };
    let count = names.len().max(1);
    let name = |id: usize| {
        let name = names.remove(&id.to_string());
        name.ok_or_else(|| settings.fault(format!("id2label has no {id}")))
    };
    (0..count).map(name).collect()
}
