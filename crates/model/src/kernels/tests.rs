//! Every instruction set against the scalar twin, to the last bit, and the twin against the
//! textbook formulas.

use half::f16;
use proptest::collection::vec;
use proptest::prelude::*;

use super::elementwise::{exp, gelu};
use super::*;

pub(super) fn twin() -> InstructionSet {
    InstructionSet(Backend::Portable(portable::Portable))
}

/// Checks that every instruction set here agrees with the twin, and returns what they agree on.
fn agreed<T: PartialEq + std::fmt::Debug>(run: impl Fn(InstructionSet) -> T) -> T {
    let expected = run(twin());
    for isa in InstructionSet::available() {
        assert_eq!(run(isa), expected, "{}", isa.name());
    }
    expected
}

/// Runs a kernel that fills `len` outputs.
pub(super) fn filled<T: Clone + Default>(len: usize, fill: impl FnOnce(&mut [T])) -> Vec<T> {
    let mut out = vec![T::default(); len];
    fill(&mut out);
    out
}

/// Ordinary blocks, zeros, and those whose every value quantizes to an extreme.
pub(super) fn block() -> impl Strategy<Value = Block> {
    prop_oneof![
        6 => prop::array::uniform32(-8.0_f32..8.0),
        1 => prop::array::uniform32(prop_oneof![Just(-3.0), Just(3.0)]),
        1 => prop_oneof![Just(0.0), Just(-5.0), Just(5.0)].prop_map(|value| [value; BLOCK]),
    ]
    .prop_map(Block)
}

prop_compose! {
    fn head()(blocks in 1_usize..=3, positions in 1_usize..80, queries in 1_usize..12)
             (keys in vec(block(), positions * blocks),
              values in vec(block(), positions * blocks),
              visible in vec(1..=positions, queries),
              queries in vec(block(), queries * blocks))
             -> (Vec<Block>, Vec<Block>, Vec<usize>, Vec<Block>) {
        (keys, values, visible, queries)
    }
}

fn floats(blocks: &[Block]) -> impl Iterator<Item = f64> {
    blocks.iter().flat_map(|block| block.0).map(f64::from)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, failure_persistence: None, ..Default::default() })]

    #[test]
    fn attention_is_a_softmax_whatever_else_is_in_the_batch((keys, values, visible, queries) in head()) {
        let blocks = queries.len() / visible.len();
        let attend = |isa: InstructionSet, visible: &[usize], queries: &[Block]| {
            let mut pages = vec![vec![Halves::default(); page_len(blocks)]; (keys.len() / blocks).div_ceil(PAGE)];
            for (at, (key, value)) in keys.iter().zip(&values).enumerate() {
                let position = at / blocks;
                isa.remember(&mut pages[position / PAGE], position, at % blocks, [key, value]);
            }
            let mut out = queries.to_vec();
            isa.attend(&pages.iter().map(Vec::as_slice).collect::<Vec<_>>(), visible, &mut out);
            out
        };
        let together = agreed(|isa| attend(isa, &visible, &queries));

        let stored = |value: f64| f16::from_f64(value).to_f64();
        for ((query, out), &seen) in queries.chunks(blocks).zip(together.chunks(blocks)).zip(&visible) {
            prop_assert_eq!(attend(InstructionSet::best(), &[seen], query), out);

            let likeness = |key| floats(key).zip(floats(query)).map(|(k, q)| stored(k) * q).sum::<f64>();
            let weight = |key| (likeness(key) / ((blocks * BLOCK) as f64).sqrt()).exp();
            let weights: Vec<f64> = keys.chunks(blocks).take(seen).map(weight).collect();
            for (feature, found) in floats(out).enumerate() {
                let column = floats(&values).skip(feature).step_by(blocks * BLOCK);
                let sum: f64 = column.zip(&weights).map(|(value, w)| stored(value) * w).sum();
                prop_assert!((found - sum / weights.iter().sum::<f64>()).abs() < 2e-3);
            }
        }
    }

    #[test]
    fn quantizing_rounds_to_the_nearest_step(input in vec(block(), 1..5)) {
        let out = agreed(|isa| filled(input.len(), |out| isa.quantize(&input, out)));
        for (block, out) in input.iter().zip(out) {
            for (value, byte) in block.0.into_iter().zip(out.values) {
                prop_assert!(byte != i8::MIN);
                prop_assert!((f32::from(byte) * out.scale - value).abs() <= out.scale * 0.5001);
            }
            let sum = |len: usize| out.values[..len].iter().copied().map(f32::from).sum::<f32>();
            prop_assert_eq!((out.sum, out.front_sum), (sum(BLOCK), sum(BLOCK / 2)));
        }
    }

    #[test]
    fn the_steps_between_products_agree(a in vec(block(), 3), b in vec(block(), 3)) {
        agreed(|isa| isa.moments(a.iter()));
        agreed(|isa| filled(3, |out| isa.gate(&a, &b, out)));
        agreed(|isa| filled(3, |out| isa.gelu(&a, out)));
        agreed(|isa| filled(3, |out| isa.rescale(&a, &b[0].0, &b[1], out)));
        agreed(|isa| {
            let mut values = a.clone();
            isa.standardize(&mut values, b[0].0.as_chunks().0, &b[1], &b[2]);
            isa.rotate(&mut values, &[Rotation { cos: b[0], sin: b[1] }; 3]);
            values
        });
        let sums = agreed(|isa| filled(3, |out| isa.log_sums(&a, out)));
        let expected = floats(&a).map(f64::exp).sum::<f64>().ln();
        prop_assert!((f64::from(LogSum::total(sums.iter().copied())) - expected).abs() < 1e-5);
    }

    #[test]
    fn the_exponential_is_close(x in -80.0_f32..80.0) {
        prop_assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn the_curves_pass_through_known_points() {
    assert_eq!((exp(0.0), exp(f32::NEG_INFINITY)), (1.0, 0.0));
    assert!(exp(1e9).is_finite());
    // x Φ(x), with Φ from a table of the normal distribution.
    for (x, phi) in
        [(-30.0, 0.0), (-2.0, 0.022_750), (0.5, 0.691_462), (1.0, 0.841_345), (30.0, 1.0)]
    {
        assert!((gelu(x) - x * phi).abs() < 2e-6, "{x}");
    }
}

#[test]
fn the_instructions_meant_to_be_tested_are_here() {
    let names: Vec<_> = InstructionSet::available().into_iter().map(InstructionSet::name).collect();
    let expected = std::env::var("NEARLORE_EXPECT_INSTRUCTIONS").unwrap_or("portable".into());
    assert!(names.contains(&&*expected), "{names:?}");
}
