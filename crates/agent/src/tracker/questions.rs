//! The features of each question that the reading heads answer.

use std::ops::Range;

use nearlore_core::task::{Reading, Step};

use super::context::{Context, Slot};
use super::head::{Features, Question, hash, mix};
use super::tokens::{Label, Utterance, group};
use crate::variable::{admit, key};

/// The longest value, in tokens.
pub(super) const MAX_SPAN: usize = 12;

/// The options of a choice question, after "none".
pub(super) fn choices(slot: Slot<'_>) -> impl Iterator<Item = &str> {
    [Reading::ANY].into_iter().chain(slot.choices.iter().map(String::as_str))
}

impl Context<'_> {
    pub fn aim_question(&self) -> Question {
        let said = &self.said;
        let mut question = Question::new(Features::of("none", self.last_aim.is_some()));
        said.bag("word", &mut question.shared);
        said.pairs("pair", &mut question.shared);
        self.before.bag("before", &mut question.shared);
        let labelled = || self.state.steps().iter().zip(&self.labels.steps);
        let in_text = |label: &Label| said.has(&label.name) + said.has(&label.about);
        let heard = |label: &Label| in_text(label) + said.has(&label.group);
        let most = labelled().map(|(_, label)| heard(label)).max().unwrap_or(0);
        let last = labelled().find(|&(step, _)| Some(step) == self.last_aim);
        let was_done = self.aim.is_some_and(|(_, chance)| chance == 0.0);
        for (step, label) in labelled() {
            let is_sibling = |other: &Step| group(&other.name) == group(&step.name);
            let relation: u32 = match self.last_aim {
                None => 0,
                Some(last) if last == step => 1,
                Some(last) if is_sibling(last) => {
                    2 + u32::from(step.needs.len() > last.needs.len())
                }
                Some(_) => 4 + u32::from(self.group_of(&step.name).any(Slot::was_raised)),
            };
            let mut siblings = self.state.steps().iter().filter(|other| is_sibling(other));
            let is_simplest = siblings.all(|other| other.needs.len() >= step.needs.len());
            let lead = u32::from(heard(label) == most) + 2 * u32::from(most > 0);
            let mut option = Features::default();
            label.describe(&mut option);
            option.add("relation", relation);
            option.add("simplest", relation * 2 + u32::from(is_simplest));
            option.add("most heard", relation * 4 + lead);
            option.add("was done", relation * 2 + u32::from(was_done));
            option.cross("name relation", &label.name, relation);
            if let Some((_, last)) = last.filter(|_| relation < 4) {
                option.cross("last name", &last.name, relation);
            }
            option.count("name said", said.has(&label.name));
            option.count("about said", said.has(&label.about));
            option.count("group said", said.has(&label.group));
            option.count("name before", self.before.has(&label.name));
            // Words that no other group's steps have say the most.
            let mut own = [&label.name[..], &label.about, &label.group].concat();
            for (_, theirs) in labelled().filter(|(other, _)| !is_sibling(other)) {
                own.retain(|stem| !theirs.about.contains(stem) && !theirs.name.contains(stem));
            }
            option.add("own words said", said.has(&own).min(3) as u32 * 8 + relation);
            option.count("own words", said.has(&own));
            let named = self.group_of(&step.name).filter(|slot| in_text(slot.label) > 1);
            option.count("variables said", named.count());
            question.options.push(option);
        }
        question
    }

    pub fn span_question(&self, start: usize) -> Question {
        let (said, mut question) = (&self.said, Question::new(Features::flag("none")));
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
        let raised = self.slots().flat_map(Slot::raised);
        let known: Vec<String> = raised.map(|mention| key(&mention.value)).collect();
        let (left, mut whole, mut shapes) = (near(-1), 0, 0);
        for last in start..said.tokens.len().min(start + MAX_SPAN) {
            let (near, mut option) = (|offset| said.near(last, offset), Features::default());
            whole = mix(whole, near(0).word);
            if last == start || near(0).shape != near(-1).shape {
                shapes = mix(shapes, near(0).shape);
            }
            option.add("length", (last - start) as u32);
            option.add("whole", whole);
            option.add("shapes", shapes);
            option.add("shapes between", mix(mix(left.shape, shapes), near(1).shape));
            option.add("last", near(0).word);
            option.add("right", near(1).word);
            option.add("two right", mix(near(1).word, near(2).word));
            option.add("last and right", mix(near(0).word, near(1).word));
            option.add("closing shapes", mix(mix(near(0).shape, near(1).shape), near(2).shape));
            option.add("between", mix(left.word, near(1).word));
            option.all("inner", said.tokens[start..last].iter().skip(1).map(|token| token.word));
            option.add("known", known.contains(&key(said.slice(&(start..last + 1)))));
            question.options.push(option);
        }
        question
    }

    pub fn owner_question(&self, span: &Range<usize>) -> Question {
        let (said, mut question) = (&self.said, Question::new(Features::flag("none")));
        let (value, tokens) = (key(said.slice(span)), &said.tokens[span.clone()]);
        let shapes = tokens.iter().take(3).fold(0, |all, token| mix(all, token.shape));
        let is_listed =
            self.active_slots().flat_map(|slot| slot.choices).any(|own| key(own) == value);
        let shared = &mut question.shared;
        shared.add("speaker", self.is_user);
        shared.add("shapes", shapes);
        shared.all("inner", tokens.iter().map(|token| token.word));
        shared.add("is a choice", is_listed && tokens[0].word != hash("<number>"));
        surroundings(said, span, shared);
        said.bag("word", shared);
        if self.is_user {
            self.before.bag("before", shared);
        }
        let is_same = |other: String| other.contains(&value) || value.contains(&other);
        let had_it = |slot: Slot| slot.raised().any(|mention| is_same(key(&mention.value)));
        let any_had_it = self.slots().any(had_it);
        for slot @ Slot { label, .. } in self.open_slots() {
            let mut option = Features::default();
            label.describe(&mut option);
            let roles = self.relate(slot, &mut option);
            nearness(said, span, label, &mut option);
            let history = u32::from(slot.was_raised()) + u32::from(had_it(slot));
            option.add("history", history * 2 + u32::from(self.is_user));
            option.add("history and role", (history * 2 + u32::from(self.is_user)) * 8 + roles / 8);
            option.add("another's", any_had_it && !had_it(slot));
            option.add("admitted", admit(&slot.state.variable, said.slice(span)).is_ok());
            option.cross("name and shapes", &label.name, shapes);
            for token in tokens.iter().take(4) {
                option.cross("name and inner", &label.name, token.word);
            }
            question.options.push(option);
        }
        question
    }

    /// `taken` are the stretches that are values of other variables.
    pub fn choice_question(&self, slot: Slot, taken: &[Range<usize>]) -> Question {
        let (said, label) = (&self.said, slot.label);
        let is_yes = |choice: &String| ["true", "yes"].contains(&key(choice).as_str());
        let is_flag = slot.choices.len() == 2 && slot.choices.iter().any(is_yes);
        let kind = match slot.choices {
            [] => 0,
            _ if is_flag => 1,
            listed => 2 + u32::from(listed.iter().all(|choice| choice.parse::<u32>().is_ok())),
        };
        let mut question = Question::new(Features::of("none", kind));
        let shared = &mut question.shared;
        shared.add("kind", kind * 2 + u32::from(self.is_user));
        label.describe(shared);
        self.relate(slot, shared);
        said.bag("word", shared);
        let in_label = |stem| label.name.contains(&stem) || label.about.contains(&stem);
        let tokens = said.tokens.iter().enumerate();
        for (at, _) in tokens.filter(|(_, own)| !own.is_filler && in_label(own.stem)).take(2) {
            shared.all("near its name", (-4..3).map(|offset| said.near(at, offset).word));
        }
        let named = (said.has(&label.name) * 3 + said.has(&label.about).min(2)) as u32;
        let places: Vec<Vec<Range<usize>>> = choices(slot).map(|value| said.find(value)).collect();
        let is_free = |span: &Range<usize>| !taken.iter().any(|other| is_inside(span, other));
        let fit = |span: &Range<usize>| {
            said.overlap(span.start.saturating_sub(2)..span.end + 3, &label.name)
        };
        for (at, value) in choices(slot).enumerate() {
            let sort = if at == 0 || is_flag { hash(&key(value)) } else { kind };
            let mut option = Features::of("value", hash(&key(value)));
            option.add("sort", mix(sort, self.is_user.into()));
            option.add("sort and name", mix(sort, named));
            option.add("sort and asked", mix(sort, self.before.has(&label.name) as u32));
            option.add("raised", slot.raised().any(|mention| mention.value == value));
            let found = places[at].iter().filter(|_| at > 0);
            if let Some(span) = found.max_by_key(|span| (is_free(span), fit(span))) {
                let longer = places.iter().flatten().any(|own| own != span && is_inside(span, own));
                option.add("found", kind * 4 + u32::from(is_free(span)) * 2 + u32::from(longer));
                option.add("found shape", said.tokens[span.start].shape);
                option.add("found as", hash(&key(said.slice(span))));
                surroundings(said, span, &mut option);
                nearness(said, span, label, &mut option);
            } else {
                let own = Label::new(value, "").name;
                let quarters = said.has(&own) * 4 / own.len().max(1);
                option.add("partly found", mix(kind, quarters as u32));
                option.add("found before", !self.before.find(value).is_empty());
            }
            question.options.push(option);
        }
        question
    }
}

fn is_inside(span: &Range<usize>, other: &Range<usize>) -> bool {
    other.start <= span.start && span.end <= other.end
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
