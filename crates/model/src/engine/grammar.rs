//! Holding a reply to a grammar, with llguidance.

use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{InferenceCapabilities, TokEnv, TokRxInfo, TokTrie, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};

use super::choice::Choice;
use super::vocabulary::Vocabulary;
use crate::{Error, Grammar, Result};

/// Compiles grammars for one vocabulary.
pub(super) struct Grammars(ParserFactory);

impl Grammars {
    pub fn new(vocabulary: Arc<Vocabulary>) -> Result<Self> {
        let spell = |(id, bytes): (usize, &[u8])| match bytes {
            [] => [&[TokTrie::SPECIAL_TOKEN_MARKER], format!("<|{id}|>").as_bytes()].concat(),
            bytes => bytes.to_vec(),
        };
        let spellings = vocabulary.spellings().iter().map(AsRef::as_ref);
        let words: Vec<Vec<u8>> = spellings.enumerate().map(spell).collect();
        let info = TokRxInfo::new(words.len() as u32, vocabulary.end_of_turn());
        let tokens: TokEnv = Arc::new(Tokens { trie: TokTrie::from(&info, &words), vocabulary });
        // No precomputed slices: they take memory and time to load, and help only with free text.
        let factory = ParserFactory::new(&tokens, InferenceCapabilities::default(), &[]);
        let mut factory = factory.map_err(|error| Error::Failed(error.to_string()))?;
        factory.quiet();
        // A grammar serves one reply, so work done ahead of need would never pay for itself.
        factory.limits_mut().precompute_large_lexemes = false;
        Ok(Self(factory))
    }

    pub fn compile(&self, grammar: &Grammar) -> Result<Constraint> {
        let (kind, grammar) = match grammar {
            Grammar::Regex(regex) => ("regular expression", TopLevelGrammar::from_regex(regex)),
            Grammar::Lark(lark) => ("Lark grammar", TopLevelGrammar::from_lark(lark.clone())),
            Grammar::JsonSchema(text) => {
                let mut schema = Grammar::parse_schema(text)?;
                if let Some(schema) = schema.as_object_mut() {
                    // A small model that may write spaces can write them until it is cut off.
                    let spacing = r#"{"whitespace_flexible": false, "item_separator": ", ", "key_separator": ": "}"#;
                    schema.entry("x-guidance").or_insert(Grammar::parse_schema(spacing)?);
                }
                ("JSON Schema", TopLevelGrammar::from_json_schema(schema))
            }
        };
        // llguidance's message quotes the grammar, which may be made of a user's words.
        let invalid =
            |_| Error::Request(format!("its {kind} is malformed, unsupported or too large"));
        Ok(Constraint(Matcher::new(Ok(self.0.create_parser(grammar).map_err(invalid)?))))
    }
}

/// A grammar, part of the way through a reply.
pub(super) struct Constraint(Matcher);

impl Constraint {
    /// Whether the reply is whole and nothing may follow.
    pub fn is_complete(&self) -> bool {
        self.0.is_stopped() && !self.0.is_error()
    }

    /// Takes the tokens that the grammar leaves no choice about. The model reads them in one pass.
    pub fn forced(&mut self) -> Vec<Choice> {
        self.0.consume_ff_tokens().into_iter().map(Choice::forced).collect()
    }

    /// How many of these tokens, from the first, could come next.
    pub fn allows(&mut self, tokens: &[u32]) -> usize {
        self.0.validate_tokens(tokens).unwrap_or(0)
    }

    /// Takes the likeliest token that the grammar allows. `logits` gives one for each of those.
    pub fn choose(&mut self, logits: impl FnOnce(&[u32]) -> Result<Vec<f32>>) -> Result<Choice> {
        let allowed = self.0.compute_mask_or_eos().map_err(dead_end)?.to_list();
        let mut choice = Choice::greedy(&logits(&allowed)?);
        choice.token = *allowed.get(choice.token as usize).ok_or_else(|| dead_end(()))?;
        if !self.0.is_stopped() {
            self.0.consume_token(choice.token).map_err(dead_end)?;
        }
        Ok(choice)
    }
}

fn dead_end<E>(_: E) -> Error {
    Error::Request("its grammar allows no way on, or is too costly to follow".into())
}

struct Tokens {
    trie: TokTrie,
    vocabulary: Arc<Vocabulary>,
}

impl TokenizerEnv for Tokens {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        self.trie.tokenize_with_greedy_fallback(bytes, |text| {
            let tokens = self.vocabulary.encode(text);
            tokens.unwrap_or_else(|_| self.trie.greedy_tokenize(text.as_bytes()))
        })
    }
}
