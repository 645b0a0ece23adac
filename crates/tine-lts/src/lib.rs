//! Internal to tine: transition systems, networks of them, and the product search.
