//! Comparing goals, views and actions as words, and carrying an action over to another goal.

/// The words that are compared of a goal or an action.
pub(super) const MAX_WORDS: usize = 96;
/// The longest run of words that stands for another, as "red box" does for "shelf".
const MAX_SWAP: usize = 3;

/// The words of a goal or an action, in their normal form.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct WordList(pub Vec<String>);

/// The distinct words of a longer text, in order.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct WordSet(Vec<String>);

/// Runs of words in an old episode, and what stands in their place now.
#[derive(Debug, Clone, Default)]
pub(super) struct Substitutions(Vec<(Vec<String>, Vec<String>)>);

impl WordList {
    pub fn new(text: &str) -> Self {
        Self(words(text).into_iter().take(MAX_WORDS).collect())
    }

    pub fn text(&self) -> String {
        self.0.join(" ")
    }

    /// Whether they differ at most in the marks within their words, as "v1.2" and "v1 2" do.
    pub fn spells(&self, other: &Self) -> bool {
        self.0.iter().flat_map(|word| pieces(word)).eq(other.0.iter().flat_map(|word| pieces(word)))
    }

    /// An action's first word says what kind of action it is.
    pub fn has_verb_of(&self, other: &Self) -> bool {
        self.0.first() == other.0.first()
    }

    pub fn objects(&self) -> &[String] {
        self.0.get(1..).unwrap_or_default()
    }

    /// From 0 to 1: the share of both that they have in the same order.
    pub fn likeness(&self, other: &Self) -> f32 {
        2.0 * common(&self.0, &other.0).len() as f32 / (self.0.len() + other.0.len()).max(1) as f32
    }

    /// Each run of words in which they differ: this one's, and the other's.
    pub fn differences<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a [String], &'a [String])> {
        let places = common(&self.0, &other.0).into_iter().chain([(self.0.len(), other.0.len())]);
        let runs = places.scan((0, 0), |last, (a, b)| {
            let (from, to) = std::mem::replace(last, (a + 1, b + 1));
            Some((&self.0[from..a], &other.0[to..b]))
        });
        runs.filter(|(own, theirs)| !own.is_empty() || !theirs.is_empty())
    }

    /// The same as [`Self::likeness`] for actions, which are nothing alike unless their verbs are.
    pub fn fit(&self, other: &Self) -> f32 {
        if self.has_verb_of(other) { self.likeness(other) } else { 0.0 }
    }
}

impl WordSet {
    pub fn new(text: &str) -> Self {
        let mut all = words(text);
        all.sort_unstable();
        all.dedup();
        Self(all)
    }

    pub fn has(&self, word: &String) -> bool {
        self.0.binary_search(word).is_ok()
    }

    /// The share of `words` that it has.
    pub fn share_of(&self, words: &[String]) -> f32 {
        words.iter().filter(|word| self.has(word)).count() as f32 / words.len().max(1) as f32
    }

    pub fn likeness(&self, other: &Self) -> f32 {
        let both = self.0.iter().filter(|word| other.has(word)).count();
        both as f32 / (self.0.len() + other.0.len() - both).max(1) as f32
    }
}

impl Substitutions {
    /// Learns from where `old` and `new` differ, if they are alike otherwise.
    pub fn align(&mut self, old: &WordList, new: &WordList) {
        if old.likeness(new) < 0.45 {
            return;
        }
        for (from, to) in old.differences(new) {
            let is_short = |run: &[String]| (1..=MAX_SWAP).contains(&run.len());
            if is_short(from) && is_short(to) && self.0.iter().all(|(known, _)| known != from) {
                self.0.push((from.to_vec(), to.to_vec()));
            }
        }
    }

    pub fn apply(&self, phrase: &WordList) -> WordList {
        let (mut rest, mut adapted) = (phrase.0.as_slice(), Vec::new());
        while let Some(word) = rest.first() {
            let (length, words) = match self.0.iter().find(|(from, _)| rest.starts_with(from)) {
                Some((from, to)) => (from.len(), to.as_slice()),
                None => (1, std::slice::from_ref(word)),
            };
            adapted.extend_from_slice(words);
            rest = &rest[length..];
        }
        WordList(adapted)
    }
}

/// Words that touch stay one, so that a Chinese verb of two characters is still the first word.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut end) = (Vec::<String>::new(), 0);
    for word in nearlore_text::words(text) {
        match words.last_mut() {
            Some(last) if word.span.start == end => last.push_str(&word.text),
            _ => words.push(word.text),
        }
        end = word.span.end;
    }
    words
}

/// The runs of letters and digits in a text.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|piece| !piece.is_empty())
}

/// The places of a longest common subsequence.
fn common(a: &[String], b: &[String]) -> Vec<(usize, usize)> {
    let width = b.len() + 1;
    let mut lengths = vec![0u16; (a.len() + 1) * width];
    for (i, j) in (0..a.len()).rev().flat_map(|i| (0..b.len()).rev().map(move |j| (i, j))) {
        let skipped = lengths[(i + 1) * width + j].max(lengths[i * width + j + 1]);
        lengths[i * width + j] =
            if a[i] == b[j] { lengths[(i + 1) * width + j + 1] + 1 } else { skipped };
    }
    let (mut i, mut j, mut places) = (0, 0, Vec::new());
    while i < a.len() && j < b.len() {
        if a[i] == b[j] {
            places.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if lengths[(i + 1) * width + j] >= lengths[i * width + j + 1] {
            i += 1;
        } else {
            j += 1;
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_is_carried_over_to_a_goal_that_differs_in_places() {
        let mut swaps = Substitutions::default();
        let [old, new] = ["Put the red cup in the sink.", "Put the old blue cup in the oven."];
        swaps.align(&WordList::new(old), &WordList::new(new));
        let adapted = swaps.apply(&WordList::new("move red cup to sink"));
        assert_eq!(adapted.text(), "move old blue cup to oven");
        swaps.align(&WordList::new("open it"), &WordList::new("something else entirely"));
        assert_eq!(swaps.apply(&WordList::new("open it")).text(), "open it");
    }
}
