//! The `highlight` part of a search request.

use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::json::{self, Object, brief, one_or_many};

/// As many as a mapping may have fields. Each entry is matched against all of them.
const MOST_FIELDS: usize = 1000;
/// A tag is repeated at every match, so a long one would multiply the size of the reply.
const LONGEST_TAG: usize = 1024;

const UNSUPPORTED: &[&str] = &[
    "boundary_chars",
    "boundary_max_scan",
    "boundary_scanner_locale",
    "fragment_offset",
    "fragmenter",
    "highlight_filter",
    "highlight_query",
    "matched_fields",
    "max_analyzed_offset",
    "max_analyzer_offset",
    "options",
    "phrase_limit",
];

#[derive(Clone, Debug)]
pub(crate) struct HighlightRequest {
    /// Field names or `*` patterns. Where several name a field, the last one's options count.
    pub fields: Vec<(String, HighlightOptions)>,
}

#[derive(Clone, Debug)]
pub(crate) struct HighlightOptions {
    pub pre_tag: String,
    pub post_tag: String,
    pub escape_html: bool,
    /// In UTF-16 units; 0 gives whole sentences.
    pub fragment_size: usize,
    /// 0 gives every value that has a match, whole.
    pub number_of_fragments: usize,
    /// How much of the start of a field without matches to show.
    pub no_match_size: usize,
    /// Fragments are single words and not sentences.
    pub by_word: bool,
    pub best_first: bool,
    pub require_field_match: bool,
}

impl Default for HighlightOptions {
    fn default() -> Self {
        Self {
            pre_tag: "<em>".into(),
            post_tag: "</em>".into(),
            escape_html: false,
            fragment_size: 100,
            number_of_fragments: 5,
            no_match_size: 0,
            by_word: false,
            best_first: false,
            require_field_match: true,
        }
    }
}

/// Which fields to highlight and how, for [`SearchRequest::highlight`](crate::SearchRequest::highlight).
///
/// ```
/// use shardwell::{Highlight, Query, SearchRequest};
///
/// let marks = Highlight::fields(["title"]).tags("<mark>", "</mark>").escape_html();
/// let request = SearchRequest::new(Query::matching("title", "oak")).highlight(marks)?;
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Highlight(Value);

impl Highlight {
    /// Highlights these fields, in whose names `*` stands for anything.
    pub fn fields(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let fields: Map<_, _> = names.into_iter().map(|name| (name.into(), json!({}))).collect();
        Self(json!({"fields": fields}))
    }

    /// Puts these around each match, in place of `<em>` and `</em>`.
    pub fn tags(self, before: &str, after: &str) -> Self {
        self.option("pre_tags", before).option("post_tags", after)
    }

    /// Escapes the text between the tags. Use it whenever fragments go into a page.
    pub fn escape_html(self) -> Self {
        self.option("encoder", "html")
    }

    /// Gives up to `count` fragments of about `size` characters for each field. With a count of 0, whole values.
    pub fn fragments(self, count: usize, size: usize) -> Self {
        self.option("number_of_fragments", count).option("fragment_size", size)
    }

    /// Sets any other of Elasticsearch's options, such as `no_match_size` or `order`.
    pub fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0[name] = value.into();
        self
    }

    pub(super) fn into_request(self) -> Result<HighlightRequest> {
        HighlightRequest::from_json(&self.0)
    }
}

impl HighlightRequest {
    pub fn from_json(value: &Value) -> Result<Self> {
        let mut request = Object::new("highlight", value)?;
        let shared = HighlightOptions::default().overridden(&mut request)?;
        let mut fields = Vec::new();
        for group in request.get("fields").map(one_or_many).unwrap_or_default() {
            for (name, options) in json::entries("highlight.fields", group)? {
                if fields.len() == MOST_FIELDS {
                    return Err(Error::limit(format!("[highlight] may name at most {MOST_FIELDS} fields")));
                }
                let place = format!("highlight.fields.{name}");
                let mut options = Object::new(&place, options)?;
                fields.push((name.clone(), shared.clone().overridden(&mut options)?));
                options.finish(UNSUPPORTED)?;
            }
        }
        request.finish(UNSUPPORTED)?;
        Ok(Self { fields })
    }
}

impl HighlightOptions {
    fn overridden(mut self, given: &mut Object<'_>) -> Result<Self> {
        choice(given, "type", &["unified"], &["plain", "fvh", "semantic"])?;
        // Highlights always come from the source.
        given.boolean("force_source")?;
        if let Some(schema) = choice(given, "tags_schema", &["default", "styled"], &[])? {
            self.pre_tag = if schema == "styled" { "<em class=\"hlt1\">" } else { "<em>" }.into();
            self.post_tag = "</em>".into();
        }
        match (tag(given, "pre_tags")?, tag(given, "post_tags")?) {
            (Some(_), None) => return Err(Error::syntax("[highlight] \"pre_tags\" needs \"post_tags\"")),
            (pre, post) => {
                self.pre_tag = pre.unwrap_or(self.pre_tag);
                self.post_tag = post.unwrap_or(self.post_tag);
            }
        }
        let encoder = choice(given, "encoder", &["default", "html"], &[])?;
        let scanner = choice(given, "boundary_scanner", &["sentence", "word"], &["chars"])?;
        let order = choice(given, "order", &["none", "score"], &[])?;
        // Clients send -1 for "no limit".
        let fragment_size = given.number("fragment_size")?.map(|size| size as usize);
        Ok(Self {
            escape_html: encoder.map_or(self.escape_html, |encoder| encoder == "html"),
            by_word: scanner.map_or(self.by_word, |scanner| scanner == "word"),
            best_first: order.map_or(self.best_first, |order| order == "score"),
            fragment_size: fragment_size.unwrap_or(self.fragment_size),
            number_of_fragments: given.count("number_of_fragments")?.unwrap_or(self.number_of_fragments),
            no_match_size: given.count("no_match_size")?.unwrap_or(self.no_match_size),
            require_field_match: given.boolean("require_field_match")?.unwrap_or(self.require_field_match),
            ..self
        })
    }
}

/// The first of a list of tags, which is the only one that Elasticsearch's unified highlighter uses.
fn tag(given: &mut Object<'_>, key: &'static str) -> Result<Option<String>> {
    match given.strings(key)?.as_deref() {
        None => Ok(None),
        Some([]) => Err(Error::syntax(format!("[highlight] {key:?} must not be empty"))),
        Some([first, ..]) if first.len() > LONGEST_TAG => Err(Error::limit(format!(
            "[highlight] the tag {} is longer than {LONGEST_TAG} bytes",
            brief(first)
        ))),
        Some([first, ..]) => Ok(Some((*first).into())),
    }
}

fn choice<'a>(
    given: &mut Object<'a>,
    key: &'static str,
    known: &[&str],
    unsupported: &[&str],
) -> Result<Option<&'a str>> {
    match given.string(key)? {
        Some(name) if !known.contains(&name) => {
            Err(json::unknown(key, name, known, unsupported).within("[highlight]"))
        }
        name => Ok(name),
    }
}
