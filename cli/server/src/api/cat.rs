//! The columns and rows of the `_cat` tables.

use shardwell::{Leniency, TemplateKind};

use super::table::{Cell, Column, table};
use super::{entries_among, is_among, leniency, open_or_closed, searched, snapshots, unhidden};
use crate::error::Result;
use crate::node::{Entry, NAME, Node};
use crate::reply::Reply;
use crate::request::Request;

const INDEX_COLUMNS: &[Column] = &[
    ("health", "h", "green, yellow or red"),
    ("status", "s", "open or close"),
    ("index", "i,idx", "its name"),
    ("uuid", "id", "what tells it from another that had its name"),
    ("pri", "p,shards.primary,shardsPrimary", "its shards"),
    ("rep", "r,shards.replica,shardsReplica", "its replicas, which is none"),
    ("docs.count", "dc,docsCount", "its documents"),
    ("docs.deleted", "dd,docsDeleted", "deleted documents that take space until a merge"),
    ("store.size", "ss,storeSize", "the size of its files"),
    ("pri.store.size", "pss", "the same"),
    ("creation.date", "cd", "when it was made, in milliseconds since 1970"),
    ("creation.date.string", "cds", "the same as a date"),
];

pub fn indices(node: &Node, request: &Request) -> Result<Reply> {
    let health = request.params.choice("health", &["green", "yellow", "red"])?.map(Cell::text);
    let mut rows: Vec<_> = open_or_closed(node, request)?.iter().map(|entry| index_row(entry)).collect();
    rows.retain(|row| health.as_ref().is_none_or(|health| row[0] == *health));
    table(INDEX_COLUMNS, INDEX_COLUMNS.len() - 2, rows, request)
}

fn index_row(entry: &Entry) -> Vec<Cell> {
    // One damaged index must not hide the others.
    let Ok(snapshot) = entry.snapshot() else {
        let mut row: Vec<_> = ["red", "open", &entry.name].map(Cell::text).into();
        row.resize_with(INDEX_COLUMNS.len(), || Cell::Unknown);
        return row;
    };
    let (shards, is_closed) = (snapshot.shard_stats(), snapshot.is_closed());
    let status = if is_closed { "close" } else { "open" };
    let mut row: Vec<_> =
        [entry.colour().name(), status, &entry.name, snapshot.uuid()].map(Cell::text).into();
    row.extend([Cell::number(shards.len() as u64), Cell::number(0)]);
    let (deleted, bytes) =
        shards.iter().fold((0, 0), |sums, shard| (sums.0 + shard.deleted, sums.1 + shard.bytes));
    let figures =
        [Cell::number(snapshot.docs()), Cell::number(deleted), Cell::Bytes(bytes), Cell::Bytes(bytes)];
    row.extend(figures.map(|figure| if is_closed { Cell::Unknown } else { figure }));
    let date = snapshot.created().and_then(|millis| jiff::Timestamp::from_millisecond(millis).ok());
    row.push(snapshot.created().map_or(Cell::Unknown, Cell::number));
    row.push(date.map_or(Cell::Unknown, |date| Cell::Text(format!("{date:.3}"))));
    row
}

pub fn shards(node: &Node, request: &Request) -> Result<Reply> {
    const COLUMNS: &[Column] = &[
        ("index", "i,idx", "its index"),
        ("shard", "s,sh", "its number"),
        ("prirep", "p,pr", "p, as every shard is a primary"),
        ("state", "st", "STARTED"),
        ("docs", "d,dc", "its documents"),
        ("store", "sto", "the size of its files"),
        ("ip", "ip", "the loopback address"),
        ("node", "n", "the server's name"),
    ];
    let mut rows = Vec::new();
    for snapshot in snapshots(&entries_among(node, request, Leniency::default())?)? {
        rows.extend(snapshot.shard_stats().into_iter().map(|shard| {
            let (name, number, text) = (Cell::text(snapshot.name()), Cell::number(shard.shard), Cell::text);
            let (docs, bytes) = (Cell::number(shard.docs), Cell::Bytes(shard.bytes));
            vec![name, number, text("p"), text("STARTED"), docs, bytes, text("127.0.0.1"), text(NAME)]
        }));
    }
    table(COLUMNS, COLUMNS.len(), rows, request)
}

pub fn count(node: &Node, request: &Request) -> Result<Reply> {
    const COLUMNS: &[Column] = &[
        ("epoch", "t,time", "the seconds since 1970"),
        ("timestamp", "ts,hms,hhmmss", "the time of day"),
        ("count", "dc,docs.count,docsCount", "the documents"),
    ];
    let snapshots = searched(node, request.index(), request.params)?;
    let docs = shardwell::Snapshot::count_all(&snapshots, &shardwell::SearchRequest::default())?;
    let now = jiff::Timestamp::now();
    let row = vec![
        Cell::number(now.as_second()),
        Cell::Text(now.strftime("%H:%M:%S").to_string()),
        Cell::number(docs),
    ];
    table(COLUMNS, COLUMNS.len(), vec![row], request)
}

pub fn aliases(node: &Node, request: &Request) -> Result<Reply> {
    const COLUMNS: &[Column] = &[
        ("alias", "a", "its name"),
        ("index", "i,idx", "one of its indexes"),
        ("filter", "f,fi", "* if it has a filter"),
        ("routing.index", "ri,routingIndex", "the routing key of writes"),
        ("routing.search", "rs,routingSearch", "the routing keys of searches"),
        ("is_write_index", "w,isWriteIndex", "whether this index takes its writes"),
    ];
    let shows_hidden = request.params.get("expand_wildcards").is_none()
        || leniency(request.params, unhidden())?.matches_hidden();
    let aliases = node.catalog().aliases()?;
    let mut rows = Vec::new();
    for (alias, index, options) in aliases.iter() {
        if is_named(request, alias) && (shows_hidden || options.is_hidden != Some(true)) {
            let writes = options.is_write_index.map(|writes| writes.to_string());
            let filter = options.filter.as_ref().map(|_| "*");
            let (to_write, to_search) = (options.index_routing.as_deref(), options.search_routing.as_deref());
            let cells = [Some(alias), Some(index), filter, to_write, to_search, writes.as_deref()];
            rows.push(cells.map(|cell| Cell::text(cell.unwrap_or("-"))).into());
        }
    }
    table(COLUMNS, COLUMNS.len(), rows, request)
}

pub fn templates(node: &Node, request: &Request) -> Result<Reply> {
    const COLUMNS: &[Column] = &[
        ("name", "n", "its name"),
        ("index_patterns", "t", "the indexes that it is for"),
        ("order", "o,p", "its order or priority"),
        ("version", "v", "the number that it was given"),
        ("composed_of", "c", "its components"),
    ];
    let (templates, mut rows) = (node.catalog().templates()?, Vec::new());
    let list = |items: &[String]| Cell::Text(format!("[{}]", items.join(", ")));
    for kind in [TemplateKind::Legacy, TemplateKind::Index] {
        for (name, template) in templates.of_kind(kind).filter(|(name, _)| is_named(request, name)) {
            rows.push(vec![
                Cell::text(name),
                list(&template.index_patterns),
                Cell::number(template.priority.unwrap_or(0)),
                template.version.map_or(Cell::Unknown, Cell::number),
                if kind == TemplateKind::Index { list(&template.composed_of) } else { Cell::text("") },
            ]);
        }
    }
    table(COLUMNS, COLUMNS.len(), rows, request)
}

fn is_named(request: &Request, name: &str) -> bool {
    is_among(request.part("name").unwrap_or("*"), name)
}
