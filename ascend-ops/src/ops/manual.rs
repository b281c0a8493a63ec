//! Writes the manual's table of dtypes, and fails if the committed one differs.

use std::collections::BTreeMap;
use std::fmt::Write;

use ascend_rt::ChipFamily::{A2, Ascend310B, Ascend310P, Ascend910};

use super::methods;
use crate::DType;
use crate::chip::Chip;

const HEAD: &str = "# Dtypes of each operator

`cargo xtask codegen` writes this page from the wrappers' own tables. A program asks with
`supports(&device, \"kthvalue\", dtype)`. The dtype is that of the tensor that the method is called on.
[Operators](operators.md) says where the lists come from.

| Methods | A2, A3, 950 | Not on the 910 | Not on the 310P | Not on the 310B |
|---|---|---|---|---|
";

fn page() -> String {
    let mut rows = BTreeMap::<_, Vec<_>>::new();
    for method in methods() {
        let has = |family, dtype: DType| method.dtypes.has(Chip::of_family(family), dtype);
        let list = |is_listed: &dyn Fn(DType) -> bool| {
            let names = DType::ALL.iter().filter(|dtype| is_listed(**dtype));
            names
                .map(|dtype| dtype.name())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let taken = list(&|dtype| has(A2, dtype));
        let lacking = [Ascend910, Ascend310P, Ascend310B].map(|family| {
            match list(&|dtype| has(A2, dtype) && !has(family, dtype)) {
                lacking if lacking == taken => "all".into(),
                lacking => lacking,
            }
        });
        rows.entry((taken, lacking))
            .or_default()
            .push(format!("`{}`", method.name));
    }
    let mut page = HEAD.to_owned();
    for ((taken, lacking), names) in rows {
        writeln!(
            page,
            "| {} | {taken} | {} |",
            names.join(", "),
            lacking.join(" | ")
        )
        .unwrap();
    }
    page
}

#[test]
fn the_table_of_dtypes_is_current() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/dtypes.md");
    if std::env::var_os("ASCEND_WRITE_DOCS").is_some() {
        std::fs::write(file, page()).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == page(),
        "docs/dtypes.md is out of date: run `cargo xtask codegen`"
    );
}
