//! Where a federation's taste vectors start.

use nearlore_protocol::{AXES, Seed};
use nearlore_text::dot;

use crate::catalog::{Catalog, ItemIndex, Query};
use crate::policy::draws;

/// How many items the leading factors of meaning are found from, and in how many steps.
const SAMPLE: usize = 2000;
const STEPS: usize = 12;

/// The leading axes of the pack's taste vectors, or else of its embeddings, if it has either.
pub(super) fn seeds(catalog: &Catalog) -> Vec<Seed> {
    let (Catalog { tastes, vectors, .. }, items) = (catalog, 0..catalog.items().len());
    if catalog.is_learned() {
        let seed = |item: ItemIndex| {
            let mut seed = Seed { people: tastes.receptions[item].people, ..Seed::default() };
            tastes.vectors.add_to(&mut seed.vector, item, 1.0);
            seed
        };
        return items.map(seed).collect();
    } else if vectors.dimensions() < AXES {
        return Vec::new();
    }
    let mut random = draws(1).map(|draw| (draw % 201) as f32 - 100.0);
    let mut axes = [(); AXES].map(|()| Vec::from_iter(random.by_ref().take(vectors.dimensions())));
    for _ in 0..STEPS {
        for at in 0..AXES {
            let (query, mut next) = (Query::new(&axes[at]), vec![0.0; vectors.dimensions()]);
            for item in items.clone().step_by(items.len().div_ceil(SAMPLE)) {
                vectors.add_to(&mut next, item, vectors.dot(item, &query));
            }
            for earlier in &axes[..at] {
                let overlap = dot(&next, earlier);
                next.iter_mut().zip(earlier).for_each(|(part, other)| *part -= overlap * other);
            }
            let length = dot(&next, &next).sqrt().max(1e-9);
            axes[at] = next.into_iter().map(|part| part / length).collect();
        }
    }
    let queries = axes.map(|axis| Query::new(&axis));
    let vector = |item| queries.each_ref().map(|query| vectors.dot(item, query));
    items.map(|item| Seed { vector: vector(item), people: 0 }).collect()
}
