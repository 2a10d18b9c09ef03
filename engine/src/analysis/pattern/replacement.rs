//! The `pattern` and `replacement` of the two `pattern_replace` filters.

use std::str::Chars;

use super::{Groups, Pattern, check_length};
use crate::analysis::tokens::Failure;
use crate::error::{Error, Result};
use crate::json::{self, Object};

/// A pattern with what replaces its matches, in which `$1` and `${name}` stand for groups.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::analysis) struct Replacement {
    pub pattern: Pattern,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Char(char),
    Group(usize),
}

impl Replacement {
    pub fn read(options: &mut Object<'_>) -> Result<Self> {
        let pattern = Pattern::read(options, None)?;
        let source = options.string("replacement")?.unwrap_or_default();
        check_length(source)?;
        let wrong = || {
            Error::argument(format!(
                "the replacement {:?} names no group of the pattern",
                json::brief(&source)
            ))
            .with_hint("write \\$ for a dollar sign and \\\\ for a backslash")
        };
        let (mut pieces, mut rest) = (Vec::new(), source.chars());
        while let Some(c) = rest.next() {
            pieces.push(match c {
                '\\' => Piece::Char(rest.next().ok_or_else(wrong)?),
                '$' => Piece::Group(group_reference(&pattern, &mut rest).ok_or_else(wrong)?),
                _ => Piece::Char(c),
            });
        }
        Ok(Self { pattern, pieces })
    }

    /// Appends what replaces one match in `text`, unless `out` outgrows `room`.
    pub fn expand(&self, text: &str, groups: &Groups, room: usize, out: &mut String) -> Result<(), Failure> {
        for piece in &self.pieces {
            match *piece {
                Piece::Char(c) => out.push(c),
                Piece::Group(group) => {
                    out.push_str(groups.get(group).cloned().flatten().map_or("", |found| &text[found]))
                }
            }
            if out.len() > room {
                return Err(Failure::TooLarge);
            }
        }
        Ok(())
    }

    /// See [`Filter::growth`](crate::analysis::filter::Filter::growth).
    pub fn growth(&self) -> usize {
        if self.pattern.backtracks() { usize::MAX } else { 1 + self.pieces.len() }
    }
}

/// Reads what follows a `$`. A number takes as many digits as still name a group.
fn group_reference(pattern: &Pattern, rest: &mut Chars<'_>) -> Option<usize> {
    if let Some((name, after)) = rest.as_str().strip_prefix('{').and_then(|inner| inner.split_once('}')) {
        *rest = after.chars();
        return pattern.group_named(name);
    }
    let mut group = None;
    while let Some(digit) = rest.clone().next().and_then(|c| c.to_digit(10)) {
        let longer = group.unwrap_or(0) * 10 + digit as usize;
        if longer >= pattern.group_count() {
            break;
        }
        group = Some(longer);
        rest.next();
    }
    group
}
