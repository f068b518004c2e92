/// A value that nearlore cannot take. The value itself is left out, since it may be the user's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum InvalidInput {
    #[error("{what} cannot be empty")]
    Empty { what: &'static str },
    #[error("{what} is over its limit of {limit} {unit}")]
    TooLarge { what: &'static str, limit: usize, unit: &'static str },
    #[error("{what} cannot be read")]
    Unknown { what: &'static str },
    #[error(
        "an action must be impression, skip, open, wish, finish, purchase, like, dislike or hide"
    )]
    Action,
    #[error("a source must be user, assistant or tool")]
    Source,
    #[error("a rating must lie between 0 and the best of its scale")]
    Rating,
    #[error(
        "a time must lie between the years -9999 and 9999; as a number, it is milliseconds since 1970"
    )]
    Time,
    #[error("{what} must lie between 0 and 1")]
    Share { what: &'static str },
    #[error(
        "that does not answer what was asked: a question takes a yes or a no, and a list one of its items"
    )]
    Answer,
    #[error("no question is waiting for an answer; get the conversation's next prompt first")]
    NothingAsked,
    #[error("a strength must lie between -1 and 1, and a hard rule's is -1")]
    Strength,
    #[error("a belief's id must be twelve hexadecimal digits")]
    BeliefId,
    #[error("to correct a fact, give its value; to correct a taste, give its strength")]
    Correction,
    #[error(
        "that would turn a protection into a mere taste, which keeps nothing out; to end the protection, set its strength to 0"
    )]
    Protection,
    #[error("a key must be 32 random bytes")]
    Key,
    #[error("a time range must start before it ends")]
    Range,
    #[error("an attribute's name must be in lower case, with no control characters")]
    AttributeName,
    #[error("an attribute's number must be finite")]
    AttributeNumber,
    #[error("two items of the catalogue have the same id")]
    DuplicateItem,
    #[error(
        "the log has no item of the catalogue that {people} or more people chose, so there is nothing to learn"
    )]
    SparseLog { people: u32 },
    #[error(
        "the embedder must give one finite vector for each item, all of one size, at most 4096"
    )]
    Embeddings,
}

impl InvalidInput {
    /// Refuses a `size` over `limit`.
    pub fn check_size(
        what: &'static str,
        size: usize,
        limit: usize,
        unit: &'static str,
    ) -> Result<(), Self> {
        if size > limit { Err(Self::TooLarge { what, limit, unit }) } else { Ok(()) }
    }

    /// Refuses a text that is blank or over `limit` bytes.
    pub fn check_text(what: &'static str, text: &str, limit: usize) -> Result<(), Self> {
        if text.trim().is_empty() {
            return Err(Self::Empty { what });
        }
        Self::check_size(what, text.len(), limit, "bytes")
    }
}
