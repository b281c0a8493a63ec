//! A running `reference.py`, for the tests and the benchmark.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// How many tokens the script generates.
pub(crate) const NEW_TOKENS: usize = 32;

pub(crate) const PROMPTS: [&str; 3] = [
    "The capital of France is",
    "def fibonacci(n):\n",
    "<|im_start|>user\nWhy is the sky blue? 天空 🌍<|im_end|>\n<|im_start|>assistant\n",
];

/// Dropping it waits for the script to end.
pub(crate) struct Reference(Child);

impl Reference {
    pub(crate) fn start(arguments: &[&str]) -> Result<Self> {
        let python = std::env::var_os("ASCEND_PYTHON").unwrap_or("python3".into());
        let script = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/transformers/reference.py"
        );
        let mut command = Command::new(&python);
        command.arg(script).args(arguments);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        (child.map(Self)).with_context(|| format!("cannot run {python:?}; set ASCEND_PYTHON"))
    }

    pub(crate) fn ask(&mut self, question: impl Into<Value>) -> Result<Value> {
        let input = self.0.stdin.as_mut().context("no input")?;
        writeln!(input, "{}", question.into())?;
        let mut answer = String::new();
        BufReader::new(self.0.stdout.as_mut().context("no output")?).read_line(&mut answer)?;
        ensure!(
            !answer.is_empty(),
            "reference.py failed; ASCEND_PYTHON must name a Python with torch and transformers"
        );
        Ok(serde_json::from_str(&answer)?)
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.0.wait();
    }
}
