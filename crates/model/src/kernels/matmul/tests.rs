//! Every way of multiplying against the definition, to the last bit.

use std::fmt::Debug;

use half::f16;
use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::kernels::tests::{block, filled, twin};

/// Each format, and where the half-precision numbers are in its chunks.
const FORMATS: [(Format, &[usize]); 9] = [
    (Format::Q8, &[0]),
    (Format::Q7, &[0]),
    (Format::Q4, &[0]),
    (Format::Q5, &[0]),
    (Format::Q4K, &[0, 2]),
    (Format::Q5K, &[0, 2]),
    (Format::Q6K, &[208]),
    (Format::Iq4Nl, &[0]),
    (Format::Iq4Xs, &[0]),
];

/// A band of weights. A repeated byte makes the largest sums, where 16-bit steps would saturate.
fn band(format: Format, scales: &'static [usize], chunks: usize) -> impl Strategy<Value = Vec<u8>> {
    let repeated = prop::option::weighted(0.3, prop::sample::select(vec![0x00, 0x7f, 0x80, 0xff]));
    repeated.prop_perturb(move |repeated, mut random| {
        let mut bytes = vec![0; BLOCK * chunks * format.chunk_bytes()];
        for chunk in bytes.chunks_mut(format.chunk_bytes()) {
            chunk.fill_with(|| repeated.unwrap_or_else(|| random.next_u32() as u8));
            if format == Format::Q7 {
                chunk.iter_mut().for_each(|byte| *byte = (*byte as i8 >> 1) as u8);
            }
            for &at in scales {
                let scale = f16::from_f32(random.next_u32() as i32 as f32 / 1e11);
                chunk[at..at + 2].copy_from_slice(&scale.to_le_bytes());
            }
        }
        bytes
    })
}

prop_compose! {
    fn product()((format, scales) in prop::sample::select(&FORMATS[..]),
                 blocks in 1_usize..36,
                 tokens in prop_oneof![1 => Just(1), 3 => 2_usize..24])
                (bytes in band(format, scales, blocks.div_ceil(format.chunk_blocks())),
                 input in vec(block(), blocks.next_multiple_of(format.chunk_blocks()) * tokens),
                 start in vec(block(), tokens),
                 format in Just(format))
                -> (Format, Vec<u8>, Vec<Block>, Vec<Block>) {
        (format, bytes, input, start)
    }
}

fn bits(blocks: &[Block]) -> Vec<[u32; BLOCK]> {
    blocks.iter().map(|block| block.0.map(f32::to_bits)).collect()
}

/// Checks each way of multiplying against [`Weights::dot`].
fn check<W: Copy + Debug>(
    ways: &[W],
    multiply: impl Fn(W, Weights<'_>, &[Quantized], &mut [Block]),
) {
    let config = ProptestConfig { cases: 192, failure_persistence: None, ..Default::default() };
    proptest!(config, |((format, bytes, input, start) in product())| {
        let (tokens, mut expected) = (start.len(), start.clone());
        let weights = Weights { format, blocks: input.len() / tokens, bytes: &bytes };
        let input = filled(input.len(), |out| twin().quantize(&input, out));
        for (token, block) in expected.iter_mut().enumerate() {
            for (row, total) in block.0.iter_mut().enumerate() {
                *total = weights.dot(row, input[token..].iter().step_by(tokens).copied(), *total);
            }
        }
        for &way in ways {
            let mut out = start.clone();
            multiply(way, weights, &input, &mut out);
            prop_assert_eq!(bits(&out), bits(&expected), "{:?}", way);
        }
    });
}

#[test]
fn a_product_is_exactly_its_definition_on_every_instruction_set_here() {
    check(&InstructionSet::available(), InstructionSet::multiply);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_definition_is_the_sum_of_the_products_of_the_values((format, bytes, input, start) in product()) {
        let input = &input[..input.len() / start.len()];
        let weights = Weights { format, blocks: input.len(), bytes: &bytes };
        let input = filled(input.len(), |out| twin().quantize(input, out));
        let values = input.iter()
            .flat_map(|block| block.values.map(|value| f32::from(value) * block.scale));
        let products = weights.row(7).flat_map(|block| block.0)
            .zip(values).map(|(a, b)| f64::from(a) * f64::from(b));
        let (sum, size) = products
            .fold((0.0, 0.0), |(sum, size), product| (sum + product, size + product.abs()));
        let found = weights.dot(7, input.into_iter(), 0.0);
        prop_assert!((f64::from(found) - sum).abs() <= 1e-4 * size);
    }
}

/// The VNNI kernels with a twin in place of their one instruction, for processors that lack it.
#[cfg(target_arch = "x86_64")]
mod without_vnni {
    use super::*;
    use crate::kernels::avx2::Avx2;
    use crate::kernels::portable::Portable;
    use crate::kernels::simd::Simd;
    use vnni::{Dpbusd, Register, Vnni};

    #[derive(Clone, Copy, Debug)]
    struct Twin<L>(L);

    impl<L: Lanes + Simd> Dpbusd for Twin<L> {
        type Lanes = L;

        fn lanes(self) -> L {
            self.0
        }

        fn enable<R>(self, work: impl FnOnce() -> R) -> R {
            self.0.enable(work)
        }

        /// As the pseudocode of `VPDPBUSD` in Intel's manual.
        #[inline(never)]
        fn dpbusd(
            self,
            mut sum: Register<Self>,
            unsigned: Register<Self>,
            signed: Register<Self>,
        ) -> Register<Self> {
            for lane in 0..L::ROWS {
                // SAFETY: a register is `ROWS` lanes of plain 32-bit numbers.
                let (sum, unsigned, signed) = unsafe {
                    let sum = &mut *(&raw mut sum).cast::<i32>().add(lane);
                    (
                        sum,
                        *(&raw const unsigned).cast::<[u8; 4]>().add(lane),
                        *(&raw const signed).cast::<[i8; 4]>().add(lane),
                    )
                };
                for (a, b) in unsigned.into_iter().zip(signed) {
                    *sum = sum.wrapping_add(i32::from(i16::from(a) * i16::from(b)));
                }
            }
            sum
        }
    }

    #[test]
    fn the_kernel_for_avx_vnni_is_exactly_its_definition() {
        let twin = Vnni(Twin(Avx2::detect().expect("the tests need AVX2 on x86")));
        check(&[twin], multiply);
    }

    /// The portable registers are as wide as AVX-512's, so the tiles are the same.
    #[test]
    fn the_kernel_for_avx_512_vnni_is_exactly_its_definition() {
        check(&[Vnni(Twin(Portable))], multiply);
    }
}
