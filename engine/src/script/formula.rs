//! The script of a `scripted` similarity: Painless without branches, loops or collections.
//!
//! It runs inside the scorers, which cannot fail. Such a script takes the same path with the same types every time,
//! so one trial run finds whatever is wrong with it.

use super::runner::NoDocument;
use super::tree::Language;
use super::value::Value;
use super::{Script, lexer};
use crate::error::{Error, Result};
use crate::json::brief;

const MAX_SOURCE_BYTES: usize = 4096;

/// What it can read, in the order in which [`Formula::evaluate`] takes them, and whether each is whole.
const INPUTS: [(&str, bool); 7] = [
    ("query.boost", false),
    ("field.docCount", true),
    ("field.sumTotalTermFreq", true),
    ("term.docFreq", true),
    ("doc.freq", false),
    ("doc.length", true),
    ("weight", false),
];

#[derive(Debug)]
pub(crate) struct Formula(Script);

impl Formula {
    pub fn compile(source: &str) -> Result<Self> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(Error::limit(format!("the script is past the limit of {MAX_SOURCE_BYTES} bytes")));
        }
        let is_arithmetic = |text: &str| match text {
            "if" | "for" | "while" | "new" | "params" | "String" => false,
            _ => {
                text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
                    || ["+", "-", "*", "/", "%", "(", ")", ",", ".", ";", "="].contains(&text)
            }
        };
        if let Some(token) = lexer::tokens(source).iter().find(|token| !is_arithmetic(token.text)) {
            return Err(Error::unsupported(format!(
                "the script is not supported from {:?} on",
                brief(&token.rest)
            ))
            .with_hint(
                "a similarity's script may declare numbers, and return arithmetic on them and on statistics",
            ));
        }
        let this = Self(Script::compile(source, Language::Formula)?);
        this.0.check_variables(&INPUTS.map(|(name, _)| name))?;
        this.run([1.0, 1009.0, 100_003.0, 13.0, 3.0, 101.0, 1.0]).map(|_| this)
    }

    /// NaN if it divides a whole number by zero.
    pub fn evaluate(&self, inputs: [f64; INPUTS.len()]) -> f64 {
        self.run(inputs).unwrap_or(f64::NAN)
    }

    fn run(&self, inputs: [f64; INPUTS.len()]) -> Result<f64> {
        let mut runner = self.0.runner();
        for ((name, is_whole), input) in INPUTS.into_iter().zip(inputs) {
            runner.set(
                name,
                match name {
                    _ if is_whole => Value::Long(input as i64),
                    "weight" => Value::Double(input),
                    _ => Value::Float(input as f32),
                },
            );
        }
        runner.run(&mut NoDocument)?.number()
    }
}
