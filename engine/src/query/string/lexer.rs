//! The tokens of Lucene's query syntax.

use std::ops::{Bound, Range};

use super::{Leaf, Literal, Occur};
use crate::error::{Error, Result};
use crate::limits;
use crate::query::options::Operator;
use crate::query::pattern::wildcard_pieces;

#[derive(Clone, Debug)]
pub(super) enum Token<'a> {
    Conjunction(Operator),
    Modifier(Occur),
    Open,
    Close,
    Colon,
    Boost(f32),
    /// `~` and what follows it.
    Tilde(&'a str),
    /// A plain word, without its escapes.
    Word(String),
    /// A word with wildcards, and its text without escapes, for use as a field pattern.
    Wild(Leaf, String),
    /// A phrase, a range, a regular expression or a stray operator.
    Other(Leaf),
    End,
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// Where each [`Literal`] was found, if they are taken.
    pub literals: Option<Vec<Range<usize>>>,
    /// The last word, and whether a colon has just made it a field's name.
    last_word: Range<usize>,
    follows_name: bool,
}

/// The plain words in a stretch of a query string, each with its place and without its escapes.
pub(in crate::query) fn words_in(
    text: &str,
    span: Range<usize>,
) -> impl Iterator<Item = (Range<usize>, String)> {
    let mut lexer = Lexer { at: span.start, ..Lexer::new(&text[..span.end], false) };
    std::iter::from_fn(move || match lexer.token() {
        Ok((span, Token::Word(word))) => Some((span, word)),
        _ => None,
    })
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r' | '\u{3000}')
}

fn ends_word(c: char) -> bool {
    is_space(c) || "!():^[]\"{}~/".contains(c)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, takes_literals: bool) -> Self {
        Self { text, at: 0, literals: takes_literals.then(Vec::new), last_word: 0..0, follows_name: false }
    }

    /// The next token and its bytes.
    pub fn token(&mut self) -> Result<(Range<usize>, Token<'a>)> {
        if let Some((span, leaf)) = self.literal()? {
            return Ok((span, Token::Other(leaf)));
        }
        self.take_while(is_space);
        let start = self.at;
        let token = self.token_at(start)?;
        match token {
            Token::Word(_) | Token::Wild(..) => self.last_word = start..self.at,
            // The 10 of a time such as 10:00:00 is no field.
            Token::Colon => self.follows_name = self.text[self.last_word.clone()].parse::<u64>().is_err(),
            _ => {}
        }
        Ok((start..self.at, token))
    }

    fn literal(&mut self) -> Result<Option<(Range<usize>, Leaf)>> {
        let follows_name = std::mem::take(&mut self.follows_name);
        let Some(literals) = self.literals.as_mut().filter(|_| follows_name) else { return Ok(None) };
        let Some(literal) = Literal::starting(&self.text[self.at..]) else { return Ok(None) };
        limits::check_pattern(literal.0)?;
        let span = self.at..self.at + literal.0.len();
        literals.push(span.clone());
        self.at = span.end;
        Ok(Some((span, literal.leaf())))
    }

    fn token_at(&mut self, start: usize) -> Result<Token<'a>> {
        let Some(first) = self.peek() else { return Ok(Token::End) };
        if !ends_word(first) && !matches!(first, '+' | '-') {
            return self.word();
        }
        self.at += first.len_utf8();
        let token = match first {
            '+' | '-' | '!' if self.peek().is_some_and(is_space) => Token::Other(Leaf::Words(first.into())),
            '+' => Token::Modifier(Occur::Must),
            '-' | '!' => Token::Modifier(Occur::MustNot),
            '(' => Token::Open,
            ')' => Token::Close,
            ':' => Token::Colon,
            '^' => self.boost()?,
            '~' => Token::Tilde(self.take_while(|c| !ends_word(c))),
            '"' => Token::Other(Leaf::Phrase(self.quoted(start)?, None)),
            '/' => Token::Other(Leaf::Regexp(self.delimited(start, '/', "regular expression")?.into())),
            '[' | '{' => Token::Other(self.range(first == '[')?),
            _ => return Err(self.error(start, &format!("this \"{first}\" closes no range"))),
        };
        Ok(token)
    }

    fn word(&mut self) -> Result<Token<'a>> {
        let start = self.at;
        let mut wildcards = 0;
        let mut ends_in_star = false;
        let raw = self.take_escaped(|c| {
            if c.is_some_and(ends_word) {
                return true;
            }
            wildcards += usize::from(matches!(c, Some('*' | '?')));
            ends_in_star = c == Some('*');
            false
        });
        let mut text = self.unescape(start, raw)?;
        Ok(match raw {
            "AND" | "&&" => Token::Conjunction(Operator::And),
            "OR" | "||" => Token::Conjunction(Operator::Or),
            "NOT" => Token::Modifier(Occur::MustNot),
            "*" => Token::Wild(Leaf::Anything, text),
            _ if wildcards == 0 => Token::Word(text),
            _ if wildcards == 1 && ends_in_star => {
                let pattern = text.clone();
                text.pop();
                Token::Wild(Leaf::Prefix(text), pattern)
            }
            _ => {
                limits::check_pattern(raw)?;
                Token::Wild(Leaf::Wildcard(wildcard_pieces(raw)), text)
            }
        })
    }

    fn boost(&mut self) -> Result<Token<'a>> {
        let start = self.at;
        match self.take_while(|c| c.is_ascii_digit() || c == '.').parse::<f32>() {
            Ok(boost) if boost.is_finite() => Ok(Token::Boost(boost)),
            _ => Err(self.error(start, "expected a number after \"^\"")),
        }
    }

    fn range(&mut self, includes_lower: bool) -> Result<Leaf> {
        let bound = |text: Option<String>, included: bool| {
            text.map_or(Bound::Unbounded, if included { Bound::Included } else { Bound::Excluded })
        };
        let lower = self.range_end()?;
        self.take_while(is_space);
        let at = self.at;
        if self.take_while(|c| !is_space(c)) != "TO" {
            return Err(self.error(at, "expected TO, as in [1 TO 5]"));
        }
        let upper = self.range_end()?;
        self.take_while(is_space);
        let Some(close @ (']' | '}')) = self.peek() else {
            return Err(self.error(self.at, "expected \"]\" or \"}\" to close the range"));
        };
        self.at += 1;
        Ok(Leaf::Range(bound(lower, includes_lower), bound(upper, close == ']')))
    }

    /// `None` for `*`, the open end.
    fn range_end(&mut self) -> Result<Option<String>> {
        self.take_while(is_space);
        let start = self.at;
        if self.peek() == Some('"') {
            self.at += 1;
            return self.quoted(start).map(Some);
        }
        match self.take_while(|c| !is_space(c) && c != ']' && c != '}') {
            "" => Err(self.error(start, "expected a value or *, as in [1 TO *]")),
            "*" => Ok(None),
            raw => self.unescape(start, raw).map(Some),
        }
    }

    fn quoted(&mut self, start: usize) -> Result<String> {
        let raw = self.delimited(start, '"', "quotation")?;
        self.unescape(start, raw)
    }

    /// The text up to `close`, which is consumed too.
    fn delimited(&mut self, start: usize, close: char, what: &str) -> Result<&'a str> {
        let raw = self.take_escaped(|c| c == Some(close));
        if self.peek().is_none() {
            return Err(self.error(start, &format!("this {close} starts a {what} that is never closed")));
        }
        self.at += 1;
        Ok(raw)
    }

    fn unescape(&self, start: usize, raw: &str) -> Result<String> {
        let mut text = String::with_capacity(raw.len());
        let mut rest = raw;
        while let Some((before, after)) = rest.split_once('\\') {
            text += before;
            let mut units = Vec::new();
            rest = &rest[before.len()..];
            while let Some(unit) =
                rest.strip_prefix("\\u").and_then(|hex| u16::from_str_radix(hex.get(..4)?, 16).ok())
            {
                units.push(unit);
                rest = &rest[6..];
            }
            if units.is_empty() {
                let escaped = after.chars().next();
                let escaped = escaped
                    .ok_or_else(|| self.error(start + raw.len() - 1, "nothing follows this \"\\\""))?;
                text.push(escaped);
                rest = &after[escaped.len_utf8()..];
            }
            text += &String::from_utf16_lossy(&units);
        }
        Ok(text + rest)
    }

    fn peek(&self) -> Option<char> {
        self.text[self.at..].chars().next()
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        let length = rest.find(|c| !keep(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Takes characters until `stop` says so. An escaped character is shown to it as `None`.
    fn take_escaped(&mut self, mut stop: impl FnMut(Option<char>) -> bool) -> &'a str {
        let rest = &self.text[self.at..];
        let mut chars = rest.char_indices();
        let mut length = rest.len();
        while let Some((offset, c)) = chars.next() {
            let is_escape = c == '\\' && chars.next().is_some();
            if stop((!is_escape).then_some(c)) {
                length = offset;
                break;
            }
        }
        self.at += length;
        &rest[..length]
    }

    /// A syntax error that gives the column of the byte offset `at`, and the text around it.
    pub fn error(&self, at: usize, problem: &str) -> Error {
        const CONTEXT_CHARS: usize = 30;
        let (before, after) = self.text.split_at(at);
        let column = before.chars().count();
        let lead: String = before.chars().skip(column.saturating_sub(CONTEXT_CHARS)).collect();
        let tail: String = after.chars().take(CONTEXT_CHARS).collect();
        let place = format!("{lead}⟨here⟩{tail}").replace(char::is_control, " ");
        Error::syntax(format!("in the query string at column {}: {problem}: {place}", column + 1)).with_hint(
            "to search for one of + - ! ( ) { } [ ] ^ \" ~ * ? : \\ / put a backslash before it, or put the words \
             in double quotes",
        )
    }
}
