//! `cargo xtask abi`: compares ascend-sys's declarations with an install's headers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use quote::ToTokens;
use syn::{FnArg, Item, ReturnType, Type};
use walkdir::WalkDir;

use super::parse::{self, Declarations};
use crate::shell::root;

/// Folders of Huawei's repositories that hold mocks and drafts of the real headers.
const NOT_SHIPPED: [&str; 5] = ["test", "tests", "examples", "experimental", "third_party"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A folder to search for Huawei's headers, at any depth. Repeat it for several.
    #[arg(long, value_name = "DIR", required = true)]
    pub(crate) include: Vec<PathBuf>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let mut ours = String::new();
    for module in ["acl", "aclnn", "dcmi", "hccl", "mstx"] {
        let code =
            fs::read_to_string(root().join(format!("ascend-sys/src/generated/{module}.rs")))?;
        ours.extend(
            code.lines()
                .filter(|line| !line.starts_with("#!["))
                .flat_map(|line| [line, "\n"]),
        );
    }
    let ours = describe(&Declarations::parse(&ours)?);
    let headers = find_headers(&options.include)?;

    let mut theirs = BTreeMap::new();
    for header in headers.iter().filter(|header| is_public(header)) {
        let text = read(header)?;
        let words: BTreeSet<_> = text
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .collect();
        let wanted: Vec<_> = ours
            .keys()
            .filter(|name| !theirs.contains_key(*name) && words.contains(name.as_str()))
            .collect();
        if wanted.is_empty() {
            continue;
        }
        let builder =
            parse::builder(&include_path(header, &headers)?).header(header.to_string_lossy());
        let builder = builder.clang_args(["-include", "stdint.h", "-include", "stddef.h"]);
        match Declarations::generate(
            wanted
                .iter()
                .fold(builder, |builder, name| builder.allowlist_item(name)),
        ) {
            Ok(found) => describe(&found).into_iter().for_each(|(name, shape)| {
                theirs.entry(name).or_insert((shape, header));
            }),
            Err(error) => eprintln!("cannot read {}: {error:#}", header.display()),
        }
    }

    let (mut agreed, mut mismatches, mut absent) = (0, 0, Vec::new());
    for (name, shape) in &ours {
        match theirs.get(name) {
            Some((real, _)) if real == shape => agreed += 1,
            Some((real, header)) => {
                mismatches += 1;
                println!(
                    "mismatch: {name}\n  ours:   {shape}\n  theirs: {real}\n  in {}",
                    header.display()
                );
            }
            None => absent.push(name.as_str()),
        }
    }
    if !absent.is_empty() {
        println!(
            "not in these headers, so not checked: {}",
            absent.join(", ")
        );
    }
    println!(
        "{agreed} declarations agree, {mismatches} differ, {} not checked",
        absent.len()
    );
    ensure!(mismatches == 0, "the ABI differs");
    ensure!(agreed > 0, "found none of Huawei's headers");
    Ok(())
}

fn read(header: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(header)?).into_owned())
}

fn is_public(header: &Path) -> bool {
    let name = header.file_name().unwrap_or_default().to_string_lossy();
    let is_api = [
        "acl.h",
        "acl_",
        "aclnn_",
        "dcmi_interface_api",
        "hccl.h",
        "hccl_comm.h",
        "hccl_types.h",
        "ms_tools_ext.h",
        "op_errno",
        "rt_error_codes",
    ]
    .iter()
    .any(|start| name.starts_with(start));
    is_api && !name.contains("_impl") && !name.contains("_wrapper")
}

fn find_headers(folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut headers = Vec::new();
    for folder in folders {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        let walk = WalkDir::new(folder)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        let shipped = walk.filter_entry(|entry| {
            entry.depth() == 0 || !NOT_SHIPPED.iter().any(|name| entry.file_name() == *name)
        });
        // An install has dangling and circular links, which hold no header.
        let files = shipped.flatten().map(walkdir::DirEntry::into_path);
        headers.extend(
            files.filter(|file| file.extension().is_some_and(|extension| extension == "h")),
        );
    }
    Ok(headers)
}

/// The folders in which `header` finds all that it includes. They differ between an install and
/// each of Huawei's repositories.
fn include_path(header: &Path, headers: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut folders, mut seen, mut pending) =
        (Vec::new(), BTreeSet::new(), vec![header.to_owned()]);
    while let Some(file) = pending.pop() {
        for line in read(&file)?
            .lines()
            .filter(|line| line.starts_with("#include"))
        {
            // Of those in angle brackets, only Huawei's: their trees have namesakes of the system's.
            let name = line.split(['"', '<', '>']).nth(1).filter(|name| {
                line.contains('"') || name.starts_with("acl") || name.starts_with("hccl")
            });
            let Some(name) = name.map(Path::new) else {
                continue;
            };
            let beside = Some(file.with_file_name(name)).filter(|beside| beside.exists());
            let elsewhere = || {
                let found = headers.iter().find(|header| header.ends_with(name))?;
                folders.extend(
                    found
                        .ancestors()
                        .nth(name.iter().count())
                        .map(Path::to_owned),
                );
                Some(found.clone())
            };
            pending.extend(
                beside
                    .or_else(elsewhere)
                    .filter(|found| seen.insert(found.clone())),
            );
        }
    }
    Ok(folders)
}

/// Each function's signature and each constant's value, free of aliases, names and `const`.
fn describe(declarations: &Declarations) -> BTreeMap<String, String> {
    let functions = declarations.functions.iter().map(|function| {
        let arguments = function
            .sig
            .inputs
            .iter()
            .filter_map(|argument| match argument {
                FnArg::Typed(argument) => Some(&*argument.ty),
                FnArg::Receiver(_) => None,
            });
        (
            function.sig.ident.to_string(),
            signature(arguments, &function.sig.output, &declarations.items),
        )
    });
    functions.chain(declarations.constants()).collect()
}

fn signature<'a>(
    arguments: impl Iterator<Item = &'a Type>,
    output: &ReturnType,
    items: &[Item],
) -> String {
    let arguments: Vec<_> = arguments
        .map(|argument| canonical(argument, items))
        .collect();
    match output {
        ReturnType::Default => format!("fn({})", arguments.join(", ")),
        ReturnType::Type(_, output) => format!(
            "fn({}) -> {}",
            arguments.join(", "),
            canonical(output, items)
        ),
    }
}

fn canonical(ty: &Type, items: &[Item]) -> String {
    let last = match ty {
        Type::Ptr(pointer) => return format!("*{}", canonical(&pointer.elem, items)),
        Type::Array(array) => {
            return format!(
                "[{}; {}]",
                canonical(&array.elem, items),
                array.len.to_token_stream()
            );
        }
        Type::BareFn(function) => {
            return signature(
                function.inputs.iter().map(|input| &input.ty),
                &function.output,
                items,
            );
        }
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    };
    let Some(last) = last else {
        return ty.to_token_stream().to_string();
    };
    if let syn::PathArguments::AngleBracketed(generic) = &last.arguments
        && let Some(syn::GenericArgument::Type(inner)) = generic.args.first()
    {
        return format!("{}<{}>", last.ident, canonical(inner, items));
    }
    let defined = items.iter().find_map(|item| match item {
        Item::Type(alias) if alias.ident == last.ident => Some(canonical(&alias.ty, items)),
        Item::Struct(layout) if layout.ident == last.ident => {
            let is_opaque = layout
                .fields
                .iter()
                .any(|field| field.ident.as_ref().is_some_and(|name| name == "_unused"));
            let fields = layout
                .fields
                .iter()
                .map(|field| canonical(&field.ty, items));
            (!is_opaque).then(|| format!("{{{}}}", fields.collect::<Vec<_>>().join(", ")))
        }
        _ => None,
    });
    defined.unwrap_or_else(|| match last.ident.to_string().as_str() {
        "c_int" => "i32".into(),
        "c_uint" => "u32".into(),
        other => other.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(code: &str) -> String {
        describe(&Declarations::parse(code).unwrap())
            .remove("f")
            .unwrap()
    }

    #[test]
    fn aliases_names_and_const_do_not_count() {
        let aliased = shape(r#"pub type S = c_int; extern "C" { fn f(a: *const i64) -> S; }"#);
        assert_eq!(
            aliased,
            shape(r#"extern "C" { fn f(b: *mut i64) -> i32; }"#)
        );
    }

    #[test]
    fn widths_and_field_order_count() {
        let with = |fields: &str| {
            shape(&format!(
                r#"struct P {{ {fields} }} extern "C" {{ fn f(p: *mut P); }}"#
            ))
        };
        assert_ne!(with("a: u32, b: i32"), with("b: i32, a: u32"));
        assert_ne!(with("a: u32"), with("a: u64"));
    }
}
