//! A claim in words.

use crate::{Basis, Claim, Holder, Subject};

/// The first words of attributes that are verbs. Attributes are open, and any other is worded as
/// a noun, which reads well enough for a verb too: "Knits: socks".
const VERBS: &str = "attends can cannot coaches collects comes cooks cycles does drinks drives \
    eats gave goes grew grows has is keeps lived lives makes manages needs owns plays practises \
    prefers reads reports rides runs sells sings smokes speaks studied studies supports takes teaches used uses \
    volunteers was watches wears worked works writes";
const PREPOSITIONS: [&str; 8] = ["as", "at", "by", "for", "from", "in", "on", "with"];

impl Claim {
    /// The claim in words, such as "Likes horror" or "Your sister loves jazz".
    pub fn statement(&self) -> String {
        let sentence = match &self.subject {
            Subject::Fact { attribute, value } | Subject::Detail { attribute, value } => {
                match verb_of(attribute) {
                    Some(verb) => self.does(&format!("{verb} {value}")),
                    None if attribute == "did" => self.has("past", value),
                    None => self.has(attribute, value),
                }
            }
            Subject::Instruction(words) => self.has("instruction", words),
            Subject::Plan { what, when, date } => {
                let date = date.as_ref().map(|date| format!(" ({date})")).unwrap_or_default();
                self.has("plan", &format!("{what}, {when}{date}"))
            }
            subject => self.does(&format!("{} {subject}", self.stance())),
        };
        let mut letters = sentence.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        let sentence: String = first.chain(letters).collect();
        if self.ended { format!("No longer: {sentence}") } else { sentence }
    }

    fn does(&self, predicate: &str) -> String {
        match &self.holder {
            Holder::User => predicate.to_owned(),
            other => format!("{other} {predicate}"),
        }
    }

    fn has(&self, noun: &str, value: &str) -> String {
        match &self.holder {
            Holder::User => format!("{noun}: {value}"),
            other => format!("{other}'s {noun}: {value}"),
        }
    }

    fn stance(&self) -> &'static str {
        match (self.basis, self.strength, self.is_strong()) {
            (Basis::Allergy, 0.0, _) => "is not allergic to",
            (Basis::Intolerance, 0.0, _) => "is not intolerant of",
            (Basis::Allergy, ..) => "is allergic to",
            (Basis::Intolerance, ..) => "is intolerant of",
            (Basis::Rule, ..) => "never wants",
            (_, 0.0, _) => "does not mind",
            (_, 0.0.., true) => "loves",
            (_, 0.0.., false) => "likes",
            (Basis::Observed, _, false) => "tends to avoid",
            _ => "dislikes",
        }
    }
}

/// The attribute as a verb, such as "lives in", unless it is a noun, such as "phone number".
fn verb_of(attribute: &str) -> Option<String> {
    let (first, last) = (attribute.split(' ').next()?, attribute.rsplit(' ').next()?);
    let is_participle = ["ed", "en", "ing"].iter().any(|ending| first.ends_with(ending));
    match attribute {
        "member of" => Some("is a member of".to_owned()),
        "afraid of" | "learning" => Some(format!("is {attribute}")),
        _ if VERBS.split_whitespace().any(|verb| verb == first) => Some(attribute.to_owned()),
        _ if !PREPOSITIONS.contains(&last) => None,
        _ if is_participle => Some(format!("is {attribute}")),
        _ => Some(attribute.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_attribute_reads_as_a_verb_or_as_a_noun() {
        let worded = |holder: Holder, attribute: &str, value: &str| {
            let subject = Subject::Detail { attribute: attribute.into(), value: value.into() };
            Claim { holder, ..Claim::new(subject, 1.0, Basis::Stated) }.statement()
        };
        let other = |name: &str| Holder::Other(name.into());
        assert_eq!(worded(Holder::User, "plays", "cello"), "Plays cello");
        assert_eq!(worded(Holder::User, "shoe size", "9"), "Shoe size: 9");
        assert_eq!(worded(other("Kestrel"), "written in", "Go"), "Kestrel is written in Go");
        assert_eq!(worded(other("mother"), "age", "70"), "Your mother's age: 70");
    }
}
