//! Following files or a pipe as they grow.
//!
//! Each commit has a bookmark with the place in every file, so the lines and the place become durable together. That
//! is all that storing each line exactly once takes; the rest is finding the place again after a rotation.

mod family;
mod pipe;
mod rotation;
mod tail;

use std::collections::HashSet;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use shardwell::Writer;

use self::pipe::Piped;
use self::rotation::Followed;
use super::loader::Loader;
use super::{Ledger, Load};
use crate::error::{Error, Result};
use crate::logs::{Grammar, Log};
use crate::observer::{Notice, Notify, Stage};
use crate::options::{Format, Options};
use crate::schema::Schema;
use crate::table::Types;
use crate::window::Window;
use crate::{detect, json, stream};

/// How long a quiet file is left alone.
const PAUSE: Duration = Duration::from_millis(50);
/// After a wish to stop, what is waiting is still read for this long.
const LAST_CALL: Duration = Duration::from_secs(1);

/// Whole lines of one file.
struct Lines {
    name: String,
    first: u64,
    text: Vec<u8>,
}

enum Feed {
    File(Followed),
    Pipe(Piped),
}

enum Reader {
    Json,
    Log(Box<Log>),
}

/// A feed, and its reader once its first lines have shown which it needs.
struct Stream {
    feed: Feed,
    reader: Option<Reader>,
}

pub(super) fn run<'a>(load: &'a Load, writer: &'a mut Writer, commit_every: Duration) -> Result<Ledger<'a>> {
    check(load)?;
    let notify = &|notice| load.observer.notice(notice);
    let open = |path: &PathBuf| Ok(Stream { feed: Feed::open(path, writer, notify)?, reader: None });
    let mut streams = load.files.iter().map(open).collect::<Result<Vec<_>>>()?;
    let mut loader = Loader::new(writer, load.ledger()?, &*load.observer);
    let _loading = Stage::Loading { bytes: None }.begin(&*load.observer);
    // A rotation before the first line must find the file's place too.
    commit(&streams, &mut loader)?;

    let (mut committed, mut stop_wanted, mut bytes_read) = (Instant::now(), None, 0);
    loop {
        stop_wanted = stop_wanted.or_else(|| load.observer.wants_stop().then(Instant::now));
        let mut is_quiet = true;
        for at in 0..streams.len() {
            // What has been read of a pipe cannot be read again, so it is committed before an error too.
            let lines = streams[at].feed.next(stop_wanted.is_some(), notify);
            let Some(lines) = lines.or_else(|error| commit(&streams, &mut loader).and(Err(error)))? else {
                continue;
            };
            (is_quiet, bytes_read) = (false, bytes_read + lines.text.len() as u64);
            streams[at].read(lines, &load.options, &mut loader, notify)?;
            load.observer.progress(bytes_read);
        }
        let is_stopped = stop_wanted.is_some_and(|since| is_quiet || since.elapsed() > LAST_CALL);
        if is_stopped || streams.iter().all(|stream| stream.feed.has_ended()) {
            break;
        }
        if committed.elapsed() >= commit_every {
            committed = Instant::now();
            commit(&streams, &mut loader)?;
        }
        if is_quiet {
            std::thread::sleep(PAUSE);
        }
    }
    commit(&streams, &mut loader)?;
    for stream in &streams {
        if let Some(Reader::Log(log)) = &stream.reader {
            log.tell(notify);
        }
    }
    Ok(loader.ledger)
}

fn check(load: &Load) -> Result<()> {
    let options = &load.options;
    Grammar::chosen(options)?;
    let refuse = |what: String| {
        let hint = "it reads UTF-8 lines: NDJSON, or a log with --format lines, nginx, syslog or logfmt, or --pattern";
        Err(Error::usage(format!("--follow does not work with {what}"), hint))
    };
    let is_lines = |format| {
        matches!(format, Format::Ndjson | Format::Lines | Format::Nginx | Format::Syslog | Format::Logfmt)
    };
    let flags = [
        options.table_flag().or(options.folder_flag()),
        options.sheet.as_ref().map(|_| "--sheet"),
        options.encoding.filter(|encoding| encoding.0 != encoding_rs::UTF_8).map(|_| "--encoding"),
        options.format.filter(|&format| !is_lines(format)).map(|_| "this --format"),
    ];
    if let Some(flag) = flags.into_iter().flatten().next() {
        return refuse(flag.to_owned());
    }
    let mut seen = HashSet::new();
    for path in &load.files {
        let is_table = options.format.is_none()
            && options.pattern.is_none()
            && detect::format_by_name(path) == Some(Format::Csv);
        if path.is_dir() || is_table {
            return refuse(format!(
                "{}, which is a {}",
                path.display(),
                if is_table { "table" } else { "folder" }
            ));
        }
        if !seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            return Err(Error::usage(format!("{} is named twice", stream::name(path)), "name it once"));
        }
    }
    Ok(())
}

fn commit(streams: &[Stream], loader: &mut Loader<'_>) -> Result<()> {
    for stream in streams {
        if let Feed::File(file) = &stream.feed {
            file.save(loader.writer)?;
        }
    }
    loader.ledger.flush()?;
    Ok(loader.writer.commit()?)
}

impl Feed {
    fn open(path: &Path, writer: &Writer, notify: Notify<'_>) -> Result<Self> {
        if stream::is_pipe(path) {
            return Piped::open(path).map(Self::Pipe);
        }
        Followed::open(path, writer, notify).map(Self::File)
    }

    /// `None` while there is nothing new.
    fn next(&mut self, is_stopping: bool, notify: Notify<'_>) -> Result<Option<Lines>> {
        match self {
            Self::File(file) => file.next(notify),
            Self::Pipe(pipe) => pipe.next(is_stopping),
        }
    }

    fn has_ended(&self) -> bool {
        matches!(self, Self::Pipe(pipe) if pipe.has_ended())
    }
}

impl Stream {
    fn read(
        &mut self,
        mut lines: Lines,
        options: &Options,
        loader: &mut Loader<'_>,
        notify: Notify<'_>,
    ) -> Result<()> {
        if lines.first == 1 && lines.text.starts_with("\u{feff}".as_bytes()) {
            lines.text.drain(.."\u{feff}".len());
        }
        if lines.text.trim_ascii().is_empty() {
            return Ok(());
        }
        // The reader of JSON takes each stretch for a file, and would repeat what it notices.
        let notify_once: Notify<'_> = if self.reader.is_none() { notify } else { &|_| {} };
        let reader = match &mut self.reader {
            Some(reader) => reader,
            none => none.insert(Reader::new(&lines, options, loader, notify)?),
        };
        let window = Window::new(lines.name, Box::new(Cursor::new(lines.text))).starting_at(lines.first);
        match reader {
            Reader::Log(log) => log.read(window, options, loader),
            Reader::Json => {
                let options = Options { format: Some(Format::Ndjson), ..options.clone() };
                json::read(window, json::Layout::Lines, &options, loader, notify_once)
            }
        }
    }
}

impl Reader {
    fn new(lines: &Lines, options: &Options, loader: &mut Loader<'_>, notify: Notify<'_>) -> Result<Self> {
        let head = String::from_utf8_lossy(&lines.text);
        let grammar = match Grammar::chosen(options)? {
            Some(grammar) => grammar,
            None if options.format.is_some() || detect::starts_as_json(&head) => return Ok(Self::Json),
            None => {
                detect::refuse_binary(&lines.name, &head)?;
                let grammar = Grammar::detect(&head)?.map_or_else(Grammar::lines, Ok)?;
                notify(Notice::note(format_args!("{} is read as --format {}", lines.name, grammar.name())));
                grammar
            }
        };
        let (mut log, mut types) = (Log::new(grammar, &head, None).live(), Types::default());
        log.propose_types(&mut types, &Schema::new(&loader.writer.definition().mappings()), options);
        loader.add_fields(&types)?;
        Ok(Self::Log(Box::new(log)))
    }
}
