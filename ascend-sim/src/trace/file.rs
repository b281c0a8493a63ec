//! The trace's file: a JSON array of Chrome's trace events, one a line.
//!
//! Each write puts its events over the closing bracket and adds a new one, under a lock on the
//! file. So the file is whole at every moment, even after a crash, and processes can share it.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

const EMPTY: &str = "[\n]\n";
const END: &str = "\n]\n";
/// Perfetto cannot open much more than this.
const MAX_BYTES: u64 = 1 << 30;

pub(super) struct TraceFile(File);

impl TraceFile {
    pub(super) fn open(path: &Path, keeps_events: bool) -> io::Result<Self> {
        // Opening a pipe would wait for its reader.
        if path.exists() && !path.is_file() {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(!keeps_events);
        options.open(path).map(Self)
    }

    /// Adds events, which are already joined by commas.
    pub(super) fn add(&self, events: &str) -> io::Result<()> {
        self.0.lock()?;
        let written = self.0.metadata().and_then(|metadata| {
            let (at, separator) = match metadata.len() {
                len if len > MAX_BYTES => return Err(io::Error::other("it has reached 1 GiB")),
                len if len > EMPTY.len() as u64 => (len - END.len() as u64, ','),
                _ => (0, '['),
            };
            let text = format!("{separator}\n{events}{END}");
            self.0.write_all_at(text.as_bytes(), at)
        });
        self.0.unlock().and(written)
    }
}
