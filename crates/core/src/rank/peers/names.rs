//! What each end of a taste axis is about, in the catalogue's own words.

use foldhash::HashMap;
use nearlore_protocol::AXES;

use super::Vector;
use crate::catalog::{Catalog, ItemIndex};
use crate::rank::taste::add;

/// A tag or a concept names an end of an axis if its items lie this many deviations toward it.
const TELLING: f32 = 0.5;

/// Names each end of each axis for the tag that lies furthest toward it, or else for such a concept,
/// or else for a well-known item there. Each item counts by its weight.
pub(super) fn names(catalog: &Catalog, placed: &[Vector], weights: &[f32]) -> [[String; 2]; AXES] {
    let Catalog { tags, tree, .. } = catalog;
    let mut groups: [HashMap<&str, (Vector, f32, f32)>; 2] = Default::default();
    for (item, (vector, &weight)) in placed.iter().zip(weights).enumerate() {
        let concepts = tree.concepts_of(item).last().map(|concept| (1, tree.name(concept)));
        for (kind, name) in tags.themes_of(item).map(|tag| (0, tags.label(tag))).chain(concepts) {
            let (sum, total, members) = groups[kind].entry(name).or_default();
            add(sum, vector, weight);
            (*total, *members) = (*total + weight, *members + 1.0);
        }
    }
    let name = |axis: usize, sign: f32| {
        let best = |group: &HashMap<&str, (Vector, f32, f32)>| {
            let telling = group.iter().filter(|(_, (sum, total, members))| {
                *members >= 8.0 && sign * sum[axis] > TELLING * total
            });
            let scored =
                telling.map(|(&name, (sum, total, _))| (sign * sum[axis] / total.sqrt(), name));
            scored
                .max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)))
                .map(|(_, name)| format!("“{name}”"))
        };
        let known = |item: &ItemIndex| sign * placed[*item][axis] * weights[*item].sqrt();
        let example = || {
            let item = (0..placed.len()).max_by(|a, b| known(a).total_cmp(&known(b)))?;
            Some(format!("things like “{}”", catalog.items()[item].label()))
        };
        groups.iter().find_map(best).or_else(example).unwrap_or_default()
    };
    std::array::from_fn(|axis| [-1.0, 1.0].map(|sign| name(axis, sign)))
}
