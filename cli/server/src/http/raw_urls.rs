//! Takes the URLs that curl sends as they were typed, such as `?q=year:>1900`.
//!
//! Elasticsearch takes characters in a URL that hyper refuses before any route sees the request. So they are
//! percent-encoded on their way in. To find each request line, and to leave every body as it is, this follows
//! the framing of the connection's requests.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use percent_encoding::{AsciiSet, percent_encode};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::TcpStream;

/// Bytes beyond ASCII are always encoded too.
const RAW: &AsciiSet = &AsciiSet::EMPTY
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Reads one connection, with the URLs of its request lines encoded.
#[derive(Default)]
pub struct Escaping {
    framing: Framing,
    /// Encoded input that the reader has not taken yet.
    pending: VecDeque<u8>,
}

impl Escaping {
    pub fn poll_read(
        &mut self,
        socket: &mut TcpStream,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { framing, pending } = self;
        if pending.is_empty() {
            let start = buffer.filled().len();
            ready!(Pin::new(socket).poll_read(cx, buffer))?;
            if let Cow::Owned(escaped) = framing.escape(&buffer.filled()[start..]) {
                *pending = escaped.into();
                buffer.set_filled(start);
            }
        }
        let bytes = pending.len().min(buffer.remaining());
        buffer.put_slice(&pending.make_contiguous()[..bytes]);
        pending.drain(..bytes);
        Poll::Ready(Ok(()))
    }
}

/// What the next byte of a connection belongs to.
#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    RequestLine,
    Headers {
        body_bytes: u64,
        is_chunked: bool,
    },
    Body {
        left: u64,
    },
    ChunkSize,
    /// With the line break that ends it.
    Chunk {
        left: u64,
    },
    Trailers,
    /// After a length that cannot be read. Nothing more is changed, and hyper refuses the request.
    Lost,
}

#[derive(Default)]
struct Framing {
    place: Place,
    /// The line so far. hyper ends a connection whose lines are too long.
    line: Vec<u8>,
}

impl Framing {
    /// The connection's next bytes, copied only if some need encoding.
    fn escape<'a>(&mut self, input: &'a [u8]) -> Cow<'a, [u8]> {
        let (mut output, mut copied, mut at) = (Vec::new(), 0, 0);
        while at < input.len() {
            let is_request_line = self.place == Place::RequestLine;
            let piece = &input[at..at + self.advance(&input[at..])];
            let encoded = is_request_line.then(|| Cow::from(percent_encode(piece, RAW)));
            if let Some(encoded) = encoded.filter(|encoded| encoded.len() > piece.len()) {
                output.extend([&input[copied..at], encoded.as_bytes()].concat());
                copied = at + piece.len();
            }
            at += piece.len();
        }
        if copied == 0 {
            return Cow::Borrowed(input);
        }
        output.extend(&input[copied..]);
        Cow::Owned(output)
    }

    /// Moves past the bytes that belong to the present place, and returns how many those are.
    fn advance(&mut self, input: &[u8]) -> usize {
        let available = input.len() as u64;
        let (place, taken) = match self.place {
            Place::Lost => (Place::Lost, available),
            Place::Body { left } if left > available => (Place::Body { left: left - available }, available),
            Place::Body { left } => (Place::RequestLine, left),
            Place::Chunk { left } if left > available => (Place::Chunk { left: left - available }, available),
            Place::Chunk { left } => (Place::ChunkSize, left),
            _ => return self.advance_in_line(input),
        };
        self.place = place;
        taken as usize
    }

    fn advance_in_line(&mut self, input: &[u8]) -> usize {
        let end = memchr::memchr(b'\n', input);
        let taken = end.map_or(input.len(), |end| end + 1);
        self.line.extend(&input[..taken]);
        if end.is_some() {
            self.place = self.place.after(self.line.trim_ascii()).unwrap_or(Place::Lost);
            self.line.clear();
        }
        taken
    }
}

impl Place {
    fn after(self, line: &[u8]) -> Option<Self> {
        Some(match (self, line) {
            (Self::RequestLine | Self::Trailers, []) => Self::RequestLine,
            (Self::RequestLine, _) => Self::Headers { body_bytes: 0, is_chunked: false },
            (Self::Headers { is_chunked: true, .. }, []) => Self::ChunkSize,
            (Self::Headers { body_bytes, .. }, []) => Self::Body { left: body_bytes },
            (Self::Headers { body_bytes, is_chunked }, _) => match value_of(line, b"content-length:") {
                Some(length) => Self::Headers { body_bytes: number(length, 10)?, is_chunked },
                None => {
                    let is_chunked = is_chunked || value_of(line, b"transfer-encoding:").is_some();
                    Self::Headers { body_bytes, is_chunked }
                }
            },
            (Self::ChunkSize, _) => match number(line.split(|&byte| byte == b';').next()?, 16)? {
                0 => Self::Trailers,
                size => Self::Chunk { left: size.checked_add("\r\n".len() as u64)? },
            },
            _ => self,
        })
    }
}

fn value_of<'a>(header: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let (start, value) = header.split_at_checked(name.len())?;
    start.eq_ignore_ascii_case(name).then_some(value)
}

fn number(digits: &[u8], radix: u32) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits.trim_ascii()).ok()?, radix).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_request_lines_change_however_the_input_is_cut() {
        let requests = |url: &str| {
            let decoy = "GET /\"<é> HTTP/1.1\r\n\r\n";
            let (line, length) = (format!("POST {url} HTTP/1.1\r\nX: \"a\"\r\n"), decoy.len());
            format!(
                "{line}Content-Length: {length}\r\n\r\n{decoy}\r\n\
                 {line}Transfer-Encoding: chunked\r\n\r\n{length:x};a=\"b\"\r\n{decoy}\r\n0\r\nY: <\r\n\r\n\
                 {line}\r\n{line}\r\n"
            )
        };
        let (raw, encoded) = (requests("/é?q=a:>\"b\"%20"), requests("/%C3%A9?q=a:%3E%22b%22%20"));
        for size in 1..=raw.len() {
            let mut framing = Framing::default();
            let pieces = raw.as_bytes().chunks(size).flat_map(|piece| framing.escape(piece).into_owned());
            assert_eq!(String::from_utf8(pieces.collect()).unwrap(), encoded, "in pieces of {size}");
        }
    }
}
