//! What the items that resemble an item suggest of it.

use crate::catalog::{Catalog, ItemIndex};
use crate::rank::taste::add;

/// Predicts each item's values from those of the other items, each of which counts by its `trust`.
///
/// Years, tags, words and concepts take turns to explain what is left. Each has a gain, fitted with
/// every item left out of its own prediction, so a source that tells nothing adds nothing.
pub(super) fn predict<const N: usize>(
    catalog: &Catalog,
    values: &[[f32; N]],
    trust: &[f32],
) -> Vec<[f32; N]> {
    let Catalog { tree, words, tags, years, .. } = catalog;
    let mut left = values.to_vec();
    explain(&mut left, trust, |item| years[item].map(|year| (u32::from(year), 1.0)));
    explain(&mut left, trust, |item| tags.vector(item).iter().copied());
    explain(&mut left, trust, |item| words.vector(item).iter().copied());
    explain(&mut left, trust, |item| tree.concepts_of(item).map(|concept| (concept, 0.5)));
    let explained =
        |(value, left): (&[f32; N], [f32; N])| std::array::from_fn(|at| value[at] - left[at]);
    values.iter().zip(left).map(explained).collect()
}

/// Takes from each item's values what the means of its `terms` predict.
fn explain<const N: usize, T: IntoIterator<Item = (u32, f32)>>(
    left: &mut [[f32; N]],
    trust: &[f32],
    terms: impl Fn(ItemIndex) -> T,
) {
    let mut sums: Vec<([f32; N], f32)> = Vec::new();
    for (item, values) in left.iter().enumerate() {
        for (term, weight) in terms(item) {
            sums.resize(sums.len().max(term as usize + 1), ([0.0; N], 1.0));
            let (sum, total) = &mut sums[term as usize];
            add(sum, values, trust[item] * weight);
            *total += trust[item] * weight * weight;
        }
    }
    let (mut agreement, mut size) = ([0.0; N], [1e-6; N]);
    let guess = |(item, values): (usize, &[f32; N])| {
        let mut guess = [0.0; N];
        for (term, weight) in terms(item) {
            let (own, (sum, total)) = (trust[item] * weight, &sums[term as usize]);
            let share = weight / (total - own * weight).max(1.0);
            add(&mut guess, sum, share);
            add(&mut guess, values, -own * share);
        }
        for at in 0..N {
            agreement[at] += trust[item] * guess[at] * values[at];
            size[at] += trust[item] * guess[at] * guess[at];
        }
        guess
    };
    let guesses: Vec<[f32; N]> = left.iter().enumerate().map(guess).collect();
    let gains: [f32; N] = std::array::from_fn(|at| (agreement[at] / size[at]).clamp(0.0, 1.5));
    for (values, guess) in left.iter_mut().zip(guesses) {
        (0..N).for_each(|at| values[at] -= gains[at] * guess[at]);
    }
}
