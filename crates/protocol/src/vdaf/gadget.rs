//! The circuit's one step that is not linear.

use std::any::Any;
use std::sync::LazyLock;

use prio::field::{Field64, FieldElement, NttFriendlyFieldElement};
use prio::flp::{FlpError, Gadget};

use super::element;
use crate::Entry;

/// How often a gadget is called. Fewer calls make a proof longer, and a server's work on a proof's
/// polynomial grows with their square.
pub(super) const CALLS: usize = 31;
/// A wire's polynomial goes through a random seed, and then through its input to each call.
const POINTS: usize = CALLS + 1;

const LARGEST: usize = Entry::LARGEST as usize;
/// The roots of a range's polynomial other than zero: in `x` for counts, and in `x²` for leanings.
static ROOTS: LazyLock<[[Field64; LARGEST]; 2]> = LazyLock::new(|| {
    [1, 2].map(|power| std::array::from_fn(|at| element((at as i64 + 1).pow(power))))
});

/// The sum of `a·q(x) + x²` over pairs of wires `(a, x)`, where `q` is zero at each allowed value but
/// zero itself. The circuit makes `a` a random multiple of `x`.
#[derive(Debug, Clone)]
pub(super) struct RangeCheck {
    pairs: usize,
    is_signed: bool,
}

impl RangeCheck {
    /// One that can check this many `cells`.
    pub fn new(cells: usize, is_signed: bool) -> Self {
        Self { pairs: cells.div_ceil(CALLS), is_signed }
    }

    #[inline(always)]
    fn term(&self, roots: &[Field64; LARGEST], a: Field64, x: Field64) -> Field64 {
        let square = x * x;
        let base = if self.is_signed { square } else { x };
        roots.iter().fold(a, |product, &root| product * (base - root)) + square
    }

    fn roots(&self) -> &'static [Field64; LARGEST] {
        &ROOTS[usize::from(self.is_signed)]
    }
}

impl Gadget<Field64> for RangeCheck {
    fn eval(&mut self, wires: &[Field64]) -> Result<Field64, FlpError> {
        let (pairs, roots) = (wires.as_chunks().0.iter(), self.roots());
        Ok(pairs.fold(Field64::zero(), |sum, &[a, x]| sum + self.term(roots, a, x)))
    }

    /// A polynomial is given by its values at the roots of unity, of which `out` has more.
    fn eval_poly(&self, out: &mut [Field64], wires: &[Vec<Field64>]) -> Result<(), FlpError> {
        let (basis, roots) = (first_basis_polynomial(out.len())?, self.roots());
        out.fill(Field64::zero());
        for [a, x] in wires.as_chunks().0 {
            for (sum, (a, x)) in
                out.iter_mut().zip(extend(a, &basis).into_iter().zip(extend(x, &basis)))
            {
                *sum += self.term(roots, a, x);
            }
        }
        Ok(())
    }

    fn arity(&self) -> usize {
        2 * self.pairs
    }

    fn degree(&self) -> usize {
        1 + if self.is_signed { 2 * LARGEST } else { LARGEST }
    }

    fn calls(&self) -> usize {
        CALLS
    }

    fn as_any(&mut self) -> &mut dyn Any {
        self
    }
}

/// The Lagrange polynomial that is 1 at a wire's first point and 0 at its others, at each of `len`
/// roots of unity. It is the mean of the first [`POINTS`] powers of its argument.
fn first_basis_polynomial(len: usize) -> Result<Vec<Field64>, FlpError> {
    let root = Field64::root(len.ilog2() as usize)
        .ok_or_else(|| FlpError::Gadget("the field has too few roots of unity".to_owned()))?;
    let powers =
        |base: Field64| std::iter::successors(Some(Field64::one()), move |&it| Some(it * base));
    let share = element(POINTS as i64).inv();
    let mean = |point| powers(point).take(POINTS).fold(Field64::zero(), |sum, it| sum + it) * share;
    Ok(powers(root).take(len).map(mean).collect())
}

/// A wire's polynomial at the points of `basis`. Each other Lagrange polynomial is the first one
/// rotated, and a wire is nearly all zeros, so this is quicker than a Fourier transform.
fn extend(wire: &[Field64], basis: &[Field64]) -> Vec<Field64> {
    let mut values = Vec::from_iter(basis.iter().map(|&first| wire[0] * first));
    for (point, &input) in wire.iter().enumerate().skip(1).filter(|it| *it.1 != Field64::zero()) {
        let (front, back) = basis.split_at(basis.len() - point * basis.len() / POINTS);
        for (value, &rotated) in values.iter_mut().zip(back.iter().chain(front)) {
            *value += input * rotated;
        }
    }
    values
}
