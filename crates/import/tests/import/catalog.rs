//! What a catalogue's columns mean.

use nearlore_import::{
    MAX_DESCRIPTION_BYTES, MAX_ID_BYTES, MAX_TAG_BYTES, MAX_TAGS, MAX_TITLE_BYTES,
};

use crate::{assert_noted, assert_skipped, catalog, titles};

#[test]
fn ids_that_only_look_like_numbers_are_kept_as_written() {
    let ids = ["007", "1.5", "1.000", "v2.0", "12e5", "NA"];
    let table = catalog(format!("item_id,title\n{},\n", ids.join(",\n")));
    assert!(table.rows.iter().map(|row| row.id.as_str()).eq(ids));
    assert_eq!(titles(&table), [""; 6]);
}

#[test]
fn an_exact_repeat_is_dropped_and_a_conflict_is_skipped() {
    let table = catalog("item_id,title\n1,Up\n1,Up\n1,Heat\n2,Up\n");
    assert_eq!(titles(&table), ["Up", "Up"]);
    assert_skipped(&table, &[(4, "different item on line 2")]);
}

#[test]
fn tags_are_trimmed_and_distinct() {
    let table = catalog("item_id,title,tags\n1,Up,\"| Family |toys, games||Family\"\n");
    assert_eq!(table.rows[0].tags, ["Family", "toys, games"]);
    assert!(table.notes.is_empty());
}

#[test]
fn tags_with_another_separator_get_a_note() {
    let table = catalog("item_id,title,tags\n1,Up,\"family, comedy\"\n");
    assert_eq!(table.rows[0].tags, ["family, comedy"]);
    assert_noted(&table, "separate tags with |");
}

#[test]
fn flags() {
    let table = catalog("item_id,title,repeatable,withdrawn\n1,a,Yes,\n2,b,0,TRUE\n3,c,often,no\n");
    let flags: Vec<_> = table.rows.iter().map(|row| (row.repeatable, row.withdrawn)).collect();
    assert_eq!(flags, [(true, false), (false, true)]);
    assert_skipped(&table, &[(4, "repeatable is \"often\"; write yes or no")]);
}

#[test]
fn each_limit_is_reached_but_not_passed() {
    let text = |bytes| "x".repeat(bytes);
    let rows = |over: usize| {
        let tags: Vec<_> = (0..MAX_TAGS + over).map(|tag| tag.to_string()).collect();
        catalog(format!(
            "item_id,title,tags,description\n{},,,\n2,{},,\n3,,{},\n4,,{},\n5,,,{}\n",
            text(MAX_ID_BYTES + over),
            text(MAX_TITLE_BYTES + over),
            text(MAX_TAG_BYTES + over),
            tags.join("|"),
            text(MAX_DESCRIPTION_BYTES + over),
        ))
    };
    assert_eq!(rows(0).rows.len(), 5);
    let reasons =
        [(2, "256 bytes"), (3, "1024 bytes"), (4, "128 bytes"), (5, "64 tags"), (6, "16384 bytes")];
    assert_skipped(&rows(1), &reasons);
}

#[test]
fn both_forms_of_an_accent_read_alike() {
    let table = catalog("item_id,title,tags\n1,Ame\u{301}lie,cafe\u{301}|café\n");
    assert_eq!((titles(&table), table.rows[0].tags.len()), (vec!["Amélie"], 1));
}
