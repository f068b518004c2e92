//! Reading the values of options.

use std::time::Duration;

use anyhow::{Context as _, Result};
use nearlore_device::{Epsilon, Rating, Timestamp};

/// An epsilon, or the word `none`.
#[derive(Clone, Copy)]
pub struct Privacy(pub Option<Epsilon>);

impl Privacy {
    pub fn describe(self) -> String {
        match self.0 {
            Some(epsilon) => format!("epsilon {epsilon} an epoch"),
            None => "no noise, and so no formal guarantee".to_owned(),
        }
    }
}

pub fn privacy(text: &str) -> Result<Privacy> {
    if text == "none" {
        return Ok(Privacy(None));
    }
    Ok(Privacy(Some(text.parse::<f64>().context("expected a number or `none`")?.try_into()?)))
}

/// `30s`, `500ms`, `7d`, or a bare number of seconds.
pub fn duration(text: &str) -> Result<Duration> {
    let seconds = || Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let spelled = || {
        let span: jiff::Span = text.parse().ok()?;
        span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    seconds().or_else(spelled).context("expected a length of time such as 500ms, 30s, 2h or 7d")
}

pub fn time(text: &str) -> Result<Timestamp> {
    Ok(Timestamp(nearlore_import::parse_time(text)?))
}

pub fn rating(text: &str) -> Result<(Rating, String)> {
    let nearlore_import::Rating { value, scale, .. } = nearlore_import::parse_rating(text)?;
    Ok((Rating::out_of(value, scale)?, format!("{value} out of {scale}")))
}

pub fn share(text: &str) -> Result<f32> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .context("expected a number from 0 to 1")
}
