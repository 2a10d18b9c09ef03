//! A checked copy of the documents in the work directory, which every engine loads.

use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use shardwell_bench_worker::lines::for_each_line;
use shardwell_bench_worker::schema::Schema;

use crate::options::DataOptions;

/// A field that none of this many first documents has is left out of the schema.
const SCHEMA_SAMPLE: usize = 1000;

type Object = Map<String, Value>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Dataset {
    /// Holds the documents and their indexes. Its name stands for the input and the options.
    #[serde(skip)]
    pub dir: PathBuf,
    pub schema: Schema,
    pub docs: u64,
    pub bytes: u64,
}

impl Dataset {
    /// The documents that the options describe, each with an id of its own.
    pub fn prepare(options: &DataOptions, work: &Path) -> Result<Self> {
        let input = options.corpus.clone().map_or_else(|| standard_corpus(work), Ok)?;
        let schema = schema_of(&input, options)?;
        let (metadata, mut hasher) = (fs::metadata(&input)?, DefaultHasher::new());
        (metadata.len(), metadata.modified()?, input.canonicalize()?).hash(&mut hasher);
        (&schema, options.limit).hash(&mut hasher);
        Dataset::once(work.join(format!("bench-{:012x}", hasher.finish() >> 16)), &schema, |out| {
            let mut ids = HashSet::new();
            for_each_line(&input, options.limit.unwrap_or(usize::MAX), |line| {
                let given = schema.id_of(line)?;
                let id = given.clone().unwrap_or_else(|| format!("line-{}", ids.len() + 1));
                ensure!(ids.insert(id.clone()), "the id {id:?} is used twice; name a unique --id-field");
                if given.is_some() {
                    return Ok(writeln!(out, "{line}")?);
                }
                let mut document: Object = serde_json::from_str(line)?;
                document.insert(schema.id.clone(), id.into());
                Ok(writeln!(out, "{}", Value::Object(document))?)
            })?;
            Ok(ids.len() as u64)
        })
    }

    /// These documents `copies` times over, under new ids.
    pub fn repeated(&self, copies: u64) -> Result<Self> {
        Dataset::once(self.dir.with_extension(format!("times-{copies}")), &self.schema, |out| {
            for copy in 0..copies {
                for_each_line(&self.file(), usize::MAX, |line| {
                    let span = self.schema.id_span(line)?;
                    let written = &line[span.clone()];
                    let id = written.strip_prefix('"').and_then(|id| id.strip_suffix('"')).unwrap_or(written);
                    Ok(writeln!(out, "{}\"{copy}~{id}\"{}", &line[..span.start], &line[span.end..])?)
                })?;
            }
            Ok(self.docs * copies)
        })
    }

    /// The same text in fewer and longer documents.
    pub fn joined(&self, each: usize) -> Result<Self> {
        Dataset::once(self.dir.with_extension(format!("joined-{each}")), &self.schema, |out| {
            let (mut pending, field) = (Vec::new(), self.schema.searched());
            for_each_line(&self.file(), usize::MAX, |line| {
                pending.push(serde_json::from_str(line)?);
                if pending.len() == each { write_joined(&mut pending, field, out) } else { Ok(()) }
            })?;
            write_joined(&mut pending, field, out)?;
            Ok(self.docs.div_ceil(each as u64))
        })
    }

    /// Has `write` make the documents and count them, unless an earlier run has.
    fn once(
        dir: PathBuf,
        schema: &Schema,
        write: impl FnOnce(&mut BufWriter<File>) -> Result<u64>,
    ) -> Result<Self> {
        let summary = dir.join("dataset.json");
        if let Some(saved) = fs::read(&summary).ok().and_then(|saved| serde_json::from_slice(&saved).ok()) {
            return Ok(Dataset { dir, ..saved });
        }
        eprintln!("writing the documents to {}", dir.display());
        fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let mut dataset = Dataset { dir, schema: schema.clone(), docs: 0, bytes: 0 };
        let mut out = BufWriter::with_capacity(1 << 20, File::create(dataset.file())?);
        dataset.docs = write(&mut out)?;
        let file = out.into_inner()?;
        // Otherwise the first engine to load would share the disk with these writes.
        file.sync_all()?;
        dataset.bytes = file.metadata()?.len();
        fs::write(summary, serde_json::to_vec(&dataset)?)?;
        Ok(dataset)
    }

    pub fn file(&self) -> PathBuf {
        self.dir.join("documents.ndjson")
    }

    pub fn description(&self) -> String {
        format!("{} in {:.1} MB", self.docs, self.bytes as f64 / 1e6)
    }
}

/// Writes the first document with the text of all, and empties the list.
fn write_joined(documents: &mut Vec<Object>, field: &str, out: &mut impl Write) -> Result<()> {
    let texts: Vec<&str> = documents.iter().filter_map(|document| document.get(field)?.as_str()).collect();
    let text = texts.join("\n");
    if let Some(mut first) = documents.drain(..).next() {
        first.insert(field.to_owned(), text.into());
        writeln!(out, "{}", Value::Object(first))?;
    }
    Ok(())
}

fn schema_of(input: &Path, options: &DataOptions) -> Result<Schema> {
    let mut seen = HashSet::new();
    for_each_line(input, SCHEMA_SAMPLE, |line| {
        let document: Object = serde_json::from_str(line).context("expected one JSON object a line")?;
        seen.extend(document.into_iter().map(|(name, _)| name));
        Ok(())
    })?;
    // Taking a name out of `seen` gives a field that is listed twice its first role only.
    let mut present = |names: &[String]| -> Vec<String> {
        names.iter().filter(|name| seen.remove(*name)).cloned().collect()
    };
    let schema = Schema {
        id: options.id_field.clone(),
        texts: present(&options.text_fields),
        keywords: present(&options.keyword_fields),
        integers: present(&options.integer_fields),
    };
    ensure!(
        !schema.texts.is_empty(),
        "{} has no document with a field {}; name its text with --text-fields",
        input.display(),
        options.text_fields.join(" or ")
    );
    Ok(schema)
}

fn standard_corpus(work: &Path) -> Result<PathBuf> {
    let dir = work.join("corpus");
    let file = dir.join("corpus.ndjson");
    if !file.exists() {
        eprintln!("building the standard corpus in {} (downloads 280 MB)", dir.display());
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/make_corpus.py");
        let status = Command::new("python3").arg(script).arg(&dir).status();
        ensure!(
            status.is_ok_and(|status| status.success()),
            "cannot build the standard corpus, which needs python3 and Debian 12's apt-get; \
             or give your own documents with --corpus"
        );
    }
    Ok(file)
}
