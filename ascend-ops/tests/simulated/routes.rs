//! Which route each chip takes, and that `Route::of` tells it without launching anything.

use ascend_ops::{
    Attention, Bits, CacheShape, Conv, DType, Device, PagedCache, Pairs, Pool, QuantizedWeight,
    Result, Route, Tensor, set_fusion,
};
use ascend_sim::Machine;
use ascend_sim::control::Counters;

/// Checks that just the listed operators, without `aclnn`, are used for small f16 operands.
fn assert_fused(expected: &str) -> Result<()> {
    let stream = Device::new(0)?.stream()?;
    let ones = |shape: &[usize]| Tensor::full(&stream, DType::F16, shape, 1);
    let (x, kernel, row, token) = (
        ones(&[1, 2, 4, 64])?,
        ones(&[2, 2, 3, 3])?,
        ones(&[64])?,
        ones(&[1, 2, 64])?,
    );
    let (channels, weight) = (ones(&[2])?, ones(&[4, 64])?);
    let [eight, four] = [Bits::Eight, Bits::Four]
        .map(|bits| QuantizedWeight::quantize(&weight, bits, None).unwrap());
    let mut cache = PagedCache::new(
        &stream,
        DType::F16,
        CacheShape {
            layers: 1,
            blocks: 1,
            heads: 2,
            head_size: 64,
        },
    )?;
    let sequence = cache.add();
    let mut step = cache.step(&[(sequence, 1)])?;
    let mut used = Vec::new();
    let mut check = |names: &'static str, call: &mut dyn FnMut() -> Result<()>| {
        let mut route = None;
        let asked = Counters::during(|| route = Some(Route::of(&mut *call).unwrap()));
        assert_eq!(asked.calls_matching("GetWorkspaceSize"), 0, "{names}");
        let ran = Counters::during(|| call().unwrap());
        let launched = names
            .split(' ')
            .find(|name| ran.calls(&format!("aclnn{name}")) > 0);
        assert_eq!(route == Some(Route::Fused), launched.is_some(), "{names}");
        used.extend(launched);
    };
    check("Convolution", &mut || {
        x.conv2d(&kernel, None, Conv::default()).map(drop)
    });
    check("BatchNorm", &mut || {
        x.batch_norm(&channels, &channels, None, None, 0.1)
            .map(drop)
    });
    check("MaxPool2dWithMask MaxPool2dWithIndices", &mut || {
        x.max_pool2d(Pool::new([2, 2])).map(drop)
    });
    check("SwiGlu", &mut || x.swiglu(-1).map(drop));
    check("AddRmsNorm", &mut || {
        x.add_rms_norm(&x, &row, 0.1).map(drop)
    });
    check("RotaryPositionEmbedding", &mut || {
        x.rotary(&x, &x, Pairs::Halves).map(drop)
    });
    check("FusedInferAttentionScoreV3", &mut || {
        x.attention(&x, &x, Attention::causal()).map(drop)
    });
    check("ScatterPaKvCache", &mut || step.write(0, &token, &token));
    check("FusedInferAttentionScoreV3", &mut || {
        step.attention(0, &token, None).map(drop)
    });
    check("WeightQuantBatchMatmulV2", &mut || {
        x.quantized_linear(&eight, None).map(drop)
    });
    check("WeightQuantBatchMatmulV2", &mut || {
        x.quantized_linear(&four, None).map(drop)
    });
    check("QuantMatmulV4 QuantMatmulV5", &mut || {
        x.w8a8_linear(&eight, None).map(drop)
    });
    assert_eq!(used, expected.split_whitespace().collect::<Vec<_>>());
    Ok(stream.synchronize()?)
}

#[test]
fn each_chip_and_version_uses_the_fused_operators_that_it_has() {
    let a2 = "Convolution BatchNorm MaxPool2dWithMask SwiGlu AddRmsNorm RotaryPositionEmbedding \
              FusedInferAttentionScoreV3 ScatterPaKvCache FusedInferAttentionScoreV3 \
              WeightQuantBatchMatmulV2 WeightQuantBatchMatmulV2 QuantMatmulV5";
    let newest = a2
        .replace("Mask", "Indices")
        .replace("FusedInferAttentionScoreV3", "");
    for (soc, cann, expected) in [
        ("Ascend910B3", "9", a2),
        (
            "Ascend910B3",
            "8.1",
            &a2.replace("ScatterPaKvCache", "").replace("V5", "V4"),
        ),
        ("Ascend950PR_9599", "9", &newest),
        (
            "Ascend310P3",
            "9",
            "Convolution BatchNorm MaxPool2dWithMask SwiGlu AddRmsNorm WeightQuantBatchMatmulV2",
        ),
        ("Ascend910A", "9", "BatchNorm MaxPool2dWithMask"),
        ("Ascend310B4", "9", "Convolution"),
    ] {
        let machine = Machine::new().soc(soc).env("ASCEND_SIM_CANN", cann);
        machine.run(|| assert_fused(expected).unwrap());
    }
}

#[test]
fn fusion_can_be_switched_off() {
    Machine::new()
        .env("ASCEND_NO_FUSION", "1")
        .run(|| assert_fused("").unwrap());
    Machine::new().run(|| {
        set_fusion(false);
        assert_fused("").unwrap();
    });
}

#[test]
fn asking_gives_the_methods_own_error_and_ends_with_the_call() {
    Machine::new().run(|| {
        let x = Tensor::zeros(
            &Device::new(0).unwrap().stream().unwrap(),
            DType::F32,
            [2, 3],
        )
        .unwrap();
        assert!(
            Route::of(|| x.swiglu(1))
                .unwrap_err()
                .to_string()
                .contains("is odd")
        );
        assert!(
            Route::of(|| x.abs())
                .unwrap_err()
                .to_string()
                .contains("no method with two routes")
        );
        assert_eq!(x.swiglu(0).unwrap().shape(), [1, 3]);
    });
}
