//! Every write of every change is failed, torn and dropped in turn.

use std::path::Path;
use std::sync::Arc;

use nearlore_device::*;
use nearlore_faults::{Fault, Faults, copy_files, sweep};

use crate::support::*;

/// Erased before the fault, and by the erasure that it strikes.
const GONE: &str = "zebra-7731";
const GOING: &str = "okapi-1902";
const NEW_KEY: u8 = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Change {
    Create,
    Record,
    Import,
    Maintain,
    Erase,
    Rekey,
    Migrate,
    Recover,
}

impl Change {
    fn prepare(self, key: Option<u8>) -> tempfile::TempDir {
        if self == Self::Migrate {
            return folder_with(include_bytes!("golden/store-1.redb"));
        }
        let folder = tempfile::tempdir().unwrap();
        if self != Self::Create {
            let device = open(&folder, key).unwrap();
            watch(&device, genre("horror", 0..20));
            for word in [GONE, GOING] {
                device.tell(&format!("I love {word}")).unwrap();
            }
            device.forget(&Erasure::Matching(GONE.to_owned())).unwrap();
            act(&device, Action::Finish, "comedy-0");
        }
        if self == Self::Recover {
            let path = store_file(folder.path());
            std::fs::rename(&path, path.with_added_extension("damaged-1")).unwrap();
        }
        folder
    }

    fn make(self, device: &Device) -> Result<()> {
        let nth = |at: i64| {
            let content = finished("comedy-1", 0).content;
            Event::new(format!("n{at}").parse().unwrap(), Timestamp(at), content)
        };
        let said = Draft::said("I hate musicals").id("new".parse()?).at(Timestamp(99));
        match self {
            Self::Create | Self::Migrate | Self::Recover => Ok(()),
            Self::Record => device.record(said).map(drop),
            Self::Import => device.import((100..700).map(nth).collect()).map(drop),
            Self::Maintain => device.maintain(AMPLE).map(drop),
            Self::Erase => device.forget(&Erasure::Matching(GOING.to_owned())).map(drop),
            Self::Rekey => device.rekey(Some(key(NEW_KEY))),
        }
    }

    /// The number of fault points.
    fn sweep(self, old_key: Option<u8>, stride: usize) -> usize {
        let template = self.prepare(old_key);
        let copy =
            || tempfile::tempdir().inspect(|to| copy_files(template.path(), to.path())).unwrap();
        let [before, after] = [false, true].map(|changed| {
            let folder = copy();
            let device = open(&folder, old_key).unwrap();
            changed.then(|| self.make(&device).unwrap());
            device.events().unwrap()
        });
        sweep(stride, |fault, at| {
            let folder = copy();
            let (struck, acknowledged, later) = self.suffer(folder.path(), old_key, fault, at);
            let about = format!("{self:?} under {old_key:?}, {fault:?} at {at}");

            let opened = open(&folder, if self == Self::Rekey { Some(NEW_KEY) } else { old_key });
            let device = match opened {
                Err(Error::WrongKey | Error::NotEncrypted) if !acknowledged => {
                    open(&folder, old_key)
                }
                opened => opened,
            };
            let device = device.unwrap_or_else(|error| panic!("{about}: {error}"));
            (self == Self::Recover).then(|| assert_eq!(device.recover().unwrap().len(), 1));
            assert_eq!(device.check().unwrap().faults, [""; 0], "{about}");
            let mut events = device.events().unwrap();
            assert_eq!(later, later.as_ref().and_then(|_| Some(events.pop()?.id)), "{about}");
            assert!(events == after || (events == before && !acknowledged), "{about}");
            assert!(!any_file_holds(folder.path(), GONE), "{about}");
            let is_erased = self == Self::Erase && events != before;
            assert!(!(is_erased && any_file_holds(folder.path(), GOING)), "{about}");
            struck
        })
    }

    /// Whether the fault struck, whether the change was acknowledged, and the event that a
    /// surviving process then recorded.
    fn suffer(
        self,
        folder: &Path,
        old_key: Option<u8>,
        fault: Fault,
        at: u64,
    ) -> (bool, bool, Option<EventId>) {
        let faults = Faults::default();
        let disk = faults.clone();
        let builder = builder().disk(Arc::new(move |file| Box::new(disk.file(file))));
        // Opening and closing write too, so they are within the sweep.
        faults.arm(fault, at);
        let Ok(device) = open_with(builder, folder, old_key) else { return (true, false, None) };
        let acknowledged = self.make(&device).is_ok();
        if acknowledged || !fault.is_survived() {
            drop(device);
            return (faults.heal(), acknowledged, None);
        }
        faults.heal();
        (true, false, Some(act(&device, Action::Open, "westerns-0")))
    }
}

fn sweep_all(stride: usize) -> usize {
    use Change::*;
    let both = [Create, Record, Import, Maintain, Erase, Rekey, Recover]
        .into_iter()
        .flat_map(|change| [(change, None), (change, Some(1))]);
    let points =
        both.chain([(Migrate, None)]).map(|(change, key)| (change, key, change.sweep(key, stride)));
    points.inspect(|point| println!("{point:?}")).map(|(.., count)| count).sum()
}

#[test]
fn a_sample_of_faults_loses_nothing_and_brings_nothing_back() {
    assert!(sweep_all(12) > 100);
}

#[test]
#[ignore = "the whole sweep, which .ci/faults runs"]
fn no_fault_loses_anything_or_brings_anything_back() {
    let points = sweep_all(1);
    println!("{points} fault points");
    assert!(points >= 1000);
}
