//! Reads the operator catalogue. `ascend-sys/catalogue/README.md` describes the format.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, bail, ensure};
use syn::ForeignItemFn;

use crate::shell::root;

/// Each kind of parameter that is a pointer, and what it points to.
const POINTERS: [(&str, &str); 12] = [
    ("In", "aclTensor"),
    ("Out", "aclTensor"),
    ("InOut", "aclTensor"),
    ("InList", "aclTensorList"),
    ("OutList", "aclTensorList"),
    ("InOutList", "aclTensorList"),
    ("Scalar", "aclScalar"),
    ("Scalars", "aclScalarList"),
    ("Ints", "aclIntArray"),
    ("Floats", "aclFloatArray"),
    ("Bools", "aclBoolArray"),
    ("Text", "::std::ffi::c_char"),
];

const VALUES: [&str; 10] = [
    "DType", "bool", "i8", "u8", "i32", "u32", "i64", "u64", "f32", "f64",
];

/// One operator's C interface.
#[derive(Debug)]
pub(super) struct Record {
    /// The name of phase 2 without `aclnn`.
    pub(super) name: String,
    pub(super) parameters: Vec<Parameter>,
    /// The first version of CANN that has the operator, as (major, minor).
    pub(super) since: (u32, u32),
    /// Whether an output may be exactly one of the inputs.
    pub(super) is_elementwise: bool,
}

#[derive(Debug)]
pub(super) struct Parameter {
    /// Huawei's name for it.
    pub(super) name: String,
    /// A name from [`POINTERS`] or [`VALUES`].
    pub(super) kind: String,
    pub(super) is_optional: bool,
    /// Whether Huawei declares it `const`, although it is written.
    is_declared_const: bool,
}

/// Every record, in order of name.
pub(super) fn read() -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for entry in fs::read_dir(root().join("ascend-sys/catalogue"))? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension == "txt") {
            let parsed = parse(&fs::read_to_string(&file)?);
            records.extend(parsed.with_context(|| format!("in {}", file.display()))?);
        }
    }
    records.sort_by(|a, b| a.name.cmp(&b.name));
    if let Some(pair) = records.windows(2).find(|pair| pair[0].name == pair[1].name) {
        bail!("the catalogue has two records for {}", pair[0].name);
    }
    Ok(records)
}

fn parse(text: &str) -> Result<Vec<Record>> {
    let mut records = Vec::<(usize, String)>::new();
    for (line, number) in text.lines().zip(1..) {
        let line = line.split('#').next().unwrap_or_default();
        match records.last_mut() {
            _ if line.trim().is_empty() => {}
            Some((_, record)) if line.starts_with(char::is_whitespace) => record.push_str(line),
            _ => records.push((number, line.into())),
        }
    }
    let parse = |(number, text): &(usize, String)| {
        Record::parse(text).with_context(|| format!("the record on line {number} is wrong"))
    };
    records.iter().map(parse).collect()
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Record {
    fn parse(text: &str) -> Result<Self> {
        let parts: Vec<_> = text.split(['(', ')']).map(str::trim).collect();
        let [name, parameters, notes] = parts[..] else {
            bail!("expected `Name(parameters) since VERSION`");
        };
        ensure!(is_name(name), "{name:?} is not a name");
        let (version, is_elementwise) = match notes.split_once(',') {
            Some((version, flag)) if flag.trim() == "elementwise" => (version, true),
            Some((_, flag)) => bail!("expected `elementwise`, not {:?}", flag.trim()),
            None => (notes, false),
        };
        let since = version
            .strip_prefix("since")
            .and_then(|version| version.trim().split_once('.'))
            .and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?)))
            .with_context(|| format!("expected a version such as `since 8.1`, not {version:?}"))?;
        let parameters = parameters.split(',').map(Parameter::parse);
        let parameters = parameters.collect::<Result<Vec<_>>>()?;
        let names: BTreeSet<_> = parameters.iter().map(|parameter| &parameter.name).collect();
        ensure!(
            names.len() == parameters.len(),
            "two parameters have one name"
        );
        ensure!(
            parameters.iter().any(Parameter::is_written),
            "{name} writes none of its parameters"
        );
        Ok(Self {
            name: name.into(),
            parameters,
            since,
            is_elementwise,
        })
    }

    /// The declarations of phase 1 and phase 2.
    pub(super) fn functions(&self) -> Result<[ForeignItemFn; 2]> {
        let declare =
            |parameter: &Parameter| format!("{}: {}, ", parameter.identifier(), parameter.c_type());
        let (name, parameters) = (
            &self.name,
            self.parameters.iter().map(declare).collect::<String>(),
        );
        Ok([
            syn::parse_str(&format!(
                "pub fn aclnn{name}GetWorkspaceSize({parameters} workspaceSize: *mut u64, executor: *mut *mut aclOpExecutor) -> aclnnStatus;"
            ))?,
            syn::parse_str(&format!(
                "pub fn aclnn{name}(workspace: *mut ::std::os::raw::c_void, workspaceSize: u64, executor: *mut aclOpExecutor, stream: aclrtStream) -> aclnnStatus;"
            ))?,
        ])
    }
}

impl Parameter {
    fn parse(text: &str) -> Result<Self> {
        let (name, kind) = text
            .split_once(':')
            .with_context(|| format!("expected `name: Kind`, not {:?}", text.trim()))?;
        let (name, kind) = (name.trim(), kind.trim());
        let parameter = Self {
            name: name.into(),
            kind: kind
                .trim_start_matches("const ")
                .trim_end_matches('?')
                .into(),
            is_optional: kind.ends_with('?'),
            is_declared_const: kind.starts_with("const "),
        };
        let is_value = VALUES.contains(&parameter.kind.as_str());
        ensure!(is_name(name), "{name:?} is not a name");
        ensure!(
            is_value || parameter.pointee().is_some(),
            "{name} has the unknown kind {kind:?}"
        );
        ensure!(
            !(is_value && parameter.is_optional),
            "{name} is not a pointer, so it cannot be optional"
        );
        ensure!(
            parameter.is_written() || !parameter.is_declared_const,
            "{name} is not written, so it needs no `const`"
        );
        Ok(parameter)
    }

    fn pointee(&self) -> Option<&'static str> {
        let found = POINTERS.iter().find(|(kind, _)| *kind == self.kind);
        found.map(|(_, pointee)| *pointee)
    }

    pub(super) fn is_written(&self) -> bool {
        self.kind.contains("Out")
    }

    /// Its name, with `_` after a Rust keyword.
    pub(super) fn identifier(&self) -> String {
        syn::parse_str::<syn::Ident>(&self.name)
            .map_or(format!("{}_", self.name), |name| name.to_string())
    }

    /// Its type in ascend-sys.
    pub(super) fn c_type(&self) -> String {
        match self.pointee() {
            Some(pointee) if self.is_written() && !self.is_declared_const => {
                format!("*mut {pointee}")
            }
            Some(pointee) => format!("*const {pointee}"),
            None => self.kind.replace("DType", "aclDataType"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_may_continue_on_indented_lines() {
        let text = "# Norms\r\nNorm(self: In, gamma: In?, # the scale\r\n\teps: f32, y: const Out) since 8.5\r\n";
        let [record] = &parse(text).unwrap()[..] else {
            panic!("expected one record")
        };
        let types: Vec<_> = record.parameters.iter().map(Parameter::c_type).collect();
        assert_eq!(
            types,
            [
                "*const aclTensor",
                "*const aclTensor",
                "f32",
                "*const aclTensor"
            ]
        );
        assert_eq!(record.since, (8, 5));
        assert!(record.parameters[1].is_optional && record.parameters[3].is_written());
    }

    #[test]
    fn a_wrong_record_is_named_with_its_cause() {
        for (record, cause) in [
            ("Abs(self: In, out: In) since 8.1", "writes none"),
            ("Abs(self: Tensor, out: Out) since 8.1", "unknown kind"),
            ("Abs(dim: i64?, out: Out) since 8.1", "cannot be optional"),
            ("Abs(out: In, out: Out) since 8.1", "one name"),
            ("Abs(self: In, out: Out)", "since 8.1"),
            ("Abs(self: In, out: Out) since 8.1, fast", "elementwise"),
        ] {
            let error = format!("{:#}", parse(&format!("\n{record}")).unwrap_err());
            assert!(error.contains("line 2") && error.contains(cause), "{error}");
        }
    }
}
