//! Everyday questions in a few words, as searches: conditions on fields, and groups with their measures.
//!
//! They are worked out from the mappings as JSON, so they can be put to a local index and to a cluster alike.

mod condition;
mod fields;
mod grouping;
mod groups;

pub use self::condition::Condition;
pub use self::fields::Fields;
pub use self::grouping::{Grouping, Measure};
pub use self::groups::{Group, Groups};
