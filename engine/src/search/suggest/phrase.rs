//! Corrections of a whole text, by the noisy channel model.
//!
//! Each word has candidates. A choice of them scores by how like the typed words they are, and by how likely each is
//! after the one or two before it, which the field's shingles tell.

use foldhash::HashMap;

use super::term::Lexicon;
use super::{analysed, analyzer_of};
use crate::analysis::Analyzer;
use crate::error::{Error, Result};
use crate::query::{PhraseRequest, Smoothing, SuggestRequest};
use crate::search::scope::Scope;
use crate::search::suggestion::SuggestionOption;

/// The choices grow as a power of `max_errors`.
const MOST_STEPS: usize = 1_000_000;
/// The search for choices recurses once for each word.
const MOST_WORDS: usize = 100;
/// Keeps a count of 0 from dividing.
const TINY: f64 = 1e-11;

struct Candidate {
    term: String,
    /// How likely it is to have been typed as the word was.
    channel: f64,
}

pub(super) fn correct(
    scope: &Scope,
    request: &SuggestRequest,
    asked: &PhraseRequest,
) -> Result<Vec<SuggestionOption>> {
    let (lexicon, analyzer) = (Lexicon::new(scope, &request.field)?, analyzer_of(scope, request)?);
    let all_tokens = lexicon.all_tokens()?;
    let tokens = analysed(&analyzer, &request.text)?;
    let slots = tokens.spans().chunk_by(|a, b| a.position == b.position);
    // Of the tokens at a position, the shortest is the word and the others are its shingles.
    let words: Vec<_> = slots
        .filter_map(|slot| slot.iter().min_by_key(|span| span.end))
        .map(|span| tokens.term(span))
        .collect();
    if words.is_empty() || words.len() >= asked.token_limit.min(MOST_WORDS) || all_tokens == 0 {
        return Ok(Vec::new());
    }
    let candidates =
        words.iter().map(|word| candidates_for(word, scope, asked)).collect::<Result<Vec<_>>>()?;
    let gram_size = asked.gram_size.map_or_else(|| longest_shingle(&analyzer), Ok)?;
    let (tokens, terms) = (all_tokens as f64, lexicon.all_docs() as f64);
    let model = Model { lexicon, asked, gram_size, tokens, terms, counts: HashMap::default() };
    let mut search = Search {
        model,
        candidates: &candidates,
        size: request.size,
        steps: 0,
        cutoff: 0.0,
        best: Vec::new(),
    };

    if asked.confidence > 0.0 {
        let typed =
            (1..=words.len()).map(|length| search.last_score(&vec![0; length])).sum::<Result<f64>>()?;
        search.cutoff = typed.exp() * asked.confidence;
    }
    let errors = if asked.max_errors >= 1.0 {
        asked.max_errors
    } else {
        (asked.max_errors * words.len() as f64).round()
    };
    search.extend(&mut Vec::new(), 0.0, (errors as usize).max(1))?;
    Ok(search.best.iter().map(|(score, choice)| option(choice, &candidates, *score, asked)).collect())
}

/// The word itself comes first.
fn candidates_for(word: &str, scope: &Scope, asked: &PhraseRequest) -> Result<Vec<Candidate>> {
    let mut candidates = vec![Candidate { term: word.to_owned(), channel: asked.real_word_likelihood }];
    for generator in &asked.generators {
        for found in Lexicon::new(scope, &generator.field)?.corrections(word, generator)? {
            if candidates.iter().all(|earlier| earlier.term != found.term) {
                candidates.push(Candidate { term: found.term, channel: found.score.into() });
            }
        }
    }
    Ok(candidates)
}

/// How many words the longest token spans that an analyzer makes of some.
fn longest_shingle(analyzer: &Analyzer) -> Result<usize> {
    const SAMPLE: &str = "qb qc qd qf";
    let tokens = analysed(analyzer, SAMPLE)?;
    Ok(tokens
        .spans()
        .iter()
        .filter_map(|span| SAMPLE.get(span.source()))
        .map(|part| part.split(' ').count())
        .max()
        .unwrap_or(1))
}

fn option(
    choice: &[usize],
    candidates: &[Vec<Candidate>],
    score: f64,
    asked: &PhraseRequest,
) -> SuggestionOption {
    let words: Vec<_> =
        choice.iter().zip(candidates).map(|(&chosen, all)| (chosen > 0, all[chosen].term.as_str())).collect();
    let joined =
        |words: &[(bool, &str)]| words.iter().map(|word| word.1).collect::<Vec<_>>().join(&asked.separator);
    let highlighted = asked.tags.as_ref().map(|(before, after)| {
        let runs = words.chunk_by(|a, b| a.0 == b.0);
        let runs =
            runs.map(|run| if run[0].0 { format!("{before}{}{after}", joined(run)) } else { joined(run) });
        runs.collect::<Vec<_>>().join(&asked.separator)
    });
    SuggestionOption { highlighted, ..SuggestionOption::new(joined(&words), score as f32) }
}

/// Tries every choice of candidates that has few enough changes.
struct Search<'a> {
    model: Model<'a>,
    candidates: &'a [Vec<Candidate>],
    size: usize,
    steps: usize,
    cutoff: f64,
    /// The best first, each with the candidate that it takes for each word.
    best: Vec<(f64, Vec<usize>)>,
}

impl Search<'_> {
    fn extend(&mut self, choice: &mut Vec<usize>, score: f64, errors_left: usize) -> Result<()> {
        let Some(next) = self.candidates.get(choice.len()) else {
            let (score, place) = (score.exp(), self.best.partition_point(|best| best.0 >= score.exp()));
            if score > self.cutoff && place < self.size {
                self.best.insert(place, (score, choice.clone()));
                self.best.truncate(self.size);
            }
            return Ok(());
        };
        for chosen in 0..if errors_left > 0 { next.len() } else { 1 } {
            self.steps += 1;
            if self.steps > MOST_STEPS {
                return Err(Error::limit("[phrase] there are too many corrections to try")
                    .with_hint("lower \"max_errors\""));
            }
            choice.push(chosen);
            let score = score + self.last_score(choice)?;
            self.extend(choice, score, errors_left - usize::from(chosen > 0))?;
            choice.pop();
        }
        Ok(())
    }

    /// What the last word of a choice adds to its score.
    fn last_score(&mut self, choice: &[usize]) -> Result<f64> {
        let first = choice.len().saturating_sub(self.model.gram_size.min(3));
        let gram: Vec<_> =
            choice.iter().zip(self.candidates).skip(first).map(|(&chosen, all)| &all[chosen]).collect();
        let words: Vec<_> = gram.iter().map(|candidate| candidate.term.as_str()).collect();
        Ok((gram.last().map_or(1.0, |last| last.channel) * self.model.likelihood(&words)?).log10())
    }
}

struct Model<'a> {
    lexicon: Lexicon<'a>,
    asked: &'a PhraseRequest,
    gram_size: usize,
    tokens: f64,
    /// Stands for the number of distinct terms. As in a Lucene index of several segments, it is that of the documents.
    terms: f64,
    counts: HashMap<String, f64>,
}

impl Model<'_> {
    fn count(&mut self, words: &[&str]) -> Result<f64> {
        let shingle = words.join(&self.asked.separator);
        if let Some(&count) = self.counts.get(&shingle) {
            return Ok(count);
        }
        let count = self.lexicon.occurrences(&shingle)? as f64;
        self.counts.insert(shingle, count);
        Ok(count)
    }

    /// That of the last of one to three words, after the others.
    fn likelihood(&mut self, words: &[&str]) -> Result<f64> {
        let (count, shorter) = (self.count(words)?, &words[1..]);
        // Elasticsearch measures a triple against its last two words.
        let base = match words {
            [_] => self.tokens,
            [first, _] => self.count(&[first])?,
            _ => self.count(shorter)?,
        };
        Ok(match (self.asked.smoothing, words.len()) {
            (Smoothing::Laplace { alpha }, _) => (alpha + count) / (base + alpha * self.terms + TINY),
            (_, 1) => (1.0 + count) / (base + self.terms),
            (Smoothing::StupidBackoff { .. }, _) if count > 0.0 => count / (base + TINY),
            (Smoothing::StupidBackoff { .. }, 3) if base == 0.0 => self.likelihood(shorter)?,
            (Smoothing::StupidBackoff { discount }, _) => discount * self.likelihood(shorter)?,
            (Smoothing::Linear([one, two, _]), 2) => {
                two * count / (0.5 + base) + one * self.likelihood(shorter)?
            }
            (Smoothing::Linear([.., three]), _) => three * count / (1.0 + base) + self.likelihood(shorter)?,
        })
    }
}
