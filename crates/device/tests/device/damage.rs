//! A damaged store serves nothing altered, and gives back what is readable.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};
use nearlore_device::*;
use nearlore_faults::{Fault, Faults, Seeded};

use crate::support::*;

const PAGE: usize = 4096;
/// An encrypted file's preamble, and the block that holds each page.
const PREAMBLE: usize = 61;
const BLOCK: usize = 24 + PAGE + 16;
const ALLERGY: &str = "I'm allergic to peanuts";

/// A store's file, and what it holds.
struct Sample {
    key: Option<u8>,
    bytes: Vec<u8>,
    /// The same file a few writes earlier.
    earlier: Vec<u8>,
    events: Vec<Event>,
    beliefs: Vec<String>,
}

impl Sample {
    /// One that was closed, and one as a kill leaves it.
    fn pair(key: Option<u8>) -> [Self; 2] {
        let folder = tempfile::tempdir().unwrap();
        let (device, bytes) =
            (open(&folder, key).unwrap(), || fs::read(store_file(folder.path())).unwrap());
        let note = |number| drop(device.tell(&format!("Note {number:03} for the file")).unwrap());
        tell(&device, &[ALLERGY, "I love zebras", &"A long ramble. ".repeat(700)]);
        device.forget(&Erasure::Matching("zebras".to_owned())).unwrap();
        watch(&device, genre("horror", 0..24).chain(genre("comedy", 0..24)));
        (0..110).for_each(note);
        let earlier = bytes();
        device.maintain(AMPLE).unwrap();
        (110..120).for_each(note);
        let killed = bytes();
        device.close();
        [bytes(), killed].map(|bytes| Self::of(key, bytes, earlier.clone()))
    }

    fn of(key: Option<u8>, bytes: Vec<u8>, earlier: Vec<u8>) -> Self {
        let folder = folder_with(&bytes);
        let device = open(&folder, key).unwrap();
        Self { key, events: device.events().unwrap(), beliefs: statements(&device), bytes, earlier }
    }

    /// Where a page is in the file, unless it is the first.
    fn block(&self, page: usize) -> std::ops::Range<usize> {
        let (start, size) = self.key.map_or((0, PAGE), |_| (PREAMBLE + BLOCK, BLOCK));
        start + page * size..start + (page + 1) * size
    }

    /// The pages that have been written, as `store/cipher.rs` says to read them.
    fn pages(&self) -> Vec<(usize, Vec<u8>)> {
        let blocks =
            (1..).map_while(|page| Some((page, self.bytes.get(self.block(page))?.to_vec())));
        let blocks = blocks.filter(|(_, block)| block.iter().any(|&byte| byte != 0));
        let Some(byte) = self.key else { return blocks.collect() };
        let parts = [b"nearlore store".as_slice(), &[byte; 32], &self.bytes[5..21]];
        let aead = XChaCha20Poly1305::new(&nearlore_protocol::codec::digest::<32>(parts).into());
        let decrypt = |(page, mut block): (usize, Vec<u8>)| {
            let (nonce, rest) = block.split_first_chunk_mut::<24>().unwrap();
            let (body, tag) = rest.split_last_chunk_mut::<16>().unwrap();
            let (nonce, tag, number) =
                ((&*nonce).into(), (&*tag).into(), (page as u64).to_le_bytes());
            aead.decrypt_inout_detached(nonce, &number, body.into(), tag).unwrap();
            (page, body.to_vec())
        };
        blocks.map(decrypt).collect()
    }

    /// Uses the store with these bytes, and gives its events and whether damage was reported.
    fn survive(&self, bytes: &[u8], about: &str) -> (Vec<Event>, bool) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(Device::store_path(folder.path(), "ann").unwrap(), bytes).unwrap();
        // This disk skips the syncs, which would take most of the time.
        let disk = builder().disk(Arc::new(|file| Box::new(Faults::default().file(file))));
        let open = |folder, key| open_with(disk.clone(), folder, key);
        let used = open(&folder, self.key).and_then(|device| {
            assert_eq!(device.events()?, self.events, "{about}");
            let beliefs = Vec::from_iter(device.beliefs()?.iter().map(Belief::statement));
            assert_eq!(beliefs, self.beliefs, "{about}");
            device.export().and_then(|_| device.recommend(&Request::top(3)))?;
            device.set_paused(false)?;
            // This copies everything, as an erasure does.
            device.rekey(self.key.map(key))
        });
        match used {
            Ok(()) | Err(Error::Damaged { set_aside: Some(_) }) => {}
            // The version and the salt, which cannot be told from a newer store and another key.
            Err(Error::NewerStore | Error::WrongKey)
                if self.key.is_some() && bytes[4..21] != self.bytes[4..21] =>
            {
                return (Vec::new(), true);
            }
            Err(error) => panic!("{about}: {error}"),
        }

        let device = open(&folder, self.key).unwrap_or_else(|error| panic!("{about}: {error}"));
        let (mut events, recoveries) = (device.events().unwrap(), device.recoveries().unwrap());
        assert_eq!(recoveries.len(), usize::from(used.is_err()), "{about}");
        assert_eq!(device.check().unwrap().faults.len(), recoveries.len(), "{about}");
        // A rule whose words are lost comes back as a summary.
        events.retain(|event| match &event.content {
            Content::Summary { claim, .. } if !self.events.contains(event) => {
                assert!(claim.is_rule() && self.beliefs.contains(&claim_words(&device, event)));
                false
            }
            _ => true,
        });
        assert!(events.iter().all(|event| self.events.contains(event)), "{about}");
        let missing = (self.events.len() - events.len()) as u64;
        let lost = recoveries.first().map_or(Some(0), |recovery| recovery.lost);
        assert!(lost.is_none_or(|lost| lost == missing), "{about}: {lost:?} of {missing}");
        (events, used.is_err())
    }
}

fn claim_words(device: &Device, event: &Event) -> String {
    let mut beliefs = device.beliefs().unwrap().into_iter().chain(device.past_beliefs().unwrap());
    beliefs.find(|belief| belief.evidence.contains(&event.id)).unwrap().statement()
}

#[test]
fn a_thousand_corruptions_serve_nothing_altered_and_lose_no_intact_page() {
    let old = |key, bytes: &[u8]| Sample::of(key, bytes.into(), bytes.into());
    let samples = [None, Some(1)].into_iter().flat_map(Sample::pair).chain([
        old(None, include_bytes!("golden/store-2-everyday.redb")),
        old(Some(1), include_bytes!("golden/store-2-encrypted.redb")),
    ]);
    let samples = Vec::from_iter(samples.map(|sample| (sample.pages(), sample)));
    let (mut random, mut reported) = (Seeded(49), [0; 7]);
    for round in 0..1050 {
        let ((pages, sample), kind) = (&samples[round % 6], round % 7);
        let (mut bytes, about) = (sample.bytes.clone(), format!("round {round}"));
        let mut block = || sample.block(pages[random.below(pages.len())].0);
        let (here, there, third) = (block(), block(), block());
        let within = here.start + random.below(here.len());
        match kind {
            0 => bytes[random.below(400)] ^= 1 << random.below(8),
            1 => [here, there, third].into_iter().for_each(|block| {
                bytes[block.start + random.below(block.len() / 2)] ^= 1 << random.below(8)
            }),
            2 => bytes[within..].iter_mut().take(PAGE).for_each(|it| *it = random.below(256) as u8),
            3 => bytes[here].fill(0),
            4 => bytes.copy_within(there, here.start),
            5 => {
                let stale = pages.iter().map(|(page, _)| sample.block(*page));
                let differs = |it: &std::ops::Range<usize>| {
                    sample.earlier.get(it.clone()).is_some_and(|old| *old != bytes[it.clone()])
                };
                let stale = Vec::from_iter(stale.filter(differs));
                let Some(block) = stale.get(random.below(stale.len())) else { continue };
                bytes[block.clone()].copy_from_slice(&sample.earlier[block.clone()]);
            }
            _ => bytes.truncate([within, here.start, bytes.len() - 1][random.below(3)]),
        }
        let (events, was_reported) = sample.survive(&bytes, &about);
        reported[kind] += usize::from(was_reported);
        if kind == 6 {
            let intact = pages.iter().filter(|(page, _)| sample.block(*page).end <= bytes.len());
            let intact = Vec::from_iter(intact.map(|(_, page)| page));
            for event in sample.events.iter().filter(|event| !events.contains(event)) {
                // An event starts with its tag, its version and its id. A long one spans pages.
                let id = event.id.as_str().as_bytes();
                let start = [b"NLev\x01", &[id.len() as u8][..], id].concat();
                let is_long = event.words().is_some_and(|words| words.len() > PAGE);
                assert!(is_long || !intact.iter().any(|page| holds(page, &start)), "{about}");
            }
        }
    }
    println!("reported as damage, of each kind: {reported:?}");
    assert!(reported.iter().all(|&count| count > 0));
}

#[test]
fn no_flipped_flag_in_the_header_takes_back_the_last_event() {
    for sample in Sample::pair(None) {
        for bit in 0..8 {
            let mut bytes = sample.bytes.clone();
            bytes[9] ^= 1 << bit;
            assert_eq!(sample.survive(&bytes, "a flag").0, sample.events);
        }
    }
    let [_, killed] = Sample::pair(Some(1));
    for copy in 0..2 {
        let mut bytes = killed.bytes.clone();
        bytes[PREAMBLE + copy * BLOCK + 100] ^= 1;
        assert_eq!(killed.survive(&bytes, "a copy of the header").0, killed.events);
    }
}

fn damage(folder: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(store_file(folder)).unwrap();
    change(&mut bytes);
    fs::write(store_file(folder), bytes).unwrap();
}

/// Alters every copy of `text`.
fn garble(text: &str) -> impl FnOnce(&mut Vec<u8>) {
    move |bytes| {
        while let Some(at) = bytes.windows(text.len()).position(|it| it == text.as_bytes()) {
            bytes[at] ^= 2;
        }
    }
}

/// The device, once a call has reported the damage.
fn recovered(folder: impl AsRef<Path>, key: Option<u8>) -> Device {
    let error = open(&folder, key).and_then(|device| device.events()).unwrap_err();
    assert!(matches!(error, Error::Damaged { set_aside: Some(_) }), "{error}");
    open(folder, key).unwrap()
}

#[test]
fn a_store_that_was_cut_short_is_recovered_reported_and_erased_from() {
    let erasures = [Erasure::Matching("okapis".to_owned()), Erasure::Everything];
    for (key, erasure) in
        [None, Some(1)].into_iter().flat_map(|key| erasures.each_ref().map(|it| (key, it)))
    {
        let folder = tempfile::tempdir().unwrap();
        let device = open(&folder, key).unwrap();
        tell(&device, &[ALLERGY, "I love okapis"]);
        let held = (device.export().unwrap(), statements(&device));
        drop(device);
        damage(folder.path(), |bytes| _ = bytes.pop());

        let device = recovered(&folder, key);
        assert_eq!((device.export().unwrap(), statements(&device)), held);
        let report = device.check().unwrap();
        assert!(report.faults[0].contains("2 events recovered") && report.set_aside[0].exists());
        assert_eq!(device.recover().unwrap()[0].recovered, 2);
        assert_eq!((device.check().unwrap().faults, device.recover().unwrap()), (vec![], vec![]));

        device.forget(erasure).unwrap();
        assert!(!report.set_aside[0].exists() && !any_file_holds(folder.path(), "okapi"));
    }
}

#[test]
fn damage_to_an_open_store_is_never_copied_and_costs_only_the_altered_event() {
    let calls: [fn(&Device) -> Result<()>; 3] = [
        |device| device.forget(&Erasure::Matching("okapis".to_owned())).map(drop),
        |device| device.rekey(None),
        |device| device.export().map(drop),
    ];
    for call in calls {
        let folder = tempfile::tempdir().unwrap();
        let device = open(&folder, None).unwrap();
        tell(&device, &["I love okapis", "The code word is walrus", "I hate jazz"]);
        drop(device);
        let device = open(&folder, None).unwrap();
        damage(folder.path(), garble("walrus"));

        assert!(matches!(call(&device), Err(Error::Damaged { set_aside: Some(_) })));
        let export = device.export().unwrap();
        assert!(export.contains("okapis") && export.contains("jazz") && !export.contains("alrus"));
        // The loss is reported even after an erasure has removed the copy.
        call(&device).unwrap();
        assert_eq!(device.recover().unwrap()[0].lost, Some(1));
    }
}

#[test]
fn a_rule_outlasts_the_loss_of_its_words_and_the_user_is_warned() {
    for words in [ALLERGY, "Never show me horror", "I am lactose intolerant"] {
        let folder = tempfile::tempdir().unwrap();
        let device = open(&folder, None).unwrap();
        tell(&device, &[words]);
        let held = statements(&device);
        drop(device);
        damage(folder.path(), garble(words));

        let session = Session::new(recovered(&folder, None), "ann");
        assert_eq!(statements(session.device()), held);
        let warnings = || session.recommend(api::Recommend::default()).unwrap().warnings;
        assert!(warnings()[0].contains("1 lost"));
        session.recover(api::Recover {}).unwrap();
        assert_eq!(warnings(), [""; 0]);
    }
}

#[test]
fn with_no_header_the_newest_reading_is_found_and_nothing_erased_is() {
    let folder = folder_with(include_bytes!("golden/store-3.redb"));
    let device = open(&folder, None).unwrap();
    tell(&device, &["I love zebras", "Been a roofer for years"]);
    device.forget(&Erasure::Matching("zebras".to_owned())).unwrap();
    drop(device);
    let reader = |revision, answer| {
        let builder = builder().model(Arc::new(crate::rereading::Stubborn(answer)));
        let device = builder.reader(Reader::prompted().revised(revision)).open(&folder, "ann");
        let device = device.unwrap();
        device.maintain(AMPLE).unwrap();
        device.events().unwrap()
    };
    let (first, last) = (reader(1, "likes roofer"), reader(2, "nothing"));
    assert_ne!(first, last);
    damage(folder.path(), |bytes| bytes[..PAGE].fill(0));

    let contents = |events: Vec<Event>| Vec::from_iter(events.into_iter().map(|it| it.content));
    assert_eq!(contents(recovered(&folder, None).events().unwrap()), contents(last));
}

#[test]
fn a_copy_that_an_earlier_release_set_aside_is_recovered_before_an_erasure_removes_it() {
    let old = include_bytes!("golden/store-2-everyday.redb");
    let folder = tempfile::tempdir().unwrap();
    let device = open(&folder, None).unwrap();
    device.tell("I love okapis").unwrap();
    // An event that is in the copy too, and that the user has erased since.
    let again = Draft::action(id("romance-1"), Action::Finish).id("c19".parse().unwrap());
    device.record(again).unwrap();
    device.forget(&Erasure::Item(id("romance-1"))).unwrap();
    let copy = store_file(folder.path()).with_added_extension("damaged-1");
    fs::write(&copy, &old[..old.len() - 1]).unwrap();

    let forget = || device.forget(&Erasure::Matching("okapis".to_owned()));
    assert!(matches!(forget(), Err(Error::Damaged { .. })) && copy.exists());
    forget().unwrap();
    assert!(!copy.exists() && belief(&device, "peanuts").claim.is_rule());
    assert!(device.events().unwrap().iter().all(|event| event.id.as_str() != "c19"));

    let alone = tempfile::tempdir().unwrap();
    fs::write(alone.path().join(copy.file_name().unwrap()), &old[..old.len() - 1]).unwrap();
    let device = open(&alone, None).unwrap();
    assert!(belief(&device, "peanuts").claim.is_rule());
    assert_eq!(device.recoveries().unwrap()[0].lost, Some(0));
}

#[test]
fn a_disk_that_refuses_writes_still_reads() {
    let ([closed, _], [_, killed]) = (Sample::pair(None), Sample::pair(Some(1)));
    let old = Sample::of(None, include_bytes!("golden/store-1.redb").into(), Vec::new());
    for sample in [closed, killed, old] {
        let (folder, faults) = (folder_with(&sample.bytes), Faults::default());
        let disk = faults.clone();
        let builder = builder().disk(Arc::new(move |file| Box::new(disk.file(file))));
        faults.arm(Fault::Full, 0);
        let device = open_with(builder, &folder, sample.key).unwrap();
        assert!(matches!(device.tell("I love okapis"), Err(Error::Storage(_))));
        assert!(matches!(device.forget(&Erasure::Everything), Err(Error::Storage(_))));
        assert_eq!(device.check().unwrap().faults, [""; 0]);
        assert!(device.export().is_ok() && !ranked(&device, 3).is_empty());
        assert_eq!(device.events().unwrap(), sample.events);

        faults.heal();
        device.tell("I love okapis").or_else(|_| device.tell("I love okapis")).unwrap();
        drop(device);
        let events = open(&folder, sample.key).unwrap().events().unwrap();
        assert_eq!(events.len(), sample.events.len() + 1);
    }
}
