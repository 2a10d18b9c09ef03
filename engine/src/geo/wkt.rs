//! Well-Known Text, with Elasticsearch's `BBOX`. It is turned into GeoJSON, so that one reader checks both.

use serde_json::{Value, json};

use super::spelling::finite;
use crate::error::{Error, Result};
use crate::json::brief;

/// The vertices of one shape, in either spelling.
const MAX_VERTICES: usize = 1_000_000;
/// Collections in collections, which are read by recursion.
const MAX_DEPTH: usize = 16;

pub(super) fn check_vertices(count: usize) -> Result<()> {
    if count > MAX_VERTICES {
        return Err(Error::limit("the shape has more vertices than the limit of 1,000,000"));
    }
    Ok(())
}

pub(super) fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::limit(format!("the shape is nested deeper than the limit of {MAX_DEPTH} levels")));
    }
    Ok(())
}

pub(super) fn to_geojson(text: &str) -> Result<Value> {
    let mut reader = Reader { rest: text, vertices: 0 };
    let shape = reader.shape(0)?;
    if reader.rest.trim().is_empty() { Ok(shape) } else { Err(reader.expected("the end")) }
}

struct Reader<'a> {
    rest: &'a str,
    vertices: usize,
}

impl<'a> Reader<'a> {
    fn shape(&mut self, depth: usize) -> Result<Value> {
        check_depth(depth)?;
        let kind = self.word().to_ascii_lowercase();
        let levels = match kind.as_str() {
            "point" | "bbox" | "geometrycollection" => 0,
            "linestring" | "multipoint" => 1,
            "polygon" | "multilinestring" => 2,
            "multipolygon" => 3,
            _ => return Err(Error::argument(format!("{:?} is no shape of Well-Known Text", brief(&kind)))),
        };
        self.take("z");
        if self.take("empty") {
            self.count_vertex()?;
            return Ok(json!({"type": "geometrycollection", "geometries": []}));
        }
        let (kind, key, content) = match kind.as_str() {
            "geometrycollection" => (&*kind, "geometries", self.list(|this| this.shape(depth + 1))?.into()),
            "bbox" => match self.list(Self::number)?[..] {
                [left, right, top, bottom] => {
                    ("envelope", "coordinates", json!([[left, top], [right, bottom]]))
                }
                _ => return Err(Error::argument("BBOX takes four numbers: left, right, top, bottom")),
            },
            "point" if !self.rest.trim_start().starts_with('(') => return Err(self.expected("\"(\"")),
            kind => (kind, "coordinates", self.coordinates(levels)?),
        };
        Ok([("type", kind.into()), (key, content)].into_iter().collect::<Value>())
    }

    /// Positions inside this many lists. One may stand in parentheses of its own.
    fn coordinates(&mut self, levels: usize) -> Result<Value> {
        if levels > 0 {
            return self.list(|this| this.coordinates(levels - 1)).map(Value::from);
        }
        let is_enclosed = self.take("(");
        let mut position = vec![self.number()?, self.number()?];
        if !self.rest.trim_start().starts_with([',', ')']) {
            position.push(self.number()?);
        }
        if is_enclosed {
            self.expect(")")?;
        }
        Ok(position.into())
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let mut items = vec![item(self)?];
        while self.take(",") {
            // All but the first of a list bring a vertex at least, so this never counts too many.
            self.count_vertex()?;
            items.push(item(self)?);
        }
        self.expect(")").map(|()| items)
    }

    fn count_vertex(&mut self) -> Result<()> {
        self.vertices += 1;
        check_vertices(self.vertices)
    }

    fn number(&mut self) -> Result<f64> {
        let before = self.rest;
        finite(self.word()).ok_or_else(|| Self { rest: before, vertices: 0 }.expected("a number"))
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let end = rest.find(|next: char| next.is_whitespace() || "(),".contains(next));
        let word;
        (word, self.rest) = rest.split_at(end.unwrap_or(rest.len()));
        word
    }

    fn take(&mut self, token: &str) -> bool {
        let parts = self.rest.trim_start().split_at_checked(token.len());
        let found = parts.filter(|(start, _)| start.eq_ignore_ascii_case(token));
        found.inspect(|(_, rest)| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("{token:?}"))) }
    }

    fn expected(&self, what: &str) -> Error {
        Error::argument(format!("the Well-Known Text needs {what} at {:?}", brief(&self.rest.trim_start())))
    }
}
