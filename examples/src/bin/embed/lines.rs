//! Reading one text a line.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, stdin};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

/// Far more than any model reads of one text.
const MAX_LINE: u64 = 16 << 20;

/// The lines of a file, or for `-` of standard input. Reading them advances the progress bar.
pub(crate) fn open(
    path: &Path,
) -> Result<(
    impl Iterator<Item = Result<String>> + Send + use<>,
    ProgressBar,
)> {
    let (source, size): (Box<dyn Read + Send>, _) = if path == Path::new("-") {
        (Box::new(stdin()), None)
    } else {
        let file = File::open(path).with_context(|| format!("cannot open {path:?}"))?;
        let about = file.metadata()?;
        ensure!(!about.is_dir(), "{path:?} is a folder");
        (Box::new(file), about.is_file().then_some(about.len()))
    };
    // It draws only on a terminal.
    let (progress, template) = match size {
        Some(size) => (
            ProgressBar::new(size),
            "{wide_bar} {bytes}/{total_bytes} {eta}",
        ),
        None => (ProgressBar::no_length(), "{spinner} {bytes}"),
    };
    progress.set_style(ProgressStyle::with_template(template)?);
    let (mut reader, name) = (BufReader::new(progress.wrap_read(source)), path.to_owned());
    let lines = (1..).map_while(move |number| {
        let line = read_line(&mut reader, number == 1);
        (line.with_context(|| format!("{name:?}, line {number}"))).transpose()
    });
    Ok((lines, progress))
}

fn read_line(reader: &mut impl BufRead, is_first: bool) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    let len = reader.take(MAX_LINE + 1).read_until(b'\n', &mut bytes)? as u64;
    ensure!(len <= MAX_LINE, "it has over {MAX_LINE} bytes");
    let line = str::from_utf8(&bytes)
        .ok()
        .context("it is not UTF-8 text; save the file as UTF-8")?;
    ensure!(
        !line.contains('\0'),
        "it has a NUL byte; if the file is UTF-16, save it as UTF-8"
    );
    let line = line
        .strip_prefix('\u{feff}')
        .filter(|_| is_first)
        .unwrap_or(line);
    let text = line.trim_end_matches('\n').trim_end_matches('\r');
    ensure!(
        !text.contains('\r'),
        "it has a carriage return inside; save the file with LF or CRLF line ends"
    );
    Ok((!line.is_empty()).then(|| text.to_owned()))
}
