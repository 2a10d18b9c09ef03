//! `--word-lists`: where the files are that a body's analysis settings name.

use std::path::{Path, PathBuf};

use anyhow::Result;
use shardwell::WordLists;

use super::request::read_body;

#[derive(clap::Args)]
pub struct WordListFolder {
    /// The folder of the files that synonyms_path and the like name [default: that of --body]
    #[arg(long, value_name = "DIR", value_parser = existing_folder)]
    word_lists: Option<PathBuf>,
}

/// Who will read a definition.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Local,
    /// It has word lists of its own, so a path is left to it unless the flag is given.
    Cluster,
}

impl WordListFolder {
    /// The folder of the flag.
    pub fn named(&self) -> Option<WordLists> {
        self.word_lists.as_ref().map(WordLists::new)
    }

    /// The folder of the flag, or else the one that holds the body. Standard input has none.
    pub fn for_body(&self, file: &Path, reader: Reader) -> Option<WordLists> {
        let beside = file.parent().filter(|_| reader == Reader::Local && file != Path::new("-"));
        // The parent of a bare name is empty.
        self.named().or_else(|| beside.map(|folder| WordLists::new(Path::new(".").join(folder))))
    }

    /// The text of a `--body` file, with the lines of each word list in place of its path.
    pub fn read_body(&self, file: &Path, reader: Reader) -> Result<String> {
        let body = read_body(file)?;
        Ok(match self.for_body(file, reader) {
            Some(lists) => lists.copy_into_json(&body)?,
            None => body,
        })
    }
}

pub fn existing_folder(path: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(path)).filter(|path| path.is_dir()).ok_or("there is no such folder")
}
