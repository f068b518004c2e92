//! Kernel density on the taste axes: how near an item lies to a few others, beside how near it lies
//! to what everyone chooses.

use nearlore_protocol::AXES;

use super::Vector;

/// A vector is drawn into a ball of this radius, and one of the second length comes half way out.
const RADIUS: f32 = 4.0;
const HALF_WAY: f32 = 2.0;
/// How many items stand for everyone's choices.
const SAMPLES: usize = 64;
/// No place counts as emptier than this, which bounds what a match can be worth.
const LEAST_DENSITY: f32 = 0.01;

/// Where an item lies.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Spot {
    pub place: Vector,
    /// One over the root of the density there. Two items that meet where few others are say more
    /// than two that meet in a crowd.
    pub rarity: f32,
}

/// Some spots, by axis, so that an item is compared with all of them at once.
pub(super) struct Spots<const N: usize> {
    places: [[f32; N]; AXES],
    rarities: [f32; N],
}

impl<const N: usize> Spots<N> {
    /// The first `N`. Any that are missing match nothing.
    pub fn new(spots: impl IntoIterator<Item = Spot>) -> Self {
        let mut all = Self { places: [[0.0; N]; AXES], rarities: [0.0; N] };
        for (lane, Spot { place, rarity }) in (0..N).zip(spots) {
            (0..AXES).for_each(|axis| all.places[axis][lane] = place[axis]);
            all.rarities[lane] = rarity;
        }
        all
    }

    /// How near `spot` is to each, where 1 is about what chance gives. The kernel is Student's,
    /// which needs no exponential.
    pub fn nearness(&self, spot: &Spot) -> [f32; N] {
        let mut squares = [0.0; N];
        for (lanes, at) in self.places.iter().zip(spot.place) {
            squares.iter_mut().zip(lanes).for_each(|(sum, lane)| *sum += (lane - at) * (lane - at));
        }
        std::array::from_fn(|lane| {
            let base = 1.0 + squares[lane] / 8.0;
            spot.rarity * self.rarities[lane] / ((base * base) * (base * base))
        })
    }
}

/// The spot of each vector, given how many `people` chose each.
pub(super) fn spots(vectors: &[Vector], people: &[f32]) -> Vec<Spot> {
    let spot = |vector: &Vector| {
        let length = nearlore_text::dot(vector, vector).sqrt();
        Spot { place: vector.map(|part| RADIUS * part / (length + HALF_WAY)), rarity: 1.0 }
    };
    let mut spots = Vec::from_iter(vectors.iter().map(spot));
    // Evenly spaced along the running total, so that an item's chance goes by its people.
    let weights = people.iter().map(|&people| f64::from(people) + 0.1);
    let step = weights.clone().sum::<f64>() / SAMPLES as f64;
    let (mut samples, mut total) = (Vec::new(), step / 2.0);
    for (&spot, weight) in spots.iter().zip(weights) {
        total += weight;
        samples.resize((total / step) as usize, spot);
    }
    let everyone = Spots::<SAMPLES>::new(samples);
    for spot in &mut spots {
        let density = everyone.nearness(spot).iter().sum::<f32>() / SAMPLES as f32;
        spot.rarity = (density + LEAST_DENSITY).sqrt().recip();
    }
    spots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_away_from_the_crowd_counts_for_more() {
        let at = |first| [first, 0.0, 0.0, 0.0, 0.0, 0.0];
        let spots = spots(&[at(-2.0), at(-2.0), at(2.0), at(2.0)], &[90.0, 90.0, 10.0, 10.0]);
        let chosen = Spots::<2>::new([spots[0], spots[2]]);
        let ([common, across], [_, rare]) =
            (chosen.nearness(&spots[1]), chosen.nearness(&spots[3]));
        assert!(
            across < 0.1 && (1.0..1.2).contains(&common) && rare > 7.0,
            "{across} {common} {rare}"
        );
    }
}
