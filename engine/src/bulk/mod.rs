//! Elasticsearch's bulk format: a line for each action, and after most a line for its document.
//!
//! Only action lines are read here. A document stays the text that it was given as, and what an action says
//! borrows from its line, so that a load copies neither.
//!
//! Reading has two steps, because a reader of damaged files must tell an action that is wrong from a line that
//! is no action: [`BulkLine::read`] finds the verb, and [`BulkLine::action`] reads the options.

mod action;
mod body;
mod condition;
mod line;

pub use self::action::{BulkAction, BulkVerb};
pub use self::body::{BulkBody, BulkItem};
pub use self::condition::{PRIMARY_TERM, WriteCondition};
pub use self::line::BulkLine;
