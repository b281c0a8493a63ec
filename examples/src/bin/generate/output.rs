//! Prints the answers in the order of their prompts, each as early as that allows.

use std::io::{Write, stdout};
use std::time::Instant;

use anyhow::Result;
use ascend_examples::models::text::{TextStream, for_terminal, json_string};
use ascend_examples::models::{Batch, Compute, Stop};
use tokenizers::Tokenizer;

pub(crate) struct Printer<'a> {
    answers: Vec<Answer<'a>>,
    /// The first answer that has not been printed to its end.
    current: usize,
    is_json: bool,
    start: Instant,
}

struct Answer<'a> {
    prompt_len: usize,
    tokens: Vec<u32>,
    /// `None` once the answer has ended.
    stream: Option<TextStream<'a>>,
    text: String,
    /// How much of the text has been printed.
    printed: usize,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(tokenizer: &'a Tokenizer, prompts: &[Vec<u32>], is_json: bool) -> Self {
        let answer = |prompt: &Vec<u32>| Answer {
            prompt_len: prompt.len(),
            tokens: Vec::new(),
            stream: Some(TextStream::after(tokenizer, prompt)),
            text: String::new(),
            printed: 0,
        };
        Self {
            answers: prompts.iter().map(answer).collect(),
            current: 0,
            is_json,
            start: Instant::now(),
        }
    }

    /// Takes one step of `batch`, and prints what can be printed.
    pub(crate) fn add(&mut self, step: &[(usize, u32)], batch: &Batch) -> Result<()> {
        for (at, token) in step {
            let answer = &mut self.answers[*at];
            answer.tokens.push(*token);
            if let Some(stream) = &mut answer.stream {
                answer.text += &stream.push(*token)?;
            }
        }
        let mut out = stdout().lock();
        while let Some(answer) = self.answers.get_mut(self.current) {
            let ended = (answer.stream).take_if(|_| batch.stop(self.current).is_some());
            let unfinished = ended.as_ref().map(TextStream::held_back).transpose()?;
            if !self.is_json {
                answer.text += &ended
                    .map(TextStream::finish)
                    .transpose()?
                    .unwrap_or_default();
                write!(out, "{}", for_terminal(&answer.text[answer.printed..]))?;
                answer.printed = answer.text.len();
            }
            match unfinished {
                None => break,
                Some(rest) if self.is_json => {
                    answer.text += &rest;
                    let (tokens, text) = (&answer.tokens, json_string(&answer.text));
                    writeln!(out, r#"{{"tokens": {tokens:?}, "text": {text}}}"#)?;
                }
                Some(_) => writeln!(out)?,
            }
            self.current += 1;
        }
        Ok(out.flush()?)
    }

    /// Whether the model ended a text without adding to it.
    pub(crate) fn has_empty_answer(&self, batch: &Batch) -> bool {
        self.answers.iter().enumerate().any(|(at, answer)| {
            answer.text.trim().is_empty() && batch.stop(at) == Some(Stop::EndOfSequence)
        })
    }

    /// One line on stderr for each prompt. The rate is that of the whole batch.
    pub(crate) fn summarize(&self, batch: &Batch, compute: &Compute) {
        let tokens: usize = self.answers.iter().map(|it| it.tokens.len()).sum();
        let rate = tokens as f64 / self.start.elapsed().as_secs_f64();
        let place = match compute.is_simulated() {
            true => " on the simulator",
            false => "",
        };
        for (at, answer) in self.answers.iter().enumerate() {
            let why = match batch.stop(at) {
                Some(Stop::ContextFull) => "the model's context is full",
                Some(Stop::EndOfSequence) => "the model ended its text",
                Some(Stop::MaxTokens) | None => "reached --max-tokens",
            };
            eprintln!(
                "generate: {} tokens after a prompt of {}, {rate:.1} tokens/s{place}; {why}",
                answer.tokens.len(),
                answer.prompt_len,
            );
        }
    }
}
