//! From bytes to text.
//!
//! UTF-16 needs its byte-order mark. An older encoding is guessed, and Central European and Turkish
//! files can pass for Windows-1252.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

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

/// How much of the file's start decides whether it is text.
const SAMPLE_BYTES: usize = 4096;

/// A text file's contents, in whichever encoding it was saved, with `\n` ending each line.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    decode(bytes, &mut Vec::new())
}

/// About the first lines of a text file, to tell what it is without decoding it all.
pub fn decode_start(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(&bytes[..bytes.len().min(SAMPLE_BYTES)]).0
}

/// The file as text in which every line ends with `\n`.
pub(crate) fn decode<'a>(bytes: &'a [u8], notes: &mut Vec<String>) -> Result<Cow<'a, str>, Error> {
    if let Some(&(_, kind, remedy)) = SIGNATURES.iter().find(|s| bytes.starts_with(s.0)) {
        return Err(Error::Unsupported { kind, remedy });
    }
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let bytes = &bytes[mark..];
    if encoding == UTF_8 && is_binary(bytes) {
        return Err(Error::Unsupported {
            kind: "binary, or UTF-16 without a byte-order mark",
            remedy: "export the data as CSV or JSON, in UTF-8",
        });
    }
    let text = match encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        Some(text) => text,
        None if encoding == UTF_8 => legacy(bytes, notes).into(),
        None => {
            return Err(Error::Unsupported {
                kind: "UTF-16 text that is damaged or cut off",
                remedy: "save it again as UTF-8",
            });
        }
    };
    if text.contains('\r') {
        // `\r\r\n` is what a writer of `\r\n` leaves in a file opened in Windows' text mode.
        let (mut clean, mut rest) = (String::with_capacity(text.len()), &*text);
        while let Some((line, after)) = rest.split_once('\r') {
            clean.extend([line, "\n"]);
            rest = after.strip_prefix('\n').or_else(|| after.strip_prefix("\r\n")).unwrap_or(after);
        }
        return Ok((clean + rest).into());
    }
    Ok(text)
}

/// A stray control character spoils only its own row; a tenth of random bytes are such.
fn is_binary(bytes: &[u8]) -> bool {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    let controls = sample.iter().filter(|b| b.is_ascii_control() && !b.is_ascii_whitespace());
    controls.count() > 2 + sample.len() / 20
}

/// Decodes line by line, because rows added by an older program leave a file in two encodings.
fn legacy(bytes: &[u8], notes: &mut Vec<String>) -> String {
    let lines = bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    for line in lines.clone().filter(|line| str::from_utf8(line).is_err()) {
        detector.feed(line, false);
    }
    // A Western domain favours Windows-1252. Without it, a file whose only accent is in `Naïve` is
    // taken for Baltic.
    let encoding = detector.guess(Some(b"uk"), Utf8Detection::Deny);
    notes.push(format!(
        "text that is not UTF-8 was read as {}; if letters look wrong, save the file as UTF-8",
        encoding.name()
    ));
    let decode = |line| {
        str::from_utf8(line)
            .map_or_else(|_| encoding.decode_without_bom_handling(line).0, Cow::from)
    };
    lines.map(decode).collect()
}
