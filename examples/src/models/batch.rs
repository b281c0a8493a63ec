//! Several prompts that are continued together, each until it ends.

use anyhow::{Result, ensure};
use ascend_ops::{DecodeGraph, Step, Tensor};

use super::generator::{Generator, Stop};
use super::llama::Cache;
use super::sampler::Sampler;

/// The tokens that follow some prompts. Each item is one step: for each prompt that has not ended,
/// its place in the list and its next token.
#[derive(Debug)]
pub struct Batch<'a> {
    generator: &'a Generator,
    members: Vec<Member>,
    cache: Cache,
    /// Its results are the logits, and what the sampler needs of them.
    graph: DecodeGraph<[Tensor; 2]>,
    has_read_prompts: bool,
}

#[derive(Debug)]
struct Member {
    /// The prompt, and the tokens so far.
    tokens: Vec<u32>,
    /// Each has a copy, so that a prompt gives the same tokens in a batch as alone.
    sampler: Sampler,
    left: usize,
    stop: Stop,
}

impl Generator {
    /// Allocates all that is needed for up to `max_tokens` after each prompt.
    pub fn generate_batch(
        &self,
        prompts: &[impl AsRef<[u32]>],
        max_tokens: usize,
        sampler: &Sampler,
    ) -> Result<Batch<'_>> {
        let context = self.llama.context();
        let member = |(at, prompt): (usize, &[u32])| {
            let name = match prompts.len() {
                1 => "the prompt".to_owned(),
                _ => format!("prompt {}", at + 1),
            };
            let len = prompt.len();
            ensure!(
                len > 0,
                "{name} is empty, and this model needs a token to start from"
            );
            ensure!(
                len < context,
                "{name} has {len} tokens, which leaves no room in the model's context of {context}"
            );
            let left = max_tokens.min(context - len);
            Ok(Member {
                tokens: prompt.to_vec(),
                sampler: sampler.clone(),
                left,
                stop: match left < max_tokens {
                    true => Stop::ContextFull,
                    false => Stop::MaxTokens,
                },
            })
        };
        let members = prompts.iter().map(AsRef::as_ref).enumerate().map(member);
        let members = members.collect::<Result<Vec<_>>>()?;
        let capacities = Vec::from_iter(members.iter().map(|it| it.tokens.len() + it.left));
        Ok(Batch {
            generator: self,
            cache: self.llama.cache_for(&capacities)?,
            members,
            graph: DecodeGraph::new(),
            has_read_prompts: false,
        })
    }
}

impl Batch<'_> {
    /// Why the prompt at this place ended, if it has.
    pub fn stop(&self, prompt: usize) -> Option<Stop> {
        let member = self.members.get(prompt)?;
        (member.left == 0).then_some(member.stop)
    }

    /// The logits of each active member's next token, and the sampler's summary of them.
    fn compute(&mut self, active: &[usize]) -> Result<[Tensor; 2]> {
        let (llama, cache, members) = (&self.generator.llama, &mut self.cache, &self.members);
        // A prompt's last token is left to the first step, so that all steps are alike.
        if !std::mem::replace(&mut self.has_read_prompts, true) {
            for (at, prompt) in active.iter().map(|at| (*at, &members[*at].tokens)) {
                llama.check_tokens(prompt)?;
                llama.read(&prompt[..prompt.len() - 1], cache, at, |_| Ok(()))?;
            }
        }
        let last = |at: &usize| (cache.sequences[*at].0, members[*at].last_token());
        let tokens = Vec::from_iter(active.iter().map(last));
        let decode = |step: &mut Step, ids: &Tensor| {
            let logits = llama.logits(&llama.hidden(step, ids, &cache.rotation)?)?;
            let summary = members[0].sampler.summarize(&logits)?;
            anyhow::Ok([logits, summary])
        };
        if self.generator.uses_graphs {
            return self.graph.step(&mut cache.pages, &tokens, decode).cloned();
        }
        let (growth, ids): (Vec<_>, Vec<_>) = (tokens.iter())
            .map(|(sequence, id)| ((*sequence, 1), *id as i32))
            .unzip();
        let ids = Tensor::from_slice(llama.compute().stream(), &ids, [ids.len()])?;
        decode(&mut cache.pages.step(&growth)?, &ids)
    }

    fn step(&mut self, active: Vec<usize>) -> Result<Vec<(usize, u32)>> {
        let [logits, mut summary] = self.compute(&active)?;
        let rules = &self.generator.rules;
        if let Some(penalty) = rules.repetition_penalty {
            for (row, at) in active.iter().enumerate() {
                penalize(&logits.select(0, row)?, &self.members[*at].tokens, penalty)?;
            }
            summary = self.members[0].sampler.summarize(&logits)?;
        }
        let (rows, mut tokens) = (summary.to_vec::<f32>()?, Vec::new());
        for (row, at) in rows.chunks(summary.size(1)?).zip(active) {
            let member = &mut self.members[at];
            let token = member.sampler.pick(row, self.generator.saturates)?;
            member.tokens.push(token);
            member.left -= 1;
            if rules.end_tokens.contains(&token) {
                (member.left, member.stop) = (0, Stop::EndOfSequence);
            }
            if member.left == 0 {
                self.cache.pages.remove(self.cache.sequences[at].0)?;
            }
            tokens.push((at, token));
        }
        Ok(tokens)
    }
}

impl Member {
    fn last_token(&self) -> u32 {
        self.tokens[self.tokens.len() - 1]
    }
}

/// Makes each token that has appeared less likely, as transformers' `repetition_penalty` does.
fn penalize(logits: &Tensor, tokens: &[u32], penalty: f32) -> Result<()> {
    let mut seen = tokens.to_vec();
    seen.sort_unstable();
    seen.dedup();
    let seen = Tensor::from_slice(logits.stream(), &seen, [seen.len()])?;
    let old = logits.index_select(0, &seen)?;
    let new = (old.mul(penalty)?).where_cond(&old.lt(0)?, &old.div(penalty)?)?;
    Ok(logits.index_copy_into(0, &seen, &new, logits)?)
}

impl Iterator for Batch<'_> {
    type Item = Result<Vec<(usize, u32)>>;

    fn next(&mut self) -> Option<Self::Item> {
        let active = Vec::from_iter((0..self.members.len()).filter(|at| self.stop(*at).is_none()));
        let step = (!active.is_empty()).then(|| self.step(active))?;
        // A step that failed half-way has left the cache in doubt.
        Some(step.inspect_err(|_| self.members.clear()))
    }
}
