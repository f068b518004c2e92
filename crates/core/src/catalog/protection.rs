//! Which items a rule, an allergy or an intolerance keeps out by their words. In doubt, it does.
//!
//! The title, each tag and the description are read apart. An allergy or an intolerance also covers
//! compounds and the groups around its subject: kiwi covers kiwifruit, and prawns cover "contains
//! shellfish".

use nearlore_text::keywords;

use super::Catalog;
use super::allergens::{GROUPS, Group, Term, forms_compounds, is_at};
use super::denial::{Mention, mentions};

/// These narrow nothing: "dairy products" is dairy, and "raw tomatoes" is in a tomato salad.
const GENERIC: &str = "all any anything containing kind type product based raw fresh cooked \
    fruit seed oil protein";

/// Something to look for in an item's text.
struct Search<'a> {
    term: &'a Term,
    in_compounds: bool,
    /// The groups whose exceptions apply.
    groups: [&'a Group; 2],
    /// For a dish: the group that the item may say it is free of.
    unless_free_of: Option<&'a Group>,
}

impl Catalog {
    /// The items that a protection against `subject` keeps out, in no order and perhaps twice.
    ///
    /// Each covers the members of a group that it names. A `medical` one also covers compounds, as
    /// "nut" does "walnut", and the groups around it, as "prawn" does "contains shellfish".
    pub(super) fn kept_out(&self, subject: &str, medical: bool) -> Vec<u32> {
        let (index, mut whole) = (self.index(), keywords(subject));
        let is_generic = |word: &String| GENERIC.split(' ').any(|generic| generic == word);
        let bare: Term = whole.iter().filter(|word| !is_generic(word)).cloned().collect();
        if medical && !bare.is_empty() || Group::named(&bare).is_some() {
            whole = bare;
        }
        let (mut items, mut terms) = (Vec::new(), vec![whole.clone()]);
        if Group::named(&whole).is_none() {
            items = index.find(subject, medical);
            if medical {
                items.extend(index.affirming(&whole, true));
                terms.extend(known_terms(subject));
            }
        }

        let mut searches = Vec::new();
        for term in &terms {
            match Group::named(term) {
                Some(group) => searches.extend(Search::within(group, medical)),
                None if medical => items.extend(index.affirming(term, true)),
                None => {}
            }
            for group in Group::around(term).filter(|_| medical) {
                searches.extend(group.names.iter().map(|name| Search::new(name, group)));
            }
        }
        // The index knows the words of an item, but not their order.
        let found = searches.iter().flat_map(|it| index.affirming(it.term, it.in_compounds));
        let mut candidates: Vec<u32> = found.collect();
        candidates.sort_unstable();
        candidates.dedup();
        items.extend(candidates.into_iter().filter(|&item| {
            let fields: Vec<_> = self.items[item as usize].fields().map(mentions).collect();
            searches.iter().any(|search| search.is_in(&fields))
        }));
        items
    }
}

/// The allergens that a longer subject speaks of, as "cow's milk" does of milk.
fn known_terms(subject: &str) -> Vec<Term> {
    let fields = [mentions(subject)];
    let of_group = |group: &'static Group| {
        let terms = group.names.iter().chain(&group.members);
        terms.filter(|term| Search::new(term, group).is_in(&fields)).cloned()
    };
    GROUPS.iter().flat_map(of_group).collect()
}

impl<'a> Search<'a> {
    fn new(term: &'a Term, group: &'a Group) -> Self {
        Self { term, in_compounds: false, groups: [group; 2], unless_free_of: None }
    }

    /// For everything that `top` covers.
    fn within(top: &'static Group, medical: bool) -> Vec<Self> {
        let mut searches = Vec::new();
        for group in top.with_subgroups() {
            let lists = [(&group.names, None), (&group.members, None), (&group.dishes, Some(top))];
            for (terms, unless_free_of) in lists {
                // A member that is a group is looked for as that, with its own exceptions.
                let is_own =
                    |term: &&Term| !group.members.contains(term) || Group::named(term).is_none();
                searches.extend(terms.iter().filter(is_own).map(|term| Self {
                    term,
                    in_compounds: forms_compounds(term) || medical && group.names.contains(term),
                    groups: [top, group],
                    unless_free_of,
                }));
            }
        }
        searches
    }

    fn is_in(&self, fields: &[Vec<Mention>]) -> bool {
        let len = self.term.len();
        let counts = |field: &[Mention], at: usize| {
            is_at(self.term, &field[at..], self.in_compounds)
                && !field[at..at + len].iter().any(|word| word.is_denied)
                && !self.groups.iter().any(|group| group.excepts(field, at, len))
                && !self
                    .unless_free_of
                    .is_some_and(|it| is_free(fields, it) && !is_added(field, at))
        };
        fields.iter().any(|field| (0..field.len()).any(|at| counts(field, at)))
    }
}

/// Whether the item says that it is free of the group.
fn is_free(fields: &[Vec<Mention>], group: &Group) -> bool {
    let denies = |rest: &[Mention]| {
        group.names.iter().any(|name| is_at(name, rest, false) && rest[name.len() - 1].is_denied)
    };
    fields.iter().any(|field| (0..field.len()).any(|at| denies(&field[at..])))
}

/// Whether the word comes beside what was called free, as in "gluten-free soup with bread".
fn is_added(field: &[Mention], at: usize) -> bool {
    let mut since_denial = field[..at].iter().rev().take_while(|word| !word.is_denied);
    since_denial.any(|word| ["with", "contain"].contains(&word.word.as_str()))
}
