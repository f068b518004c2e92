//! What rules, allergies and intolerances keep out, and what ends them.

use nearlore_device::*;

use crate::support::*;

/// An item from "title | tag | description", of which the last two are optional.
fn item(text: &str) -> Item {
    let mut fields = text.split(" | ");
    let mut item = Item::new(id(text), fields.next().unwrap()).with_tags(fields.next());
    item.description = fields.next().unwrap_or_default().to_owned();
    item
}

fn assert_keeps_out(said: &str, out: &[&str], safe: &[&str]) {
    let device = device_over(out.iter().chain(safe).map(|text| item(text)).collect());
    device.tell(said).unwrap();
    let served = top(&device, 100);
    let is_served = |text: &&str| served.iter().any(|id| id == text);
    let unsafe_ones: Vec<_> = out.iter().copied().filter(is_served).collect();
    let lost: Vec<_> = safe.iter().copied().filter(|text| !is_served(text)).collect();
    assert!(unsafe_ones.is_empty() && lost.is_empty(), "{said}: {unsafe_ones:?}, {lost:?}");
}

#[test]
fn only_a_plain_denial_makes_an_item_safe() {
    let out = [
        "Contains nuts. Free delivery.",
        "Cake with nut | free",
        "Roasted nuts free delivery",
        "Nuts - free from gluten",
        "Cake | nut-free | May contain nuts.",
        "Nut-free recipe. May contain traces.",
        "Traces of nuts",
        "Not nut-free",
        "This isn't free from nuts",
        "We cannot guarantee that it is nut free",
        "Sugar-free, with nuts",
        "No sugar, nuts and raisins",
        "Free from gluten, nuts give it crunch",
        "No-bake nut bars",
        "No nut lover can resist",
        "With or without nuts",
        "Nut-free on request",
        "Can be ordered without nuts",
        "Nut-free? No.",
        "99% nut-free",
        "Nut-free almond cake",
        "Contains nuts and gluten free",
    ];
    let safe = [
        "Nut-free brownie",
        "Nut free flapjack",
        "Flapjack | nut-free",
        "100% nut-free",
        "Free from nuts",
        "Free from: gluten, dairy and tree nuts.",
        "Contains no nuts",
        "No eggs or nuts",
        "Made without nuts",
        "Does not contain nuts",
        "Does not contain: eggs, nuts",
        "A nut free dish that can be enjoyed by all",
        "Nut- and dairy-free cake",
        "Nut, egg and dairy free",
        "Nutmeg custard, a nutritious pudding",
    ];
    assert_keeps_out("I'm allergic to nuts", &out, &safe);
    assert_keeps_out("Never show me nuts", &out, &safe);
}

#[test]
fn a_protection_holds_in_any_number_accent_or_wording() {
    assert_keeps_out(
        "I'm allergic to peanuts",
        &["Bar | snack | Contains peanuts. Free delivery."],
        &["Pea soup"],
    );
    assert_keeps_out("I'm allergic to kiwis and jalapenos", &["Kiwi", "JALAPEÑO dip"], &["Fig"]);
    assert_keeps_out("I'm allergic to sesame seeds", &["Sesame oil", "Tahini"], &["Poppy seeds"]);
    assert_keeps_out("I'm allergic to cow's milk", &["Milkshake", "Brie"], &["Oat milk"]);
    assert_keeps_out("I'm allergic to raw tomatoes", &["Tomato salad"], &["Raw carrots"]);
    assert_keeps_out("Never show me sugar-free drinks", &["Sugar-free drink"], &["Sweet drink"]);
}

#[test]
fn a_common_allergen_covers_its_members_and_other_names() {
    for (allergen, out, safe) in [
        ("shellfish", &["Prawn curry", "Shrimp", "Mussels", "Crabcakes"][..], "Oyster mushrooms"),
        ("crustaceans", &["Lobster", "Scampi"], "Clams"),
        ("molluscs", &["Calamari", "Scallops"], "Crab"),
        ("prawns", &["Shrimp", "Contains shellfish", "Seafood stew"], "Crab"),
        ("dairy", &["Cheesecake", "Lactose-free yogurt", "Almond milk chocolate"], "Vegan cheese"),
        ("milk", &["Paneer", "Not dairy-free cheese"], "Peanut butter and coconut milk"),
        ("lactose", &["Cheese", "Ice cream"], "Lactose-free milk"),
        ("peanuts", &["Groundnut oil", "Satay", "May contain nuts"], "Walnut cake"),
        ("groundnuts", &["Peanuts"], "Ground pepper"),
        ("tree nuts", &["Cashews", "Marzipan", "Mixed nuts"], "Water chestnuts"),
        ("gluten", &["Wheat", "Rye", "Gluten-free soup with bread"], "Seeded bread | gluten-free"),
        ("wheat", &["Couscous", "Spaghetti"], "Buckwheat"),
        ("eggs", &["Omelette", "Mayonnaise"], "Eggplant with egg-free mayonnaise"),
        ("fish", &["Salmon", "Anchovies", "Cod"], "Code"),
        ("soya", &["Tofu", "Soy sauce"], "Tamarind"),
        ("celery", &["Celeriac"], "Carrot"),
        ("mustard", &["Dijon dressing"], "Custard"),
        ("lupin", &["Lupini beans"], "Beans"),
        ("sulphites", &["Contains sulfur dioxide", "E223"], "E300"),
    ] {
        assert_keeps_out(&format!("I'm allergic to {allergen}"), out, &[safe]);
    }
    assert_keeps_out("I don't eat pork", &["Bacon roll", "Ham"], &["Hamlet", "Beef"]);
}

#[test]
fn the_embedder_does_not_take_a_free_from_tag_for_the_allergen() {
    let items =
        ["A | gluten-free", "B | gluten-free", "Wheat loaf", "Fig", "Pea soup"].map(item).to_vec();
    let texts: Vec<String> = items.iter().map(Item::text).collect();
    let vectors = embedder().embed(&Vec::from_iter(texts.iter().map(String::as_str))).unwrap();
    let id = embedder().id().to_owned();
    let embeddings = nearlore_core::catalog::Embeddings { embedder: &id, vectors: &vectors };
    let catalog = Catalog::build(items, Some(embeddings)).unwrap().into();
    let device = builder().catalog(catalog).embedder(embedder()).open_in_memory().unwrap();
    device.tell("I'm gluten intolerant").unwrap();
    assert_eq!(score(&device, "Wheat loaf"), None);
    assert_eq!(score(&device, "A | gluten-free"), Some(0.0));
}

#[test]
fn every_way_of_recommending_keeps_out_the_same_items() {
    let device =
        device_over(["Prawn toast", "Crab salad", "Fig tart", "Pea soup"].map(item).to_vec());
    let is_safe = |id: &ItemId| ["Fig tart", "Pea soup"].contains(&id.as_str());
    let asked = Request::top(4).instructed("no shellfish").unwrap();
    assert_eq!(device.recommend(&asked).unwrap().len(), 2);

    device.tell("I'm allergic to shellfish").unwrap();
    let reranked = device.rerank(&Request::top(4), AMPLE).unwrap().items;
    assert!(reranked.len() == 2 && reranked.iter().all(|it| is_safe(&it.item)));
    let explained = device.explain_item(&id("Crab salad"), &Request::top(4)).unwrap();
    assert_eq!(explained.grounds[0].cause.text, "you are allergic to shellfish");
    for aim in [Aim::Find, Aim::Introduce] {
        let mut conversation = Conversation::new(aim);
        while let Some(made) = device.prompt(&mut conversation).unwrap().made {
            assert!(made.items().iter().all(is_safe));
            device.answer(&mut conversation, Answer::No).unwrap();
        }
    }
}

#[test]
fn denying_an_allergy_ends_nothing_else() {
    for (protection, denial) in [
        ("I never eat pork", "I'm not allergic to pork"),
        ("I can't eat eggs", "I don't have an egg allergy"),
        ("I don't drink milk", "I'm not milk intolerant"),
        ("I hate olives", "I'm not allergic to olives"),
        ("I'm coeliac", "I'm not allergic to gluten"),
        ("I'm allergic to milk", "I'm not intolerant to milk"),
        ("I'm allergic to shellfish", "I'm not allergic to prawns"),
        ("I'm allergic to nuts", "I can eat almonds again"),
        ("I don't eat dairy", "I love cheese"),
    ] {
        let device = device();
        device.tell(protection).unwrap();
        let held = statements(&device);
        assert_eq!((held.len(), device.tell(denial).unwrap().claims.len()), (1, 1), "{denial}");
        assert!(statements(&device).contains(&held[0]), "{denial}");
        let other = self::device();
        other.merge(Archive::from_export(&device.export().unwrap()).unwrap()).unwrap();
        assert_eq!(statements(&other), statements(&device));
    }
}

#[test]
fn denying_an_allergy_ends_that_allergy() {
    for said in [
        ["I'm allergic to pork", "I'm not allergic to pork"],
        ["I'm lactose intolerant", "I'm no longer lactose intolerant"],
        ["I'm allergic to eggs", "I can eat eggs again"],
    ] {
        let device = device();
        tell(&device, &said);
        assert_eq!(statements(&device), [""; 0]);
    }
}

#[test]
fn denying_an_allergy_leaves_what_it_covered() {
    const NEVER: &str = "I never eat pork";
    const ALLERGIC: &str = "I'm allergic to pork";
    const INTOLERANT: &str = "I'm intolerant to pork";
    const NOT_ALLERGIC: &str = "I'm not allergic to pork";
    const NOT_INTOLERANT: &str = "I'm not intolerant to pork";
    let cases: [(&[&str], Option<Basis>); 8] = [
        (&[NEVER, ALLERGIC, NOT_ALLERGIC], Some(Basis::Rule)),
        (&[ALLERGIC, NEVER, NOT_ALLERGIC], Some(Basis::Rule)),
        (&["I hate pork", ALLERGIC, NOT_ALLERGIC], Some(Basis::Stated)),
        (&[NEVER, INTOLERANT, ALLERGIC, NOT_ALLERGIC], Some(Basis::Intolerance)),
        (&[NEVER, INTOLERANT, ALLERGIC, NOT_ALLERGIC, NOT_INTOLERANT], Some(Basis::Rule)),
        (&[NEVER, ALLERGIC, NOT_ALLERGIC, ALLERGIC, NOT_ALLERGIC], Some(Basis::Rule)),
        (&[NEVER, ALLERGIC, "I can eat pork again"], None),
        (&[NEVER, "I can eat pork again", ALLERGIC, NOT_ALLERGIC], None),
    ];
    for (said, left) in cases {
        for retention in [Retention::Forever, Retention::Newest(0)] {
            let device = builder().retention(retention).open_in_memory().unwrap();
            let bases =
                || Vec::from_iter(device.beliefs().unwrap().iter().map(|it| it.claim.basis));
            let (last, earlier) = said.split_last().unwrap();
            tell(&device, earlier);
            (0..40).for_each(|_| drop(act(&device, Action::Impression, "comedy-0")));
            let folded = device.maintain(AMPLE).unwrap().folded;
            assert_eq!(folded > 0, retention != Retention::Forever);
            device.tell(last).unwrap();
            assert_eq!(bases(), Vec::from_iter(left), "{said:?}, {retention:?}");
            force_rebuild(&device);
            device.maintain(AMPLE).unwrap();
            assert_eq!(bases(), Vec::from_iter(left), "{said:?}, {retention:?}");
        }
    }
}

#[test]
fn a_rule_that_holds_again_is_not_recalled_as_outdated() {
    let device = device();
    tell(&device, &["I never eat pork", "I'm allergic to pork", "I'm not allergic to pork"]);
    let found = device.recall("pork", 500).unwrap().memories;
    let has_ended =
        |words| found.iter().find(|it| it.text.ends_with(words)).unwrap().text.contains("outdated");
    assert!(has_ended("I'm allergic to pork") && !has_ended("I never eat pork"), "{found:?}");
}

#[test]
fn a_diet_keeps_out_the_food_that_does_not_suit_it() {
    let meat = ["Beef stew", "House special | meat", "Tikka | non-vegetarian"];
    let (fish, dairy) =
        (["Prawn toast", "Grilled salmon"], ["Omelette", "Honey cake", "Sponge | vegetarian"]);
    let plants = ["Lentil soup", "Chicken-style bites | vegan", "Vegan fish and chips", "Kettle"];
    assert_keeps_out("I'm vegan", &[&meat[..], &fish, &dairy].concat(), &plants);
    let (flesh, meatless) = ([&meat[..], &fish].concat(), [&dairy[..], &plants].concat());
    assert_keeps_out("I'm a vegetarian", &flesh, &meatless);
    assert_keeps_out("I'm pescatarian", &meat[..2], &[&fish[..], &meatless].concat());
    assert_keeps_out("I'm not vegan anymore", &[], &[flesh, meatless].concat());
}

#[test]
fn diets_that_go_together_do_not_replace_each_other() {
    let dishes = ["Beef stew", "Wheat bread", "Cheese omelette", "Pea soup"];
    let device = device_over(dishes.map(item).to_vec());
    for (said, offered) in [
        ("I'm vegan", &["Wheat bread", "Pea soup"][..]),
        ("I'm gluten-free", &["Pea soup"]),
        ("I'm keto", &["Pea soup"]),
        ("I'm vegetarian", &["Cheese omelette", "Pea soup"]),
        ("I'm not gluten-free anymore", &dishes[1..]),
    ] {
        device.tell(said).unwrap();
        let open = dishes.into_iter().filter(|dish| score(&device, dish).is_some());
        assert_eq!(Vec::from_iter(open), offered, "{said}");
    }
}

#[test]
fn a_diet_leaves_alone_what_is_not_food() {
    let offered = |more: Vec<Item>| {
        let names = Vec::from_iter(more.iter().map(|item| item.id.to_string()));
        let device = device_over(films(8).into_iter().chain(more).collect());
        device.tell("I'm vegan").unwrap();
        Vec::from_iter(names.into_iter().filter(|name| score(&device, name).is_some()))
    };
    let films = ["Chicken Run | comedy", "Big Fish", "Midnight Express | turkey"];
    assert_eq!(offered(films.map(item).to_vec()), films);
    let mut shop = ["Fish tank", "Tofu | vegan", "Mince | beef", "Brie | dairy"].map(item).to_vec();
    shop.push(item("Belt").with_attribute("vegan", false));
    assert_eq!(offered(shop), ["Fish tank", "Tofu | vegan"]);
}

#[test]
fn someone_elses_diet_counts_when_a_request_is_for_them() {
    let device = device_over(["Beef stew", "Crab salad", "Pea soup"].map(item).to_vec());
    device.tell("My sister is vegetarian").unwrap();
    assert_eq!(top(&device, 3).len(), 3);
    let asked = Request::top(3).instructed("for my sister").unwrap();
    let served = device.recommend(&asked).unwrap();
    assert_eq!(Vec::from_iter(served.into_iter().map(|it| it.item)), [id("Pea soup")]);
}
