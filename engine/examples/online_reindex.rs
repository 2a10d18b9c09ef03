//! From 2 shards to 5 while another thread writes: `cargo run --example online_reindex`.

use shardwell::{Definition, Index, Op, ReindexOptions};

fn write_batch(index: &Index, batch: u32) -> shardwell::Result<()> {
    // A writer that lets go of the lock between batches leaves room for the switch.
    let mut writer = index.writer()?;
    for number in batch * 1000..(batch + 1) * 1000 {
        writer.apply(Op::index(&format!(r#"{{"reading": {number}}}"#)).id(&number.to_string()))?;
    }
    writer.commit()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = tempfile::tempdir()?;
    let index = Index::create(data.path().join("readings"), &Definition::default().with_shards(2)?)?;
    write_batch(&index, 0)?;

    let (report, written) = std::thread::scope(|scope| {
        let writing = scope.spawn(|| (1..20).try_for_each(|batch| write_batch(&index, batch)));
        (index.reindex(&ReindexOptions::shards(5), |progress| println!("{progress:?}")), writing.join())
    });
    written.map_err(|_| "the writing thread panicked")??;
    let shards = report?.to_shards;
    index.finalize()?;

    println!("{} documents on {shards} shards", index.snapshot()?.docs());
    Ok(())
}
