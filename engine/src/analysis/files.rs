//! Word lists in files, which analysis settings name by parameters such as `synonyms_path`.
//!
//! An index must analyse alike wherever it is opened, so it never reads such a file. The lines are copied into the
//! definition before that is read, and only from a folder that the caller names.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use crate::error::{Error, Result};
use crate::json::{self, MAX_BODY_BYTES, Object};

/// Each parameter that names a file, with the one that takes its lines.
const LISTS: [(&str, &str); 12] = [
    ("articles_path", "articles"),
    ("common_words_path", "common_words"),
    ("keep_words_path", "keep_words"),
    ("keywords_path", "keywords"),
    ("mappings_path", "mappings"),
    ("protected_words_path", "protected_words"),
    ("rules_path", "rules"),
    ("stem_exclusion_path", "stem_exclusion"),
    ("stopwords_path", "stopwords"),
    ("synonyms_path", "synonyms"),
    ("type_table_path", "type_table"),
    ("word_list_path", "word_list"),
];

/// A folder of the word lists that analysis settings name by a path, as with `synonyms_path`.
///
/// A [`Definition`](crate::Definition) refuses such paths. Copy the lists into its JSON first:
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("same.txt"), "couch, sofa\n")?;
/// let filter = serde_json::json!({"type": "synonym", "synonyms_path": "same.txt"});
/// let mut body = serde_json::json!({"settings": {"analysis": {"filter": {"same": filter}}}});
/// shardwell::WordLists::new(folder.path()).copy_into(&mut body)?;
/// let definition = shardwell::Definition::from_value(&body)?;
/// assert_eq!(definition.settings()["index"]["analysis"]["filter"]["same"]["synonyms"][0], "couch, sofa");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct WordLists {
    folder: PathBuf,
}

impl WordLists {
    /// Paths will be taken as relative to `folder`. One that leads out of it, also by a link, is refused.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// Replaces each path by the lines of its file, in the body of an index, a template or an analyze request.
    /// The files are UTF-8, and at most 100 MiB together. Blank lines, and those that start with `#`, are left out.
    pub fn copy_into(&self, body: &mut Value) -> Result<()> {
        let is_analyze_request = body.get("text").is_some();
        let mut room = MAX_BODY_BYTES;
        self.copy_below(body, is_analyze_request, &mut room)
    }

    /// [`Self::copy_into`], for a body that is text. A blank one stays as it is.
    #[doc(hidden)]
    pub fn copy_into_json(&self, body: &str) -> Result<String> {
        if body.trim().is_empty() {
            return Ok(body.to_owned());
        }
        let mut body = json::parse(body, "the body")?;
        self.copy_into(&mut body)?;
        Ok(body.to_string())
    }

    fn copy_below(&self, value: &mut Value, in_analysis: bool, room: &mut usize) -> Result<()> {
        let entries = match value {
            Value::Array(items) => {
                return items.iter_mut().try_for_each(|item| self.copy_below(item, in_analysis, room));
            }
            Value::Object(entries) => entries,
            _ => return Ok(()),
        };
        let mut copied = Vec::new();
        for (key, value) in entries.iter_mut() {
            // Settings may be nested, or have dots in their keys.
            let in_analysis = in_analysis || key.split('.').any(|name| name == "analysis");
            let name = key.rsplit('.').next().unwrap_or_default();
            match (LISTS.iter().find(|(path_key, _)| *path_key == name), value.as_str()) {
                (Some((_, list_key)), Some(path)) if in_analysis => {
                    let lines =
                        self.lines(path, room).map_err(|error| error.within(format!("{name} {path:?}")))?;
                    copied.push((
                        key.clone(),
                        format!("{}{list_key}", &key[..key.len() - name.len()]),
                        lines,
                    ));
                }
                // A field may have any name, and `_meta` any content.
                _ if key == "mappings" => {}
                _ => self.copy_below(value, in_analysis, room)?,
            }
        }
        for (path_key, list_key, lines) in copied {
            if entries.insert(list_key.clone(), lines).is_some() {
                return Err(Error::argument(format!("give {list_key:?} or {path_key:?}, not both")));
            }
            entries.shift_remove(&path_key);
        }
        Ok(())
    }

    fn lines(&self, path: &str, room: &mut usize) -> Result<Value> {
        let path = self.resolve(Path::new(path))?;
        let mut text = String::new();
        File::open(&path)
            .and_then(|file| file.take(*room as u64 + 1).read_to_string(&mut text))
            .map_err(|cause| Error::io("read", &path, cause))?;
        *room = room
            .checked_sub(text.len())
            .ok_or_else(|| Error::limit("the word lists are larger than the limit of 100 MiB"))?;
        let lines = text.trim_start_matches('\u{FEFF}').lines().map(str::trim_ascii);
        Ok(lines.filter(|line| super::lists::is_rule(line)).collect())
    }

    fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let outside = || Error::argument("the path must name a file inside the folder of word lists");
        // Decided by the text alone, so that an error tells nothing about what lies outside.
        if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(outside());
        }
        let folder = self.folder.canonicalize().map_err(|cause| Error::io("open", &self.folder, cause))?;
        match folder.join(path).canonicalize() {
            Ok(file) if file.starts_with(&folder) && file.is_file() => Ok(file),
            Ok(_) => Err(outside()),
            Err(cause) => Err(Error::argument(format!("the folder of word lists has no such file: {cause}"))),
        }
    }
}

/// Refuses a path that was not replaced by its list.
pub(super) fn refuse_paths(options: &mut Object<'_>) -> Result<()> {
    match LISTS.iter().find(|(path_key, _)| options.get(path_key).is_some()) {
        Some((path_key, list_key)) => Err(Error::unsupported(format!(
            "{path_key:?} names a file, and no folder of word lists was given"
        ))
        .with_hint(format!("name the folder with --word-lists DIR, or list the entries in {list_key:?}"))),
        None => Ok(()),
    }
}
