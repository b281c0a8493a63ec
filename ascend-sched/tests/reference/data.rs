//! Reading the reference data.

use std::path::PathBuf;

/// The rows of a CSV file of the reference data, without its header.
pub(crate) fn rows(file: &str) -> Vec<Vec<String>> {
    let folder = std::env::var_os("ASCEND_REFERENCE_DATA").expect("ASCEND_REFERENCE_DATA is set");
    let text = std::fs::read_to_string(PathBuf::from(folder).join(file)).expect(file);
    let rows: Vec<_> = text
        .lines()
        .skip(1)
        .map(|line| line.split(',').map(String::from).collect())
        .collect();
    assert!(!rows.is_empty(), "{file} is empty");
    rows
}
