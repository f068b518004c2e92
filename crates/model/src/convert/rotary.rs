//! A model's rotary positions, from its `config.json` as transformers 4 or 5 writes it.

use std::f64::consts::TAU;

use serde::Deserialize;

/// transformers 5 gathers in `rope_parameters` what version 4 spreads over the other three.
#[derive(Deserialize)]
pub(super) struct Config {
    rope_parameters: Option<Parameters>,
    rope_scaling: Option<Parameters>,
    rope_theta: Option<f32>,
    partial_rotary_factor: Option<f32>,
}

#[derive(Default, Deserialize)]
struct Parameters {
    rope_type: Option<String>,
    /// The older name of `rope_type`. Some files have both.
    r#type: Option<String>,
    rope_theta: Option<f32>,
    partial_rotary_factor: Option<f32>,
    factor: Option<f64>,
    low_freq_factor: Option<f64>,
    high_freq_factor: Option<f64>,
    original_max_position_embeddings: Option<f64>,
}

/// The same as GGUF keeps it.
pub(super) struct Rotary {
    pub base: f32,
    /// What each pair's frequency is divided by, if the context is stretched.
    pub factors: Option<Vec<f32>>,
}

impl Config {
    /// For heads of `pairs` pairs of features. The error says what the engine could not run.
    pub fn resolve(self, pairs: u32) -> Result<Rotary, String> {
        // The order of precedence and the default are transformers' own.
        let given = self.rope_scaling.or(self.rope_parameters).unwrap_or_default();
        let base = given.rope_theta.or(self.rope_theta).unwrap_or(10_000.0);
        if given
            .partial_rotary_factor
            .or(self.partial_rotary_factor)
            .is_some_and(|part| part != 1.0)
        {
            return Err("partial rotary positions".into());
        }
        let kind = given.rope_type.as_deref().or(given.r#type.as_deref()).unwrap_or("default");
        let factor = |pair| match kind {
            "linear" => given.factor,
            _ => given.llama_3(f64::from(base).powf(-f64::from(pair) / f64::from(pairs))),
        };
        let factors = match kind {
            "default" => None,
            "linear" | "llama3" => {
                let sound = |factor: &f32| factor.is_finite() && *factor > 0.0;
                let factors = (0..pairs).map(|pair| factor(pair).map(|f| f as f32).filter(sound));
                let incomplete = || format!("{kind} rotary positions with a missing or bad factor");
                Some(factors.collect::<Option<_>>().ok_or_else(incomplete)?)
            }
            _ => return Err(format!("rotary positions of the type {kind:?}")),
        };
        Ok(Rotary { base, factors })
    }
}

impl Parameters {
    /// Llama 3 slows the pairs that turned only a few times over its original context, leaves those
    /// that turned often, and blends in between.
    fn llama_3(&self, frequency: f64) -> Option<f64> {
        let (low, high) = (self.low_freq_factor?, self.high_freq_factor?);
        let turns = self.original_max_position_embeddings? * frequency / TAU;
        let kept = ((turns - low) / (high - low)).clamp(0.0, 1.0);
        Some(((1.0 - kept) / self.factor? + kept).recip())
    }
}
