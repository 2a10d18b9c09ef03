//! `ip`: IPv4 and IPv6 addresses. A query may name a network, as in `10.0.0.0/8`.
//!
//! An address is a term of 32 hexadecimal digits, with IPv4 mapped into IPv6, so a network is a range of terms.
//! The dictionary's prefix coding takes back most of what the digits cost beside raw bytes.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use super::{FieldKind, OptionReader, TermType};
use crate::error::{Error, Result};
use crate::json::brief;

#[derive(Debug)]
struct Ip;

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    options.read_common()?;
    options.read_ignore_malformed()?;
    Ok(FieldKind::Terms(Arc::new(Ip)))
}

impl TermType for Ip {
    fn name(&self) -> &'static str {
        "ip"
    }

    fn term<'v>(&self, value: &'v str) -> Result<Cow<'v, str>> {
        address_bits(value).map(|bits| term_of(bits).into())
    }

    fn value(&self, term: String) -> String {
        u128::from_str_radix(&term, 16).map_or(term, |bits| Ipv6Addr::from(bits).to_canonical().to_string())
    }

    fn terms_of(&self, value: &str) -> Result<(String, String)> {
        network_bits(value).map(|(first, last)| (term_of(first), term_of(last)))
    }

    fn always_checks(&self) -> bool {
        true
    }
}

pub(super) fn address_bits(text: &str) -> Result<u128> {
    address(text).map(bits)
}

/// The first and the last address of a network. An address is a network of one.
pub(super) fn network_bits(text: &str) -> Result<(u128, u128)> {
    let (start, prefix) = text.split_once('/').map_or((text, None), |(start, prefix)| (start, Some(prefix)));
    let start = address(start)?;
    let width: u32 = if start.is_ipv4() { 32 } else { 128 };
    let host_bits =
        prefix.map_or(Some(0), |prefix| width.checked_sub(prefix.parse().ok()?)).ok_or_else(|| {
            Error::argument(format!(
                "{:?} is not a network: its prefix is from 0 to {width} bits",
                brief(&text)
            ))
        })?;
    let hosts = u128::MAX.unbounded_shr(128 - host_bits);
    Ok((bits(start) & !hosts, bits(start) | hosts))
}

/// A network's first address and the one after its last, each unless the addresses end there.
pub(crate) fn network_ends(text: &str) -> Result<[Option<Ipv6Addr>; 2]> {
    let (first, last) = network_bits(text)?;
    Ok([Some(first).filter(|&first| first > 0), last.checked_add(1)].map(|end| end.map(Ipv6Addr::from)))
}

fn address(text: &str) -> Result<IpAddr> {
    // A zone, as in `fe80::1%eth0`, names an interface of the sender, and is no part of the address.
    let without_zone =
        text.split_once('%').filter(|_| text.contains(':')).map_or(text, |(address, _)| address);
    without_zone.parse().map_err(|_| Error::argument(format!("{:?} is not an IP address", brief(&text))))
}

fn bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

fn term_of(bits: u128) -> String {
    format!("{bits:032x}")
}
