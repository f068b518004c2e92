//! Ratings as people write them.
//!
//! `4/5`, `8 out of 10`, `80%` and `★★★★½` carry their own scale. `4`, `4.5` and `4,5` do not.

use crate::{Error, cell, error::Quoted};

/// Reads a rating given on its own: `4/5`, `8/10`, `80%`, `4,5`.
///
/// A bare number is out of 5 up to 5 and out of 10 up to 10. A larger one must name its scale.
pub fn parse_rating(text: &str) -> Result<Rating, Error> {
    let text = cell::clean(text);
    let RawRating { value, scale } = RawRating::parse(text).map_err(Error::Value)?;
    let scale = scale.or(usual_scale(value).filter(|&scale| scale <= 10.0)).ok_or_else(|| {
        Error::Value(format!(
            "rating {} has no scale; write it with one, as in 80/100",
            Quoted(text)
        ))
    })?;
    Ok(Rating { value, scale })
}

/// A rating and the best that it could have been.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Rating {
    /// From 0 to `scale`.
    pub value: f32,
    /// The best rating. Above 0.
    pub scale: f32,
}

/// The smallest of the usual scales that holds `value`.
pub(crate) fn usual_scale(value: f32) -> Option<f32> {
    [5.0, 10.0, 100.0].into_iter().find(|&scale| value <= scale)
}

/// A rating that may have left its scale unsaid.
#[derive(Clone, Copy)]
pub(crate) struct RawRating {
    pub value: f32,
    pub scale: Option<f32>,
}

impl RawRating {
    pub fn parse(text: &str) -> Result<Self, String> {
        let rating = Self::number(text).or_else(|| Self::stars(text)).ok_or_else(|| {
            format!(
                "rating {} is not a number of 0 or more; write it as 4, 4.5 or 4/5",
                Quoted(text)
            )
        })?;
        if rating.scale.is_some_and(|scale| scale == 0.0 || rating.value > scale) {
            return Err(format!(
                "rating {} does not fit its scale; write it as in 4/5",
                Quoted(text)
            ));
        }
        Ok(rating)
    }

    fn number(text: &str) -> Option<Self> {
        let number =
            |text: &str| Some(cell::decimal(text.trim())? as f32).filter(|n| n.is_finite());
        if let Some(value) = number(text) {
            return Some(Self { value, scale: None });
        }
        let text = cell::narrow(text).to_ascii_lowercase();
        let text =
            text.trim_start_matches(['\'', '+']).trim_end_matches("stars").trim_end_matches("star");
        let parts = (text.strip_suffix('%').map(|value| (value, "100")))
            .or_else(|| ["/", "out of", "of"].iter().find_map(|word| text.split_once(word)));
        Some(match parts {
            Some((value, scale)) => Self { value: number(value)?, scale: Some(number(scale)?) },
            None => Self { value: number(text)?, scale: None },
        })
    }

    fn stars(text: &str) -> Option<Self> {
        let star = |c| match c {
            '★' | '⭐' => Some(1.0),
            '½' => Some(0.5),
            '☆' | '\u{fe0f}' => Some(0.0),
            _ => None,
        };
        let value = text.chars().map(star).sum::<Option<f32>>()?;
        (!text.is_empty()).then_some(Self { value, scale: Some(5.0) })
    }
}
