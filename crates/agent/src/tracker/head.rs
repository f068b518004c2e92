//! A small network that answers one kind of multiple-choice question.

use foldhash::HashMap;
use nearlore_core::policy::softmax;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

/// The hidden layer's size. Its first unit is linear, so a feature can also count by itself.
const WIDTH: usize = 32;
/// The share of features that each example leaves out, so that no answer rests on one word.
const DROPOUT: f64 = 0.12;
/// The share of examples that leave out every word of the schema, so that the heads also learn to
/// do without them, as they must on a new one.
const SCHEMA_DROPOUT: f64 = 0.15;
/// What a new row starts with, so that a rare feature is not learned by heart.
const INITIAL_SQUARED_ERROR: f32 = 4.0;
/// A smaller error than this adds no new feature, which keeps a head small.
const MIN_ERROR_TO_GROW: f32 = 0.25;

type Row = [f32; WIDTH];

/// Things that are true of a question or an option, as hashes. Those that hold a word of the schema
/// are odd.
#[derive(Debug, Clone, Default)]
pub(super) struct Features(Vec<u32>);

/// By convention, the first option is "none of these".
#[derive(Debug, Clone)]
pub(super) struct Question {
    pub shared: Features,
    pub options: Vec<Features>,
}

/// Each feature has a row; an option's score is a weighted sum of the rectified sum of its rows.
#[derive(Debug, Clone)]
pub(super) struct Head {
    places: HashMap<u32, usize>,
    rows: Vec<Row>,
    /// The sum of the squared errors that each row has had, which slows it down as in AdaGrad.
    squared_errors: Vec<f32>,
    output: Row,
}

/// A head with each row in eight bits a weight.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredHead {
    output: Row,
    features: Vec<(u32, f32)>,
    #[serde(with = "serde_bytes")]
    weights: Vec<u8>,
}

impl Question {
    /// A question whose only option so far is "none of these".
    pub fn new(none: Features) -> Self {
        Self { shared: Features::default(), options: vec![none] }
    }
}

impl Features {
    /// A single feature that has no value.
    pub fn flag(name: &str) -> Self {
        Self(vec![hash(name) & !1])
    }

    /// A single feature with this value.
    pub fn of(name: &str, value: impl Into<u32>) -> Self {
        Self(vec![mix(hash(name), value.into()) & !1])
    }

    pub fn add(&mut self, name: &str, value: impl Into<u32>) {
        self.all(name, [value.into()]);
    }

    pub fn all(&mut self, name: &str, values: impl IntoIterator<Item = u32>) {
        let name = hash(name);
        self.0.extend(values.into_iter().map(|value| mix(name, value) & !1));
    }

    /// Each of these words of the schema, together with `with`.
    pub fn cross(&mut self, name: &str, words: &[u32], with: impl Into<u32>) {
        let name = mix(hash(name), with.into());
        self.0.extend(words.iter().map(|&word| mix(name, word) | 1));
    }

    /// A count, as one feature for each level that it reaches.
    pub fn count(&mut self, name: &str, count: usize) {
        self.all(name, 0..count.min(4) as u32);
    }

    /// The same for a probability.
    pub fn chance(&mut self, name: &str, probability: f32) {
        let levels = [0.0, 0.1, 0.3, 0.5, 0.75, 0.9, 0.98];
        self.all(name, 0..levels.iter().filter(|&&level| probability > level).count() as u32);
    }
}

impl Default for Head {
    fn default() -> Self {
        let output = std::array::from_fn(|at| if at % 2 == 0 { 0.5 } else { -0.5 });
        Self { places: HashMap::default(), rows: Vec::new(), squared_errors: Vec::new(), output }
    }
}

impl Head {
    /// The probability of each option.
    pub fn ask(&self, question: &Question) -> Vec<f32> {
        let shared = self.sum([0.0; WIDTH], &question.shared.0);
        let hidden = question.options.iter().map(|option| self.sum(shared, &option.0));
        softmax(hidden.map(|hidden| self.score(&hidden)))
    }

    /// One step towards `target`, which has a weight for each option.
    pub fn learn(&mut self, question: &Question, target: &[f32], rate: f32, random: &mut impl Rng) {
        let schema_bit = u32::from(random.random_bool(SCHEMA_DROPOUT));
        let mut thin = |features: &Features| -> Vec<u32> {
            let kept = features.0.iter().filter(|&feature| feature & schema_bit == 0);
            kept.copied().filter(|_| !random.random_bool(DROPOUT)).collect()
        };
        let shared = thin(&question.shared);
        let options: Vec<Vec<u32>> = question.options.iter().map(thin).collect();
        let base = self.sum([0.0; WIDTH], &shared);
        let hidden: Vec<Row> = options.iter().map(|option| self.sum(base, option)).collect();
        let chances = softmax(hidden.iter().map(|hidden| self.score(hidden)));
        let weight: f32 = target.iter().sum();
        let (mut total, mut worst) = ([0.0; WIDTH], 0.0f32);
        for (at, option) in options.iter().enumerate() {
            let error = target[at] - weight * chances[at];
            if error.abs() > 1e-3 {
                let live = |unit: usize| f32::from(unit == 0 || hidden[at][unit] > 0.0);
                let gradient = std::array::from_fn(|unit| live(unit) * error * self.output[unit]);
                self.step(option, &gradient, error, rate);
                total.iter_mut().zip(gradient).for_each(|(sum, part)| *sum += part);
                worst = worst.max(error.abs());
            }
        }
        if worst > 0.0 {
            self.step(&shared, &total, worst, rate);
        }
    }

    fn step(&mut self, features: &[u32], gradient: &Row, error: f32, rate: f32) {
        for &feature in features {
            let at = match self.places.get(&feature) {
                Some(&at) => at,
                None if error.abs() >= MIN_ERROR_TO_GROW => self.grow(feature),
                None => continue,
            };
            self.squared_errors[at] += error * error;
            let size = rate / self.squared_errors[at].sqrt();
            for (weight, part) in self.rows[at].iter_mut().zip(gradient) {
                *weight += size * part;
            }
        }
    }

    fn grow(&mut self, feature: u32) -> usize {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(feature.into());
        self.rows.push(std::array::from_fn(|_| random.random_range(-0.03..0.03)));
        self.squared_errors.push(INITIAL_SQUARED_ERROR);
        *self.places.entry(feature).or_insert(self.rows.len() - 1)
    }

    fn sum(&self, mut sum: Row, features: &[u32]) -> Row {
        for &at in features.iter().filter_map(|feature| self.places.get(feature)) {
            sum.iter_mut().zip(&self.rows[at]).for_each(|(sum, weight)| *sum += weight);
        }
        sum
    }

    fn score(&self, hidden: &Row) -> f32 {
        let rectified =
            hidden.iter().zip(&self.output).skip(1).map(|(unit, weight)| unit.max(0.0) * weight);
        hidden[0] * self.output[0] + rectified.sum::<f32>()
    }

    /// Leaves out the rows that have hardly moved from where they began.
    pub fn store(&self) -> StoredHead {
        let mut places: Vec<(u32, usize)> = self.places.iter().map(|(&a, &b)| (a, b)).collect();
        places.sort_unstable();
        let mut stored =
            StoredHead { output: self.output, features: Vec::new(), weights: Vec::new() };
        for (feature, at) in places {
            let largest = self.rows[at].iter().fold(0.0f32, |most, weight| most.max(weight.abs()));
            if largest > 0.06 {
                stored.features.push((feature, largest / 127.0));
                let byte = |weight: f32| (weight * 127.0 / largest).round() as i8 as u8;
                stored.weights.extend(self.rows[at].map(byte));
            }
        }
        stored
    }
}

impl StoredHead {
    pub fn read(self) -> Option<Head> {
        let (weights, []) = self.weights.as_chunks::<WIDTH>() else { return None };
        let mut numbers = self.features.iter().map(|(_, scale)| scale).chain(&self.output);
        (weights.len() == self.features.len() && numbers.all(|number| number.abs() < 1e3))
            .then_some(())?;
        let row = |(bytes, (_, scale)): (&[u8; WIDTH], &(u32, f32))| {
            bytes.map(|byte| f32::from(byte as i8) * scale)
        };
        Some(Head {
            places: self.features.iter().map(|&(feature, _)| feature).zip(0..).collect(),
            rows: weights.iter().zip(&self.features).map(row).collect(),
            squared_errors: vec![INITIAL_SQUARED_ERROR; weights.len()],
            output: self.output,
        })
    }
}

/// FNV-1a. Trained heads depend on it.
pub(super) fn hash(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

pub(super) fn mix(a: u32, b: u32) -> u32 {
    (a.rotate_left(13) ^ b).wrapping_mul(0x9e37_79b1).rotate_left(15).wrapping_add(a)
}
