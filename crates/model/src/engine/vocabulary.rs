//! Text to tokens and back, and the chat template, from a GGUF file's own settings.

use std::collections::HashMap;

use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::normalizers::NFC;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::pre_tokenizers::digits::Digits;
use tokenizers::pre_tokenizers::sequence::Sequence;
use tokenizers::pre_tokenizers::split::{Split, SplitPattern};
use tokenizers::{PreTokenizerWrapper, SplitDelimiterBehavior, Tokenizer};

use crate::gguf::Gguf;
use crate::gguf_header::Value;
use crate::{Control, Error, Prompt, Result, Role};

/// GGUF's type for a token of ordinary text.
pub(crate) const NORMAL: i32 = 1;

/// What a token costs in memory: its share of the tokenizer's tables and the grammar's trie.
pub(super) const BYTES_PER_TOKEN: u64 = 400;

/// Bytes tokenized between two looks at the [`Control`]: about 10 ms' worth.
const PIECE: usize = 16 << 10;

/// A byte-level BPE vocabulary.
pub(super) struct Vocabulary {
    /// Knows no control token, so that no text can ever become one.
    tokenizer: Tokenizer,
    /// The bytes of each token; none for a control token.
    spellings: Vec<Box<[u8]>>,
    longest: usize,
    template: Template,
}

/// How turns are marked.
struct Template {
    begin: Option<u32>,
    open_turn: u32,
    /// Llama 3 closes the role's name with a token; ChatML just starts a new line.
    close_role: Option<u32>,
    close_turn: u32,
    /// Qwen 3's pair of tokens. An empty thought makes it answer at once.
    thought: Option<[u32; 2]>,
    /// What the model was trained to read when a conversation has no instructions.
    default_system: Option<String>,
}

impl Vocabulary {
    /// Fails as [`Vocabulary::read`] would for a kind of vocabulary that is not supported, but
    /// builds nothing. Returns the number of tokens.
    pub fn check(file: &Gguf) -> Result<usize> {
        let tokens = tokens(file)?;
        splitter(file)?;
        Template::read(file, &tokens)?;
        Ok(tokens.len())
    }

    pub fn read(file: &Gguf) -> Result<Self> {
        let tokens = tokens(file)?;
        let ordinary = tokens.iter().zip(0..).filter(|((_, normal), _)| *normal);
        let vocab: Vocab = ordinary.map(|((text, _), id)| (text.to_string(), id)).collect();
        let merges = (file.texts("tokenizer.ggml.merges")?.into_iter())
            .filter_map(|merge| merge.split_once(' '))
            .map(|(left, right)| (left.to_owned(), right.to_owned()))
            .collect();
        let family = file.text("tokenizer.ggml.pre")?;
        let model = BPE::builder()
            .vocab_and_merges(vocab, merges)
            .ignore_merges(family == "llama-bpe")
            // Its cache of words would be shared by all users and outlive `forget`.
            .cache_capacity(0)
            .build();
        let mut tokenizer = Tokenizer::new(model.map_err(|error| file.bad(error))?);
        tokenizer.with_pre_tokenizer(Some(splitter(file)?));
        let normalizer = (family == "qwen2").then_some(NFC);
        tokenizer.with_normalizer(normalizer).map_err(|error| file.bad(error))?;

        let bytes = byte_of_character();
        let spell = |&(text, normal): &(&str, bool)| {
            text.chars().filter(|_| normal).filter_map(|c| bytes.get(&c).copied()).collect()
        };
        let spellings: Vec<Box<[u8]>> = tokens.iter().map(spell).collect();
        Ok(Self {
            tokenizer,
            longest: spellings.iter().map(|bytes| bytes.len()).fold(1, usize::max),
            spellings,
            template: Template::read(file, &tokens)?,
        })
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let encoding = self.tokenizer.encode_fast(text, false);
        // The tokenizer's own message could quote the text.
        let encoding =
            encoding.map_err(|_| Error::Request("its text cannot be tokenized".into()))?;
        Ok(encoding.get_ids().to_vec())
    }

    /// As [`Vocabulary::encode`], for a text that may be long enough to need stopping.
    pub fn encode_until(&self, mut text: &str, control: &Control) -> Result<Vec<u32>> {
        let mut tokens = Vec::new();
        while !text.is_empty() {
            control.check()?;
            // Every family ends a word between a letter and a space, so a cut there changes nothing.
            let ends_word = |&at: &usize| {
                text.as_bytes()[at] == b' ' && text[..at].ends_with(char::is_alphabetic)
            };
            let piece;
            (piece, text) =
                text.split_at((PIECE..text.len()).find(ends_word).unwrap_or(text.len()));
            tokens.extend(self.encode(piece)?);
        }
        Ok(tokens)
    }

    /// A bound found without tokenizing, so that a huge text is refused at once.
    pub fn fewest_tokens(&self, text: &str) -> usize {
        text.len() / self.longest
    }

    /// The conversation in the model's template, ending where the assistant writes on.
    pub fn encode_prompt(&self, prompt: &Prompt, control: &Control) -> Result<Vec<u32>> {
        let template = &self.template;
        let instructed = prompt.messages.first().is_some_and(|first| first.role == Role::System);
        let default = template.default_system.iter().filter(|_| !instructed);
        let turns = (default.map(|text| (Role::System, text)))
            .chain(prompt.messages.iter().map(|message| (message.role, &message.text)));

        let mut tokens = Vec::from_iter(template.begin);
        for (role, text) in turns {
            self.open_turn(&mut tokens, role, text, control)?;
            tokens.push(template.close_turn);
            if template.close_role.is_none() {
                tokens.extend(self.encode("\n")?);
            }
        }
        if let Some([open, close]) = template.thought {
            self.open_turn(&mut tokens, Role::Assistant, "", control)?;
            for (marker, text) in [(open, ""), (close, &prompt.answer_start)] {
                tokens.push(marker);
                tokens.extend(self.encode_until(&format!("\n\n{text}"), control)?);
            }
        } else {
            self.open_turn(&mut tokens, Role::Assistant, &prompt.answer_start, control)?;
        }
        Ok(tokens)
    }

    fn open_turn(
        &self,
        tokens: &mut Vec<u32>,
        role: Role,
        text: &str,
        control: &Control,
    ) -> Result<()> {
        tokens.push(self.template.open_turn);
        if let Some(close_role) = self.template.close_role {
            tokens.extend(self.encode(role.as_str())?);
            tokens.push(close_role);
            tokens.extend(self.encode_until(&format!("\n\n{text}"), control)?);
        } else {
            tokens.extend(self.encode_until(&format!("{}\n{text}", role.as_str()), control)?);
        }
        Ok(())
    }

    /// The bytes of each token, by id. A control token has none.
    pub fn spellings(&self) -> &[Box<[u8]>] {
        &self.spellings
    }

    pub fn end_of_turn(&self) -> u32 {
        self.template.close_turn
    }
}

impl Template {
    fn read(file: &Gguf, tokens: &[(&str, bool)]) -> Result<Self> {
        let control =
            |name| tokens.iter().position(|&token| token == (name, false)).map(|id| id as u32);
        let pair = |open, close| Some([control(open)?, control(close)?]);
        let (open_turn, close_role, close_turn) =
            match (pair("<|im_start|>", "<|im_end|>"), pair("<|start_header_id|>", "<|eot_id|>")) {
                (Some([open, close]), _) => (open, None, close),
                (_, Some([open, close])) => (open, control("<|end_header_id|>"), close),
                _ => return Err(file.bad("it is not a chat model with ChatML or Llama 3 turns")),
            };
        // Only a plain sentence counts: anything else there is the template's own code.
        let default_system = (file.text("tokenizer.chat_template").unwrap_or_default())
            .split("<|im_start|>system\n")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once("<|im_end|>")?.0))
            .find(|text| !text.contains(['{', '\'', '"']));
        Ok(Self {
            begin: control("<|begin_of_text|>"),
            open_turn,
            close_role,
            close_turn,
            thought: pair("<think>", "</think>"),
            default_system: default_system.map(String::from),
        })
    }
}

/// Each token's text, and whether it is ordinary.
fn tokens(file: &Gguf) -> Result<Vec<(&str, bool)>> {
    if file.text("tokenizer.ggml.model")? != "gpt2" {
        return Err(file.bad("its tokenizer is not byte-level BPE, the only kind supported"));
    }
    let texts = file.texts("tokenizer.ggml.tokens")?;
    match file.get("tokenizer.ggml.token_type") {
        Some(Value::Array(types))
            if types.count() == texts.len()
                && file.rows("token_embd.weight") == Some(texts.len()) =>
        {
            let normal = types.map(|kind| kind == Value::Integer(NORMAL.into()));
            Ok(texts.into_iter().zip(normal).collect())
        }
        _ => Err(file.bad("its tokens, their types and their embeddings differ in number")),
    }
}

/// How text is cut into words before merging. GGUF names the rule but does not store it.
fn splitter(file: &Gguf) -> Result<PreTokenizerWrapper> {
    let bytes = |gpt2_words| ByteLevel::new(false, false, gpt2_words).into();
    let digits = match file.text("tokenizer.ggml.pre")? {
        "gpt-2" => return Ok(bytes(true)),
        "smollm" => return Ok(Sequence::new(vec![Digits::new(true).into(), bytes(true)]).into()),
        "qwen2" => r"\p{N}",
        "llama-bpe" => r"\p{N}{1,3}",
        other => return Err(file.bad(format!("its tokenizer family {other:?} is not supported"))),
    };
    let words = format!(
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    );
    let words = Split::new(SplitPattern::Regex(words), SplitDelimiterBehavior::Isolated, false);
    let words = words.map_err(|error| file.bad(error))?;
    Ok(Sequence::new(vec![words.into(), bytes(false)]).into())
}

/// Byte-level BPE writes a visible byte as itself, and the others as U+0100 onwards.
fn byte_of_character() -> HashMap<char, u8> {
    let (visible, hidden): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, 33..=126 | 161..=172 | 174..));
    let visible = visible.into_iter().map(|byte| (char::from(byte), byte));
    visible.chain(('\u{100}'..).zip(hidden)).collect()
}
