//! Byte automata over whole terms: prefixes, wildcards, regular expressions and edit distance.

use std::fmt::{self, Write};
use std::sync::{Arc, OnceLock};

use levenshtein_automata::{LevenshteinAutomatonBuilder, SINK_STATE};
use regex_automata::Anchored;
use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::nfa::thompson;
use regex_automata::util::primitives::StateID;
use regex_automata::util::{start, syntax};

use super::node::Fuzzy;
use crate::error::{Error, Result};
use crate::limits;

/// Room for some thousands of states, like Lucene's limit, and reached in tens of milliseconds.
const MAX_AUTOMATON_BYTES: usize = 4 << 20;
/// The longest token that the tokenizers make. Each character adds about 100 KB to the automaton.
const MAX_FUZZY_CHARS: usize = 255;

/// A set of terms: a literal prefix, then an automaton for the rest.
///
/// States below the prefix's length are offsets in it; the rest's states follow.
#[derive(Clone)]
pub(crate) struct Pattern {
    prefix: Vec<u8>,
    rest: Rest,
    description: String,
    /// Texts that every match holds, in some case.
    literals: Vec<String>,
}

#[derive(Clone)]
enum Rest {
    Anything,
    Regex { dfa: Box<dense::DFA<Vec<u32>>>, start: StateID },
    Edits(Arc<levenshtein_automata::DFA>),
}

/// One unit of a wildcard pattern.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    Literal(String),
    AnyChar,
    AnyText,
}

/// Splits a pattern at `*` and `?`. A backslash makes the next character literal.
pub(super) fn wildcard_pieces(pattern: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match (c, pieces.last_mut()) {
            ('*', Some(Piece::AnyText)) => {}
            ('*', _) => pieces.push(Piece::AnyText),
            ('?', _) => pieces.push(Piece::AnyChar),
            (c, last) => {
                let c = if c == '\\' { chars.next().unwrap_or(c) } else { c };
                match last {
                    Some(Piece::Literal(text)) => text.push(c),
                    _ => pieces.push(Piece::Literal(c.into())),
                }
            }
        }
    }
    pieces
}

/// Appends a regular expression for one character. Like Lucene, this folds the case of ASCII only.
pub(super) fn push_literal(regex: &mut String, c: char, ignore_case: bool) {
    // Writing to a string cannot fail.
    let _ = if ignore_case && c.is_ascii_alphabetic() {
        write!(regex, "[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase())
    } else {
        write!(regex, "\\x{{{:x}}}", u32::from(c))
    };
}

impl Pattern {
    pub(super) fn wildcard(pieces: &[Piece], ignore_case: bool) -> Result<Self> {
        let description: String = pieces
            .iter()
            .map(|piece| match piece {
                Piece::Literal(text) => text.as_str(),
                Piece::AnyChar => "?",
                Piece::AnyText => "*",
            })
            .collect();
        if let ([Piece::Literal(prefix), Piece::AnyText], false) = (pieces, ignore_case) {
            return Ok(Self {
                prefix: prefix.clone().into_bytes(),
                rest: Rest::Anything,
                description,
                literals: Vec::new(),
            });
        }
        limits::check_pattern(&description)?;
        let mut regex = String::new();
        for piece in pieces {
            match piece {
                Piece::Literal(text) => text.chars().for_each(|c| push_literal(&mut regex, c, ignore_case)),
                Piece::AnyChar => regex.push('.'),
                // Any bytes will do, since terms are UTF-8, and that automaton is far smaller.
                Piece::AnyText => regex.push_str("(?-u:.)*"),
            }
        }
        let literals = pieces
            .iter()
            .filter_map(|piece| if let Piece::Literal(text) = piece { Some(text.clone()) } else { None });
        Ok(Self { literals: literals.collect(), ..Self::regex(&regex, description)? })
    }

    /// The same terms, each with `prefix` before it.
    pub(super) fn behind(self, prefix: &str) -> Self {
        Self { prefix: [prefix.as_bytes(), &self.prefix].concat(), ..self }
    }

    /// Compiles an expression in the `regex` crate's syntax.
    pub(super) fn regex(regex: &str, description: String) -> Result<Self> {
        let too_complex = || {
            let shown = crate::json::brief(&description);
            Error::limit(format!("the pattern {shown:?} needs an automaton past the limit of 4 MiB"))
                .with_hint("use fewer wildcards and smaller repeat counts")
        };
        let limit = Some(MAX_AUTOMATON_BYTES);
        let config = dense::Config::new().start_kind(StartKind::Anchored).accelerate(false);
        let dfa = dense::Builder::new()
            .configure(config.dfa_size_limit(limit).determinize_size_limit(limit))
            .syntax(syntax::Config::new().utf8(false).dot_matches_new_line(true))
            .thompson(thompson::Config::new().utf8(false).nfa_size_limit(limit))
            .build(&format!("(?:{regex})\\z"))
            .map_err(|_| too_complex())?;
        let anchored = start::Config::new().anchored(Anchored::Yes);
        let mut start = dfa.start_state(&anchored).map_err(|_| too_complex())?;
        let mut prefix = Vec::new();
        while let Some((byte, next)) = only_way_on(&dfa, start).filter(|_| prefix.len() < regex.len()) {
            prefix.push(byte);
            start = next;
        }
        Ok(Self {
            prefix,
            rest: Rest::Regex { dfa: Box::new(dfa), start },
            description,
            literals: Vec::new(),
        })
    }

    pub fn fuzzy(fuzzy: &Fuzzy) -> Result<Self> {
        /// By edits and transpositions. The builder for two edits takes milliseconds to make.
        static BUILDERS: [[OnceLock<LevenshteinAutomatonBuilder>; 2]; 3] =
            [const { [const { OnceLock::new() }; 2] }; 3];
        Self::check_fuzzy(&fuzzy.term)?;
        let split = fuzzy.term.char_indices().nth(fuzzy.prefix_length).map_or(fuzzy.term.len(), |at| at.0);
        let (prefix, rest) = fuzzy.term.split_at(split);
        let edits = fuzzy.edits.min(2);
        let builder = BUILDERS[usize::from(edits)][usize::from(fuzzy.transpositions)]
            .get_or_init(|| LevenshteinAutomatonBuilder::new(edits, fuzzy.transpositions));
        let description = format!("{}~{edits}", fuzzy.term);
        Ok(Self {
            prefix: prefix.into(),
            rest: Rest::Edits(Arc::new(builder.build_dfa(rest))),
            description,
            literals: Vec::new(),
        })
    }

    pub(super) fn check_fuzzy(term: &str) -> Result<()> {
        match term.chars().nth(MAX_FUZZY_CHARS) {
            None => Ok(()),
            Some(_) => Err(Error::limit("a fuzzy term is longer than the limit of 255 characters")),
        }
    }

    pub fn start(&self) -> u32 {
        if self.prefix.is_empty() { self.rest_start() } else { 0 }
    }

    /// The state after `byte`, or `None` if no term that goes on this way can match.
    #[inline]
    pub fn step(&self, state: u32, byte: u8) -> Option<u32> {
        let Some(inner) = self.in_rest(state) else {
            let next = if state + 1 == self.offset() { self.rest_start() } else { state + 1 };
            return (self.prefix[state as usize] == byte).then_some(next);
        };
        let next = match &self.rest {
            Rest::Anything => Some(0),
            Rest::Regex { dfa, .. } => {
                let next = dfa.next_state(StateID::new_unchecked(inner as usize), byte);
                (!dfa.is_dead_state(next)).then(|| next.as_u32())
            }
            Rest::Edits(dfa) => Some(dfa.transition(inner, byte)).filter(|&next| next != SINK_STATE),
        };
        next.map(|next| next + self.offset())
    }

    pub fn accepts(&self, state: u32) -> bool {
        self.in_rest(state).is_some_and(|inner| match &self.rest {
            Rest::Anything => true,
            Rest::Regex { dfa, .. } => ends_match(dfa, StateID::new_unchecked(inner as usize)),
            Rest::Edits(dfa) => matches!(dfa.distance(inner), levenshtein_automata::Distance::Exact(_)),
        })
    }

    /// The edit distance at an accepting state of a fuzzy pattern.
    pub fn edits(&self, state: u32) -> u8 {
        match (&self.rest, self.in_rest(state)) {
            (Rest::Edits(dfa), Some(inner)) => dfa.distance(inner).to_u8(),
            _ => 0,
        }
    }

    pub fn matches(&self, term: &[u8]) -> bool {
        let end = term.iter().try_fold(self.start(), |state, &byte| self.step(state, byte));
        end.is_some_and(|state| self.accepts(state))
    }

    pub fn literals(&self) -> &[String] {
        &self.literals
    }

    /// What every match starts with; may be empty.
    pub fn literal_prefix(&self) -> &[u8] {
        &self.prefix
    }

    pub(super) fn heap_bytes(&self) -> usize {
        match &self.rest {
            Rest::Regex { dfa, .. } => dfa.memory_usage(),
            Rest::Anything | Rest::Edits(_) => 0,
        }
    }

    fn offset(&self) -> u32 {
        self.prefix.len() as u32
    }

    fn in_rest(&self, state: u32) -> Option<u32> {
        state.checked_sub(self.offset())
    }

    fn rest_start(&self) -> u32 {
        let inner = match &self.rest {
            Rest::Anything => 0,
            Rest::Regex { start, .. } => start.as_u32(),
            Rest::Edits(dfa) => dfa.initial_state(),
        };
        self.offset() + inner
    }
}

fn ends_match(dfa: &dense::DFA<Vec<u32>>, state: StateID) -> bool {
    dfa.is_match_state(dfa.next_eoi_state(state))
}

/// The byte that every match has next, and the state after it.
fn only_way_on(dfa: &dense::DFA<Vec<u32>>, state: StateID) -> Option<(u8, StateID)> {
    let steps = (0..=u8::MAX).map(|byte| (byte, dfa.next_state(state, byte)));
    let mut live = steps.filter(|&(_, next)| !dfa.is_dead_state(next));
    live.next().filter(|_| live.next().is_none() && !ends_match(dfa, state))
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}
