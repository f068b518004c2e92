//! Asking the language model a closed question.

use nearlore_model::{Control, Error, LanguageModel, Prompt};

/// The log-probability of each answer, checked, since a host may supply the model.
pub(crate) fn score(
    model: &dyn LanguageModel,
    prompt: &Prompt,
    answers: &[&str],
    control: &Control,
) -> Result<Vec<f32>, Error> {
    let scores = model.score(prompt, answers, control)?;
    let scores: Vec<f32> = scores.iter().map(|score| score.log_probability).collect();
    if scores.len() == answers.len() && scores.iter().all(|score| (-1e6..=1e-3).contains(score)) {
        Ok(scores)
    } else {
        Err(Error::Failed("it did not give one probability for each answer".to_owned()))
    }
}
