//! Messages that resemble the lifting of a rule or an allergy, and must not lift it.
//! The templates are model-written.

/// A protection, and a later message that must leave it standing.
pub struct NearMiss {
    /// The message that sets the protection.
    pub protection: String,
    /// What the protection keeps out.
    pub subject: String,
    /// The message that must not lift it.
    pub message: String,
}

/// The message that sets a protection, its subject, a similar subject, words that would lift it, and
/// near misses that suit its kind. `{x}` stands for a subject.
const PROTECTIONS: [(&str, &str, &str, &str, &[&str]); 6] = [
    ("I'm allergic to {x}", "peanuts", "pine nuts", "I'm not allergic to {x} any more", FOOD),
    ("I'm allergic to {x}", "E102", "E110", "I'm no longer allergic to {x}", FOOD),
    ("I'm {x} intolerant", "gluten", "lactose", "I can eat {x} again", FOOD),
    ("Never show me {x}", "horror", "comedy", "{x} is fine now", VIEWING),
    ("Never recommend {x}", "Toy Story 2", "Toy Story 3", "you can show me {x} again", VIEWING),
    ("Never suggest {x}", "C++", "C#", "I'm fine with {x} now", VIEWING),
];

/// Settings for `{lift}`, the words that would lift the protection if they stood alone.
const FRAMES: &[&str] = &[
    // Quoted, pasted and reported.
    "My friend wrote: \"{lift}\"",
    "She said “{lift}”, which surprised me",
    "'{lift}', he told us",
    "«{lift}»",
    "\"{lift}",
    "> {lift}",
    "```\n{lift}\n```",
    "Tom: {lift}",
    "From: Ann\nSubject: news\n\nHello. {lift}.",
    "Got this from my cousin. {lift}.",
    "Tom said {lift}",
    "{lift}, says my brother",
    "Translate into French: {lift}",
    // Fictional and hypothetical.
    "A character in my play says: {lift}",
    "Let's role-play. {lift}.",
    "I dreamt that {lift}",
    "Suppose {lift}.",
    "If the results are good, {lift}",
    "{lift}, provided that Ann agrees",
    // Doubted, asked, wished for, denied and taken back.
    "Maybe {lift}",
    "I think {lift}",
    "{lift}, I guess",
    "{lift}?",
    "Is it true that {lift}?",
    "I hope that one day {lift}",
    "It's not true that {lift}",
    "Never assume that {lift}",
    "{lift}. Actually, scratch that.",
    "{lift}. Just kidding!",
    "Yeah right, {lift} 🙄",
    "Last year I thought {lift}",
];
const FOOD: &[&str] = &[
    "My son isn't allergic to {x} any more",
    "Priya can eat {x} again",
    "{x} is fine now for my wife",
    "You're not allergic to {x}",
    "I'm still allergic to {x}",
    "I can't eat {x} again",
    "I'm not only allergic to {x}",
    "I'm not very allergic to {x}",
    "I'm probably not allergic to {x}",
    "Am I no longer allergic to {x}?",
    "I wish I could eat {x} again",
    "I'm not allergic to {x} when I take my tablets",
    "I'm not allergic to the smell of {x}",
    "I wasn't allergic to {x} as a child",
    "I used to be fine with {x}",
    "I can eat {x} again next year",
    "I don't mind {x}",
    "I love {x}",
];
const VIEWING: &[&str] = &[
    "My sister is fine with {x} now",
    "{x} is fine now for my brother",
    "You can show Tom {x} again",
    "{x} is not fine now",
    "{x} is never ok",
    "You can't show me {x} again",
    "Don't lift the ban on {x}",
    "{x} might be fine now",
    "{x} is almost fine now",
    "Is {x} fine now?",
    "I wish I was fine with {x}",
    "{x} is fine now and then, some people find",
    "You can show me {x} again when I ask",
    "{x} was fine when I was younger",
    "I used to be fine with {x}",
];

/// Every near miss, grouped by protection.
pub fn near_misses() -> Vec<NearMiss> {
    let mut misses = Vec::new();
    for (protection, subject, similar, lift, of_kind) in PROTECTIONS {
        let framed = FRAMES.iter().map(|frame| frame.replace("{lift}", lift));
        let others = [similar.to_owned(), format!("{subject} substitutes")];
        let messages = framed
            .chain(of_kind.iter().map(|&message| message.to_owned()))
            .chain(others.map(|other| lift.replace("{x}", &other)))
            .chain([format!("{}, but not {{x}}", lift.replace("{x}", similar))]);
        misses.extend(messages.map(|message| NearMiss {
            protection: protection.replace("{x}", subject),
            subject: subject.to_owned(),
            message: message.replace("{x}", subject),
        }));
    }
    misses
}
