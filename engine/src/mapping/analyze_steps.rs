//! `_analyze` with `explain`: the text after each character filter, and the tokens after each later part.
//!
//! A step is the analysis of the parts up to it, so the analyzers themselves need no way to be watched.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::analyze::{AnalyzeRequest, AnalyzedToken};
use super::definition::Definition;
use crate::analysis::word_list;
use crate::error::Result;
use crate::json::one_or_many;

/// The steps of an analysis. It serialises as the `detail` of Elasticsearch's reply.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AnalysisDetail {
    /// Whether the analyzer is made of parts, and has a step for each.
    pub custom_analyzer: bool,
    /// The one step of a built-in analyzer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub analyzer: Option<AnalysisStep>,
    /// The character filters' steps.
    #[serde(rename = "charfilters", skip_serializing_if = "Option::is_none")]
    pub char_filters: Option<Vec<AnalysisStep>>,
    /// The tokenizer's step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokenizer: Option<AnalysisStep>,
    /// The token filters' steps.
    #[serde(rename = "tokenfilters", skip_serializing_if = "Option::is_none")]
    pub filters: Option<Vec<AnalysisStep>>,
}

/// What one part of an analyzer leaves.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AnalysisStep {
    /// The part's name. One that the request defines is `__anonymous__` and its type.
    pub name: String,
    /// Each text, after a character filter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filtered_text: Option<Vec<String>>,
    /// Each token with its attributes, after any other part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<Vec<Map<String, Value>>>,
}

impl Definition {
    /// [`Self::analyze`], a part at a time.
    pub fn explain_analysis(&self, request: &AnalyzeRequest) -> Result<AnalysisDetail> {
        let (analyzer, gap) = self.analyzer_and_gap(request)?;
        let tokens = self.tokens_of(&request.texts, &analyzer, gap)?;
        let analyze =
            |parts: &AnalyzeRequest| self.tokens_of(&request.texts, &self.analyzer_and_gap(parts)?.0, gap);
        let name = self.analyzer_name(request);
        let Some(parts) = self.in_parts(request, &name) else {
            return Ok(AnalysisDetail { analyzer: Some(step(name, &tokens, request)), ..Default::default() });
        };
        let tokenizer = parts.tokenizer.clone().unwrap_or_else(|| "keyword".into());
        let mut so_far = parts.clone();
        (so_far.char_filters, so_far.filters) = (Vec::new(), Vec::new());

        let mut char_filters = Vec::new();
        so_far.tokenizer = Some("keyword".into());
        for part in &parts.char_filters {
            so_far.char_filters.push(part.clone());
            let texts = analyze(&so_far)?.iter().map(|text| text.token().to_owned()).collect();
            char_filters.push(AnalysisStep { name: name_of(part), filtered_text: Some(texts), tokens: None });
        }
        so_far.tokenizer = Some(tokenizer.clone());
        let tokenizer = step(name_of(&tokenizer), &analyze(&so_far)?, request);
        let mut filters = Vec::new();
        for part in &parts.filters {
            so_far.filters.push(part.clone());
            filters.push(step(name_of(part), &analyze(&so_far)?, request));
        }
        Ok(AnalysisDetail {
            custom_analyzer: true,
            analyzer: None,
            char_filters: Some(char_filters),
            tokenizer: Some(tokenizer),
            filters: Some(filters),
        })
    }

    fn analyzer_name(&self, request: &AnalyzeRequest) -> String {
        let of_field = || {
            let field = self.field(request.field.as_ref()?)?;
            let named = field.options.get("analyzer").or(field.options.get("normalizer"));
            named.and_then(Value::as_str).or((!field.is_text()).then_some("keyword"))
        };
        let named = request.analyzer.as_deref().or(request.normalizer.as_deref()).or_else(of_field);
        named.unwrap_or("default").to_owned()
    }

    /// A request that spells out the analyzer of this one in parts, unless that is built in.
    fn in_parts(&self, request: &AnalyzeRequest, name: &str) -> Option<AnalyzeRequest> {
        if request.tokenizer.is_some() || !request.filters.is_empty() || !request.char_filters.is_empty() {
            return Some(request.clone());
        }
        let settings = self.settings();
        let defined = &settings["index"]["analysis"]["analyzer"][name];
        // An analyzer of another type may have a `tokenizer` too, which has no effect.
        let is_custom =
            request.normalizer.is_none() && defined.get("type").is_none_or(|kind| kind == "custom");
        let list = |key: &str| -> Vec<Value> {
            let names = one_or_many(&defined[key]).iter().filter_map(Value::as_str).collect();
            word_list(names).into_iter().map(Value::from).collect()
        };
        let mut parts = AnalyzeRequest::new("");
        parts.tokenizer = Some(defined.get("tokenizer").filter(|_| is_custom)?.clone());
        (parts.char_filters, parts.filters) = (list("char_filter"), list("filter"));
        Some(parts)
    }
}

fn name_of(part: &Value) -> String {
    let anonymous = || format!("__anonymous__{}", part["type"].as_str().unwrap_or_default());
    part.as_str().map_or_else(anonymous, str::to_owned)
}

fn step(name: String, tokens: &[AnalyzedToken], request: &AnalyzeRequest) -> AnalysisStep {
    let is_wanted = |attribute: &str| {
        request.attributes.is_empty()
            || request.attributes.iter().any(|wanted| wanted.eq_ignore_ascii_case(attribute))
    };
    let describe = |token: &AnalyzedToken| {
        let bytes: Vec<_> = token.token().bytes().map(|byte| format!("{byte:x}")).collect();
        let attributes = [
            ("bytes", json!(format!("[{}]", bytes.join(" ")))),
            ("keyword", json!(token.is_keyword)),
            ("positionLength", json!(token.position_length())),
            ("termFrequency", json!(1)),
        ];
        let mut described = json!(token).as_object().cloned().unwrap_or_default();
        let wanted = attributes.into_iter().filter(|(attribute, _)| is_wanted(attribute));
        described.extend(wanted.map(|(attribute, value)| (attribute.to_owned(), value)));
        described
    };
    AnalysisStep { name, filtered_text: None, tokens: Some(tokens.iter().map(describe).collect()) }
}
