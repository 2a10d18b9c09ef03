//! The suggesters. They read the dictionaries of all segments at once and count live documents, whatever the query is.

mod completion;
mod phrase;
mod term;

use std::sync::Arc;

use self::term::Lexicon;
use super::scope::Scope;
use super::suggestion::{Suggestion, SuggestionEntry, SuggestionOption};
use crate::analysis::{Analyzer, Tokens, Utf16Offsets, utf16_length};
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::{Definition, Field, Meaning};
use crate::query::{SuggestMethod, SuggestRequest};

/// Each is looked up in every dictionary.
const MOST_WORDS: usize = 1024;

pub(super) fn suggest(scope: &Scope) -> Result<Vec<Suggestion>> {
    let answer = |request: &SuggestRequest| {
        let whole = |options| {
            vec![SuggestionEntry {
                text: request.text.clone(),
                offset: 0,
                length: utf16_length(&request.text),
                options,
            }]
        };
        let (kind, entries) = match &request.method {
            _ if scope.indexes.is_empty() => return Ok(None),
            SuggestMethod::Term(generator) => ("term", by_word(scope, request, generator)?),
            SuggestMethod::Phrase(asked) => ("phrase", whole(phrase::correct(scope, request, asked)?)),
            SuggestMethod::Completion(asked) => {
                ("completion", whole(completion::complete(scope, request, asked)?))
            }
        };
        Ok(Some(Suggestion { name: request.name.clone(), kind, entries }))
    };
    scope.request.suggesters.iter().filter_map(|request| answer(request).transpose()).collect()
}

fn by_word(
    scope: &Scope,
    request: &SuggestRequest,
    generator: &crate::query::Generator,
) -> Result<Vec<SuggestionEntry>> {
    let lexicon = Lexicon::new(scope, &request.field)?;
    let tokens = analysed(&*analyzer_of(scope, request)?, &request.text)?;
    let (mut offsets, mut entries) = (Utf16Offsets::new(&request.text), Vec::new());
    for span in tokens.spans() {
        let (word, offset) = (tokens.term(span), offsets.at(span.start as usize));
        let options = lexicon.corrections(word, generator)?.into_iter().map(|found| SuggestionOption {
            freq: Some(found.docs),
            ..SuggestionOption::new(found.term, found.score)
        });
        let length = offsets.at(span.end as usize).saturating_sub(offset);
        entries.push(SuggestionEntry { text: word.to_owned(), offset, length, options: options.collect() });
    }
    Ok(entries)
}

/// A field in the first of the indexes that has it.
fn field_of<'a>(scope: &'a Scope, name: &str) -> Result<(&'a Definition, &'a Field)> {
    let definitions = || scope.indexes.iter().map(|searched| searched.snapshot.definition());
    let Some((definition, field)) =
        definitions().find_map(|definition| Some((definition, definition.field(name)?)))
    else {
        let error = Error::argument(format!("[suggest] no mapping found for field [{}]", brief(&name)));
        return Err(error.suggesting(name, definitions().flat_map(Definition::field_names)));
    };
    if !definition.is_at_level(field, "") {
        return Err(Error::unsupported(format!(
            "[suggest] the {field} is not supported, since it is nested"
        )));
    }
    Ok((definition, field))
}

/// What cuts the text for the term and phrase suggesters.
fn analyzer_of(scope: &Scope, request: &SuggestRequest) -> Result<Arc<Analyzer>> {
    let (definition, field) = field_of(scope, &request.field)?;
    match (&request.analyzer, field.meaning()) {
        (Some(name), _) => definition.analyzers().analyzer(name),
        (None, Meaning::Text(text)) => Ok(text.search_analyzer.clone()),
        (None, Meaning::Keyword(keyword)) => {
            Ok(keyword.normalizer.clone().unwrap_or_else(Analyzer::verbatim))
        }
        (None, _) => Ok(Analyzer::verbatim()),
    }
}

fn analysed(analyzer: &Analyzer, text: &str) -> Result<Tokens> {
    let mut tokens = Tokens::default();
    analyzer.analyze(text, &mut tokens);
    tokens.check()?;
    if tokens.spans().len() > MOST_WORDS {
        return Err(Error::limit("[suggest] the text has more words than the limit of 1,024"));
    }
    Ok(tokens)
}
