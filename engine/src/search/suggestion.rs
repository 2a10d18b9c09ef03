//! What suggesters return, and its JSON in Elasticsearch's shape.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::response::Hit;

/// The result of one [`Suggester`](crate::Suggester).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// The name that the request gave it.
    pub name: String,
    /// `term`, `phrase` or `completion`.
    pub kind: &'static str,
    /// One for each word for a term suggester, and otherwise one for the whole text.
    pub entries: Vec<SuggestionEntry>,
}

/// A part of a suggester's text, and what might stand in its place.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SuggestionEntry {
    /// The part; a word is given as it was analysed.
    pub text: String,
    /// Where it starts, in UTF-16 units.
    pub offset: usize,
    /// How long it is, in the same units.
    pub length: usize,
    /// The best first.
    pub options: Vec<SuggestionOption>,
}

/// One correction or completion.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SuggestionOption {
    /// What is suggested.
    pub text: String,
    /// A term's likeness, a phrase's likelihood, or a completion's weight times its boosts.
    pub score: f32,
    /// For a term: how many documents have it.
    pub freq: Option<u64>,
    /// For a phrase, if tags were given: the text with them around its changes.
    pub highlighted: Option<String>,
    /// For a completion: its document.
    pub hit: Option<Hit>,
    /// For a completion: the name and the value of the context by which it was found.
    pub context: Option<(String, String)>,
}

impl SuggestionOption {
    pub(super) fn new(text: String, score: f32) -> Self {
        Self { text, score, freq: None, highlighted: None, hit: None, context: None }
    }
}

impl Serialize for SuggestionOption {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("text", &self.text)?;
        self.highlighted.iter().try_for_each(|text| map.serialize_entry("highlighted", text))?;
        match &self.hit {
            Some(hit) => hit.write_entries(&mut map)?,
            None => map.serialize_entry("score", &self.score)?,
        }
        self.freq.iter().try_for_each(|freq| map.serialize_entry("freq", freq))?;
        if let Some((name, value)) = &self.context {
            map.serialize_entry("contexts", &serde_json::json!({name: [value]}))?;
        }
        map.end()
    }
}
