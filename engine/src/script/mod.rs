//! The small part of Painless that requests use, and Lucene's expressions, which are a part of that.
//!
//! The `parser` makes a `tree` of a source, once for a request, and refuses the rest of the language by name. A
//! [`Runner`] walks the tree for one document after another. A script reaches nothing but its inputs, and no run
//! leaves anything behind for the next, so a result never depends on which documents came before it. The source's
//! size and depth are bounded, and so are the steps and the memory of each run.
//!
//! Nothing here knows of mappings or segments: `doc` is whatever implements [`Document`].

mod arithmetic;
mod decay;
mod formula;
mod functions;
mod heap;
mod lexer;
mod methods;
mod parser;
mod runner;
mod tree;
mod value;

use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

pub(crate) use self::decay::{Curve, Decay};
pub(crate) use self::formula::Formula;
pub(crate) use self::runner::{Document, NoDocument, Runner};
use self::tree::{Language, Program};
pub(crate) use self::value::{Value, java_double};
use crate::error::{Error, Result};
use crate::json::{self, Object, brief};

/// Elasticsearch's `script.max_size_in_bytes`.
const MAX_SOURCE_BYTES: usize = 65_535;

/// A script in the part of Painless that shardwell runs, with its `params`.
///
/// ```
/// use shardwell::Script;
///
/// let script = Script::new("_score * Math.log(params.base + doc['likes'].value)")?.param("base", 2);
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone)]
pub struct Script {
    source: Arc<str>,
    program: Arc<Program>,
    params: Arc<Map<String, Json>>,
}

impl Script {
    /// Compiles a source.
    pub fn new(source: &str) -> Result<Self> {
        Self::compile(source, Language::Painless)
    }

    /// Reads a request's `script`: a source, or an object with `source`, `params` and `lang`.
    pub fn from_value(script: &Json) -> Result<Self> {
        if let Some(source) = script.as_str() {
            return Self::new(source);
        }
        let mut options = Object::new("script", script)?;
        if options.get("id").is_some() {
            return Err(Error::unsupported("stored scripts are not supported")
                .with_hint("give the script's \"source\" in place of its \"id\""));
        }
        let language = match options.string("lang")? {
            None | Some("painless") => Language::Painless,
            Some("expression") => Language::Expression,
            Some(other) => {
                return Err(Error::unsupported(format!("script_lang not supported [{}]", brief(&other))));
            }
        };
        let source = options.spelling("source", "inline")?;
        let source = options.required_string(source)?;
        let params = options.get("params").map(|params| json::entries("params", params)).transpose()?;
        options.finish(&["options"])?;
        Ok(Self { params: Arc::new(params.cloned().unwrap_or_default()), ..Self::compile(source, language)? })
    }

    /// Sets one of its `params`.
    #[must_use]
    pub fn param(mut self, name: impl Into<String>, value: impl Into<Json>) -> Self {
        Arc::make_mut(&mut self.params).insert(name.into(), value.into());
        self
    }

    /// [`Self::from_value`], for a place that has these variables beside `params`.
    pub(crate) fn read(script: &Json, variables: &[&str]) -> Result<Self> {
        let script = Self::from_value(script)?;
        script.check_variables(variables).map(|()| script)
    }

    fn compile(source: &str, language: Language) -> Result<Self> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(Error::limit("the script is longer than the limit of 65,535 bytes"));
        }
        let program = parser::parse(source, language).map_err(|error| error.within("[script]"))?;
        Ok(Self { source: source.into(), program: Arc::new(program), params: Arc::default() })
    }

    /// Refuses a script that reads any other variable than these and `params`.
    pub(crate) fn check_variables(&self, known: &[&str]) -> Result<()> {
        let is_param =
            |name: &str| self.program.language == Language::Expression && self.params.contains_key(name);
        let mut names = self.program.inputs.iter().map(|(name, _)| name.as_str());
        match names.find(|name| *name != "params" && !known.contains(name) && !is_param(name)) {
            None => Ok(()),
            Some(name) => Err(Error::argument(format!("[script]: cannot resolve symbol [{}]", brief(&name)))
                .suggesting(name, known.iter().copied().chain(["params"]))),
        }
    }

    /// Whether it reads a variable, such as `_score`.
    pub(crate) fn reads(&self, variable: &str) -> bool {
        self.program.slot_of(variable).is_some()
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        (&self.source, self.program.language, &self.params)
            == (&other.source, other.program.language, &other.params)
    }

    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    /// What runs it, any number of times. It may not change its `params`.
    pub(crate) fn runner(&self) -> Runner {
        Runner::new(self.program.clone(), &self.params, true)
    }

    /// For one run, in which a part of `params` may become a part of the result and change there.
    pub(crate) fn runner_for_update(&self) -> Runner {
        Runner::new(self.program.clone(), &self.params, false)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script").field("source", &self.source).field("params", &self.params).finish()
    }
}

/// What stops a run.
fn failure(message: impl fmt::Display) -> Error {
    Error::argument(format!("the script failed: {message}"))
}
