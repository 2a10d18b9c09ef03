//! Generated documents whose words follow Zipf's law, so that these benchmarks need no corpus.

use fastrand::Rng;
use serde_json::json;
use shardwell::{Definition, Index, Op, Result, Writer};
use tempfile::TempDir;

pub const FIELD: &str = "body";
const VOCABULARY: f64 = 200_000.0;

/// The word of this rank in frequency, counted from 1.
pub fn word(rank: u32) -> String {
    let letters = std::iter::successors(Some(rank), |rest| Some(rest / 26).filter(|&rest| rest > 0));
    letters.flat_map(|rest| [char::from(b'a' + (rest % 26) as u8), 'o']).collect()
}

/// The same texts in every run, of 10 to 70 words each.
pub fn texts(count: usize) -> Vec<String> {
    let mut random = Rng::with_seed(1);
    let text = |_| {
        let words = (0..random.usize(10..=70)).map(|_| word(VOCABULARY.powf(random.f64()) as u32));
        words.collect::<Vec<_>>().join(" ")
    };
    (0..count).map(text).collect()
}

pub fn sources(count: usize) -> Vec<String> {
    texts(count).iter().map(|text| json!({FIELD: text, "length": text.len()}).to_string()).collect()
}

pub fn definition(shards: u32, codec: &str) -> Definition {
    let body = json!({
        "settings": {"number_of_shards": shards, "codec": codec},
        "mappings": {"properties": {FIELD: {"type": "text"}, "length": {"type": "long"}}},
    });
    Definition::from_json(&body.to_string()).expect("the definition is valid")
}

/// An index that is removed when this is dropped.
pub struct Fixture {
    pub index: Index,
    _dir: TempDir,
}

impl Fixture {
    /// Commits the sources in `parts` equal parts. Each has its place in the list as its id.
    pub fn new(definition: &Definition, sources: &[String], parts: usize) -> Result<Self> {
        let dir = tempfile::tempdir().expect("a temporary directory can be made");
        let index = Index::create(dir.path().join("bench"), definition)?;
        let (mut writer, size) = (index.writer()?, sources.len().div_ceil(parts).max(1));
        for (part, sources) in sources.chunks(size).enumerate() {
            write(&mut writer, part * size, sources)?;
        }
        Ok(Fixture { index, _dir: dir })
    }

    /// One shard of one segment.
    pub fn merged(codec: &str, sources: &[String]) -> Result<Self> {
        let fixture = Fixture::new(&definition(1, codec), sources, 1)?;
        fixture.index.writer()?.merge(1)?;
        Ok(fixture)
    }
}

pub fn write(writer: &mut Writer, first_id: usize, sources: &[String]) -> Result<()> {
    for (id, source) in (first_id..).zip(sources) {
        writer.apply(Op::index(source.as_str()).id(&id.to_string()))?;
    }
    writer.commit()
}
