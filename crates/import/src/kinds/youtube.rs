//! YouTube's watch history from Google Takeout, whose titles are sentences: "Watched Up".

use std::collections::{BTreeSet, HashMap};

use nearlore_core::Action;
use serde_json::json;

use super::{Drafts, Former, Row};
use crate::{
    conventions::Draft,
    subject::{self, Detail, Subject},
    table::{Column, Source},
};

const COLUMNS: [Column; 6] = [
    Column::optional(&["header"]),
    Column::required(&["title"]),
    Column::optional(&["title_url"]),
    Column::optional(&["subtitles"]).at("/0/name"),
    Column::optional(&["details"]).at("/0/name"),
    Column::required(&["time"]),
];

/// Sentences around a title, for a history too short to show its own.
const SENTENCES: &str = "Watched {}|{} angesehen|Vous avez regardé {}|Has visto {}|Viste {}|\
    Se ha visto {}|Hai guardato {}|Assistiu a {}|Viu {}|Je hebt {} bekeken|{} bekeken|Obejrzano: {}|\
    Obejrzano {}|Zhlédnuto: {}|{} izlendi|{} adlı videoyu izlediniz|Tittade på {}|Просмотрено видео \"{}\"|\
    {} を視聴しました|{}を視聴しました|{} 을(를) 시청했습니다.|{}을(를) 시청했습니다.|观看了{}|觀看了「{}」";

pub(super) fn read(source: &Source<'_>) -> Drafts {
    let videos = source.read(&COLUMNS, |_, [_, title, url, ..]| {
        Ok(video_id(url).map(|_| (subject::text(title), url.to_owned())))
    })?;
    let sentence = Sentence::of(&videos.rows);
    let mut drafts =
        source.read(&COLUMNS, |line, [product, said, url, channel, details, time]| {
            let said = subject::title(said)?;
            let title = sentence.as_ref().map_or(Some(&*said), |sentence| sentence.title(&said));
            let row = match (video_id(url), title) {
                // In every language, the note on an advert names Google Ads or Google Anzeigen.
                _ if details.contains("Google") => Row::left_out("adverts"),
                (Some(_), Some(title)) if title.starts_with("https://") => Row::left_out(REMOVED),
                (Some(id), Some(title)) if product.is_empty() || product.starts_with("YouTube") => {
                    let channel =
                        [" - Topic", " – Topic"].into_iter().fold(channel, str::trim_end_matches);
                    let video = Subject::new(&format!("youtube:{id}"), title, Detail::None)?;
                    let mut video = video.tagged([channel]).with("maker", channel);
                    video.item.repeatable = product == "YouTube Music";
                    let former =
                        Former { time_unit: Some(1), ..Former::of_plain_title(&said, None) };
                    Row::new(video, Action::Finish).formerly(former)
                }
                _ if url.is_empty() => Row::left_out(REMOVED),
                _ => Row::left_out("searches and other activity"),
            };
            Draft::new(line, row, time, "").map(Some)
        })?;
    if sentence.is_none() && !videos.rows.is_empty() {
        drafts
            .notes
            .push("the titles were read whole, since they share no word for \"watched\"".into());
    }
    Ok(drafts)
}

const REMOVED: &str = "videos that YouTube no longer names";

fn video_id(url: &str) -> Option<&str> {
    let (_, rest) = ["youtube.com/watch?v=", "youtube.com/shorts/", "youtu.be/"]
        .into_iter()
        .find_map(|mark| url.split_once(mark))?;
    rest.split(['&', '?', '#']).next().filter(|id| !id.is_empty())
}

/// The words before and after a title, in the account's language.
struct Sentence(String, String);

impl Sentence {
    /// From the rows' sentences and addresses.
    fn of(rows: &[(String, String)]) -> Option<Self> {
        let said: BTreeSet<&str> = rows.iter().map(|row| &*row.0).collect();
        let new = |(before, after): (&str, &str)| Self(before.to_owned(), after.to_owned());
        let holds = |it: &Self| {
            said.iter().filter(|said| it.title(said).is_some()).count() * 2 > said.len()
        };
        // A video that was removed has its address for a title, which shows the sentence exactly.
        let shown = rows.iter().filter_map(|(said, url)| said.split_once(&**url)).take(10);
        let known = SENTENCES.split('|').filter_map(|sentence| sentence.split_once("{}"));
        shown.chain(known).map(new).find(holds).or_else(|| {
            let said = Vec::from_iter(said.iter().copied());
            let before = shared(&said, |text, length| text.get(..length));
            let after = shared(&said, |text, length| text.get(text.len().checked_sub(length)?..));
            // Where words have spaces between them, titles that start alike must keep that start.
            let before = before.rfind(' ').map_or(before, |at| &before[..=at]);
            let after = after.find(' ').map_or(after, |at| &after[at..]);
            let is_word = |text: &str| text.contains(' ') || !text.is_ascii();
            let [before, after] = [before, after].map(|text| if is_word(text) { text } else { "" });
            (said.len() > 1 && before.len() + after.len() > 0).then(|| new((before, after)))
        })
    }

    fn title<'a>(&self, said: &'a str) -> Option<&'a str> {
        let title = said.strip_prefix(&self.0)?.strip_suffix(&self.1)?.trim();
        (!title.is_empty()).then_some(title)
    }
}

/// The longest `end` that nine in ten of `texts` share.
fn shared<'a>(texts: &[&'a str], end: impl Fn(&'a str, usize) -> Option<&'a str>) -> &'a str {
    const LONGEST_BYTES: usize = 64;
    let common = (1..=LONGEST_BYTES).rev().find_map(|length| {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        texts
            .iter()
            .filter_map(|text| end(text, length))
            .for_each(|it| *counts.entry(it).or_default() += 1);
        counts.into_iter().find(|(_, count)| count * 10 >= texts.len() * 9)
    });
    common.map_or("", |(text, _)| text)
}

/// Takeout's default is a web page. This gives its entries as the JSON form has them, one a line.
pub(super) fn page_as_json(page: &str) -> Option<String> {
    let mut lines = String::new();
    for entry in page.split("<div class=\"outer-cell").skip(1) {
        let inside = |start, end| Some(entry.split_once(start)?.1.split_once(end)?.0);
        let product =
            inside("mdl-typography--title\">", "<").filter(|it| it.starts_with("YouTube"));
        let (Some(product), Some(body)) = (product, inside("mdl-typography--body-1\">", "</div>"))
        else {
            continue;
        };
        let url = body.split_once("href=\"").and_then(|(_, rest)| rest.split('"').next());
        let parts: Vec<String> =
            body.split("<br>").map(text_of).filter(|it| !it.is_empty()).collect();
        let [said, middle @ .., time] = &parts[..] else { continue };
        let caption = inside("mdl-typography--caption\">", "</div>").unwrap_or_default();
        // The caption has one part for the products and one for the reasons, and an advert's has a third.
        let details = caption
            .split("<b>")
            .skip(2)
            .find(|part| part.contains("Google A") && !part.contains("href"));
        let row = json!({
            "header": product,
            "title": said,
            "titleUrl": url.map(text_of),
            "subtitles": middle.first(),
            "details": details.map(text_of),
            "time": with_offset(time),
        });
        lines += &format!("{row}\n");
    }
    (!lines.is_empty()).then_some(lines)
}

/// Without its tags, and with the few entities that Takeout writes.
fn text_of(html: &str) -> String {
    const ENTITIES: [(&str, &str); 7] = [
        ("&nbsp;", " "),
        ("&emsp;", " "),
        ("&quot;", "\""),
        ("&#39;", "'"),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&amp;", "&"),
    ];
    let text: String =
        html.split('<').map(|part| part.split_once('>').map_or(part, |it| it.1)).collect();
    subject::text(&ENTITIES.into_iter().fold(text, |text, (entity, it)| text.replace(entity, it)))
}

/// The page names its zone as people do in the account's country.
fn with_offset(time: &str) -> String {
    const ZONES: &str = "-0800 PST|-0700 PDT MST|-0600 MDT CST|-0500 CDT EST|-0400 EDT|-0300 BRT|\
        +0000 WET|+0100 CET MEZ BST WEST|+0200 CEST MESZ EET|+0300 EEST MSK|+0530 IST|+0900 JST KST|\
        +1000 AEST|+1100 AEDT|+1200 NZST|+1300 NZDT";
    let (start, name) = time.rsplit_once(' ').unwrap_or_default();
    let zone = ZONES.split('|').find(|zone| zone.split(' ').any(|known| known == name));
    zone.map_or(time.to_owned(), |zone| format!("{start} {}", &zone[..5]))
}
