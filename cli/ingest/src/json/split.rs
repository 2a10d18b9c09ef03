//! Cutting a JSON file into its values without parsing them: the engine parses each once, later.

use memchr::{memchr2, memchr3};
use serde::de::IgnoredAny;

use crate::error::{Error, Result};
use crate::record::{Problem, quoted};
use crate::text::{ENCODING_HINT, NOT_UTF8, truncated};
use crate::window::{Extent, TOO_LONG, Window};

/// One bit of [`Scanner::objects`] for each level, and far beyond what a mapping allows.
const MAX_DEPTH: u32 = u128::BITS;

/// Files that are joined with `cat` bring their marks along.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Each line is a value, so a bad one spoils no other.
    Lines,
    /// Arrays of values, or values one after another, with line ends anywhere.
    Free,
}

impl Layout {
    /// `Lines`, unless a value at the start of the file spans lines or shares one.
    pub fn detect(head: &str) -> Self {
        let is_line_end = |c| matches!(c, '\n' | '\r');
        let mut rest = skip_comments(head);
        if rest.starts_with('[') && !is_stray_list(rest) {
            return Self::Free;
        }
        while rest.starts_with('{') {
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            let end = match values.next() {
                Some(Ok(_)) => values.byte_offset(),
                Some(Err(cause)) if cause.is_eof() && !is_cut_line(rest) => rest.trim_end().len(),
                _ if rest.split(is_line_end).next().is_some_and(|line| line.trim() == "{") => {
                    return Self::Free;
                }
                _ => break,
            };
            let (value, after) = rest.split_at(end);
            let after = after.trim_start_matches([' ', '\t', ',']);
            if value.contains(is_line_end) || after.starts_with('{') {
                return Self::Free;
            }
            rest = after.trim_start();
        }
        Self::Lines
    }
}

/// Whether an unfinished value is one broken line that has swallowed the whole line after it.
fn is_cut_line(text: &str) -> bool {
    text.lines().nth(1).is_some_and(|line| line.starts_with('{') && line.ends_with('}'))
}

/// Whether the text begins with a list of something other than documents, and goes on with a document.
fn is_stray_list(text: &str) -> bool {
    let mut lines = text.lines();
    lines.next().is_some_and(|line| line.ends_with(']') && !line.contains('{'))
        && lines.next().is_some_and(|line| line.starts_with('{'))
}

/// The text from its first line that is neither blank, a comment nor a code fence.
pub fn skip_comments(text: &str) -> &str {
    let mut rest = text.trim_start();
    while is_comment(rest.as_bytes()) {
        rest = rest.trim_start_matches(|c| !matches!(c, '\n' | '\r')).trim_start();
    }
    rest
}

fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"//") || line.starts_with(b"```")
}

/// One value of the file.
pub struct Piece<'a> {
    pub line: u64,
    /// Empty for a value past the size limit.
    pub bytes: &'a [u8],
    /// The same bytes, if they may be an object.
    pub text: Result<&'a str, Problem>,
}

impl<'a> Piece<'a> {
    fn new(line: u64, bytes: &'a [u8]) -> Self {
        let text = match simdutf8::basic::from_utf8(bytes) {
            Ok(text) if text.starts_with('{') => Ok(text),
            Ok(text) if text.starts_with(r#""{\""#) => Err(Problem::hinted(
                "a document must be a JSON object, not a string that holds one",
                "elasticdump's settings go to `shardwell create INDEX --body FILE`; for documents, pipe in: jq -r . FILE",
            )),
            Ok(text) => {
                Err(Problem::new(format_args!("a document must be a JSON object, not {}", quoted(text))))
            }
            Err(_) => Err(Problem::hinted(NOT_UTF8, ENCODING_HINT)),
        };
        Self { line, bytes, text }
    }

    fn too_long(line: u64) -> Self {
        Self { line, bytes: &[], text: Err(Problem::new(TOO_LONG)) }
    }
}

/// Returns how many lines of comments it has skipped.
pub fn split(window: Window, layout: Layout, each: impl FnMut(Piece<'_>) -> Result<()>) -> Result<u64> {
    let mut splitter = Splitter { window, each, comments: 0, one_line: Vec::new() };
    match layout {
        Layout::Lines => splitter.lines()?,
        Layout::Free => splitter.values()?,
    }
    Ok(splitter.comments)
}

struct Splitter<F> {
    window: Window,
    each: F,
    comments: u64,
    one_line: Vec<u8>,
}

impl<F: FnMut(Piece<'_>) -> Result<()>> Splitter<F> {
    fn lines(&mut self) -> Result<()> {
        while self.window.skip_space()?.is_some() {
            let line = self.window.line();
            let (length, is_last) = match self.window.measure_line()? {
                Extent::Whole(length) => (length, false),
                Extent::Unfinished(length) => (length, true),
                Extent::TooLong => {
                    (self.each)(Piece::too_long(line))?;
                    continue;
                }
            };
            let bytes = self.window.take_line(length).trim_ascii_end();
            let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
            let bytes = bytes.strip_suffix(b",").filter(|rest| rest.ends_with(b"}")).unwrap_or(bytes);
            if is_comment(bytes) {
                self.comments += 1;
            } else if is_last && is_unfinished(bytes) {
                let text = Err(Problem::new("the file is truncated: it ends inside this document"));
                (self.each)(Piece { line, bytes, text })?;
            } else if !bytes.is_empty() {
                (self.each)(Piece::new(line, bytes))?;
            }
        }
        Ok(())
    }

    fn values(&mut self) -> Result<()> {
        let mut in_array = false;
        while let Some(next) = self.window.skip_space()? {
            match (next, in_array) {
                (b',', _) | (b'[', false) | (b']', true) => {
                    in_array ^= next != b',';
                    self.window.take(1);
                }
                (b'{' | b'[' | b'"' | b'-' | b'0'..=b'9' | b't' | b'f' | b'n', _) => self.value()?,
                _ => self.comment()?,
            }
        }
        if in_array { Err(truncated(&self.window.place(0), "the JSON array")) } else { Ok(()) }
    }

    fn value(&mut self) -> Result<()> {
        let line = self.window.line();
        let mut scanner = Scanner::default();
        let length = match (self.window.measure(|bytes| scanner.scan(bytes))?, scanner.fault) {
            (Extent::TooLong, None) => return (self.each)(Piece::too_long(line)),
            (Extent::TooLong, Some(_)) => {
                return Err(Error::input(format!("{}, line {line}: {TOO_LONG}", self.window.name())));
            }
            (_, Some(Fault::TooDeep)) => {
                return Err(Error::input(format!(
                    "{}: the JSON is nested deeper than the limit of {MAX_DEPTH} levels",
                    self.window.place(0)
                )));
            }
            (Extent::Whole(length), None) => length,
            (Extent::Whole(_), Some(Fault::Broken)) | (Extent::Unfinished(_), _) => return Err(self.broken()),
        };
        let mut bytes = self.window.take(length);
        if memchr2(b'\n', b'\r', bytes).is_some() {
            join_lines(bytes, &mut self.one_line);
            bytes = &self.one_line;
        }
        (self.each)(Piece::new(line, bytes))
    }

    /// Only a comment or a byte-order mark may stand where no value begins.
    fn comment(&mut self) -> Result<()> {
        if self.window.pending().len() < BYTE_ORDER_MARK.len() {
            self.window.fill()?;
        }
        if self.window.pending().starts_with(BYTE_ORDER_MARK) {
            self.window.take(BYTE_ORDER_MARK.len());
            return Ok(());
        }
        if !is_comment(self.window.pending()) {
            return Err(self.broken());
        }
        let place = self.window.place(0);
        match self.window.measure_line()? {
            Extent::Whole(length) | Extent::Unfinished(length) => self.window.take_line(length),
            Extent::TooLong => return Err(Error::input(format!("{place}: {TOO_LONG}"))),
        };
        self.comments += 1;
        Ok(())
    }

    /// The error for a value whose end cannot be found. A real parser says best where it goes wrong.
    fn broken(&self) -> Error {
        let cause = syntax_error(self.window.pending()).filter(|cause| !cause.is_eof());
        let Some(cause) = cause else { return truncated(&self.window.place(0), "this document") };
        let line = self.window.line() + cause.line().saturating_sub(1) as u64;
        Error::hinted(
            format!("{}, line {line}: {}", self.window.name(), Problem::invalid_json(&cause).message),
            "mend the quotes or brackets there: without them, the documents that follow cannot be told apart",
        )
    }
}

fn syntax_error(bytes: &[u8]) -> Option<serde_json::Error> {
    serde_json::from_slice::<IgnoredAny>(bytes).err()
}

fn is_unfinished(bytes: &[u8]) -> bool {
    bytes.starts_with(b"{") && syntax_error(bytes).is_some_and(|cause| cause.is_eof())
}

/// Drops the white space between tokens, so that a stored document is one line.
fn join_lines(value: &[u8], out: &mut Vec<u8>) {
    let is_word = |byte: &u8| !b"{}[],:\"".contains(byte);
    let (mut in_string, mut escaped, mut gap) = (false, false, false);
    out.clear();
    for &byte in value {
        if in_string {
            in_string = escaped || byte != b'"';
            escaped = !escaped && byte == b'\\';
        } else if matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
            gap = true;
            continue;
        } else {
            // `1 2` is a mistake, and must not become 12.
            if gap && is_word(&byte) && out.last().is_some_and(is_word) {
                out.push(b' ');
            }
            (in_string, gap) = (byte == b'"', false);
        }
        out.push(byte);
    }
}

#[derive(Clone, Copy)]
enum Fault {
    TooDeep,
    /// A bracket closes the wrong kind, or a line ends inside a string.
    Broken,
}

/// Finds the end of one value by its brackets and quotes.
#[derive(Default)]
struct Scanner {
    depth: u32,
    /// A stack of the open brackets: 1 for an object, 0 for an array.
    objects: u128,
    in_string: bool,
    escaped: bool,
    fault: Option<Fault>,
}

impl Scanner {
    fn scan(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            if self.in_string && !self.escaped {
                at += memchr3(b'"', b'\\', b'\n', &bytes[at..])?;
            }
            let byte = *bytes.get(at)?;
            at += 1;
            match (byte, self.in_string) {
                _ if self.escaped => self.escaped = false,
                (b'\\', true) => self.escaped = true,
                (b'\n', true) => return self.fail(Fault::Broken, at),
                (b'"', _) => self.in_string ^= true,
                (b'{' | b'[', _) if self.depth == MAX_DEPTH => return self.fail(Fault::TooDeep, at),
                (b'{' | b'[', _) => {
                    self.depth += 1;
                    self.objects = self.objects << 1 | u128::from(byte == b'{');
                }
                // The end of a bare word, such as `null`.
                (b',' | b']' | b'}' | b' ' | b'\t' | b'\n' | b'\r', _) if self.depth == 0 => {
                    return Some(at - 1);
                }
                (b'}' | b']', _) if (self.objects & 1 == 1) != (byte == b'}') => {
                    return self.fail(Fault::Broken, at);
                }
                (b'}' | b']', _) => {
                    self.depth -= 1;
                    self.objects >>= 1;
                }
                _ => continue,
            }
            if self.depth == 0 && !self.in_string {
                return Some(at);
            }
        }
    }

    fn fail(&mut self, fault: Fault, at: usize) -> Option<usize> {
        self.fault = Some(fault);
        Some(at)
    }
}
