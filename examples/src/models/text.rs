//! From a model's tokens to text that is safe to show.

use anyhow::Result;
use tokenizers::Tokenizer;

use crate::program::printable;

const INCOMPLETE: char = char::REPLACEMENT_CHARACTER;

/// Gives the text of tokens as they come, and holds back a character until all its bytes have.
#[derive(Debug)]
pub struct TextStream<'a> {
    tokenizer: &'a Tokenizer,
    /// The tokens of the last piece, on which the spacing of the next depends, then those held back.
    tokens: Vec<u32>,
    given: usize,
}

impl<'a> TextStream<'a> {
    /// A stream with no tokens yet.
    pub fn new(tokenizer: &'a Tokenizer) -> Self {
        Self {
            tokenizer,
            tokens: Vec::new(),
            given: 0,
        }
    }

    /// A stream that goes on from `prompt`. A SentencePiece tokenizer drops the space before a text's
    /// first word, so the first new token must not be taken for that.
    pub fn after(tokenizer: &'a Tokenizer, prompt: &[u32]) -> Self {
        // Enough for one character of four bytes, and a token before it.
        let tokens = prompt[prompt.len().saturating_sub(5)..].to_vec();
        Self {
            tokenizer,
            given: tokens.len(),
            tokens,
        }
    }

    /// The text that `token` completes, which may be none.
    pub fn push(&mut self, token: u32) -> Result<String> {
        self.tokens.push(token);
        let piece = self.held_back()?;
        if piece.is_empty() || piece.ends_with(INCOMPLETE) {
            return Ok(String::new());
        }
        self.tokens.drain(..self.given);
        self.given = self.tokens.len();
        Ok(piece)
    }

    /// What was held back, without a last character that was never completed.
    pub fn finish(self) -> Result<String> {
        Ok(self.held_back()?.trim_end_matches(INCOMPLETE).to_owned())
    }

    /// The text that has not been given yet, in which an incomplete character is U+FFFD.
    pub fn held_back(&self) -> Result<String> {
        let (old, new) = self.tokens.split_at(self.given);
        let whole = decode(self.tokenizer, &self.tokens)?;
        match whole.strip_prefix(&decode(self.tokenizer, old)?) {
            Some(piece) => Ok(piece.to_owned()),
            // With byte fallback, one bad byte spoils the good bytes before it.
            None => decode(self.tokenizer, new),
        }
    }
}

/// The text of `tokens`, without special ones such as the end of the sequence.
pub fn decode(tokenizer: &Tokenizer, tokens: &[u32]) -> Result<String> {
    let text = tokenizer.decode(tokens, true);
    text.map_err(anyhow::Error::from_boxed)
}

/// `text` with every control character but newline and tab escaped.
pub fn for_terminal(text: &str) -> String {
    let escape = |c: char| match c {
        '\n' | '\t' => c.to_string(),
        _ => printable(c.encode_utf8(&mut [0; 4])),
    };
    text.chars().map(escape).collect()
}

/// `text` as a JSON string, with DEL and the C1 controls escaped too, which JSON does not require.
pub fn json_string(text: &str) -> String {
    let escape = |c: char| match c.is_control() {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    let json = serde_json::Value::from(text).to_string();
    json.chars().map(escape).collect()
}
