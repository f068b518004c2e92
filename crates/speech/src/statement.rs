//! What goes into a reader and what comes out.

/// One thing that an utterance states.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statement {
    /// Whose taste, rule or fact it is.
    pub holder: Holder,
    /// What is said of the topic.
    pub claim: Claim,
    /// The span as written, without determiners and fillers: "horror", "spicy food", "The Matrix".
    /// For a fact, its value. After "yes" or "I loved it", it comes from the previous turn.
    pub topic: String,
    /// How sure the reader is that this was meant, from 0 to 1.
    pub confidence: f32,
    /// How strongly it is felt, from 0 to 1: 1 for "love" and "hate", 0.7 for "like" and "dislike",
    /// 0.4 for "quite like". It is 1 for claims that have no degrees.
    pub strength: f32,
    /// False for a wish of the moment: "tonight I want something funny". Only
    /// [`Likes`](Claim::Likes) and [`Dislikes`](Claim::Dislikes) can pass.
    pub lasting: bool,
}

impl Statement {
    /// A sure, lasting statement.
    pub fn new(holder: Holder, claim: Claim, topic: impl Into<String>, strength: f32) -> Self {
        Self { holder, claim, topic: topic.into(), confidence: 1.0, strength, lasting: true }
    }
}

/// The person that a statement is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    /// The speaker.
    User,
    /// Someone else: a relation in lower case ("sister"; "mother" for "mum" too) or a name as
    /// written ("Theo", also for "my son Theo").
    Other(String),
}

/// What a statement says of its topic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    /// "I love jazz."
    Likes,
    /// "I've gone off tea."
    Dislikes,
    /// A hard rule: "never horror", "I can't eat gluten".
    Never,
    /// "I'm allergic to nuts."
    Allergic,
    /// "I'm gluten intolerant."
    Intolerant,
    /// Takes back a rule, an allergy or an intolerance, if there is one: "horror is fine now".
    Allowed,
    /// "I've already seen Alien." The topic is the title.
    Seen,
    /// "I live in Leeds."
    Fact {
        /// What the topic is the value of. The grammar gives "name", "lives in", "comes
        /// from", "works as", "works at", "diet", or a relation such as "son", whose value is a name.
        attribute: String,
    },
    /// A fact that joins the others with its attribute: "I also work as a DJ".
    Detail {
        /// What the topic is a value of.
        attribute: String,
    },
    /// "From now on give me prices in euros." The topic is the whole instruction.
    Instruction,
    /// "Dentist on Friday." The topic is what is planned.
    Plan {
        /// The words for its day.
        when: String,
    },
}

/// Something that the user said, with the context that helps to read it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Utterance<'a> {
    /// The user's words.
    pub text: &'a str,
    /// What the assistant said just before, or nothing.
    pub previous: &'a str,
    /// The catalogue's tags and titles that occur in either.
    pub names: Vec<&'a str>,
}

impl<'a> Utterance<'a> {
    /// The user's words, with no context.
    pub fn new(text: &'a str) -> Self {
        Self { text, previous: "", names: Vec::new() }
    }

    /// Adds the assistant's turn that this answers, which gives "yes", "mostly jazz" and "I loved
    /// it" their meaning. That turn states nothing by itself.
    #[must_use]
    pub fn after(mut self, previous: &'a str) -> Self {
        self.previous = previous;
        self
    }

    /// Adds the tags and titles that occur in the text or in the previous turn, in any letter case.
    /// Each is read as one word, so "Never Let Me Go" is not a hard rule.
    #[must_use]
    pub fn with_names(mut self, names: &[&'a str]) -> Self {
        self.names = names.to_vec();
        self
    }
}
