//! Reading images, and the program `classify`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use ascend_examples::models::{Preprocessor, Source};
use ascend_ops::{Device, Tensor, safetensors};
use image::{GrayImage, Luma, Rgb, RgbImage};
use serde_json::{Value, json};

fn preprocessor(folder: &Path, settings: &Value) -> Result<Preprocessor> {
    fs::write(
        folder.join("preprocessor_config.json"),
        settings.to_string(),
    )?;
    Preprocessor::read(&Source::open(folder)?)
}

#[test]
fn an_image_is_resized_and_cropped_to_pillows_bytes() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("image.png");
    // The expected bytes are Pillow's.
    for ([width, height], size, crop, resample, expected) in [
        (
            [11, 7],
            json!(3),
            0.75,
            3,
            &[155u8, 127, 132, 145, 131, 93, 94, 122, 126][..],
        ),
        (
            [2, 3],
            json!({"shortest_edge": 3}),
            0.5,
            3,
            &[25, 59, 105, 53, 82, 121, 108, 112, 118],
        ),
        (
            [3, 5],
            json!(4),
            1.0,
            2,
            &[
                40, 101, 173, 234, 146, 113, 129, 190, 216, 117, 93, 154, 186, 127, 103, 124,
            ],
        ),
    ] {
        GrayImage::from_fn(width, height, |x, y| Luma([(x * 97 + y * y * 53) as u8]))
            .save(&file)?;
        let settings = json!({"size": size, "crop_pct": crop, "resample": resample, "do_rescale": false, "do_normalize": false});
        let plane: Vec<_> = expected.iter().copied().map(f32::from).collect();
        assert_eq!(
            preprocessor(folder.path(), &settings)?.load(&file)?.values,
            plane.repeat(3)
        );
    }
    Ok(())
}

#[test]
fn each_channel_is_normalized_and_other_settings_are_refused_by_name() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("image.bmp");
    RgbImage::from_pixel(2, 1, Rgb([0, 255, 255])).save(&file)?;
    let settings = json!({"do_resize": false, "image_mean": 0.5, "image_std": [0.5, 0.25, 1]});
    let pixels = preprocessor(folder.path(), &settings)?.load(&file)?;
    assert_eq!(
        (pixels.shape, pixels.values),
        ([1, 3, 1, 2], vec![-1., -1., 2., 2., 0.5, 0.5])
    );
    for (settings, cause) in [
        (
            json!({"image_processor_type": "ViTImageProcessor"}),
            "ViTImageProcessor",
        ),
        (json!({"size": {"height": 4, "width": 4}}), "shortest_edge"),
        (json!({"size": 0}), "size is 0"),
        (json!({"crop_pct": 1.5}), "crop_pct"),
        (json!({"resample": 1}), "resample 1"),
        (json!({"image_std": [1, 1]}), "one number, or three"),
        (json!({"image_std": 0}), "image_std is 0"),
    ] {
        let error = preprocessor(folder.path(), &settings)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
    Ok(())
}

/// A ResNet of one layer that passes on each colour, and names the strongest.
fn save_model(folder: &Path) -> Result<()> {
    ascend_rt::allow_simulator_for_tests();
    let stream = Device::new(0)?.stream()?;
    let vector = |value: f32| Tensor::from_slice(&stream, &[value; 3], [3]);
    let identity = Tensor::from_slice(&stream, &[1f32, 0., 0., 0., 1., 0., 0., 0., 1.], [3, 3])?;
    let mut weights = vec![
        ("classifier.1.weight".to_owned(), identity.clone()),
        ("classifier.1.bias".into(), vector(0.)?),
    ];
    let layer = "encoder.stages.0.layers.0.layer";
    for (name, reach) in [
        ("embedder.embedder".into(), 3),
        (format!("{layer}.0"), 1),
        (format!("{layer}.1"), 1),
    ] {
        let kernel = identity.view([3, 3, 1, 1])?.pad([reach; 4], 0)?;
        weights.push((format!("resnet.{name}.convolution.weight"), kernel));
        for (part, value) in [
            ("weight", 1.),
            ("bias", 0.),
            ("running_mean", 0.),
            ("running_var", 1.),
        ] {
            weights.push((
                format!("resnet.{name}.normalization.{part}"),
                vector(value)?,
            ));
        }
    }
    let named: Vec<_> = weights
        .iter()
        .map(|(name, tensor)| (name.as_str(), tensor))
        .collect();
    safetensors::save(folder.join("model.safetensors"), &named)?;
    let config = json!({
        "model_type": "resnet", "layer_type": "basic", "embedding_size": 3, "hidden_sizes": [3], "depths": [1],
        "id2label": {"0": "red", "1": "green\u{1b}", "2": "blue"},
    });
    fs::write(folder.join("config.json"), config.to_string())?;
    preprocessor(folder, &json!({"size": 8, "do_normalize": false})).map(drop)
}

#[test]
fn an_unreadable_image_gets_one_line_and_the_rest_go_on() -> Result<()> {
    let folder = tempfile::tempdir()?;
    save_model(folder.path())?;
    RgbImage::from_pixel(9, 20, Rgb([51, 255, 0])).save(folder.path().join("a.png"))?;
    RgbImage::from_pixel(30, 10, Rgb([100, 0, 255])).save(folder.path().join("b.jpg"))?;
    let whole = fs::read(folder.path().join("a.png"))?;
    fs::write(folder.path().join("cut.png"), &whole[..whole.len() / 2])?;
    let run = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_classify"));
        command
            .current_dir(folder.path())
            .args(["--model", ".", "--dtype", "f16"]);
        command.args(arguments.split(' ')).output()
    };

    let output = run("--json --top 2 a.png cut.png absent config.json . b.jpg")?;
    let errors = str::from_utf8(&output.stderr)?;
    assert_eq!(
        (output.status.code(), errors.matches("cannot read").count()),
        (Some(1), 4),
        "{errors}"
    );
    let lines = str::from_utf8(&output.stdout)?
        .lines()
        .map(serde_json::from_str);
    let lines = lines.collect::<Result<Vec<Value>, _>>()?;
    let found: Vec<_> = lines
        .iter()
        .map(|line| json!([line["file"], line["labels"]]))
        .collect();
    assert_eq!(
        found,
        [
            json!(["a.png", ["green\u{1b}", "red"]]),
            json!(["b.jpg", ["blue", "red"]])
        ]
    );
    // The layer adds each colour to itself.
    let logits: [f32; 3] = serde_json::from_value(lines[0]["logits"].clone())?;
    assert!(
        logits
            .iter()
            .zip([0.4, 2., 0.])
            .all(|(a, b)| (a - b).abs() < 1e-2),
        "{logits:?}"
    );

    let output = run("--top 1 a.png")?;
    assert!(output.status.success());
    assert_eq!(
        str::from_utf8(&output.stdout)?,
        "a.png\n   74.8%  green\\u{1b}\n"
    );
    Ok(())
}
