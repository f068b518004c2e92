//! Taste vectors: the leading eigenvectors of how often two items are liked by one person, beyond
//! what their popularity explains. Subspace iteration finds them in a few passes over the log,
//! without ever forming the table of pairs.
//!
//! Items that are near in a history count more, and long histories count less. Solving for the
//! user's vector, as ALS does, and weighting their rare items more, gained nothing.

use super::matrix::{self, Row};
use crate::catalog::{AXES, Choice, MIN_PEOPLE, own_share};
use crate::policy::draws;

/// Passes over the log.
pub(super) const STEPS: usize = 11;
/// A pair counts this much less for each choice between the two.
const DECAY: f32 = 0.8;
/// The share of all pairs' weight that goes by nearness in a history. The rest goes to any two
/// items in one history.
const NEAR: f32 = 0.4;
/// Added to each item's total, so that a few rare items with the same fans cannot take an axis.
const SMOOTHING: f32 = 20.0;
/// Added to every eigenvalue, so that the iteration passes over the negative ones.
const SHIFT: f32 = 0.15;

/// For each of `items`: its direction, and the share of its vector that this should make up. Both
/// are zero for an item that too few people liked, which has no part in the others' either.
pub(super) fn fit(
    items: usize,
    histories: &[&[Choice]],
    step: &mut dyn FnMut(),
) -> Vec<(Row, f32)> {
    let mut fans = vec![0; items];
    let liked = histories.iter().copied().flatten().filter(|choice| choice.weight() > 0.0);
    liked.for_each(|choice| fans[choice.item()] += 1);
    let kept = Vec::from_iter((0..items).filter(|&item| fans[item] >= MIN_PEOPLE));
    let pairs = Pairs::new(items, &kept, histories);

    let mut random = draws(1).map(|draw| draw as f32 / i32::MAX as f32 - 0.5);
    let mut row = |_| std::array::from_fn(|_| random.next().unwrap_or_default());
    let mut basis: Vec<Row> = kept.iter().map(&mut row).collect();
    for _ in 1..STEPS {
        let mut next = pairs.normalised(&basis);
        next.iter_mut().zip(&basis).for_each(|(next, row)| matrix::add(next, row, SHIFT));
        matrix::orthonormalise(&mut next);
        basis = next;
        step();
    }
    let products = matrix::products(&basis, &pairs.normalised(&basis));
    matrix::rotate(&mut basis, products, |value, _| value.max(0.0).sqrt());
    step();

    let mut fitted = vec![([0.0; AXES], 0.0); items];
    for (item, row) in kept.into_iter().zip(basis) {
        let length = nearlore_text::dot(&row, &row).sqrt();
        if length > 1e-9 {
            fitted[item] = (row.map(|part| part / length), own_share(fans[item]));
        }
    }
    fitted
}

/// The weighted table of pairs, as something to multiply by.
struct Pairs<'a> {
    histories: &'a [&'a [Choice]],
    /// Each item's row, if it has one.
    rows: Vec<Option<u32>>,
    /// What near pairs and all pairs are multiplied by.
    scales: [f32; 2],
    /// The sum of each row.
    totals: Vec<f32>,
}

impl<'a> Pairs<'a> {
    fn new(items: usize, kept: &[usize], histories: &'a [&'a [Choice]]) -> Self {
        let mut rows = vec![None; items];
        kept.iter().zip(0..).for_each(|(&item, row)| rows[item] = Some(row));
        let mut pairs = Self { histories, rows, scales: [0.0; 2], totals: Vec::new() };
        let choices: usize = histories.iter().map(|history| pairs.liked(history).count()).sum();
        let ones = vec![[1.0]; kept.len()];
        // Scaled so that a row's sum is about the number of the item's fans.
        pairs.scales = [([1.0, 0.0], NEAR), ([0.0, 1.0], 1.0 - NEAR)].map(|(alone, share)| {
            let sum: f64 = pairs.times(&ones, alone).iter().map(|&[it]| f64::from(it)).sum();
            if sum > 1e-6 { share * (choices as f64 / sum) as f32 } else { 0.0 }
        });
        pairs.totals = pairs.times(&ones, pairs.scales).into_flattened();
        pairs
    }

    /// The row and the weight of each choice that counts.
    fn liked(&self, history: &[Choice]) -> impl Iterator<Item = (usize, f32)> {
        let row = |choice: &Choice| Some((self.rows[choice.item()]? as usize, choice.weight()));
        history.iter().filter_map(row).filter(|&(_, weight)| weight > 0.0)
    }

    /// The product with the table, less what popularity alone would give, and with each row and
    /// column divided by the root of its total.
    fn normalised(&self, basis: &[Row]) -> Vec<Row> {
        let damp = |total: f32| (total + SMOOTHING).sqrt().recip();
        let scale = |(row, &total): (&Row, &f32)| row.map(|part| part * damp(total));
        let scaled: Vec<Row> = basis.iter().zip(&self.totals).map(scale).collect();
        let (mut mean, sum) = ([0.0; AXES], self.totals.iter().sum::<f32>().max(1e-6));
        for (row, total) in scaled.iter().zip(&self.totals) {
            matrix::add(&mut mean, row, total / sum);
        }
        let mut product = self.times(&scaled, self.scales);
        for (row, total) in product.iter_mut().zip(&self.totals) {
            matrix::add(row, &mean, -total);
            *row = scale((row, total));
        }
        product
    }

    fn times<const N: usize>(&self, input: &[[f32; N]], [near, any]: [f32; 2]) -> Vec<[f32; N]> {
        let (mut output, mut liked) = (vec![[0.0; N]; input.len()], Vec::new());
        for history in self.histories {
            liked.clear();
            liked.extend(self.liked(history));
            // A long history has many pairs, so each counts less.
            let length = liked.iter().map(|&(_, weight)| weight).sum::<f32>().max(1.0);
            let (near, any) = (near / length.min(2.0 / (1.0 - DECAY)).sqrt(), any / length.sqrt());
            let (mut before, mut after, mut all) = ([0.0; N], [0.0; N], [0.0; N]);
            for &(row, weight) in &liked {
                matrix::add(&mut output[row], &before, near * weight);
                before = std::array::from_fn(|at| DECAY * (before[at] + weight * input[row][at]));
                matrix::add(&mut all, &input[row], weight);
            }
            for &(row, weight) in liked.iter().rev() {
                let own = input[row].map(|part| weight * part);
                let others = std::array::from_fn(|at| near * after[at] + any * (all[at] - own[at]));
                matrix::add(&mut output[row], &others, weight);
                after = std::array::from_fn(|at| DECAY * (after[at] + own[at]));
            }
        }
        output
    }
}
