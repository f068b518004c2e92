//! The wordings that state something, in the notation of [`super::pattern`]. The first that reads
//! a whole clause wins.

use nearlore_core::{Basis, Claim, Subject};

use self::Object::*;
use self::Sense::*;
use super::topics::Strictness;
use super::words::{Shape, Word};
use crate::lexicon::Class;
use crate::relation::takes_one_value;
use crate::statement::{MILD, fact, rule, taste};

/// What a wording says of its topic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sense {
    Love,
    Like,
    Wish,
    Dislike,
    Hate,
    Ban,
    /// "No horror" is a rule by itself, but within a request it only narrows that request.
    BareBan,
    Allergy,
    Intolerance,
    /// Takes back a dislike or a protection of any kind.
    Allow,
    /// Takes back only an allergy, or only an intolerance.
    Deny(Basis),
    Seen,
    Fact(&'static str),
    LeftDiet,
    /// "I used to…" states nothing, until "but not any more" gives it this sense.
    Former(&'static Sense),
}

impl Sense {
    /// What it claims of the user.
    pub fn claim(self, topic: &str) -> Option<Claim> {
        Some(match self {
            Love => taste(topic, 1.0),
            Like | Wish => taste(topic, MILD),
            Dislike => taste(topic, -MILD),
            Hate => taste(topic, -1.0),
            Ban | BareBan => rule(topic, Basis::Rule),
            Allergy => rule(topic, Basis::Allergy),
            Intolerance => rule(topic, Basis::Intolerance),
            Allow => taste(topic, 0.0),
            Deny(basis) => Claim::new(Subject::Topic(topic.into()), 0.0, basis),
            Seen => fact(Subject::SEEN, topic, false),
            Fact(attribute) => fact(attribute, topic, takes_one_value(attribute)),
            LeftDiet => return Fact("diet").claim(&format!("not {topic}")),
            Former(_) => return None,
        })
    }

    pub fn protects(self) -> bool {
        matches!(self, Ban | BareBan | Allergy | Intolerance)
    }

    pub fn lifts(self) -> bool {
        matches!(self, Allow | Deny(_))
    }

    pub fn strictness(self) -> Strictness {
        match self {
            Allow | Deny(_) | Former(Deny(_)) | Seen | Fact(_) | LeftDiet => Strictness::Exact,
            Allergy | Intolerance => Strictness::Loose,
            _ => Strictness::Plain,
        }
    }
}

/// What a wording's topic must look like.
#[derive(Clone, Copy)]
pub(super) enum Object {
    Any,
    /// Something written as a name, or known to be one.
    Title,
    /// A genre or one of the catalogue's names.
    Genre,
    /// That, or an allergen.
    Known,
    /// That, or one word that is no verb: "never opera", but not "never trust banks".
    Noun,
    Diet,
    /// The wording has no object, and means this topic.
    Implied(&'static str),
}

impl Object {
    pub fn admits(self, topic: &[Word], written: &str) -> bool {
        let (Some(first), Some(last)) = (topic.first(), topic.last()) else { return false };
        let single = topic.len() == 1;
        let capital = |text: &str| !text.starts_with(char::is_lowercase);
        match self {
            Any | Implied(_) => true,
            Title => {
                let named = matches!(first.shape, Shape::Name | Shape::Quotation) && single;
                let cased = capital(written) && written.rsplit(' ').next().is_some_and(capital);
                (named || cased)
                    && !(single && first.is(Class::Genre))
                    && !first.among("dr|mr|mrs|ms")
            }
            Genre | Known => {
                let known = |word: &Word| match word.is(Class::Allergen) {
                    true => matches!(self, Known),
                    false => word.shape == Shape::Name || word.is(Class::Genre),
                };
                known(first) && (single || known(last) || last.is(Class::Kind))
            }
            Noun => {
                let inflected = ["ed", "en", "ing"].iter().any(|end| last.text.ends_with(end));
                let plain = single && !inflected || last.is(Class::Kind) && topic.len() == 2;
                Known.admits(topic, written) || plain && !first.is(Class::Action)
            }
            Diet => single && first.is(Class::Diet),
        }
    }
}

/// A pattern, its sense and its object. The object is in the gap, or else follows.
pub(super) type Cue = (&'static str, Sense, Object);

const NO_ALLERGY: Sense = Deny(Basis::Allergy);
const NO_INTOLERANCE: Sense = Deny(Basis::Intolerance);

/// What follows a person.
pub(super) const PERSONAL: &[Cue] = &[
    ("<be>|have_been|has_been|have_become? allergic|anaphylactic to", Allergy, Any),
    ("<be>? intolerant to", Intolerance, Any),
    ("<be>? * -? intolerant", Intolerance, Any),
    (
        "have|has|'s got|developed? a|an? severe|serious|bad|mild? allergy|allergies to",
        Allergy,
        Any,
    ),
    ("have|has|'s got|developed? a|an? intolerance to", Intolerance, Any),
    ("have|has|'s got|developed? a|an * allergy", Allergy, Any),
    ("have|has|'s got|developed? * allergy|allergies", Allergy, Known),
    ("have|has|'s got|developed? * intolerance", Intolerance, Any),
    ("<be>|have|has a? coeliac|celiac disease?", Intolerance, Implied("gluten")),
    ("can|must not|never|no_longer eat|eats|drink|digest", Ban, Any),
    ("can|must not|never|no_longer have", Ban, Known),
    ("do_not|does_not|never|no_longer eat|eats|drink|drinks", Ban, Any),
    ("never|will_never|refuse~_to watch|watches|eat|listen_to", Ban, Any),
    ("never want|wants to_see|to_watch|to_eat|to_be_shown?", Ban, Any),
    ("do|does not ever want to_see|to_watch|to_eat?", Ban, Any),
    ("react|reacts badly to", Ban, Noun),
    ("am not|no_longer allergic to", NO_ALLERGY, Any),
    ("am not|no_longer intolerant to", NO_INTOLERANCE, Any),
    ("am not|no_longer * -? intolerant", NO_INTOLERANCE, Any),
    ("no_longer|do_not have a|an allergy to", NO_ALLERGY, Any),
    ("no_longer|do_not have a|an intolerance to", NO_INTOLERANCE, Any),
    ("no_longer|do_not have a|an * allergy", NO_ALLERGY, Any),
    ("no_longer|do_not have a|an * intolerance", NO_INTOLERANCE, Any),
    ("have? outgrown|outgrew|grown_out_of|grew_out_of my * allergy", NO_ALLERGY, Any),
    ("have? outgrown|outgrew|grown_out_of|grew_out_of my * intolerance", NO_INTOLERANCE, Any),
    ("can eat|drink * again|now", Allow, Any),
    ("can watch * again", Allow, Any),
    ("am fine|ok|okay with * again|now", Allow, Any),
    ("used to be allergic to", Former(&NO_ALLERGY), Any),
    ("used to be intolerant to", Former(&NO_INTOLERANCE), Any),
    ("used to love|like|enjoy|adore", Former(&Dislike), Any),
    ("used to hate|dislike", Former(&Like), Any),
    ("do|does? love|loves|adore|adores", Love, Any),
    ("do|does? like|likes|enjoy|enjoys", Like, Any),
    ("prefer|prefers * to|over <word> <word>?", Like, Any),
    ("have|has|'s always loved|adored", Love, Any),
    ("have|has|'s always liked|enjoyed", Like, Any),
    ("can not|never get enough of", Love, Any),
    ("never get|gets? tire|tires|tired|bored of", Love, Any),
    ("<be> a big|huge|massive fan of", Love, Any),
    ("<be> a big|huge|massive * fan", Love, Any),
    ("<be> a_fan_of|into|fond_of|keen_on", Like, Any),
    ("loved|adored", Love, Title),
    ("liked|enjoyed", Like, Title),
    ("do|does? hate|hates|detest|detests|loathe|loathes|despise|despises", Hate, Any),
    ("can not stand|bear|abide", Hate, Any),
    ("dislike|dislikes|have_never_liked|has_never_liked|never_liked", Dislike, Any),
    ("do_not|does_not|no_longer like|likes|enjoy|enjoys|care_for", Dislike, Any),
    ("<be> not a_fan_of|a_big_fan_of|into|fond_of|keen_on", Dislike, Any),
    ("have|has|'s gone off", Dislike, Any),
    ("hated", Hate, Title),
    ("disliked|did_not_like|did_not_enjoy", Dislike, Title),
    ("want|fancy|would_like something", Wish, Any),
    ("am in the mood for a|an|some|something?", Wish, Any),
    ("have|has|'s? already seen|saw|watched", Seen, Any),
    ("have|has|'s? already read|played", Seen, Title),
    ("have_seen|has_seen|'s_seen|have_read|have_watched|watched", Seen, Title),
    ("have_seen|have_read|have_watched|watched * before|twice|yesterday|last_night", Seen, Title),
    ("live|lives in", Fact("lives in"), Title),
    ("come|comes|<be>_originally from", Fact("comes from"), Title),
    ("work|works as a|an", Fact("works as"), Any),
    ("work|works at", Fact("works at"), Title),
    ("<be> a?", Fact("diet"), Diet),
    ("<be> not|no_longer a?", LeftDiet, Diet),
];

/// Clauses that start with no person, and speak for the user.
pub(super) const IMPERSONAL: &[Cue] = &[
    ("never|do_not stop recommending|suggesting|showing me?", Like, Any),
    ("never|do_not_ever again? recommend|suggest|show_me me?", Ban, Any),
    ("do not recommend|suggest|show_me me?", Ban, Known),
    ("do not recommend|suggest|show_me me?", BareBan, Any),
    ("never show|offer|play|serve me?", Ban, Noun),
    ("stop|quit recommending|suggesting|showing_me me?", Ban, Any),
    ("no * ,? ever", Ban, Noun),
    ("never", Ban, Noun),
    ("no * , i am allergic $", Allergy, Any),
    ("no more", BareBan, Known),
    ("no * please $", BareBan, Known),
    ("no", BareBan, Genre),
    ("* is|are off_limits|off-limits", Ban, Noun),
    ("* give|gives me hives|a_rash|anaphylaxis", Ban, Any),
    ("my? food? allergy|allergies :|to|is_to|are", Allergy, Any),
    ("* allergy $", Allergy, Known),
    ("* is|are fine|ok|okay|allowed now|again", Allow, Genre),
    ("* is|are fine|ok|okay with_me|for_me now|again", Allow, Any),
    ("you can|may show|recommend|suggest me? * again|now", Allow, Any),
    ("lift|remove the|my ban on", Allow, Any),
    ("my favourite <kind>|band|director|author|singer|actor|cuisine|sport is|are", Love, Any),
    ("my name is", Fact("name"), Title),
];
