//! The `suggest` part of a search: corrections of words and phrases, and completions of a prefix.

mod completion;
mod spelling;

use serde_json::{Map, Value, json};

pub(crate) use self::completion::{CompletionRequest, WantedContext};
pub(crate) use self::spelling::{Generator, Likeness, PhraseRequest, Smoothing, SuggestMode};
use crate::error::{Error, Result};
use crate::json::{self, Object};

/// Each is a search of its own.
const MOST_SUGGESTERS: usize = 100;
/// Options for one word or prefix.
const MOST_OPTIONS: usize = 10_000;

/// One source of suggestions, for [`SearchRequest::suggest`](crate::SearchRequest::suggest).
///
/// ```
/// use shardwell::{Query, SearchRequest, Suggester};
///
/// let request = SearchRequest::new(Query::all()).suggest("meant", Suggester::term("title", "tabel").size(3))?;
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Suggester {
    kind: &'static str,
    text: String,
    options: Map<String, Value>,
}

impl Suggester {
    /// Terms of a field that are a few edits away from each word of a text.
    pub fn term(field: &str, text: impl Into<String>) -> Self {
        Self::new("term", field, text.into())
    }

    /// Corrections of a whole text, by how often the field has their words, and their shingles if it has any.
    pub fn phrase(field: &str, text: impl Into<String>) -> Self {
        Self::new("phrase", field, text.into())
    }

    /// The inputs of a `completion` field that start with a prefix, the heaviest first.
    pub fn completion(field: &str, prefix: impl Into<String>) -> Self {
        Self::new("completion", field, prefix.into())
    }

    pub(super) fn into_request(self, name: &str) -> Result<SuggestRequest> {
        SuggestRequest::read(name, &json!({"text": self.text, self.kind: self.options}), None)
    }

    fn new(kind: &'static str, field: &str, text: String) -> Self {
        Self { kind, text, options: Map::new() }.option("field", field)
    }

    /// Gives at most this many options, in place of 5.
    pub fn size(self, size: usize) -> Self {
        self.option("size", size)
    }

    /// Sets any other of Elasticsearch's options, such as `fuzzy`, `contexts` or `suggest_mode`.
    pub fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.options.insert(name.to_owned(), value.into());
        self
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SuggestRequest {
    pub name: String,
    pub text: String,
    pub field: String,
    /// In place of the field's search analyzer.
    pub analyzer: Option<String>,
    pub size: usize,
    pub method: SuggestMethod,
}

#[derive(Clone, Debug)]
pub(crate) enum SuggestMethod {
    Term(Generator),
    Phrase(PhraseRequest),
    Completion(CompletionRequest),
}

impl SuggestRequest {
    pub(super) fn read_all(suggest: &Value) -> Result<Vec<Self>> {
        let entries = json::entries("suggest", suggest)?;
        if entries.len() > MOST_SUGGESTERS {
            return Err(Error::limit(format!("[suggest] takes at most {MOST_SUGGESTERS} suggesters")));
        }
        let shared_text = suggest["text"].as_str();
        let named = entries.iter().filter(|(name, _)| *name != "text" || shared_text.is_none());
        named.map(|(name, body)| Self::read(name, body, shared_text)).collect()
    }

    fn read(name: &str, body: &Value, shared_text: Option<&str>) -> Result<Self> {
        let place = format!("suggest.{name}");
        let mut body = Object::new(&place, body)?;
        let (text, prefix, regex) = (body.scalar("text")?, body.scalar("prefix")?, body.scalar("regex")?);
        let given =
            ["term", "phrase", "completion"].map(|kind| body.get(kind).map(|options| (kind, options)));
        body.finish(&[])?;
        let [(kind, options)] = given.into_iter().flatten().collect::<Vec<_>>()[..] else {
            return Err(Error::syntax(format!(
                "[{place}] needs one of \"term\", \"phrase\" and \"completion\""
            )));
        };
        let is_regex = regex.is_some();
        let text = regex.or(prefix).or(text).or(shared_text.map(Into::into));
        let text = text.ok_or_else(|| Error::argument(format!("[{place}] needs a \"text\"")))?;

        let mut options = Object::new(kind, options)?;
        let field = options.required_string("field")?.to_owned();
        let (analyzer, size) = (options.string("analyzer")?.map(Into::into), read_size(&mut options)?);
        // All shards' terms are seen at once.
        options.count::<usize>("shard_size")?;
        let method = match kind {
            "completion" => {
                SuggestMethod::Completion(CompletionRequest::read(&mut options, is_regex.then_some(&text))?)
            }
            _ if is_regex => {
                return Err(Error::argument(format!("[{place}] only \"completion\" takes a \"regex\"")));
            }
            "term" => SuggestMethod::Term(Generator::read(&mut options, &field, size)?),
            _ => SuggestMethod::Phrase(PhraseRequest::read(&mut options, &field)?),
        };
        options.finish(&["collate"])?;
        Ok(Self { name: name.to_owned(), text, field, analyzer, size, method })
    }
}

fn read_size(options: &mut Object) -> Result<usize> {
    match options.positive("size")?.unwrap_or(5) {
        size @ ..=MOST_OPTIONS => Ok(size),
        _ => Err(Error::limit("the \"size\" of a suggester is at most 10,000")),
    }
}
