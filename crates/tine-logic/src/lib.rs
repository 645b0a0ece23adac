//! Internal to tine: FLTL formulas and their automata.
