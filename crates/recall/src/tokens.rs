//! Guessing a text's length in tokens without a tokenizer.

/// About how many tokens a language model would read in `text`, erring on the high side.
pub fn estimate_tokens(text: &str) -> usize {
    let twelfths = text.chars().map(|letter| match letter {
        'a'..='z' | ' ' => 3,
        'A'..='Z' => 8,
        _ => 12 * letter.len_utf8(),
    });
    twelfths.sum::<usize>().div_ceil(12)
}
