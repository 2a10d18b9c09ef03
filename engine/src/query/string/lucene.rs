//! The grammar of Lucene's query syntax.
//!
//! ```text
//! group  = clause*
//! clause = word word+ | [AND | OR] [+ | - | NOT] [field ":"] ( "(" group ")" | leaf ) ["~" n] ["^" n]
//! ```

use std::collections::VecDeque;
use std::ops::Bound;
use std::sync::Arc;

use super::lexer::{Lexer, Token};
use super::{Clause, Leaf, Syntax};
use crate::error::Result;
use crate::query::limits;
use crate::query::options::Fuzziness;

/// Whether two words form a run depends on the token after the second.
const LOOKAHEAD: usize = 3;

impl Syntax {
    pub fn lucene(text: &str) -> Result<Self> {
        let mut parser = Parser { lexer: Lexer::new(text), ahead: VecDeque::new(), leaves: 0 };
        for _ in 0..LOOKAHEAD {
            parser.ahead.push_back(parser.lexer.token()?);
        }
        if matches!(parser.peek(0), Token::End) {
            return Ok(Self::Clauses(Vec::new()));
        }
        let group = parser.group(None, 0)?;
        match parser.next()? {
            (_, Token::End) => Ok(group),
            (at, _) => Err(parser.lexer.error(at, "this \")\" closes nothing")),
        }
    }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// Always `LOOKAHEAD` long.
    ahead: VecDeque<(usize, Token<'a>)>,
    leaves: usize,
}

impl<'a> Parser<'a> {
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
        let mut text = String::new();
        while text.is_empty() || self.is_free_word(0) {
            let (_, Token::Word(word)) = self.next()? else { break };
            text += &word;
            text.push(' ');
        }
        text.pop();
        let syntax = self.leaf(field.cloned(), Leaf::Words(text))?;
        Ok(Clause { conjunction: None, modifier: None, is_run: true, syntax })
    }

    fn clause(&mut self, field: Option<&Arc<str>>, depth: usize, is_first: bool) -> Result<Clause> {
        let conjunction = self.take(|token| match token {
            Token::Conjunction(operator) if !is_first => Some(*operator),
            _ => None,
        })?;
        let modifier =
            self.take(|token| if let Token::Modifier(occur) = token { Some(*occur) } else { None })?;
        let mut field = field.cloned();
        if let (Token::Word(name) | Token::Wild(_, name), Token::Colon) = (self.peek(0), self.peek(1)) {
            field = Some(name.as_str().into());
            self.next()?;
            self.next()?;
        }
        Ok(Clause { conjunction, modifier, is_run: false, syntax: self.operand(field, depth)? })
    }

    fn operand(&mut self, field: Option<Arc<str>>, depth: usize) -> Result<Syntax> {
        let (at, token) = self.next()?;
        let leaf = match token {
            Token::Word(word) => Leaf::Words(word),
            Token::Wild(leaf, _) | Token::Other(leaf) => leaf,
            Token::Open => {
                let group = self.group(field.as_ref(), depth + 1)?;
                let (_, Token::Close) = self.next()? else {
                    return Err(self.lexer.error(at, "this \"(\" is never closed"));
                };
                return Ok(boosted(group, self.boost()?));
            }
            Token::End => return Err(self.lexer.error(at, "the query ends where a word should follow")),
            _ => return Err(self.lexer.error(at, "expected a word, a phrase or \"(\"")),
        };
        let early_boost = self.boost()?;
        let leaf = comparison(self.with_tilde(leaf)?);
        let boost = if early_boost.is_some() { early_boost } else { self.boost()? };
        Ok(boosted(self.leaf(field, leaf)?, boost))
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

    fn next(&mut self) -> Result<(usize, Token<'a>)> {
        let token = std::mem::replace(&mut self.ahead[0], self.lexer.token()?);
        self.ahead.rotate_left(1);
        Ok(token)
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
