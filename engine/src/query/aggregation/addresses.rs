//! The `ip_range` aggregation: a bucket for each range of addresses, which a range query fills.

use std::net::{IpAddr, Ipv6Addr};
use std::ops::Bound;

use serde_json::Value;

use super::Filters;
use crate::deadline::Clock;
use crate::error::{Error, Result};
use crate::json::{self, Object, brief};
use crate::mapping::{Definition, network_ends};
use crate::query::columns::with_column;
use crate::query::node::Node;
use crate::query::tree::{Kind, Query, Range, Test};

#[derive(Clone, Debug)]
pub(in crate::query) struct AddressRangesRequest {
    pub(super) field: String,
    /// Sorted by `from`, then by `to`.
    pub(super) ranges: Vec<AddressRange>,
    missing: Option<Ipv6Addr>,
    keyed: bool,
}

/// From `from` up to but without `to`.
#[derive(Clone, Debug)]
pub(super) struct AddressRange {
    key: String,
    from: Option<Ipv6Addr>,
    to: Option<Ipv6Addr>,
}

#[derive(Debug)]
pub(crate) struct AddressRanges {
    pub filters: Filters<Vec<Node>>,
    /// The `from` and `to` of each.
    pub ends: Vec<[Option<String>; 2]>,
    pub keyed: bool,
}

impl AddressRangesRequest {
    pub(super) fn read(options: &mut Object) -> Result<Self> {
        let field = options.required_string("field")?.to_owned();
        let ranges = json::one_or_many(options.required("ranges")?).iter().map(AddressRange::read);
        let mut ranges: Vec<_> = ranges.collect::<Result<_>>()?;
        if ranges.is_empty() {
            return Err(Error::argument("\"ranges\" needs at least one range"));
        }
        ranges.sort_by_key(|range| (range.from, range.to.is_none(), range.to));
        let missing = options.string("missing")?.map(address).transpose()?;
        Ok(Self { field, ranges, missing, keyed: options.boolean("keyed")?.unwrap_or(false) })
    }

    pub(super) fn resolve(
        &self,
        indexes: &[&Definition],
        level: &str,
        clock: Clock,
    ) -> Result<AddressRanges> {
        for index in indexes {
            let field = index.field(&self.field).map(|field| with_column(field, index, "aggregated"));
            if let Some(field) = field.transpose()?.filter(|field| field.type_name() != "ip") {
                return Err(Error::argument(format!("it needs addresses, not the {field}")));
            }
        }
        let nodes = |range| {
            let query = self.query(range);
            indexes.iter().map(|index| query.resolve(index, level, clock)).collect()
        };
        let filters = Filters {
            queries: self.ranges.iter().map(nodes).collect::<Result<_>>()?,
            names: Some(self.ranges.iter().map(|range| range.key.clone()).collect()),
            with_rest: false,
        };
        let ends = self.ranges.iter().map(|range| [range.from.map(printed), range.to.map(printed)]);
        Ok(AddressRanges { filters, ends: ends.collect(), keyed: self.keyed })
    }

    fn query(&self, range: &AddressRange) -> Query {
        let lower = range.from.map(printed).map_or(Bound::Unbounded, Bound::Included);
        let upper = range.to.map(printed).map_or(Bound::Unbounded, Bound::Excluded);
        let test = Test::Range(Box::new(Range::new(lower, upper)));
        let inside = Query::of(Kind::Field { field: self.field.clone(), test });
        let holds = |address| range.from <= Some(address) && range.to.is_none_or(|to| address < to);
        if !self.missing.is_some_and(holds) {
            return inside;
        }
        Query::bool()
            .should(inside)
            .should(Query::bool().must_not(Query::exists(&self.field)).build())
            .build()
    }
}

impl AddressRange {
    fn read(value: &Value) -> Result<Self> {
        let mut options = Object::new("ranges", value)?;
        let (key, mask) = (options.scalar("key")?, options.string("mask")?);
        let given = [options.string("from")?, options.string("to")?];
        options.finish(&[])?;
        let [from, to] = match (mask, given) {
            (Some(mask), [None, None]) => network_ends(mask)?,
            (Some(_), _) => return Err(Error::argument("a range has a \"mask\", or \"from\" and \"to\"")),
            (None, [from, to]) => [from.map(address).transpose()?, to.map(address).transpose()?],
        };
        let by_ends = || [from, to].map(|end| end.map_or("*".to_owned(), printed)).join("-");
        Ok(Self { key: key.or(mask.map(str::to_owned)).unwrap_or_else(by_ends), from, to })
    }
}

fn address(text: &str) -> Result<Ipv6Addr> {
    match text.parse() {
        Ok(IpAddr::V4(address)) => Ok(address.to_ipv6_mapped()),
        Ok(IpAddr::V6(address)) => Ok(address),
        Err(_) => Err(Error::argument(format!("{:?} is not an IP address", brief(&text)))),
    }
}

fn printed(address: Ipv6Addr) -> String {
    address.to_canonical().to_string()
}
