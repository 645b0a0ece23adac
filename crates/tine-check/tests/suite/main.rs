mod asserts;
mod liveness;
mod plain_liveness;
mod progress;
mod safety;
