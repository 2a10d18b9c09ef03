//! JSON files to records: plain documents, exported hits, or bulk actions.
//!
//! `split` cuts the file into values, `shape` says from the first of them which of the three it holds, and `emit`
//! makes the records.

mod action;
mod bulk;
mod emit;
mod hit;
mod own_id;
mod shape;
mod split;
mod wrapper;

use std::collections::BTreeMap;

use serde_json::value::RawValue;

pub use split::{Layout, skip_comments};

use crate::error::Result;
use crate::observer::{Notice, Notify};
use crate::options::{Format, Options};
use crate::record::{Origin, Shape, Sink};
use crate::window::Window;
use crate::wording::count;
use bulk::Expect;
pub use emit::Emitter;
use shape::Sample;
use split::Piece;
use wrapper::Wrapper;

/// An object's members, unparsed.
type Members<'a> = BTreeMap<String, &'a RawValue>;

/// `None` unless the text is a valid object.
fn members(text: &str) -> Option<Members<'_>> {
    serde_json::from_str(text).ok()
}

pub fn read(
    window: Window,
    layout: Layout,
    options: &Options,
    sink: &mut Sink<'_>,
    notify: Notify<'_>,
) -> Result<()> {
    let file = window.name();
    let shape = options.format.and_then(|format| match format {
        Format::Bulk => Some(Shape::Bulk),
        Format::Hits => Some(Shape::Hits),
        Format::Ndjson => Some(Shape::Documents),
        _ => None,
    });
    let mut reader = Reader {
        file: &file,
        notify,
        out: Emitter::new(options, sink, notify),
        shape,
        is_guessed: shape.is_none(),
        sample: Sample::default(),
        expect: Expect::default(),
        wrapper: None,
        pieces: 0,
        hits_in_replies: None,
    };
    let comments = split::split(window, layout, |piece| reader.piece(piece))?;
    if comments > 0 {
        let lines = count(comments, "line");
        notify(Notice::note(format_args!("{file}: skipped {lines} of comments or code fences")));
    }
    reader.finish()
}

struct Reader<'a> {
    file: &'a str,
    notify: Notify<'a>,
    out: Emitter<'a>,
    /// `None` while the sample is being taken.
    shape: Option<Shape>,
    is_guessed: bool,
    sample: Sample,
    expect: Expect,
    /// That of the first document.
    wrapper: Option<Wrapper>,
    pieces: u64,
    /// `None` unless the file has a search's reply.
    hits_in_replies: Option<u64>,
}

impl Reader<'_> {
    fn piece(&mut self, piece: Piece<'_>) -> Result<()> {
        self.pieces += 1;
        if let Some(shape) = self.shape {
            return self.take(shape, piece);
        }
        self.sample.keep(piece);
        if self.sample.is_full() { self.end_sample() } else { Ok(()) }
    }

    fn end_sample(&mut self) -> Result<()> {
        let sample = std::mem::take(&mut self.sample);
        let shape = *self.shape.insert(sample.shape(self.file, self.notify)?);
        self.wrapper = sample.objects().next().filter(|_| shape == Shape::Documents).and_then(Wrapper::find);
        sample.pieces().try_for_each(|piece| self.take(shape, piece))
    }

    fn take(&mut self, shape: Shape, piece: Piece<'_>) -> Result<()> {
        let origin = Origin { file: self.file, line: piece.line, shape, heading: &[], text: piece.bytes };
        match (shape, piece.text) {
            (Shape::Bulk, text) => self.expect.line(text, origin, &mut self.out),
            (_, Err(problem)) => self.out.reject(origin, problem),
            (Shape::Hits, Ok(text)) => self.hit_or_reply(text, origin),
            (_, Ok(text)) => self.out.plain(text, origin),
        }
    }

    fn hit_or_reply(&mut self, text: &str, origin: Origin<'_>) -> Result<()> {
        let problem = match hit::read(text, self.is_guessed) {
            Ok((metadata, source)) => return self.out.emit(&metadata, source, origin),
            Err(problem) => problem,
        };
        let Some(hits) = members(text).as_ref().and_then(hit::in_reply) else {
            return self.out.reject(origin, problem);
        };
        *self.hits_in_replies.get_or_insert(0) += hits.len() as u64;
        hits.into_iter().map(RawValue::get).try_for_each(|text| {
            let origin = Origin { text: text.as_bytes(), ..origin };
            match hit::read(text, false) {
                Ok((metadata, source)) => self.out.emit(&metadata, source, origin),
                Err(problem) => self.out.reject(origin, problem),
            }
        })
    }

    fn finish(mut self) -> Result<()> {
        if self.shape.is_none() {
            self.end_sample()?;
        }
        let (file, notify) = (self.file, self.notify);
        self.expect.finish(file, &mut self.out)?;
        self.out.finish(file);
        if self.pieces == 0 {
            notify(Notice::warning(format_args!("{file} has no documents")));
        }
        if let Some(hits) = self.hits_in_replies {
            let hits = count(hits, "hit");
            notify(Notice::note(format_args!("{file} is the reply of a search, with {hits} to load")));
        }
        self.wrapper.and_then(|wrapper| wrapper.warning(file, self.pieces)).into_iter().for_each(notify);
        Ok(())
    }
}
