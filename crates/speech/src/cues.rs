//! The wordings that state something, in the notation of [`crate::pattern`]. The first match wins.

use self::Sense::*;
use crate::statement::{Claim, Statement};

/// What a wording says of its topic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sense {
    Love,
    Like,
    /// Shown by what one does: "I usually cook pasta".
    Habit,
    Wish,
    /// "I don't want horror."
    Refusal,
    Dislike,
    Hate,
    Ban,
    Allergy,
    Allow,
    Fact(&'static str),
    /// A fact that no longer holds.
    NoLonger(&'static str),
    Nothing,
}

impl Sense {
    pub fn statement(self, topic: String) -> Option<Statement> {
        let (claim, strength) = match self {
            Love => (Claim::Likes, 1.0),
            Like | Wish => (Claim::Likes, 0.7),
            Habit => (Claim::Likes, 0.4),
            Dislike | Refusal => (Claim::Dislikes, 0.7),
            Hate => (Claim::Dislikes, 1.0),
            Ban | Allergy => (Claim::Never, 1.0),
            Allow => (Claim::Allowed, 1.0),
            Fact(key) | NoLonger(key) => (Claim::Fact { attribute: key.into() }, 1.0),
            Nothing => return None,
        };
        let topic = if matches!(self, NoLonger(_)) { format!("not {topic}") } else { topic };
        let (lasting, allergy) = (!matches!(self, Wish | Refusal), self == Allergy);
        Some(Statement { strength, lasting, allergy, ..Statement::new(claim, topic) })
    }

    /// The sense of an exception to this, or of "…but I don't".
    pub fn opposite(self) -> Self {
        match self {
            Love | Like | Habit => Dislike,
            Wish => Refusal,
            Dislike | Hate => Like,
            Ban | Allergy => Allow,
            Fact("diet") => NoLonger("diet"),
            Refusal | Allow | Fact(_) | NoLonger(_) | Nothing => Nothing,
        }
    }
}

/// A pattern, its sense, and its sense when negated. The topic is in the gap, or else follows.
pub(crate) type Cue = (&'static str, Sense, Sense);

/// What follows a person and any auxiliaries: "I have never | liked | tea".
pub(crate) const VERBS: &[Cue] = &[
    ("can|could not get enough of", Love, Nothing),
    ("can|could not live|do without", Love, Nothing),
    ("can|could not stop|resist|beat|go_wrong_with", Love, Nothing),
    ("can|could never|not stand|bear|abide|stomach|tolerate|handle|deal_with", Hate, Nothing),
    ("can no longer stand|bear|abide|stomach|tolerate|handle", Hate, Nothing),
    ("can|must|should not|never|no_longer eat|have|drink|digest|consume|touch", Ban, Nothing),
    (
        "can|will|must not|never|no_longer watch|read|listen_to|play|do|eat|drink|touch",
        Ban,
        Nothing,
    ),
    ("can|could not get into", Dislike, Nothing),
    ("can|could do|live without", Dislike, Nothing),
    ("can eat|have|drink|watch|handle|tolerate * now|again|after_all|these_days", Allow, Nothing),
    ("could watch|eat|read|play|listen_to * all_day|every_day|forever", Love, Nothing),
    ("never|not_ever|do_not_ever want~ to? be_shown|hear_about|hear?", Ban, Nothing),
    ("do|does not want * ever|again|anymore|any_more", Ban, Nothing),
    (
        "never eat|eats|drink|drinks|watch|watches|read|reads|play|plays|touch|listen_to",
        Ban,
        Nothing,
    ),
    ("do|does not eat|drink|touch", Ban, Nothing),
    ("no longer eat|eats|drink|drinks", Ban, Nothing),
    ("do|does not watch|read|play|listen_to|do", Dislike, Nothing),
    ("no longer watch|read|play|listen_to", Dislike, Nothing),
    ("react~ badly to", Allergy, Nothing),
    ("refuse~ to", Ban, Nothing),
    ("have_to|has_to|must|need_to avoid|stay_away_from|cut_out", Ban, Nothing),
    ("would rather not", Refusal, Nothing),
    ("would rather", Wish, Nothing),
    ("prefer~ not to", Dislike, Nothing),
    ("like~|prefer~|want~|need~|try~|tend~ to avoid|stay_away_from|skip", Dislike, Nothing),
    ("love~|adore~|worship~|live_for|lives_for", Love, Dislike),
    ("like~|enjoy~|prefer~|dig|digs|favour~|favor~|relish~", Like, Dislike),
    ("hate~|detest~|loathe~|despise~|abhor~", Hate, Allow),
    ("dislike~", Dislike, Allow),
    ("avoid~|stay~_away_from|steer~_clear_of|cut_out|cutting_out", Dislike, Nothing),
    ("mind", Nothing, Allow),
    ("care~ much? for", Nothing, Dislike),
    ("gone|went|going off", Dislike, Nothing),
    ("given_up|gave_up|quit on?", Dislike, Nothing),
    (
        "stopped liking|enjoying|loving|eating|drinking|watching|reading|playing|listening_to",
        Dislike,
        Nothing,
    ),
    ("lost my|all? interest|taste|appetite in|for", Dislike, Nothing),
    ("had enough of", Dislike, Nothing),
    ("fallen|fell out of love with", Dislike, Nothing),
    ("fallen|fell in love with", Love, Nothing),
    ("grown|grew out of * allergy", Allow, Nothing),
    ("outgrown|outgrew * allergy", Allow, Nothing),
    ("grown|grew out of", Dislike, Nothing),
    ("grown|grew|got|gotten|getting tired|sick|bored of|with", Dislike, Nothing),
    ("got|gotten|getting back? into", Like, Dislike),
    ("come|came around|round to", Like, Nothing),
    ("got? a soft_spot|weakness|thing|passion|taste for", Like, Nothing),
    ("no interest in", Dislike, Nothing),
    ("no problem|issue with", Allow, Nothing),
    (
        "got|developed? a|an? severe|bad|serious|mild|slight? allergy|allergies|intolerance to",
        Allergy,
        Allow,
    ),
    (
        "got|developed? a|an? severe|bad|serious|mild|slight? * allergy|allergies|intolerance",
        Allergy,
        Allow,
    ),
    (
        "want~|need~|crave~|fancy|feel~_like|hoping_for|hoping|looking_for|searching_for|looking",
        Wish,
        Refusal,
    ),
    ("live|lives|living|reside|resides|settled in", Fact("lives in"), Nothing),
    ("moved|relocated back? to", Fact("lives in"), Nothing),
    ("moved|relocated from .. to", Fact("lives in"), Nothing),
    ("come|comes from", Fact("comes from"), Nothing),
    ("grew up in", Fact("comes from"), Nothing),
    ("work|works|working as", Fact("works as"), Nothing),
    ("work|works|working at|for", Fact("works at"), Nothing),
    ("study|studies|studying", Fact("studies"), Nothing),
    ("go|goes by", Fact("name"), Nothing),
    ("turned", Fact("age"), Nothing),
    ("gone|went|eat|keep|follow a? * diet? $", Fact("diet"), NoLonger("diet")),
];

/// What follows a person and a form of "be": "I am not | keen on | tea".
pub(crate) const STATES: &[Cue] = &[
    ("allergic|intolerant|anaphylactic to|of", Allergy, Allow),
    ("allergic $", Allergy, Allow),
    ("not allowed|supposed to? eat|have|drink?", Ban, Nothing),
    ("unable|not_able to eat|have|drink", Ban, Nothing),
    ("a|the big|huge|massive|biggest|great|die-hard|lifelong fan|lover of", Love, Dislike),
    ("much_of? a? fan|lover|admirer of", Like, Dislike),
    ("a sucker for", Love, Nothing),
    ("obsessed|in_love with", Love, Dislike),
    ("crazy|mad|passionate|wild|nuts about|for", Love, Dislike),
    ("addicted to", Love, Nothing),
    ("hooked on", Love, Nothing),
    ("that|all_that? into|fond_of|keen_on|big_on|partial_to", Like, Dislike),
    ("interested in", Like, Dislike),
    ("sick_and_tired|sick|tired|bored of|with|by", Dislike, Nothing),
    ("fed_up|done|finished|through with", Dislike, Nothing),
    ("off|over to|for", Nothing, Nothing),
    ("over|off|put_off_by|not_one_for", Dislike, Nothing),
    ("scared|terrified of", Dislike, Allow),
    ("fine|ok|okay|alright|cool with", Allow, Dislike),
    ("open to", Allow, Dislike),
    ("in the mood for|to", Wish, Refusal),
    ("after|up_for|thinking_of|thinking_about|thinking", Wish, Refusal),
    ("based|located in", Fact("lives in"), Nothing),
    ("originally? from", Fact("comes from"), Nothing),
    ("called|named", Fact("name"), Nothing),
    ("a|an big|huge|massive|total|real * fan|lover|buff|nerd|geek|addict|junkie", Love, Dislike),
    ("much_of|more_of? a|an * fan|lover|buff|nerd|geek|addict|junkie|enthusiast", Like, Dislike),
    ("much_of|more_of a|an * person|guy|girl|drinker|eater", Like, Dislike),
    ("* intolerant", Allergy, Allow),
    ("* years|yrs old", Fact("age"), Nothing),
    ("on a * diet", Fact("diet"), NoLonger("diet")),
];

/// What follows a thing and a form of "be": "Horror is not | my thing".
pub(crate) const VERDICTS: &[Cue] = &[
    ("my|our least favourite|favourites", Hate, Nothing),
    ("one_of|among? my|our all-time|all_time|absolute|new? favourite|favourites", Love, Dislike),
    ("a favourite", Love, Dislike),
    ("my|our jam|passion|go-to|guilty_pleasure|happy_place|comfort_food|obsession", Love, Dislike),
    ("my|our thing|cup_of_tea|style|speed|scene|bag|taste|kind_of_thing|type", Like, Dislike),
    ("for me", Nothing, Dislike),
    ("right? up my street|alley", Love, Dislike),
    ("growing on me", Like, Nothing),
    ("off limits|the_table", Ban, Allow),
    ("off-limits|banned|forbidden|out_of_the_question", Ban, Allow),
    ("a hard|big|definite? no-go|no_go|no-no|dealbreaker|deal-breaker|deal_breaker", Ban, Allow),
    ("a hard|big|definite? no $", Ban, Allow),
    ("allowed|permitted", Allow, Ban),
    ("fine|ok|okay|alright|all_right|acceptable|back_on", Allow, Dislike),
    ("a|an problem|issue", Nothing, Allow),
    ("too <scorn>|scary|gory|violent|spicy|slow|long|sweet|much", Dislike, Nothing),
    ("a|an|the? <praise>", Like, Dislike),
    ("a|an|the? <scorn>", Dislike, Nothing),
];

/// What follows a thing as its verb: "Horror | bores me".
pub(crate) const EFFECTS: &[Cue] = &[
    ("bore~|annoy~|disgust~|irritate~|terrifies|repulse~ me", Dislike, Nothing),
    ("freak~|gross~|creep~ me out", Dislike, Nothing),
    ("put~|turn~ me off|to_sleep", Dislike, Nothing),
    ("make~ me sick|ill|gag|cringe|nauseous", Hate, Nothing),
    ("give~ me hives|a_rash|anaphylaxis|an_allergic_reaction", Allergy, Nothing),
    ("give~ me nightmares|a_headache|headaches|migraines|heartburn", Dislike, Nothing),
    ("make~ me happy|smile", Like, Nothing),
    ("does|do nothing for me", Dislike, Nothing),
    ("appeal~ to me", Like, Dislike),
    ("do it for me", Like, Dislike),
    ("interest~|fascinate~ me", Like, Dislike),
    ("agree~ with me", Nothing, Dislike),
    ("bother~ me", Dislike, Allow),
    ("grown|grew on me", Like, Nothing),
    ("suck~|stink~ $", Hate, Nothing),
    ("rock~|rules $", Love, Nothing),
];

/// Clauses with no subject, which speak for the user. None of these can be negated.
pub(crate) const ORDERS: &[(&str, Sense)] = &[
    (
        "never|do_not|stop|quit ever? again? show~|recommend~|suggest~|offer~|give~|send~|serve~|play~|include~|mention~",
        Ban,
    ),
    ("under no circumstances show|recommend|suggest?", Ban),
    ("you? can|may show|recommend|suggest|include * again|now", Allow),
    ("feel free to show|recommend|suggest|include", Allow),
    ("stop avoiding|blocking|hiding|excluding", Allow),
    ("unblock|allow|unban", Allow),
    ("lift|remove|drop|forget|cancel the|my ban|rule on|about|against", Allow),
    ("lift|remove|drop|forget|cancel the|my no? * ban|rule", Allow),
    ("keep * away|out", Ban),
    ("avoid|exclude|block|ban|leave_out", Ban),
    ("nothing beats|better_than", Love),
    ("there is nothing better than", Love),
    ("there is nothing worse than", Hate),
    ("there is nothing i love|like|enjoy more than", Love),
    ("there is nothing i hate more than", Hate),
    ("you? can not beat|go_wrong_with", Love),
    ("what i love|like|enjoy most? is|are", Like),
    ("what i hate|dislike|can_not_stand most? is|are", Hate),
    ("give me * any day", Love),
    ("you_can? call me", Fact("name")),
    ("allergy|allergies :|-|to", Allergy),
    ("anything|everything but|except", Dislike),
    ("no more", Ban),
    ("never again? :|,?", Ban),
    ("* ,|:|-? never_again|never_ever $", Ban),
    ("no", Ban),
    ("* allergy $", Allergy),
    ("nothing with|about|containing|involving|by", Ban),
    ("nothing", Refusal),
    ("show|give|find|recommend|suggest me|us?", Wish),
];
