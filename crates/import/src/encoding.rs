//! From bytes to text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::Error;

const SAVE_AS_CSV: &str = "open it in a spreadsheet and save it as CSV UTF-8";
const UNPACK: &str = "unpack it and import the file inside";
const EXPORT: &str = "export the data as CSV or JSON";

/// How the files that people most often mistake for tables begin, what they are, and what to do.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (
        b"PK\x03\x04",
        "a workbook (xlsx, ods) or a zip archive",
        "save a workbook as CSV UTF-8, or unpack an archive and import the file inside",
    ),
    (b"\xD0\xCF\x11\xE0", "an Excel workbook", SAVE_AS_CSV),
    (b"\x1F\x8B", "compressed with gzip", UNPACK),
    (b"\x28\xB5\x2F\xFD", "compressed with zstd", UNPACK),
    (b"\xFD7zXZ", "compressed with xz", UNPACK),
    (b"7z\xBC\xAF", "a 7z archive", UNPACK),
    (b"%PDF-", "a PDF document", EXPORT),
    (b"SQLite format 3\0", "an SQLite database", EXPORT),
    (b"{\\rtf", "rich text", "save it as plain text"),
    (b"<", "HTML or XML", EXPORT),
    (b"\xFF\xFE\0\0", "in UTF-32", "save it as UTF-8"),
    (b"\0\0\xFE\xFF", "in UTF-32", "save it as UTF-8"),
];

/// How much of the file's start decides whether it is text, and of which width.
const SAMPLE_BYTES: usize = 4096;

/// A text file's contents, in whichever encoding it was saved, with `\n` ending each line.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    decode(bytes, &mut Vec::new())
}

/// The file as text in which every line ends with `\n`.
pub(crate) fn decode<'a>(bytes: &'a [u8], notes: &mut Vec<String>) -> Result<Cow<'a, str>, Error> {
    if let Some(&(_, kind, remedy)) = SIGNATURES.iter().find(|s| bytes.starts_with(s.0)) {
        return Err(Error::Unsupported { kind, remedy });
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| (unmarked(bytes), 0));
    let bytes = &bytes[mark..];
    if encoding == UTF_8 && is_binary(bytes) {
        return Err(Error::Unsupported { kind: "binary, not text", remedy: EXPORT });
    }
    let text = match encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        Some(text) => text,
        None if encoding == UTF_8 => legacy(bytes, notes)?.into(),
        None => {
            return Err(Error::Unsupported {
                kind: "UTF-16 text that is damaged or cut off",
                remedy: "save it again as UTF-8",
            });
        }
    };
    if text.contains('\r') {
        // `\r\r\n` is what a writer of `\r\n` leaves in a file opened in Windows' text mode.
        return Ok(text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").into());
    }
    Ok(text)
}

/// Headers are ASCII, so UTF-16 without a mark shows as a zero in every other byte.
fn unmarked(bytes: &[u8]) -> &'static Encoding {
    let start = &bytes[..bytes.len().min(64)];
    let zeros = |from| start.iter().skip(from).step_by(2).filter(|&&byte| byte == 0).count();
    let (many, few) = (start.len() / 4, start.len() / 16);
    match (zeros(0), zeros(1)) {
        (even, odd) if odd > many && even <= few => UTF_16LE,
        (even, odd) if even > many && odd <= few => UTF_16BE,
        _ => UTF_8,
    }
}

/// A stray control character spoils only its own row; a tenth of random bytes are such.
fn is_binary(bytes: &[u8]) -> bool {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let controls = sample.iter().filter(|b| b.is_ascii_control() && !b.is_ascii_whitespace());
    controls.count() > 2 + sample.len() / 20
}

/// Decodes line by line, because rows added by an older program leave a file in two encodings.
fn legacy(bytes: &[u8], notes: &mut Vec<String>) -> Result<String, Error> {
    let mut text = String::with_capacity(bytes.len());
    let (mut accents, mut foreign) = (0, 0);
    for line in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
        if let Ok(line) = str::from_utf8(line) {
            text.push_str(line);
            continue;
        }
        // Western languages scatter accents among ASCII letters. Other scripts fill whole words.
        for run in line.split(u8::is_ascii) {
            *(if run.len() > 3 { &mut foreign } else { &mut accents }) += run.len();
        }
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(line).0);
    }
    if foreign > accents {
        return Err(Error::Unsupported {
            kind: "in an encoding other than UTF-8, UTF-16 or Windows-1252",
            remedy: SAVE_AS_CSV,
        });
    }
    notes.push(
        "text that is not UTF-8 was read as Windows-1252; \
         if accents look wrong, save the file as UTF-8"
            .to_owned(),
    );
    Ok(text)
}
