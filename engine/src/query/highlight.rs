//! The `highlight` part of a search request.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::options::choose;
use super::parse;
use super::tree::Query;
use crate::error::{Error, Result};
use crate::json::{self, Object, brief, one_or_many};

/// As many as a mapping may have fields. Each entry is matched against all of them.
const MOST_FIELDS: usize = 1000;
/// A tag is repeated at every match, so a long one would multiply the size of the reply.
const LONGEST_TAG: usize = 1024;

/// The text is analysed once for each.
const MOST_MATCHED_FIELDS: usize = 32;
/// Each end of each fragment costs their product.
const LONGEST_SCAN: usize = 1024;

const UNSUPPORTED: &[&str] = &["fragment_offset", "highlight_filter", "options"];

/// How fragments are cut: as by one of Elasticsearch's highlighters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fragmenter {
    /// `unified`: sentences.
    Sentences,
    /// `plain`: runs of tokens of an even size.
    Runs,
    /// `fvh`: windows with their matches in the middle.
    Windows,
}

/// Where a fragment may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Boundary {
    Sentence,
    Word,
    Chars,
}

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
    pub fragmenter: Fragmenter,
    /// `None` is the fragmenter's own.
    pub boundary: Option<Boundary>,
    /// What ends a window, and how far to look for it.
    pub boundary_chars: Arc<str>,
    pub boundary_max_scan: usize,
    /// How many of a field's matches windows are made for.
    pub phrase_limit: usize,
    /// Whether a run is cut even where little of the value is left: `"fragmenter": "simple"`.
    pub cuts_tails: bool,
    /// Matches from this many UTF-16 units into a value on are not marked.
    pub max_offset: Option<usize>,
    /// Marked in place of the search's query.
    pub query: Option<Arc<Query>>,
    /// Further analyses of the same text, whose matches are marked too.
    pub matched_fields: Arc<[String]>,
    /// Whether more than one tag was given.
    has_many_tags: bool,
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
            fragmenter: Fragmenter::Sentences,
            boundary: None,
            boundary_chars: ".,!? \t\n".into(),
            boundary_max_scan: 20,
            phrase_limit: 256,
            cuts_tails: false,
            max_offset: None,
            query: None,
            matched_fields: Arc::default(),
            has_many_tags: false,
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
                fields.push((name.clone(), shared.clone().overridden(&mut options)?.checked()?));
                options.finish(UNSUPPORTED)?;
            }
        }
        request.finish(UNSUPPORTED)?;
        Ok(Self { fields })
    }
}

impl HighlightOptions {
    fn read_cutting(&mut self, given: &mut Object<'_>) -> Result<()> {
        if let Some(name) = given.string("type")? {
            let types = [
                ("unified", Fragmenter::Sentences),
                ("plain", Fragmenter::Runs),
                ("fvh", Fragmenter::Windows),
            ];
            self.fragmenter = choose("type", name, &types, &["semantic"])?;
        }
        let boundaries =
            [("sentence", Boundary::Sentence), ("word", Boundary::Word), ("chars", Boundary::Chars)];
        self.boundary = given.choice("boundary_scanner", &boundaries)?.or(self.boundary);
        given.only("boundary_scanner_locale", &["", "und", "en", "en-US", "en-GB"])?;
        if let Some(chars) = given.string("boundary_chars")? {
            self.boundary_chars = chars.into();
        }
        self.boundary_max_scan = given.count("boundary_max_scan")?.unwrap_or(self.boundary_max_scan);
        if self.boundary_chars.len().max(self.boundary_max_scan) > LONGEST_SCAN {
            return Err(Error::limit(format!(
                "[highlight] boundary_chars and boundary_max_scan are at most {LONGEST_SCAN}"
            )));
        }
        self.phrase_limit = given.count("phrase_limit")?.unwrap_or(self.phrase_limit);
        let cuts_tails = given.choice("fragmenter", &[("simple", true), ("span", false)])?;
        self.cuts_tails = cuts_tails.unwrap_or(self.cuts_tails);
        Ok(())
    }

    fn read_matching(&mut self, given: &mut Object<'_>) -> Result<()> {
        if let Some(query) = given.get("highlight_query") {
            self.query = Some(Arc::new(parse::query(query, 0)?));
        }
        if let Some(names) = given.strings("matched_fields")? {
            if names.len() > MOST_MATCHED_FIELDS {
                return Err(Error::limit(format!(
                    "[highlight] takes at most {MOST_MATCHED_FIELDS} matched_fields"
                )));
            }
            self.matched_fields = names.into_iter().map(Into::into).collect();
        }
        // OpenSearch and Elasticsearch spell it differently.
        let offset = given.spelling("max_analyzer_offset", "max_analyzed_offset")?;
        self.max_offset = given.positive(offset)?.or(self.max_offset);
        Ok(())
    }

    /// Refuses what the field's type of highlighter would not honour.
    fn checked(self) -> Result<Self> {
        match self.fragmenter {
            Fragmenter::Sentences if self.boundary == Some(Boundary::Chars) => Err(Error::unsupported(
                "[highlight] the boundary_scanner \"chars\" is not supported with the type unified",
            )),
            Fragmenter::Windows if self.has_many_tags => Err(Error::unsupported(
                "[highlight] several \"pre_tags\" are not supported with the type fvh",
            )),
            _ => Ok(self),
        }
    }

    fn overridden(mut self, given: &mut Object<'_>) -> Result<Self> {
        self.read_cutting(given)?;
        self.read_matching(given)?;
        self.has_many_tags = given.strings("pre_tags")?.map_or(self.has_many_tags, |tags| tags.len() > 1);
        // Highlights always come from the source.
        given.boolean("force_source")?;
        if let Some(tag) =
            given.choice("tags_schema", &[("default", "<em>"), ("styled", "<em class=\"hlt1\">")])?
        {
            self.pre_tag = tag.into();
            self.post_tag = "</em>".into();
        }
        match (tag(given, "pre_tags")?, tag(given, "post_tags")?) {
            (Some(_), None) => return Err(Error::syntax("[highlight] \"pre_tags\" needs \"post_tags\"")),
            (pre, post) => {
                self.pre_tag = pre.unwrap_or(self.pre_tag);
                self.post_tag = post.unwrap_or(self.post_tag);
            }
        }
        let escape_html = given.choice("encoder", &[("default", false), ("html", true)])?;
        let best_first = given.choice("order", &[("none", false), ("score", true)])?;
        // Clients send -1 for "no limit".
        let fragment_size = given.number("fragment_size")?.map(|size| size as usize);
        Ok(Self {
            escape_html: escape_html.unwrap_or(self.escape_html),
            best_first: best_first.unwrap_or(self.best_first),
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
