//! Requests for recommendations. Model-written and model-labelled.

use nearlore_speech::parse_instruction;

/// The request, what it wants, and what it rules out.
const REQUESTS: &[(&str, &str, &str)] = &[
    ("something short and funny", "short|funny", ""),
    ("something short and funny, no horror", "short|funny", "horror"),
    ("no horror, short and funny", "short|funny", "horror"),
    ("No Horror", "", "Horror"),
    ("not too scary", "", "scary"),
    ("funny but not too long", "funny", "long"),
    ("not scary but exciting", "exciting", "scary"),
    ("anything but romance", "", "romance"),
    ("nothing but westerns", "westerns", ""),
    ("a thriller without zombies or vampires", "thriller", "zombies|vampires"),
    ("no zombies, vampires or ghosts", "", "zombies|vampires|ghosts"),
    ("no zombies, vampires, or ghosts", "", "zombies|vampires|ghosts"),
    ("without gore and with a happy ending", "happy ending", "gore"),
    ("neither sad nor slow", "", "sad|slow"),
    ("non-violent", "", "violent"),
    ("a non-violent puzzle game", "puzzle", "violent"),
    ("gluten-free cake", "cake", "gluten"),
    ("dairy free dessert", "dessert", "dairy"),
    ("non-fiction about space", "non-fiction|space", ""),
    ("I don't want horror, I want a comedy", "comedy", "horror"),
    ("I'm in the mood for a good science fiction movie tonight", "science fiction", ""),
    ("Can you recommend a feel-good film for the kids?", "feel-good|kids", ""),
    ("something like The Matrix", "The Matrix", ""),
    ("a love story, nothing sad", "love story", "sad"),
    ("something about love", "love", ""),
    ("comedy instead of drama", "comedy", "drama"),
    ("less violence, more jokes", "jokes", "violence"),
    ("a comedy that isn't romantic", "comedy", "romantic"),
    ("科幻", "科幻", ""),
    ("anything, please", "", ""),
    ("", "", ""),
];

#[test]
fn fillers_are_dropped_and_negation_reaches_as_far_as_meant() {
    let wrong = REQUESTS.iter().filter_map(|&(request, wanted, unwanted)| {
        let found = parse_instruction(request);
        let right = found.wanted.join("|") == wanted && found.unwanted.join("|") == unwanted;
        (!right).then(|| format!("{request}: {found:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}
