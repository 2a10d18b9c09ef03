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
    Ok(FieldKind::Terms(Arc::new(Ip)))
}

impl TermType for Ip {
    fn name(&self) -> &'static str {
        "ip"
    }

    fn term<'v>(&self, value: &'v str) -> Result<Cow<'v, str>> {
        address(value).map(|address| term_of(bits(address)).into())
    }

    fn value(&self, term: String) -> String {
        u128::from_str_radix(&term, 16).map_or(term, |bits| Ipv6Addr::from(bits).to_canonical().to_string())
    }

    fn terms_of(&self, value: &str) -> Result<(String, String)> {
        let (start, prefix) =
            value.split_once('/').map_or((value, None), |(start, prefix)| (start, Some(prefix)));
        let start = address(start)?;
        let width: u32 = if start.is_ipv4() { 32 } else { 128 };
        let host_bits =
            prefix.map_or(Some(0), |prefix| width.checked_sub(prefix.parse().ok()?)).ok_or_else(|| {
                Error::argument(format!(
                    "{:?} is not a network: its prefix is from 0 to {width} bits",
                    brief(&value)
                ))
            })?;
        let hosts = u128::MAX.unbounded_shr(128 - host_bits);
        Ok((term_of(bits(start) & !hosts), term_of(bits(start) | hosts)))
    }

    fn always_checks(&self) -> bool {
        true
    }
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
