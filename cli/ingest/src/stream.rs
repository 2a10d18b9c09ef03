//! Opening files and pipes, once or twice, under a watch that counts the bytes and can stop the reading.

use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, SystemTime};

use encoding_rs::Encoding;

use crate::error::{Error, Result, Within, no_scratch_space};
use crate::options::Format;
use crate::text;
use crate::window::Window;

/// Told of each read's size, and of 0 now and then while a pipe is silent. Its error ends the reading.
pub type Watch = Rc<dyn Fn(u64) -> io::Result<()>>;

/// Short enough that Ctrl-C feels immediate.
const PATIENCE: Duration = Duration::from_millis(50);

/// The capacity of a pipe on Linux.
const PIPE_BYTES: usize = 64 << 10;

/// Whether the path is `-`.
pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether it can be read only once, as standard input or a named pipe can.
pub fn is_pipe(path: &Path) -> bool {
    is_stdin(path) || path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// What messages call the file.
pub fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
}

pub fn open_bytes(path: &Path) -> Result<Box<dyn Read + Send>> {
    if is_stdin(path) {
        return Ok(Box::new(io::stdin()));
    }
    if path.is_dir() {
        let pattern = path.join("*");
        return Err(Error::hinted(
            format!("{} is a directory", path.display()),
            format!(
                "a folder loads only into a local index, and not beside files; or name the files in it, as in {}",
                pattern.display()
            ),
        ));
    }
    Ok(Box::new(File::open(path).within(|| format!("cannot read {}", path.display()))?))
}

/// One input. A file is open only while it is read, so a load can have any number of them.
pub struct Source {
    path: PathBuf,
    encoding: Option<&'static Encoding>,
    pub watch: Watch,
    size: Option<u64>,
    /// A pipe that has not been read past its head.
    pipe: Option<Window>,
    /// The text of a pipe that must be read twice.
    spool: Option<File>,
}

impl Source {
    pub fn new(path: &Path, encoding: Option<&'static Encoding>, watch: &Watch) -> Result<Self> {
        let file = fs::metadata(path).ok().filter(|metadata| metadata.is_file() && !is_stdin(path));
        let size = file.map(|metadata| metadata.len());
        let mut source =
            Self { path: path.to_owned(), encoding, watch: watch.clone(), size, pipe: None, spool: None };
        if size.is_none() {
            source.pipe = Some(source.decode(Pipe::new(open_bytes(path)?, watch.clone())?)?);
        }
        Ok(source)
    }

    /// Unknown for a pipe.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// The start of the text, which stays unread.
    pub fn head(&mut self) -> Result<Head> {
        let peek = |window: &mut Window| {
            window.fill()?;
            let (text, container) =
                (String::from_utf8_lossy(window.pending()), text::container(window.pending()));
            Ok(Head { text: text.into_owned(), whole: window.ended(), container })
        };
        match (&mut self.pipe, &mut self.spool) {
            (Some(window), _) => peek(window),
            (None, Some(spool)) => {
                spool.rewind()?;
                peek(&mut Window::new(name(&self.path), Box::new(spool.try_clone()?)))
            }
            (None, None) => peek(&mut self.decode(open_bytes(&self.path)?)?),
        }
    }

    /// Copies a pipe to a temporary file, so that [`Self::open`] works more than once.
    pub fn make_repeatable(&mut self) -> Result<()> {
        if let Some(window) = self.pipe.take() {
            self.spool = Some(spooled(window)?);
        }
        Ok(())
    }

    /// The bytes of a [container](text::container), in a file that can be read in any order.
    #[cfg(any(feature = "parquet", feature = "xlsx"))]
    pub fn seekable(&mut self) -> Result<File> {
        if self.size.is_some() {
            let (mut file, mut head) = (File::open(&self.path)?, Vec::new());
            Read::by_ref(&mut file).take(text::SIGNATURE_BYTES).read_to_end(&mut head)?;
            if text::container(&head).is_some() {
                file.rewind()?;
                return Ok(file);
            }
        }
        spooled(self.open()?)
    }

    /// From now on, its text is that of this file.
    #[cfg(feature = "xlsx")]
    pub fn replace(&mut self, text: File) -> Result<()> {
        (self.size, self.spool) = (Some(text.metadata()?.len()), Some(text));
        Ok(())
    }

    /// When a file was last written to.
    pub fn modified(&self) -> Option<SystemTime> {
        self.size.and_then(|_| fs::metadata(&self.path).ok()?.modified().ok())
    }

    pub fn open(&mut self) -> Result<Window> {
        if let Some(window) = self.pipe.take() {
            return Ok(window);
        }
        let watch = self.watch.clone();
        let Some(spool) = &mut self.spool else {
            return self.decode(Watched { inner: open_bytes(&self.path)?, watch });
        };
        spool.rewind()?;
        Ok(Window::new(name(&self.path), Box::new(Watched { inner: spool.try_clone()?, watch })))
    }

    fn decode(&self, bytes: impl Read + 'static) -> Result<Window> {
        let name = name(&self.path);
        let text = text::decode(&name, Box::new(bytes), self.encoding)?;
        Ok(Window::new(name, text))
    }
}

fn spooled(mut window: Window) -> Result<File> {
    let mut spool = tempfile::tempfile().map_err(no_scratch_space)?;
    while !window.pending().is_empty() || window.fill()? {
        spool.write_all(window.take(window.pending().len())).map_err(no_scratch_space)?;
    }
    spool.rewind()?;
    Ok(spool)
}

/// Enough of a file's start to tell its format.
pub struct Head {
    pub text: String,
    /// Whether the file ends here too.
    pub whole: bool,
    pub container: Option<Format>,
}

struct Watched<R> {
    inner: R,
    watch: Watch,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(out)?;
        (self.watch)(length as u64)?;
        Ok(length)
    }
}

/// What a pipe has given so far. It is disconnected at the end.
pub type Chunks = Receiver<io::Result<Vec<u8>>>;

/// Reads on a thread of its own, because a signal does not end a wait on a silent pipe.
pub fn read_apart(mut bytes: Box<dyn Read + Send>) -> io::Result<Chunks> {
    let (sender, chunks) = mpsc::sync_channel(4);
    thread::Builder::new().spawn(move || {
        let mut buffer = vec![0; PIPE_BYTES];
        loop {
            let chunk = match bytes.read(&mut buffer) {
                Ok(0) => return,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                read => read.map(|length| buffer[..length].to_vec()),
            };
            if sender.send(chunk).is_err() {
                return;
            }
        }
    })?;
    Ok(chunks)
}

struct Pipe {
    chunks: Chunks,
    chunk: Cursor<Vec<u8>>,
    watch: Watch,
}

impl Pipe {
    fn new(bytes: Box<dyn Read + Send>, watch: Watch) -> io::Result<Self> {
        Ok(Self { chunks: read_apart(bytes)?, chunk: Cursor::default(), watch })
    }
}

impl Read for Pipe {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.chunk.read(out)?;
            (self.watch)(length as u64)?;
            if length > 0 || out.is_empty() {
                return Ok(length);
            }
            match self.chunks.recv_timeout(PATIENCE) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
    }
}
