//! The syntax of `simple_query_string`, which has no errors: what makes no sense is skipped.

use super::{Leaf, Step, Syntax};
use crate::error::Result;
use crate::limits;
use crate::query::options::{self, Fuzziness, Operator};

/// Which operators are on. The bits are Lucene's, since clients also send the number.
#[derive(Clone, Copy, Debug)]
pub(in crate::query) struct SimpleFlags(u32);

const AND: u32 = 1;
const NOT: u32 = 1 << 1;
const OR: u32 = 1 << 2;
const PREFIX: u32 = 1 << 3;
const PHRASE: u32 = 1 << 4;
const PRECEDENCE: u32 = 1 << 5;
const ESCAPE: u32 = 1 << 6;
const WHITESPACE: u32 = 1 << 7;
const FUZZY: u32 = 1 << 8;
const NEAR: u32 = 1 << 9;

impl SimpleFlags {
    pub const ALL: Self = Self(u32::MAX);

    pub fn parse(text: &str) -> Result<Self> {
        #[rustfmt::skip]
        const NAMES: &[(&str, u32)] = &[
            ("ALL", u32::MAX), ("NONE", 0), ("AND", AND), ("NOT", NOT), ("OR", OR), ("PREFIX", PREFIX),
            ("PHRASE", PHRASE), ("PRECEDENCE", PRECEDENCE), ("ESCAPE", ESCAPE), ("WHITESPACE", WHITESPACE),
            ("FUZZY", FUZZY), ("NEAR", NEAR), ("SLOP", NEAR),
        ];
        match text.parse::<i32>() {
            Ok(bits) => Ok(Self(u32::try_from(bits).unwrap_or(u32::MAX))),
            Err(_) if text.is_empty() => Ok(Self::ALL),
            Err(_) => options::flags(text, NAMES).map(Self),
        }
    }
}

impl Syntax {
    pub fn simple(text: &str, flags: SimpleFlags) -> Result<Self> {
        limits::check_query_text(text)?;
        if text.trim() == "*" {
            return Ok(Self::All);
        }
        Parser { flags, operands: 0 }.group(text, 0)
    }
}

struct Parser {
    flags: SimpleFlags,
    operands: usize,
}

impl Parser {
    fn group(&mut self, text: &str, depth: usize) -> Result<Syntax> {
        limits::check_depth(depth)?;
        let mut unclosed = self.unclosed_parentheses(text).into_iter().peekable();
        let mut steps = Vec::new();
        let (mut rest, mut negated) = (text, false);
        while let Some(first) = rest.chars().next() {
            let at = text.len() - rest.len();
            let after = &rest[first.len_utf8()..];
            let step;
            (step, rest) = match first {
                '-' if self.has(NOT) => {
                    (rest, negated) = (after, !negated);
                    continue;
                }
                '(' if self.has(PRECEDENCE) => {
                    while unclosed.next_if(|&open| open < at).is_some() {}
                    let is_closed = unclosed.peek() != Some(&at);
                    if is_closed { self.parenthesised(after, negated, depth)? } else { (None, after) }
                }
                '"' if self.has(PHRASE) => self.phrase(after, negated)?,
                '+' if self.has(AND) => (Some(Step::Operator(Operator::And)), after),
                '|' if self.has(OR) => (Some(Step::Operator(Operator::Or)), after),
                _ if self.ends_word(first) => (None, after),
                _ => self.word(rest, negated)?,
            };
            push(&mut steps, step);
            negated = false;
        }
        Ok(Syntax::Steps(steps))
    }

    /// The offsets of the `(` without a partner. Finding them in one pass keeps `((((…` linear.
    fn unclosed_parentheses(&self, text: &str) -> Vec<usize> {
        let mut open = Vec::new();
        for (at, c, escaped) in self.chars(text) {
            match c {
                '(' if !escaped => open.push(at),
                ')' if !escaped => drop(open.pop()),
                _ => {}
            }
        }
        open
    }

    fn parenthesised<'t>(
        &mut self,
        text: &'t str,
        negated: bool,
        depth: usize,
    ) -> Result<(Option<Step>, &'t str)> {
        let mut level = 1;
        let close = self.chars(text).find(|&(_, c, escaped)| {
            level += i32::from(c == '(' && !escaped) - i32::from(c == ')' && !escaped);
            level == 0
        });
        Ok(match close {
            None => (None, text),
            Some((0, ..)) => (Some(Step::Empty), &text[1..]),
            Some((end, ..)) => {
                let group = self.group(&text[..end], depth + 1)?;
                (self.operand(group, negated)?, &text[end + 1..])
            }
        })
    }

    fn phrase<'t>(&mut self, text: &'t str, negated: bool) -> Result<(Option<Step>, &'t str)> {
        let (phrase, rest) = self.until(text, |c, _| c == '"');
        let Some(rest) = rest.strip_prefix('"') else { return Ok((None, text)) };
        if phrase.is_empty() {
            return Ok((Some(Step::Empty), rest));
        }
        let (slop, rest) = match rest.strip_prefix('~').filter(|_| self.has(NEAR)) {
            Some("") => (0, ""),
            Some(rest) => self.amount(rest),
            None => (0, rest),
        };
        let leaf = Leaf::Phrase(phrase, Some(slop));
        Ok((self.operand(Syntax::Leaf { field: None, leaf }, negated)?, rest))
    }

    fn word<'t>(&mut self, text: &'t str, negated: bool) -> Result<(Option<Step>, &'t str)> {
        let (mut word, rest) =
            self.until(text, |c, at| self.ends_word(c) || (c == '~' && at > 0 && self.has(FUZZY)));
        let last = self.chars(&text[..text.len() - rest.len()]).last();
        let is_prefix = self.has(PREFIX) && matches!(last, Some((1.., '*', false)));
        let (leaf, rest) = match rest.strip_prefix('~').map(|rest| self.amount(rest)) {
            Some((0, rest)) => (Leaf::Words(word), rest),
            Some((edits, rest)) => (Leaf::Fuzzy(word, Some(Fuzziness::fixed(edits))), rest),
            None if word.is_empty() => return Ok((None, rest)),
            None if is_prefix => {
                word.pop();
                (Leaf::Prefix(word), rest)
            }
            None => (Leaf::Words(word), rest),
        };
        Ok((self.operand(Syntax::Leaf { field: None, leaf }, negated)?, rest))
    }

    /// The number after `~`: 2 if there is none, 0 if it is not a number.
    fn amount<'t>(&self, text: &'t str) -> (u32, &'t str) {
        let (digits, rest) = text.split_at(text.find(|c| self.ends_word(c)).unwrap_or(text.len()));
        (if digits.is_empty() { 2 } else { digits.parse().unwrap_or(0) }, rest)
    }

    fn operand(&mut self, syntax: Syntax, negated: bool) -> Result<Option<Step>> {
        self.operands += 1;
        limits::check_clauses(self.operands).map(|()| Some(Step::Operand { syntax, negated }))
    }

    /// The text without escapes before the first unescaped character that `stop`s it, and the rest.
    fn until<'t>(&self, text: &'t str, stop: impl Fn(char, usize) -> bool) -> (String, &'t str) {
        let mut taken = String::new();
        for (at, c, escaped) in self.chars(text) {
            if !escaped && stop(c, at) {
                return (taken, &text[at..]);
            }
            taken.push(c);
        }
        (taken, "")
    }

    /// Each character with its offset, and whether a backslash escapes it.
    fn chars<'t>(&self, text: &'t str) -> impl Iterator<Item = (usize, char, bool)> + use<'t> {
        let escapes = self.has(ESCAPE);
        let mut chars = text.char_indices();
        std::iter::from_fn(move || match chars.next()? {
            (_, '\\') if escapes => chars.next().map(|(at, c)| (at, c, true)),
            (at, c) => Some((at, c, false)),
        })
    }

    fn ends_word(&self, c: char) -> bool {
        match c {
            '"' => self.has(PHRASE),
            '|' => self.has(OR),
            '+' => self.has(AND),
            '(' | ')' => self.has(PRECEDENCE),
            ' ' | '\t' | '\n' | '\r' => self.has(WHITESPACE),
            _ => false,
        }
    }

    fn has(&self, flag: u32) -> bool {
        self.flags.0 & flag != 0
    }
}

/// Adds a step, without those that can have no effect, so that a flood of operators takes no memory.
fn push(steps: &mut Vec<Step>, step: Option<Step>) {
    match (step, steps.last()) {
        (None, _) | (Some(Step::Operator(_)), Some(Step::Operator(_))) => {}
        (Some(Step::Empty), _) => {
            while steps.pop_if(|last| !matches!(last, Step::Operand { .. })).is_some() {}
            steps.push(Step::Empty);
        }
        (Some(step), _) => steps.push(step),
    }
}
