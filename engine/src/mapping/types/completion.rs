//! `completion`: inputs for a suggester. They are checked and stay in `_source`; only `exists` finds them.

use std::sync::Arc;

use super::{FieldKind, Meaning, OptionReader, PRESENT, TakeTerm, WholeType};
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::scan::ScalarKind;
use crate::mapping::whole::Whole;

#[derive(Debug)]
struct Completion {
    has_contexts: bool,
}

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    options.only_defaults(&[("index", "true"), ("doc_values", "false")])?;
    for key in ["analyzer", "search_analyzer"] {
        if let Some(name) = options.string(key, "")? {
            options.placed(options.settings.analyzers.analyzer(name))?;
        }
    }
    options.switch("preserve_separators", true)?;
    options.switch("preserve_position_increments", true)?;
    options.count("max_input_length", 50)?;
    let has_contexts =
        options.verbatim("contexts", "a list of objects with a name and a type", |contexts| {
            let is_context =
                |context: &serde_json::Value| context["name"].is_string() && context["type"].is_string();
            crate::json::one_or_many(contexts).iter().all(is_context)
        })?;
    options.common.indexed = true;
    Ok(FieldKind::Whole(Arc::new(Completion { has_contexts })))
}

impl WholeType for Completion {
    fn name(&self) -> &'static str {
        "completion"
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Opaque
    }

    fn terms(&self, value: &Whole, take: TakeTerm) -> Result<()> {
        value.for_each(&mut |suggestion| {
            let Whole::Object(members) = suggestion else {
                return check_input(suggestion).and_then(|()| take(PRESENT));
            };
            members.iter().try_for_each(|(key, value)| match &**key {
                "input" => value.for_each(&mut |input| check_input(input).and_then(|()| take(PRESENT))),
                "weight" => check_weight(value),
                "contexts" if self.has_contexts => value.members("an object of contexts").map(drop),
                _ => Err(Error::document(format!("a suggestion here cannot have the key {:?}", brief(key)))),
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

fn check_weight(weight: &Whole) -> Result<()> {
    const EXPECTED: &str = "a weight from 0 to 2147483647";
    match weight.scalar(EXPECTED)?.text.parse::<i32>() {
        Ok(0..) => Ok(()),
        _ => Err(weight.is_not(EXPECTED)),
    }
}
