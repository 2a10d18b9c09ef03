//! Checks that a dictionary finds each of its terms, and that postings agree with their skip data.

use crate::error::Result;
use crate::fields::Input;
use crate::numbering::DocId;
use crate::structures::{BLOCK, Cursor, Dictionary, Postings};

/// One block of a term's postings.
pub(in crate::fields) struct PostingsBlock<'a> {
    pub term_ordinal: u32,
    pub postings: &'a Postings<'a>,
    pub number: usize,
    pub docs: &'a [DocId],
    pub freqs: &'a [u32],
}

/// `visit` checks each block against the field's other structures. Returns the field's tokens.
pub(in crate::fields) fn check_terms(
    input: Input,
    dictionary: &Dictionary,
    mut visit: impl FnMut(&PostingsBlock) -> Result<()>,
) -> Result<u64> {
    let (mut terms, mut previous, mut tokens) = (dictionary.cursor(), Vec::new(), 0);
    while let Some(entry) = terms.advance()? {
        let term = terms.text()?.as_bytes();
        let is_found = dictionary.get(term)?.is_some_and(|found| found.ord == entry.ord);
        let ascends = entry.ord == 0 || previous.as_slice() < term;
        input.file.ensure(is_found && ascends, "its terms are out of order")?;
        term.clone_into(&mut previous);
        tokens += check_postings(input, entry.ord, &dictionary.postings_with_positions(&entry)?, &mut visit)?;
    }
    Ok(tokens)
}

/// Returns the term's tokens.
fn check_postings(
    input: Input,
    term_ordinal: u32,
    postings: &Postings,
    visit: &mut impl FnMut(&PostingsBlock) -> Result<()>,
) -> Result<u64> {
    let (mut docs, mut freqs) = ([DocId::END; BLOCK], [0; BLOCK]);
    let (mut cursor, mut found) = (Cursor::new(*postings), Vec::new());
    let (mut allowed, mut tokens) = (DocId::all(input.docs), 0);
    for number in 0..postings.blocks() {
        let len = postings.docs(number, &mut docs);
        postings.freqs(number, &mut freqs);
        let (docs, freqs) = (&docs[..len], &freqs[..len]);
        for doc in docs {
            input.file.ensure(allowed.contains(doc), "a term's documents are out of order")?;
            allowed.start = *doc + 1;
        }
        tokens += freqs.iter().map(|&freq| u64::from(freq)).sum::<u64>();

        cursor.intersect(docs, &mut found);
        let first_ordinal = (number * BLOCK) as u32;
        let finds_each =
            found.iter().map(|found| found.ordinal).eq(first_ordinal..first_ordinal + len as u32);
        input.file.ensure(finds_each, "a term's skip data is wrong")?;
        visit(&PostingsBlock { term_ordinal, postings, number, docs, freqs })?;
    }
    Ok(tokens)
}
