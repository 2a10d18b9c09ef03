//! Search requests, from JSON and query strings to a typed tree.

mod highlight;
