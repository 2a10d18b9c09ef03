//! Telling plain documents from hits and from bulk actions, by a vote of a file's first values.

use shardwell::BulkVerb;

use super::action::Slip;
use super::split::Piece;
use super::{action, hit, members};
use crate::error::{Error, Result};
use crate::observer::{Notice, Notify};
use crate::record::{Problem, Shape};

/// Enough that a few spoilt lines decide nothing, and few enough to hold.
const SAMPLE_PIECES: usize = 64;
const SAMPLE_BYTES: usize = 4 << 20;

/// With this many lines that no action announces for each action, the actions are documents too.
const CLEAR_MAJORITY: usize = 3;

/// A file's first values, held back until its shape is known.
#[derive(Default)]
pub struct Sample {
    pieces: Vec<Kept>,
    bytes: usize,
}

struct Kept {
    line: u64,
    /// A value that is no object has its problem, and its bytes.
    text: Result<String, (Problem, Vec<u8>)>,
}

impl Sample {
    pub fn keep(&mut self, piece: Piece<'_>) {
        self.bytes += piece.bytes.len();
        let text = piece.text.map(str::to_owned).map_err(|problem| (problem, piece.bytes.to_vec()));
        self.pieces.push(Kept { line: piece.line, text });
    }

    pub fn is_full(&self) -> bool {
        self.pieces.len() >= SAMPLE_PIECES || self.bytes >= SAMPLE_BYTES
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        self.pieces.iter().map(|Kept { line, text }| match text {
            Ok(text) => Piece { line: *line, bytes: text.as_bytes(), text: Ok(text) },
            Err((problem, bytes)) => Piece { line: *line, bytes, text: Err(problem.clone()) },
        })
    }

    pub fn objects(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|kept| kept.text.as_deref().ok())
    }

    pub fn shape(&self, file: &str, notify: Notify<'_>) -> Result<Shape> {
        let (actions, strays) = self.as_bulk();
        match actions.first() {
            None => {}
            Some(_) if actions.len() > strays => return Ok(Shape::Bulk),
            Some(line) if strays >= CLEAR_MAJORITY * actions.len() => notify(
                Notice::warning(format_args!(
                    "{file}, line {line}: this looks like a bulk action, but is taken as a document like the others"
                ))
                .hinted("if the file is one of bulk actions, give --format bulk"),
            ),
            Some(line) => {
                return Err(Error::hinted(
                    format!("{file}, line {line}: this looks like a bulk action, but other lines have none above them"),
                    "give --format bulk to run the actions, or --format ndjson to load every line as a document",
                ));
            }
        }
        let objects: Vec<_> = self.objects().filter_map(members).collect();
        let hits =
            objects.iter().filter(|object| hit::is_hit(object) || hit::in_reply(object).is_some()).count();
        Ok(if hits > 0 && hits * 2 >= objects.len() { Shape::Hits } else { Shape::Documents })
    }

    /// Read as a bulk file: the lines of its actions, sound or spoilt, and how many documents have no action.
    fn as_bulk(&self) -> (Vec<u64>, usize) {
        let (mut actions, mut strays, mut is_announced) = (Vec::new(), 0, false);
        for Piece { line, bytes, text } in self.pieces() {
            let action = text.as_ref().ok().and_then(|text| action::read(text)).map(|(action, _)| action);
            let meant = || Slip::find(bytes).filter(|slip| slip.has_metadata).map(|slip| slip.meant);
            is_announced = match action.or_else(meant) {
                Some(action) => {
                    actions.push(line);
                    action != BulkVerb::Delete
                }
                // A line that is not even JSON may have been anything.
                None if text.ok().and_then(members).is_none() => !is_announced,
                None => {
                    strays += usize::from(!is_announced);
                    false
                }
            };
        }
        (actions, strays)
    }
}
