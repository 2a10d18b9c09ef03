//! `?filter_path`: keeps or drops parts of a reply while it is serialised. What stays keeps its bytes.
//!
//! Whether an object stays can depend on its last member. So every member is written, and taken back at its end if
//! it is not wanted. Only a value that is text already, such as `_source`, is parsed, and only if a path leads into it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;
use serde_json::value::RawValue;
use shardwell::name_matches;

use crate::error::{Error, Result};

/// Every key of a reply is tried against the parts of all paths, so their number is bounded.
const MAX_PARTS: usize = 256;

/// Below this depth a value that is text already is taken or left whole.
const MAX_DEPTH: usize = 64;

/// What is left to match of a dotted path. `**` stands for any number of levels.
type Rest<'a> = &'a [&'a str];

pub fn check<'a>(paths: impl Iterator<Item = &'a str>) -> Result<()> {
    match paths.flat_map(|path| path.split('.')).count() {
        0..=MAX_PARTS => Ok(()),
        _ => Err(Error::argument(format_args!("[filter_path] has more than the limit of {MAX_PARTS} parts"))),
    }
}

/// A value's JSON, without what the paths that begin with `-` name, and with only what the others name.
pub fn serialize<'a>(
    value: &impl Serialize,
    paths: impl Iterator<Item = &'a str>,
) -> serde_json::Result<Vec<u8>> {
    let (mut dropping, mut keeping) = (Vec::new(), Vec::new());
    for path in paths.map(str::trim) {
        let (list, path) = path.strip_prefix('-').map_or((&mut keeping, path), |path| (&mut dropping, path));
        list.push(path.split('.').collect::<Vec<_>>());
    }
    let root = Member {
        is_kept: keeping.is_empty(),
        keeping: keeping.iter().map(Vec::as_slice).collect(),
        dropping: dropping.iter().map(Vec::as_slice).collect(),
        ..Member::default()
    };
    let state = RefCell::new(State { current: root, ..State::default() });
    Filter(&state).emit(value)?;
    Ok(state.into_inner().out)
}

/// A value that is being written, with its key if it has one.
#[derive(Default)]
struct Member<'a> {
    /// The paths that lead into it.
    keeping: Vec<Rest<'a>>,
    dropping: Vec<Rest<'a>>,
    /// Whether a path has named it, or what it is in.
    is_kept: bool,
    is_dropped: bool,
    /// Where it starts in the output, with the comma before it.
    start: usize,
    has_members: bool,
}

#[derive(Default)]
struct State<'a> {
    out: Vec<u8>,
    current: Member<'a>,
    /// What the current member is in, from the root down.
    outer: Vec<Member<'a>>,
}

impl State<'_> {
    fn begin_member(&mut self) {
        let Member { keeping, dropping, is_kept, is_dropped, has_members, .. } = &self.current;
        let member = Member {
            keeping: keeping.clone(),
            dropping: dropping.clone(),
            is_kept: *is_kept,
            is_dropped: *is_dropped,
            start: self.out.len(),
            has_members: false,
        };
        self.out.extend(has_members.then_some(b','));
        self.outer.push(std::mem::replace(&mut self.current, member));
    }

    /// Follows the paths through the key that was just written.
    fn end_key(&mut self) -> serde_json::Result<()> {
        let member = &mut self.current;
        if !member.has_paths() {
            return Ok(());
        }
        let written = &self.out[member.start..];
        let Key(key) = serde_json::from_slice(written.strip_prefix(b",").unwrap_or(written))?;
        for part in key.split('.') {
            (member.keeping, member.dropping) = (step(&member.keeping, part), step(&member.dropping, part));
        }
        member.settle();
        Ok(())
    }

    fn end_member(&mut self) {
        let member = std::mem::replace(&mut self.current, self.outer.pop().unwrap_or_default());
        if !member.is_dropped && (member.is_kept || member.has_members) {
            self.current.has_members = true;
        } else {
            self.out.truncate(member.start);
        }
    }
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl Member<'_> {
    fn has_paths(&self) -> bool {
        !self.keeping.is_empty() || !self.dropping.is_empty()
    }

    /// Acts on the paths that end here, and lets go of those that then have nothing to decide.
    fn settle(&mut self) {
        let ends_here = |paths: &[Rest]| paths.iter().any(|rest| matches!(rest, [] | ["**"]));
        self.is_kept |= ends_here(&self.keeping);
        self.is_dropped |= ends_here(&self.dropping);
        if self.is_kept || self.is_dropped {
            self.keeping.clear();
        }
        if self.is_dropped {
            self.dropping.clear();
        }
    }
}

/// Both the writer and the formatter of a serializer, since the one takes back what the other was given.
#[derive(Clone, Copy)]
struct Filter<'s, 'a>(&'s RefCell<State<'a>>);

impl Filter<'_, '_> {
    fn emit(self, value: &impl Serialize) -> serde_json::Result<()> {
        value.serialize(&mut Serializer::with_formatter(self, self))
    }
}

impl io::Write for Filter<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Formatter for Filter<'_, '_> {
    fn begin_array_value<W: ?Sized + io::Write>(&mut self, _: &mut W, _is_first: bool) -> io::Result<()> {
        let mut state = self.0.borrow_mut();
        state.begin_member();
        state.current.settle();
        Ok(())
    }

    fn end_array_value<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.0.borrow_mut().end_member();
        Ok(())
    }

    fn begin_object_key<W: ?Sized + io::Write>(&mut self, _: &mut W, _is_first: bool) -> io::Result<()> {
        self.0.borrow_mut().begin_member();
        Ok(())
    }

    fn end_object_key<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        Ok(self.0.borrow_mut().end_key()?)
    }

    fn end_object_value<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.0.borrow_mut().end_member();
        Ok(())
    }

    fn write_raw_fragment<W: ?Sized + io::Write>(&mut self, writer: &mut W, json: &str) -> io::Result<()> {
        let is_entered = {
            let state = self.0.borrow();
            state.current.has_paths() && state.outer.len() < MAX_DEPTH
        };
        match json.as_bytes().first() {
            Some(b'{') if is_entered => {
                Ok(self.emit(&serde_json::from_str::<IndexMap<String, &RawValue>>(json)?)?)
            }
            Some(b'[') if is_entered => Ok(self.emit(&serde_json::from_str::<Vec<&RawValue>>(json)?)?),
            _ => writer.write_all(json.as_bytes()),
        }
    }
}

/// What is left of the paths one level down, under `key`.
fn step<'a>(paths: &[Rest<'a>], key: &str) -> Vec<Rest<'a>> {
    let mut under = Vec::new();
    for mut rest in paths.iter().copied() {
        while let ["**", after @ ..] = rest {
            under.push(rest);
            rest = after;
        }
        match rest {
            [] => under.push(rest),
            [first, after @ ..] if *first == key || (first.contains('*') && name_matches(first, key)) => {
                under.push(after)
            }
            _ => {}
        }
    }
    under.sort_unstable();
    under.dedup();
    under
}
