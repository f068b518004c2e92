//! The privacy filter: the only code that builds something to leave the device.

mod budget;
mod layout;
mod prose;

use nearlore_protocol::{
    Epoch, Invitation, Sealed, Share, Terms, Transition, Unit, Upload, Vocabulary, VocabularyId,
    WireRequest,
};
use nearlore_text::{normalize, one_line};

pub use self::budget::{Budget, SkipReason, Spending};
pub use self::prose::Occasion;
use crate::catalog::{Catalog, Item, ItemIndex, Tree};
use crate::rank::{PeerModel, choose_cohort};
use crate::{Event, Experience, unit};

/// How many of the newest choices can be shared or serve as context.
const CHOICES: usize = 32;

/// What an upload is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// Whole units between concepts, for the coordinator to read.
    Units,
    /// The same units in parts, each sealed.
    Steps,
    /// Items with their cohorts, and reasons, each sealed.
    Choices,
}

/// The part of a history that sharing may draw on.
#[derive(Debug, Clone)]
pub struct Shareable {
    /// Those that turned out well, newest first.
    units: Vec<Unit>,
    /// The items that the user took to, newest first.
    choices: Vec<ItemIndex>,
    /// The step to the newest of them.
    latest: Option<Unit>,
}

/// Shares that may be sent: a few, within the bounds that the noise assumes, in an order that
/// tells nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Disclosure {
    vocabulary: VocabularyId,
    form: Form,
    terms: Terms,
    shares: Vec<Share>,
}

impl Shareable {
    /// Reads `events`, oldest first, as if none were about an item with a `sensitive` tag. Those
    /// shape no share, not even as context. Nor does an item that the app's `catalog` lacks, unless
    /// the user's `own` catalogue links it to one there.
    pub fn of(catalog: &Catalog, own: &Catalog, events: &[Event], sensitive: &[String]) -> Self {
        let key = |tag: &String| normalize(&one_line(tag));
        let sensitive: Vec<String> = sensitive.iter().map(key).collect();
        let is_sensitive = |tag: &String| sensitive.contains(&key(tag));
        let is_allowed = |item: &Item| sensitive.is_empty() || !item.tags.iter().any(is_sensitive);
        let mut experience = Experience::default();
        for event in events {
            // The app's items have the same positions in both catalogues.
            let is_listed = |id| catalog.item(own.listed_id(id)).is_some();
            if event.item().is_some_and(|id| is_listed(id) && own.descriptions(id).all(is_allowed))
            {
                experience.observe(own, event);
            }
        }
        let steps: Vec<_> = unit::steps(catalog, &experience).collect();
        Self {
            units: unit::rewarding(&steps),
            choices: experience.liked().take(CHOICES).collect(),
            latest: steps.iter().find(|&&(_, outcome)| outcome > 0.0).map(|&(unit, _)| unit),
        }
    }

    /// The newest shares that fit in one upload. Cohorts are chosen by what `peers` knows.
    pub fn disclose(
        &self,
        catalog: &Catalog,
        peers: Option<&PeerModel>,
        form: Form,
        terms: Terms,
    ) -> Disclosure {
        let choice = |at: usize| Share::Choice {
            cohort: choose_cohort(catalog, peers, &self.choices, at),
            item: self.choices[at] as u32,
        };
        let choices = (0..self.choices.len()).filter(|_| form == Form::Choices).map(choice);
        // In a smaller catalogue, the one concept would all but name the item.
        let hides = catalog.built_from() >= Tree::MIN_ITEMS;
        let candidates = choices.chain(shares_of(&self.units, form)).filter(|_| hides);
        Disclosure::filter(catalog.vocabulary(), form, terms, candidates)
    }
}

/// The units, whole or in the parts that `form` takes.
pub fn shares_of(units: &[Unit], form: Form) -> Vec<Share> {
    let units = units.iter().copied();
    let step = |Unit { condition, transition: Transition { destination, .. }, .. }| Share::Step {
        condition,
        destination,
    };
    let reasons = units.clone().map(|Unit { condition, transition, reasoning }| Share::Reason {
        condition,
        direction: transition.direction,
        reasoning,
    });
    match form {
        Form::Units => units.map(Share::Unit).collect(),
        Form::Steps => units.map(step).chain(reasons).collect(),
        Form::Choices => reasons.collect(),
    }
}

impl Disclosure {
    /// Keeps the first of `candidates` that there is room for, such as those from the outbox.
    pub fn filter(
        vocabulary: &Vocabulary,
        form: Form,
        terms: Terms,
        candidates: impl IntoIterator<Item = Share>,
    ) -> Self {
        let mut disclosure = Self { vocabulary: vocabulary.id(), form, terms, shares: Vec::new() };
        for share in candidates.into_iter().filter(|share| share.fits(vocabulary, &terms)) {
            if disclosure.has_room(&share) {
                disclosure.shares.push(share);
            }
        }
        disclosure.shares.sort_unstable();
        disclosure
    }

    /// Exactly what would be sent.
    pub fn shares(&self) -> &[Share] {
        &self.shares
    }

    /// The message that carries the shares. `None` if the invitation's keys cannot seal.
    pub fn request(&self, invitation: &Invitation, epoch: Epoch) -> Option<WireRequest> {
        let (token, vocabulary) = (invitation.token, self.vocabulary);
        if self.form == Form::Units {
            let shares = self.shares.clone();
            return Some(WireRequest::Upload(Upload { token, vocabulary, epoch, shares }));
        }
        let slots: Vec<_> = self.shares.iter().map(|share| share.slot(&self.terms)).collect();
        let seal = |slot| {
            let share = slots.iter().position(|&own| own == Some(slot)).map(|at| &self.shares[at]);
            invitation.keys.seal(epoch, slot, share)
        };
        let envelopes = self.terms.slots().map(seal).collect::<Option<_>>()?;
        Some(WireRequest::Sealed(Sealed { token, vocabulary, epoch, envelopes }))
    }

    fn has_room(&self, share: &Share) -> bool {
        let limit = match (share, self.form) {
            (Share::Unit(_), Form::Units)
            | (Share::Step { .. }, Form::Steps)
            | (Share::Reason { .. }, Form::Steps | Form::Choices) => Terms::UNITS,
            (Share::Choice { .. }, Form::Choices) => self.terms.choices(),
            (Share::Prose { .. }, _) => 1,
            _ => 0,
        };
        let alike = |kept: &&Share| std::mem::discriminant(*kept) == std::mem::discriminant(share);
        let clashes = |kept: &Share| match (kept, share) {
            (Share::Unit(a), Share::Unit(b)) => {
                a.transition.destination == b.transition.destination
            }
            _ => kept.slot(&self.terms) == share.slot(&self.terms),
        };
        self.shares.iter().filter(alike).count() < limit && !self.shares.iter().any(clashes)
    }
}

/// A share in words, saying all that it holds and no more. `None` if it is of another catalogue.
pub fn describe(
    vocabulary: &Vocabulary,
    catalog: &Catalog,
    peers: Option<&PeerModel>,
    share: &Share,
) -> Option<String> {
    let name = |names: &[String], at: u32| names.get(at as usize).cloned();
    let after = |at| Some(format!("After “{}”", name(vocabulary.conditions(), at)?));
    Some(match share {
        Share::Unit(unit) => vocabulary.sentence(unit)?,
        Share::Step { condition, destination } => {
            let destination = name(vocabulary.destinations(), destination.0)?;
            format!("{}, went to “{destination}”.", after(condition.0)?)
        }
        Share::Choice { cohort, item } => {
            let title = catalog.items().get(*item as usize)?.label();
            let learned = peers.and_then(|peers| peers.cohort_name(*cohort)).map(str::to_owned);
            match learned.or_else(|| name(vocabulary.conditions(), cohort.0))? {
                _ if *cohort == Tree::FRESH_START => format!("Someone chose “{title}”."),
                cohort => format!("Someone in the “{cohort}” cohort chose “{title}”."),
            }
        }
        Share::Reason { condition, direction, reasoning } => {
            let because = vocabulary.because(*reasoning);
            format!("{}, {}, because {because}.", after(condition.0)?, direction.past())
        }
        Share::Prose { condition, direction, text } => {
            format!("{}, {}, because “{text}”.", after(condition.0)?, direction.past())
        }
        _ => return None,
    })
}
