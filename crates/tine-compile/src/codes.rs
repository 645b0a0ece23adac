//! The faults that show when names are resolved or a target is built.

tine_syntax::codes! {
    ALIAS_CYCLE = "alias-cycle",
    ARGUMENT_COUNT = "argument-count",
    BAD_IMPORT = "bad-import",
    CONSTRAINT_NOT_SAFETY = "constraint-not-safety",
    DIVISION_BY_ZERO = "division-by-zero",
    DUPLICATE = "duplicate",
    EMPTY_RANGE = "empty-range",
    ENDLESS_RECURSION = "endless-recursion",
    EXPANSION_LIMIT = "expansion-limit",
    FLUENT_OVERLAP = "fluent-overlap",
    HIDDEN_PARAMETER = "hidden-parameter",
    NOT_A_NUMBER = "not-a-number",
    NOT_ONE_LABEL = "not-one-label",
    NONDETERMINISTIC_PROPERTY = "nondeterministic-property",
    OUT_OF_RANGE = "out-of-range",
    REBOUND_VARIABLE = "rebound-variable",
    RESERVED_NAME = "reserved-name",
    STEP_WITHOUT_END = "step-without-end",
    UNDEFINED_LOCAL = "undefined-local",
    UNKNOWN_NAME = "unknown-name",
}
