//! Elasticsearch's `_analyze`: shows the tokens that a text is cut into.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::definition::Definition;
use super::types::Meaning;
use crate::analysis::{Analyzer, DEFAULT_POSITION_GAP, Tokens, Utf16Offsets};
use crate::error::{Error, Result};
use crate::json::{self, Object, one_or_many};

/// Elasticsearch's `index.analyze.max_token_count`: the reply is many times the size of the text.
const MOST_TOKENS: usize = 10_000;

/// A text and the analysis to try on it, for [`Definition::analyze`].
///
/// ```
/// use shardwell::{AnalyzeRequest, Definition};
///
/// let tokens = Definition::default().analyze(&AnalyzeRequest::new("The ponies").analyzer("english"))?;
/// assert_eq!((tokens[0].token(), tokens[0].position()), ("poni", 1));
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct AnalyzeRequest {
    pub(super) texts: Vec<String>,
    pub(super) analyzer: Option<String>,
    pub(super) normalizer: Option<String>,
    pub(super) field: Option<String>,
    pub(super) char_filters: Vec<Value>,
    pub(super) tokenizer: Option<Value>,
    pub(super) filters: Vec<Value>,
    explain: bool,
    /// The attributes to show of each token when it is explained. None is all.
    pub(super) attributes: Vec<String>,
}

impl AnalyzeRequest {
    /// Asks for the tokens of `text` under the index's default analyzer.
    pub fn new(text: impl Into<String>) -> Self {
        let texts = vec![text.into()];
        Self {
            texts,
            analyzer: None,
            normalizer: None,
            field: None,
            char_filters: Vec::new(),
            tokenizer: None,
            filters: Vec::new(),
            explain: false,
            attributes: Vec::new(),
        }
    }

    /// Reads an `_analyze` body: `text`, with `analyzer`, `normalizer`, `field`, or any of `char_filter`,
    /// `tokenizer` and `filter`.
    pub fn from_json(body: &str) -> Result<Self> {
        Self::from_value(&json::parse(body, "the analyze request")?)
    }

    /// [`Self::from_json`], for a body that is parsed already.
    pub fn from_value(body: &Value) -> Result<Self> {
        let mut body = Object::new("analyze", body)?;
        let request = Self {
            texts: body.required_as("text", Object::strings)?.into_iter().map(Into::into).collect(),
            analyzer: body.string("analyzer")?.map(Into::into),
            normalizer: body.string("normalizer")?.map(Into::into),
            field: body.string("field")?.map(Into::into),
            char_filters: body.get("char_filter").map(one_or_many).unwrap_or_default().to_vec(),
            tokenizer: body.get("tokenizer").cloned(),
            filters: body.get("filter").map(one_or_many).unwrap_or_default().to_vec(),
            explain: body.boolean("explain")?.unwrap_or(false),
            attributes: body.strings("attributes")?.into_iter().flatten().map(Into::into).collect(),
        };
        body.finish(&[])?;
        Ok(request)
    }

    /// Whether the body asks for the steps, which [`Definition::explain_analysis`] gives.
    #[doc(hidden)]
    pub fn wants_explanation(&self) -> bool {
        self.explain
    }

    /// Uses the analyzer of this name, built in or from the index's settings.
    pub fn analyzer(mut self, name: impl Into<String>) -> Self {
        self.analyzer = Some(name.into());
        self
    }

    /// Analyses the text as a value of this field, unless an analyzer is named.
    pub fn field(mut self, name: impl Into<String>) -> Self {
        self.field = Some(name.into());
        self
    }
}

/// One token of an analysed text. It serialises as in Elasticsearch's reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct AnalyzedToken {
    token: String,
    start_offset: usize,
    end_offset: usize,
    #[serde(rename = "type")]
    kind: &'static str,
    position: usize,
    #[serde(rename = "positionLength", skip_serializing_if = "is_one")]
    position_length: usize,
    /// Whether stemmers leave it alone.
    #[serde(skip)]
    pub(super) is_keyword: bool,
}

fn is_one(length: &usize) -> bool {
    *length == 1
}

impl AnalyzedToken {
    /// The term, as it is indexed.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// Its place among the words of the text, from 0. Removed stop words keep theirs.
    pub fn position(&self) -> usize {
        self.position
    }

    /// How many positions it spans: more than one where it stands for several words, as a synonym may.
    pub fn position_length(&self) -> usize {
        self.position_length
    }

    /// Where it starts in the text, in UTF-16 units.
    pub fn start_offset(&self) -> usize {
        self.start_offset
    }

    /// Where it ends in the text, in UTF-16 units.
    pub fn end_offset(&self) -> usize {
        self.end_offset
    }
}

impl Definition {
    /// The tokens of a request's text, at most 10,000. [`Definition::default`] has the built-in analyzers.
    pub fn analyze(&self, request: &AnalyzeRequest) -> Result<Vec<AnalyzedToken>> {
        let (analyzer, gap) = self.analyzer_and_gap(request)?;
        self.tokens_of(&request.texts, &analyzer, gap)
    }

    pub(super) fn tokens_of(
        &self,
        texts: &[String],
        analyzer: &Analyzer,
        gap: u32,
    ) -> Result<Vec<AnalyzedToken>> {
        let mut tokens = Tokens::default();
        let mut all = Vec::new();
        let (mut first_position, mut first_offset) = (0, 0);
        for text in texts {
            crate::limits::check_query_text(text)?;
            analyzer.analyze_with_types(text, &mut tokens);
            tokens.check()?;
            if all.len() + tokens.spans().len() > MOST_TOKENS {
                return Err(Error::limit(format!(
                    "the text has more tokens than the limit of {MOST_TOKENS}"
                ))
                .with_hint("analyse a part of it"));
            }
            let limit = self.options().limits.analyzed_tokens;
            limit.check("the number of tokens", || all.len() + tokens.spans().len())?;
            let (mut starts, mut ends) = (Utf16Offsets::new(text), Utf16Offsets::new(text));
            all.extend(tokens.spans().iter().map(|span| AnalyzedToken {
                token: tokens.term(span).into(),
                start_offset: first_offset + starts.at(span.start as usize),
                end_offset: first_offset + ends.at(span.end as usize),
                kind: span.kind.name(),
                is_keyword: span.keyword,
                position_length: span.length.into(),
                position: first_position + span.position as usize,
            }));
            first_position += tokens.positions_used() as usize + gap as usize;
            first_offset += ends.at(text.len()) + 1;
        }
        Ok(all)
    }

    /// The analyzer that a request asks for, and the positions to leave between two of its texts.
    pub(super) fn analyzer_and_gap(&self, request: &AnalyzeRequest) -> Result<(Arc<Analyzer>, u32)> {
        let AnalyzeRequest { analyzer, normalizer, field, char_filters, tokenizer, filters, .. } = request;
        let analyzers = self.analyzers();
        let has_parts = tokenizer.is_some() || !filters.is_empty() || !char_filters.is_empty();
        let analyzer = match (analyzer, normalizer, field, has_parts) {
            (None, None, None, false) => analyzers.default_analyzer(),
            (Some(name), None, _, false) => analyzers.analyzer(name)?,
            (None, Some(name), _, false) => return Ok((analyzers.normalizer(name)?, 0)),
            (None, None, Some(name), false) => return self.field_analyzer_and_gap(name),
            (None, None, None, true) => {
                let assembled = analyzers.assemble(char_filters, tokenizer.as_ref(), filters)?;
                assembled.check_ngram_diff(self.options().max_ngram_diff)?;
                assembled.check_shingle_diff(self.options().max_shingle_diff)?;
                Arc::new(assembled)
            }
            _ => {
                return Err(Error::argument(
                    "[analyze] takes only one of an analyzer, a normalizer, a field, and a tokenizer with filters",
                ));
            }
        };
        // Elasticsearch's built-in analyzers leave a gap only as part of an index.
        let built_in_gap = if self.fields().is_empty() { 0 } else { DEFAULT_POSITION_GAP };
        let gap = analyzer.position_gap().unwrap_or(built_in_gap);
        Ok((analyzer, gap))
    }

    fn field_analyzer_and_gap(&self, name: &str) -> Result<(Arc<Analyzer>, u32)> {
        let Some(field) = self.field(name) else {
            // Dynamic mapping would make it a text field.
            return Ok((self.analyzers().default_analyzer(), DEFAULT_POSITION_GAP));
        };
        match field.meaning() {
            Meaning::Text(text) => Ok((text.analyzer.clone(), text.position_gap)),
            Meaning::Keyword(keyword) => {
                Ok((keyword.normalizer.clone().unwrap_or_else(Analyzer::verbatim), 0))
            }
            _ => {
                Err(Error::argument(format!("the {field} is not analysed: only text and keyword fields are")))
            }
        }
    }
}
