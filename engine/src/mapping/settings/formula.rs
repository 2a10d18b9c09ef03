//! The script of a `scripted` similarity: the part of Painless that is arithmetic on a term's statistics.
//!
//! A script declares numbers and returns one. It compiles to steps on a stack, which starts with the inputs and
//! keeps each declared number where it was computed. There are no loops, so a script's length bounds its cost.

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::json::brief;

const MAX_SCRIPT_BYTES: usize = 4096;
const MAX_NESTING: usize = 32;

/// What a script can read, in the order in which [`Formula::evaluate`] takes them.
const INPUTS: [(&str, Kind); 7] = [
    ("query.boost", Kind::Fraction),
    ("field.docCount", Kind::Whole),
    ("field.sumTotalTermFreq", Kind::Whole),
    ("term.docFreq", Kind::Whole),
    ("doc.freq", Kind::Fraction),
    ("doc.length", Kind::Whole),
    ("weight", Kind::Fraction),
];

#[derive(Debug)]
pub(crate) struct Formula(Vec<Step>);

#[derive(Clone, Copy, Debug)]
enum Step {
    Number(f64),
    /// Copies the number at this place of the stack.
    Load(usize),
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
}

/// As in Java, a division of whole numbers drops the remainder.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Whole,
    Fraction,
}

impl Formula {
    pub(super) fn compile(source: &str) -> Result<Self> {
        if source.len() > MAX_SCRIPT_BYTES {
            return Err(Error::limit(format!("the script is past the limit of {MAX_SCRIPT_BYTES} bytes")));
        }
        let mut compiler = Compiler { rest: source, names: INPUTS.to_vec(), steps: Vec::new() };
        compiler.script().map(|()| Self(compiler.steps))
    }

    pub fn evaluate(&self, inputs: [f64; INPUTS.len()]) -> f64 {
        let mut stack: SmallVec<[f64; 32]> = SmallVec::from_slice(&inputs);
        for step in &self.0 {
            let mut pop = || stack.pop().unwrap_or_default();
            let result = match *step {
                Step::Number(number) => number,
                Step::Load(place) => stack[place],
                Step::Unary(function) => function(pop()),
                Step::Binary(function) => {
                    let right = pop();
                    function(pop(), right)
                }
            };
            stack.push(result);
        }
        stack.pop().unwrap_or_default()
    }
}

struct Compiler<'a> {
    rest: &'a str,
    /// By their places on the stack.
    names: Vec<(&'a str, Kind)>,
    steps: Vec<Step>,
}

impl<'a> Compiler<'a> {
    fn script(&mut self) -> Result<()> {
        while let keyword @ ("double" | "float" | "def") = self.next_word() {
            self.expect(keyword)?;
            let name = self.next_word();
            self.expect(name)?;
            self.expect("=")?;
            let kind = self.sum(0)?;
            self.expect(";")?;
            self.names.push((name, if keyword == "def" { kind } else { Kind::Fraction }));
        }
        if self.next_word() == "return" {
            self.expect("return")?;
        }
        self.sum(0)?;
        self.take(";");
        if self.rest.trim().is_empty() { Ok(()) } else { Err(self.unsupported()) }
    }

    fn sum(&mut self, depth: usize) -> Result<Kind> {
        let mut kind = self.product(depth)?;
        while let Some(sign) = ["+", "-"].into_iter().find(|sign| self.take(sign)) {
            kind = wider(kind, self.product(depth)?);
            self.steps.push(Step::Binary(if sign == "+" { |a, b| a + b } else { |a, b| a - b }));
        }
        Ok(kind)
    }

    fn product(&mut self, depth: usize) -> Result<Kind> {
        let mut kind = self.operand(depth)?;
        while let Some(sign) = ["*", "/"].into_iter().find(|sign| self.take(sign)) {
            kind = wider(kind, self.operand(depth)?);
            self.steps.push(Step::Binary(match (sign, kind) {
                ("*", _) => |a, b| a * b,
                (_, Kind::Whole) => |a, b| (a / b).trunc(),
                (_, Kind::Fraction) => |a, b| a / b,
            }));
        }
        Ok(kind)
    }

    fn operand(&mut self, depth: usize) -> Result<Kind> {
        if depth > MAX_NESTING {
            return Err(Error::limit(format!("the script is nested past the limit of {MAX_NESTING} levels")));
        }
        if self.take("-") {
            return self.operand(depth + 1).inspect(|_| self.steps.push(Step::Unary(|a| -a)));
        }
        if self.take("(") {
            let kind = self.sum(depth + 1)?;
            return self.expect(")").map(|()| kind);
        }
        let word = self.next_word();
        let (step, kind) = self.meaning_of(word).ok_or_else(|| self.unsupported())?;
        self.expect(word)?;
        let punctuation: &[&str] = match step {
            Step::Number(_) | Step::Load(_) => &[],
            Step::Unary(_) => &["("],
            Step::Binary(_) => &["(", ","],
        };
        for before in punctuation {
            self.expect(before)?;
            self.sum(depth + 1)?;
        }
        if !punctuation.is_empty() {
            self.expect(")")?;
        }
        self.steps.push(step);
        Ok(kind)
    }

    fn meaning_of(&self, word: &str) -> Option<(Step, Kind)> {
        if word.starts_with(|first: char| first.is_ascii_digit()) {
            let kind = if word.parse::<u64>().is_ok() { Kind::Whole } else { Kind::Fraction };
            return Some((Step::Number(word.trim_end_matches(['f', 'd']).parse().ok()?), kind));
        }
        if let Some(place) = self.names.iter().rposition(|(name, _)| *name == word) {
            return Some((Step::Load(place), self.names[place].1));
        }
        let function = match word.strip_prefix("Math.")? {
            "abs" => Step::Unary(f64::abs),
            "exp" => Step::Unary(f64::exp),
            "log" => Step::Unary(f64::ln),
            "log10" => Step::Unary(f64::log10),
            "log1p" => Step::Unary(f64::ln_1p),
            "sqrt" => Step::Unary(f64::sqrt),
            "max" => Step::Binary(f64::max),
            "min" => Step::Binary(f64::min),
            "pow" => Step::Binary(f64::powf),
            _ => return None,
        };
        Some((function, Kind::Fraction))
    }

    /// The name or the number that comes next, which may be empty.
    fn next_word(&self) -> &'a str {
        let ends_word = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.';
        self.rest.trim_start().split(ends_word).next().unwrap_or_default()
    }

    fn take(&mut self, text: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(text).filter(|_| !text.is_empty());
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.take(text) { Ok(()) } else { Err(self.unsupported()) }
    }

    fn unsupported(&self) -> Error {
        Error::unsupported(format!(
            "the script is not supported from {:?} on",
            brief(&self.rest.trim_start())
        ))
        .with_hint(
            "a similarity's script may declare doubles, and return arithmetic on them and on statistics",
        )
    }
}

fn wider(a: Kind, b: Kind) -> Kind {
    if a == b { a } else { Kind::Fraction }
}
