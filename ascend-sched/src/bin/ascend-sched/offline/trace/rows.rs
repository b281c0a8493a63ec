//! Cuts a trace into rows and cells.

use std::io::Read as _;

use anyhow::{Result, anyhow};
use csv::StringRecord;

/// Commas and what spreadsheets use in their place, and the bar of `sacct --parsable2`.
pub(super) const DELIMITERS: &[u8] = b",;\t|";
/// The limit on a row's size, since a row of empty cells takes many times its size in memory.
const MAX_ROW_MIB: u64 = 1;

/// Whether cells may be quoted. `sacct` quotes nothing, so a quotation mark in its output is part of a
/// job's name.
pub(super) fn has_quotes(delimiter: u8) -> bool {
    delimiter != b'|'
}

/// The rows that are not blank, each with its starting offset. The caller must stop at the first error.
pub(super) fn read(
    text: &str,
    delimiter: u8,
) -> impl Iterator<Item = Result<(usize, StringRecord)>> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .delimiter(delimiter)
        .quoting(has_quotes(delimiter))
        .from_reader(text.as_bytes().take(0));
    std::iter::from_fn(move || {
        let mut cells = StringRecord::new();
        loop {
            let rest = &text[reader.position().byte() as usize..];
            let start = text.len() - rest.trim_start_matches(['\r', '\n']).len();
            let line_ends = rest.len() - (text.len() - start);
            let limit = (MAX_ROW_MIB << 20) + line_ends as u64;
            reader.get_mut().set_limit(limit);
            let found = reader.read_record(&mut cells);
            if reader.get_ref().limit() == 0 {
                return Some(Err(anyhow!(
                    "line {}: the row is longer than the limit of {MAX_ROW_MIB} MiB, or a quotation mark is never closed",
                    line_at(text, start)
                )));
            }
            match found {
                Ok(true) if cells.iter().all(str::is_empty) => {}
                Ok(found) => return found.then_some(Ok((start, cells))),
                Err(error) => return Some(Err(error.into())),
            }
        }
    })
}

pub(super) fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
}
