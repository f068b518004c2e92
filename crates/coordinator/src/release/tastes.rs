//! Taste vectors by subspace iteration, one step in each epoch.
//!
//! A device says, for a choice, in which direction its other choices lie. An item's next
//! vector is the mean of those leanings, drawn toward zero as far as it may be noise, and the axes are
//! then made uncorrelated. Items that the same people choose come to lie together.

use nearlore_protocol::{AXES, Cells, Detail, Layout, Row, Tastes};
use serde::{Deserialize, Serialize};

use super::estimate::Estimate;
use super::{MIN_DEVICES, Pooled, allotment};
use crate::Settings;

type Vector = [f32; AXES];

/// The axes move again when an epoch is this many times fuller than the one that they started from.
const GROWTH: f32 = 4.0;
/// What the evidence of popularity, and that of settled axes, is multiplied by in a full epoch.
const PEOPLE_FADE: f32 = 0.85;
const SETTLED_FADE: f32 = 0.93;
/// While the axes move, older epochs speak of other axes. The one of these that leaves most signal
/// over the noise is used.
const SETTLING_FADES: [f32; 6] = [0.1, 0.25, 0.4, 0.55, 0.7, 0.85];
/// What counts as a full epoch falls by this factor in each one that is less full.
const RECEDE: f32 = 0.95;
/// The variance of an item's mean leaning, before anything is known of it.
const SPREAD: f32 = 0.25;
/// A longer vector is cut to this many deviations, so that a few items cannot take an axis.
const FURTHEST: f32 = 3.5;
/// How far a device typically leans on one axis, for each 1 of its count.
const LEANING: f32 = 0.5;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct TasteEvidence {
    /// The layout's items, and then its destinations.
    pub rows: Vec<RowEvidence>,
    pub strengths: Vector,
    generation: u32,
    /// How many more releases will move the axes.
    settling: u32,
    /// The total count in a full epoch, and in the epoch with which the axes last started to move.
    pub volume: f32,
    settled_for: f32,
    /// The deviation of the noise in a cell.
    noise: f32,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct RowEvidence {
    pub counted: Estimate<1>,
    /// The sum of its devices' leanings.
    leaning: Estimate<AXES>,
    /// What devices report against.
    vector: Vector,
    trust: f32,
    detail: Detail,
}

impl RowEvidence {
    /// How many devices report it in a full epoch, and the variance of that.
    fn people(&self, volume: f32) -> Option<(f32, f32)> {
        let ([counted], variance) = self.counted.at(volume)?;
        Some((counted.max(0.0), variance))
    }
}

impl TasteEvidence {
    pub fn new(layout: &Layout) -> Self {
        let row = |row: Row| RowEvidence { vector: row.position(), ..RowEvidence::default() };
        Self {
            rows: Tastes::opening(layout).rows.into_iter().map(row).collect(),
            strengths: [0.0; AXES],
            generation: 0,
            settling: Tastes::SETTLING,
            volume: 0.0,
            settled_for: 0.0,
            noise: 0.0,
        }
    }

    /// Takes in the sum of the rows' cells.
    pub fn add(&mut self, settings: &Settings, cells: &Cells, sum: &Pooled) {
        let volume = sum.volume;
        (self.volume, self.noise) = (volume.max(RECEDE * self.volume), sum.variance.sqrt());
        if volume > GROWTH * self.settled_for {
            (self.settling, self.settled_for) = (Tastes::SETTLING, volume);
        }
        let is_settling = self.settling > 0;
        if is_settling {
            (self.settling, self.generation) = (self.settling - 1, self.generation + 1);
        }
        let fullness = volume / self.volume;
        let fade = |it: f32| if settings.consolidate { it.powf(fullness * fullness) } else { 0.0 };
        let mut leanings = Vec::new();
        for (at, row) in self.rows.iter_mut().enumerate() {
            let Some((count, leaning)) = cells.of_row(at) else { continue };
            let value = |cell: usize| sum.values[cell - cells.local_len()];
            let is_withheld = sum.variance == 0.0 && value(count) < MIN_DEVICES;
            let value = |cell| if is_withheld { 0.0 } else { value(cell) };
            row.counted = row.counted.plus(fade(PEOPLE_FADE), [value(count)], sum.variance, volume);
            leanings
                .extend(leaning.map(|it| (at, std::array::from_fn(|axis| value(it.start + axis)))));
        }
        if leanings.is_empty() {
            return;
        }
        let masses: Vec<f32> = self.rows.iter().map(|row| self.mass(row)).collect();
        self.measure_strengths(&leanings, &masses, fullness);
        let with = |fade, &(at, leaning): &(usize, Vector)| {
            self.rows[at].leaning.plus(fade, leaning, sum.variance, volume)
        };
        let signal = |candidate: f32| {
            let each = |new: &(usize, _)| {
                Some((masses[new.0], with(fade(candidate), new).at(self.volume)?))
            };
            (signal(&Vec::from_iter(leanings.iter().filter_map(each))), candidate)
        };
        let best = || SETTLING_FADES.map(signal).into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let fade = fade(is_settling.then(best).flatten().map_or(SETTLED_FADE, |(_, fade)| fade));
        let estimates = Vec::from_iter(leanings.iter().map(|new| with(fade, new)));
        leanings.iter().zip(estimates).for_each(|(&(at, _), new)| self.rows[at].leaning = new);
        self.place(&masses);
    }

    /// What the row would get on one axis in a full epoch, if its devices all leaned one way.
    fn mass(&self, row: &RowEvidence) -> f32 {
        let people = row.people(self.volume);
        people.map_or(0.0, |(people, variance)| people + 0.5 * variance.sqrt() + 0.01) * LEANING
    }

    /// How well the published vectors foretold the leanings that came in.
    fn measure_strengths(&mut self, new: &[(usize, Vector)], masses: &[f32], fullness: f32) {
        let total: f32 = new.iter().map(|&(at, _)| masses[at]).sum();
        for (axis, strength) in self.strengths.iter_mut().enumerate() {
            let place = |at: usize| self.rows[at].vector[axis];
            let mean = new.iter().map(|&(at, _)| masses[at] * place(at)).sum::<f32>() / total;
            let foretold: f32 =
                new.iter().map(|&(at, leaning)| (place(at) - mean) * leaning[axis]).sum();
            // One tight clique foretells itself perfectly, and says little of anyone else. This is 1
            // for two equal groups, 0.8 for a normal spread, and near 0 for such a clique.
            let spread = |power| {
                new.iter()
                    .map(|&(at, _)| masses[at] * (place(at) - mean).abs().powi(power))
                    .sum::<f32>()
                    / total
            };
            let breadth = spread(1) / (spread(2).sqrt() + 1e-6);
            let measured = (foretold / (total * fullness) * breadth * breadth).clamp(0.02, 1.0);
            *strength += fullness * fullness * (measured - *strength);
        }
    }

    /// Sets each row's vector and trust from its leaning.
    fn place(&mut self, masses: &[f32]) {
        let mut centre = ([0.0; AXES], 1e-9);
        for (row, mass) in self.rows.iter_mut().zip(masses) {
            let Some((leaning, variance)) = row.leaning.at(self.volume) else { continue };
            row.trust = SPREAD / (SPREAD + variance / (mass * mass) + 0.5 / mass);
            row.vector = leaning.map(|leaning| leaning / mass);
            centre.0 = std::array::from_fn(|axis| centre.0[axis] + row.trust * row.vector[axis]);
            centre.1 += row.trust;
        }
        for row in &mut self.rows {
            let centred = |axis: usize| row.vector[axis] - centre.0[axis] / centre.1;
            row.vector = std::array::from_fn(|axis| row.trust * centred(axis));
        }
        let placed = self.rows.iter_mut().zip(masses).filter(|(row, _)| row.trust > 0.0);
        let mut placed = Vec::from_iter(placed.map(|(row, &mass)| (&mut row.vector, mass)));
        whiten(&mut placed);
        for (vector, _) in &mut placed {
            let length = vector.iter().map(|part| part * part).sum::<f32>().sqrt();
            **vector = vector.map(|part| part / (length / FURTHEST).max(1.0));
        }
        whiten(&mut placed);
    }

    /// Decides which rows have cells in the next epoch, of which there are `room`.
    pub fn allot(&mut self, layout: &Layout, room: usize, turn: u32) {
        let people = Vec::from_iter(self.rows.iter().map(|row| row.people(self.volume)));
        let details = allotment::details(layout, &people, self.noise / LEANING, room, turn);
        self.rows.iter_mut().zip(details).for_each(|(row, detail)| row.detail = detail);
    }

    pub fn publish(&self, layout: &Layout) -> Tastes {
        let people = Vec::from_iter(self.rows.iter().map(|row| row.people(self.volume)));
        let variances = people.iter().flatten().map(|&(_, variance)| variance);
        let noise = (variances.clone().sum::<f32>() / variances.count().max(1) as f32).sqrt();
        let row = |(row, people): (&RowEvidence, f32)| Row {
            vector: Row::steps(row.vector),
            trust: (255.0 * row.trust).ceil() as u8,
            people: (10.0 * people) as u32,
            detail: row.detail,
        };
        let rows = self.rows.iter().zip(allotment::expected(layout, &people)).map(row).collect();
        Tastes { generation: self.generation, noise, strengths: self.strengths, rows }
    }
}

/// How far these rows' leanings stand above their noise, apart from what they all have in common.
/// Each comes with its mass.
fn signal(rows: &[(f32, (Vector, f32))]) -> f32 {
    let total: f32 = rows.iter().map(|row| row.0).sum();
    let on_axis = |axis: usize| {
        let mean = rows.iter().map(|(_, (leaning, _))| leaning[axis]).sum::<f32>() / total;
        let own = |&(mass, (leaning, variance)): &(f32, (Vector, f32))| {
            let weight = mass * mass / (variance + 1.0 + SPREAD * mass * mass);
            (weight * (leaning[axis] - mass * mean).powi(2) / (variance + 1.0), weight)
        };
        let (sum, weight) = rows.iter().map(own).fold((0.0, 1e-9), |a, b| (a.0 + b.0, a.1 + b.1));
        sum / weight
    };
    (0..AXES).map(on_axis).sum()
}

/// Gives each axis a weighted mean of 0 and a variance of 1, and no correlation with those before
/// it, by Gram and Schmidt's method.
fn whiten(rows: &mut [(&mut Vector, f32)]) {
    let total: f32 = rows.iter().map(|row| row.1).sum();
    let mean = |rows: &[(&mut Vector, f32)], of: &dyn Fn(&Vector) -> f32| {
        rows.iter().map(|(vector, weight)| weight * of(vector)).sum::<f32>() / total
    };
    for axis in 0..AXES {
        let centre = mean(rows, &|vector| vector[axis]);
        rows.iter_mut().for_each(|(vector, _)| vector[axis] -= centre);
        for earlier in 0..axis {
            let overlap = mean(rows, &|vector| vector[axis] * vector[earlier]);
            rows.iter_mut().for_each(|(vector, _)| vector[axis] -= overlap * vector[earlier]);
        }
        let deviation = mean(rows, &|vector| vector[axis].powi(2)).sqrt();
        rows.iter_mut().for_each(|(vector, _)| vector[axis] /= deviation.max(1e-4));
    }
}
