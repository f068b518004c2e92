//! Which items a diet keeps out.
//!
//! A diet is a fact about a person and no rule, so it counts only where the items are food. A
//! vegetarian is still offered "Chicken Run".

use nearlore_text::{keywords, normalize};

use super::allergens::Group;
use super::{Catalog, Item, Value};
use crate::Claim;

/// A catalogue is one of food if at least one item in so many, and `FEWEST` in all, name an animal
/// food or say which diet they suit.
const ONE_IN: usize = 5;
const FEWEST: usize = 2;

/// A way of eating that leaves out some foods.
#[derive(Debug)]
pub struct Diet {
    /// What people call it, and what a catalogue calls the items that suit it.
    names: &'static [&'static str],
    /// The stricter diets, whose items suit this one too.
    stricter: &'static [&'static str],
    /// Groups of `allergens.txt`, or single foods.
    avoids: &'static [&'static str],
}

const VEGAN: Diet = Diet {
    names: &["vegan", "plant based"],
    stricter: &[],
    avoids: &["meat", "seafood", "dairy", "egg", "honey"],
};

static DIETS: [Diet; 8] = [
    VEGAN,
    Diet { names: &["vegetarian", "veggie"], stricter: VEGAN.names, avoids: &["meat", "seafood"] },
    Diet {
        names: &["pescatarian", "pescetarian"],
        stricter: &["vegan", "plant based", "vegetarian"],
        avoids: &["meat"],
    },
    Diet { names: &["dairy free"], stricter: &["vegan"], avoids: &["dairy"] },
    Diet { names: &["gluten free"], stricter: &[], avoids: &["gluten"] },
    Diet { names: &["halal"], stricter: &[], avoids: &["pork", "alcohol"] },
    Diet { names: &["kosher"], stricter: &[], avoids: &["pork", "shellfish"] },
    Diet { names: &["teetotal"], stricter: &[], avoids: &["alcohol"] },
];

impl Diet {
    /// The diet that a claim says its holder keeps, if it is a known one.
    pub fn of(claim: &Claim) -> Option<&'static Self> {
        claim.subject.attribute().filter(|it| ["diet", "is"].contains(it))?;
        let value = plain(claim.subject.name());
        let value = value.strip_prefix("a ").unwrap_or(&value);
        DIETS.iter().find(|diet| diet.names.contains(&value))
    }

    /// Whether the item suits this diet, if a flag, a tag or the start of its title says so.
    fn label_of(&self, item: &Item) -> Option<bool> {
        let flags = item.attributes.iter().filter_map(|(name, value)| match value {
            Value::Flag(flag) => Some((plain(name), *flag)),
            _ => None,
        });
        let tags = item.tags.iter().map(|tag| {
            let tag = plain(tag);
            let denied = ["non ", "not "].iter().find_map(|denial| tag.strip_prefix(denial));
            (denied.unwrap_or(&tag).to_owned(), denied.is_none())
        });
        let labels: Vec<(String, bool)> = flags.chain(tags).collect();
        let has = |names: &[&str], suits: bool| {
            labels.iter().any(|(name, label)| *label == suits && names.contains(&name.as_str()))
        };
        if has(self.names, false) || self.laxer().any(|other| has(other.names, false)) {
            return Some(false);
        }
        let title = plain(&item.title);
        let starts = |name: &&str| title.strip_prefix(name).is_some_and(|it| it.starts_with(' '));
        let says = |names: &[&str]| has(names, true) || names.iter().any(starts);
        (says(self.names) || says(self.stricter)).then_some(true)
    }

    /// The diets that this one's items suit too.
    fn laxer(&self) -> impl Iterator<Item = &'static Self> {
        DIETS.iter().filter(|other| other.stricter.contains(&self.names[0]))
    }

    /// Whether a tag is one of the foods that it avoids.
    fn avoids_tag(&self, tag: &str) -> bool {
        let tag = keywords(tag);
        let mut groups = Group::named(&tag).into_iter().chain(Group::around(&tag));
        groups.any(|group| self.avoids.iter().any(|food| group.names.contains(&keywords(food))))
    }
}

impl Catalog {
    /// The items that do not suit a diet, in no order.
    ///
    /// An item's own label comes first. One that has none is judged as by a rule against each food,
    /// but outside a catalogue of food only by its tags, and only if other items are labelled.
    pub(super) fn unsuited_to(&self, diet: &Diet) -> Vec<u32> {
        let naming = |diet: &Diet| {
            let mut named = vec![false; self.items.len()];
            for item in diet.avoids.iter().flat_map(|food| self.kept_out(food, false)) {
                named[item as usize] = self.items[item as usize].medium().is_none();
            }
            named
        };
        let labels: Vec<_> = self.items.iter().map(|item| diet.label_of(item)).collect();
        let (avoided, animal) = (naming(diet), naming(&VEGAN));
        let is_food = |&at: &usize| labels[at].is_some() || avoided[at] || animal[at];
        let foods = (0..self.items.len()).filter(is_food).count();
        let is_of_food = foods >= FEWEST && foods * ONE_IN >= self.items.len();
        let has_labels = labels.contains(&Some(true));
        let is_unsuited = |&at: &usize| match labels[at] {
            Some(suits) => !suits,
            // Where some items are called vegan, one that is only called vegetarian is not.
            None if has_labels
                && diet.laxer().any(|it| it.label_of(&self.items[at]) == Some(true)) =>
            {
                true
            }
            None if is_of_food => avoided[at],
            None => {
                let mut tags = self.items[at].tags.iter();
                has_labels && avoided[at] && tags.any(|tag| diet.avoids_tag(tag))
            }
        };
        (0..self.items.len()).filter(is_unsuited).map(|at| at as u32).collect()
    }
}

/// "Plant-based" and "plant_based" as "plant based".
fn plain(text: &str) -> String {
    normalize(text).replace(['-', '_'], " ")
}
