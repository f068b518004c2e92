//! A reply as it is being written, watched for stop strings.

use crate::{Reply, Stop};

/// Takes bytes and not text, because a token may end in the middle of a character.
pub(crate) struct Draft<'a> {
    bytes: Vec<u8>,
    stops: &'a [String],
}

impl<'a> Draft<'a> {
    pub fn new(stops: &'a [String]) -> Self {
        Self { bytes: Vec::new(), stops }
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
        let text: String = self.bytes.utf8_chunks().map(|chunk| chunk.valid()).collect();
        Reply::new(text, stop)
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
