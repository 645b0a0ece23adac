//! What the benchmarks share. Each is a program under `src/bin/`.
