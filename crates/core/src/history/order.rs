//! Where an arriving event goes, when any clock may be wrong.
//!
//! An event keeps the date that it came with. If it is known to be later than an event with a later
//! date, it takes that event's `order`. Events that share an order are sorted by their dates, so
//! those recorded after one wrong date still compare correctly with each other, on any device.

use foldhash::HashSet;

use super::History;
use crate::{Belief, Claim, Content, Event, EventId, Key, Position, Timestamp};

/// An event that is recorded within this many milliseconds of its date is happening now.
const CURRENT: i64 = 300_000;

impl Event {
    /// Puts an event that is being recorded after the `latest` one, if it is happening now. Says
    /// whether that settles its place. If not, [`History::place_recorded`] does.
    pub fn place_after(&mut self, latest: Position, now: Timestamp) -> bool {
        let is_overtaken = self.at < latest.at && latest.at <= now;
        if self.at.0 >= now.0.saturating_sub(CURRENT) && !is_overtaken {
            self.follow(latest);
        }
        self.position() >= latest || latest.order <= now && self.rules().is_empty()
    }

    fn follow(&mut self, other: Position) {
        if self.position() < other {
            self.order = Some(Timestamp(other.order.0 + i64::from(self.at < other.at)));
        }
    }

    /// What the hard rules that it states are about.
    fn rules(&self) -> Vec<Key> {
        self.claims().iter().filter(|claim| claim.is_rule()).map(Claim::key).collect()
    }

    /// Whether it could end one of these rules by coming after it.
    fn opposes(&self, rules: &[Key]) -> bool {
        let is_correction = matches!(self.content, Content::Correction(_));
        let lifts = |claim: &&Claim| !claim.is_rule() && (claim.strength >= 0.0 || is_correction);
        self.claims().iter().filter(lifts).any(|claim| rules.contains(&claim.key()))
    }
}

impl History {
    /// Places an event that is being recorded with a date in the past. The caller's clock may be
    /// slow, so a hard rule goes after everything that would end it.
    pub fn place_recorded(&self, event: &mut Event, now: Timestamp) {
        self.place_by_date(&mut [event], now);
        self.protect(event, |_| true);
    }

    /// Places the events of an import, among which may be some that are here already. They go by
    /// their dates, except where a wrong clock could cost a hard rule:
    ///
    /// - Nothing ends a rule among the `held` beliefs unless the import has that rule too, which
    ///   shows that the rule came first.
    /// - An imported rule goes after anything against it that is dated in the future.
    pub fn place_imported(&self, events: &mut [Event], held: &[Belief], now: Timestamp) {
        let theirs: HashSet<EventId> = events.iter().map(|event| event.id.clone()).collect();
        let ours: HashSet<&EventId> = self.events.iter().map(|event| &event.id).collect();
        let mut new: Vec<&mut Event> =
            events.iter_mut().filter(|it| !ours.contains(&it.id)).collect();
        self.place_by_date(&mut new, now);
        new.retain(|event| !event.claims().is_empty());
        for event in &mut new {
            self.protect(event, |other| other.at > now && !theirs.contains(&other.id));
        }
        for rule in held.iter().filter(|belief| belief.claim.is_rule()) {
            let key = [rule.claim.key()];
            let mut about = self.about(&key).rev().map(|place| &self.events[place]);
            let stated = about.find(|event| event.rules().contains(&key[0]));
            let Some(stated) = stated.filter(|it| !theirs.contains(&it.id)) else { continue };
            for event in new.iter_mut().filter(|it| it.position() >= stated.position()) {
                if event.opposes(&key) {
                    event.order = Some(Timestamp(stated.position().order.0 - 1));
                }
            }
        }
    }

    /// Puts an event after those that would end its rules and whose dates are `in_doubt`.
    fn protect(&self, event: &mut Event, in_doubt: impl Fn(&Event) -> bool) {
        let rules = event.rules();
        if !rules.is_empty() {
            let mut about = self.about(&rules).rev().map(|place| &self.events[place]);
            if let Some(last) = about.find(|other| other.opposes(&rules) && in_doubt(other)) {
                event.follow(last.position());
            }
        }
    }

    /// While the newest events have an order in the future, gives it to those of `events` that
    /// belong among them by date. Otherwise one wrong date would make every later import old.
    fn place_by_date(&self, events: &mut [&mut Event], now: Timestamp) {
        let Some(order) = self.events.last().and_then(|it| it.order).filter(|&it| it > now) else {
            return;
        };
        if events.iter().any(|event| event.order.is_some() || event.at > now) {
            return;
        }
        let first = self.events.partition_point(|event| event.position().order < order);
        let dates = self.events[..first].iter().map(|event| event.at).filter(|&at| at <= now);
        let from = dates.fold(self.events[first].at, Timestamp::max);
        events.iter_mut().filter(|it| it.at >= from).for_each(|event| event.order = Some(order));
    }
}
