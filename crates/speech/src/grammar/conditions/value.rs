//! Conditions that name a value: a language, a maker, a flag, or an item to resemble.

use nearlore_core::catalog::Comparison::{Equal, Greater};
use nearlore_core::catalog::{Catalog, Column, Filter};
use nearlore_text::among;

use super::target::{Found, Target};
use crate::grammar::pattern::Words;
use crate::grammar::words::{Word, span};
use crate::lexicon::Class;

const STOCK: &str = "in_stock is_in_stock stock available is_available availability stock_status \
    stock_level stock_count stock_quantity units_in_stock quantity qty inventory";
const LANGUAGE: &str = "language lang original_language language_code languages spoken_languages";
const MAKERS: &str = "author authors director directors artist artists brand maker publisher \
    developer studio creator";
/// Each language in English, then its ISO 639 codes and its own name.
const LANGUAGES: &str = "english en eng, french fr fra fre francais, german de deu ger deutsch, \
    spanish es spa espanol, italian it ita italiano, portuguese pt por portugues, dutch nl nld dut, \
    swedish sv swe, danish da dan, norwegian no nb nor, finnish fi fin, icelandic is isl ice, \
    polish pl pol, czech cs ces cze, slovak sk slk slo, hungarian hu hun, romanian ro ron rum, \
    russian ru rus, ukrainian uk ukr, greek el ell gre, turkish tr tur, arabic ar ara, \
    hebrew he heb, persian fa fas per, hindi hi hin, bengali bn ben, tamil ta tam, telugu te tel, \
    urdu ur urd, chinese zh zho chi, mandarin zh cmn zho, cantonese yue cn, japanese ja jpn, \
    korean ko kor, thai th tha, vietnamese vi vie, indonesian id ind, swahili sw swa, \
    welsh cy cym wel, irish ga gle, catalan ca cat, latin la lat";
/// An attribute with more texts than this is taken for free text, unless it names makers.
const MOST_TEXTS: usize = 256;
/// The most words in a value, and in a title.
const LONGEST_VALUE: usize = 4;
const LONGEST_TITLE: usize = 14;

/// "Like Alien", "similar to the matrix".
pub(super) fn model<'w>(
    text: &str,
    catalog: &Catalog,
    before: &[Word],
    words: &'w [Word],
) -> Found<'w> {
    let is_verb =
        before.last().is_some_and(|word| word.among("i|we|would|you|they|not|to|really|feel"));
    let title =
        words.after("like|similar_to|in_the_style_of|in_the_vein_of").filter(|_| !is_verb)?;
    (1..=title.len().min(LONGEST_TITLE)).rev().find_map(|length| {
        let (named, rest) = title.split_at(length);
        // There are films called "That" and "Comedy".
        let is_plain =
            |word: &Word| !word.is_title() && (!word.is_content() || word.is(Class::Genre));
        let ends = named[length - 1].text == ")"
            || named[length - 1].text.ends_with(char::is_alphanumeric);
        let is_whole = ends && rest.first().is_none_or(|next| !next.is_title());
        let item = (is_whole && !named.iter().all(is_plain))
            .then(|| catalog.find_title(&text[span(named)]));
        Some((Target::Item(item??.id.clone()), rest.after("\"|”|'?")?))
    })
}

/// "In stock", "sold out".
pub(super) fn stock<'w>(catalog: &Catalog, words: &'w [Word]) -> Found<'w> {
    let lacking = words.after("out_of_stock|out-of-stock|sold_out|unavailable");
    let rest = lacking.or(words.after("in_stock|in-stock|available now?"))?;
    let stocked = |column: &Column| {
        let texts = ["in stock", "in_stock", "instock", "available", "yes"];
        Some(match texts.into_iter().find(|text| column.has_text(text)) {
            _ if column.has_flags() => Filter::new(column.name(), Equal, true),
            _ if column.has_numbers() => Filter::new(column.name(), Greater, 0),
            text => Filter::new(column.name(), Equal, text?),
        })
    };
    let gone = || columns(catalog, "out_of_stock sold_out").find_map(stocked).map(Filter::negated);
    let filter = columns(catalog, STOCK).find_map(stocked).or_else(gone);
    let filter = filter.map(|filter| if lacking.is_some() { filter.negated() } else { filter });
    Some((filter.map_or(Target::Unknown, Target::Bound), rest))
}

/// "In French", "French-language", "a French thriller", and the second of "French or German".
pub(super) fn language<'w>(catalog: &Catalog, before: &[Word], words: &'w [Word]) -> Found<'w> {
    let spellings = |word: &Word| {
        let name = word.text.trim_end_matches("-language");
        LANGUAGES.split(", ").find(|all| all.split(' ').next() == Some(name))
    };
    let (word, rest) = words.after("in?")?.split_first()?;
    let names = spellings(word)?;
    let is_listed =
        matches!(before, [.., other, or] if or.among("or|,") && spellings(other).is_some());
    let is_language = word.text.ends_with("-language")
        || rest.starts("language")
        || words.starts("in") && rest.first().is_none_or(|next| !next.is_content());
    let is_origin = is_listed || rest.starts("<genre>|film~|movie~|book~|novel~|or");
    let column = columns(catalog, LANGUAGE).next();
    let is_tag = catalog.column("tag")?.has_text(&word.text);
    if !(is_language && (column.is_some() || !is_tag) || is_origin && column.is_some() && !is_tag) {
        return None;
    }
    let target = column.map_or(Target::Unknown, |column| {
        // "fr-CA" is French too.
        let is_it = |text: &&str| text.split(['-', '_']).next().is_some_and(|it| among(it, names));
        let mut held: Vec<&str> = column.texts().filter(is_it).collect();
        held.sort_unstable();
        let test = |text| Filter::new(column.name(), Equal, text);
        let any = held.into_iter().map(test).reduce(Filter::or);
        Target::Choice(column.name().to_owned(), any.unwrap_or_else(|| test(&word.text)))
    });
    Some((target, rest.after("language?")?))
}

/// The name of a flag, as in "on sale", or a text that an attribute has, as in "by Agatha Christie".
pub(super) fn named<'w>(
    text: &str,
    catalog: &Catalog,
    before: &[Word],
    words: &'w [Word],
) -> Found<'w> {
    let (is_credited, words) = words.after("by").map_or((false, words), |rest| (true, rest));
    if before.last().is_some_and(|word| word.among("like|about")) {
        return None;
    }
    (1..=words.len().min(LONGEST_VALUE)).rev().find_map(|length| {
        let (phrase, rest) = words.split_at(length);
        let (written, last) = (&text[span(phrase)], &phrase[length - 1]);
        if !last.is_content() || !written.starts_with(char::is_alphanumeric) {
            return None;
        }
        let flags = ["", "is ", "has "].map(|prefix| catalog.column(&format!("{prefix}{written}")));
        if let Some(flag) = flags.into_iter().flatten().find(|column| column.has_flags()) {
            return Some((Target::Bound(Filter::new(flag.name(), Equal, true)), rest));
        }
        let is_common = [Class::Vague, Class::Kind, Class::Genre].into_iter().any(|it| last.is(it));
        if length == 1 && (is_common || written.len() < 3)
            || catalog.column("tag")?.has_text(written)
        {
            return None;
        }
        let is_name = is_credited || last.is_title();
        let equal = |column: &Column| {
            let is_maker = among(column.name(), MAKERS);
            let is_listed =
                is_maker || column.texts().len() <= MOST_TEXTS && !column.name().contains("title");
            // A surname is enough, if one maker alone has it.
            let surname = || {
                let ending = format!(" {}", nearlore_text::normalize(written));
                let mut makers =
                    column.texts().filter(|it| it.ends_with(&ending) && !it.contains(','));
                makers.next().filter(|_| makers.next().is_none())
            };
            let value = match is_listed && column.has_text(written) {
                true => written,
                false => (is_maker && is_name).then(surname)??,
            };
            Some(Target::Choice(column.name().to_owned(), Filter::new(column.name(), Equal, value)))
        };
        let all = catalog.attribute_names().filter(|name| !among(name, "tag imdb tmdb isbn"));
        Some((all.filter_map(|name| catalog.column(name)).find_map(equal)?, rest))
    })
}

fn columns<'c>(catalog: &'c Catalog, names: &'c str) -> impl Iterator<Item = &'c Column> {
    names.split_whitespace().filter_map(|name| catalog.column(name))
}
