//! Reading what a wish asks of a venue.

use std::collections::BTreeSet;

/// Prices and ratings are decimals, which floating point only comes near.
pub const SLACK: f64 = 1e-6;
const PRICES: [&str; 16] = [
    "price",
    "prices",
    "priced",
    "pricing",
    "cost",
    "costs",
    "costing",
    "expensive",
    "cheaper",
    "cheap",
    "pricier",
    "costlier",
    "budget",
    "spend",
    "dollars",
    "affordable",
];
const RATINGS: [&str; 8] =
    ["rating", "ratings", "rated", "stars", "star", "review", "reviews", "score"];
const UP: [&str; 9] =
    ["more", "higher", "better", "above", "over", "greater", "pricier", "costlier", "exceeds"];
const DOWN: [&str; 7] = ["less", "lower", "worse", "below", "under", "cheaper", "fewer"];
const SYNONYMS: [(&str, &str); 19] = [
    ("children under 10", "children"),
    ("kids under 10", "children"),
    ("adults only", "no children"),
    ("extra guests", "visitors"),
    ("outside guests", "visitors"),
    ("dessert", "desserts"),
    ("barbecue", "bbq"),
    ("barbeque", "bbq"),
    ("pizzeria", "pizza"),
    ("teahouse", "tea"),
    ("baked goods", "bakery"),
    ("occupancy of", "sleeps"),
    ("within 1 of", "within 1.0 of"),
    ("at most half", "half"),
    ("no more than half", "half"),
    ("less than half", "half"),
    ("half the price", "50 % cheaper"),
    ("half the cost", "50 % cheaper"),
    ("half as much", "50 % cheaper"),
];
const RULES: [(&[&str], &str); 5] = [
    (&["pets", "pet", "animals"], "no pets"),
    (&["parties", "party"], "no parties"),
    (&["smoking", "smoke", "nonsmoking", "smokers"], "no smoking"),
    (&["children", "kids", "child"], "no children under 10"),
    (&["visitors", "visitor"], "no visitors"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    Price,
    Rating,
}

/// How a measure differs from the reference's: by at least this much, or by at most.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bound {
    Above(f64),
    Below(f64),
    Within(f64),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Demand {
    Between(Measure, f64, f64),
    /// The last field says that the bound is a percentage.
    Compared(Measure, Bound, bool),
    /// A cuisine, or a house rule.
    Has(String),
    HasAllTheirs,
    HasOnlyTheirs,
    HasOneOfTheirs,
    Room(&'static str),
    SameRoom(bool),
    Sleeps(f64),
}

/// The demands in a wish, and whether they account for all its numbers.
pub fn demands(
    words: &[String],
    cuisines: &BTreeSet<String>,
    is_stay: bool,
) -> (Vec<Demand>, bool) {
    let reword = |text: String, (from, to): &(&str, &str)| {
        text.replace(&format!(" {from} "), &format!(" {to} "))
    };
    let text = SYNONYMS.iter().fold(format!(" {} ", words.join(" ")), reword);
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(&format!(" {phrase} ")));
    let mut found = Vec::new();
    if is_stay {
        found.extend(
            RULES
                .iter()
                .filter(|(words, _)| has(words))
                .map(|(_, rule)| Demand::Has((*rule).to_owned())),
        );
        let rooms = [
            (["entire", "whole"], "entire"),
            (["private room", "private"], "private"),
            (["shared room", "dorm"], "shared"),
        ];
        found.extend(
            rooms.iter().filter(|(words, _)| has(words)).map(|&(_, room)| Demand::Room(room)),
        );
        if has(&[
            "room type",
            "type of room",
            "kind of room",
            "room types",
            "type of accommodation",
            "type of place",
        ]) {
            let differs = has(&["different", "differs", "differ", "another", "other than"]);
            found.extend(
                (differs || has(&["same", "matches", "matching", "match"]))
                    .then_some(Demand::SameRoom(!differs)),
            );
        }
    } else {
        found.extend(cuisines.iter().filter(|cuisine| has(&[cuisine])).cloned().map(Demand::Has));
    }
    let is_named = found.iter().any(|demand| matches!(demand, Demand::Has(_)));
    if !is_named
        && has(&["cuisine", "cuisines", "rule", "rules", "food", "foods", "dishes"])
        && has(&["them"])
    {
        found.push(match () {
            () if has(&["only", "subset", "exclusively", "limited"]) => Demand::HasOnlyTheirs,
            () if has(&[
                "least 1",
                "common",
                "overlap",
                "overlapping",
                "overlaps",
                "any",
                "some",
                "1 of",
            ]) =>
            {
                Demand::HasOneOfTheirs
            }
            () if has(&["all", "every", "cuisines", "rules"]) => Demand::HasAllTheirs,
            () => Demand::HasOneOfTheirs,
        });
    }
    let text = text
        .replace("at least 1 ", "a ")
        .replace(" 1 of ", " any of ")
        .replace(" 1 that ", " which ")
        .replace(" per person ", " ");
    let mut reading = Figures { words: text.split_whitespace().collect(), found, whole: true };
    reading.read();
    (reading.found, reading.whole)
}

/// Reads the demands on prices, ratings and numbers of guests.
struct Figures<'a> {
    words: Vec<&'a str>,
    found: Vec<Demand>,
    whole: bool,
}

impl Figures<'_> {
    fn read(&mut self) {
        let mut at = 0;
        while at < self.words.len() {
            at += match self.number(at) {
                Some(number) => self.figure(at, number),
                None => self.comparison(at),
            };
        }
    }

    /// Reads what starts with a number, and says how many words that took.
    fn figure(&mut self, at: usize, number: f64) -> usize {
        let after = self.skip(
            at + 1,
            &["%", "percent", "dollars", "stars", "star", "points", "point", "per", "a", "night"],
        );
        let is_share = ["%", "percent"].contains(&self.word(at + 1));
        let is_money = is_share || self.before(at, 1) == "$" || self.word(at + 1) == "dollars";
        let measure = if is_money { Some(Measure::Price) } else { self.measure(at, after) };
        let lead = self.words[..at].iter().rev().take(5).copied().take_while(|&word| word != ",");
        let lead: Vec<&str> = lead
            .filter(|word| !["$", "of", "than", "a", "about", "around"].contains(word))
            .collect();
        let leads = |words: &[&str]| lead.first().is_some_and(|word| words.contains(word));
        let is_capped = lead.starts_with(&["more", "no"])
            || lead.starts_with(&["to", "up"])
            || leads(&["most"]);
        let second = self.skip(after + 1, &["$"]);
        let (demand, end) = match (measure, self.number(second), self.direction(after)) {
            _ if ["people", "guests", "person", "persons", "guest", "adults"]
                .contains(&self.word(at + 1)) =>
            {
                (Demand::Sleeps(number), at + 2)
            }
            (Some(measure), Some(high), _)
                if self.word(after) == "to"
                    || (self.word(after) == "and" && lead.contains(&"between")) =>
            {
                (Demand::Between(measure, number, high), second + 1)
            }
            (Some(measure), ..)
                if leads(&["within"])
                    || (is_capped && lead.iter().any(|word| word.starts_with("differ"))) =>
            {
                (Demand::Compared(measure, Bound::Within(number), is_share), after)
            }
            (Some(measure), _, Some(up)) => (
                Demand::Compared(
                    measure,
                    if up { Bound::Above(number) } else { Bound::Below(number) },
                    is_share,
                ),
                after + 1,
            ),
            (Some(measure), ..) if is_capped || leads(&DOWN) => {
                (Demand::Between(measure, 0.0, number), after)
            }
            (Some(measure), ..) if leads(&UP) || leads(&["least"]) || self.word(after) == "or" => (
                Demand::Between(measure, number, f64::MAX),
                after + if self.word(after) == "or" { 2 } else { 0 },
            ),
            _ if leads(&["accommodates", "accommodate", "sleeps", "for", "to", "fits"])
                && !is_money =>
            {
                (Demand::Sleeps(number), at + 1)
            }
            (Some(measure), ..) if !is_share => {
                (Demand::Between(measure, number * 0.9, number * 1.1), after)
            }
            _ => {
                self.whole = false;
                return 1;
            }
        };
        self.found.push(demand);
        end - at
    }

    /// Reads "rated higher", "costs less" and "at least as high".
    fn comparison(&mut self, at: usize) -> usize {
        let has_figure = self.number(self.skip(at + 1, &["than", "$", "expensive"])).is_some();
        let is_equal_too = self.word(at) == "as" && ["least", "most"].contains(&self.before(at, 1));
        let bound = match self.direction(at) {
            _ if is_equal_too
                && (self.before(at, 1) == "least")
                    != ["cheap", "low", "affordable"].contains(&self.word(at + 1)) =>
            {
                Bound::Above(0.0)
            }
            _ if is_equal_too => Bound::Below(0.0),
            _ if ["same", "equal"].contains(&self.word(at)) && self.names(at + 1).is_some() => {
                Bound::Within(0.0)
            }
            Some(up) if !has_figure => {
                let is_denied = ["no", "not"].contains(&self.before(at, 1));
                let is_loose = is_denied
                    || (self.before(at, 1) == "or"
                        && (2..5)
                            .any(|by| ["same", "equal", "equally"].contains(&self.before(at, by))));
                let least = if is_loose { 0.0 } else { 2.0 * SLACK };
                if (up != is_denied) != (self.word(at + 1) == "affordable") {
                    Bound::Above(least)
                } else {
                    Bound::Below(least)
                }
            }
            _ => return 1,
        };
        match self.names(at).or(self.measure(at, at + 1)) {
            Some(measure) => self.found.push(Demand::Compared(measure, bound, false)),
            None => self.whole = false,
        }
        1
    }

    /// The measure that is named straight after `at..end`, or else last before it.
    fn measure(&self, at: usize, end: usize) -> Option<Measure> {
        let next = self.skip(
            end,
            &["in", "highly", "high", "well", "a", "overall", "higher", "lower", "more", "less"],
        );
        (at + 1..=next)
            .find_map(|at| self.names(at))
            .or((0..at).rev().find_map(|at| self.names(at)))
    }

    fn names(&self, at: usize) -> Option<Measure> {
        let word = self.word(at);
        PRICES
            .contains(&word)
            .then_some(Measure::Price)
            .or(RATINGS.contains(&word).then_some(Measure::Rating))
    }

    fn direction(&self, at: usize) -> Option<bool> {
        UP.contains(&self.word(at))
            .then_some(true)
            .or(DOWN.contains(&self.word(at)).then_some(false))
    }

    fn number(&self, at: usize) -> Option<f64> {
        self.word(at).parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn skip(&self, at: usize, words: &[&str]) -> usize {
        (at..).find(|&at| !words.contains(&self.word(at))).unwrap_or(at)
    }

    fn word(&self, at: usize) -> &str {
        self.words.get(at).copied().unwrap_or_default()
    }

    fn before(&self, at: usize, by: usize) -> &str {
        at.checked_sub(by).map_or("", |at| self.word(at))
    }
}
