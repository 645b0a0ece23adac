//! What would be likely to settle a question whose search met a limit.

use tine_lts::{Horizon, Limit};

/// While each step multiplies the states by this much, no machine will see their end.
const EXPLODING: f64 = 1.5;

pub(crate) fn advice(limit: &Limit, horizon: Option<Horizon>) -> Option<String> {
    let more = match limit {
        Limit::Time | Limit::Interrupted => "more time",
        Limit::Memory => "more memory",
        Limit::Depth(_) => return Some("allow a greater depth, or set no limit on it".to_owned()),
        Limit::Size(_) | Limit::States(_) | Limit::NoWorker(_) => return None,
    };
    let smaller = "check a smaller instance, with fewer processes or values";
    Some(match horizon.map(|horizon| horizon.growth) {
        Some(..1.0) => format!("each step was finding fewer new states, so {more} may be enough"),
        Some(growth @ EXPLODING..) => format!(
            "each step was multiplying the states by {growth:.1}, so {more} would add little \
             depth; {smaller}"
        ),
        Some(_) => format!("allow {more}, or {smaller}"),
        None if *limit == Limit::Interrupted => return None,
        None => format!("allow {more}, ask about one property at a time, or {smaller}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_of_what_ran_out_is_advised_only_where_the_search_may_end() {
        let at = |growth| advice(&Limit::Memory, Some(Horizon { steps: 9, growth })).unwrap();
        assert!(at(0.8).ends_with("more memory may be enough"));
        assert!(at(1.1).starts_with("allow more memory, or check a smaller instance"));
        assert!(at(3.04).contains("by 3.0, so more memory would add little depth"));
    }
}
