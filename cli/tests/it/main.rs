//! The real binary, run in temporary directories.

mod support;

mod catalog;
mod cluster;
mod dates;
mod definitions;
mod docs;
mod documents;
mod doubts;
mod faults;
mod folders;
mod following;
mod forgiving;
mod groups;
mod input;
mod maintenance;
mod migrations;
mod paging;
mod reindex;
mod routing;
mod search;
mod server;
mod storage;
mod terminal;
