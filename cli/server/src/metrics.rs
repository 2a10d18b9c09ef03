//! The figures of `/_metrics`. Counters grow here as things happen; gauges are read when they are asked for.

use std::time::Duration;

use prometheus::core::Collector;
use prometheus::{
    GaugeVec, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts, Registry, TextEncoder,
};

/// In seconds. Most searches take less than a millisecond.
const DURATION_BUCKETS: [f64; 13] =
    [0.00025, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0];

pub struct Metrics {
    requests: IntCounterVec,
    durations: HistogramVec,
    pub slow_searches: IntCounter,
    pub background_failures: IntCounter,
}

fn named(name: &str, help: &str) -> Opts {
    Opts::new(name, help).namespace("shardwell")
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        let durations = named("request_duration_seconds", "From a request's head to its reply");
        let failures = named("background_failures_total", "Failures that no request was told of");
        Ok(Self {
            requests: IntCounterVec::new(
                named("requests_total", "Requests answered"),
                &["route", "method", "status"],
            )?,
            durations: HistogramVec::new(
                HistogramOpts::from(durations).buckets(DURATION_BUCKETS.into()),
                &["route"],
            )?,
            slow_searches: IntCounter::with_opts(named("slow_searches_total", "Searches logged as slow"))?,
            background_failures: IntCounter::with_opts(failures)?,
        })
    }

    /// None of the labels may be a client's own text, of which there is no end.
    pub fn count_request(&self, route: &str, method: &str, status: &str, took: Duration) {
        self.requests.with_label_values(&[route, method, status]).inc();
        self.durations.with_label_values(&[route]).observe(took.as_secs_f64());
    }

    /// A page with the counters, for the other figures to be added to.
    pub fn page(&self) -> prometheus::Result<Page> {
        let page = Page(Registry::new());
        page.add(self.requests.clone())?;
        page.add(self.durations.clone())?;
        page.add(self.slow_searches.clone())?;
        page.add(self.background_failures.clone())?;
        Ok(page)
    }
}

pub struct Page(Registry);

impl Page {
    pub fn counter(&self, name: &str, help: &str, count: u64) -> prometheus::Result<()> {
        let counter = IntCounter::with_opts(named(name, help))?;
        counter.inc_by(count);
        self.add(counter)
    }

    pub fn gauge(&self, name: &str, help: &str, value: usize) -> prometheus::Result<()> {
        let gauge = prometheus::Gauge::with_opts(named(name, help))?;
        gauge.set(value as f64);
        self.add(gauge)
    }

    /// A gauge with a value for each index.
    pub fn by_index(&self, name: &str, help: &str) -> prometheus::Result<GaugeVec> {
        let gauges = GaugeVec::new(named(name, help), &["index"])?;
        self.add(gauges.clone()).map(|()| gauges)
    }

    pub fn text(&self) -> prometheus::Result<String> {
        TextEncoder::new().encode_to_string(&self.0.gather())
    }

    fn add(&self, collector: impl Collector + 'static) -> prometheus::Result<()> {
        self.0.register(Box::new(collector))
    }
}
