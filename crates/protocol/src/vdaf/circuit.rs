//! The validity circuit: what an upload proves of itself.

use prio::field::{Field64, FieldElement};
use prio::flp::{Flp, FlpError, Gadget, Type};

use super::gadget::{CALLS, RangeCheck};
use super::{element, value};
use crate::{Entry, Terms};

/// Cells after the vector, which bring its squares up to the bound exactly, and are then dropped.
/// The largest square that fits, taken this many times, fills any gap.
const PADDING: usize = 8;

/// A vector of small whole numbers whose squares add up to at most [`Entry::BOUND`], and whose
/// counts are not negative.
///
/// The circuit is `Σ rⁱ·p(xᵢ) + Σ xᵢ² − bound`. The polynomial `p` is zero just at the allowed
/// values, and each call of a gadget has its own `r` from the joint randomness, as in the draft's
/// `SumVec`. A value out of range makes this a polynomial in those `r` that is not constant, so it
/// is all but never zero. With every value in range, the first sum is zero, and the second is far too
/// small to wrap around the field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BoundedVector {
    cells: usize,
    count_cells: usize,
}

impl BoundedVector {
    pub(super) fn new(terms: &Terms) -> Option<Self> {
        let (cells, count_cells) = (terms.cells as usize, terms.count_cells as usize);
        terms.is_sound().then_some(Self { cells, count_cells })
    }

    /// One for the counts, and one for the leanings and the padding.
    fn checks(&self) -> [RangeCheck; 2] {
        let signed = self.input_len() - self.count_cells;
        [RangeCheck::new(self.count_cells, false), RangeCheck::new(signed, true)]
    }

    fn wires(&self) -> usize {
        self.checks().iter().map(Gadget::arity).sum()
    }
}

impl Flp for BoundedVector {
    type Field = Field64;

    fn gadget(&self) -> Vec<Box<dyn Gadget<Field64>>> {
        self.checks().into_iter().map(|check| Box::new(check) as _).collect()
    }

    fn num_gadgets(&self) -> usize {
        2
    }

    fn valid(
        &self,
        gadgets: &mut Vec<Box<dyn Gadget<Field64>>>,
        input: &[Field64],
        joint_rand: &[Field64],
        num_shares: usize,
    ) -> Result<Vec<Field64>, FlpError> {
        self.valid_call_check(input, joint_rand)?;
        let (counts, leanings) = input.split_at(self.count_cells);
        let mut total = -element(Entry::BOUND.into()) / element(num_shares as i64);
        for ((gadget, part), random) in
            gadgets.iter_mut().zip([counts, leanings]).zip(joint_rand.chunks(CALLS))
        {
            for (values, &r) in part.chunks(gadget.arity() / 2).zip(random) {
                let (mut wires, mut power) = (vec![Field64::zero(); gadget.arity()], r);
                for (pair, &x) in wires.as_chunks_mut().0.iter_mut().zip(values) {
                    (*pair, power) = ([power * x, x], power * r);
                }
                total += gadget.eval(&wires)?;
            }
        }
        Ok(vec![total])
    }

    fn input_len(&self) -> usize {
        self.cells + PADDING
    }

    fn proof_len(&self) -> usize {
        self.wires() + self.checks().iter().map(|check| check.degree() * CALLS + 1).sum::<usize>()
    }

    fn verifier_len(&self) -> usize {
        1 + self.wires() + self.num_gadgets()
    }

    fn joint_rand_len(&self) -> usize {
        self.num_gadgets() * CALLS
    }

    fn eval_output_len(&self) -> usize {
        1
    }

    fn prove_rand_len(&self) -> usize {
        self.wires()
    }
}

impl Type for BoundedVector {
    type Measurement = Vec<Entry>;
    type AggregateResult = Vec<i64>;

    /// It is for [`Terms::admits`] to refuse entries. Those past the bound get a proof that fails.
    fn encode_measurement(&self, entries: &Vec<Entry>) -> Result<Vec<Field64>, FlpError> {
        let mut vector = vec![Field64::zero(); self.cells];
        for &Entry { cell, value } in entries {
            let outside = || FlpError::Encode("an entry is outside the vector".to_owned());
            *vector.get_mut(cell as usize).ok_or_else(outside)? = element(value.into());
        }
        let squares = Entry::squares(entries.iter().map(|entry| entry.value));
        let mut gap = Entry::BOUND.saturating_sub(squares);
        for _ in 0..PADDING {
            let filler = gap.isqrt().min(Entry::LARGEST as u32);
            gap -= filler * filler;
            vector.push(element(filler.into()));
        }
        Ok(vector)
    }

    fn truncate(&self, mut input: Vec<Field64>) -> Result<Vec<Field64>, FlpError> {
        self.truncate_call_check(&input)?;
        input.truncate(self.cells);
        Ok(input)
    }

    fn decode_result(&self, sum: &[Field64], _: usize) -> Result<Vec<i64>, FlpError> {
        Ok(sum.iter().copied().map(value).collect())
    }

    fn output_len(&self) -> usize {
        self.cells
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CIRCUIT: BoundedVector = BoundedVector { cells: 200, count_cells: 140 };

    fn random(len: usize) -> Vec<Field64> {
        (0..len).map(|_| rand::random::<u64>().into()).collect()
    }

    /// Whether two servers accept the best proof that there is for `input`.
    fn is_accepted(input: &[Field64]) -> bool {
        let (joint, query) = (random(CIRCUIT.joint_rand_len()), random(CIRCUIT.query_rand_len()));
        let proof = CIRCUIT.prove(input, &random(CIRCUIT.prove_rand_len()), &joint).unwrap();
        let split = |whole: &[Field64]| {
            let first = random(whole.len());
            [Vec::from_iter(whole.iter().zip(&first).map(|(all, part)| *all - *part)), first]
        };
        let (inputs, proofs) = (split(input), split(&proof));
        let [a, b] = [0, 1].map(|at| CIRCUIT.query(&inputs[at], &proofs[at], &query, &joint, 2));
        let verifier = Vec::from_iter(a.unwrap().into_iter().zip(b.unwrap()).map(|(a, b)| a + b));
        CIRCUIT.decide(&verifier).unwrap()
    }

    fn encoded(entries: impl IntoIterator<Item = (u32, i8)>) -> Vec<Field64> {
        let entries = entries.into_iter().map(|(cell, value)| Entry { cell, value });
        CIRCUIT.encode_measurement(&entries.collect()).unwrap()
    }

    #[test]
    fn every_length_up_to_the_bound_is_accepted_and_none_beyond() {
        for ones in 0..=Entry::BOUND + 5 {
            let input = encoded((200 - ones..200).map(|cell| (cell, 1)));
            assert_eq!(is_accepted(&input), ones <= Entry::BOUND, "{ones}");
        }
    }

    #[test]
    fn each_cell_takes_just_the_values_in_its_range() {
        for (cell, least) in [(0, 0), (77, 0), (139, 0), (140, -7), (199, -7)] {
            for value in -11..=11 {
                let input = encoded([(cell, value)]);
                assert_eq!(is_accepted(&input), (least..=7).contains(&value), "{cell} {value}");
            }
        }
    }

    #[test]
    fn large_values_cannot_hide_in_squares_that_cancel() {
        // 2⁹⁶ is −1 in this field, so the squares of 1000 and 1000 × 2⁴⁸ add up to zero.
        let (large, partner) = (element(1000), element(1000) * element(1 << 48));
        assert_eq!(large * large + partner * partner, Field64::zero());
        for (first, second) in [(0, 1), (3, 150), (150, 151), (199, 207)] {
            let mut input = encoded([]);
            assert!(input[second] == Field64::zero() && is_accepted(&input));
            (input[first], input[second]) = (large, partner);
            assert!(!is_accepted(&input), "{first} {second}");
        }
    }
}
