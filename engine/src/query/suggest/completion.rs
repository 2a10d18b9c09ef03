//! The options of the completion suggester, and what they look for in one field.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::geo::{self, GeoPoint};
use crate::json::{self, Object, brief};
use crate::limits;
use crate::mapping::{Completion, CompletionContext, FieldId};
use crate::query::node::Fuzzy;
use crate::query::options::{Fuzziness, required_scalar};
use crate::query::pattern::{Pattern, Piece};
use crate::query::regexp::{self, RegexpFlags};

#[derive(Clone, Debug)]
pub(crate) struct CompletionRequest {
    pub skips_duplicates: bool,
    pub regex: Option<Arc<Pattern>>,
    fuzzy: Option<FuzzyOptions>,
    /// Only the mapping says whether a context holds categories or places.
    contexts: Map<String, Value>,
}

#[derive(Clone, Debug)]
struct FuzzyOptions {
    fuzziness: Fuzziness,
    transpositions: bool,
    min_length: usize,
    prefix_length: usize,
}

/// One value that a suggestion may have in a context.
pub(crate) struct WantedContext<'a> {
    pub context: &'a CompletionContext,
    pub value: String,
    pub is_prefix: bool,
    pub boost: f32,
}

impl CompletionRequest {
    pub(super) fn read(options: &mut Object, regex: Option<&String>) -> Result<Self> {
        let none = json!({});
        let fuzzy = match options.get("fuzzy") {
            None | Some(Value::Bool(false)) => None,
            Some(Value::Bool(true)) => Some(FuzzyOptions::read(&none)?),
            Some(fuzzy) => Some(FuzzyOptions::read(fuzzy)?),
        };
        if fuzzy.is_some() && regex.is_some() {
            return Err(Error::argument("[completion] a \"regex\" cannot be \"fuzzy\""));
        }
        let regex_options = options.get("regex").unwrap_or(&none);
        if regex.is_none() && *regex_options != none {
            return Err(Error::argument("[completion] the options under \"regex\" are not for a prefix")
                .with_hint("give the suggester a \"regex\" in place of its \"prefix\" or \"text\""));
        }
        let mut regex_options = Object::new("regex", regex_options)?;
        let flags = RegexpFlags::read(&mut regex_options)?;
        regex_options.count::<u64>("max_determinized_states")?;
        regex_options.finish(&[])?;
        Ok(Self {
            skips_duplicates: options.boolean("skip_duplicates")?.unwrap_or(false),
            regex: regex.map(|source| regexp::compile(source, flags, false).map(Arc::new)).transpose()?,
            fuzzy,
            contexts: json::entries("contexts", options.get("contexts").unwrap_or(&none))?.clone(),
        })
    }

    pub fn is_fuzzy(&self) -> bool {
        self.fuzzy.is_some()
    }

    /// What the start of an input's key has to match, for one key of the request's text.
    pub fn pattern(&self, field: FieldId, key: &str) -> Result<Pattern> {
        let Some(options) = self.fuzzy.as_ref().filter(|options| key.chars().count() >= options.min_length)
        else {
            return Pattern::wildcard(&[Piece::Literal(key.into()), Piece::AnyText], false);
        };
        let FuzzyOptions { fuzziness, transpositions, prefix_length, .. } = *options;
        let edits = fuzziness.edits(key);
        Pattern::fuzzy(&Fuzzy {
            field,
            term: key.into(),
            edits,
            prefix_length,
            transpositions,
            max_expansions: 0,
        })
    }

    /// A suggestion needs any one of them. Empty for a field without contexts.
    pub fn contexts_in<'a>(&self, field: &'a Completion) -> Result<Vec<WantedContext<'a>>> {
        let mut wanted = Vec::new();
        for (name, given) in &self.contexts {
            let Some(context) = field.contexts.iter().find(|context| context.name == *name) else {
                return Err(Error::argument(format!(
                    "[completion] the field has no context {:?}",
                    brief(name)
                )));
            };
            let is_one_point = context.digits.is_some() && given[0].is_number();
            for entry in if is_one_point { std::slice::from_ref(given) } else { json::one_or_many(given) } {
                add_wanted(context, entry, &mut wanted)?;
                limits::check_clauses(wanted.len())?;
            }
        }
        if wanted.is_empty() && !field.contexts.is_empty() {
            return Err(Error::argument("Missing mandatory contexts in context query"));
        }
        Ok(wanted)
    }
}

impl FuzzyOptions {
    fn read(value: &Value) -> Result<Self> {
        let mut options = Object::new("fuzzy", value)?;
        // Edits are always of characters, and the automaton is always small.
        options.boolean("unicode_aware")?;
        options.count::<u64>("max_determinized_states")?;
        let this = Self {
            fuzziness: Fuzziness::read(&mut options)?.unwrap_or(Fuzziness::fixed(1)),
            transpositions: options.boolean("transpositions")?.unwrap_or(true),
            min_length: options.count("min_length")?.unwrap_or(3),
            prefix_length: options.count("prefix_length")?.unwrap_or(1),
        };
        options.finish(&[]).map(|()| this)
    }
}

fn add_wanted<'a>(
    context: &'a CompletionContext,
    entry: &Value,
    wanted: &mut Vec<WantedContext<'a>>,
) -> Result<()> {
    let mut full = match entry {
        Value::Object(_) => entry.clone(),
        _ => json!({"context": entry}),
    };
    if let Some(options) = full.as_object_mut().filter(|options| !options.contains_key("context")) {
        let point = json!({"lat": options.remove("lat"), "lon": options.remove("lon")});
        options.insert("context".into(), point);
    }
    let mut options = Object::new("contexts", &full)?;
    let (value, boost) = (options.required("context")?, options.boost()?);
    let (values, is_prefix) = match context.digits {
        Some(digits) => (cells_around(geo::read_point(value, true)?.checked()?, digits, &mut options)?, true),
        None => (vec![required_scalar("context", value)?], options.boolean("prefix")?.unwrap_or(false)),
    };
    wanted.extend(values.into_iter().map(|value| WantedContext { context, value, is_prefix, boost }));
    options.finish(&[])
}

/// A point's cell, and the neighbours that are asked for. At the mapping's own precision, those are the eight next to it.
fn cells_around(point: GeoPoint, mapped: u32, options: &mut Object) -> Result<Vec<String>> {
    let digits = options.get("precision").map_or(Ok(mapped), CompletionContext::read_precision)?.min(mapped);
    let asked = options.get("neighbours").map(json::one_or_many).unwrap_or_default();
    let mut rings = asked.iter().map(CompletionContext::read_precision).collect::<Result<Vec<_>>>()?;
    rings.retain(|&ring| ring < digits);
    rings.extend((asked.is_empty() && digits == mapped).then_some(digits));
    let mut cells = CompletionContext::cells_of(&json!(point), digits)?;
    for ring in rings {
        let (height, width) =
            (180.0 / f64::from(1 << (5 * ring / 2)), 360.0 / f64::from(1 << (5 * ring).div_ceil(2)));
        for (north, east) in
            [-1.0, 0.0, 1.0].into_iter().flat_map(|north| [-1.0, 0.0, 1.0].map(|east| (north, east)))
        {
            let near =
                GeoPoint::new((point.lat + north * height).clamp(-90.0, 90.0), point.lon + east * width);
            cells.extend(CompletionContext::cells_of(&json!(near.wrapped()), ring)?);
        }
    }
    Ok(cells)
}
