//! Numbers as people say them.

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
    fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";

/// The first number in `text`, in digits: "twenty-five guests" gives "25", and "£1,200" gives "1200".
pub(crate) fn digits(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    if let Some(start) = text.find(|c: char| c.is_ascii_digit()) {
        let rest = &text[start..];
        let end = rest.find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
        let (written, unit) = rest.split_at(end.unwrap_or(rest.len()));
        let written = written.trim_end_matches(['.', ',']);
        // A comma before anything but three digits is a decimal comma, or divides a list.
        let is_grouped =
            written.split(',').skip(1).all(|group| group.find('.').unwrap_or(group.len()) == 3);
        let number: f64 = written.replace(',', "").parse().ok().filter(|_| is_grouped)?;
        let sign = if text[..start].ends_with('-') { -1.0 } else { 1.0 };
        let unit = unit.split_whitespace().next().and_then(multiple).unwrap_or(1.0);
        return Some((sign * number * unit).to_string());
    }
    let (mut thousands, mut rest) = (0.0, None);
    for word in text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
        match (word_value(word), multiple(word)) {
            (Some(value), _) => rest = Some(rest.unwrap_or(0.0) + value),
            (_, Some(1000.0)) => (thousands, rest) = (rest.unwrap_or(1.0) * 1000.0, Some(0.0)),
            (_, Some(times)) => rest = Some(rest.unwrap_or(1.0) * times),
            _ if rest.is_some() && word != "and" && word != "a" => break,
            _ => {}
        }
    }
    rest.map(|rest| (thousands + rest).to_string())
}

fn word_value(word: &str) -> Option<f64> {
    let place = |list: &str| list.split_whitespace().position(|it| it == word).map(|at| at as f64);
    match word {
        "half" => Some(0.5),
        "once" | "single" => Some(1.0),
        "twice" | "couple" | "pair" | "both" => Some(2.0),
        _ => place(SMALL).or(place(TENS).map(|at| 10.0 * (at + 2.0))),
    }
}

fn multiple(word: &str) -> Option<f64> {
    match word {
        "dozen" => Some(12.0),
        "hundred" => Some(100.0),
        "thousand" | "grand" | "k" => Some(1000.0),
        "million" => Some(1e6),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_in_words_or_digits() {
        let cases = [
            ("three people", "3"),
            ("Twenty-five", "25"),
            ("two thousand one hundred and five", "2105"),
            ("half a dozen", "6"),
            ("two and a half", "2.5"),
            ("£1,200.50", "1200.5"),
            ("2k", "2000"),
            ("5 km", "5"),
        ];
        cases.iter().for_each(|(said, number)| assert_eq!(digits(said).unwrap(), *number));
        assert_eq!([digits("a few"), digits("1,5")], [None, None]);
    }
}
