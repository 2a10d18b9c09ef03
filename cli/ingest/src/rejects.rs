//! Keeping rejected records as they were written, so that they can be fixed and loaded.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result, Within};
use crate::record::{Origin, Shape};
use crate::stream;

/// The `--rejects` file. Records that cannot share it with the first, such as the rows of a table with
/// another header, go to files beside it: `bad.csv`, `bad.2.csv` and so on.
pub struct Rejects {
    path: PathBuf,
    parts: Vec<Part>,
    /// The file of the part that was written last.
    open: Option<(usize, BufWriter<File>)>,
}

struct Part {
    path: PathBuf,
    shape: Shape,
    header: Vec<u8>,
}

impl Rejects {
    /// Empties the file now, so that a wrong path costs no load and no older rejects pass for new ones.
    pub fn create(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        if stream::is_stdin(path) {
            return Err(Error::usage("--rejects needs a file", "standard output holds the summary"));
        }
        if inputs.iter().any(|input| is_same_file(input, path)) {
            return Err(Error::usage(
                format!("--rejects would overwrite the input {}", path.display()),
                "give another file name",
            ));
        }
        File::create(path).within(|| cannot_write(path))?;
        Ok(Self { path: path.to_owned(), parts: Vec::new(), open: None })
    }

    pub fn keep(&mut self, origin: &Origin<'_>) -> Result<()> {
        if origin.text.is_empty() {
            return Ok(());
        }
        self.write(origin).within(|| cannot_write(&self.path))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.close().within(|| cannot_write(&self.path))
    }

    /// The files that hold records.
    pub fn finish(mut self) -> Result<Vec<PathBuf>> {
        self.flush()?;
        Ok(self.parts.into_iter().map(|part| part.path).collect())
    }

    fn write(&mut self, origin: &Origin<'_>) -> io::Result<()> {
        let header = if origin.shape == Shape::Table { origin.heading } else { &[] };
        let known = self.parts.iter().position(|part| part.shape == origin.shape && part.header == header);
        let number = known.unwrap_or(self.parts.len());
        if known.is_none() {
            let path = if number == 0 { self.path.clone() } else { self.create_sibling()? };
            self.parts.push(Part { path, shape: origin.shape, header: header.to_vec() });
        }
        let file = self.file(number)?;
        if !origin.heading.is_empty() && (known.is_none() || origin.shape != Shape::Table) {
            file.write_all(origin.heading)?;
            file.write_all(b"\n")?;
        }
        file.write_all(origin.text)?;
        file.write_all(b"\n")
    }

    fn file(&mut self, number: usize) -> io::Result<&mut BufWriter<File>> {
        let open = match self.open.take_if(|(open, _)| *open == number) {
            Some(open) => open,
            None => {
                self.close()?;
                (number, BufWriter::new(OpenOptions::new().append(true).open(&self.parts[number].path)?))
            }
        };
        Ok(&mut self.open.insert(open).1)
    }

    fn close(&mut self) -> io::Result<()> {
        self.open.take().map_or(Ok(()), |(_, mut file)| file.flush())
    }

    /// The user did not name this file, so it never replaces one.
    fn create_sibling(&self) -> io::Result<PathBuf> {
        if !self.path.is_file() {
            return Ok(self.path.clone());
        }
        let mut number = self.parts.len();
        loop {
            number += 1;
            let mut path = self.path.with_extension(number.to_string());
            path.add_extension(self.path.extension().unwrap_or_default());
            match File::create_new(&path) {
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.map(|_| path),
            }
        }
    }
}

fn is_same_file(input: &Path, rejects: &Path) -> bool {
    let input = if stream::is_stdin(input) { Path::new("/dev/stdin") } else { input };
    rejects.is_file()
        && fs::canonicalize(input)
            .is_ok_and(|input| fs::canonicalize(rejects).is_ok_and(|path| path == input))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the rejected documents to {}", path.display())
}
