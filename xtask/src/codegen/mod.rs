//! `cargo xtask codegen`: writes ascend-sys's declarations, and all that follows from the catalogue.

pub(crate) mod abi;
mod catalogue;
mod launchers;
mod parse;
mod simulator;
pub(crate) mod wheel;

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::shell::{self, root};
use parse::Declarations;

const ACL_HEADERS: &str = r#"
#include "acl/acl.h"
#include "acl/acl_tdt.h"
#include "acl/acl_op_compiler.h"
#include "acl/error_codes/rt_error_codes.h"
"#;

const HCCL_HEADERS: &str = r#"#include "third_party/hccl/inc/hccl/hccl.h""#;

const PREAMBLE: &str = "// Written by `cargo xtask codegen`. Do not edit.
#![allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]
";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The folder that holds acl/acl.h [default: from the pinned torch-npu wheel].
    #[arg(long, value_name = "DIR")]
    include: Option<PathBuf>,
    /// Write nothing, and fail if the committed code differs.
    #[arg(long)]
    check: bool,
    /// Leave out docs/dtypes.md, for which ascend-ops must compile.
    #[arg(long)]
    no_docs: bool,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let include = options.include.map_or_else(wheel::headers, Ok)?;
    ensure!(
        include.join("acl/acl.h").exists(),
        "{} has no acl/acl.h",
        include.display()
    );
    let ours = root().join("ascend-sys/include");
    let builder = || parse::builder(&[include.clone(), ours.clone()]);

    let listed = |list: &str, headers: &str| {
        let allowlist = fs::read_to_string(ours.join(list))?;
        let patterns = allowlist
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let all = builder().header_contents("all.h", headers);
        anyhow::Ok(patterns.fold(all, |all, item| all.allowlist_item(item)))
    };
    let hccl = listed("hccl.txt", HCCL_HEADERS)?.blocklist_type("aclrtStream");
    let acl = listed("acl.txt", ACL_HEADERS)?;
    // The graph engine has codes of its own, which none of our calls returns.
    let acl = acl.blocklist_file(".*/ge_error_codes.h");
    // Huawei's own headers disagree on the numbers of these two graph capture codes.
    let acl =
        acl.blocklist_item("ACL_ERROR_RT_(SUB_ACLGRAPH_IS_CAPTURING|STREAM_NOT_SUPPORT_OPERA)");
    let own = |name: &str| {
        let header = builder().header(ours.join(name).to_string_lossy());
        header
            .allowlist_file(format!(".*/ascend-sys/include/{name}"))
            .allowlist_recursively(false)
    };

    let records = catalogue::read()?;
    let mut aclnn = Declarations::generate(own("aclnn.h"))?;
    for record in &records {
        aclnn.functions.extend(record.functions()?);
    }

    let uses_acl = "use crate::acl::{aclDataType, aclFormat, aclrtStream};\n";
    let uses_stream = "use crate::acl::aclrtStream;\n";
    let files = [
        (
            "ascend-sys/src/generated/acl.rs",
            render("Acl", "", Declarations::generate(acl)?)?,
        ),
        (
            "ascend-sys/src/generated/aclnn.rs",
            render("Aclnn", uses_acl, aclnn)?,
        ),
        (
            "ascend-sys/src/generated/hccl.rs",
            render("Hccl", uses_stream, Declarations::generate(hccl)?)?,
        ),
        (
            "ascend-sys/src/generated/dcmi.rs",
            render("Dcmi", "", Declarations::generate(own("dcmi.h"))?)?,
        ),
        (
            "ascend-sys/src/generated/mstx.rs",
            render("Mstx", uses_stream, Declarations::generate(own("mstx.h"))?)?,
        ),
        (
            "ascend-ops/src/launch/generated.rs",
            launchers::render(&records),
        ),
        (
            "ascend-sim/src/aclnn/generated.rs",
            simulator::render(&records),
        ),
    ];
    for (name, code) in files {
        let (file, code) = (root().join(name), format!("{PREAMBLE}{code}"));
        // An unchanged file keeps its time, so that Cargo rebuilds nothing for it.
        if !fs::read_to_string(&file).is_ok_and(|old| old == code) {
            ensure!(
                !options.check,
                "{name} is out of date: run `cargo xtask codegen`"
            );
            fs::write(file, code)?;
        }
    }
    if options.check || options.no_docs {
        // `cargo test` checks the table of dtypes.
        return Ok(());
    }
    shell::run(
        shell::cargo("test --quiet --package ascend-ops --lib table_of_dtypes")
            .env("ASCEND_WRITE_DOCS", "1"),
    )
}

fn render(table: &str, imports: &str, declarations: Declarations) -> Result<String> {
    let print = |items| {
        prettyplease::unparse(&syn::File {
            shebang: None,
            attrs: Vec::new(),
            items,
        })
    };
    let is_code = |name: &String| name.contains("_ERR") || name.ends_with("_SUCCESS");
    // ACL_ERROR_NONE is an old name of ACL_SUCCESS.
    let constants = declarations.constants().map(|(name, _)| name);
    let codes: Vec<_> = constants
        .filter(|name| name.starts_with("ACL") && name != "ACL_ERROR_NONE")
        .filter(is_code)
        .collect();

    let mut code = format!("\n{imports}{}", print(declarations.items));
    if !codes.is_empty() {
        code += "\npub(crate) const CODES: &[(i32, &str)] = &[\n";
        for name in codes {
            writeln!(code, "    ({name}, \"{name}\"),")?;
        }
        code += "];\n";
    }
    let functions = declarations.functions;
    let block = print(vec![syn::parse_quote!(extern "C" { #(#functions)* })]);
    Ok(code
        + &block.replacen(
            "extern \"C\" {",
            &format!("\ncrate::table::table! {{\n    {table}:"),
            1,
        ))
}
