use crate::support::*;

/// People in eight clubs, who each borrow six of their own club's ten books.
fn clubs(people: usize) -> String {
    let rows = (0..people).flat_map(|person| {
        let (club, member) = (person % 8, person / 8);
        (0..6).map(move |loan| format!("p{person},book{club}{}\n", (member + loan * 3) % 10))
    });
    format!("user_id,item_id\n{}", String::from_iter(rows))
}

#[test]
fn a_learned_pack_finds_the_clubs_that_popularity_cannot() {
    let home = Home::empty();
    home.write("loans.csv", clubs(240));
    let report = home.json(&["evaluate", "loans.csv", "--people", "100", "--rounds", "1"]);
    assert_eq!((report["people"].as_u64(), report["items"].as_u64()), (Some(100), Some(80)));
    let mean = |way: &str, of: &str| report["scores"][way][of]["mean"].as_f64().unwrap();
    assert!(mean("learned", "hit_rate") > 0.95 && mean("popularity", "hit_rate") < 0.3, "{report}");
    for way in ["popularity", "alone", "learned", "sharing"] {
        assert!(mean(way, "ndcg") <= mean(way, "hit_rate"), "{report}");
    }
    assert!(report["scores"]["alone"]["hit_rate"]["margin"].as_f64().unwrap() > 0.0);
    assert!(!home.path("catalog.pack").exists());
}

#[test]
fn a_log_that_is_too_small_or_of_other_items_is_refused() {
    let home = Home::empty();
    home.write("few.csv", clubs(7));
    assert!(home.fails(&["evaluate", "few.csv"]).contains("only 7 people"));
    let home = Home::with_films();
    home.write("loans.csv", clubs(50));
    assert!(home.fails(&["evaluate", "loans.csv"]).contains("only 0 people"));
}

#[test]
fn it_can_be_told_how_to_read_dates_and_ratings() {
    let home = Home::empty();
    let rows = clubs(40).replace('\n', ",03/04/21,4\n").replacen("03/04/21,4", "date,rating", 1);
    home.write("loans.csv", rows);
    assert!(home.fails(&["evaluate", "loans.csv"]).contains("--date-order day-first"));
    let evaluate = ["evaluate", "loans.csv", "--rounds", "0", "--date-order", "day-first"];
    assert_eq!(home.json(&evaluate)["people"], 40);
    // Four out of a hundred is a dislike, so nobody has liked anything.
    let harsh = [&evaluate[..], &["--rating-scale", "100"]].concat();
    assert!(home.fails(&harsh).contains("only 0 people"));
}
