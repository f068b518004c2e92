//! The items in which each word occurs.

use foldhash::HashMap;
use nearlore_text::{is_in_compound, keywords};

use super::Item;
use super::denial::mentions;

/// For each word, by its singular, the items whose title, tags or description have it, ascending.
#[derive(Debug, Default)]
pub(super) struct WordIndex {
    affirmed: HashMap<String, Vec<u32>>,
    /// A nut-free cake is no mention of nuts.
    denied: HashMap<String, Vec<u32>>,
}

impl WordIndex {
    pub fn of(items: &[Item]) -> Self {
        let mut index = Self::default();
        for (item, listed) in (0..).zip(items) {
            for mention in listed.fields().flat_map(mentions) {
                let words = if mention.is_denied { &mut index.denied } else { &mut index.affirmed };
                let items = words.entry(mention.word).or_default();
                items.extend((items.last() != Some(&item)).then_some(item));
            }
        }
        index
    }

    /// The items that have every telling word of `text`. If it denies something itself, as
    /// "sugar-free" and "Without a Trace" do, then denied words count too.
    pub fn find(&self, text: &str, in_compounds: bool) -> Vec<u32> {
        let denies = text.split([' ', '-']).any(|word| {
            ["free", "no", "without"].iter().any(|denial| word.eq_ignore_ascii_case(denial))
        });
        let both = [&self.affirmed, &self.denied];
        having(&both[..=usize::from(denies)], &keywords(text), in_compounds)
    }

    /// The items that deny any word for which `counts` holds.
    pub fn denying(&self, counts: impl Fn(&String) -> bool) -> impl Iterator<Item = u32> {
        self.denied
            .iter()
            .filter(move |(word, _)| counts(word))
            .flat_map(|(_, items)| items)
            .copied()
    }

    /// The items that have all these words, and do not deny them.
    pub fn affirming(&self, words: &[String], in_compounds: bool) -> Vec<u32> {
        having(&[&self.affirmed], words, in_compounds)
    }
}

/// With `in_compounds`, a word also counts at the start or the end of a longer one.
fn having(
    indexes: &[&HashMap<String, Vec<u32>>],
    words: &[String],
    in_compounds: bool,
) -> Vec<u32> {
    let with_word = |word: &String| {
        let mut items: Vec<u32> = Vec::new();
        for index in indexes {
            if in_compounds {
                let longer = index.iter().filter(|(longer, _)| is_in_compound(word, longer));
                items.extend(longer.flat_map(|(_, items)| items));
            } else {
                items.extend(index.get(word).into_iter().flatten());
            }
        }
        items.sort_unstable();
        items.dedup();
        items
    };
    let both = |mut items: Vec<u32>, others: Vec<u32>| {
        items.retain(|item| others.binary_search(item).is_ok());
        items
    };
    words.iter().map(with_word).reduce(both).unwrap_or_default()
}
