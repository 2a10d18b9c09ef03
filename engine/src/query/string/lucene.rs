//! The grammar of Lucene's query syntax.
//!
//! ```text
//! group  = clause*
//! clause = word word+ | [AND | OR] [+ | - | NOT] [field ":"] ( "(" group ")" | leaf ) ["~" n] ["^" n]
//! ```

use std::collections::VecDeque;
use std::ops::{Bound, Range};
use std::sync::Arc;

use super::lexer::{Lexer, Token};
use super::{Clause, Extent, Leaf, Syntax};
use crate::error::{ErrorKind, Result};
use crate::limits;
use crate::query::options::Fuzziness;

/// Whether two words form a run depends on the token after the second.
const LOOKAHEAD: usize = 3;

pub(super) fn parse(text: &str) -> Result<Syntax> {
    Parser::new(Lexer::new(text, false))?.query()
}

/// Lucene's reading, or if there is none, the one with literal values. Returns where those are.
pub(super) fn parse_typed(text: &str) -> Result<(Syntax, Vec<Range<usize>>)> {
    match parse(text) {
        Err(error) if error.kind() == ErrorKind::Syntax => {
            let mut parser = Parser::new(Lexer::new(text, true))?;
            let syntax = parser.query()?;
            Ok((syntax, parser.lexer.literals.unwrap_or_default()))
        }
        read => read.map(|syntax| (syntax, Vec::new())),
    }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// Always `LOOKAHEAD` long.
    ahead: VecDeque<(Range<usize>, Token<'a>)>,
    /// Where the last token that was consumed ends.
    consumed: usize,
    leaves: usize,
}

impl<'a> Parser<'a> {
    fn new(mut lexer: Lexer<'a>) -> Result<Self> {
        let ahead = (0..LOOKAHEAD).map(|_| lexer.token()).collect::<Result<_>>()?;
        Ok(Self { lexer, ahead, consumed: 0, leaves: 0 })
    }

    fn query(&mut self) -> Result<Syntax> {
        if matches!(self.peek(0), Token::End) {
            return Ok(Syntax::Clauses(Vec::new()));
        }
        let group = self.group(None, 0)?;
        match self.next()? {
            (_, Token::End) => Ok(group),
            (at, _) => Err(self.lexer.error(at, "this \")\" closes nothing")),
        }
    }

    fn group(&mut self, field: Option<&Arc<str>>, depth: usize) -> Result<Syntax> {
        limits::check_depth(depth)?;
        let mut clauses = Vec::new();
        while clauses.is_empty() || !matches!(self.peek(0), Token::Close | Token::End) {
            let starts_run = matches!(self.peek(0), Token::Word(_)) && self.is_free_word(1);
            clauses.push(if starts_run {
                self.run(field)?
            } else {
                self.clause(field, depth, clauses.is_empty())?
            });
        }
        Ok(Syntax::Clauses(clauses))
    }

    /// Whether this token is a word that no operator after it claims.
    fn is_free_word(&self, place: usize) -> bool {
        let claimed = matches!(
            self.peek(place + 1),
            Token::Colon
                | Token::Tilde(_)
                | Token::Boost(_)
                | Token::Conjunction(_)
                | Token::Wild(Leaf::Anything, _)
        );
        matches!(self.peek(place), Token::Word(_)) && !claimed
    }

    /// Plain words go to the analyzer together, so a keyword field sees them as one value.
    fn run(&mut self, field: Option<&Arc<str>>) -> Result<Clause> {
        let (start, mut text) = (self.position(), String::new());
        while text.is_empty() || self.is_free_word(0) {
            let (_, Token::Word(word)) = self.next()? else { break };
            text += &word;
            text.push(' ');
        }
        text.pop();
        let syntax = self.leaf(field.cloned(), Leaf::Words(text))?;
        Ok(Clause {
            conjunction: None,
            modifier: None,
            is_run: true,
            syntax,
            extent: Extent::of_word(start..self.consumed),
        })
    }

    fn clause(&mut self, field: Option<&Arc<str>>, depth: usize, is_first: bool) -> Result<Clause> {
        let conjunction = self.take(|token| match token {
            Token::Conjunction(operator) if !is_first => Some(*operator),
            _ => None,
        })?;
        let start = self.position();
        let modifier =
            self.take(|token| if let Token::Modifier(occur) = token { Some(*occur) } else { None })?;
        let (name, mut field) = (self.position(), field.cloned());
        if let (Token::Word(name) | Token::Wild(_, name), Token::Colon) = (self.peek(0), self.peek(1)) {
            field = Some(name.as_str().into());
            self.next()?;
            self.next()?;
        }
        let (syntax, value) = self.operand(field, depth)?;
        let extent = Extent { start, name, value, end: self.consumed };
        Ok(Clause { conjunction, modifier, is_run: false, syntax, extent })
    }

    /// Returns it with the bytes of its value.
    fn operand(&mut self, field: Option<Arc<str>>, depth: usize) -> Result<(Syntax, Range<usize>)> {
        let (at, token) = self.next()?;
        let leaf = match token {
            Token::Word(word) => Leaf::Words(word),
            Token::Wild(leaf, _) | Token::Other(leaf) => leaf,
            Token::Open => {
                let group = self.group(field.as_ref(), depth + 1)?;
                let (_, Token::Close) = self.next()? else {
                    return Err(self.lexer.error(at, "this \"(\" is never closed"));
                };
                let value = at..self.consumed;
                return Ok((boosted(group, self.boost()?), value));
            }
            Token::End => return Err(self.lexer.error(at, "the query ends where a word should follow")),
            _ => return Err(self.lexer.error(at, "expected a word, a phrase or \"(\"")),
        };
        let value = at..self.consumed;
        let early_boost = self.boost()?;
        let leaf = comparison(self.with_tilde(leaf)?);
        let boost = if early_boost.is_some() { early_boost } else { self.boost()? };
        Ok((boosted(self.leaf(field, leaf)?, boost), value))
    }

    /// `~` makes a word fuzzy and a phrase sloppy.
    fn with_tilde(&mut self, leaf: Leaf) -> Result<Leaf> {
        let &Token::Tilde(amount) = self.peek(0) else { return Ok(leaf) };
        let (at, _) = self.next()?;
        let wrong = || self.lexer.error(at, "expected a number after \"~\"");
        Ok(match leaf {
            Leaf::Words(word) if amount.is_empty() => Leaf::Fuzzy(word, None),
            Leaf::Words(word) => Leaf::Fuzzy(word, Some(Fuzziness::parse(amount).ok_or_else(wrong)?)),
            Leaf::Phrase(text, _) if !amount.is_empty() => {
                let slop = amount.parse::<f32>().ok().filter(|&slop| slop >= 0.0).ok_or_else(wrong)?;
                Leaf::Phrase(text, Some(slop as u32))
            }
            // Lucene gives it no meaning after anything else.
            leaf => leaf,
        })
    }

    fn boost(&mut self) -> Result<Option<f32>> {
        self.take(|token| if let Token::Boost(boost) = token { Some(*boost) } else { None })
    }

    fn leaf(&mut self, field: Option<Arc<str>>, leaf: Leaf) -> Result<Syntax> {
        self.leaves += 1;
        limits::check_clauses(self.leaves).map(|()| Syntax::Leaf { field, leaf })
    }

    fn peek(&self, place: usize) -> &Token<'a> {
        &self.ahead[place].1
    }

    /// Where the next token starts.
    fn position(&self) -> usize {
        self.ahead[0].0.start
    }

    /// Consumes a token, and returns it with its start.
    fn next(&mut self) -> Result<(usize, Token<'a>)> {
        let (span, token) = std::mem::replace(&mut self.ahead[0], self.lexer.token()?);
        self.ahead.rotate_left(1);
        self.consumed = span.end;
        Ok((span.start, token))
    }

    /// Consumes the next token if `read` makes something of it.
    fn take<T>(&mut self, read: impl Fn(&Token) -> Option<T>) -> Result<Option<T>> {
        read(self.peek(0)).map(|value| self.next().map(|_| value)).transpose()
    }
}

fn boosted(syntax: Syntax, boost: Option<f32>) -> Syntax {
    match boost {
        Some(boost) => Syntax::Boost(Box::new(syntax), boost),
        None => syntax,
    }
}

/// Elasticsearch's short ranges: `>5`, `<=5`.
fn comparison(leaf: Leaf) -> Leaf {
    let Leaf::Words(word) = &leaf else { return leaf };
    let Some(rest) = word.strip_prefix(['<', '>']).filter(|rest| !rest.is_empty()) else { return leaf };
    let bound = match rest.strip_prefix('=').filter(|value| !value.is_empty()) {
        Some(value) => Bound::Included(value.into()),
        None => Bound::Excluded(rest.into()),
    };
    if word.starts_with('>') {
        Leaf::Range(bound, Bound::Unbounded)
    } else {
        Leaf::Range(Bound::Unbounded, bound)
    }
}
