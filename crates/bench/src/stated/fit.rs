//! Fits a head's two logistic regressions, by Adagrad on small batches.

use std::collections::{BTreeMap, BTreeSet};

use nearlore_speech::head::{Head, Weights};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::talk::Stance;

const PASSES: usize = 6;
const BATCH: usize = 256;
const RATE: f32 = 0.15;
const DECAY: f32 = 3e-4;
/// A feature must occur in the speech of this many people.
const FEWEST_PEOPLE: usize = 4;
/// A feature with no weight this large is left out of the head.
const SMALLEST_WEIGHT: f32 = 0.02;
const VECTOR_SCALE: f32 = 4.0;

/// A proposal and its label.
pub struct Example<'a> {
    pub person: usize,
    pub features: &'a [String],
    /// Empty if the proposal has none.
    pub vector: Vec<f32>,
    pub stance: Option<Stance>,
}

/// How freely a kind of feature is fitted. The words of a whole turn are many and say little.
fn scale(feature: &str) -> f32 {
    match feature.trim_start_matches("name ").split(':').next() {
        Some("said" | "asked") => 0.27,
        Some("before" | "after") => 0.6,
        Some("word" | "head") => 1.5,
        Some("length" | "classes" | "source" | "shape") => 2.0,
        _ => 1.0,
    }
}

/// A head that reads this many dimensions of each vector. Its threshold and embedder are not set.
pub fn fit(examples: &[&Example], dimensions: usize) -> Head {
    let mut people = BTreeMap::<&str, BTreeSet<usize>>::new();
    for example in examples {
        for name in example.features {
            people.entry(name).or_default().insert(example.person);
        }
    }
    people.retain(|_, people| people.len() >= FEWEST_PEOPLE);
    let names: Vec<&str> = people.into_keys().collect();

    // Each row is its inputs by place, the dimensions first.
    let mut rows: Vec<(Vec<(usize, f32)>, _)> = Vec::from_iter(examples.iter().map(|example| {
        let vector = example.vector.iter().take(dimensions).map(|x| x * VECTOR_SCALE).enumerate();
        let input =
            |name: &String| Some((dimensions + names.binary_search(&&**name).ok()?, scale(name)));
        (vector.chain(example.features.iter().filter_map(input)).collect(), example.stance)
    }));
    let mut weights: Vec<Weights> = vec![[0.0; 2]; dimensions + names.len()];
    let mut squares = vec![[1.0f32; 2]; weights.len()];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for _ in 0..PASSES {
        rows.shuffle(&mut random);
        for batch in rows.chunks(BATCH) {
            let decay = DECAY * batch.len() as f32;
            let mut slopes: Vec<Weights> =
                weights.iter().map(|pair| pair.map(|w| w * decay)).collect();
            for (inputs, stance) in batch {
                let targets = [Some(stance.is_some()), stance.map(|it| it == Stance::Against)];
                for (output, target) in targets.into_iter().enumerate() {
                    let Some(target) = target else { continue };
                    let odds: f32 = inputs.iter().map(|&(at, x)| weights[at][output] * x).sum();
                    let error = 1.0 / (1.0 + (-odds).exp()) - f32::from(target);
                    inputs.iter().for_each(|&(at, x)| slopes[at][output] += error * x);
                }
            }
            let all = weights.as_flattened_mut().iter_mut().zip(squares.as_flattened_mut());
            for ((weight, square), slope) in all.zip(slopes.as_flattened()) {
                *square += slope * slope;
                *weight -= RATE * slope / square.sqrt();
            }
        }
    }

    let (of_vector, of_words) = weights.split_at(dimensions);
    let mut head = Head::default();
    head.dimensions = of_vector.iter().map(|pair| pair.map(|w| w * VECTOR_SCALE)).collect();
    let scaled = names
        .iter()
        .zip(of_words)
        .map(|(&name, pair)| (name.into(), pair.map(|w| w * scale(name))));
    head.features =
        scaled.filter(|(_, pair)| pair.iter().any(|w| w.abs() >= SMALLEST_WEIGHT)).collect();
    head
}
