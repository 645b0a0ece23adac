//! A fast model checker for FSP, with a runtime for the designs that it checks.

#[cfg(feature = "cli")]
mod examples;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
