//! The groups of foods in `allergens.txt`, such as shellfish, and where a text speaks of one.

use std::sync::LazyLock;

use nearlore_text::{is_in_compound, singular, words};

use super::denial::Mention;

/// A word this long also counts at the start or the end of a longer one, as "cheese" does in
/// "cheesecake". A shorter one would find "cod" in "code".
const COMPOUND_FROM: usize = 5;

pub(super) static GROUPS: LazyLock<Vec<Group>> = LazyLock::new(|| {
    let mut groups: Vec<Group> = Vec::new();
    let lines = include_str!("allergens.txt").lines().filter(|line| !line.starts_with('#'));
    for (key, list) in lines.filter_map(|line| line.split_once(": ")) {
        groups.extend((key == "names").then(Group::default));
        let group = groups.last_mut().expect("the file starts with names");
        let terms = match key {
            "names" => &mut group.names,
            "members" => &mut group.members,
            "dishes" => &mut group.dishes,
            _ => &mut group.except,
        };
        terms.extend(list.split(", ").map(|term| {
            let any = term.ends_with('*').then(String::new);
            words(term).map(|word| singular(&word.text)).chain(any).collect()
        }));
    }
    groups
});

/// Words that follow each other, each in the singular. An empty one stands for any word.
pub(super) type Term = Vec<String>;

/// The file says what each list is for.
#[derive(Debug, Default)]
pub(super) struct Group {
    pub names: Vec<Term>,
    pub members: Vec<Term>,
    pub dishes: Vec<Term>,
    pub except: Vec<Term>,
}

impl Group {
    pub fn named(name: &Term) -> Option<&'static Self> {
        GROUPS.iter().find(|group| group.names.contains(name))
    }

    /// This group, and every group within it.
    pub fn with_subgroups(&'static self) -> Vec<&'static Self> {
        let (mut groups, mut at) = (vec![self], 0);
        while let Some(&group) = groups.get(at) {
            for inner in group.members.iter().filter_map(Self::named) {
                if !groups.iter().any(|known| std::ptr::eq(*known, inner)) {
                    groups.push(inner);
                }
            }
            at += 1;
        }
        groups
    }

    /// The groups that have `term` among their members, at any depth, and are not within it.
    pub fn around(term: &Term) -> impl Iterator<Item = &'static Self> {
        let within = Self::named(term).map(Self::with_subgroups).unwrap_or_default();
        let has = |group: &&Self| group.names.contains(term) || group.members.contains(term);
        GROUPS.iter().filter(move |&group| {
            !within.iter().any(|inner| std::ptr::eq(*inner, group))
                && group.with_subgroups().iter().any(has)
        })
    }

    /// Whether the `len` words `at` this place are part of something that only looks like a member.
    pub fn excepts(&self, field: &[Mention], at: usize, len: usize) -> bool {
        self.except.iter().any(|term| {
            // "Not dairy-free cheese" is cheese.
            let needs_trust = term.iter().any(|word| word.is_empty() || word.ends_with("free"))
                || term[0].ends_with("less");
            let mut starts = (at + len).saturating_sub(term.len())..=at;
            !(needs_trust && field[at].is_in_doubt)
                && starts.any(|start| is_at(term, &field[start..], false))
        })
    }
}

/// Whether a term counts within longer words even for a plain rule.
pub(super) fn forms_compounds(term: &Term) -> bool {
    matches!(&term[..], [word] if word.len() >= COMPOUND_FROM)
}

/// Whether `field` starts with the term.
pub(super) fn is_at(term: &Term, field: &[Mention], in_compounds: bool) -> bool {
    let fits = |(at, (word, found)): (usize, (&String, &Mention))| {
        let is_part = in_compounds && is_in_compound(word, &found.word);
        (at == 0 || found.is_joined) && (word.is_empty() || *word == found.word || is_part)
    };
    term.len() <= field.len() && term.iter().zip(field).enumerate().all(fits)
}
