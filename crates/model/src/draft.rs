//! A reply as it is being written, watched for stop strings.

use std::iter::repeat_n;

use crate::{Reply, Stop};

/// Takes bytes and not text, because a token may end in the middle of a character.
pub(crate) struct Draft<'a> {
    bytes: Vec<u8>,
    stops: &'a [String],
    /// Where each token starts in `bytes`, and its probability.
    confidence: Vec<(usize, f32)>,
}

impl<'a> Draft<'a> {
    pub fn new(stops: &'a [String]) -> Self {
        Self { bytes: Vec::new(), stops, confidence: Vec::new() }
    }

    /// Notes the probability of the token that comes next.
    #[cfg(feature = "engine")]
    pub fn begin_token(&mut self, probability: f32) {
        self.confidence.push((self.bytes.len(), probability));
    }

    /// Appends `more`. If that completes a stop string, cuts the draft before it and returns true.
    pub fn push(&mut self, more: &[u8]) -> bool {
        for &byte in more {
            self.bytes.push(byte);
            let met = self.stops.iter().filter(|stop| self.bytes.ends_with(stop.as_bytes()));
            if let Some(len @ 1..) = met.map(String::len).max() {
                self.bytes.truncate(self.bytes.len() - len);
                return true;
            }
        }
        false
    }

    /// The reply, without any bytes that make no whole character.
    pub fn finish(self, stop: Stop) -> Reply {
        // Where each byte's character is in the text, or would have been.
        let (mut text, mut offsets) = (String::new(), Vec::new());
        for chunk in self.bytes.utf8_chunks() {
            for character in chunk.valid().chars() {
                offsets.extend(repeat_n(text.len(), character.len_utf8()));
                text.push(character);
            }
            offsets.extend(repeat_n(text.len(), chunk.invalid().len()));
        }
        let confidence = (self.confidence.into_iter())
            .map(|(at, probability)| (offsets.get(at).copied().unwrap_or(text.len()), probability))
            .filter(|&(offset, _)| offset < text.len() || stop == Stop::Finished)
            .collect();
        Reply { confidence, ..Reply::new(text, stop) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stop_string_is_found_across_pieces_and_an_empty_one_never() {
        let stops = [String::new(), "END".into()];
        let mut draft = Draft::new(&stops);
        assert!(!draft.push(b"the E"));
        assert!(draft.push(b"ND of it"));
        assert_eq!(draft.finish(Stop::StopString).text, "the ");
    }

    #[test]
    fn a_character_split_between_pieces_is_kept_and_a_cut_one_dropped() {
        let mut draft = Draft::new(&[]);
        for piece in "科幻".as_bytes()[..5].chunks(2) {
            draft.push(piece);
        }
        assert_eq!(draft.finish(Stop::MaxTokens).text, "科");
    }
}
