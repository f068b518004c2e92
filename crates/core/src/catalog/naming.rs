//! Giving each concept a name that a person can read.

use std::collections::BTreeMap;

use foldhash::HashSet;
use nearlore_text::Phrase;

use super::{ItemIndex, Lexicon, Tree};

/// Two terms make a name, or up to this many where two would repeat another leaf's.
const MOST_TERMS: usize = 4;

/// Names each concept after the tags and phrases that are common within it and rare elsewhere.
pub(super) fn name_concepts(tree: &mut Tree, words: &Lexicon, tags: &Lexicon) {
    let leaves: HashSet<u32> = tree.all_leaves().collect();
    let mut taken = HashSet::default();
    let concepts: Vec<u32> =
        (0..tree.nodes.len() as u32).filter(|&node| tree.is_concept(node)).collect();
    for id in concepts {
        let mut terms = telling_terms(tree.members(id), tree.leaves.len(), words, tags);
        if terms.is_empty() {
            terms.push("miscellany");
        }
        let mut names = (2.min(terms.len())..=terms.len()).map(|count| terms[..count].join(", "));
        let plain = terms[..2.min(terms.len())].join(", ");
        let numbered = (2..).map(|number| format!("{plain} ({number})"));
        let unique = names
            .by_ref()
            .chain(numbered)
            .find(|name| taken.insert((leaves.contains(&id), name.clone())));
        tree.nodes[id as usize].name = unique.expect("numbers do not run out");
    }
}

/// The best terms for a group, best first, none repeating another's words.
fn telling_terms<'a>(
    group: &[ItemIndex],
    items: usize,
    words: &'a Lexicon,
    tags: &'a Lexicon,
) -> Vec<&'a str> {
    let mut scored = Vec::new();
    // A tag was chosen to describe items; a word only happens to be there.
    for (lexicon, preference) in [(tags, 2.0), (words, 1.0)] {
        let mut counts: BTreeMap<u32, usize> = BTreeMap::new();
        for &(term, _) in group.iter().flat_map(|&item| lexicon.vector(item)) {
            *counts.entry(term).or_default() += 1;
        }
        for (term, count) in counts.into_iter().filter(|&(_, count)| count > 1) {
            let share = count as f32 / group.len() as f32;
            let lift = share * (items + 1) as f32 / lexicon.frequency(term) as f32;
            let fragment = if lexicon.terms()[term as usize].theme { 1.0 } else { 0.4 };
            scored.push((preference * fragment * share * libm::logf(lift), lexicon.label(term)));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut chosen: Vec<&str> = Vec::new();
    for (_, label) in scored.into_iter().filter(|&(score, _)| score > 0.0) {
        let repeats =
            |other: &&str| Phrase::new(label).is_in(other) || Phrase::new(other).is_in(label);
        if !chosen.iter().any(repeats) {
            chosen.push(label);
        }
        if chosen.len() == MOST_TERMS {
            break;
        }
    }
    chosen
}
