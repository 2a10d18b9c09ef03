//! The field types and options that Elasticsearch and OpenSearch spell differently, or that only one has.
//!
//! shardwell takes the names of both, so a definition is translated only on its way to a cluster.

use serde_json::{Map, Value};

use crate::product::Product;

type Mapping = Map<String, Value>;

/// Names or values that mean the same: Elasticsearch's, then OpenSearch's. The first that fits is taken.
type Pairs = &'static [(&'static str, &'static str)];

const TYPES: Pairs = &[("flattened", "flat_object"), ("dense_vector", "knn_vector")];
const ELEMENTS: Pairs = &[("float", "float"), ("byte", "byte"), ("bit", "binary")];
const SPACES: Pairs = &[
    ("cosine", "cosinesimil"),
    ("l2_norm", "l2"),
    ("max_inner_product", "innerproduct"),
    ("dot_product", "innerproduct"),
    ("l2_norm", "hamming"),
];

/// Options that a make refuses on any field.
const NOT_IN_ELASTICSEARCH: &[&str] = &["boost", "print_format", "skip_list"];
const NOT_IN_OPENSEARCH: &[&str] = &["synthetic_source_keep", "time_series_dimension", "time_series_metric"];

/// Spells one field's mapping as `target` does.
pub(super) fn translate(field: &mut Mapping, target: Product) {
    let kind = field.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
    if target.is_elastic() {
        if kind == "knn_vector" {
            to_dense_vector(field);
        }
        respell(field, ["type", "type"], |kind| in_elasticsearch(TYPES, kind));
    } else if matches!(target, Product::OpenSearch(_)) {
        match kind.as_str() {
            "dense_vector" => to_knn_vector(field),
            // OpenSearch needs the value.
            "constant_keyword" if !field.contains_key("value") => field["type"] = "keyword".into(),
            // Some of its versions keep no column unless they are asked to.
            "wildcard" => _ = field.entry("doc_values").or_insert(true.into()),
            _ => {}
        }
        respell(field, ["type", "type"], |kind| in_opensearch(TYPES, kind));
    }
}

/// Whether `target` has an option on a field of this type, which is translated already.
pub(super) fn takes_option(target: Product, kind: &str, option: &str) -> bool {
    let is_in = |options: &[&str]| options.contains(&option);
    match (target, kind) {
        (Product::OpenSearch(_), "flat_object") => option == "type",
        (Product::OpenSearch(_), "knn_vector") if is_in(&["element_type", "index", "index_options"]) => false,
        (Product::OpenSearch(_), _) => !is_in(NOT_IN_OPENSEARCH),
        (_, "dense_vector") if target.is_elastic() => {
            is_in(&["type", "dims", "element_type", "similarity", "index", "index_options", "meta"])
        }
        _ => !(target.is_elastic() && is_in(NOT_IN_ELASTICSEARCH)),
    }
}

/// What a translated field lacks that a cluster cannot do without.
pub(super) fn obstacle(field: &Mapping) -> Option<&'static str> {
    let is_knn = field.get("type").is_some_and(|kind| kind == "knn_vector");
    (is_knn && !field.contains_key("dimension") && !field.contains_key("model_id"))
        .then_some("a dense_vector without \"dims\", which OpenSearch's knn_vector needs")
}

fn to_knn_vector(field: &mut Mapping) {
    let of_bits = field.get("element_type").is_some_and(|element| element == "bit");
    let is_indexed = field.get("index").is_none_or(|index| index != false);
    rename(field, "dims", "dimension");
    respell(field, ["element_type", "data_type"], |element| in_opensearch(ELEMENTS, element));
    respell(field, ["similarity", "space_type"], |space| in_opensearch(SPACES, space));
    // The two makes have different defaults.
    if of_bits {
        field.insert("space_type".to_owned(), "hamming".into());
    } else if is_indexed {
        field.entry("space_type").or_insert("cosinesimil".into());
    }
}

fn to_dense_vector(field: &mut Mapping) {
    let of_method = field.get("method").and_then(|method| method.get("space_type")).cloned();
    field.entry("space_type").or_insert(of_method.unwrap_or("l2".into()));
    rename(field, "dimension", "dims");
    respell(field, ["data_type", "element_type"], |element| in_elasticsearch(ELEMENTS, element));
    respell(field, ["space_type", "similarity"], |space| in_elasticsearch(SPACES, space));
}

fn rename(field: &mut Mapping, old: &str, new: &str) {
    if let Some(value) = field.shift_remove(old) {
        field.insert(new.to_owned(), value);
    }
}

/// Gives an option its new name and value. One whose value has no counterpart stays as it is.
fn respell(field: &mut Mapping, [old, new]: [&str; 2], counterpart: impl Fn(&str) -> Option<&'static str>) {
    if let Some(value) = field.get(old).and_then(Value::as_str).and_then(counterpart) {
        field.shift_remove(old);
        field.insert(new.to_owned(), value.into());
    }
}

fn in_opensearch(pairs: Pairs, name: &str) -> Option<&'static str> {
    pairs.iter().find(|(elastic, _)| *elastic == name).map(|(_, open)| *open)
}

fn in_elasticsearch(pairs: Pairs, name: &str) -> Option<&'static str> {
    pairs.iter().find(|(_, open)| *open == name).map(|(elastic, _)| *elastic)
}
