//! Who a clause is about.

use nearlore_core::Holder;

use super::pattern::Words;
use super::words::{self, Shape, Word};
use crate::relation::relation_key;

#[derive(Clone, Default)]
pub(super) struct Subject {
    pub holders: Vec<Holder>,
    /// The relation and the name of "my son Theo".
    pub introduced: Option<(String, String)>,
    /// "We" may be a company and "Excel" is no person, so only a protection is believed of them.
    pub doubtful: bool,
}

impl Subject {
    pub fn user() -> Self {
        Self { holders: vec![Holder::User], ..Self::default() }
    }

    fn other(name: String) -> Self {
        Self { holders: vec![Holder::Other(name)], ..Self::default() }
    }

    /// The subject that the words start with, and the rest. `last` is who "he" or "she" would be.
    pub fn read<'w>(
        source: &str,
        words: &'w [Word],
        last: Option<&Self>,
    ) -> Option<(Self, &'w [Word])> {
        if let Some(rest) = words.after("i") {
            // "I Love Lucy" is a title.
            return (!rest.first()?.is_title() || rest[0].shape == Shape::Name)
                .then(|| (Self::user(), rest));
        }
        if let Some(rest) = words.after("we") {
            return Some((Self { doubtful: true, ..Self::user() }, rest));
        }
        if let Some(rest) = words.after("he|she") {
            let last = last.filter(|last| matches!(last.holders[..], [Holder::Other(_)]))?;
            return Some((last.clone(), rest));
        }
        let Some((mut subject, rest)) = relative(source, words) else {
            let (name, rest) = name(source, words)?;
            let subject = Self { doubtful: true, ..Self::other(name) };
            return rest.starts("is|'s|has|can|does").then_some((subject, rest));
        };
        if let Some(rest) = rest.after("and i both?") {
            subject.holders.push(Holder::User);
            return Some((subject, rest));
        }
        Some((subject, rest.after("says|said|told_me that? he|she").unwrap_or(rest)))
    }
}

/// "My little sister", "Mum" or "our son, Theo,".
fn relative<'w>(source: &str, words: &'w [Word]) -> Option<(Subject, &'w [Word])> {
    let owned = words.after("my|our little|big|older|younger|eldest|oldest|youngest|best?");
    let bare = words.starts("mum|mom|dad|grandma|grandpa|gran|grandad").then_some(words);
    let (relation, rest) = owned.or(bare)?.split_first()?;
    let relation = relation_key(&relation.text)?;
    let between_commas = rest.after(",").and_then(|rest| {
        let (name, rest) = name(source, rest)?;
        Some((name, rest.after(",")?))
    });
    Some(match between_commas.or_else(|| name(source, rest)) {
        Some((name, rest)) => {
            (Subject { introduced: Some((relation, name.clone())), ..Subject::other(name) }, rest)
        }
        None => (Subject::other(relation), rest),
    })
}

fn name<'w>(source: &str, words: &'w [Word]) -> Option<(String, &'w [Word])> {
    // Inside a sentence a capital makes a name even of "Will" or "May".
    let is_name = |word: &&Word| {
        word.shape == Shape::Proper || word.shape == Shape::Initial && word.classes.0 == 0
    };
    let (name, rest) = words.split_at(words.iter().take(2).take_while(is_name).count());
    let written = &source[words::span(name)];
    let written = written.strip_suffix("'s").or(written.strip_suffix("’s")).unwrap_or(written);
    (!name.is_empty()).then(|| (written.to_owned(), rest))
}
