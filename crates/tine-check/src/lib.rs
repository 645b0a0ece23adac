//! Internal to tine: verdicts and their evidence.
