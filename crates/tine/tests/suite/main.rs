//! The integration tests of the library and the program, a module for each topic.

mod animating;
mod architecture;
#[cfg(unix)]
mod area;
mod asserts;
#[cfg(unix)]
mod background;
mod checking;
mod conform;
mod declared;
#[cfg(unix)]
mod deployment;
mod dine;
mod drawing;
mod engines;
mod exporting;
#[cfg(unix)]
mod failover;
#[cfg(unix)]
mod farm;
#[cfg(unix)]
mod farm_commands;
#[cfg(unix)]
mod faults;
mod files;
mod fmt;
#[cfg(unix)]
mod joblog;
mod large_searches;
mod laws;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod lock;
mod lsp;
mod machines;
mod marking;
mod odds;
mod odds_views;
mod omissions;
mod program;
#[cfg(unix)]
#[path = "../../../tine-runtime/tests/suite/proxy.rs"]
mod proxy;
#[cfg(unix)]
mod recorded_farms;
mod recorded_runs;
mod rubrics;
mod schema;
#[cfg(unix)]
mod space;
#[cfg(unix)]
mod stored;
#[cfg(target_os = "linux")]
mod terminals;
mod weights;
mod workbench;
#[cfg(unix)]
mod worker;
