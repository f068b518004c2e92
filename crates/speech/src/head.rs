//! The trained heads that decide among proposals. Apps need none of this; a trainer does.

use foldhash::HashMap;
use nearlore_model::Embedder;

use crate::findings::{Finding, settle};
pub use crate::proposals::{Proposal, propose};
use crate::rules::SURE;
use crate::statement::{Claim, Statement};

/// What a catalogue's name needs. It is known to be a topic, so only the stance is in doubt.
const NAME_THRESHOLD: f32 = 0.5;
/// Weights are written as whole numbers of these.
const UNIT: f32 = 0.01;
const VERSION: &str = "1";

/// Log odds: that a taste is stated, and that it is a dislike if so.
pub type Weights = [f32; 2];

/// Two logistic regressions over a proposal's features and the vector of its topic.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Head {
    /// The probability below which a proposal states nothing.
    pub threshold: f32,
    /// By the feature's name.
    pub features: HashMap<String, Weights>,
    /// The id of the embedder that it was trained on, or nothing if it reads only words.
    pub embedder: String,
    /// One for each dimension of that embedder.
    pub dimensions: Vec<Weights>,
}

impl Head {
    /// Reads what [`Display`](std::fmt::Display) writes, skipping lines that start with `#`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines().filter(|line| !line.starts_with('#'));
        let mut field = |name: &str| lines.next()?.strip_prefix(name)?.strip_prefix('\t');
        field("version").filter(|&version| version == VERSION)?;
        let threshold = field("threshold")?.parse().ok()?;
        let embedder = field("embedder")?.trim_start_matches('-').into();
        let mut head = Self { threshold, embedder, ..Self::default() };
        for line in lines {
            let mut cells = line.split('\t');
            let name = cells.next()?;
            let mut weight = || Some(f32::from(cells.next()?.parse::<i16>().ok()?) * UNIT);
            let weights = [weight()?, weight()?];
            if name == "dimension" {
                head.dimensions.push(weights);
            } else {
                head.features.insert(name.into(), weights);
            }
        }
        Some(head)
    }

    /// Whether it was trained on this embedder's vectors.
    pub fn knows(&self, embedder: &dyn Embedder) -> bool {
        embedder.id() == self.embedder && embedder.dimensions() == self.dimensions.len()
    }

    /// The statements that it accepts, given no vectors.
    pub fn decide(&self, proposals: &[Proposal]) -> Vec<Statement> {
        accept(proposals.iter().map(|proposal| self.weigh(proposal, &[])))
    }

    /// The statements that it accepts, given an embedder that it [knows](Self::knows). The embedder
    /// is called once, or not at all if nothing is in doubt.
    pub fn decide_with(
        &self,
        proposals: &[Proposal],
        embedder: &dyn Embedder,
    ) -> nearlore_model::Result<Vec<Statement>> {
        let texts: Vec<_> =
            proposals.iter().map(|it| it.text_to_embed().filter(|_| !it.is_certain())).collect();
        let wanted: Vec<&str> = texts.iter().flatten().map(String::as_str).collect();
        let vectors = if wanted.is_empty() { Vec::new() } else { embedder.embed(&wanted)? };
        let mut vectors = vectors.into_iter();
        Ok(accept(proposals.iter().zip(&texts).map(|(proposal, text)| {
            self.weigh(proposal, &text.as_ref().and_then(|_| vectors.next()).unwrap_or_default())
        })))
    }

    fn weigh(&self, proposal: &Proposal, vector: &[f32]) -> Option<Finding> {
        let mut finding = proposal.finding.clone();
        if proposal.is_certain() {
            return Some(finding);
        }
        let words =
            sum(proposal.features.iter().filter_map(|name| self.features.get(name).copied()));
        let mut meaning =
            sum(self.dimensions.iter().zip(vector).map(|(pair, x)| pair.map(|w| w * x)));
        // The head has met few topics besides films and food. A strange one is no reason for doubt.
        if finding.statement.confidence >= SURE {
            meaning[0] = meaning[0].max(0.0);
        }
        let [stated, against] = sum([words, meaning]).map(|odds| 1.0 / (1.0 + libm::expf(-odds)));

        let statement = &mut finding.statement;
        let threshold = if proposal.named { NAME_THRESHOLD } else { self.threshold };
        statement.confidence = stated;
        if !proposal.is_parsed() {
            statement.claim = if against > 0.5 { Claim::Dislikes } else { Claim::Likes };
            statement.confidence *= against.max(1.0 - against);
        }
        (statement.confidence >= threshold).then_some(finding)
    }
}

fn sum(terms: impl IntoIterator<Item = Weights>) -> Weights {
    terms.into_iter().fold([0.0; 2], |sum, term| [sum[0] + term[0], sum[1] + term[1]])
}

fn accept(findings: impl Iterator<Item = Option<Finding>>) -> Vec<Statement> {
    settle(findings.flatten().collect()).into_iter().map(|finding| finding.statement).collect()
}

/// Tab-separated lines, with the weights in hundredths and the features in order.
impl std::fmt::Display for Head {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let embedder = if self.embedder.is_empty() { "-" } else { &self.embedder };
        writeln!(f, "version\t{VERSION}\nthreshold\t{:.2}\nembedder\t{embedder}", self.threshold)?;
        let mut features: Vec<_> = self.features.iter().map(|(name, it)| (&**name, it)).collect();
        features.sort_by_key(|&(name, _)| name);
        for (name, weights) in self.dimensions.iter().map(|it| ("dimension", it)).chain(features) {
            let [stated, against] = weights.map(|weight| (weight / UNIT).round() as i16);
            writeln!(f, "{name}\t{stated}\t{against}")?;
        }
        Ok(())
    }
}
