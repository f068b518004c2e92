//! Generated turns of everyday speech, from the templates in `everyday.txt`.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::talk::{Stance, Turn};

/// How many turns each template gives.
const FILLINGS: usize = 24;

/// A turn, and its stance on each of some things. It states nothing else.
pub struct Labelled {
    pub turn: Turn,
    things: Vec<&'static str>,
    stance: Option<Stance>,
}

impl Labelled {
    pub fn stance_on(&self, topic: &str) -> Option<Stance> {
        self.stance.filter(|_| self.things.iter().any(|thing| topic.contains(thing)))
    }
}

pub fn generate() -> Vec<Labelled> {
    let entries = |name| section(name).flat_map(|line| line.split('|')).collect::<Vec<_>>();
    let [things, qualities, titles] = ["things", "qualities", "titles"].map(entries);
    let [before, leads, after] = ["before", "leads", "after"].map(entries);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut all = Vec::new();
    for (name, stance) in
        [("for", Some(Stance::For)), ("against", Some(Stance::Against)), ("none", None)]
    {
        for template in section(name).flat_map(|line| [line; FILLINGS]) {
            let mut pick = |list: &[&'static str]| *list.choose(&mut random).unwrap_or(&"");
            let [before, lead, aside, after] = [&before, &leads, &after, &after].map(|it| pick(it));
            let (mut line, mut used) = (template.to_owned(), Vec::new());
            for (gap, list) in [("{}", &things), ("{quality}", &qualities), ("{title}", &titles)] {
                while line.contains(gap) {
                    let thing = pick(list);
                    line = line.replacen(gap, thing, 1);
                    used.push(thing);
                }
            }
            // A thing may be one of the catalogue's tags.
            let listed = template.contains("{title}") || random.random_bool(0.25);
            let names = used.iter().filter(|_| listed).map(|&name| name.into()).collect();
            let (previous, text) = match line.split_once(" >> ") {
                Some((previous, text)) => (previous, text.to_owned()),
                None => {
                    let stop = if line.ends_with('?') { "" } else { "." };
                    let text = match random.random_range(0..4) {
                        0 => format!("{line}{stop} {after}"),
                        1 => format!("{aside} {line}{stop} {after}"),
                        2 if line.starts_with("I ") || line.starts_with("I'") => {
                            format!("{aside} {lead} {line}{stop}")
                        }
                        _ => line.clone(),
                    };
                    (if random.random_bool(0.5) { before } else { "" }, text)
                }
            };
            let turn = Turn { previous: previous.into(), text, names };
            all.push(Labelled { turn, things: used, stance });
        }
    }
    all
}

fn section(name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let heading = format!("[{name}]");
    let lines = include_str!("everyday.txt").lines().skip_while(move |line| *line != heading);
    lines.skip(1).take_while(|line| !line.is_empty())
}
