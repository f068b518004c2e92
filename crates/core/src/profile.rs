//! The profile: a short narrative of the strongest beliefs.
//!
//! An [`Outline`] says what the narrative must claim. It can word itself plainly, and it can check
//! a model's wording against those claims.

use nearlore_protocol::codec;
use nearlore_text::normalize;

use crate::catalog::Catalog;
use crate::{Basis, Belief, Claim, Subject};

/// The most likings and the most dislikes in a profile.
const LIKES: usize = 5;
const DISLIKES: usize = 3;
/// The most decades among them. Whoever likes old films likes half a dozen.
const DECADES: usize = 2;
/// Once it names this many likings, it leaves out those that actions show more faintly than `FAINT`.
const ENOUGH: usize = 3;
const FAINT: f32 = 0.4;
/// The longest wording, in bytes.
const MAX_BYTES: usize = 600;

/// Words that say the user likes what follows.
const FOR: &str = "adore appreciate back drawn enjoy enjoying fan favor favour favorite favorites favourite favourites fond \
    fondness gravitate interest interested keen like liking love loving passion passionate prefer preference soft taste";
/// Words that say the opposite.
const AGAINST: &str = "avoid avoiding away clear dislike hate skip";
/// Words that turn the next of those round.
const NEGATIONS: &str = "aren't don't isn't less little never no not rarely seldom";
/// Words that claim nothing. Any word outside these lists and the outline is a claim without evidence.
const NEUTRAL: &str = "a about above all along also although an and are as be besides big both but by coming deep do \
    especially even for from genre genres good great group has have however in is it keep mix more most much of often on \
    or other others out particular particularly really seem shy someone spot stay steer still strong such tend the them \
    things though time titles to too towards toward usually very well when while who with yet you you're your";

/// The beliefs that a profile must state.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Outline {
    /// Strong likings, strongest first, and then the decades in their order.
    pub loves: Vec<Subject>,
    /// Milder ones.
    pub likes: Vec<Subject>,
    /// Dislikes.
    pub dislikes: Vec<Subject>,
    /// Hard rules, intolerances and allergies. No model words these.
    rules: [Vec<Subject>; 3],
}

/// How a wording departs from the beliefs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Fault {
    #[error("it was empty, unfinished or too long")]
    Form,
    #[error("it said something for which there is no evidence")]
    Unsupported,
    #[error("it contradicted a belief")]
    Contradiction,
    #[error("it left out a belief")]
    Omission,
}

impl Outline {
    /// The outline of these beliefs, strongest first.
    pub fn of(beliefs: &[Belief]) -> Self {
        let mut outline = Self::default();
        let claims = beliefs.iter().map(|belief| &belief.claim);
        let own = claims.filter(|claim| claim.is_own_and_general() && claim.is_taste());
        let (rules, tastes): (Vec<&Claim>, Vec<_>) = own.partition(|claim| claim.is_rule());
        for rule in rules {
            let kind = usize::from(rule.is_medical()) + usize::from(rule.basis == Basis::Allergy);
            outline.rules[kind].push(rule.subject.clone());
        }
        // A concept's name is a list of words that reads badly, so it gets only a place left over.
        let (concepts, named): (Vec<&Claim>, Vec<_>) =
            tastes.into_iter().partition(|claim| matches!(claim.subject, Subject::Concept { .. }));
        let spare = 3usize.saturating_sub(named.len());
        let mut decades = Vec::new();
        for claim in named.into_iter().chain(concepts.into_iter().take(spare)) {
            let is_faint = claim.basis == Basis::Observed
                && !claim.pinned
                && (0.0..FAINT).contains(&claim.strength);
            if is_faint && outline.loves.len() + outline.likes.len() >= ENOUGH {
                continue;
            }
            // Actions form no other topic.
            if claim.basis == Basis::Observed && matches!(claim.subject, Subject::Topic(_)) {
                decades.push(&claim.subject);
                if decades.len() > DECADES {
                    continue;
                }
            }
            let name = words(claim.subject.name());
            let repeats = outline.claims().any(|(held, _)| words(held.name()) == name);
            let liked = outline.loves.len() + outline.likes.len();
            let (list, has_room) = match (claim.strength > 0.0, claim.is_strong()) {
                (true, true) => (&mut outline.loves, liked < LIKES),
                (true, false) => (&mut outline.likes, liked < LIKES),
                (false, _) => {
                    let has_room = outline.dislikes.len() < DISLIKES;
                    (&mut outline.dislikes, has_room)
                }
            };
            if has_room && !repeats {
                list.push(claim.subject.clone());
            }
        }
        for list in [&mut outline.loves, &mut outline.likes, &mut outline.dislikes] {
            list.sort_by_cached_key(|it| decades.contains(&it).then(|| it.name().to_owned()));
        }
        outline
    }

    /// Whether there is nothing for a model to word.
    pub fn is_empty(&self) -> bool {
        self.claims().next().is_none()
    }

    /// Changes when a wording would have to: not when beliefs merely swap places.
    pub fn digest(&self) -> [u8; 16] {
        let lists = [("love", &self.loves), ("like", &self.likes), ("dislike", &self.dislikes)];
        let mut claims: Vec<String> = lists
            .iter()
            .flat_map(|(verb, list)| list.iter().map(move |subject| format!("{verb} {subject}")))
            .collect();
        claims.sort();
        codec::digest(claims)
    }

    /// The profile: the tastes in a `wording` that has passed [`Self::check`], or else plainly, and
    /// then the hard rules.
    pub fn narrative(&self, wording: Option<&str>) -> String {
        let like = if self.loves.is_empty() { "You like" } else { "You also like" };
        let tastes =
            [("You love", &self.loves), (like, &self.likes), ("You tend to avoid", &self.dislikes)];
        let rules = ["You never want", "You are intolerant of", "You are allergic to"];
        let rules = rules.into_iter().zip(&self.rules);
        let plain = tastes.into_iter().filter(|_| wording.is_none()).chain(rules);
        let plain = plain
            .filter(|(_, list)| !list.is_empty())
            .map(|(start, list)| format!("{start} {}.", Self::list(list)));
        match wording.map(str::to_owned).into_iter().chain(plain).collect::<Vec<_>>().join(" ") {
            text if text.is_empty() => "Nothing is known of your taste yet.".to_owned(),
            text => text,
        }
    }

    /// Subjects as "a, b and c".
    pub fn list(subjects: &[Subject]) -> String {
        let names: Vec<String> = subjects.iter().map(ToString::to_string).collect();
        match names.split_last() {
            Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
            _ => names.concat(),
        }
    }

    /// Accepts a wording only if it names every subject, each after a verb of the right stance,
    /// and says nothing else.
    pub fn check(&self, wording: &str, catalog: &Catalog) -> Result<(), Fault> {
        let wording = wording.trim();
        if wording.len() > MAX_BYTES
            || !wording.ends_with(['.', '!'])
            || wording.contains(char::is_control)
        {
            return Err(Fault::Form);
        }
        let claims: Vec<(&Subject, bool)> = self.claims().collect();
        // Each subject by its name and as it is worded, with its place among the claims.
        let mut names = Vec::new();
        for (place, (subject, _)) in claims.iter().enumerate() {
            names.extend([subject.name(), &subject.to_string()].map(|name| (words(name), place)));
        }
        names.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        let mut named = vec![false; claims.len()];
        let tags: Vec<String> = catalog.tags.themes().map(normalize).collect();
        let listed = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);

        let all = words(wording);
        let (mut rest, mut stance, mut negated) = (all.as_slice(), None, false);
        while let Some(word) = rest.first() {
            let mut used = 1;
            if let Some((name, place)) =
                names.iter().find(|(name, _)| !name.is_empty() && rest.starts_with(name))
            {
                if negated || stance != Some(claims[*place].1) {
                    return Err(Fault::Contradiction);
                }
                (named[*place], used) = (true, name.len());
            } else if word == "." {
                // A negation that turned nothing round, as in "horror, not really", may turn anything.
                if negated {
                    return Err(Fault::Contradiction);
                }
                stance = None;
            } else if listed(FOR, word) || listed(AGAINST, word) {
                // "A dislike of things like horror" keeps its first verb's stance.
                if word != "like"
                    || stance != Some(false)
                    || negated
                    || all[..all.len() - rest.len()].last().is_some_and(|last| last == "you")
                {
                    stance = Some(listed(FOR, word) != std::mem::take(&mut negated));
                }
            } else if listed(NEGATIONS, word) {
                negated = true;
            } else if !listed(NEUTRAL, word) || tags.contains(word) {
                return Err(Fault::Unsupported);
            }
            rest = &rest[used..];
        }
        if named.iter().all(|&named| named) { Ok(()) } else { Err(Fault::Omission) }
    }

    fn claims(&self) -> impl Iterator<Item = (&Subject, bool)> {
        let liked = self.loves.iter().chain(&self.likes).map(|subject| (subject, true));
        liked.chain(self.dislikes.iter().map(|subject| (subject, false)))
    }
}

/// Normalised words, with a "." for each end of a sentence.
fn words(text: &str) -> Vec<String> {
    const ENDS: [char; 4] = ['.', '!', '?', ';'];
    let sentences = text.split_inclusive(ENDS).flat_map(|sentence| {
        let end = sentence.ends_with(ENDS).then(|| ".".to_owned());
        nearlore_text::words(sentence).map(|word| word.text).chain(end)
    });
    sentences.collect()
}
