//! Secrets that their shape gives away, whatever is said around them.

use std::ops::Range;

use super::{REDACTED, has_digit, humps, runs};

/// How vendors start their keys and tokens, as gitleaks' rules list them. "eyJ" starts a JSON Web
/// Token.
const PREFIXES: &str = "sk- sk_ rk_live_ rk_test_ rk_prod_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ \
    glpat- gldt- glrt- glptt- gloas- glc_ glsa_ xoxa- xoxb- xoxe- xoxe. xoxp- xoxr- xoxs- xapp- AIza \
    hf_ npm_ pypi- rubygems_ SG. shpat_ shpca_ shppa_ shpss_ sq0atp- dop_v1_ doo_v1_ dor_v1_ dp.pt. \
    hvs. hvb. lin_api_ ntn_ pplx- PMAK- pscale_ pul- sntrys_ sntryu_ xkeysib- ATATT3 HRKU- ops_eyJ \
    AGE-SECRET-KEY-1 eyJ";
/// The same for the ids of AWS keys, which have 20 capitals and digits in all.
const AWS_PREFIXES: [&str; 4] = ["AKIA", "ASIA", "ABIA", "ACCA"];
/// The fewest characters after a prefix.
const SHORTEST_BODY: usize = 12;
/// Whoever knows the rest of one of these addresses can post to it.
const WEBHOOKS: [&str; 3] =
    ["hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/"];

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut spans = private_keys(text);
    spans.extend(tokens(text));
    if spans.iter().any(|span| is_aws_id(&text[span.clone()])) {
        // Its secret half has no prefix.
        let base64 = runs(text, |c| c.is_ascii_alphanumeric() || "+/".contains(c));
        let halves = base64.filter(|(_, run)| run.len() == 40 && humps(run) > 0);
        spans.extend(halves.map(|(at, run)| at..at + run.len()));
    }
    spans.extend(in_addresses(text));
    spans.extend(card_numbers(text));
    spans
}

/// PEM and PGP blocks. One that has lost its last line ends with its Base64.
fn private_keys(text: &str) -> Vec<Range<usize>> {
    let starts: Vec<usize> = text.match_indices("-----BEGIN ").map(|(at, _)| at).collect();
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    let block = |(&start, limit): (&usize, usize)| {
        let (name, body) = text[start + 5..limit].split_once("-----")?;
        let len = match body.split_once("-----END ") {
            Some((_, last)) => body.len() - last.split_once("-----").map_or(0, |it| it.1.len()),
            None => {
                let lines = runs(body, |c| !c.is_whitespace());
                let base64 = lines.take_while(|(_, line)| line.len() >= 16).last()?;
                base64.0 + base64.1.len()
            }
        };
        name.contains("PRIVATE KEY").then(|| start..limit - body.len() + len)
    };
    starts.iter().zip(ends).filter_map(block).collect()
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let all = runs(text, |c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    all.filter(|(_, run)| run.len() > SHORTEST_BODY).filter_map(|(at, run)| {
        // A token may follow a full stop with no space, or the "\n" of a JSON string.
        let escape = usize::from(text[..at].ends_with('\\'));
        let dots = run.match_indices('.').map(|(dot, _)| dot + 1).take(4);
        let run = run.trim_end_matches('.');
        let mut starts = [0, escape].into_iter().chain(dots);
        let start = starts.find(|&start| run.get(start..).is_some_and(is_token))?;
        Some(at + start..at + run.len())
    })
}

fn is_aws_id(word: &str) -> bool {
    word.len() == 20
        && AWS_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

fn is_token(word: &str) -> bool {
    // "npm_config_registry" and "sk-hynix-earnings-2024" are made of words.
    let is_random = |part: &str| {
        let is_mixed = has_digit(part) && part.contains(char::is_alphabetic) || humps(part) > 2;
        part.len() >= 16 || part.len() >= 10 && (is_mixed || !part.contains(char::is_alphabetic))
    };
    let mut bodies = PREFIXES.split(' ').filter_map(|prefix| word.strip_prefix(prefix));
    is_aws_id(word)
        || bodies.any(|body| {
            body.len() >= SHORTEST_BODY
                && (body.split(['-', '_', '.']).any(is_random) || humps(body) > 3)
        })
}

/// The password in "postgres://ann:password@host", and the path of a webhook.
fn in_addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_outside = |c: char| c.is_whitespace() || "\"'<>".contains(c);
    text.match_indices("://").filter_map(move |(at, _)| {
        let (start, rest) = (at + 3, &text[at + 3..]);
        if let Some(hook) = WEBHOOKS.iter().find(|hook| rest.starts_with(*hook)) {
            let path = &rest[hook.len()..];
            let len = path.find(|c: char| !c.is_ascii_alphanumeric() && !"/-_".contains(c));
            let (start, len) = (start + hook.len(), len.unwrap_or(path.len()));
            return (len >= 20).then_some(start..start + len);
        }
        let authority = rest.split(|c| c == '/' || is_outside(c)).next()?;
        let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
        let is_secret = !password.is_empty() && password != REDACTED && !password.starts_with("${");
        let start = start + user.len() + 1;
        is_secret.then_some(start..start + password.len())
    })
}

/// Numbers that pass Luhn's check, start as a card network's do, and are grouped as on a card.
fn card_numbers(text: &str) -> Vec<Range<usize>> {
    const GROUPINGS: [&[usize]; 9] = [
        &[4, 4, 4, 4, 3],
        &[4, 4, 4, 4],
        &[4, 6, 5],
        &[4, 4, 4, 3],
        &[4, 6, 4],
        &[19],
        &[16],
        &[15],
        &[14],
    ];
    let groups: Vec<(usize, &str)> = runs(text, |c| c.is_ascii_digit()).collect();
    let card = |first: usize, grouping: &[usize]| {
        let groups = groups.get(first..first + grouping.len())?;
        groups.iter().map(|(_, group)| group.len()).eq(grouping.iter().copied()).then_some(())?;
        let is_parted = |pair: &[(usize, &str)]| {
            let gap = &text[pair[0].0 + pair[0].1.len()..pair[1].0];
            gap.len() <= 5 && matches!(gap.trim(), "" | "-" | "–" | ".")
        };
        let (start, last) = (groups[0].0, groups[groups.len() - 1]);
        let (before, end) = (&text[..start], last.0 + last.1.len());
        // Not within a hash, an address, a phone number or a decimal fraction.
        let stands_alone = !before.ends_with(|c: char| c.is_ascii_alphabetic() || "+/".contains(c))
            && !before.strip_suffix('.').is_some_and(|it| it.ends_with(char::is_numeric))
            && !text[end..].starts_with(|c: char| c.is_ascii_alphabetic());
        let digits: String = groups.iter().map(|(_, group)| *group).collect();
        (groups.windows(2).all(is_parted) && stands_alone && is_card(&digits)).then_some(start..end)
    };
    let at = |first| GROUPINGS.iter().find_map(|grouping| card(first, grouping));
    (0..groups.len()).filter_map(at).collect()
}

fn is_card(digits: &str) -> bool {
    let is_issued = matches!(
        (digits.len(), digits[..2].parse().unwrap_or(0)),
        (14, 30 | 36 | 38) | (15, 34 | 37) | (16, 22..=27 | 35 | 40..=69 | 81 | 82) | (19, 40..=69)
    );
    let weigh = |(place, digit): (usize, u8)| {
        let value = u32::from(digit - b'0') << (place % 2);
        value / 10 + value % 10
    };
    is_issued && digits.bytes().rev().enumerate().map(weigh).sum::<u32>() % 10 == 0
}
