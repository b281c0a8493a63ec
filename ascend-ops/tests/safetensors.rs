//! Loading and saving, against the format's own crate.

use std::fs;
use std::path::{Path, PathBuf};

use ascend_ops::safetensors::{Weights, save};
use ascend_ops::{DType, Device, Result, Stream, Tensor, bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

fn stream() -> Stream {
    ascend_rt::allow_simulator_for_tests();
    Device::new(0).unwrap().stream().unwrap()
}

/// Writes tensors of f32 with the other crate.
fn write(path: &Path, tensors: &[(&str, &[usize], &[f32])]) {
    let views = tensors.iter().map(|(name, shape, values)| {
        (
            name,
            TensorView::new(Dtype::F32, shape.to_vec(), bytemuck::cast_slice(values)).unwrap(),
        )
    });
    safetensors::serialize_to_file(views, None, path).unwrap();
}

fn by_hand(folder: &Path, header: &str, data: &[u8]) -> PathBuf {
    let path = folder.join("file");
    fs::write(
        &path,
        [
            &(header.len() as u64).to_le_bytes(),
            header.as_bytes(),
            data,
        ]
        .concat(),
    )
    .unwrap();
    path
}

#[test]
fn any_part_is_loaded_as_the_same_view_of_the_whole() -> Result<()> {
    let (stream, folder, mut random) = (
        stream(),
        tempfile::tempdir().unwrap(),
        fastrand::Rng::with_seed(1),
    );
    let values: Vec<_> = (0..120u8).map(f32::from).collect();
    write(
        &folder.path().join("a.safetensors"),
        &[("first", &[1], &[9.0]), ("x", &[4, 5, 6], &values)],
    );
    let weights = Weights::open(folder.path())?;
    for _ in 0..60 {
        let (mut part, mut view) = (
            weights.get("x")?.clone(),
            Tensor::from_slice(&stream, &values, [4, 5, 6])?,
        );
        for _ in 0..random.usize(..4) {
            let dim = random.isize(-3..3);
            let start = random.usize(..=view.size(dim)? / 2);
            let len = view.size(dim)? - start - random.usize(..=view.size(dim)? / 2);
            (part, view) = (part.narrow(dim, start, len)?, view.narrow(dim, start, len)?);
        }
        let loaded = part.load(&stream)?;
        assert_eq!(
            (loaded.shape(), loaded.to_vec::<f32>()?),
            (view.shape(), view.to_vec()?)
        );
    }
    let x = weights.get("x")?;
    assert_eq!(
        x.shard(-1, 2, 3)?
            .load_as(&stream, DType::F16)?
            .to_vec::<f16>()?[..3],
        [4., 5., 10.].map(f16::from_f32)
    );
    assert_eq!(
        x.shard(0, 1, 2)?
            .load_as(&stream, DType::BF16)?
            .to_vec::<bf16>()?[0],
        bf16::from_f32(60.)
    );
    assert!(
        x.shard(1, 0, 2).is_err()
            && x.shard(0, 2, 2).is_err()
            && x.narrow(0, 1, usize::MAX).is_err()
    );
    assert!(x.load_as(&stream, DType::I32).is_err() && weights.get("y").is_err());
    Ok(())
}

#[test]
fn a_part_of_many_pieces_is_loaded_and_saved_whole() -> Result<()> {
    let (stream, folder) = (stream(), tempfile::tempdir().unwrap());
    let (path, len) = (folder.path().join("large"), (1 << 20) + 50);
    let values: Vec<_> = (0..2 * len).map(|at| at as f32).collect();
    write(&path, &[("x", &[2, len], &values)]);
    let part = Weights::open(&path)?.get("x")?.narrow(1, 7, len - 7)?;
    save(&path, &[("x", &part.load(&stream)?)])?;
    let (saved, expected) = (
        fs::read(&path).unwrap(),
        [&values[7..len], &values[len + 7..]].concat(),
    );
    let saved = SafeTensors::deserialize(&saved)
        .unwrap()
        .tensor("x")
        .unwrap();
    assert!(saved.data() == bytemuck::cast_slice::<_, u8>(&expected));
    Ok(())
}

#[test]
fn what_is_saved_is_read_by_the_other_crate_and_by_us() -> Result<()> {
    let (stream, folder) = (stream(), tempfile::tempdir().unwrap());
    let path = folder.path().join("model.safetensors");
    let bytes = Tensor::from_slice(&stream, &[1u8, 2, 3], [3])?;
    let strided = Tensor::from_slice(&stream, &[1i64, 2, 3, 4], [2, 2])?.t()?;
    let (empty, flag) = (
        Tensor::zeros(&stream, DType::BF16, [0, 2])?,
        Tensor::from_bools(&stream, &[true], [])?,
    );
    save(
        &path,
        &[
            ("a \"名\"", &bytes),
            ("b", &strided),
            ("c", &empty),
            ("d", &flag),
        ],
    )?;
    for names in [["b", "b"], ["b", "__metadata__"]] {
        assert!(save(&path, &names.map(|name| (name, &bytes))).is_err());
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    let file = fs::read(&path).unwrap();
    let theirs = SafeTensors::deserialize(&file).unwrap();
    let [a, b, c, d] = ["a \"名\"", "b", "c", "d"].map(|name| theirs.tensor(name).unwrap());
    assert_eq!(
        [a.dtype(), b.dtype(), c.dtype(), d.dtype()],
        [Dtype::U8, Dtype::I64, Dtype::BF16, Dtype::BOOL]
    );
    assert_eq!(
        (a.data(), c.shape(), d.data()),
        (&[1, 2, 3][..], &[0, 2][..], &[1][..])
    );
    assert_eq!(b.data(), bytemuck::cast_slice::<i64, u8>(&[1, 3, 2, 4]));
    let ours = Weights::open(folder.path())?.load(&stream)?;
    assert_eq!(
        (
            ours.len(),
            ours["b"].to_vec::<i64>()?,
            ours["d"].to_bools()?
        ),
        (4, vec![1, 3, 2, 4], vec![true])
    );
    Ok(())
}

#[test]
fn the_index_decides_between_shards_that_hold_one_name() -> Result<()> {
    let (stream, folder) = (stream(), tempfile::tempdir().unwrap());
    let index = folder.path().join("model.safetensors.index.json");
    write(
        &folder.path().join("1.safetensors"),
        &[("x", &[], &[1.]), ("y", &[], &[1.])],
    );
    write(
        &folder.path().join("2.safetensors"),
        &[("x", &[], &[2.]), ("y", &[], &[2.])],
    );
    assert!(
        Weights::open(folder.path())
            .unwrap_err()
            .to_string()
            .contains("stored twice")
    );
    fs::write(
        &index,
        "\u{feff}{\"weight_map\": {\"x\": \"2.safetensors\",\r\n\"y\": \"./1.safetensors\"}}",
    )
    .unwrap();
    for path in [folder.path(), &index] {
        let all = Weights::open(path)?.load(&stream)?;
        assert_eq!([all["x"].item::<f32>()?, all["y"].item()?], [2., 1.]);
    }
    for (shard, cause) in [
        ("../1", "outside"),
        ("/1", "outside"),
        ("3", "No such file"),
    ] {
        fs::write(&index, format!(r#"{{"weight_map": {{"x": "{shard}"}}}}"#)).unwrap();
        assert!(
            Weights::open(&index)
                .unwrap_err()
                .to_string()
                .contains(cause),
            "{shard}"
        );
    }
    Ok(())
}

#[test]
fn a_leading_space_and_an_unknown_dtype_do_not_spoil_a_file() -> Result<()> {
    let (stream, folder) = (stream(), tempfile::tempdir().unwrap());
    let header = r#" {"new": {"dtype": "F8_E4M3FNUZ", "shape": [2], "data_offsets": [0, 2]},
        "x": {"dtype": "U8", "shape": [1], "data_offsets": [2, 3]}}"#;
    let weights = Weights::open(by_hand(folder.path(), header, &[1, 2, 3]))?;
    assert_eq!(weights.get("x")?.load(&stream)?.item::<u8>()?, 3);
    let new = weights.get("new")?;
    assert_eq!((new.dtype(), new.bytes()), (None, 2));
    assert!(
        new.load(&stream)
            .unwrap_err()
            .to_string()
            .contains("F8_E4M3FNUZ")
    );
    Ok(())
}

#[test]
fn a_header_that_disagrees_with_its_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (record, cause) in [
        (r#""U8", "shape": [5], "data_offsets": [0, 5]"#, "truncated"),
        (
            r#""U8", "shape": [3], "data_offsets": [0, 3]"#,
            "1 bytes follow",
        ),
        (
            r#""U8", "shape": [3], "data_offsets": [1, 4]"#,
            "does not start",
        ),
        (
            r#""F32", "shape": [4], "data_offsets": [0, 4]"#,
            "do not agree",
        ),
        (
            r#""NEW", "shape": [4], "data_offsets": [4, 0]"#,
            "do not agree",
        ),
        (
            r#""\u001b", "shape": [4], "data_offsets": [0, 4]"#,
            "do not agree",
        ),
        (
            r#""U8", "shape": [4294967296, 4294967296], "data_offsets": [0, 0]"#,
            "do not agree",
        ),
        (r#""U8", "shape": [-4], "data_offsets": [0, 4]"#, "-4"),
    ] {
        let path = by_hand(
            folder.path(),
            &format!(r#"{{"x": {{"dtype": {record}}}}}"#),
            &[0; 4],
        );
        let error = Weights::open(path).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_file_that_is_replaced_after_it_was_opened_is_refused() -> Result<()> {
    let (folder, stream) = (tempfile::tempdir().unwrap(), stream());
    let path = folder.path().join("model.safetensors");
    write(&path, &[("b", &[2], &[1., 2.])]);
    let weights = Weights::open(&path)?;
    write(&path, &[("a", &[2], &[3., 4.]), ("b", &[2], &[1., 2.])]);
    let weight = weights.get("b")?;
    let errors = [
        weight.load(&stream).unwrap_err(),
        weight.read_into(&mut [0; 8]).unwrap_err(),
    ];
    for error in errors.map(|error| error.to_string()) {
        assert!(error.contains("changed since it was opened"), "{error}");
    }
    Ok(())
}
