//! `completion`: inputs for a suggester, each stored as a term that starts with its analysed form.
//!
//! | part, ended by NUL | meaning                                                  |
//! |--------------------|----------------------------------------------------------|
//! | key                | the input's tokens, with U+001F between them             |
//! | text               | the input as it was given                                |
//! | weight             | in decimal                                               |
//! | contexts (no NUL)  | for each, its name, U+001F, its value and U+001E         |
//!
//! So the dictionary finds a prefix, and deletions, merges and a reindex need nothing of their own.

use std::sync::Arc;

use serde_json::Value;

use super::{FieldKind, Meaning, OptionReader, TakeTerm, WholeType};
use crate::analysis::{Analyzer, Span, Tokens};
use crate::error::{Error, Result};
use crate::geo::{self, Grid, Json};
use crate::json::{self, Object, brief};
use crate::mapping::scan::ScalarKind;
use crate::mapping::whole::Whole;

const SEPARATOR: char = '\u{1f}';
const CONTEXT_END: char = '\u{1e}';
/// Synonyms multiply an input's keys.
const MOST_KEYS: usize = 256;

#[derive(Debug)]
pub(crate) struct Completion {
    analyzer: Arc<Analyzer>,
    pub search_analyzer: Arc<Analyzer>,
    keeps_separators: bool,
    keeps_gaps: bool,
    /// In characters. The rest of an input is dropped.
    longest_input: usize,
    pub contexts: Vec<CompletionContext>,
}

/// A way to narrow suggestions: by a category, or by a place.
#[derive(Debug)]
pub(crate) struct CompletionContext {
    pub name: String,
    /// A field of the document that gives further values.
    pub path: Option<String>,
    /// For a place, the digits of its geohash.
    pub digits: Option<u32>,
}

/// A term, taken apart.
pub(crate) struct CompletionInput<'a> {
    pub text: &'a str,
    pub weight: u32,
    contexts: &'a str,
}

impl<'a> CompletionInput<'a> {
    pub fn of(term: &'a str) -> Option<Self> {
        let mut parts = term.splitn(4, '\0').skip(1);
        Some(Self { text: parts.next()?, weight: parts.next()?.parse().ok()?, contexts: parts.next()? })
    }

    /// Its own values in one context.
    pub fn values_in(&self, context: &str) -> impl Iterator<Item = &'a str> {
        let entries = self.contexts.split(CONTEXT_END).filter_map(|entry| entry.split_once(SEPARATOR));
        entries.filter(move |(name, _)| *name == context).map(|(_, value)| value)
    }
}

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    options.only_defaults(&[("index", "true"), ("doc_values", "false")])?;
    let own = options.string("analyzer", "")?.unwrap_or("simple");
    let search = options.string("search_analyzer", "")?.unwrap_or(own);
    let [analyzer, search_analyzer] =
        [own, search].map(|name| options.placed(options.settings.analyzers.analyzer(name)));
    let keeps_separators = options.switch("preserve_separators", true)?;
    let keeps_gaps = options.switch("preserve_position_increments", true)?;
    let longest_input = options.count("max_input_length", 50)?.unwrap_or(50) as usize;
    options.verbatim("contexts", "a list of objects with a name and a type", |contexts| {
        json::one_or_many(contexts)
            .iter()
            .all(|context| context["name"].is_string() && context["type"].is_string())
    })?;
    let contexts = options.object.get("contexts").map(json::one_or_many).unwrap_or_default();
    let contexts = options.placed(contexts.iter().map(CompletionContext::read).collect())?;
    options.common.indexed = true;
    let (analyzer, search_analyzer) = (analyzer?, search_analyzer?);
    let completion =
        Completion { analyzer, search_analyzer, keeps_separators, keeps_gaps, longest_input, contexts };
    Ok(FieldKind::Whole(Arc::new(completion)))
}

impl CompletionContext {
    fn read(mapping: &Value) -> Result<Self> {
        const USUAL_DIGITS: u32 = 6;
        let mut options = Object::new("contexts", mapping)?;
        let (name, path) = (options.required_string("name")?.into(), options.string("path")?.map(Into::into));
        let digits = match options.required_string("type")?.to_ascii_lowercase().as_str() {
            "category" => None,
            "geo" => Some(options.get("precision").map_or(Ok(USUAL_DIGITS), Self::read_precision)?),
            other => return Err(json::unknown("context type", other, &["category", "geo"], &[])),
        };
        options.finish(&[]).map(|()| Self { name, path, digits })
    }

    /// A number of geohash digits, or a distance.
    pub fn read_precision(precision: &Value) -> Result<u32> {
        let text = precision.as_str().map_or_else(|| precision.to_string(), Into::into);
        match text.parse() {
            Ok(digits @ 1..=Grid::MAX_DIGITS) => Ok(digits),
            Ok(_) => Err(Error::argument("a \"precision\" is from 1 to 12, or a distance")),
            Err(_) => Ok(Grid::digits_for(geo::meters_in(&text, 1.0)?).min(Grid::MAX_DIGITS)),
        }
    }

    /// The geohashes of the places in a value.
    pub fn cells_of(places: &impl Json, digits: u32) -> Result<Vec<String>> {
        let (grid, mut cells) = (Grid::Geohash(digits), Vec::new());
        geo::for_each_point(places, true, &mut |point| {
            let point = point.map(|point| point.checked()).transpose()?;
            cells.extend(point.map(|point| grid.name_of(grid.cell_of(point.key()))));
            Ok(())
        })?;
        Ok(cells)
    }
}

impl Completion {
    /// One for each path through a text's tokens.
    pub fn keys(&self, analyzer: &Analyzer, text: &str) -> Result<Vec<String>> {
        let mut tokens = Tokens::default();
        analyzer.analyze(text, &mut tokens);
        tokens.check()?;
        // Each key so far, with the position that it has reached.
        let mut keys = vec![(String::new(), 0)];
        for slot in tokens.spans().chunk_by(|a, b| a.position == b.position) {
            let position = slot[0].position as usize;
            let (open, past): (Vec<_>, _) = keys.into_iter().partition(|(_, reached)| *reached <= position);
            let longer =
                open.iter().flat_map(|key| slot.iter().map(|span| self.extended(key, &tokens, span)));
            keys = longer.chain(past).take(MOST_KEYS).collect();
        }
        Ok(keys.into_iter().map(|(key, _)| key).collect())
    }

    /// The texts of the suggestions in a value.
    pub(in crate::mapping) fn inputs_of(value: &Whole) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        let mut add = |input: &Whole| input.scalar("a string").map(|input| texts.push(input.text.to_owned()));
        value.for_each(&mut |suggestion| match suggestion {
            Whole::Object(members) => members
                .iter()
                .filter(|(key, _)| key == "input")
                .try_for_each(|(_, inputs)| inputs.for_each(&mut add)),
            _ => add(suggestion),
        })?;
        Ok(texts)
    }

    fn extended(&self, (key, reached): &(String, usize), tokens: &Tokens, span: &Span) -> (String, usize) {
        let gaps = if self.keeps_gaps { span.position as usize - reached } else { 0 };
        let separators = if self.keeps_separators { gaps + usize::from(*reached > 0) } else { 0 };
        let mut key = key.clone();
        key.extend(std::iter::repeat_n(SEPARATOR, separators));
        key.extend(tokens.term(span).chars().filter(|&c| c != '\0'));
        (key, span.end_position())
    }

    fn add(&self, input: &Whole, weight: &str, contexts: &str, take: TakeTerm) -> Result<()> {
        check_input(input)?;
        if contexts.is_empty()
            && !self.contexts.is_empty()
            && self.contexts.iter().all(|context| context.path.is_none())
        {
            return Err(Error::document("Contexts are mandatory in context enabled completion field"));
        }
        let text = input.scalar("a string")?.text;
        let text = text.char_indices().nth(self.longest_input).map_or(text, |(end, _)| &text[..end]);
        let keys = self.keys(&self.analyzer, text)?;
        keys.iter().try_for_each(|key| take(&format!("{key}\0{text}\0{weight}\0{contexts}")))
    }

    /// The last part of a term.
    fn spell_contexts(&self, given: &Whole) -> Result<String> {
        let mut spelt = String::new();
        for (name, values) in given.members("an object of contexts")? {
            let Some(context) = self.contexts.iter().find(|context| context.name == *name) else {
                return Err(Error::document(format!("the mapping has no context {:?}", brief(name))));
            };
            let mut add = |value: &str| spelt.push_str(&format!("{name}{SEPARATOR}{value}{CONTEXT_END}"));
            match context.digits {
                Some(digits) => {
                    CompletionContext::cells_of(values, digits)?.iter().for_each(|cell| add(cell))
                }
                None => values.for_each(&mut |value| {
                    let category = value.scalar("a category")?.text;
                    check_input(&Whole::Scalar(ScalarKind::String, category.into())).map(|()| add(category))
                })?,
            }
        }
        Ok(spelt)
    }
}

impl WholeType for Completion {
    fn name(&self) -> &'static str {
        "completion"
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Opaque
    }

    fn as_completion(&self) -> Option<&Self> {
        Some(self)
    }

    fn terms(&self, value: &Whole, take: TakeTerm) -> Result<()> {
        value.for_each(&mut |suggestion| {
            let Whole::Object(members) = suggestion else { return self.add(suggestion, "1", "", take) };
            let (mut inputs, mut weight, mut contexts) = (None, "1", String::new());
            for (key, value) in members {
                match &**key {
                    "input" => inputs = Some(value),
                    "weight" => weight = check_weight(value)?,
                    "contexts" if !self.contexts.is_empty() => contexts = self.spell_contexts(value)?,
                    _ => {
                        return Err(Error::document(format!(
                            "a suggestion here cannot have the key {:?}",
                            brief(key)
                        )));
                    }
                }
            }
            inputs.map_or(Ok(()), |inputs| {
                inputs.for_each(&mut |input| self.add(input, weight, &contexts, take))
            })
        })
    }
}

fn check_input(input: &Whole) -> Result<()> {
    match input {
        Whole::Scalar(ScalarKind::String, text) if text.contains(['\0', '\u{1e}', '\u{1f}']) => {
            Err(Error::document("an input cannot hold the characters U+0000, U+001E and U+001F"))
        }
        Whole::Scalar(ScalarKind::String, _) => Ok(()),
        _ => Err(input.is_not("a string")),
    }
}

fn check_weight<'a>(weight: &'a Whole) -> Result<&'a str> {
    const EXPECTED: &str = "a weight from 0 to 2147483647";
    let text = weight.scalar(EXPECTED)?.text;
    match text.parse::<i32>() {
        Ok(0..) => Ok(text),
        _ => Err(weight.is_not(EXPECTED)),
    }
}
