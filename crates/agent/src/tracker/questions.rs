//! The features of each question that the reading heads answer.

use std::ops::Range;

use nearlore_core::task::{Kind, Reading};

use super::head::{Features, Question, hash, mix};
use super::scene::Scene;
use super::words::{Label, Utterance, group};
use crate::Held;
use crate::held::{admit, key};

/// The longest value, in tokens.
pub(super) const LONGEST: usize = 12;

/// The options of a choice question, after "none".
pub(super) fn choices(held: &Held) -> impl Iterator<Item = &str> {
    [Reading::ANY].into_iter().chain(held.variable.choices().iter().map(String::as_str))
}

impl<'a> Scene<'a> {
    /// The variables in hand whose values are not listed.
    pub fn open_variables(&self) -> impl Iterator<Item = (&'a Held, &'a Label)> {
        self.variables().filter(|(held, _)| !matches!(held.variable.kind, Kind::Choice(_)))
    }

    pub fn aim_question(&self) -> Question {
        let mut question = Question::default();
        self.said.bag("word", &mut question.shared);
        self.said.pairs("pair", &mut question.shared);
        self.before.bag("before", &mut question.shared);
        let mut none = Features::default();
        none.add("none", self.last_aim.is_some());
        question.options.push(none);
        let labelled = || self.state.steps().iter().zip(&self.labels.steps);
        let heard = |label: &Label| {
            self.said.has(&label.name) + self.said.has(&label.about) + self.said.has(&label.group)
        };
        let most = labelled().map(|(_, label)| heard(label)).max().unwrap_or(0);
        let last = labelled().find(|&(step, _)| Some(step) == self.last_aim);
        for (step, label) in labelled() {
            let mut option = Features::default();
            label.describe(&mut option);
            let members = || {
                self.state
                    .variables()
                    .iter()
                    .zip(&self.labels.variables)
                    .filter(|(held, _)| group(&held.variable.name) == group(&step.name))
            };
            let visited = members()
                .any(|(held, _)| held.mentions.iter().any(|mention| mention.probability > 0.5));
            let relation: u32 = match self.last_aim {
                None => 0,
                Some(last) if last == step => 1,
                Some(last) if group(&last.name) == group(&step.name) => {
                    2 + u32::from(step.needs.len() > last.needs.len())
                }
                Some(_) => 4 + u32::from(visited),
            };
            let siblings =
                self.state.steps().iter().filter(|other| group(&other.name) == group(&step.name));
            let is_simplest =
                siblings.map(|other| other.needs.len()).min() == Some(step.needs.len());
            option.add("relation", relation);
            option.add("simplest", relation * 2 + u32::from(is_simplest));
            option.add(
                "most heard",
                relation * 4 + u32::from(heard(label) == most) + 2 * u32::from(most > 0),
            );
            option.add(
                "was done",
                relation * 2 + u32::from(self.aim.is_some_and(|(_, chance)| chance == 0.0)),
            );
            option.cross("name relation", &label.name, relation);
            last.iter()
                .filter(|_| relation < 4)
                .for_each(|(_, last)| option.cross("last name", &last.name, relation));
            option.count("name said", self.said.has(&label.name));
            option.count("about said", self.said.has(&label.about));
            option.count("group said", self.said.has(&label.group));
            option.count("name before", self.before.has(&label.name));
            // Words that no other group's steps have say the most.
            let is_own = |stem: &&u32| {
                labelled().all(|(other, theirs)| {
                    group(&other.name) == group(&step.name)
                        || !(theirs.about.contains(stem) || theirs.name.contains(stem))
                })
            };
            let own: Vec<u32> = label
                .name
                .iter()
                .chain(&label.about)
                .chain(&label.group)
                .filter(is_own)
                .copied()
                .collect();
            option.add("own words said", self.said.has(&own).min(3) as u32 * 8 + relation);
            option.count("own words", self.said.has(&own));
            option.count(
                "variables said",
                members()
                    .filter(|(_, label)| {
                        self.said.has(&label.name) + self.said.has(&label.about) > 1
                    })
                    .count(),
            );
            question.options.push(option);
        }
        question
    }

    pub fn span_question(&self, start: usize) -> Question {
        let (said, mut question) = (&self.said, Question::default());
        let mut none = Features::default();
        none.flag("none");
        question.options.push(none);
        let near = |offset| said.near(start, offset);
        let shared = &mut question.shared;
        shared.add("speaker", self.is_user);
        shared.add("first", near(0).word);
        shared.add("left", near(-1).word);
        shared.add("second left", near(-2).word);
        shared.add("two left", mix(near(-2).word, near(-1).word));
        shared.add("left and first", mix(near(-1).word, near(0).word));
        shared.add("left and shape", mix(near(-1).word, near(0).shape));
        shared.add("opening shapes", mix(mix(near(-2).shape, near(-1).shape), near(0).shape));
        let mentions = self.state.variables().iter().flat_map(|held| &held.mentions);
        let known: Vec<String> = mentions
            .filter(|mention| mention.probability > 0.5)
            .map(|mention| key(&mention.value))
            .collect();
        let (mut whole, mut shapes) = (0, 0);
        for last in start..said.tokens.len().min(start + LONGEST) {
            let (near, mut option) = (|offset| said.near(last, offset), Features::default());
            whole = mix(whole, near(0).word);
            if last == start || near(0).shape != near(-1).shape {
                shapes = mix(shapes, near(0).shape);
            }
            option.add("length", (last - start) as u32);
            option.add("whole", whole);
            option.add("shapes", shapes);
            option
                .add("shapes between", mix(mix(said.near(start, -1).shape, shapes), near(1).shape));
            option.add("last", near(0).word);
            option.add("right", near(1).word);
            option.add("two right", mix(near(1).word, near(2).word));
            option.add("last and right", mix(near(0).word, near(1).word));
            option.add("closing shapes", mix(mix(near(0).shape, near(1).shape), near(2).shape));
            option.add("between", mix(said.near(start, -1).word, near(1).word));
            option.all("inner", said.tokens[start..last].iter().skip(1).map(|token| token.word));
            option.add("known", known.contains(&key(said.slice(&(start..last + 1)))));
            question.options.push(option);
        }
        question
    }

    pub fn owner_question(&self, span: &Range<usize>) -> Question {
        let (said, mut question) = (&self.said, Question::default());
        let (value, tokens) = (said.slice(span), &said.tokens[span.clone()]);
        let shapes = tokens.iter().take(3).fold(0, |all, token| mix(all, token.shape));
        let shared = &mut question.shared;
        shared.add("speaker", self.is_user);
        shared.add("shapes", shapes);
        shared.all("inner", tokens.iter().map(|token| token.word));
        shared.add(
            "is a choice",
            tokens[0].word != hash("<number>")
                && self.variables().any(|(held, _)| {
                    held.variable.choices().iter().any(|choice| key(choice) == key(value))
                }),
        );
        surroundings(said, span, shared);
        said.bag("word", shared);
        if self.is_user {
            self.before.bag("before", shared);
        }
        let mut none = Features::default();
        none.flag("none");
        question.options.push(none);
        let is_same =
            |other: &str| key(other).contains(&key(value)) || key(value).contains(&key(other));
        let had_it = |held: &Held| {
            held.mentions.iter().any(|mention| mention.probability > 0.5 && is_same(&mention.value))
        };
        let elsewhere: Vec<&Label> = self
            .state
            .variables()
            .iter()
            .zip(&self.labels.variables)
            .filter(|(held, _)| had_it(held))
            .map(|(_, label)| label)
            .collect();
        for (held, label) in self.open_variables() {
            let mut option = Features::default();
            label.describe(&mut option);
            let roles = self.relate(held, label, &mut option);
            nearness(said, span, label, &mut option);
            let was_raised = held.mentions.iter().any(|mention| mention.probability > 0.5);
            let history = u32::from(was_raised) + u32::from(had_it(held));
            option.add("history", history * 2 + u32::from(self.is_user));
            option.add("history and role", (history * 2 + u32::from(self.is_user)) * 8 + roles / 8);
            option.add("another's", !elsewhere.is_empty() && !had_it(held));
            option.add("admitted", admit(&held.variable, value).is_ok());
            option.cross("name and shapes", &label.name, shapes);
            for token in tokens.iter().take(4) {
                option.cross("name and inner", &label.name, token.word);
            }
            question.options.push(option);
        }
        question
    }

    /// `taken` are the stretches that are values of other variables.
    pub fn choice_question(&self, held: &Held, label: &Label, taken: &[Range<usize>]) -> Question {
        let (said, mut question) = (&self.said, Question::default());
        let listed = held.variable.choices();
        let is_flag = listed.len() == 2
            && listed.iter().any(|choice| ["true", "yes"].contains(&key(choice).as_str()));
        let is_count = listed.iter().all(|choice| choice.parse::<u32>().is_ok());
        let kind = if listed.is_empty() {
            0
        } else if is_flag {
            1
        } else {
            2 + u32::from(is_count)
        };
        let shared = &mut question.shared;
        shared.add("kind", kind * 2 + u32::from(self.is_user));
        label.describe(shared);
        self.relate(held, label, shared);
        said.bag("word", shared);
        let telling = |at: &usize| {
            !said.tokens[*at].is_filler
                && label.name.iter().chain(&label.about).any(|&stem| stem == said.tokens[*at].stem)
        };
        let named: Vec<usize> = (0..said.tokens.len()).filter(telling).collect();
        shared.all(
            "near its name",
            named
                .iter()
                .take(2)
                .flat_map(|&at| (-4..3).map(move |offset| said.near(at, offset).word)),
        );
        let mut none = Features::default();
        none.add("none", kind);
        question.options.push(none);
        let places: Vec<Vec<Range<usize>>> = choices(held).map(|value| said.find(value)).collect();
        for (at, value) in choices(held).enumerate() {
            let mut option = Features::default();
            let sort = if at == 0 {
                hash("any")
            } else if is_flag {
                hash(&key(value))
            } else {
                kind
            };
            option.add("value", hash(&key(value)));
            option.add("sort", mix(sort, self.is_user.into()));
            option.add(
                "sort and name",
                mix(sort, (said.has(&label.name) * 3 + said.has(&label.about).min(2)) as u32),
            );
            option.add("sort and asked", mix(sort, self.before.has(&label.name) as u32));
            option.add(
                "raised",
                held.mentions
                    .iter()
                    .any(|mention| mention.probability > 0.5 && mention.value == value),
            );
            let is_inside = |span: &Range<usize>, other: &Range<usize>| {
                other.start <= span.start && span.end <= other.end
            };
            let free = |span: &&Range<usize>| !taken.iter().any(|other| is_inside(span, other));
            let fit = |span: &&Range<usize>| {
                said.overlap(span.start.saturating_sub(2)..span.end + 3, &label.name)
            };
            match places[at].iter().filter(|_| at > 0).max_by_key(|span| (free(span), fit(span))) {
                Some(span) => {
                    let longer = places
                        .iter()
                        .flatten()
                        .any(|other| other != span && is_inside(span, other));
                    option.add("found", kind * 4 + u32::from(free(&span)) * 2 + u32::from(longer));
                    option.add("found shape", said.tokens[span.start].shape);
                    option.add("found as", hash(&key(said.slice(span))));
                    surroundings(said, span, &mut option);
                    nearness(said, span, label, &mut option);
                }
                None => {
                    let own = Label::new(value, "").name;
                    option.add(
                        "partly found",
                        mix(kind, (said.has(&own) * 4 / own.len().max(1)) as u32),
                    );
                    option.add("found before", !self.before.find(value).is_empty());
                }
            }
            question.options.push(option);
        }
        question
    }
}

/// The words on either side of a value.
fn surroundings(said: &Utterance, span: &Range<usize>, features: &mut Features) {
    let (left, right) =
        (|by: isize| said.near(span.start, -by).word, |by| said.near(span.end - 1, by).word);
    features.add("left", left(1));
    features.add("right", right(1));
    features.add("two left", mix(left(1), left(2)));
    features.all("leftwards", (2..5).map(left));
    features.all("rightwards", (2..4).map(right));
}

/// How those words go with a variable's.
fn nearness(said: &Utterance, span: &Range<usize>, label: &Label, features: &mut Features) {
    let (left, right) = (span.start.saturating_sub(4)..span.start, span.end..span.end + 2);
    features.count("name left", said.overlap(left.clone(), &label.name));
    features.count("about left", said.overlap(left, &label.about));
    features.count("name right", said.overlap(right.clone(), &label.name));
    features.count("about right", said.overlap(right, &label.about));
    features.cross("name and left", &label.name, said.near(span.start, -1).word);
    features.cross("name and second left", &label.name, said.near(span.start, -2).word);
    features.cross("name and right", &label.name, said.near(span.end, 0).word);
}
