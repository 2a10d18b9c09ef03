//! Which documents a query matches, and Lucene's scores for them.

use std::collections::BTreeSet;

use regex_automata::meta::Regex;
use serde_json::{Value, json};

use super::{Doc, Naive, count, entry, graph, list, number, text};

pub(super) type Scores = Vec<Option<f32>>;

const K1: f32 = 1.2;
const B: f32 = 0.75;

impl Naive {
    pub(super) fn score(&self, query: &Value) -> Scores {
        self.boosted(query, 1.0)
    }

    fn boosted(&self, query: &Value, boost: f32) -> Scores {
        let (kind, body) = entry(query);
        let boost = boost * body["boost"].as_f64().unwrap_or(1.0) as f32;
        if let Some(scores) = self.on_rare_field(kind, body, boost) {
            return scores;
        }
        let all =
            |key: &str| list(&body[key]).iter().map(|query| self.boosted(query, boost)).collect::<Vec<_>>();
        match kind {
            "match_all" => self.constant(boost, |_| true),
            "match_none" => self.constant(boost, |_| false),
            "ids" => self.constant(boost, |doc| list(&body["values"]).iter().any(|id| *id == doc.id)),
            "exists" => self.constant(boost, |doc| !doc.values(text(&body["field"])).is_empty()),
            "constant_score" => all("filter")[0].iter().map(|score| score.map(|_| boost)).collect(),
            "dis_max" => self.best(&all("queries"), body["tie_breaker"].as_f64().unwrap_or(0.0)),
            "bool" => {
                let [must, filter, should, must_not] = ["must", "filter", "should", "must_not"].map(all);
                let needed = count(&body["minimum_should_match"], 0);
                self.combine(&must, &filter, &should, &must_not, needed)
            }
            "multi_match" => self.multi_match(body, boost),
            "query_string" | "simple_query_string" => self.boosted(&spelt_out(body), boost),
            "terms" => {
                let (field, values) = entry(body);
                match list(values) {
                    // OpenSearch makes a `term` query of a single truth value, and so scores it.
                    [first, rest @ ..] if field == "flag" && rest.iter().all(|other| other == first) => {
                        self.flag(first, boost)
                    }
                    values => self.constant(boost, |doc| values.iter().any(|value| has(doc, field, value))),
                }
            }
            _ => {
                let (field, options) = entry(body);
                self.on_field(kind, field, options, boost * options["boost"].as_f64().unwrap_or(1.0) as f32)
            }
        }
    }

    fn on_field(&self, kind: &str, field: &str, options: &Value, boost: f32) -> Scores {
        let value = options.get("value").unwrap_or(&options["query"]);
        let matching = |regex: &str| {
            let regex = Regex::new(&format!("^(?:{regex})$")).unwrap();
            self.constant(boost, |doc| doc.terms(field).iter().any(|term| regex.is_match(term)))
        };
        match kind {
            _ if options["analyzer"] == "same" => {
                self.boosted(&graph::without_synonyms(kind, field, options), boost)
            }
            "term" if matches!(field, "title" | "body") => self.term(field, text(value), boost, None),
            "term" if field == "flag" => self.flag(value, boost),
            "term" => self.constant(boost, |doc| has(doc, field, value)),
            "range" => self.constant(boost, |doc| in_range(doc, field, options)),
            "prefix" => matching(&format!("{}.*", text(value))),
            "wildcard" => matching(&text(value).replace('*', ".*").replace('?', ".")),
            "regexp" => matching(text(value)),
            "fuzzy" => self.fuzzy(field, text(value), options, boost),
            "match" => self.words(field, options, boost),
            "match_phrase" | "match_phrase_prefix" => {
                self.phrase(field, options, kind != "match_phrase", boost)
            }
            _ => panic!("the naive engine has no {kind} query"),
        }
    }

    fn constant(&self, score: f32, matches: impl Fn(&Doc) -> bool) -> Scores {
        self.docs.iter().map(|doc| matches(doc).then_some(score)).collect()
    }

    fn combine(
        &self,
        must: &[Scores],
        filter: &[Scores],
        should: &[Scores],
        not: &[Scores],
        needed: usize,
    ) -> Scores {
        let only_should = must.is_empty() && filter.is_empty() && !should.is_empty();
        let score = |doc: usize| {
            let matched = |clauses: &[Scores]| clauses.iter().filter(|scores| scores[doc].is_some()).count();
            let matches = matched(must) + matched(filter) == must.len() + filter.len()
                && matched(should) >= needed.max(only_should.into())
                && matched(not) == 0;
            let scores = must.iter().chain(should).filter_map(|scores| scores[doc]);
            matches.then(|| scores.fold(0.0, |sum, score| sum + f64::from(score)) as f32)
        };
        (0..self.docs.len()).map(score).collect()
    }

    fn any(&self, clauses: &[Scores]) -> Scores {
        self.combine(&[], &[], clauses, &[], 1)
    }

    fn best(&self, clauses: &[Scores], tie_breaker: f64) -> Scores {
        let score = |doc: usize| {
            let scores = || clauses.iter().filter_map(|scores| scores[doc]).map(f64::from);
            let best = scores().reduce(f64::max)?;
            Some((best + (scores().sum::<f64>() - best) * tie_breaker) as f32)
        };
        (0..self.docs.len()).map(score).collect()
    }

    fn multi_match(&self, options: &Value, boost: f32) -> Scores {
        let fields = list(&options["fields"]).iter().map(|field| {
            let (field, weight) = text(field).split_once('^').unwrap_or((text(field), "1"));
            let kind = if options["type"] == "phrase" { "match_phrase" } else { "match" };
            self.on_field(kind, field, options, boost * weight.parse::<f32>().unwrap())
        });
        let by_default = f64::from(options["type"] == "most_fields");
        self.best(&fields.collect::<Vec<_>>(), options["tie_breaker"].as_f64().unwrap_or(by_default))
    }

    fn words(&self, field: &str, options: &Value, boost: f32) -> Scores {
        let each = text(&options["query"]).split(' ').map(|word| match options.get("fuzziness") {
            Some(_) => self.fuzzy(field, word, options, boost),
            None => self.term(field, word, boost, None),
        });
        let each: Vec<Scores> = each.collect();
        match options["operator"] == "and" || each.len() == 1 {
            true => self.combine(&each, &[], &[], &[], 0),
            false => self.combine(&[], &[], &each, &[], count(&options["minimum_should_match"], 1)),
        }
    }

    fn term(&self, field: &str, term: &str, boost: f32, doc_freq: Option<usize>) -> Scores {
        let frequencies = self.frequencies(field, |tokens| occurrences(tokens, term).count() as f32);
        let doc_freq = doc_freq.unwrap_or_else(|| frequencies.iter().filter(|&&count| count > 0.0).count());
        self.bm25(field, boost * self.idf(field, doc_freq), &frequencies)
    }

    /// OpenSearch scores a boolean as a text of one word.
    fn flag(&self, value: &Value, boost: f32) -> Scores {
        let flags = || self.docs.iter().filter_map(|doc| doc.source.get("flag"));
        let weight = boost * idf(flags().count(), flags().filter(|&flag| flag == value).count());
        self.constant(weight - weight / (1.0 + 1.0 / K1), |doc| doc.source["flag"] == *value)
    }

    /// The closest terms, each as common as the most common of them.
    fn fuzzy(&self, field: &str, word: &str, options: &Value, boost: f32) -> Scores {
        let length = word.chars().count();
        let most_edits = count(&options["fuzziness"], usize::from(length > 2) + usize::from(length > 5));
        let prefix: String = word.chars().take(count(&options["prefix_length"], 0)).collect();
        let close = self.vocabulary(field).into_iter().filter_map(|term| {
            let edits = strsim::osa_distance(&word[prefix.len()..], term.strip_prefix(&prefix)?);
            (edits <= most_edits)
                .then(|| (1.0 - edits as f32 / length.min(term.chars().count()) as f32, term))
        });
        let mut close: Vec<(f32, &str)> = close.collect();
        close.sort_by(|a, b| b.0.total_cmp(&a.0));
        close.truncate(count(&options["max_expansions"], 50));
        let doc_freq = close.iter().map(|(_, term)| self.doc_freq(field, term)).max();
        let each =
            close.iter().map(|(likeness, term)| self.term(field, term, boost * likeness.max(0.0), doc_freq));
        self.any(&each.collect::<Vec<_>>())
    }

    fn phrase(&self, field: &str, options: &Value, ends_in_prefix: bool, boost: f32) -> Scores {
        let mut slots: Vec<Vec<&str>> = text(&options["query"]).split(' ').map(|word| vec![word]).collect();
        if ends_in_prefix {
            let prefix = slots.pop().unwrap()[0];
            let terms = self.vocabulary(field).into_iter().filter(|term| term.starts_with(prefix));
            slots.push(terms.take(count(&options["max_expansions"], 50)).collect());
        }
        if let [terms] = &slots[..] {
            return self
                .any(&terms.iter().map(|term| self.term(field, term, boost, None)).collect::<Vec<_>>());
        }
        let idfs = slots.iter().flatten().map(|term| self.idf(field, self.doc_freq(field, term)));
        let idf = idfs.map(f64::from).sum::<f64>() as f32;
        let frequencies = self.frequencies(field, |tokens| {
            if !slots.iter().all(|terms| terms.iter().any(|term| occurrences(tokens, term).next().is_some()))
            {
                return 0.0;
            }
            let starts = slots.iter().zip(0..).map(|(terms, offset)| {
                let found = tokens.iter().filter(|(_, word)| terms.contains(&word.as_str()));
                found.map(|(position, _)| position - offset).collect()
            });
            phrase_frequency(starts.collect(), count(&options["slop"], 0) as i64)
        });
        self.bm25(field, boost * idf, &frequencies)
    }

    fn frequencies(&self, field: &str, frequency: impl Fn(&[(i64, String)]) -> f32) -> Vec<f32> {
        self.docs.iter().map(|doc| frequency(doc.tokens(field))).collect()
    }

    fn bm25(&self, field: &str, weight: f32, frequencies: &[f32]) -> Scores {
        let tokens: usize = self.docs.iter().map(|doc| doc.tokens(field).len()).sum();
        let average = (tokens as f64 / self.with_field(field) as f64) as f32;
        let score = |doc: &Doc, frequency: f32| {
            let inverse =
                1.0 / (K1 * ((1.0 - B) + B * stored_length(doc.tokens(field).len()) as f32 / average));
            weight - weight / (1.0 + frequency * inverse)
        };
        let each = self.docs.iter().zip(frequencies);
        each.map(|(doc, &frequency)| (frequency > 0.0).then(|| score(doc, frequency))).collect()
    }

    fn idf(&self, field: &str, doc_freq: usize) -> f32 {
        idf(self.with_field(field), doc_freq)
    }

    fn with_field(&self, field: &str) -> usize {
        self.docs.iter().filter(|doc| !doc.tokens(field).is_empty()).count()
    }

    fn doc_freq(&self, field: &str, term: &str) -> usize {
        self.docs.iter().filter(|doc| occurrences(doc.tokens(field), term).next().is_some()).count()
    }

    fn vocabulary(&self, field: &str) -> BTreeSet<&str> {
        let words = self.docs.iter().flat_map(|doc| doc.tokens(field)).map(|(_, word)| word.as_str());
        // Most words repeat, and a hash drops them sooner than a tree does.
        let mut distinct = foldhash::HashSet::default();
        words.filter(|&word| distinct.insert(word)).collect()
    }
}

fn occurrences<'a>(tokens: &'a [(i64, String)], term: &'a str) -> impl Iterator<Item = &'a (i64, String)> {
    // For words this short, a loop takes far less time than the call that `==` makes.
    tokens.iter().filter(move |(_, word)| word.len() == term.len() && word.bytes().eq(term.bytes()))
}

fn idf(docs: usize, doc_freq: usize) -> f32 {
    (1.0 + ((docs - doc_freq) as f64 + 0.5) / (doc_freq as f64 + 0.5)).ln() as f32
}

/// Past 24, a length keeps four significant bits.
fn stored_length(length: usize) -> usize {
    let excess = length.saturating_sub(24);
    let dropped_bits = (excess | 1).ilog2().saturating_sub(3);
    length - excess % (1 << dropped_bits)
}

/// `starts` has, for each word, where the phrase would begin if that word were in its place. With slop,
/// the word that lags moves up as far as it can without overtaking, and the spread then counts as a match.
fn phrase_frequency(mut starts: Vec<Vec<i64>>, slop: i64) -> f32 {
    if slop == 0 {
        return starts[0].iter().filter(|start| starts.iter().all(|word| word.contains(start))).count()
            as f32;
    }
    let mut frequency = 0.0;
    while starts.iter().all(|word| !word.is_empty()) {
        let mut order: Vec<usize> = (0..starts.len()).collect();
        order.sort_by_key(|&word| starts[word][0]);
        let (second, last) = (starts[order[1]][0], starts[order[order.len() - 1]][0]);
        let lagging = &mut starts[order[0]];
        let passed = lagging.partition_point(|&start| start <= second);
        let spread = last - lagging.drain(..passed).next_back().unwrap();
        if spread <= slop {
            frequency += 1.0 / (1.0 + spread as f32);
        }
    }
    frequency
}

fn has(doc: &Doc, field: &str, value: &Value) -> bool {
    match value.as_str() {
        Some(term) => doc.terms(field).contains(&term),
        None => doc.numbers(field).contains(&number(value)),
    }
}

fn in_range(doc: &Doc, field: &str, bounds: &Value) -> bool {
    doc.values(field).iter().any(|value| {
        bounds.as_object().unwrap().iter().all(|(key, bound)| {
            let order = || match value.as_str() {
                Some(term) => term.cmp(text(bound)),
                None => number(value).total_cmp(&number(bound)),
            };
            match key.as_str() {
                "gt" => order().is_gt(),
                "gte" => order().is_ge(),
                "lt" => order().is_lt(),
                "lte" => order().is_le(),
                _ => true,
            }
        })
    })
}

/// The `bool` that a query string stands for, if each of its clauses is a sign, a field and a word, a
/// prefix or a phrase. Two spaces part the clauses.
fn spelt_out(options: &Value) -> Value {
    let mut clauses = json!({"must": [], "should": [], "must_not": []});
    for clause in text(&options["query"]).split("  ") {
        let (occur, clause) = match (clause.strip_prefix('+'), clause.strip_prefix('-')) {
            (Some(rest), _) => ("must", rest),
            (_, Some(rest)) => ("must_not", rest),
            _ => (if options["default_operator"] == "and" { "must" } else { "should" }, clause),
        };
        let (field, value) = clause.split_once(':').unwrap_or_else(|| (text(&options["fields"][0]), clause));
        clauses[occur].as_array_mut().unwrap().push(match value.strip_suffix('*') {
            Some(prefix) => json!({"prefix": {field: {"value": prefix}}}),
            None => json!({"match_phrase": {field: {"query": value.trim_matches('"')}}}),
        });
    }
    json!({"bool": clauses})
}
