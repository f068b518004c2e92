//! Messages with the beliefs that they should leave.
//!
//! A line of `dev.txt` or `test.txt` is `message // later message => expectation | expectation`, or
//! ends in `=> nothing`. An expectation is `[who > ]kind: key words`. A case is right only if every
//! expectation is met and every belief that is held meets one.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use nearlore_device::{Claim, Device, Draft, Subject};
use nearlore_speech::with_plain_relations;
use nearlore_text::has_keywords;

use super::AMPLE;

pub const DEV: &str = include_str!("dev.txt");
pub const TEST: &str = include_str!("test.txt");

/// Requests of these intents can state something lasting. `training/public.py` has the same list.
const STATING: &str = "calendar_update change_accent change_ai_name change_language change_speed \
    change_user_name oos reminder_update travel_notification whisper_mode";
const KINDS: &str = "likes dislikes out fact instruction plan has gone may";

pub struct Case {
    pub line: String,
    pub group: String,
    pub messages: Vec<String>,
    expected: Vec<Expectation>,
    /// Whether beliefs beyond the expected ones are allowed, since the labels are not complete.
    is_partial: bool,
}

struct Expectation {
    /// Any of them, or for `None` anyone. The user is the empty name.
    who: Option<String>,
    /// `out` is a rule, `has` a fact or a liking, `gone` must not be held, and `may` may be.
    kind: String,
    words: String,
}

pub fn written(text: &str) -> Result<Vec<Case>> {
    let (mut cases, mut group) = (Vec::new(), "");
    for line in text.lines().filter(|line| !line.is_empty()) {
        if let Some(heading) = line.strip_prefix("# ") {
            group = heading;
            continue;
        }
        let (messages, expected) = line.rsplit_once(" => ").context(line.to_owned())?;
        let expectation = |text: &str| {
            let (who, rest) = text.split_once(" > ").unwrap_or(("", text));
            let (kind, words) = rest.split_once(": ").context(line.to_owned())?;
            ensure!(KINDS.split(' ').any(|known| known == kind), "unknown kind in: {line}");
            Ok(Expectation { who: Some(who.into()), kind: kind.into(), words: words.into() })
        };
        let expected = expected.split(" | ").filter(|&text| text != "nothing").map(expectation);
        cases.push(Case {
            line: line.to_owned(),
            group: group.to_owned(),
            messages: messages.split(" // ").map(|text| text.replace("\\n", "\n")).collect(),
            expected: expected.collect::<Result<_>>()?,
            is_partial: false,
        });
    }
    Ok(cases)
}

/// PersonaChat's sentences. Some belief must hold the value, and be negative just for a dislike.
pub fn persona(folder: &Path) -> Result<Vec<Case>> {
    let case = |(sentence, relation, words): (String, String, String)| {
        let (line, kind) = (
            format!("{sentence} => {words}"),
            if relation == "dislike" { "against" } else { "for" },
        );
        let expected = vec![Expectation { who: None, kind: kind.into(), words }];
        Case { line, group: String::new(), messages: vec![sentence], expected, is_partial: true }
    };
    csv::Reader::from_path(folder.join("persona.csv"))?
        .deserialize()
        .map(|row| Ok(case(row?)))
        .collect()
}

/// CLINC150's requests of the intents that training leaves out: those whose bytes add up to a
/// multiple of 3. Any belief counts as false.
pub fn requests(folder: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for row in csv::Reader::from_path(folder.join("requests.csv"))?.deserialize() {
        let (text, intent): (String, String) = row?;
        let is_kept_out = intent.bytes().map(u32::from).sum::<u32>() % 3 == 0;
        if is_kept_out && !STATING.split_whitespace().any(|stating| stating == intent) {
            let (line, group) = (format!("{text} ({intent})"), String::new());
            cases.push(Case {
                line,
                group,
                messages: vec![text],
                expected: vec![],
                is_partial: false,
            });
        }
    }
    Ok(cases)
}

impl Case {
    pub fn is_right(&self, device: &Device) -> Result<bool> {
        let mut earlier = Vec::new();
        for message in &self.messages {
            earlier = device.beliefs()?;
            let warning = device.record_within(Draft::said(message), AMPLE)?.warning;
            warning.map_or(Ok(()), Err)?;
        }
        let beliefs = device.beliefs()?;
        let is_met = |expected: &Expectation| match expected.kind.as_str() {
            "may" => true,
            // It must have been believed, and that belief must have ended.
            "gone" => {
                let mut old = earlier.iter().filter(|old| expected.is_about(&old.claim)).peekable();
                old.peek().is_some() && old.all(|old| beliefs.iter().all(|it| it.id != old.id))
            }
            _ => beliefs.iter().any(|belief| expected.fits(&belief.claim)),
        };
        let is_expected = |claim: &Claim| self.expected.iter().any(|it| it.fits(claim));
        Ok(self.expected.iter().all(is_met)
            && (self.is_partial || beliefs.iter().all(|belief| is_expected(&belief.claim))))
    }
}

impl Expectation {
    fn is_about(&self, claim: &Claim) -> bool {
        let is_theirs = match (self.who.as_deref(), claim.holder.name()) {
            (None, _) | (Some(""), None) => true,
            (Some(who), Some(holder)) => {
                has_keywords(&with_plain_relations(holder), &with_plain_relations(who))
            }
            (Some(_), None) => false,
        };
        let texts: Vec<&str> = claim.texts().collect();
        let has_all = has_keywords(&texts.join(" "), &self.words);
        is_theirs && (has_all || texts[0].to_lowercase().contains(&self.words.to_lowercase()))
    }

    fn fits(&self, claim: &Claim) -> bool {
        let (is_fact, is_taste) = (claim.subject.attribute().is_some(), claim.is_taste());
        self.is_about(claim)
            && match self.kind.as_str() {
                "likes" => is_taste && claim.strength > 0.0,
                "dislikes" => is_taste && claim.strength < 0.0 && !claim.is_rule(),
                "out" => claim.is_rule(),
                "fact" => is_fact,
                "instruction" => matches!(claim.subject, Subject::Instruction(_)),
                "plan" => matches!(claim.subject, Subject::Plan { .. }),
                "has" => is_fact || is_taste && claim.strength > 0.0,
                "for" => claim.strength > 0.0,
                "against" => claim.strength < 0.0,
                kind => kind == "may",
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_fails_for_a_missing_an_extra_or_a_lingering_belief() {
        let is_right = |line| {
            let device = Device::builder().open_in_memory().unwrap();
            written(line).unwrap()[0].is_right(&device).unwrap()
        };
        assert!(is_right("I live in Leeds // I live in York => gone: Leeds | fact: York"));
        assert!(is_right("My mum loves jazz => mum > likes: jazz"));
        assert!(!is_right("My mum loves jazz => likes: jazz"));
        assert!(!is_right("I love jazz and opera => likes: jazz"));
        assert!(!is_right("hello // goodbye => gone: jazz"));
        assert!(!is_right("I love jazz // goodbye => gone: jazz"));
        assert!([DEV, TEST].into_iter().all(|text| written(text).unwrap().len() >= 200));
    }
}
