//! The `place` and `replay` commands, as users run them.

mod place;
mod replay;
mod traces;

use std::process::Command;

use tempfile::TempDir;

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
    folder: TempDir,
}

/// Runs the command in a new folder that holds one file.
fn run(file: &str, content: impl AsRef<[u8]>, args: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), content).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ascend-sched"));
    let output = command
        .current_dir(&folder)
        .args(args.split_whitespace())
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run {
        code: output.status.code().unwrap(),
        stdout,
        stderr,
        folder,
    }
}

impl Run {
    #[track_caller]
    fn success(&self) -> &str {
        assert_eq!(self.code, 0, "{}", self.stderr);
        &self.stdout
    }

    #[track_caller]
    fn assert_invalid(&self, parts: &[&str]) {
        assert_eq!(
            (self.code, self.stdout.as_str()),
            (2, ""),
            "{}",
            self.stderr
        );
        assert!(
            parts.iter().all(|part| self.stderr.contains(part)),
            "{parts:?} are not all in: {}",
            self.stderr
        );
    }

    fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}
