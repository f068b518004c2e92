//! A model whose requests to generate go through a benchmark's own code.

use std::sync::Arc;

use nearlore_model::{
    Adapter, Control, LanguageModel, Prompt, Reply, Request, Result, Scope, Score,
};

pub struct Intercepted<F> {
    pub model: Arc<dyn LanguageModel>,
    /// Gives a reply to each request, with or without the model's help.
    pub answer: F,
}

impl<F> LanguageModel for Intercepted<F>
where
    F: Fn(&dyn LanguageModel, &[Request], &Control) -> Result<Vec<Reply>> + Send + Sync,
{
    fn name(&self) -> &str {
        self.model.name()
    }

    fn generate(&self, request: &Request, control: &Control) -> Result<Reply> {
        Ok(self.generate_batch(std::slice::from_ref(request), control)?.remove(0))
    }

    fn generate_batch(&self, requests: &[Request], control: &Control) -> Result<Vec<Reply>> {
        (self.answer)(&*self.model, requests, control)
    }

    fn score(&self, prompt: &Prompt, answers: &[&str], control: &Control) -> Result<Vec<Score>> {
        self.model.score(prompt, answers, control)
    }

    fn reader_adapter(&self) -> Option<Adapter> {
        self.model.reader_adapter()
    }

    fn forget(&self, scope: &Scope) {
        self.model.forget(scope);
    }

    fn unload(&self) {
        self.model.unload();
    }
}
