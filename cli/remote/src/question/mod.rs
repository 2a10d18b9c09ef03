//! Everyday questions in a few words, as searches: conditions on fields, groups with their measures, and nearness.
//!
//! They are worked out from the mappings as JSON, so they can be put to a local index and to a cluster alike.

mod condition;
mod fields;
mod grouping;
mod groups;
mod nearness;

pub use self::condition::Condition;
pub use self::fields::Fields;
pub use self::grouping::{Grouping, Measure};
pub use self::groups::{Group, Groups};
pub use self::nearness::Nearness;
