//! `quantiles` on real models, against a stable sort in numpy.

use std::process::Command;

#[test]
#[ignore = "needs Python with numpy, torch and safetensors, and downloads two models"]
fn real_models_agree_with_a_stable_sort_in_numpy() {
    let mut python = Command::new(std::env::var_os("ASCEND_PYTHON").unwrap_or("python3".into()));
    python
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stable_sort.py"))
        .arg(env!("CARGO_BIN_EXE_quantiles"));
    assert!(
        python
            .args([
                "sentence-transformers/all-MiniLM-L6-v2",
                "HuggingFaceTB/SmolLM2-135M-Instruct"
            ])
            .status()
            .unwrap()
            .success()
    );
}
