mod progress;
mod safety;
