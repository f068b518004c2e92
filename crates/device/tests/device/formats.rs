//! What users have stored must keep opening. The golden files were written by the first version of
//! each format, and are never regenerated.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nearlore_core::catalog::Embeddings;
use nearlore_device::*;
use redb::TableDefinition;

use crate::sharing::{concepts, coordinator_of};
use crate::support::*;

const EXPORT: &str = include_str!("golden/export-1.jsonl");

const TASKS: &str = include_str!("golden/export-1-tasks.jsonl");
const RECORDS: TableDefinition<&str, &[u8]> = TableDefinition::new("records");
const STORES: [(&str, Option<u8>); 2] =
    [("store-2.redb", None), ("store-2-encrypted.redb", Some(1))];

/// The first version of the export differs from the second only in having fewer kinds of things.
fn as_written_today(export: &str) -> String {
    export.replacen("\"nearlore_export\":1", "\"nearlore_export\":2", 1)
}

fn restore(device: &Device, export: &str) -> Result<usize> {
    Ok(device.merge(Archive::from_export(export)?)?.added)
}

#[test]
fn an_export_reads_back_to_the_same_bytes_and_adds_nothing_twice() {
    let device = device();
    assert_eq!(restore(&device, EXPORT).unwrap(), EXPORT.matches(r#""source":"#).count());
    assert_eq!(device.export().unwrap(), as_written_today(EXPORT));
    let resaved = format!("\u{feff}{}\r\n", EXPORT.replace('\n', "\r\n"));
    assert_eq!(restore(&device, &resaved).unwrap(), 0);
}

#[test]
fn a_cut_off_or_newer_export_is_refused_whole() {
    let device = device();
    let cut = restore(&device, &EXPORT[..EXPORT.len() - 9]).unwrap_err();
    assert!(matches!(cut, Error::BadExport { line, .. } if line == EXPORT.lines().count()));
    assert!(restore(&device, "{\"nearlore_export\":6}").unwrap_err().to_string().contains("newer"));
    assert_eq!(device.events().unwrap(), []);
}

#[test]
fn tasks_read_back_to_the_same_bytes() {
    let device = device();
    assert_eq!(restore(&device, TASKS).unwrap(), 3);
    assert_eq!(device.export().unwrap(), as_written_today(TASKS));
}

#[test]
fn the_first_layout_is_migrated_whole() {
    let folder = folder_with(include_bytes!("golden/store-1.redb"));
    let device = open(&folder, None).unwrap();
    assert_eq!(device.export().unwrap(), as_written_today(EXPORT));
    assert_eq!(device.beliefs().unwrap().len(), 3);
    restore(&device, TASKS).unwrap();
    device.close();
    let device = open(&folder, None).unwrap();
    assert_eq!((device.tasks().unwrap().len(), device.check().unwrap().faults), (2, vec![]));
}

#[test]
fn what_the_reader_stored_opens_from_a_store_and_from_an_export() {
    let (export, imported) = (include_str!("golden/export-2.jsonl"), device());
    assert_eq!(restore(&imported, export).unwrap(), 7);
    let folder = folder_with(include_bytes!("golden/store-3.redb"));
    for device in [open(&folder, None).unwrap(), imported] {
        assert_eq!(device.export().unwrap(), export);
        let beliefs = [
            "Is intolerant of gluten",
            "Works as plumber",
            "Speaks Welsh",
            "Speaks Dutch",
            "Instruction: give me prices in euros",
            "Plan: optician, Friday (2026-12-11)",
        ];
        assert_eq!(statements(&device), beliefs);
        assert_eq!(device.past_beliefs().unwrap()[0].statement(), "Loves beer");
    }
}

/// Tastes, a rule, an allergy, a correction, an erasure, folded history and a task. The first
/// release's binary wrote the export and the store of layout 2.
#[test]
fn an_everyday_memory_opens_whole_from_each_layout_and_from_its_export() {
    let (export, imported) = (include_str!("golden/export-1-everyday.jsonl"), device());
    restore(&imported, export).unwrap();
    let folders = [
        folder_with(include_bytes!("golden/store-2-everyday.redb")),
        folder_with(include_bytes!("golden/store-4.redb")),
    ];
    for device in folders.iter().map(|folder| open(folder, None).unwrap()).chain([imported]) {
        assert_eq!(device.export().unwrap(), as_written_today(export));
        assert_eq!(device.check().unwrap().faults, [""; 0]);
        device.maintain(AMPLE).unwrap();
        let mut beliefs = statements(&device);
        beliefs.sort();
        let held = [
            "Dislikes musicals",
            "Is allergic to peanuts",
            "Lives in Leeds",
            "Loves comedy",
            "Loves westerns",
            "Never wants horror",
        ];
        assert_eq!(beliefs, held);
        assert_eq!(score(&device, "horror-1"), None);
        assert_eq!(device.task(&"trip".parse().unwrap()).unwrap().value("city"), Some("York"));
        let erased = Draft::said("I love zebras").id("gone".parse().unwrap());
        assert!(!device.record(erased).unwrap().new);
    }
}

#[test]
fn a_newer_store_or_pack_is_refused_and_left_where_it_is() {
    let folder = folder_with(&fs::read(golden().join(STORES[0].0)).unwrap());
    let database = redb::Database::open(store_file(folder.path())).unwrap();
    let transaction = database.begin_write().unwrap();
    transaction.open_table(RECORDS).unwrap().insert("version", [7].as_slice()).unwrap();
    transaction.commit().unwrap();
    drop(database);
    let newer = |name: &str| {
        let mut bytes = fs::read(golden().join(name)).unwrap();
        bytes[4] += 100;
        bytes
    };
    for (folder, byte) in [(folder, None), (folder_with(&newer(STORES[1].0)), Some(1))] {
        (0..2).for_each(|_| assert!(matches!(open(&folder, byte), Err(Error::NewerStore))));
    }
    let error = Catalog::from_bytes(&newer("pack-1.pack")).unwrap_err();
    assert!(error.to_string().contains("upgrade"));
}

#[test]
fn the_golden_stores_pack_and_records_open() {
    let ranking = read_samples(&golden());
    assert!(ranking.contains("horror"), "{ranking}");
    for line in fs::read_to_string(golden().join("stored-2.hex")).unwrap().lines() {
        let (name, digits) = line.rsplit_once(' ').unwrap();
        let bytes = hex::decode(digits).unwrap();
        let reads = match name {
            "pack" => Catalog::from_bytes(&bytes).is_ok(),
            "conversation" => Conversation::restore(&bytes).is_ok(),
            _ => read_stored(&bytes) == 1,
        };
        assert!(reads, "{name}");
    }
}

/// `.ci/arm` sets `NEARLORE_SAMPLES`, and runs this on each architecture in turn. The first to run
/// there writes the files, and the other must rank the same from them.
#[test]
fn a_store_and_a_pack_give_the_ranking_that_their_writer_got() {
    let temporary = tempfile::tempdir().unwrap();
    let folder =
        std::env::var_os("NEARLORE_SAMPLES").map_or(temporary.path().into(), PathBuf::from);
    if !folder.join("ranking.txt").exists() {
        write_samples(&folder);
    }
    assert_eq!(read_samples(&folder), fs::read_to_string(folder.join("ranking.txt")).unwrap());
}

fn golden() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/device/golden")
}

fn ranking(device: &Device) -> String {
    let items = device.recommend(&Request::top(30).at(Timestamp(1_800_000_000_000))).unwrap();
    items.iter().map(|item| format!("{} {} {}\n", item.item, item.score, item.reason)).collect()
}

/// The ranking that both stores give.
fn read_samples(samples: &Path) -> String {
    let catalog = Arc::new(pack::load(samples.join("pack-1.pack")).unwrap().unwrap());
    let [plain, encrypted] = STORES.map(|(name, byte)| {
        let folder = folder_with(&fs::read(samples.join(name)).unwrap());
        let device = open_with(builder().catalog(catalog.clone()), &folder, byte).unwrap();
        let export = device.export().unwrap();
        let mut lines = EXPORT.lines().skip(1).chain(TASKS.lines().skip(1));
        assert!(lines.all(|line| export.contains(line)), "{name}");
        assert_eq!((device.ledger().unwrap().len(), device.check().unwrap().faults), (1, vec![]));
        assert_eq!(device.task(&"trip".parse().unwrap()).unwrap().value("city"), Some("Leeds"));
        assert!(device.knowledge().unwrap().is_some());
        ranking(&device)
    });
    assert_eq!(plain, encrypted);
    plain
}

/// A pack with vectors, and a store that has been maintained and has shared, plain and encrypted.
fn write_samples(samples: &Path) {
    let (items, mut random) = (films(8), nearlore_faults::Seeded(1));
    let mut vector = |at: usize| {
        (0..16).map(|place| f32::from(place == at % 6) + random.below(100) as f32 / 300.0).collect()
    };
    let vectors: Vec<Vec<f32>> = (0..items.len()).map(&mut vector).collect();
    let embeddings = Embeddings { embedder: "sample", vectors: &vectors };
    let catalog = Arc::new(Catalog::build(items, Some(embeddings)).unwrap());
    let (folder, coordinator) = (tempfile::tempdir().unwrap(), coordinator_of(&catalog, None));
    let sharer = || builder().catalog(catalog.clone()).sharing(concepts());
    for _ in 0..6 {
        let other = sharer().open_in_memory().unwrap();
        other.import(vec![finished("horror-3", 1), finished("westerns-1", 2)]).unwrap();
        other.sync(&mut &coordinator).unwrap();
    }
    coordinator.close_epoch().unwrap();
    let device = sharer().open(&folder, "ann").unwrap();
    [EXPORT, TASKS].into_iter().for_each(|export| _ = restore(&device, export).unwrap());
    device.import((3..6).map(|at| finished(&format!("horror-{at}"), at)).collect()).unwrap();
    device.sync(&mut &coordinator).unwrap();
    device.maintain(AMPLE).unwrap();
    device.set_paused(true).unwrap();
    fs::write(samples.join("ranking.txt"), ranking(&device)).unwrap();
    fs::write(samples.join("pack-1.pack"), catalog.to_bytes()).unwrap();
    for (name, byte) in STORES {
        device.rekey(byte.map(key)).unwrap();
        fs::copy(store_file(folder.path()), samples.join(name)).unwrap();
    }
}

#[test]
fn folded_events_a_corrected_order_and_an_open_attempt_open_from_a_store() {
    let folder = folder_with(include_bytes!("golden/store-4-clocks.redb"));
    let session = Session::new(open(&folder, None).unwrap(), "ann");
    let device = session.device();
    assert_eq!(device.check().unwrap().faults, [""; 0]);
    device.maintain(AMPLE).unwrap();
    assert_eq!((score(device, "comedy-1"), score(device, "horror-0")), (None, None));
    assert!(score(device, "horror-1").is_some());
    assert!(!device.record(Draft::said("Hello").id("folded".parse().unwrap())).unwrap().new);
    session.finish(api::Finish { attempt: 279_768_386, success: true, progress: 1.0 }).unwrap();
    assert!(device.export().unwrap().contains("boil kettle"));
}

/// Uploads of items and of concepts with prose, the second still in the outbox, and the snapshots
/// of the catalogue and of a task.
#[test]
fn what_was_shared_and_learned_opens_from_layout_5() {
    let catalog = Arc::new(Catalog::from_bytes(include_bytes!("golden/pack-1.pack")).unwrap());
    let folder = folder_with(include_bytes!("golden/store-5-sharing.redb"));
    // An opening with no catalogue migrates it, and must lose nothing.
    open_with(Device::builder(), &folder, None).unwrap().close();
    let device = open_with(builder().catalog(catalog), &folder, None).unwrap();
    assert_eq!(device.check().unwrap().faults, [""; 0]);
    let ledger = device.ledger().unwrap();
    let entries = ledger.iter().map(|it| (it.epoch.number, it.loss, it.shares, it.outcome));
    let loss = Loss::Gaussian(Epsilon::DEFAULT);
    let uploads = [(1, loss, 4, UploadOutcome::Received), (2, loss, 3, UploadOutcome::Unconfirmed)];
    assert_eq!(Vec::from_iter(entries), uploads);
    let sent = Vec::from_iter(device.sent().unwrap().into_iter().map(|share| share.sentence));
    assert!(sent.len() == 7 && sent[0].ends_with("chose “Title0x1”."), "{sent:?}");
    assert!(sent[6].ends_with("because “the story is about a characters with a”."));
    assert!(device.knowledge().unwrap().unwrap().branches.concat().contains("such as “westerns”"));
    assert!(score(&device, "westerns-5") > score(&device, "westerns-4"));

    let tea: TaskId = "tea".parse().unwrap();
    let stages = task::vocabulary(&tea, &["boil kettle", "pour water"]).unwrap();
    device.set_sharing(Consent::new(Sharing::Concepts).task(tea.clone(), stages));
    let actions = ["pour water", "wipe table", "boil kettle"].map(str::to_owned).into();
    let kitchen = task::Situation::new("A kitchen", actions, 0.0);
    let stepped = device.step(&mut task::Attempt::new(tea, "Make tea"), &kitchen, AMPLE).unwrap();
    assert_eq!(stepped.decision.action, "boil kettle");
}

/// Uploads with and without a relay, the marks of what they drew on, and the earlier default.
#[test]
fn a_ledger_opens_from_a_store_and_from_an_export() {
    let (export, imported) = (include_str!("golden/export-5.jsonl"), device());
    restore(&imported, export).unwrap();
    let folder = folder_with(include_bytes!("golden/store-6.redb"));
    for device in [open(&folder, None).unwrap(), imported] {
        assert_eq!(device.export().unwrap(), export);
        assert_eq!(device.check().unwrap().faults, [""; 0]);
        let outlook = device.outlook().unwrap();
        assert_eq!((outlook.budget, outlook.spent.round()), (Budget::Lifetime(16.0), 11.0));
    }
}

/// A project, a time zone, a host's fact, a like, and a history's item that links by its IMDb id.
#[test]
fn projects_zones_and_links_open_from_a_store_and_from_an_export() {
    let catalog = Arc::new(Catalog::from_bytes(include_bytes!("golden/pack-2.pack")).unwrap());
    let export = include_str!("golden/export-4.jsonl");
    let imported = builder().catalog(catalog.clone()).open_in_memory().unwrap();
    restore(&imported, export).unwrap();
    let folder = folder_with(include_bytes!("golden/store-5.redb"));
    for device in [open_with(builder().catalog(catalog), &folder, None).unwrap(), imported] {
        assert_eq!(device.export().unwrap(), export);
        assert_eq!(device.check().unwrap().faults, [""; 0]);
        device.maintain(AMPLE).unwrap();
        assert_eq!((score(&device, "alien"), score(&device, "heat")), (None, None));
        let session = Session::new(device, "ann");
        let context = |project: Option<&str>| {
            let project = project.map(str::to_owned);
            session.context(api::Context { project, ..Default::default() }).unwrap().text
        };
        let (general, web) = (context(None), context(Some("web")));
        assert!(general.contains("Lives in Derby") && !general.contains("tabs"), "{general}");
        assert!(web.contains("tabs"), "{web}");
    }
}
