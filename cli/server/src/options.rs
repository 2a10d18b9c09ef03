//! What a program can choose about its server.

use std::fmt;
use std::num::NonZeroUsize;
use std::time::Duration;

use shardwell::{WordLists, WriterOptions};

/// How [`Server::bind`](crate::Server::bind) sets up a server.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) credentials: Credentials,
    pub(crate) max_requests: usize,
    pub(crate) search_timeout: Duration,
    pub(crate) writer: WriterOptions,
    pub(crate) word_lists: Option<WordLists>,
    pub(crate) slow_search: Duration,
    total_memory: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            credentials: Credentials::default(),
            max_requests: 512,
            search_timeout: Duration::from_mins(1),
            writer: WriterOptions::default().memory(Self::DEFAULT_MEMORY),
            word_lists: None,
            slow_search: Duration::from_secs(1),
            total_memory: None,
        }
    }
}

/// It leaves out the credentials.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("max_requests", &self.max_requests)
            .field("search_timeout", &self.search_timeout)
            .field("writer", &self.writer)
            .field("total_memory", &self.total_memory)
            .field("slow_search", &self.slow_search)
            .field("word_lists", &self.word_lists)
            .finish_non_exhaustive()
    }
}

impl Options {
    /// The bytes that each index's writer has by default. A refresh empties them every second, so as many as a
    /// load has would mostly lie idle.
    pub const DEFAULT_MEMORY: usize = 32 << 20;

    /// Requires this password, under any user name, by HTTP basic authentication; or the API key.
    pub fn password(mut self, password: impl Into<String>) -> Self {
        self.credentials.password = Some(password.into());
        self
    }

    /// Requires the header `Authorization: ApiKey KEY`; or the password. A key written as `id:key` is expected
    /// in Base64, as clients send it.
    pub fn api_key(mut self, key: impl Into<String>) -> Self {
        self.credentials.api_key = Some(key.into());
        self
    }

    /// Answers 429 while this many requests are under way. The default is 512.
    pub fn max_requests(self, max_requests: NonZeroUsize) -> Self {
        Self { max_requests: max_requests.get(), ..self }
    }

    /// Ends any search that runs this long. The default is one minute.
    pub fn search_timeout(self, search_timeout: Duration) -> Self {
        Self { search_timeout, ..self }
    }

    /// The threads and the memory of each index that is being written to. The server
    /// sets the holder, the wait for the lock and the listener itself.
    pub fn writer(self, writer: WriterOptions) -> Self {
        Self { writer, ..self }
    }

    /// Lets requests name the files of this folder, as by `synonyms_path`. Any client can then read them.
    /// By default such a path is refused.
    pub fn word_lists(self, word_lists: WordLists) -> Self {
        Self { word_lists: Some(word_lists), ..self }
    }

    /// The memory of all indexes that are being written to, together. The default is 256 MiB, or what one of them
    /// has if that is more.
    pub fn total_memory(self, bytes: usize) -> Self {
        Self { total_memory: Some(bytes), ..self }
    }

    /// Logs a warning for each search that takes this long. The default is one second.
    pub fn slow_search(self, slow_search: Duration) -> Self {
        Self { slow_search, ..self }
    }

    pub(crate) fn total_memory_bytes(&self) -> usize {
        const DEFAULT_TOTAL: usize = 256 << 20;
        self.total_memory.unwrap_or(DEFAULT_TOTAL.max(self.writer.memory_bytes()))
    }
}

/// Either one admits a request.
#[derive(Clone, Default)]
pub(crate) struct Credentials {
    pub password: Option<String>,
    pub api_key: Option<String>,
}

impl Credentials {
    pub fn is_empty(&self) -> bool {
        self.password.is_none() && self.api_key.is_none()
    }

    /// Such as an unset variable gives. It would admit anybody.
    pub fn has_blank(&self) -> bool {
        [&self.password, &self.api_key].into_iter().flatten().any(String::is_empty)
    }
}
