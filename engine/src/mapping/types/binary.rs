//! `binary`: bytes in Base64. They cannot be searched, and by default are only in `_source`.
//!
//! With `doc_values`, each value is a term of hexadecimal digits, which unlike Base64 sort as the bytes do.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};

use super::{FieldKind, OptionReader, TermType};
use crate::error::{Error, Result};
use crate::json::brief;

#[derive(Debug)]
struct Binary;

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    options.only_defaults(&[("index", "false")])?;
    options.common.doc_values = options.switch("doc_values", false)?;
    Ok(FieldKind::Terms(Arc::new(Binary)))
}

impl TermType for Binary {
    fn name(&self) -> &'static str {
        "binary"
    }

    fn term<'v>(&self, value: &'v str) -> Result<Cow<'v, str>> {
        // MIME breaks its lines.
        let unbroken: Vec<u8> = value.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
        let bytes = STANDARD_PAD_INDIFFERENT.decode(unbroken);
        let bytes = bytes.map_err(|_| Error::argument(format!("{:?} is not Base64", brief(&value))))?;
        Ok(bytes
            .iter()
            .flat_map(|byte| [byte >> 4, byte & 15])
            .filter_map(|digit| char::from_digit(digit.into(), 16))
            .collect())
    }

    fn value(&self, term: String) -> String {
        let byte = |at: usize| u8::from_str_radix(term.get(at..at + 2)?, 16).ok();
        STANDARD.encode((0..term.len()).step_by(2).filter_map(byte).collect::<Vec<_>>())
    }

    fn terms_of(&self, _value: &str) -> Result<(String, String)> {
        Err(Error::argument("it cannot be searched"))
    }
}
