//! A small catalogue, and short ways to say what happened.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use nearlore_device::*;

pub const GENRES: [&str; 6] =
    ["horror", "comedy", "westerns", "romance", "science fiction", "musicals"];
pub const AMPLE: Duration = Duration::from_secs(600);

/// `each` films of every genre, with ids such as `horror-3` and titles that share no word.
pub fn films(each: usize) -> Vec<Item> {
    let film = |genre: usize, number: usize| {
        Item::new(id(&format!("{}-{number}", GENRES[genre])), format!("Title{genre}x{number}"))
            .with_tags([GENRES[genre]])
    };
    (0..each).flat_map(|number| (0..GENRES.len()).map(move |genre| film(genre, number))).collect()
}

pub fn catalog() -> Arc<Catalog> {
    static CATALOG: LazyLock<Arc<Catalog>> =
        LazyLock::new(|| Arc::new(Catalog::build(films(24), None).unwrap()));
    CATALOG.clone()
}

pub fn builder() -> Builder {
    Device::builder().catalog(catalog())
}

pub fn device() -> Device {
    builder().open_in_memory().unwrap()
}

/// A device with a catalogue of these items.
pub fn device_over(items: Vec<Item>) -> Device {
    builder().catalog(Catalog::build(items, None).unwrap().into()).open_in_memory().unwrap()
}

/// The real embedder.
pub fn embedder() -> Arc<dyn model::Embedder> {
    static EMBEDDER: LazyLock<Arc<dyn model::Embedder>> =
        LazyLock::new(|| models().embedder(model::Models::DEFAULT_EMBEDDER).unwrap());
    EMBEDDER.clone()
}

/// The real 135M model.
pub fn language_model() -> Arc<dyn model::LanguageModel> {
    static MODEL: LazyLock<Arc<dyn model::LanguageModel>> =
        LazyLock::new(|| models().language_model(model::Models::SMALL_LANGUAGE_MODEL).unwrap());
    MODEL.clone()
}

/// The default model, which the reader's quality is measured on.
pub fn default_model() -> Arc<dyn model::LanguageModel> {
    static MODEL: LazyLock<Arc<dyn model::LanguageModel>> =
        LazyLock::new(|| models().language_model(model::Models::DEFAULT_LANGUAGE_MODEL).unwrap());
    MODEL.clone()
}

/// A device with the default model and the real embedder.
pub fn reader() -> Device {
    builder().model(default_model()).embedder(embedder()).open_in_memory().unwrap()
}

fn models() -> model::Models {
    model::Models::new(model::Models::default_folder())
}

/// A device that reads words with the real embedder.
pub fn listener() -> Device {
    builder().embedder(embedder()).open_in_memory().unwrap()
}

/// Tells the device each of these, and then maintains it.
pub fn tell(device: &Device, texts: &[&str]) {
    texts.iter().for_each(|text| drop(device.tell(text).unwrap()));
    device.maintain(AMPLE).unwrap();
}

pub fn belief(device: &Device, subject: &str) -> Belief {
    let mut beliefs = device.beliefs().unwrap().into_iter();
    beliefs.find(|belief| belief.claim.subject.name() == subject).unwrap()
}

/// Makes the next maintenance start again from the first event.
pub fn force_rebuild(device: &Device) {
    let shown = Draft::action(id("comedy-23"), Action::Impression).at(Timestamp(-1));
    device.record(shown).unwrap();
}

pub fn id(item: &str) -> ItemId {
    item.parse().unwrap()
}

pub fn act(device: &Device, action: Action, item: &str) -> EventId {
    device.record(Draft::action(id(item), action)).unwrap().id
}

/// Acts on some films of one genre.
pub fn act_on(device: &Device, action: Action, name: &str, numbers: Range<usize>) -> Vec<EventId> {
    genre(name, numbers).map(|film| act(device, action, &film)).collect()
}

/// The same, and then maintains.
pub fn binge(device: &Device, action: Action, name: &str, numbers: Range<usize>) -> Vec<EventId> {
    let events = act_on(device, action, name, numbers);
    device.maintain(AMPLE).unwrap();
    events
}

/// A finished film, with the film's id as the event's.
pub fn finished(item: &str, at: i64) -> Event {
    let content = Content::Action { item: id(item), action: Action::Finish, rating: None };
    Event::new(item.parse().unwrap(), Timestamp(at), content)
}

/// Imports these films as finished, in this order.
pub fn watch(device: &Device, films: impl IntoIterator<Item = impl AsRef<str>>) {
    let events = films.into_iter().zip(0..).map(|(film, at)| finished(film.as_ref(), at));
    device.import(events.collect()).unwrap();
}

/// The ids of some films of one genre.
pub fn genre(genre: &str, numbers: Range<usize>) -> impl Iterator<Item = String> {
    numbers.map(move |number| format!("{genre}-{number}"))
}

pub fn ranked(device: &Device, count: usize) -> Vec<Recommendation> {
    device.recommend(&Request::top(count)).unwrap()
}

pub fn top(device: &Device, count: usize) -> Vec<String> {
    ranked(device, count).iter().map(|item| item.item.to_string()).collect()
}

/// `None` if the item is not recommended at all.
pub fn score(device: &Device, item: &str) -> Option<f32> {
    device.recommend(&Request::top(1).among([id(item)])).unwrap().first().map(|item| item.score)
}

pub fn statements(device: &Device) -> Vec<String> {
    device.beliefs().unwrap().iter().map(Belief::statement).collect()
}

pub fn holds(bytes: &[u8], text: impl AsRef<[u8]>) -> bool {
    bytes.windows(text.as_ref().len()).any(|window| window == text.as_ref())
}

pub fn any_file_holds(folder: &Path, text: &str) -> bool {
    files(folder).any(|path| holds(&std::fs::read(path).unwrap(), text))
}

pub fn store_file(folder: &Path) -> PathBuf {
    files(folder).find(|path| path.extension() == Some("redb".as_ref())).unwrap()
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path())
}

pub fn key(byte: u8) -> Key {
    Key::new(&[byte; 32]).unwrap()
}

/// Opens Ann's store, with the key of this byte if there is one.
pub fn open(folder: impl AsRef<Path>, byte: Option<u8>) -> Result<Device> {
    open_with(builder(), folder, byte)
}

pub fn open_with(builder: Builder, folder: impl AsRef<Path>, byte: Option<u8>) -> Result<Device> {
    byte.map(key).into_iter().fold(builder, Builder::key).open(folder, "ann")
}

/// A new folder with this file as Ann's store.
pub fn folder_with(store: &[u8]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    drop(open(&folder, None).unwrap());
    std::fs::write(store_file(folder.path()), store).unwrap();
    folder
}
