//! From C++ headers to Rust declarations.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bindgen::callbacks::{IntKind, ParseCallbacks};
use quote::ToTokens;
use syn::{ForeignItem, ForeignItemFn, Item};

/// bindgen, set to keep declarations alone: no comment of Huawei's enters the project.
pub(super) fn builder(includes: &[PathBuf]) -> bindgen::Builder {
    bindgen::builder()
        // acl_tdt.h and acl_meta.h are not valid C.
        .clang_args(["-xc++", "-std=c++17"])
        .clang_args(
            includes
                .iter()
                .map(|folder| format!("-I{}", folder.display())),
        )
        .generate_comments(false)
        .layout_tests(false)
        // Enums are plain integers, since a newer CANN may return a value that we do not know.
        .prepend_enum_name(false)
        .parse_callbacks(Box::new(SignedCodes))
        .formatter(bindgen::Formatter::None)
}

/// Codes that are macros get the type of the codes that are constants.
#[derive(Debug)]
struct SignedCodes;

impl ParseCallbacks for SignedCodes {
    fn int_macro(&self, name: &str, _: i64) -> Option<IntKind> {
        (name.contains("_ERR") || name.ends_with("_SUCCESS")).then_some(IntKind::I32)
    }
}

#[derive(Default)]
pub(super) struct Declarations {
    /// Types and constants.
    pub(super) items: Vec<Item>,
    pub(super) functions: Vec<ForeignItemFn>,
}

impl Declarations {
    pub(super) fn generate(builder: bindgen::Builder) -> Result<Self> {
        Self::parse(&builder.generate().context("bindgen failed")?.to_string())
    }

    /// Reads bindgen's output, or one of our generated modules.
    pub(super) fn parse(code: &str) -> Result<Self> {
        let mut all = Self::default();
        for item in syn::parse_file(code)?.items {
            let block = match item {
                Item::ForeignMod(block) => block,
                Item::Macro(table) => {
                    let functions = table.mac.tokens.into_iter().skip(2);
                    syn::parse_quote!(extern "C" { #(#functions)* })
                }
                other => {
                    all.items.push(other);
                    continue;
                }
            };
            for item in block.items {
                if let ForeignItem::Fn(function) = item {
                    all.functions.push(function);
                }
            }
        }
        Ok(all)
    }

    /// Each public constant's name and value.
    pub(super) fn constants(&self) -> impl Iterator<Item = (String, String)> {
        self.items.iter().filter_map(|item| match item {
            Item::Const(constant) if matches!(constant.vis, syn::Visibility::Public(_)) => Some((
                constant.ident.to_string(),
                constant.expr.to_token_stream().to_string(),
            )),
            _ => None,
        })
    }
}
